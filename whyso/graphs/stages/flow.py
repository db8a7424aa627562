"""Prove, bridge and abduce as nodes. Each runs only if the one before has no answer."""

from collections.abc import Callable
from contextlib import suppress
from typing import Any, TypeAlias

from langchain_core.runnables import RunnableLambda
from langgraph.config import get_stream_writer
from langgraph.graph import END, START, StateGraph
from langgraph.graph.state import CompiledStateGraph
from langgraph.types import Checkpointer

from whyso.answers.answer import Answer
from whyso.english.reading import Reading
from whyso.errors import ModelError, WhysoError
from whyso.graphs.stages import review as reviewing
from whyso.graphs.stages.state import Asked, Outcome, Question, State
from whyso.pacs.state import Update
from whyso.pipeline.first_stages import is_english, premises_in
from whyso.reasoner import AskOptions, KbSource, Mode, Reasoner, as_reasoner

StagesGraph: TypeAlias = CompiledStateGraph[State, None, Question, Outcome]

_STAGES: dict[Mode, str] = {"strict": "prove", "bridge": "bridge", "abduce": "abduce"}


def build_graph(
    kb: KbSource | Reasoner = None, *, review: bool = False, checkpointer: Checkpointer = None, **settings: Any
) -> StagesGraph:
    """`settings` are those of `Reasoner`. Its mode names the last stage, and here is `abduce` by default.

    `review` stops the run for a person, so it needs a checkpointer: this one, a parent graph's or a server's.
    """
    reasoner = as_reasoner(kb, settings, mode="abduce")
    modes = list(_STAGES)[: list(_STAGES).index(reasoner.mode) + 1]
    stages = [_STAGES[mode] for mode in modes]
    builder = StateGraph(State, input_schema=Question, output_schema=Outcome)
    builder.add_node("read_question", _reading_node(reasoner))
    builder.add_edge(START, "read_question")
    builder.add_conditional_edges("read_question", _first_stage, ["prove", *stages[2:]])
    for mode, following in zip(modes, [*stages[1:], None], strict=True):
        builder.add_node(_STAGES[mode], _stage_node(reasoner, mode))
        exits = [each for each in (following, "review" if review else None, END) if each]
        builder.add_conditional_edges(_STAGES[mode], _after_stage(following, review), exits)
    if review:
        builder.add_node("review", reviewing.review)
        builder.add_conditional_edges("review", lambda state: END if state["answer"] else "prove", ["prove", END])
    return builder.compile(checkpointer, name="whyso")


def _first_stage(state: State) -> str:
    # English that has no reading, for want of a KB, is for the vote alone.
    return "abduce" if is_english(state["asked"]["query"]) and not state["asked"]["reading"] else "prove"


def _after_stage(following: str | None, review: bool) -> Callable[[State], str]:
    def next_node(state: State) -> str:
        if following and state["answer"]["verdict"] == "unknown":
            return following
        is_due = review and state["answer"]["assumptions"] and state["reviews"] < reviewing.MOST_REVIEWS
        return "review" if is_due else END

    return next_node


def _reading_node(reasoner: Reasoner) -> RunnableLambda[State, Update]:
    def options(state: State) -> AskOptions:
        if state.get("given"):
            # LangGraph drops a key that it does not know, which would get the answer to another question.
            raise WhysoError("this graph takes no `given`. Use `premises` for your own facts, `assumed` for a model's")
        return AskOptions(given=state.get("premises", ()), assumed=state.get("assumed", ()))

    def begun(state: State, reading: Reading | None) -> Update:
        asked = Asked(
            query=state["query"],
            given=premises_in(options(state), "given"),
            assumed=premises_in(options(state), "assumed"),
            rejected=[],
            context=state.get("context"),
            reading=reading.to_json() if reading else None,
        )
        return {"asked": asked, "answer": {}, "decisions": [], "reviews": 0}

    def read(state: State) -> Update:
        return begun(state, reasoner.translate(state.get("query"), **options(state)))

    async def aread(state: State) -> Update:
        return begun(state, await reasoner.atranslate(state.get("query"), **options(state)))

    return RunnableLambda(read, aread, name="read_question")


def _stage_node(reasoner: Reasoner, mode: Mode) -> RunnableLambda[State, Update]:
    # The vote needs no entailment model, and notes for itself that no bridge was tried.
    passed_over = [ModelError] if (mode, reasoner.mode) == ("bridge", "abduce") else []

    def arguments(state: State) -> dict[str, Any]:
        return {**state["asked"], "mode": mode, "resumable": True}

    def answered(state: State, answer: Answer) -> Update:
        answer = reviewing.held_to(state["decisions"], answer)
        get_stream_writer()({"stage": _STAGES[mode], "verdict": answer.verdict})
        return {"answer": answer.to_json()}

    def run(state: State) -> Update:
        with suppress(*passed_over):
            return answered(state, reasoner.ask(**arguments(state)))
        return {}

    async def arun(state: State) -> Update:
        with suppress(*passed_over):
            return answered(state, await reasoner.aask(**arguments(state)))
        return {}

    return RunnableLambda(run, arun, name=_STAGES[mode])
