"""One contract for every provider, through its real LangChain package, against a loopback server."""

import traceback

import pytest
from langchain_core.callbacks import BaseCallbackHandler
from langchain_core.runnables import RunnableLambda

from tests.doubles import KEY, PROMPT_TOKENS, PROVIDERS, CutOff, Failure, Loopback, Refusal, ToolCall, Verbatim
from whyso import KnowledgeBase
from whyso.deadline import Deadline
from whyso.errors import ModelError, UnfinishedReplyError
from whyso.models.chat_model import load_chat_model
from whyso.models.hosted import sampler as hosted
from whyso.models.hosted.dialects import ONE_WORD_CAP, REASONING_TOKENS
from whyso.models.hosted.sampler import HostedSampler
from whyso.models.sampling import Request, Sample, Usage
from whyso.prompts.loader import load_prompt
from whyso.tools import WhysoToolkit

every_provider = pytest.mark.parametrize("provider", PROVIDERS)
WHY = (("system", "Be brief."), ("user", "Why?"))


@pytest.fixture(autouse=True)
def no_backoff(monkeypatch):
    monkeypatch.setattr(hosted, "_backoff", lambda _: 0)


def ask(sampler, **settings):
    sampler = sampler if isinstance(sampler, HostedSampler) else HostedSampler(sampler)
    return sampler.sample([Request(WHY, **{"max_tokens": 40, "temperature": 0} | settings)], Deadline(30))[0]


def settings_in(body):
    return body.get("generationConfig") or body.get("options") or body


def cap_in(body):
    names = ("max_completion_tokens", "max_output_tokens", "max_tokens", "maxOutputTokens", "num_predict")
    return next(settings_in(body)[name] for name in names if name in settings_in(body))


@every_provider
async def test_samples_come_back_with_their_usage(provider):
    with Loopback(lambda *_: "Because so.\nMore") as server:
        sampler = HostedSampler(server.chat_model(provider))
        request = Request(WHY, prefill="Because", n=2, temperature=0.5, seed=1, stop=("\n",))
        [reply] = sampler.sample([request], Deadline(30))
        assert await sampler.asample([request], Deadline(30)) == [reply]
    assert (reply.samples, reply.usage) == ((Sample(" so."),) * 2, Usage(2 * PROMPT_TOKENS, 6))
    assert [(settings_in(body)["temperature"], body.get("stream", False)) for body in server.bodies] == [
        (0.5, False)
    ] * 4


@every_provider
def test_a_one_word_answer_gets_a_small_cap_that_every_api_takes(provider):
    with Loopback(lambda *_: "A") as server:
        ask(server.chat_model(provider, profile={"max_output_tokens": 4096}), max_tokens=4)
    assert 16 <= cap_in(server.bodies[0]) == ONE_WORD_CAP


@pytest.mark.parametrize(
    ("settings", "cap"),
    [
        ({}, 40 + REASONING_TOKENS),
        ({"max_tokens": 9000}, 9000),
        ({"thinking": {"type": "enabled", "budget_tokens": 10_000}}, 10_040),
    ],
)
def test_anthropics_default_cap_is_not_taken_for_the_users(settings, cap):
    with Loopback(lambda *_: "ok") as server:
        ask(server.chat_model("anthropic", "claude-haiku-4-5", **settings))
    assert cap_in(server.bodies[0]) == cap


@pytest.mark.parametrize("model", ["claude-opus-4-7", "claude-sonnet-5-5"])
def test_no_temperature_goes_to_a_model_whose_profile_takes_none(model):
    with Loopback(lambda *_: "ok") as server:
        assert ask(server.chat_model("anthropic", model)).samples == (Sample("ok"),)
    assert ["temperature" in body for body in server.bodies] == [False]


@every_provider
@pytest.mark.parametrize(
    "words", ["`temperature` is deprecated for this model.", "`temperature` may only be set to 1 when thinking is on."]
)
def test_a_temperature_that_the_server_refuses_is_dropped_for_good(provider, words):
    with Loopback(lambda body, _: Failure(400, words) if "temperature" in settings_in(body) else "ok") as server:
        sampler = HostedSampler(server.chat_model(provider))
        assert ask(sampler).samples == ask(sampler).samples == (Sample("ok"),)
    assert len(server.bodies) == 3


