"""Continuous batching: rows (samples being written) from all callers join one batch, and leave it as they end."""

from array import array
from collections import deque
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass, field

import torch

from whyso.deadline import Deadline, OutOfTime
from whyso.errors import ModelError, WhysoError
from whyso.models.embedded.network import Network, Span
from whyso.models.embedded.prefixes import Node, PrefixTree
from whyso.models.embedded.rows import Row

MAX_ROWS = 96
# Long prompts are read in pieces, so that a deadline is noticed within about a second.
STEP_TOKENS = 256


@dataclass(eq=False)
class _Job:
    """The rows that one caller submitted together, and the future that it waits on."""

    unfinished: int
    deadline: Deadline
    future: Future[None] = field(default_factory=Future)

    def end(self, error: Exception | None = None) -> None:
        """Complete the future, with the error if there is one, unless it is already done or cancelled."""
        if self.future.done() or not self.future.set_running_or_notify_cancel():
            return
        if error:
            self.future.set_exception(error)
        else:
            self.future.set_result(None)


@dataclass(eq=False)
class _Seat:
    """A row in the batch, with its tokens' nodes and slots in the prefix tree."""

    row: Row
    job: _Job
    path: list[Node] = field(default_factory=list)
    slots: "array[int]" = field(default_factory=lambda: array("q"))


class Batcher:
    """One worker thread owns the network and the tree. Callers only add to its queue."""

    def __init__(self, network: Network) -> None:
        self._network = network
        self._tree = PrefixTree(network.capacity)
        self._waiting: deque[_Seat] = deque()
        self._seats: list[_Seat] = []
        self._worker = ThreadPoolExecutor(max_workers=1, thread_name_prefix="whyso-model")

    def submit(self, rows: list[Row], deadline: Deadline) -> Future[None]:
        """Queue the rows. The returned future is done when each has its sample, and cancelling it drops them."""
        job = _Job(len(rows), deadline)
        if not rows:
            job.end()
        self._waiting.extend([_Seat(row, job) for row in rows])
        self._worker.submit(self._run)
        return job.future

    def _run(self) -> None:
        """Step the batch until no row is left. An error fails every job that has a row in the batch."""
        while self._waiting or self._seats:
            try:
                self._admit()
                self._dismiss()
                self._read()
                self._write()
            except Exception as error:
                for seat in self._seats:
                    seat.job.end(_explained(error))
            self._dismiss()

    def _admit(self) -> None:
        """Move waiting rows into the batch while the tree has room for all that they may write."""
        promised = sum(seat.row.tokens_left for seat in self._seats)
        while self._waiting and len(self._seats) < MAX_ROWS:
            row = self._waiting[0].row
            promised += row.tokens_left
            if len(row.prompt) + promised > self._tree.room:
                break
            self._seats.append(self._waiting.popleft())
            self._extend(self._seats[-1], row.prompt)

    def _dismiss(self) -> None:
        """Fail the jobs that are out of time, and remove the rows that are finished or whose job has ended."""
        for job in {seat.job for seat in [*self._seats, *self._waiting.copy()]}:
            try:
                job.deadline.check()
            except OutOfTime as error:
                job.end(error)
        for seat in self._seats:
            if seat.row.sample or seat.job.future.done():
                self._tree.release(seat.path)
        self._seats = [seat for seat in self._seats if seat.path]

    def _extend(self, seat: _Seat, tokens: list[int]) -> None:
        """Append tokens to a row's path in the tree."""
        self._tree.extend(seat.path, tokens)
        seat.slots.extend(node.slot for node in seat.path[len(seat.slots) :])

    def _read(self) -> None:
        """Pass unread nodes through the network, each once however many rows hold it."""
        spans = []
        taken: set[Node] = set()
        for seat in self._seats:
            start = len(seat.path)
            while start and not (seat.path[start - 1].read or seat.path[start - 1] in taken):
                start -= 1
            if nodes := seat.path[start : start + STEP_TOKENS - len(taken)]:
                taken.update(nodes)
                spans.append(Span([node.token for node in nodes], seat.slots[: start + len(nodes)]))
        if spans:
            self._network.read(spans)
        for node in taken:
            node.read = True

    def _write(self) -> None:
        """Draw the next token of each row whose tokens have all been read."""
        ready = [seat for seat in self._seats if seat.path[-1].read]
        if not ready:
            return
        slots = list(dict.fromkeys(seat.slots[-1] for seat in ready))
        logits = dict(zip(slots, self._network.logits(slots), strict=True))
        for seat in ready:
            try:
                self._extend(seat, seat.row.advance(logits[seat.slots[-1]]))
            except WhysoError as error:
                seat.job.end(error)
            if seat.row.sample:
                seat.job.unfinished -= 1
                if seat.job.unfinished == 0:
                    seat.job.end()


def _explained(error: Exception) -> Exception:
    """Replace an out-of-memory error with a `ModelError` that names the remedy."""
    if isinstance(error, torch.OutOfMemoryError):
        return ModelError("The embedded model ran out of memory. Choose a smaller model, or a hosted one.")
    return error
