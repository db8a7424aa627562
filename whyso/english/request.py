"""What the chat model is asked, and the pattern that the embedded model's reply must match."""

import re
from collections.abc import Iterable, Sequence

from whyso.english import cues
from whyso.english.catalogue import UNTYPED, Predicate
from whyso.english.mentions import Mention
from whyso.english.text import Text
from whyso.logic.formulas import Value
from whyso.logic.printer import quote, show_predicate, show_value
from whyso.models.sampling import Request
from whyso.prompts.prompt import Prompt

_SPECIAL = re.compile(r"[\\.^$*+?()\[\]{}|]")
_VARIABLE = r"\?[xy]"
_MOST_CONDITIONS, _MOST_PARTS = 4, 4


def request_for(text: Text, prompt: Prompt, faults: Sequence[str] = ()) -> Request:
    """`faults` are those of an earlier reply."""
    messages = prompt.render(
        predicates="\n".join(map(_listed, sorted(text.predicates, key=lambda each: each.is_type))) or "none",
        text=" ".join(text.written.split()),
        names=", ".join(dict.fromkeys(_named(text, each) for each in text.mentions)) or "none",
        faults="".join(f"\nAvoid this fault: {each}" for each in faults),
    )
    return Request(messages, max_tokens=160 + len(text.written), temperature=0, pattern=_pattern(text))


def _listed(predicate: Predicate) -> str:
    if predicate.is_type:
        return f"{show_predicate(predicate.atom)}({UNTYPED})"
    return predicate.usage + (f"  # {predicate.sentence}" if predicate.is_attribute else "")


def _argument(value: Value) -> str:
    return quote(value) if isinstance(value, str) else show_value(value)


def _named(text: Text, mention: Mention) -> str:
    types = dict.fromkeys(each for value in mention.values for each in text.vocabulary.types_of(value))
    shown = [each for each in types if each != UNTYPED][:3] if mention.is_name else []
    return _argument(mention.values[0]) + (f" ({' or '.join(shown)})" if shown else "")


def _one_of(options: Iterable[str]) -> str:
    return f"(?:{'|'.join(dict.fromkeys(options))})"


def _literally(text: str) -> str:
    return _SPECIAL.sub(r"\\\g<0>", text)


def _pattern(text: Text) -> str:
    """A name need not be known and `none` is always open, so nothing forces a misreading."""
    clause = rf": [^\n]{{1,{len(text.written) + 40}}}\nLogic: {_one_of(['none', *_logic(text)])}"
    fewest, most = cues.has_condition(text.written), cues.may_have_condition(text.written) * _MOST_CONDITIONS
    return (rf"(?:Suppose{clause}\n){{{fewest:d},{most}}}" if most else "") + f"Claim{clause}"


def _logic(text: Text) -> list[str]:
    """Only what the text gives cause for: a small model pads its logic with whatever it is allowed."""
    variables = [_VARIABLE] * text.may_have_variables
    atoms = []
    for predicate in text.predicates:
        places = [text.fillers(predicate, place) for place in range(predicate.arity)]
        # In either order: the checks put a wrong one right, but could not undo a dead end.
        names = [each.values[0] for fillers in places for each in fillers] + text.phrases * (not all(places))
        options = [*variables, *(_literally(_argument(each)) for each in names)]
        arguments = rf"\({', '.join([_one_of(options)] * predicate.arity)}\)" if places else ""
        atoms += [_literally(show_predicate(predicate.atom)) + arguments] * bool(options or not places)
    if not atoms:
        return []
    parts = [f"~?{_one_of(atoms)}"]
    if cues.may_compare(text.written) and variables:
        bounds = [_literally(show_value(each.values[0])) for each in text.mentions if not each.is_name]
        operator = _one_of(cues.comparisons(text.written) or ["[<>]=?"])
        parts.append(f"{_VARIABLE} {operator} {_one_of([*bounds, _VARIABLE, 'today'])}")
    joins = _one_of(map(_literally, [*["&"] * bool(variables), *cues.connectives(text.written)]))
    return [parts[0] + (f"(?: {joins} {_one_of(parts)}){{0,{_MOST_PARTS - 1}}}" if joins != _one_of([]) else "")]
