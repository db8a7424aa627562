"""The guard around the node of a custom graph that writes the reply.

A node that came after that one would be too late: the draft would be in the stream and the checkpoint.
"""

from collections.abc import Mapping, Sequence
from copy import copy
from dataclasses import dataclass, replace
from typing import Any

from langchain_core.language_models import BaseChatModel
from langchain_core.messages import BaseMessage, convert_to_messages
from langchain_core.runnables import Runnable, RunnableBinding, RunnableLambda
from langgraph._internal._runnable import coerce_to_runnable
from langgraph.types import Command

from whyso.errors import WhysoError
from whyso.tools.guard.messages import messages_in
from whyso.tools.guard.review import Outcome


@dataclass(frozen=True)
class Writer:
    """The host's node, and how to take its reply out of an update and put another in."""

    runnable: Runnable[Any, Any]
    key: str

    @classmethod
    def of(cls, node: Any, key: str) -> "Writer":
        if isinstance(node.bound if isinstance(node, RunnableBinding) else node, BaseChatModel):
            node = RunnableLambda(lambda state: messages_in(state, key)) | node | (lambda reply: {key: [reply]})
        if not (isinstance(node, Runnable) or callable(node)):
            raise WhysoError("give node() the chat model, function or runnable that writes the reply")
        return cls(coerce_to_runnable(node, name=None, trace=False), key)

    def state_with(self, state: Any, feedback: list[BaseMessage]) -> Any:
        """A copy, so that a node which appends to its list leaves no draft in the graph's."""
        messages = [*self._field(state), *feedback]
        if isinstance(state, Mapping):
            return {**state, self.key: messages}
        changed = copy(state)
        object.__setattr__(changed, self.key, messages)
        return changed

    def _field(self, state: Any) -> Any:
        return state[self.key] if isinstance(state, Mapping) else getattr(state, self.key)

    def new_messages(
        self, output: Any, history: Sequence[BaseMessage], feedback: list[BaseMessage]
    ) -> list[BaseMessage]:
        """A node may return the whole conversation, or only its addition."""
        hidden = {each.id for each in feedback}
        return [each for each in self._returned(output) if each.id not in hidden and not _is_among(each, history)]

    def _returned(self, output: Any) -> list[BaseMessage]:
        update = output.update if isinstance(output, Command) else output
        if not update:
            return []
        if not (isinstance(update, Mapping) and self.key in update):
            raise WhysoError(f"the guarded node must return its reply as {{{self.key!r}: [message]}}")
        return convert_to_messages(found if isinstance(found := update[self.key], list) else [found])

    def update(self, outcome: Outcome[Any], history: Sequence[BaseMessage]) -> Any:
        output = outcome.output
        if not (returned := self._returned(output)):
            return output
        others = {} if outcome.withheld else output.update if isinstance(output, Command) else output
        update = {
            **(others or {}),
            self.key: [*(each for each in returned if _is_among(each, history)), *outcome.messages],
        }
        if not isinstance(output, Command):
            return update
        # A `Send` carries state of its own, which may hold the draft.
        targets = output.goto if isinstance(output.goto, list | tuple) else [output.goto]
        goto = [each for each in targets if isinstance(each, str)] if outcome.withheld else output.goto
        return replace(output, update=update, goto=goto)


def _is_among(message: BaseMessage, others: Sequence[BaseMessage]) -> bool:
    """By content too, since a node can rewrite a message under its old id."""
    return any(message is other or (message.id is not None and message == other) for other in others)
