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
from whyso.tools.bounds import DEFAULT_TOKENS
from whyso.tools.toolset import Result, ToolSet
from whyso.tools.trusted import FactsHook, TrustedFacts

if TYPE_CHECKING:
    from mcp.server import Server


class _Tool(BaseTool):
    toolset: ToolSet = Field(exclude=True, repr=False)
    # Apart from `name`, which a host with two KBs will change.
    known_as: str

    def _to_args_and_kwargs(self, tool_input: Any, tool_call_id: str | None) -> tuple[tuple[str, ...], dict[str, Any]]:
        """The tool set checks the arguments, so that a mistake reads the same under every host."""
        first = next(iter(self.toolset.definitions[self.known_as].call.model_fields))
        return (), {"arguments": {first: tool_input} if isinstance(tool_input, str) else tool_input}

    def _run(self, arguments: Any, config: RunnableConfig) -> tuple[str, Json]:
        return _content_and_artifact(self.toolset.call(self.known_as, arguments, *_from_the_run(config)))

    async def _arun(self, arguments: Any, config: RunnableConfig) -> tuple[str, Json]:
        return _content_and_artifact(await self.toolset.acall(self.known_as, arguments, *_from_the_run(config)))


def _is_in_a_graph(config: RunnableConfig) -> bool:
    """Outside one there is no need to import LangGraph."""
    return "checkpoint_ns" in config.get("configurable", {})


def context_of_run(config: RunnableConfig) -> Any:
    """What the `facts` hook is called with."""
    if _is_in_a_graph(config):
        from langgraph.runtime import get_runtime

        if (context := getattr(get_runtime(), "context", None)) is not None:
            return context
    return config.get("configurable", {}).get("context")


def _from_the_run(config: RunnableConfig) -> tuple[Any, Callable[[Json], Any] | None]:
    """The run's context, and a way to ask a person."""
    if not _is_in_a_graph(config):
        return context_of_run(config), None
    from langgraph.types import interrupt

    return context_of_run(config), interrupt


def _content_and_artifact(result: Result) -> tuple[str, Json]:
    if result.artifact is None:
        raise ToolException(result.text)
    return result.text, result.artifact


class WhysoToolkit(BaseToolkit):
    """`WhysoToolkit(kb=PATH).get_tools()`. docs/agents.md describes the options; the others are `Reasoner`'s."""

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
        return self.toolset.trusted

    @property
    def reasoner(self) -> Reasoner:
        return self.trusted.reasoner

    def get_tools(self) -> list[BaseTool]:
        return [
            _Tool(
                name=each.name,
                known_as=each.name,
                description=each.description,
                args_schema=each.call,
                toolset=self.toolset,
                response_format="content_and_artifact",
                handle_tool_error=True,
            )
            for each in self.toolset.definitions.values()
        ]

    def openai_tools(self, api: openai_sdk.Api = "chat", *, strict: bool = True) -> list[Any]:
        """The `tools` argument of `chat.completions.create`, or of `responses.create`."""
        return openai_sdk.definitions(self.toolset, api, strict)

    def dispatch(self, tool_call: Any, context: Any = None) -> openai_sdk.ToolReply:
        """Runs a tool call from either OpenAI API, and gives the message to send back."""
        call = openai_sdk.ToolCall.read(tool_call)
        return call.reply(self.toolset.call(call.name, call.arguments, context))

    async def adispatch(self, tool_call: Any, context: Any = None) -> openai_sdk.ToolReply:
        call = openai_sdk.ToolCall.read(tool_call)
        return call.reply(await self.toolset.acall(call.name, call.arguments, context))

    def mcp_server(self) -> "Server[Any]":
        """The official SDK's server, to run or mount as you like. The hook's context is the SDK's request context."""
        from whyso.tools.mcp_server import make_server

        return make_server(self.toolset)
