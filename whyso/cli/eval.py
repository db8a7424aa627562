"""`whyso eval`: compare methods, prompt versions and models on labelled cases."""

import argparse
import json
import math
import sys
from collections import defaultdict
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, get_args

from rich import box
from rich.console import Console
from rich.progress import MofNCompleteColumn, Progress
from rich.table import Column, Table

from whyso.cli.options import add_clock, add_kb
from whyso.cli.output import plain
from whyso.errors import WhysoError
from whyso.evals.cases import Case, Split, digest
from whyso.evals.datasets.loading import load_cases, to_json_lines
from whyso.evals.methods.variants import METHODS, REASONER_PROMPTS, grid
from whyso.evals.report.page import render_report, why_no_plots
from whyso.evals.report.summary import comparisons, figures, to_json
from whyso.evals.report.tables import tables
from whyso.evals.results import Evaluation
from whyso.evals.runner import evaluate
from whyso.logic.detect import looks_like_logic
from whyso.logic.printer import visible
from whyso.storage import cache_folder, write_atomically

_FLIPS_SHOWN = 8


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add(
        "cases",
        nargs="+",
        type=Path,
        metavar="CASES",
        help="JSON Lines, CSV, a published data set, or folio-english:FILE",
    )
    add_kb(parser)
    add("--document", type=Path, metavar="FILE", help="the policy's text, for the method policy-in-prompt")
    add_clock(parser)

    add = parser.add_argument_group("variants (repeat an option to compare its values)").add_argument
    add(
        "--method",
        action="append",
        metavar="NAME",
        help=f"{', '.join(METHODS)}; self-consistency@K votes K times (default: llm-th for logic or a KB, else pacs)",
    )
    add("--model", action="append", default=[], metavar="NAME", help="provider:model or local:REPO_OR_FOLDER")
    add("--prompt", action="append", default=[], metavar="NAME=VERSION", help="such as thought=v2")
    add("--set", action="append", default=[], metavar="SETTING=VALUE", help="of PACS, such as beam_width=2")
    add("--entailment", metavar="NAME", help="the one model that bridges for llm-th, if it is not --model")
    add("--prompt-folder", type=Path, metavar="FOLDER", help="your own prompt files")

    add = parser.add_argument_group("cases").add_argument
    add("--limit", type=int, metavar="N", help="only the first N cases of each data set")
    add("--unknown-is-false", action="store_true", help="count `unknown` as right where false is expected")
    add("--abductive", action="store_true", help="reword FOLIO so that a commonsense link is missing")
    add("--split", choices=get_args(Split), default="reported", help="of published data (default: reported)")
    add("--seed", type=int, default=0, help="for sampling, and for converting published data")
    add("--save-cases", type=Path, metavar="FILE", help="write the cases as JSON Lines, and run nothing")

    add = parser.add_argument_group("the run").add_argument
    add("--run", type=Path, metavar="FOLDER", help="keeps results and samples (default: in Whyso's cache)")
    add("--concurrency", type=int, default=8, metavar="N", help="cases at a time (default: 8)")
    add("--timeout", type=float, default=600, metavar="S", help="for one case (default: 600)")
    add("--time-limit", type=float, default=math.inf, metavar="S", help="start no case after this long")

    add = parser.add_argument_group("output").add_argument
    add(
        "--report",
        type=Path,
        metavar="FILE.html",
        help="with each case's reasoning, and plots (an extra)",
    )
    add("--json", action="store_true", help="print JSON instead of tables")
    add("--min-accuracy", type=float, metavar="SHARE", help="exit with 1 if any variant is below, such as 0.9")


def run(arguments: argparse.Namespace) -> int:

    _check_arguments(arguments)
    cases = load_cases(
        *arguments.cases,
        limit=arguments.limit,
        abductive=arguments.abductive,
        split=arguments.split,
        seed=arguments.seed,
    )
    if arguments.save_cases:
        _write(arguments.save_cases, to_json_lines(cases))
        return 0
    variants = grid(
        arguments.method or [_default_method(cases, arguments)],
        models=arguments.model,
        prompts=_values_by_name(arguments.prompt, "--prompt", str),
        settings=_values_by_name(arguments.set, "--set", json.loads),
        prompt_folder=arguments.prompt_folder,
        seed=arguments.seed,
    )
    paths = sorted(str(path.resolve()) for path in arguments.cases)
    folder = arguments.run or cache_folder() / "evals" / digest(paths)
    print(plain(f"The run is kept in {folder}. The same command continues it."), file=sys.stderr)
    with _progress() as progress:
        evaluation = evaluate(
            cases,
            variants,
            run=folder,
            kb=arguments.kb,
            document=arguments.document,
            today=arguments.today,
            now=arguments.now,
            timezone=arguments.timezone,
            entailment=arguments.entailment,
            concurrency=arguments.concurrency,
            timeout=arguments.timeout,
            time_limit=arguments.time_limit,
            unknown_is_false=arguments.unknown_is_false,
            progress=progress,
        )
    return _print_results(evaluation, arguments)


