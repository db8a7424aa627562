"""What an agent may have meant by a predicate that the KB lacks, written so that it can be sent as it stands."""

from rapidfuzz import fuzz

from whyso.english.catalogue import Predicate, unquoted
from whyso.english.vocabulary import Vocabulary
from whyso.logic.formulas import Atom, Var, atoms
from whyso.logic.parser import parse_formula, parse_query
from whyso.logic.printer import show
from whyso.logic.sentences import say
from whyso.storage import Json
from whyso.tools.trusted import Scope
from whyso.tools.vocabulary_search import pattern
from whyso.words import subject_matter

_MOST_TERMS, _MOST_FOR_EACH, _CONSIDERED = 3, 3, 12
_SPELT_ALIKE, _PREFIX = 75, 6


def suggestions(answer: Json, scope: Scope) -> dict[str, list[str]]:
    """Map each `name/arity` that the question uses and the KB lacks to the KB's closest wordings.

    The map is empty where a bridge or a vote has made up for the predicate.
    """
    lacking = {term["name"] for term in answer["unknown_terms"] if term["kind"] == "predicate"}
    if not lacking or not answer["checked"] or answer["method"] != "strict":
        return {}
    assumed = (parse_formula(each["statement"]) for each in answer["premises"] if each["origin"] == "assumption")
    asked = {atom.signature(): atom for atom in atoms(parse_query(answer["checked"]))}
    written = {atom.signature(): atom for formula in assumed for atom in atoms(formula)} | asked
    if lacking.isdisjoint(atom.spelling for atom in written.values()):
        return {}
    vocabulary = scope.vocabulary()
    unknown = [atom for signature, atom in written.items() if signature not in vocabulary.predicates]
    return {
        f"{atom.spelling}/{len(atom.args)}": _alternatives(atom, vocabulary, is_asked=atom.signature() in asked)
        for atom in unknown[:_MOST_TERMS]
    }


def _alternatives(atom: Atom, vocabulary: Vocabulary, *, is_asked: bool) -> list[str]:
    """Rewrite the atom with each KB predicate that is spelt like it or, failing that, is relevant and fits its names.

    For the claim itself (`is_asked`), a relevant predicate must share a word: a small model would prove an unrelated
    one and take that for its answer.
    """

    def likeness(predicate: Predicate) -> float:
        return fuzz.ratio(predicate.atom.predicate, atom.predicate)

    def fits(predicate: Predicate) -> bool:
        places = enumerate(atom.args)
        return predicate.arity == len(atom.args) and all(
            isinstance(arg, Var) or vocabulary.fits(arg, predicate, place) for place, arg in places
        )

    def written(predicate: Predicate) -> str:
        blank = pattern(predicate)
        sign = "~" * (("not" in atom.predicate.split()) != ("not" in blank.predicate.split()))
        return sign + show(unquoted(blank.with_args((atom.args + blank.args[len(atom.args) :])[: predicate.arity])))

    found = sorted(
        (each for each in vocabulary.predicates.values() if likeness(each) >= _SPELT_ALIKE), key=likeness, reverse=True
    )
    words = _word_prefixes(atom)
    for each in filter(fits, vocabulary.relevant(say(atom), _CONSIDERED)) if not found else ():
        if not is_asked or words & _word_prefixes(each.atom):
            found.append(each)
    return [written(each) for each in found[:_MOST_FOR_EACH]]


def _word_prefixes(atom: Atom) -> set[str]:
    """Return the start of each word of the predicate, so that `reimbursed` matches `reimbursable`."""
    return {word[:_PREFIX] for word in subject_matter(atom.predicate)}
