"""Turns an NLI model's judgements of a rule into the probability that the rule is right.

The model's own probabilities are not that: it is sure of many false rules, and takes any two roles for opposites. So
each rule is put to it in several ways, and a logistic model weighs the log odds of the answers.
`benchmarks/bridging_calibration.py` fits the coefficients and thresholds below, for the default model.
"""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from math import exp, log
from typing import Literal

from whyso.bridging.candidates import Candidate
from whyso.bridging.sentences import Pair, Wording, names_a_kind
from whyso.logic.formulas import atoms, free_variables
from whyso.prover.entailment import Judgement

Shape = Literal["property", "relation", "side by side", "chain", "denial"]
Features = dict[str, float]

_LEAST_PROBABILITY = 1e-5


def log_odds(probability: float) -> float:
    """Return ln(p / (1 - p)), kept finite."""
    bounded = min(max(probability, _LEAST_PROBABILITY), 1 - _LEAST_PROBABILITY)
    return log(bounded / (1 - bounded))


def shape_of(candidate: Candidate) -> Shape:
    """Say which kind of rule this is. The model is right more often about some kinds than about others."""
    if candidate.denies:
        return "denial"
    if candidate.has_two_conditions:
        return "side by side" if candidate.variables == list(free_variables(candidate.target)) else "chain"
    return "property" if len(candidate.variables) == 1 else "relation"


def _support_questions(wording: Wording) -> list[Pair]:
    return [wording.plain, wording.hedged, wording.converse]


def _support_features(candidate: Candidate, judgements: list[Judgement]) -> Features:
    plain, hedged, converse = judgements
    shape = shape_of(candidate)
    # If the converse is believed more, the conclusion is the stronger claim: a right, where the premise is a hope.
    lead = max(0.0, log_odds(converse.entails) - log_odds(plain.entails))
    return {
        "entails": log_odds(plain.entails),
        "entails that it is likely": log_odds(hedged.entails),
        "converse leads by": lead,
        "converse of a property leads by": lead * (shape == "property"),
        "is a property": shape == "property",
        "is a chain": shape == "chain",
    }


def _denial_questions(wording: Wording) -> list[Pair]:
    asks_of_one_thing = len(wording.names) == 1
    return [wording.plain, wording.as_well, wording.from_negation, *[wording.of_a_person] * asks_of_one_thing]


def _denial_features(candidate: Candidate, judgements: list[Judgement]) -> Features:
    plain, as_well, from_negation, *of_a_person = judgements
    return {
        "contradicts": log_odds(plain.contradicts),
        "contradicts that both are possible": log_odds(as_well.contradicts),
        # True opposites leave little between them: whoever is not awake is asleep.
        "negated premise entails": log_odds(from_negation.entails),
        # One thing can be of many kinds at once, and one person can have many roles.
        "is a kind": names_a_kind(next(atoms(candidate.target))),
        "is a role": sum(each.entails for each in of_a_person),
    }


@dataclass(frozen=True)
class Calibration:
    """A logistic model over the answers to several questions about a rule.

    If the first answer gives the rule less than `hopeless`, the other questions are not worth asking.
    """

    questions: Callable[[Wording], list[Pair]]
    features: Callable[[Candidate, list[Judgement]], Features]
    hopeless: float
    intercept: float
    weights: Mapping[str, float]

    def probability(self, features: Features) -> float:
        """Return the probability that a rule with these features is right."""
        return 1 / (1 + exp(-self.intercept - sum(self.weights[name] * value for name, value in features.items())))


SUPPORT = Calibration(
    _support_questions,
    _support_features,
    hopeless=0.01,
    intercept=0.26,
    weights={
        "entails": 0.338,
        "entails that it is likely": 0.201,
        "converse leads by": -0.07,
        "converse of a property leads by": -0.294,
        "is a property": 1.184,
        "is a chain": 0.493,
    },
)
DENIAL = Calibration(
    _denial_questions,
    _denial_features,
    hopeless=0.95,
    intercept=-1.855,
    weights={
        "contradicts": 0.684,
        "contradicts that both are possible": 0.171,
        "negated premise entails": 0.133,
        "is a kind": -1.764,
        "is a role": -2.085,
    },
)
# The lowest probabilities at which, in cross-validation, at most 4% of the false rules of each shape are accepted.
THRESHOLDS: Mapping[Shape, float] = {
    "property": 0.51,
    "relation": 0.76,
    "side by side": 0.92,
    "chain": 0.67,
    "denial": 0.74,
}


def calibration_of(candidate: Candidate) -> Calibration:
    return DENIAL if candidate.denies else SUPPORT
