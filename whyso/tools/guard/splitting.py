"""Cut a draft into sentences, and a sentence into parts that each say one thing of one subject, without a model."""

import re
import textwrap
from collections.abc import Iterator

from whyso.english import cues
from whyso.english.mentions import Mention
from whyso.english.vocabulary import Vocabulary
from whyso.words import split_sentences

_UNSURE = re.compile(
    r"\b(?:whether|might|may be|could be|would|perhaps|possibly|(?:like|wants?|wish(?:es)?|hopes?|trying|asked) to)\b",
    re.IGNORECASE,
)
_SUPPOSING = re.compile(r"\W*(?:if|once|when|until|unless|as soon as|provided|assuming)\b", re.IGNORECASE)
# The "No" of "No, it is late" denies the question, and not what follows.
_ANSWER = re.compile(r"^(?:yes|no|nope|not yet|not quite)(?:[,:;] | ?[–—] ?| - )", re.IGNORECASE)
_JOINS = re.compile(r",? (?:and|nor) (?:the )?|, ")
_BREAK = re.compile(r",? (?:and|but|so|because|since|although)(?: also| then)? |; ")
_NEXT_FIELD = re.compile(r", (?=[^:,]+: )")
_PRONOUN = re.compile(r"\b(?:it|he|she|its|his|her)\b(?:['’]s\b)?", re.IGNORECASE)
_VERB = re.compile(rf"(?:{cues.AUXILIARY}(?:n['’]t)?|cannot|can['’]t|won['’]t) ")
_ATTRIBUTE = re.compile(r"the (?:\w+ ){1,3}(?:is|was) \W?\d", re.IGNORECASE)
_WORDS_BEFORE_A_SUBJECT = 2
LONGEST_SENTENCE = 600
_BULLET = re.compile(r"^(?:(?:[-*+•]|#+|>+|\d{1,3}[.)])\s+)+")
_EMPHASIS = re.compile(r"\*+|`+")
_TABLE_RULE = re.compile(r"[|:\s]*-[-|:\s]*")


def is_asserted(text: str) -> bool:
    """Tell whether a text states something outright, and is no question, condition, wish or guess."""
    return not (text.endswith("?") or supposes(text) or cues.has_condition(text) or _UNSURE.search(text))


def supposes(sentence: str) -> bool:
    """Tell whether the sentence opens with a condition, on which all of it then hangs."""
    return bool(_SUPPOSING.match(sentence))


class Splitter:
    """Splits texts into simple statements. Give it texts in reading order: it remembers the last subject."""

    def __init__(self, vocabulary: Vocabulary, opening: str = "") -> None:
        self._vocabulary = vocabulary
        self._subject = next((each.text for each in self._names(opening)), None)

    def parts(self, text: str) -> list[str]:
        """Split a text at fields, conjunctions and lists of names, and give each part its subject."""
        text = _ANSWER.sub("", text)
        fields = _NEXT_FIELD.split(text) if text.count(": ") > 1 else [text]
        if len(fields) > 1:
            # A table's row is about its first name.
            self._subject = next((each.text for each in self._names(text)), self._subject)
        pieces = [part for field in fields for part in self._split_at_conjunctions(field)]
        return [part for piece in pieces for part in self._expand_list(self._with_subject(piece))]

    def _names(self, text: str) -> list[Mention]:
        return [each for each in self._vocabulary.mentions(text) if each.is_name]

    def _split_at_conjunctions(self, text: str) -> list[str]:
        """Split at `and`, `but`, `because` and the like, except inside a name or a list of names."""
        spans = [(each.start, each.end) for each in self._vocabulary.mentions(text)]
        spans += [(run[0].start, run[-1].end) for run in self._name_lists(text)]
        breaks = [each for each in _BREAK.finditer(text) if not any(start < each.start() < end for start, end in spans)]
        edges = [0, *(edge for each in breaks for edge in each.span()), len(text)]
        return [text[start:end] for start, end in zip(edges[::2], edges[1::2], strict=True)]

    def _with_subject(self, part: str) -> str:
        """Put the last subject in place of a pronoun or a missing subject, or else remember this part's own."""
        names = self._names(part)
        is_field = part.count(": ") == 1 and not self._names(part.partition(": ")[0])
        is_attribute = not names and _ATTRIBUTE.match(part)
        if self._subject and (pronoun := _PRONOUN.match(part) if names else _PRONOUN.search(part)):
            return part[: pronoun.start()] + self._subject + part[pronoun.end() :]
        if self._subject and (_VERB.match(part) or is_field or is_attribute):
            return f"{self._subject} {part}"
        # A name that ends a part, as in a greeting, is not what the next one is about.
        if (
            names
            and len(part[: names[0].start].split()) <= _WORDS_BEFORE_A_SUBJECT
            and part[names[0].end :].strip(".!")
        ):
            self._subject = names[0].text
        return part

    def _name_lists(self, text: str) -> list[list[Mention]]:
        """Find each run of two or more names of one type, as in `Ann, Bo and Cy`."""
        runs: list[list[Mention]] = []
        types = self._vocabulary.types_of
        for name in self._names(text):
            last = runs[-1][-1] if runs else None
            if (
                last
                and types(last.values[0]) == types(name.values[0])
                and _JOINS.fullmatch(text[last.end : name.start])
            ):
                runs[-1].append(name)
            else:
                runs.append([name])
        return [run for run in runs if len(run) > 1]

    def _expand_list(self, part: str) -> list[str]:
        """Turn `Ann and Bo left` into `Ann left` and `Bo left`."""
        for run in self._name_lists(part):
            before, after = part[: run[0].start], part[run[-1].end :]
            if not before.endswith("between "):
                return [before + each.text + after for each in run]
        return [part]


def split_draft(draft: str) -> list[str]:
    """Split a Markdown draft into sentences. List items and table rows count as sentences, and no word is left out."""
    return [
        piece
        for item in _markdown_items(draft.encode(errors="replace").decode().splitlines())
        for sentence in split_sentences(_EMPHASIS.sub("", item))
        for piece in textwrap.wrap(sentence, LONGEST_SENTENCE, break_on_hyphens=False)
        if re.search(r"[^\s.,:;!?*_=|-]", piece)
    ]


def _markdown_items(raw_lines: list[str]) -> Iterator[str]:
    """Yield each paragraph and list item, and each table row as `heading: cell` pairs."""
    lines = [line.strip() for line in raw_lines]
    header: list[str] = []
    paragraph = ""
    for line, following, next_but_one in zip(lines, [*lines[1:], ""], [*lines[2:], "", ""], strict=False):
        if "|" not in line:
            header = []
        elif "|" in following and _TABLE_RULE.fullmatch(following):
            header = _cells(line)
            if "|" in next_but_one and len(_cells(next_but_one)) == len(header):
                continue
        elif header and len(cells := _cells(line)) == len(header) and not _TABLE_RULE.fullmatch(line):
            line = ", ".join(f"{name}: {cell}" if name else cell for name, cell in zip(header, cells, strict=True))
        paragraph += f" {_BULLET.sub('', line)}"
        # Text that was wrapped in mid-sentence goes on in lower case.
        if header or not (line and following[:1].islower()):
            yield paragraph
            paragraph = ""


def _cells(row: str) -> list[str]:
    return [cell.strip() for cell in row.strip("|").split("|")]
