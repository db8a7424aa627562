"""Each query in docs/expressions.md has the result that the page shows."""

import json
from datetime import datetime

import pytest

from tests.logic.support import Checked, kb_with
from tests.test_docs import ROOT, blocks

PAGE = [ROOT / "docs" / "expressions.md"]


@pytest.fixture(scope="module")
def asked():
    [rules], [orders] = blocks("kb", PAGE), blocks("json", PAGE)
    return Checked(kb_with(rules, orders=json.loads(orders)), now=datetime(2027, 1, 31, 15), timezone="Europe/London")


@pytest.mark.parametrize("line", "".join(blocks("query", PAGE)).splitlines())
def test_a_query_has_the_result_shown(asked, line):
    query, shown = map(str.strip, line.split("#"))
    assert (", ".join(map(str, asked.values(query))) or asked.ask(query).verdict) == shown
