"""How the cells of one column are typed."""

from datetime import date, datetime
from decimal import Decimal

import pytest

from whyso.errors import WhysoError
from whyso.logic.money import currency_of


@pytest.fixture
def values(read):
    """The value of each cell in a column: True or False for yes/no, None for a recorded blank."""

    def values(cells, separator=",", header="Cell", **layout):
        rows = [f'row{n}{separator}"{cell}"' for n, cell in enumerate(cells.split("|"))]
        document = read("\n".join([f"Name{separator}{header}", *rows]), **layout)
        found = {}
        for signature, entries in [*document.facts.items(), *document.blanks.items()]:
            for row, line in entries.items() if signature.predicate != "staff" else ():
                is_blank = document.blanks.get(signature) is entries
                found[line] = None if is_blank else row[1] if row[1:] else signature.positive
        return [found[line] for line in sorted(found)]

    return values


@pytest.mark.parametrize(
    ("cells", "separator", "expected"),
    [
        ("7|-0.10|+3|.5|1e-05", ",", "7 -0.1 3 0.5 0.00001"),
        ("1.234", ",", "1.234"),
        ("1,234|5.50", ",", "1234 5.5"),
        ("$1,234|$7", ",", "1234 7"),
        ("1,234,567|12,34,567", ",", "1234567 1234567"),
        ("1.234|5,50", ";", "1234 5.5"),
        ("1.234|5.50", ";", "1.234 5.5"),
        ("0,125", ";", "0.125"),
        ("1\u202f234,5|1'000", ";", "1234.5 1000"),
        ("12,50 €|-3 €|4", ";", "12.5 -3 4"),
        ("EUR 12.50|7 EUR", ",", "12.5 7"),
        ("($5.00)|-$6|$-7|−8|9-", ",", "-5 -6 -7 -8 -9"),
        ("15%|7.5 %", ",", "0.15 0.075"),
        ("1|0", ",", "1 0"),
        ("123456789012345678901234567890.12%", ",", "1234567890123456789012345678.9012"),
    ],
)
def test_numbers(values, cells, separator, expected):
    found = values(cells, separator)
    assert found == [Decimal(each) for each in expected.split()]
    assert all(isinstance(each, Decimal) for each in found)


@pytest.mark.parametrize(
    "cells",
    [
        "2026-03-04",
        "2026/3/4",
        "04.03.2026",
        "04/03/2026|31/03/2026",
        "3/4/2026|3/31/2026",
        "4 March 2026",
        "04-MAR-2026",
        "Wednesday, March 4th, 2026",
        "2026-03-04T00:00:00Z",
        "3/4/2026 12:00:00 AM|3/31/2026 0:00",
    ],
)
def test_dates(values, cells):
    assert values(cells)[0] == date(2026, 3, 4)


@pytest.mark.parametrize(
    ("cells", "header", "expected"),
    [
        ("Yes|FALSE|y|", "Cell", [True, False, True, None]),
        ("Y|N", "Cell", [True, False]),
        ("t|f", "Cell", [True, False]),
        ("ja|nein", "Cell", [True, False]),
        ("1|0", "Is manager", [True, False]),
        ("x|", "Approved?", [True, None]),
        ("yes|N/A|-|unknown", "Cell", [True, None, None, None]),
        ("5|n/a|TBD|#REF!", "Cell", [5, None, None, None]),
        ("Sales|N/A|NA", "Cell", ["Sales", None, "NA"]),
        ("NO|SE", "Cell", ["NO", "SE"]),
        ("F|F", "Cell", ["F", "F"]),
        ("00123|456", "Cell", ["00123", 456]),
        ("00123|456|A7", "Cell", ["00123", 456, "A7"]),
        ("+4915112345678", "Cell", ["+4915112345678"]),
        ("1001|1002|A17", "Vendor ID", [1001, 1002, "A17"]),
        ("12E3|EXP 100", "Cell", ["12E3", "EXP 100"]),
        ("Dune|1984|Emma", "Cell", ["Dune", 1984, "Emma"]),
    ],
)
def test_other_cells(values, cells, header, expected):
    assert [(type(v), v) for v in values(cells, header=header)] == [
        (Decimal if type(v) is int else type(v), v) for v in expected
    ]


