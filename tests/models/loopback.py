"""An OpenAI-compatible server on 127.0.0.1 that answers as a test tells it to.

    with Loopback(lambda body, number: "Thought: ...") as server:
        sampler = load_sampler(server.chat_model())

Like Ollama, it ignores `n` unless `honours_n` is set.
"""

import json
from dataclasses import dataclass
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from threading import Event, Lock, Thread

from langchain_openai import ChatOpenAI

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


RATE_LIMIT = Failure(429, "slow down")


class Loopback:
    """`answer(body, number)` gives a text, None, a CutOff or a Failure. Requests count from 0."""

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
        count = body.get("n", 1) if self.honours_n else 1
        written = count * len((text or "").split())
        return 200, {
            "id": f"reply-{number}",
            "object": "chat.completion",
            "model": body["model"],
            "choices": [
                {"index": index, "message": {"role": "assistant", "content": text}, "finish_reason": reason}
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
