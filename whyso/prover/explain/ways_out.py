"""The nearest way out of a refusal: the fewest changes to the data that make the claim hold.

The grounds suggest the changes. Each set is then tried as a what-if, and only one that proves the claim is reported.
"""

from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from datetime import date
from decimal import Decimal
from typing import Any, NamedTuple, cast

from whyso.deadline import OutOfSteps
from whyso.errors import BadValue, Undetermined
from whyso.logic.formulas import (
    NO,
    YES,
    Absent,
    Aggregate,
    AnyNode,
    Arithmetic,
    Atom,
    Compare,
    Exists,
    Field,
    Formula,
    Index,
    Record,
    SetOf,
    TableName,
    Value,
    ValueOf,
    Var,
    as_literal,
    atoms,
    conjoin,
    conjuncts,
    constants,
    free_variables,
    is_term,
    negate,
    rebuild,
    substitute,
)
from whyso.logic.printer import INPUTS, show, show_path, show_value
from whyso.logic.records import field_key
from whyso.logic.sentences import say, say_term
from whyso.logic.statements import Statement
from whyso.logic.values import OPPOSITE, ORDERINGS, compute
from whyso.proof.evidence import Fact, ground_facts
from whyso.proof.workings import Working
from whyso.prover.conflicts import follows_without_conflict
from whyso.prover.explain.grounds import Obstacle, grounds_against
from whyso.prover.explain.partial import PartialMatcher
from whyso.prover.search.attempt import Proof
from whyso.prover.search.tabling import Search
from whyso.prover.search.world import World

_STEPS, _STEPS_FOR_A_TOOL_CALL = 100_000, 20_000
_MOST_TRIED_ALONE = 4
# How many values past a bound are tried. The dates make up a week.
_FURTHER_DATES, _FURTHER_NUMBERS = 6, 1
# From the change that is easiest to make to the hardest.
_NEW_FACT, _OTHER_NUMBER, _OTHER_NAME, _OTHER_DATE = range(4)
_INPUT = Var("'input")


class Change(NamedTuple):
    """A what-if: a fact, or an equation that gives a field a value."""

    fact: Formula
    sentence: str
    effort: int
    # The stored fact, or the path of the field, whose place it takes.
    replaces: Fact | None = None
    path: tuple[Value, ...] = ()
    # For a number or date: the sentence that gives a bound, and the next values within it, which must pass too.
    bound: str = ""
    neighbours: tuple["Change", ...] = ()


def way_out(
    matcher: PartialMatcher,
    query: Formula,
    grounds: Sequence[Obstacle],
    allows: Callable[[Change], bool] = bool,
    accepts: Callable[[Collection[Change]], bool] = bool,
) -> dict[int, Change]:
    """Find changes that together prove the query, keyed by the position of the ground that each one lifts.

    `allows` filters single changes, and `accepts` is a further test of a whole set. A change is worded as a bound only
    if its neighbours pass too: "on or after Wednesday" is wrong where another condition rules out the weekend.
    """
    found = _fewest_changes(matcher, query, grounds, allows)
    if not (found and accepts(found.values())):
        return {}
    with matcher.within(_STEPS):
        for at, change in found.items():
            trials = ((found | {at: each}).values() for each in change.neighbours)
            if change.bound and all(_passes(matcher.world, query, each) and accepts(each) for each in trials):
                found[at] = change._replace(sentence=change.bound)
    return found


def _fewest_changes(
    matcher: PartialMatcher, query: Formula, grounds: Sequence[Obstacle], allows: Callable[[Change], bool]
) -> dict[int, Change]:
    """Try one change for every ground together and drop the needless ones. Then try single changes."""
    world = matcher.world
    found: dict[int, Change] = {}
    with matcher.within(_STEPS):
        suggester = _Suggester(matcher, query)
        options = [sorted(filter(allows, suggester.changes(each)), key=lambda c: c.effort) for each in grounds]
        together: dict[int, Change] = {}
        for at, changes in enumerate(options):
            taken = {each.replaces or each.path or each.fact for each in together.values()}
            if free := [each for each in changes if (each.replaces or each.path or each.fact) not in taken]:
                together[at] = free[0]
        alone = [{at: change} for at, changes in enumerate(options) for change in changes]
        if together and _passes(world, query, together.values()):
            for at in sorted(together, key=lambda at: -together[at].effort):
                fewer = {key: each for key, each in together.items() if key != at}
                together = fewer if fewer and _passes(world, query, fewer.values()) else together
            found = together
        # One change under another rule is nearer than several.
        untried = [each for each in alone if each != together and not each.items() <= found.items()]
        for each in untried[:_MOST_TRIED_ALONE] if len(found) != 1 else ():
            if _passes(world, query, each.values()):
                return each
    return found


