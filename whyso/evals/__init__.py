"""Run cases against methods, prompt versions and models, and compare the results."""

from typing import TYPE_CHECKING

from whyso.lazy import exports

if TYPE_CHECKING:
    from whyso.evals.cases import Case
    from whyso.evals.datasets.loading import load_cases
    from whyso.evals.methods.variants import Variant, grid
    from whyso.evals.report.page import render_report
    from whyso.evals.report.summary import comparisons, figures
    from whyso.evals.runner import evaluate

__all__ = ["Case", "Variant", "comparisons", "evaluate", "figures", "grid", "load_cases", "render_report"]

__getattr__ = exports(
    __name__,
    Case="cases",
    Variant="methods.variants",
    comparisons="report.summary",
    evaluate="runner",
    figures="report.summary",
    grid="methods.variants",
    load_cases="datasets.loading",
    render_report="report.page",
)
