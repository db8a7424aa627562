"""A hosted model's own tool calling, behind the retries and one-line errors of its sampler."""

from collections.abc import Callable, Sequence
from typing import Any

from langchain_core.callbacks import CallbackManagerForLLMRun
from langchain_core.language_models import BaseChatModel, LanguageModelInput
from langchain_core.messages import AIMessage, BaseMessage
from langchain_core.outputs import ChatGeneration, ChatResult
from langchain_core.runnables import Runnable
from langchain_core.tools import BaseTool
from pydantic import Field

from whyso.deadline import Deadline
from whyso.errors import ModelError
from whyso.models.hosted.sampler import HostedSampler


class HostedChatModel(BaseChatModel):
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
        model = self.sampler.chat_model
        message = self.sampler.guarded(lambda: model.invoke(messages, stop=stop, **kwargs), self.deadline)
        return ChatResult(generations=[ChatGeneration(message=message)])
