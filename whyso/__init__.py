"""Whyso checks a claim against a knowledge base, and shows why it holds."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from whyso.errors import WhysoError
    from whyso.kb.base import KnowledgeBase
    from whyso.prover.answer import Answer
    from whyso.reasoner import Reasoner

__all__ = ["Answer", "KnowledgeBase", "Reasoner", "WhysoError"]

_HOMES = {
    "Answer": "prover.answer",
    "KnowledgeBase": "kb.base",
    "Reasoner": "reasoner",
    "WhysoError": "errors",
}


def __getattr__(name: str) -> Any:
    """Imported on first use, so that a part of Whyso does not pay for the whole."""
    if name not in _HOMES:
        raise AttributeError(f"module 'whyso' has no attribute {name!r}")
    return getattr(import_module(f"whyso.{_HOMES[name]}"), name)
