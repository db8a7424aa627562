import pytest

from whyso.drafting.splitting import LONGEST_PASSAGE, split


def sentences(text):
    return [entry["text"] for entry in split(text) if entry["passage"] is not None]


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
    found = [(entry["clause"], entry["section"], entry["text"]) for entry in split(text) if not entry["is_heading"]]
    assert found == [
        ("1.1", "Annual Leave", "Staff get 25 days."),
        ("1.2", "Annual Leave", "Staff may carry days over if: their manager agrees; and they have taken 15 days."),
        ("1.3", "Annual Leave", "Interns get none."),
        ("2.1", "Sick Leave", "A note is needed after 3 days."),
    ]


@pytest.mark.parametrize("marks", ["--", "**", "••", ("1.", "2."), ("(a)", "(b)"), ("(i)", "(ii)"), ("a)", "b)")])
@pytest.mark.parametrize("gap", ["\n", "\n\n"])
def test_conditions_stay_with_their_lead_in(marks, gap):
    text = f"A dog may board if:{gap}{marks[0]} It is chipped{gap}{marks[1]} It is calm\n\nCats may not."
    assert sentences(text) == ["A dog may board if: It is chipped; It is calm.", "Cats may not."]


def test_nested_lists_keep_their_grouping():
    text = "A dog may board if:\n\n- it is chipped, and\n- one of these holds:\n  - it is small\n  - it is a guide\n"
    assert sentences(text) == [
        "A dog may board if: it is chipped, and (one of these holds: it is small; it is a guide)."
    ]


def test_a_list_of_whole_rules_is_not_joined():
    assert sentences("These rules apply:\n\n1. Dogs bark.\n2. Cats purr.") == [
        "These rules apply:",
        "Dogs bark.",
        "Cats purr.",
    ]


def test_a_long_enumeration_repeats_its_lead_in():
    found = sentences("The approved sites are:\n" + "".join(f"- site number {n}\n" for n in range(200)))
    assert all(each.startswith("The approved sites are: ") and len(each) < 700 for each in found)
    assert sum(each.count("site number") for each in found) == 200


def test_statements_on_their_own_lines_need_no_full_stop():
    assert sentences("Tweety is a bird\nPenguins swim\nBirds fly") == ["Tweety is a bird", "Penguins swim", "Birds fly"]


def test_bold_words_that_open_a_paragraph_are_its_heading():
    entries = split("## Deposits\n\n**3.1 Drills.** Up to 30.\n\n**Saws:** Up to 50.\n\n**Never** lend axes.")
    assert [(each["clause"], each["section"], each["text"]) for each in entries if not each["is_heading"]] == [
        ("3.1", "Deposits: Drills", "Up to 30."),
        ("", "Deposits: Saws", "Up to 50."),
        ("", "Deposits", "Never lend axes."),
    ]


def test_a_heading_that_states_a_rule_is_read_as_one_too():
    assert sentences("## Dogs must be leashed\n\n## What is allowed\n\nCats.") == ["Dogs must be leashed", "Cats."]


def test_a_table_row_is_a_sentence_with_its_column_names():
    entries = split("| Grade | Days |\n|---|---|\n| Junior | 20 |\n| Senior | |\n")
    assert [(each["line"], each["text"]) for each in entries] == [
        (3, "Grade: Junior; Days: 20."),
        (4, "Grade: Senior."),
    ]


def test_a_table_loses_no_cell():
    assert sentences("| Grade |\n|---|\n| Junior | 20 |\n\n| No | rows |\n|---|---|") == [
        "Grade: Junior; 20.",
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


def test_an_exception_is_read_with_its_rule_and_passages_are_bounded():
    rules = "Dogs bark. " * 4
    assert [each["passage"] for each in split(f"{rules}\n\nHowever, pups do not.\n\nCats purr.")] == [0] * 5 + [1]
    assert [each["passage"] for each in split("Dogs bark. " * (LONGEST_PASSAGE + 1))][-2:] == [0, 1]
