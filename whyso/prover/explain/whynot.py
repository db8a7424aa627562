"""Why a query does not follow: abduces the fewest facts that would prove it.

The search is best-first over sets of missing facts. It starts from the query, and repeatedly replaces a missing fact
by the conditions that one rule for it lacks. Each reported set has been tried: adding it proves the query and
contradicts nothing.
"""

from contextlib import suppress
from heapq import heappop, heappush
from itertools import count
from typing import NamedTuple

from whyso.deadline import OutOfSteps
from whyso.errors import WhysoError
from whyso.logic.clauses import ways_to_prove
from whyso.logic.formulas import Formula, Signature, as_literal, free_variables
from whyso.logic.printer import show
from whyso.logic.statements import Statement
from whyso.logic.witnesses import is_witness
from whyso.proof.evidence import Fact
from whyso.prover.conflicts import follows_without_conflict
from whyso.prover.explain.partial import PartialMatch, PartialMatcher
from whyso.prover.search.attempt import ProofAttempt

_STEPS_TO_EXPLORE = 150_000
_STEPS_TO_VERIFY = 100_000
_MOST_TRIED, _MOST_REPORTED = 12, 3


class NearProof(NamedTuple):
    missing: list[Formula]
    rules: list[Statement]


class _State(NamedTuple):
    """Facts that would prove the query by these rules."""

    missing: tuple[Fact, ...]
    rules: tuple[Statement, ...]
    depth: int


def near_proofs(matcher: PartialMatcher, query: Formula) -> list[NearProof]:
    """Find up to three smallest sets of facts that would prove the query."""
    explorer = _Explorer(matcher, query)
    with matcher.within(_STEPS_TO_EXPLORE):
        explorer.explore()
    return explorer.best()


class _Explorer:
    def __init__(self, matcher: PartialMatcher, query: Formula) -> None:
        self._matcher, self._world, self._query = matcher, matcher.world, query
        self._queue: list[tuple[int, int, int, _State]] = []
        self._order = count()
        self._states: dict[frozenset[Fact], _State] = {}
        self._verified: dict[frozenset[Fact], bool] = {}
        self._clashing: dict[Fact, bool] = {}
        self._literal = as_literal(query) if not free_variables(query) else None

    def explore(self) -> None:
        if self._literal:
            atom, positive = self._literal
            self._push(_State(((atom.signature(positive), atom.args),), (), 0))  # type: ignore[arg-type]
        for way in () if self._literal else ways_to_prove(self._query, self._world.closed):
            for match in self._matcher.nearest(way, None, {}):
                self._follow(_State((), (), 0), None, match)
        if self._world.kb.blanks.predicates or self._world.kb.rulebook.columns:
            self._offer_empty_cells()
        while self._queue:
            state = heappop(self._queue)[-1]
            # One fact of a kind that the KB stores cannot be bettered.
            if self._rank(state)[:3] == (1, 0, 0) and self._is_explanation(state):
                return
            for fact in state.missing:
                for match in self._matcher.concluding(fact):
                    self._follow(state, fact, match)

    def _offer_empty_cells(self) -> None:
        """Suggest a "no" in each empty cell that leaves an exception in doubt."""
        cells = [doubt.cell for doubt in ProofAttempt(self._matcher.search, self._query).doubts if doubt.cell]
        if cells:
            self._push(_State(tuple((signature.opposite(), row) for signature, row in cells), (), 1))

    def _without_needless(self, state: _State) -> _State:
        """Drop each fact that the query follows without, since one fact may meet several conditions."""
        for fact in state.missing if 1 < len(state.missing) <= _MOST_TRIED else ():
            smaller = state._replace(missing=tuple(each for each in state.missing if each != fact))
            if smaller.missing and self._holds_up(smaller):
                state = smaller
        return state

    def _holds_up(self, state: _State) -> bool:
        """Whether adding the state's facts proves the query, within a step budget."""
        # A made-up value may not suit some other rule, which is no fault of the user's.
        with suppress(OutOfSteps, WhysoError), self._world.budget.at_most(_STEPS_TO_VERIFY):
            return self._proves_query(state)
        return False

    def _push(self, state: _State) -> None:
        self._world.budget.spend(len(state.missing))
        if (key := frozenset(state.missing)) not in self._states:
            self._states[key] = state
            heappush(self._queue, (len(state.missing), self._clashes(state), next(self._order), state))

    def _follow(self, state: _State, fact: Fact | None, match: PartialMatch) -> None:
        """Queue the state in which `fact` is replaced by what this match of a rule lacks."""
        if match.failed:
            return
        if fact and state.depth and any(signature == fact[0] for signature, _ in match.missing):
            # Following a recursive rule only moves the missing fact further from the query.
            return
        if match.missing and not any(map(self._matcher.is_hopeless, match.missing)):
            missing = tuple(dict.fromkeys([*(each for each in state.missing if each != fact), *match.missing]))
            rule = (match.clause.statement,) if fact and len(state.rules) < 20 else ()
            self._push(_State(missing, state.rules + rule, state.depth + 1))

    def _clashes(self, state: _State) -> int:
        """Count the facts that give a thing a second type, such as that a lion is a vehicle. Those rank lower."""
        return sum(map(self._is_second_type, state.missing))

    def _is_second_type(self, fact: Fact) -> bool:
        (signature, row), types = fact, self._world.kb.types
        if signature.arity != 1 or signature.predicate not in types:
            return False
        if fact not in self._clashing:
            self._clashing[fact] = any(self._world.match(Signature(other, 1), row) for other in types)
        return self._clashing[fact]

    def _rank(self, state: _State) -> tuple[int, int, int, int]:
        """A sort key: fewest facts, then fewest type clashes, then stored predicates before derived ones."""
        derived = sum(not self._world.has_facts(each) and self._matcher.has_rules(each) for each, _ in state.missing)
        return len(state.missing), self._clashes(state), derived, -state.depth if derived else state.depth

    def _restates_query(self, state: _State) -> bool:
        """Whether the state only asks for the query itself, perhaps with its arguments swapped."""
        if self._literal is None:
            return not state.rules and as_literal(self._query) is not None
        atom, positive = self._literal
        return any(each == atom.signature(positive) and set(row) == set(atom.args) for each, row in state.missing)

    def _is_explanation(self, state: _State) -> bool:
        if self._restates_query(state) or any(is_witness(value) for _, row in state.missing for value in row):
            return False
        if (key := frozenset(state.missing)) not in self._verified and len(self._verified) < _MOST_TRIED:
            self._verified[key] = self._holds_up(state)
        return self._verified.get(key, False)

    def _proves_query(self, state: _State) -> bool:
        facts = [self._world.literal(*fact) for fact in state.missing]
        added = [Statement(fact, show(fact), origin="premise") for fact in facts]
        world = self._world.with_premises([*self._world.premises, *added])
        return follows_without_conflict(world, self._query)

    def best(self) -> list[NearProof]:
        """The best explanation that holds up, and those as short that go by other rules."""
        chosen: dict[tuple[Statement, ...], _State] = {}
        for state in sorted(self._states.values(), key=self._rank):
            first = next(iter(chosen.values()), state)
            if len(chosen) == _MOST_REPORTED or self._rank(state)[:2] > self._rank(first)[:2]:
                break
            if state.rules[:1] not in chosen and self._is_explanation(state):
                chosen[state.rules[:1]] = self._without_needless(state)
        return [
            NearProof([self._world.literal(*fact) for fact in state.missing], list(state.rules))
            for state in chosen.values()
        ]
