"""The host's choice of tables, columns and rows, and what `whyso check` says of a database."""

import json

import pytest
from mcp import Client

from tests.tools.guard.support import QUESTION, RULES, WRONG, guard
from whyso import WhysoError, limits
from whyso.checking import check
from whyso.cli import main
from whyso.kb.sql import Database
from whyso.kb.sql.connections import Transaction
from whyso.tools import ActionGuard, WhysoToolkit
from whyso.tools.toolset import ToolSet

SHOP = """
CREATE TABLE orders (id TEXT PRIMARY KEY, customer TEXT, amount INT, product TEXT, card TEXT);
INSERT INTO orders VALUES ('A1', 'ann', 5, 'Kettle', 'Secret1'), ('A2', 'ann', 6, 'Toaster', 'Secret2'),
    ('a1', 'bob', 70, 'Kettles', 'Secret3'), ('B2', 'Ann', 800, 'Hammock', 'Secret4');
CREATE TABLE salaries (id TEXT PRIMARY KEY, salary INT); INSERT INTO salaries VALUES ('Secret5', 1)"""
ANN = {"user": "ann"}


@pytest.fixture
def reasoner(shop):
    shop.run(SHOP)
    database = Database(shop.url, tables={"orders": ["amount", "product"]}, owners={"orders": "customer"})
    return shop.reasoner("permit call cancel if orders[args.order].amount > 0", database)


def test_a_user_sees_only_their_rows_and_the_chosen_columns(reasoner):
    ann, bob = (reasoner.for_context({"user": each}) for each in ("ann", "bob"))
    total = "?n = sum(o.amount : o in orders)"
    assert [each.ask(total).bindings for each in (ann, bob, ann)] == [[{"n": n}] for n in (11, 70, 11)]
    assert ann.ask("amount(A1, 70)").verdict == "refuted"
    assert {ann.ask(each).verdict for each in ("card(A1, ?c)", "salary(?p, ?n)", "amount(B2, ?n)")} == {"unknown"}


def test_no_tool_shows_what_the_user_may_not_see(reasoner):
    tools = ToolSet(reasoner, tools=["verify_claim", "search_vocabulary"])
    calls = [("search_vocabulary", {"words": each}) for each in ("", "Hamock b2", "kettle", "Secret", "salry")]
    claims = ["product(?o, Hamock)", "product(b2, ?p)", "product(?o, ?p)", "amount(a01, 3)", "salry(A1, 1)"]
    calls += [("verify_claim", {"claim": each}) for each in claims]
    tools.call("search_vocabulary", {"words": "kettle"}, {"user": "bob"})
    results = [tools.call(name, arguments, ANN) for name, arguments in calls]
    shown = str([(each.text, each.artifact) for each in results])
    assert [each.text for each in results if each.artifact is None] == [] and "Toaster" in shown
    assert [each for each in ("Hammock", "Kettles", "B2", "Secret1", "salary", "card", "bob") if each in shown] == []


def test_a_call_is_checked_on_its_user_s_rows(reasoner):
    calls = ActionGuard(reasoner, facts=lambda context: {"notes": [{"id": "N1", "text": "hello"}]})
    assert [calls.check("cancel", {"order": each}, ANN).allowed for each in ("A1", "a1", "B2")] == [True, False, False]


@pytest.mark.parametrize("context", [None, {}, {"user": ""}])
def test_with_no_user_there_is_an_error_and_no_absence(reasoner, context):
    with pytest.raises(WhysoError, match="names no user"):
        reasoner.for_context(context).ask("count(o : o in orders) = 0")
    assert "names no user" in ActionGuard(reasoner).check("cancel", {"order": "A1"}, context).error
    assert ToolSet(reasoner).call("search_vocabulary", {"words": "kettle"}, context).text.startswith("ERROR")
    assert check(reasoner).passed


def test_the_answer_guard_checks_a_reply_on_its_user_s_rows(sqlite):
    sqlite.run("""CREATE TABLE claims (id TEXT PRIMARY KEY, who TEXT, cost INT);
        INSERT INTO claims VALUES ('Lunch', 'ann', 92), ('Dinner', 'bob', 92)""")
    checker = guard(sqlite.paths(RULES, Database(sqlite.url, owners={"claims": "who"})))
    claims = [checker.check(WRONG, QUESTION, context={"user": each}).claims for each in ("bob", "ann")]
    assert [[each.verdict for each in found] for found in claims] == [["unlikely"], ["unknown"]]


async def test_mcp_takes_the_user_from_the_request(sqlite):
    sqlite.run(SHOP)
    database = Database(sqlite.url, owners={"orders": "customer"}, user=lambda request: request.meta["login"])
    async with Client(WhysoToolkit(kb=sqlite.paths("", database), mode="strict").mcp_server()) as client:
        result = await client.call_tool("find_answers", {"query": "product(?o, ?p)"}, meta={"login": "bob"})
    assert "Kettles" in result.content[0].text and "Toaster" not in result.content[0].text


