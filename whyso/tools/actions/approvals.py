"""Asks a person to approve one call, through LangGraph's `interrupt`.

LangGraph hands a task its replies by their order alone. The ledger notes which call each question was about, so that
a reply never approves another call, or the same call with other arguments.
"""

from collections.abc import Mapping
from typing import Any

from langgraph.errors import GraphInterrupt

from whyso.storage import Json
from whyso.tools.actions.effects import Effects
from whyso.tools.actions.ledger import Ledger
from whyso.tools.actions.turns import Turn

_HOW = "Resume with true to run exactly this call. Anything else blocks it."


def is_approval(reply: Any) -> bool:
    """Whether the reply is a plain yes. One that also says something else, such as new arguments, is not."""
    match reply:
        case (
            {"decisions": [only], **rest}
            | {"approve": only, **rest}
            | {"approved": only, **rest}
            | {"type": only, **rest}
        ):
            return not rest and is_approval(only)
    return reply is True or (isinstance(reply, str) and reply.strip().lower() in ("yes", "approve"))


def questions_about(turn: Turn, ledger: Ledger, **fields: Any) -> list[Json]:
    """What was asked about this call before the graph was resumed."""
    return ledger.records("question", task=turn.task.id, position=turn.position, **fields)


async def is_approved(turn: Turn, ledger: Ledger, effects: Effects, call: str, question: Mapping[str, Any]) -> bool:
    """Pause until a person has answered. `call` is the name and arguments, as text."""
    task, answers = turn.task, turn.progress.answers
    await turn.wait(effects, for_own_task=True)
    while call not in answers:
        try:
            number, reply = task.interrupt({**question, "how": _HOW})
        except GraphInterrupt:
            place = {"task": task.id, "position": turn.position, "number": task.replies_so_far}
            record = {"kind": "question", "id": f"{task.id} {task.replies_so_far}", "call": call, **place}
            await ledger.add(effects, record | {"question": dict(question)})
            raise
        if questions_about(turn, ledger, number=number, call=call):
            answers[call] = is_approval(reply)
    return answers[call]
