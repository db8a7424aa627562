import json

import pytest

from whyso import KnowledgeBase, Reasoner
from whyso.kb.export import to_text
from whyso.kb.tables import Layout, read_table


@pytest.fixture
def read(tmp_path):
    """Reads text or bytes as the file staff.csv."""

    def read(content, name="staff.csv", **layout):
        path = tmp_path / name
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return read_table(path, Layout(**layout))

    return read


@pytest.fixture
def said(read):
    """What the table says, as lines of .kb text."""
    return lambda content, **layout: to_text(read(content, **layout)).splitlines()


@pytest.fixture
def load(tmp_path):
    """Writes files into a KB's folder, and returns a reasoner whose tables have been through the parse cache."""

    def load(files):
        for name, content in files.items():
            path = tmp_path / "kb" / name
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(content if isinstance(content, bytes) else _as_text(content).encode())
        KnowledgeBase.load(tmp_path / "kb")
        return Reasoner(KnowledgeBase.load(tmp_path / "kb"), mode="strict")

    return load


def _as_text(content):
    return content if isinstance(content, str) else json.dumps(content, indent=1)


@pytest.fixture
def value():
    """The one verified value of an expression."""

    def value(reasoner, expression, **options):
        answer = reasoner.ask(f"?value = {expression}", **options)
        assert answer.verdict == "proved", answer.notes
        (binding,) = answer.bindings
        return binding["value"]

    return value
