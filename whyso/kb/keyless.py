"""The rows of tables that have no key, which flat facts call `"ledger[0]"`, `"ledger[1]"` and so on.

An author may take a cell of such a row for its key, and write `amount(Ann, n)`.
Finding nothing then shows nothing.
"""

from collections.abc import Mapping

from whyso.logic.formulas import Signature, Value
from whyso.logic.records import Table, plain_cells


class KeylessRows:
    def __init__(self, tables: Mapping[str, Table]) -> None:
        self._tables = {name: table for name, table in tables.items() if table.has_row_names}
        # Each flat predicate of such tables, the list of rows included.
        self.predicates: dict[Signature, list[Table]] = {}
        for name, table in self._tables.items():
            # A table's second name has its own list of rows, but the same columns.
            for signature in (Signature(name, 1), *(table.flat_fields if name == table.name else ())):
                self.predicates.setdefault(signature, []).append(table)

    def table_of(self, name: Value) -> Table | None:
        """The table whose row this is, if it is one."""
        table = self._tables.get(name.rpartition("[")[0]) if self._tables and isinstance(name, str) else None
        return table if table is not None and table.key_of(name) in table else None

    def cells(self, name: Value) -> list[Value]:
        """The plain values in the row of this name."""
        table = self.table_of(name)
        return [] if table is None else plain_cells(table[table.key_of(name)])
