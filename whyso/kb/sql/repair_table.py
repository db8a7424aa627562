"""Keeps the text of a repairs file in one row of a database, where every replica reads it."""

from collections.abc import Iterator
from contextlib import contextmanager

from whyso.deadline import Deadline
from whyso.errors import WhysoError
from whyso.kb.sql.database import Database
from whyso.kb.sql.snapshot import SECONDS_TO_LOAD, current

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


@contextmanager
def editing(database: Database, *, then_drop: bool = False) -> Iterator[list[str]]:
    """Lock the row and yield its lines, then commit them. Other writers wait, and readers do not."""
    dialect = database.pool.dialect
    with database.pool.writing(Deadline(SECONDS_TO_LOAD)) as transaction:
        if then_drop and not dialect.is_loose:
            # Waiting for this lock while holding the row's would deadlock with a writer.
            transaction.run(f"LOCK TABLE {TABLE}")
        if not (rows := transaction.run(f"SELECT statements FROM {TABLE}{dialect.for_update}")):
            raise WhysoError(f"{source_of(database)} has lost its row. Restore it, or run: whyso repair move database")
        lines = rows[0][0].splitlines()
        yield lines
        if then_drop:
            transaction.run(f"DROP TABLE {TABLE}")
        else:
            transaction.run(f"UPDATE {TABLE} SET statements = {dialect.mark}", ["\n".join([*lines, ""])])
