"""Every predicate of some facts and rules, with the types of thing that each of its places holds."""

import re
from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Hashable, Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import date, datetime
from functools import cached_property
from itertools import cycle, islice
from typing import TypeAlias

from whyso.kb.lint.kinds import Clash, kind_of_expression
from whyso.logic.clauses import Clause
from whyso.logic.formulas import (
    Absent,
    Aggregate,
    Arithmetic,
    Atom,
    Compare,
    Field,
    Node,
    Row,
    Signature,
    Term,
    Value,
    ValueOf,
    Var,
    atoms,
)
from whyso.logic.names import SLOT, canonical
from whyso.logic.names import atom as spelt_atom
from whyso.logic.printer import show, show_predicate
from whyso.logic.sentences import sentence_pattern
from whyso.words import subject_matter

NUMBER, DATE, TIME = "number", "date", "time"
# The types of values that are not names.
MEASURES = frozenset({NUMBER, DATE, TIME})
# The type of a name that nothing gives a type, and of a place that takes such names.
UNTYPED = "name"

_PARTICIPLE = re.compile(r" (?:on|by|at|in|to|from|for|with)$")
_NO_NOUN = re.compile(r"(?:is|was|has|can|may)\b|\w+s .*(?<= )(?:on|by|at|in|to|from|for|with|the)\b|.*\b(?:of$|_\b)")
_ROWS_SAMPLED = 200
# Only this many of a predicate's facts are read. A longer list of things is looked up.
_ROWS_READ = 10_000
_RULE_DEPTH = 6
_FEW_VALUES, _SHORT_NAME = 8, 40
_PREFIX = 5
_MOST_REMEMBERED = 16

# How often each type was seen in each place of each predicate.
_Sightings: TypeAlias = dict[tuple[Signature, int], Counter[str]]


def word_keys(text: str) -> set[str]:
    """Return the text's stems and their first letters, so that `reimburse` also matches `reimbursable`."""
    stems = subject_matter(text)
    return stems | {f"{each[:_PREFIX]}-" for each in stems if len(each) >= _PREFIX}


@dataclass(frozen=True)
class Predicate:
    """A predicate with what is known of its use. `atom` has the KB's spelling, and a variable in each place."""

    atom: Atom
    types: tuple[tuple[str, ...], ...]
    """For each place, the types seen there, the commonest first. Empty where nothing shows."""
    values: tuple[tuple[str, ...], ...]
    """For each place after the first, its few names if they have no type, such as a column's categories."""
    example: str | None
    """A stored fact, as logic. None if only rules have the predicate."""
    is_type: bool
    is_derived: bool
    """Rules decide it, and not stored facts alone."""
    is_attribute: bool
    """It is a noun with one value for each thing, as a table's column is."""

    @property
    def spelling(self) -> str:
        return self.atom.spelling

    @cached_property
    def bare_name(self) -> str:
        """A name that needs no quotes, with x, y and z for any blanks. A small model passes over a quoted one."""
        letters = cycle("xyz")
        return "_".join(re.findall(r"\w+", SLOT.sub(lambda _: next(letters), self.atom.predicate)))

    @cached_property
    def plain_name(self) -> str:
        """Its name as logic, with quotes only if it cannot do without them."""
        return show_predicate(unquoted(self.atom))

    @property
    def arity(self) -> int:
        return len(self.atom.args)

    @property
    def sentence(self) -> str:
        """Its English wording with a blank for each argument, such as `_ is located in _`."""
        pattern = sentence_pattern(self.atom)
        if not self.is_attribute:
            # A column's heading is capitalised.
            return re.sub(r"^_ [A-Z](?=[a-z])", lambda start: start[0].lower(), pattern)
        words = pattern[2:-2].lower()
        return f"_ was {words} _" if _PARTICIPLE.search(words) else f"the {words} of _ is _"

    @cached_property
    def keys(self) -> set[str]:
        return word_keys(self.sentence)

    @cached_property
    def places(self) -> list[str]:
        """A label for each argument, such as `city|province`."""
        return ["|".join(types) if 0 < len(types) <= 3 else UNTYPED for types in self.types]

    @property
    def usage(self) -> str:
        """The predicate with its arguments' types, such as `"is located in"(city|province, country)`."""
        return show_predicate(self.atom) + (f"({', '.join(self.places)})" if self.types else "")


def unquoted(atom: Atom) -> Atom:
    """Spell `"is late"` as `is_late`, if that is the same predicate. A small model stumbles over quotes in JSON."""
    joined = atom.spelling.replace(" ", "_").lower()
    is_same = joined.isidentifier() and canonical(joined, len(atom.args)) == atom.predicate
    return Atom(atom.predicate, atom.args, joined, atom.is_type) if is_same else atom


@dataclass
class _Learnt:
    """What the rules add to the types that the facts show."""

    places: _Sightings
    supertypes: dict[str, set[str]]
    derived: set[Signature]
    predicates: dict[tuple[Signature, str], Predicate] = field(default_factory=dict)
    """Those that have no facts, by signature and spelling."""


