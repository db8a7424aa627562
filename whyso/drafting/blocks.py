"""Read Markdown or plain text as a flat list of headings, paragraphs, list items, table rows and what is not prose."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import pairwise
from typing import Literal, NamedTuple, TypeAlias

from markdown_it import MarkdownIt
from markdown_it.token import Token

Kind: TypeAlias = Literal["heading", "prose", "row", "a code block", "front matter", "HTML"]

# Below Markdown's six levels: a line that looks like a heading, and bold words that open a paragraph.
GUESSED, RUN_IN = 7, 8
BULLET = "-"

_FRONT_MATTER = re.compile(r"\A(---|\+\+\+)[ \t]*\n(?=[\w-]+ ?[:=])(?s:.*?)\n(?:\1|\.\.\.)[ \t]*$", re.M)
_LABEL = re.compile(
    r"""(?: (?P<bullet>[•◦▪‣·–—*-])
          | (?P<number> (?:§\ ?|(?:Section|Article|Clause|Rule)\ )\d+(?:\.\d+)* (?=[.:]?\s+[A-Z])
                      | \d+(?:\.\d+)+ (?=\.?\s+[A-Z(]) | \d{1,3}(?=[.)]) ) [.:)]?
          | (?P<letter> \((?:[a-z]|[ivx]+|\d{1,2})\) | (?:[a-z]|[ivx]+)[.)] ) )\s+""",
    re.X,
)
_FINISHED = re.compile(r"(?:[.!?:;][\"”’')]*|[,;] (?:and|or))$")
_TAG = re.compile(r"</?(?:a|b|br|code|div|em|i|img|li|ol|p|span|strong|sub|sup|u|ul)\b[^<>]*>|<!--.*-->", re.I | re.S)
# Hard-wrapped text fills its lines, so a line this short was ended on purpose.
_SHORT_LINE = 40


class TextLine(NamedTuple):
    number: int
    text: str


@dataclass(frozen=True)
class Block:
    """A heading, paragraph, list item, table row or piece of non-prose, with its source lines."""

    kind: Kind
    lines: tuple[TextLine, ...]
    depth: int = 0
    """A heading's level, or how many lists the block is in."""
    label: str = ""
    """`2.1`, `(a)` or `BULLET`."""

    @property
    def text(self) -> str:
        return " ".join(line.text for line in self.lines)


def read_blocks(text: str) -> list[Block]:
    """Cut a document into blocks. Plain text's headings and numbered items are recognised too."""
    text = re.sub(r"\r\n?", "\n", text.removeprefix("\ufeff"))
    blocks = []
    if front := _FRONT_MATTER.match(text):
        blocks.append(Block("front matter", (TextLine(1, " ".join(front[0].split())),)))
        text = "\n" * front[0].count("\n") + text[front.end() :]
    # People indent provisions far more often than they indent code, and a link's definition would vanish.
    parser = MarkdownIt("commonmark", {"maxNesting": 100}).enable(["table", "strikethrough"])
    # Read as emphasis, 2*3*4 would be 234.
    tokens = parser.disable(["code", "reference"]).parse(re.sub(r"(?<=\d)\*(?=\d)", "×", text))
    return [*blocks, *_with_guessed_headings(list(_blocks(tokens, text.split("\n"))))]


def style_of(block: Block) -> tuple[int, str]:
    """Return the block's depth and the form of its label, which are equal for the items of one list."""
    return block.depth, re.sub(r"\d+", "1", re.sub(r"[ivx]{2,}|i", "I", re.sub(r"[a-hj-uwyz]", "a", block.label)))


def _with_guessed_headings(blocks: list[Block]) -> Iterator[Block]:
    """Mark as headings the short lines that look like one, unless they are list items or have nothing under them."""
    list_style = None
    for before, block, after in zip([None, *blocks], blocks, [*blocks[1:], None], strict=False):
        if not (before and before.text.endswith(":")) and style_of(block) != list_style:
            list_style = None
        elif block.label:
            list_style = style_of(block)
        has_body = after and not (_looks_like_a_heading(after) and style_of(after) == style_of(block))
        is_heading = _looks_like_a_heading(block) and not list_style and (has_body or block.text.isupper())
        yield replace(block, kind="heading", depth=GUESSED) if is_heading else block


