"""Run cases against methods, prompt versions and models, and compare the results."""

from typing import TYPE_CHECKING

from whyso.lazy import exports

if TYPE_CHECKING:
    from whyso.evals.cases import Case
    from whyso.evals.loading import load_cases
    from whyso.evals.report import render_report
    from whyso.evals.runner import evaluate
    from whyso.evals.summary import comparisons, figures
    from whyso.evals.variants import Variant, grid

__all__ = ["Case", "Variant", "comparisons", "evaluate", "figures", "grid", "load_cases", "render_report"]

__getattr__ = exports(
    __name__,
    Case="cases",
    Variant="variants",
    comparisons="summary",
    evaluate="runner",
    figures="summary",
    grid="variants",
    load_cases="loading",
    render_report="report",
)
