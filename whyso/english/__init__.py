"""Translate an English question into logic over a KB's predicates and names. Start at `translator.py`.

- `vocabulary.py`, `catalogue.py`: the KB's predicates and names.
- `text.py`, `mentions.py`, `proper_names.py`, `values.py`, `cues.py`: what a text shows without a model.
- `request.py`, `replies.py`: ask the chat model for a draft, and read its reply.
- `checks.py`, `meaning.py`, `statements.py`, `phrasing.py`: whether the draft says what the text does.
- `interpretation.py`, `naming.py`, `scopes.py`: turn the draft into a `Reading`.
"""
