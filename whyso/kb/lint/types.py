"""Values of the wrong kind (name, number or date), and things of the wrong declared type."""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterator
from datetime import date
from decimal import Decimal
from functools import cache

from whyso.kb.lint.findings import Finding, problem_if
from whyso.kb.lint.kinds import REMEDY, Clash, kinds_of_sides
from whyso.kb.lint.rules import bounds_of
from whyso.kb.lint.usage import KbUsage, Slot, conditions_of, slots_of
from whyso.logic.clauses import Clause
from whyso.logic.formulas import Arithmetic, Call, Compare, Node, Signature, Value, Var, walk
from whyso.logic.names import is_identifier
from whyso.logic.printer import show_value
from whyso.logic.values import kind_of

_RARE = 0.25
_HANDFUL = 10
_SPELLINGS = "Write numbers as 75.5 and dates as 2027-01-31, without quotes, and names in quotes."


def _kind(value: Value) -> str:
    return "date" if isinstance(value, date) else kind_of(value)


def _are_codes(column: Collection[Value]) -> bool:
    """Tell whether these are codes, of which some happen to spell a whole number.

    That is so of 429815 among codes such as 4WQ150, and of 10001 among those that start with a zero.
    """
    texts = [each for each in column if isinstance(each, str)]
    others = [each for each in column if not isinstance(each, str)]
    if not all(type(each) is Decimal and each == int(each) for each in others):
        return False
    lengths = {len(str(each)) for each in others}
    is_padded = all(text.isdigit() and len(text) in lengths for text in texts)
    return is_padded or (len(texts) > len(others) and any(map(is_identifier, texts)))


def mixed_values(usage: KbUsage) -> Iterator[Finding]:
    for slot, column in usage.in_time(usage.columns.items()):
        if len(kinds := Counter(map(_kind, column))) > 1 and not _are_codes(column):
            (usual, _), *_, (odd, count) = kinds.most_common()
            examples = (next(value for value in column if _kind(value) == kind) for kind in (odd, usual))
            yield Finding(
                "type-clash",
                # An even mix is by design, as in setting(key, value).
                problem_if(count == 1 or count <= _RARE * len(column)),
                f"The values of {usage.describe(slot)} are {kinds[usual]:,} {usual}(s) and {count:,} {odd}(s).",
                _SPELLINGS,
                [cited for value in examples for cited in usage.cite_value(slot, value)],
            )


def _computed_with(clause: Clause) -> Iterator[Var]:
    for node in (
        node for constraint in clause.constraints if isinstance(constraint, Compare) for node in walk(constraint)
    ):
        if isinstance(node, Arithmetic) or (isinstance(node, Compare) and node.operator[0] in "<>"):
            yield from (side for side in (node.left, node.right) if isinstance(side, Var))


def clashes_in_rules(usage: KbUsage) -> Iterator[Finding]:
    @cache
    def kinds_at(slot: Slot) -> frozenset[str]:
        return frozenset(map(_kind, usage.stored(slot)))

    @cache
    def exact_kinds_at(slot: Slot) -> frozenset[str]:
        return frozenset(map(kind_of, usage.stored(slot)))

    def clashes(clause: Clause) -> Iterator[tuple[Slot, str]]:
        bound: dict[Var, Slot] = {}
        for slot, arg in (each for atom in conditions_of(clause) for each in slots_of(atom) if kinds_at(each[0])):
            if not isinstance(arg, Var):
                if _kind(arg) not in kinds_at(slot):
                    yield slot, f"asks for the {_kind(arg)} {show_value(arg)}"
            elif kinds_at(first := bound.setdefault(arg, slot)).isdisjoint(kinds_at(slot)):
                yield slot, f"joins it by {arg.name} to the {min(kinds_at(first))}s of {usage.describe(first)}"
        for variable, _, limit in bounds_of(clause):
            if variable in bound and _kind(limit) not in kinds_at(bound[variable]):
                yield bound[variable], f"compares {variable.name} with the {_kind(limit)} {show_value(limit)}"
        for variable in _computed_with(clause):
            if variable in bound and "name" in kinds_at(bound[variable]):
                yield bound[variable], f"orders or computes with {variable.name}"

    for rule, clauses in usage.in_time(usage.clauses.items()):
        if clash := next((each for clause in clauses for each in clashes(clause)), None):
            slot, use = clash
            held = " and ".join(f"{kind}s" for kind in sorted(kinds_at(slot)))
            example = min(usage.columns[slot], key=lambda value: not isinstance(value, str))
            message = f"The facts have {held} as {usage.describe(slot)}, but this rule {use}."
            yield Finding("type-clash", "problem", message, _SPELLINGS, [rule, *usage.cite_value(slot, example)])
            continue
        try:
            for clause in clauses:
                slots = (each for atom in conditions_of(clause) for each in slots_of(atom))
                known = ((arg, exact_kinds_at(slot)) for slot, arg in slots if isinstance(arg, Var))
                _follow_kinds(clause, {arg: min(kinds) for arg, kinds in known if len(kinds) == 1})
        except Clash as clash_in_arithmetic:
            yield Finding("type-clash", "problem", f"This rule {clash_in_arithmetic}.", REMEDY, [rule])


