"""The same rows give the same verdicts from a database as from files."""

import csv
import json
import random
import re
from collections import Counter

import pytest

from tests.proof.test_damaged_data import CLAIMS, LEVELS, SEEDS, clean_tables, damage, random_policy
from tests.support import TODAY
from whyso import Reasoner, WhysoError

DAMAGE = ("value", "row", "column", "table", "respell", "list")
TYPES = {"Amount": "NUMERIC", "Limit": "INTEGER", "Is flagged": "BOOLEAN", "Is sanctioned": "BOOLEAN"}


def damaged(rng, tables):
    """Only such damage as a typed column can hold."""
    while True:
        copy = {name: [list(row) for row in rows] for name, rows in tables.items()}
        kind = damage(rng, copy)
        typed = (row[at] for head, *rows in copy.values() for row in rows for at, n in enumerate(head) if n in TYPES)
        if kind in DAMAGE and all(re.fullmatch(r"|N/A|yes|no|[1-9]\d*", each) for each in typed):
            return {name: [[cell.replace("N/A", "") for cell in row] for row in rows] for name, rows in copy.items()}


def store(shop, tables):
    for name, (header, *rows) in tables.items():
        columns = ", ".join(f'"{each}" {TYPES.get(each, "TEXT")}' for each in header)
        shop.run(f'CREATE TABLE {name} ({columns}, PRIMARY KEY ("{header[0]}"))')
        shop.insert(name, ([{"": None, "yes": True, "no": False}.get(cell, cell) for cell in row] for row in rows))


def from_files(folder, policy, tables):
    folder.mkdir()
    (folder / "policy.kb").write_text(policy, encoding="utf-8")
    for name, rows in tables.items():
        with (folder / f"{name}.csv").open("w", newline="", encoding="utf-8") as file:
            csv.writer(file).writerows(rows)
    return Reasoner(folder, mode="strict", today=TODAY)


def verdicts(load):
    """None if the KB is refused."""
    try:
        reasoner = load()
    except WhysoError:
        return None
    queries = (f"level{level}({claim})" for level in range(LEVELS) for claim in CLAIMS)
    return {query: reasoner.ask(query, explain=False).verdict for query in queries}


@pytest.mark.parametrize("seed", SEEDS[: max(8, len(SEEDS) // 5)])
def test_generated_policies_on_damaged_rows(shop, tmp_path, seed):
    rng = random.Random(seed)
    policy, clean = random_policy(rng), clean_tables(rng)
    tables = clean
    for _ in range(seed % 4):
        tables = damaged(rng, tables)
    store(shop, tables)
    found = verdicts(lambda: shop.reasoner(policy, today=TODAY))
    if expected := verdicts(lambda: from_files(tmp_path / "files", policy, tables)):
        assert found == expected
    else:
        # A file with two spellings in one column is refused. A database is not, and still must give no other verdict.
        truth = verdicts(lambda: from_files(tmp_path / "clean", policy, clean))
        assert [query for query, verdict in (found or {}).items() if verdict not in (truth[query], "unknown")] == []


TOTALS = [
    "?n = sum(o.amount : o in orders)",
    "?n = sum(o.amount : o in orders & o.status = paid)",
    "?n = count(o : o in orders & o.status != paid & o.amount > 40.10)",
    "?n = count(o : o in orders & o.rush & o.placed >= 2027-01-15)",
    '?n = count(o : o in orders & o.status starts with "p")',
    "?n = max(o.amount : o in orders & ~o.rush)",
    "?n = min(o.placed : o in orders & o.amount <= 20)",
    "?n = avg(o.amount : o in orders & o.customer = Ann)",
    "?n = sum(a : status(o, paid) & amount(o, a))",
    "?n = count(o : orders(o) & rush(o))",
    "?n = size(orders[O7].status)",
    "amount(?o, ?n) & ?n > 45",
]


FLAWS = [{}, {"status": "PAID"}, {"status": ""}, {"amount": None}, {"rush": None, "placed": None}]


@pytest.mark.parametrize("flaw", [*FLAWS, {"customer": "Ann; Bob", "id": "o8"}], ids=str)
def test_totals_and_listings_of_many_rows(shop, tmp_path, flaw):
    rng = random.Random(1)
    rows = [
        {
            "id": f"O{number}",
            "status": rng.choice(["paid", "open"]),
            "amount": rng.randint(1, 9999) / 100,
            "rush": rng.random() < 0.5,
            "placed": f"2027-01-{rng.randint(10, 28)}",
            "customer": rng.choice(["Ann", "Bob"]),
        }
        for number in range(1, 520)
    ]
    rows[300] |= flaw
    columns = "id TEXT PRIMARY KEY, status TEXT, amount NUMERIC, rush BOOLEAN, placed DATE, customer TEXT"
    shop.run(f"CREATE TABLE orders ({columns})")
    shop.insert("orders", (list(row.values()) for row in rows))
    (tmp_path / "orders.json").write_text(json.dumps(rows))
    files, database = Reasoner(tmp_path / "orders.json", mode="strict"), shop.reasoner()
    verdicts = Counter()
    for query in TOTALS:
        expected, found = (each.ask(query, explain=False) for each in (files, database))
        assert (found.verdict, found.bindings) == (expected.verdict, expected.bindings), query
        verdicts[found.verdict] += 1
    assert verdicts["proved"] and bool(verdicts["unknown"]) == bool(flaw)
