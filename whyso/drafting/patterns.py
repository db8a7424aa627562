"""The shapes that the embedded model is held to. A sentence's wording decides which are open to it.

They are loose on purpose. Where a shape forbids what the model is set on writing, it writes nonsense that fits.
"""

import re
from collections.abc import Mapping

from whyso.drafting.splitting import EXCEPTION, REFERS_BACK

EXCLUSIVE = re.compile(r"\b(?:only|else|others?|solely|exclusively|otherwise|complete|exhaustive)\b", re.I)

# Any word but `exists` and `forall`.
_PREDICATE = "(?:[a-dg-z][A-Za-z_]|e[a-wyz]|ex[a-hj-z]|exit|f[a-np-z]|fo[a-qs-z]|for[b-z])[A-Za-z0-9_]*"
_TERM = r'(?:"[^"\n]+"|[A-Za-z0-9][A-Za-z0-9_.-]*)'
_NESTED = rf"(?:{_TERM}|{_PREDICATE}\({_TERM}\))"
_VALUE = rf"(?:{_PREDICATE}\({_NESTED}\)|[0-9][0-9.-]*|today)"
# A regular expression cannot pair brackets. The parser judges those.
_CONDITION = (
    rf"[~(]*(?:(?:sum|count)\({_NESTED} : ~?)?(?:{_PREDICATE}\({_NESTED}(?:, {_NESTED}){{0,2}}\)|today)"
    rf"(?:\)| (?:[-+*/]|[<>]=?) \(?{_VALUE}| !?= (?:{_VALUE}|{_TERM})){{0,5}}"
)
_CONDITIONS = rf"{_CONDITION}(?: [&|] {_CONDITION}){{0,7}}"


def _literal(term: str) -> str:
    """Build the pattern of an atom with up to three such terms, perhaps negated."""
    return rf"~?{_PREDICATE}\({term}(?:, {term}){{0,2}}\)"


def _joined(part: str) -> str:
    """Build the pattern of up to six such parts, joined by `&`, `|` or `xor`."""
    return rf"{part}(?: (?:&|\||xor) {part}){{0,5}}"


def _formula(term: str) -> str:
    """Build the pattern of joined literals, with one level of brackets."""
    return _joined(rf"(?:{_literal(term)}|~?\({_joined(_literal(term))}\))")


_OPEN = _formula(_TERM)
_SOME = rf"exists [a-z] \({_OPEN}\)"
_PLAIN_RULE = rf"(?:forall x \()?{_OPEN} <?-> {_OPEN}\)?|forall x \({_literal(_TERM)} (?:xor|\|) {_OPEN}\)"
_POLICY_RULE = rf"(?:{_CONDITIONS} ->|{_literal(_NESTED)} if) {_CONDITIONS}(?: unless {_CONDITIONS})?"
_CLOSED = f"closed {_PREDICATE}"

_GENERAL = re.compile(r"\b(?:if|when\w*|unless|all|every\w*|any\w*|each|whose|whoever|implies)\b", re.I)
_EXISTENTIAL = re.compile(r"Some(?!one)|At least one|There (?:is|are|exists?) (?!no)|Several|Many")
_NOTHING_ELSE = re.compile(r"(?:No ?(?:one|body|thing) else|No other)\b")
_SUBJECT = re.compile(r"(?:Either |Neither )?(?P<name>(?:(?!An? |No |In |On |At )[A-Z0-9][\w.'’-]*,? )+)(?P<rest>.*)")
_SINGULAR_VERB = re.compile(r"(?:is|was|has|had|does|did)(?:n['’]t)?\b")
_LIKELY_VERB = re.compile(r"(?:\w+(?:s|ed)|either|neither|will|can\w*)\b(?! (?:are|were|have|either|that|who|can))")
_IF_A_NAME = re.compile(r"If (?:either |neither )?[A-Z]")
_ANYTHING = re.compile(r"\b(?:all|every\w*|any\w*|each|some\w*|no one|nobody|people)\b")
_ONE_THING = re.compile(r"The (?:(?!that |who |which )\S+ )+?(?:is|was)\b")
_COMPOUND = re.compile(r"\d|[;:]|\b(?:or|and|but)\b")


