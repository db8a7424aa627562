"""Turns candidate rules into sentences, and the entailment model's probabilities into a decision."""

from collections.abc import Sequence

from whyso.deadline import Deadline
from whyso.logic.english import say
from whyso.logic.formulas import Formula, Not, Var, free_variables, negate, substitute
from whyso.prover.candidates import Candidate
from whyso.prover.entailment import Entailment

ACCEPT = 0.7
# Models call many unrelated sentences contradictory, so an antonym must be one in both directions.
ACCEPT_CONTRADICTION = 0.97
_SHORTLIST = 8
_SHORTLIST_WITH_FIXED_ARGUMENT = 2


def _sentence(literal: Formula, candidate: Candidate) -> str:
    names: dict[Var, str] = {}
    for variable in free_variables(candidate.target):
        kinds = [atom.predicate for atom in candidate.types if atom.args == (variable,)]
        names[variable] = " ".join([*kinds[:1], variable.name.upper()])
    text = say(substitute(literal, names))
    return f"{text[0].upper()}{text[1:]}."


def _pairs(candidate: Candidate) -> list[tuple[str, str]]:
    source, target = candidate.source, candidate.target
    if not isinstance(target, Not):
        return [(_sentence(source, candidate), _sentence(target, candidate))]
    if isinstance(source, Not):
        return [(_sentence(negate(target), candidate), _sentence(negate(source), candidate))]
    pair = _sentence(source, candidate), _sentence(negate(target), candidate)
    return [pair, pair[::-1]]


def _shortlist(candidates: list[Candidate], model: Entailment, deadline: Deadline) -> list[Candidate]:
    groups: dict[tuple[Formula, bool], list[Candidate]] = {}
    for candidate in candidates:
        groups.setdefault((candidate.target, candidate.fixes_an_argument), []).append(candidate)
    kept = []
    for (target, fixes), group in groups.items():
        most = _SHORTLIST_WITH_FIXED_ARGUMENT if fixes else _SHORTLIST
        if len(group) > most:
            sources = [_sentence(each.source, each) for each in group]
            group = [group[index] for index in model.nearest(_sentence(target, group[0]), sources, most, deadline)]
        kept += group
    return kept


def accepted(candidates: Sequence[Candidate], model: Entailment, deadline: Deadline) -> dict[Candidate, float]:
    """The candidates that the model believes, each with its score (equation 12)."""
    asked = {candidate: _pairs(candidate) for candidate in _shortlist(list(candidates), model, deadline)}
    first_pairs = list(dict.fromkeys(pairs[0] for pairs in asked.values()))
    judged = dict(zip(first_pairs, model.judge(first_pairs, deadline), strict=True))
    scores = {}
    for candidate, (pair, *reverse) in asked.items():
        if not reverse:
            if judged[pair].entails >= ACCEPT:
                scores[candidate] = judged[pair].entails
        elif judged[pair].contradicts >= ACCEPT_CONTRADICTION:
            score = min(judged[pair].contradicts, model.judge(reverse, deadline)[0].contradicts)
            if score >= ACCEPT_CONTRADICTION:
                scores[candidate] = score
    return scores
