"""The guard's own record of a conversation: the calls that were made, and the approvals that were asked for.

It is not part of the graph's state, so no message, input or `Command` can change it. With a checkpointer, it is kept
there in a namespace of its own, and each record is saved at once: a call that is interrupted, crashes or is undone by
time travel has still happened. Without one, it lasts for one run.

Two runs may share a thread at once, even from two processes. Each saves its call and then reads what the other has
saved, so at least one of them sees both calls before its tool runs.
"""

import json
import threading
from contextlib import suppress
from typing import Any
from uuid import uuid4
from weakref import WeakKeyDictionary

from langgraph.checkpoint.base import empty_checkpoint

from whyso.actions.decision import json_data
from whyso.actions.inputs import PastCall
from whyso.errors import WhysoError
from whyso.kb.tables.nested import to_data
from whyso.storage import Json
from whyso.tools.actions.effects import Effects
from whyso.tools.private_api import GraphTask

_NAMESPACE = "whyso_history"
# The records are the pending writes of this one checkpoint, since any checkpointer can append those.
_CHECKPOINT_ID = "00000000-0000-6000-8000-000000000000"

_ledgers: WeakKeyDictionary[Any, dict[Any, "Ledger"]] = WeakKeyDictionary()
_lock = threading.Lock()


def saved_form(args: Any) -> Any:
    """Arguments as JSON. None, which rules read as missing, if they are not data."""
    with suppress(WhysoError):
        return json_data(to_data(args))
    return None


class Ledger:
    """Records by id. A later record with the same id replaces the earlier one."""

    def __init__(self, checkpointer: Any, thread_id: Any) -> None:
        self._checkpointer, self._is_loaded = checkpointer, checkpointer is None
        place = {"thread_id": thread_id, "checkpoint_ns": _NAMESPACE}
        self._place, self._config = {"configurable": place}, {"configurable": place | {"checkpoint_id": _CHECKPOINT_ID}}
        self._records: dict[str, Json] = {}
        self._calls: dict[str, PastCall] = {}
        self._outputs: dict[str, Any] = {}
        self._writes_seen: set[str] = set()
        self._lock = threading.Lock()
        self.version = 0

    @staticmethod
    async def of(task: GraphTask, effects: Effects) -> "Ledger":
        """The ledger of the task's conversation. Subgraphs share it."""
        run = task.outermost_run if task.checkpointer else task.run
        with _lock:
            own = _ledgers.setdefault(run, {})
            ledger = own.setdefault(task.thread_id, Ledger(task.checkpointer, task.thread_id))
        if not ledger._is_loaded:
            await ledger._load(effects)
        return ledger

    async def _load(self, effects: Effects) -> None:
        """Take in the saved records that are new to this ledger."""
        saved = await effects.call(self._checkpointer, "get_tuple", self._config)
        if saved is None:
            checkpoint = empty_checkpoint() | {"id": _CHECKPOINT_ID}
            metadata = {"source": "update", "step": -1, "parents": {}}
            await effects.call(self._checkpointer, "put", self._place, checkpoint, metadata, {})
        with self._lock:
            writes = [each for each in (saved and saved.pending_writes) or () if each[0] not in self._writes_seen]
            outputs = {write: value for write, channel, value in writes if channel == "output"}
            records = [(json.loads(text), write) for write, channel, text in writes if channel == "record"]
            for record, write in sorted(records, key=lambda pair: pair[0]["version"]):
                self._keep(record, outputs.get(write), write)
            self._is_loaded = True

    def _keep(self, record: Json, output: Any, write: str) -> None:
        key, self.version = record["id"], max(record["version"], self.version + 1)
        self._writes_seen.add(write)
        self._records[key] = record
        if output is not None:
            self._outputs[key] = output
        if record["kind"] == "call":
            self._calls[key] = PastCall(record["name"], record["args"], record["result"], record["ok"])

    async def add(self, effects: Effects, record: Json, output: Any = None, *, after: int | None = None) -> bool:
        """Save a record, and return True.

        `after` is the version on which a call was decided. If the ledger has changed since, or another run has saved
        a call, return False: the call must be decided again, and its record saved again.
        """
        write = str(uuid4())
        with self._lock:
            if after not in (None, self.version):
                return False
            self._keep(record := record | {"version": self.version + 1}, output, write)
            calls_known = len(self._calls)
        if not self._checkpointer:
            return True
        writes = [("record", json.dumps(record, default=str)), *([] if output is None else [("output", output)])]
        await effects.call(self._checkpointer, "put_writes", self._config, writes, write)
        if after is None:
            return True
        await self._load(effects)
        return len(self._calls) == calls_known

    def history(self, besides: str | None = None) -> tuple[list[PastCall], int]:
        """The calls in the order in which they were decided, and the ledger's version."""
        with self._lock:
            return [call for key, call in self._calls.items() if key != besides], self.version

    def records(self, kind: str, **fields: Any) -> list[Json]:
        """The records of a kind that have these fields."""
        wanted = (fields | {"kind": kind}).items()
        with self._lock:
            return [record for record in self._records.values() if wanted <= record.items()]

    def output(self, record: Json) -> Any:
        """What the tool node returned for a call, if that was kept."""
        return self._outputs.get(record["id"])
