"""Steps that the importers share: building statements, recording what is left out, and writing warnings."""

from collections.abc import Iterable, Sequence
from dataclasses import replace

from whyso.errors import ParseError, WhysoError
from whyso.kb.document import Document, LeftOut
from whyso.kb.rulebook import Rulebook
from whyso.logic.formulas import Pattern, constants
from whyso.logic.names import loose
from whyso.logic.parser import parse_statement
from whyso.logic.statements import Statement

OWN_NAME = "is a name of its own"
_MOST_WARNINGS = 10
_LONGEST_EXCERPT = 160


class NotRepresentable(Exception):
    """The language cannot express a construct. The message says why, and starts with "it"."""


def statement_of(text: str, source: str, line: int, comment: str = "") -> Statement:
    """Parse and validate generated text, so that a file means the same whether it is loaded or imported."""
    try:
        statement = parse_statement(text, source=source, line=line)
        Rulebook([statement]).validate([statement])
    except ParseError as error:
        raise NotRepresentable(f"it is beyond the language: {error.problem}") from None
    except WhysoError as error:
        problem = str(error).removeprefix(f"{source}:{line}: ").partition("\n")[0]
        raise NotRepresentable(f"it is beyond the language: {problem}") from None
    return replace(statement, comment=comment)


def leave_out(document: Document, line: int, text: str, reason: str) -> None:
    document.left_out.append(LeftOut(line, excerpt(text), reason))


def excerpt(text: str) -> str:
    text = " ".join(text[: 4 * _LONGEST_EXCERPT].split())
    return text if len(text) <= _LONGEST_EXCERPT else f"{text[:_LONGEST_EXCERPT]}..."


def mark_incomplete(document: Document, spelling: str, row: Pattern, line: int) -> None:
    """Mark facts that match the row as possibly true, so that no verdict rests on their absence."""
    document.empty_cells(spelling, len(row)).setdefault(row, line)


def some(items: Iterable[str]) -> str:
    listed = list(items)
    rest = len(listed) - _MOST_WARNINGS
    return ", ".join(listed[:_MOST_WARNINGS]) + (f" and {rest:,} more" if rest > 0 else "")


def finish(documents: Sequence[Document]) -> None:
    _keep_names_apart(documents)
    if not any(each.facts or each.statements or each.left_out for each in documents):
        documents[0].warnings.append(f"{documents[0].source} has no facts or rules")
    for document in documents:
        document.facts = {signature: rows for signature, rows in document.facts.items() if rows}
        document.statements.sort(key=lambda statement: statement.line)
        document.left_out = sorted(dict.fromkeys(document.left_out), key=lambda each: each.line)
        for each in document.left_out[:_MOST_WARNINGS]:
            document.warnings.append(f"{document.source}:{each.line}: left out `{each.text}`, as {each.reason}")
        if (rest := len(document.left_out) - _MOST_WARNINGS) > 0:
            document.warnings.append(
                f"{document.source}: {rest:,} more are left out. The output of `whyso import` has each as a comment"
            )


def _keep_names_apart(documents: Sequence[Document]) -> None:
    """Add a fact for a name such as 'Bob' that only rules use, so that it is not respelt as the facts' `bob`."""
    in_rules = {
        name: (document, statement.line)
        for document in documents
        for statement in document.statements
        if statement.formula
        for name in constants(statement.formula)
        if isinstance(name, str)
    }
    if not in_rules:
        return
    tables: list[Iterable[Pattern]] = [rows for each in documents for rows in each.facts.values()]
    tables += (cells for each in documents for cells in each.blanks.values())
    in_facts = {value for rows in tables for row in rows for value in row if isinstance(value, str)}
    outlines = set(map(loose, in_facts))
    for name, (document, line) in in_rules.items():
        if name not in in_facts and loose(name) in outlines:
            document.rows(OWN_NAME, 1)[(name,)] = line
