"""Readings to try when the chat model's own fails: the nearest predicates, of the things that a statement names."""

from collections.abc import Iterator

from whyso.english import cues
from whyso.english.naming import fitting
from whyso.english.text import Text
from whyso.logic.formulas import Atom, Compare, Formula, Term, Value, Var, conjoin, constants

# For each choice of arguments. A guess costs up to eight judgements.
_MOST_GUESSES = 3
_UNKNOWN = Var("?x")


def subjects(sentence: str, text: Text) -> list[Value]:
    """The first thing that the sentence names and all that it must keep. Other nouns may belong to the predicate."""
    named = list(dict.fromkeys(text.frame(sentence, [each.values[0] for each in text.mentions]).values))
    essential = [each.values[0] for each in text.essential]
    return [each for each in named if each in essential or each == named[0]]


def guesses(sentence: str, text: Text, *, is_open: bool, only_subjects: bool = False) -> list[Formula]:
    named = text.frame(sentence, [each.values[0] for each in text.mentions]).values
    kept = subjects(sentence, text)
    lists: list[list[Term]] = [[*kept]] if only_subjects else [[*kept], [*dict.fromkeys([*named[:2], *kept])]]
    if is_open:
        lists = [[_UNKNOWN, *each] for each in lists]
    elif not named:
        unknown = (each for each in text.phrases if cues.content(each) and not text.vocabulary.sharing_words(each))
        lists = [[each] for each in sorted(unknown, key=len)[-1:]]
    limits: list[Formula] = [Compare(text.bounds[each], _UNKNOWN, each) for each in kept if each in text.bounds]
    if len(limits) == 1 and not is_open:
        lists = [[_UNKNOWN if each in text.bounds else each for each in args] for args in lists]
    found = dict.fromkeys(atom for args in lists for atom in _nearest(list(_atoms(args, text)), sentence, text))
    return [conjoin([each, *limits * (len(limits) == 1 and not is_open)]) for each in found]


def _nearest(found: list[Atom], sentence: str, text: Text) -> list[Atom]:
    if text.nearest and len(found) > _MOST_GUESSES:
        wordings = [text.vocabulary.predicates[each.signature()].sentence for each in found]
        # The first shares the most words with the text.
        found = list(dict.fromkeys([found[0], *(found[at] for at in text.nearest(sentence, wordings, _MOST_GUESSES))]))
    return found[:_MOST_GUESSES]


def _atoms(args: list[Term], text: Text) -> Iterator[Atom]:
    for predicate in (each for each in text.predicates if each.arity == len(args) > 0):
        for atom in (predicate.atom.with_args(args), predicate.atom.with_args(args[::-1])):
            if all(fitting(value, [atom], text) for value in constants(atom)):
                yield atom
                break
