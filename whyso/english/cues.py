"""What a text's small words show without a model: asides, negation, conditions, comparisons, and open questions."""

import re

from whyso.words import NEGATIONS, fold, sentence_spans, subject_matter, word_set

AUXILIARY = "(?:is|are|was|were|do|does|did|has|have|had|can|could|may|might|must|shall|should|will|would)"
_CONTRACTED = rf"(?:{AUXILIARY}|ca|wo|sha)n['’]?t"
# Negations that deny nothing: `Isn't it so?` and `It is so, isn't it?` both ask whether it is so.
_NO_DENIAL = re.compile(
    rf"(?:^|(?<=[.?!,:] )(?=[^.]*\?))(?P<opening>{_CONTRACTED})\b(?! (?:it|he|she|they|there|we|you|I)\?)"
    rf"|,? or not\b|, (?:{_CONTRACTED} \w+|{AUXILIARY} \w+(?: not)?|no|right|correct)(?=\?)"
    r"|\b(?:true or false|yes or no|right or wrong)\b[:,]?|\bnot only\b",
    re.IGNORECASE,
)
# `no` and `not` have exceptions below, and a sentence that loses `non` or `none` is no longer English.
_ALWAYS_NEGATING = [word for word in NEGATIONS if word not in ("no", "not", "non", "none")]
_DENIAL = re.compile(
    r"\b(?:(?:it is|is it|it['’]s|would it be|am I) (?P<twice>not )?(?:false|untrue|wrong|incorrect|mistaken|a myth)"
    r"(?: (?:to|in) \w+(?= that))?(?: that)?"
    rf"|(?P<auxiliary>{_CONTRACTED}|cannot)|(?P<prefixed>impossible|unable)|(?P<nobody>no ?(?:body|one|thing|where))"
    r"|(?:not|no(?![.-]| \d)(?: longer)?)(?! (?:more|less|fewer|later|earlier|higher|lower|greater) than)"
    rf"|{'|'.join(_ALWAYS_NEGATING)}|unless)\b",
    re.IGNORECASE,
)
_IN_FULL = {"ca": "can", "wo": "will", "sha": "shall"}
_CONDITION = re.compile(
    r"(?<!know )(?<!me )(?<!us )(?<!check )(?<!ask )(?<!wonder )(?<!wondering )(?<!see )(?<!confirm )(?<!verify )"
    r"(?<!out )\bif\b|(?<!you )\b(?:suppos(?:e|ing)|assum(?:e|ing)|imagine)\b"
    r"|\b(?:unless|(?:given|provided|providing) that|as long as|in case)\b",
    re.IGNORECASE,
)
_MAY_BE_CONDITION = re.compile(r"[.;!] +\w|\b(?:given|since|because|when|once|provided)\b|^(?:had|were|with) .*,", re.I)
_OPEN = re.compile(
    r"(?:^|[.,;:?!] +|\b(?:me|us|know|out) )(?:(?:in|on|at|to|from|by|for|with|of) )?"
    rf"(?:which|whom?|whose|what(?! if\b)|how (?:many|much|\w+ {AUXILIARY})|(?:where|when) {AUXILIARY})\b(?![^,]*, )"
    r"|^(?:please )?(?:list|name|find|show(?: me)?|give me)\b(?! (?:that|whether|if|out)\b)"
    r"|\b(?:whom?|what|where|(?:which|what|how many) \w+)\?\s*$",
    re.IGNORECASE,
)
_QUANTIFIER = re.compile(
    r"\b(?:all(?! the way)|each|every\w*|any\w*|some(?:thing|one|body)?|no(?:thing|body)?|(?:is|are) there|whoever)\b",
    re.IGNORECASE,
)
_CONNECTIVES = {"&": "and|but|nor|yet|while", "|": "or(?! not)", "->": r"all|each|every\w*|any\w*|whoever"}
_IS_IT_SO = re.compile(r"^.*\b(?:true|false|case|say|me|know) (?=that|wh)", re.IGNORECASE)
_COMPARISONS = [
    ("<=", r"(?:(?:less|fewer|lower|smaller) than|under|below) or equal to"),
    (">=", r"(?:(?:more|greater|higher|larger) than|over|above) or equal to"),
    ("<=", r"at most|up to|(?:no|not) (?:more|later|higher|greater) than|or (?:less|fewer|earlier|before)"),
    (">=", r"at least|(?:no|not) (?:less|fewer|earlier|lower) than|or (?:more|later|after|over|above)"),
    (">", r"(?:more|greater|higher|larger|bigger|later)(?: \w+)? than|over|above|after|exceed\w*"),
    ("<", r"(?:less|fewer|lower|smaller|earlier)(?: \w+)? than|under|below|before"),
]
_COMPARISON = re.compile("|".join(rf"\b({words})\b" for _, words in _COMPARISONS), re.IGNORECASE)
_FRAMING = word_set(
    """true false untrue correct incorrect right wrong case fact say tell know wonder check confirm verify think believe
    suppose assume imagine given provide unless instead still really actually indeed ever yes possible impossible able
    unable got list name find show give many much nor neither nobody nothing longer"""
)
# Only inflections, and not whole stems: `provider` and `confirmation` are subject matter.
_INFLECTED = frozenset(
    form
    for word in _FRAMING
    for base in [re.sub("e$", "", word)]
    for form in (word, f"{word}s", f"{base}ed", f"{base}ing", re.sub("y$", "ies", word), re.sub("y$", "ied", word))
)
_ASKING = (
    "(?:tell|say|check|know|see|verify|confirm|determine|decide|test|find out|work out|remember|recall)(?: me| us)?"
)
_DOUBT = (
    rf"(?:I|we)(?: really)?(?: (?:do not|don['’]?t|cannot|can['’]?t|need to|want to|would like to) {_ASKING}"
    r"|(?:['’]m|['’]re| am| are| was| were) (?:not (?:sure|certain)|unsure|curious|wondering)| wonder| forget)"
)
_BEFORE = re.compile(
    r"(?:\d{1,3}[.)] |(?:hi|hello|hey|sorry|please)\b[,.!]? )*"
    rf"(?:{_DOUBT}(?: about this)?(?:[,:;.] (?:but )?| (?:if|whether) )"
    rf"|(?:(?:can|could|would|do) you (?:please )?)?{_ASKING} (?:if|whether) )?",
    re.IGNORECASE,
)
_AFTER = re.compile(
    r"(?:[,.?]? (?:and )?if (?:not|so),? (?:why(?: not)?|explain(?: why)?)|[,.?] (?:thanks|thank you|please)"
    rf"|\. {AUXILIARY} (?:it|he|she|they|there)|, (?:no|right)| [:;]-?[()])[.?!]*$",
    re.IGNORECASE,
)
# `Bo says X. Is he right?` asks about X. Without the closing question, who said it may be the point.
_HEARSAY = re.compile(
    r"(?:(?:\w+ ){1,3}(?:(?:says?|said|insists?|thinks?|told (?:me|us))(?: that)?"
    r"|(?:claims?|claimed|believes?|heard|read) that) )?"
    r"(?P<claim>[^.?!]+)[.,;:] (?:(?:is|was|are|am) (?:he|she|they|I|it|that|this) )?(?:really )?"
    r"(?:right|true|correct|so)\?",
    re.IGNORECASE,
)
_REPLACED_VALUE = re.compile(r",? (?:instead of|rather than) [$€£¥]?\d[\d-]*(?:[.,]\d+)*", re.IGNORECASE)


