"""Keyed tables, triples, tables without a key, and rows from Python."""

import sqlite3
from collections import namedtuple
from datetime import date, datetime
from decimal import Decimal

import pandas
import pytest

from whyso.errors import WhysoError
from whyso.kb.export import to_text
from whyso.kb.tables import Layout, from_rows
from whyso.logic.formulas import Signature


def test_keyed_table(read):
    document = read("Name,Grade,Is manager,Note\nAnn,7,no,\nBob,,,\n")
    assert document.facts == {
        Signature("staff", 1): {("Ann",): 2, ("Bob",): 3},
        Signature("grade", 2): {("Ann", Decimal(7)): 2},
        Signature("is manager", 1, positive=False): {("Ann",): 2},
    }
    assert document.blanks == {
        Signature("grade", 2): {("Bob", None): 3},
        Signature("is manager", 1): {("Bob",): 3},
        Signature("note", 1): {("Ann",): 2, ("Bob",): 3},
        Signature("note", 2): {("Ann", None): 2, ("Bob", None): 3},
    }
    assert [statement.text for statement in document.statements] == [
        "unique Grade/2",
        'column "Is manager"/1',
        "unique Note/2",
        "column Note/1",
    ]
    assert document.types == {"staff"}


def test_numeric_keys_match_their_references(said):
    assert {"17: staff", "Boss(18, 17)"} <= set(said("ID,Boss\n17,\n18,17\n"))


def test_keys_may_mix_numbers_and_codes(said):
    assert said("Room\n101\n102\nB7\n") == ["101: staff", "102: staff", "B7: staff"]


def test_other_keys(said):
    table = "Year,Name,Pay\n2026,Ann,5\n2026,Bob,\n"
    assert {"Ann: person", "Year(Ann, 2026)"} <= set(said(table, key=["name"], type_name="person"))
    assert said(table, key=["Name", "Year"]) == [
        "unique Pay/3",
        "staff(Ann, 2026)",
        "Pay(Ann, 2026, 5)",
        "staff(Bob, 2026)",
        "empty Pay(Bob, 2026, _)",
    ]
    assert said(table, key=[]) == ["staff(2026, Ann, 5)", "empty staff(2026, Bob, _)"]


def test_a_repeat_in_a_plain_list_is_only_reported(read):
    assert "the key 'Acme' is repeated from line 2" in read("Name\nAcme\nAcme\n").warnings[0]


def test_triples(said):
    table = "Subject,Predicate,Object\nAnn,knows,Bob\nAnn,Knows,Cy\nAnn,age,41\nBob,age,\nBob,is tall,no\n"
    assert said(table) == [
        'column "is tall"/1',
        "knows(Ann, Bob)",
        "knows(Ann, Cy)",
        "age(Ann, 41)",
        "empty age(Bob, _)",
        '~"is tall"(Bob)',
    ]


def test_one_predicate_of_triples_can_be_kept_as_text(said):
    table = "subject,predicate,object\nAnn,read,1984\nAnn,read,Dune\nAnn,age,41\n"
    with pytest.raises(WhysoError, match="--text 'read'"):
        said(table)
    assert said(table, text=["read"]) == ["read(Ann, 1984)", "read(Ann, Dune)", "age(Ann, 41)"]


def test_an_object_has_the_type_of_the_same_subject(said):
    table = "subject,predicate,object\nAnn,read,1.10\n1.10,pages,328\n"
    assert said(table) == ['read(Ann, "1.10")', 'pages("1.10", 328)']


def test_a_table_is_a_source_even_with_no_rows(read):
    documents = [read("Name,Pay\n"), read("subject,predicate,object\n"), from_rows("Staff", [])]
    assert [document.tables for document in documents] == [{"staff"}] * 3


def test_the_headers_key_cell_is_remembered_unless_it_is_surely_a_header(read):
    assert read("Acme\nZed\n").header_keys == {Signature("staff", 1): [("Acme", 1)]}
    assert not read("Acme\nZed\n", header_row=1).header_keys
    assert not read("Vendor\nZed\n", name="vendors.csv").header_keys


