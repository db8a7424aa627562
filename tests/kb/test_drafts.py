"""A model's statement is an assumption until a person approves it."""

import pytest

from tests.support import ask, reasoner
from whyso import KnowledgeBase, Reasoner, WhysoError
from whyso.answers.answer import digest
from whyso.checking import check
from whyso.graphs.stages import build_graph
from whyso.kb.export import to_text

HEADER = "# DRAFT of policy.md, written by a-model. Nobody has reviewed it.\n"
RULE = "member(x) -> discount(x)  # line 1: Members get a discount.\n"
BIRDS = "bird(Tweety)\nbird(x) -> flies(x) unless heavy(x)\n"


def drafts(answer):
    return [each["line"] for each in answer.assumptions if (each["kind"], each["file"]) == ("draft", "test.kb")]


@pytest.mark.parametrize(
    ("text", "query", "verdict", "lines", "once_approved"),
    [
        ("member(Ann)\n[draft] " + RULE + "[draft] other(Bob)", "discount(Ann)", "likely", [2], "proved"),
        ("[draft] member(Ann)\n" + RULE, "discount(Ann)", "likely", [1], "proved"),
        ("member(Ann)\n  [draft] member(x) ->\n discount(x)", "discount(Ann)", "likely", [2], "proved"),
        ("member(Ann)\nguest(Bob)\n[draft] closed member/1", "member(Bob)", "unlikely", [3], "refuted"),
        ("age(Ann, 30)\n[draft] unique age/2", "age(Ann, 31)", "unlikely", [2], "refuted"),
        ("fee(A1, 5)\n[draft] fee(B1, 2)\n[draft] other(Bob)", "sum(n : fee(x, n)) = 7", "likely", [2], "proved"),
        ("fee(A1, 5)\nbag(B1)\n[draft] bag(x) -> fee(x, 2)", "sum(n : fee(x, n)) = 5", "unlikely", [3], "refuted"),
        ("member(Ann)\n[draft] member(Bob)", "member(?x)", "likely", [2], "proved"),
        ("member(Ann)\n[draft] ~member(Ann)", "member(Ann)", "inconsistent", [2], "inconsistent"),
        # No step cites the draft: it removes the exception's exception.
        (
            BIRDS + "bird(x) -> heavy(x) unless small(x)\n[draft] bird(x) -> small(x)",
            "flies(Tweety)",
            "likely",
            [4],
            "proved",
        ),
    ],
)
def test_an_answer_that_needs_a_draft_lists_it(text, query, verdict, lines, once_approved):
    answer = ask(text, query)
    assert (answer.verdict, drafts(answer)) == (verdict, lines)
    assert f"[DRAFT, test.kb:{lines[0]}]" in str(answer)
    assert ask(text.replace("[draft] ", ""), query).verdict == once_approved


@pytest.mark.parametrize("draft", ["other(Bob)", "bird(Tweety)", "flies(Tweety)", "stone(x) -> heavy(x)"])
def test_an_answer_that_stands_without_the_drafts_is_verified(draft):
    answer = ask(f"[draft] {draft}\n{BIRDS}", "flies(Tweety)")
    assert (answer.verdict, answer.assumptions) == ("proved", [])
    assert 1 not in [step.get("line") for step in answer.proof]


def test_a_drafted_exception_withholds_the_verdict_and_is_named():
    answer = ask(BIRDS + "[draft] heavy(Tweety)", "flies(Tweety)")
    assert answer.verdict == "unknown" and "heavy(Tweety) [test.kb:3]" in answer.notes[-1]


def test_a_drafted_empty_cell_withholds_the_verdict():
    text = "claim(C1)\nclosed fee/2\nfee(C2, 3)\nclaim(c) -> free(c) unless fee(c, n)\n"
    assert ask(text, "free(C1)").verdict == "proved"
    assert ask(text + "[draft] empty fee(C1, _)", "free(C1)").verdict == "unknown"


def test_drafts_and_a_models_premises_are_set_aside_separately():
    text = "member(Ann)\n[draft] other(Bob)\n" + RULE
    assert ask(text, "discount(Ann)", assumed=["member(Cy)"]).verdict == "proved"
    assert [each["kind"] for each in ask(text, "discount(Cy)", assumed=["member(Cy)"]).assumptions] == ["given"]


@pytest.mark.parametrize(
    "saved",
    [
        (HEADER + RULE).encode(),
        (HEADER + RULE).replace("\n", "\r\n").encode("utf-8-sig"),
        ("guest(Bob)\n" + HEADER + RULE).encode(),
        ("guest(Bob)" + HEADER + RULE).encode(),
        b"guest(Bob)\n" + (HEADER + RULE).encode("utf-8-sig"),
    ],
)
@pytest.mark.parametrize("name", ["policy.kb", "policy.draft"])
def test_a_draft_without_markers_is_known_by_its_header(tmp_path, saved, name):
    (tmp_path / name).write_bytes(saved)
    # The second reasoner reads the cache.
    for _ in range(2):
        answer = Reasoner(tmp_path / name, mode="strict").ask("discount(Ann)", given=["member(Ann)"])
        assert (answer.verdict, answer.assumptions[0]["file"]) == ("likely", str(tmp_path / name))


def test_a_statement_above_the_header_is_approved():
    assert ask(f"member(Ann)\n{RULE}{HEADER}guest(Bob)", "discount(Ann)").verdict == "proved"


def test_approval_and_repair_apply_from_the_next_question(tmp_path):
    (tmp_path / "policy.kb").write_text(f"member(Ann)\n[draft] {RULE}[draft] guest(Bob)")
    asked = Reasoner(tmp_path, mode="strict")
    assert asked.ask("discount(Ann)").verdict == "likely"
    asked.repairs.accept(asked.ask("discount(Ann)").assumptions[0]["statement"])
    assert [asked.ask(each).verdict for each in ("discount(Ann)", "guest(Bob)")] == ["proved", "likely"]


def test_audit_refuses_a_drafts_answer_relabelled_as_verified():
    asked = reasoner("member(Ann)\n[draft] " + RULE)
    forged = asked.ask("discount(Ann)").to_json() | {"verdict": "proved", "verified": True, "assumptions": []}
    assert asked.audit(forged | {"digest": digest(forged)})


def test_audit_notices_a_later_draft_that_blocks_a_verified_answer():
    assert reasoner(BIRDS + "[draft] heavy(Tweety)").audit(ask(BIRDS, "flies(Tweety)").to_json())


def test_check_notes_the_drafts_and_names_them_in_a_missed_expectation():
    report = check(
        reasoner("member(Ann)\n[draft] " + RULE), expected=[{"query": "discount(Ann)", "expected": "proved"}]
    )
    assert "draft" in [each.kind for each in report.notes]
    assert "It rests on drafts: member(x) -> discount(x)" in report.problems[0].message


def test_the_graph_does_not_offer_a_draft_for_review():
    graph = build_graph(reasoner("member(Ann)\n[draft] " + RULE), review=True)
    assert graph.invoke({"query": "discount(Ann)"})["answer"]["verdict"] == "likely"


def test_the_marker_survives_an_export_and_cannot_stand_alone():
    [document] = KnowledgeBase.from_text(f"guest(Bob)\n{HEADER}member(Ann)\n{RULE}").documents
    assert len(KnowledgeBase.from_text(to_text(document)).drafts) == 2
    with pytest.raises(WhysoError, match="marks nothing"):
        KnowledgeBase.from_text("[draft]\nmember(Ann)")
