"""The drafted statements of a file, and the change that each decision makes to its text."""

import re
from dataclasses import dataclass, replace
from itertools import takewhile

from whyso.answers.answer import hash_of
from whyso.kb.drafts import LINE, MARKER, split_drafts
from whyso.logic.parser import parse_statement
from whyso.logic.statements import Statement

_BETWEEN_CITATIONS = re.compile(r" (?:\||Exception:) (?=(?:[^,|]{1,30}, )?line \d+: )")
_CHECK, _UNTRANSLATED = "CHECK: ", "# NOT TRANSLATED "


@dataclass(frozen=True)
class Entry:
    """A statement that is still a draft, with the comments directly above it. `span` is its place among the lines."""

    statement: Statement
    span: slice
    above: tuple[str, ...]

    @property
    def id(self) -> str:
        """A name that survives changes to the rest of the file, and no change to the statement."""
        return hash_of({"logic": self.statement.text, "source": self.statement.comment})[:12]

    @property
    def sources(self) -> list[str]:
        """The sentences that it was drafted from."""
        if self.statement.comment:
            return _BETWEEN_CITATIONS.split(self.statement.comment)
        return [each for each in self.above if not each.startswith(_CHECK)]

    @property
    def checks(self) -> list[str]:
        return [each.removeprefix(_CHECK) for each in self.above if each.startswith(_CHECK)]


def entries_in(text: str, source: str) -> list[Entry]:
    lines, split, entries = LINE.findall(text), split_drafts(text, source), []
    for number, written in split.drafts.items() if split else ():
        comments = takewhile(lambda line: line.startswith("#"), reversed(lines[: number - 1]))
        above = tuple(line[1:].strip() for line in comments if not line.startswith(("# REJECTED ", "#   ")))[::-1]
        span = slice(number - 1, number - 1 + written.count("\n"))
        entries.append(Entry(parse_statement(written, source=source, line=number), span, above))
    return entries


def untranslated_in(text: str) -> list[str]:
    """The sentences that state a rule which the draft lacks."""
    return [line.removeprefix(_UNTRANSLATED).strip() for line in LINE.findall(text) if line.startswith(_UNTRANSLATED)]


def approved(text: str, entry: Entry) -> str:
    return _replaced(text, entry, _unmarked(text, entry))


def rejected(text: str, entry: Entry) -> str:
    first, *others = _unmarked(text, entry)
    return _replaced(text, entry, [f"# REJECTED {first}", *(f"#   {line}" for line in others)])


def edited(text: str, entry: Entry, logic: str) -> tuple[str, Entry]:
    """Replace the logic, and keep the marker and the source. Raises `ParseError` unless `logic` is one statement."""
    new = parse_statement(logic.strip().removeprefix(MARKER).strip(), source="the edit")
    comment, last = entry.statement.comment or new.comment, _unmarked(text, entry)[-1]
    line = f"{MARKER} {new.text}" + f"  # {comment}" * bool(comment) + last[len(last.rstrip("\r\n")) :]
    return _replaced(text, entry, [line]), replace(entry, statement=replace(new, comment=comment))


def _unmarked(text: str, entry: Entry) -> list[str]:
    first, *others = LINE.findall(text)[entry.span]
    return [first.partition(MARKER)[2].lstrip(" \t"), *others]


def _replaced(text: str, entry: Entry, new: list[str]) -> str:
    lines = LINE.findall(text)
    lines[entry.span] = new
    return "".join(lines)