@pytest.mark.parametrize(
    ("cells", "separator", "message"),
    [
        ("5|1.234", ";", r":3: '1.234' in column 'Cell' could be 1.234 or 1234.*--decimal-mark"),
        ("1,234", ",", "could be 1234 or 1.234"),
        ("1.50|2,50", ";", r":3: '2,50' .* decimal comma, but '1.50' \(line 2\)"),
        ("$5|€6", ",", ":3: .* another unit"),
        ("15%|20", ",", ":3: .* another unit"),
        ("12.50|13|1o.5", ",", r":4: '1o.5' .* is not a number.*--text 'Cell'"),
        ("012|13.50", ",", ":2: '012' .* looks like an identifier"),
        ("yes|no|yse", ",", ":4: 'yse' .* is not yes or no"),
        ("2026-03-04|soon", ",", ":3: 'soon' .* is not a date"),
        ("2026-02-30", ",", "not a day of the calendar"),
        ("03/04/2026", ",", ":2: '03/04/2026' .* day or the month first.*--date-order"),
        ("31/03/2026|03/31/2026", ",", ":3: .* has the month first"),
        ("31/03/26", ",", "two-digit year"),
        ("meal|taxi|Meal", ",", r":4: 'Meal' .* letter case.* 'meal' \(line 2\)"),
        ("New York|New  York", ",", "spacing"),
        ("Acme Inc|Acme Inc.", ",", "a final point"),
        ("Owen|Ｏｗｅｎ", ",", "width"),
    ],
)
def test_refusals(values, cells, separator, message):
    with pytest.raises(WhysoError, match=message):
        values(cells, separator)


def test_options_settle_what_is_ambiguous(values):
    assert values("1.234", ";", decimal_mark=",") == [1234]
    assert values("03/04/2026", date_order="mdy") == [date(2026, 3, 4)]
    assert values("03/04/26", date_order="dmy") == [date(2026, 4, 3)]
    assert values("03/04/26", date_order="ymd") == [date(2003, 4, 26)]
    assert values("meal|Meal|7|N/A", text=["cell"]) == ["meal", "Meal", 7, "N/A"]


def test_a_cell_against_the_named_order_is_refused(values):
    with pytest.raises(WhysoError, match="not a day of the calendar"):
        values("31/03/2026", date_order="mdy")


def test_one_column_settles_another(said):
    facts = said("Name;From;To;Pay;Rate\nAnn;03/04/2026;31/05/2026;1.234;0,5\n")
    assert {"From(Ann, 2026-04-03)", "Pay(Ann, 1234)"} <= set(facts)


def test_a_time_of_day_is_kept(values):
    found = values("2026-03-04 9:30|31.03.2026 00:00|4 March 2026 12:05:09 am|2026-03-04T23:00+02:00|2026-03-04")
    times = ["2026-03-04T09:30", "2026-03-31T00:00", "2026-03-04T00:05:09", "2026-03-04T23:00+02:00"]
    assert found == [*map(datetime.fromisoformat, times), date(2026, 3, 4)]
    with pytest.raises(WhysoError, match="not a time of day"):
        values("2026-03-04 25:00")


@pytest.mark.parametrize(
    ("cells", "currency"), [("€5|6 EUR|7", "EUR"), ("US$5", "USD"), ("$5|6", "$"), ("5 kr.", "kr"), ("5%", None)]
)
def test_money_keeps_its_currency(values, cells, currency):
    assert set(map(currency_of, values(cells))) == {currency}


def test_a_text_formula_keeps_its_zeros(said):
    assert 'Code(Ann, "007")' in said('Name,Code\nAnn,="007"\n')
