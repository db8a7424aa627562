"""A table or view as a collection of records. Whatever it fetches is kept in the question's snapshot."""

from collections import Counter
from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from decimal import Decimal
from hashlib import sha256
from itertools import islice
from typing import Any

from whyso import limits
from whyso.errors import DatabaseError, LimitError, Undetermined, WhysoError
from whyso.kb.sql.columns import ALWAYS, NEVER, Column, Sql, all_of
from whyso.kb.sql.database import Database
from whyso.kb.sql.snapshot import Kept, current
from whyso.kb.tables.nested import names_in, to_data
from whyso.logic.formulas import Value
from whyso.logic.lookalikes import LookalikeIndex
from whyso.logic.printer import show_value
from whyso.logic.records import Table, field_key, keyless

Fields = dict[Value, Any]
# Up to this many rows are fetched and tested here, in one round trip.
FEW_ROWS = 200
# Hints and `whyso check` read this many rows of each table.
SAMPLE_ROWS = 1000


@dataclass
class Fetched:
    """What one snapshot has seen of one table."""

    # The table as this snapshot's user may see it, to follow FROM.
    source: Sql
    records: dict[Value, Fields] = field(default_factory=dict)
    # The values in those records, at any depth, as of when there were this many.
    values: set[Value] = field(default_factory=set)
    values_of: int = 0
    # The condition of the latest selection, if it had too many rows to fetch at once.
    many: Sql | None = None
    # Every record is here, so nothing more need be asked.
    is_complete: bool = False


