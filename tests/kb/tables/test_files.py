"""A file as people save it gives the facts of a clean one, or a message that names the cause."""

from contextlib import suppress
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from whyso.errors import WhysoError
from whyso.kb.decoding import decode
from whyso.kb.tables import parse_table, read_table
from whyso.logic.formulas import Signature

CLEAN = "Name,Pay,Is manager\nAnn,1200.50,no\nJürgen,80.25,yes\n"
FACTS = [
    "unique Pay/2",
    'column "Is manager"/1',
    "Ann: staff",
    "Pay(Ann, 1200.50)",
    '~"Is manager"(Ann)',
    "Jürgen: staff",
    "Pay(Jürgen, 80.25)",
    '"Is manager"(Jürgen)',
]
SEMICOLONS = "Name;Pay;Is manager\nAnn;1.200,50;no\nJürgen;80,25;yes\n"
SAVED_AS = {
    "clean": CLEAN,
    "semicolons": SEMICOLONS,
    "tabs": CLEAN.replace(",", "\t"),
    "sep line": "sep=;\r\n" + SEMICOLONS,
    "bom": CLEAN.encode("utf-8-sig"),
    "utf-16": CLEAN.encode("utf-16"),
    "windows-1252": CLEAN.encode("cp1252"),
    "decomposed accent": CLEAN.replace("ü", "u\u0308"),
    "crlf": CLEAN.replace("\n", "\r\n"),
    "cr": CLEAN.replace("\n", "\r"),
    "padded": CLEAN.replace(",", " ,\u00a0 "),
    "zero-width space": CLEAN.replace("Ann", "Ann\u200b"),
    "blank rows": "\n" + CLEAN.replace("\n", "\n,,\n\n"),
    "blank columns": "".join(f",{line.replace(',', ',,', 1)},\n" for line in CLEAN.splitlines()),
    "title": "Staff list\n" + CLEAN,
    "padded titles": "Staff list,,\nExported:,2027-01-04,\n,,\n" + CLEAN,
    "title with a comma": "Staff, January\n\n" + CLEAN,
    "title above semicolons": "Staff, January\n" + SEMICOLONS,
    "total": CLEAN + "Total,1280.75,\n",
    "total with a longer label": SEMICOLONS + "Total pay;1.280,75;\n",
    "footnote": CLEAN + ",,\nSource: payroll,,\n",
    "repeated header": CLEAN.replace("no\n", "no\nName,Pay,Is manager\n"),
    "row numbers": ",Name,Pay,Is manager\n0,Ann,1200.50,no\n1,Jürgen,80.25,yes\n",
    "question mark": CLEAN.replace("manager", "manager?"),
}


@pytest.mark.parametrize("content", SAVED_AS.values(), ids=SAVED_AS)
def test_same_facts(said, content):
    assert said(content) == FACTS


def test_header_case_does_not_matter(read):
    assert read(CLEAN.replace("Pay,Is manager", "PAY,IS_MANAGER")).facts == read(CLEAN).facts


def test_lines_are_those_of_the_file(read):
    document = read('sep=,\nStaff\n\nName,Note\nAnn,"two\nlines"\n\nBob,one\n')
    assert document.facts[Signature("staff", 1)] == {("Ann",): 5, ("Bob",): 8}
    assert document.statements[0].line == 4


def test_header_row_overrides_the_search(read):
    document = read("a;b;c;d\nName,2026\nAnn,7\n", header_row=2)
    assert document.facts[Signature("2026", 2)] == {("Ann", 7): 3}


def test_what_is_left_out_is_reported(read):
    warnings = " ".join(read("Staff\n" + CLEAN + "Total,1280.75,\n\nSource: payroll\n").warnings)
    assert "staff.csv:2: read as the header" in warnings
    assert "staff.csv:5: left out as a total row" in warnings
    assert "staff.csv:7: left out as a note" in warnings


def test_subtotals(said):
    table = "Name,Pay\nAnn,1\nBob,2\nSubtotal,3\nCy,4\nSubtotal,4\nGrand total,7\n"
    assert said(table) == said("Name,Pay\nAnn,1\nBob,2\nCy,4\n")


@pytest.mark.parametrize(
    "rows",
    [
        "C1,10\nC2,20\nJan Total,30\nC3,5\nFeb Total,5",
        "Total Jan,30\nC1,10\nC2,20\nTotal Feb,5\nC3,5",
        "Total,35\nC1,10\nC2,20\nC3,5",
    ],
)
def test_labelled_totals_are_left_out_wherever_they_stand(said, rows):
    assert said(f"Claim,Amount\n{rows}") == said("Claim,Amount\nC1,10\nC2,20\nC3,5")


