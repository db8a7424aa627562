"""Keeps drafts from whoever listens to a run, and then gives them the reply.

The `nostream` tag silences only LangGraph's `messages` mode. `astream_events`, `astream_log` and token callbacks
ignore it, so the listeners themselves are taken out of the run's config while a draft is written and read.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, NoReturn

from langchain_core.callbacks import AsyncCallbackHandler, BaseCallbackHandler, BaseCallbackManager
from langchain_core.language_models import BaseChatModel
from langchain_core.messages import AIMessage, AIMessageChunk, BaseMessage
from langchain_core.outputs import ChatGeneration, ChatGenerationChunk, ChatResult
from langchain_core.runnables import RunnableConfig, ensure_config
from langchain_core.runnables.config import get_callback_manager_for_config, var_child_runnable_config
from langchain_core.tracers.base import AsyncBaseTracer, BaseTracer
from langgraph._internal._constants import CONFIG_KEY_CALL, CONFIG_KEY_CHECKPOINTER, CONFIG_KEY_STREAM

from whyso.errors import WhysoError

_IGNORING_TOKENS = (BaseCallbackHandler.on_llm_new_token, AsyncCallbackHandler.on_llm_new_token)


def _listens(handler: BaseCallbackHandler) -> bool:
    """A tracer is the host's own record, and keeps seeing everything."""
    if hasattr(handler, "tap_output_iter"):
        return True
    takes_tokens = getattr(type(handler), "on_llm_new_token", _IGNORING_TOKENS[0]) not in _IGNORING_TOKENS
    return takes_tokens and not isinstance(handler, BaseTracer | AsyncBaseTracer)


def _callbacks(*, listening: bool) -> BaseCallbackManager:
    manager = get_callback_manager_for_config(ensure_config())
    manager.handlers = [each for each in manager.handlers if _listens(each) == listening]
    manager.inheritable_handlers = [each for each in manager.inheritable_handlers if _listens(each) == listening]
    return manager


@contextmanager
def unheard(*, allows_tasks: bool = True) -> Iterator[None]:
    """What runs in here is not streamed. A graph that runs in here does not stream or save its state either."""
    config = ensure_config()
    config["callbacks"] = _callbacks(listening=False)
    config["configurable"].pop(CONFIG_KEY_STREAM, None)
    if CONFIG_KEY_CHECKPOINTER in config["configurable"]:
        config["configurable"][CONFIG_KEY_CHECKPOINTER] = None
    if not allows_tasks:
        config["configurable"][CONFIG_KEY_CALL] = _refuse_task
    token = var_child_runnable_config.set(config)
    try:
        yield
    finally:
        var_child_runnable_config.reset(token)


def _refuse_task(*args: Any, **kwargs: Any) -> NoReturn:
    raise WhysoError("the guarded node cannot call a @task, whose result is streamed and saved. Call the function")


def listeners() -> RunnableConfig | None:
    """A config that reaches the listeners alone, if there are any."""
    callbacks = _callbacks(listening=True)
    return {"callbacks": callbacks, "run_name": "AnswerGuard"} if callbacks.handlers else None


class Replay(BaseChatModel):
    """Says a finished message as a model would, since streaming clients wait for a model's chunks."""

    message: AIMessage
    cache: bool = False
    streaming: bool

    @property
    def _llm_type(self) -> str:
        return "whyso-guard"

    def _should_use_protocol_streaming(self, **kwargs: Any) -> bool:
        """Version 3 events would give it a new id, and so show it twice. They take a whole message as well."""
        return False

    def _generate(self, messages: list[BaseMessage], *args: Any, **kwargs: Any) -> ChatResult:
        return ChatResult(generations=[ChatGeneration(message=self.message.model_copy())])

    def _stream(self, messages: list[BaseMessage], *args: Any, **kwargs: Any) -> Iterator[ChatGenerationChunk]:
        fields = self.message.model_dump(include=set(AIMessage.model_fields) - {"type"})
        yield ChatGenerationChunk(message=AIMessageChunk(**fields, chunk_position="last"))
