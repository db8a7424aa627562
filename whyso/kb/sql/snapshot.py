"""The one read-only view that a question has of each database, and all that it remembers of the rows.

A KB, its prover and their caches outlive any question, so they hold no rows. They reach them through the snapshot that
is open in the current context. With none open, a lookup is an error.
"""

from __future__ import annotations

import threading
from collections.abc import Callable, Hashable, Iterator
from contextlib import AbstractContextManager, ExitStack, contextmanager, nullcontext
from contextvars import ContextVar
from typing import TYPE_CHECKING, Any, Self, TypeVar, cast

from whyso.deadline import Deadline, current_deadline
from whyso.errors import DatabaseError
from whyso.kb.sql.database import Database

if TYPE_CHECKING:
    from whyso.kb.sql.connections import Transaction

Kept = TypeVar("Kept")
SECONDS_TO_LOAD = 60.0
_current: ContextVar[Snapshot | None] = ContextVar("whyso snapshot", default=None)


class Snapshot:
    """Use it in a `with` block. It connects to a database at the first lookup there.

    `context` is the run's context, which names the user.
    """

    def __init__(self, deadline: Deadline | None = None, context: Any = None) -> None:
        self.deadline, self.context = deadline or Deadline(SECONDS_TO_LOAD), context
        self._question_deadline = deadline or current_deadline()
        self._transactions: dict[Database, Transaction] = {}
        self._memory: dict[Hashable, Any] = {}
        self._is_closed = False
        # A cancelled task closes the snapshot while its worker thread may still be reading.
        self._lock = threading.RLock()

    def __enter__(self) -> Self:
        self._entered = ExitStack()
        self._entered.enter_context(self.opening())
        return self

    def __exit__(self, *_: object) -> None:
        self._entered.close()
        self.close()

    @contextmanager
    def opening(self) -> Iterator[None]:
        """Start to read, and stay open for a later `with` block unless this one fails."""
        token = _current.set(self)
        try:
            with self._question_deadline.as_current():
                yield
        except BaseException:
            self.close()
            raise
        finally:
            _current.reset(token)

    def close(self) -> None:
        with self._lock:
            self._is_closed, self._memory = True, {}
            while self._transactions:
                self._transactions.popitem()[1].end()

    @contextmanager
    def transaction(self, database: Database) -> Iterator[Transaction]:
        with self._lock:
            if self._is_closed:
                self.deadline.check()
                raise _not_open()
            if database not in self._transactions:
                self._transactions[database] = database.pool.begin(self.deadline)
            yield self._transactions[database]

    def kept(self, key: Hashable, make: Callable[[], Kept]) -> Kept:
        """For what follows from the rows. It is made once, and forgotten with the snapshot."""
        if key not in self._memory:
            self._memory[key] = made = make()
            return made
        return cast(Kept, self._memory[key])


def some_snapshot() -> AbstractContextManager[Snapshot]:
    """The open snapshot, or else one for this `with` block alone."""
    return Snapshot() if (snapshot := _current.get()) is None else nullcontext(snapshot)


def current() -> Snapshot:
    if (snapshot := _current.get()) is None:
        raise _not_open()
    return snapshot


def _not_open() -> DatabaseError:
    return DatabaseError("a database's rows are read only during a question. Use `with reasoner.snapshot():`")
