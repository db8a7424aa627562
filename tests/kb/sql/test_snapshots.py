"""One view for each question, time limits, lost connections and passwords."""

import logging
import socket
import sqlite3
import subprocess
import sys
import traceback
from pathlib import Path

import pytest

from tests.postgres import PASSWORD
from whyso import Reasoner, WhysoError
from whyso.checking import check
from whyso.cli import main
from whyso.errors import DatabaseError
from whyso.kb.sql import Database
from whyso.kb.sql.connections import Transaction
from whyso.tools import ActionGuard

SHOP = """
CREATE TABLE orders (id TEXT PRIMARY KEY, vendor TEXT, amount INT); INSERT INTO orders VALUES ('O1', 'Acme', 5);
CREATE TABLE ratings (name TEXT PRIMARY KEY, risk INT); INSERT INTO ratings VALUES ('Acme', 1);
CREATE TABLE banned (name TEXT PRIMARY KEY)"""
POLICY = """
orders(o) & vendor(o, v) -> payable(o) unless banned(v)
permit call pay if payable(args.order)
"""


@pytest.fixture
def reasoner(shop):
    shop.run(SHOP)
    return shop.reasoner(POLICY)


def test_a_committed_change_counts_from_the_next_question(shop, reasoner):
    risky = "count(o : orders(o) & vendor(o, v) & risk(v, r) & r > 3) = 0"
    for change, query, verdict in [
        ("SELECT 1", "payable(O1)", "proved"),
        ("INSERT INTO banned VALUES ('ACME')", "payable(O1)", "unknown"),
        ("DELETE FROM banned", "payable(O1)", "proved"),
        ("SELECT 1", risky, "proved"),
        ("INSERT INTO orders VALUES ('O2', 'Zed', 7)", risky, "unknown"),
        ("INSERT INTO ratings VALUES ('Zed', 9)", risky, "refuted"),
        ("ALTER TABLE orders ADD COLUMN colour TEXT DEFAULT 'red'", "colour(O1, red)", "proved"),
        ("ALTER TABLE orders RENAME COLUMN colour TO shade", "shade(O1, red)", "proved"),
        ("DROP TABLE banned", "payable(O1)", "unknown"),
    ]:
        shop.run(change)
        assert reasoner.ask(query).verdict == verdict, change


def after_each_statement(monkeypatch, act):
    run = Transaction.run

    def run_then_act(self, statement, values=()):
        rows = run(self, statement, values)
        act(statement)
        return rows

    monkeypatch.setattr(Transaction, "run", run_then_act)


def test_a_change_during_a_question_does_not_reach_it(shop, reasoner, monkeypatch):
    ban = "INSERT INTO banned VALUES ('Acme') ON CONFLICT DO NOTHING"
    after_each_statement(monkeypatch, lambda statement: '"amount"' in statement and shop.run(ban))
    assert reasoner.ask("payable(O1)").verified
    assert not reasoner.ask("payable(O1)").verified


def test_nothing_is_fetched_once_the_question_has_ended(reasoner, monkeypatch):
    results = [reasoner.ask("payable(O1)"), reasoner.ask("payable(O7)")]
    results.append(ActionGuard(reasoner).check("pay", {"order": "O1"}))
    table, statements = reasoner.kb.records["orders"], []
    after_each_statement(monkeypatch, statements.append)
    assert all(each.to_json() and str(each) for each in results) and results[2].allowed and statements == []
    with pytest.raises(DatabaseError, match="only during a question"):
        table["O1"]


async def test_an_async_question(reasoner):
    assert (await reasoner.aask("payable(O1)")).verified
    assert (await ActionGuard(reasoner).acheck("pay", {"order": "O1"})).allowed


def test_a_what_if_changes_no_row(reasoner):
    assert reasoner.ask("orders[O1].amount = 9 & amount(O1, 9)", given=["amount(O1, 9)"]).verified
    assert reasoner.ask("amount(O1, 5)").verified


def test_the_deadline_stops_a_statement(shop):
    endless = "WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i FROM n) SELECT i AS id FROM n WHERE i < 0"
    shop.run(f"{SHOP}; CREATE VIEW slow AS {endless}")
    reasoner = shop.reasoner()
    assert reasoner.ask("slow(1)", timeout=0.3).verdict == "timeout"
    assert reasoner.ask("slow(Zed)", timeout=0.3).verdict == "timeout"
    shop.run("DROP VIEW slow")
    assert reasoner.ask("amount(O1, 5)").verified


