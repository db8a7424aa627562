"""PACS inside a user's own graph."""

import json
import subprocess
import sys
from types import SimpleNamespace
from typing import TypedDict

import pytest
from langgraph.checkpoint.memory import InMemorySaver
from langgraph.checkpoint.sqlite import SqliteSaver
from langgraph.graph import START, StateGraph

from tests.doubles import ScriptedSampler
from tests.graphs.test_pacs import QUESTION, SETTINGS, THREAD, uninterrupted, untimed
from tests.pacs.support import population, thought
from tests.pacs.test_search import TOWN
from tests.test_docs import ROOT, blocks
from whyso.errors import ModelError
from whyso.graphs.pacs import PacsContext, aabduce, abduce, graph


class Host(TypedDict, total=False):
    query: str
    premises: list[str]
    answer: dict


def host(node, checkpointer=None):
    return StateGraph(Host, PacsContext).add_node("judge", node).add_edge(START, "judge").compile(checkpointer)


def calling(model, resumable=True):
    return lambda state: {"answer": abduce(**state, model=model, settings=SETTINGS, resumable=resumable)}


def awaiting(model):
    async def judge(state):
        return {"answer": await aabduce(**state, model=model, settings=SETTINGS, resumable=True)}

    return judge


def failing_at_the_second_step():
    town = population(*TOWN)

    def reply(question, draw):
        if "Assumed: -" not in question:
            raise ModelError("The server went away.")
        return town.script(question, draw)

    return ScriptedSampler(reply)


def test_the_graph_is_a_node_of_a_users_graph():
    context = PacsContext(model=population(*TOWN), settings=SETTINGS)
    assert untimed(host(graph).invoke(QUESTION, context=context)["answer"]) == uninterrupted()


@pytest.mark.parametrize("kind", [dict, SimpleNamespace])
def test_the_model_and_settings_are_taken_from_a_users_own_context(kind):
    parent = StateGraph(Host).add_node(graph).add_edge(START, "pacs").compile()
    context = kind(user="Ann", model=population(*TOWN), settings=SETTINGS, deadline="Friday")
    assert untimed(parent.invoke(QUESTION, context=context)["answer"]) == uninterrupted()


@pytest.mark.parametrize("as_node", [True, False])
def test_progress_streams_through_the_parent(as_node):
    town = population(*TOWN)
    events = host(graph if as_node else calling(town)).stream(
        QUESTION, context=PacsContext(model=town, settings=SETTINGS), stream_mode="custom", subgraphs=True
    )
    assert [(where[0].partition(":")[0], event["step"]) for where, event in events] == [("judge", 1), ("judge", 2)]


def test_only_a_resumable_call_writes_to_the_parents_checkpointer():
    def namespaces(resumable):
        saver = InMemorySaver()
        host(calling(population(*TOWN), resumable), saver).invoke(QUESTION, THREAD)
        return {each.config["configurable"]["checkpoint_ns"].partition(":")[0] for each in saver.list(None)}

    assert namespaces(resumable=False) == {""}
    assert namespaces(resumable=True) == {"", "judge"}


def test_a_resumable_call_works_outside_any_graph():
    assert untimed(calling(population(*TOWN))(QUESTION)["answer"]) == uninterrupted()


async def test_an_async_call_resumes_and_pays_nothing_twice():
    saver, town = InMemorySaver(), population(*TOWN)
    with pytest.raises(ModelError):
        await host(awaiting(failing_at_the_second_step()), saver).ainvoke(QUESTION, THREAD)
    resumed = await host(awaiting(town), saver).ainvoke(None, THREAD)
    assert untimed(resumed["answer"]) == uninterrupted()
    assert len(town.requests) == 1


def test_a_finished_vote_is_not_taken_again_when_its_node_fails_afterwards():
    saver, town = InMemorySaver(), population(*TOWN)

    def votes_and_fails(state):
        calling(population(*TOWN))(state)
        raise OSError

    with pytest.raises(OSError):
        host(votes_and_fails, saver).invoke(QUESTION, THREAD)
    assert untimed(host(calling(town), saver).invoke(None, THREAD)["answer"]) == uninterrupted()
    assert not town.requests


def resume_from(file):
    town = population(*TOWN)
    with SqliteSaver.from_conn_string(file) as saver:
        answer = host(calling(town), saver).invoke(None, THREAD)["answer"]
    print(json.dumps([untimed(answer), len(town.requests)]))


def test_another_process_resumes_from_sqlite_and_pays_nothing_twice(tmp_path):
    file = str(tmp_path / "run.sqlite")
    with SqliteSaver.from_conn_string(file) as saver, pytest.raises(ModelError):
        host(calling(failing_at_the_second_step()), saver).invoke(QUESTION, THREAD)
    script = f"from tests.graphs.test_pacs_flows import resume_from; resume_from({file!r})"
    output = subprocess.check_output([sys.executable, "-c", script], cwd=ROOT)
    assert json.loads(output) == [uninterrupted(), 1]


@pytest.mark.parametrize("code", blocks("python", [ROOT / "docs/pacs.md"]))
def test_the_manuals_examples_run(code, monkeypatch):
    model = ScriptedSampler(lambda *_: thought("penguin(x) -> ~flies(x)"))
    monkeypatch.setattr("whyso.pacs.state.load_sampler", lambda _name: model)
    exec(code, names := {})
    assert names["answer"]["verdict"] == "unlikely"
