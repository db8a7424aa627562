"""How cells become values, and that a lookup finds every equal cell and every lookalike."""

import random
from datetime import date, datetime
from decimal import Decimal

import pytest

from whyso import WhysoError, limits
from whyso.errors import LimitError
from whyso.kb.sql import Database
from whyso.kb.tables.nested import to_data
from whyso.logic.lookalikes import LookalikeIndex

SPELLINGS = [
    *(
        "Müller GmbH",
        "MULLER GMBH",
        "Mu\u0308ller GmbH",
        "muller-gmbh.",
        "Ｍｕｌｌｅｒ GmbH",
        "Søren",
        "soren",
        "Straße",
    ),
    *("strasse", "O'Neil", "O’Neil", "O`Neil", "\u212aim", "Kim", "kim ", "東京", "東 京", "a\u200bb", "AB", "a\tb"),
    *(
        "123",
        "00123",
        "123.0",
        "+123",
        "1.23e2",
        "1 23",
        "1,000",
        "1000",
        "1_000",
        "1E3",
        "-5",
        "-05",
        "0",
        "00",
        "٣",
        "3",
    ),
    *("yes", "true", "No", "FALSE", "nuts, soy", "nuts; milk", "Nuts", "soy / rye", "['soy', '123']", "T1_01", "t1_1"),
    *("2027-01-31", "2027-01-31T15:00", "2027-01-31 15:00:00", "2027-02-01T01:00+10:00", "2027-01-31t15:00z"),
    *("440012345678901234", "4.40012E+17", "440012345678901000", "440012000000000000", "440011999999999999"),
    *("999999999999999999", "1000000000000000000", "0.30000000000000004", "0.3", "'; DROP TABLE t; --", "100%", "%s"),
    *("N/A", "TBD", "-", "nuts/soy", "pea nuts/ Rye", "crème/nuts", "[nuts]", "{123}", "yes/no", "docs/a1", "1.000,0"),
    *("31/01/2027", "1/31/27", "31st Jan 2027", "January 31ST 2027", "31/01/2027 15:00", "2027/01/31t9:00", "46418"),
    *("20270131", "(555) 123-4567", "5551234567"),
    *("31\\01\\2027", " 31*1*27", "Jan:31:2027", "Sun 31 Jan 2027", "Sun Jan 31 10:00:00 2027", "31 of January 2027"),
    *("2027-09-01", "1 Sept 2027", "2027-Sep-1st", "123 EUR", "US$123", "12300%", "(5)", "Y", "f", "on", "1"),
    *("K <kim>", '"Kim"', "Soy, Nuts", "Egg, Nuts", "Tbd"),
]


def assert_finds_what_memory_does(shop, cells, sought):
    shop.insert("t", enumerate(cells))
    reasoner = shop.reasoner()
    table = reasoner.kb.records["t"]
    with reasoner.snapshot():
        stored = {key: record["v"] for key, record in table.items()}
    index, found_any = LookalikeIndex(set(stored.values()) - {None}), False
    for value in {*stored.values(), *sought} - {None}:
        with reasoner.snapshot():
            column, alike = table.columns["v"], set(index.of(value))
            assert {each["id"] for each in table.having([(column, value)])} == {k for k in stored if stored[k] == value}
            assert set(table.lookalikes(column, value)) == alike, value
            possible = {key for key, cell in stored.items() if cell in (value, None, *alike)}
            assert possible <= set(table.where(column.possibly(value))), value
            found_any |= bool(alike)
    assert found_any


def test_text_has_the_lookalikes_that_it_has_in_a_file(shop):
    shop.run("CREATE TABLE t (id INTEGER PRIMARY KEY, v TEXT)")
    rng = random.Random(0)
    pieces = ["a", "A", "é", "E", "e", "0", "00", "1", "7", " ", "_", "-", ".", ",", "+", "'", " / "]
    generated = ["".join(rng.choices(pieces, k=rng.randint(1, 4))) for _ in range(400)]
    assert_finds_what_memory_does(shop, [*SPELLINGS, *generated, None, "", " "], map(to_data, SPELLINGS))


UUID = "0a1b2c3d-0000-4000-8000-00000000abcd"
TYPED = {
    "BIGINT": [123, 1000, -5, 440012345678901234, 440012345678901000, 440011999999999999, None],
    "NUMERIC": ["123", "0.3", "440012000000000000", "NaN", None],
    "FLOAT": [123.0, 0.1 + 0.2, 0.3, 4.40012e17, float("inf"), float("-inf")],
    "DATE": ["2027-01-31", "2027-02-01", "infinity"],
    "TIMESTAMP": ["2027-01-31 15:00", "2027-02-01 01:00"],
    "TIMESTAMPTZ": ["2027-01-31 15:00+00:00", "2027-01-31 23:00-05:00"],
    "UUID": [UUID, None],
    "CHAR(8)": ["Kim", "kim", "123"],
}


