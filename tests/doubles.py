"""The stand-ins for models that all tests share. Each says what its test tells it to.

ScriptedSampler      a `Sampler`, which is how Whyso sees every chat model
ScriptedChatModel    a LangChain chat model, such as an agent's
ScriptedEntailment   an entailment model
Loopback             a provider's server on 127.0.0.1
"""

import json
import re
from dataclasses import dataclass
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from itertools import chain, cycle
from random import Random
from threading import Event, Lock, Thread
from typing import Any

from langchain_core.language_models import BaseChatModel
from langchain_core.messages import AIMessage, AIMessageChunk
from langchain_core.outputs import ChatGeneration, ChatGenerationChunk, ChatResult
from pydantic import Field
from rapidfuzz import fuzz, process

from whyso.bridging.entailment import Judgement
from whyso.deadline import Deadline
from whyso.models.sampling import Reply, Request, Sample, Usage


@dataclass
class Draw:
    """The sample that a script is asked for. `rng` is seeded by the request, as a real sampler's is."""

    request: Request
    index: int
    rng: Random
    deadline: Deadline


def never(*_):
    raise AssertionError("this model was not to be asked")


def raising(error):
    def script(*_):
        raise error

    return script


class ScriptedSampler:
    """`script(question, draw)` gives one sample, as text or a `Sample`. The question is the prompt's last message.

    A prompt costs 100 tokens, and a sample 10.
    """

    def __init__(self, script=never, name="scripted"):
        self.script, self.name, self.requests = script, name, []

    @property
    def questions(self):
        return [request.messages[-1][1] for request in self.requests]

    def sample(self, requests, deadline):
        deadline.check()
        self.requests += requests
        return [self._reply(request, deadline) for request in requests]

    async def asample(self, requests, deadline):
        return self.sample(requests, deadline)

    def _reply(self, request, deadline):
        question, rng = request.messages[-1][1], Random(request.seed)
        drawn = [self.script(question, Draw(request, index, rng, deadline)) for index in range(request.n)]
        samples = tuple(each if isinstance(each, Sample) else Sample(request.before_stop(each)) for each in drawn)
        return Reply(samples, Usage(100, 10 * request.n))


def always(reply, name="scripted"):
    return ScriptedSampler(lambda *_: reply, name)


def in_turn(*replies):
    """A sampler that gives its replies in turn, and then the last one again."""
    remaining = chain(replies, cycle(replies[-1:]))
    return ScriptedSampler(lambda *_: next(remaining))


class ScriptedChatModel(BaseChatModel):
    """`script(text of the last message)` gives a text or an `AIMessage`. It streams word by word."""

    script: Any
    prompts: list = Field(default_factory=list)

    @property
    def _llm_type(self):
        return "scripted"

    def bind_tools(self, tools, **kwargs):
        return self

    def _reply(self, messages):
        self.prompts.append(messages)
        reply = self.script(messages[-1].text)
        return AIMessage(reply) if isinstance(reply, str) else reply.model_copy()

    def _generate(self, messages, stop=None, run_manager=None, **kwargs):
        return ChatResult(generations=[ChatGeneration(message=self._reply(messages))])

    def _stream(self, messages, stop=None, run_manager=None, **kwargs):
        reply = self._reply(messages)
        for word in re.findall(r"\S+\s*", reply.text):
            yield ChatGenerationChunk(message=AIMessageChunk(word))
        calls = [each | {"args": json.dumps(each["args"]), "index": 0} for each in reply.tool_calls]
        yield ChatGenerationChunk(message=AIMessageChunk("", tool_call_chunks=calls, chunk_position="last"))


