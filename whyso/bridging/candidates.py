"""Rules that a model could be asked about: from something that is provable of a goal's constants, to the goal."""

from collections.abc import Container, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import islice, permutations, product
from typing import NamedTuple, cast

from whyso.bridging.links import Link, linked_to
from whyso.bridging.open_goals import OpenGoal, variables_for
from whyso.deadline import OutOfSteps
from whyso.logic.formulas import (
    And,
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
from whyso.logic.lookalikes import is_typo
from whyso.logic.statements import Declaration
from whyso.logic.witnesses import is_witness
from whyso.prover.search.tabling import Search
from whyso.prover.search.world import World

_STEPS_FOR_A_PROBE, _STEPS_FOR_THE_QUERY = 2_000, 50_000
_MOST_EXAMPLES = 200
_MOST_FIXED_VALUES = 30
_MOST_PLACES_TO_PERMUTE = 3


@dataclass(frozen=True)
class Candidate:
    """A possible bridge, `source -> target` for things of these types (equation 6).

    The target is a literal, and the source is a literal or a conjunction of two.
    """

    source: Formula
    target: Formula
    types: tuple[Atom, ...]
    # The constants that it is wanted for, if the goal names them all.
    wanted_for: Row | None = field(default=None, compare=False)

    @property
    def variables(self) -> list[Var]:
        """The target's variables, and then any that only the source has."""
        return list(dict.fromkeys([*free_variables(self.target), *free_variables(self.source)]))

    @property
    def has_two_conditions(self) -> bool:
        return isinstance(self.source, And)

    @property
    def fixes_an_argument(self) -> bool:
        """Whether the source has a constant, as `"falls under"(x, "bird")` does."""
        return bool(constants(self.source))

    @property
    def reorders(self) -> bool:
        """Whether the target takes the source's variables in another order."""
        return not self.has_two_conditions and free_variables(self.source) != free_variables(self.target)

    @property
    def denies(self) -> bool:
        """Whether the rule leads from a positive literal to a negative one."""
        return isinstance(self.target, Not) and not isinstance(self.source, Not)

    @property
    def is_risky(self) -> bool:
        """Whether it swaps arguments or is about a whole type, which models often believe wrongly."""
        is_about_types = any(atom.is_type for side in (self.source, self.target) for atom in atoms(side))
        return self.reorders or is_about_types

    @property
    def origin(self) -> Signature:
        """The source's first predicate, without its sign."""
        return next(atoms(self.source)).signature()

    def counterexample(self) -> Formula:
        """Return a formula that holds of anything that breaks the rule. If it is provable, the rule is wrong."""
        return conjoin([self.source, *self.types, negate(self.target)])

    def as_rule(self) -> Formula:
        """Return the rule as a quantified formula. One between two negations is given as its contrapositive."""
        flips = isinstance(self.source, Not) and isinstance(self.target, Not)
        source, target = (negate(self.target), negate(self.source)) if flips else (self.source, self.target)
        rule = Implies(conjoin([source, *self.types]), target)
        return Forall(variables, rule) if (variables := tuple(free_variables(rule))) else rule


class Source(NamedTuple):
    """A literal that holds of `row`. Each of its arguments is a place in the row, or a fixed name."""

    signature: Signature
    places: tuple[int | str, ...]
    row: Row


class CandidateFinder:
    """Finds candidate bridges for open goals, and caches the searches that it makes for them."""

    def __init__(self, world: World, *, typed: bool) -> None:
        self.world, self._typed = world, typed
        self._search = Search(world, splits_cases=False)
        self._sources: dict[tuple[Signature, Pattern], list[Source]] = {}
        self._types: dict[Value, list[Signature]] = {}
        self._links: dict[Signature, set[Link]] = {}

    @cached_property
    def _stated(self) -> dict[int, list[Signature]]:
        """The signed predicates that a fact states or a rule concludes, by arity.

        Contrapositives would add too many.
        """
        world, found = self.world, dict[int, list[Signature]]()
        for signature in sorted(world.theory.derivable):
            rules = world.theory.rulebook.clauses_with(signature)
            heads = (rule.conclusion for rule in rules if not isinstance(rule.statement.content, Declaration))
            if world.has_facts(signature) or any(head and head.signature == signature for head in heads):
                found.setdefault(signature.arity, []).append(signature)
        return found

    def stated(self, arity: int) -> Sequence[Signature]:
        """Return the signed predicates of this arity that a fact states or a rule concludes."""
        return self._stated.get(arity, ())

    @cached_property
    def in_rules(self) -> list[Signature]:
        """The predicates that the rules mention, those among the premises included."""
        kb, rulebook = self.world.kb, self.world.theory.rulebook
        given = () if rulebook is kb.rulebook else rulebook.own_clauses
        return sorted(kb.in_rules.union(each.atom.signature() for clause in given for each in clause.literals))

    def holds(self, signature: Signature, row: Row) -> bool:
        """Whether the strict search proves this ground literal."""
        theory = self.world.theory
        return signature in theory.derivable and self._search.solve(theory.procedure(signature), row).is_settled

    def for_goal(self, goal: OpenGoal, only_from: Container[Signature] | None = None) -> Iterator[Candidate]:
        """Yield a rule to the goal from each predicate that is provable of its constants (Algorithm 1, line 11).

        With `only_from`, just those predicates are tried.
        """
        arity = len(goal.pattern)
        is_reclassifying = self._is_reclassifying(goal)
        for signature in (*self.stated(arity), *self.stated(arity + 1)):
            if only_from is not None and signature._replace(positive=True) not in only_from:
                continue
            if is_reclassifying and not (signature.arity == 1 and self.world.match(signature, goal.pattern)):
                continue
            for source in self.sources(signature, goal):
                if self.is_worth_asking(source, goal.signature):
                    yield self.candidate([source], goal)

    def sources(self, signature: Signature, goal: OpenGoal) -> list[Source]:
        """Return the ways in which this predicate provably holds of the goal's arguments."""
        if (signature, goal.pattern) not in self._sources:
            find = self._in_any_order if signature.arity == len(goal.pattern) else self._with_fixed_argument
            self._sources[signature, goal.pattern] = list(find(signature, goal))
        return self._sources[signature, goal.pattern]

    def from_any_rule(self, goal: OpenGoal) -> Iterator[Candidate]:
        """Yield a rule to a ground goal from each predicate of the same arity in the KB's rules, provable or not.

        A negative goal may follow from the predicate's negation, or from the predicate itself as a denial.
        """
        row = cast(Row, goal.pattern)
        for signature, positive in product(self.in_rules if None not in row else (), {True, goal.signature.positive}):
            source = Source(signature._replace(positive=positive), tuple(range(len(row))), row)
            if signature.arity == len(row) and self.is_worth_asking(source, goal.signature):
                yield self.candidate([source], goal)

    def candidate(self, sources: Sequence[Source], goal: OpenGoal) -> Candidate:
        """Build the rule from the sources to the goal, restricted to the types of the things that it is wanted for.

        The sources share one row, which starts with the goal's arguments.
        """
        world, row = self.world, sources[0].row
        variables = variables_for(len(row))
        conditions = [
            world.literal(signature, tuple(variables[place] if isinstance(place, int) else place for place in places))
            for signature, places, _ in sources
        ]
        types = tuple(
            replace(next(atoms(world.literal(kind, (variable,)))), is_type=True)
            for variable, value in zip(variables, row, strict=True)
            for kind in self._types_of(value)
            if all(kind != source.signature for source in sources)
        )
        wanted_for = None if None in goal.pattern else row[: len(goal.pattern)]
        return Candidate(conjoin(conditions), world.literal(goal.signature, goal.variables), types, wanted_for)

    def _is_reclassifying(self, goal: OpenGoal) -> bool:
        """Whether the goal would give a new type to a thing that already has one that the rules use.

        Such a bridge may start only from a stated one-place fact. Its score is the type score of equation 10.
        """
        if goal.signature.predicate not in self.world.types or len(goal.pattern) != 1 or goal.pattern[0] is None:
            return False
        return any(kind in self.world.kb.in_rules for kind in self._types_of(goal.pattern[0]))

    def is_worth_asking(self, source: Source, goal: Signature) -> bool:
        """Whether a rule from the source to the goal could be a real missing link.

        It is not if it is trivial, if the two names differ by a typo, or if the KB's rules already connect them.
        """
        origin = source.signature
        if origin[:2] == goal[:2]:
            return origin == goal and list(source.places) != sorted(source.places)
        # A misspelling is reported instead. Models take words a letter apart for one, even when they are two.
        if is_typo(origin.predicate, goal.predicate):
            return False
        if goal not in self._links:
            self._links[goal] = linked_to(goal, self.world.theory.rulebook)
        name = source.places[-1] if origin.arity > goal.arity else None
        return self._links[goal].isdisjoint([(*origin[:2], None), (*origin[:2], name)])

    def _in_any_order(self, signature: Signature, goal: OpenGoal) -> Iterator[Source]:
        """Yield the ways in which this predicate holds of the goal's arguments, trying each order of up to three."""
        places = range(len(goal.pattern))
        for order in permutations(places) if len(places) <= _MOST_PLACES_TO_PERMUTE else [tuple(places)]:
            # A bridge carries its types, so an open goal needs one for each kind of answer.
            by_types = {}
            for found in self.examples(
                OpenGoal(signature, tuple(goal.pattern[place] for place in order), goal.is_asked)
            ):
                row = tuple(found[order.index(place)] for place in places)
                by_types[tuple(tuple(self._types_of(value)) for value in row)] = Source(signature, order, row)
            yield from by_types.values()

    def _with_fixed_argument(self, signature: Signature, goal: OpenGoal) -> Iterator[Source]:
        """Yield the ways in which a predicate with one more argument holds of the goal's, with a name in that last
        place.

        For example, `"falls under"(x, "bird")` reads as a one-place predicate.
        """
        rows = self.examples(OpenGoal(signature, (*goal.pattern, None))) if signature.positive and goal.pattern else []
        by_name = {row[-1]: row[:-1] for row in rows if isinstance(row[-1], str)}
        for name, row in by_name.items() if len(by_name) <= _MOST_FIXED_VALUES else ():
            yield Source(signature, (*range(len(goal.pattern)), name), row)

    def examples(self, goal: OpenGoal) -> list[Row]:
        """Return the answers to the goal that a short search finds, or an even sample if there are many."""
        signature, pattern, is_asked = goal
        if None not in pattern:
            return [cast(Row, pattern)] if self.holds(signature, cast(Row, pattern)) else []
        procedure, search = self.world.theory.procedure(signature), Search(self.world, splits_cases=False)
        with suppress(OutOfSteps), self.world.budget.at_most(_STEPS_FOR_THE_QUERY if is_asked else _STEPS_FOR_A_PROBE):
            search.solve(procedure, pattern)
        rows = search.tables[procedure, pattern].certain_rows()
        return [row for row in islice(rows, 0, None, 1 + len(rows) // _MOST_EXAMPLES) if not any(map(is_witness, row))]

    def _types_of(self, value: Value) -> list[Signature]:
        """Return the value's narrowest types: those that are stated of it, or else those that follow."""
        if value not in self._types:
            world = self.world
            kinds = [Signature(name, 1) for name in sorted(world.types)] if self._typed else []
            stated = [kind for kind in kinds if world.match(kind, (value,))]
            self._types[value] = stated or [kind for kind in kinds if self.holds(kind, (value,))]
        return self._types[value]
