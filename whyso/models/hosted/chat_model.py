"""A hosted model's own tool calling, behind the retries and one-line errors of its sampler."""

import asyncio
from collections.abc import Callable, Sequence
from typing import Any

from langchain_core.callbacks import AsyncCallbackManagerForLLMRun, CallbackManagerForLLMRun
from langchain_core.language_models import BaseChatModel, LanguageModelInput
from langchain_core.messages import AIMessage, BaseMessage
from langchain_core.outputs import ChatGeneration, ChatResult
from langchain_core.runnables import Runnable
from langchain_core.tools import BaseTool
from pydantic import Field

from whyso.deadline import Deadline
from whyso.errors import ModelError, UnfinishedReplyError
from whyso.models.hosted.dialects import is_cut_off
from whyso.models.hosted.sampler import HostedSampler


class HostedChatModel(BaseChatModel):
    """A LangChain chat model that forwards to the sampler's, adding its retries, deadline and key masking."""

    sampler: HostedSampler
    deadline: Deadline = Field(default_factory=Deadline)

    @property
    def _llm_type(self) -> str:
        return "whyso-hosted"

    def bind_tools(
        self, tools: Sequence[dict[str, Any] | type | Callable[..., Any] | BaseTool], **kwargs: Any
    ) -> Runnable[LanguageModelInput, AIMessage]:
        try:
            bound = self.sampler.chat_model.bind_tools(tools, **kwargs)
        except NotImplementedError:
            raise ModelError(f"{self.sampler.name} cannot call tools. Choose another model.") from None
        return self.bind(**getattr(bound, "kwargs", {}))

    def _generate(
        self,
        messages: list[BaseMessage],
        stop: list[str] | None = None,
        run_manager: CallbackManagerForLLMRun | None = None,
        **kwargs: Any,
    ) -> ChatResult:
        return self._reply(messages, self.deadline, stop=stop, **kwargs)

    async def _agenerate(
        self,
        messages: list[BaseMessage],
        stop: list[str] | None = None,
        run_manager: AsyncCallbackManagerForLLMRun | None = None,
        **kwargs: Any,
    ) -> ChatResult:
        deadline = Deadline(self.deadline.remaining())
        try:
            return await asyncio.to_thread(self._reply, messages, deadline, stop=stop, **kwargs)
        finally:
            # A cancelled call must not go on retrying.
            deadline.cancel()

    def _reply(self, messages: list[BaseMessage], deadline: Deadline, **kwargs: Any) -> ChatResult:
        message = self.sampler.run_with_retries(lambda: self.sampler.chat_model.invoke(messages, **kwargs), deadline)
        self.sampler.require_not_refused(message)
        if is_cut_off(message):
            # Half a tool call may parse, and ask something else.
            raise UnfinishedReplyError(
                f"The reply of {self.sampler.name} was cut off. Shorten the chat, or raise the model's max_tokens."
            )
        if isinstance(message.content, str):
            message.content = self.sampler.without_keys(message.content)
        return ChatResult(generations=[ChatGeneration(message=message)])
