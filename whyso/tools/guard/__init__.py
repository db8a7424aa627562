"""Checks an agent's reply against the KB before anyone sees it. docs/guard.md is the manual."""

from whyso.tools.guard.guard import AnswerGuard
from whyso.tools.guard.messages import REPORT_KEY, was_withheld
from whyso.tools.guard.report import Report

__all__ = ["REPORT_KEY", "AnswerGuard", "Report", "was_withheld"]
