"""The examples in the manual's core pages run, and its links lead somewhere."""

import re
import runpy
from pathlib import Path

import pytest
from langchain.agents import create_agent

from tests.tools.support import calling, tool_call, tool_messages
from whyso import KnowledgeBase

ROOT = Path(__file__).parent.parent
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def blocks(language, pages):
    return [block for page in pages for block in re.findall(rf"```{language}\n(.*?)```", page.read_text("utf-8"), re.S)]


def anchors(page):
    headings = re.findall(r"^#+ (.*)", page.read_text("utf-8"), re.M)
    return [re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings]


@pytest.mark.parametrize("text", blocks("kb", [each for each in PAGES if each.name != "tutorial.md"]))
def test_kb_examples_load(text):
    assert KnowledgeBase.from_text(text).statements


@pytest.mark.parametrize(
    "code", blocks("python", [ROOT / "docs" / name for name in ("answers.md", "data.md", "flows.md", "review.md")])
)
def test_python_examples_run(code, monkeypatch):
    monkeypatch.chdir(ROOT)
    assert "assert " in code
    exec(code, {})


def test_the_readmes_agent_reads_what_the_readme_shows(monkeypatch):
    monkeypatch.chdir(ROOT)
    [code, _], [shown, _] = blocks("python", PAGES[:1]), blocks("text", PAGES[:1])
    model = calling([tool_call("verify_claim", claim='late("EXP-1012")')])
    exec(code, names := {"create_agent": create_agent, "model": model})
    [message] = tool_messages(names["agent"].invoke({"messages": "Is EXP-1012 late?"}))
    assert message.text == shown.strip()


def test_the_readmes_guard_stops_the_refund(monkeypatch):
    monkeypatch.chdir(ROOT)
    refunded = []

    def get_order(order_id: str):
        """Look an order up."""

    def refund(order_id: str, amount: float):
        """Refund an order."""
        refunded.append(order_id)

    *setup, last = blocks("python", PAGES[:1])[1].splitlines()
    model = calling([tool_call("refund", order_id="A200", amount=10)])
    names = {"create_agent": create_agent, "model": model, "get_order": get_order, "refund": refund}
    exec("\n".join([*setup, f"state = {last}"]), names)
    [message] = tool_messages(names["state"])
    assert message.status == "error" and message.text.startswith(blocks("text", PAGES[:1])[1]) and not refunded


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_to_files_and_their_headings(page):
    for name, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", page.read_text("utf-8")):
        target = page.parent / (name or page.name)
        assert target.exists()
        assert not anchor or anchor in anchors(target)


def test_the_generated_pages_are_those_of_the_code():
    for page, write in runpy.run_path(str(ROOT / "scripts" / "reference.py"))["PAGES"].items():
        assert (ROOT / "docs" / page).read_text("utf-8") == write(), "run python scripts/reference.py"
