"""The tutorial, followed to the letter in an empty folder."""

import re
import runpy
import shlex
from pathlib import Path

from tests.doubles import KEY, Loopback, ToolCall
from whyso.cli import main

PAGE = (Path(__file__).parent.parent / "docs" / "tutorial.md").read_text("utf-8")
STEP = re.compile(r"as `(?P<file>[\w./]+)`[^\n]*:\n\n```\w+\n(?P<text>.*?)```|```console\n(?P<session>.*?)```", re.S)


def stubborn_agent(body, _):
    return ToolCall("refund", {"order": "A2", "amount": 250}) if len(body["messages"]) == 1 else "Sorry."


def test_the_tutorial(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "kb").mkdir()
    commands = 0
    for step in STEP.finditer(PAGE):
        if step["file"]:
            Path(step["file"]).write_text(step["text"], "utf-8")
        for command, shown in re.findall(r"^\$ whyso (.*)\n((?:[^$].*\n)*)", step["session"] or "", re.M):
            assert main(shlex.split(command)) == 0
            assert capsys.readouterr().out == shown
            commands += 1
    assert commands == PAGE.count("$ whyso")
    runpy.run_path("check.py")
    with Loopback(stubborn_agent) as server:
        for variable, value in {"BASE_URL": server.url, "API_BASE": server.url, "API_KEY": KEY}.items():
            monkeypatch.setenv(f"OPENAI_{variable}", value)
        runpy.run_path("agent.py")
    printed = capsys.readouterr().out
    assert re.findall(r"```text\n(.*?)```", PAGE, re.S)[-1] in printed and "Refunded" not in printed
