"""Whyso checks a claim against a knowledge base, and shows why it holds."""

from typing import TYPE_CHECKING

from whyso.lazy import exports

if TYPE_CHECKING:
    from whyso.answers.answer import Answer
    from whyso.errors import WhysoError
    from whyso.kb.base import KnowledgeBase
    from whyso.reasoner import Reasoner

__all__ = ["Answer", "KnowledgeBase", "Reasoner", "WhysoError"]

__getattr__ = exports(
    __name__, Answer="answers.answer", KnowledgeBase="kb.base", Reasoner="reasoner", WhysoError="errors"
)
