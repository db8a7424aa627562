"""`ActionGuard`: checks each tool call of a LangChain agent or a LangGraph tool node before it runs."""

from collections.abc import Callable, Sequence
from typing import Any

from langchain.agents.middleware import AgentMiddleware
from langchain_core.tools import BaseTool
from langgraph.prebuilt.tool_node import ToolCallRequest, ToolNode

from whyso.actions.decision import Decision
from whyso.errors import WhysoError
from whyso.reasoner import KbSource, Reasoner
from whyso.tools.actions.asking import asking_tools
from whyso.tools.actions.call_authorizer import CallAuthorizer
from whyso.tools.actions.effects import ASYNC, BLOCKING, finish
from whyso.tools.actions.gate import Gate
from whyso.tools.toolkit import is_read_only_tool
from whyso.tools.trusted import FactsHook


class ActionGuard(CallAuthorizer, AgentMiddleware[Any, Any]):
    """Stops a tool call that breaks the policy: `create_agent(model, tools, middleware=[ActionGuard(kb=PATH)])`.

    `tool_node` does the same in a graph of your own, and `check` decides a call for any other host.

    Args:
        kb: A file, a folder, a list of them, a loaded KB or a `Reasoner`.
        facts: A function that takes the run's context and returns facts to trust for that call.
        on_decision: A function, sync or async, that receives each `Decision`. If it fails, the call is blocked.
        enforce: If false, calls are decided and reported, but each runs and nobody is asked.
        ask_first: Whether the agent gets the tools `try_call` and `find_rules`.
        **settings: Options for `Reasoner`, such as `now`, `timezone` and `timeout`.

    Raises:
        WhysoError: If the KB cannot be loaded, or an option is invalid.
    """

    def __init__(
        self,
        kb: KbSource | Reasoner = None,
        *,
        facts: FactsHook | None = None,
        on_decision: Callable[[Decision], Any] | None = None,
        enforce: bool = True,
        ask_first: bool = True,
        **settings: Any,
    ) -> None:
        if not isinstance(enforce, bool):
            raise WhysoError(f"`enforce` must be True or False, not {enforce!r:.40}")
        super().__init__(kb, facts=facts, on_decision=on_decision, **settings)
        self.enforce = enforce
        self._asking_tools = tuple(asking_tools(self, self._is_own))
        self.tools = list(self._asking_tools) if ask_first else []

    def wrap_tool_call(self, request: ToolCallRequest, handler: Callable[[ToolCallRequest], Any]) -> Any:
        return finish(self._gate(request).run(handler, BLOCKING))

    async def awrap_tool_call(self, request: ToolCallRequest, handler: Callable[[ToolCallRequest], Any]) -> Any:
        return await self._gate(request).run(handler, ASYNC)

    def tool_node(self, tools: Sequence[BaseTool | Callable[..., Any]], **options: Any) -> ToolNode:
        """Return a `ToolNode` whose calls are checked. It also runs `guard.tools`, should you bind those to the model.

        `options` go to `ToolNode`, such as `name` and `handle_tool_errors`.
        """
        return ToolNode(
            [*self.tools, *tools], wrap_tool_call=self.wrap_tool_call, awrap_tool_call=self.awrap_tool_call, **options
        )

    def _gate(self, request: ToolCallRequest) -> Gate:
        return Gate(self, request, enforce=self.enforce, is_own=self._is_own)

    def _is_own(self, tool: BaseTool) -> bool:
        """Whether it is one of Whyso's read-only tools, which need no permit. Its name does not count."""
        return is_read_only_tool(tool) or any(tool is each for each in self._asking_tools)
