"""The report's plots, each as an SVG image. Only this module needs the `plots` extra."""

import base64
import io
import warnings
from collections.abc import Sequence
from typing import Any

from matplotlib import rc_context
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.ticker import MaxNLocator, PercentFormatter

from whyso.evals.report.summary import Figures
from whyso.evals.results import GradedResult

_MARKERS = "osD^vP*X"
_RIGHT, _WRONG = "#0072b2", "#d55e00"
_MOST_PATHS_DRAWN = 400
_STYLE: dict[Any, Any] = {
    # A `$` in a model's name is not mathematics.
    "text.parse_math": False,
    "svg.fonttype": "none",
    "font.size": 9,
    "axes.spines.top": False,
    "axes.spines.right": False,
}


def plots(figures: Sequence[Figures], outcomes: Sequence[GradedResult], order: Sequence[str]) -> dict[str, str]:
    """Draw the plots, and return their data URLs by title. `order` gives each variant one colour in all of them."""
    with rc_context(_STYLE):
        drawn = {
            "Accuracy against cost": _cost(figures, order),
            "Calibration": _calibration(figures, order),
            "Score along each path": _paths(outcomes),
        }
        return {title: _data_url(figure) for title, figure in drawn.items() if figure}


def _canvas(across: str, up: str) -> tuple[Figure, Axes]:
    """Make an empty figure with these labels on its x and y axes."""
    figure = Figure(figsize=(4.2, 3.7), layout="constrained")
    axes = figure.subplots()
    axes.set(xlabel=across, ylabel=up)
    return figure, axes


def _look(variant: str, order: Sequence[str]) -> tuple[str, str]:
    """Return the variant's colour and marker."""
    index = order.index(variant)
    return f"C{index % 10}", _MARKERS[index % len(_MARKERS)]


def _cost(figures: Sequence[Figures], order: Sequence[str]) -> Figure:
    """Plot each variant's accuracy against the tokens, or else the seconds, that it spends on a case."""
    # The prover writes no tokens, so with it only time compares.
    by_tokens = all(each.generated_tokens for each in figures)
    figure, axes = _canvas("generated tokens per case" if by_tokens else "seconds per case", "accuracy (95%)")
    for each in figures:
        colour, marker = _look(each.variant, order)
        spread = [[max(0, each.accuracy - each.interval[0])], [max(0, each.interval[1] - each.accuracy)]]
        cost = each.generated_tokens if by_tokens else each.seconds
        axes.errorbar(cost, each.accuracy, spread, color=colour, fmt=marker, capsize=3, label=each.variant)
    axes.set(xlim=(0, None), ylim=(0, 1.03))
    axes.yaxis.set_major_formatter(PercentFormatter(1))
    figure.legend(loc="outside lower center", frameon=False, ncols=2 if len(max(order, key=len)) < 24 else 1)
    return figure


def _calibration(figures: Sequence[Figures], order: Sequence[str]) -> Figure | None:
    """Plot how often answers were right against their scores. None if no answer has a score."""
    if not (scored := [each for each in figures if each.calibration]):
        return None
    figure, axes = _canvas("score (marker area: share of answers)", "share right")
    axes.plot([0, 1], [0, 1], color="grey", linestyle=":")
    handles = []
    for each in scored:
        colour, marker = _look(each.variant, order)
        scores, accuracies = [b.score for b in each.calibration], [b.accuracy for b in each.calibration]
        areas = [8 + 200 * b.answers / each.cases for b in each.calibration]
        axes.plot(scores, accuracies, color=colour, linewidth=0.8)
        axes.scatter(scores, accuracies, areas, color=colour, marker=marker, alpha=0.7, clip_on=False)
        handles.append(Line2D([], [], color=colour, marker=marker, label=each.variant))
    lowest = min(0.5, *(each.calibration[0].score for each in scored))
    axes.set(xlim=(lowest - 0.03, 1.03), ylim=(0, 1.03))
    axes.yaxis.set_major_formatter(PercentFormatter(1))
    figure.legend(handles=handles, loc="outside lower center", frameon=False)
    return figure


def _paths(outcomes: Sequence[GradedResult]) -> Figure | None:
    """Plot how the model-count score changes along PACS paths. None if there are no paths."""
    paths = [(each, path) for each in outcomes for path in each.result.attempt.paths if len(path.scores) > 1]
    if not paths:
        return None
    figure, axes = _canvas("thoughts", "change in log₂ of the model-count score")
    for outcome, path in paths[:: 1 + len(paths) // _MOST_PATHS_DRAWN]:
        colour = _RIGHT if outcome.agrees(path.side) else _WRONG
        axes.plot([score - path.scores[0] for score in path.scores], color=colour, alpha=0.3, linewidth=1)
    axes.xaxis.set_major_locator(MaxNLocator(integer=True))
    handles = [
        Line2D([], [], color=_RIGHT, label="PACS path to the right answer"),
        Line2D([], [], color=_WRONG, label="PACS path to the wrong answer"),
    ]
    figure.legend(handles=handles, loc="outside lower center", frameon=False)
    return figure


def _data_url(figure: Figure) -> str:
    image = io.BytesIO()
    with warnings.catch_warnings():
        # The tables beside the plot show a name in any script.
        warnings.filterwarnings("ignore", "Glyph .* missing from font")
        figure.savefig(image, format="svg", metadata={"Date": None})
    return f"data:image/svg+xml;base64,{base64.b64encode(image.getvalue()).decode()}"
