"""The examples in the manual's core pages run, and its links lead somewhere."""

import re
from pathlib import Path

import pytest

from whyso import KnowledgeBase

ROOT = Path(__file__).parent.parent
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def blocks(language, pages):
    return [block for page in pages for block in re.findall(rf"```{language}\n(.*?)```", page.read_text("utf-8"), re.S)]


@pytest.mark.parametrize("text", blocks("kb", PAGES))
def test_kb_examples_load(text):
    assert KnowledgeBase.from_text(text).statements


@pytest.mark.parametrize("code", blocks("python", [ROOT / "docs" / name for name in ("usage.md", "flows.md")]))
def test_python_examples_run(code, monkeypatch):
    monkeypatch.chdir(ROOT)
    assert "assert " in code
    exec(code, {})


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_to_files(page):
    targets = re.findall(r"\]\((?!https?:|#)([^)#]+)", page.read_text("utf-8"))
    assert [target for target in targets if not (page.parent / target).exists()] == []
