"""No way of listening to a run shows a refuted draft, and each of them gets the reply, once."""

import pytest
from langchain.agents import create_agent
from langchain_core.callbacks import BaseCallbackHandler, UsageMetadataCallbackHandler
from langchain_core.messages import AIMessage, AIMessageChunk
from langchain_core.tracers.run_collector import RunCollectorCallbackHandler
from langgraph.checkpoint.memory import InMemorySaver

from tests.tools.guard.support import (
    ASKED,
    RIGHT,
    WRONG,
    alone,
    as_middleware,
    as_node,
    calling,
    guard,
    look_up,
    saying,
)
from whyso.tools.guard import REPORT_KEY
from whyso.tools.guard.guard import NOTICE

MODES = ["messages", "updates", "values", "custom", "tasks", "checkpoints", "debug"]
THREAD = {"configurable": {"thread_id": "1"}}
HOSTS = {
    "middleware": as_middleware,
    "node": as_node,
    "bare model": lambda model, checker, **options: alone(checker.node(model), **options),
    "agent as a subgraph": lambda model, checker, **options: alone(as_middleware(model, checker), **options),
    "subgraph in the node": lambda model, checker, **options: alone(checker.node(create_agent(model)), **options),
}
hosts = pytest.mark.parametrize("host", HOSTS.values(), ids=HOSTS)
endings = pytest.mark.parametrize(
    ("drafts", "reply"), [((WRONG, RIGHT), RIGHT), ((WRONG,), NOTICE)], ids=["mended", "not"]
)


def assert_clean(heard, reply):
    assert reply in repr(heard)
    assert [secret for secret in ("Hooray", "1. Dinner", "Stated", "Automatic check") if secret in repr(heard)] == []


@hosts
@endings
@pytest.mark.parametrize("is_async", [False, True], ids=["sync", "async"])
async def test_stream_modes_and_checkpoints(host, drafts, reply, is_async):
    saver = InMemorySaver()
    graph = host(saying(*drafts), guard(retries=1), checkpointer=saver)
    options = {"stream_mode": MODES, "subgraphs": True}
    if is_async:
        parts = [part async for part in graph.astream(ASKED, THREAD, **options)]
    else:
        parts = list(graph.stream(ASKED, THREAD, **options))
    for mode in set(MODES) - {"custom"}:
        assert_clean([data for _, kind, data in parts if kind == mode], reply)
    assert_clean(list(saver.list(None)), reply)
    said = [data[0] for _, kind, data in parts if kind == "messages" and isinstance(data[0], AIMessage)]
    assert [(type(each), each.text) for each in said] == [(AIMessageChunk, reply)]
    _, saved = graph.get_state(THREAD).values["messages"]
    assert (said[0].id, said[0].response_metadata[REPORT_KEY]) == (saved.id, saved.response_metadata[REPORT_KEY])


@hosts
@endings
async def test_events(host, drafts, reply):
    events = [each async for each in host(saying(*drafts), guard(retries=1)).astream_events(ASKED, version="v2")]
    assert_clean(events, reply)
    assert "".join(each["data"]["chunk"].text for each in events if each["event"] == "on_chat_model_stream") == reply


@endings
@pytest.mark.filterwarnings("ignore:.*(beta|experimental|deprecated)")
@pytest.mark.parametrize("host", [as_middleware, as_node])
async def test_the_log_and_version_3_events(host, drafts, reply):
    def graph():
        return host(saying(*drafts), guard(retries=1))

    assert_clean([patch.ops async for patch in graph().astream_log(ASKED)], reply)
    assert_clean(list(graph().stream_events(ASKED, version="v3")), reply)
    assert [str(message.text) for message in graph().stream_events(ASKED, version="v3").messages] == [reply]


async def test_without_the_guard_these_tests_would_see_the_draft():
    assert "Hooray" in repr([each async for each in create_agent(saying(WRONG)).astream_events(ASKED)])


@pytest.mark.parametrize("host", [as_middleware, as_node])
def test_words_beside_a_tool_call_are_dropped_and_the_call_still_streams(host):
    graph = host(saying(calling(WRONG), RIGHT), guard(), tools=[look_up])
    parts = list(graph.stream(ASKED, stream_mode=["messages", "values"]))
    assert_clean(parts, RIGHT)
    call, result, _ = (data[0] for mode, data in parts if mode == "messages")
    assert (call.tool_calls[0]["args"], result.text) == ({"name": "Dinner"}, "found")
    assert call.response_metadata[REPORT_KEY]["action"] == "text_removed"


def test_a_token_callback_hears_the_reply_and_a_tracer_everything():
    class Printer(BaseCallbackHandler):
        text = ""

        def on_llm_new_token(self, token, **kwargs):
            self.text += token

    printer, tracer, usage = Printer(), RunCollectorCallbackHandler(), UsageMetadataCallbackHandler()
    spent = {"usage_metadata": {"input_tokens": 1, "output_tokens": 1, "total_tokens": 2}}
    drafts = [AIMessage(text, response_metadata={"model_name": "m"}, **spent) for text in (WRONG, RIGHT)]
    as_middleware(saying(*drafts), guard()).invoke(ASKED, {"callbacks": [printer, tracer, usage]})
    assert printer.text == RIGHT
    assert "Hooray" in repr([run.outputs for node in tracer.traced_runs[0].child_runs for run in node.child_runs])
    assert usage.usage_metadata["m"]["total_tokens"] == 4
