"""A large table is read a column at a time. That must give what reading it row by row gives."""

import json
import random

import pytest

from tests.support import TODAY
from whyso import Reasoner, WhysoError
from whyso.answers.answer import digest
from whyso.logic import records, selection

RULES = """
closed large/1
sales(s) & price(s, n) & n > 30 -> large(s) unless "is void"(s)
s in sales & s.price > 30 & s.shop = North -> northern(s.id)
watched(North)
"""
QUERIES = [
    "?t = sum(n : price(s, n))",
    "?t = sum(n : sales(s) & shop(s, North) & price(s, n) & n > 20)",
    '?t = count(s : ~"is void"(s) & day(s, d) & d >= 2027-01-03)',
    "?t = avg(n : price(s, n) & shop(s, k) & k != South)",
    "?t = sum(n * 2 : shop(s, k) & watched(k) & price(s, n))",
    "?t = sum(s.price : s in sales & ~s.is_void & 5 < s.price <= 90)",
    "?t = max(s.day : s in sales & s.shop in {North, South})",
    "?t = count(s.shop : s in sales & has(s.price))",
    "?t = count(s.shop : s in sales)",
    "?t = count(k : shop(s, k))",
    "?t = count(s : large(s))",
    "large(?s)",
    "northern(?s)",
    "?s in sales & ?s.price < 80",
    "exists s. price(s, 101)",
]
DAMAGE = [None, None, (1, ""), (2, ""), (2, "Nörth"), (3, ""), (4, ""), (0, "S007"), (2, "North; South")]


def folder_with_sales(folder, rng, damage=None, size=700):
    rows = [
        [
            f"S{at}",
            str(rng.randint(100, 9999) / 100),
            rng.choice(["North", "North", "South"]),
            rng.choice(["no"] * 3 + ["yes"]),
            f"2027-01-0{rng.randint(1, 9)}",
        ]
        for at in range(size)
    ]
    if damage:
        rng.choice(rows[10:])[damage[0]] = damage[1]
    (folder / "sales.csv").write_text("\n".join(["Id,Price,Shop,Is void,Day", *map(",".join, rows)]), encoding="utf-8")
    (folder / "rules.kb").write_text(RULES)
    return folder


def outcomes(folder):
    asked, found = Reasoner(folder, mode="strict", today=TODAY), {}
    for query in QUERIES:
        try:
            answer = asked.ask(query, explain=False)
            found[query] = answer.verdict, answer.bindings
        except WhysoError as error:
            found[query] = str(error)
    return found


@pytest.fixture
def scanning(monkeypatch):
    """Make a few hundred rows count as many, and count the scans."""
    scans, start = [], selection.ColumnSelection.__init__
    monkeypatch.setattr(selection.ColumnSelection, "__init__", lambda *args: scans.append(start(*args)))
    monkeypatch.setattr(records, "_ROWS_WORTH_A_SCAN", 100)
    return scans


@pytest.mark.parametrize("damage", DAMAGE[1:], ids=str)
def test_a_scan_agrees_with_going_row_by_row(damage, tmp_path, request):
    folder = folder_with_sales(tmp_path, random.Random(str(damage)), damage, 400)
    row_by_row = outcomes(folder)
    scans = request.getfixturevalue("scanning")
    assert outcomes(folder) == row_by_row
    assert len(scans) >= 5 and sum(each[0] == "proved" for each in row_by_row.values()) >= (4 if damage else 14)


@pytest.mark.parametrize("query", [QUERIES[0], QUERIES[5], "large(?s)", "?s in sales & ?s.price < 80"])
def test_many_rows_are_cited_by_count_and_digest(query, tmp_path, scanning):
    asked = Reasoner(folder_with_sales(tmp_path, random.Random(1)), mode="strict", today=TODAY)
    saved = json.loads(json.dumps(asked.ask(query).to_json()))
    assert len(saved["proof"]) <= 2 and saved["proof"][0]["rows"]["count"] > 200 and asked.audit(saved) == []
    assert f"{saved['proof'][0]['rows']['count']} rows" in str(asked.ask(query))
    table = (tmp_path / "sales.csv").read_text().splitlines()
    (tmp_path / "sales.csv").write_text("\n".join([table[0], *reversed(table[1:])]))
    assert asked.audit(saved) == []
    (tmp_path / "sales.csv").write_text("\n".join(table).replace("S1", "T1"))
    assert asked.audit(saved) != []


def test_a_listing_cannot_gain_a_binding(tmp_path, scanning):
    asked = Reasoner(folder_with_sales(tmp_path, random.Random(1)), mode="strict", today=TODAY)
    saved = asked.ask("large(?s)").to_json()
    small = next(f"S{at}" for at in range(700) if {"s": f"S{at}"} not in saved["bindings"])
    saved["bindings"][0] = {"s": small}
    assert asked.audit(saved | {"digest": digest(saved)}) == ["the proof does not conclude every binding"]


def test_a_short_page_of_a_long_listing_has_the_steps_of_each_answer(tmp_path, scanning):
    asked = Reasoner(folder_with_sales(tmp_path, random.Random(1)), mode="strict", today=TODAY)
    whole, page = asked.ask("large(?s)"), asked.ask("large(?s)", offset=5, limit=3)
    assert page.bindings == whole.bindings[5:8] and page.more_bindings == len(whole.bindings) - 8
    assert [step["kind"] for step in page.proof].count("rule") == 3 and asked.audit(page.to_json()) == []


def test_a_member_in_conflict_is_found_among_many(tmp_path, scanning):
    folder = folder_with_sales(tmp_path, random.Random(1))
    (folder / "more.kb").write_text("price(S5, 1000)")
    assert Reasoner(folder, mode="strict").ask(QUERIES[0]).verdict == "inconsistent"
