"""Cut Markdown or plain text into headings and sentences, each with its place, and a long document into parts."""

import re
from bisect import bisect_right
from collections.abc import Iterator, Sequence
from itertools import accumulate, pairwise

from markdown_it import MarkdownIt
from markdown_it.token import Token

from whyso.drafting.state import Entry
from whyso.words import sentence_spans

LONGEST_SENTENCE = 2_000
# The layout of a sentence that is not the first of its paragraph.
RUNS_ON = " "

_FRONT_MATTER = re.compile(r"\A(---|\+\+\+)[ \t]*\n(?=[\w-]+ ?[:=])(?s:.*?)\n(?:\1|\.\.\.)[ \t]*$", re.M)
# What starts a clause or item where Markdown sees none: a bullet, `2.1`, `§ 4`, `3)` or `(a)`.
_LABEL = re.compile(
    r"""(?: [•◦▪‣·–—*-]
          | (?P<number> §\ ?\d+(?:\.\d+)* (?=\.?\s+[A-Z]) | \d+(?:\.\d+)+ (?=\.?\s+[A-Z(]) | \d{1,3}(?=[.)]) ) [.)]?
          | (?P<letter> \((?:[a-z]|[ivx]+|\d{1,2})\) | (?:[a-z]|[ivx]+)\) ) )\s+""",
    re.X,
)
_BREAKS = {"softbreak": "\n", "hardbreak": "\n", "s_open": "[deleted: ", "s_close": "]"}


def split(text: str) -> list[Entry]:
    """Return the document's headings, sentences and pieces that are not prose, numbered from 1."""
    entries: list[Entry] = []
    section = number = ""

    def add(text: str, line: int, clause: str = "", layout: str = "", left_out: str = "") -> None:
        if len(text := " ".join(text.split())) > LONGEST_SENTENCE:
            text = f"{text[:LONGEST_SENTENCE]}..."
            left_out = left_out or f"It has over {LONGEST_SENTENCE:,} characters. Split it."
        if text:
            entries.append(
                Entry(number=len(entries) + 1, text=text, line=line, clause=clause, layout=layout, left_out=left_out)
            )

    for kind, line, layout, written in _blocks(re.sub(r"\r\n?", "\n", text.removeprefix("\ufeff"))):
        if kind not in ("heading", "prose"):
            add(written, line, section, layout, "" if kind == "row" else f"It is {kind}.")
            continue
        lines = written.split("\n")
        # Plain text needs no blank line before a new item.
        starts = [at for at, each in enumerate(lines) if not at or _LABEL.match(each)]
        for start, end in pairwise([*starts, len(lines)]):
            own, letter, shown = lines[start:end], "", layout
            number = "" if kind == "heading" else number
            if label := _LABEL.match(own[0]):
                own[0], letter, shown = own[0][label.end() :], label["letter"] or "", layout + label[0]
                number = label["number"] or (number if letter else "")
            section = number if kind == "heading" else section
            joined, offsets = " ".join(own), list(accumulate((len(each) + 1 for each in own), initial=0))
            for first, last in [(0, len(joined))] if kind == "heading" else sentence_spans(joined):
                clause = (number if label and number else section) + letter
                add(joined[first:last], line + start + bisect_right(offsets, first) - 1, clause, shown)
                shown = RUNS_ON
    return entries


def _blocks(text: str) -> Iterator[tuple[str, int, str, str]]:
    """Yield each block's kind, first line, Markdown prefix and text. A table row becomes `heading: cell` pairs."""
    if front := _FRONT_MATTER.match(text):
        yield "front matter", 1, "", front[0]
        text = "\n" * front[0].count("\n") + text[front.end() :]
    # People indent provisions far more often than they indent code, and a link's definition would vanish.
    parser = MarkdownIt("commonmark", {"maxNesting": 100}).enable(["table", "strikethrough"])
    # Read as emphasis, 2*3*4 would be 234.
    tokens = parser.disable(["code", "reference"]).parse(re.sub(r"(?<=\d)\*(?=\d)", "×", text))
    source, header, cells = text.split("\n"), list[str](), list[str]()
    depth, label, line = 0, "", 1
    for before, token in pairwise([Token("", "", 0), *tokens]):
        line = token.map[0] + 1 if token.map else line
        match token.type:
            case "list_item_open" | "list_item_close":
                depth, label = depth + token.nesting, f"{token.info}{token.markup} " if token.nesting > 0 else ""
            case "fence" | "html_block":
                yield "a code block" if token.type == "fence" else "HTML", line, "", token.content
            case "tr_close":
                named = [f"{name}: {cell}" if name else cell for name, cell in zip(header, cells, strict=False) if cell]
                # Markdown drops the cells that have no column.
                named += re.split(r"(?<!\\)\|", source[line - 1].strip(" \t>").removeprefix("|"))[len(cells) :]
                yield "row", line, "| ", "; ".join(filter(None, map(str.strip, named)))
                header, cells = header or cells, []
            case "table_close":
                yield "row", line, "| ", "; ".join(header) if before.type == "thead_close" else ""
                header = []
            case "inline" if before.type in ("th_open", "td_open"):
                cells.append(_plain(token))
            case "inline" if before.type == "heading_open":
                yield "heading", line, f"{'#' * int(before.tag[1])} ", _plain(token).replace("\n", " ")
            case "inline":
                yield "prose", line, "  " * (depth - bool(label)), label + _plain(token)
                label = ""


def _plain(inline: Token) -> str:
    """Return an inline token's text without Markdown's markup. Struck-out text is marked as deleted."""
    text = "".join(_BREAKS.get(child.type, child.content) for child in inline.children or ())
    return "\n".join(map(str.strip, text.split("\n")))


def is_heading(entry: Entry) -> bool:
    return entry["layout"].startswith("#")


def reply_tokens(entry: Entry, sentence_tokens: int) -> int:
    """Return the room that a sentence gets in a reply. A long one is usually a list, and each item needs room."""
    return sentence_tokens + len(entry["text"]) // 2


def into_parts(entries: Sequence[Entry], sentence_tokens: int, room: int) -> list[list[int]]:
    """Group the entries that the model reads into parts that fit its `room`, cutting at headings where possible."""
    parts: list[list[Entry]] = [[]]
    for entry in (each for each in entries if not each["left_out"]):
        parts[-1].append(entry)
        if len(part := parts[-1]) > 1 and sum(reply_tokens(each, sentence_tokens) for each in part) > room:
            cut = max((at for at in range(len(part) // 2, len(part)) if is_heading(part[at])), default=len(part) - 1)
            parts[-1:] = part[:cut], part[cut:]
    return [[each["number"] for each in part] for part in parts]
