"""Checks an agent's tool calls before they run. `whyso.actions` makes the decision.

- `call_authorizer.py`: `CallAuthorizer`, the policy with the host's facts and log. It imports no host's library.
- `guard.py`: `ActionGuard`, which is a `CallAuthorizer` and `create_agent` middleware.
- `gate.py`: one call's way through the check, a person's approval and the tool.
- `turns.py`, `ledger.py`, `approvals.py`: the order of a turn's calls, the history, and asking a person.
- `asking.py`: the tools `try_call` and `find_rules`.
"""
