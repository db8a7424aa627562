"""Whyso as tools for an agent."""

from typing import TYPE_CHECKING

from whyso.lazy import exports

if TYPE_CHECKING:
    from whyso.tools.agent import create_whyso_agent
    from whyso.tools.guard import AnswerGuard
    from whyso.tools.toolkit import WhysoToolkit
    from whyso.tools.trusted import fact

__all__ = ["AnswerGuard", "WhysoToolkit", "create_whyso_agent", "fact"]

__getattr__ = exports(__name__, AnswerGuard="guard", WhysoToolkit="toolkit", create_whyso_agent="agent", fact="trusted")
