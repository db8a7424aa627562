"""Doubtful rows give `unknown` in tables of any size, and looking for doubts neither fetches a table nor keeps it."""

import pytest

from whyso import limits
from whyso.checking import check
from whyso.kb.sql import Database
from whyso.kb.sql.connections import Transaction
from whyso.tools import ActionGuard

HIRE = "Ida: driver\nJon: driver\ndriver(d) -> hired(d) unless banned(d)\npermit call hire if hired(args.who)\n"


@pytest.fixture(autouse=True)
def few_rows_may_be_fetched(monkeypatch):
    monkeypatch.setattr(limits, "DATABASE_ROWS", 1500)


@pytest.fixture
def statements(monkeypatch):
    run, seen = Transaction.run, []
    monkeypatch.setattr(Transaction, "run", lambda self, *given: seen.append(given[0]) or run(self, *given))
    return seen


def may_hire(reasoner, context=None):
    decisions = [ActionGuard(reasoner).check("hire", {"who": each}, context) for each in ("Ida", "Jon")]
    assert [each.error for each in decisions] == [None, None]
    return [each.allowed for each in decisions]


@pytest.mark.parametrize("others", [0, 2000])
def test_a_list_of_bans_that_starts_with_an_id(shop, others):
    shop.run("CREATE TABLE banned (id INT PRIMARY KEY, person TEXT)")
    shop.insert("banned", ((n, f"P{n}") for n in range(others)))
    reasoner = shop.reasoner(HIRE)
    assert may_hire(reasoner) == [True, True]
    shop.insert("banned", [(9000, "IDA")])
    assert may_hire(reasoner) == [False, True]
    assert "_person_alike_" in str(check(reasoner).to_json()["notes"])


def test_one_user_s_rows_settle_no_doubt_for_the_next(shop):
    shop.run("""CREATE TABLE banned (id INT PRIMARY KEY, person TEXT, firm TEXT);
        INSERT INTO banned VALUES (1, 'Kit', 'ann'), (2, 'Kit', 'ann'), (3, 'Ida', 'bob')""")
    reasoner = shop.reasoner(HIRE, Database(shop.url, owners={"banned": "firm"}))
    assert [may_hire(reasoner, {"user": each}) for each in ("ann", "bob")] == [[True, True], [False, True]]


@pytest.mark.parametrize("stated", ["", "banned(Kit)"])
@pytest.mark.parametrize(("test", "more"), [("banned(d)", ", reason TEXT"), ("d in banned", "")])
def test_a_large_list_is_not_fetched(shop, stated, test, more):
    shop.run(f"CREATE TABLE banned (name TEXT PRIMARY KEY{more})")
    shop.insert("banned", ((name, "late")[: 1 + bool(more)] for name in (*(f"P{n}" for n in range(2000)), "IDA")))
    assert may_hire(shop.reasoner(HIRE.replace("banned(d)", test) + stated)) == [False, True]


def test_a_total_of_a_small_part_does_not_compare_all_keys(shop, statements):
    shop.run("CREATE TABLE orders (id TEXT PRIMARY KEY, customer TEXT, amount INT)")
    shop.insert("orders", ((f"O{n}", f"C{n // 210}", 1) for n in range(22_000)))
    reasoner = shop.reasoner()
    for query, compares_keys in (("o in orders & o.customer = C77) = 210", False), ("o in orders) = 22000", True)):
        answer = reasoner.ask(f"sum(o.amount : {query}")
        assert answer.verdict == "proved" and reasoner.audit(answer.to_json()) == []
        assert any("rtrim" in each for each in statements) == compares_keys


@pytest.mark.parametrize("others", [0, 1200])
@pytest.mark.parametrize(
    ("cell", "query"),
    [
        ("Ida/Jon", "t.note = Ida"),
        ("25th Dec 2026", "t.note = 2026-12-25"),
        ("25/12/2026 10:00", "t.note = 2026-12-25"),
        ("N/A", "t.note = Ida"),
        ("N/A", 't.note starts with "I"'),
        ("TBD", 't.note contains "B"'),
    ],
)
def test_a_doubtful_cell_stops_a_total(shop, others, cell, query):
    shop.run("CREATE TABLE trips (id INT PRIMARY KEY, note TEXT)")
    shop.insert("trips", [(-1, "Ida"), (-2, "Bea"), *((n, "Kit") for n in range(others))])
    reasoner, total = shop.reasoner(), f"?n = count(t : t in trips & {query})"
    if "2026" in query:
        shop.run("UPDATE trips SET note = '2026-01-02'")
    assert reasoner.ask(total).verdict == "proved"
    shop.insert("trips", [(9000, cell)])
    assert reasoner.ask(total).verdict == "unknown"


@pytest.mark.parametrize("others", [1, 1200])
def test_a_placeholder_among_numbers_is_a_doubt_and_no_error(shop, others):
    shop.run("CREATE TABLE fees (id INT PRIMARY KEY, fee TEXT)")
    shop.insert("fees", [*((n, "5") for n in range(others)), (9000, "N/A")])
    answer = shop.reasoner().ask("?n = sum(f.fee : f in fees)")
    assert answer.verdict == "unknown" and "may stand for a missing value" in str(answer)
