"""Prove, bridge and abduce as nodes. Each runs only if the one before has no answer."""

import asyncio
from collections.abc import Callable
from dataclasses import replace
from typing import Any, TypeAlias, cast

from langchain_core.runnables import RunnableLambda
from langgraph.config import get_stream_writer
from langgraph.graph import END, START, StateGraph
from langgraph.graph.state import CompiledStateGraph
from langgraph.types import Checkpointer

from whyso.answers.answer import Answer
from whyso.english.reading import Reading
from whyso.errors import WhysoError
from whyso.graphs.stages import review as reviewing
from whyso.graphs.stages.state import Asked, StagesInput, StagesOutput, StagesState
from whyso.pacs.state import Update
from whyso.pipeline.request import AskRequest, is_english, marked_as_logic, premises_in
from whyso.pipeline.stages import STAGES, Handover, arun, run
from whyso.reasoner import AskOptions, KbSource, Mode, Reasoner, as_reasoner

StagesGraph: TypeAlias = CompiledStateGraph[StagesState, None, StagesInput, StagesOutput]

# Each node runs the last stage of one mode.
_NODES: dict[Mode, str] = {"strict": "prove", "bridge": "bridge", "abduce": "abduce"}


def build_graph(
    kb: KbSource | Reasoner = None, *, review: bool = False, checkpointer: Checkpointer = None, **settings: Any
) -> StagesGraph:
    """Build a LangGraph graph that answers as `Reasoner.ask` does, with a node for each stage.

    Args:
        kb: What `Reasoner` takes as a KB, or a reasoner.
        review: Whether to stop for a person to accept or reject each assumption. This needs a checkpointer: the
            one given here, a parent graph's or a server's.
        checkpointer: Where LangGraph saves the run.
        **settings: Those of `Reasoner`. `mode` names the last stage, and here is `abduce` by default.

    Returns:
        A compiled graph. It takes `query`, and optionally `premises`, `assumed` and `context`. It gives `answer`,
        as JSON, and the review's `decisions`.

    Raises:
        WhysoError: The KB cannot be read, a setting is invalid, or settings come with a reasoner that has its own.
    """
    reasoner = as_reasoner(kb, settings, mode="abduce")
    modes = sorted(STAGES, key=lambda mode: len(STAGES[mode]))[: len(STAGES[reasoner.mode])]
    stages = [_NODES[mode] for mode in modes]
    builder = StateGraph(StagesState, input_schema=StagesInput, output_schema=StagesOutput)
    builder.add_node("read_question", _reading_node(reasoner))
    builder.add_edge(START, "read_question")
    builder.add_conditional_edges("read_question", _first_stage, ["prove", *stages[2:]])
    for mode, following in zip(modes, [*stages[1:], None], strict=True):
        builder.add_node(_NODES[mode], _stage_node(reasoner, mode))
        exits = [each for each in (following, "review" if review else None, END) if each]
        builder.add_conditional_edges(_NODES[mode], _after_stage(following, review), exits)
    if review:
        builder.add_node("review", reviewing.review)
        builder.add_conditional_edges("review", lambda state: END if state["answer"] else "prove", ["prove", END])
    return builder.compile(checkpointer, name="whyso")


def _first_stage(state: StagesState) -> str:
    # English that has no reading, for want of a KB, is for the vote alone.
    return "abduce" if is_english(state["asked"]["query"]) and not state["asked"]["reading"] else "prove"


def _after_stage(following: str | None, review: bool) -> Callable[[StagesState], str]:
    def next_node(state: StagesState) -> str:
        if following and state["progress"]:
            return following
        is_due = review and reviewing.open_to_review(state["answer"]) and state["reviews"] < reviewing.MOST_REVIEWS
        return "review" if is_due else END

    return next_node


def _reading_node(reasoner: Reasoner) -> RunnableLambda[StagesState, Update]:
    def options(state: StagesState) -> AskOptions:
        if state.get("given"):
            # LangGraph drops a key that it does not know, which would get the answer to another question.
            raise WhysoError("this graph takes no `given`. Use `premises` for your own facts, `assumed` for a model's")
        return AskOptions(given=state.get("premises", ()), assumed=state.get("assumed", ()))

    def begun(state: StagesState, reading: Reading | None) -> Update:
        asked = Asked(
            query=marked_as_logic(state["query"], reasoner.kb) if is_english(state["query"]) else state["query"],
            given=premises_in(options(state), "given"),
            assumed=premises_in(options(state), "assumed"),
            rejected=[],
            context=state.get("context"),
            reading=reading.to_json() if reading else None,
        )
        return {"asked": asked, "answer": {}, "progress": None, "decisions": [], "reviews": 0}

    def read(state: StagesState) -> Update:
        return begun(state, reasoner.translate(state.get("query"), **options(state)))

    async def aread(state: StagesState) -> Update:
        return begun(state, await reasoner.atranslate(state.get("query"), **options(state)))

    return RunnableLambda(read, aread, name="read_question")


def _stage_node(reasoner: Reasoner, mode: Mode) -> RunnableLambda[StagesState, Update]:
    own_stage = STAGES[mode][-1:]

    def prepare(state: StagesState) -> AskRequest:
        # The node's mode sets its timeout. The reasoner's tells the stage which others may follow it.
        return replace(reasoner.prepare(**state["asked"], mode=mode, resumable=True), mode=reasoner.mode)

    def saved(state: StagesState) -> Handover | None:
        return cast(Handover | None, state.get("progress"))

    def answered(state: StagesState, found: Answer, progress: Handover | None) -> Update:
        answer = reviewing.held_to(state["decisions"], found)
        get_stream_writer()({"stage": _NODES[mode], "verdict": answer.verdict})
        if answer.verdict != found.verdict:
            # Its support was rejected, so the next stage may look for another.
            progress = Handover(notes=[], extras={}, steps=found.steps_searched, witness_depth=1)
        return {"answer": answer.to_json(), "progress": progress}

    def run_node(state: StagesState) -> Update:
        return answered(state, *run(prepare(state), own_stage, saved(state)))

    async def arun_node(state: StagesState) -> Update:
        return answered(state, *await arun(await asyncio.to_thread(prepare, state), own_stage, saved(state)))

    return RunnableLambda(run_node, arun_node, name=_NODES[mode])
