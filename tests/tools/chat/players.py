"""Models that play the agent's part from a script."""

import json

from tests.models.loopback import Loopback
from whyso.models.sampling import Reply, Sample, Usage
from whyso.models.tool_calls import CALL_START

KB = """\
beagle(Pip)
beagle(x) -> dog(x)
dog(x) -> ~cat(x)
dog(x) & "is on a lead"(x) -> "may enter"(x)
"""


def call(claim, *given, name="verify_claim"):
    return {"name": name, "arguments": {"claim": claim} | ({"given": list(given)} if given else {})}


class Player:
    """A sampler. `script` maps how the last turn starts to a reply, a call or an exception."""

    name = "player"

    def __init__(self, script):
        self.script, self.requests = script, []

    def sample(self, requests, deadline):
        return [Reply((Sample(self._text(request)),), Usage(100, 10)) for request in requests]

    async def asample(self, requests, deadline):
        return self.sample(requests, deadline)

    def _text(self, request):
        self.requests.append(request)
        move = next_move(self.script, request.messages[-1][1])
        if isinstance(move, BaseException):
            raise move
        if isinstance(move, str):
            return move
        written = f"<tool_call>\n{json.dumps(move)}\n</tool_call>"
        return written.removeprefix(CALL_START) if request.prefill else request.before_stop(written)


def last_words(text):
    """Without what the prompt puts before a question, or the tag around a result."""
    return text.rpartition("\nQuestion: ")[2].removeprefix("<tool_response>\n")


def next_move(script, last):
    return next(move for start, move in script.items() if last_words(last).startswith(start))


class ToolServer(Loopback):
    """The same script, played with OpenAI's tool calls."""

    def __init__(self, script):
        super().__init__(lambda body, number: "" if isinstance(move := self._move(body), dict) else move)
        self.script = script

    def _move(self, body):
        return next_move(self.script, body["messages"][-1]["content"])

    def respond(self, body):
        status, reply = super().respond(body)
        if isinstance(move := self._move(body), dict):
            function = {"name": move["name"], "arguments": json.dumps(move["arguments"])}
            reply["choices"][0]["message"]["tool_calls"] = [
                {"id": reply["id"], "type": "function", "function": function}
            ]
        return status, reply