@pytest.mark.parametrize(
    "table",
    [
        "Claim,Amount\nC1,10\nC2,20\n合計,30\nC3,5",
        "Claim,Amount\nC1,10\nC2,20\n,30",
        "Claim,Amount\nJanuary,30\nC1,10\nC2,20",
        "Name,Team,Pay\nAnn,Sales,10\nBob,Sales,20\nYhteensä,,30",
        "Name,Pay\nAnn,10\nBob,20\nCy,7\nRazem,37",
        "Name,Pay\nAnn,10\nBob,20\nSales,30\nCy,7\nDee,1\nLegal,8",
    ],
)
def test_a_total_under_any_other_label_is_refused(read, table):
    with pytest.raises(WhysoError, match="looks like a total row"):
        read(table)


def test_real_rows_may_add_up_by_chance(said):
    assert "Pay(B1, 30)" in said("Name,Pay\nA1,10\nA2,20\nB1,30")
    assert "Pay(Cy, 30)" in said("Name,Pay\nAnn,10\nBob,20\nCy,30")
    assert "Pay(Dee, 37)" in said("Name,Pay\nAnn,10\nBob,20\nCy,7\nDee,37", text=["Name"])


def test_a_company_may_be_called_total(said):
    assert "Total: staff" in said("Name,Country,Pay\nAcme,Spain,5\nTotal,France,5\n")
    assert '"Total Care": staff' in said("Name,Pay\nAcme,5\nBolt,1\nTotal Care,9\n")


def test_a_last_row_with_only_a_key_is_kept(said):
    assert 'empty Pay("Ann van der Berg", _)' in said("Name,Pay\nBob,5\nAnn van der Berg,\n")


def test_a_key_column_needs_no_name(said):
    assert "Team(Ann, Sales)" in said(",Team\nAnn,Sales\nBob,Legal\n")


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "there is no header"),
        (b"PK\x03\x04\x00\x00\x81", "not text in a known encoding"),
        ("Name,Pay,Team\nAnn,5,Sales\nBob,Legal\n", ":3: this row has 2 of the 3 cells"),
        ("Name,Pay\nAnn,5\nBob,1,200\n", ":3: '200' lies past the last column"),
        ('Name,Note\nAnn,"open\nBob,shut\n', ":2: this row cannot be read"),
        ("Name,Pay,PAY\nAnn,1,2\n", "'Pay' and 'PAY' would be one predicate"),
        ("Name,,Pay\nAnn,Sales,2\n", ":2: 'Sales' .* under an empty header"),
        ("Ann,7\nBob,8\n", ":1: '7' looks like data"),
        ("EXP-1\nEXP-2\n", ":1: 'EXP-1' looks like data"),
        ("Name\nSmith, John\nDoe, Jane\n", ":2: .* one cell with a comma"),
        ("Name,\nAcme,\nBolt,new\nCore,\n", ":3: .* no table follows"),
        ("Blocked\n\nName\nAcme\n", ":1: 'Blocked' could be a title"),
        ("Name,Pay\nAnn,1\nBob,2\nTotal,4\n", ":4: 'Total' looks like a total row"),
    ],
)
def test_refusals(read, content, message):
    with pytest.raises(WhysoError, match=message):
        read(content)


PIECES = [
    *',,,;;\t\n\n\n\r" :-.%$()_',
    "Ann",
    "Total",
    "1",
    "234",
    "00",
    "yes",
    "N/A",
    "3/4/2026",
    "4 May 26",
]


@settings(deadline=None)
@given(st.sampled_from(["", "sep=;\n", "a,b\n", "subject,predicate,object\n"]), st.lists(st.sampled_from(PIECES)))
def test_any_text_is_refused_or_gives_facts_that_cite_its_lines(header, pieces):
    text = header + "".join(pieces)
    with suppress(WhysoError):
        facts = parse_table(text, Path("staff.csv")).facts
        assert all(text.splitlines()[line - 1].strip() for rows in facts.values() for line in rows.values())


def test_missing_file(tmp_path):
    with pytest.raises(WhysoError, match="Cannot read"):
        read_table(tmp_path / "gone.csv")


def test_logic_symbols_are_not_taken_for_a_legacy_encoding(caplog):
    assert decode("∀x(¬p(x)→q(x)⊕r(x))".encode(), "rules.kb") == "∀x(¬p(x)→q(x)⊕r(x))"
    assert not caplog.text


def test_a_legacy_encoding_is_never_read_silently(caplog):
    decode("Name\nŁukasz\n".encode("cp1250"), "staff.csv")
    assert "staff.csv is not UTF-8" in caplog.text
    assert "£ukasz" in caplog.text


def test_a_no_break_space_in_a_cell_is_a_space(said):
    assert said("Name,Team\nAnn\u00a0Lee,red\n") == said("Name,Team\nAnn Lee,red\n")
