"""`whyso chat`: talk to an agent that checks its answers against a KB."""

import argparse
import asyncio
import io
import sys
from collections.abc import Iterator
from contextlib import suppress
from typing import TYPE_CHECKING, Any

from whyso.cli import options
from whyso.cli.output import plain
from whyso.errors import LimitError, WhysoError

if TYPE_CHECKING:
    from langchain_core.messages import AnyMessage

MOST_CHARACTERS = 4_000
_WELCOME = """\
Ask about the knowledge base in your own words. /new starts afresh, and /quit or Ctrl-D ends.
Lines marked [check] come from the prover, and say what it checked. The agent's own words are not verified."""


def add_arguments(parser: argparse.ArgumentParser) -> None:
    options.add_kb(parser, required=True)
    add = parser.add_argument
    add("--mode", choices=["strict", "bridge", "abduce"], default="bridge", help="of the tools (default: bridge)")
    options.add_models(parser)
    options.add_timeout(parser)
    options.add_clock(parser)
    add("--guard", action="store_true", help="check each reply against the KB too, and withhold a refuted one")
    options.add_prompts(parser)


def run(arguments: argparse.Namespace) -> int:
    """Chat until the input ends.

    A turn that fails is reported and forgotten, and piped input then ends with status 2.
    """
    agent, is_live = _agent(arguments), sys.stdin.isatty()
    if is_live:
        print(_WELCOME)
    history: list[AnyMessage] = []
    status = 0
    # On an event loop, Ctrl-C stops a proof or a model in mid-course.
    with asyncio.Runner() as runner:
        for line in _typed() if is_live else _piped():
            if line in ("/quit", "/exit"):
                break
            try:
                history = [] if line == "/new" else runner.run(_turn(agent, history, line))
            except WhysoError as error:
                print(f"whyso: {plain(str(error))}", file=sys.stderr)
                status = 0 if is_live else 2
            except KeyboardInterrupt:
                if not is_live:
                    raise
                print("\nStopped. Ctrl-C again ends the chat.")
    return status


def _agent(arguments: argparse.Namespace) -> Any:
    """Build the agent, with a guard if one was asked for. LangChain is imported here, so that `--help` stays fast."""
    reasoner = options.open_reasoner(arguments)

    from whyso.tools.agent import PROMPT_NAMES, create_whyso_agent

    middleware, names = [], list(PROMPT_NAMES)
    if arguments.guard:
        from whyso.tools.guard import guard

        middleware.append(guard.AnswerGuard(reasoner))
        names += guard.PROMPT_NAMES
    for name in reasoner.prompts.keys() - set(names):
        raise WhysoError(f"this chat reads no prompt named {name!r}. It reads: {', '.join(names)}")
    return create_whyso_agent(reasoner, middleware=middleware)


def _typed() -> Iterator[str]:
    """Yield each line typed at the prompt, until Ctrl-D."""
    with suppress(ImportError):
        import readline  # noqa: F401 (it gives `input` line editing)
    while True:
        try:
            if line := input("\nyou> ").strip():
                yield line.encode(errors="replace").decode()
        except EOFError:
            return print()


def _piped() -> Iterator[str]:
    """Yield each line of piped input, and echo it so that the output reads as a conversation."""
    if isinstance(sys.stdin, io.TextIOWrapper):
        sys.stdin.reconfigure(encoding="utf-8-sig", errors="replace")
    for line in filter(None, map(str.strip, sys.stdin)):
        if "\0" in line:
            raise WhysoError("the input is not UTF-8 text; it may be UTF-16. Save it as UTF-8")
        print(plain(f"\nyou> {line[:MOST_CHARACTERS]}"), flush=True)
        yield line


async def _turn(agent: Any, history: "list[AnyMessage]", question: str) -> "list[AnyMessage]":
    """Ask one question and print each step as it ends. Return the history for the next turn."""
    from langchain_core.messages import HumanMessage

    from whyso.tools.agent import recent
    from whyso.tools.transcript import describe_step

    if len(question) > MOST_CHARACTERS:
        raise LimitError(f"a message may have {MOST_CHARACTERS:,} characters, not {len(question):,}. Shorten it")
    messages = [*history, HumanMessage(question)]
    start = len(messages)
    async for state in agent.astream({"messages": messages}, stream_mode="values"):
        shown, messages = len(messages), state["messages"]
        for end in range(shown, len(messages)):
            for line in describe_step(messages[start : end + 1]):
                print(plain(line), flush=True)
    if not messages[-1].text.strip() or getattr(messages[-1], "invalid_tool_calls", None):
        raise WhysoError("the model gave no reply. Ask in other words, or name another --model")
    return recent(messages)