def test_a_parameter_is_kept_if_dropping_it_did_not_help():
    with Loopback(lambda _, number: Failure(400, "bad: {temperature: 0}") if number < 2 else "ok") as server:
        sampler = HostedSampler(server.chat_model())
        with pytest.raises(ModelError, match="bad"):
            ask(sampler)
        ask(sampler)
    assert ["temperature" in body for body in server.bodies] == [True, False, True]


def test_a_model_that_langchain_sends_to_the_responses_api_takes_no_seed():
    with Loopback(lambda body, _: Failure(400, param="max_tokens") if "max_tokens" in body else "ok") as server:
        assert ask(server.chat_model("openai", "gpt-5.3-codex"), seed=1).samples == (Sample("ok"),)
    assert "input" in server.bodies[-1]


@every_provider
@pytest.mark.parametrize("start", ["", "No"])
def test_a_reasoning_model_with_no_profile_is_given_room(provider, start):
    def think(body, _):
        return "Not so." if cap_in(body) > 1000 else CutOff(start, reasoning=cap_in(body) - len(start.split()))

    with Loopback(think) as server:
        sampler = HostedSampler(server.chat_model(provider, max_tokens=1))
        first, second = ask(sampler), ask(sampler)
    assert first.samples == second.samples == (Sample("Not so."),)
    assert list(map(cap_in, server.bodies)) == [40, 40 + REASONING_TOKENS, 40 + REASONING_TOKENS]
    assert first.usage == second.usage + Usage(PROMPT_TOKENS, 40)


def test_reasoning_in_the_text_is_given_room_too():
    with Loopback(lambda _, number: [CutOff("<think>\nNo, wait"), "<think>Hm</think>Yes"][number]) as server:
        assert not ask(server.chat_model()).samples[0].cut_off


@every_provider
def test_reasoning_that_never_ends_is_an_error_or_a_dropped_vote(provider):
    with Loopback(lambda body, _: CutOff("", reasoning=cap_in(body))) as server:
        sampler = HostedSampler(server.chat_model(provider))
        with pytest.raises(UnfinishedReplyError, match=r"while reasoning.*max_tokens"):
            ask(sampler)
        assert ask(sampler, temperature=1).samples == (Sample("", cut_off=True),)
    assert len(server.bodies) == 3


@pytest.mark.parametrize(
    ("provider", "reason"),
    [
        *((provider, None) for provider in PROVIDERS),
        ("openai", "abort"),
        ("anthropic", "model_context_window_exceeded"),
        ("anthropic", "pause_turn"),
        ("gemini", "OTHER"),
        ("responses", "a_reason_yet_to_come"),
    ],
)
def test_a_reply_that_did_not_finish_is_marked_or_an_error(provider, reason):
    with Loopback(lambda *_: CutOff("Answer: no", reason)) as server:
        sampler = HostedSampler(server.chat_model(provider))
        assert ask(sampler).samples == (Sample("Answer: no", cut_off=True),)
        with pytest.raises(UnfinishedReplyError, match="cut off"):
            load_chat_model(sampler).invoke("Why?")
    assert len(server.bodies) == 2


@pytest.mark.parametrize(
    ("provider", "answer", "words"),
    [
        ("openai", Refusal(f"Not with {KEY}."), r"Not with \*\*\*"),
        ("openai", CutOff("Answer: no", "content_filter"), "content_filter"),
        ("responses", Refusal("Not that."), "Not that"),
        ("responses", CutOff("Answer: no", "content_filter"), "content_filter"),
        ("anthropic", Refusal("Answer: no"), "refusal"),
        ("gemini", Refusal("Answer: no"), "SAFETY"),
        ("gemini", CutOff("Answer: no", "RECITATION"), "RECITATION"),
        ("gemini", Verbatim({"promptFeedback": {"blockReason": "PROHIBITED_CONTENT"}}), "PROHIBITED_CONTENT"),
    ],
)
def test_a_refusal_is_an_error_with_the_providers_words(provider, answer, words):
    with Loopback(lambda *_: answer) as server:
        sampler = HostedSampler(server.chat_model(provider))
        for call in (lambda: ask(sampler), lambda: load_chat_model(sampler).invoke("Why?")):
            with pytest.raises(UnfinishedReplyError, match=f"refused to answer: {words}"):
                call()
    assert len(server.bodies) == 2


