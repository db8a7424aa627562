"""The earlier calls that a conversation's messages show, and that the guard has no record of.

A host with no checkpointer passes the old messages to each new run, and a thread may be older than its guard. Messages
can be forged, so these calls can only restrict: a call must be allowed both with them and without them.
"""

from collections import Counter

from langchain_core.messages import AIMessage, ToolMessage

from whyso.actions.inputs import PastCall
from whyso.actions.refusal import BLOCKED
from whyso.tools.actions.ledger import Ledger, saved_form
from whyso.tools.actions.turns import Turn


def unrecorded_calls(turn: Turn, ledger: Ledger) -> list[PastCall]:
    """The calls of the turns before this one that the ledger lacks, oldest first."""
    own_tasks = {turn.task.id, *turn.earlier_tasks}
    places = {(each["task"], each["position"]) for each in ledger.records("call") if each["task"] not in own_tasks}
    # Some models use one id in every turn, so each record accounts for one call, the latest first.
    recorded = Counter(position.partition(" ")[2] for _, position in places)
    calls: list[PastCall] = []
    replies: dict[str, ToolMessage] = {}
    is_this_turn = True
    for message in reversed(turn.messages):
        if isinstance(message, ToolMessage):
            replies[message.tool_call_id] = message
        elif isinstance(message, AIMessage):
            for call in () if is_this_turn else reversed(message.tool_calls):
                recorded[call_id := str(call["id"])] -= 1
                # With a checkpointer, a call that has neither a record nor a reply was abandoned before it ran.
                if recorded[call_id] < 0 and (call_id in replies or not turn.task.checkpointer):
                    calls.append(PastCall(call["name"], saved_form(call["args"]), *_outcome(replies.get(call_id))))
            is_this_turn, replies = False, {}
    return calls[::-1]


def _outcome(reply: ToolMessage | None) -> tuple[str | None, bool | None]:
    """The `result` and `ok` of a call. A message that was stored in OpenAI's format has lost its status."""
    if reply is None:
        return None, None
    return str(reply.text), reply.status != "error" and not reply.text.startswith(BLOCKED)
