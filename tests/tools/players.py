"""Models that play the agent's part from a script."""

import json

from tests.doubles import Loopback, ScriptedSampler, ToolCall
from whyso.models.tool_calls import CALL_START

KB = """\
beagle(Pip)
beagle(x) -> dog(x)
dog(x) -> ~cat(x)
dog(x) & "is on a lead"(x) -> "may enter"(x)
"""


def call(claim, *given, name="verify_claim"):
    return {"name": name, "arguments": {"claim": claim} | ({"given": list(given)} if given else {})}


def playing(script):
    """A sampler. `script` maps how the last turn starts to a reply, a call or an exception."""

    def play(last, draw):
        move = next_move(script, last)
        if isinstance(move, BaseException):
            raise move
        if isinstance(move, str):
            return move
        written = f"<tool_call>\n{json.dumps(move)}\n</tool_call>"
        return written.removeprefix(CALL_START) if draw.request.prefill else written

    return ScriptedSampler(play, "player")


def last_words(text):
    """Without what the prompt puts before a question, or the tag around a result."""
    return text.rpartition("\nQuestion: ")[2].removeprefix("<tool_response>\n")


def next_move(script, last):
    return next(move for start, move in script.items() if last_words(last).startswith(start))


def tool_server(script):
    """The same script, played with OpenAI's tool calls."""

    def play(body, _):
        move = next_move(script, body["messages"][-1]["content"])
        return ToolCall(**move) if isinstance(move, dict) else move

    return Loopback(play)