@pytest.mark.parametrize("kind", TYPED)
def test_so_has_a_typed_column(shop, kind):
    shop.run(f"CREATE TABLE t (id INTEGER PRIMARY KEY, v {kind})")
    sought = [*SPELLINGS, UUID.upper(), UUID.replace("-", ""), "nul\0"]
    assert_finds_what_memory_does(shop, TYPED[kind], map(to_data, sought))


def test_a_sqlite_column_may_hold_anything(sqlite):
    sqlite.run("CREATE TABLE t (id INTEGER PRIMARY KEY, v)")
    cells = [123, "123", 123.0, "0123", 0.1 + 0.2, "0.30000000000000004", b"123", "2027-01-31", 1e300]
    assert_finds_what_memory_does(sqlite, cells, [Decimal(123), date(2027, 1, 31), datetime(2027, 1, 31, 9)])


def verdicts(reasoner, *queries):
    return [reasoner.ask(each).verdict for each in queries]


def test_types(shop):
    shop.run("""
        CREATE TABLE orders (id TEXT PRIMARY KEY, total NUMERIC, weight REAL, due DATE, placed TIMESTAMP, rush BOOLEAN,
            code TEXT, items JSON);
        INSERT INTO orders VALUES
            ('456', 0.10, 0.1, '2027-01-31', '2027-01-31 15:00:00', TRUE, '2027-02-01',
                '[{"price": 1.10}, {"price": 2}]'),
            ('00457', NULL, NULL, NULL, NULL, NULL, '', NULL)""")
    reasoner = shop.reasoner()
    true = [
        *("orders[456].total * 3 = 0.3", "weight(456, 0.1)", "due(456) + 1 = code(456)", "rush(456)"),
        *("placed(456, 2027-01-31T15:00)", "sum(i.price : i in orders[456].items) = 3.1", "code(456, 2027-02-01)"),
        '~has(orders["00457"].code)',
    ]
    assert verdicts(reasoner, *true) == ["proved"] * len(true)
    assert verdicts(reasoner, "total(456, 1)", "has(orders[458].total)") == ["refuted"] * 2
    assert verdicts(reasoner, 'rush("00457")', 'total("00457") > 0', "has(orders[457].total)") == ["unknown"] * 3


def test_a_loose_collation_proves_nothing_of_a_lookalike(shop):
    if not shop.is_sqlite:
        shop.run("CREATE EXTENSION citext")
    kind = "TEXT COLLATE NOCASE" if shop.is_sqlite else "citext"
    shop.run(f"CREATE TABLE users (name {kind} PRIMARY KEY, team {kind})")
    shop.insert("users", [("Root1", "A1"), *((f"u{n}", "a1") for n in range(300))])
    reasoner = shop.reasoner()
    queries = ["team(Root1, A1)", "team(root1, A1)", "team(Root1, a1)", "count(u : u in users & u.team = a1) > 0"]
    assert verdicts(reasoner, *queries) == ["proved", "unknown", "unknown", "unknown"]
    if not shop.is_sqlite:
        shop.run("DROP EXTENSION citext CASCADE")


def test_an_enum_and_an_array(postgres):
    postgres.run("""CREATE TYPE state AS ENUM ('open', 'Paid');
        CREATE TABLE bills (id INT PRIMARY KEY, s state, tags TEXT[]);
        INSERT INTO bills VALUES (1, 'open', '{a,b}'), (2, 'Paid', '{}')""")
    reasoner = postgres.reasoner("bills(x) -> unpaid(x) unless s(x, paid)")
    assert verdicts(reasoner, "unpaid(1)", "unpaid(2)", '"b" in bills[1].tags') == ["proved", "unknown", "proved"]


def test_names_are_quoted_and_values_bound(shop):
    shop.run("""CREATE TABLE "odd ""name"" 5%" ("select" TEXT PRIMARY KEY, "a?:b %s" TEXT);
        INSERT INTO "odd ""name"" 5%" VALUES ('x'' OR 1=1 --', 'v')""")
    answer = shop.reasoner().ask('"a?:b %s"("x\' OR 1=1 --", ?v)')
    assert answer.bindings == [{"v": "v"}] and answer.verified


