"""Readings to try when the chat model's own fails: the nearest predicates, of the things that a statement names."""

from collections.abc import Iterator

from whyso.english import cues
from whyso.english.naming import fitting
from whyso.english.text import Text
from whyso.logic.formulas import Atom, Term, Value, Var, constants

# Each costs up to eight judgements.
_MOST_GUESSES = 3


def subjects(sentence: str, text: Text) -> list[Value]:
    """The first thing that the sentence names and all that it must keep. Other nouns may belong to the predicate."""
    named = list(dict.fromkeys(text.frame(sentence, [each.values[0] for each in text.mentions]).values))
    essential = [each.values[0] for each in text.essential]
    return [each for each in named if each in essential or each == named[0]]


def guesses(sentence: str, text: Text, *, is_open: bool, only_subjects: bool = False) -> list[Atom]:
    named = text.frame(sentence, [each.values[0] for each in text.mentions]).values
    kept = subjects(sentence, text)
    lists: list[list[Term]] = [[*kept]] if only_subjects else [[*kept], [*dict.fromkeys([*named[:2], *kept])]]
    if is_open:
        lists = [[Var("?x"), *each] for each in lists]
    elif not named:
        unknown = (each for each in text.phrases if cues.content(each) and not text.vocabulary.sharing_words(each))
        lists = [[each] for each in sorted(unknown, key=len)[-1:]]
    found = list(dict.fromkeys(atom for args in lists for atom in _atoms(args, text)))
    if text.nearest and len(found) > _MOST_GUESSES:
        wordings = [text.vocabulary.predicates[each.signature()].sentence for each in found]
        return [found[at] for at in text.nearest(sentence, wordings, _MOST_GUESSES)][:_MOST_GUESSES]
    return found[:_MOST_GUESSES]


def _atoms(args: list[Term], text: Text) -> Iterator[Atom]:
    for predicate in (each for each in text.predicates if each.arity == len(args) > 0):
        for atom in (predicate.atom.with_args(args), predicate.atom.with_args(args[::-1])):
            if all(fitting(value, [atom], text) for value in constants(atom)):
                yield atom
                break
