"""The shapes that the embedded model is held to. A sentence's wording decides which are open to it."""

import re
from collections.abc import Mapping

from whyso.graphs.documents.splitting import EXCEPTION, REFERS_BACK

EXCLUSIVE = re.compile(r"\b(?:only|else|others?|solely|exclusively|otherwise|complete|exhaustive)\b", re.I)

_PREDICATE = "[a-z][A-Za-z0-9_]+"
_NAME = r'(?:"[^"\n]+"|(?:[A-Z0-9]|[a-z][A-Za-z])[A-Za-z0-9_.-]*)'
_TERM = f"(?:[a-z]|{_NAME})"
_NESTED = rf"(?:{_TERM}|{_PREDICATE}\({_TERM}\))"
_VALUE = rf"(?:{_PREDICATE}\({_NESTED}\)|[0-9][0-9.-]*|today)"
# A regular expression cannot pair brackets. The parser judges those.
_CONDITION = (
    rf"[~(]*(?:(?:sum|count)\({_NESTED} : ~?)?(?:{_PREDICATE}\({_NESTED}(?:, {_NESTED}){{0,2}}\)|today)"
    rf"(?:\)| (?:[-+*/]|[<>]=?) \(?{_VALUE}| !?= (?:{_VALUE}|{_TERM})){{0,5}}"
)
_CONDITIONS = rf"{_CONDITION}(?: [&|] {_CONDITION}){{0,9}}"


def _literal(term: str) -> str:
    return rf"~?{_PREDICATE}\({term}(?:, {term}){{0,2}}\)"


def _joined(part: str) -> str:
    return rf"{part}(?: (?:&|\||xor) {part}){{0,7}}"


def _formula(term: str) -> str:
    return _joined(rf"(?:{_literal(term)}|~?\({_joined(_literal(term))}\))")


_FACTS = _formula(_NAME)
_OPEN = _formula(_TERM)
_SOME = rf"exists x \({_formula(f'(?:x|{_NAME})')}\)"
_PLAIN_RULE = rf"{_OPEN} <?-> {_OPEN}|forall x \({_OPEN}\)"
_CONCLUSION = rf"(?:{_joined(_literal(_NESTED))}|{_PREDICATE}\([a-z]\) = {_VALUE}(?: [-+*/] {_VALUE})?)"
_UNLESS = f" unless {_CONDITIONS}"
_CLOSED = f"closed {_PREDICATE}"

_GENERAL = re.compile(r"\b(?:if|when\w*|unless|all|every\w*|any\w*|each|whose|whoever|implies)\b", re.I)
_EXISTENTIAL = re.compile(r"(?:Some|At least one|There (?:is|are|exists?) (?!no)|Several|Many)")
_NOTHING_ELSE = re.compile(r"(?:No ?(?:one|body|thing) else|No other)\b")
_SUBJECT = re.compile(
    r"(?:(?:Either|Neither) )?(?P<name>(?:(?!An? |No |In |On |At )[A-Z0-9][\w.'’-]*,? )+)(?P<rest>.*)"
)
_SINGULAR_VERB = re.compile(r"(?:is|was|has|had|does|did)(?:n['’]t)?\b")
_LIKELY_VERB = re.compile(r"(?:\w+(?:s|ed)|either|neither|will|can\w*)\b(?! (?:are|were|have|either|that|who|can))")
_CONDITION_LAST = re.compile(r"(?!If|When)[^,]*?(?<! only)(?<! even)(?<! except)(?<! and) (?:if|when|provided)\b")
_COMPOUND = re.compile(r"\d|[;:]|\b(?:or|and|but)\b")


def reply_pattern(sentences: Mapping[int, str], passage: str, *, classical: bool) -> str:
    """Each sentence in turn, on one line or a few."""
    parts = []
    for number, sentence in sentences.items():
        line = f"{number}: (?:{'|'.join(_shapes(sentence, passage, classical))})"
        has_several = not classical and (_COMPOUND.search(sentence) or EXCLUSIVE.search(sentence))
        parts.append(rf"{line}(?:\n{line}){{0,3}}" if has_several else line)
    # A model that may not end its last line pads it with conditions instead.
    return r"\n".join(parts) + r"\n?"


def _shapes(sentence: str, passage: str, classical: bool) -> list[str]:
    """Left to itself, a small model writes a rule for a fact, and `exists` for a rule."""
    if _NOTHING_ELSE.match(sentence) and not classical:
        return [_CLOSED, "none"]
    if _EXISTENTIAL.match(sentence) and classical:
        return [_SOME, _FACTS]
    shapes = [_FACTS]
    if not classical:
        shapes += [rf"{_PREDICATE}\({_NAME}\) = {_NAME}", "none", *[_CLOSED] * bool(EXCLUSIVE.search(sentence))]
    if _is_about_a_name(sentence, passage, classical):
        return shapes
    if classical:
        may_be_some = re.search(r"\bsome|^An? |\bthere (?:is|are) an? ", sentence)
        return [*shapes, _PLAIN_RULE, *[_SOME] * bool(may_be_some)]
    unless = f"(?:{_UNLESS})?"
    if EXCEPTION.search(sentence) or REFERS_BACK.match(sentence):
        shapes.append(_literal(_TERM) + _UNLESS)
    # It loses conditions when it has to turn a sentence round.
    if _CONDITION_LAST.match(sentence):
        return [*shapes[1:], f"{_CONCLUSION} if {_CONDITIONS}{unless}"]
    shapes += [f"{_CONDITIONS} -> {_CONCLUSION}{unless}", rf"forall x \({_OPEN}\)"]
    return [*shapes, *[_SOME] * bool(_EXISTENTIAL.match(sentence))]


def _is_about_a_name(sentence: str, passage: str, classical: bool) -> bool:
    """In a policy, a capital that only starts the sentence shows nothing: `Alcohol is excluded` is a rule."""
    if _GENERAL.search(sentence) or REFERS_BACK.match(sentence) or not (subject := _SUBJECT.match(sentence)):
        return False
    name, rest = subject["name"].strip(), subject["rest"]
    is_proper = bool(re.search(r"\d", name) or re.search(rf"[a-z] {re.escape(name)}\b", passage))
    if _SINGULAR_VERB.match(rest):
        return classical or is_proper
    is_singular = name != "The" and (" " in name or (not name.endswith("s") and name != "People"))
    return classical and is_singular and bool(_LIKELY_VERB.match(rest))
