"""The graphs that langgraph.json names. The server's environment chooses the KB and the model, and no client can."""

import asyncio
import os
from collections.abc import Callable
from typing import Any

from langchain_core.runnables import RunnableConfig, RunnableLambda
from langgraph.channels import EphemeralValue
from langgraph.graph import START, StateGraph
from langgraph.graph.state import CompiledStateGraph

from whyso.drafting.state import DocumentContext
from whyso.graphs.documents import graph as documents_graph
from whyso.graphs.pacs import PacsContext
from whyso.graphs.pacs import graph as pacs_graph
from whyso.graphs.stages import build_graph
from whyso.pacs.state import Update
from whyso.reasoner import Reasoner

_settings: dict[str, Any] = {
    "mode": os.environ.get("WHYSO_MODE") or "abduce",
    "model": os.environ.get("WHYSO_MODEL") or None,
}
# Each graph bounds its own loops, and would otherwise inherit a runnable's limit of 25 steps.
_UNBOUNDED: RunnableConfig = {"recursion_limit": 1_000_000}
_reasoner = Reasoner([path for path in os.environ.get("WHYSO_KB", "").split(os.pathsep) if path], **_settings)


def _with_context(graph: Any, context: Callable[[], Any]) -> CompiledStateGraph[Any, None, Any, Any]:
    """Served as it is, the graph would take a model's name, and so any folder or download, from its client."""

    def given(state: Update) -> Update:
        return {key: value for key, value in state.items() if value is not None}

    def run(state: Update) -> Any:
        return graph.invoke(given(state), _UNBOUNDED, context=context())

    async def arun(state: Update) -> Any:
        return await graph.ainvoke(given(state), _UNBOUNDED, context=await asyncio.to_thread(context))

    builder = StateGraph(graph.builder.input_schema, output_schema=graph.builder.output_schema)
    # The input lasts one step, or the thread's next run would inherit what it omits, even from a run that failed.
    builder.channels |= {key: EphemeralValue(object) for key in builder.schemas[builder.input_schema]}
    builder.add_node(graph.name, RunnableLambda(run, arun, name=graph.name))
    return builder.add_edge(START, graph.name).compile(name=graph.name)


stages = build_graph(_reasoner)
reviewed = build_graph(_reasoner, review=True)
pacs = _with_context(pacs_graph, lambda: PacsContext(model=_reasoner.model))
documents = _with_context(documents_graph, lambda: DocumentContext(model=_reasoner.model, kb=_reasoner.kb))