def _check_arguments(arguments: argparse.Namespace) -> None:
    """Validate the output options before the run, so that hours of work do not end in a mistyped path."""
    if arguments.min_accuracy is not None and not 0 <= arguments.min_accuracy <= 1:
        raise WhysoError(f"--min-accuracy is a share from 0 to 1, such as 0.9, not {arguments.min_accuracy:g}.")
    if arguments.report and arguments.report.suffix.lower() not in (".html", ".htm"):
        raise WhysoError(f"--report writes HTML. Give it a name that ends in .html, not {arguments.report}.")
    if arguments.report and not arguments.report.parent.is_dir():
        raise WhysoError(f"There is no folder {arguments.report.parent} for the report. Create it first.")
    if arguments.save_cases and arguments.save_cases.exists():
        raise WhysoError(f"{arguments.save_cases} exists. Give --save-cases a new name.")


def _default_method(cases: list[Case], arguments: argparse.Namespace) -> str:
    """Choose `pacs` if the cases or options need a vote, or else `llm-th`."""

    # The prover reads an English query in a KB's words, and leaves a context unread.
    needs_a_vote = any(case.context or not (arguments.kb or looks_like_logic(case.query)) for case in cases)
    varies_pacs = arguments.set or any(each.partition("=")[0] not in REASONER_PROMPTS for each in arguments.prompt)
    return "pacs" if needs_a_vote or varies_pacs or arguments.abductive else "llm-th"


def _values_by_name(options: list[str], flag: str, read: Callable[[str], Any]) -> dict[str, list[Any]]:
    """Group repeated NAME=VALUE options by name, parsing each value with `read`."""
    values = defaultdict(list)
    for option in options:
        try:
            name, value = option.split("=", 1)
            values[name].append(read(value))
        except ValueError as error:
            example = "thought=v2" if flag == "--prompt" else "depth=2 or full_search=true"
            raise WhysoError(f"{flag} takes a name and a value, such as {example}, not {option!r}.") from error
    return values


@contextmanager
def _progress() -> Iterator[Callable[[int, int], None]]:
    """Provide a callback that shows progress: a bar on a terminal, or else a line for each tenth."""

    console = Console(stderr=True)
    columns = (*Progress.get_default_columns(), MofNCompleteColumn())
    with Progress(*columns, console=console, transient=True, disable=not console.is_terminal) as bar:
        task = bar.add_task("Evaluating", visible=False)
        last_tenth = -1

        def show(done: int, total: int) -> None:
            nonlocal last_tenth
            bar.update(task, completed=done, total=total, visible=True)
            # A CI log cannot redraw a bar.
            if not console.is_terminal and last_tenth < (last_tenth := 10 * done // total):
                print(f"{done}/{total} done", file=sys.stderr)

        yield show


def _print_results(evaluation: Evaluation, arguments: argparse.Namespace) -> int:
    """Print the results and write the report. Returns 1 if `--min-accuracy` is not met, or else 0."""

    if arguments.json:
        print(json.dumps(to_json(evaluation)))
    else:
        _print_tables(evaluation)
    if arguments.report:
        _write(arguments.report, render_report(evaluation))
        if no_plots := why_no_plots():
            print(no_plots, file=sys.stderr)
    notes = [f"{evaluation.not_run} pairs of case and variant have not been run."] if evaluation.not_run else []
    errors = [each for each in evaluation.outcomes if each.result.attempt.verdict == "error"]
    notes += [f"The first of {len(errors)} errors, in {each.case.id}: {each.reasoning}" for each in errors[:1]]
    below = [
        f"{each.variant} on {each.dataset}: accuracy {each.accuracy:.4g} is below {arguments.min_accuracy:g}."
        for each in figures(evaluation)
        if each.accuracy < (arguments.min_accuracy or 0)
    ]
    for note in notes + _misses(evaluation) + below:
        print(plain(note), file=sys.stderr)
    return int(arguments.min_accuracy is not None and bool(below or evaluation.not_run))


def _misses(evaluation: Evaluation) -> list[str]:
    """List the first few cases that each variant did not get right, with what was expected and what was given."""
    lines = []
    for variant in evaluation.variants:
        missed = [each for each in evaluation.of(variant) if not each.is_right]
        lines += [f"{variant} missed {each.case.id}: {each.mismatch}." for each in missed[:_FLIPS_SHOWN]]
        if more := len(missed[_FLIPS_SHOWN:]):
            lines.append(f"{variant} missed {more} more. --report shows them all.")
    return list(map(visible, lines))


def _print_tables(evaluation: Evaluation) -> None:
    """Print each data set's tables, and the cases that each variant gained or lost against the first."""

    console = Console(markup=False, highlight=False, emoji=False, width=None if sys.stdout.isatty() else 160)
    measured = figures(evaluation)
    compared = [each for each in comparisons(evaluation) if each.baseline == next(iter(evaluation.variants))]
    for dataset in evaluation.datasets:
        for table in tables(dataset, measured, compared):
            drawn = Table(*(Column(name, overflow="fold") for name in table.header), box=box.SIMPLE_HEAD)
            for row in table.rows:
                drawn.add_row(*map(plain, row))
            console.print(plain(f"{dataset}: {table.title}"), style="bold")
            console.print(drawn)
        for pair in (each for each in compared if each.dataset == dataset):
            for change, names in (("gained", pair.gained), ("lost", pair.lost)):
                more = f" and {len(names) - _FLIPS_SHOWN} more" if len(names) > _FLIPS_SHOWN else ""
                if names:
                    console.print(plain(f"{pair.variant} {change}: {', '.join(names[:_FLIPS_SHOWN])}{more}\n"))


def _write(path: Path, text: str) -> None:
    try:
        write_atomically(path, text.encode(errors="replace"))
    except OSError as error:
        raise WhysoError(f"Cannot write {path}: {error.strerror}. Name another file.") from error
