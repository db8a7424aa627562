"""Hosted models dress their logic in Markdown, LaTeX or a programming language's operators."""

import re

from whyso.logic.tokens import STRING

_SPELLINGS = {
    "<->": r"\\(?:[Ll]eftrightarrow|iff)\b|⇔|<=>",
    "->": r"\\(?:[Rr]ightarrow|to|implies)\b|[⇒⟶⟹]",
    "~": r"\\(?:neg|lnot)\b|!(?!=)|\bNOT (?!xor )(?=[\w(])",
    "&": r"\\(?:land|wedge)\b|&&|(?<=\) )AND(?= )",
    "|": r"\\(?:lor|vee)\b|\|\||(?<=\) )OR(?= )",
    "xor": r"\\oplus\b",
    "∀": r"\\forall\b",
    "∃": r"\\exists\b",
    "_": r"\\_",
    "": r"\\(?:text|math)[a-z]*\{|\}|\\(?:left|right)\b|\\[][(),;]|[`$]|\*\*|\?$",
}
# A quoted name comes first, so that nothing inside one is rewritten.
_DRESSED = re.compile("|".join([STRING, *(f"({pattern})" for pattern in _SPELLINGS.values())]))
_COLON_AFTER_QUANTIFIER = re.compile(r"^((?:[∀∃]|forall |exists ) ?\w+(?:, ?\w+)*):")


def plain_logic(text: str) -> str:
    """Only spellings with one possible meaning are rewritten. The parser judges the rest."""
    symbols = list(_SPELLINGS)
    text = _DRESSED.sub(lambda found: symbols[found.lastindex - 1] if found.lastindex else found[0], text)
    return _COLON_AFTER_QUANTIFIER.sub(r"\1.", text.strip())
