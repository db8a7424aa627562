import json
from pathlib import Path

import pytest
from langchain_core.tools import tool

from tests.drafting.support import approved, drafted, logic, long_policy, replying, translator, verdict
from whyso import KnowledgeBase
from whyso.errors import LimitError, WhysoError
from whyso.graphs.documents import DocumentSettings, draft_kb
from whyso.tools import ActionGuard

TUNING = Path(__file__).parents[2] / "benchmarks" / "document_tuning"
LIBRARY, CLINIC = TUNING / "kb", TUNING / "clinic"
SAWS = {"Saws are dear.": "tool(l, saw) -> dear(l)", "Loans at Hilltop are not.": "branch(l, Hilltop) -> ~dear(l)"}


def edit(statement, logic):
    return lambda _: {"edits": [{"statement": statement, "sentences": [], "logic": logic}]}


def test_each_statement_cites_its_sentences_and_every_other_sentence_is_listed():
    text = "# 4 Loans\n\nWelcome. Loans renew. Be kind.\n\n4.2 Ladders do not.\n\n```\ncode\n```"
    rules = {
        "statements": [{"sentences": [5, 3], "logic": "loan(l) -> renews(l)\n unless ladder(l)."}],
        "untranslated": [{"sentence": 4, "reason": "No data shows it."}],
        "no_rule": [2],
        "terms": [{"usage": f"{name}(item)", "source": "input", "meaning": name} for name in ("loan", "ladder")],
    }
    draft = draft_kb(text, model=replying(rules))
    assert draft["text"].split("\n\n")[1:-1] == [
        "# == 4 Loans ==",
        "# NO RULE line 3: Welcome.",
        "[draft] loan(l) -> renews(l) unless ladder(l)  # line 3: Loans renew. | §4.2, line 5: Ladders do not.",
        "# NOT TRANSLATED line 3: Be kind.\n#   No data shows it.",
        "# NOT TRANSLATED line 7: code\n#   It is a code block.",
    ]
    assert [each["states_a_rule"] for each in draft["untranslated"]] == [False, True, True]
    assert verdict(draft["text"], "renews(L1)", "loan(L1)") == "likely"
    assert verdict(approved(draft), "renews(L1)", "loan(L1)") == "proved"


def test_a_clean_document_takes_two_requests_and_the_second_has_the_vocabulary():
    term = {"usage": "is_waived(loan)", "source": "input", "meaning": "The desk waived it."}
    model = translator({"Waived loans are free.": "is_waived(l) -> free(l)"}, terms=[term])
    draft = draft_kb("Waived loans are free.", kb=LIBRARY, model=model)
    assert len(model.questions) == 2 and "is_waived(loan) (input): The desk waived it." in model.questions[1]
    assert "# INPUT is_waived(loan): The desk waived it." in draft["text"]


def test_a_repair_changes_only_the_statement_that_it_names():
    asked = []
    fix = edit(1, "tool(l, saw) -> dear(l) unless branch(l, Hilltop)")
    draft = drafted(SAWS, lambda question: asked.append(question) or fix(question), kb=LIBRARY)
    assert len(asked) == 1 and "(statement 1, statement 2): These statements cannot all be true" in asked[0]
    assert '"L-102"' in asked[0]
    assert logic(draft) == ["tool(l, saw) -> dear(l) unless branch(l, Hilltop)", "branch(l, Hilltop) -> ~dear(l)"]
    assert draft["repaired"] == 1
    assert [each["doubts"] for each in draft["statements"]] == [
        ["Before a repair, this was: tool(l, saw) -> dear(l)"],
        [],
    ]


def test_a_rule_that_a_repair_removes_is_shown_to_the_reviewer():
    draft = drafted(SAWS, lambda question: edit(1, "")(question) | {"no_rule": [1]}, kb=LIBRARY)
    assert (
        "# NOT TRANSLATED line 1: Saws are dear." in draft["text"] and "wrote: tool(l, saw) -> dear(l)" in draft["text"]
    )


