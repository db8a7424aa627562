"""Keeps drafts from whoever listens to a run, and then gives them the reply.

The `nostream` tag silences only LangGraph's `messages` mode. `astream_events`, `astream_log` and token callbacks
ignore it, so the listeners themselves are taken out of the run's config while a draft is written and read.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, NoReturn

from langchain_core.callbacks import AsyncCallbackHandler, BaseCallbackHandler, BaseCallbackManager
from langchain_core.messages import AIMessage, AIMessageChunk, BaseMessage
from langchain_core.outputs import ChatGeneration, ChatGenerationChunk, ChatResult
from langchain_core.runnables import RunnableConfig, ensure_config
from langchain_core.runnables.config import get_callback_manager_for_config
from langchain_core.tracers.base import AsyncBaseTracer, BaseTracer

from whyso.errors import WhysoError
from whyso.tools.private_api import IdKeepingChatModel, detach_from_graph, is_stream_handler, using_config

_IGNORING_TOKENS = (BaseCallbackHandler.on_llm_new_token, AsyncCallbackHandler.on_llm_new_token)


def _listens(handler: BaseCallbackHandler) -> bool:
    """Tell whether a callback passes tokens on to a client. A tracer does not: it is the host's own record."""
    if is_stream_handler(handler):
        return True
    takes_tokens = getattr(type(handler), "on_llm_new_token", _IGNORING_TOKENS[0]) not in _IGNORING_TOKENS
    return takes_tokens and not isinstance(handler, BaseTracer | AsyncBaseTracer)


def _callbacks(*, listening: bool) -> BaseCallbackManager:
    """Return the run's callbacks with only the listeners, or only the others."""
    manager = get_callback_manager_for_config(ensure_config())
    manager.handlers = [each for each in manager.handlers if _listens(each) == listening]
    manager.inheritable_handlers = [each for each in manager.inheritable_handlers if _listens(each) == listening]
    return manager


@contextmanager
def unheard(*, allows_tasks: bool = True) -> Iterator[None]:
    """Keep whatever runs in the `with` block out of streams and checkpoints.

    Without `allows_tasks`, calling a `@task` raises `WhysoError`, since its result would be streamed and saved.
    """
    config = ensure_config()
    config["callbacks"] = _callbacks(listening=False)
    detach_from_graph(config, None if allows_tasks else _refuse_task)
    with using_config(config):
        yield


def _refuse_task(*args: Any, **kwargs: Any) -> NoReturn:
    raise WhysoError("the guarded node cannot call a @task, whose result is streamed and saved. Call the function")


def listeners() -> RunnableConfig | None:
    """Return a config whose callbacks are only the run's listeners, or None if there are none."""
    callbacks = _callbacks(listening=True)
    return {"callbacks": callbacks, "run_name": "AnswerGuard"} if callbacks.handlers else None


class Replay(IdKeepingChatModel):
    """A chat model that repeats a finished message, since streaming clients wait for a model's chunks.

    The message keeps its id, or a client would show it twice.
    """

    message: AIMessage
    cache: bool = False
    streaming: bool

    @property
    def _llm_type(self) -> str:
        return "whyso-guard"

    def _generate(self, messages: list[BaseMessage], *args: Any, **kwargs: Any) -> ChatResult:
        return ChatResult(generations=[ChatGeneration(message=self.message.model_copy())])

    def _stream(self, messages: list[BaseMessage], *args: Any, **kwargs: Any) -> Iterator[ChatGenerationChunk]:
        fields = self.message.model_dump(include=set(AIMessage.model_fields) - {"type"})
        yield ChatGenerationChunk(message=AIMessageChunk(**fields, chunk_position="last"))
