"""`whyso import`, and that its text reads back as the table did."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from whyso.cli import main
from whyso.errors import WhysoError
from whyso.kb.export import to_text
from whyso.kb.reader import read_text
from whyso.kb.tables import from_rows


@pytest.fixture
def table(tmp_path):
    path = tmp_path / "staff.csv"
    path.write_text("Name,Grade\nAnn,7\nBob,\n")
    return path


def test_prints_kb_text(table, capsys):
    assert main(["import", str(table)]) == 0
    assert capsys.readouterr().out == "unique Grade/2\nAnn: staff\nGrade(Ann, 7)\nBob: staff\nempty Grade(Bob, _)\n"


def test_options(table, capsys):
    table.write_text("a,b,c,d,e\nDay|Name|Pay|Room\n03/04/2026|Ann|1.234|12.50\n")
    options = "--header-row 2 --separator | --key Name --type person --date-order mdy --decimal-mark comma"
    assert main(["import", str(table), *options.split(), "--text", "Room"]) == 0
    facts = capsys.readouterr().out.splitlines()[3:]
    assert facts == ["Ann: person", "Day(Ann, 2026-03-04)", "Pay(Ann, 1234)", 'Room(Ann, "12.50")']


def test_doubts_survive(table, capsys):
    table.write_text("Name,Is barred,Account\nAnn,no,4.40012E+17\nBob,,7\n")
    assert main(["import", str(table)]) == 0
    wanted = {'column "Is barred"/1', 'empty "Is barred"(Bob)', 'Account(Ann, "4.40012E+17")'}
    assert wanted <= set(capsys.readouterr().out.splitlines())


def test_no_key(table, capsys):
    assert main(["import", str(table), "--no-key"]) == 0
    assert capsys.readouterr().out == "staff(Ann, 7)\nempty staff(Bob, _)\n"


def test_replaces_a_file_only_when_told_to(table, tmp_path, capsys):
    output = tmp_path / "staff.kb"
    output.write_text("mine")
    assert main(["import", str(table), "-o", str(output)]) == 2
    assert "--force" in capsys.readouterr().err
    assert output.read_text() == "mine"
    assert main(["import", str(table), "-o", str(output), "--force"]) == 0
    assert "Grade(Ann, 7)" in output.read_text()


def test_never_replaces_the_table(table):
    assert main(["import", str(table), "-o", str(table), "--force"]) == 2
    assert table.read_text().startswith("Name,Grade")


def test_an_unwritable_output_is_explained(table, tmp_path, capsys):
    assert main(["import", str(table), "-o", str(tmp_path / "missing" / "staff.kb")]) == 2
    assert "Cannot write" in capsys.readouterr().err


WORDS = st.sampled_from(["x", "_", "?x", "today", "not", "empty", "unique", "sum", "“Al”", "a#b", "007", "yes"])
TEXT = WORDS | st.text(max_size=6)
CELLS = TEXT | st.none() | st.booleans() | st.dates() | st.decimals(-1000, 1000, places=2)


@settings(deadline=None)
@given(name=TEXT, header=TEXT, rows=st.lists(st.tuples(TEXT, CELLS), max_size=3))
def test_round_trip(name, header, rows):
    try:
        table = from_rows(name, rows, ["Name", header])
    except WhysoError:
        return
    again = read_text(to_text(table), "again.kb")
    for found, wanted in [(again.facts, table.facts), (again.blanks, table.blanks)]:
        assert {key: set(rows) for key, rows in found.items()} == {key: set(rows) for key, rows in wanted.items()}
    assert [each.content for each in again.statements] == [each.content for each in table.statements]
