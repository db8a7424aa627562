"""Translate text into logic over a KB's predicates and names.

- `vocabulary.py`, `catalogue.py`, `mentions.py`, `table_fields.py`: what the KB has. `listing.py` shows it to a model.
- `translator.py`: ask a model for structured logic, and send faults back. `grammar.py` holds the embedded model.
- `resolving.py`, `namesakes.py`: check the model's logic against the parser, the KB's types and its names.
- `phrasing.py`, `faithfulness.py`: put the logic into words, and have a model compare those with the text.
- `questions.py`: all of this for one question, which gives a `Reading`.
"""
