"""Rules that a model could be asked about: from something that is provable of a goal's constants, to the goal."""

from collections.abc import Container, Iterator
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import islice, permutations
from typing import NamedTuple, cast

from whyso.bridging.links import Link, linked_to
from whyso.kb.names import is_slip
from whyso.logic.formulas import (
    Atom,
    Forall,
    Formula,
    Implies,
    Not,
    Pattern,
    Row,
    Signature,
    Value,
    Var,
    atoms,
    conjoin,
    constants,
    free_variables,
    negate,
)
from whyso.logic.statements import Declaration
from whyso.logic.witnesses import is_witness
from whyso.prover.search.tabling import Search
from whyso.prover.search.world import OutOfSteps, World

_STEPS_FOR_A_PROBE, _STEPS_FOR_THE_QUERY = 2_000, 50_000
_MOST_EXAMPLES = 200
_MOST_FIXED_VALUES = 30
_MOST_PLACES_TO_PERMUTE = 3
_VARIABLE_NAMES = "xyzuvw"


class Gap(NamedTuple):
    """A goal that the search could not meet. None in the pattern is any value."""

    signature: Signature
    pattern: Pattern
    # A goal of the query itself is the likeliest gap, and is worth a longer search.
    is_asked: bool = False

    @property
    def variables(self) -> tuple[Var, ...]:
        names = [*_VARIABLE_NAMES, *(f"?v{place}" for place in range(len(self.pattern)))]
        return tuple(map(Var, names[: len(self.pattern)]))


@dataclass(frozen=True)
class Candidate:
    """`source -> target` for things of these types. Both are literals over the same variables."""

    source: Formula
    target: Formula
    types: tuple[Atom, ...]
    # The constants that it is wanted for, if the goal names them all.
    wanted_for: Row | None = field(default=None, compare=False)

    @property
    def fixes_an_argument(self) -> bool:
        return bool(constants(self.source))

    @property
    def reorders(self) -> bool:
        return free_variables(self.source) != free_variables(self.target)

    @property
    def denies(self) -> bool:
        return isinstance(self.target, Not) and not isinstance(self.source, Not)

    @property
    def is_risky(self) -> bool:
        """The kinds of rule that models most often believe wrongly: a denial, a swap, or one about a whole type."""
        is_about_types = any(atom.is_type for side in (self.source, self.target) for atom in atoms(side))
        return self.denies or self.reorders or is_about_types

    @property
    def origin(self) -> Signature:
        """The source's predicate, without its sign."""
        return next(atoms(self.source)).signature()

    def counterexample(self) -> Formula:
        """If this holds of anything, accepting the rule would make the KB contradict itself."""
        return conjoin([self.source, *self.types, negate(self.target)])

    def as_rule(self) -> Formula:
        """Between two negations, the rule is stated the positive way round."""
        flips = isinstance(self.source, Not) and isinstance(self.target, Not)
        source, target = (negate(self.target), negate(self.source)) if flips else (self.source, self.target)
        rule = Implies(conjoin([source, *self.types]), target)
        return Forall(variables, rule) if (variables := tuple(free_variables(rule))) else rule


class _Source(NamedTuple):
    """A literal that holds of `row`. Each of its arguments is a place in the row, or a fixed name."""

    signature: Signature
    places: tuple[int | str, ...]
    row: Row


