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

from whyso.tools.actions.effects import Effects
from whyso.tools.private_api import GraphTask

# Polled, since the end of another task sends no signal that both threads and coroutines can wait for.
_SHORTEST_SLEEP, _LONGEST_SLEEP = 0.0005, 0.02
# Giving up is safe: an earlier call that has not ended has no `ok`, and one that has not begun will see this one.
_SECONDS_TO_ARRIVE, _SECONDS_TO_END = 5, 600


@dataclass
class Progress:
    """How far one call of the turn has got."""

    stage: Literal["undecided", "running", "paused", "ended"] = "undecided"
    reads_history: bool = False
    attempts: int = 0
    # A person's answer for each name and arguments, so that a retry does not ask again.
    answers: dict[str, bool] = field(default_factory=dict)


_progress: WeakKeyDictionary[Any, dict[str, dict[int, Progress]]] = WeakKeyDictionary()
_lock = threading.Lock()


class Turn:
    """One call's place in its turn. `create_agent` runs each call as a task, and a `ToolNode` may run all in one."""

    def __init__(self, task: GraphTask, request: ToolCallRequest) -> None:
        self.task, calls = task, _calls_in(task.input)
        same = [at for at, call in enumerate(calls) if call is request.tool_call]
        same += [at for at, call in enumerate(calls) if call.get("id") == request.runtime.tool_call_id]
        self.position, self.shares_its_task = next(iter(same), 0), len(calls) > 1
        with _lock:
            self._tasks = _progress.setdefault(task.run, {})
            self.progress = self._tasks.setdefault(task.id, {}).setdefault(self.position, Progress())
        self.progress.stage = "undecided"

    async def wait(self, effects: Effects, *, for_own_task: bool = False) -> None:
        """Wait for the earlier calls. With `for_own_task`, wait until those that an interrupt would cut off end."""
        earlier, start, sleep = self.task.earlier_tasks(), monotonic(), _SHORTEST_SLEEP
        while (waited := monotonic() - start) < _SECONDS_TO_END and (
            any(map(self._waits_for_task, earlier)) or self._waits_within_task(waited, for_own_task)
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
        stages = {calls[at].stage if at in calls else "absent" for at in range(self.position)}
        if "paused" in stages:
            raise GraphInterrupt
        return (
            "undecided" in stages
            or ("absent" in stages and waited < _SECONDS_TO_ARRIVE)
            or ("running" in stages and (until_ended or self.progress.reads_history))
        )


def _calls_in(given: Any) -> list[Any]:
    """The calls that a tool node finds in its input."""
    if isinstance(given, list) and isinstance(given[-1], Mapping):
        return given
    if isinstance(given, Mapping) and "tool_call" in given and "__type" in given:
        return [given["tool_call"]]
    state = {"messages": given} if isinstance(given, list) else given if isinstance(given, Mapping) else vars(given)
    # The node's `messages_key` is not known here.
    lists = [each for each in (state.get("messages"), *state.values()) if isinstance(each, list)]
    return next((m.tool_calls for each in lists for m in reversed(each) if isinstance(m, AIMessage)), [])
