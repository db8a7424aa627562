"""What the guard reads in chat messages, and what it writes on them."""

import json
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from itertools import takewhile
from typing import Any
from uuid import uuid4

from langchain_core.messages import AIMessage, BaseMessage, HumanMessage, ToolMessage, convert_to_messages

from whyso.errors import WhysoError
from whyso.storage import Json
from whyso.tools.private_api import survives_model_call

REPORT_KEY = "whyso_guard"
_EARLIER_MESSAGES = 4
_TEXT_TYPES = ("text", "output_text", "text-plain")


def messages_in(state: Any, key: str) -> list[BaseMessage]:
    """Return the state's messages as LangChain objects. Raise `WhysoError` if it has none under `key`."""
    found = state.get(key) if isinstance(state, Mapping) else getattr(state, key, None)
    if found is None:
        raise WhysoError(f"the graph's state has no {key!r}. Name its list of messages with messages_key=")
    return convert_to_messages(found)


def was_withheld(state: Any, messages_key: str = "messages") -> bool:
    """Tell whether the last message stands in for a reply that the guard kept back. Use it in a conditional edge.

    Args:
        state: The graph's state, as a mapping or an object.
        messages_key: The name of its list of messages.

    Returns:
        True if the reply was withheld or handed off.

    Raises:
        WhysoError: If the state has nothing under `messages_key`.
    """
    messages = messages_in(state, messages_key)
    return bool(messages) and _report_on(messages[-1]).get("action") in ("withheld", "handed_off")


def _report_on(message: BaseMessage) -> Json:
    """Return the guard's report on a message, or an empty dict."""
    report: Json = message.response_metadata.get(REPORT_KEY, {}) if isinstance(message, AIMessage) else {}
    return report


def retries_so_far(history: Sequence[BaseMessage]) -> int:
    """Count this turn's retries. The count is kept on the thread's messages, so it outlasts tool calls and restarts."""
    turn = takewhile(lambda message: not isinstance(message, HumanMessage), reversed(history))
    return max((_report_on(message).get("retries", 0) for message in turn), default=0)


def question_and_earlier(history: Sequence[BaseMessage]) -> tuple[str, str]:
    """Return the user's last message, and the few before it, to which "it" may refer."""
    said = [each for each in history if isinstance(each, HumanMessage | AIMessage) and each.text]
    while said and not isinstance(said[-1], HumanMessage):
        said.pop()
    texts = [str(each.text) for each in said[-_EARLIER_MESSAGES - 1 :]] or [""]
    return texts[-1], " ".join(texts[:-1])


def calls_tools(message: AIMessage, written: Sequence[BaseMessage]) -> bool:
    """Tell whether the message has a tool call that is still to be run.

    A call that arrives with its result does not count: that is how a structured response is delivered.
    """
    return len(_answered_calls(message, written)) < len(message.tool_calls)


def _answered_calls(message: AIMessage, written: Sequence[BaseMessage]) -> list[Any]:
    """Return the arguments of the message's tool calls that have a result in `written`."""
    answered = {each.tool_call_id for each in written if isinstance(each, ToolMessage)}
    return [call["args"] for call in message.tool_calls if call["id"] in answered]


def draft_of(message: AIMessage, written: Sequence[BaseMessage]) -> str:
    """Return the text to check: all text blocks, and a structured response as one line for each field."""
    texts = [each if isinstance(each, str) else each["text"] for each in _blocks(message) if _is_text(each)]
    text = " ".join(texts)
    with suppress(ValueError, RecursionError):
        # As pairs, since a dictionary would keep just one of two equal keys.
        decoded = json.loads("".join(texts), object_pairs_hook=lambda pairs: [{key: value} for key, value in pairs])
        text = "\n".join(_fields(decoded)) if isinstance(decoded, list) else text
    structured = _answered_calls(message, written) if message is _last_reply(written) else []
    return "\n".join([text, *_fields(structured)]).strip()


def _blocks(message: AIMessage) -> Sequence[Any]:
    return [message.content] if isinstance(message.content, str) else message.content


def _is_text(block: Any) -> bool:
    return isinstance(block, str) or (block.get("type") in _TEXT_TYPES and isinstance(block.get("text"), str))


def unread_blocks(message: AIMessage) -> list[str]:
    """List the types of the message's content that the guard does not read, such as `reasoning` or `image`."""
    return sorted({each["type"] for each in message.content_blocks if not _is_text(each)} - {"tool_call"})


def _last_reply(written: Sequence[BaseMessage]) -> BaseMessage | None:
    return next((each for each in reversed(written) if isinstance(each, AIMessage)), None)


def _fields(value: Any, name: str = "") -> Iterator[str]:
    """Flatten a JSON value into lines such as `- order total: 12`."""
    if isinstance(value, dict):
        for key, inner in value.items():
            yield from _fields(inner, f"{name} {key}".replace("_", " ").strip())
    elif isinstance(value, list):
        for inner in value:
            yield from _fields(inner, name)
    else:
        text = ("yes" if value else "no") if isinstance(value, bool) else "unknown" if value is None else value
        yield f"- {name}: {text}" if name else f"- {text}"


def without_text(message: AIMessage) -> AIMessage:
    """Copy a message without its text. Other blocks stay: providers refuse a tool call whose reasoning is gone."""
    kept = [block for block in _blocks(message) if not _is_text(block)]
    metadata = {key: value for key, value in message.response_metadata.items() if key != "logprobs"}
    return message.model_copy(update={"content": kept or "", "response_metadata": metadata})


def with_report(message: AIMessage, report: Json) -> AIMessage:
    """Copy a message with the report attached, and with a lasting id, so that LangGraph streams it only once."""
    is_lasting = message.id and survives_model_call(message.id)
    metadata = message.response_metadata | {REPORT_KEY: report}
    return message.model_copy(update={"id": message.id if is_lasting else str(uuid4()), "response_metadata": metadata})
