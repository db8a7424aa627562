"""A draft's review through `interrupt`."""

import json

import pytest
from langgraph.checkpoint.memory import InMemorySaver
from langgraph.graph import START, StateGraph
from langgraph.types import Command

from tests.doubles import always
from tests.review.support import DRAFT, LATE, RIGHT, TODAY, kb_folder
from whyso import KnowledgeBase
from whyso.graphs.review import ReviewContext, ReviewInput, build_graph, review_draft

THREAD = {"configurable": {"thread_id": "review"}}


def inside_another():
    builder = StateGraph(ReviewInput).add_node("review", review_draft).add_edge(START, "review")
    return builder.compile(checkpointer=InMemorySaver())


@pytest.mark.parametrize("make", [lambda: build_graph(InMemorySaver()), inside_another])
def test_a_person_rejects_edits_and_approves(tmp_path, make):
    graph, model = make(), always('{"answers": []}')
    context = ReviewContext(KnowledgeBase.load(kb_folder(tmp_path)), model, TODAY)

    def resume(reply):
        return graph.invoke(Command(resume=reply), THREAD, context=context)

    request = graph.invoke({"draft": {"text": DRAFT}, "text": "The policy."}, THREAD, context=context)
    late, receipt = json.loads(json.dumps(request["__interrupt__"][0].value))["statements"]
    reject, edit = {"id": late["id"], "decision": "reject"}, {"id": receipt["id"], "decision": "edit"}
    for bad in ("approve", [{"id": "?", "decision": "approve"}], [reject, edit | {"logic": "amount(c) >"}]):
        assert "Nothing was decided" in resume(bad)["__interrupt__"][0].value["error"]
    assert len(model.requests) == 2
    [again] = resume([reject, edit | {"logic": RIGHT.replace("25", "30")}])["__interrupt__"][0].value["statements"]
    draft = resume([{"id": again["id"], "decision": "approve", "wrong": [again["cases"][0]["id"]]}])["draft"]
    assert draft["text"].startswith(f"# REJECTED {LATE}") and f"\n{RIGHT.replace('25', '30')}  #" in draft["text"]
    assert len(draft["cases"]) == len(again["cases"])
    assert (again["cases"][0]["outcome"], draft["cases"][0]["expected"]) == ("yes", "unknown")


def test_a_case_judged_wrong_stays_so_in_the_next_round():
    graph, logic = build_graph(InMemorySaver()), "age(m, n) & n >= 18 -> adult(m)"
    [item] = graph.invoke({"draft": {"text": f"[draft] {logic}"}}, THREAD)["__interrupt__"][0].value["statements"]
    edit = {"id": item["id"], "decision": "edit", "logic": logic, "wrong": [item["cases"][0]["id"]]}
    graph.invoke(Command(resume=[edit]), THREAD)
    draft = graph.invoke(Command(resume=[{"id": item["id"], "decision": "approve"}]), THREAD)["draft"]
    assert (item["cases"][0]["outcome"], draft["cases"][0]["expected"]) == ("yes", "unknown")


def test_a_draft_with_nothing_to_review_does_not_stop():
    assert build_graph().invoke({"draft": {"text": "bird(Tweety)"}}) == {"draft": {"text": "bird(Tweety)", "cases": []}}
