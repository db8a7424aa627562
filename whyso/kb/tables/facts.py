"""Writes a table's columns into its document as facts, empty cells and declarations, and names their predicates."""

from collections.abc import Callable, Mapping, Sequence
from functools import lru_cache
from itertools import repeat
from typing import Any

from whyso.errors import WhysoError
from whyso.kb.column_store import ColumnFacts, ColumnTable, StoredColumn, Wanted
from whyso.kb.document import Document
from whyso.kb.tables.columns import Typed
from whyso.kb.tables.grid import excerpt
from whyso.logic.formulas import NO, YES, Signature, Var
from whyso.logic.names import SLOT, atom, canonical, normalise
from whyso.logic.printer import show
from whyso.logic.records import MemoryTable, row_name
from whyso.logic.statements import Declaration, DeclarationKind, Statement


def empty_table(name: str, source: str) -> Document:
    """Return a table with no rows or columns. Unlike a missing table, it is known to list nothing."""
    name = canonical(tidy(name), 1)
    return Document(source, tables={name}, records={name: MemoryTable(name, {}, source)})


def tidy(type_name: str) -> str:
    """Normalise a table's name and collapse its spaces."""
    return " ".join(normalise(type_name).split())


def spelling_of(header: str) -> str:
    """Return the predicate's spelling for a header: `Paid` for `Paid?`."""
    return header.rstrip("?: ") or header


def identity(header: str) -> str:
    """Return the form in which headers are compared, so that `Claim ID` equals `claim_id`."""
    return canonical(spelling_of(header), 0)


def row_names(table: str, positions: range) -> list[Any]:
    """Return the names of a keyless table's rows, such as `ledger[0]`."""
    return list(map(row_name, repeat(table), positions))


class FactWriter:
    """Adds a table's facts, empty cells and declarations to its document."""

    def __init__(self, document: Document, header_line: int = 0) -> None:
        self._document, self._header_line = document, header_line

    def add_list(self, name: str, table: ColumnTable) -> None:
        """Add the list of keys."""
        self.add_facts(name, size := len(table.key_columns), ColumnFacts(table, table.key_columns[0], "all"))
        self._document.lazy_names += table.key_columns
        signature = self._document.signature(name, size)
        if size == 1:
            self._document.types.add(signature.predicate)

    def add_column(
        self, name: str, spelling: str, table: ColumnTable, kind: str, cells: StoredColumn
    ) -> list[Signature]:
        """Add a column that has one cell for each key. Return its predicates: an empty one may be of either shape."""
        key_size = len(table.key_columns)

        def view(wanted: Wanted, shows_cell: bool) -> Mapping[Any, int]:
            return ColumnFacts(table, cells, wanted, shows_cell=shows_cell)

        self._add_views(spelling, key_size, kind, view, len(table))
        if kind != "yes/no":
            # Before the keys, so that finding a category needs no index of them.
            self._document.lazy_names.insert(-key_size, cells)
        declared: dict[DeclarationKind, int] = {}
        if kind != "yes/no":
            declared["unique"] = key_size + 1
        if kind in ("yes/no", "empty") and identity(spelling) != identity(name):
            declared["column"] = key_size
        for each, arity in declared.items():
            self.declare(each, spelling, arity)
        return [Signature(canonical(spelling, arity), arity) for arity in sorted(declared.values())]

    def add_cells(self, spelling: str, keys: Sequence[Any], objects: Typed) -> None:
        """Add the objects of one predicate of triples. A subject may have several."""

        def view(wanted: Wanted, shows_cell: bool) -> Mapping[Any, int]:
            return {
                (*key, value) if shows_cell else key: line
                for key, value, line in zip(keys, objects.values, objects.column.lines, strict=True)
                if (value is not None if wanted == "filled" else value is wanted)
            }

        self._add_views(spelling, 1, objects.kind, view, len(keys))

    def _add_views(
        self, spelling: str, key_size: int, kind: str, view: Callable[[Wanted, bool], Mapping[Any, int]], cells: int
    ) -> None:
        """Add a column's facts and empty cells. `view` returns the rows whose cell is of a wanted kind."""
        if kind == "yes/no":
            for answer in (YES, NO):
                self.add_facts(spelling, key_size, rows := view(answer, False), positive=answer is YES)
                cells -= len(rows)
        elif kind != "empty" or not can_name_predicate(spelling, key_size):
            self.add_facts(spelling, key_size + 1, rows := view("filled", True))
            cells -= len(rows)
        # With no cell to go by, a column may be meant for either shape.
        if cells and kind in ("yes/no", "empty"):
            self.add_blanks(spelling, key_size, view(None, False))
        if cells and kind != "yes/no":
            self.add_blanks(spelling, key_size + 1, view(None, True))

    def add_facts(self, spelling: str, arity: int, rows: Mapping[Any, int], *, positive: bool = True) -> None:
        if not can_name_predicate(spelling, arity):
            source = self._document.source
            raise WhysoError(
                f"{f'{source}:{self._header_line}' if self._header_line else source}: {excerpt(spelling)} cannot name "
                f"a predicate. Give it words, and either no lone _ or {arity}, one for each argument."
            )
        if rows:
            _add(self._document.facts, self._document.signature(spelling, arity, positive), rows)

    def add_blanks(self, spelling: str, arity: int, rows: Mapping[Any, int]) -> None:
        if rows and can_name_predicate(spelling, arity):
            _add(self._document.blanks, self._document.signature(spelling, arity), rows)

    def declare(self, kind: DeclarationKind, spelling: str, arity: int) -> None:
        if can_name_predicate(spelling, arity):
            document = self._document
            document.statements.append(_declaration(kind, spelling, arity, document.source, self._header_line))


@lru_cache(maxsize=1024)
def _declaration(kind: DeclarationKind, spelling: str, arity: int, source: str, line: int) -> Statement:
    """Build a column's declaration. It is cached, because a hook's tables have the same columns for every user."""
    declared = Declaration(kind, atom(spelling, [Var(f"?{place + 1}") for place in range(arity)]))
    return Statement(declared, show(declared), source, line)


def _add(held: dict[Signature, Mapping[Any, int]], signature: Signature, rows: Mapping[Any, int]) -> None:
    """Add rows to a predicate. It may have some already, since `_ is late` and `is late` name the same one."""
    held[signature] = {**held[signature], **rows} if signature in held else rows


def can_name_predicate(spelling: str, arity: int) -> bool:
    """Whether the spelling has words, and either no `_` slots or one for each argument."""
    return bool(spelling.strip("_ ")) and len(SLOT.findall(spelling)) in (0, arity)
