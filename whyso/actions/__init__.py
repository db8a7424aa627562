"""Decides whether a tool call may run. It uses no model and knows no host: `whyso.tools.actions` has those.

- `rules.py`: the `permit`, `forbid` and `confirm` statements that bear on one tool.
- `inputs.py`: a call's `args`, `context` and `history` as records.
- `authorizer.py`: the decision itself. `grounds.py` finds the forbids and confirms that possibly apply.
- `decision.py`, `audit.py`: the result, its JSON, and the replay of that.
- `refusal.py`: what an agent reads about it. `topics.py` finds the rules on a topic.
"""
