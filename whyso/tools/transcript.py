"""An agent's turn as text for people. A verdict is read from the tool's result, never from the model's words."""

import json
from collections.abc import Iterator, Sequence

from langchain_core.messages import AIMessage, BaseMessage, ToolCall, ToolMessage

from whyso.answers.display import describe_bindings
from whyso.logic.parser import parse_query
from whyso.logic.sentences import say
from whyso.models.replies import claims_proof, without_reasoning
from whyso.storage import Json
from whyso.tools.guard import REPORT_KEY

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
_GUARD_FINDINGS = {
    "not_refuted": "the KB refutes none of the claims that it read in the reply.",
    "unchecked": "the KB settles no claim in the reply.",
    "refuted": "the KB refutes the draft, so it was withheld.",
    "failed": "the draft could not be checked, so it was withheld.",
}


def answer_of(result: ToolMessage) -> Json | None:
    """Return the answer in a tool's result, or None for an error or a tool that gives no verdict."""
    return result.artifact if isinstance(result.artifact, dict) and "verdict" in result.artifact else None


def describe_call(call: ToolCall) -> str:
    """Show a tool call's name and arguments on one line."""
    arguments = (f"{name}: {_written(value)}" for name, value in call["args"].items() if value not in (None, []))
    return _line(f"{call['name']}  {'  '.join(arguments)}")


def _written(value: object) -> str:
    """Show an argument's value, with a list's items joined by semicolons."""
    if isinstance(value, list):
        return "; ".join(map(_written, value))
    return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)


def describe_step(turn: Sequence[BaseMessage]) -> Iterator[str]:
    """Yield the lines for a turn's latest message.

    Each starts with a label of ours, so no text can pass for a verdict.
    """
    message = turn[-1]
    if isinstance(message, ToolMessage):
        if answer := answer_of(message):
            yield from (f"[check] {_line(each)}" for each in _describe_answer(answer))
        elif message.status == "error":
            yield f"[error] {_line(message.text)}"
    elif isinstance(message, AIMessage):
        said = without_reasoning(message.text).strip()
        yield from (f"agent>  {line}" for line in said.splitlines())
        yield from (f"[call]  {describe_call(call)}" for call in message.tool_calls)
        if said and not message.tool_calls:
            yield from (f"[note]  {_line(each)}" for each in _notes(message, turn))


def _notes(reply: AIMessage, turn: Sequence[BaseMessage]) -> Iterator[str]:
    """Yield warnings about a final reply: it was cut off, claims too much, was stopped by the guard or was
    not checked.
    """
    if reply.response_metadata.get("finish_reason") == "length":
        yield "The reply was cut off at the model's length limit."
    answers = [answer for each in turn if isinstance(each, ToolMessage) and (answer := answer_of(each))]
    if claims_proof(reply.text) and not any(answer["verified"] for answer in answers):
        yield "Whatever the reply says, nothing in this turn was verified."
    if report := reply.response_metadata.get(REPORT_KEY):
        yield f"Guard: {_GUARD_FINDINGS[report['status']]}" + (f" {report['error']}" if report["error"] else "")
        yield from (f"Guard: {claim['correction']}" for claim in report["claims"] if "correction" in claim)
    elif not answers:
        yield "Nothing was checked for this reply."


def _describe_answer(answer: Json) -> Iterator[str]:
    """Yield the verdict with the checked claim in words, so that a reader can see whether that is what they asked."""
    claim = say(parse_query(answer["checked"])) if answer["checked"] else answer["query"]
    yield f"{answer['verdict'].upper()}: {_MEANINGS[answer['verdict']].format(claim)}"
    yield from (f"  assumed: {each.get('sentence') or each['statement']}" for each in answer["assumptions"])
    yield from (f"  {each}" for each in list(describe_bindings(answer))[:_MOST_LISTED])
    if more := len(answer["bindings"][_MOST_LISTED:]) + answer["more_bindings"]:
        yield f"  and {more:,} more"
    yield from (f"  conflict: {each['statement']}" for each in answer["conflict"][:_MOST_LISTED])
    if answer["missing"]:
        yield f"  missing: {'; '.join(answer['missing'])}"


def _line(text: str) -> str:
    """Put a text on one line, and cut it if it is long."""
    line = " ".join(text.splitlines())
    return line if len(line) <= _LONGEST_LINE else f"{line[:_LONGEST_LINE]} [cut]"
