"""What Whyso expects of each private name of LangChain and LangGraph. Run these before raising their upper bounds."""

import re
from pathlib import Path
from typing import TypedDict

import pytest
from langchain_core.callbacks import BaseCallbackHandler
from langchain_core.language_models import BaseChatModel, FakeListChatModel
from langchain_core.messages import AIMessage
from langchain_core.runnables import RunnableLambda, ensure_config
from langgraph.checkpoint.memory import InMemorySaver
from langgraph.func import task
from langgraph.graph import START, StateGraph
from pydantic import BaseModel

from whyso.tools import private_api
from whyso.tools.guard.streams import Replay


class State(TypedDict):
    text: object


def graph_of(node, checkpointer=None):
    return StateGraph(State).add_node("only", node).add_edge(START, "only").compile(checkpointer)


def in_a_node(function):
    return graph_of(lambda _: {"text": function()}).invoke({"text": ""})["text"]


def test_no_other_module_imports_a_private_name():
    own = Path(private_api.__file__)
    private = re.compile(r"from lang\w+(\.\w+)*(\._| import .*\b_)|var_child_runnable_config")
    assert [path for path in own.parents[1].rglob("*.py") if private.search(path.read_text("utf-8"))] == [own]


def test_a_node_knows_that_it_is_in_a_graph():
    assert in_a_node(lambda: private_api.is_in_a_graph(ensure_config()))
    assert not private_api.is_in_a_graph(ensure_config())


@pytest.mark.parametrize("is_detached", [False, True])
def test_a_detached_graph_neither_streams_nor_saves(is_detached):
    inner, saver = graph_of(lambda _: {"text": "secret"}), InMemorySaver()

    def outer(state):
        config = ensure_config()
        if is_detached:
            private_api.detach_from_graph(config)
        with private_api.using_config(config):
            inner.invoke(state)
        return {"text": "public"}

    streamed = list(graph_of(outer, saver).stream({"text": ""}, {"thread_id": "1"}, subgraphs=True))
    assert ("secret" in str(streamed)) != is_detached
    assert ("secret" in str(list(saver.list(None)))) != is_detached


def test_tasks_can_be_intercepted():
    def call_a_task():
        private_api.detach_from_graph(config := ensure_config(), lambda *_, **__: "intercepted")
        with private_api.using_config(config):
            return task(lambda: "ran")()

    assert in_a_node(call_a_task) == "intercepted"


def test_a_config_is_inherited_only_inside_the_block():
    with private_api.using_config({"tags": ["inside"]}):
        assert ensure_config()["tags"] == ["inside"]
    assert ensure_config()["tags"] == []


def test_a_wrapped_function_gets_the_runtime():
    node = private_api.as_node_runnable(lambda state, runtime: type(runtime).__name__)
    assert in_a_node(lambda: node.invoke({}, ensure_config())) == "Runtime"


def test_a_wrapped_model_is_still_a_model():
    model = FakeListChatModel(responses=["a"])
    assert all(
        map(private_api.is_chat_model, [model.bind(stop=["."]), model.with_retry(), model.with_fallbacks([model])])
    )
    assert not private_api.is_chat_model(RunnableLambda(str))


def test_the_handler_of_a_stream_is_recognised():
    graph = graph_of(lambda _: {"text": any(map(private_api.is_stream_handler, ensure_config()["callbacks"].handlers))})
    assert dict(graph.stream({"text": ""}, stream_mode=["messages", "values"]))["values"] == {"text": True}
    assert not private_api.is_stream_handler(BaseCallbackHandler())


@pytest.mark.parametrize("message_id", ["mine", "lc_run--1", "lc_1"])
def test_which_ids_survive_a_model_call(message_id):
    reply = Replay(message=AIMessage("a", id=message_id), streaming=True).invoke("q")
    assert reply.id == message_id or not private_api.survives_model_call(message_id)


def test_the_switch_for_version_3_events_still_exists():
    """What it does to a stream is tested in guard/test_streams.py."""
    assert callable(BaseChatModel._should_use_protocol_streaming)


def test_an_unvalidated_tool_gets_its_input_as_sent():
    class Arguments(BaseModel):
        count: int

    class Echo(private_api.UnvalidatedTool):
        def _run(self, arguments):
            return arguments

    assert Echo(name="echo", description="", args_schema=Arguments).invoke({"count": "many"}) == {"count": "many"}
