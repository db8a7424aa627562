"""`whyso ask`: check a claim, or find what satisfies a query."""

import argparse
from typing import Any

from whyso.answers.answer import Answer
from whyso.cli import batch, options
from whyso.cli.output import plain
from whyso.errors import WhysoError
from whyso.graphs.display import render_votes
from whyso.pacs.settings import PacsSettings


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "query",
        nargs="?",
        help="a claim such as 'flies(Tweety)', a query such as 'flies(?x)', or a question in English",
    )
    parser.add_argument("--batch", metavar="FILE", help="JSON Lines with id, query, premises, context (- for stdin)")
    options.add_reasoning(parser)
    parser.add_argument("--given", action="append", default=[], metavar="STATEMENT", help="a premise (may be repeated)")
    parser.add_argument("--context", metavar="TEXT", help="English background, for abduce mode")
    parser.add_argument("--proofs", type=int, default=1, metavar="K", help="give the best K proofs")
    parser.add_argument("--limit", type=int, metavar="N", help="give at most N answers to an open query")
    parser.add_argument("--full", action="store_true", help="show every step of the proof")
    parser.add_argument("--json", action="store_true", help="print the full answer as JSON")
    options.add_prompts(parser)
    vote = parser.add_argument_group("abduce mode")
    for name, purpose in _PACS_NUMBERS.items():
        kind = float if name == "temperature" else int
        vote.add_argument(f"--{name.replace('_', '-')}", type=kind, metavar="N", help=purpose)
    vote.add_argument("--full-search", action="store_true", help="go on after the majority is certain")


_PACS_NUMBERS = {
    "samples": "how many voters there are",
    "beam_width": "how many paths are kept at each step",
    "depth": "the most thoughts in a path",
    "temperature": "how freely the model samples",
    "seed": "makes the sampling repeatable",
    "token_budget": "the most tokens to spend",
}


def _pacs_settings(arguments: argparse.Namespace) -> PacsSettings:
    chosen = {name: getattr(arguments, name) for name in (*_PACS_NUMBERS, "full_search")}
    return PacsSettings(**{name: value for name, value in chosen.items() if value is not None})


def describe(answer: Answer, *, full: bool = False) -> str:
    """Return an answer as text for the terminal, followed by its votes if PACS gave it."""
    text = answer.to_text(full=full)
    return plain(f"{text}\n\n{render_votes(answer.to_json())}" if answer.method == "pacs" else text)


def run(arguments: argparse.Namespace) -> int:
    if (arguments.query is None) == (arguments.batch is None):
        raise WhysoError("give either a query or --batch FILE, as in: whyso ask 'flies(Tweety)' --kb birds.kb")
    reasoner = options.open_reasoner(arguments)
    if arguments.mode == "abduce":
        reasoner.pacs = _pacs_settings(arguments)

    def ask(record: dict[str, Any]) -> Answer:
        return reasoner.ask(
            record["query"],
            given=arguments.given + batch.text_list(record, "premises") + batch.text_list(record, "given"),
            context=record.get("context") or arguments.context,
            proofs=arguments.proofs,
            limit=arguments.limit,
        )

    if arguments.batch is not None:
        for result in batch.results(arguments.batch, lambda record: ask(record).to_json()):
            batch.print_json(result)
    elif arguments.json:
        batch.print_json(ask({"query": arguments.query}).to_json(), indent=2)
    else:
        print(describe(ask({"query": arguments.query}), full=arguments.full))
    return 0
