"""The stand-ins for models that all tests share. Each says what its test tells it to.

ScriptedSampler      a `Sampler`, which is how Whyso sees every chat model
ScriptedChatModel    a LangChain chat model, such as an agent's
ScriptedEntailment   an entailment model
Loopback             a provider's server on 127.0.0.1
"""

import json
import re
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from itertools import chain, cycle
from random import Random
from threading import Event, Lock, Thread
from typing import Any

from langchain.chat_models import init_chat_model
from langchain_core.language_models import BaseChatModel
from langchain_core.messages import AIMessage, AIMessageChunk
from langchain_core.outputs import ChatGeneration, ChatGenerationChunk, ChatResult
from pydantic import Field
from rapidfuzz import fuzz, process

from whyso.deadline import Deadline
from whyso.models.sampling import Reply, Request, Sample, Usage
from whyso.prover.entailment import Judgement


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
# LangChain's name for each provider, and the settings that choose the API.
PROVIDERS = {
    "openai": ("openai", {}),
    "responses": ("openai", {"use_responses_api": True}),
    "anthropic": ("anthropic", {}),
    "gemini": ("google_genai", {}),
    "ollama": ("ollama", {}),
}


@dataclass
class CutOff:
    """`reason` replaces the provider's word for the length limit. `reasoning` tokens came before the text."""

    text: str
    reason: str | None = None
    reasoning: int = 0


@dataclass
class Refusal:
    text: str = "I cannot help with that."


@dataclass
class ToolCall:
    name: str
    arguments: dict


@dataclass
class Failure:
    status: int
    message: str = "refused"
    param: str | None = None
    code: str | None = None
    headers: dict = field(default_factory=lambda: {"Retry-After": "0"})
    details: tuple = ()


@dataclass
class Verbatim:
    """A whole response body."""

    body: dict


RATE_LIMIT = Failure(429, "slow down")