@pytest.mark.parametrize(
    ("content", "layout", "message"),
    [
        ("ID,Name\nSales,Ann\nSales,Bob\n", {}, ":3: the key 'Sales' is repeated from line 2.*: 'Name'"),
        ("subject,predicate,object\nAnn,paid,40\nAnn,paid,40\n", {}, ":3: this triple is repeated from line 2"),
        ("Name,Pay\nAnn,5\nann,6\n", {}, "letter case"),
        ("Name,Pay\nAnn,5\n,5\n", {}, ":3: the key 'Name' is empty"),
        ("Name,Staff\nAnn,no\n", {}, "makes every row 'staff'"),
        ("Name,_ gives _ to _\nAnn,5\n", {}, "either no lone _ or 2"),
        ("Name,Pay\nAnn,5\n", {"key": ["Nmae"]}, "no column 'Nmae'. The columns are 'Name', 'Pay'"),
        ("Name,Pay\nAnn,5\nAnn,5\n", {"key": []}, "A total would count it once"),
        ("subject,predicate,object\nAnn,,Bob\n", {}, ":2: the predicate is empty"),
        ("subject,predicate,object,until\nAnn,knows,Bob,2020\n", {}, "no place for the column 'until'"),
        ("Name\nAnn\n", {"separator": "ab"}, "one character"),
        ("Name\nAnn\n", {"key": "Name"}, "lists of column names"),
    ],
)
def test_refusals(read, content, layout, message):
    with pytest.raises(WhysoError, match=message):
        read(content, **layout)


COLUMNS = ["Name", "Grade", "Rate", "Joined", "is_manager"]
ROWS = [("Ann", 7, 1.234, date(2026, 3, 4), False), ("Bob", None, float("nan"), None, True)]
AS_FILE = "Name,Grade,Rate,Joined,is_manager\nAnn,7,1.234,2026-03-04,no\nBob,,,,yes\n"


def cursor(row_factory=None):
    connection = sqlite3.connect(":memory:")
    connection.row_factory = row_factory
    return connection.execute(
        "select 'Ann' Name, 7 Grade, 1.234 Rate, '2026-03-04' Joined, 0 is_manager "
        "union all select 'Bob', null, null, null, 1"
    )


def frame():
    return pandas.DataFrame(ROWS, columns=COLUMNS).astype({"Joined": "datetime64[ns]"})


SOURCES = {
    "dicts": lambda: ({k: v for k, v in zip(COLUMNS, row, strict=True) if v is not None} for row in ROWS),
    "named tuples": lambda: map(namedtuple("Row", COLUMNS)._make, ROWS),
    "cursor": cursor,
    "sqlite rows": lambda: cursor(sqlite3.Row).fetchall(),
    "data frame": frame,
    "data frame with an index": lambda: frame().set_index("Name"),
    "nullable data frame": lambda: frame().convert_dtypes(),
}


@pytest.mark.parametrize("source", SOURCES.values(), ids=SOURCES)
def test_python_rows_say_what_the_file_says(said, source):
    assert to_text(from_rows("staff", source())).splitlines() == said(AS_FILE)


def test_python_values_stay_exact():
    rows = [("Ann", Decimal("1.234"), 0.1, 10**30 + 1, datetime(2026, 3, 4))]
    document = from_rows("staff", rows, ["Name", "a", "b", "c", "d"], Layout(decimal_mark=","))
    assert [row[-1] for rows in document.facts.values() for row in rows] == [
        "Ann",
        Decimal("1.234"),
        Decimal("0.1"),
        Decimal(10**30 + 1),
        date(2026, 3, 4),
    ]


@pytest.mark.parametrize(
    ("rows", "columns", "message"),
    [
        ([("Ann", 7), ("Bob", 1), ("Total", 8)], ["Name", "Pay"], "staff:3: this is a total row"),
        ([("Ann", 7)], None, "do not name their columns"),
        ([("Ann", 7), ("Bob",)], ["Name", "Grade"], "staff:2: this row has 1 cells"),
        (["Ann"], ["Name"], "rows must be all tuples or all dicts"),
        ([{"Name": "Ann"}], ["Nmae"], "no row has the key 'Nmae'"),
    ],
)
def test_bad_python_rows(rows, columns, message):
    with pytest.raises(WhysoError, match=message):
        from_rows("staff", rows, columns)
