"""The LangGraph flow that drafts a KB from a document in English. The steps are in `whyso.drafting`.

docs/documents.md is the manual.
"""

import asyncio
from collections.abc import Callable, Iterable, Sequence
from datetime import date
from functools import cache
from typing import Any, Literal, TypeAlias, TypedDict, Unpack

from langchain_core.runnables import RunnableLambda
from langgraph.config import get_stream_writer
from langgraph.graph import END, START, StateGraph
from langgraph.graph.state import CompiledStateGraph
from langgraph.types import Checkpointer

from whyso.checking import read_tools
from whyso.deadline import Deadline
from whyso.drafting import steps
from whyso.drafting.faults import open_faults
from whyso.drafting.result import write_draft
from whyso.drafting.saved_replies import SavedReplies, SavingSampler
from whyso.drafting.state import DocumentContext, DocumentSettings, DraftingInput, DraftingState, Output
from whyso.english.translator import Translator
from whyso.graphs.context import context_as
from whyso.graphs.review import review_draft
from whyso.kb.base import KnowledgeBase
from whyso.kb.files import PathLike
from whyso.models.sampling import Model
from whyso.pacs.state import Update
from whyso.reasoner import KbSource, Reasoner

__all__ = ["DocumentContext", "DocumentSettings", "SavedReplies", "adraft_kb", "build_graph", "draft_kb", "graph"]

DocumentGraph: TypeAlias = CompiledStateGraph[DraftingState, DocumentContext, DraftingInput, Output]
Step: TypeAlias = Callable[[DraftingState, DocumentContext, Translator], Update]


def _context() -> DocumentContext:
    return context_as(DocumentContext, model=object, kb=KnowledgeBase, settings=DocumentSettings, deadline=Deadline)


def _node(step: Step) -> RunnableLambda[DraftingState, Update]:
    """Make a node that gives a step its context and translator, adds up what it spends, and streams its progress."""

    def run_until(deadline: Deadline, state: DraftingState) -> Update:
        context = _context()
        sampler = SavingSampler(context.sampler, context.saved_replies)
        update = step(state, context, Translator(sampler, deadline))
        if sampler.new or sampler.saved:
            update |= sampler.added_to(state["tokens"], state["replies"])
        if step in (steps.write_rules, steps.check_draft):
            update["progress"] = steps.progress({**state, **update})  # type: ignore[typeddict-item]
            get_stream_writer()(update["progress"])
        return update

    def run(state: DraftingState) -> Update:
        return run_until(_context().deadline, state)

    async def arun(state: DraftingState) -> Update:
        deadline = Deadline(_context().deadline.remaining())
        try:
            return await asyncio.to_thread(run_until, deadline, state)
        finally:
            # A cancelled run must not go on paying for a reply.
            deadline.cancel()

    return RunnableLambda(run, arun, name=step.__name__)


def _next_part(state: DraftingState) -> Literal["settle_vocabulary", "write_rules"]:
    return "settle_vocabulary" if state["parts_surveyed"] < len(state["parts"]) else "write_rules"


def _after_rules(state: DraftingState) -> Literal["write_rules", "check_draft"]:
    return "write_rules" if state["parts_written"] < len(state["parts"]) else "check_draft"


def _after_check(state: DraftingState) -> Literal["repair_draft", "write_draft"]:
    return "repair_draft" if state["repairs_left"] and open_faults(state) else "write_draft"


def build_graph(checkpointer: Checkpointer = None, *, review: bool = False) -> DocumentGraph:
    """Compile the flow: settle the vocabulary, write the rules, then check and repair them in a loop.

    Args:
        checkpointer: Saves the state after each step, so that a run can resume.
        review: End with `whyso.graphs.review`, which stops for a person's decisions and so needs a checkpointer. The
            draft then has the reviewed `text`, and the judged `cases`.

    Returns:
        A graph that takes `text` and optionally `name`, `terms`, `tools` (as JSON), `context_fields`, `earlier` and
            `claim`, runs with a `DocumentContext`, and gives `draft`. Running it raises what `draft_kb` does.
    """
    builder = StateGraph(DraftingState, DocumentContext, input_schema=DraftingInput, output_schema=Output)
    for step in (
        steps.split_document,
        steps.settle_vocabulary,
        steps.write_rules,
        steps.check_draft,
        steps.repair_draft,
        write_draft,
    ):
        builder.add_node(step.__name__, _node(step))
    builder.add_edge(START, "split_document")
    builder.add_conditional_edges("split_document", _next_part)
    builder.add_conditional_edges("settle_vocabulary", _next_part)
    builder.add_conditional_edges("write_rules", _after_rules)
    builder.add_conditional_edges("check_draft", _after_check)
    builder.add_edge("repair_draft", "check_draft")
    if review:
        builder.add_node("review", review_draft).add_edge("write_draft", "review")
    builder.add_edge("review" if review else "write_draft", END)
    return builder.compile(checkpointer, name="documents")


graph = build_graph()


class DraftOptions(TypedDict, total=False):
    """The options of `draft_kb`, which describes them."""

    name: str
    kb: KbSource
    terms: Sequence[str]
    tools: PathLike | Iterable[Any]
    context_fields: Sequence[str]
    earlier: str
    claim: str
    today: date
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
        tools: The tools whose calls the document governs: a list of LangChain tools, functions or JSON definitions, or
            a JSON file of definitions.
        context_fields: The fields of `context` that rules on calls may read, each as `NAME` or `NAME: MEANING`.
        earlier: The text of an earlier draft. What a person approved, edited, rejected or added in it is kept.
        claim: A sentence to translate in the document's terms, without asserting it.
        today: The date for which the draft is checked against the records. By default the system's.
        model: A model name, a LangChain chat model or a `Sampler`. By default the embedded model.
        settings: The number of repairs, the limits and the prompts.
        deadline: When to give up. By default, never.
        saved_replies: Where replies are kept for the next run. By default in the cache folder, and None saves nothing.
        progress: Called with the counts of sentences after each part and each check.

    Returns:
        Plain JSON, with the `.kb` text under `text`, each statement with its source under `statements`, and the
            sentences that were left out under `untranslated`.

    Raises:
        WhysoError: If the text has no sentences, or a term, a tool or the earlier draft is malformed.
        LimitError: If the text is too long.
        ModelError: If the model cannot be reached, or gives no whole reply.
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
    for changes in update.values():
        if "progress" in changes and "progress" in options:
            options["progress"](changes["progress"])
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
    terms, fields, tools = options.get("terms", ()), options.get("context_fields", ()), options.get("tools")
    return {
        "input": DraftingInput(
            text=text,
            name=options.get("name", "a document"),
            terms=[terms] if isinstance(terms, str) else list(terms),
            tools=[{"name": name, "parameters": schema} for name, schema in read_tools(tools).items()] if tools else [],
            context_fields=[fields] if isinstance(fields, str) else list(fields),
            earlier=options.get("earlier", ""),
            claim=options.get("claim"),
        ),
        "context": DocumentContext(
            model=options.get("model"),
            kb=Reasoner(options.get("kb"), mode="strict").kb,
            today=options.get("today"),
            settings=options.get("settings", DocumentSettings()),
            deadline=options.get("deadline", Deadline()),
            saved_replies=options.get("saved_replies", SavedReplies()),
        ),
        # Override any host agent's low limit. The loops still end, since the parts and the repairs are counted.
        "config": {"recursion_limit": 1_000_000},
        # With a custom stream, nodes run in a thread that Ctrl-C would wait for.
        "stream_mode": "updates",
    }
