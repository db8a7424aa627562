"""Tells a query in logic from one in English."""

import re

from whyso.errors import ParseError
from whyso.logic.parser import parse_query
from whyso.logic.tokens import KEYWORDS

_QUOTE_OR_COMMENT = re.compile(r'"[^"]*"|\s#.*')
_OPERATOR = re.compile(r"->|=>|:-|[∀∃¬∧∨⊕→↔⟷]|~[^\W\d]|(?<![\w)])\?\w|^\s*(?:forall\b|exists \w+\s*[.,(])")
# `friend(s)` is English, and so is a bracket after a space, unless a quoted predicate opens the text.
_ARGUMENTS = re.compile(r'[\w"][(\[](?!e?s\))|^\W*""\s+\(')
_RUN_OF_WORDS = re.compile(r"(?<![\w'’-])\w[\w'’-]*+(?:,? ++\w[\w'’-]*+)+")
_CALL = re.compile(r'\s*[a-z"][^()]*\([^(),]*+,[^()]*+\)\W*')
# `Is vitamin B(12) good?`, `Ann has a 401(k).`, `Is it iron(III)?`
_BRACKET_IN_PROSE = re.compile(
    r"[^\W\d][\w'’]* [^()]*\(\w+\)[^()]* [^\W\d][^()]*|[^()]*[^\W\d] (?:\d+|[A-Z])(?:\(\w+\))+[^()]*"
    r"|(?:Is|Are|Was|Were|Do|Does|Did|Can|Has|Have|Will|Would|What|Which|Who) [^()]*\(\w+\)[^()]*\?\s*"
)
_KEYWORD = re.compile(rf"\b(?:{'|'.join(sorted(KEYWORDS))})\b")
_ONE_CALL = re.compile(r'~?(?:\w+|"[^"]*")\([^()]*\)')
_WORDS_IN_PROSE, _SHORT = 5, 200


def looks_like_logic(text: str) -> bool:
    """True also for logic with a slip in it, which deserves the parser's error and not a model's guess."""
    if _ONE_CALL.fullmatch(text) or _has_the_marks_of_logic(text):
        return True
    try:
        parse_query(text)
    except ParseError:
        return False
    return True


def _has_the_marks_of_logic(text: str) -> bool:
    bare = _QUOTE_OR_COMMENT.sub('""', text)
    phrases = _RUN_OF_WORDS.findall(re.sub(r"\([^()]*\)?", "()", bare))
    longest = max((sum(word not in KEYWORDS for word in each.split()) for each in phrases), default=0)
    if _OPERATOR.search(bare):
        return longest < _WORDS_IN_PROSE
    if _ARGUMENTS.search(bare):
        is_prose = longest >= _WORDS_IN_PROSE or (len(bare) < _SHORT and _BRACKET_IN_PROSE.fullmatch(bare))
        return bool(_CALL.fullmatch(bare)) or not is_prose
    if bare.count("(") != bare.count(")") or re.match(r"\s*(?:closed|unique|forbid bridge) |\s*\w+ *: \w+\W*$", bare):
        return longest < _WORDS_IN_PROSE
    # Words between operators, as in `wet & & cold`. A quoted name counts as a word.
    spaced = _KEYWORD.sub("&", bare.replace('""', "name"))
    has_operator = re.search(r"[&|~<>=]|^\W*$", bare) or spaced.rstrip().endswith("&")
    return bool(has_operator) and not _RUN_OF_WORDS.search(spaced)
