"""Normalises the spellings of names and predicates, and turns a predicate into a sentence template."""

import re
import unicodedata
from collections.abc import Callable, Iterable, Sequence
from functools import lru_cache

from whyso.logic.formulas import Atom, Term

SLOT = re.compile(r"(?<!\w)_(?!\w)")
# Begins the proposition that stands for an English text in an answer's assumptions.
TRANSLATION_MARK = "in English: "
_JOINING_UNDERSCORES = re.compile(r"(?<=\w)_+|_+(?=\w)")


def normalise(text: str) -> str:
    """Convert to Unicode NFC, since editors store accents in different ways that look the same."""
    return unicodedata.normalize("NFC", text)


def _split_camel_case(word: str) -> str:
    letters = []
    for index, letter in enumerate(word):
        before, after = word[index - 1 : index], word[index + 1 : index + 2]
        if letter.isupper() and (before.islower() or (before.isalnum() and after.islower())):
            letters.append(" ")
        letters.append(letter)
    return "".join(letters).lower()


@lru_cache(maxsize=1 << 16)
def template(spelling: str, arity: int) -> str:
    """The predicate as a sentence, with a lone `_` in each argument's place."""
    words = spelling if " " in spelling else _split_camel_case(spelling)
    words = " ".join(_JOINING_UNDERSCORES.sub(" ", words).split())
    if SLOT.search(words) or arity == 0:
        return words
    return f"_ {words}" + " _" * (arity - 1)


@lru_cache(maxsize=1 << 16)
def canonical(spelling: str, arity: int) -> str:
    """`located_in`, `LocatedIn`, `"Located in"` and `"_ located in _"` all give `located in`."""
    sentence = template(spelling, arity).casefold().replace("’", "'")
    words = sentence.removeprefix("_ ").removesuffix(" _" * (arity - 1))
    in_default_places = arity and sentence == f"_ {words}" + " _" * (arity - 1)
    return words if in_default_places else sentence


def atom(spelling: str, args: Iterable[Term] = ()) -> Atom:
    terms = tuple(args)
    return Atom(canonical(spelling, len(terms)), terms, spelling)


def is_identifier(name: str) -> bool:
    """Names with a digit match only exactly: `ab12` and `AB12` may well be two accounts."""
    return any(map(str.isdigit, name))


def loose(name: str) -> str:
    """Return a name in lower case with spaces for underscores, for matching names as people type them."""
    return name.casefold().replace("_", " ").replace("’", "'")


def each_changed(texts: Sequence[str], change: Callable[[str], str]) -> list[str]:
    """Apply a character-wise function to many texts by joining them first, which is far faster than a loop."""
    changed = change("\0".join(texts)).split("\0")
    return changed if len(changed) == len(texts) else list(map(change, texts))
