"""English text as words, stems and sentences.

Questions, replies, documents and rankings all use these, so that they agree on what a text says.
"""

import re
import unicodedata
from functools import lru_cache
from itertools import pairwise
from typing import NamedTuple

import snowballstemmer

# Thai, Japanese and Chinese put no spaces between words, so each of their characters counts as one.
UNSPACED = "\u0e00-\u0e7f\u3041-\u30ff\u3400-\u9fff"
_LETTER = rf"[^\W_{UNSPACED}]"
_WORD = re.compile(rf"[{UNSPACED}]|{_LETTER}+(?:(?:['’](?!s\b)|[\u0300-\u036f]+){_LETTER}*)*|(?<=\w)['’]s\b")
_PLAIN_WORD = re.compile(r"[^\W_]+")
_MARKS = re.compile("[\u0300-\u036f'’]")
_PLURALS = (("ies", "y"), ("ves", "f"), ("ves", "fe"), ("es", ""), ("s", ""), ("men", "man"), ("i", "us"))
_IRREGULAR = {"geese": "goose", "mice": "mouse", "lice": "louse", "oxen": "ox", "children": "child", "teeth": "tooth"}

_SENTENCE_END = re.compile(r"(?<![.!?])(?P<stop>[.!?]+)[\"”’')\]]*\s+(?=[^.!?\s])|\n\s*\n|[。！？]")
_INITIAL = re.compile(r"[\"“‘'(\[£$€]*(\w?)")
_ABBREVIATION = re.compile(r"(?:\b(?:Mrs?|Ms|Dr|Prof|St|Mt|vs?|cf|viz|incl|excl|e\.g|i\.e)|(?<![\w.-])[A-Z])$")
_BEFORE_A_NUMBER = re.compile(
    r"\b(?:nos?|art|sec|para|fig|pp?|ch|approx|max|min|ca|jan|feb|mar|apr|jun|jul|aug|sept?|oct|nov|dec)$", re.I
)
# These end a sentence only before a word that usually starts one.
_MAY_END = re.compile(r"\b(?:(?:[A-Za-z]\.)+[A-Za-z]|Inc|Ltd|Co|Corp|Jr|Sr|Dept)$")
_STARTER = re.compile(r"(?:An?|The|All|Any|Each|Every|Some|No|If|When|He|She|It|They|We|You|This|These|However)\b")


# They carry no subject matter, so they neither name a thing nor pick a predicate.
FUNCTION_WORDS = frozenset(
    """a an the any some this that these those there it its i me my we us our you your he him his she her they them
    their one ones someone anyone somebody anybody something anything s am is are was were be been being do does did has
    have had having can could may might must shall should will would of in on at to from by for with as into within
    between about and or but if then than so also both either whether which who whom whose what where when why how
    not no never cannot isnt arent wasnt werent dont doesnt didnt hasnt havent cant couldnt wont wouldnt shouldnt
    please""".split()  # noqa: SIM905
)


class Word(NamedTuple):
    """A word as written, its folded form (`key`), and its place in the text."""

    text: str
    key: str
    start: int
    end: int


def fold(text: str) -> str:
    """Reduce a text to its words, without letter case, accents or punctuation."""
    plain = text.casefold() if text.isascii() else unicodedata.normalize("NFKD", text.casefold())
    return " ".join(_PLAIN_WORD.findall(_MARKS.sub("", re.sub("['’]s\\b", " s", plain) if "s" in plain else plain)))


def words_of(text: str) -> list[Word]:
    """Split a text into words. A possessive `'s` is a word of its own."""
    return [Word(found[0], fold(found[0]), *found.span()) for found in _WORD.finditer(text)]


def singulars(key: str) -> list[str]:
    """List the possible singulars of a folded phrase, to look up among a KB's names.

    A stem is too loose for names. Most results are not words (`boxes` gives `box` and `boxe`), and match nothing.
    """
    head, space, last = key.rpartition(" ")
    if last in _IRREGULAR:
        return [head + space + _IRREGULAR[last]]
    return [key.removesuffix(plural) + ending for plural, ending in _PLURALS if len(last) > 3 and key.endswith(plural)]


@lru_cache(maxsize=1 << 14)
def stem(key: str) -> str:
    """Return the Snowball stem of a lower-case word, which is the same for drive, drives and driving."""
    # A stemmer keeps state while it works, so threads cannot share one.
    return str(snowballstemmer.stemmer("english").stemWord(key))


def subject_matter(text: str) -> set[str]:
    """Return the stems of the text's words, leaving out function words."""
    return {stem(key) for key in fold(text).split() if key not in FUNCTION_WORDS}


def split_sentences(text: str) -> list[str]:
    """Split a text into sentences, each on one line. Chat text is often careless, so one may start in lower case."""
    spans = sentence_spans(text, needs_capital=False)
    return [" ".join(text[start:end].split()) for start, end in spans if text[start:end].strip()]


def sentence_spans(text: str, *, needs_capital: bool = True) -> list[tuple[int, int]]:
    """Return the start and end of each sentence. Together the spans cover the whole text.

    A sentence ends at a blank line, and at closing punctuation that is not part of an abbreviation.
    With `needs_capital`, punctuation ends a sentence only before a word that is not in lower case.
    """
    ends = [end.end() for end in _SENTENCE_END.finditer(text) if _ends_sentence(end, needs_capital)]
    return list(pairwise([0, *(end for end in ends if end < len(text)), len(text)]))


def _ends_sentence(end: re.Match[str], needs_capital: bool) -> bool:
    if not end["stop"] or end[0].count("\n") > 1:
        return True
    following = _INITIAL.match(end.string, end.end())
    before, initial = end.string[max(0, end.start() - 12) : end.start()], following[1] if following else ""
    if needs_capital and (not initial or initial.islower()):
        return False
    if end["stop"][0] != ".":
        return True
    if _ABBREVIATION.search(before) or _MAY_END.search(before):
        is_example = before.endswith(("e.g", "i.e"))
        return not is_example and bool(_STARTER.match(end.string, end.end()))
    return not (initial.isdigit() and _BEFORE_A_NUMBER.search(before))