@every_provider
def test_a_busy_server_is_tried_again(provider):
    with Loopback(lambda _, number: [Failure(429), Failure(503), Failure(408), "ok"][number]) as server:
        assert ask(server.chat_model(provider)).samples == (Sample("ok"),)


@every_provider
@pytest.mark.parametrize(
    ("status", "requests", "remedy"),
    [(400, 1, "settings"), (401, 1, "refused the key"), (404, 1, "model's name"), (429, 2, "quota"), (500, 2, "later")],
)
def test_a_failure_is_one_line_with_a_remedy_and_no_key(provider, status, requests, remedy):
    with Loopback(lambda *_: Failure(status, f"no\n{KEY}")) as server, pytest.raises(ModelError) as caught:
        keyed = {"client_kwargs": {"headers": {"Authorization": f"Bearer {KEY}"}}} if provider == "ollama" else {}
        ask(HostedSampler(server.chat_model(provider, **keyed), attempts=2))
    assert (len(server.bodies), remedy in str(caught.value), "\n" in str(caught.value)) == (requests, True, False)
    assert KEY not in "".join(traceback.format_exception(caught.value))


@pytest.mark.parametrize("provider", ["openai", "responses"])
def test_an_empty_account_is_not_tried_again(provider):
    empty = Failure(429, code="insufficient_quota")
    with Loopback(lambda *_: empty) as server, pytest.raises(ModelError, match="Add credit"):
        ask(server.chat_model(provider))
    assert len(server.bodies) == 1


RETRY_INFO = {"@type": "type.googleapis.com/google.rpc.RetryInfo", "retryDelay": "3.5s"}


@pytest.mark.parametrize(
    ("provider", "failure", "seconds"),
    [
        ("openai", Failure(429, headers={"retry-after-ms": "250", "Retry-After": "1"}), 0.25),
        ("responses", Failure(429, headers={"Retry-After": "1.5"}), 1.5),
        ("anthropic", Failure(529, headers={"Retry-After": "7"}), 7),
        ("anthropic", Failure(429, headers={"Retry-After": "9999"}), hosted.LONGEST_PAUSE),
        ("gemini", Failure(429, headers={}, details=({"@type": "other"}, RETRY_INFO)), 3.5),
        *(("openai", Failure(429, headers={"Retry-After": odd}), 0) for odd in ("soon", "-1", "nan")),
    ],
)
def test_the_wait_is_what_the_server_asks_for(provider, failure, seconds, monkeypatch):
    pauses, pause = [], hosted._pause
    monkeypatch.setattr(hosted, "_pause", lambda state: pauses.append(pause(state)) or 0)
    with Loopback(lambda _, number: "ok" if number else failure) as server:
        ask(server.chat_model(provider))
    assert pauses == [seconds]


@every_provider
def test_a_silent_server_meets_the_timeout(provider):
    with Loopback(lambda *_: str(server.closed.wait())) as server, pytest.raises(ModelError, match="timeout"):
        ask(HostedSampler(server.chat_model(provider), timeout=0.1, attempts=1))


@every_provider
def test_a_stopped_server_is_named(provider):
    with Loopback(lambda *_: "") as server:
        model = server.chat_model(provider)
    with pytest.raises(ModelError, match=rf"{server.host}.*is running"):
        ask(HostedSampler(model, attempts=1))


@pytest.mark.parametrize(
    ("name", "address", "key"),
    [
        ("anthropic:claude-haiku-4-5", "ANTHROPIC_BASE_URL", "ANTHROPIC_API_KEY"),
        ("google_genai:loopback", "GOOGLE_GEMINI_BASE_URL", "GOOGLE_API_KEY"),
        ("ollama:qwen3:8b", "OLLAMA_HOST", "OLLAMA_API_KEY"),
    ],
)
def test_a_named_model_gets_the_timeout_and_no_retries_of_its_own(name, address, key, monkeypatch):
    def answer(_, number):
        return Failure(503) if number == 1 else "ok" if number == 0 else str(server.closed.wait())

    with Loopback(answer) as server:
        monkeypatch.setenv(address, server.host)
        monkeypatch.setenv(key, KEY)
        sampler = HostedSampler(name, attempts=1)
        assert ask(sampler).samples == (Sample("ok"),)
        with pytest.raises(ModelError, match="later"):
            ask(sampler)
        with pytest.raises(ModelError, match="timeout"):
            ask(HostedSampler(name, timeout=0.1, attempts=1))


