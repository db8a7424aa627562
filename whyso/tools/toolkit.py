"""The toolkit. The host chooses the KB, the mode, the model and the tools; an agent only asks."""

from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

from langchain_core.runnables import RunnableConfig
from langchain_core.tools import BaseTool, BaseToolkit, ToolException
from pydantic import ConfigDict, Field

from whyso.reasoner import KbSource, Reasoner, as_reasoner
from whyso.storage import Json
from whyso.tools import openai_sdk
from whyso.tools.definitions import RepairRule
from whyso.tools.page import DEFAULT_TOKENS
from whyso.tools.private_api import UnvalidatedTool, is_in_a_graph
from whyso.tools.toolset import ToolResult, ToolSet
from whyso.tools.trusted import FactsHook, TrustedFacts

if TYPE_CHECKING:
    from mcp.server import Server


class _LangChainTool(UnvalidatedTool):
    """One tool of a tool set, for LangChain. The set validates arguments, so errors read alike under every host."""

    toolset: ToolSet = Field(exclude=True, repr=False)
    # The tool's name in the tool set. A host with two KBs will change `name`.
    known_as: str

    def _named(self, arguments: Any) -> Any:
        """Take a bare string as the tool's first argument."""
        first = next(iter(self.toolset.definitions[self.known_as].tool.model_fields))
        return {first: arguments} if isinstance(arguments, str) else arguments

    def _run(self, arguments: Any, config: RunnableConfig) -> tuple[str, Json]:
        return _content_and_artifact(
            self.toolset.call(self.known_as, self._named(arguments), *_context_and_interrupt(config))
        )

    async def _arun(self, arguments: Any, config: RunnableConfig) -> tuple[str, Json]:
        return _content_and_artifact(
            await self.toolset.acall(self.known_as, self._named(arguments), *_context_and_interrupt(config))
        )


def is_read_only_tool(tool: BaseTool) -> bool:
    """Tell whether this is one of a toolkit's own tools that change nothing, under whatever name."""
    return type(tool) is _LangChainTool and tool.known_as != RepairRule.name


def context_of_run(config: RunnableConfig) -> Any:
    """Return the value for the `facts` hook: LangGraph's run context, or else `configurable["context"]`."""
    if is_in_a_graph(config):
        # Imported late, so that a host without a graph never loads LangGraph.
        from langgraph.runtime import get_runtime

        if (context := getattr(get_runtime(), "context", None)) is not None:
            return context
    return config.get("configurable", {}).get("context")


def _context_and_interrupt(config: RunnableConfig) -> tuple[Any, Callable[[Json], Any] | None]:
    """Return the run's context and, inside a graph, the function that pauses to ask a person."""
    if not is_in_a_graph(config):
        return context_of_run(config), None
    from langgraph.types import interrupt

    return context_of_run(config), interrupt


def _content_and_artifact(result: ToolResult) -> tuple[str, Json]:
    """Convert a result to LangChain's form, in which a failed call raises `ToolException`."""
    if result.artifact is None:
        raise ToolException(result.text)
    return result.text, result.artifact


class WhysoToolkit(BaseToolkit):
    """Whyso's tools for LangChain, the OpenAI SDK and MCP: `WhysoToolkit(kb=PATH).get_tools()`.

    Args:
        kb: A file, a folder, a list of them, a loaded KB or a `Reasoner`.
        tools: The names of the tools to offer. By default `verify_claim`, `find_answers` and `search_vocabulary`, and
            also `weigh_claim` and `rank_options` if a model is named and the mode is not strict.
        facts: A function that takes the run's context and returns facts to trust for that call.
        prompts: The variant to use for each prompt, by the prompt's name.
        prompt_folder: A folder of your own prompt variants.
        max_tokens: About how long a result's text may be.
        **settings: Options for `Reasoner`, such as `mode`, `model` and `timeout`.

    Raises:
        WhysoError: If the KB cannot be loaded, or a tool, prompt or limit is invalid.
    """

    model_config = ConfigDict(arbitrary_types_allowed=True)

    toolset: ToolSet

    def __init__(
        self,
        kb: KbSource | Reasoner = None,
        *,
        tools: Sequence[str] | None = None,
        facts: FactsHook | None = None,
        prompts: Mapping[str, str] | None = None,
        prompt_folder: str | Path | None = None,
        max_tokens: int = DEFAULT_TOKENS,
        **settings: Any,
    ) -> None:
        reasoner = as_reasoner(kb, settings, prompts=prompts, prompt_folder=prompt_folder)
        toolset = ToolSet(
            reasoner, tools=tools, facts=facts, prompts=prompts, prompt_folder=prompt_folder, max_tokens=max_tokens
        )
        fields: dict[str, Any] = {"toolset": toolset}
        super().__init__(**fields)

    @property
    def trusted(self) -> TrustedFacts:
        """The reasoner together with the host's `facts` hook."""
        return self.toolset.trusted

    @property
    def reasoner(self) -> Reasoner:
        return self.trusted.reasoner

    def get_tools(self) -> list[BaseTool]:
        """Return the LangChain tools. Each gives the model a short text, and the whole result as its artifact."""
        return [
            _LangChainTool(
                name=each.name,
                known_as=each.name,
                description=each.description,
                args_schema=each.tool,
                toolset=self.toolset,
                response_format="content_and_artifact",
                handle_tool_error=True,
            )
            for each in self.toolset.definitions.values()
        ]

    def openai_tools(self, api: openai_sdk.Api = "chat", *, strict: bool = True) -> list[Any]:
        """Return the `tools` argument of `chat.completions.create`, or with `api="responses"` of `responses.create`.

        `strict` selects OpenAI's strict schemas. Raises `WhysoError` for another `api`, or if `repair_rule` is offered.
        """
        return openai_sdk.tool_specs(self.toolset, api, strict)

    def dispatch(self, tool_call: Any, context: Any = None) -> openai_sdk.ToolReply:
        """Run a tool call from either OpenAI API, and return the message to send back.

        `context` goes to the `facts` hook. The message's `artifact` attribute holds the whole result, and a failed
        call's message explains the failure. Raises `WhysoError` if `tool_call` is not a tool call.
        """
        call = openai_sdk.ToolCall.read(tool_call)
        return call.reply(self.toolset.call(call.name, call.arguments, context))

    async def adispatch(self, tool_call: Any, context: Any = None) -> openai_sdk.ToolReply:
        """Run a tool call as `dispatch` does, off the event loop."""
        call = openai_sdk.ToolCall.read(tool_call)
        return call.reply(await self.toolset.acall(call.name, call.arguments, context))

    def mcp_server(self) -> "Server[Any]":
        """Return an MCP SDK server with these tools, to run or mount. The `facts` hook gets the SDK's request context.

        Raises `MissingExtraError` without the `mcp` extra, and `WhysoError` if `repair_rule` is offered.
        """
        # The MCP SDK is an optional extra.
        from whyso.tools.mcp_server import make_server

        return make_server(self.toolset)
