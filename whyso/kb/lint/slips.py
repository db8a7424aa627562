"""Finds texts that are one keystroke apart, without comparing every pair."""

from collections import defaultdict
from collections.abc import Iterable, Iterator

from rapidfuzz.distance import OSA

from whyso.logic.names import is_identifier

_LENGTHS = range(4, 80)
# Generated codes have dozens of neighbours each, and none of them is a slip.
_MOST_NEIGHBOURS = 4


def is_slip(first: str, second: str) -> bool:
    """Words that differ only in their first or last letter are mostly both meant: Gambia, Zambia; Iran, Iraq."""
    if OSA.distance(first, second, score_cutoff=1) != 1:
        return False
    for one, other in zip(first.split(), second.split(), strict=False):
        if one != other:
            return one[0] == other[0] and not (len(one) == len(other) and one[:-1] == other[:-1])
    return True


def swaps_a_letter(first: str, second: str) -> bool:
    """The slip that most often makes another real word: Iceland, Ireland."""
    return len(first) == len(second) and sorted(first) != sorted(second)


def _shortenings(text: str) -> list[str]:
    return [text, *[text[:place] + text[place + 1 :] for place in range(1, len(text))]]


def _can_slip(text: str) -> bool:
    return len(text) in _LENGTHS and not is_identifier(text)


def slips(suspects: Iterable[str], known: Iterable[str]) -> Iterator[tuple[str, str]]:
    """Each suspect with the known texts that it may be a slip for. Such a pair agrees once a letter is left out."""
    index: dict[str, list[str]] = defaultdict(list)
    for suspect in filter(_can_slip, suspects):
        for key in set(_shortenings(suspect)):
            index[key].append(suspect)
    for text in filter(_can_slip, known) if index else ():
        groups = [index[key] for key in sorted(index.keys() & _shortenings(text))]
        for suspect in dict.fromkeys(each for group in groups if len(group) <= _MOST_NEIGHBOURS for each in group):
            if is_slip(suspect, text):
                yield suspect, text
