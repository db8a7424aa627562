"""Whyso as tools for an agent."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from whyso.tools.agent import create_whyso_agent
    from whyso.tools.guard import AnswerGuard
    from whyso.tools.toolkit import WhysoToolkit
    from whyso.tools.trusted import fact

__all__ = ["AnswerGuard", "WhysoToolkit", "create_whyso_agent", "fact"]

_HOMES = {
    "AnswerGuard": "guard",
    "WhysoToolkit": "toolkit",
    "create_whyso_agent": "agent",
    "fact": "trusted",
}


def __getattr__(name: str) -> Any:
    """Imported on first use, so that one host does not pay for another's libraries."""
    if name not in _HOMES:
        raise AttributeError(f"module 'whyso.tools' has no attribute {name!r}")
    return getattr(import_module(f"whyso.tools.{_HOMES[name]}"), name)