class RowTable(Table):
    """Looks records up. `selection.py` adds what is done to many rows at once.

    A table with a key of one column is keyed by it. The records of any other go by names that stand for their rows,
    since a database keeps its rows in no order.
    """

    def __init__(
        self,
        database: Database,
        name: str,
        spelling: str,
        quoted: str,
        columns: Sequence[Column],
        key: Sequence[Column],
        owner: Column | None,
    ) -> None:
        self.database, self.name, self.spelling, self.quoted = database, name, spelling, quoted
        self.columns, self.key, self.owner = {each.name: each for each in columns}, key, owner
        self.dialect, self.source = columns[0].dialect, f"{database}#{spelling}"
        self.key_field = key[0].name if len(key) == 1 else None
        self.all_cells = ", ".join(each.readable for each in columns)
        # The columns whose sketches have an index, and whether an index could be added.
        self.sketched: set[str] = set()
        self.is_view = self.has_primary_key = False

    # A `Mapping` compares by content, which would read the whole table.
    __eq__, __hash__ = object.__eq__, object.__hash__

    def __bool__(self) -> bool:
        return True

    @property
    def fetched(self) -> Fetched:
        return current().kept(self, lambda: Fetched(self._visible()))

    @property
    def user(self) -> Any:
        """The value that the snapshot's user has in the owner's column. None if there is no user."""
        user = to_data(self.database.user_in(current().context), "the user")
        return None if isinstance(user, dict | list) else user

    def _visible(self) -> Sql:
        if self.owner is None:
            return Sql(self.quoted)
        if (user := self.user) is None:
            raise DatabaseError(
                f"the rows of {self.spelling} belong to users, and the run's context names no user. "
                'Pass a context such as {"user": "ann"}'
            )
        chosen, rows = ", ".join(each.quoted for each in self.columns.values()), self.owner.exactly(user)
        return Sql(f"(SELECT {chosen} FROM {self.quoted} WHERE {rows.text}) AS visible", rows.values)

    def statement(self, what: Sql | str, where: Sql, rest: str = "") -> Sql:
        what, source = Sql(what) if isinstance(what, str) else what, self.fetched.source
        text = f"SELECT {what.text} FROM {source.text} WHERE {where.text}{rest}"
        return Sql(text, what.values + source.values + where.values)

    def query(self, what: Sql | str, where: Sql, most: int | None = None) -> Sequence[Any]:
        statement = self.statement(what, where)
        return () if where == NEVER else self.bounded(statement, most)

    def bounded(self, query: Sql, most: int | None = None) -> Sequence[Any]:
        """The first `most` results. Without that, all of them, or a `LimitError` if they are too many."""
        statement = Sql(f"{query.text} LIMIT {limits.DATABASE_ROWS + 1 if most is None else most}", query.values)

        def run() -> Sequence[Any]:
            with current().transaction(self.database) as transaction:
                return transaction.run(*statement)

        rows = self.kept(statement, run)
        if len(rows) > limits.DATABASE_ROWS:
            raise LimitError(
                f"the question would fetch over {limits.DATABASE_ROWS:,} rows of {self.spelling}. Ask about one key, "
                f"or write the total over `r in {self.spelling}` with tests of r's own fields, which the database runs"
            )
        return rows

    def kept(self, key: Hashable, make: Callable[[], Kept]) -> Kept:
        return current().kept((self, key), make)

    def pages(self, condition: Sql) -> Iterator[dict[Value, Fields]]:
        """A few of the records, and the rest only if the caller goes on. An exception needs only one."""
        yield (first := dict(self.where(condition, FEW_ROWS)))
        if len(self.query(self.all_cells, condition, FEW_ROWS)) == FEW_ROWS:
            yield {key: record for key, record in self.where(condition).items() if key not in first}

    def where(self, condition: Sql, most: int | None = None) -> dict[Value, Fields]:
        """The records that meet the condition, by key."""

        def read() -> dict[Value, Fields]:
            rows = self.query(self.all_cells, condition, most)
            found = self._keyed(rows)
            fetched.records.update(found)
            fetched.is_complete |= condition == ALWAYS and (most is None or len(rows) < most)
            return found

        fetched = self.fetched
        return fetched.records if fetched.is_complete and condition == ALWAYS else self.kept((condition, most), read)

    def _keyed(self, rows: Iterable[Sequence[Any]]) -> dict[Value, Fields]:
        columns, records, repeats = self.columns.values(), {}, Counter[str]()
        for row in rows:
            record: Fields = {column.name: column.read(cell) for column, cell in zip(columns, row, strict=True)}
            key: Any = [record[each.name] for each in self.key]
            if None in key:
                raise WhysoError(f"{self.source}: a row has an empty key. Fill it in, or name another key")
            if not key:
                # Equal rows are always fetched together, so they are always numbered alike.
                repeats[digest := sha256(repr(record).encode()).hexdigest()[:16]] += 1
                key = [f"row {digest}-{repeats[digest]}"]
            key = key[0] if len(key) == 1 else f"row ({', '.join(map(show_value, key))})"
            if key in records and len(columns) > len(self.key):
                raise WhysoError(f"{self.source}: the key {show_value(key)} is repeated. Name another key")
            records[key] = record
        return records

    def having(self, wanted: Sequence[tuple[Column, Value]]) -> list[Fields]:
        """The records with exactly these values."""
        if self.fetched.is_complete and wanted:
            candidates: Iterable[Fields] = self._grouped(wanted[0][0]).get(wanted[0][1], ())
        elif len(wanted) == 1 and wanted[0][0].name == self.key_field and wanted[0][1] in self.fetched.records:
            return [self.fetched.records[wanted[0][1]]]
        else:
            candidates = self.where(all_of(column.equal_to(value) for column, value in wanted)).values()
        return [each for each in candidates if all(each[column.name] == value for column, value in wanted)]

    def _grouped(self, column: Column) -> dict[Value, list[Fields]]:
        def group() -> dict[Value, list[Fields]]:
            groups: dict[Value, list[Fields]] = {}
            for record in self.fetched.records.values():
                if record[column.name] is not None:
                    groups.setdefault(record[column.name], []).append(record)
            return groups

        return self.kept(("groups", column), group)

    def cells(self, column: Column, where: Sql = ALWAYS, most: int | None = None) -> list[Value]:
        """The column's distinct values in the rows that meet the condition."""
        cells = (column.read(cell) for (cell,) in self.query(f"DISTINCT {column.readable}", where, most))
        return list(dict.fromkeys(each for each in cells if not isinstance(each, dict | list | None)))

    def lookalikes(self, column: Column, value: Value) -> list[Value]:
        if self.fetched.is_complete:
            index: LookalikeIndex = self.kept(("alike", column), lambda: LookalikeIndex(self._grouped(column)))
        else:
            index = self.kept(("alike", column, value), lambda: LookalikeIndex(self.cells(column, column.alike(value))))
        return index.of(value)

    def count_up_to(self, most: int, where: Sql = ALWAYS) -> int:
        """How many rows meet the condition. The database stops counting at `most`."""
        rows = self.statement("1", where, f" LIMIT {most}")
        return int(self.bounded(Sql(f"SELECT count(*) FROM ({rows.text}) AS counted", rows.values))[0][0])

    def values_fetched(self) -> set[Value]:
        """The values in the records fetched so far, at any depth."""
        fetched = self.fetched
        new = list(islice(fetched.records.values(), fetched.values_of, None))
        cells = [cell for record in new for cell in record.values()]
        fetched.values.update(names_in(cells), (each for each in cells if not isinstance(each, dict | list | None)))
        fetched.values_of += len(new)
        return fetched.values

    def column_for(self, name: str) -> Column | None:
        return self.columns.get(field_key(self.columns, name))

    # The interface of a `Table`

    def __getitem__(self, key: Value) -> Fields:
        if (record := self.fetched.records.get(key)) is not None:
            return record
        if self.key_field is not None:
            for record in self.having([(self.key[0], key)]):
                return record
        elif isinstance(key, str) and key.startswith("row "):
            return self.where(ALWAYS)[key]
        raise KeyError(key)

    def __iter__(self) -> Iterator[Value]:
        return iter(list(self.where(ALWAYS)))

    def __len__(self) -> int:
        return int(self.query("count(*)", ALWAYS)[0][0]) if self.counts_rows else len(self.where(ALWAYS))

    @property
    def counts_rows(self) -> bool:
        """Whether each row is a record of its own. A list may repeat an item, and a key that nothing enforces too."""
        if self.has_primary_key or not self.key:
            return True
        key = ", ".join(each.readable for each in self.key)
        return not self.bounded(self.statement("1", ALWAYS, f" GROUP BY {key} HAVING count(*) > 1"), 1)

    def has_rows(self, count: int) -> bool:
        return (len(self.fetched.records) if self.fetched.is_complete else self.count_up_to(count)) >= count

    def first_records(self, count: int) -> dict[Value, Fields]:
        return dict(islice(self.where(ALWAYS, count).items(), count))

    @property
    def is_one_column(self) -> bool:
        return self.key_field is not None and len(self.columns) == 1

    def place(self, key: Value) -> tuple[str, int]:
        return self.source, 0

    def require_absent(self, key: Value) -> None:
        if self.key_field is None:
            raise Undetermined(keyless(self, key))

    def keys_like(self, key: Value) -> list[Value]:
        return [] if self.key_field is None else self.lookalikes(self.key[0], key)

    def keys_where(self, field: str, value: Value) -> Iterable[Value]:
        column = self.column_for(field)
        return self if column is None or type(value) not in (str, Decimal) else self.where(column.possibly(value))
