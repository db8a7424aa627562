"""The report as one HTML file that needs no network and runs no script."""

from collections import defaultdict
from importlib.util import find_spec
from pathlib import Path

from jinja2 import Environment, FileSystemLoader, StrictUndefined

from whyso.errors import MissingExtraError
from whyso.evals.cases import Case
from whyso.evals.report.summary import comparisons, figures
from whyso.evals.report.tables import counts, tables
from whyso.evals.results import Evaluation, GradedResult
from whyso.logic.printer import visible


def why_no_plots() -> str | None:
    """Return a sentence on how to install what the report's plots need, or None if it is installed."""
    return None if find_spec("matplotlib") else str(MissingExtraError("Drawing the report's plots", "plots"))


def render_report(evaluation: Evaluation) -> str:
    """Return the HTML report of an evaluation: tables, flipped cases, and each case's reasoning.

    It also has plots if the `plots` extra is installed, and otherwise says how to get them.
    """
    measured, compared = figures(evaluation), comparisons(evaluation)
    labels = list(evaluation.variants)
    if not (no_plots := why_no_plots()):
        from whyso.evals.report.plots import plots
    sections = []
    for dataset in evaluation.datasets:
        if own := [each for each in measured if each.dataset == dataset]:
            outcomes = [outcome for label in labels for outcome in evaluation.of(label, dataset)]
            sections.append(
                {
                    "dataset": dataset,
                    "tables": tables(dataset, measured, compared),
                    "plots": {} if no_plots else plots(own, outcomes, labels),
                    "flips": [each for each in compared if each.dataset == dataset and each.gained + each.lost],
                    "dropped": {each.variant: counts(each.dropped) for each in own if each.dropped},
                }
            )
    by_case: dict[Case, list[GradedResult]] = defaultdict(list)
    for outcome in evaluation.outcomes:
        by_case[outcome.case].append(outcome)
    pages = Environment(
        loader=FileSystemLoader(Path(__file__).parent),
        autoescape=True,
        undefined=StrictUndefined,
        finalize=_readable,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    return pages.get_template("report.html").render(
        evaluation=evaluation,
        sections=sections,
        no_plots=no_plots,
        by_case=by_case,
        anchors={case.id: number for number, case in enumerate(by_case)},
    )


def _readable(value: object) -> object:
    """Escape invisible characters in a text, and lone surrogates, which JSON can hold but a UTF-8 file cannot."""
    return "\n".join(map(visible, value.split("\n"))) if isinstance(value, str) else value
