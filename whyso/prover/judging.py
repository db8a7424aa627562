"""Picks the candidate rules that are worth a judgement, and turns the model's probabilities into a decision."""

from collections.abc import Sequence
from math import exp, log
from statistics import fmean

from whyso.deadline import Deadline
from whyso.logic.formulas import atoms
from whyso.prover import sentences
from whyso.prover.candidates import Candidate
from whyso.prover.entailment import Entailment, Judgement
from whyso.prover.sentences import Pair

ACCEPT = 0.3
SURE = 0.9
HOPELESS = 0.01
_SHORTLIST, _SHORTLIST_WITH_FIXED_ARGUMENT = 6, 2
_LEAD_TO_REORDER = 0.1


def shortlist(
    candidates: Sequence[Candidate], model: Entailment, deadline: Deadline, most: int = _SHORTLIST
) -> list[Candidate]:
    """For each goal's wording, the candidates whose source is closest in meaning, whatever its sign and types."""
    groups: dict[tuple[str, bool], dict[str, list[Candidate]]] = {}
    for each in candidates:
        names = sentences.letters(each)
        source, target = (sentences.sentence(next(atoms(side)), names) for side in (each.source, each.target))
        groups.setdefault((target, each.fixes_an_argument), {}).setdefault(source, []).append(each)
    kept = []
    for (target, fixes), group in groups.items():
        sources, room = sorted(group), _SHORTLIST_WITH_FIXED_ARGUMENT if fixes else most
        if len(sources) > room:
            sources = [sources[index] for index in model.nearest(target, sources, room, deadline)]
        kept += [each for source in sources for each in group[source]]
    return kept


def accepted(candidates: Sequence[Candidate], model: Entailment, deadline: Deadline) -> dict[Candidate, float]:
    """The candidates that the model believes, each with its score (equation 12)."""

    def judge(pairs: list[Pair]) -> dict[Pair, Judgement]:
        distinct = list(dict.fromkeys(pairs))
        return dict(zip(distinct, model.judge(distinct, deadline), strict=True)) if pairs else {}

    first = {each: sentences.pair(each, sentences.by_type(each)) for each in candidates}
    judged = judge(list(first.values()))
    views = {each: _views(each, pair, judged[pair]) for each, pair in first.items()}
    judged |= judge([pair for pairs in views.values() for pair in pairs if pair not in judged])
    scores = {each: _score(each, [judged[pair].entails for pair in pairs]) for each, pairs in views.items() if pairs}
    believed = {each: score for each, score in scores.items() if score >= (SURE if each.is_risky else ACCEPT)}
    return {each: score for each, score in believed.items() if not _yields_to_straight_order(each, believed)}


def _views(candidate: Candidate, first: Pair, judgement: Judgement) -> list[Pair]:
    if candidate.denies:
        return sentences.denials(candidate, sentences.by_type(candidate)) if judgement.contradicts >= SURE else []
    if judgement.entails < (SURE if candidate.is_risky else HOPELESS):
        return []
    if judgement.entails >= SURE and not candidate.reorders:
        return [first]
    return [first, sentences.pair(candidate, sentences.letters(candidate))]


def _score(candidate: Candidate, probabilities: list[float]) -> float:
    if candidate.is_risky or len(probabilities) == 1:
        return min(probabilities)
    odds = exp(fmean(log(max(each, 1e-4) / max(1 - each, 1e-4)) for each in probabilities))
    return odds / (1 + odds)


def _yields_to_straight_order(candidate: Candidate, believed: dict[Candidate, float]) -> bool:
    """On a symmetric relation both orders are believed, and noise must not choose between them."""
    return candidate.reorders and any(
        not other.reorders
        and (other.origin, other.target, other.types) == (candidate.origin, candidate.target, candidate.types)
        and score + _LEAD_TO_REORDER > believed[candidate]
        for other, score in believed.items()
    )
