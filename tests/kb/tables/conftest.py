import pytest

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
