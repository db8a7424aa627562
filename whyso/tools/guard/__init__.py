"""Check an agent's reply against the KB before anyone sees it. docs/guard.md is the manual.

`guard.py` hooks into the host, and `review.py` runs the loop of draft, check and retry. One check is `inspector.py`: it
splits the draft (`splitting.py`), has a model list its statements (`reader.py`), finds the facts that each could mean
(`options.py`), and asks the prover about them (`claims.py`).
"""

from whyso.tools.guard.guard import AnswerGuard
from whyso.tools.guard.messages import REPORT_KEY, was_withheld
from whyso.tools.guard.report import Report

__all__ = ["REPORT_KEY", "AnswerGuard", "Report", "was_withheld"]
