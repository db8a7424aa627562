"""Keeps the calls of one turn in the model's order, though LangGraph starts them together.

Every call waits until the earlier ones are decided, and a call whose rules read `history` until they have ended. A call
waits only for earlier ones, which any pool has started before it, so there is no deadlock. If the one that it waits for
is paused by an interrupt, it pauses too, with no question of its own, and runs when the graph is resumed.
"""

import threading
from collections.abc import Mapping
from dataclasses import dataclass, field
from time import monotonic
from typing import Any, Literal
from weakref import WeakKeyDictionary

from langchain_core.messages import AIMessage
from langgraph.errors import GraphInterrupt
from langgraph.prebuilt.tool_node import ToolCallRequest

from whyso.kb.tables.nested import fields_of
from whyso.tools.actions.effects import Effects
from whyso.tools.private_api import GraphTask

# Polled, since the end of another task sends no signal that both threads and coroutines can wait for.
_SHORTEST_SLEEP, _LONGEST_SLEEP = 0.0005, 0.02
# Giving up is safe: an earlier call that has not ended has no `ok`, and one that has not begun will see this one.
_SECONDS_TO_ARRIVE, _SECONDS_TO_END = 5, 600


@dataclass
class CallProgress:
    """How far one call of the turn has got."""

    stage: Literal["undecided", "running", "paused", "ended"] = "undecided"
    reads_history: bool = False
    attempts: int = 0
    # A person's answer for each name and arguments, so that a retry does not ask again.
    answers: dict[str, bool] = field(default_factory=dict)


_progress: WeakKeyDictionary[Any, dict[str, dict[str, CallProgress]]] = WeakKeyDictionary()
_lock = threading.Lock()


class Turn:
    """One call's place in its turn. `create_agent` runs each call as a task, and a `ToolNode` may run all in one."""

    def __init__(self, task: GraphTask, request: ToolCallRequest) -> None:
        sent, call_id = _calls_sent(task.input), request.runtime.tool_call_id
        self.messages = _messages_in(request.state)
        calls = sent or next((each.tool_calls for each in reversed(self.messages) if isinstance(each, AIMessage)), [])
        same = [at for at, call in enumerate(calls) if call is request.tool_call]
        same += [at for at, call in enumerate(calls) if call.get("id") == call_id]
        earlier = calls[: next(iter(same), 0)]
        self.task, self.shares_its_task = task, len(sent) != 1
        # It tells a task's calls apart, even if a model repeats an id or a node runs several turns.
        self.position = f"{len(earlier)} {call_id}"
        self._earlier_calls = [f"{at} {call.get('id')}" for at, call in enumerate(earlier)]
        self.earlier_tasks = task.earlier_tasks() if sent else []
        with _lock:
            self._tasks = _progress.setdefault(task.run, {})
            self.progress = self._tasks.setdefault(task.id, {}).setdefault(self.position, CallProgress())
        self.progress.stage = "undecided"

    async def wait(self, effects: Effects, *, for_own_task: bool = False) -> None:
        """Wait for the earlier calls. With `for_own_task`, wait until those that an interrupt would cut off end."""
        start, sleep = monotonic(), _SHORTEST_SLEEP
        while (waited := monotonic() - start) < _SECONDS_TO_END and (
            any(map(self._waits_for_task, self.earlier_tasks)) or self._waits_within_task(waited, for_own_task)
        ):
            await effects.sleep(sleep)
            sleep = min(2 * sleep, _LONGEST_SLEEP)

    def _waits_for_task(self, task_id: str) -> bool:
        state, calls = self.task.state_of(task_id), list(self._tasks.get(task_id, {}).values())
        if state == "ended":
            return False
        order_matters = self.progress.reads_history or any(each.reads_history for each in calls)
        if state == "paused" and order_matters:
            raise GraphInterrupt
        is_decided = bool(calls) and all(each.stage in ("running", "ended") for each in calls)
        return state == "running" and (self.progress.reads_history or not is_decided)

    def _waits_within_task(self, waited: float, until_ended: bool) -> bool:
        calls = self._tasks[self.task.id]
        stages = {calls[at].stage if at in calls else "absent" for at in self._earlier_calls}
        if "paused" in stages:
            raise GraphInterrupt
        return (
            "undecided" in stages
            or ("absent" in stages and waited < _SECONDS_TO_ARRIVE)
            or ("running" in stages and (until_ended or self.progress.reads_history))
        )


def _calls_sent(given: Any) -> list[Any]:
    """The calls in a task's input, if it was sent calls in place of the state."""
    if isinstance(given, list):
        return [each for each in given if isinstance(each, Mapping) and each.get("type") == "tool_call"]
    return [given["tool_call"]] if isinstance(given, Mapping) and "tool_call" in given and "__type" in given else []


def _messages_in(state: Any) -> list[Any]:
    """The list in a state that has the model's messages. The tool node's `messages_key` is not known here."""
    fields = {"messages": state} if isinstance(state, list) else fields_of(state)
    lists = [each for each in (fields.get("messages"), *fields.values()) if isinstance(each, list)]
    return next((each for each in lists if any(isinstance(m, AIMessage) for m in reversed(each))), [])
