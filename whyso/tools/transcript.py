"""An agent's tool calls as text for people. A verdict is read from the tool's result, never from the model's words."""

import json
from collections.abc import Iterator

from langchain_core.messages import ToolCall, ToolMessage

from whyso.logic.english import say
from whyso.logic.parser import parse_query
from whyso.prover.display import describe_binding
from whyso.prover.report import Json

_LONGEST_LINE, _MOST_LISTED = 300, 12
_MEANINGS = {
    "proved": "the KB proves that {}",
    "refuted": "the KB rules out that {}",
    "likely": "not verified, and true only on the assumptions below: {}",
    "unlikely": "not verified, and false only on the assumptions below: {}",
    "unknown": "the KB does not settle whether {}",
    "inconsistent": "statements conflict over whether {}",
    "timeout": "time ran out before it was settled whether {}",
}


def answer_of(result: ToolMessage) -> Json | None:
    """None for an error, and for a tool that gives no verdict."""
    return result.artifact if isinstance(result.artifact, dict) and "verdict" in result.artifact else None


def describe_call(call: ToolCall) -> str:
    arguments = (f"{name}: {_written(value)}" for name, value in call["args"].items() if value not in (None, []))
    return _line(f"{call['name']}  {'  '.join(arguments)}")


def _written(value: object) -> str:
    if isinstance(value, list):
        return "; ".join(map(_written, value))
    return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)


def describe_result(result: ToolMessage) -> list[str]:
    """It says in words what was checked, so that a reader can see whether that is what they asked."""
    if answer := answer_of(result):
        return list(map(_line, _describe_answer(answer)))
    return [_line(result.text)] if result.status == "error" else []


def _describe_answer(answer: Json) -> Iterator[str]:
    claim = say(parse_query(answer["checked"])) if answer["checked"] else answer["query"]
    yield f"{answer['verdict'].upper()}: {_MEANINGS[answer['verdict']].format(claim)}"
    yield from (f"  assumed: {each['sentence']}" for each in answer["assumptions"])
    yield from (f"  {describe_binding(each)}" for each in answer["bindings"][:_MOST_LISTED])
    if more := len(answer["bindings"][_MOST_LISTED:]) + answer["more_bindings"]:
        yield f"  and {more:,} more"
    yield from (f"  conflict: {each['statement']}" for each in answer["conflict"][:_MOST_LISTED])
    if answer["missing"]:
        yield f"  missing: {'; '.join(answer['missing'])}"


def _line(text: str) -> str:
    """A model's text cannot start a line of its own, where it might pass for a verdict."""
    line = " ".join(text.splitlines())
    return line if len(line) <= _LONGEST_LINE else f"{line[:_LONGEST_LINE]} [cut]"
