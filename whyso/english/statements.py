"""A question as the plain statements that its logic is compared with. The model has no hand in these."""

import re
from collections.abc import Sequence

from whyso.english import cues
from whyso.english.replies import Clause
from whyso.english.text import GAP, Frame, Text
from whyso.logic.formulas import constants

_SUBJECT = rf"(?:(?:an?|the|my|our) )?(?:(?:\w+ ){{1,2}}(?:of|in|from) (?:the )?|\w+ )?{GAP}(?:['’]s \w+)?"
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
    """`Is Ann here?` as `Ann is here.`, where the subject is plain to see."""
    lead_in = _LEAD_IN.match(question.words)
    words = question.words[lead_in.end() :] if lead_in and GAP not in lead_in[0] else question.words
    words = _INVERTED.sub(lambda found: f"{found[2]} {found[1].lower()} ", words)
    return question._replace(words=words.rstrip("?.! ") + ".")


def noun_asked_for(text: str) -> str | None:
    """`cities`, in `Which cities lie on the coast?`"""
    found = _ASKED_FOR.search(text)
    return found["noun"] if found else None


def with_something(statement: Frame, phrase: str) -> Frame:
    """With this phrase for what is asked for."""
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


def parts_of_what_if(text: Text, clauses: Sequence[Clause]) -> list[str] | None:
    """The text's own words for each condition and then the claim, if it falls into so many parts."""
    found = next(filter(None, (shape.fullmatch(text.written) for shape in _WHAT_IFS)), None)
    if found is None or cues.has_condition(found["claim"]) or cues.has_condition(found["condition"]):
        return None
    conditions = [found["condition"]] if len(clauses) == 2 else re.split(r",? and ", found["condition"])
    parts = [*(re.sub(r"\bhad been\b", "is", each) for each in conditions), found["claim"]]
    if len(parts) != len(clauses):
        return None
    return [_without_pronoun(part, clause, text) for part, clause in zip(parts, clauses, strict=True)]


def _without_pronoun(part: str, clause: Clause, text: Text) -> str:
    """A leading `it` is the name that the model's logic has and this part lacks, or else the text's first."""
    used = constants(clause.formula) if clause.formula else []
    names = [each for each in text.mentions if each.is_name and each.text not in part]
    if not names:
        return part
    name = next((each for each in names if each.values[0] in used), names[0]).text
    return _PRONOUN.sub(lambda pronoun: pronoun[1] + name + "'s" * bool(pronoun["owning"]), part)
