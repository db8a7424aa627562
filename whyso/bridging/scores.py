"""Scores candidate rules with the entailment model (equation 12), and decides which of them to believe."""

from collections.abc import Mapping, Sequence

from whyso.bridging import calibration, sentences
from whyso.bridging.calibration import Features, calibration_of, shape_of
from whyso.bridging.candidates import Candidate
from whyso.bridging.sentences import Pair, Wording
from whyso.deadline import Deadline
from whyso.logic.formulas import atoms
from whyso.prover.entailment import Entailment, Judgement

SURE = 0.9
_MORE_LIKELY_THAN_NOT = 0.5
_SHORTLIST, _SHORTLIST_WITH_FIXED_ARGUMENT = 6, 2
_LEAD_TO_REORDER = 0.1
_OPPOSITES = ("It is.", "It is not.")


def shortlist(
    candidates: Sequence[Candidate], model: Entailment, deadline: Deadline, most: int = _SHORTLIST
) -> list[Candidate]:
    """Keep, for each goal, the candidates whose source is closest in meaning to it. Signs and types are ignored."""
    groups: dict[tuple[str, bool], dict[str, list[Candidate]]] = {}
    for each in candidates:
        names = sentences.letters(each)
        source, target = (
            " ".join(sentences.sentence(atom, names) for atom in atoms(side)) for side in (each.source, each.target)
        )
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

    An NLI model's judgements are calibrated. Any other model is taken at its word.
    """
    # An NLI model with two labels never reports a contradiction, and the calibration needs those.
    has_three_labels = getattr(model, "is_nli", False) and model.judge([_OPPOSITES], deadline)[0].contradicts > 0
    believe = _calibrated if has_three_labels else _at_its_word
    believed = believe(candidates, model, deadline)
    return {each: score for each, score in believed.items() if not _yields_to_straight_order(each, believed)}


def _calibrated(candidates: Sequence[Candidate], model: Entailment, deadline: Deadline) -> dict[Candidate, float]:
    """Return the rules whose calibrated probability reaches the threshold for their shape.

    The sets that it was fitted on have no risky rules, so those must be sure. A rule whose sides each surely entail
    the other only rewords a fact, and is believed too.
    """
    believed = {}
    for each, features in features_of(candidates, model, deadline).items():
        score = calibration_of(each).probability(features)
        needed = max(calibration.THRESHOLDS[shape_of(each)], SURE if each.is_risky else 0)
        if score >= needed or (shape_of(each) == "relation" and _rewords(each, model, deadline)):
            believed[each] = score
    return believed


def _rewords(candidate: Candidate, model: Entailment, deadline: Deadline) -> bool:
    wording = Wording.of(candidate, sentences.most_specific(candidate))
    return all(each.entails >= SURE for each in model.judge([wording.plain, wording.converse], deadline))


def features_of(candidates: Sequence[Candidate], model: Entailment, deadline: Deadline) -> dict[Candidate, Features]:
    """Ask an NLI model about each rule, and again in other ways unless that is hopeless. Those get no features."""
    questions = {
        each: calibration_of(each).questions(Wording.of(each, sentences.most_specific(each))) for each in candidates
    }
    first = _judge({each: pairs[:1] for each, pairs in questions.items()}, model, deadline)
    hopeful = [each for each in candidates if _support(each, *first[each]) >= calibration_of(each).hopeless]
    further = _judge({each: questions[each][1:] for each in hopeful}, model, deadline)
    return {each: calibration_of(each).features(each, first[each] + further[each]) for each in hopeful}


def _at_its_word(candidates: Sequence[Candidate], model: Entailment, deadline: Deadline) -> dict[Candidate, float]:
    """Return the rules that the model finds more likely than not. It must be sure of all but the plainest."""
    wordings = {each: Wording.of(each, sentences.by_type(each)) for each in candidates}
    first = _judge({each: [wording.plain] for each, wording in wordings.items()}, model, deadline)
    scores = {each: _support(each, *first[each]) for each in candidates}
    # Models call many sentences contradictory that merely differ, but seldom say that one denies the other.
    denials = [each for each in candidates if each.denies and scores[each] >= SURE]
    negations = {each: [wordings[each].negated, wordings[each].converse_negated] for each in denials}
    scores |= {each: min(one.entails for one in both) for each, both in _judge(negations, model, deadline).items()}
    return {
        each: score
        for each, score in scores.items()
        if score >= (SURE if each.is_risky or each.denies or each.has_two_conditions else _MORE_LIKELY_THAN_NOT)
    }


def _judge(
    questions: Mapping[Candidate, list[Pair]], model: Entailment, deadline: Deadline
) -> dict[Candidate, list[Judgement]]:
    """Return the judgements of each rule's pairs of sentences, from one call of the model."""
    distinct = list(dict.fromkeys(pair for pairs in questions.values() for pair in pairs))
    judged = dict(zip(distinct, model.judge(distinct, deadline), strict=True)) if distinct else {}
    return {each: [judged[pair] for pair in pairs] for each, pairs in questions.items()}


def _support(candidate: Candidate, plain: Judgement) -> float:
    """Return the probability that counts in the rule's favour, in the judgement of its plain wording."""
    return plain.contradicts if candidate.denies else plain.entails


def are_synonyms(candidate: Candidate, model: Entailment, deadline: Deadline) -> bool:
    """Whether the model is sure that the rule's source and target each entail the other."""
    wording = Wording.of(candidate, sentences.by_type(candidate))
    return all(model.judge([each], deadline)[0].entails >= SURE for each in (wording.plain, wording.converse))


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
