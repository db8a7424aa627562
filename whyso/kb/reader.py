"""Reads the text of a `.kb` file."""

from collections.abc import Callable
from typing import Any, cast

from whyso import limits
from whyso.kb.document import SAME_AS, Document
from whyso.kb.drafts import split_drafts
from whyso.logic.formulas import Row, Signature, Var, ground_literals
from whyso.logic.lines import FACT_LINE, PendingStatement, fact_predicate, fact_tokens, fact_value
from whyso.logic.names import canonical
from whyso.logic.parser import parse_statement
from whyso.logic.printer import show
from whyso.logic.statements import Declaration, Directive, EmptyCell, Statement, defaulted_predicate
from whyso.logic.tokens import BadToken


class Memo(dict[Any, Any]):
    """A dict that computes each missing entry. Each distinct token is read once, so equal names share a string."""

    def __init__(self, read: Callable[[Any], Any]) -> None:
        self._read = read

    def __missing__(self, token: Any) -> Any:
        value = self[token] = self._read(token)
        return value


def read_text(text: str, source: str) -> Document:
    """Read a `.kb` file. Its drafts count among its statements, and `Document.approved` is the file without them."""
    if (split := split_drafts(text, source)) is None:
        return _read_statements(text, source)
    document = _read_statements(split.with_drafts, source)
    document.approved = _read_statements(split.approved, source)
    document.drafts = [parse_statement(each, source=source, line=line) for line, each in split.drafts.items()]
    return document


def _read_statements(text: str, source: str) -> Document:
    """Read plain facts with one regular expression, for speed, and everything else with the parser."""
    document = Document(source)

    def rows_of(token: str, arity: int) -> dict[Row, int]:
        spelling, positive = fact_predicate(token, arity)
        return document.rows(spelling, arity, positive)

    def members_of(token: str) -> dict[Row, int]:
        document.types.add(canonical(fact_predicate(token, 1)[0], 1))
        return rows_of(token, 1)

    values, members = Memo(fact_value), Memo(members_of)
    by_arity = Memo(lambda arity: Memo(lambda token: rows_of(token, arity)))
    pending: PendingStatement | None = None
    start = length = 0
    text = text.replace("\r\n", "\n").replace("\r", "\n")
    for line, match in enumerate(FACT_LINE.finditer(text), 1):
        if pending is None:
            predicate, first, second, further, subject, kind, comment = match.groups()
            try:
                if kind:
                    members[kind].setdefault((values[subject],), line)
                elif second and not further:
                    by_arity[2][predicate].setdefault((values[first], values[second]), line)
                elif first:
                    tokens = fact_tokens(match[0], first, second, further)
                    by_arity[len(tokens)][predicate].setdefault(tuple([values[each] for each in tokens]), line)
            except BadToken:
                pass
            else:
                if comment:
                    document.comments[line] = comment.strip()
                if kind or first or match[0].lstrip()[:1] in ("", "#"):
                    continue
            pending, start, length = PendingStatement(), line, 0
            written = []
        pending.add(match[0])
        written.append(match[0])
        length += len(match[0])
        if pending.ends_before(text, match.end()) or length > limits.STATEMENT_CHARACTERS:
            add_statement(document, parse_statement("\n".join(written), source=source, line=start))
            pending = None
    if pending is not None:
        add_statement(document, parse_statement("\n".join(written), source=source, line=start))
    document.facts = {signature: rows for signature, rows in document.facts.items() if rows}
    aliases = document.facts.get(Signature(canonical(SAME_AS, 2), 2), {})
    document.aliases = {(name, other): line for (name, other), line in aliases.items()}
    return document


def add_statement(document: Document, statement: Statement) -> None:
    """File the statement in the document as an empty cell, as ground facts, or as a rule or declaration."""
    content = statement.content
    if isinstance(content, EmptyCell):
        cell = content.atom
        row = tuple(None if isinstance(arg, Var) else arg for arg in cell.args)
        blanks = document.empty_cells(cell.spelling, len(row))
        blanks.setdefault(row, statement.line)
    elif isinstance(content, Directive) or not (facts := ground_literals(content)):
        document.statements.append(statement)
        if (predicate := defaulted_predicate(statement)) and len(predicate.args) > 1:
            unique = Declaration("unique", predicate.with_args(Var(f"?{n + 1}") for n in range(len(predicate.args))))
            document.statements.append(Statement(unique, show(unique), statement.file, statement.line))
    else:
        for atom, positive in facts:
            document.rows(atom.spelling, len(atom.args), positive).setdefault(cast(Row, atom.args), statement.line)
            if atom.is_type:
                document.types.add(atom.predicate)
        if statement.comment:
            document.comments[statement.line] = statement.comment
