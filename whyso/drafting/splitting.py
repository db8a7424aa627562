"""A document's sentences, each with its place, in passages that the model reads whole."""

import re
from bisect import bisect_right
from collections import deque
from collections.abc import Iterator
from dataclasses import replace
from itertools import accumulate
from typing import NamedTuple

from whyso.drafting.blocks import BULLET, RUN_IN, Block, read_blocks, style_of
from whyso.drafting.state import Entry, new_entry
from whyso.words import sentence_spans

LONGEST_SENTENCE = 2_000
LONGEST_LIST = 600
# Paragraphs are gathered up to the first size, and a long one is cut at the second.
USUAL_PASSAGE, LONGEST_PASSAGE = 4, 12

# Words by which a sentence makes an exception to an earlier one.
EXCEPTION = re.compile(
    r"\b(?:however|but|except\w*|exempt\w*|instead|nevertheless|notwithstanding|despite|waived?|even (?:if|so)"
    r"|(?:not|never) apply)\b",
    re.I,
)
REFERS_BACK = re.compile(r"(?:This|That|These|Those|Such|It|They|Otherwise)\b")
_HEADING_AS_RULE = re.compile(r"(?!Wh|How)\S.* (?:must|shall|may|cannot|is|are) [^?]+$")
_LEAD_IN = re.compile(r":$|\b(?:following|as follows|conditions|criteria|requirements)\b[^.]*\.?$", re.I)
_CONDITIONAL = re.compile(r"\b(?:if|when|unless|who|provided|all|both|conditions|criteria|requirements)\b", re.I)


class _Sentence(NamedTuple):
    line: int
    text: str


def split(text: str) -> list[Entry]:
    """Cut a document into entries: headings, sentences and what is left out. Each sentence gets its passage and
    section.
    """
    entries: list[Entry] = []
    headings: list[Block] = []
    passage, size = -1, 0
    waiting = deque(read_blocks(text))
    while waiting:
        block = waiting.popleft()
        label = "" if block.label == BULLET else block.label
        if block.kind == "heading":
            headings, size = [*(each for each in headings if each.depth < block.depth), block], 0
            entries.append(new_entry(block.text, block.lines[0].number, label, is_heading=True))
            if not _HEADING_AS_RULE.match(block.text):
                continue
            block = replace(block, kind="prose", depth=0)
        if block.kind not in ("prose", "row"):
            entries.append(new_entry(block.text, block.lines[0].number, left_out=f"It is {block.kind}."))
            continue
        if headings and headings[-1].depth == RUN_IN and not block.depth and not entries[-1]["is_heading"]:
            headings, size = headings[:-1], 0
        sentences = _with_list(block, waiting)
        leans_back = REFERS_BACK.match(sentences[0].text) or EXCEPTION.search(sentences[0].text)
        if size + len(sentences) > USUAL_PASSAGE and not leans_back:
            size = 0
        number = label if label[:1].isdigit() else next((each.label for each in headings[::-1] if each.label), "")
        for sentence in sentences:
            entry = new_entry(sentence.text, sentence.line, number if number == label else f"{number}{label}")
            entries.append(entry)
            if len(sentence.text) > LONGEST_SENTENCE:
                entry["left_out"] = f"It has over {LONGEST_SENTENCE:,} characters. Split it."
                continue
            passage += size % LONGEST_PASSAGE == 0
            size += 1
            entry["passage"] = passage
            entry["section"] = ": ".join(each.text for each in headings[-2:] if each.depth > 1 or each is headings[-1])
    return entries


def _sentences(block: Block) -> list[_Sentence]:
    """Split a block into sentences, each with its line number. A table row is one sentence."""
    text = block.text
    line_starts = list(accumulate((len(line.text) + 1 for line in block.lines), initial=0))
    spans = [(0, len(text))] if block.kind == "row" else sentence_spans(text)
    return [
        _Sentence(block.lines[bisect_right(line_starts, start) - 1].number, text[start:end].strip())
        for start, end in spans
    ]


def _with_list(block: Block, waiting: deque[Block], outer: frozenset[tuple[int, str]] = frozenset()) -> list[_Sentence]:
    """Return a block's sentences, with any list that it introduces taken from `waiting` and joined to the lead-in.

    Translated alone, each listed condition would become a rule that proves too much.
    """
    *sentences, lead = _sentences(block)
    outer |= {style_of(block)}
    items: list[list[_Sentence]] = []
    while _LEAD_IN.search(lead.text) and waiting and _is_item(waiting[0], block, outer):
        items.append(_with_list(waiting.popleft(), waiting, outer))
    if not items:
        return [*sentences, lead]
    is_conditional = bool(_CONDITIONAL.search(lead.text))
    if not is_conditional and all(item[0].text[0].isupper() and item[0].text.endswith(".") for item in items):
        return [*sentences, lead, *(sentence for item in items for sentence in item)]
    pieces = [f"({text[:-1]})" if "; " in text and ": " in text else text for (_, text), *_ in items]
    joined = (_Sentence(lead.line, f"{lead.text.rstrip('.:')}: {text}.") for text in _join(pieces, is_conditional))
    return [*sentences, *joined, *(remark for item in items for remark in item[1:])]


def _join(pieces: list[str], keep_together: bool) -> Iterator[str]:
    """Join list items into one text or, if it grows long and they need not `keep_together`, into several."""
    text = ""
    for piece in pieces:
        if len(text) > LONGEST_LIST and not keep_together:
            yield text
            text = ""
        text += (" " if text.endswith((" and", " or")) else "; " if text else "") + piece.rstrip(".,;")
    yield text


def _is_item(block: Block, lead: Block, outer: frozenset[tuple[int, str]]) -> bool:
    """Tell whether a block is an item under `lead`. `outer` holds the styles of the enclosing lists."""
    if block.kind != "prose" or not block.label or style_of(block) in outer:
        return False
    if block.label[0].isdigit() and lead.label[:1].isdigit() and block.depth <= max(lead.depth, 1):
        return block.label.startswith(f"{lead.label}.")
    return block.depth >= lead.depth or (block.label != BULLET and lead.label[:1].isdigit())
