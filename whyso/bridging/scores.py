"""Scores candidate rules with the entailment model (equation 12), and decides which of them to believe."""

from collections.abc import Sequence
from math import exp, log
from statistics import fmean
from typing import NamedTuple

from whyso.bridging import sentences
from whyso.bridging.candidates import Candidate
from whyso.bridging.sentences import Pair
from whyso.deadline import Deadline
from whyso.logic.formulas import atoms
from whyso.prover.entailment import Entailment, Judgement

# A first judgement between these two is a close call, and the model is asked again in other ways.
HOPELESS, SURE = 0.003, 0.9
# An untyped thing is first shown as a bare letter, so asking again with its name can rescue a lower score.
_HOPELESS_WITHOUT_TYPES = 0.001
# What a close call must then reach. It is low because NLI models say "neither" whenever they are in doubt.
# A rule with a fixed argument must reach more, because there are many more of them to be wrong about.
ACCEPT, _ACCEPT_WITH_FIXED_ARGUMENT = 0.3, 0.5
_BEST_CLOSE_CALL = 0.89
_SHORTLIST, _SHORTLIST_WITH_FIXED_ARGUMENT = 6, 2
_LEAD_TO_REORDER = 0.1


class _View(NamedTuple):
    """One wording of a rule as a pair of sentences for the model."""

    pair: Pair
    # The rule is supported if the sentences contradict each other.
    is_by_contradiction: bool = False

    def support(self, judgement: Judgement) -> float:
        """Return the probability that counts in the rule's favour."""
        return judgement.contradicts if self.is_by_contradiction else judgement.entails


def shortlist(
    candidates: Sequence[Candidate], model: Entailment, deadline: Deadline, most: int = _SHORTLIST
) -> list[Candidate]:
    """Keep, for each goal, the candidates whose source is closest in meaning to it. Signs and types are ignored."""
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


def believed_rules(candidates: Sequence[Candidate], model: Entailment, deadline: Deadline) -> dict[Candidate, float]:
    """Return the candidates that the model believes, each with its score: p(source ⊢ target) in equation 12.

    A close call is asked again in other wordings, and their scores are pooled. A risky rule must be sure in all of
    them.
    """

    def judge(pairs: list[Pair]) -> dict[Pair, Judgement]:
        distinct = list(dict.fromkeys(pairs))
        return dict(zip(distinct, model.judge(distinct, deadline), strict=True)) if pairs else {}

    first = {each: sentences.pair(each, sentences.by_type(each)) for each in candidates}
    judged = judge(list(first.values()))
    views = {each: _views(each, judged[pair]) for each, pair in first.items()}
    judged |= judge([view.pair for several in views.values() for view in several if view.pair not in judged])
    believed = {}
    for each, several in views.items():
        supports = [view.support(judged[view.pair]) for view in several]
        if each.is_risky or len(supports) <= 1:
            if (score := min(supports, default=0.0)) >= SURE:
                believed[each] = score
        elif (score := _pooled(supports)) >= (_ACCEPT_WITH_FIXED_ARGUMENT if each.fixes_an_argument else ACCEPT):
            believed[each] = min(score, _BEST_CLOSE_CALL)
    return {each: score for each, score in believed.items() if not _yields_to_straight_order(each, believed)}


def _views(candidate: Candidate, first: Judgement) -> list[_View]:
    """Choose the wordings that a rule's score rests on, given its first judgement. Empty if that rules it out."""
    typed = sentences.by_type(candidate)
    plain = _View(sentences.pair(candidate, typed))
    if candidate.denies:
        # Models call many sentences contradictory that merely differ, but seldom say that one denies the other.
        denials = [_View(sentences.negated(candidate, typed, backwards=each)) for each in (False, True)]
        return denials if first.contradicts >= SURE else []
    if first.entails >= SURE:
        # If the rule swaps arguments, it is asked with letters too, since type names can hide which is which.
        return [plain, _View(sentences.pair(candidate, sentences.letters(candidate)))][: 1 + candidate.reorders]
    specific = sentences.most_specific(candidate)
    if candidate.is_risky or first.entails < (HOPELESS if specific == typed else _HOPELESS_WITHOUT_TYPES):
        return []
    views = [
        plain,
        _View(sentences.pair(candidate, sentences.by_name(candidate))),
        _View(sentences.pair(candidate, specific, "it is likely that ")),
    ]
    # A model with two labels never reports a contradiction.
    return [*views, _View(sentences.negated(candidate, specific), True)] if first.contradicts else views


def _pooled(probabilities: list[float]) -> float:
    """Average probabilities by their log odds, so that one firm "no" outweighs several faint "yes"."""
    odds = exp(fmean(log(max(each, 1e-4) / max(1 - each, 1e-4)) for each in probabilities))
    return odds / (1 + odds)


def are_synonyms(candidate: Candidate, model: Entailment, deadline: Deadline) -> bool:
    """Whether the model is sure that the rule's source and target each entail the other."""
    pair = sentences.pair(candidate, sentences.by_type(candidate))
    return all(model.judge([each], deadline)[0].entails >= SURE for each in (pair, pair[::-1]))


def _yields_to_straight_order(candidate: Candidate, believed: dict[Candidate, float]) -> bool:
    """Whether to drop a rule that swaps arguments, because the unswapped one scores about as well.

    Both orders of a symmetric relation are believed, and noise must not choose between them.
    """
    return candidate.reorders and any(
        not other.reorders
        and (other.origin, other.target, other.types) == (candidate.origin, candidate.target, candidate.types)
        and score + _LEAD_TO_REORDER > believed[candidate]
        for other, score in believed.items()
    )