def what_would_pass(
    world: World,
    required: Formula,
    forbidden: Iterable[Formula] = (),
    accepts: Callable[[Mapping[str, Any]], bool] = bool,
) -> str | None:
    """Say which other `args` would make a tool call pass, as in "args.amount is at most 500". None if none are found.

    `required` must then hold, no values may satisfy a condition in `forbidden`, and `accepts` must accept the changed
    inputs. The text names no record, but a bound may be computed from any record that these conditions read.
    """
    formula = conjoin([required, *map(_denial, forbidden)])
    with suppress(OutOfSteps), world.budget.at_most(_STEPS_FOR_A_TOOL_CALL):
        matcher = PartialMatcher(Search(world))
        grounds = grounds_against(matcher, formula, is_refuted=True)
        changes = way_out(
            matcher,
            formula,
            grounds,
            allows=lambda change: change.path[:1] == ("args",),
            accepts=lambda changes: accepts(_changed_inputs(world, changes)),
        )
        return " and ".join(each.sentence for each in changes.values()) or None
    return None


def _denial(condition: Formula) -> Formula:
    """Negate a condition for all values. Changes can be suggested only if its variables can be inlined away."""
    written_out = inline_equations(condition, condition)
    if not free_variables(written_out):
        return negate(conjoin(each for each in conjuncts(written_out) if not _is_identity(each)))
    return Absent(Exists(tuple(free_variables(condition)), condition))


def _is_identity(condition: Formula) -> bool:
    return isinstance(condition, Compare) and condition.operator == "=" and condition.left == condition.right


def inline_equations(node: AnyNode, condition: Formula) -> AnyNode:
    """Replace each variable that the condition defines, as `o = orders[args.id]` does, by its definition."""
    for at in range(len(conjuncts(condition))):
        part = conjuncts(condition)[at]
        if isinstance(part, Compare) and part.operator == "=" and isinstance(part.left, Var):
            node, condition = substitute(node, {part.left: part.right}), substitute(condition, {part.left: part.right})
    return node


def _changed_inputs(world: World, changes: Iterable[Change]) -> dict[str, Any]:
    inputs = dict(world.inputs)
    for change in filter(_is_to_an_input, changes):
        inputs = _with_value(inputs, change.path, cast(Compare, change.fact).right)
    return inputs


def _is_to_an_input(change: Change) -> bool:
    return bool(change.path) and change.path[0] in INPUTS


def _passes(world: World, query: Formula, changes: Collection[Change]) -> bool:
    """Whether the query follows, with no conflict, once the changes are made."""
    stored, inputs = [each for each in changes if not _is_to_an_input(each)], _changed_inputs(world, changes)
    added = [Statement(each.fact, show(each.fact), origin="premise") for each in stored]
    replaced = [each.replaces for each in stored if each.replaces]
    kept = [each for each in world.premises if not any(ground_facts(each) == [fact] for fact in replaced)]
    changed = World(world.base, kept + added, world.clock, world.budget, world.query, replaced, inputs)
    return follows_without_conflict(changed, query)


def _with_value(data: Any, path: Sequence[Any], value: Any) -> Any:
    """Copy nested data with the value at this path replaced."""
    if not path:
        return value
    copied = data.copy()
    key = int(path[0]) if isinstance(data, list) else path[0]
    copied[key] = _with_value(data[key], path[1:], value)
    return copied


class _Input(NamedTuple):
    """A stored value that a comparison depends on. `stand_in` replaces `node`, with a variable for that value."""

    node: Any
    stand_in: Any
    value: Value
    fact: Fact | None
    path: tuple[Value, ...] = ()


