"""`whyso replay`: show what a policy would have blocked in recorded conversations."""

import argparse

from whyso.cli import batch, options
from whyso.errors import WhysoError
from whyso.tools.actions.call_authorizer import CallAuthorizer
from whyso.tools.conversations import read_conversations
from whyso.tools.replay import replay


def add_arguments(parser: argparse.ArgumentParser) -> None:
    summary = "JSON or JSON Lines with OpenAI-style or LangChain messages, or - for standard input"
    parser.add_argument("conversations", metavar="CONVERSATIONS", help=summary)
    options.add_kb(parser, required=True)
    summary = "another policy and its records, in place of --kb: show each decision that it alters (may be repeated)"
    parser.add_argument("--against", action="append", metavar="PATH", help=summary)
    options.add_context(parser)
    options.add_clock(parser)
    summary = "a result that starts with this text is a failure, such as Error"
    parser.add_argument("--failure-prefix", metavar="TEXT", help=summary)
    summary = (
        "exit with 1 if a call is blocked, needs confirmation or is changed, or a rule is unused (may be repeated)"
    )
    choices = ["blocked", "confirm", "changed", "unused"]
    parser.add_argument("--fail-on", action="append", default=[], choices=choices, help=summary)
    parser.add_argument("--json", action="store_true", help="print the report as JSON, with every call")


def run(arguments: argparse.Namespace) -> int:
    if "changed" in arguments.fail_on and not arguments.against:
        raise WhysoError("--fail-on changed needs another policy. Name it with --against")
    conversations = read_conversations(batch.read_input(arguments.conversations), arguments.conversations)

    def guard(paths: list[str]) -> CallAuthorizer:
        return CallAuthorizer(
            options.open_reasoner(argparse.Namespace(**vars(arguments) | {"kb": paths, "mode": "strict"}))
        )

    report = replay(
        conversations,
        guard(arguments.kb),
        against=arguments.against and guard(arguments.against),
        context=arguments.context,
        failure_prefix=arguments.failure_prefix,
    )
    if arguments.json:
        batch.print_json(report.to_json(), indent=2)
    else:
        print(report)
    found = {
        "blocked": report.verdicts["blocked"],
        "confirm": report.verdicts["needs confirmation"],
        "changed": report.changed,
        "unused": report.never_applied,
    }
    return 1 if any(found[each] for each in arguments.fail_on) else 0