def _follow_kinds(clause: Clause, kinds: dict[Node, str]) -> None:
    tests = [
        constraint
        for constraint in clause.constraints
        if isinstance(constraint, Compare) and not constraint.operator[0].isalpha()
    ]
    # A time may be ordered beside a date, so that tells a variable's kind only in a rule with no functions.
    has_calls = any(isinstance(node, Call) for test in tests for node in walk(test))
    telling = ("number",) if has_calls else ("number", "date")
    known = -1
    while known < len(kinds):
        known = len(kinds)
        for test in tests:
            left, right = kinds_of_sides(test, kinds.get)
            for side, kind in ((test.left, right), (test.right, left)):
                if isinstance(side, Var) and kind and (kind in telling or test.operator == "="):
                    kinds.setdefault(side, kind)


class _Hierarchy:
    """The subtypes that rules state. A type that any other rule concludes is open: anything may turn out to have it."""

    def __init__(self, usage: KbUsage) -> None:
        self._usage = usage
        self._parents: dict[Signature, list[Signature]] = defaultdict(list)
        self._above: dict[Signature, set[Signature]] = {}
        concluded_otherwise = set()
        for clause in usage.rules:
            conditions = conditions_of(clause)
            for head in (each for each in clause.literals if each.concluded and each.signature[1:] == (1, True)):
                if [(each.args, each.predicate in usage.kb.types) for each in conditions] == [(head.atom.args, True)]:
                    self._parents[conditions[0].signature()].append(head.signature)
                else:
                    concluded_otherwise.add(head.signature)
        self.open = self._reached(concluded_otherwise)

    def _reached(self, types: set[Signature]) -> set[Signature]:
        pending = list(types)
        while pending:
            pending += (new := [each for each in self._parents.get(pending.pop(), ()) if each not in types])
            types.update(new)
        return types

    def lacks(self, value: Value, wanted: set[Signature]) -> bool:
        """Whether the value has types, and none of them leads to a wanted one."""
        stated = self._usage.types_of(value)
        for each in stated:
            if each not in self._above:
                self._above[each] = self._reached({each})
        return bool(stated) and all(self._above[each].isdisjoint(wanted) for each in stated)


def _declared_types(usage: KbUsage, open_types: set[Signature]) -> dict[Slot, tuple[set[Signature], Clause]]:
    """Map each argument that every rule reads with a `where` type to those types and one such rule."""
    declared: dict[Slot, tuple[set[Signature], Clause]] = {}
    untyped = set()
    for clause in usage.rules:
        conditions = conditions_of(clause)
        typings = [each for each in conditions if len(each.args) == 1 and each.is_type]
        for slot, arg in (each for atom in conditions if atom not in typings for each in slots_of(atom)):
            types = {each.signature() for each in typings if each.args == (arg,)}
            if types and types.isdisjoint(open_types):
                declared.setdefault(slot, (set(), clause))[0].update(types)
            elif isinstance(arg, Var):
                untyped.add(slot)
    return {slot: each for slot, each in declared.items() if slot not in untyped and slot in usage.columns}


def facts_of_another_type(usage: KbUsage) -> Iterator[Finding]:
    hierarchy = _Hierarchy(usage)
    declared = _declared_types(usage, hierarchy.open)
    for slot, (wanted, clause) in declared.items():
        column = usage.columns[slot]
        if not (strays := [value for value in usage.in_time(column) if hierarchy.lacks(value, wanted)]):
            continue
        others = [declared.get(slot._replace(place=place)) for place in range(slot.signature.arity)]
        misplaced = [value for value in strays if any(each and not hierarchy.lacks(value, each[0]) for each in others)]
        # `owns(p, x) where x: car` rightly passes over the dogs. It is a mistake if no fact fits, or a few stand out.
        is_wrong = len(strays) == len(column) or (len(strays) <= _RARE * len(column) and len(strays) < _HANDFUL)
        example = (misplaced or strays)[0]
        yield Finding(
            "type-clash",
            problem_if(is_wrong or (misplaced and len(strays) < _HANDFUL)),
            f"Every rule wants {' or '.join(sorted(map(usage.name, wanted)))} as {usage.describe(slot)}, but "
            f"{len(strays):,} value(s) there have another type: "
            f"{show_value(example)} is {usage.name(usage.types_of(example)[0])}.",
            "Check the order of the arguments, or state the type or a rule that gives it.",
            [*usage.cite_value(slot, example), clause.statement],
        )