def schemas_of(name, node):
    """Every schema of the argument `name`, wherever the provider keeps its tools."""
    children = node.values() if isinstance(node, dict) else node if isinstance(node, list) else ()
    own = [node[name]] if isinstance(node, dict) and name in node else []
    return own + [found for child in children for found in schemas_of(name, child)]


@every_provider
def test_tools_are_offered_with_typed_arguments_and_called(provider):
    tools = WhysoToolkit(KnowledgeBase.from_text("dog(Pip)"), mode="strict").get_tools()
    with Loopback(lambda *_: ToolCall("verify_claim", {"claim": "dog(Pip)"})) as server:
        message = load_chat_model(HostedSampler(server.chat_model(provider))).bind_tools(tools).invoke("A dog?")
    assert [(each["name"], each["args"]) for each in message.tool_calls] == [("verify_claim", {"claim": "dog(Pip)"})]
    given, offset = (schemas_of(name, server.bodies[0]["tools"]) for name in ("given", "offset"))
    assert {(each["type"].lower(), each["items"]["type"].lower()) for each in given} == {("array", "string")}
    assert {each["type"].lower() for each in offset} == {"integer"}
    assert all(each["description"] for each in given + offset)


@every_provider
def test_a_traced_call_is_named_by_its_prompt_and_version(provider):
    prompt, runs = load_prompt("aspects"), []

    class Tracer(BaseCallbackHandler):
        def on_chat_model_start(self, serialized, messages, *, name=None, metadata=None, **_):
            runs.append((name, metadata["whyso_prompt"], metadata["user"]))

    with Loopback(lambda *_: "ok") as server:
        sampler = HostedSampler(server.chat_model(provider))
        host = RunnableLambda(lambda text: sampler.sample([Request(prompt.render(request=text))], Deadline(30)))
        host.invoke("Soup", {"callbacks": [Tracer()], "metadata": {"user": "ann"}})
    assert runs == [(f"aspects/{prompt.version}", {"name": "aspects", **prompt.record()}, "ann")]


SCHEMA = {
    "type": "object",
    "properties": {"verdict_of_the_model": {"type": "string"}},
    "required": ["verdict_of_the_model"],
    "additionalProperties": False,
}
INSTRUCTION = "fits this schema"


@every_provider
@pytest.mark.parametrize("can", [True, False])
def test_a_schema_goes_to_the_provider_if_it_takes_one_and_else_into_the_prompt(provider, can):
    with Loopback(lambda *_: '{"verdict_of_the_model": "yes"}') as server:
        reply = ask(server.chat_model(provider, profile={"structured_output": can}), schema=SCHEMA)
    [body] = map(str, server.bodies)
    assert reply.samples == (Sample('{"verdict_of_the_model": "yes"}'),)
    assert "verdict_of_the_model" in body and (INSTRUCTION in body) != can


@every_provider
def test_a_structured_reply_that_is_cut_off_says_so(provider):
    with Loopback(lambda *_: CutOff('{"verdict_of_the_model": "y')) as server:
        reply = ask(server.chat_model(provider, profile={"structured_output": True}), schema=SCHEMA)
    assert reply.samples[0].cut_off


def test_a_server_that_rejects_a_schema_is_asked_in_words_from_then_on():
    rejection = Failure(400, "This response_format type is unavailable now")
    with Loopback(lambda *_: "{}" if INSTRUCTION in str(server.bodies[-1]) else rejection) as server:
        sampler = HostedSampler(server.chat_model("openai"))
        assert [ask(sampler, schema=SCHEMA).samples[0].text for _ in range(2)] == ["{}", "{}"]
    assert ["response_format" in body for body in server.bodies] == [True, False, False]
