"""The graphs of langgraph.json."""

import json
import runpy
from pathlib import Path

import pytest
from langgraph.checkpoint.memory import InMemorySaver

from tests.doubles import ScriptedSampler
from whyso import WhysoError
from whyso.models.embedded import sampler

ROOT = Path(__file__).parents[3]
THREAD = {"configurable": {"thread_id": "1"}}


@pytest.fixture
def host_model(monkeypatch):
    monkeypatch.setitem(sampler._shared, "chosen-by-the-host", model := ScriptedSampler(lambda *_: '{"terms": []}'))
    return model


@pytest.fixture
def served(monkeypatch, tmp_path, host_model):
    (tmp_path / "birds.kb").write_text("Tweety: bird")
    monkeypatch.setenv("WHYSO_KB", str(tmp_path))
    monkeypatch.setenv("WHYSO_MODEL", "local:chosen-by-the-host")
    names = {
        name: path.split(":") for name, path in json.loads((ROOT / "langgraph.json").read_text())["graphs"].items()
    }
    return {name: runpy.run_module(module)[attribute] for name, (module, attribute) in names.items()}


def test_a_server_can_describe_each_graph_and_gives_it_its_own_checkpointer(served):
    for graph in served.values():
        assert graph.checkpointer is None
        assert graph.get_input_jsonschema()["required"] and graph.get_output_jsonschema()["properties"]


async def test_the_environment_names_the_kb(served):
    assert (await served["whyso"].ainvoke({"query": "bird(Tweety)"}))["answer"]["verified"]


@pytest.mark.parametrize(
    ("name", "question"), [("pacs", {"query": "flies(Tweety)"}), ("documents", {"text": "Every bird can fly."})]
)
async def test_a_client_cannot_choose_the_model(served, host_model, name, question, tmp_path):
    await served[name].ainvoke(question, context={"model": f"local:{tmp_path}"})
    assert host_model.requests


def test_a_served_run_inherits_no_input_from_the_last(served):
    graph = served["pacs"].copy({"checkpointer": InMemorySaver()})
    assert graph.invoke({"query": "wet", "premises": ["wet"]}, THREAD)["answer"]["verdict"] == "likely"
    assert graph.invoke({"query": "wet"}, THREAD)["answer"]["verdict"] == "unknown"
    with pytest.raises(WhysoError):
        graph.invoke({"query": "wet &", "premises": ["wet"]}, THREAD)
    assert graph.invoke({"query": "wet"}, THREAD)["answer"]["verdict"] == "unknown"
