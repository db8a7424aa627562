"""Loads a knowledge base (KB) from files and databases, and indexes it.

`files.py` finds the files, and a reader turns each into a `Document` (`document.py`). The readers are `reader.py` for
`.kb` text, `tables/`, `importers/` for Prolog and RDF, and `sql/`.

`KnowledgeBase` (`base.py`) then checks the tables against each other (`merging/`), resolves the statements
(`definitions.py`), and indexes the rules (`rulebook.py`) and the facts (`relation.py`). `lint/` has the checks of
`whyso check`.
"""
