"""PACS as a LangGraph flow: what most reasoners would conclude, and on which assumptions."""

from collections.abc import Sequence
from functools import cache
from typing import Any, Literal, TypeAlias, cast

from langgraph.graph import END, START, StateGraph
from langgraph.graph.state import CompiledStateGraph
from langgraph.types import Checkpointer

from whyso.deadline import Deadline, OutOfTime
from whyso.models.sampling import Model
from whyso.pacs import proposing, search, translation, votes
from whyso.pacs.calls import model_node, plain_node
from whyso.pacs.problem import read_problem
from whyso.pacs.settings import PacsSettings
from whyso.pacs.state import Outcome, PacsContext, Question, State
from whyso.words import split_sentences

__all__ = ["PacsContext", "PacsSettings", "aabduce", "abduce", "build_graph", "graph"]

PacsGraph: TypeAlias = CompiledStateGraph[State, PacsContext, Question, Outcome]


def build_graph(checkpointer: Checkpointer = None) -> PacsGraph:
    builder = StateGraph(State, PacsContext, input_schema=Question, output_schema=Outcome)
    for step in (
        search.read_question,
        search.ask_solver,
        search.score_thoughts,
        search.prune_beam,
        votes.vote,
    ):
        builder.add_node(step.__name__, plain_node(step))
    for plan in (translation.translate_question, proposing.propose_thought, translation.translate_to_logic):
        builder.add_node(plan.__name__, model_node(plan))
    builder.add_edge(START, "read_question")
    builder.add_edge("read_question", "ask_solver")
    builder.add_conditional_edges("ask_solver", _after_solver)
    builder.add_edge("translate_question", "ask_solver")
    builder.add_edge("propose_thought", "translate_to_logic")
    builder.add_edge("translate_to_logic", "score_thoughts")
    builder.add_edge("score_thoughts", "prune_beam")
    builder.add_conditional_edges("prune_beam", _after_pruning)
    builder.add_edge("vote", END)
    return builder.compile(checkpointer, name="pacs")


def _after_solver(state: State) -> Literal["translate_question", "propose_thought", "vote"]:
    if state["settled"]:
        return "vote"
    has_english = read_problem(state).query is None or split_sentences(state["asked"]["context"] or "")
    return "translate_question" if has_english and state["translation"] is None else "propose_thought"


def _after_pruning(state: State) -> Literal["propose_thought", "vote"]:
    return "vote" if state["stopped"] else "propose_thought"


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
    """Vote on a query in logic or English, given premises in logic and a context in English.

    The answer is plain JSON, and is never `verified`. Past the deadline its verdict is `timeout`.
    With `resumable`, a call from a node of another graph runs as its subgraph: it streams through that
    graph, writes to its checkpointer, and goes on where it stopped when that graph is resumed.
    """
    state: Any = None
    try:
        run = _run(query, premises, context, forbidden, model, settings, deadline)
        for latest in (graph if resumable else _standalone()).stream(**run):
            state = latest
    except OutOfTime:
        return votes.report(state, "timeout")
    return cast(State, state)["answer"]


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
    """As `abduce`."""
    state: Any = None
    try:
        run = _run(query, premises, context, forbidden, model, settings, deadline)
        async for latest in (graph if resumable else _standalone()).astream(**run):
            state = latest
    except OutOfTime:
        return votes.report(state, "timeout")
    return cast(State, state)["answer"]


@cache
def _standalone() -> PacsGraph:
    """Inside an agent's tool, a graph would otherwise write to the agent's checkpointer."""
    return build_graph(checkpointer=False)


def _run(
    query: str,
    premises: Sequence[str],
    context: str | None,
    forbidden: Sequence[str],
    model: Model,
    settings: PacsSettings | None,
    deadline: Deadline | None,
) -> dict[str, Any]:
    def listed(texts: Sequence[str]) -> list[str]:
        return [texts] if isinstance(texts, str) else list(texts or ())

    shared = PacsContext(model=model, settings=settings or PacsSettings(), deadline=deadline or Deadline())
    return {
        "input": Question(query=query, premises=listed(premises), context=context, forbidden=listed(forbidden)),
        "context": shared,
        # Four nodes a step. Given here, because a host agent's own limit would be inherited.
        "config": {"recursion_limit": 4 * shared.settings.depth + 10},
        "stream_mode": "values",
        "output_keys": list(State.__annotations__),
    }
