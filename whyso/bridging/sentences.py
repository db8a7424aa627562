"""A candidate rule as the sentences that the entailment model reads."""

from collections.abc import Mapping
from dataclasses import dataclass

from whyso.bridging.candidates import Candidate
from whyso.logic.formulas import Atom, Formula, Not, Term, Var, atoms, negate, substitute
from whyso.logic.sentences import say, sentence_pattern

Pair = tuple[str, str]
Names = Mapping[Var, Term]


def sentence(formula: Formula, names: Names, frame: str = "{}") -> str:
    """Word a formula as a sentence, with these names for its variables, in place of the frame's braces."""
    text = frame.format(say(substitute(formula, names)))
    return f"{text[:1].upper()}{text[1:]}."


def letters(candidate: Candidate) -> dict[Var, Term]:
    """Name each variable by its capital letter: X, Y and so on."""
    return {variable: variable.name.upper() for variable in candidate.variables}


def by_type(candidate: Candidate) -> dict[Var, Term]:
    """Name each variable by its type: `the city`, or `city A` and `city B`. One with no type stays a letter.

    So does every variable of a rule that swaps arguments, since the types would tell the model which is which.
    """
    kinds = {} if candidate.reorders else {atom.args[0]: atom.predicate for atom in reversed(candidate.types)}
    are_distinct = len(set(kinds.values())) == len(kinds)
    return letters(candidate) | {
        variable: f"the {kinds[variable]}" if are_distinct else f"{kinds[variable]} {chr(ord('A') + place)}"
        for place, variable in enumerate(candidate.variables)
        if variable in kinds
    }


def most_specific(candidate: Candidate) -> dict[Var, Term]:
    """Name each variable by its type, or else by the constant that the rule is wanted for."""
    # A rule about a whole type must not be believed because of what the model knows about one member.
    typed = {atom.args[0] for atom in (*candidate.types, *atoms(candidate.source)) if atom.is_type}
    values = zip(candidate.variables, candidate.wanted_for or (), strict=False)
    return by_type(candidate) | {variable: value for variable, value in values if variable not in typed}


def names_a_kind(atom: Atom) -> bool:
    """Whether a predicate may be a noun for one thing: it reads "is a ...", or has no verb of its own."""
    pattern = sentence_pattern(atom)
    has_added_verb = pattern.startswith("_ is ") and not atom.predicate.startswith("is ")
    return len(atom.args) == 1 and (has_added_verb or pattern.startswith(("_ is a ", "_ is an ")))


@dataclass(frozen=True)
class Wording:
    """The pairs of sentences that ask about a rule from A to B.

    B is never negative, so that a goal and its negation share one judgement.
    """

    a: Formula
    b: Formula
    names: Names

    @classmethod
    def of(cls, candidate: Candidate, names: Names) -> "Wording":
        """Word a rule. One between two negations is turned into its contrapositive, and a denial loses its "not"."""
        source, target = candidate.source, candidate.target
        if not isinstance(target, Not):
            return cls(source, target, names)
        return cls(target.body, source.body, names) if isinstance(source, Not) else cls(source, target.body, names)

    def _pair(self, first: Formula, second: Formula, frame: str = "{}") -> Pair:
        return sentence(first, self.names), sentence(second, self.names, frame)

    @property
    def plain(self) -> Pair:
        return self._pair(self.a, self.b)

    @property
    def hedged(self) -> Pair:
        return self._pair(self.a, self.b, "it is likely that {}")

    @property
    def as_well(self) -> Pair:
        return self._pair(self.a, self.b, "it is possible that {} as well")

    @property
    def converse(self) -> Pair:
        return self._pair(self.b, self.a)

    @property
    def negated(self) -> Pair:
        return self._pair(self.a, negate(self.b))

    @property
    def converse_negated(self) -> Pair:
        return self._pair(self.b, negate(self.a))

    @property
    def from_negation(self) -> Pair:
        return self._pair(negate(self.a), self.b)

    @property
    def of_a_person(self) -> Pair:
        return sentence(self.b, dict.fromkeys(self.names, "X")), "X is a person."
