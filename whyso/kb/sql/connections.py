"""Connects through SQLAlchemy, within the question's deadline. No error that leaves here holds the password."""

import os
import threading
import weakref
from collections.abc import Callable, Generator, Iterator, Sequence
from concurrent.futures import Future
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from pathlib import Path
from time import monotonic
from typing import Any

from sqlalchemy import URL, Connection, QueuePool, create_engine, exc, make_url

from whyso.deadline import Deadline, OutOfTime
from whyso.errors import DatabaseError
from whyso.kb.sql.dialects import Dialect, PostgreSql, Sqlite

_IDLE_CONNECTIONS = 8
_SECONDS_BETWEEN_LOOKS = 0.05
_SQLITE_STEPS_BETWEEN_LOOKS = 20_000
_SECONDS_TO_END = 1.0
_LONGEST_STATEMENT = 86_400
# The deadline of the statement that this thread is running, for the drivers to look at.
_deadline: ContextVar[Deadline] = ContextVar("whyso statement deadline")


def _is_late() -> bool:
    return (deadline := _deadline.get(None)) is not None and not deadline.remaining()


def _sqlite_connector(path: Path, *, may_write: bool) -> Callable[[], Any]:
    import sqlite3

    def connect() -> Any:
        # Neither mode creates the file, so a mistyped path is an error and not an empty database.
        uri = f"{path.as_uri()}?mode={'rw' if may_write else 'ro'}"
        connection = sqlite3.connect(uri, uri=True, timeout=_SECONDS_BETWEEN_LOOKS, check_same_thread=False)
        connection.set_progress_handler(_is_late, _SQLITE_STEPS_BETWEEN_LOOKS)
        Sqlite.add_functions(connection)
        return connection

    return connect


def _postgres_connector(url: URL) -> Callable[[], Any]:
    import psycopg

    class TimedConnection(psycopg.Connection[Any]):
        """Stops waiting at the deadline, even for a server that has gone silent."""

        def wait(self, gen: Any, *args: Any, **options: Any) -> Any:
            return super().wait(_until_late(gen), *args, **options)

    address = url.translate_connect_args(username="user", database="dbname")
    options: dict[str, Any] = {"client_encoding": "utf8", "connect_timeout": 30, **address, **url.query}
    return lambda: _in_time(lambda: TimedConnection.connect(**options))


def _until_late(steps: Generator[Any, Any, Any]) -> Generator[Any, Any, Any]:
    try:
        waiting_for = next(steps)
        while True:
            ready = yield waiting_for
            if not ready and _is_late():
                raise OutOfTime
            waiting_for = steps.send(ready)
    except StopIteration as stop:
        return stop.value


def _in_time(connect: Callable[[], Any]) -> Any:
    """Connect in a thread, since neither a name lookup nor the driver's own timeout stops within a second."""
    outcome: Future[Any] = Future()

    def work() -> None:
        try:
            outcome.set_result(connect())
        except Exception as error:
            outcome.set_exception(error)

    threading.Thread(target=work, daemon=True).start()
    while not _is_late():
        with suppress(TimeoutError):
            return outcome.result(_SECONDS_BETWEEN_LOOKS)
    outcome.add_done_callback(lambda late: late.exception() or late.result().close())
    raise OutOfTime


