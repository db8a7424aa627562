import pytest

from whyso.drafting.splitting import into_parts, is_heading, split


def sentences(text):
    return [entry["text"] for entry in split(text) if not entry["left_out"] and not is_heading(entry)]


@pytest.mark.parametrize(
    "text",
    [
        "Dr. Okafor approves travel, e.g. Rail or air, up to $1,200.50 per trip.",
        "Form No. 12 goes to Acme Inc. Headquarters by 5 p.m. on Jan. 3.",
        "J. R. Hartley lives in the U.S. Virgin Islands, see sec. 4.2 and example.com.",
        "Staff (incl. Directors) get approx. 25 days, i.e. Five weeks.",
    ],
)
def test_a_full_stop_need_not_end_a_sentence(text):
    assert sentences(f"{text} The next one follows.") == [text, "The next one follows."]


def test_a_sentence_may_end_in_an_abbreviation_or_a_quotation():
    assert sentences('We ship to the U.S. The label says "Fragile." Use plan B. It is free.') == [
        "We ship to the U.S.",
        'The label says "Fragile."',
        "Use plan B.",
        "It is free.",
    ]


@pytest.mark.parametrize("end", ["\n", "\r\n", "\r"])
def test_wrapped_lines_are_joined_and_each_sentence_keeps_its_line(end):
    lines = [
        "\ufeff# Pay",
        "",
        "Work on a public holiday is paid at a rate of",
        "2.5 times the usual one. Nights are",
        "not.",
    ]
    found = [(entry["line"], entry["text"]) for entry in split(end.join(lines))]
    assert found == [
        (1, "Pay"),
        (3, "Work on a public holiday is paid at a rate of 2.5 times the usual one."),
        (4, "Nights are not."),
    ]


def test_plain_text_with_headings_and_indented_clauses():
    text = """LEAVE POLICY

1. Annual Leave
    1.1 Staff get 25 days.
    1.2 Staff may carry days over if:
        (a) their manager agrees; and
        (b) they have taken 15 days.
    1.3 Interns get none.

2. Sick Leave
    2.1 A note is needed after 3 days.
"""
    assert [(entry["clause"], entry["text"]) for entry in split(text)] == [
        ("", "LEAVE POLICY"),
        ("1", "Annual Leave"),
        ("1.1", "Staff get 25 days."),
        ("1.2", "Staff may carry days over if:"),
        ("1.2(a)", "their manager agrees; and"),
        ("1.2(b)", "they have taken 15 days."),
        ("1.3", "Interns get none."),
        ("2", "Sick Leave"),
        ("2.1", "A note is needed after 3 days."),
    ]


@pytest.mark.parametrize("marks", ["--", "**", "••", ("1.", "2."), ("(a)", "(b)"), ("(i)", "(ii)"), ("a)", "b)")])
@pytest.mark.parametrize("gap", ["\n", "\n\n"])
def test_each_item_of_a_list_is_a_sentence(marks, gap):
    text = f"A dog may board if:{gap}{marks[0]} It is chipped{gap}{marks[1]} It is calm\n\nCats may not."
    assert sentences(text) == ["A dog may board if:", "It is chipped", "It is calm", "Cats may not."]


def test_the_layout_shows_how_lists_nest():
    text = "## 3. Dogs\n\nOne may board if:\n\n- it is chipped, and\n- one of these holds:\n  - it is small\n"
    assert [each["layout"] for each in split(text)] == ["## 3. ", "", "- ", "- ", "  - "]
    assert {each["clause"] for each in split(text)} == {"3"}


def test_a_table_row_is_a_sentence_with_its_column_names():
    entries = split("| Grade | Days |\n|---|---|\n| Junior | 20 |\n| Senior | |\n")
    assert [(each["line"], each["text"]) for each in entries] == [
        (3, "Grade: Junior; Days: 20"),
        (4, "Grade: Senior"),
    ]


def test_a_table_loses_no_cell():
    assert sentences("| Grade |\n|---|\n| Junior | 20 |\n\n| No | rows |\n|---|---|") == [
        "Grade: Junior; 20",
        "No; rows",
    ]


def test_what_is_not_prose_is_listed_with_its_line():
    text = f"---\ntitle: Pets\n---\nDogs bark.\n\n```\nx = 1. Y = 2.\n```\n\n<!-- Cats bark. -->\n\nA{'a ' * 1500}."
    assert [(each["line"], each["left_out"]) for each in split(text)] == [
        (1, "It is front matter."),
        (4, ""),
        (6, "It is a code block."),
        (10, "It is HTML."),
        (12, "It has over 2,000 characters. Split it."),
    ]


def test_markup_is_removed_but_signs_and_deletions_show():
    assert sentences("See [the *list*](http://x.test/a): pay `n` < 5 at 2*3*4 ~~or 7~~.") == [
        "See the list: pay n < 5 at 2×3×4 [deleted: or 7]."
    ]


def test_text_in_html_and_footnotes_is_not_lost():
    found = " ".join(each["text"] for each in split("<div>\nDogs bark.\n</div>\n\nSee.[^1]\n\n[^1]: Cats\n"))
    assert "Dogs bark." in found and "Cats" in found


def test_parts_are_cut_at_headings_where_they_can_be():
    entries = split("# A\n\nOne. Two. Six.\n\n# B\n\nOne. Two. Six. Ten. End.")
    assert into_parts(entries, 98, 520) == [[1, 2, 3, 4], [5, 6, 7, 8, 9], [10]]
