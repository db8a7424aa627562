"""PACS as a LangGraph flow. This is only the wiring: the steps are the plain functions of `whyso.pacs`."""

import asyncio
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cache
from typing import Annotated, Any, Literal, NotRequired, TypeAlias, cast

from langchain_core.runnables import RunnableLambda
from langgraph.channels import EphemeralValue
from langgraph.config import get_stream_writer
from langgraph.graph import END, START, StateGraph
from langgraph.graph.state import CompiledStateGraph
from langgraph.types import Checkpointer
from typing_extensions import TypedDict

from whyso.deadline import Deadline, OutOfTime
from whyso.graphs.context import Live, context_as
from whyso.models.sampling import Model
from whyso.pacs import check, count, problem, propose, prune, translate, vote
from whyso.pacs.settings import PacsSettings
from whyso.pacs.state import ModelStep, PacsState, SearchContext, Update, VoteQuestion

__all__ = ["PacsContext", "PacsSettings", "aabduce", "abduce", "build_graph", "graph"]


@dataclass(kw_only=True)
class PacsContext(SearchContext):
    """What a run of the graph is given beside its input. It is never saved, and so neither is the model's API key.

    Args:
        model: A model's name, a LangChain chat model or a `Sampler`. None is the embedded default.
        settings: The search's `PacsSettings`, or their values as a mapping, which is how a server passes them.
        deadline: When the run must end.
    """

    model: Annotated[Any, Live] = None
    deadline: Annotated[Deadline, Live] = field(default_factory=Deadline)

    def __post_init__(self) -> None:
        if isinstance(self.settings, Mapping):
            self.settings = PacsSettings(**self.settings)


class PacsInput(TypedDict):
    # Each lasts one step. Otherwise a thread's next question would inherit the fields that it omits.
    query: Annotated[str, EphemeralValue]
    premises: NotRequired[Annotated[list[str], EphemeralValue]]
    context: NotRequired[Annotated[str | None, EphemeralValue]]
    forbidden: NotRequired[Annotated[list[str], EphemeralValue]]


class PacsOutput(TypedDict):
    answer: dict[str, Any]


class GraphState(PacsInput, PacsOutput, PacsState):
    """The graph's channels: its input, its output and the search's own state."""


PacsGraph: TypeAlias = CompiledStateGraph[GraphState, PacsContext, PacsInput, PacsOutput]


def build_graph(checkpointer: Checkpointer = None) -> PacsGraph:
    """Compile the PACS graph, whose input is a `PacsInput`, context a `PacsContext`, and output an `answer`.

    With a `checkpointer`, an interrupted search can be resumed.
    """
    builder = StateGraph(GraphState, PacsContext, input_schema=PacsInput, output_schema=PacsOutput)
    for step in (read_question, count.ask_solver, count.score_thoughts, prune_beam, vote.vote):
        builder.add_node(step.__name__, _plain_node(step))
    for plan in (
        translate.translate_question,
        check.check_claim,
        propose.propose_thought,
        translate.translate_to_logic,
        check.check_links,
    ):
        builder.add_node(plan.__name__, _model_node(plan))
    builder.add_edge(START, "read_question")
    builder.add_edge("read_question", "ask_solver")
    builder.add_conditional_edges("ask_solver", _after_solver)
    builder.add_edge("translate_question", "check_claim")
    builder.add_edge("check_claim", "ask_solver")
    builder.add_edge("propose_thought", "translate_to_logic")
    builder.add_edge("translate_to_logic", "check_links")
    builder.add_edge("check_links", "score_thoughts")
    builder.add_edge("score_thoughts", "prune_beam")
    builder.add_conditional_edges("prune_beam", _after_pruning)
    builder.add_edge("vote", END)
    return builder.compile(checkpointer, name="pacs")


def _after_solver(state: GraphState) -> Literal["translate_question", "propose_thought", "vote"]:
    if state["settled"]:
        return "vote"
    return "translate_question" if translate.needs_translation(state) else "propose_thought"


def _after_pruning(state: GraphState) -> Literal["propose_thought", "vote"]:
    return "vote" if state["stopped"] else "propose_thought"


def read_question(state: GraphState, context: PacsContext) -> Update:
    """Start a new search from the graph's input, with defaults for what it omits."""
    omitted: Update = {"query": "", "premises": [], "context": None, "forbidden": []}
    asked = cast(VoteQuestion, {key: state.get(key, default) for key, default in omitted.items()})
    return problem.start_search(asked, context)


