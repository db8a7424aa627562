"""A candidate rule as the sentences that the entailment model reads."""

from collections.abc import Mapping

from whyso.logic.english import say
from whyso.logic.formulas import Formula, Not, Term, Var, free_variables, negate, substitute
from whyso.prover.candidates import Candidate

Pair = tuple[str, str]
Names = Mapping[Var, Term]


def sentence(literal: Formula, names: Names) -> str:
    text = say(substitute(literal, names))
    return f"{text[:1].upper()}{text[1:]}."


def letters(candidate: Candidate) -> dict[Var, Term]:
    return {variable: variable.name.upper() for variable in free_variables(candidate.target)}


def by_type(candidate: Candidate) -> dict[Var, Term]:
    """`the city`, or `city A` and `city B` if there are two. What has no type stays a letter."""
    kinds = {atom.args[0]: atom.predicate for atom in reversed(candidate.types)}
    are_distinct = len(set(kinds.values())) == len(kinds)
    return letters(candidate) | {
        variable: f"the {kinds[variable]}" if are_distinct else f"{kinds[variable]} {chr(ord('A') + place)}"
        for place, variable in enumerate(free_variables(candidate.target))
        if variable in kinds
    }


def pair(candidate: Candidate, names: Names) -> Pair:
    """The second sentence is never negated, so a goal and its negation share one judgement."""
    source, target = candidate.source, candidate.target
    if isinstance(target, Not):
        source, target = (target.body, source.body) if isinstance(source, Not) else (source, target.body)
    return sentence(source, names), sentence(target, names)


def denials(candidate: Candidate, names: Names) -> list[Pair]:
    """`p -> ~q` spelt out, and its contrapositive."""
    source, target = candidate.source, candidate.target
    rules = [(source, target), (negate(target), negate(source))]
    return [(sentence(first, names), sentence(second, names)) for first, second in rules]
