"""The files in examples/agents and the code in docs/agents.md, against a server that the test starts."""

import json
import runpy
import sys

import pytest

from tests.doubles import KEY, Loopback, ToolCall
from tests.test_docs import ROOT, blocks

ASKS = ("verify_claim", {"claim": 'reimbursable("EXP-1003")'})


def tool_caller(name, arguments):
    """Makes one tool call, and then repeats the first line of its result, in either of OpenAI's APIs."""

    def answer(body, _):
        last = body.get("messages", body.get("input"))[-1]
        result = last["content"] if last.get("tool_call_id") else last.get("output")
        return f"The tool said: {result.splitlines()[0]}" if result else ToolCall(name, arguments)

    return Loopback(answer)


@pytest.fixture
def run(monkeypatch, capfd):
    monkeypatch.chdir(ROOT)

    def run_example(name, model="openai:loopback", asks=ASKS):
        with tool_caller(*asks) as server:
            monkeypatch.setenv("OPENAI_BASE_URL", server.url)
            monkeypatch.setenv("OPENAI_API_BASE", server.url)
            monkeypatch.setenv("OPENAI_API_KEY", KEY)
            monkeypatch.setattr(sys, "argv", [name, model])
            runpy.run_path(f"examples/agents/{name}.py")
        return capfd.readouterr().out, server.bodies

    return run_example


@pytest.mark.parametrize("name", ["langchain_agent", "custom_graph"])
def test_a_langgraph_agent_gets_the_verdict(run, name):
    assert "The tool said: REFUTED" in run(name)[0]


def test_the_custom_graph_hands_a_conflict_off(run):
    asks = ("verify_claim", ASKS[1] | {"given": ['reimbursable("EXP-1003")']})
    assert "asked Finance" in run("custom_graph", asks=asks)[0]


@pytest.mark.parametrize("name", ["openai_chat", "openai_responses"])
def test_the_openai_sdk_sends_the_text_and_not_the_whole_answer(run, name):
    printed, bodies = run(name, "loopback")
    assert printed.startswith("The tool said: REFUTED") and len(bodies) == 2
    assert len(bodies[0]["tools"]) == 3 and "digest" not in json.dumps(bodies)


def test_the_mcp_client(run):
    assert "'search_vocabulary']\nREFUTED" in run("mcp_client")[0]


def test_only_the_claimant_hears_of_a_claim(run):
    printed, bodies = run("trusted_facts")
    assert "To Luis: The tool said: REFUTED" in printed and "To Dana: The tool said: UNKNOWN" in printed
    assert "92" in json.dumps(bodies[1]) and "92" not in json.dumps(bodies[3])


@pytest.mark.parametrize(("typed", "verdict"), [("y", "PROVED"), ("", "UNKNOWN")])
def test_the_person_decides_on_a_repair(run, monkeypatch, typed, verdict):
    monkeypatch.setattr("builtins.input", lambda _: typed)
    asks = ("repair_rule", {"rule": "puppy(x) -> dog(x)", "decision": "accept"})
    assert run("approved_repair", asks=asks)[0].startswith(verdict)


def test_the_code_in_the_manual(monkeypatch):
    monkeypatch.chdir(ROOT)
    found, names = blocks("python", [ROOT / "docs" / "agents.md"])[:-1], {}
    assert found
    for code in found:
        exec(code, names)
