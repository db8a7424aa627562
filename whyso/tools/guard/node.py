"""The guard around the node of a custom graph that writes the reply.

A node that came after that one would be too late: the draft would be in the stream and the checkpoint.
"""

from collections.abc import Mapping
from copy import copy
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

from langchain_core.messages import AIMessage, BaseMessage, ChatMessage, convert_to_messages, convert_to_openai_messages
from langchain_core.runnables import Runnable, RunnableLambda
from langgraph.types import Command

from whyso.errors import WhysoError
from whyso.tools.guard.messages import messages_in
from whyso.tools.guard.review import Delivery
from whyso.tools.private_api import as_node_runnable, is_chat_model


class Written(NamedTuple):
    """What the host's node returned."""

    output: Any
    repeated: list[Any]
    """The part of the conversation that the node returned beside its addition."""


@dataclass(frozen=True)
class HostNode:
    """The host's node, and how to take its reply out of an update and put another in."""

    runnable: Runnable[Any, Any]
    key: str

    @classmethod
    def of(cls, node: Any, key: str) -> "HostNode":
        """Wrap a chat model, function or runnable whose messages are under `key` in the state."""
        if is_chat_model(node):
            node = RunnableLambda(lambda state: messages_in(state, key)) | node
        if not (isinstance(node, Runnable) or callable(node)):
            raise WhysoError("give node() the chat model, function or runnable that writes the reply")
        return cls(as_node_runnable(node), key)

    def shown(self, state: Any, feedback: list[BaseMessage]) -> list[Any]:
        """Return the conversation plus the guard's feedback, as dictionaries if that is how the graph keeps it."""
        messages = [*self._own(state), *feedback]
        if not any(isinstance(each, Mapping) for each in messages):
            return messages
        return [convert_to_openai_messages(each) if isinstance(each, BaseMessage) else each for each in messages]

    def state_with(self, state: Any, shown: list[Any]) -> Any:
        """Copy the state with these messages, so that a node which appends to its list leaves no draft in
        the graph's.
        """
        if isinstance(state, Mapping):
            return {**state, self.key: list(shown)}
        changed = copy(state)
        object.__setattr__(changed, self.key, list(shown))
        return changed

    def _own(self, state: Any) -> Any:
        """Return the state's list of messages as the graph keeps it."""
        return state[self.key] if isinstance(state, Mapping) else getattr(state, self.key)

    def read(self, output: Any, state: Any, shown: list[Any]) -> tuple[Written, list[BaseMessage]]:
        """Separate the node's new messages from the conversation, which it may have returned too.

        The guard's feedback is dropped. Raises `WhysoError` if the node's addition is not an assistant's reply.
        """
        if isinstance(output, BaseMessage):
            output = {self.key: [output]}
        own = self._own(state)
        hidden = {each.id for each in shown[len(own) :] if isinstance(each, BaseMessage)}
        repeated, added = [], []
        for item in self._returned(output):
            at = next((at for at, each in enumerate(shown) if _is_same(item, each)), None)
            if at is None and getattr(item, "id", None) not in hidden:
                added.append(item)
            elif at is not None and at < len(own):
                repeated.append(own[at])
        new = convert_to_messages(added)
        has_reply = any(isinstance(each, AIMessage) for each in new)
        if any(isinstance(each, str | ChatMessage) for each in added) or (new and not has_reply):
            raise WhysoError('the guarded node must give its reply as an AIMessage, or as ("assistant", text)')
        return Written(output, repeated), new

    def _returned(self, output: Any) -> list[Any]:
        """Return the messages in a node's output as a list."""
        if not (update := _update_in(output)):
            return []
        if not (isinstance(update, Mapping) and self.key in update):
            raise WhysoError(f"the guarded node must return its reply as {{{self.key!r}: [message]}}")
        return found if isinstance(found := update[self.key], list) else [found]

    def update(self, delivery: Delivery[Written]) -> Any:
        """Rebuild the node's output with the delivered messages in place of its own."""
        output, repeated = delivery.output
        if not (own := _update_in(output)):
            return output
        # Any other key may hold the words that were kept back, and so may the state that a `Send` carries.
        update = {**({} if delivery.keeps_words_back else own), self.key: [*repeated, *delivery.messages]}
        if not isinstance(output, Command):
            return update
        targets = output.goto if isinstance(output.goto, list | tuple) else [output.goto]
        goto = [each for each in targets if isinstance(each, str)] if delivery.withheld else output.goto
        return replace(output, update=update, goto=goto)


def _update_in(output: Any) -> Any:
    """Return the state update in a node's output, which may be a `Command`."""
    return output.update if isinstance(output, Command) else output


def _is_same(item: Any, other: Any) -> bool:
    """Tell whether two messages are one.

    Content is compared too, since a node can rewrite a message under its old id.
    """
    return item is other or (isinstance(item, BaseMessage) and item.id is not None and item == other)