def test_the_url_can_make_the_same_choices(shop):
    shop.run(SHOP)
    options = "table=orders:amount&owner=orders:customer&user_field=login"
    reasoner = shop.reasoner("", f"{shop.url}{'?' if shop.is_sqlite else '&'}{options}").for_context({"login": "bob"})
    assert reasoner.ask("amount(?o, ?n)").bindings == [{"o": "a1", "n": 70}]
    assert not reasoner.ask("product(a1, Kettles)").verified
    with pytest.raises(WhysoError, match="no column 'client'"):
        shop.reasoner("", Database(shop.url, owners={"orders": "client"}))


def test_the_command_audits_what_rests_on_a_user_s_rows(shop, tmp_path):
    shop.run(SHOP)
    url = f"{shop.url}{'?' if shop.is_sqlite else '&'}owner=orders:customer"
    reasoner = shop.reasoner("permit call cancel if orders[args.order].customer = context.user", url)

    def audit(result, *more):
        (file := tmp_path / "saved.json").write_text(json.dumps(result.to_json()))
        return main(["audit", str(file), "--kb", str(shop.folder), "--kb", url, *more])

    decision = ActionGuard(reasoner).check("cancel", {"order": "A1"}, ANN)
    answer = reasoner.for_context(ANN).ask("amount(A1, 5)")
    assert decision.allowed and (audit(decision), audit(decision, "--context", '{"user": "bob"}')) == (0, 1)
    assert (audit(answer), audit(answer, "--context", json.dumps(ANN))) == (1, 0)


def test_check_finds_no_fault_in_a_sound_schema(sqlite):
    sqlite.run(f"""{SHOP}; CREATE TABLE lines (sale TEXT, item INT, note TEXT, PRIMARY KEY (sale, item));
        INSERT INTO lines VALUES ('S1', 1, 'TBD'), ('S1', 2, 'Gift')""")
    database = Database(sqlite.url, owners={"orders": "customer"})
    report = check(sqlite.reasoner("amount(o, n) & n < 9 -> small(o)", database)).to_json()
    assert {each["kind"] for each in report["problems"] + report["notes"]} <= {"index", "loading"}
    assert "two-arities" in str(check(sqlite.reasoner("lines(s) -> sold(s)", database)).to_json())


def test_check_names_the_indexes_that_stop_every_scan(shop, monkeypatch):
    monkeypatch.setattr(limits, "DATABASE_ROWS", 1500)
    shop.run("CREATE TABLE orders (id TEXT PRIMARY KEY, customer TEXT, amount INT)")
    shop.run("CREATE TABLE banned (id TEXT PRIMARY KEY)")
    shop.insert("orders", ((f"O{n}", f"C{n // 3}", 1) for n in range(5000)))
    shop.insert("banned", ((f"B{n}",) for n in range(5000)))
    reasoner = shop.reasoner("""
        customer(o, c) -> fine(o) unless banned(c)
        permit call refund if fine(args.order) & sum(o.amount : o in orders & o.customer = context.user) < 9""")

    def advice():
        notes = [each.remedy for each in check(reasoner).notes if each.kind == "index"]
        assert len(notes) <= 1
        return "".join(notes).splitlines()[1:]

    def scans():
        run, statements = Transaction.run, []
        with monkeypatch.context() as patch:
            patch.setattr(Transaction, "run", lambda self, *given: statements.append(given) or run(self, *given))
            assert ActionGuard(reasoner).check("refund", {"order": "O7"}, {"user": "C2"}).allowed
        explain = "EXPLAIN QUERY PLAN" if shop.is_sqlite else "EXPLAIN"
        lookups = (each for each in statements if each[1:] and each[1])
        plans = [str(shop.connection.execute(f"{explain} {text}", values).fetchall()) for text, values in lookups]
        return [each for each in plans if "SCAN" in each or "Seq Scan" in each]

    assert scans()
    for remedy in advice():
        shop.run(remedy)
    shop.run("ANALYZE")
    assert advice() == [] and scans() == []
    assert "O4999" in ToolSet(reasoner).call("search_vocabulary", {"words": "order o4999"}).text


@pytest.mark.parametrize(
    "rule", ["c in classes & c.booked >= c.seats -> full(c.id)", "classes(c) & booked(c) >= seats(c) -> full(c)"]
)
def test_a_call_must_name_a_row_that_the_rules_test(shop, rule):
    shop.run("CREATE TABLE classes (id TEXT PRIMARY KEY, title TEXT, booked INT, seats INT)")
    shop.insert("classes", [("C1", "Spin", 2, 2), ("C2", "Yoga", 0, 9)])
    guard = ActionGuard(shop.reasoner(f"{rule}\nclosed full/1\npermit call book\nforbid call book if full(args.c)"))
    assert [each for each in ("C1", "C2", "C99", "Spin") if guard.check("book", {"c": each})] == ["C2"]