class _Suggester:
    def __init__(self, matcher: PartialMatcher, query: Formula) -> None:
        self._matcher, self._world, self._asked = matcher, matcher.world, set(constants(query))

    def changes(self, ground: Obstacle) -> Iterator[Change]:
        """Yield the single changes that might lift this ground. None has been tried yet."""
        if ground.workings and ground.match:
            conditions = [atom for _, atom in ground.match.clause.conditions(ground.match.clause.conclusion)]
            yield from self._flipping(ground.workings, conditions, ground.values)
        elif proof := ground.cause or ground.proof:
            yield from self._undoing(proof)
        elif not ground.match:
            yield from self._stating(ground.condition, _OTHER_NAME if ground.instead else _NEW_FACT)
        if ground.denial and ground.denial is not ground.proof:
            yield from self._undoing(ground.denial)

    def _stating(self, formula: Formula, effort: int) -> Iterator[Change]:
        """Add a fact of the kind that the KB stores, in place of its opposite or of another value."""
        if (literal := as_literal(formula)) and not free_variables(formula):
            signature, row = literal[0].signature(literal[1]), cast(Any, literal[0].args)
            if not self._matcher.has_rules(signature.unsigned()):
                denied = (signature.opposite(), row)
                yield Change(formula, say(formula), effort, denied if self._world.match(*denied) else None)

    def _undoing(self, proof: Proof) -> Iterator[Change]:
        """Yield changes that break a proof: supply an exception, flip a comparison, or reverse a yes/no fact."""
        for step in reversed(proof.steps):
            if isinstance(step.conclusion, Absent) and not step.conclusion.besides_defaults:
                if self._is_asked_about(step.conclusion.body) and not self._is_stated_otherwise(step.conclusion.body):
                    yield from self._stating(step.conclusion.body, _NEW_FACT)
            elif step.kind == "fact" and self._is_yes_or_no(step.conclusion):
                yield from self._stating(negate(step.conclusion), _NEW_FACT)
            values = {Var(name): value for name, value in step.binding}
            conditions = list(atoms(step.statement.formula)) if step.statement and step.statement.formula else []
            for at, working in enumerate(step.workings):
                if working.comparison and working.comparison.operator not in ("=", "in"):
                    yield from self._flipping(step.workings[: at + 1], conditions, values)

    def _is_yes_or_no(self, fact: Formula) -> bool:
        """Whether it gives a property, and not the type, of something that the query names."""
        is_type = any(atom.predicate in self._world.types for atom in atoms(fact))
        return len(constants(fact)) == 1 and self._is_asked_about(fact) and not is_type

    def _is_asked_about(self, formula: Formula) -> bool:
        return not self._asked.isdisjoint(constants(formula))

    def _is_stated_otherwise(self, formula: Formula) -> bool:
        literal = as_literal(formula)
        return bool(literal and self._matcher.has_another_value((literal[0].signature(), cast(Any, literal[0].args))))

    def _flipping(
        self, workings: Sequence[Working], conditions: list[Atom], values: Mapping[Var, Any]
    ) -> Iterator[Change]:
        """Change one stored value so that the last of these comparisons comes out the other way."""
        *earlier, last = workings
        test = cast(Compare, last.comparison)
        test = Compare(OPPOSITE[test.operator], test.left, test.right) if last.held else test
        for equation in (each.comparison for each in reversed(earlier)):
            if equation and equation.operator == "=" and isinstance(equation.left, Var):
                test = substitute(test, {equation.left: equation.right})
        inputs = self._inputs(test, conditions, values)
        for source in sorted(inputs, key=lambda each: self._asked.isdisjoint(each.fact[1] if each.fact else each.path)):
            if test.operator in ORDERINGS:
                yield from self._bounded(_replaced(test, source.node, source.stand_in), source, values)
            elif test.operator in ("is", "not is") and source.node == test.left:
                yield self._setting(source, YES if test.operator == "is" else NO, None, _NEW_FACT)
            elif test.operator in ("=", "in") and source.node == test.left:
                # Only a constant of the rule is offered. Another record's value is not for the asker to see.
                for wanted in test.right.items if isinstance(test.right, SetOf) else [test.right]:
                    if is_term(wanted) and not isinstance(wanted, Var | Record):
                        yield self._setting(source, cast(Value, wanted), None, _OTHER_NAME)

    def _bounded(self, test: Compare, source: _Input, values: Mapping[Var, Any]) -> Iterator[Change]:
        """Yield the change that moves a number or date to the nearest value that passes the test."""
        candidates = self._matcher.near_edge(test, _INPUT, dict(values))
        passing = [each for each in candidates if self._matcher.compares(test, {**values, _INPUT: each})]
        if passing:
            edge, is_date = candidates[0], isinstance(candidates[0], date)
            words = (("on or before", "before"), ("on or after", "after")) if is_date else _NUMBER_BOUNDS
            bound = f"{words[candidates[1] in passing][edge not in passing]} {show_value(edge)}"
            effort, step = _OTHER_DATE if is_date else _OTHER_NUMBER, "+" if candidates[1] in passing else "-"
            tried = [passing[0]]
            with suppress(BadValue):
                for _ in range(_FURTHER_DATES if is_date else _FURTHER_NUMBERS):
                    tried.append(compute(step, tried[-1], Decimal(1), self._world.clock))
            # A negative number is suggested only in place of another.
            usable = [each for each in tried if _is_negative(source.value) or not _is_negative(each)]
            if passing[0] in usable:
                first, *further = (self._setting(source, each, None, effort) for each in usable)
                worded = self._setting(source, passing[0], bound, effort).sentence
                yield first._replace(bound=worded, neighbours=tuple(further))

    def _setting(self, source: _Input, value: Value, bound: str | None, effort: int) -> Change:
        """Build the change that gives a fact or field this value."""
        wanted = bound or say_term(value)
        if source.fact:
            signature, row = source.fact
            subject = " of ".join([signature.predicate, " and ".join(map(say_term, row[:-1]))][: len(row)])
            fact = self._world.literal(signature, (*row[:-1], value))
            return Change(fact, f"the {subject} is {wanted}" if bound else say(fact), effort, source.fact)
        target: Any = TableName(cast(str, source.path[0]))
        for key in source.path[1:]:
            target = Index(target, key)
        return Change(Compare("=", target, value), f"{show_path(source.path)} is {wanted}", effort, None, source.path)

    def _inputs(self, node: Any, conditions: list[Atom], values: Mapping[Var, Any]) -> list[_Input]:
        """The stored facts and fields that the node computes with."""
        if isinstance(node, Aggregate):
            return list(self._members(node, values)) if node.operator == "sum" else []
        if not isinstance(node, Var | ValueOf | Field | Index):
            found: list[_Input] = []
            rebuild(node, lambda child: found.extend(self._inputs(child, conditions, values)) or child)  # type: ignore[func-returns-value]
            return found
        value_of = self._matcher.value_of
        if (value := value_of(node, values)) is None or isinstance(value, Record):
            return []
        if isinstance(node, Field | Index):
            record = cast(Record, value_of(node.base, values))
            key = field_key(record.data, node.name) if isinstance(node, Field) else value_of(node.key, values)
            is_stored = isinstance(record.path[0], str) and (record.path[1:] or record.path[0] in INPUTS)
            return [_Input(node, _INPUT, value, None, (*record.path, cast(Value, key)))] if is_stored else []
        keyed = [(node.atom, node.args)] if isinstance(node, ValueOf) else []
        keyed += [(atom, atom.args[:-1]) for atom in conditions if atom.args[-1:] == (node,)]
        facts = ((atom.signature(), (*(value_of(arg, values) for arg in key), value)) for atom, key in keyed)
        return [_Input(node, _INPUT, value, cast(Fact, fact)) for fact in facts if self._is_stored(fact)][:1]

    def _is_stored(self, fact: Any) -> bool:
        return None not in fact[1] and bool(self._world.match(*fact))

    def _members(self, total: Aggregate, values: Mapping[Var, Any]) -> Iterator[_Input]:
        """Yield each member of a sum as an input, with the other members held fixed."""
        with suppress(BadValue, Undetermined):
            found = self._matcher.search.bounds_for(total).totalled(total, values)
            for row in found.members[:100] if isinstance(total.term, Var | ValueOf | Field | Index) else ():
                inner = {**values, **dict(zip(total.variables, row[1:], strict=False))}
                others = compute("-", found.value, row[0], self._world.clock)
                for each in self._inputs(total.term, list(atoms(total.body)), inner):
                    yield each._replace(node=total, stand_in=Arithmetic("+", _INPUT, others))


_NUMBER_BOUNDS = (("at most", "below"), ("at least", "above"))


def _is_negative(value: Value) -> bool:
    return show_value(value).startswith("-")


def _replaced(node: Any, old: Any, new: Any) -> Any:
    return new if node == old else rebuild(node, lambda child: _replaced(child, old, new))
