"""Which of the KB's names a text means, where several are spelt alike."""

from collections.abc import Collection, Sequence
from typing import NamedTuple

from whyso.english.mentions import Mention, unqualified
from whyso.english.vocabulary import Vocabulary
from whyso.kb.base import KnowledgeBase
from whyso.logic.formulas import Formula, Value, atoms, constants
from whyso.words import fold

_MOST_NEIGHBOURS, _MOST_LINKS = 200, 3


class Meanings(NamedTuple):
    """The KB's names that one name of a translation may stand for, the likeliest first."""

    names: list[str]
    is_settled: bool
    """The text spells the first one, and no other."""


def meanings_of(
    name: str, formulas: Sequence[Formula], mentions: Sequence[Mention], vocabulary: Vocabulary
) -> Meanings:
    """List what a name in these formulas could mean, given the names that the text mentions.

    A model's choice among namesakes is a guess, so it does not count. Their types do, and so does a name that the text
    has and the formulas lack: `Madrid, Spain` is the Madrid from which the KB's facts lead to Spain.
    """
    spelt = [each for each in mentions if name in each.values or fold(each.text) == fold(name)]
    if not spelt:
        return Meanings([name], True)
    mention = min(spelt, key=lambda each: fold(each.text) != fold(name))
    places = [
        (vocabulary.predicates[each.signature()], place)
        for formula in formulas
        for each in atoms(formula)
        for place, arg in enumerate(each.args)
        if arg == name and each.signature() in vocabulary.predicates
    ]
    fitting = [each for each in mention.values if all(vocabulary.fits(each, *place) for place in places)]
    as_spelt = [each for each in fitting if each == mention.text]
    as_spelt = as_spelt or [each for each in fitting if fold(each) == fold(mention.text)]
    qualifier = mention.text[len(unqualified(mention.text)) :]
    if qualifier and as_spelt:
        fitting = as_spelt
    elif len(fitting) > 1:
        used = {value for formula in formulas for value in constants(formula)}
        unused = [each for each in mentions if each != mention and used.isdisjoint(each.values)]
        others = [value for each in (*unused, *vocabulary.mentions(qualifier)) for value in each.values]
        fitting = _best_linked(fitting, others, vocabulary.kb) or fitting
    ranked = sorted(fitting, key=lambda each: each not in as_spelt)
    return Meanings(ranked or [name], len(fitting) < 2 or len(set(as_spelt) & set(fitting)) == 1)


def _best_linked(names: Collection[str], others: Collection[Value], kb: KnowledgeBase) -> list[str]:
    """Return the names from which the shortest chain of stored facts leads to one of the others."""
    relations = [each for signature, each in kb.relations.items() if signature.arity == 2 and signature.positive]
    reached: dict[str, list[Value]] = {name: [name] for name in names}
    for _ in range(_MOST_LINKS if others else 0):
        reached = {
            name: [
                row[1] for value in values[:_MOST_NEIGHBOURS] for each in relations for row in each.match((value, None))
            ]
            for name, values in reached.items()
        }
        if arrived := [name for name, values in reached.items() if not set(others).isdisjoint(values)]:
            return arrived
    return []
