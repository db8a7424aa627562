"""A text as words, and when two words count as one."""

import re
import unicodedata
from functools import lru_cache
from typing import NamedTuple

_WORD = re.compile(r"[^\W_]+(?:(?:['’](?!s\b)|[\u0300-\u036f]+)[^\W_]*)*|(?<=\w)['’]s\b")
_PLAIN_WORD = re.compile(r"[^\W_]+")
_MARKS = re.compile("[\u0300-\u036f'’]")
_PLURALS = (("ies", "y"), ("ves", "f"), ("ves", "fe"), ("es", ""), ("s", ""), ("men", "man"), ("i", "us"))
_IRREGULAR = {"geese": "goose", "mice": "mouse", "lice": "louse", "oxen": "ox", "children": "child", "teeth": "tooth"}
_ENDING = re.compile(r"(?<=...)(?:ing|ed|es|s|e)$")
_DOUBLED = re.compile(r"(.)\1$")


def word_set(text: str) -> frozenset[str]:
    return frozenset(text.split())


# They carry no subject matter, so they neither name a thing nor pick a predicate.
FUNCTION_WORDS = word_set(
    """a an the any some this that these those there it its i me my we us our you your he him his she her they them
    their one ones someone anyone somebody anybody something anything s am is are was were be been being do does did has
    have had having can could may might must shall should will would of in on at to from by for with as into within
    between about and or but if then than so also both either whether which who whom whose what where when why how
    not no never cannot isnt arent wasnt werent dont doesnt didnt hasnt havent cant couldnt wont wouldnt shouldnt
    please"""
)


class Word(NamedTuple):
    text: str
    key: str
    start: int
    end: int


def fold(text: str) -> str:
    """The words alone, without letter case, accents or punctuation."""
    plain = text.casefold() if text.isascii() else unicodedata.normalize("NFKD", text.casefold())
    return " ".join(_PLAIN_WORD.findall(_MARKS.sub("", re.sub("['’]s\\b", " s", plain) if "s" in plain else plain)))


def words_of(text: str) -> list[Word]:
    return [Word(found[0], fold(found[0]), *found.span()) for found in _WORD.finditer(text)]


def singulars(key: str) -> list[str]:
    """What the phrase could be the plural of. Most are no words, and so match no name."""
    head, space, last = key.rpartition(" ")
    if last in _IRREGULAR:
        return [head + space + _IRREGULAR[last]]
    return [key.removesuffix(plural) + ending for plural, ending in _PLURALS if len(last) > 3 and key.endswith(plural)]


@lru_cache(maxsize=1 << 14)
def stem(key: str) -> str:
    """Equal for drive, drives and driving."""
    word = re.sub("ie[sd]$", "y", key) if len(key) > 4 else key
    return _DOUBLED.sub(r"\1", _ENDING.sub("", _ENDING.sub("", word)))


def subject_matter(text: str) -> set[str]:
    return {stem(key) for key in fold(text).split() if key not in FUNCTION_WORDS}
