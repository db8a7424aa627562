"""Every private or undocumented name of LangChain and LangGraph that Whyso relies on.

A new release of either library may change these, so pyproject.toml bounds both and tests/tools/test_private_api.py
checks what each name does. LangGraph is imported inside functions, since a toolkit outside a graph starts faster
without it.
"""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

from langchain_core.callbacks import BaseCallbackHandler
from langchain_core.language_models import BaseChatModel
from langchain_core.runnables import Runnable, RunnableConfig
from langchain_core.runnables.config import var_child_runnable_config
from langchain_core.tools import BaseTool


def is_in_a_graph(config: RunnableConfig) -> bool:
    """Tell whether this is the config of a LangGraph node, without importing LangGraph."""
    return "checkpoint_ns" in config.get("configurable", {})


def detach_from_graph(config: RunnableConfig, run_task: Callable[..., Any] | None = None) -> None:
    """Change `config` so that a graph run with it neither streams to its parent nor saves checkpoints.

    `run_task`, if given, is called in place of each `@task`.
    """
    from langgraph._internal._constants import CONFIG_KEY_CALL, CONFIG_KEY_CHECKPOINTER, CONFIG_KEY_STREAM

    configurable = config["configurable"]
    configurable.pop(CONFIG_KEY_STREAM, None)
    if CONFIG_KEY_CHECKPOINTER in configurable:
        configurable[CONFIG_KEY_CHECKPOINTER] = None
    if run_task:
        configurable[CONFIG_KEY_CALL] = run_task


@contextmanager
def using_config(config: RunnableConfig) -> Iterator[None]:
    """Make `config` the one that runnables inherit inside the `with` block."""
    token = var_child_runnable_config.set(config)
    try:
        yield
    finally:
        var_child_runnable_config.reset(token)


def as_node_runnable(node: Any) -> Runnable[Any, Any]:
    """Wrap a function as `add_node` would, so that it still gets its `config`, `runtime` and other arguments."""
    from langgraph._internal._runnable import coerce_to_runnable

    return coerce_to_runnable(node, name=None, trace=False)


def is_chat_model(node: Any) -> bool:
    """Tell whether this is a chat model, even one wrapped by `bind_tools`, `with_retry` or `with_fallbacks`."""
    inner = isinstance(node, Runnable) and (vars(node).get("bound") or vars(node).get("runnable"))
    return isinstance(node, BaseChatModel) or bool(inner and is_chat_model(inner))


def is_stream_handler(handler: BaseCallbackHandler) -> bool:
    """Tell whether this callback feeds `astream_events`, `astream_log` or LangGraph's `messages` mode."""
    return hasattr(handler, "tap_output_iter")


def survives_model_call(message_id: str) -> bool:
    """Tell whether a chat model keeps this id on its reply. It replaces the ids that LangChain made up."""
    return message_id.startswith("lc_run-") or not message_id.startswith("lc_")


class IdKeepingChatModel(BaseChatModel):
    """A chat model that opts out of version 3 stream events, which would give its reply a new id."""

    def _should_use_protocol_streaming(self, **kwargs: Any) -> bool:
        return False


class UnvalidatedTool(BaseTool):
    """A tool whose `_run` gets its input as `arguments`, untouched by LangChain's own validation."""

    def _to_args_and_kwargs(self, tool_input: Any, tool_call_id: str | None) -> tuple[tuple[str, ...], dict[str, Any]]:
        return (), {"arguments": tool_input}
