import asyncio
import subprocess
import sys
import traceback
from threading import Barrier, Event

import pytest
from langchain_core.caches import InMemoryCache
from langchain_core.language_models import FakeListChatModel
from langchain_openai import ChatOpenAI
from langgraph.graph import START, MessagesState, StateGraph

from tests.doubles import KEY, PROMPT_TOKENS, RATE_LIMIT, CutOff, Failure, Loopback
from whyso.deadline import Deadline, OutOfTime
from whyso.errors import ModelError, WhysoError
from whyso.models.hosted.dialects import REASONING_TOKENS, configure
from whyso.models.hosted.sampler import HostedSampler
from whyso.models.sampling import Request, Sample, Usage, load_sampler


def ask(text="Why?", **settings):
    return Request((("user", text),), **settings)


def reply(model, request, **settings):
    return HostedSampler(model, **settings).sample([request], Deadline(20))[0]


def echo(body, _number):
    return f"{body['messages'][-1]['content']} {body.get('seed')}"


async def test_a_beam_comes_back_in_order_and_alike_sync_and_async():
    beam = [ask("a", n=3, seed=1), ask("b", n=2, seed=2)]
    with Loopback(echo) as server:
        sampler = load_sampler(server.chat_model())
        replies = sampler.sample(beam, Deadline())
        assert await sampler.asample(beam, Deadline()) == replies
    assert [[sample.text[0] for sample in each.samples] for each in replies] == [["a"] * 3, ["b"] * 2]
    assert len(set(replies[0].samples)) == 3
    assert replies[0].usage == Usage(3 * PROMPT_TOKENS, 6)
    assert not any("n" in body or "stop" in body or body["stream"] for body in server.bodies)


@pytest.mark.parametrize(("honours_n", "requests"), [(True, 1), (False, 4)])
def test_n_counts_what_came_back(honours_n, requests):
    with Loopback(lambda *_: "two words", honours_n=honours_n) as server:
        result = reply(server.chat_model(streaming=True), ask(n=4), use_n=True)
    assert result.samples == (Sample("two words"),) * 4
    assert len(server.bodies) == requests
    assert result.usage == Usage(requests * PROMPT_TOKENS, 8)


def test_concurrency_is_used_and_bounded():
    together = Barrier(3, timeout=10)
    with Loopback(lambda *_: str(together.wait())) as server:
        reply(server.chat_model(), ask(n=9), concurrency=3)
    assert server.most_at_once == 3


@pytest.mark.parametrize(
    ("answer", "expected"),
    [
        ("", Sample("")),
        (None, Sample("")),
        (CutOff("half a"), Sample("half a", cut_off=True)),
        (CutOff("whole\nand half a"), Sample("whole")),
        ("\none; two\nthree", Sample("one")),
        ("half an emoji \ud83d", Sample("half an emoji ?")),
    ],
)
def test_empty_cut_off_and_stopped_text(answer, expected):
    with Loopback(lambda *_: answer) as server:
        assert reply(server.chat_model(), ask(stop=("\n", ";"))).samples == (expected,)


@pytest.mark.parametrize("answer", ["Thought: t\nLogic: p(a)", "Sure!\nLogic: p(a)", " p(a)"])
def test_a_prefill_is_asked_for_and_left_out_of_the_sample(answer):
    with Loopback(lambda *_: answer) as server:
        assert reply(server.chat_model(), ask(prefill="Thought: t\nLogic:")).samples == (Sample(" p(a)"),)
    (message,) = server.bodies[0]["messages"]
    assert message["content"].startswith("Why?")
    assert message["content"].endswith("Thought: t\nLogic:")


def test_a_compatible_server_gets_both_length_caps_and_the_users_model_is_unchanged():
    with Loopback(echo) as server:
        model = server.chat_model(temperature=0.1, extra_body={"top_k": 5})
        reply(model, ask(max_tokens=33, temperature=0.7))
    sent = {"max_tokens": 33, "max_completion_tokens": 33, "temperature": 0.7, "top_k": 5}
    assert sent.items() <= server.bodies[0].items()
    assert (model.temperature, model.max_tokens, model.extra_body) == (0.1, None, {"top_k": 5})


def test_openai_gets_one_length_cap_with_room_for_reasoning():
    model = ChatOpenAI(model="any", base_url="https://api.openai.com/v1", api_key=KEY)
    configured = configure(model, ask(max_tokens=33), 0, 1, set(), reasons=True)
    assert (configured.max_tokens, configured.extra_body) == (33 + REASONING_TOKENS, None)


@pytest.mark.parametrize("parameter", ["n", "temperature", "seed", "max_tokens"])
def test_a_refused_parameter_is_dropped(parameter):
    with Loopback(lambda body, _: Failure(400, param=parameter) if parameter in body else "ok") as server:
        assert reply(server.chat_model(), ask(n=2, seed=0), use_n=True).samples == (Sample("ok"),) * 2
    assert len(server.bodies) == 3


@pytest.mark.parametrize("parameter", ["seed", "max_tokens", "max_completion_tokens"])
def test_a_parameter_that_is_refused_in_words_is_dropped_and_a_length_cap_stays(parameter):
    refusal = Failure(400, f'Invalid payload.\nUnknown name "{parameter}"')
    with Loopback(lambda body, _: refusal if parameter in body else "ok") as server:
        assert reply(server.chat_model(), ask(seed=0, max_tokens=33)).samples == (Sample("ok"),)
    assert 33 in server.bodies[-1].values()


