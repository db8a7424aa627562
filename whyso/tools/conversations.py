"""Reads the tool calls, and their results, from recorded conversations.

It takes OpenAI's chat messages and Responses items, Anthropic's content blocks, and LangChain's messages as
`messages_to_dict`, `dumpd` or `model_dump` writes them.
"""

import json
import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from whyso.errors import WhysoError
from whyso.storage import Json

_BLANK = re.compile(r"\s*")
_EXAMPLE = '{"id": 1, "messages": [{"role": "assistant", "tool_calls": [...]}, ...]}'
# Where a log keeps its messages: a chat request or a graph's state, or a request and reply of the Responses API.
_MESSAGE_LISTS = ("messages", "input", "output", "items")


@dataclass
class RecordedCall:
    message: int
    """The position of its message in the conversation, from 0."""
    name: str
    args: Any
    """A dict, or else what was recorded in its place."""
    result: Any = None
    ok: bool | None = None
    """None if no result was recorded."""


@dataclass(frozen=True)
class LoggedConversation:
    id: Any
    calls: list[RecordedCall]
    context: Json


def read_conversations(text: str, source: str) -> list[LoggedConversation]:
    """Read JSON or JSON Lines that hold conversations, or the messages of a single one.

    Raises `WhysoError`, with the line, for anything else. No message is skipped, since it might hold a call.
    """
    values = list(_json_values(text, source))
    if len(values) == 1 and isinstance(values[0][1], list):
        values = [(f"{source}, item {number}", each) for number, each in enumerate(values[0][1], 1)]
    if not values:
        raise WhysoError(f"{source} has no conversations. Write one on each line: {_EXAMPLE}")
    if _is_message(values[0][1]):
        return [LoggedConversation(1, _calls(values), {})]
    return [_conversation(value, number, place) for number, (place, value) in enumerate(values, 1)]


def _json_values(text: str, source: str) -> Iterator[tuple[str, Any]]:
    """Yield each of the JSON values that follow one another in the text, with its place."""
    text = text.replace("\r\n", "\n").replace("\r", "\n")
    decoder, line, counted, end = json.JSONDecoder(), 1, 0, 0
    while (blank := _BLANK.match(text, end)) and (start := blank.end()) < len(text):
        line, counted = line + text.count("\n", counted, start), start
        try:
            value, end = decoder.raw_decode(text, start)
        except (ValueError, RecursionError) as error:
            raise WhysoError(f"{source}:{line}: this is not JSON ({error}). Correct or remove it") from None
        yield f"{source}:{line}", value


def _is_message(value: Any) -> bool:
    return isinstance(value, dict) and "messages" not in value and bool(value.keys() & {"role", "type"})


def _conversation(value: Any, number: int, place: str) -> LoggedConversation:
    record = value if isinstance(value, dict) else {"messages": value}
    if not (lists := [record[key] for key in _MESSAGE_LISTS if isinstance(record.get(key), list)]):
        raise WhysoError(f"{place}: this has no list of messages. Write a conversation as {_EXAMPLE}")
    if not isinstance(context := record.get("context") or {}, dict):
        raise WhysoError(f'{place}: "context" must be an object, such as {{"user": "ann"}}')
    messages = [
        (f"{place}, message {position}", each) for position, each in enumerate(m for some in lists for m in some)
    ]
    return LoggedConversation(record.get("id", number), _calls(messages), context)


def _calls(messages: list[tuple[str, Any]]) -> list[RecordedCall]:
    calls: list[RecordedCall] = []
    # Some models use one id again and again, so a result goes to the first call with its id in the latest such message.
    waiting: dict[str, list[RecordedCall]] = {}
    for position, (place, written) in enumerate(messages):
        if not _is_message(written):
            raise WhysoError(f'{place}: this is not a message. It needs a "role" or a "type"')
        message = _unwrapped(written)
        for request in _requests(message, place):
            function = request["function"] if isinstance(request.get("function"), dict) else request
            arguments: Any = next((function[key] for key in ("args", "arguments", "input") if key in function), {})
            calls.append(call := RecordedCall(position, str(function.get("name") or ""), _arguments(arguments)))
            key = str(request.get("call_id") or request.get("id") or call.name)
            waiting[key] = [*(each for each in waiting.get(key, ()) if each.message == position), call]
        for key, content, has_failed in _replies(message):
            if waiting.get(key):
                call = waiting[key].pop(0)
                call.result, call.ok = result_of(content), not has_failed
    return calls


def _unwrapped(message: Json) -> Json:
    """Return a message's own fields, which `dumpd` keeps under `kwargs` and `messages_to_dict` under `data`."""
    inner = message.get("kwargs" if "lc" in message else "data")
    return {"type": message.get("type")} | inner if isinstance(inner, dict) else message


def _blocks(message: Json, kind: str) -> list[Json]:
    content = message.get("content")
    return (
        [each for each in content if isinstance(each, dict) and each.get("type") == kind]
        if isinstance(content, list)
        else []
    )


def _requests(message: Json, place: str) -> list[Json]:
    if message.get("type") in ("function_call", "custom_tool_call", "mcp_call"):
        return [message]
    lists = [message.get(key) or [] for key in ("tool_calls", "invalid_tool_calls")]
    if not all(isinstance(some, list) and all(isinstance(each, dict) for each in some) for some in lists):
        raise WhysoError(f'{place}: "tool_calls" must be a list of objects')
    # LangChain keeps the provider's own form of a call beside its own, so these count only where it has none.
    single = [message["function_call"]] if isinstance(message.get("function_call"), dict) else []
    extra = message.get("additional_kwargs")
    provided = _requests(extra, place) if isinstance(extra, dict) else []
    return [*lists[0], *lists[1]] or single or _blocks(message, "tool_use") or provided


def _replies(message: Json) -> Iterator[tuple[str, Any, bool]]:
    """Yield the id of each call that the message answers, with the result and whether the tool reported failure."""
    has_failed = message.get("status") in ("error", "failed") or bool(message.get("is_error") or message.get("error"))
    if "tool_call_id" in message or "function" in (message.get("role"), message.get("type")):
        yield str(message.get("tool_call_id") or message.get("name")), message.get("content"), has_failed
    elif "output" in message:
        yield str(message.get("call_id") or message.get("id")), message["output"], has_failed
    for block in _blocks(message, "tool_result"):
        yield str(block.get("tool_use_id")), block.get("content"), bool(block.get("is_error"))


def _arguments(recorded: Any) -> Any:
    try:
        return json.loads(recorded or "{}") if isinstance(recorded, str) else recorded
    except (ValueError, RecursionError):
        return recorded


def result_of(content: Any) -> Any:
    """Return the text of a result that is a list of text blocks, and any other result as it is."""
    if not (isinstance(content, list) and content):
        return content
    is_text = all(isinstance(each, dict) and each.keys() >= {"type", "text"} for each in content)
    return "\n".join(str(each["text"]) for each in content) if is_text else content
