"""A score and its evidence for each aspect of each option."""

from collections.abc import Sequence
from typing import NamedTuple

from whyso.answers.report import json_statement
from whyso.deadline import Deadline
from whyso.logic.formulas import Signature
from whyso.logic.statements import Statement
from whyso.prover.entailment import Entailment, Judgement
from whyso.ranking.aspects import as_sentence, denies
from whyso.ranking.knowledge import BLANK, Fact, Knowledge, Rejection, stems
from whyso.ranking.result import AspectEvidence
from whyso.storage import Json

# NLI models are overconfident. Without this root, one doubtful aspect outweighs all the others.
_ROOT = 3
_LEAST_PROBABILITY = 1e-5
_MOST_FACTS_ADDED = 8


def odds_score(support: float, against: float) -> float:
    """Combine the probabilities for and against into a score from 0 to 1, which is 0.5 where they are equal."""
    support, against = (max(each, _LEAST_PROBABILITY) ** (1 / _ROOT) for each in (support, against))
    return float(support / (support + against))


class _Reading(NamedTuple):
    """An option as the entailment model is to read it, for one aspect."""

    aspect: str
    premise: str
    statements: Sequence[Statement]
    # For each rejected bridge that applies: whether it would have counted for the aspect, or against it.
    rejected_support: Sequence[bool]

    def evidence(self, judgement: Judgement) -> AspectEvidence:
        """Turn the model's judgement into a score, limiting any leaning that a repair has rejected."""
        # An option's few words seldom settle an aspect, so "neither" is left out, and the faint leanings count.
        entails, contradicts = judgement
        score = odds_score(entails, contradicts)
        # Where a repair rejected a bridge, a faint leaning its way no longer counts: the text must show it outright.
        if False in self.rejected_support:
            score = max(score, min(0.5, odds_score(1 - contradicts, contradicts)))
        if True in self.rejected_support:
            score = min(score, odds_score(entails, 1 - entails))
        return AspectEvidence(
            self.aspect, score, "entailment", self.premise, entails, contradicts, _cited(self.statements)
        )


def _cited(statements: Sequence[Statement]) -> list[Json]:
    """Return the distinct statements as JSON."""
    return list({(each.place, each.text): json_statement(each) for each in statements}.values())


def _decided_by_kb(aspect: str, option: str, facts: Sequence[Fact], knowledge: Knowledge) -> AspectEvidence | None:
    """Return the KB's evidence if one of its facts says just what the aspect does, or the opposite. Otherwise None."""
    for fact in facts:
        for signature, score in ((fact.signature, odds_score(1, 0)), (fact.signature.opposite(), odds_score(0, 1))):
            if stems(as_sentence(aspect)) == stems(knowledge.sentence(signature)):
                return AspectEvidence(
                    aspect, score, "kb", f"{option}. {fact.sentence}", statements=_cited(fact.statements)
                )
    return None


def _supports(rejection: Rejection, aspect: str, knowledge: Knowledge) -> bool:
    """Whether the rejected bridge would have counted for the aspect, as opposed to against it."""
    before, _, after = knowledge.without(aspect, [rejection.target._replace(positive=True)]).partition(BLANK)
    return rejection.target.positive != denies(before, after)


def _reading(aspect: str, asked: list[Signature], option: str, facts: Sequence[Fact], knowledge: Knowledge) -> _Reading:
    """Build the text that the model judges: the option's, with rejected sources blanked and the KB's facts added."""
    derived = {fact.signature._replace(positive=True): fact for fact in facts}
    present = {*knowledge.mentioned(option), *derived}
    rejections = [
        each for each in knowledge.rejections if each.source in present and each.target._replace(positive=True) in asked
    ]
    hidden = {each.source for each in rejections}
    added = [fact for signature, fact in derived.items() if signature not in hidden][:_MOST_FACTS_ADDED]
    hidden.update(*(derived[source].rests_on for source in hidden & derived.keys()))
    text = knowledge.without(option, hidden)
    premise = " ".join([f"{text.rstrip('.')}.", *(fact.sentence for fact in added)]) if added else text
    cited = [*(each for fact in added for each in fact.statements), *(each.statement for each in rejections)]
    return _Reading(aspect, premise, cited, [_supports(each, aspect, knowledge) for each in rejections])


def weigh(
    options: Sequence[str], aspects: Sequence[str], knowledge: Knowledge, model: Entailment, deadline: Deadline
) -> dict[str, list[AspectEvidence]]:
    """Return each option's evidence on each aspect: from the KB where it decides, or else from the entailment model."""
    asked = {aspect: knowledge.mentioned(aspect) for aspect in aspects}
    all_asked = list(dict.fromkeys(signature for each in asked.values() for signature in each))
    evidence: dict[tuple[str, str], AspectEvidence] = {}
    readings: dict[tuple[str, str], _Reading] = {}
    for option in options:
        deadline.check()
        facts = knowledge.facts(option, all_asked, model, deadline)
        for aspect in aspects:
            if settled := _decided_by_kb(aspect, option, facts, knowledge):
                evidence[option, aspect] = settled
            else:
                readings[option, aspect] = _reading(aspect, asked[aspect], option, facts, knowledge)
    judgements = model.judge([(each.premise, as_sentence(each.aspect)) for each in readings.values()], deadline)
    for (key, reading), judgement in zip(readings.items(), judgements, strict=True):
        evidence[key] = reading.evidence(judgement)
    return {option: [evidence[option, aspect] for aspect in aspects] for option in options}
