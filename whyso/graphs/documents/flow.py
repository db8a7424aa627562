"""A LangGraph flow that drafts a KB from a document in English."""

import asyncio
from collections.abc import Callable, Sequence
from functools import cache
from typing import Any, Literal, TypeAlias, TypedDict, Unpack

from langchain_core.runnables import RunnableLambda
from langgraph.graph import END, START, StateGraph
from langgraph.graph.state import CompiledStateGraph
from langgraph.types import Checkpointer

from whyso.deadline import Deadline
from whyso.graphs.context import context_as
from whyso.graphs.documents import asking, draft, steps
from whyso.graphs.documents.saved import SavedReplies
from whyso.graphs.documents.state import DocumentContext, DocumentSettings, Outcome, Source, State
from whyso.kb.base import KnowledgeBase
from whyso.models.sampling import Model
from whyso.pacs.state import Update
from whyso.reasoner import KbSource, Reasoner

DocumentGraph: TypeAlias = CompiledStateGraph[State, DocumentContext, Source, Outcome]


def _context() -> DocumentContext:
    return context_as(DocumentContext, model=object, kb=KnowledgeBase, settings=DocumentSettings, deadline=Deadline)


def _node(step: Callable[[State, DocumentContext], Update]) -> RunnableLambda[State, Update]:
    return RunnableLambda(lambda state: step(state, _context()), name=step.__name__)


def _translate(state: State) -> Update:
    jobs = steps.plan_part(state, context := _context())
    return steps.read_part(state, context, jobs, asking.ask([job.request for job in jobs], context))


async def _atranslate(state: State) -> Update:
    jobs = await asyncio.to_thread(steps.plan_part, state, context := _context())
    answers = await asking.aask([job.request for job in jobs], context)
    return await asyncio.to_thread(steps.read_part, state, context, jobs, answers)


def _after_check(state: State) -> Literal["translate_part", "write_draft"]:
    context = _context()
    return "translate_part" if any(context.is_waiting(entry) for entry in state["entries"]) else "write_draft"


def build_graph(checkpointer: Checkpointer = None) -> DocumentGraph:
    builder = StateGraph(State, DocumentContext, input_schema=Source, output_schema=Outcome)
    for step in (steps.split_document, steps.check_draft, draft.write_draft):
        builder.add_node(step.__name__, _node(step))
    builder.add_node("translate_part", RunnableLambda(_translate, _atranslate, name="translate_part"))
    builder.add_edge(START, "split_document")
    builder.add_edge("split_document", "translate_part")
    builder.add_edge("translate_part", "check_draft")
    builder.add_conditional_edges("check_draft", _after_check)
    builder.add_edge("write_draft", END)
    return builder.compile(checkpointer, name="documents")


graph = build_graph()


class DraftOptions(TypedDict, total=False):
    name: str
    """What the draft calls the document."""
    kb: KbSource
    """The KB whose vocabulary is reused, and against which the draft is checked."""
    terms: Sequence[str]
    claim: str
    model: Model
    settings: DocumentSettings
    deadline: Deadline
    saved_replies: SavedReplies | None
    """By default in the cache folder. None saves nothing."""
    progress: Callable[[dict[str, int]], object]
    """Called after each part."""


def draft_kb(text: str, **options: Unpack[DraftOptions]) -> dict[str, Any]:
    """Translate a document's text. The result is plain JSON, with the `.kb` text under `text`."""
    for update in _standalone().stream(**_run(text, options)):
        outcome = _seen(update, options)
    return outcome


async def adraft_kb(text: str, **options: Unpack[DraftOptions]) -> dict[str, Any]:
    """As `draft_kb`."""
    async for update in _standalone().astream(**await asyncio.to_thread(_run, text, options)):
        outcome = _seen(update, options)
    return outcome


def _seen(update: dict[str, Any], options: DraftOptions) -> dict[str, Any]:
    if "check_draft" in update and "progress" in options:
        options["progress"](update["check_draft"]["progress"])
    return dict(update.get("write_draft", {}).get("draft", {}))


@cache
def _standalone() -> DocumentGraph:
    """Inside an agent's tool, a graph would otherwise write to the agent's checkpointer."""
    return build_graph(checkpointer=False)


def _run(text: str, options: DraftOptions) -> dict[str, Any]:
    if unknown := options.keys() - DraftOptions.__annotations__.keys():
        raise TypeError(f"draft_kb() has no option {', '.join(sorted(unknown))}")
    terms = options.get("terms", ())
    return {
        "input": Source(
            text=text,
            name=options.get("name", "a document"),
            terms=[terms] if isinstance(terms, str) else list(terms),
            claim=options.get("claim"),
        ),
        "context": DocumentContext(
            model=options.get("model"),
            kb=Reasoner(options.get("kb"), mode="strict").kb,
            settings=options.get("settings", DocumentSettings()),
            deadline=options.get("deadline", Deadline()),
            saved_replies=options.get("saved_replies", SavedReplies()),
        ),
        # Each sentence has a bounded number of tries, so the loop ends. A host agent's limit would be inherited.
        "config": {"recursion_limit": 1_000_000},
        # With a custom stream, nodes run in a thread that Ctrl-C would wait for.
        "stream_mode": "updates",
    }
