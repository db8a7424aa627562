"""A draft's review as a LangGraph flow, which stops with `interrupt` for a person's decisions."""

from dataclasses import dataclass
from datetime import date
from typing import Annotated, Any, Literal, NotRequired, TypedDict

from langgraph.graph import START, StateGraph
from langgraph.graph.state import CompiledStateGraph
from langgraph.types import Checkpointer, interrupt
from pydantic import BaseModel, ConfigDict, TypeAdapter, ValidationError

from whyso.errors import WhysoError
from whyso.graphs.context import Live, context_as
from whyso.kb.base import KnowledgeBase
from whyso.models.sampling import Model
from whyso.review import Review
from whyso.storage import Json

_HOW = (
    'Resume with a list such as [{"id": ..., "decision": "approve"}]. A decision is approve, reject, skip, or edit '
    'with "logic". "wrong" lists the ids of wrong cases. Statements that you leave out stay drafts.'
)


@dataclass(frozen=True)
class ReviewContext:
    """The KB that the draft goes with, and the model, if any, that answers the cases from the document alone."""

    kb: Annotated[KnowledgeBase | None, Live] = None
    review_model: Annotated[Model, Live] = None
    today: date | None = None


class ReviewInput(TypedDict):
    draft: Json
    """Its `text` is the draft."""
    text: NotRequired[str]
    """The document."""


class ReviewOutput(TypedDict):
    draft: Json
    """As it came, with `text` as reviewed, and the judged `cases`."""


class ReviewState(ReviewInput):
    shown: list[Json]
    edited: list[str] | None
    """The statements to show again. None before the first decisions."""


class Decision(BaseModel):
    model_config = ConfigDict(extra="forbid")

    id: str
    decision: Literal["approve", "edit", "reject", "skip"]
    logic: str = ""
    wrong: list[str] = []


def _review(state: ReviewState) -> Review:
    context = context_as(ReviewContext, kb=KnowledgeBase, review_model=object, today=date)
    settings: Json = {"document": state.get("text"), "model": context.review_model, "today": context.today}
    return Review(state["draft"]["text"], context.kb, earlier_tests=state["draft"].get("cases", ()), **settings)


def show_cases(state: ReviewState) -> Json:
    """Work out the cases in a node of their own, so that resuming neither pays for them again nor changes them."""
    return {"shown": _review(state).items(state.get("edited") or None)}


def ask_person(state: ReviewState) -> Json:
    request = {"statements": state["shown"], "untranslated": _review(state).untranslated, "how": _HOW}
    reply = interrupt(request) if state["shown"] else []
    while True:
        try:
            return _decided(state, TypeAdapter(list[Decision]).validate_python(reply))
        except (ValidationError, WhysoError) as error:
            # Raising would leave the bad reply in the checkpoint, and the run could never go on.
            reply = interrupt(request | {"error": f"Nothing was decided: {error}"})


def _decided(state: ReviewState, decisions: list[Decision]) -> Json:
    review, shown, edited = _review(state), {item["id"]: item for item in state["shown"]}, []
    cases = {case["id"]: case for item in state["shown"] for case in item["cases"]}
    for each in decisions:
        if unknown := ({each.id} - shown.keys()) | (set(each.wrong) - cases.keys()):
            raise WhysoError(f"nothing that was shown has the id {min(unknown)!r}")
        for case in each.wrong:
            review.mark_wrong(cases[case])
        if each.decision == "edit":
            edited.append(review.edit(shown[each.id], each.logic))
        elif each.decision != "skip":
            (review.approve if each.decision == "approve" else review.reject)(shown[each.id])
    tests = {each["id"]: each for each in state["draft"].get("cases", ())} | review.tests
    return {
        "draft": state["draft"] | {"text": review.text, "cases": list(tests.values())},
        "shown": [],
        "edited": edited,
    }


def _next_step(state: ReviewState) -> Literal["show_cases", "__end__"]:
    return "show_cases" if state["edited"] else "__end__"


def build_graph(checkpointer: Checkpointer = None) -> CompiledStateGraph[Any, Any, Any, Any]:
    """Build the flow. It needs a checkpointer: this one, a parent graph's or a server's.

    It takes a `ReviewInput` and a `ReviewContext`, and gives a `ReviewOutput`. Edited statements are shown again.
    """
    builder = StateGraph(ReviewState, ReviewContext, input_schema=ReviewInput, output_schema=ReviewOutput)
    builder.add_sequence([show_cases, ask_person])
    builder.add_edge(START, "show_cases")
    builder.add_conditional_edges("ask_person", _next_step)
    return builder.compile(checkpointer=checkpointer, name="review")


# A node for another graph, whose state has `draft` and `text`.
review_draft = build_graph()
