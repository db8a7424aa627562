"""Tells a query in logic from one in English."""

import re

from whyso.errors import ParseError
from whyso.logic.parser import parse_query
from whyso.logic.tokens import KEYWORDS

_QUOTE_OR_COMMENT = re.compile(r'"[^"]*"|\s#.*')
# `friend(s)` is English, and so is a bracket after a space.
_LOGIC_MARK = re.compile(r'[\w"]\((?!e?s\))|->|=>|:-|[∀∃¬∧∨⊕→↔⟷]|~[^\W\d]|(?<!\w)\?\w|^\s*(?:forall|exists)\b')
_RUN_OF_WORDS = re.compile(r"[\w'’]+(?: +[\w'’]+)+")
_WORDS_IN_PROSE = 5


def looks_like_logic(text: str) -> bool:
    """True also for logic with a slip in it, which deserves the parser's error and not a model's guess."""
    try:
        parse_query(text)
    except ParseError:
        bare = _QUOTE_OR_COMMENT.sub('""', text)
        runs = ([word for word in run.split() if word not in KEYWORDS] for run in _RUN_OF_WORDS.findall(bare))
        return bool(_LOGIC_MARK.search(bare)) and all(len(run) < _WORDS_IN_PROSE for run in runs)
    return True
