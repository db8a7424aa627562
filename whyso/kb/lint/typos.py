"""Finds texts that are one keystroke apart, without comparing every pair."""

from collections import defaultdict
from collections.abc import Iterable, Iterator

from rapidfuzz.distance import OSA

from whyso.logic.names import is_identifier

_LENGTHS = range(4, 80)
# Generated codes have dozens of neighbours each, and none of them is a typo.
_MOST_NEIGHBOURS = 4


def _differ_inside_a_word(first: str, second: str) -> bool:
    """Tell whether the texts are one keystroke apart, other than in a word's first or last letter.

    Such words are usually both meant: Gambia and Zambia, Iran and Iraq. The prover doubts those too, because it
    must not miss a typo, whereas a check must not bury its reader in false alarms.
    """
    if OSA.distance(first, second, score_cutoff=1) != 1:
        return False
    for one, other in zip(first.split(), second.split(), strict=False):
        if one != other:
            return one[0] == other[0] and not (len(one) == len(other) and one[:-1] == other[:-1])
    return True


def swaps_a_letter(first: str, second: str) -> bool:
    """Tell whether one letter was replaced by another, which often makes a real word: Iceland, Ireland."""
    return len(first) == len(second) and sorted(first) != sorted(second)


def _shortenings(text: str) -> list[str]:
    return [text, *[text[:place] + text[place + 1 :] for place in range(1, len(text))]]


def _may_have_typo(text: str) -> bool:
    return len(text) in _LENGTHS and not is_identifier(text)


def typo_pairs(suspects: Iterable[str], known: Iterable[str]) -> Iterator[tuple[str, str]]:
    """Pair each suspect with the known texts that it may be a typo for, using an index of one-letter deletions."""
    index: dict[str, list[str]] = defaultdict(list)
    for suspect in filter(_may_have_typo, suspects):
        for key in set(_shortenings(suspect)):
            index[key].append(suspect)
    for text in filter(_may_have_typo, known) if index else ():
        groups = [index[key] for key in sorted(index.keys() & _shortenings(text))]
        for suspect in dict.fromkeys(each for group in groups if len(group) <= _MOST_NEIGHBOURS for each in group):
            if _differ_inside_a_word(suspect, text):
                yield suspect, text
