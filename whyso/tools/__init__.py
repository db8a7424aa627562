"""Whyso as tools for an agent."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from whyso.tools.toolkit import WhysoToolkit
    from whyso.tools.trusted import fact

__all__ = ["WhysoToolkit", "fact"]

_HOMES = {
    "WhysoToolkit": "toolkit",
    "fact": "trusted",
}


def __getattr__(name: str) -> Any:
    """Imported on first use, so that one host does not pay for another's libraries."""
    if name not in _HOMES:
        raise AttributeError(f"module 'whyso.tools' has no attribute {name!r}")
    return getattr(import_module(f"whyso.tools.{_HOMES[name]}"), name)