def _in_full(contraction: str) -> str:
    """Return the verb of a negated contraction: `will` for `won't`."""
    verb = re.sub(r"n['’]?t$|(?<=can)not$", "", contraction, flags=re.IGNORECASE)
    return _IN_FULL.get(verb.lower(), verb)


def without_negation(text: str) -> tuple[str, int]:
    """Return the text without its negations, and how many it had: `Ann isn't here` gives `("Ann is here", 1)`."""
    count = 0

    def affirmed(found: re.Match[str]) -> str:
        nonlocal count
        count += 2 if found["twice"] else 1
        if found["nobody"]:
            return "some" + found["nobody"][2:].strip()
        return _in_full(found["auxiliary"]) if found["auxiliary"] else (found["prefixed"] or "")[2:]

    plain = _NO_DENIAL.sub(lambda found: _in_full(found["opening"] or ""), text)
    plain = _DENIAL.sub(affirmed, plain)
    return " ".join(plain.split()), count


def has_condition(text: str) -> bool:
    """Tell whether the text plainly has a condition, with a word such as `if` or `suppose`."""
    return bool(_CONDITION.search(text))


def has_two_sentences(text: str) -> bool:
    return len(sentence_spans(text)) > 1


def may_have_condition(text: str) -> bool:
    """Tell whether the text could have a condition, which a second sentence or a word such as `when` may give."""
    return has_condition(text) or bool(_MAY_BE_CONDITION.search(text))


