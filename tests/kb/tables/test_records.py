import pytest

from whyso import KnowledgeBase, Reasoner, WhysoError
from whyso.kb.tables import Layout, from_rows
from whyso.tools.trusted import TrustedFacts

LEDGER = "Name,Amount,Flagged\nAnn,40,yes\nAnn,40,no\nBob,5,no\n"


def note(reasoner, query):
    answer = reasoner.ask(query)
    assert answer.verdict == "unknown"
    return " ".join(answer.notes)


def test_a_csv_row_is_a_record(load, value):
    reasoner = load({"staff.csv": "Name,Grade,Paid?\nAnn,7,no\nBob,,yes\n"})
    assert reasoner.ask("staff[Ann].grade = 7 & ~staff[Ann].paid & staff[Bob].paid").verdict == "proved"
    assert reasoner.ask("has(staff[Bob].grade)").verdict == "refuted"
    assert value(reasoner, "staff[Ann].name") == "Ann"
    assert value(reasoner, "staff[Ann].grade", given=["grade(Ann, 9)"]) == 9
    assert reasoner.kb.records["staff"].place("Bob")[1] == 3


def test_matrices_that_share_columns_stay_exact(load, value):
    reasoner = load(
        {"first.csv": ",Main Cabin,Business\nCuba,30,0\n", "second.csv": ",Main Cabin,Business\nCuba,45,0\n"}
    )
    assert value(reasoner, 'first["Cuba"]["Main Cabin"] + second["Cuba"]["Main Cabin"]') == 75
    assert reasoner.ask("main_cabin(Cuba, 30)").verdict == "unknown"


@pytest.mark.parametrize(
    "query", ["has(banned[Acme])", "Acme in keys(banned)", "count(b : b in banned) = 1", "size(banned) = 1"]
)
def test_a_header_that_may_be_a_row_leaves_the_records_in_doubt(load, query):
    reasoner = load({"banned.csv": "Acme\nZed\n", "p.kb": "Acme: vendor"})
    assert "was read as a header" in note(reasoner, query)
    assert reasoner.ask("?k in keys(banned)").verdict != "refuted"
    assert reasoner.ask("exists b (b in banned & b.Acme = Zed)").verdict == "proved"


def test_parts_of_a_table_are_one_collection(load, value):
    reasoner = load({"claims.csv": "Claim,Amount\nC1,5\n", "claims (1).csv": "Claim,Amount\nC2,7\n"})
    assert value(reasoner, "sum(c.amount : c in claims)") == 12
    hooked = reasoner.with_documents(from_rows("claims", [{"claim": "C1", "legs": [1, 2]}]))
    assert value(hooked, "claims[C1].amount + claims[C1].legs[1]") == 7


@pytest.mark.parametrize(
    "files",
    [
        {"ledger.csv": LEDGER},
        {"a/ledger.csv": "Name,Amount\nAnn,40\nAnn,40\n", "b/ledger.csv": "Name,Amount\nBob,5\n"},
        {"ledger.json": [{"name": "Ann", "amount": 40}] * 2 + [{"name": "Bob", "amount": 5}]},
        {"ledger.csv": "Day,Name,Amount,Payer ID\n2027-01-01,Ann,40,1\n2027-01-02,Ann,40,1\n2027-01-03,Bob,5,2\n"},
    ],
)
def test_every_row_of_a_ledger_counts(load, value, files):
    reasoner = load(files)
    assert value(reasoner, "sum(r.amount : r in ledger)") == 85
    assert value(reasoner, "sum(n : amount(r, n))") == 85
    assert value(reasoner, "sum(n : name(r, Ann) & amount(r, n))") == 80
    assert value(reasoner, "ledger[2].name") == "Bob"
    assert reasoner.ask("has(ledger[3])").verdict == "refuted"
    assert value(reasoner, "sum(n : amount(r, n))", given=["ledger[0].amount = 1"]) == 46
    assert value(reasoner, "sum(r.amount : r in ledger)", given=['amount("ledger[2]", 1)']) == 81


@pytest.mark.parametrize(
    "query",
    [
        "cleared(Ann)",
        "unlisted(Ann)",
        "amount(Ann, 7)",
        "has(ledger[Ann])",
        "sum(n : amount(Ann, n)) = 0",
        "sum(n : amount(p, n) & person(p)) = 0",
        "count(p : ledger(p) & p = Ann) = 0",
    ],
)
def test_a_lookup_by_name_in_a_ledger_is_never_absence(load, query):
    rules = """Ann: person
        closed flagged/1
        closed amount/2
        person(p) -> cleared(p) unless flagged(p)
        person(p) -> unlisted(p) unless ledger(p)"""
    assert "ledger has no key" in note(load({"ledger.csv": LEDGER, "p.kb": rules.replace("        ", "")}), query)


def test_positions_of_two_tables_are_not_confused(load, value):
    reasoner = load({"ledger.csv": LEDGER, "refunds.csv": "Shop,Amount\nZed,1\nZed,2\n", "ids.csv": "ID,Amount\n0,9\n"})
    assert value(reasoner, "sum(n : refunds(r) & amount(r, n))") == 3
    assert value(reasoner, "sum(n : ids(r) & amount(r, n))") == 9
    assert reasoner.ask("exists r (shop(r, Zed) & name(r, Ann))").verdict != "proved"


@pytest.mark.parametrize("header", ["ID", "Claim", "Claim ID", "Order ID", "Item"])
def test_a_repeated_id_is_no_ledger(load, header):
    with pytest.raises(WhysoError, match=r"'C1' is repeated from line 2.*as in a ledger"):
        load({"claims.csv": f"{header},Amount\nC1,1\nC2,7\nC3,20\nC4,2\nC1,50\n"})


def test_a_second_download_of_a_ledger_is_not_counted_twice(load):
    with pytest.raises(WhysoError, match="this row is repeated from"):
        load({"ledger.csv": LEDGER, "ledger (1).csv": LEDGER})


def test_a_lone_column_of_amounts_keeps_its_repeats(load, value):
    assert value(load({"tips.csv": "Amount\n5\n5\n"}), "sum(t.amount : t in tips)") == 10


@pytest.mark.parametrize(
    ("rows", "layout", "key"),
    [
        ([{"note": "x", "id": "W1", "items": [1, 2]}], None, "W1"),
        ([{"order": "W1", "items": (1, 2)}], None, "W1"),
        ({"W1": {"items": [1, 2]}}, None, "W1"),
        ([{"items": [1, 2]}], None, "0"),
        ([{"note": "x", "items": [1, 2]}], Layout(key=[]), "0"),
    ],
)
def test_nested_rows_from_python_are_records(value, rows, layout, key):
    reasoner = Reasoner(KnowledgeBase([from_rows("orders", rows, layout=layout)]), mode="strict")
    assert value(reasoner, f"sum(i : i in orders[{key}].items)") == 3


def test_users_who_differ_only_in_nested_data_are_kept_apart(value):
    reasoner = Reasoner(KnowledgeBase.from_text("closed paid/1"), mode="strict")
    trusted = TrustedFacts(reasoner, lambda price: {"orders": [{"id": "W1", "items": [{"price": price}]}]})
    assert [value(trusted.scope(price), "orders[W1].items[0].price") for price in (1, 2, 1)] == [1, 2, 1]


def test_a_repeated_id_in_a_later_column_is_no_ledger_either(load):
    with pytest.raises(WhysoError, match="the id 'C1' is repeated from line 2"):
        load({"claims.csv": "Name,Claim ID,Amount\nAnn,C1,5\nAnn,C1,7\n"})
