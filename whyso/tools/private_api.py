"""Every private or undocumented name of LangChain and LangGraph that Whyso relies on.

A new release of either library may change these, so pyproject.toml bounds both, and tests/tools/test_private_api.py and
tests/tools/actions/test_hosts.py check what each name does. LangGraph is imported inside functions, since a toolkit
outside a graph starts faster without it.
"""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from copy import copy
from dataclasses import replace
from functools import wraps
from itertools import takewhile
from typing import Any, Literal, TypeAlias

from langchain_core.callbacks import BaseCallbackHandler
from langchain_core.language_models import BaseChatModel
from langchain_core.runnables import Runnable, RunnableConfig
from langchain_core.runnables.config import var_child_runnable_config
from langchain_core.tools import BaseTool

from whyso.errors import WhysoError

# What a tool's function is passed: values by position, and values by name.
ToolArguments: TypeAlias = tuple[tuple[Any, ...], dict[str, Any]]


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


def arguments_for(tool: BaseTool, given: dict[str, Any], call_id: str | None) -> ToolArguments:
    """Validate a call as the tool does. Returns what its function would be passed, or raises the tool's own error."""
    return tool._to_args_and_kwargs(dict(given), call_id)


def without_injected(tool: BaseTool, arguments: dict[str, Any]) -> dict[str, Any]:
    """Leave out the state, store, runtime and other values that the graph supplies in place of the model."""
    return tool._filter_injected_args(arguments)


def named_arguments(tool: BaseTool, validated: ToolArguments) -> Any:
    """Name each value that the tool's function gets from the model or from a default."""
    positional, named = validated
    if isinstance(tool, UnvalidatedTool):
        return named["arguments"]
    if positional:
        return dict(zip(tool.args, positional, strict=False))
    if not isinstance(tool.args_schema, type):
        # Without a Pydantic schema, the function or the server behind the tool fills in the defaults.
        defaults = {name: schema["default"] for name, schema in tool.args.items() if "default" in schema}
        named = defaults | named
    return without_injected(tool, named)


def with_attributes(tool: BaseTool, **attributes: Any) -> BaseTool:
    """Copy a tool, and give the copy these attributes in place of its methods."""
    other = copy(tool)
    vars(other).update(attributes)
    return other


def with_validation(tool: BaseTool, validate: Callable[[Any, str | None], ToolArguments]) -> BaseTool:
    """Copy a tool, with `validate` in place of `arguments_for`. The work is still done by the tool itself."""
    return with_attributes(tool, _to_args_and_kwargs=validate, _run=tool._run, _arun=tool._arun)


def with_listener(tool: BaseTool, listen: Callable[[Any], None]) -> BaseTool:
    """Copy a tool, so that `listen` gets what its function returns, before LangChain turns that into text."""

    @wraps(tool._run)
    def run(*args: Any, **kwargs: Any) -> Any:
        listen(value := tool._run(*args, **kwargs))
        return value

    @wraps(tool._arun)
    async def arun(*args: Any, **kwargs: Any) -> Any:
        listen(value := await tool._arun(*args, **kwargs))
        return value

    return with_attributes(tool, _run=run, _arun=arun)


class GraphTask:
    """The task in which a node runs, and the other tasks of its step."""

    def __init__(self, config: RunnableConfig) -> None:
        from langgraph._internal import _constants as keys

        self._config, self._keys, configurable = config, keys, config["configurable"]
        if (scheduler := getattr(configurable.get(keys.CONFIG_KEY_CALL), "keywords", None)) is None:
            raise WhysoError("a guarded tool node runs only inside a graph. Elsewhere, call guard.check")
        # An object that lives as long as this run of the graph.
        self.run: Any = scheduler["schedule_task"].__self__
        self.id: str = configurable[keys.CONFIG_KEY_TASK_ID]
        self.checkpointer: Any = configurable.get(keys.CONFIG_KEY_CHECKPOINTER) or None
        self.thread_id = configurable.get("thread_id")
        self.input = self.run.tasks[self.id].input
        self._futures, self._scratchpad = scheduler["futures"], configurable[keys.CONFIG_KEY_SCRATCHPAD]

    @property
    def outermost_run(self) -> Any:
        run = self.run
        while scheduler := getattr(run.config["configurable"].get(self._keys.CONFIG_KEY_CALL), "keywords", None):
            run = scheduler["schedule_task"].__self__
        return run

    def earlier_tasks(self) -> list[str]:
        """The ids of this node's tasks that the step starts before this one."""
        tasks = list(self.run.tasks.values())
        earlier = takewhile(lambda task: task.id != self.id, tasks)
        return [task.id for task in earlier if task.name == self.run.tasks[self.id].name]

    def state_of(self, task_id: str) -> Literal["running", "paused", "ended"]:
        """How far an earlier task of the step has got. A paused one runs again when the graph is resumed."""
        task = self.run.tasks[task_id]
        if any(each is task and not future.done() for future, each in (self._futures() or {}).copy().items()):
            return "running"
        pauses = (self._keys.INTERRUPT, self._keys.RESUME)
        return "paused" if all(channel in pauses for channel, _ in list(task.writes)) else "ended"

    @property
    def replies_so_far(self) -> int:
        """How many of this task's interrupts have been answered, which is the number of the one that now waits."""
        return len(self._scratchpad.resume)

    def interrupt(self, value: Any) -> tuple[int, Any]:
        """Call `interrupt`. Returns the reply, and which of this task's interrupts it answered, from 0."""
        from langgraph.types import interrupt

        number = self._scratchpad.interrupt_counter()
        numbered = {self._keys.CONFIG_KEY_SCRATCHPAD: replace(self._scratchpad, interrupt_counter=lambda: number)}
        with using_config(self._config | {"configurable": self._config["configurable"] | numbered}):
            return number, interrupt(value)
