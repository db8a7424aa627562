"""Statements that a model drafted and no person has approved yet.

A drafted statement starts with `[draft]`, and deleting the marker approves it. A file that has drafts is read twice,
with them and without them, so that an answer is verified only if it is the same both ways.
"""

import re
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from whyso.errors import WhysoError
from whyso.logic.formulas import Forall, Formula, Implies, atoms
from whyso.logic.lines import PendingStatement
from whyso.logic.statements import Declaration, Directive, EmptyCell, Statement

# No statement can start with a bracket, so a marker that a reader overlooks is a syntax error and never an approval.
MARKER = "[draft]"
# A draft from version 0.1 has no markers. Its header makes a draft of every statement below it.
_UNREVIEWED = "Nobody has reviewed it."
_HEADER = re.compile(rf"# DRAFT of .*, written by .*\. {re.escape(_UNREVIEWED)}")
# One line with its end. Unlike `str.splitlines`, it counts lines as the KB's reader does.
LINE = re.compile(r"[^\r\n]*(?:\r\n?|\n)|[^\r\n]+")


class SplitText(NamedTuple):
    """A file's text in two versions, each with the file's own line numbers."""

    with_drafts: str
    approved: str
    drafts: dict[int, str]
    """The text of each drafted statement, by its first line."""


def split_drafts(text: str, source: str) -> SplitText | None:
    """Separate the drafted statements of a `.kb` file from the approved ones. None if it has no draft."""
    if MARKER not in text and _UNREVIEWED not in text:
        return None
    with_drafts, approved = [], []
    drafts: dict[int, str] = {}
    pending: PendingStatement | None = None
    start, is_below_header = 0, False
    text, end = re.sub(r"\r\n?", "\n", text), 0
    for number, written in enumerate(text.split("\n"), 1):
        end += len(written) + 1
        # Joining two files leaves the second one's byte order mark before its first line.
        line = written.removeprefix("\ufeff")
        if pending is None and line.lstrip()[:1] not in ("", "#"):
            pending, start = PendingStatement(), number
            if is_below_header or line.lstrip().startswith(MARKER):
                line, drafts[start] = line.lstrip().removeprefix(MARKER).lstrip(), ""
                if line[:1] in ("", "#"):
                    raise WhysoError(f"{source}:{number}: {MARKER} marks nothing. Put it on its statement's first line")
        is_drafted = pending is not None and start in drafts
        with_drafts.append(line)
        approved.append("" if is_drafted else line)
        if is_drafted:
            drafts[start] += f"{line}\n"
        if pending is not None:
            pending.add(line)
            pending = None if pending.ends_before(text, end) else pending
        is_below_header = is_below_header or _HEADER.search(line) is not None
    return SplitText("\n".join(with_drafts), "\n".join(approved), drafts) if drafts else None


def with_markers(text: str, source: str) -> str:
    """Mark each statement of a draft from version 0.1, and end its header's hold on them. Other text stays as it is."""
    if not _HEADER.search(text) or (split := split_drafts(text, source)) is None:
        return text
    lines = LINE.findall(_HEADER.sub(lambda header: header[0].removesuffix(f" {_UNREVIEWED}"), text))
    unmarked = {number for number in split.drafts if not lines[number - 1].lstrip().startswith(MARKER)}
    return "".join(f"{MARKER} {line}" if number in unmarked else line for number, line in enumerate(lines, 1))


def drafts_behind(
    goals: Iterable[Formula], statements: Sequence[Statement], drafts: Iterable[Statement]
) -> list[Statement]:
    """The drafts that could conclude one of the goals, directly or through the rules in `statements`.

    A proof that relies on an absence or a total does not cite these, and yet it is wrong if they are.
    """
    reached = {atom.predicate for goal in goals for atom in atoms(goal)}
    rules = [(_concluded(each), each.formula) for each in statements]
    size = 0
    while size < len(reached):
        size = len(reached)
        for concluded, formula in rules:
            if formula and not reached.isdisjoint(concluded):
                reached.update(atom.predicate for atom in atoms(formula))
    return [draft for draft in drafts if not reached.isdisjoint(_concluded(draft))]


def _concluded(statement: Statement) -> set[str]:
    """The predicates that a statement says something about: for a rule, those of its conclusion."""
    content = statement.content
    if isinstance(content, Declaration | EmptyCell):
        return {content.atom.predicate}
    if isinstance(content, Directive):
        return set()
    while isinstance(content, Forall | Implies):
        content = content.body if isinstance(content, Forall) else content.right
    return {atom.predicate for atom in atoms(content)}
