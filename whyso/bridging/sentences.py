"""A candidate rule as the sentences that the entailment model reads."""

from collections.abc import Mapping

from whyso.bridging.candidates import Candidate
from whyso.logic.formulas import Formula, Not, Term, Var, free_variables, negate, substitute
from whyso.logic.sentences import say

Pair = tuple[str, str]
Names = Mapping[Var, Term]

# Each could name a person, a place or a product, and the model knows nothing that follows from them.
_INVENTED = ("Marlow", "Kendal", "Selby")


def sentence(literal: Formula, names: Names, lead: str = "") -> str:
    """Word a literal as a sentence, with these names for its variables and `lead` in front."""
    text = lead + say(substitute(literal, names))
    return f"{text[:1].upper()}{text[1:]}."


def letters(candidate: Candidate) -> dict[Var, Term]:
    """Name each variable by its capital letter: X, Y and so on."""
    return {variable: variable.name.upper() for variable in free_variables(candidate.target)}


def by_type(candidate: Candidate) -> dict[Var, Term]:
    """Name each variable by its type: `the city`, or `city A` and `city B`. One with no type stays a letter."""
    kinds = {atom.args[0]: atom.predicate for atom in reversed(candidate.types)}
    are_distinct = len(set(kinds.values())) == len(kinds)
    return letters(candidate) | {
        variable: f"the {kinds[variable]}" if are_distinct else f"{kinds[variable]} {chr(ord('A') + place)}"
        for place, variable in enumerate(free_variables(candidate.target))
        if variable in kinds
    }


def by_name(candidate: Candidate) -> dict[Var, Term]:
    """Name typed variables with invented names, which serve all things of the type, and others by their constants."""
    return (
        letters(candidate)
        | dict(zip(free_variables(candidate.target), _INVENTED, strict=False))
        | _untyped_constants(candidate)
    )


def most_specific(candidate: Candidate) -> dict[Var, Term]:
    """Name each variable by its type, or else by the constant that the rule is wanted for."""
    return by_type(candidate) | _untyped_constants(candidate)


def _untyped_constants(candidate: Candidate) -> dict[Var, Term]:
    """Map each variable that has no type to the constant that the rule is wanted for."""
    typed = {atom.args[0] for atom in candidate.types}
    values = zip(free_variables(candidate.target), candidate.wanted_for or (), strict=False)
    return {variable: value for variable, value in values if variable not in typed}


def _sides(candidate: Candidate) -> tuple[Formula, Formula]:
    """Return the rule's two literals as premise and hypothesis, rearranged so that the hypothesis is positive."""
    source, target = candidate.source, candidate.target
    if isinstance(target, Not):
        return (target.body, source.body) if isinstance(source, Not) else (source, target.body)
    return source, target


def pair(candidate: Candidate, names: Names, lead: str = "") -> Pair:
    """Word the rule as two sentences. The second is never negated, so a goal and its negation share one judgement."""
    first, second = _sides(candidate)
    return sentence(first, names), sentence(second, names, lead)


def negated(candidate: Candidate, names: Names, *, backwards: bool = False) -> Pair:
    """Word the rule as two sentences with the second negated. `backwards` swaps the two first."""
    first, second = _sides(candidate)[:: -1 if backwards else 1]
    return sentence(first, names), sentence(negate(second), names)
