"""Checks an agent's tool calls before they run.

- `checker.py`: `CallChecker`, the policy with the host's facts. It imports no host's library.
- `guard.py`: `ActionGuard`, which is a `CallChecker` and `create_agent` middleware.
"""
