"""Large tables: a user's own rows, loading, totals, listings and one changed row, beside clingo and SQLite.

    python benchmarks/records.py [--rows N] [--only users|listing|load|edit]...      # needs clingo

The claims are generated. Each measurement runs in a fresh process, and times are CPU times, without imports.
A Whyso answer includes its checked proof, and a first load includes writing the parse cache.
Every answer is compared with the peer's. `--rows` replaces the million, and the 100,000 if it is less.
"""

import argparse
import csv
import json
import os
import random
import re
import resource
import sqlite3
import statistics
import subprocess
import sys
import tempfile
import time
from datetime import date, timedelta
from decimal import Decimal
from pathlib import Path

HEADER = ["Claim", "Category", "Status", "Region", "Employee", "Amount", "Spent on", "Has receipt"]
CATEGORIES = ["meal", "taxi", "hotel", "flight", "training", "supplies"]
SYLLABLES = [consonant + vowel for consonant in "bdklmnrstv" for vowel in "aeiou"]
EMPLOYEES, USERS, OWN_ROWS = 50_000, 200, 5
RULES = """
claims(c) & amount(c, a) & a <= 1500 & "has receipt"(c) -> payable(c) unless status(c, rejected)
trips(t) & cost(t, n) & n <= 1500 & "booked for"(t, c) & amount(c, a) & a > 1500 -> "needs review"(t)
"""
TOTAL = "?n = sum(a : category(c, meal) & amount(c, a))"
SQL_TOTAL = "select sum(round(amount * 100)) from claims where category = 'meal'"
LISTING = "category(?c, taxi)"


