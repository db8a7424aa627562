"""One time budget for every phase of a question. Polled, because signals do not reach threads."""

import math
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from time import monotonic
from typing import TypeVar

Item = TypeVar("Item")
ITEMS_BETWEEN_CHECKS = 1024


class OutOfTime(Exception):
    """The deadline passed or the call was cancelled. Callers see the verdict `timeout`."""


class Deadline:
    def __init__(self, seconds: float | None = None) -> None:
        self._end = math.inf if seconds is None else monotonic() + seconds

    def remaining(self) -> float:
        return max(0.0, self._end - monotonic())

    def check(self) -> None:
        if monotonic() >= self._end:
            raise OutOfTime

    def checking(self, items: Iterable[Item]) -> Iterator[Item]:
        """Yield the items, and check the deadline now and then. It is for a loop whose length depends on the data."""
        for number, item in enumerate(items, 1):
            if not number % ITEMS_BETWEEN_CHECKS:
                self.check()
            yield item

    def cancel(self) -> None:
        """Stop the work at its next check. Safe to call from another thread."""
        self._end = -math.inf

    @contextmanager
    def paused(self) -> Iterator[None]:
        """Leave out set-up that is not reasoning, such as a model's first download."""
        start, token = monotonic(), _current.set(None)
        try:
            yield
        finally:
            _current.reset(token)
            self._end += monotonic() - start

    @contextmanager
    def as_current(self) -> Iterator[None]:
        """Make this the deadline that `current_deadline` returns."""
        token = _current.set(self)
        try:
            yield
        finally:
            _current.reset(token)


_current: ContextVar[Deadline | None] = ContextVar("whyso deadline", default=None)


def current_deadline() -> Deadline:
    """The deadline of the question in progress, for an index that outlives questions and is built on first use."""
    return _current.get() or Deadline()


class OutOfSteps(Exception):
    """An optional piece of work has used up its share. Any search that it was running is spoilt."""


class Budget:
    """Counts search steps, and is where the deadline is looked at."""

    def __init__(self, deadline: Deadline) -> None:
        self.deadline, self.steps = deadline, 0
        self._last_step = math.inf

    def spend(self, steps: int) -> None:
        self.steps += steps
        self.deadline.check()
        if self.steps > self._last_step:
            raise OutOfSteps

    @contextmanager
    def at_most(self, steps: int) -> Iterator[None]:
        outer, self._last_step = self._last_step, min(self._last_step, self.steps + steps)
        try:
            yield
        finally:
            self._last_step = outer
