"""Tool calls as text, in the format that SmolLM3's chat template teaches (Qwen's and Hermes' too)."""

import json
import re
from collections.abc import Mapping, Sequence
from itertools import groupby
from typing import Any, TypeAlias

from langchain_core.messages import AIMessage, BaseMessage, ToolMessage

from whyso.models.sampling import Role, literally
from whyso.prompts.loader import load_prompt
from whyso.prompts.prompt import as_data

Function: TypeAlias = Mapping[str, Any]
"""A tool's `name`, `description` and `parameters`."""

NAME_KEY = '"name":'
CALL_START = f"<tool_call>\n{{{NAME_KEY}"
# The embedded model may write the tag as one special token, which its samples leave out, or end after the tag.
CALL_OPENING = re.compile(r"(?:<tool_call>|(?:<tool_call>|```(?:json)?)?\s*\{)\s*\Z")

_ROLES: dict[str, Role] = {"system": "system", "ai": "assistant", "AIMessageChunk": "assistant"}
_TEXT = r'([^"\\\x00-\x1f]|\\["\\/nt])*'
_SCALARS = {
    "integer": r"-?(0|[1-9][0-9]*)",
    "number": r"-?(0|[1-9][0-9]*)(\.[0-9]+)?",
    "boolean": "(true|false)",
    "null": "null",
}


def as_turns(messages: Sequence[BaseMessage], functions: Sequence[Function]) -> tuple[tuple[Role, str], ...]:
    """Convert LangChain messages to (role, text) turns.

    The tools follow the system prompt, and their results are user turns.
    """
    turns = [(_ROLES.get(message.type, "user"), _text(message)) for message in messages]
    if functions:
        tools = load_prompt("tool_calling").render(tools="\n".join(map(_json, functions)))[-1][1]
        turns.insert(1 if turns and turns[0][0] == "system" else 0, ("system", tools))
    # Some templates refuse two turns in a row by one role.
    return tuple((role, "\n\n".join(text for _, text in own)) for role, own in groupby(turns, lambda turn: turn[0]))


def _text(message: BaseMessage) -> str:
    """Return a message as text, with its tool calls or tool result in their tags."""
    text = as_data(message.text)
    if isinstance(message, ToolMessage):
        return f"<tool_response>\n{text}\n</tool_response>"
    calls = message.tool_calls if isinstance(message, AIMessage) else []
    written = (as_data(_json({"name": call["name"], "arguments": call["args"]})) for call in calls)
    return "\n".join(filter(None, [text, *(f"<tool_call>\n{call}\n</tool_call>" for call in written)]))


def _json(value: object) -> str:
    return json.dumps(value, ensure_ascii=False)


def call_pattern(functions: Sequence[Function], formats: Mapping[str, str]) -> str | None:
    """Return a regular expression for what may follow `CALL_START`: a valid call of one of the functions.

    Returns None if a tool takes what no regular expression describes, such as any object.
    """
    try:
        calls = [
            f'{_literal_pattern(each["name"])}, "arguments": {_object_pattern(each["parameters"], formats)}'
            for each in functions
        ]
    except KeyError:
        return None
    return rf" ({'|'.join(calls)})\}}"


def _literal_pattern(value: object) -> str:
    return literally(_json(value))


def _value_pattern(schema: Mapping[str, Any], text: str = _TEXT) -> str:
    """Return a regular expression for the JSON values that fit a schema. `text` is the one for a string's content."""
    if "enum" in schema:
        return f"({'|'.join(map(_literal_pattern, schema['enum']))})"
    if "anyOf" in schema:
        return f"({'|'.join(_value_pattern(each, text) for each in schema['anyOf'])})"
    match kind := schema["type"]:
        case list():
            return _value_pattern({"anyOf": [{**schema, "type": each} for each in kind]}, text)
        case "array":
            item = _value_pattern(schema["items"], text)
            return rf"\[({item}(, {item})*)?\]"
        case "object":
            return _object_pattern(schema, {})
        case "string":
            return f'"({text})"'
    return _SCALARS[kind]


def _object_pattern(schema: Mapping[str, Any], formats: Mapping[str, str]) -> str:
    """Return a regular expression for a JSON object: its required keys in order, then any of the others in order."""
    pairs = {
        name: f"{_literal_pattern(name)}: {_value_pattern(each, formats.get(name, _TEXT))}"
        for name, each in schema["properties"].items()
    }
    required = [pairs.pop(name) for name in schema.get("required", ())]
    optional = list(pairs.values())
    if required:
        return rf"\{{{', '.join(required)}{_optional_pairs_pattern(optional)}\}}"
    starts = (first + _optional_pairs_pattern(optional[index + 1 :]) for index, first in enumerate(optional))
    return rf"\{{({'|'.join(starts)})?\}}" if optional else r"\{\}"


def _optional_pairs_pattern(pairs: list[str]) -> str:
    return "".join(f"(, {pair})?" for pair in pairs)


def read_call(text: str) -> tuple[str, dict[str, Any]] | None:
    """Return the name and arguments of the tool call that the text starts with, or None if it is not whole JSON."""
    if not text.startswith(f"{{{NAME_KEY}"):
        return None
    try:
        call, _ = json.JSONDecoder().raw_decode(text)
    except (ValueError, RecursionError):
        return None
    name, arguments = call["name"], call.get("arguments", {})
    return (name, arguments) if isinstance(name, str) and isinstance(arguments, dict) else None
