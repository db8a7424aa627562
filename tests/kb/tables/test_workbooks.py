import io
from datetime import date, datetime, time
from decimal import Decimal

import pytest
from openpyxl import Workbook

from whyso import WhysoError, limits
from whyso.checking import check
from whyso.logic.formulas import YES
from whyso.logic.money import currency_of


def workbook(edit=None, **sheets):
    book = Workbook()
    book.remove(book.active)
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        for row in rows:
            sheet.append(row)
    if edit:
        edit(book)
    book.save(saved := io.BytesIO())
    return saved.getvalue()


STAFF = [["Name", "Pay"], ["Ann", 10], ["Bob", 25]]


def test_the_only_sheet_is_named_for_the_file(load, value):
    def hide(book):
        book["Rates"].sheet_state = "hidden"

    reasoner = load({"staff.xlsx": workbook(hide, Rates=[["Grade", "Rate"], ["low", 2]], Sheet1=STAFF, Sheet2=[])})
    assert value(reasoner, "staff[Ann].pay * rates[low].rate") == 20


def test_several_sheets_go_by_their_own_names(load, value):
    reasoner = load({"book.xlsx": workbook(Staff=STAFF, Banned=[["Vendor"], ["Acme"]])})
    assert reasoner.ask("pay(Bob, 25) & banned(Acme)").verdict == "proved"
    source, line = reasoner.kb.records["staff"].place("Bob")
    assert (source.endswith("book.xlsx[Staff]"), line) == (True, 3)


@pytest.mark.parametrize(
    ("cell", "shown", "expected", "currency"),
    [
        (0.1 + 0.2, "General", Decimal("0.3"), None),
        (1.234, "0.0", Decimal("1.234"), None),
        (0.15, "0%", Decimal("0.15"), None),
        (15, '0"%"', Decimal(15), None),
        (-92.5, "#,##0.00 [$€-407];[Red]-#,##0.00 [$€-407]", Decimal("-92.5"), "EUR"),
        (5, '_("$"* #,##0.00_)', Decimal(5), "$"),
        (5, "[$-409]#,##0", Decimal(5), None),
        (123, "00000", "00123", None),
        (21345678, "00000\\-0000", "02134-5678", None),
        (date(2027, 3, 4), "dd/mm/yy", date(2027, 3, 4), None),
        (datetime(2027, 3, 4, 15, 30), "m/d/yy h:mm", datetime(2027, 3, 4, 15, 30), None),
        (time(6, 30), "h:mm", "06:30:00", None),
        (True, "General", YES, None),
        ("#DIV/0!", "General", None, None),
        ("=1+1", "General", None, None),
    ],
)
def test_a_cell_has_the_type_that_the_workbook_gives_it(load, cell, shown, expected, currency):
    def apply_format(book):
        book["t"]["B2"].number_format = shown

    found = load({"t.xlsx": workbook(apply_format, t=[["Name", "Cell"], ["Ann", cell]])}).kb.records["t"]["Ann"]["Cell"]
    assert (found, currency_of(found)) == (expected, currency)


def test_a_number_is_not_misread_beside_text_with_a_decimal_comma(load):
    table = load({"t.xlsx": workbook(t=[["Name", "Pay"], ["Ann", 1.234], ["Bob", "2,5"]])}).kb.records["t"]
    assert [row["Pay"] for row in table.values()] == [Decimal("1.234"), Decimal("2.5")]
    with pytest.raises(WhysoError, match="could have a decimal comma"):
        load({"t.xlsx": workbook(t=[["Name", "Pay"], ["Ann", 1.5], ["Bob", "2,500"]])})


def test_titles_and_total_rows_are_left_out(load, value):
    rows = [[], [None, "Payroll"], [], *([None, *row] for row in [*STAFF, ["Total", 35]])]
    assert value(load({"staff.xlsx": workbook(s=rows)}), "sum(s.pay : s in staff)") == 35


def test_a_merged_label_belongs_to_each_row_but_an_amount_does_not(load, value):
    def merge(book):
        book["s"].merge_cells("B2:B3")
        book["s"].merge_cells("C2:C3")

    reasoner = load({"staff.xlsx": workbook(merge, s=[["Name", "Team", "Bonus"], ["Ann", "red", 9], ["Bob"]])})
    assert value(reasoner, "staff[Bob].team") == "red"
    assert reasoner.ask("sum(s.bonus : s in staff) = 18").verdict == "unknown"


def test_a_row_of_uncalculated_formulas_is_not_dropped(load):
    with pytest.raises(WhysoError, match=r"staff\.xlsx:4: the key 'Name' is empty"):
        load({"staff.xlsx": workbook(s=[*STAFF, ["=A1", "=B1"]])})


def test_a_damaged_or_huge_workbook_is_refused(load, monkeypatch):
    with pytest.raises(WhysoError, match="cannot be read as an Excel workbook"):
        load({"staff.xlsx": workbook(s=STAFF)[:500]})
    monkeypatch.setattr(limits, "WORKBOOK_BYTES", 1000)
    with pytest.raises(WhysoError, match="unpacks to more than 1,000 bytes"):
        load({"staff.xlsx": workbook(s=STAFF)})


NOTES = [["Notes"], ["Exported on 2027-01-31"]]


@pytest.mark.parametrize("rows", [STAFF, [["Name", "Pay"], ["Ann", 10], ["Ann", 25]]], ids=["keyed", "keyless"])
def test_beside_notes_a_sheet_has_its_own_name_and_the_files(load, value, rows):
    reasoner = load({"staff.xlsx": workbook(About=NOTES, Data=rows), "r.kb": "p(Ann)\np(x) -> out(x) unless staff(x)"})
    for total in ("s.pay : s in staff", "s.pay : s in data", "n : staff(s) & pay(s, n)", "n : pay(s, n)"):
        assert value(reasoner, f"sum({total})") == 35
    assert reasoner.ask("out(Ann)").verdict != "proved"


@pytest.mark.parametrize(
    "files",
    [
        {"jan/staff.csv": "Name,Pay\nCy,5\n", "feb/staff.xlsx": workbook(Data=STAFF, About=NOTES)},
        {
            "jan.xlsx": workbook(Staff=[STAFF[0], ["Cy", 5]], About=NOTES),
            "feb.xlsx": workbook(Staff=STAFF, About=NOTES),
        },
    ],
)
def test_a_sheet_beside_notes_is_checked_with_the_other_parts_of_its_table(load, value, files):
    assert value(load(files), "sum(s.pay : s in staff)") == 40
    with pytest.raises(WhysoError, match="the key Ann is repeated"):
        load({"staff.csv": "Name,Pay\nAnn,5\n"})


def test_no_sheet_takes_the_files_name_beside_another_table(load):
    book = workbook(Staff=STAFF, Names=[["Vendor"], ["Acme"]])
    reasoner = load({"banned.xlsx": book, "r.kb": "v(Acme)\nv(x) & x not in banned -> ok(x)"})
    assert reasoner.ask("ok(Acme)").verdict == "unknown"
    assert 'Name one of them: "Staff", "Names"' in str(check(reasoner))
