"""Finds each way in which a `forbid` or `confirm` possibly applies, and the reason to give for it."""

from collections.abc import Iterator, Sequence
from typing import Any

from whyso import limits
from whyso.actions.decision import Ground
from whyso.actions.rules import Restriction, action_of
from whyso.errors import LimitError, WhysoError
from whyso.logic.clauses import UNUSED
from whyso.logic.formulas import TRUE
from whyso.logic.printer import show, show_value
from whyso.proof.bounds import Bounds
from whyso.proof.doubts import UNKNOWN, Doubt, Doubts
from whyso.proof.workings import filled_in
from whyso.prover.search.tabling import Search
from whyso.prover.search.world import World

_MOST_GROUNDS_OF_A_RULE = 100
_GENERATED = {"forbid": "The policy forbids this call", "confirm": "A person must approve this call"}


def possible_grounds(world: World, restrictions: Sequence[Restriction]) -> list[Ground]:
    """Evaluate each rule alone. Raises `WhysoError` if a limit or bad values leave it open whether one applies."""
    while restrictions:
        search, wary = Search(world), Bounds(world, is_wary=True)
        grounds = [ground for each in restrictions for ground in _grounds(each, search, wary)]
        if not world.wanted_deeper_witness:
            return grounds
        if world.witness_depth >= limits.WITNESS_DEPTH:
            raise LimitError(f"the search for unnamed things stopped at depth {world.witness_depth}")
        world.witness_depth, world.wanted_deeper_witness = world.witness_depth + 1, False
    return []


def _grounds(rule: Restriction, search: Search, wary: Bounds) -> Iterator[Ground]:
    if not (solutions := _solutions(rule, search, wary)):
        return
    doubts_by_reason: dict[str, tuple[str, ...]] = {}
    # A reason that certainly holds is not to be listed as doubtful.
    for row, doubts in sorted(solutions.items(), key=lambda solution: bool(solution[1])):
        if action_of(rule.statement).effect == "confirm" and (errors := [each for each in doubts if each.is_error]):
            raise WhysoError(errors[0].text)
        if len(doubts_by_reason) < _MOST_GROUNDS_OF_A_RULE:
            reason = _because(rule, row, doubts, Bounds.of(search.world)) or _generated(rule)
            doubts_by_reason.setdefault(reason, tuple(each.text for each in doubts))
    misnamed = (f"the tool may be {show_value(rule.lookalike)} written another way",) if rule.lookalike else ()
    yield from (Ground(rule.statement, reason, misnamed + doubts) for reason, doubts in doubts_by_reason.items())


def _solutions(rule: Restriction, search: Search, wary: Bounds) -> dict[tuple[Any, ...], Doubts]:
    """The possible values of the variables that the rule's text shows."""
    if not search.needs_lemmas(rule.as_exception):
        return wary.solutions(rule.condition, rule.shown)
    bounds = Bounds(search.world, search, is_wary=True)
    if solutions := bounds.solutions(rule.condition, rule.shown):
        return solutions
    # A case split can show that the condition holds as a whole, with no one set of values.
    doubts: tuple[Doubt, ...] | None = bounds.absence(rule.as_exception, {})
    return {} if doubts == () else {(UNKNOWN,) * len(rule.shown): doubts or ()}


def _because(rule: Restriction, row: tuple[Any, ...], doubts: Doubts, bounds: Bounds) -> str | None:
    """The rule's text with these values. A record that only may be the one meant is not shown: it may be another's."""
    if doubts and rule.selection is not None and bounds.solutions(rule.selection, rule.shown).get(row) != ():
        return None
    pairs = zip(rule.shown, row, strict=True)
    values = {variable: value for variable, value in pairs if value is not UNKNOWN and value != UNUSED}
    return filled_in(rule.statement.because, values, bounds)


def _generated(rule: Restriction) -> str:
    start = _GENERATED[action_of(rule.statement).effect]
    return f"{start}." if rule.condition == TRUE else f"{start} if {show(rule.condition)}."
