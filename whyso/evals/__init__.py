"""Run cases against methods, prompt versions and models, and compare the results."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from whyso.evals.cases import Case
    from whyso.evals.loading import load_cases
    from whyso.evals.report import render_report
    from whyso.evals.runner import evaluate
    from whyso.evals.summary import comparisons, figures
    from whyso.evals.variants import Variant, grid

__all__ = ["Case", "Variant", "comparisons", "evaluate", "figures", "grid", "load_cases", "render_report"]

_HOMES = {
    "Case": "cases",
    "Variant": "variants",
    "comparisons": "summary",
    "evaluate": "runner",
    "figures": "summary",
    "grid": "variants",
    "load_cases": "loading",
    "render_report": "report",
}


def __getattr__(name: str) -> Any:
    """Imported on first use: statistics and plots take a second each."""
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_HOMES[name]}"), name)