def test_composite_and_absent_keys(shop):
    shop.run("""
        CREATE TABLE lines (sale TEXT, item INT, price INT, PRIMARY KEY (sale, item));
        INSERT INTO lines VALUES ('S1', 1, 5), ('S1', 2, 5), ('S2', 1, 9);
        CREATE TABLE banned (vendor TEXT, fine INT); INSERT INTO banned VALUES ('Acme', 3), ('Acme', 3);
        CREATE TABLE vip (name TEXT); INSERT INTO vip VALUES ('Ann'), ('Ann');
        CREATE VIEW sales AS SELECT sale, sum(price) AS total FROM lines GROUP BY sale""")
    reasoner = shop.reasoner("Acme: vendor\nvendor(v) -> ok(v) unless banned(v)")
    true = ["price(S1, 2, 5)", "sum(l.price : l in lines & l.sale = S1) = 10", "sum(b.fine : b in banned) = 6"]
    assert verdicts(reasoner, *true, "count(x : vip(x)) = 1") == ["proved"] * 4
    assert verdicts(reasoner, "ok(Acme)", "has(banned[Acme].fine)", "has(lines[0].price)") == ["unknown"] * 3
    assert reasoner.audit(reasoner.ask("exists b. b in banned & b.fine = 3").to_json()) == []
    assert shop.reasoner("", Database(shop.url, keys={"sales": "sale"})).ask("total(S1, 10)").verified
    with pytest.raises(WhysoError, match="the key Acme is repeated"):
        shop.reasoner("", Database(shop.url, keys={"banned": "vendor"})).ask("fine(Acme, 3)")


def test_a_shared_column_is_in_doubt_where_tables_disagree(shop):
    shop.run("""
        CREATE TABLE orders (id INT PRIMARY KEY, status TEXT);
        INSERT INTO orders VALUES (1, 'open'), (2, 'open'), (3, 'open');
        CREATE TABLE vendors (id INT PRIMARY KEY, status TEXT);
        INSERT INTO vendors VALUES (1, 'held'), (2, 'open')""")
    (shop.folder / "staff.csv").write_text("id,status\n3,away\n4,away\n")
    reasoner = shop.reasoner("orders(o) -> fine(o) unless status(o, held)")
    assert verdicts(reasoner, "status(1, open)", "status(1, held)", "fine(1)", "status(3, away)") == ["unknown"] * 4
    assert (
        verdicts(reasoner, "status(2, open)", "fine(2)", "status(4, away)", "orders[1].status = open") == ["proved"] * 4
    )
    assert "differs for this key" in str(reasoner.ask("fine(1)"))


def test_a_table_in_two_places_is_an_error(sqlite):
    sqlite.run("CREATE TABLE orders (id INT PRIMARY KEY)")
    (sqlite.folder / "orders.csv").write_text("id\n1\n")
    with pytest.raises(WhysoError, match="are both the table orders"):
        sqlite.reasoner()


def test_a_large_table_is_never_fetched(shop, monkeypatch):
    monkeypatch.setattr(limits, "DATABASE_ROWS", 1500)
    shop.run("CREATE TABLE orders (id TEXT PRIMARY KEY, amount NUMERIC, status TEXT, customer TEXT)")
    shop.insert("orders", ((f"O{n}", 0.1, ["paid", "open"][n % 2], f"C{n // 3}") for n in range(4000)))
    reasoner = shop.reasoner("orders(o) & amount(o, n) & n < 1 -> small(o) unless status(o, frozen)")
    true = [
        *("sum(o.amount : o in orders) = 400", "sum(n : status(o, paid) & amount(o, n)) = 200", "small(O3999)"),
        *("count(o : customer(o, C1300)) = 3", "sum(o.amount : o in orders & o.customer = C1300) = 0.3"),
    ]
    assert verdicts(reasoner, *true, "small(O4000)") == ["proved"] * len(true) + ["unknown"]
    assert reasoner.audit(reasoner.ask(true[0]).to_json()) == []
    with pytest.raises(LimitError, match="over 1,500 rows of orders"):
        reasoner.ask("amount(?o, ?n)")


def test_the_database_compares_instants(postgres, monkeypatch):
    monkeypatch.setattr(limits, "DATABASE_ROWS", 1500)
    postgres.run("""CREATE TABLE events AS
        SELECT n AS id, timestamptz '2027-01-01 00:00+02' + n * interval '1 minute' AS at
        FROM generate_series(1, 5000) n""")
    answer = postgres.reasoner().ask("?n = count(r : r in events & r.at > 2027-01-01T00:00Z)")
    assert answer.bindings == [{"n": 4880}]


def test_a_typo_in_a_rule_is_noticed(shop):
    shop.run("CREATE TABLE banned (name TEXT PRIMARY KEY)")
    shop.insert("banned", [("Lucky_Star",), ("Éclair Shop",)])
    for name in ("Kucky Star", "Lucky Stra", "Luky Star", "Eclair Shap", "Éclair Shap", "Happy Moon"):
        answer = shop.reasoner(f'Acme: vendor\nvendor(v) -> fine(v) unless banned("{name}")').ask("fine(Acme)")
        assert answer.verified == (name in ("Happy Moon", "Eclair Shap")), name