class CandidateFinder:
    def __init__(self, world: World, *, typed: bool) -> None:
        self._world, self._typed = world, typed
        self._search = Search(world, splits_cases=False)
        self._sources: dict[tuple[Signature, Pattern], list[_Source]] = {}
        self._types: dict[Value, list[Signature]] = {}
        self._links: dict[Signature, set[Link]] = {}

    @cached_property
    def _stated(self) -> dict[int, list[Signature]]:
        """By arity, the literals that a fact states or a rule concludes. Contrapositives give far too many more."""
        world, found = self._world, dict[int, list[Signature]]()
        for signature in sorted(world.theory.derivable):
            rules = world.theory.rulebook.clauses_with(signature)
            heads = (rule.conclusion for rule in rules if not isinstance(rule.statement.content, Declaration))
            if world.has_facts(signature) or any(head and head.signature == signature for head in heads):
                found.setdefault(signature.arity, []).append(signature)
        return found

    @cached_property
    def in_rules(self) -> list[Signature]:
        """The predicates that the rules mention, those among the premises included."""
        kb, rulebook = self._world.kb, self._world.theory.rulebook
        given = () if rulebook is kb.rulebook else rulebook.own_clauses
        return sorted(kb.in_rules.union(each.atom.signature() for clause in given for each in clause.literals))

    def holds(self, signature: Signature, row: Row) -> bool:
        theory = self._world.theory
        return signature in theory.derivable and self._search.solve(theory.procedure(signature), row).is_settled

    def for_gap(self, gap: Gap, only_from: Container[Signature] | None = None) -> Iterator[Candidate]:
        arity = len(gap.pattern)
        is_reclassifying = self._is_reclassifying(gap)
        for signature in (*self._stated.get(arity, ()), *self._stated.get(arity + 1, ())):
            if only_from is not None and signature._replace(positive=True) not in only_from:
                continue
            if is_reclassifying and not (signature.arity == 1 and self._world.match(signature, gap.pattern)):
                continue
            if (sources := self._sources.get((signature, gap.pattern))) is None:
                find = self._in_any_order if signature.arity == arity else self._with_fixed_argument
                sources = self._sources[signature, gap.pattern] = list(find(signature, gap))
            for source in sources:
                if self._is_worth_asking(source, gap.signature):
                    yield self._candidate(source, gap)

    def from_any_rule(self, gap: Gap) -> Iterator[Candidate]:
        """From each predicate of the rules, with the gap's sign, whether or not it is provable."""
        row = cast(Row, gap.pattern)
        for signature in self.in_rules if None not in gap.pattern else ():
            source = _Source(signature._replace(positive=gap.signature.positive), tuple(range(len(row))), row)
            if signature.arity == len(row) and self._is_worth_asking(source, gap.signature):
                yield self._candidate(source, gap)

    def _candidate(self, source: _Source, gap: Gap) -> Candidate:
        world, variables = self._world, gap.variables
        args = tuple(variables[place] if isinstance(place, int) else place for place in source.places)
        types = tuple(
            replace(next(atoms(world.literal(kind, (variable,)))), is_type=True)
            for variable, value in zip(variables, source.row, strict=True)
            for kind in self._types_of(value)
            if kind != source.signature
        )
        wanted_for = None if None in gap.pattern else source.row
        return Candidate(
            world.literal(source.signature, args), world.literal(gap.signature, variables), types, wanted_for
        )

    def _is_reclassifying(self, gap: Gap) -> bool:
        """A thing whose type the rules know gets another one only from what is stated of it (equation 10)."""
        if gap.signature.predicate not in self._world.types or len(gap.pattern) != 1 or gap.pattern[0] is None:
            return False
        return any(kind in self._world.kb.in_rules for kind in self._types_of(gap.pattern[0]))

    def _is_worth_asking(self, source: _Source, gap: Signature) -> bool:
        origin = source.signature
        if origin[:2] == gap[:2]:
            return origin == gap and list(source.places) != sorted(source.places)
        # A misspelling is reported instead. Models take words a letter apart for one, even when they are two.
        if is_slip(origin.predicate, gap.predicate):
            return False
        if gap not in self._links:
            self._links[gap] = linked_to(gap, self._world.theory.rulebook)
        name = source.places[-1] if origin.arity > gap.arity else None
        return self._links[gap].isdisjoint([(*origin[:2], None), (*origin[:2], name)])

    def _in_any_order(self, signature: Signature, gap: Gap) -> Iterator[_Source]:
        places = range(len(gap.pattern))
        for order in permutations(places) if len(places) <= _MOST_PLACES_TO_PERMUTE else [tuple(places)]:
            # A bridge carries its types, so an open goal needs one for each kind of answer.
            by_types = {}
            for found in self._examples(Gap(signature, tuple(gap.pattern[place] for place in order), gap.is_asked)):
                row = tuple(found[order.index(place)] for place in places)
                by_types[tuple(tuple(self._types_of(value)) for value in row)] = _Source(signature, order, row)
            yield from by_types.values()

    def _with_fixed_argument(self, signature: Signature, gap: Gap) -> Iterator[_Source]:
        """`"falls under"(x, "bird")` reads as a one-place predicate."""
        rows = self._examples(Gap(signature, (*gap.pattern, None))) if signature.positive and gap.pattern else []
        by_name = {row[-1]: row[:-1] for row in rows if isinstance(row[-1], str)}
        for name, row in by_name.items() if len(by_name) <= _MOST_FIXED_VALUES else ():
            yield _Source(signature, (*range(len(gap.pattern)), name), row)

    def _examples(self, goal: Gap) -> list[Row]:
        """Answers to the goal: those that a short search finds, spread evenly if there are many."""
        signature, pattern, is_asked = goal
        if None not in pattern:
            return [cast(Row, pattern)] if self.holds(signature, cast(Row, pattern)) else []
        procedure, search = self._world.theory.procedure(signature), Search(self._world, splits_cases=False)
        with suppress(OutOfSteps), self._world.budget.at_most(_STEPS_FOR_THE_QUERY if is_asked else _STEPS_FOR_A_PROBE):
            search.solve(procedure, pattern)
        rows = search.tables[procedure, pattern].certain_rows()
        return [row for row in islice(rows, 0, None, 1 + len(rows) // _MOST_EXAMPLES) if not any(map(is_witness, row))]

    def _types_of(self, value: Value) -> list[Signature]:
        """Its narrowest types: those that are stated of it, or else those that follow."""
        if value not in self._types:
            world = self._world
            kinds = [Signature(name, 1) for name in sorted(world.types)] if self._typed else []
            stated = [kind for kind in kinds if world.match(kind, (value,))]
            self._types[value] = stated or [kind for kind in kinds if self.holds(kind, (value,))]
        return self._types[value]