def employee(number):
    first, second, third = (SYLLABLES[number // 50**place % 50] for place in range(3))
    return f"{first}{second}n {third}{first}son".title()


def claims(count, prefix="C"):
    chance = random.Random(prefix)
    for number in range(count):
        yield [
            f"{prefix}{number:07}",
            chance.choice(CATEGORIES),
            chance.choice(["open", "approved", "paid", "rejected"]),
            chance.choice(["north", "south", "east", "west", "central"]),
            employee(chance.randrange(EMPLOYEES)),
            f"{chance.randrange(100, 200_000) / 100:.2f}",
            str(date(2024, 1, 1) + timedelta(chance.randrange(1096))),
            chance.choice(["yes", "yes", "yes", "no"]),
        ]


def write_kb(folder, rows):
    folder.mkdir()
    (folder / "rules.kb").write_text(RULES, encoding="utf-8")
    (folder / "regions.csv").write_text("Area,Budget\nnorth,100\nsouth,250\n", encoding="utf-8")
    with (folder / "claims.csv").open("w", newline="", encoding="utf-8") as file:
        csv.writer(file).writerows([HEADER])
        csv.writer(file).writerows(claims(rows))
    return folder


def timed(work):
    started = time.process_time()
    result = work()
    return time.process_time() - started, result


def reasoner_for(folder):
    """Return the seconds that loading took, and the reasoner."""
    import charset_normalizer  # noqa: F401

    import whyso.kb.tables  # noqa: F401
    from whyso import Reasoner

    return timed(lambda: Reasoner(folder, mode="strict", timeout=600))


def values(reasoner, query):
    answer = reasoner.ask(query, limit=None)
    assert answer.verdict == "proved", (query, answer.verdict, answer.notes)
    return [value for binding in answer.bindings for value in binding.values()]


def cents(reasoner):
    return int(Decimal(values(reasoner, TOTAL)[0]) * 100)


def database_for(folder):
    database = sqlite3.connect(":memory:")
    database.execute(
        "create table claims (claim text primary key, category text, status text, region text, employee text, "
        "amount real, spent_on text, has_receipt text)"
    )
    with (folder / "claims.csv").open(newline="", encoding="utf-8") as file:
        next(rows := csv.reader(file))
        database.executemany("insert into claims values (?, ?, ?, ?, ?, ?, ?, ?)", rows)
    database.commit()
    return database


def own_claims(user):
    return list(claims(OWN_ROWS, f"U{user}X"))


def own_trips(user):
    return [[f"T{user}X{n}", 400 * (n + user % 3), f"C{(user * 5 + n) % 1000:07}"] for n in range(OWN_ROWS)]


def per_user(answer):
    """The median time for a user who has not been seen before, the first user's time, and the answers."""
    results = [timed(lambda user=user: answer(user)) for user in range(USERS)]
    seconds = [each for each, _ in results]
    return {"first": seconds[0], "median": statistics.median(seconds), "answers": [each for _, each in results]}


def whyso_users(folder):
    from whyso.tools.trusted import TrustedFacts

    reasoner = reasoner_for(folder)[1]
    trips = [
        [dict(zip(["Trip", "Cost", "Booked for"], row, strict=True)) for row in own_trips(user)]
        for user in range(USERS)
    ]
    joined = [[dict(zip(HEADER, row, strict=True)) for row in own_claims(user)] for user in range(USERS)]
    apart = TrustedFacts(reasoner, lambda user: {"trips": trips[user]})
    joining = TrustedFacts(reasoner, lambda user: {"claims": joined[user]})
    return {
        "own": per_user(lambda user: apart.scope(user).ask(f'"needs review"(T{user}X2)').verdict == "proved"),
        "joined": per_user(lambda user: joining.scope(user).ask(f"payable(U{user}X0000002)").verdict == "proved"),
    }


def sqlite_users(folder):
    database = database_for(folder)
    database.execute("create table trips (trip text primary key, cost real, booked_for text)")
    trips, joined = ([rows(user) for user in range(USERS)] for rows in (own_trips, own_claims))

    def holds(table, rows, query):
        database.executemany(f"insert into {table} values ({', '.join('?' * len(rows[0]))})", rows)
        found = database.execute(query, rows[2][:1]).fetchone()
        database.rollback()
        return found is not None

    review = "select 1 from trips join claims on booked_for = claim where trip = ? and cost <= 1500 and amount > 1500"
    payable = "select 1 from claims where claim = ? and amount <= 1500 and has_receipt = 'yes' and status != 'rejected'"
    return {
        "own": per_user(lambda user: holds("trips", trips[user], review)),
        "joined": per_user(lambda user: holds("claims", joined[user], payable)),
    }


def whyso_listing(folder):
    load, reasoner = reasoner_for(folder)
    seconds, answers = timed(lambda: [cents(reasoner), sorted(values(reasoner, LISTING))])
    return {"seconds": load + seconds, "answers": answers}


def clingo_listing(folder):
    import clingo

    # clingo's numbers have 32 bits, so the total is taken in two parts.
    program = """
        total(U, C) :- U = #sum { A / 100, K : claim(K, meal, _, _, _, A, _, _) },
                       C = #sum { A \\ 100, K : claim(K, meal, _, _, _, A, _, _) }.
        taxi(K) :- claim(K, taxi, _, _, _, _, _, _).
        #show total/2. #show taxi/1.
    """

    def solve():
        with (folder / "claims.csv").open(newline="", encoding="utf-8") as file:
            next(rows := csv.reader(file))
            facts = "".join(
                f'claim("{key}",{kind},{status},{region},"{name}",{amount.replace(".", "")},"{day}",{receipt}).\n'
                for key, kind, status, region, name, amount, day, receipt in rows
            )
        control = clingo.Control()
        control.add(facts + program)
        control.ground([("base", [])])
        with control.solve(yield_=True) as models:
            shown = next(iter(models)).symbols(shown=True)
        units, rest = next(each.arguments for each in shown if each.name == "total")
        return [100 * units.number + rest.number, sorted(e.arguments[0].string for e in shown if e.name == "taxi")]

    seconds, answers = timed(solve)
    return {"seconds": seconds, "answers": answers}


def whyso_load(folder):
    load, reasoner = reasoner_for(folder)
    total, answer = timed(lambda: cents(reasoner))
    return {"load": load, "total": total, "again": timed(lambda: cents(reasoner))[0], "answers": answer}


def sqlite_load(folder):
    load, database = timed(lambda: database_for(folder))
    total, answer = timed(lambda: int(database.execute(SQL_TOTAL).fetchone()[0]))
    again, _ = timed(lambda: database.execute(SQL_TOTAL).fetchone())
    return {"load": load, "total": total, "again": again, "answers": answer}


def whyso_edit(folder):
    reasoner = reasoner_for(folder)[1]

    def answer():
        return [int(Decimal(values(reasoner, "budget(north, ?n)")[0])), values(reasoner, "region(C0000007, ?r)")]

    before = answer()
    (folder / "regions.csv").write_text("Area,Budget\nnorth,175\nsouth,250\n", encoding="utf-8")
    small, after = timed(answer)
    assert (before[0], after) == (100, [175, before[1]])
    text = (folder / "claims.csv").read_bytes()
    (folder / "claims.csv").write_bytes(re.sub(rb"C0000000,\w+,\w+", b"C0000000,meal,void", text, count=1))
    del text
    return {"small": small, "large": timed(answer)[0], "answers": cents(reasoner)}


def sqlite_edit(folder):
    database = database_for(folder)
    update = "update claims set category = 'meal', status = 'void' where claim = 'C0000000'"
    seconds, _ = timed(lambda: database.execute(update))
    return {"large": seconds, "answers": int(database.execute(SQL_TOTAL).fetchone()[0])}


def measured(worker, folder, cache=None):
    """Run one worker in a fresh process, with an empty parse cache unless one is named."""
    with tempfile.TemporaryDirectory() as empty:
        settings = os.environ | {"WHYSO_CACHE": str(cache or empty), "WHYSO_SETTLE_SECONDS": "0"}
        command = [sys.executable, __file__, "--worker", worker.__name__, folder]
        return json.loads(subprocess.run(command, env=settings, check=True, stdout=subprocess.PIPE).stdout)


def side_by_side(ours, theirs, folder, cache=None):
    peer, whyso = measured(theirs, folder), measured(ours, folder, cache)
    assert answers_in(whyso) == answers_in(peer), f"{ours.__name__} and {theirs.__name__} disagree"
    return whyso, peer


def answers_in(result):
    return result["answers"] if "answers" in result else [result[each]["answers"] for each in ("own", "joined")]


def row(work, ours, theirs="", peer=""):
    ours, theirs = (each if isinstance(each, str) else duration(each) for each in (ours, theirs))
    print(f"| {work} | {ours} | {peer} {theirs} |", flush=True)


def duration(seconds):
    return f"{seconds:.2f} s" if seconds >= 0.1 else f"{seconds * 1000:.3g} ms"


def report_users(kb, large):
    for size in sorted({1000, min(large, 100_000), large}):
        whyso, sqlite = side_by_side(whyso_users, sqlite_users, kb(size))
        for key, where in (("own", "in their own table, beside"), ("joined", "joining")):
            ours = f"{duration(whyso[key]['median'])} (first user: {duration(whyso[key]['first'])})"
            row(f"a new user's {OWN_ROWS} rows, {where} {size:,} shared", ours, sqlite[key]["median"], "SQLite")


def report_listing(kb, large):
    whyso, clingo = side_by_side(whyso_listing, clingo_listing, kb(size := min(large, 100_000)))
    work = f"{size:,} rows: load, one total, list {len(whyso['answers'][1]):,} answers"
    row(work, *(f"{duration(each['seconds'])}, {each['MB']} MB" for each in (whyso, clingo)), "clingo")


def report_load(kb, large):
    with tempfile.TemporaryDirectory() as cache:
        whyso, sqlite = side_by_side(whyso_load, sqlite_load, kb(large), cache)
        cached = measured(whyso_load, kb(large), cache)
    assert cached["answers"] == sqlite["answers"]
    row(f"{large:,} rows of 8 columns: load", whyso["load"], sqlite["load"], "SQLite")
    row("the same, from the parse cache", cached["load"])
    row("the first total, with the indexes that it builds", whyso["total"], sqlite["total"], "SQLite")
    row("a later total", whyso["again"], sqlite["again"], "SQLite")
    row("peak memory", f"{whyso['MB']} MB", f"{sqlite['MB']} MB", "SQLite")


def report_edit(kb, large):
    whyso, sqlite = side_by_side(whyso_edit, sqlite_edit, kb(large))
    row(f"one row changed in a small table, beside {large:,} rows: the next answers", whyso["small"])
    row(f"one row changed among the {large:,}: the next answers", whyso["large"], sqlite["large"], "SQLite's update")


REPORTS = {"users": report_users, "listing": report_listing, "load": report_load, "edit": report_edit}


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--rows", type=int, default=1_000_000, metavar="N", help="at least 1,000")
    parser.add_argument("--only", action="append", choices=REPORTS)
    parser.add_argument("--worker", nargs=2, help=argparse.SUPPRESS)
    arguments = parser.parse_args()
    if arguments.worker:
        result = globals()[arguments.worker[0]](Path(arguments.worker[1]))
        peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * (1 if sys.platform == "darwin" else 1024)
        print(json.dumps(result | {"MB": round(peak / 1e6)}))
        return
    if arguments.rows < 1000:
        parser.error("--rows must be at least 1,000")
    print("| Work | Whyso | A peer |\n| --- | --- | --- |")
    with tempfile.TemporaryDirectory() as scratch:

        def kb(size):
            return folder if (folder := Path(scratch, str(size))).exists() else write_kb(folder, size)

        for name, report in REPORTS.items():
            if name in (arguments.only or REPORTS):
                report(kb, arguments.rows)


if __name__ == "__main__":
    main()
