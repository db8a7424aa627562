"""Figures as tables of text, for the terminal and the report alike."""

from collections.abc import Iterable, Mapping
from typing import NamedTuple

from whyso.evals.report.summary import Comparison, Figures, Share


class ReportTable(NamedTuple):
    title: str
    header: tuple[str, ...]
    rows: list[tuple[str, ...]]


def accuracy_table(figures: Iterable[Figures]) -> ReportTable:
    header = ("variant", "cases", "accuracy (95%)", "wrong", "abstained", "errors", "tokens", "seconds")
    rows: list[tuple[str, ...]] = [
        (
            each.variant,
            str(each.cases),
            _percent(each.accuracy, each.interval),
            *map(str, (each.wrong, each.abstained, each.errors)),
            f"{each.generated_tokens:.0f}",
            f"{each.seconds:.3f}" if each.seconds < 1 else f"{each.seconds:.1f}",
        )
        for each in figures
    ]
    return ReportTable("Accuracy, and generated tokens and seconds per case", header, rows)


def diagnosis_table(figures: Iterable[Figures]) -> ReportTable:
    """Tabulate why each variant fails: its paths, its calibration, and the stages to blame."""
    header = ("variant", "path length", "solver-closed", "never sampled", "calibration error", "failed at")
    rows: list[tuple[str, ...]] = [
        (
            each.variant,
            _optional(each.path_length, ".1f"),
            _optional(each.closed_by_solver, ".0%"),
            _optional(each.never_sampled, ".0%"),
            _optional(each.calibration_error, ".2f"),
            counts(each.failed_at),
        )
        for each in figures
    ]
    return ReportTable("Diagnosis", header, rows)


def own_table(figures: Iterable[Figures]) -> ReportTable:
    """Tabulate the counts and shares that only some methods report, such as an agent's correct calls."""
    cells = {
        each.variant: {name: _share(share) for name, share in each.shares.items()}
        | {name: str(count) for name, count in each.counts.items()}
        for each in figures
    }
    names = list(dict.fromkeys(name for own in cells.values() for name in own))
    rows = [(variant, *(own.get(name, "-") for name in names)) for variant, own in cells.items() if own]
    return ReportTable("The methods' own figures", ("variant", *names), rows)


def comparison_table(comparisons: Iterable[Comparison]) -> ReportTable:
    header = ("variant", "against", "cases", "points (95%)", "gained", "lost", "p")
    rows: list[tuple[str, ...]] = [
        (
            each.variant,
            each.baseline,
            str(each.cases),
            "{:+.1f} ({:+.0f} to {:+.0f})".format(*(100 * share for share in (each.difference, *each.interval))),
            str(len(each.gained)),
            str(len(each.lost)),
            f"{each.p_value:.2g}",
        )
        for each in comparisons
    ]
    return ReportTable("Paired differences (McNemar's exact test)", header, rows)


def tables(dataset: str, figures: Iterable[Figures], comparisons: Iterable[Comparison]) -> list[ReportTable]:
    """Return the tables of one data set, leaving out any that has no rows."""
    own = [each for each in figures if each.dataset == dataset]
    pairs = [each for each in comparisons if each.dataset == dataset]
    every = (accuracy_table(own), own_table(own), diagnosis_table(own), comparison_table(pairs))
    return [table for table in every if table.rows]


def counts(by_name: Mapping[str, int]) -> str:
    """Format counts as "name 3, other 1", or "-" if there are none."""
    return ", ".join(f"{name} {count}" for name, count in by_name.items()) or "-"


def _share(share: Share) -> str:
    return f"{share.part}/{share.whole}, {_percent(share.part / share.whole, share.interval)}" if share.whole else "-"


def _percent(share: float, interval: tuple[float, float]) -> str:
    """Format a share and its interval as "40.0% (12-77)"."""
    return f"{share:.1%} ({interval[0] * 100:.0f}-{interval[1] * 100:.0f})"


def _optional(value: float | None, spec: str) -> str:
    """Format a number, or give "-" for None."""
    return "-" if value is None else format(value, spec)