@pytest.mark.parametrize(
    ("words", "requests"), [("max_tokens is too large", 1), ("Unknown: max_tokens, max_completion_tokens", 2)]
)
def test_no_error_takes_away_the_last_length_cap(words, requests):
    with Loopback(lambda *_: Failure(400, words)) as server, pytest.raises(ModelError, match=words):
        reply(server.chat_model(), ask())
    assert len(server.bodies) == requests


def test_httpx_is_whole_before_any_request():
    code = "import sys, whyso.models.hosted.sampler; sys.modules['httpx'].Response"
    assert subprocess.run([sys.executable, "-c", code], check=False).returncode == 0


def test_rate_limits_and_server_errors_are_retried():
    with Loopback(lambda _, number: [RATE_LIMIT, Failure(503), Failure(408), "ok"][number]) as server:
        assert reply(server.chat_model(), ask()).samples == (Sample("ok"),)


@pytest.mark.parametrize(
    ("status", "requests", "remedy"),
    [(400, 1, "settings"), (401, 1, "OPENAI_API_KEY"), (404, 1, "model's name"), (429, 3, "quota")],
)
def test_a_failure_is_one_line_with_a_remedy_and_no_key(status, requests, remedy):
    with Loopback(lambda *_: Failure(status, f"no\n{KEY}")) as server, pytest.raises(ModelError) as caught:
        reply(server.chat_model(), ask(), attempts=3)
    assert len(server.bodies) == requests
    assert remedy in str(caught.value)
    assert "\n" not in str(caught.value)
    assert KEY not in "".join(traceback.format_exception(caught.value))


def test_a_stopped_server_is_named():
    with Loopback(echo) as server:
        model = server.chat_model()
    with pytest.raises(ModelError, match=rf"{server.url}.*is running"):
        reply(model, ask(), attempts=1)


def test_a_silent_server_meets_the_timeout_or_the_deadline():
    with Loopback(lambda *_: str(server.closed.wait())) as server:
        with pytest.raises(ModelError, match="timeout"):
            reply(server.chat_model(), ask(), timeout=0.1, attempts=1)
        with pytest.raises(OutOfTime):
            load_sampler(server.chat_model()).sample([ask(n=20)], Deadline(0.1))


async def test_cancelling_sends_no_more_requests():
    arrived, release = Event(), Event()
    with Loopback(lambda *_: arrived.set() or str(release.wait())) as server:
        sampler = HostedSampler(server.chat_model(), concurrency=1)
        task = asyncio.create_task(sampler.asample([ask(n=5)], Deadline()))
        await asyncio.to_thread(arrived.wait)
        task.cancel()
        await asyncio.wait([task])
        release.set()
        await sampler.asample([ask()], Deadline())
    assert len(server.bodies) == 2


def test_a_name_reaches_the_server_in_the_environment(monkeypatch):
    with Loopback(lambda body, _: body["model"]) as server:
        monkeypatch.setenv("OPENAI_BASE_URL", server.url)
        monkeypatch.setenv("OPENAI_API_KEY", KEY)
        sampler = load_sampler("openai:llama3:8b")
        assert sampler.sample([ask()], Deadline())[0].samples == (Sample("llama3:8b"),)
    assert sampler.name == "openai:llama3:8b"
    assert load_sampler(sampler) is sampler


@pytest.mark.parametrize(
    ("model", "remedy"),
    [
        ("openai:gpt-4.1-mini", "Set OPENAI_API_KEY"),
        ("gpt-4.1-mini", "PROVIDER:MODEL"),
        ("deepseek-r1:7b", "Supported model providers"),
        ("groq:llama", "pip install"),
        ("local:", "repository or a folder"),
        (42, "not int"),
    ],
)
def test_a_model_that_cannot_be_set_up(model, remedy, monkeypatch):
    monkeypatch.delenv("OPENAI_API_KEY", raising=False)
    with pytest.raises(ModelError, match=remedy):
        load_sampler(model)


def test_a_model_cache_does_not_fold_the_samples_into_one():
    with Loopback(lambda _, number: str(number)) as server:
        result = reply(server.chat_model(cache=InMemoryCache()), ask(n=3), concurrency=1)
    assert [sample.text for sample in result.samples] == ["0", "1", "2"]


def test_any_chat_model_serves_and_stays_out_of_the_hosts_stream():
    sampler = HostedSampler(FakeListChatModel(responses=["a", "b"]), concurrency=1)
    texts = []

    def node(_state):
        texts.extend(sample.text for sample in sampler.sample([ask(n=2)], Deadline())[0].samples)

    graph = StateGraph(MessagesState).add_node(node).add_edge(START, "node").compile()
    assert list(graph.stream({"messages": []}, stream_mode="messages")) == []
    assert texts == ["a", "b"]


@pytest.mark.parametrize(
    "settings",
    [
        {"n": 0},
        {"max_tokens": 0},
        {"temperature": -1},
        {"temperature": float("nan")},
        {"stop": ("",)},
        {"text": "\ud800"},
    ],
)
def test_a_bad_request_is_refused(settings):
    with pytest.raises(WhysoError):
        ask(**settings)
