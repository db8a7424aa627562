"""Cut a Markdown draft into sentences, without a model."""

import re
import textwrap
from collections.abc import Iterator

from whyso.words import split_sentences

LONGEST_SENTENCE = 600
_BULLET = re.compile(r"^(?:(?:[-*+•]|#+|>+|\d{1,3}[.)])\s+)+")
_EMPHASIS = re.compile(r"(?<!\d)\*+|\*+(?!\d)|`+")
_TABLE_RULE = re.compile(r"[|:\s]*-[-|:\s]*")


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
