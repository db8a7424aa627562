"""A KB that is built on an earlier one says what one built afresh would, and does none of the earlier work again."""

import random
from dataclasses import replace
from itertools import combinations, product
from pathlib import Path

import pytest

from whyso import KnowledgeBase, Reasoner, WhysoError
from whyso.kb.column_store import ColumnFacts
from whyso.kb.reader import read_text
from whyso.kb.relation import Relation
from whyso.kb.tables import from_rows, parse_table
from whyso.logic.formulas import Signature
from whyso.tools.trusted import TrustedFacts

CELLS = {"Status": ["open", "shut", ""], "Amount": ["5", "7", ""], "Late": ["yes", "no", ""]}
RULES = "claims(c) & amount(c, a) & a < 9 -> payable(c) unless late(c)\nconst LIMIT = 4\ncap(Ann, LIMIT)"


def random_table(chance, name, origin):
    columns = ["No", *chance.sample(list(CELLS), chance.randint(1, 3))]
    keys = chance.sample(range(8), chance.randint(1, 4))
    rows = [[f"K{key}", *(chance.choice(CELLS[each]) for each in columns[1:])] for key in keys]
    document = from_rows(name, rows, columns)
    return replace(document, shape=replace(document.shape, origin=origin))


def verdicts(build):
    try:
        reasoner = Reasoner(build(), mode="strict")
    except WhysoError:
        return "refused"
    queries = ["payable(K{})", "status(K{}, open)", "amount(K{}, 5)", "late(K{})"]
    return [reasoner.ask(query.format(key)).verdict for query, key in product(queries, range(8))]


@pytest.mark.parametrize("seed", range(60))
def test_adding_or_dropping_a_table_gives_the_verdicts_of_a_fresh_kb(seed):
    chance = random.Random(seed)
    tables = [random_table(chance, name, "rows") for name in ("claims", "vendors")]
    shared = [read_text(RULES, "rules"), *tables]
    own = random_table(chance, chance.choice(["claims", "vendors", "trips"]), "hook")
    base = KnowledgeBase(shared)
    added = verdicts(lambda: base.with_documents(own))
    assert added == verdicts(lambda: KnowledgeBase([*shared, own]))
    if added != "refused":
        whole, rest = base.with_documents(own), [*shared[:2], own]
        assert verdicts(lambda: KnowledgeBase(shared, whole)) == verdicts(lambda: base)
        assert verdicts(lambda: KnowledgeBase(rest, whole)) == verdicts(lambda: KnowledgeBase(rest))


@pytest.mark.parametrize("seed", range(20))
def test_every_view_finds_what_a_plain_relation_of_its_rows_would(seed):
    chance = random.Random(seed)
    kb = KnowledgeBase([random_table(chance, "claims", "rows"), random_table(chance, "vendors", "rows")])
    kb = kb.with_documents(from_rows("claims", [{"No": "K9", "Note": "new", "Late": "yes"}]))
    for view in [*kb.relations.values(), *(each for key in kb.blanks.signatures for each in kb.blanks.relations(key))]:
        rows = list(view.rows)
        assert len(view.rows) == len(set(rows)) == len(rows)
        for size in range(1, len(rows[0]) + 1):
            for places, row in product(combinations(range(len(rows[0])), size), [*rows, ("K8", "x")[: len(rows[0])]]):
                pattern = tuple(value if at in places else None for at, value in enumerate(row))
                assert set(view.match(pattern)) == set(Relation(set(rows)).match(pattern))
        assert set(view.column(0)) == {row[0] for row in rows}


@pytest.mark.parametrize(
    ("rows", "verdict"),
    [
        ({"claims": [{"No": "U1", "Amount": 5, "Late": "no"}]}, "proved"),
        ({"claims": [{"No": "U1", "Amount": 5, "Late": "no", "Note": "only mine"}]}, "proved"),
        ({"claims": [{"No": "U1", "Amount": 5}]}, "unknown"),
        ({"trips": [{"No": "U1", "Amount": 5}]}, "unknown"),
    ],
)
def test_a_users_question_reads_through_no_shared_table(monkeypatch, rows, verdict):
    text = "No,Amount,Late\n" + "".join(f"C{number},{number % 8},no\n" for number in range(2000))
    kb = KnowledgeBase([read_text(RULES, "rules"), parse_table(text, Path("claims.csv"))])
    facts = TrustedFacts(Reasoner(kb, mode="strict"), lambda user: [rows, {"me": [{"Name": user}]}])
    first = facts.scope("Ann")
    first.ask("payable(U1)")
    every_row, rows_read = ColumnFacts.__iter__, []
    monkeypatch.setattr(ColumnFacts, "__iter__", lambda self: (rows_read.append(r) or r for r in every_row(self)))
    second = facts.scope("Bob")
    assert second.ask("payable(U1)").verdict == verdict
    assert len(rows_read) < 50
    assert second.reasoner.kb is not first.reasoner.kb and second.reasoner.kb.rulebook is first.reasoner.kb.rulebook


def test_a_users_rows_can_change_what_a_rule_means():
    kb = KnowledgeBase.from_text("size(Box, 2)\nowes(c, none) -> clear(c)")
    facts = TrustedFacts(Reasoner(kb, mode="strict"), lambda owes: {"debts": [{"Who": "Ann", "Owes": owes}]})
    assert facts.scope("much").ask("clear(Ann)").verdict == "unknown"
    with pytest.raises(WhysoError):
        facts.scope(5).ask("clear(Ann)")


def test_an_edit_keeps_the_other_tables_indexes(tmp_path):
    (tmp_path / "claims.csv").write_text("No,Amount\nC1,5\n")
    (tmp_path / "staff.csv").write_text("Name,Grade\nAnn,3\n")
    (tmp_path / "more.kb").write_text(RULES)
    before = KnowledgeBase.load(tmp_path)
    (tmp_path / "staff.csv").write_text("Name,Grade\nAnn,44\n")
    after = before.current()
    assert list(after.relations[Signature("grade", 2)].rows) == [("Ann", 44)]
    for signature in (Signature("amount", 2), Signature("cap", 2)):
        assert after.relations[signature] is before.relations[signature]


@pytest.mark.parametrize(
    ("row", "total"),
    [
        ({"No": "U1", "Amount": 5, "Late": "no"}, 2005),
        ({"No": "C7", "Amount": 1, "Late": "no"}, 2000),
        ({"No": "c07", "Amount": 5, "Late": "yes"}, None),
        ({"No": "U1", "Amount": None, "Late": "no"}, None),
        ({"No": "U1", "Late": "no"}, None),
    ],
)
def test_a_total_over_a_large_table_and_a_users_part_of_it(row, total):
    text = "No,Amount,Late\n" + "".join(f"C{number},1,no\n" for number in range(2000))
    kb = KnowledgeBase([parse_table(text, Path("claims.csv"))]).with_documents(from_rows("claims", [row]))
    answer = Reasoner(kb, mode="strict").ask("?n = sum(a : claims(c) & ~late(c) & amount(c, a))")
    assert [int(value) for each in answer.bindings for value in each.values()] == ([total] if total else [])
