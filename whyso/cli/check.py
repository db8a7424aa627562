"""`whyso check`: find conflicts, holes and typos in a KB, and test its answers."""

import argparse

from whyso.checking import DEFAULT_SECONDS, check
from whyso.cli import batch, options
from whyso.cli.output import plain


def add_arguments(parser: argparse.ArgumentParser) -> None:
    options.add_kb(parser, required=True)
    summary = "JSON Lines with query, expected and optionally premises and bindings"
    parser.add_argument("--expected", metavar="FILE", help=summary)
    summary = "a predicate whose facts arrive as premises (may be repeated)"
    parser.add_argument("--input", action="append", default=[], metavar="PREDICATE", help=summary)
    summary = "a predicate that some rule must conclude (may be repeated)"
    parser.add_argument("--decision", action="append", default=[], metavar="PREDICATE", help=summary)
    summary = "JSON with the tools' schemas, as OpenAI, Anthropic or MCP lists them"
    parser.add_argument("--tools", metavar="FILE", help=summary)
    options.add_clock(parser)
    summary = f"seconds for the whole check, after loading (default: {DEFAULT_SECONDS:.0f})"
    parser.add_argument("--timeout", type=float, metavar="S", help=summary)
    parser.add_argument("--fail-on-notes", action="store_true", help="exit with 1 on a note too")
    parser.add_argument("--json", action="store_true", help="print the report as JSON")


def run(arguments: argparse.Namespace) -> int:
    report = check(
        arguments.kb,
        expected=arguments.expected,
        inputs=arguments.input,
        decisions=arguments.decision,
        tools=arguments.tools,
        today=arguments.today,
        now=arguments.now,
        timezone=arguments.timezone,
        timeout=arguments.timeout,
    )
    if arguments.json:
        batch.print_json(report.to_json(), indent=2)
    else:
        print(plain(str(report)))
    return 0 if report.passed and not (arguments.fail_on_notes and report.notes) else 1
