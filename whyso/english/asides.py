"""What people put around a question. Its `if` is no condition and its `not` no denial, so it goes first."""

import re

from whyso.english.cues import AUXILIARY, has_condition, without_negation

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
# Only with the closing question: without it, who says what may be the very point.
_HEARSAY = re.compile(
    r"(?:(?:\w+ ){1,3}(?:(?:says?|said|insists?|thinks?|told (?:me|us))(?: that)?"
    r"|(?:claims?|claimed|believes?|heard|read) that) )?"
    r"(?P<claim>[^.?!]+)[.,;:] (?:(?:is|was|are|am) (?:he|she|they|I|it|that|this) )?(?:really )?"
    r"(?:right|true|correct|so)\?",
    re.IGNORECASE,
)
_REPLACED_VALUE = re.compile(r",? (?:instead of|rather than) [$€£¥]?\d[\d-]*(?:[.,]\d+)*", re.IGNORECASE)


def without_asides(text: str) -> str:
    core = " ".join(text.split())
    core = core[1:-1] if re.fullmatch(r'["“][^"“”]*["”]', core) else core
    if (hearsay := _HEARSAY.fullmatch(core)) and not without_negation(core[: hearsay.start("claim")])[1]:
        core = f"{hearsay['claim']}."
    before = _BEFORE.match(core)
    core = _AFTER.sub("", core[before.end() if before else 0 :])
    return (_REPLACED_VALUE.sub("", core) if has_condition(core) else core) or text
