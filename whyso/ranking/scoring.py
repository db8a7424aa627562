"""A score and its evidence for each aspect of each option."""

from collections.abc import Sequence
from typing import NamedTuple

from whyso.answers.report import json_statement
from whyso.bridging.entailment import Entailment, Judgement
from whyso.deadline import Deadline
from whyso.logic.formulas import Signature
from whyso.logic.statements import Statement
from whyso.ranking.aspects import as_sentence, denies
from whyso.ranking.knowledge import BLANK, Fact, Knowledge, Rejection, stems
from whyso.ranking.result import Evidence
from whyso.storage import Json

# NLI models are overconfident. Without this root, one doubtful aspect outweighs all the others.
_ROOT = 3
_LEAST_PROBABILITY = 1e-5
_MOST_FACTS_ADDED = 8


def odds_score(support: float, against: float) -> float:
    """From 0 to 1, and a half where the two are level."""
    support, against = (max(each, _LEAST_PROBABILITY) ** (1 / _ROOT) for each in (support, against))
    return float(support / (support + against))


class _Reading(NamedTuple):
    """An option as the entailment model is to read it, for one aspect."""

    aspect: str
    premise: str
    statements: Sequence[Statement]
    # For each rejected bridge that applies: whether it would have counted for the aspect, or against it.
    rejected_support: Sequence[bool]

    def evidence(self, judgement: Judgement) -> Evidence:
        # An option's few words seldom settle an aspect, so "neither" is left out, and the faint leanings count.
        entails, contradicts = judgement
        score = odds_score(entails, contradicts)
        # Where a leaning was rejected, the rest of the text has to show it outright.
        if False in self.rejected_support:
            score = max(score, min(0.5, odds_score(1 - contradicts, contradicts)))
        if True in self.rejected_support:
            score = min(score, odds_score(entails, 1 - entails))
        return Evidence(self.aspect, score, "entailment", self.premise, entails, contradicts, _cited(self.statements))


def _cited(statements: Sequence[Statement]) -> list[Json]:
    return list({(each.place, each.text): json_statement(each) for each in statements}.values())


def _decided_by_kb(aspect: str, option: str, facts: Sequence[Fact], knowledge: Knowledge) -> Evidence | None:
    """The KB decides an aspect that says just what one of its facts does, or the opposite."""
    for fact in facts:
        for signature, score in ((fact.signature, odds_score(1, 0)), (fact.signature.opposite(), odds_score(0, 1))):
            if stems(as_sentence(aspect)) == stems(knowledge.sentence(signature)):
                return Evidence(aspect, score, "kb", f"{option}. {fact.sentence}", statements=_cited(fact.statements))
    return None


def _supports(rejection: Rejection, aspect: str, knowledge: Knowledge) -> bool:
    before, _, after = knowledge.without(aspect, [rejection.target._replace(positive=True)]).partition(BLANK)
    return rejection.target.positive != denies(before, after)


def _reading(aspect: str, asked: list[Signature], option: str, facts: Sequence[Fact], knowledge: Knowledge) -> _Reading:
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
) -> dict[str, list[Evidence]]:
    asked = {aspect: knowledge.mentioned(aspect) for aspect in aspects}
    all_asked = list(dict.fromkeys(signature for each in asked.values() for signature in each))
    evidence: dict[tuple[str, str], Evidence] = {}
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