def prune_beam(state: GraphState, context: PacsContext) -> Update:
    """Prune the beam, and stream the votes so far as a custom event."""
    update, (true, false) = prune.prune_beam(state, context), vote.tally(state["finished"])
    undecided = sum(path["weight"] for path in update["beam"])
    get_stream_writer()({"step": state["step"], "true": true, "false": false, "undecided": undecided})
    return update


def _current_context() -> PacsContext:
    return context_as(PacsContext, model=object, settings=PacsSettings, deadline=Deadline)


def _plain_node(step: Callable[[GraphState, PacsContext], Update]) -> RunnableLambda[GraphState, Update]:
    """Wrap a step that needs no model as a node."""
    return RunnableLambda(lambda state: step(state, _current_context()), name=step.__name__)


def _model_node(plan: Callable[[GraphState, PacsContext], ModelStep | None]) -> RunnableLambda[GraphState, Update]:
    """Wrap a step that needs the model as a node that sends its requests, sync or async."""

    def run(state: GraphState) -> Update:
        context = _current_context()
        if (step := plan(state, context)) is None:
            return {}
        return step.finish(context.sampler.sample(step.requests, context.deadline), state, context)

    async def arun(state: GraphState) -> Update:
        # Planning and reading use files and the solver, which must not hold up the event loop.
        context = _current_context()
        if (step := await asyncio.to_thread(plan, state, context)) is None:
            return {}
        sampler = await asyncio.to_thread(lambda: context.sampler)
        replies = await sampler.asample(step.requests, context.deadline)
        return await asyncio.to_thread(step.finish, replies, state, context)

    return RunnableLambda(run, arun, name=plan.__name__)


graph = build_graph()


def abduce(
    query: str,
    *,
    premises: Sequence[str] = (),
    context: str | None = None,
    forbidden: Sequence[str] = (),
    model: Model = None,
    settings: PacsSettings | None = None,
    deadline: Deadline | None = None,
    resumable: bool = False,
) -> dict[str, Any]:
    """Estimate by a vote what most reasoners would conclude about a query, and on which assumptions.

    Args:
        query: A claim in logic or English.
        premises: Statements in logic.
        context: Background in English.
        forbidden: Rules that no thought may assume.
        model: A model's name, a LangChain chat model or a `Sampler`. None is the embedded default.
        settings: The search's settings.
        deadline: Once it passes, the verdict is `timeout`.
        resumable: Inside a node of another graph, run as its subgraph: stream through that graph, write to its
            checkpointer, and go on from the same place when it is resumed.

    Returns:
        The answer as plain JSON, described in docs/pacs.md. It is never `verified`.

    Raises:
        WhysoError: The input does not parse or is too large, or the model fails.
    """
    state: Any = None
    try:
        run = _stream_arguments(query, premises, context, forbidden, model, settings, deadline)
        for latest in (graph if resumable else _standalone()).stream(**run):
            state = latest
    except OutOfTime:
        return vote.report(state, "timeout")
    return cast(GraphState, state)["answer"]


async def aabduce(
    query: str,
    *,
    premises: Sequence[str] = (),
    context: str | None = None,
    forbidden: Sequence[str] = (),
    model: Model = None,
    settings: PacsSettings | None = None,
    deadline: Deadline | None = None,
    resumable: bool = False,
) -> dict[str, Any]:
    """The async form of `abduce`, with the same arguments, result and errors."""
    state: Any = None
    try:
        run = _stream_arguments(query, premises, context, forbidden, model, settings, deadline)
        async for latest in (graph if resumable else _standalone()).astream(**run):
            state = latest
    except OutOfTime:
        return vote.report(state, "timeout")
    return cast(GraphState, state)["answer"]


@cache
def _standalone() -> PacsGraph:
    """Return a graph that never checkpoints. Inside an agent's tool, `graph` would use the agent's checkpointer."""
    return build_graph(checkpointer=False)


def _stream_arguments(
    query: str,
    premises: Sequence[str],
    context: str | None,
    forbidden: Sequence[str],
    model: Model,
    settings: PacsSettings | None,
    deadline: Deadline | None,
) -> dict[str, Any]:
    """Return the keyword arguments with which `abduce` and `aabduce` stream the graph."""

    def listed(texts: Sequence[str]) -> list[str]:
        return [texts] if isinstance(texts, str) else list(texts or ())

    shared = PacsContext(model=model, settings=settings or PacsSettings(), deadline=deadline or Deadline())
    return {
        "input": PacsInput(query=query, premises=listed(premises), context=context, forbidden=listed(forbidden)),
        "context": shared,
        # Five nodes a step. Given here, because a host agent's own limit would be inherited.
        "config": {"recursion_limit": 5 * shared.settings.depth + 15},
        "stream_mode": "values",
        "output_keys": list(GraphState.__annotations__),
    }
