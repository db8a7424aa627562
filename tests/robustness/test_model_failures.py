"""A model that is out of reach costs one line that names the fix, through every interface, and never a key."""

import io
import json
import logging
import signal
import socket
import subprocess
import sys
import traceback
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from itertools import repeat
from threading import Thread

import pytest
from huggingface_hub import constants
from langchain.agents import create_agent
from langchain_core.language_models import GenericFakeChatModel
from langgraph.checkpoint.memory import InMemorySaver

from tests.doubles import KEY, Failure, Loopback
from whyso import Reasoner
from whyso.cli import main
from whyso.deadline import Deadline
from whyso.errors import ModelError
from whyso.graphs.stages import build_graph
from whyso.models import hub
from whyso.models.hosted import sampler
from whyso.models.sampling import Request
from whyso.tools import AnswerGuard, WhysoToolkit

PASSWORD, IN_PATH, IN_QUERY = "pass-w0rd-of-user", "gateway0123456789abcdef", "query-key-0123"
SECRETS = (KEY, PASSWORD, IN_PATH, IN_QUERY)
ECHO = " ".join(SECRETS)
MODEL = ["--model", "openai:some-model"]
CUT_SHORT = "cut short"
HELLO = [Request((("user", "Hello"),))]


def closed_port():
    with socket.create_server(("127.0.0.1", 0)) as opened:
        return opened.getsockname()[1]


def address(port):
    return f"http://user:{PASSWORD}@127.0.0.1:{port}/{IN_PATH}/v1?api-key={IN_QUERY}"


