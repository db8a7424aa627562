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
    text = lead + say(substitute(literal, names))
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


def by_name(candidate: Candidate) -> dict[Var, Term]:
    """Invented names, so that the sentences serve all things of these types. Without a type, the thing's own name."""
    return letters(candidate) | dict(zip(free_variables(candidate.target), _INVENTED, strict=False)) | _own(candidate)


def most_specific(candidate: Candidate) -> dict[Var, Term]:
    return by_type(candidate) | _own(candidate)


def _own(candidate: Candidate) -> dict[Var, Term]:
    typed = {atom.args[0] for atom in candidate.types}
    values = zip(free_variables(candidate.target), candidate.wanted_for or (), strict=False)
    return {variable: value for variable, value in values if variable not in typed}


def _sides(candidate: Candidate) -> tuple[Formula, Formula]:
    source, target = candidate.source, candidate.target
    if isinstance(target, Not):
        return (target.body, source.body) if isinstance(source, Not) else (source, target.body)
    return source, target


def pair(candidate: Candidate, names: Names, lead: str = "") -> Pair:
    """The second sentence is never negated, so a goal and its negation share one judgement."""
    first, second = _sides(candidate)
    return sentence(first, names), sentence(second, names, lead)


def negated(candidate: Candidate, names: Names, *, backwards: bool = False) -> Pair:
    """As `pair`, but the second sentence says no."""
    first, second = _sides(candidate)[:: -1 if backwards else 1]
    return sentence(first, names), sentence(negate(second), names)