def allows_condition(text: str) -> bool:
    """Tell whether a model may suppose something here, as in `Would it be paid at 60?`

    A small model that is free to suppose does so even where the text has no condition.
    """
    return may_have_condition(text) or bool(re.match(r"[wc]ould .* (?:with|without|at) ", text, re.IGNORECASE))


def is_about_all(text: str) -> bool:
    """Tell whether the text claims something of all things of a kind, and does not ask which."""
    return bool(re.search(r"\b(?:all(?! the way)|each|every\w*)\b", text, re.IGNORECASE)) and not asks_for_values(text)


def asks_for_values(text: str) -> bool:
    """Tell whether the text is an open question, such as `Which cities ...?` or `List the ...`."""
    return bool(_OPEN.search(text))


def may_have_variables(text: str) -> bool:
    """Tell whether the text's logic could need a variable: it is open, or has a word such as `all` or `some`."""
    return asks_for_values(text) or bool(_QUANTIFIER.search(text))


def connectives(text: str) -> list[str]:
    """List the connectives (`&`, `|`, `->`) that the text's words give cause for."""
    return [name for name, words in _CONNECTIVES.items() if re.search(rf"\b(?:{words})\b", text, re.IGNORECASE)]


def has_relative_pronoun(text: str) -> bool:
    """Tell whether a `who`, `which` or the like adds a second statement, ignoring an opening `Is it true that`."""
    return bool(re.search(r"\w (?:who|whose|which|that|where)\b", _IS_IT_SO.sub("", text), re.IGNORECASE))


def may_compare(text: str) -> bool:
    """Tell whether the text could be comparing numbers or dates."""
    return bool(comparisons(text) or re.search(r"\b(?:than|between|within|by|since)\b|[<>]", text, re.IGNORECASE))


def comparisons(text: str) -> list[str]:
    """List the operators that the text spells out: `>=` for `at least`."""
    return [_COMPARISONS[(found.lastindex or 1) - 1][0] for found in _COMPARISON.finditer(text)]


def comparison_ending(text: str) -> str | None:
    """Return the operator that the text's last words spell, as in `costs more than $`, or None."""
    last = [*_COMPARISON.finditer(text)][-1:]
    return comparisons(last[0][0])[0] if last and not text[last[0].end() :].strip(" $€£¥") else None


def content(text: str) -> set[str]:
    """Return the text's stems, without function words or those that only frame a question, such as `true`."""
    return subject_matter(" ".join(word for word in fold(text).split() if word not in _INFLECTED))


def without_asides(text: str) -> str:
    """Strip what people put around a question, such as `Hi, I'm not sure if` and `thanks`.

    This comes before any other cue is read, since an aside's `if` is no condition and its `not` no denial.
    """
    core = " ".join(text.split())
    core = core[1:-1] if re.fullmatch(r'["“][^"“”]*["”]', core) else core
    if (hearsay := _HEARSAY.fullmatch(core)) and not without_negation(core[: hearsay.start("claim")])[1]:
        core = f"{hearsay['claim']}."
    before = _BEFORE.match(core)
    core = _AFTER.sub("", core[before.end() if before else 0 :])
    return (_REPLACED_VALUE.sub("", core) if has_condition(core) else core) or text