def reply_pattern(sentences: Mapping[int, str], passage: str, *, classical: bool) -> str:
    """Build the pattern of a reply: each sentence's number in turn, with one or a few lines of logic."""
    parts = []
    for number, sentence in sentences.items():
        shapes = _plain_shapes(sentence, passage) if classical else _policy_shapes(sentence, passage)
        line = f"{number}: (?:{'|'.join(shapes)})"
        has_several = not classical and (_COMPOUND.search(sentence) or EXCLUSIVE.search(sentence))
        parts.append(rf"{line}(?:\n{line}){{0,3}}" if has_several else line)
    # A model that may not end its last line pads it with conditions instead.
    return r"\n".join(parts) + r"\n?"


def _name_pattern(passage: str) -> str:
    """Build the pattern of a name. One in lower case must be from the passage, or the model would invent `xyz`."""
    words = sorted(set(re.findall("[a-z]{3,}", passage.lower())))
    return rf'(?:"[^"\n]+"|[A-Z0-9][A-Za-z0-9_.-]*|(?:{"|".join(words) or "yes"})(?:_[a-z0-9_]+)?)'


def _plain_shapes(sentence: str, passage: str) -> list[str]:
    """List the patterns open to a sentence in classical logic.

    Left to itself, a small model writes a rule for a fact, and `exists` for a rule.
    """
    facts = _formula(_name_pattern(passage))
    if _EXISTENTIAL.match(sentence):
        return [_SOME]
    is_definite = _ONE_THING.match(sentence) and not _GENERAL.search(sentence)
    if is_definite or _is_about_a_name(sentence, passage, classical=True):
        return [facts]
    if _IF_A_NAME.match(sentence) and not _ANYTHING.search(sentence):
        return [f"{facts} <?-> {facts}"]
    may_be_some = re.search(r"\b[Ss]ome|^An? |\bthere (?:is|are) an? ", sentence)
    return [facts, _PLAIN_RULE, f"~{'?' * bool(may_be_some)}{_SOME}"]


def _policy_shapes(sentence: str, passage: str) -> list[str]:
    """List the patterns open to a sentence of a policy: facts, a rule, an exception, `closed` or `none`."""
    if _NOTHING_ELSE.match(sentence):
        return [_CLOSED, "none"]
    name = _name_pattern(passage)
    shapes = [_joined(_literal(name)), rf"{_PREDICATE}\({name}\) = {_TERM}", "none"]
    if EXCLUSIVE.search(sentence):
        shapes.append(_CLOSED)
    if _is_about_a_name(sentence, passage, classical=False):
        return shapes
    if EXCEPTION.search(sentence) or REFERS_BACK.match(sentence):
        shapes.append(f"{_literal(_TERM)} unless {_CONDITIONS}")
    return [*shapes, _POLICY_RULE, *[_SOME] * bool(_EXISTENTIAL.match(sentence))]


def _is_about_a_name(sentence: str, passage: str, *, classical: bool) -> bool:
    """Tell whether the sentence's subject is one named thing, so that it states facts and no rule.

    In a policy, a capital that only starts the sentence shows nothing: `Alcohol is excluded` is a rule.
    """
    if _GENERAL.search(sentence) or REFERS_BACK.match(sentence) or not (subject := _SUBJECT.match(sentence)):
        return False
    name, rest = subject["name"].strip(), subject["rest"]
    if _SINGULAR_VERB.match(rest):
        return classical or bool(re.search(r"\d", name) or re.search(rf"[a-z] {re.escape(name)}\b", passage))
    is_singular = " " in name or not (name.endswith("s") or name in ("The", "People"))
    has_verb = _LIKELY_VERB.match(rest) or (
        name.count(" ") > name.startswith("The ") and not rest.split(" ")[0].endswith("s")
    )
    return classical and is_singular and bool(has_verb)
