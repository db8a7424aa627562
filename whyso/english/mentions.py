"""Finds a KB's names in a text, in time that does not depend on how many names there are."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from whyso.logic.formulas import Value
from whyso.logic.names import is_identifier
from whyso.words import FUNCTION_WORDS, UNSPACED, Word, fold, singulars, words_of

# What tells namesakes apart: `Georgia (United States)`, `Springfield, Ohio`.
_QUALIFIER = re.compile(r"(?: \(.*\)|, .*)$")
_OPTIONAL_SPACE = re.compile(rf" (?=[\d{UNSPACED}])|(?<=[\d{UNSPACED}]) ")
_SERIAL_NUMBER = re.compile(r"(?<=\D)\d{3,}$")
_LONGEST_NAME = 12


@dataclass(frozen=True)
class Mention:
    """A name at `start:end` of a text. `values` is all that it could mean, the closest spelling first."""

    text: str
    start: int
    end: int
    values: tuple[str, ...]


def unqualified(name: str) -> str:
    """Strip what tells namesakes apart: `Georgia (United States)` gives `Georgia`."""
    return _QUALIFIER.sub("", name) if name.endswith(")") or ", " in name else name


def _closed_up(folded: str) -> str:
    """Drop the spaces that people may leave out: beside a digit, and in scripts that have none."""
    return _OPTIONAL_SPACE.sub("", folded)


def _keys(name: str) -> set[str]:
    """Return the ways to write a name: whole, without its qualifier, and an identifier by its number alone."""
    folded = fold(name)
    number = _SERIAL_NUMBER.search(folded)
    return {_closed_up(folded), *([_closed_up(fold(head))] if (head := unqualified(name)) != name else ())} | (
        {number[0]} if number else set()
    )


class NameIndex:
    """Looks up names by their folded spelling, with or without a qualifier."""

    def __init__(self, values: Iterable[Value] = (), parts: Sequence["NameIndex"] = ()) -> None:
        self._parts = parts
        self._names: dict[str, list[str]] = {}
        for name in values:
            if isinstance(name, str):
                for key in _keys(name):
                    self._names.setdefault(key, []).append(name)

    def named(self, key: str) -> list[str]:
        return self._names.get(key, []) + [name for part in self._parts for name in part.named(key)]


def find_mentions(text: str, indexes: Sequence[NameIndex]) -> list[Mention]:
    """Find the names in reading order. Where two overlap the longer wins, so `sea lion` hides `lion`."""
    words = words_of(text)
    found = []
    for at in range(len(words)):
        for last in range(at, min(at + _LONGEST_NAME, len(words))):
            if names := _names(text, words[at : last + 1], indexes):
                start, end = words[at].start, words[last].end
                end += text[start:end].count("(") > text[start:end].count(")") and text[end : end + 1] == ")"
                found.append(Mention(text[start:end], start, end, names))
    kept: list[Mention] = []
    taken: set[int] = set()
    for mention in sorted(found, key=lambda each: each.start - each.end):
        if taken.isdisjoint(span := range(mention.start, mention.end)):
            kept.append(mention)
            taken.update(span)
    return sorted(kept, key=lambda each: each.start)


def _names(text: str, words: list[Word], indexes: Sequence[NameIndex]) -> tuple[str, ...]:
    """Return the names that these words could mean, the closest first. Plurals match, and part of an identifier does
    not.
    """
    key = _closed_up(" ".join(word.key for word in words))
    keys = [key, *singulars(key)]
    if not any(index.named(each) for each in keys for index in indexes):
        return ()
    start, end = words[0].start, words[-1].end
    written = text[start:end]
    if (head := unqualified(written)) != written:
        # `Moscow, Russia` may be the province `Moscow (Russia)`, but it may also be the city.
        keys += [_closed_up(fold(head))] if any(index.named(key) for index in indexes) else []
    names = dict.fromkeys(name for each in keys for index in indexes for name in sorted(index.named(each)))
    if all(word.key in FUNCTION_WORDS for word in words):
        stands_out = not written.islower() and written != "I" and not _starts_sentence(text, start)
        return (written,) if stands_out and written in names else ()
    if is_identifier(written):
        if re.search(r"\w-$", text[:start][-2:]) or re.match(r"-\w|[.,]\d", text[end:]):
            return ()
        if written in names:
            return (written,)
    return tuple(sorted(names, key=lambda name: (name != written, fold(name) != key, fold(name) not in keys)))


def _starts_sentence(text: str, position: int) -> bool:
    """Tell whether the word at this position could be capitalised merely because of where it stands."""
    return text[:position].rstrip(" \t\"'“‘(")[-1:] in ("", ".", "?", "!", ":", "\n")
