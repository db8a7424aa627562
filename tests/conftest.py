import os

import pytest

os.environ["LANGGRAPH_STRICT_MSGPACK"] = "true"
# Tests write a file and load it at once. tests/kb/test_settling.py covers the wait.
os.environ["WHYSO_SETTLE_SECONDS"] = "0"


@pytest.fixture(autouse=True)
def isolated_cache(tmp_path_factory, monkeypatch):
    folder = tmp_path_factory.mktemp("cache")
    monkeypatch.setenv("WHYSO_CACHE", str(folder))
    return folder
