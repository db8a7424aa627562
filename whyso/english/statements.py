"""Turn a question into the plain statements that its logic is compared with. No model is involved."""

import re
from collections.abc import Sequence

from whyso.english import cues
from whyso.english.replies import Part
from whyso.english.text import BLANK, Frame, Text
from whyso.logic.formulas import constants

_SUBJECT = rf"(?:(?:an?|the|my|our) )?(?:(?:\w+ ){{1,2}}(?:of|in|from) (?:the )?|\w+ )?{BLANK}(?:['’]s \w+)?"
_INVERTED = re.compile(rf"^({cues.AUXILIARY}) (I|you|we|they|it|there|one|{_SUBJECT}) ", re.IGNORECASE)
_LEAD_IN = re.compile(
    r"^[^,]*?\b(?:(?:true|the case|so|correct|right) that|whether|(?:know|me|us|check|wonder) (?:if|(?=wh|how))) ?"
    r"|^why ",
    re.IGNORECASE,
)
_ASKED_FOR = re.compile(
    rf"\b(?:(?:which|what|how many|some|(?:list|name|find|show)(?: me)?(?: all)?(?: the)?) (?!{cues.AUXILIARY}\b)"
    r"(?P<noun>[^\W\d]+)(?: that| which| who)?|whom?|what|which|how much|^when|^where|some(?:one|body))\b",
    re.IGNORECASE,
)
_PREPOSITIONS = {"when": "on ", "where": "in "}
_OPENING = r"(?:(?:what )?if|suppos(?:e|ing)|assum(?:e|ing)|imagine|given|provided)(?: that)? "
_WHAT_IFS = [
    re.compile(rf"{_OPENING}(?P<condition>.+)[,.;?] (?:then )?(?P<claim>.+)", re.IGNORECASE),
    re.compile(rf"(?P<claim>.+?),? {_OPENING}(?P<condition>.+)", re.IGNORECASE),
]
_PRONOUN = re.compile(
    rf"^((?:{cues.AUXILIARY} )?)(?:it|he|she|they|(?P<owning>its|his|her|their))\b(?! (?:\w+ )?(?:true|false))",
    re.IGNORECASE,
)


def as_statement(question: Frame) -> Frame:
    """Turn `Is Ann here?` into `Ann is here.` Word order is changed only where the subject is easy to find."""
    lead_in = _LEAD_IN.match(question.words)
    words = question.words[lead_in.end() :] if lead_in and BLANK not in lead_in[0] else question.words
    words = _INVERTED.sub(lambda found: f"{found[2]} {found[1].lower()} ", words)
    return question._replace(words=words.rstrip("?.! ") + ".")


def noun_asked_for(text: str) -> str | None:
    """Return the noun that an open question asks for: `cities` in `Which cities lie on the coast?`"""
    found = _ASKED_FOR.search(text)
    return found["noun"] if found else None


def with_something(statement: Frame, phrase: str) -> Frame:
    """Replace the question word with a phrase: `Who left.` becomes `something left.`"""
    found = _ASKED_FOR.search(statement.words)
    if found is None:
        return statement
    before, after = statement.words[: found.start()], statement.words[found.end() :]
    if not before and _INVERTED.match(after.lstrip()):
        # `When did it sail?` is `It did sail on something.`
        preposition = _PREPOSITIONS.get(found[0].lower(), "")
        rest = as_statement(statement._replace(words=after.lstrip())).words.rstrip(".")
        return statement._replace(words=f"{rest} {preposition}{phrase}.")
    return statement._replace(words=before + phrase + after)


def parts_of_what_if(text: Text, parts: Sequence[Part]) -> list[str] | None:
    """Split a what-if into the text's own words for each condition and then the claim.

    Return None unless that gives as many pieces as the model's draft has parts.
    """
    found = next(filter(None, (shape.fullmatch(text.written) for shape in _WHAT_IFS)), None)
    if found is None or cues.has_condition(found["claim"]) or cues.has_condition(found["condition"]):
        return None
    conditions = [found["condition"]] if len(parts) == 2 else re.split(r",? and ", found["condition"])
    wordings = [*(re.sub(r"\bhad been\b", "is", each) for each in conditions), found["claim"]]
    if len(wordings) != len(parts):
        return None
    return [_without_pronoun(wording, part, text) for wording, part in zip(wordings, parts, strict=True)]


def _without_pronoun(wording: str, part: Part, text: Text) -> str:
    """Replace a leading pronoun with the name that the part's logic uses, or else with the text's first name."""
    used = constants(part.formula) if part.formula else []
    names = [each for each in text.mentions if each.is_name and each.text not in wording]
    if not names:
        return wording
    name = next((each for each in names if each.values[0] in used), names[0]).text
    return _PRONOUN.sub(lambda pronoun: pronoun[1] + name + "'s" * bool(pronoun["owning"]), wording)