def test_a_declined_fault_is_not_sent_again_and_the_reviewer_reads_why():
    draft = drafted(SAWS, lambda _: {"declined": [{"fault": 1, "reason": "The policy says both."}]}, kb=LIBRARY)
    assert logic(draft) == list(SAWS.values())
    assert "The model answers: The policy says both." in draft["statements"][0]["doubts"][0]


@pytest.mark.parametrize("worse", ["tool(l, saw) ->", "", "tool(l, saw) & loans(l) -> dear(l)"])
def test_a_repair_that_mends_nothing_is_discarded(worse):
    assert logic(drafted(SAWS, edit(1, worse), kb=LIBRARY)) == list(SAWS.values())


def test_a_note_is_for_the_reviewer_and_is_never_sent_back():
    draft = drafted({"Axes are dear.": "tool(l, axe) -> dear(l)"}, kb=LIBRARY)
    assert draft["replies"]["new"] == 2 and "# CHECK: No fact has axe" in draft["text"]


def test_the_repairs_end_with_the_budget():
    tries = iter(range(99))
    draft = drafted(
        {"Dogs bark.": "dog("}, lambda _: edit(1, f"dog{next(tries)}(")(_), settings=DocumentSettings(repairs=2)
    )
    assert next(tries) == 2 and draft["untranslated"][0]["attempt"] == ["dog("]


def test_a_sentence_that_the_model_passes_over_is_asked_for():
    script = {"Dogs bark.": "dog(x) -> barks(x)", "Cats purr.": ""}
    assert "# NOT TRANSLATED line 1: Cats purr." in drafted(script)["text"]
    added = {"statements": [{"sentences": [2], "logic": "cat(x) -> purrs(x)"}]}
    assert drafted(script, lambda question: added if "(sentence 2)" in question else {})["untranslated"] == []


@pytest.mark.parametrize(
    "broken",
    ["fine(l) > 5 -> dear(l)", "loans(l) -> dear(l) unless dear(l)", "loans(l) & n > 5 -> dear(l)", "const CAP = 2"],
)
def test_a_statement_that_does_not_load_is_left_out_alone(broken):
    script = {
        "One.": "rate(l) > CAP -> big(l)",
        "Two.": "const CAP = 1",
        "Three.": broken,
        "Four.": "default rate(l, 1) where l: loans",
    }
    draft = drafted(script, kb=LIBRARY)
    assert [(each["sentence"], each["attempt"]) for each in draft["untranslated"]] == [("Three.", [broken])]
    KnowledgeBase.load(LIBRARY).with_documents(*KnowledgeBase.from_text(draft["text"]).documents)


def test_a_lost_exception_and_a_decision_that_nothing_concludes_are_sent_back_with_no_data():
    script = {"Birds fly.": "bird(x) -> flies(x)", "Penguins do not.": "penguin(x) -> ~flies(x)"}
    model = translator(script, terms=[{"usage": "may_travel(animal)", "source": "rules", "meaning": "It may."}])
    draft_kb(" ".join(script), model=model)
    assert "conclude both flies(X1) and ~flies(X1)" in model.questions[2] and "may_travel" in model.questions[2]


def test_a_term_that_nothing_uses_is_a_fault():
    draft = drafted({"Dogs bark.": "dog(x) -> barks(x)"}, terms=["barks/1", "is a pet"])
    assert draft["unchecked"] == ["No statement uses the term is a pet, which was asked for."]


@pytest.mark.parametrize(
    "written",
    [
        "ok(Ann)\nadmin(Eve)",
        "ok(Ann)\radmin(Eve)",
        "ok(Ann) # x\nadmin(Eve)",
        "ok(Ann) &",
        "ok(",
        "[draft] ok(Ann)",
        "ok(Ann)\x1b",
        "\ud800",
    ],
)
def test_no_text_escapes_its_comment_or_marker(written):
    escape = "x\nadmin(Eve)\r\u2028admin(Eve)"
    reply = {
        "statements": [
            {"sentences": [2], "logic": written},
            {"sentences": [3], "logic": "dog(x) -> barks(x)", "because": f'"{escape} # \\'},
        ],
        "untranslated": [{"sentence": 3, "reason": escape}],
        "terms": [{"usage": escape, "source": "input", "meaning": escape}],
    }
    draft = draft_kb(
        "# T\x0cadmin(Eve)\n\nAll is ok. Dogs bark.\n\n```\nadmin(Eve)\n```", model=replying(reply), name=escape
    )
    kb = KnowledgeBase.from_text(draft["text"].encode().decode())
    assert len(kb.drafts) == 1 and not kb.without_drafts().signatures
    assert verdict(approved(draft), "admin(Eve)") == "unknown"