def test_the_deadline_stops_connecting_to_a_silent_server(cluster, postgres, tmp_path_factory):
    postgres.run(SHOP)
    folder, name = tmp_path_factory.mktemp("s"), ".s.PGSQL.5432"
    (folder / name).symlink_to(cluster.folder / name)
    database = Database(postgres.url.replace(str(cluster.folder), str(folder)))
    reasoner = postgres.reasoner(POLICY, database)
    database.close()
    (folder / name).unlink()
    with socket.socket(socket.AF_UNIX) as silent:
        silent.bind(str(folder / name))
        silent.listen()
        with pytest.raises(DatabaseError, match="time ran out"):
            reasoner.ask("payable(O1)", timeout=0.2)


def test_a_lost_connection_is_an_error_and_the_next_question_reconnects(postgres, monkeypatch):
    postgres.run(SHOP)
    reasoner = postgres.reasoner(POLICY, f"{postgres.url}&application_name=victim")
    cut = "SELECT pg_terminate_backend(pid, 5000) FROM pg_stat_activity WHERE application_name = 'victim'"
    with monkeypatch.context() as patch:
        after_each_statement(patch, lambda statement: '"amount"' in statement and postgres.run(cut))
        with pytest.raises(DatabaseError):
            reasoner.ask("payable(O1)")
        decision = ActionGuard(reasoner).check("pay", {"order": "O1"})
        assert not decision.allowed and decision.error
    assert reasoner.ask("payable(O1)").verified
    postgres.run(cut)
    assert reasoner.ask("payable(O1)").verified


def test_a_replaced_or_deleted_sqlite_file_is_noticed(tmp_path):
    for name, amount in (("a", 1), ("b", 2)):
        connection = sqlite3.connect(tmp_path / name)
        connection.executescript(f"CREATE TABLE t (id INT PRIMARY KEY, {name} INT); INSERT INTO t VALUES (1, {amount})")
        connection.close()
    reasoner = Reasoner(f"sqlite:///{tmp_path}/a", mode="strict")
    (tmp_path / "b").replace(tmp_path / "a")
    assert reasoner.ask("b(1, 2)").verified
    (tmp_path / "a").unlink()
    with pytest.raises(DatabaseError, match="No such file"):
        reasoner.ask("b(1, 2)")
    assert not (tmp_path / "a").exists()


def test_the_password_appears_nowhere(postgres, caplog, capsys, isolated_cache):
    caplog.set_level(logging.DEBUG)
    caplog.set_level(logging.DEBUG, "sqlalchemy")
    postgres.run(SHOP)
    reasoner = postgres.reasoner(POLICY)
    shown = [reasoner.ask("payable(O1)").to_json(), reasoner.kb.paths, reasoner.kb.sources, check(reasoner).to_json()]
    shown.append(ActionGuard(reasoner).check("pay", {"order": "O1"}).to_json())
    url = postgres.url
    wrong = [url.replace(PASSWORD, f"{PASSWORD}{each}") for each in ("x", "@x", "/x", "?x")]
    wrong += [url.replace("postgresql", "mysql"), url.replace("@/", "@:port/"), f"{url}&table=nothing"]
    wrong.append(f"{url.replace(f':{PASSWORD}', '')}&password={PASSWORD}x")
    wrong += [f" {url}", f"jdbc:{url}", Path(url), f"dbname=shop password={PASSWORD}"]
    for each in wrong:
        with pytest.raises(WhysoError) as raised:
            Reasoner(each)
        shown.append(traceback.format_exception(raised.value))
        assert main(["ask", "--kb", str(each), "payable(O1)"]) == 2
    shown += [caplog.text, capsys.readouterr(), *(each.read_bytes() for each in isolated_cache.glob("*/*"))]
    assert [each for each in shown if PASSWORD in str(each)] == []


def test_a_database_file_is_an_error_that_names_its_url(sqlite, tmp_path):
    with pytest.raises(WhysoError, match=f"--kb {sqlite.url}"):
        Reasoner(tmp_path / "shop.db")


@pytest.mark.parametrize(
    ("url", "module", "extra"), [("sqlite:///a.db", "sqlalchemy", "sql"), ("postgresql:///a", "psycopg", "postgres")]
)
def test_a_missing_extra_is_named_and_files_need_none(tmp_path, url, module, extra):
    (tmp_path / "a.kb").write_text("bird(Tweety)")
    program = f"""import sys; from whyso import Reasoner
assert Reasoner("a.kb", mode="strict").ask("bird(Tweety)").verified and "sqlalchemy" not in sys.modules
sys.modules["{module}"] = None; Reasoner("{url}")"""
    done = subprocess.run([sys.executable, "-c", program], cwd=tmp_path, capture_output=True, text=True)
    assert f'pip install ".[{extra}]"' in done.stderr.splitlines()[-1]