def _blocks(tokens: list[Token], source: list[str]) -> Iterator[Block]:
    """Turn markdown-it's tokens into blocks. A table row becomes `heading: cell` pairs."""
    depth, label = 0, ""
    header: list[str] = []
    cells: list[str] = []
    line = 1
    for before, token in pairwise([Token("", "", 0), *tokens]):
        line = token.map[0] + 1 if token.map else line
        match token.type:
            case "list_item_open":
                depth, label = depth + 1, token.info or BULLET
            case "list_item_close":
                depth, label = depth - 1, ""
            case "fence":
                yield Block("a code block", (TextLine(line, " ".join(token.content.split())),))
            case "html_block":
                yield Block("HTML", (TextLine(line, " ".join(token.content.split())),))
            case "table_open":
                header = []
            case "tr_close":
                named = [f"{name}: {cell}" if name else cell for name, cell in zip(header, cells, strict=False) if cell]
                # Markdown drops the cells that have no column.
                named += re.split(r"(?<!\\)\|", source[line - 1].strip(" \t>").removeprefix("|"))[len(cells) :]
                if header and (named := list(filter(None, map(str.strip, named)))):
                    yield Block("row", (TextLine(line, "; ".join(named) + "."),))
                header, cells = header or cells, []
            case "table_close" if before.type == "thead_close":
                yield Block("row", (TextLine(line, "; ".join(header)),))
            case "inline" if before.type in ("th_open", "td_open"):
                cells.append(" ".join(each.text for each in _lines(token, line)))
            case "inline" if lines := _lines(token, line):
                if before.type == "heading_open":
                    yield _labelled(Block("heading", lines, int(before.tag[1])))
                else:
                    yield from _paragraph(Block("prose", lines, depth, label), _opening_in_bold(token))
                    label = ""


def _lines(inline: Token, first: int) -> tuple[TextLine, ...]:
    """Return an inline token's text as numbered lines, without markup. Struck-out text is marked as deleted."""
    pieces = []
    for child in inline.children or ():
        if child.type in ("softbreak", "hardbreak"):
            pieces.append("\n")
        elif child.type in ("s_open", "s_close"):
            pieces.append("[deleted: " if child.type == "s_open" else "]")
        else:
            pieces.append(" " if child.type == "html_inline" and _TAG.fullmatch(child.content) else child.content)
    numbered = enumerate("".join(pieces).split("\n"), first)
    return tuple(TextLine(number, " ".join(text.split())) for number, text in numbered if text.strip())


def _opening_in_bold(inline: Token) -> str:
    """Return the bold words with which a paragraph opens, or ""."""
    found = re.match(r"(\*\*|__)([^*_\n]+)\1(:?)", inline.content)
    return " ".join(found[2].split()) + found[3] if found else ""


def _paragraph(block: Block, bold: str) -> Iterator[Block]:
    """Split a paragraph at a bold title and at each new item, since plain text needs no blank line there."""
    first, *rest = block.lines
    title = bold[label.end() :] if (label := _LABEL.match(bold)) else bold
    after = first.text.removeprefix(bold).strip()
    is_title = (title.endswith((".", ":")) or not (after or rest)) and len(title.split()) <= 5
    if is_title and first.text.startswith(bold) and title and block.label != BULLET:
        yield _labelled(
            Block("heading", (TextLine(first.number, bold.rstrip(".:")),), RUN_IN if after else GUESSED, block.label)
        )
        block = Block("prose", (TextLine(first.number, after), *rest) if after else tuple(rest), block.depth)
    start = 0
    for end, (line, following) in enumerate(pairwise([*block.lines, None]), 1):
        if line and (following is None or _starts_a_block(following.text, line.text)):
            yield _labelled(replace(block, lines=block.lines[start:end], label="" if start else block.label))
            start = end


def _starts_a_block(line: str, before: str) -> bool:
    """Tell whether a line starts a new item or statement, and does not just continue the line before."""
    is_short, label = len(before) < _SHORT_LINE, _LABEL.match(line)
    if label:
        return bool(is_short or _FINISHED.search(before) or line[0] in "•◦▪‣·" or _LABEL.match(before))
    runs_on = re.search(r"(?:[.,;:!?]|\b(?:a|an|and|at|by|for|from|if|in|is|of|on|or|than|the|to|with))$", before)
    return line[0].isupper() and not runs_on and (is_short or before.isupper())


def _labelled(block: Block) -> Block:
    """Move a leading number, letter or bullet from the block's text to its label."""
    first, *rest = block.lines
    if not (found := _LABEL.match(first.text)):
        return block
    label = BULLET if found["bullet"] else found["number"] or found["letter"]
    return replace(block, label=label, lines=(TextLine(first.number, first.text[found.end() :]), *rest))


def _looks_like_a_heading(block: Block) -> bool:
    """Tell whether a block is one short, capitalised line with no closing punctuation."""
    words = block.text.split()
    if len(block.lines) > 1 or len(words) > 8 or _FINISHED.search(block.text) or not block.text[:1].isupper():
        return False
    if block.kind != "prose" or (block.label and not block.label[-1].isdigit()):
        return False
    return len(words) <= 3 or all(word[0].isupper() for word in words if len(word) > 3)
