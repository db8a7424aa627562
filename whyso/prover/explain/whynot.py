"""Why a query does not follow: the fewest facts that would prove it, and the rules that are blocked.

It starts from the query as the one missing fact, and again and again replaces a missing fact by what
one rule lacks to conclude it. Whatever is reported has been tried: adding it proves the query and
contradicts nothing.
"""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from heapq import heappop, heappush
from itertools import count
from typing import NamedTuple

from whyso.deadline import OutOfSteps
from whyso.errors import WhysoError
from whyso.logic.clauses import Witness, ways_to_prove
from whyso.logic.formulas import Absent, Compare, Formula, Signature, as_literal, free_variables, substitute
from whyso.logic.printer import show
from whyso.logic.statements import Declaration, Statement
from whyso.logic.values import OPPOSITE
from whyso.logic.witnesses import is_witness
from whyso.prover.explain.partial import Gap, Match, PartialMatcher
from whyso.prover.search.attempt import Attempt, Proof
from whyso.prover.search.tabling import Search
from whyso.prover.strict import StrictProver

_STEPS_TO_EXPLORE = 150_000
_STEPS_TO_VERIFY = 100_000
_MOST_TRIED, _MOST_REPORTED, _MOST_BLOCKS = 12, 3, 6
# How many other explanations to look at, once one cannot be bettered, where rules may be blocked.
_STATES_FOR_BLOCKS = 60


class NearProof(NamedTuple):
    missing: list[Formula]
    rules: list[Statement]


class Block(NamedTuple):
    """A rule whose facts are all there, and which fails on a value or an exception."""

    rule: Statement
    condition: Formula
    # What is so instead: the comparison with its values, or the proof that the exception applies.
    values: Compare | None
    proof: Proof | None


@dataclass
class Explanation:
    near: list[NearProof] = field(default_factory=list)
    blocks: list[Block] = field(default_factory=list)


class _State(NamedTuple):
    gaps: tuple[Gap, ...]
    rules: tuple[Statement, ...]
    depth: int


def explain(prover: StrictProver, search: Search, query: Formula, *, missing: bool = True) -> Explanation:
    """This may leave `search` unfit for further use."""
    explorer = _Explorer(prover, search, query)
    with suppress(OutOfSteps), search.world.budget.at_most(_STEPS_TO_EXPLORE):
        explorer.explore(missing)
    return Explanation(explorer.best() if missing else [], list(explorer.blocks.values())[:_MOST_BLOCKS])