class Loopback:
    """Speaks OpenAI's two APIs, Anthropic's, Gemini's and Ollama's, by the path of each request.

    `answer(body, number)` gives a text, None or one of the classes above. Requests count from 0.
    Like many OpenAI-compatible servers, it ignores `n` unless `honours_n` is set.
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
        self.host = f"http://127.0.0.1:{self._server.server_port}"
        self.url = f"{self.host}/v1"

    def __enter__(self):
        Thread(target=self._server.serve_forever, args=(0.01,), daemon=True).start()
        return self

    def __exit__(self, *_):
        self.closed.set()
        self._server.shutdown()
        self._server.server_close()

    def chat_model(self, provider="openai", model="loopback", **settings):
        """The real LangChain model of one of `PROVIDERS`, aimed at this server."""
        name, own = PROVIDERS[provider]
        address = self.url if name == "openai" else self.host
        return init_chat_model(
            model, model_provider=name, base_url=address, api_key=KEY, max_retries=0, **own, **settings
        )

    def respond(self, path, body):
        """The status, headers and body of the response."""
        with self._lock:
            number = len(self.bodies)
            self.bodies.append(body)
            self._open += 1
            self.most_at_once = max(self.most_at_once, self._open)
        answer = self.answer(body, number)
        with self._lock:
            self._open -= 1
        write = next(write for ending, write in _APIS.items() if ending in path)
        if isinstance(answer, Failure):
            return answer.status, answer.headers, _error(answer, write)
        if isinstance(answer, Verbatim):
            return 200, {}, answer.body
        text = answer if isinstance(answer, str | None) else getattr(answer, "text", "")
        count = body.get("n", 1) if self.honours_n else 1
        reasoning = getattr(answer, "reasoning", 0)
        written = count * len((text or "").split()) + reasoning
        return 200, {}, write(_Turn(answer, text, f"id-{number}", body.get("model"), count, written, reasoning))


@dataclass
class _Turn:
    answer: Any
    text: str | None
    id: str
    model: str
    count: int
    written: int
    reasoning: int

    def is_a(self, kind):
        return isinstance(self.answer, kind)

    def ending(self, *, stop, length, refusal, call):
        if self.is_a(CutOff):
            return self.answer.reason or length
        return refusal if self.is_a(Refusal) else call if self.is_a(ToolCall) else stop


def _chat_completion(turn):
    message = {"role": "assistant", "content": turn.text}
    if turn.is_a(Refusal):
        message |= {"content": None, "refusal": turn.text}
    elif turn.is_a(ToolCall):
        function = {"name": turn.answer.name, "arguments": json.dumps(turn.answer.arguments)}
        message["tool_calls"] = [{"id": turn.id, "type": "function", "function": function}]
    reason = turn.ending(stop="stop", length="length", refusal="stop", call="tool_calls")
    return {
        "id": turn.id,
        "object": "chat.completion",
        "model": turn.model,
        "choices": [{"index": index, "message": message, "finish_reason": reason} for index in range(turn.count)],
        "usage": {
            "prompt_tokens": PROMPT_TOKENS,
            "completion_tokens": turn.written,
            "total_tokens": PROMPT_TOKENS + turn.written,
            "completion_tokens_details": {"reasoning_tokens": turn.reasoning},
        },
    }


def _response(turn):
    part = {"type": "output_text", "text": turn.text, "annotations": []}
    if turn.is_a(Refusal):
        part = {"type": "refusal", "refusal": turn.text}
    item = {"type": "message", "id": turn.id, "role": "assistant", "content": [part]}
    if turn.is_a(ToolCall):
        function = {"name": turn.answer.name, "arguments": json.dumps(turn.answer.arguments)}
        item = {"type": "function_call", "id": turn.id, "call_id": turn.id, **function}
    reason = turn.ending(stop=None, length="max_output_tokens", refusal=None, call=None)
    return {
        "id": turn.id,
        "object": "response",
        "model": turn.model,
        "status": "incomplete" if reason else "completed",
        "incomplete_details": reason and {"reason": reason},
        "output": [item] if turn.text or turn.is_a(ToolCall) else [],
        "usage": {
            "input_tokens": PROMPT_TOKENS,
            "output_tokens": turn.written,
            "total_tokens": PROMPT_TOKENS + turn.written,
            "input_tokens_details": {"cached_tokens": 0},
            "output_tokens_details": {"reasoning_tokens": turn.reasoning},
        },
    }


def _anthropic_message(turn):
    content = [{"type": "text", "text": turn.text}] if turn.text else []
    if turn.is_a(ToolCall):
        content = [{"type": "tool_use", "id": turn.id, "name": turn.answer.name, "input": turn.answer.arguments}]
    return {
        "id": turn.id,
        "type": "message",
        "role": "assistant",
        "model": turn.model,
        "content": content,
        "stop_reason": turn.ending(stop="end_turn", length="max_tokens", refusal="refusal", call="tool_use"),
        "usage": {"input_tokens": PROMPT_TOKENS, "output_tokens": turn.written},
    }


def _gemini_content(turn):
    parts = [{"text": turn.text}] if turn.text else []
    if turn.is_a(ToolCall):
        parts = [{"functionCall": {"name": turn.answer.name, "args": turn.answer.arguments}}]
    reason = turn.ending(stop="STOP", length="MAX_TOKENS", refusal="SAFETY", call="STOP")
    return {
        "candidates": [{"content": {"role": "model", "parts": parts}, "finishReason": reason}],
        "usageMetadata": {
            "promptTokenCount": PROMPT_TOKENS,
            "candidatesTokenCount": turn.written - turn.reasoning,
            "thoughtsTokenCount": turn.reasoning,
            "totalTokenCount": PROMPT_TOKENS + turn.written,
        },
    }


def _ollama_chat(turn):
    """Ollama has no word for a refusal."""
    message = {"role": "assistant", "content": turn.text or "", "thinking": "hm " * turn.reasoning}
    if turn.is_a(ToolCall):
        message["tool_calls"] = [{"function": {"name": turn.answer.name, "arguments": turn.answer.arguments}}]
    return {
        "model": turn.model,
        "message": message,
        "done": True,
        "done_reason": turn.ending(stop="stop", length="length", refusal="stop", call="stop"),
        "prompt_eval_count": PROMPT_TOKENS,
        "eval_count": turn.written,
    }


def _error(failure, write):
    if write is _ollama_chat:
        return {"error": failure.message}
    if write is _gemini_content:
        return {"error": {"code": failure.status, "message": failure.message, "details": failure.details}}
    if write is _anthropic_message:
        return {"type": "error", "error": {"type": failure.code or "api_error", "message": failure.message}}
    return {"error": {"message": failure.message, "param": failure.param, "code": failure.code}}


_APIS = {
    "/responses": _response,
    "/messages": _anthropic_message,
    ":generateContent": _gemini_content,
    "/api/chat": _ollama_chat,
    "": _chat_completion,
}


class _Server(ThreadingHTTPServer):
    request_queue_size = 64


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        status, headers, reply = self.server.loopback.respond(self.path, body)
        if self.server.loopback.closed.is_set():
            return
        payload = json.dumps(reply).encode()
        self.send_response(status)
        for name, value in {"Content-Type": "application/json", "Content-Length": len(payload), **headers}.items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(payload)

    def log_message(self, *_):
        pass
