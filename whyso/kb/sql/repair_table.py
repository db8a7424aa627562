"""Keeps the text of a repairs file in one row of a database, where every replica reads it."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING

from whyso.deadline import Deadline
from whyso.errors import WhysoError
from whyso.kb.sql.database import Database
from whyso.kb.sql.snapshot import SECONDS_TO_LOAD, Snapshot, current

if TYPE_CHECKING:
    from whyso.kb.sql.connections import Transaction

TABLE = "whyso_repairs"


def source_of(database: Database) -> str:
    return f"{database}#{TABLE}"


def read(database: Database) -> str:
    """The text as the open snapshot sees it."""
    with current().transaction(database) as transaction:
        return "".join(text for (text,) in transaction.run(f"SELECT statements FROM {TABLE}"))


def create(database: Database) -> None:
    with database.pool.writing(Deadline(SECONDS_TO_LOAD)) as transaction:
        columns = "id INTEGER PRIMARY KEY CHECK (id = 1), statements TEXT NOT NULL"
        transaction.run(f"CREATE TABLE IF NOT EXISTS {TABLE} ({columns})")
        transaction.run(f"INSERT INTO {TABLE} VALUES (1, '') ON CONFLICT DO NOTHING")
        transaction.commit()


def exists(database: Database) -> bool:
    with Snapshot() as snapshot, snapshot.transaction(database) as transaction:
        return bool(transaction.run(database.pool.dialect.has_table, [TABLE]))


def lines_of(text: str) -> list[str]:
    return text.replace("\r\n", "\n").rstrip("\n").split("\n") if text else []


class LockedRow:
    """Other writers wait until it is saved or let go. Readers do not."""

    def __init__(self, transaction: "Transaction", mark: str, text: str) -> None:
        self._transaction, self._mark, self.lines = transaction, mark, lines_of(text)

    def save(self, lines: list[str]) -> None:
        self._transaction.run(f"UPDATE {TABLE} SET statements = {self._mark}", ["\n".join([*lines, ""])])
        self._transaction.commit()

    def drop(self) -> None:
        self._transaction.run(f"DROP TABLE {TABLE}")
        self._transaction.commit()


@contextmanager
def locked(database: Database, *, to_drop: bool) -> Iterator[LockedRow]:
    dialect = database.pool.dialect
    with database.pool.writing(Deadline(SECONDS_TO_LOAD)) as transaction:
        if to_drop and dialect.for_update:
            # To wait for this lock while holding the row's would deadlock with a writer.
            transaction.run(f"LOCK TABLE {TABLE}")
        if not (rows := transaction.run(f"SELECT statements FROM {TABLE}{dialect.for_update}")):
            raise WhysoError(f"{source_of(database)} has lost its row. Restore it, or run: whyso repair move database")
        yield LockedRow(transaction, dialect.mark, rows[0][0])