class Pool:
    """The connections to one database."""

    def __init__(self, text: str, name: str) -> None:
        self.name, self._file, url = name, None, None
        with suppress(exc.ArgumentError, ValueError):
            url = make_url(text)
        if url is None:
            raise DatabaseError("a database URL is malformed. Write postgresql://NAME:PASSWORD@HOST:PORT/DATABASE")
        self._secrets = [str(each) for each in (url.password, url.query.get("password")) if each]
        self.dialect: Dialect
        if (system := url.get_backend_name()) == "sqlite" and url.database and not url.host:
            self._file = Path(url.database).absolute()
            self.dialect, driver = Sqlite(), "sqlite://"
            connectors = [_sqlite_connector(self._file, may_write=each) for each in (False, True)]
        elif system in ("postgresql", "postgres"):
            self.dialect, driver = PostgreSql(), "postgresql+psycopg://"
            connectors = [_postgres_connector(url)] * 2
        else:
            raise DatabaseError(
                f"Whyso cannot read {name}. Write sqlite:///shop.db, sqlite:////absolute/shop.db or postgresql://..."
            )
        # The engines never see the URL, so neither do their logs. `Transaction` begins and ends its own transactions.
        self._reader, self._writer = engines = [
            create_engine(
                driver,
                creator=connect,
                poolclass=QueuePool,
                pool_size=_IDLE_CONNECTIONS,
                max_overflow=-1,
                isolation_level="AUTOCOMMIT",
                hide_parameters=True,
            )
            for connect in connectors
        ]
        for engine in engines:
            weakref.finalize(self, engine.dispose).atexit = False
        self.quote = self._reader.dialect.identifier_preparer.quote_identifier
        # The tables that a snapshot locks first, as of the last look at the catalogue.
        self.locked: Sequence[str] = ()
        self._inode, self._process = 0, os.getpid()

    def close(self) -> None:
        self._reader.dispose()
        self._writer.dispose()

    def begin(self, deadline: Deadline, *, may_write: bool = False) -> "Transaction":
        """Start a transaction. A connection that died while it was idle, or a table that has gone, is no failure."""
        if self._process != os.getpid():
            # A server that forks its workers must not share a connection between them.
            self._reader.dispose(close=False)
            self._writer.dispose(close=False)
            self._process = os.getpid()
        self._notice_a_new_file()
        for _ in range(2):
            with suppress(DatabaseError):
                return self._begin(deadline, may_write, self.locked)
        return self._begin(deadline, may_write, ())

    def _begin(self, deadline: Deadline, may_write: bool, locked: Sequence[str]) -> "Transaction":
        connection = self.attempt((self._writer if may_write else self._reader).connect, deadline)
        transaction = Transaction(self, connection, deadline)
        try:
            transaction.start(self.dialect.begin(locked, may_write=may_write))
        except BaseException:
            transaction.end()
            raise
        return transaction

    def _notice_a_new_file(self) -> None:
        """An open connection would go on reading a SQLite file that has been replaced or deleted."""
        try:
            inode = self._file.stat().st_ino if self._file else 0
        except OSError as error:
            raise DatabaseError(f"cannot read {self.name}: {error.strerror}. Check the path") from None
        if inode != self._inode:
            self.close()
            self._inode = inode

    @property
    def identity(self) -> int:
        """Changes when another file takes the place of a SQLite database."""
        return self._inode

    def attempt(self, work: Callable[[], Any], deadline: Deadline) -> Any:
        """Call the driver, waiting out SQLite's writers. Raises `OutOfTime` or `DatabaseError`."""
        token = _deadline.set(deadline)
        try:
            while True:
                deadline.check()
                try:
                    return work()
                except exc.SQLAlchemyError as error:
                    cause = getattr(error, "orig", None) or error
                    if not getattr(cause, "sqlite_errorname", "").startswith("SQLITE_BUSY"):
                        message = str(cause).strip().partition("\n")[0]
                        break
        finally:
            _deadline.reset(token)
        deadline.check()
        for secret in self._secrets:
            message = message.replace(secret, "***")
        # Raised outside the handler, so that the driver's own error, which holds its arguments, is not attached.
        raise DatabaseError(f"cannot use {self.name}: {message}. Check the database, then try again")

    @contextmanager
    def writing(self, deadline: Deadline) -> Iterator["Transaction"]:
        """A transaction that is rolled back unless the block commits it."""
        transaction = self.begin(deadline, may_write=True)
        try:
            yield transaction
        finally:
            transaction.end("ROLLBACK")


class Transaction:
    """After any failure it refuses all further work, since a new connection would see other rows."""

    def __init__(self, pool: Pool, connection: Connection, deadline: Deadline) -> None:
        self._pool, self._connection, self._deadline = pool, connection, deadline
        self._has_failed = self._is_open = False
        self._timed_at = monotonic()

    def start(self, begin: str) -> None:
        self.run("; ".join([begin, *self._time_limit()]))
        self._is_open = True

    def _time_limit(self) -> list[str]:
        """Has the server drop a statement soon after we have stopped waiting for it."""
        self._timed_at = monotonic()
        return self._pool.dialect.time_limit(min(self._deadline.remaining(), _LONGEST_STATEMENT) + _SECONDS_TO_END)

    def run(self, statement: str, values: Sequence[Any] = ()) -> Sequence[Any]:
        """Run a statement with these values bound, and return its rows."""
        if self._has_failed:
            self._deadline.check()
            raise DatabaseError(f"cannot use {self._pool.name}: an earlier lookup failed. Try again")
        for each in self._time_limit() if monotonic() - self._timed_at > _SECONDS_TO_END else ():
            self.run(each)

        def fetch() -> Sequence[Any]:
            result = self._connection.exec_driver_sql(statement, tuple(values))
            return result.fetchall() if result.returns_rows else ()

        self._has_failed = True
        rows: Sequence[Any] = self._pool.attempt(fetch, self._deadline)
        self._has_failed = False
        return rows

    def commit(self) -> None:
        self.run("COMMIT")
        self._is_open = False

    def end(self, how: str = "COMMIT") -> None:
        """A reader commits, since psycopg forgets its prepared statements at a rollback."""
        self._deadline = Deadline(_SECONDS_TO_END)
        with suppress(DatabaseError, OutOfTime):
            if self._is_open and not self._has_failed:
                self._timed_at = monotonic()
                self.run(how)
        if self._has_failed:
            self._connection.invalidate()
        self._connection.close()
