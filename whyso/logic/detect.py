"""Tells a query in logic from one in English."""

import re

from whyso import limits
from whyso.errors import ParseError
from whyso.logic.formulas import Atom
from whyso.logic.parser import is_basic, parse_query
from whyso.logic.tokens import KEYWORDS

_OPENING = "(?:Is|Are|Was|Were|Do|Does|Did|Can|Could|Has|Have|Will|Would|What|Which|Who|Why|When|Where|How)"
_QUOTE_OR_COMMENT = re.compile(r'"[^"]*"|\s#.*')
_OPERATOR = re.compile(r"->|=>|:-|[∀∃¬∧∨⊕→↔⟷]|~[^\W\d]|(?<![\w)])\?\w|^\s*(?:forall\b|exists \w+\s*[.,(])")
# `friend(s)` is English, and so is a bracket after a space, unless a quoted predicate opens the text.
_ARGUMENTS = re.compile(r"""[\w"'][(\[](?!e?s\))|^\W*(?:""|\w+)\s+\([^()]*\)?\W*$""")
_RUN_OF_WORDS = re.compile(r"(?<![\w'’-])\w[\w'’-]*+(?:,? ++\w[\w'’-]*+)+")
# A predicate of several words that lacks its quotes.
_UNQUOTED_ATOM = re.compile(r"""\s*~?[a-z"'][^()]*[\w"']\((?!e?s\))[^()]*+\)(?:\W*|\s*(?:->|&|\|).*)""")
_QUESTION = re.compile(rf'\s*(?:\d+[.)] )?"?{_OPENING} [^()]*(?:\?"?|[:;]-?\))\s*')
# `Is vitamin B(12) good?`, `Ann has a 401(k).`, `Is it iron(III)?`
_BRACKET_IN_PROSE = re.compile(
    r"[^\W\d][\w'’]* [^()]*\(\w+\)[^()]* [^\W\d][^()]*|[^()]*[^\W\d] (?:\d+|[A-Z])(?:\(\w+\))+[^()]*"
    rf"|{_OPENING} [^()]*\(\w+\)[^()]*\?\s*"
)
# `was #1010 paid?` is no proposition with a comment.
_NUMBER_SIGN = re.compile(r"\s*\w*\s*#\d")
_KEYWORD = re.compile(rf"\b(?:{'|'.join(sorted(KEYWORDS))})\b")
_ONE_ATOM = re.compile(r'~?(?:\w+|"[^"]*")\([^()]*\)')
_ONLY_WORDS = re.compile(r'\w[\w.]*+\s[\w\s.,&$€£¥"“”-]*')
_PATH = re.compile(r"\w\.\w++\.\w\w")
_WORD_TEST = re.compile(r"\b(?:in|contains|(?:starts|ends) with)\b")
_SMILEY = re.compile(r"(?<!\S)[:;]-?[()]+(?!\S)")
_EXCLAMATION = re.compile(r"(?<=\w)[!?]+ (?=\w)")
# Thai, Lao, Burmese, Khmer, Japanese and Chinese put no spaces between words.
_UNSPACED_LETTER = re.compile("[\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\u3040-\u30ff\u3400-\u9fff]")
_WORDS_IN_PROSE, _SHORT, _START = 5, 200, 2_000


def looks_like_logic(text: str) -> bool:
    """Whether the text is meant as logic. Logic with a typo counts, so that it gets the parser's error."""
    if len(text) > limits.STATEMENT_CHARACTERS:
        # It will be refused either way, and its start is enough to choose the message.
        text = text[:_START]
    if _ONE_ATOM.fullmatch(text):
        return True
    if _QUESTION.fullmatch(text) or _NUMBER_SIGN.match(text):
        return False
    if _has_the_marks_of_logic(_EXCLAMATION.sub(" ", _SMILEY.sub("", text))):
        return True
    try:
        query = parse_query(text)
    except ParseError:
        return False
    if isinstance(query, Atom) and not query.args and '"' not in text and "(" not in text:
        return len(_UNSPACED_LETTER.findall(text)) < _WORDS_IN_PROSE
    # `Ann in Sales` parses, but only a symbol, a path or an opening quote shows that logic was meant.
    return is_basic(query) or bool(_PATH.search(text)) or not _ONLY_WORDS.fullmatch(text.strip())


def _has_the_marks_of_logic(text: str) -> bool:
    bare = _QUOTE_OR_COMMENT.sub('""', text)
    phrases = _RUN_OF_WORDS.findall(re.sub(r"\([^()]*\)?", "()", bare))
    longest = max((sum(word not in KEYWORDS for word in each.split()) for each in phrases), default=0)
    if len(bare) < _SHORT and _UNQUOTED_ATOM.fullmatch(bare):
        return True
    if _OPERATOR.search(bare):
        return longest < _WORDS_IN_PROSE
    if _ARGUMENTS.search(bare):
        return longest < _WORDS_IN_PROSE and not (len(bare) < _SHORT and _BRACKET_IN_PROSE.fullmatch(bare))
    if bare.count("(") != bare.count(")") or re.match(
        r"\s*(?:(?:closed|unique) (?:\S+$|.*/)|forbid bridge )|\s*\w+ *: \w+\W*$", bare
    ):
        return longest < _WORDS_IN_PROSE
    # Words between operators, as in `wet & & cold`. A quoted name counts as a word.
    spaced = _KEYWORD.sub("&", bare.replace('""', "name"))
    spaced = _WORD_TEST.sub("&", spaced) if _PATH.search(bare) else spaced
    has_operator = re.search(r"[&|~<>=]|\(\(|^\W*$", bare) or spaced.rstrip().endswith("&")
    return bool(has_operator) and not _RUN_OF_WORDS.search(spaced)
