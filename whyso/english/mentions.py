"""Finds the names, numbers and dates in a text, in time that does not depend on how many names there are."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from whyso.english.values import values_in_text
from whyso.logic.formulas import Value
from whyso.logic.names import is_identifier
from whyso.words import FUNCTION_WORDS, Word, fold, singulars, words_of

# What tells namesakes apart: `Georgia (United States)`, `Springfield, Ohio`.
_QUALIFIER = re.compile(r"(?: \(.*\)|, .*)$")
_LONGEST_NAME = 12


@dataclass(frozen=True)
class Mention:
    """A name, number or date at `start:end` of a text.

    `values` is all that it could mean, the closest spelling first.
    """

    text: str
    start: int
    end: int
    values: tuple[Value, ...]

    @property
    def is_name(self) -> bool:
        return isinstance(self.values[0], str)


def unqualified(name: str) -> str:
    """Strip what tells namesakes apart: `Georgia (United States)` gives `Georgia`."""
    return _QUALIFIER.sub("", name) if name.endswith(")") or ", " in name else name


class NameIndex:
    """Looks up names by their folded spelling, with or without a qualifier."""

    def __init__(self, values: Iterable[Value] = (), parts: Sequence["NameIndex"] = ()) -> None:
        self._parts = parts
        self._names: dict[str, list[str]] = {}
        for name in values:
            if isinstance(name, str):
                self._names.setdefault(fold(name), []).append(name)
                if (head := unqualified(name)) != name:
                    self._names.setdefault(fold(head), []).append(name)

    def named(self, key: str) -> list[str]:
        return self._names.get(key, []) + [name for part in self._parts for name in part.named(key)]


def find_mentions(text: str, indexes: Sequence[NameIndex]) -> list[Mention]:
    """Find the names, numbers and dates in reading order. Where two overlap the longer wins, so `sea lion` hides
    `lion`.
    """
    words = words_of(text)
    found = [Mention(text[start:end], start, end, values) for start, end, values in values_in_text(text)]
    for at in range(len(words)):
        for last in range(at, min(at + _LONGEST_NAME, len(words))):
            if names := _names(text, words[at : last + 1], indexes):
                start, end = words[at].start, words[last].end
                end += text[start:end].count("(") > text[start:end].count(")") and text[end : end + 1] == ")"
                found.append(Mention(text[start:end], start, end, names))
    kept: list[Mention] = []
    taken: set[int] = set()
    # Of equal length, the name wins: a KB that has "007" as a name means it.
    for mention in sorted(found, key=lambda each: (each.start - each.end, not each.is_name)):
        if taken.isdisjoint(span := range(mention.start, mention.end)):
            kept.append(mention)
            taken.update(span)
    return sorted(kept, key=lambda each: each.start)


def _names(text: str, words: list[Word], indexes: Sequence[NameIndex]) -> tuple[str, ...]:
    """Return the names that these words could mean, the closest first. Plurals match, and part of an identifier does
    not.
    """
    key = " ".join(word.key for word in words)
    keys = [key, *singulars(key)]
    if not any(index.named(each) for each in keys for index in indexes):
        return ()
    start, end = words[0].start, words[-1].end
    written = text[start:end]
    if (head := unqualified(written)) != written:
        # `Moscow, Russia` may be the province `Moscow (Russia)`, but it may also be the city.
        keys += [fold(head)] if any(index.named(key) for index in indexes) else []
    names = dict.fromkeys(name for each in keys for index in indexes for name in sorted(index.named(each)))
    if all(word.key in FUNCTION_WORDS for word in words):
        stands_out = not written.islower() and written != "I" and not starts_sentence(text, start)
        return (written,) if stands_out and written in names else ()
    if is_identifier(written):
        if re.search(r"\w-$", text[:start][-2:]) or re.match(r"-\w", text[end:]):
            return ()
        if written in names:
            return (written,)
    return tuple(sorted(names, key=lambda name: (name != written, fold(name) != key, fold(name) not in keys)))


def starts_sentence(text: str, position: int) -> bool:
    """Tell whether the word at this position could be capitalised merely because of where it stands."""
    return text[:position].rstrip(" \t\"'“‘(")[-1:] in ("", ".", "?", "!", ":", "\n")
