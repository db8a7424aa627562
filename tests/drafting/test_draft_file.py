"""A new import keeps what a person did to the earlier draft."""

import pytest

from tests.drafting.support import approved, drafted, translator, verdict
from whyso import KnowledgeBase
from whyso.errors import WhysoError
from whyso.graphs.documents import draft_kb

PETS = {"Dogs bark.": "dog(x) -> barks(x)", "Cats purr.": "cat(x) -> purrs(x)", "Owls hoot.": "owl(x) -> hoots(x)"}


def statuses(draft):
    return [(each["status"], each["logic"]) for each in draft["statements"]]


def test_what_nobody_touched_is_drafted_afresh():
    other = PETS | {"Dogs bark.": "dog(x) -> woofs(x)"}
    assert drafted(other, earlier=drafted(PETS)["text"].replace("\n", "\r\n"))["text"] == drafted(other)["text"]


def test_approvals_edits_rejections_and_additions_survive_any_number_of_imports():
    mine = ["# CHECK: ask the vet\n", "pet(Rex)  # mine\n", "(cat(x) &\n   happy(x)) -> purrs(x)  # line"]
    text = (
        drafted(PETS)["text"].replace("[draft] dog", f"{mine[0]}{mine[1]}dog").replace("[draft] owl", "# REJECTED owl")
    )
    text = text.replace("cat(x) -> purrs(x)  # line", mine[2])
    model = translator(PETS | {"Cats purr.": "", "Bees hum.": "bee(x) -> hums(x)"})
    document = "Bees hum.\n\n" + " ".join(PETS)
    again = draft_kb(document, model=model, earlier=text)
    assert statuses(again) == [
        ("approved", "dog(x) -> barks(x)"),
        ("edited", "(cat(x) & happy(x)) -> purrs(x)"),
        ("new", "bee(x) -> hums(x)"),
    ]
    assert all(
        each in again["text"] for each in [mine[0] + mine[1], mine[2], "\ndog(x) -> barks(x)  # line 3: Dogs bark."]
    )
    assert again["text"].count("owl(x)") == 1 and "# REJECTED owl(x) -> hoots(x)  # line 3: Owls hoot." in again["text"]
    assert "(rejected, sentences [4]) owl(x) -> hoots(x)" in model.questions[1]
    assert verdict(again["text"], "barks(Rex)", "dog(Rex)") == "proved"
    assert draft_kb(document, model=model, earlier=again["text"])["text"] == again["text"]


def test_the_model_cannot_change_a_settled_statement():
    edits = {"edits": [{"statement": at, "sentences": [1], "logic": ""} for at in (1, 2, 3)]}
    again = drafted(PETS | {"Bees hum.": "bee("}, lambda _: edits, earlier=approved(drafted(PETS)))
    assert statuses(again) == [("approved", each) for each in PETS.values()]


def test_a_statement_whose_sentence_changed_is_kept_but_no_longer_approved():
    again = drafted({"Old dogs bark.": "dog(x) & old(x) -> barks(x)"}, earlier=approved(drafted(PETS)))
    assert (
        "changed or gone. Reject it, or approve it again.\n[draft] dog(x) -> barks(x)  "
        "# line 1: Old dogs bark. [before the document changed: Dogs bark.]\n"
    ) in again["text"]
    assert verdict(again["text"], "barks(Rex)", "dog(Rex)") == "likely"


def rex_barks(draft):
    return verdict(draft["text"], "barks(Rex)", "dog(Rex)")


@pytest.mark.parametrize("sentence", ["Dogs always bark.", "Welcome to our zoo."])
def test_an_outdated_statement_waits_until_it_is_approved_again_and_then_stays_approved(sentence):
    script = {sentence: "", "Cats purr.": PETS["Cats purr."]}
    outdated = drafted(script, earlier=approved(drafted(PETS)))
    assert drafted(script, earlier=outdated["text"])["text"] == outdated["text"] and rex_barks(outdated) == "likely"
    again = drafted(script, earlier=approved(outdated))
    assert rex_barks(again) == "proved" and "changed or gone" not in again["text"]
    assert drafted(script, earlier=again["text"])["text"] == again["text"]


