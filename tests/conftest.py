import os
import signal

import pytest

os.environ["LANGGRAPH_STRICT_MSGPACK"] = "true"
# Tests write a file and load it at once. tests/kb/test_settling.py covers the wait.
os.environ["WHYSO_SETTLE_SECONDS"] = "0"
# A run that a shell starts in the background ignores SIGINT, and the tests of Ctrl-C would wait for ever.
signal.signal(signal.SIGINT, signal.default_int_handler)


@pytest.fixture(autouse=True)
def isolated_cache(tmp_path_factory, monkeypatch):
    folder = tmp_path_factory.mktemp("cache")
    monkeypatch.setenv("WHYSO_CACHE", str(folder))
    return folder


class Floor:
    """Counts the random cases that a test really checked. Call it once for each."""

    def __init__(self):
        self.checked, self.least = 0, 1

    def __call__(self, least):
        self.checked, self.least = self.checked + 1, least


@pytest.fixture
def count_case():
    """Fails a test that skipped too many of its random cases: `count_case(least=20)` must be reached 20 times."""
    floor = Floor()
    yield floor
    assert floor.checked >= floor.least, f"only {floor.checked} of the random cases were checked"
