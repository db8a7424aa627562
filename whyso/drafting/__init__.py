"""Draft a KB from a document in English. `whyso.graphs.documents` runs these steps, and is the public API.

- `steps.py`, `state.py`: the steps, and what they pass on.
- `splitting.py`: cut the document into numbered sentences.
- `requests.py`, `saved_replies.py`: what the model reads, and the forms of its replies.
- `faults.py`: what the loader, the prover and `whyso check` find in a draft.
- `result.py`, `draft_file.py`: write the draft, and keep a person's work on an earlier one.
"""
