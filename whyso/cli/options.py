"""Options that several commands share, and the reasoner that they describe."""

import argparse
import json
import sys
from datetime import date, datetime

from whyso.cli.batch import read_input
from whyso.cli.output import plain
from whyso.errors import WhysoError
from whyso.kb.sql.database import as_source
from whyso.logic.tokens import plain_value
from whyso.reasoner import Reasoner
from whyso.storage import Json


def _day(text: str) -> date:
    """Parse an option's value as an ISO date."""
    try:
        return date.fromisoformat(text)
    except ValueError:
        raise argparse.ArgumentTypeError(f"{text!r} is not a date. Write it as 2027-01-31") from None


def add_kb(parser: argparse._ActionsContainer, *, required: bool = False) -> None:
    summary = "a .kb, table, Prolog or RDF file, a folder of them, or a database's URL (may be repeated)"
    parser.add_argument(
        "--kb", action="append", type=as_source, default=[], required=required, metavar="PATH", help=summary
    )


def add_timeout(parser: argparse.ArgumentParser) -> None:
    summary = "seconds for each question (default: 60, or 900 in abduce mode)"
    parser.add_argument("--timeout", type=float, metavar="S", help=summary)


def add_clock(parser: argparse.ArgumentParser) -> None:
    """Add `--today`, `--now` and `--timezone`."""
    parser.add_argument("--today", type=_day, metavar="DATE", help="the date that `today` stands for")
    parser.add_argument(
        "--now", type=_time, metavar="TIME", help="the time that `now()` stands for, such as 2027-01-31T15:00"
    )
    parser.add_argument(
        "--timezone", metavar="ZONE", help="the zone of times that have no offset, such as Europe/London"
    )


def _time(text: str) -> datetime:
    if not isinstance(time := plain_value(text), datetime):
        raise argparse.ArgumentTypeError(
            f"{text!r} is not a time. Write it as 2027-01-31T15:00, with an offset if you like"
        )
    return time


def add_context(parser: argparse._ActionsContainer) -> None:
    summary = 'what rules read as `context`: a JSON object, such as {"user": "ann"}, or a file that holds one'
    parser.add_argument("--context", type=_json_object, metavar="JSON", help=summary)


def _json_object(text: str) -> Json:
    try:
        value = json.loads(text if text.lstrip().startswith("{") else read_input(text))
    except (ValueError, WhysoError) as error:
        raise argparse.ArgumentTypeError(f'{error}. Write a JSON object, such as {{"user": "ann"}}') from None
    if not isinstance(value, dict):
        raise argparse.ArgumentTypeError(f'{text} must hold a JSON object, such as {{"user": "ann"}}')
    return value


def add_model(parser: argparse._ActionsContainer) -> None:
    summary = "provider:model or local:REPO_OR_FOLDER (default: on this machine)"
    parser.add_argument("--model", metavar="NAME", help=summary)


def add_models(parser: argparse.ArgumentParser) -> None:
    """Add `--model` and `--entailment`."""
    add_model(parser)
    parser.add_argument("--entailment", metavar="NAME", help="the model that bridges, if it is not --model")


def _prompt_choice(text: str) -> tuple[str, str]:
    """Parse an option's value as NAME=VERSION."""
    name, _, version = text.partition("=")
    if not (name and version):
        raise argparse.ArgumentTypeError(f"write a name and a version, such as thought=v2, not {text!r}")
    return name, version


def add_prompts(parser: argparse.ArgumentParser) -> None:
    """Add `--prompt` and `--prompt-folder`. `dict(arguments.prompt)` then maps each name to its version."""
    summary = "use this version of a prompt (may be repeated)"
    parser.add_argument(
        "--prompt", action="append", default=[], type=_prompt_choice, metavar="NAME=VERSION", help=summary
    )
    parser.add_argument("--prompt-folder", metavar="FOLDER", help="look for prompts here first")


def add_reasoning(parser: argparse.ArgumentParser) -> None:
    """Add the options that describe a reasoner: its KB, mode, models, timeout and date."""
    add_kb(parser)
    summary = "the last stage to try (default: bridge)"
    parser.add_argument("--mode", choices=["strict", "bridge", "abduce"], default="bridge", help=summary)
    add_models(parser)
    add_timeout(parser)
    add_clock(parser)


def open_reasoner(arguments: argparse.Namespace) -> Reasoner:
    """Build the reasoner that the parsed options describe, and print the KB's warnings."""
    names = ("mode", "model", "entailment", "timeout", "today", "now", "timezone", "prompt_folder")
    settings = {name: value for name, value in vars(arguments).items() if name in names}
    reasoner = Reasoner(arguments.kb, prompts=dict(getattr(arguments, "prompt", ())), **settings)
    for warning in reasoner.kb.warnings:
        print(f"whyso: {plain(warning)}", file=sys.stderr)
    return reasoner
