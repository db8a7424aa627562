"""The `whyso` command. Each subcommand is a module with `add_arguments` and `run`, imported only if called."""

import argparse
import gc
import io
import os
import sys
from collections.abc import Sequence
from importlib import import_module

from whyso.cli.output import plain
from whyso.errors import WhysoError

_INTERRUPTED = 130
_OBJECTS_BETWEEN_COLLECTIONS = 500_000
COMMANDS = {
    "ask": ("ask", "check a claim, or find what satisfies a query"),
    "rank": ("rank", "rank options by how well they meet a request"),
    "repair": ("repair", "accept or reject a rule that a model assumed"),
    "check": ("check", "find conflicts and typos in a KB, and test its answers"),
    "replay": ("replay", "show what a policy would have blocked in recorded conversations"),
    "audit": ("audit", "re-check a saved answer against a KB"),
    "import": ("import_", "write a document, table, Prolog or RDF file as .kb text"),
    "review": ("review", "approve a draft statement by statement, with examples of what each decides"),
    "chat": ("chat", "talk to an agent that checks its claims against a KB"),
    "mcp": ("mcp", "serve the tools to an MCP host, or guard another MCP server"),
    "eval": ("eval", "compare methods, prompts and models on your cases"),
    "prompts": ("prompts", "list, show, compare and copy out prompts"),
    "demo": ("demo", "ask four questions of a small bundled KB"),
}


def _help_layout(prog: str) -> argparse.HelpFormatter:
    """Format help at a fixed width, which spares every run the import that measures the terminal."""
    return argparse.HelpFormatter(prog, width=100)


def _discard_output() -> None:
    """Point standard output at the null device. Otherwise Python would retry the failed write on exit, and complain."""
    os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())


def program() -> int:
    """Run `main` as the whole process, with the garbage collector tuned for it and a quick exit."""
    # Loading makes millions of objects and no garbage, so frequent collections would only rescan them.
    # The collector stays on, because `mcp` and `chat` run for days. The library never touches it.
    gc.set_threshold(_OBJECTS_BETWEEN_COLLECTIONS)
    status = main()
    if status == _INTERRUPTED:
        # Python would wait for the threads that still have a request open.
        sys.stdout.flush()
        os._exit(status)
    gc.freeze()
    return status


def main(argv: Sequence[str] | None = None) -> int:
    """Run the subcommand that `argv` names, and return its exit status.

    An error is printed as one line, with status 2.
    """
    if isinstance(sys.stdout, io.TextIOWrapper):
        # A name in a script that the terminal lacks should not cost the whole answer.
        sys.stdout.reconfigure(errors="backslashreplace")
    words = list(sys.argv[1:] if argv is None else argv)
    purpose = "Check a claim against a knowledge base."
    parser = argparse.ArgumentParser(prog="whyso", description=purpose, formatter_class=_help_layout)
    commands = parser.add_subparsers(required=True, metavar="COMMAND")
    called = words[0] if words and words[0] in COMMANDS else None
    if not called:
        from importlib.metadata import version

        parser.add_argument("--version", action="version", version=f"whyso {version('whyso')}")
    for name, (module_name, summary) in COMMANDS.items():
        if called in (name, None):
            sentence = f"{summary[0].upper()}{summary[1:]}."
            command = commands.add_parser(name, help=summary, description=sentence, formatter_class=_help_layout)
        if called == name:
            module = import_module(f"whyso.cli.{module_name}")
            module.add_arguments(command)
    arguments = parser.parse_args(words)
    try:
        status: int = module.run(arguments)
        sys.stdout.flush()
    except WhysoError as error:
        print(f"whyso: {plain(str(error))}", file=sys.stderr)
        return 2
    except BrokenPipeError:
        # The reader has gone, as in `whyso ask ... | head`.
        _discard_output()
        return 141
    except OSError as error:
        cause = f"cannot use {error.filename or 'the output'}: {error.strerror or error}"
        print(f"whyso: {plain(cause)}. Check the path, its permissions and the free space", file=sys.stderr)
        try:
            sys.stdout.flush()
        except OSError:
            _discard_output()
        return 2
    except KeyboardInterrupt:
        return _INTERRUPTED
    return status
