"""Asks a person about a repair. Only a reply that names the rule approves it, and only a plain no declines."""

from collections.abc import Callable, Mapping
from typing import Any

from whyso.storage import Json

# Not "reject": of a proposal to reject a rule, that could be a yes.
_NO = ("no", "n", "false", "decline", "deny", "cancel")
_HOW = 'Resume with the value of "to_approve" to save this, or with "no".'
_UNCLEAR = "Nothing was decided: a yes must name its rule, so that it cannot approve another."


def why_not_approved(request: Json, ask: Callable[[Json], Any] | None) -> str | None:
    """In words for the agent. Parallel calls in one node may be handed each other's replies."""
    if ask is None:
        return "no person can be asked here. Do not propose it again"
    request = request | {"how": _HOW}
    while (reply := ask(request)) != request["to_approve"]:
        answer = reply.get("approve") if isinstance(reply, Mapping) else reply
        if str(answer).strip().lower() in _NO:
            return "the person declined it. Do not propose it again"
        if isinstance(reply, Mapping) and str(answer).startswith(("accept ", "reject ")):
            return "the person's reply was about another proposal. Propose one rule at a time"
        request = request | {"error": _UNCLEAR}
    return None
