"""A LangChain chat model over a `Sampler`, so that `create_agent` runs on the embedded model with no key."""

from collections.abc import Callable, Generator, Mapping, Sequence
from dataclasses import replace
from typing import Any
from uuid import uuid4

from langchain_core.callbacks import AsyncCallbackManagerForLLMRun, CallbackManagerForLLMRun
from langchain_core.language_models import BaseChatModel, LanguageModelInput
from langchain_core.messages import AIMessage, BaseMessage
from langchain_core.messages.tool import invalid_tool_call, tool_call
from langchain_core.outputs import ChatGeneration, ChatResult
from langchain_core.runnables import Runnable
from langchain_core.tools import BaseTool
from langchain_core.utils.function_calling import convert_to_openai_tool
from pydantic import Field

from whyso.deadline import Deadline
from whyso.errors import WhysoError
from whyso.models import tool_calls
from whyso.models.hosted.chat_model import HostedChatModel
from whyso.models.hosted.sampler import HostedSampler
from whyso.models.sampling import Model, Reply, Request, Sampler, Usage, load_sampler
from whyso.models.tool_calls import Function


class SamplerChatModel(BaseChatModel):
    """A LangChain chat model that writes with a `Sampler`. It makes one tool call at a time, held to the tool's schema.

    `SamplerChatModel()` is the embedded model. `max_tokens` and `temperature` apply to each reply.
    """

    sampler: Sampler = Field(default_factory=load_sampler)
    max_tokens: int = 256
    temperature: float = 0.0
    formats: Mapping[str, str] = Field(default_factory=dict)
    """By an argument's name, a regular expression for its texts as they stand between JSON's quotes."""

    @property
    def _llm_type(self) -> str:
        return "whyso-sampler"

    @property
    def _identifying_params(self) -> dict[str, Any]:
        return {"model": self.sampler.name, **self.model_dump(include={"max_tokens", "temperature", "formats"})}

    def bind_tools(
        self,
        tools: Sequence[dict[str, Any] | type | Callable[..., Any] | BaseTool],
        *,
        tool_choice: str | None = None,
        **kwargs: Any,
    ) -> Runnable[LanguageModelInput, AIMessage]:
        """Offer the tools. `tool_choice` is `auto`, `none`, `any` (or `required`), or a tool's name."""
        functions = [convert_to_openai_tool(tool)["function"] for tool in tools]
        choices = ["auto", "none", "any", "required", *(each["name"] for each in functions)]
        if tool_choice and tool_choice not in choices:
            raise WhysoError(f"tool_choice cannot be {tool_choice!r}. Choose from: {', '.join(choices)}.")
        return self.bind(functions=functions, tool_choice=tool_choice or "auto", **kwargs)

    def _generate(
        self,
        messages: list[BaseMessage],
        stop: list[str] | None = None,
        run_manager: CallbackManagerForLLMRun | None = None,
        **kwargs: Any,
    ) -> ChatResult:
        steps = self._steps(messages, stop or (), **kwargs)
        step = next(steps)
        while isinstance(step, Request):
            step = steps.send(*self.sampler.sample([step], Deadline()))
        return step

    async def _agenerate(
        self,
        messages: list[BaseMessage],
        stop: list[str] | None = None,
        run_manager: AsyncCallbackManagerForLLMRun | None = None,
        **kwargs: Any,
    ) -> ChatResult:
        steps = self._steps(messages, stop or (), **kwargs)
        step = next(steps)
        while isinstance(step, Request):
            step = steps.send(*await self.sampler.asample([step], Deadline()))
        return step

    def _steps(
        self,
        messages: list[BaseMessage],
        stop: Sequence[str],
        functions: Sequence[Function] = (),
        tool_choice: str = "auto",
        **_: Any,
    ) -> Generator[Request | ChatResult, Reply, None]:
        """Produce one message: yield each `Request` and be sent its reply, then yield the result.

        The sync and async paths share this generator. The model writes freely until it opens a tool call, which a
        second request completes under the schema's pattern.
        """
        request = Request(
            tool_calls.as_turns(messages, functions), max_tokens=self.max_tokens, temperature=self.temperature
        )
        message, replies = AIMessage(""), list[Reply]()
        calls = bool(functions) and tool_choice not in ("auto", "none")
        if not calls:
            may_call = bool(functions) and tool_choice == "auto"
            stops = (*stop, tool_calls.NAME_KEY) if may_call else tuple(stop)
            # A model that may not call is kept from opening a call, or it would end with no reply.
            pattern = r"[^<{`\s][^{]*" if functions and not may_call else None
            replies.append((yield replace(request, stop=stops, pattern=pattern)))
            text = replies[-1].samples[0].text
            if may_call and (opening := tool_calls.CALL_OPENING.search(text)):
                text, calls = text[: opening.start()], True
            message.content = text.strip()
        if calls:
            allowed = [each for each in functions if each["name"] == tool_choice] or functions
            prefill = f"{message.text}\n{tool_calls.CALL_START}".lstrip()
            pattern = tool_calls.call_pattern(allowed, self.formats)
            replies.append((yield replace(request, prefill=prefill, pattern=pattern)))
            _add_call(message, replies[-1].samples[0].text)
        usage = sum((reply.usage for reply in replies), Usage())
        message.usage_metadata = {
            "input_tokens": usage.prompt_tokens,
            "output_tokens": usage.generated_tokens,
            "total_tokens": usage.total,
        }
        finish = "length" if replies[-1].samples[0].cut_off else "tool_calls" if calls else "stop"
        message.response_metadata = {"model_name": self.sampler.name, "finish_reason": finish}
        yield ChatResult(generations=[ChatGeneration(message=message)])


def _add_call(message: AIMessage, text: str) -> None:
    """Attach the tool call that the model wrote to the message, as an invalid one if it does not parse."""
    call_id = f"call_{uuid4().hex[:24]}"
    if call := tool_calls.read_call(text := f"{{{tool_calls.NAME_KEY}{text}"):
        message.tool_calls = [tool_call(name=call[0], args=call[1], id=call_id)]
    else:
        message.invalid_tool_calls = [invalid_tool_call(args=text, id=call_id, error="The call is not whole JSON.")]


def load_chat_model(model: Model = None) -> BaseChatModel:
    """Return a LangChain chat model that can call tools. One that the caller built is returned as it is."""
    if isinstance(model, BaseChatModel):
        return model
    sampler = load_sampler(model)
    return HostedChatModel(sampler=sampler) if isinstance(sampler, HostedSampler) else SamplerChatModel(sampler=sampler)
