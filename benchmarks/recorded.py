"""Replay the recorded replies of a large model through a loopback server that speaks OpenAI's API.

No hosted service is involved. A recording is a JSON Lines file of replies, each under a hash of its request, so it
holds none of a data set's text that the replies do not quote. A request with no reply is an error, unless
WHYSO_RECORD names a folder. The request is then written there as KEY.request.json, and the server waits until
something writes the reply's text to KEY.reply.txt, and adds that to the recording.
"""

import hashlib
import json
import os
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

from langchain_openai import ChatOpenAI

from whyso.models.hosted.sampler import HostedSampler

RECORDINGS = Path(__file__).parent / "recordings"
NAME = "recorded-large-model"
# A recording has no token counts. English has about this many characters to a token.
CHARACTERS_A_TOKEN = 4


class Recording:
    """The replies in one file, which grows while WHYSO_RECORD is set."""

    def __init__(self, path: Path) -> None:
        self._path, self._lock = path, threading.Lock()
        lines = path.read_text("utf-8").splitlines() if path.exists() else []
        self._replies = {each["request"]: each["reply"] for each in map(json.loads, lines)}

    def reply_to(self, body: dict) -> str | None:
        request = {name: body[name] for name in ("messages", "response_format", "temperature", "seed") if name in body}
        key = hashlib.sha256(json.dumps(request, sort_keys=True).encode()).hexdigest()[:16]
        if key not in self._replies and (folder := os.environ.get("WHYSO_RECORD")):
            self._record(key, request, Path(folder))
        return self._replies.get(key)

    def _record(self, key: str, request: dict, folder: Path) -> None:
        folder.mkdir(parents=True, exist_ok=True)
        (folder / f"{key}.request.json").write_text(json.dumps(request), "utf-8")
        while not (written := folder / f"{key}.reply.txt").exists():
            time.sleep(0.5)
        with self._lock:
            if key not in self._replies:
                self._replies[key] = written.read_text("utf-8")
                self._path.parent.mkdir(parents=True, exist_ok=True)
                with self._path.open("a", encoding="utf-8") as file:
                    print(json.dumps({"request": key, "reply": self._replies[key]}, ensure_ascii=False), file=file)


def _completion(body: dict, text: str) -> dict:
    read, written = (len(each) // CHARACTERS_A_TOKEN for each in (json.dumps(body["messages"]), text))
    return {
        "id": "recorded",
        "object": "chat.completion",
        "created": 0,
        "model": NAME,
        "choices": [{"index": 0, "finish_reason": "stop", "message": {"role": "assistant", "content": text}}],
        "usage": {"prompt_tokens": read, "completion_tokens": written, "total_tokens": read + written},
    }


@contextmanager
def replaying(recording: str | Path) -> Iterator[HostedSampler]:
    """Serve a recording, given by its name in recordings/ or by its path, and yield the model that reads it."""
    replies = Recording(recording if isinstance(recording, Path) else RECORDINGS / f"{recording}.jsonl")

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self) -> None:
            body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
            text = replies.reply_to(body)
            missing = {"error": {"message": "This request has no recorded reply. Record one with WHYSO_RECORD."}}
            answer = json.dumps(missing if text is None else _completion(body, text)).encode()
            self.send_response(404 if text is None else 200)
            self.send_header("Content-Type", "application/json")
            self.send_header("Content-Length", str(len(answer)))
            self.end_headers()
            self.wfile.write(answer)

        def log_message(self, *_: object) -> None:
            pass

    class Server(ThreadingHTTPServer):
        request_queue_size = 256

    with Server(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        chat = ChatOpenAI(
            model=NAME, base_url=f"http://127.0.0.1:{server.server_port}/v1", api_key="none", max_retries=0
        )
        try:
            yield HostedSampler(chat, concurrency=200, timeout=7200)
        finally:
            server.shutdown()
