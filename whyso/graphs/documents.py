"""The LangGraph flow that drafts a KB from a document in English. The steps are in `whyso.drafting`.

docs/documents.md is the manual.
"""

import asyncio
from collections.abc import Callable, Sequence
from functools import cache
from typing import Any, Literal, TypeAlias, TypedDict, Unpack

from langchain_core.runnables import RunnableLambda
from langgraph.config import get_stream_writer
from langgraph.graph import END, START, StateGraph
from langgraph.graph.state import CompiledStateGraph
from langgraph.types import Checkpointer

from whyso.deadline import Deadline
from whyso.drafting import draft, steps
from whyso.drafting.saved_replies import SavedReplies, aask, ask
from whyso.drafting.state import DocumentContext, DocumentSettings, DraftingInput, DraftingState, Output
from whyso.graphs.context import context_as
from whyso.kb.base import KnowledgeBase
from whyso.models.sampling import Model
from whyso.pacs.state import Update
from whyso.reasoner import KbSource, Reasoner

__all__ = ["DocumentContext", "DocumentSettings", "SavedReplies", "adraft_kb", "build_graph", "draft_kb", "graph"]

DocumentGraph: TypeAlias = CompiledStateGraph[DraftingState, DocumentContext, DraftingInput, Output]


def _context() -> DocumentContext:
    return context_as(DocumentContext, model=object, kb=KnowledgeBase, settings=DocumentSettings, deadline=Deadline)


def _node(step: Callable[[DraftingState, DocumentContext], Update]) -> RunnableLambda[DraftingState, Update]:
    """Make a node of a step that takes the state and the run's context."""
    return RunnableLambda(lambda state: step(state, _context()), name=step.__name__)


def _translate(state: DraftingState) -> Update:
    """Translate the next part of the document: plan the requests, send them, and read the replies."""
    jobs = steps.plan_part(state, context := _context())
    answers = ask([job.request for job in jobs], context.sampler, context.saved_replies, context.deadline)
    return steps.read_part(state, context, jobs, answers)


async def _atranslate(state: DraftingState) -> Update:
    jobs = await asyncio.to_thread(steps.plan_part, state, context := _context())
    sampler = await asyncio.to_thread(lambda: context.sampler)
    answers = await aask([job.request for job in jobs], sampler, context.saved_replies, context.deadline)
    return await asyncio.to_thread(steps.read_part, state, context, jobs, answers)


def check_draft(state: DraftingState, context: DocumentContext) -> Update:
    """Check the draft so far, and send the progress to the `custom` stream."""
    update = steps.check_draft(state, context)
    get_stream_writer()(update["progress"])
    return update


def _after_check(state: DraftingState) -> Literal["translate_part", "write_draft"]:
    """Go round again while any sentence is still to be translated or repaired."""
    context = _context()
    return "translate_part" if any(context.is_waiting(entry) for entry in state["entries"]) else "write_draft"


def build_graph(checkpointer: Checkpointer = None) -> DocumentGraph:
    """Compile the flow: `split_document`, then `translate_part` and `check_draft` in a loop, then `write_draft`.

    Args:
        checkpointer: Saves the state after each step, so that a run can resume.

    Returns:
        A graph that takes `text` and optionally `name`, `terms` and `claim`, runs with a `DocumentContext`, and gives
            `draft`. Running it raises what `draft_kb` does.
    """
    builder = StateGraph(DraftingState, DocumentContext, input_schema=DraftingInput, output_schema=Output)
    for step in (steps.split_document, check_draft, draft.write_draft):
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
    """The options of `draft_kb`, which describes them."""

    name: str
    kb: KbSource
    terms: Sequence[str]
    claim: str
    model: Model
    settings: DocumentSettings
    deadline: Deadline
    saved_replies: SavedReplies | None
    progress: Callable[[dict[str, int]], object]


def draft_kb(text: str, **options: Unpack[DraftOptions]) -> dict[str, Any]:
    """Translate a document into a draft KB, for a person to review.

    Args:
        text: The document, as Markdown or plain text.
        name: What the draft calls the document.
        kb: A KB whose vocabulary is reused, and against which the draft is checked.
        terms: Predicates that the draft should use, such as `reports to/2`.
        claim: A sentence to translate in the document's terms, without asserting it.
        model: A model name, a LangChain chat model or a `Sampler`. By default the embedded model.
        settings: The number of repairs, the limits and the prompts.
        deadline: When to give up. By default, never.
        saved_replies: Where replies are kept for the next run. By default in the cache folder, and None saves nothing.
        progress: Called with the counts of sentences after each part.

    Returns:
        Plain JSON, with the `.kb` text under `text`, each statement with its source under `statements`, and the
            sentences that were left out under `untranslated`.

    Raises:
        WhysoError: If the text has no sentences, or a term is malformed.
        LimitError: If the text is too long.
        ModelError: If the model cannot be reached, or no reply holds a translation.
        OutOfTime: If the deadline passes.
        TypeError: If an option is unknown.
    """
    for update in _standalone().stream(**_stream_arguments(text, options)):
        result = _draft_in(update, options)
    return result


async def adraft_kb(text: str, **options: Unpack[DraftOptions]) -> dict[str, Any]:
    """Translate a document as `draft_kb` does, without blocking the event loop."""
    async for update in _standalone().astream(**await asyncio.to_thread(_stream_arguments, text, options)):
        result = _draft_in(update, options)
    return result


def _draft_in(update: dict[str, Any], options: DraftOptions) -> dict[str, Any]:
    """Return the finished draft in a node's update, or an empty dict, and pass any progress to the caller's
    function.
    """
    if "check_draft" in update and "progress" in options:
        options["progress"](update["check_draft"]["progress"])
    return dict(update.get("write_draft", {}).get("draft", {}))


@cache
def _standalone() -> DocumentGraph:
    """Return a graph that never saves checkpoints. Inside an agent's tool it would otherwise use the agent's
    checkpointer.
    """
    return build_graph(checkpointer=False)


def _stream_arguments(text: str, options: DraftOptions) -> dict[str, Any]:
    """Turn the options of `draft_kb` into the arguments of the graph's `stream`."""
    if unknown := options.keys() - DraftOptions.__annotations__.keys():
        raise TypeError(f"draft_kb() has no option {', '.join(sorted(unknown))}")
    terms = options.get("terms", ())
    return {
        "input": DraftingInput(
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
        # Override any host agent's low limit. The loop still ends, since each sentence has a bounded number of tries.
        "config": {"recursion_limit": 1_000_000},
        # With a custom stream, nodes run in a thread that Ctrl-C would wait for.
        "stream_mode": "updates",
    }
