"""Files long enough to be read in batches get the checks, and cite the lines, that short ones do."""

import random
from decimal import Decimal
from pathlib import Path

import pytest

from whyso import KnowledgeBase, WhysoError
from whyso.kb.tables import parse_table
from whyso.logic.formulas import Signature
from whyso.logic.lookalikes import LookalikeIndex, look_alike

ROWS = [f"C{number},meal,{number % 9}.50,2026-01-0{number % 9 + 1}" for number in range(3000)]
HEADER = "No,Kind,Amount,Day"


@pytest.fixture(params=[("\n", HEADER), ("\r\n", HEADER), ("\r", HEADER), ("\n", '"No",Kind,Amount,Day')])
def with_lines(request):
    """Reads the table with these lines put in at line 2502."""
    ending, header = request.param

    def read(*lines, last=()):
        return parse_table(ending.join([header, *ROWS[:2500], *lines, *ROWS[2500:], *last, ""]), Path("claims.csv"))

    return read


@pytest.mark.parametrize(
    ("line", "problem"),
    [
        ("C7,meal,1,2026-01-01", "the key 'C7' is repeated from line 9"),
        (",meal,1,2026-01-01", "the key 'No' is empty"),
        ("X1,Meal,1,2026-01-01", "differs only in letter case"),
        ("X1,meal,lots,2026-01-01", "is not a number"),
        ("X1,meal,1,2026-02-30", "is not a day of the calendar"),
        ("X1,meal,1", "has 3 of the 4 cells"),
        ("X1,meal,1,2026-01-01,more", "lies past the last column"),
        ('X1,"meal"s,1,2026-01-01', "cannot be read"),
        ("Total,,17,", "looks like a total row"),
    ],
)
def test_a_fault_is_found_on_its_line(with_lines, line, problem):
    with pytest.raises(WhysoError, match=f"claims.csv:2502: .*{problem}"):
        with_lines(line)


@pytest.mark.parametrize("lines", [[""], [" , ,,"], [HEADER], ["", HEADER, ""]])
def test_blank_lines_and_repeated_headers_are_no_rows(with_lines, lines):
    listed = with_lines(*lines).facts[Signature("claims", 1)]
    assert len(listed) == 3000 and listed["C2500",] == 2502 + len(lines)


def test_padding_line_breaks_in_cells_totals_and_notes(with_lines):
    total = sum(Decimal(row.split(",")[2]) for row in ROWS) + 3
    last = [f"Total,,{total},", "", "Source: payroll"]
    document = with_lines(" X1 , meal ,1 ,2026-01-01", 'X2,"two\nlines",2,', last=last)
    assert document.facts[Signature("kind", 2)]["X1", "meal"] == 2502
    assert document.facts[Signature("claims", 1)]["C2500",] == 2505
    assert dict(document.blanks[Signature("day", 2)]) == {("X2", None): 2503}
    assert len(document.facts[Signature("claims", 1)]) == 3002 and len(document.warnings) == 2


def test_the_cache_gives_the_same_table(tmp_path):
    (tmp_path / "claims.csv").write_text("\n".join([HEADER, *ROWS[:200], "", "X1,,,", ""]))
    first, second = (KnowledgeBase.load(tmp_path).documents[0] for _ in range(2))
    assert (first.facts, first.blanks, first.records) == (second.facts, second.blanks, second.records)


@pytest.mark.parametrize("seed", range(30))
def test_many_ids_have_the_lookalikes_that_comparing_each_pair_finds(seed):
    chance = random.Random(seed)
    forms = ["C{}", "C{:04}", "c{:03}", "C-{}", "C_{:03}x", "#C{:03}", "EXP-{:03}", "{}-a-{{}}", "Row {}", "r_{}."]
    values = {form.format(n) for form in chance.sample(forms, chance.randint(1, 2)) for n in range(100, 170)}
    values |= set(
        chance.sample(
            ["c 101", "C0101", "Ｃ102", "C103, C104", "exp 0105.", "Yes", "true", "Rów 101", Decimal(101)], seed % 3
        )
    )
    index, twins = LookalikeIndex(values), False
    for value in [
        *values,
        "c101",
        "C 0000102",
        "exp_103",
        "C-104X",
        "#c105",
        "C999",
        "0101 A {}",
        "ROW_102",
        "r 0110",
        "yes",
    ]:
        alike = {each for each in values if each != value and look_alike(value, each)}
        assert set(index.of(value)) == alike
        twins |= bool(alike) and value in values
    assert not (twins and index.is_clean)


def test_spelling_hints_come_from_a_large_or_cached_column(tmp_path):
    towns = [f"Town{number}x" for number in range(25_000)]
    (tmp_path / "shops.csv").write_text("No,Town\nS0,Lisbon\n" + "".join(f"S1{each},{each}\n" for each in towns))
    for _ in range(2):
        names = KnowledgeBase.load(tmp_path).names
        assert names.closest("Lisbn")[0] == names.closest("Xisbon")[0] == "Lisbon"