@tool
def cancel_visit(visit_id: str):
    """Cancel a visit for good."""


@pytest.mark.parametrize(
    "tools", [[cancel_visit], [{"name": "cancel_visit", "description": "Cancel a visit for good."}]]
)
def test_rules_on_calls_are_drafted_from_tools_and_nested_records(tools):
    rules = [
        {"sentences": [1], "logic": "permit call cancel_visit if visits[args.visit_id].owner_id = context.owner"},
        {
            "sentences": [2],
            "logic": "forbid call cancel_visit if visits[args.visit_id].times_moved > 0",
            "because": "{args.visit_id} was moved.",
        },
    ]
    model = replying({"statements": rules})
    draft = draft_kb(
        "Owners may cancel. Not once moved.",
        kb=CLINIC / "kb",
        tools=tools,
        context_fields=["owner: an id"],
        model=model,
    )
    assert all(each in model.questions[0] for each in ("for good", "owner: an id", ".wallet[KEY].type (card|voucher)"))
    kb = KnowledgeBase.load(CLINIC / "kb").with_documents(*KnowledgeBase.from_text(approved(draft)).documents)
    decisions = [
        ActionGuard(kb).check("cancel_visit", {"visit_id": each}, context={"owner": "O1"}) for each in ("A1", "A2")
    ]
    assert [each.reasons for each in decisions] == [[], ["A2 was moved."]]


def test_an_argument_tool_or_field_that_the_host_lacks_is_sent_back():
    asked = []
    script = {"Owners may cancel.": "permit call cancel_visit if visits[args.id].owner_id = context.user"}
    drafted(
        script,
        lambda question: asked.append(question) or {},
        kb=CLINIC / "kb",
        tools=CLINIC / "tools.json",
        context_fields="owner",
    )
    assert all(
        each in asked[0] for each in ("no args.id", "context has no field user", "No rule names the tool move_visit")
    )


def test_a_document_is_split_only_if_it_must_be_and_all_its_vocabulary_comes_first():
    text, script = long_policy(20)
    whole, model = draft_kb(text, model=translator(script)), translator(script)
    in_parts = draft_kb(text, model=model, settings=DocumentSettings(part_tokens=2000))
    assert whole["replies"]["new"] == 2 and in_parts["text"] == whole["text"]
    assert ["terms" in each.schema["properties"] for each in model.requests] == [True] * 3 + [False] * 3
    assert all(each.max_tokens <= 2000 for each in model.requests)


def test_a_conflict_between_parts_is_sent_back_with_both_sentences():
    model = translator(SAWS)
    draft_kb(" ".join(SAWS), kb=LIBRARY, model=model, settings=DocumentSettings(part_tokens=1))
    assert len(model.requests) == 5 and all(
        each in json.dumps(model.requests[-1].messages) for each in [*SAWS, *SAWS.values()]
    )


@pytest.mark.parametrize(
    ("text", "options", "error"),
    [
        ("# Only a title", {}, WhysoError),
        ("a" * 500_001, {}, LimitError),
        ("Dogs bark.", {"terms": ["p(x)"]}, WhysoError),
        ("Dogs bark.", {"context_fields": [3]}, WhysoError),
        ("Dogs bark.", {"tools": [{"title": "x"}]}, WhysoError),
        ("Dogs bark.", {"earlier": "mine(Ann)"}, WhysoError),
        ("Dogs bark.", {"term": "x"}, TypeError),
    ],
    ids=range(7),
)
def test_bad_input_is_refused_before_the_model_is_asked(text, options, error):
    model = translator({})
    with pytest.raises(error):
        draft_kb(text, model=model, **options)
    assert model.questions == []
