import re
from pathlib import Path

import pytest

from tests.drafting.support import drafted, logic, translator
from whyso import KnowledgeBase
from whyso.drafting.patterns import reply_pattern
from whyso.drafting.reading import lines_by_number, read_lines
from whyso.drafting.terms import Terms
from whyso.graphs.documents import DocumentSettings, draft_kb
from whyso.models.sampling import Sample
from whyso.prompts.loader import load_prompt

LIBRARY = Path(__file__).parents[2] / "benchmarks" / "document_tuning" / "kb"


def read(line, sentence="", kb=None, terms=()):
    return read_lines([line], sentence, Terms(kb or KnowledgeBase(), terms, []), classical=False).statements()


@pytest.mark.parametrize(
    ("line", "statement"),
    [
        ("fee(l) > 5 & fee(l) < 9 -> ok(l)", "fee(l, n) & n > 5 & n < 9 -> ok(l)"),
        ("fee(l) <= cap(owner(l)) -> ok(l)", "fee(l, n) & owner(l, m) & cap(m, k) & n <= k -> ok(l)"),
        ("tool(l) = saw & paid(l) = false -> ok(l)", "tool(l, saw) & ~paid(l) -> ok(l)"),
        ("~adult(owner(l)) -> ok(l)", "owner(l, n) & ~adult(n) -> ok(l)"),
        ("late(l) -> warned(owner(l))", "late(l) & owner(l, n) -> warned(n)"),
        ("late(l) -> fine(l) = days(l) * 2", "late(l) & days(l, n) & m = n * 2 -> fine(l, m)"),
        ("today - due(l) > 3 -> late(l)", "due(l, n) & today - n > 3 -> late(l)"),
        ("due(l) < 2027-01-31 -> late(l)", "due(l, n) & n < 2027-01-31 -> late(l)"),
        (
            "user(u) & sum(fee(l) : owner(l) = u) > 40 -> ok(u)",
            "user(u) & sum(n : owner(l, u) & fee(l, n)) > 40 -> ok(u)",
        ),
        (
            "user(u) & count(loan(l) : owner(l) = u) > 2 -> ok(u)",
            "user(u) & count(l : owner(l, u) & loan(l)) > 2 -> ok(u)",
        ),
        ("loan(l) -> ok(l) unless fee(l) > 5", "loan(l) -> ok(l) unless exists n (fee(l, n) & n > 5)"),
        ("fee(l, n) & n > -5 -> ok(l) unless late(l)", "fee(l, n) & n > -5 -> ok(l) unless late(l)"),
        ("forall x. cat(x) -> purrs(x)", "cat(x) -> purrs(x)"),
        ("∀x (Cat(x) → Purrs(x))", "Cat(x) -> Purrs(x)"),
        ("ok(l) if fee(l) > 5 unless late(l)", "fee(l, n) & n > 5 -> ok(l) unless late(l)"),
        ("is_not_late(l) & ~not_paid(l) -> ok(l)", "~late(l) & paid(l) -> ok(l)"),
        ("Rex: dog", "dog(Rex)"),
    ],
)
def test_the_models_notation_becomes_the_language(line, statement):
    assert read(line) == [statement]


def test_names_from_the_sentence_are_quoted():
    assert read("lent(L-104, North Quay, K)", "Loan L-104 went to North Quay as K.") == [
        'lent("L-104", "North Quay", "K")'
    ]


@pytest.mark.parametrize(
    "reply",
    [
        "1: cat(x) -> purrs(x)\n1: cat(Tom)\n2: none",
        "Sure! Here it is:\n\n```prolog\n1. cat(x) -> purrs(x)  # all cats\n   cat(Tom)\n2. None.\n```\nAnything else?",
        "<think>1: dog(x)</think>\n**1:** `cat(x) -> purrs(x)`\n**1:** `cat(Tom)`\n**2:** _none_",
        "1. Cats (such as Tom) purr.\n  Logic: cat(x) ->\n purrs(x)\n  - cat(Tom)\nSentence 2: no rule\n7: dog(Rex)",
        "- 1) $cat(x) \\to purrs(x)$\r\n- 1) cat(Tom);\r\n- 2) N/A",
    ],
)
def test_replies_are_read_tolerantly(reply):
    assert lines_by_number(Sample(reply), [1, 2]) == {1: ["cat(x) -> purrs(x)", "cat(Tom)"], 2: ["none"]}


def test_a_translation_that_was_cut_off_is_not_used():
    reply = Sample("1: cat(Tom)\n2: cat(x) -> purrs(x)", cut_off=True)
    assert lines_by_number(reply, [1, 2, 3]) == {1: ["cat(Tom)"], 2: [], 3: []}


@pytest.mark.parametrize(("prompt", "classical"), [("document", False), ("document_classical", True)])
def test_the_prompts_examples_fit_the_pattern_and_pass_every_check(prompt, classical):
    for example in load_prompt(prompt).content.examples:
        sentences = {int(number): text for number, text in re.findall(r"^(\d)\. (.*)", example.user, re.M)}
        lines = lines_by_number(Sample(example.assistant), list(sentences))
        for number, text in sentences.items():
            reply = "\n".join(f"{number}: {line}" for line in lines[number])
            assert re.fullmatch(reply_pattern({number: text}, example.user, classical=classical), reply)
        script = {text: "\n".join(lines[number]) for number, text in sentences.items()}
        draft = drafted(script, settings=DocumentSettings(classical=classical))
        assert [each for each in draft["untranslated"] if each["attempt"]] == []


def test_the_kbs_spellings_are_used():
    kb = KnowledgeBase.from_text('"_ lies between _ and _"(Ayr, "St. Ives", Rye)\n"is a port"(Ayr)')
    assert read("ports(x) & lies_between_and(x, st_ives, RYE) -> Needs_Pilot(x)", kb=kb, terms=["needs a pilot"]) == [
        '"is a port"(x) & "_ lies between _ and _"(x, "St. Ives", "Rye") -> "needs a pilot"(x)'
    ]


def test_a_columns_value_used_as_a_predicate_means_that_column():
    assert read("ladders(l) & loan(l) -> ok(l)", kb=KnowledgeBase.load(LIBRARY)) == [
        "Tool(l, ladder) & loans(l) -> ok(l)"
    ]


def test_a_large_vocabulary_is_narrowed_and_later_parts_see_earlier_terms():
    kb = KnowledgeBase.from_text("\n".join([*(f"filler_{n}(Ann)" for n in range(500)), "wears_helmet(Ann)"]))
    script = {"Riders with helmets are safe.": "wears_helmet(x) -> rides_safely(x)"}
    model = translator(script)
    draft = draft_kb("# A\nRiders with helmets are safe.\n# B\nHello.\n# C\nSafe riders win.", kb=kb, model=model)
    first, last = (next(each for each in model.questions if text in each) for text in ("Riders", "win"))
    assert "wears_helmet(x)" in first and first.count("filler") < 50
    assert "rides_safely(x)" in last
    assert logic(draft) == ["wears_helmet(x) -> rides_safely(x)"]