class ScriptedEntailment:
    """Believes `(words of the first sentence, words of the second)` with the given score, and nothing else.

    It knows that `opposites` exclude each other. It merely calls `unrelated` ones contradictory, as models do.
    `judge(first, second)` replaces those beliefs, and `nearest(sentence, candidates)` the order by spelling.
    """

    name = "scripted"

    def __init__(self, entails=(), opposites=(), unrelated=(), *, judge=None, nearest=None):
        self.entails = dict(entails)
        self.opposites = {pair: 0.99 for each in opposites for pair in (each, each[::-1])}
        self.contradicts = self.opposites | {pair: 0.99 for each in unrelated for pair in (each, each[::-1])}
        self._judge, self._nearest = judge or self._believe, nearest or _by_spelling
        self.calls = []

    @property
    def asked(self):
        return [pair for pairs in self.calls for pair in pairs]

    def judge(self, pairs, deadline):
        self.deadline = deadline
        deadline.check()
        self.calls.append(list(pairs))
        return [self._judge(first, second) for first, second in pairs]

    def nearest(self, sentence, candidates, most, deadline):
        return self._nearest(sentence, candidates)[:most]

    def _believe(self, first, second):
        def score(beliefs):
            found = (score for (one, other), score in beliefs.items() if one in first and other in second)
            return max(found, default=0.0)

        if " not " in second:
            return Judgement(score(self.opposites), 0.0)
        return Judgement(score(self.entails), score(self.contradicts))


def _by_spelling(sentence, candidates):
    return [index for *_, index in process.extract(sentence, candidates, scorer=fuzz.ratio, limit=None)]


def in_order(sentence, candidates):
    return list(range(len(candidates)))


KEY = "sk-loopback-0123456789"
PROMPT_TOKENS = 10


@dataclass
class CutOff:
    text: str


@dataclass
class Failure:
    status: int
    message: str = "refused"
    param: str | None = None


@dataclass
class ToolCall:
    name: str
    arguments: dict


RATE_LIMIT = Failure(429, "slow down")


class Loopback:
    """`answer(body, number)` gives a text, None, a CutOff, a ToolCall or a Failure. Requests count from 0.

    Like Ollama, it ignores `n` unless `honours_n` is set.
    """

    def __init__(self, answer, *, honours_n=False):
        self.answer, self.honours_n = answer, honours_n
        self.bodies = []
        self.most_at_once = 0
        self.closed = Event()
        self._open = 0
        self._lock = Lock()
        self._server = _Server(("127.0.0.1", 0), _Handler)
        self._server.loopback = self
        self.url = f"http://127.0.0.1:{self._server.server_port}/v1"

    def __enter__(self):
        Thread(target=self._server.serve_forever, args=(0.01,), daemon=True).start()
        return self

    def __exit__(self, *_):
        self.closed.set()
        self._server.shutdown()
        self._server.server_close()

    def chat_model(self, **settings):
        # Importing a provider takes a second or more, which most tests need not pay.
        from langchain_openai import ChatOpenAI

        return ChatOpenAI(model="loopback", base_url=self.url, api_key=KEY, max_retries=0, **settings)

    def respond(self, body):
        with self._lock:
            number = len(self.bodies)
            self.bodies.append(body)
            self._open += 1
            self.most_at_once = max(self.most_at_once, self._open)
        answer = self.answer(body, number)
        with self._lock:
            self._open -= 1
        if isinstance(answer, Failure):
            return answer.status, {"error": {"message": answer.message, "param": answer.param}}
        text, reason = (answer.text, "length") if isinstance(answer, CutOff) else (answer, "stop")
        calls = {}
        if isinstance(answer, ToolCall):
            function = {"name": answer.name, "arguments": json.dumps(answer.arguments)}
            text, calls = "", {"tool_calls": [{"id": f"call-{number}", "type": "function", "function": function}]}
        count = body.get("n", 1) if self.honours_n else 1
        written = count * len((text or "").split())
        return 200, {
            "id": f"reply-{number}",
            "object": "chat.completion",
            "model": body["model"],
            "choices": [
                {"index": index, "message": {"role": "assistant", "content": text, **calls}, "finish_reason": reason}
                for index in range(count)
            ],
            "usage": {
                "prompt_tokens": PROMPT_TOKENS,
                "completion_tokens": written,
                "total_tokens": PROMPT_TOKENS + written,
            },
        }


class _Server(ThreadingHTTPServer):
    request_queue_size = 64


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        status, reply = self.server.loopback.respond(body)
        if self.server.loopback.closed.is_set():
            return
        payload = json.dumps(reply).encode()
        self.send_response(status)
        self.send_header("Content-Type", "application/json")
        self.send_header("Content-Length", str(len(payload)))
        self.send_header("Retry-After", "0")
        self.end_headers()
        self.wfile.write(payload)

    def log_message(self, *_):
        pass