def test_a_second_approval_ends_when_the_sentence_changes_once_more():
    outdated = drafted({"Dogs always bark.": ""}, earlier=approved(drafted(PETS)))
    assert rex_barks(drafted({"Dogs never bark.": ""}, earlier=approved(outdated))) == "likely"


def test_rejecting_an_outdated_statement_keeps_a_successor_with_the_same_logic():
    script = {"Dogs always bark.": PETS["Dogs bark."]}
    text = drafted(script, earlier=approved(drafted(PETS)))["text"].replace("again.\n[draft] ", "again.\n# REJECTED ")
    assert statuses(drafted(script, earlier=text)) == [("new", PETS["Dogs bark."])]


@pytest.mark.parametrize(
    ("before", "after"), [("", "  (OK, legal)"), ("", "; but see line 9: cats"), ("OK, ", ""), ("(legal) ", " # yes")]
)
def test_a_note_in_the_comment_neither_ends_an_approval_nor_hides_a_change(before, after):
    text = approved(drafted(PETS)).replace("line 1: Dogs bark.", f"{before}line 1: Dogs bark.{after}")
    for script, expected in [(PETS, "proved"), ({"Dogs seldom bark.": ""}, "likely")]:
        again = drafted(script, earlier=drafted(script, earlier=text)["text"])
        assert rex_barks(again) == expected and before.strip() in again["text"] and after.strip() in again["text"]


@pytest.mark.parametrize("sentence", ["Dogs bark | line 3: see.", "Dogs bark [before the document changed: no]."])
def test_a_sentence_may_look_like_the_rest_of_a_comment(sentence):
    earlier = approved(drafted({sentence: PETS["Dogs bark."]}))
    assert rex_barks(drafted({sentence: ""}, earlier=earlier)) == "proved"
    assert rex_barks(drafted({"Dogs bark": ""}, earlier=earlier)) == "likely"


@pytest.mark.parametrize("label", ["§ 4 ", "2.1 ", "(a) ", "ii) ", "3) Pets.\nb) "])
def test_a_clauses_number_is_not_taken_for_a_note(label):
    document, model = f"{label}Dogs bark.", translator(PETS)
    text = draft_kb(document, model=model, earlier=(earlier := approved(draft_kb(document, model=model))))["text"]
    [line] = [each for each in earlier.splitlines() if each.startswith("dog")]
    assert ", line " in line and line in text.splitlines()


def test_an_outdated_statement_that_would_stop_the_draft_from_loading_becomes_a_comment():
    earlier = approved(drafted({"The cap is 5.": "const CAP = 5"}))
    text = drafted({"The cap is 6.": "const CAP = 6"}, earlier=earlier)["text"]
    assert "# [draft] const CAP = 5" in text and len(KnowledgeBase.from_text(text).drafts) == 1


@pytest.mark.parametrize(("first", "is_kept"), [("Up to 30.", True), ("Up to 40.", False)])
def test_a_repeated_sentence_does_not_stand_in_for_one_that_changed(first, is_kept):
    document = "# Drills\n\n{}\n\n# Saws\n\nUp to 30."
    earlier = draft_kb(document.format("Up to 30."), model=translator({"Up to 30.": "cap(Tools, 30)"}))
    again = draft_kb("\n" + document.format(first), model=translator({}), earlier=approved(earlier))
    assert (verdict(again["text"], "cap(Tools, 30)") == "proved") == is_kept


def test_an_edit_that_does_not_parse_is_refused():
    with pytest.raises(WhysoError, match="the earlier draft:"):
        drafted(PETS, earlier=drafted(PETS)["text"].replace("barks(x)", "barks(x"))
