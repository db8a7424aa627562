"""A document as `.kb` text that reads back as the same facts, empty cells and statements."""

from collections.abc import Iterator
from decimal import Decimal

from whyso.kb.document import SAME_AS, Document
from whyso.kb.drafts import MARKER
from whyso.logic.formulas import Atom, Signature, Value
from whyso.logic.money import currency_of
from whyso.logic.printer import show_path, show_predicate, show_value, visible
from whyso.logic.records import MemoryTable

# Spreadsheets show a whole number of this many digits or more as 4.40012E+17.
_ROUNDED_DIGITS = 12


def to_text(document: Document) -> str:
    """Write the document in the order of its source's lines, so that what one row says stays together."""
    entries = sorted(_entries(document), key=lambda entry: entry[0])
    drafted = {draft.line for draft in document.drafts}
    return "".join(f"{MARKER} {text}\n" if line in drafted else f"{text}\n" for line, text in entries)


def unwritten_fields(document: Document) -> list[str]:
    """The fields of a document's records that no flat predicate holds, and that `to_text` therefore leaves out."""
    unwritten: dict[str, None] = {}
    for table in (table for table in document.records.values() if isinstance(table, MemoryTable)):
        flat = {table.key_field, *table.flat_fields.values()}
        if not document.tables:
            unwritten.update(dict.fromkeys(show_path((table.name, key)) for key in table if key not in table.wraps))
        for record in (record for record in table.values() if document.tables and isinstance(record, dict)):
            names = (name for name, cell in record.items() if name not in flat or isinstance(cell, dict | list))
            unwritten.update(dict.fromkeys(map(show_value, names)))
    return list(unwritten)


def _entries(document: Document) -> Iterator[tuple[int, str]]:
    for each in document.left_out:
        yield each.line, f"# left out, line {each.line}: {_one_line(each.text)}\n#   {_one_line(each.reason)}"
    for statement in document.statements:
        yield statement.line, _with_comment(statement.text, statement.comment)
    for signature, rows in document.facts.items():
        head = ("" if signature.positive else "~") + _predicate(document, signature)
        is_type = signature.predicate in document.types and signature.arity == 1 and signature.positive
        for row, line in rows.items():
            arguments = ", ".join(map(_show, row))
            fact = f"{arguments}: {head}" if is_type else f"{head}({arguments})" if row else head
            yield line, _with_comment(fact, document.comments.get(line, ""))
    for (name, other), line in document.aliases.items():
        yield line, f'"{SAME_AS}"({show_value(name)}, {show_value(other)})'
    for signature, blanks in document.blanks.items():
        head = _predicate(document, signature)
        for blank, line in blanks.items():
            arguments = ", ".join("_" if value is None else _show(value) for value in blank)
            yield line, f"empty {head}({arguments})"


def _show(value: Value) -> str:
    """Write a rounded id as text, since its digits in full would pass for an exact number."""
    if isinstance(value, Decimal) and value.adjusted() + 1 >= _ROUNDED_DIGITS and not currency_of(value):
        return show_value(str(value) if int(value.as_tuple().exponent) > 0 else value)
    return show_value(value)


def _predicate(document: Document, signature: Signature) -> str:
    return show_predicate(Atom(signature.predicate, (), document.spellings.get(signature.predicate, "")))


def _with_comment(text: str, comment: str) -> str:
    return f"{text}  # {_one_line(comment)}" if comment else text


def _one_line(text: str) -> str:
    return visible(" ".join(text.split()))
