"""Draft a KB from a document in English. `whyso.graphs.documents` runs these steps, and is the public API.

- `steps.py`, `state.py`: the steps, and what they pass on.
- `blocks.py`, `splitting.py`: cut the document into sentences and passages.
- `terms.py`, `patterns.py`, `saved_replies.py`: ask the model.
- `reading.py`, `shorthand.py`, `rules.py`: read its reply as statements.
- `fidelity.py`, `findings.py`: check each sentence's logic, and then the whole draft.
- `overrides.py`, `draft.py`: attach exceptions to their rules, and write the result.
"""
