"""examples/agents/guard*.py and the code in docs/guard.md, against a server that the test starts."""

import runpy
import sys

import pytest

from tests.doubles import KEY, Loopback
from tests.test_docs import ROOT, blocks
from tests.tools.guard.support import YES, claims

WRONG, RIGHT = "Yes, it is.", "No, it is over the limit."


def answer(body, *, is_stubborn):
    prompt = body["messages"][-1]["content"]
    if "Statement:" in prompt:
        return YES
    if "Sentences:" in prompt:
        return claims({1: ["~" * (WRONG not in prompt) + 'reimbursable("EXP-1003")']})
    return RIGHT if "EXP-1003 is not reimbursable" in prompt and not is_stubborn else WRONG


def agent_server(is_stubborn):
    return Loopback(lambda body, _: answer(body, is_stubborn=is_stubborn))


@pytest.mark.parametrize(
    ("name", "is_stubborn", "shown"),
    [("guard_middleware", False, RIGHT), ("guard_node", False, RIGHT), ("guard_node", True, "to Finance")],
)
def test_examples(name, is_stubborn, shown, monkeypatch, capsys):
    monkeypatch.chdir(ROOT)
    with agent_server(is_stubborn) as server:
        for variable, value in {"BASE_URL": server.url, "API_BASE": server.url, "API_KEY": KEY}.items():
            monkeypatch.setenv(f"OPENAI_{variable}", value)
        monkeypatch.setattr(sys, "argv", [name, "openai:loopback"])
        runpy.run_path(f"examples/agents/{name}.py")
    printed = capsys.readouterr().out
    assert shown in printed and WRONG not in printed


def test_the_code_in_the_manual(monkeypatch):
    monkeypatch.chdir(ROOT)
    found = blocks("python", [ROOT / "docs" / "guard.md"])
    assert found
    with agent_server(False) as server:
        names = {"model": server.chat_model()}
        for code in found:
            exec(code, names)