@pytest.fixture
def setting(tmp_path, monkeypatch):
    """Sets the address and the key. Whatever a test leaves on disk is searched for secrets afterwards."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("WHYSO_CACHE", str(tmp_path / "cache"))
    monkeypatch.setattr(sampler, "_backoff", lambda _: 0)
    (tmp_path / "birds.kb").write_text('"has wings"(Tweety)\nwinged(x) -> flies(x)\n')
    (tmp_path / "cases.jsonl").write_text('{"id": 1, "query": "flies(Tweety)", "expected": true, "options": ["Tea"]}')
    (tmp_path / "policy.md").write_text("Every winged animal flies.")

    def configure(url, key=KEY):
        monkeypatch.delenv("OPENAI_API_BASE", raising=False)
        monkeypatch.setenv("OPENAI_BASE_URL", url)
        monkeypatch.setenv("OPENAI_API_KEY", key)

    yield configure
    for file in filter(lambda path: path.is_file(), tmp_path.rglob("*")):
        assert not [secret for secret in SECRETS if secret.encode() in file.read_bytes()], file


@contextmanager
def served(answer, setting):
    with Loopback(lambda *_: answer) as server:
        setting(address(server.url.split(":")[2].removesuffix("/v1")))
        yield server


@pytest.fixture(params=["no key", "bad key", "no scheme", "closed", "unknown model"])
def remedy(request, setting):
    """Breaks the model in one way, and gives words of the remedy for it."""
    if request.param == "unknown model":
        with served(Failure(404, ECHO), setting):
            yield "Check the model's name"
        return
    url = address(closed_port())
    url, key, words = {
        "no key": (url, "", "Set OPENAI_API_KEY"),
        "bad key": (url, f"{KEY}\r", "Set OPENAI_API_KEY without it"),
        "no scheme": (url.partition("@")[2], KEY, "Set OPENAI_BASE_URL=http://"),
        "closed": (url, KEY, "Check that the server is running"),
    }[request.param]
    setting(url, key)
    yield words


COMMANDS = {
    "bridge": ["ask", "flies(Tweety)", "--kb", "birds.kb"],
    "abduce": ["ask", "flies(Tweety)", "--kb", "birds.kb", "--mode", "abduce"],
    "english": ["ask", "Can Tweety fly?", "--kb", "birds.kb"],
    "rank": ["rank", "a cold drink", "--option", "Tea", "Juice"],
    "import": ["import", "policy.md"],
}
BATCHES = [["ask", "--kb", "birds.kb", "--batch", "cases.jsonl"], ["rank", "--batch", "cases.jsonl"]]
EVAL = ["eval", "cases.jsonl", "--kb", "birds.kb", "--method", "llm-th", "--method", "cot", "--report", "report.html"]
TOOL_CALLS = {
    "verify_claim": {"claim": "flies(Tweety)"},
    "weigh_claim": {"claim": "Tweety sings.", "background": "Tweety is a canary."},
    "rank_options": {"request": "a cold drink", "options": ["Tea", "Juice"]},
}


def tool_messages():
    tools = WhysoToolkit(kb="birds.kb", model=MODEL[1], tools=list(TOOL_CALLS)).get_tools()
    return [
        tool.invoke({"type": "tool_call", "id": "1", "name": tool.name, "args": TOOL_CALLS[tool.name]})
        for tool in tools
    ]


def assert_no_secret(*texts):
    assert not [secret for secret in SECRETS for text in texts if secret in text], texts


def test_each_interface_names_the_fix_in_one_line(remedy, capsys, caplog):
    caplog.set_level(logging.DEBUG)
    for name, words in COMMANDS.items():
        assert main([*words, *MODEL]) == 2, name
        out, err = capsys.readouterr()
        *progress, last = err.splitlines()
        assert (out, len(progress) <= (name == "import"), remedy in last) == ("", True, True), (name, err)
        assert_no_secret(err)
    for words in BATCHES:
        assert main([*words, *MODEL]) == 0
        out, err = capsys.readouterr()
        assert remedy in json.loads(out)["error"]
        assert_no_secret(out, err)
    for message in tool_messages():
        assert (message.status, remedy in message.content) == ("error", True), message
        assert_no_secret(repr(message))
    assert main([*EVAL, *MODEL, "--min-accuracy", "0.5"]) != 0
    out, err = capsys.readouterr()
    assert remedy in " ".join((out + err).split())
    assert_no_secret(out, err, caplog.text)


def flows_and_agents(monkeypatch):
    """All that a chat prints, a guard reports and a checkpointer stores, whether or not the model fails."""
    monkeypatch.setattr("sys.stdin", io.StringIO("Can Tweety fly?\n"))
    main(["chat", "--kb", "birds.kb", "--guard", *MODEL])
    saver, outcomes = InMemorySaver(), []
    writer = GenericFakeChatModel(messages=repeat("Tweety flies."))
    runs = [
        (lambda: build_graph("birds.kb", model=MODEL[1], checkpointer=saver), {"query": "flies(Tweety)"}),
        (
            lambda: create_agent(writer, middleware=[AnswerGuard(kb="birds.kb", model=MODEL[1])], checkpointer=saver),
            {"messages": "Can Tweety fly?"},
        ),
    ]
    for thread, (build, request) in enumerate(runs):
        try:
            outcomes.append(repr(build().invoke(request, {"configurable": {"thread_id": thread}})))
        except ModelError as error:
            outcomes.append(str(error))
    return outcomes, repr([saver.storage, saver.writes, saver.blobs])


def test_a_chat_flow_or_guard_names_the_fix_and_saves_no_key(remedy, monkeypatch, capsys, caplog):
    outcomes, saved = flows_and_agents(monkeypatch)
    out, err = capsys.readouterr()
    assert all(remedy in text for text in (err, outcomes[0], outcomes[1] + caplog.text)), (err, outcomes)
    assert_no_secret(out, err, saved, caplog.text, *outcomes)


def test_a_traceback_holds_no_key(remedy):
    with pytest.raises(ModelError) as caught:
        Reasoner("birds.kb", model=MODEL[1]).ask("flies(Tweety)")
    assert_no_secret("".join(traceback.format_exception(caught.value)))


def test_a_key_that_comes_back_in_a_reply_is_masked(setting, monkeypatch, capsys):
    with served(f'It is {ECHO}\nLogic: "{ECHO}"(Tweety) -> flies(Tweety)\nAnswer: true', setting):
        for words in [*COMMANDS.values(), *BATCHES, EVAL]:
            main([*words, *MODEL])
        printed = repr([flows_and_agents(monkeypatch), tool_messages(), capsys.readouterr()])
    assert "***" in printed
    assert_no_secret(printed)


def test_a_key_in_a_header_is_masked_and_a_placeholder_is_not():
    with Loopback(lambda *_: f"{IN_QUERY} is anything") as server:
        model = server.chat_model(default_headers={"X-Api-Key": IN_QUERY, "Authorization": "Bearer anything"})
        [reply] = sampler.HostedSampler(model).sample(HELLO, Deadline())
    assert reply.samples[0].text == "*** is anything"


def test_a_server_that_is_down_is_waited_for_once(setting, monkeypatch):
    pauses = []
    monkeypatch.setattr(sampler, "_backoff", lambda _: pauses.append(0) or 0)
    setting(address(closed_port()))
    hosted = sampler.HostedSampler(MODEL[1])
    for _ in range(3):
        pauses.clear()
        with pytest.raises(ModelError):
            hosted.sample(HELLO, Deadline())
    assert len(pauses) <= 1


@pytest.mark.skipif(sys.platform == "win32", reason="needs SIGINT")
def test_an_interrupt_does_not_wait_for_a_silent_server(setting):
    # A test run in the background inherits an ignored SIGINT.
    script = (
        "import signal, sys, whyso.cli\n"
        "signal.signal(signal.SIGINT, signal.default_int_handler)\n"
        "sys.exit(whyso.cli.program())"
    )
    with socket.create_server(("127.0.0.1", 0)) as silent:
        silent.settimeout(100)
        setting(address(silent.getsockname()[1]))
        command = [sys.executable, "-c", script, *COMMANDS["bridge"], *MODEL, "--timeout", "1000"]
        with subprocess.Popen(command) as process, silent.accept()[0]:
            process.send_signal(signal.SIGINT)
            # Well short of the request's own timeout.
            assert process.wait(60) == 130


@contextmanager
def model_hub(status):
    class Handler(BaseHTTPRequestHandler):
        def do_HEAD(self):
            self.send_response(200 if status == CUT_SHORT else status)
            if status == CUT_SHORT:
                for header in (("X-Repo-Commit", "a" * 40), ("ETag", "b" * 40), ("Content-Length", 10)):
                    self.send_header(*header)
            self.send_header("X-Error-Message", ECHO)
            self.end_headers()

        def do_GET(self):
            """Each transfer is cut short."""
            self.do_HEAD()

        def log_message(self, *_):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield server.server_port if status else closed_port()
        server.shutdown()


def use_hub(port, monkeypatch, folder):
    endpoint = f"http://user:{PASSWORD}@127.0.0.1:{port}/{IN_PATH}"
    monkeypatch.setattr(constants, "ENDPOINT", endpoint)
    monkeypatch.setattr(constants, "HUGGINGFACE_CO_URL_TEMPLATE", endpoint + "/{repo_id}/resolve/{revision}/{filename}")
    monkeypatch.setattr(constants, "HF_HUB_CACHE", str(folder))
    monkeypatch.setattr(constants, "HF_HUB_OFFLINE", False)
    monkeypatch.setenv("HF_TOKEN", KEY)


@pytest.mark.parametrize(
    ("status", "words"),
    [
        (None, "Check the connection"),
        (503, "HTTP 503"),
        (404, "no such model"),
        (200, "not a model hub"),
        (CUT_SHORT, "peer closed"),
    ],
)
def test_a_failed_download_is_one_line(status, words, setting, tmp_path, monkeypatch, capsys, caplog):
    monkeypatch.setattr("huggingface_hub.file_download.time.sleep", lambda _: None)
    # The library's own log does not reach the root's.
    monkeypatch.setattr(logging.getLogger("huggingface_hub"), "handlers", [caplog.handler])
    with model_hub(status) as port:
        use_hub(port, monkeypatch, tmp_path / "hub")
        for command in (COMMANDS["bridge"], COMMANDS["rank"])[: 1 if status == CUT_SHORT else 2]:
            assert main([*command, "--model", "local:some/model"]) == 2
            out, err = capsys.readouterr()
            assert (out, err.count("\n"), words in err, "local:FOLDER" in err) == ("", 1, True, True), err
            assert_no_secret(err)
    assert not caplog.records


def test_only_a_whole_download_loads_without_the_network(tmp_path, monkeypatch):
    use_hub(closed_port(), monkeypatch, tmp_path)
    snapshot = tmp_path / "models--some--model" / "snapshots" / "abc"
    snapshot.mkdir(parents=True)
    (snapshot.parent.parent / "refs").mkdir()
    (snapshot.parent.parent / "refs" / "main").write_text("abc")
    (snapshot / "model.safetensors.index.json").write_text('{"weight_map": {"a": "first", "b": "second"}}')
    for file in ("config.json", "tokenizer_config.json", "first"):
        (snapshot / file).touch()
    with pytest.raises(ModelError, match="Check the connection"), hub.pretrained("some/model"):
        pass
    (snapshot / "second").touch()
    with hub.pretrained("some/model") as arguments:
        assert arguments["local_files_only"]
