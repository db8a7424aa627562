"""`whyso rank`: rank options by how well they meet a request."""

import argparse
import sys
from typing import Any

from whyso.cli import batch, options
from whyso.cli.output import plain
from whyso.errors import WhysoError
from whyso.ranking.ranker import DEFAULT_SECONDS, Ranker


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("request", nargs="?", help='what is wanted, such as "French food, but I\'m on a budget"')
    summary = "the options to rank (may be repeated)"
    parser.add_argument("--option", action="extend", nargs="+", default=[], metavar="TEXT", help=summary)
    summary = 'what the choice must satisfy, such as "is cheap" (default: the chat model splits the request)'
    parser.add_argument("--aspect", action="extend", nargs="+", default=[], metavar="PHRASE", help=summary)
    parser.add_argument("--batch", metavar="FILE", help="JSON Lines with id, query, options, aspects (- for stdin)")
    options.add_kb(parser)
    options.add_models(parser)
    parser.add_argument("--no-second-opinion", action="store_true", help="do not ask the chat model on a close call")
    parser.add_argument("--prompt-folder", metavar="FOLDER", help="look for prompts here first")
    summary = f"seconds for each request (default: {DEFAULT_SECONDS:.0f})"
    parser.add_argument("--timeout", type=float, metavar="S", help=summary)
    parser.add_argument("--json", action="store_true", help="print the ranking and its evidence as JSON")


def run(arguments: argparse.Namespace) -> int:
    if (arguments.request is None) == (arguments.batch is None):
        raise WhysoError("give either a request or --batch FILE, as in: whyso rank 'a cold drink' --option Tea Juice")
    ranker = Ranker(
        arguments.kb,
        model=arguments.model,
        entailment=arguments.entailment,
        second_opinion=not arguments.no_second_opinion,
        timeout=arguments.timeout,
        prompt_folder=arguments.prompt_folder,
    )
    for warning in ranker.reasoner.kb.warnings:
        print(f"whyso: {plain(warning)}", file=sys.stderr)

    def rank_line(record: dict[str, Any]) -> dict[str, Any]:
        texts = batch.text_list(record, "options") or arguments.option
        return ranker.rank(record["query"], texts, batch.text_list(record, "aspects") or arguments.aspect).to_json()

    if arguments.batch is not None:
        for result in batch.results(arguments.batch, rank_line):
            batch.print_json(result)
    elif arguments.json:
        batch.print_json(ranker.rank(arguments.request, arguments.option, arguments.aspect).to_json(), indent=2)
    else:
        print(ranker.rank(arguments.request, arguments.option, arguments.aspect))
    return 0