@dataclass
class RuleMemo:
    """Keeps what was learnt from one set of rules, for all the catalogues that have those rules and other rows."""

    names: Collection[Value]
    """The values that the rules mention."""
    learnt: dict[Hashable, _Learnt] = field(default_factory=dict)


class Catalogue:
    """Infers the types of each predicate's arguments from a sample of the facts, and from the rules."""

    def __init__(
        self,
        spelt: Iterable[Atom],
        facts: Mapping[Signature, Collection[Row]],
        rules: Sequence[Clause],
        unique: Collection[Signature],
        *,
        parent: "Catalogue | None" = None,
        memo: RuleMemo | None = None,
    ) -> None:
        """`spelt` has an atom of each predicate. `memo` is for a KB's catalogue, and `parent` for one of premises."""
        self._parent = parent
        named = {atom.signature(): atom for atom in spelt}
        self._types: dict[Value, tuple[str, ...]] = {}
        self._long_lists: dict[str, Collection[Row]] = {}
        for signature in sorted(each for each in facts if each.positive and named[each].is_type):
            own = (signature.predicate,)
            if len(facts[signature]) > _ROWS_READ:
                self._long_lists[signature.predicate] = facts[signature]
                continue
            for (value,) in facts[signature]:
                self._types[value] = self._types.get(value, ()) + own
        self._supertypes: dict[str, set[str]] = defaultdict(set)
        self._places: _Sightings = defaultdict(Counter)
        # Set if the rules gave a result that depends on how often a type was seen, and not just on whether it was.
        self._has_used_counts = False
        self._values: dict[tuple[Signature, int], Counter[Value]] = defaultdict(Counter)
        examples: dict[Signature, str] = {}
        for signature, rows in sorted(facts.items(), key=lambda item: not item[0].positive):
            atom = named[signature._replace(positive=True)]
            for row in islice(rows, 0, _ROWS_READ, min(len(rows), _ROWS_READ) // _ROWS_SAMPLED + 1):
                if atom.signature() not in examples:
                    examples[atom.signature()] = "~" * (not signature.positive) + show(atom.with_args(row))
                for place, value in enumerate(row):
                    self._note(atom, place, self.stated_types(value))
                    self._values[atom.signature(), place][value] += 1
        types = frozenset(each.predicate for each, atom in named.items() if atom.is_type)
        in_facts = {place: counts.copy() for place, counts in self._places.items()}
        learnt = self._learnt(rules, types, in_facts, memo)
        self._supertypes, derived = learnt.supertypes, learnt.derived
        self._places = learnt.places | {
            place: counts + learnt.places.get(place, Counter()) for place, counts in in_facts.items()
        }

        def predicate(signature: Signature, atom: Atom) -> Predicate:
            if signature not in examples and (known := learnt.predicates.get((signature, atom.spelling))):
                return known
            made = Predicate(
                atom.with_args(Var(f"?{place + 1}") for place in range(signature.arity)),
                tuple(self._types_at(signature, place) for place in range(signature.arity)),
                tuple(self._few_values(signature, place) for place in range(signature.arity)),
                examples.get(signature),
                atom.is_type,
                signature in derived or (signature.opposite() in derived and signature not in examples),
                signature in unique and signature.arity == 2 and not _NO_NOUN.match(signature.predicate),
            )
            if signature not in examples:
                learnt.predicates[signature, atom.spelling] = made
            return made

        self.predicates = {signature: predicate(signature, named[signature]) for signature in sorted(named)}

    def _learnt(
        self, rules: Sequence[Clause], types: frozenset[str], in_facts: _Sightings, memo: RuleMemo | None
    ) -> _Learnt:
        """Learn from the rules, unless another catalogue has done so from the same types in the same places."""
        key = (
            types,
            frozenset((place, each) for place, counts in in_facts.items() for each in counts),
            frozenset((name, own) for name in (memo.names if memo else ()) if (own := self._own_types(name))),
        )
        if memo and (known := memo.learnt.get(key)):
            return known
        self._learn_from(rules, types)
        added = {
            place: counts - in_facts[place] if place in in_facts else counts for place, counts in self._places.items()
        }
        # A declaration is a rule too, but concludes only negations.
        derived = {each.signature for rule in rules for each in rule.literals if each.concluded}
        learnt = _Learnt(added, self._supertypes, derived)
        if memo and not self._has_used_counts:
            if len(memo.learnt) >= _MOST_REMEMBERED:
                memo.learnt.clear()
            memo.learnt[key] = learnt
        return learnt

    def _few_values(self, signature: Signature, place: int) -> tuple[str, ...]:
        seen = self._values[signature, place]
        # A value that seldom repeats is somebody's data, such as an address, and no category.
        most = min(_FEW_VALUES, seen.total() // 2)
        are_few = place and len(seen) <= most and self._types_at(signature, place) == (UNTYPED,)
        return tuple(each for each in seen if isinstance(each, str) and len(each) <= _SHORT_NAME) if are_few else ()

    def _note(self, atom: Atom, place: int, types: Iterable[str]) -> None:
        """Count one sighting of each type in this place of the predicate."""
        for each in types:
            self._places[atom.signature(), place][each] += 1

    def _types_at(self, signature: Signature, place: int) -> tuple[str, ...]:
        """Return the types seen in a place: the parent's, then this catalogue's own, the commonest first."""
        counts: Mapping[str, int] = self._places.get((signature, place), {})
        inherited = self._parent._types_at(signature, place) if self._parent else ()
        return tuple(dict.fromkeys([*inherited, *sorted(counts, key=lambda each: (-counts[each], each))]))

    def _learn_from(self, rules: Sequence[Clause], types: frozenset[str]) -> None:
        """Spread types through the rules until nothing new is learnt, to a bounded depth."""
        for _ in range(_RULE_DEPTH):
            before = sum(map(len, self._places.values()))
            for rule in rules:
                self._learn_from_rule(rule, types)
            if sum(map(len, self._places.values())) == before:
                return

    def _learn_from_rule(self, rule: Clause, types: frozenset[str]) -> None:
        """Give each place where a variable stands that variable's types, and note any supertype that the
        rule states.
        """
        conditions = [each.atom for each in rule.literals if not each.concluded]
        concluded = [each.atom for each in rule.literals if each.concluded]
        typings = [atom for atom in conditions if len(atom.args) == 1 and atom.predicate in types]
        if (head := rule.conclusion) and head.signature.positive and head.signature.predicate in types:
            for typing in (each for each in typings if each.args == head.atom.args):
                self._supertypes[typing.predicate].add(head.signature.predicate)

        computed: dict[Var, str] = {}

        def types_of(term: Term) -> Collection[str]:
            if not isinstance(term, Var):
                return self.stated_types(term)
            if term in computed:
                return (computed[term],)
            return [each.predicate for each in typings if each.args == (term,)] or {
                each: None
                for atom in conditions
                for place, arg in enumerate(atom.args)
                if arg == term
                for each in self._types_at(atom.signature(), place)
            }

        def measure_of(node: Node) -> str | None:
            if isinstance(node, ValueOf):
                found: Collection[str] = self._types_at(node.atom.signature(), len(node.args))
            elif isinstance(node, Field):
                # A table's top-level column is also a predicate of that name.
                found = self._types_at(spelt_atom(node.name, (Var("?1"), Var("?2"))).signature(), 1)
            else:
                found = types_of(node) if isinstance(node, Var) else ()
            self._has_used_counts |= len(MEASURES.intersection(found)) > 1
            return next((each for each in found if each in MEASURES), None)

        for test in rule.constraints:
            if isinstance(test, Compare) and test.operator == "=":
                for variable, expression in ((test.left, test.right), (test.right, test.left)):
                    if isinstance(variable, Var) and (measure := _computed_type(expression, measure_of)):
                        computed[variable] = measure

        in_tests = [atom for each in rule.constraints if isinstance(each, Absent) for atom in atoms(each)]
        for atom in (*concluded, *in_tests, *(each for each in conditions if each not in typings)):
            for place, arg in enumerate(atom.args):
                self._note(atom, place, types_of(arg))

    def stated_types(self, value: Value) -> tuple[str, ...]:
        """Return the types that facts give the value, or else `name`, `number`, `date` or `time`."""
        if not isinstance(value, str):
            return (TIME if isinstance(value, datetime) else DATE if isinstance(value, date) else NUMBER,)
        inherited = self._parent._own_types(value) if self._parent else ()
        return inherited + self._own_types(value) or (UNTYPED,)

    def _own_types(self, value: Value) -> tuple[str, ...]:
        listed = [name for name, rows in self._long_lists.items() if (value,) in rows]
        return tuple(sorted([*self._types.get(value, ()), *listed])) if listed else self._types.get(value, ())

    def types_of(self, value: Value) -> set[str]:
        """Return the value's stated types together with their supertypes."""
        found = set(pending := list(self.stated_types(value)))
        while pending:
            current = pending.pop()
            above = self._supertypes.get(current, set())
            above = above | self._parent._supertypes.get(current, set()) if self._parent else above
            pending += above - found
            found |= above
        return found


def _computed_type(expression: Node, measure_of: Callable[[Node], str | None]) -> str | None:
    """Return `number`, `date` or `time` if the expression is known to give one."""
    with suppress(Clash):
        if (kind := kind_of_expression(expression, measure_of)) in MEASURES:
            return kind
    is_numeric = (isinstance(expression, Arithmetic) and expression.operator in "*/") or (
        isinstance(expression, Aggregate) and expression.operator in ("sum", "avg")
    )
    return NUMBER if is_numeric else None
