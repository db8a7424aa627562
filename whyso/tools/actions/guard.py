"""`ActionGuard`: checks each tool call of an agent before it runs."""

from whyso.tools.actions.checker import CallChecker


class ActionGuard(CallChecker):
    """Stops a tool call that breaks the policy."""