class _Explorer:
    def __init__(self, prover: StrictProver, search: Search, query: Formula) -> None:
        self._prover = prover
        self._search, self._world, self._query = search, search.world, query
        self._matcher = PartialMatcher(search)
        self._matches: dict[Gap, list[Match]] = {}
        self._queue: list[tuple[int, int, int, _State]] = []
        self._order = count()
        self._states: dict[frozenset[Gap], _State] = {}
        self._verified: dict[_State, bool] = {}
        self._literal = as_literal(query) if not free_variables(query) else None
        self.blocks: dict[tuple[Statement, Formula], Block] = {}

    def explore(self, wants_missing: bool) -> None:
        if self._literal:
            atom, positive = self._literal
            self._push(_State(((atom.signature(positive), atom.args),), (), 0))  # type: ignore[arg-type]
        for way in () if self._literal else ways_to_prove(self._query, self._world.closed):
            self._note_nearest(matches := self._matcher.nearest(way, None, {}))
            for match in matches:
                self._follow(_State((), (), 0), None, match)
        if (self._world.kb.blanks.cells or self._world.kb.rulebook.columns) and wants_missing:
            self._offer_empty_cells()
        has_guards = self._world.theory.rulebook.has_guards
        remaining = None if wants_missing else _STATES_FOR_BLOCKS * 5
        while self._queue and remaining != 0:
            state = heappop(self._queue)[-1]
            if remaining is not None:
                remaining -= 1
            elif self._rank(state)[:3] == (1, 0, 0) and self._is_explanation(state):
                remaining = _STATES_FOR_BLOCKS if has_guards else 0
            for gap in state.gaps if remaining != 0 else ():
                if gap not in self._matches:
                    self._matches[gap] = list(self._matcher.concluding(gap))
                    self._note_nearest(self._matches[gap])
                for match in self._matches[gap]:
                    self._follow(state, gap, match)

    def _offer_empty_cells(self) -> None:
        """Where only empty cells stand between an exception and its absence, a "no" in each may settle it."""
        cells = [doubt.cell for doubt in Attempt(self._search, self._query).doubts if doubt.cell]
        if cells:
            self._push(_State(tuple((signature.opposite(), row) for signature, row in cells), (), 1))

    def _without_needless(self, state: _State) -> _State:
        """One fact may meet several conditions, also under rules that were not followed."""
        for gap in state.gaps if 1 < len(state.gaps) <= _MOST_TRIED else ():
            smaller = state._replace(gaps=tuple(each for each in state.gaps if each != gap))
            if smaller.gaps and self._holds_up(smaller):
                state = smaller
        return state

    def _holds_up(self, state: _State) -> bool:
        # A made-up value may not suit some other rule, which is no fault of the user's.
        with suppress(OutOfSteps, WhysoError), self._world.budget.at_most(_STEPS_TO_VERIFY):
            return self._proves_query(state)
        return False

    def _push(self, state: _State) -> None:
        self._world.budget.spend(len(state.gaps))
        if (key := frozenset(state.gaps)) not in self._states:
            self._states[key] = state
            heappush(self._queue, (len(state.gaps), self._clashes(state), next(self._order), state))

    def _follow(self, state: _State, gap: Gap | None, match: Match) -> None:
        if match.failed:
            return
        if gap and state.depth and any(signature == gap[0] for signature, _ in match.missing):
            # Following a recursive rule only moves the same gap further from the query.
            return
        if match.missing and not any(map(self._matcher.is_hopeless, match.missing)):
            gaps = tuple(dict.fromkeys([*(each for each in state.gaps if each != gap), *match.missing]))
            rule = (match.clause.statement,) if gap and len(state.rules) < 20 else ()
            self._push(_State(gaps, state.rules + rule, state.depth + 1))

    def _note_nearest(self, matches: list[Match]) -> None:
        """A rule that is blocked counts if it lacks nothing else, or no rule for the same goal comes nearer."""
        possible = [each for each in matches if not any(map(self._matcher.has_another_value, each.missing))]
        least = min((len(each.missing) + len(each.failed) for each in possible), default=0)
        for match in possible:
            if not match.missing or len(match.missing) + len(match.failed) == least:
                self._note_blocks(match)

    def _note_blocks(self, match: Match) -> None:
        # A condition that a stored fact denies blocks the rule as an exception does.
        stated = {literal.signature.opposite() for literal in match.clause.literals if not literal.concluded}
        denied = [
            Absent(self._world.literal(signature.opposite(), row))
            for signature, row in match.missing
            if signature in stated and self._world.match(signature.opposite(), row)
        ]
        for guard in (*match.failed, *denied):
            assert not isinstance(guard, Witness)
            condition, rule = substitute(guard, match.values), match.clause.statement
            if (rule, condition) in self.blocks or (
                isinstance(rule.content, Declaration) and rule.content.kind == "unique"
            ):
                continue
            if isinstance(condition, Absent) and condition.besides_defaults:
                continue
            if isinstance(condition, Absent):
                exception = Attempt(Search(self._world), condition.body)
                self.blocks[rule, condition] = Block(rule, condition, None, exception.proof())
            else:
                values = (self._matcher.value_of(side, {}) for side in (condition.left, condition.right))
                left, right = (
                    side if value is None else value
                    for side, value in zip((condition.left, condition.right), values, strict=True)
                )
                left = condition.left if condition.operator.endswith("is") else left
                self.blocks[rule, condition] = Block(
                    rule, condition, Compare(OPPOSITE[condition.operator], left, right), None
                )

    def _clashes(self, state: _State) -> int:
        """That a lion is a vehicle would prove many things, and helps nobody."""
        kb = self._world.kb
        types = [Signature(predicate, 1) for predicate in kb.types]
        return sum(
            signature.predicate in kb.types and any(self._world.match(other, row) for other in types)
            for signature, row in state.gaps
            if signature.arity == 1
        )

    def _rank(self, state: _State) -> tuple[int, int, int, int]:
        """Fewest first; then facts of the kind that the KB stores, before those that rules conclude."""
        world = self._world
        derived = sum(not world.has_facts(signature) and any(self._concludes(signature)) for signature, _ in state.gaps)
        return len(state.gaps), self._clashes(state), derived, -state.depth if derived else state.depth

    def _concludes(self, signature: Signature) -> Iterator[bool]:
        for clause in self._world.theory.rulebook.clauses_with(signature):
            yield clause.conclusion is not None and clause.conclusion.signature == signature

    def _restates_query(self, state: _State) -> bool:
        if self._literal is None:
            return not state.rules and as_literal(self._query) is not None
        atom, positive = self._literal
        return any(each == atom.signature(positive) and set(row) == set(atom.args) for each, row in state.gaps)

    def _is_explanation(self, state: _State) -> bool:
        if self._restates_query(state) or any(is_witness(value) for _, row in state.gaps for value in row):
            return False
        if state not in self._verified and len(self._verified) < _MOST_TRIED:
            self._verified[state] = self._holds_up(state)
        return self._verified.get(state, False)

    def _proves_query(self, state: _State) -> bool:
        facts = [self._world.literal(*gap) for gap in state.gaps]
        added = [Statement(fact, show(fact), origin="premise") for fact in facts]
        world = self._world.with_premises([*self._world.premises, *added])
        return self._prover.decide(world, self._query, slice(1), with_notes=False).side == "supports"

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
            NearProof([self._world.literal(*gap) for gap in state.gaps], list(state.rules)) for state in chosen.values()
        ]
