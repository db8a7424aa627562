"""What the chat model is asked, and the pattern that the embedded model's reply must match."""

from collections.abc import Iterable, Sequence

from whyso.english import cues
from whyso.english.catalogue import DATE, NUMBER, UNTYPED, Predicate
from whyso.english.mentions import Mention
from whyso.english.text import Text
from whyso.logic.formulas import Value
from whyso.logic.printer import quote, show_value
from whyso.models.sampling import Request, literally
from whyso.prompts.prompt import Prompt

_VARIABLE = r"\?[xy]"
_MOST_CONDITIONS, _MOST_PARTS = 4, 4


def request_for(text: Text, prompt: Prompt, faults: Sequence[str] = ()) -> Request:
    """`faults` are those of an earlier reply."""
    listed = sorted(text.predicates, key=lambda each: each.is_type)
    messages = prompt.render(
        predicates="\n".join(_listed(each, text) for each in listed) or "none",
        text=" ".join(text.written.split()),
        names=", ".join(dict.fromkeys(_named(text, each) for each in text.mentions)) or "none",
        faults="".join(f"\nAvoid this fault: {each}" for each in faults),
    )
    return Request(messages, max_tokens=160 + len(text.written), temperature=0, pattern=_pattern(text))


def _name(predicate: Predicate, text: Text) -> str:
    """Always in quotes. Once a small model has opened one, it would pass over any predicate that has none."""
    return quote(text.shown[predicate.atom.signature()].spelling)


def _listed(predicate: Predicate, text: Text) -> str:
    places = [UNTYPED] if predicate.is_type else predicate.places
    return _name(predicate, text) + (f"({', '.join(places)})" if places else "")


def _argument(value: Value) -> str:
    return quote(value) if isinstance(value, str) else show_value(value)


def _named(text: Text, mention: Mention) -> str:
    types = dict.fromkeys(each for value in mention.values for each in text.vocabulary.types_of(value))
    shown = [each for each in types if each != UNTYPED][:3] if mention.is_name else []
    return _argument(mention.values[0]) + (f" ({' or '.join(shown)})" if shown else "")


def _one_of(options: Iterable[str]) -> str:
    return f"(?:{'|'.join(dict.fromkeys(options))})"


def _pattern(text: Text) -> str:
    """A name need not be known and `none` is always open, so nothing forces a misreading."""
    clause = rf": [^\n]{{1,{len(text.written) + 40}}}\nLogic: {_one_of(['none', *_logic(text)])}"
    fewest, most = cues.has_condition(text.written), cues.may_have_condition(text.written) * _MOST_CONDITIONS
    # With no quote or bracket in it, a condition cannot be written as logic one line too early.
    condition = clause.replace(r"[^\n]", r'[^\n"(]', 1)
    return (rf"(?:Suppose{condition}\n){{{fewest:d},{most}}}" if most else "") + f"Claim{clause}"


def _logic(text: Text) -> list[str]:
    """Only what the text gives cause for: a small model pads its logic with whatever it is allowed."""
    atoms = [pattern for each in text.predicates if (pattern := _atom(each, text))]
    if not atoms:
        return []
    literal = f"~?{_one_of(atoms)}"
    further = [f"{literally(each)} {literal}" for each in cues.connectives(text.written)]
    if text.may_have_variables:
        further += [rf"& {literally(_name(each, text))}\({_VARIABLE}\)" for each in text.predicates if each.is_type]
    if text.may_have_variables and cues.may_compare(text.written):
        bounds = [literally(show_value(each.values[0])) for each in text.mentions if not each.is_name]
        operator = _one_of(cues.comparisons(text.written) or ["[<>]=?"])
        further.append(f"& {_VARIABLE} {operator} {_one_of([*bounds, _VARIABLE, 'today'])}")
    if cues.has_second_clause(text.written):
        further.append(f"& {literal}")
    return [literal + (f"(?: {_one_of(further)}){{0,{_MOST_PARTS - 1}}}" if further else "")]


def _atom(predicate: Predicate, text: Text) -> str | None:
    places = [text.fillers(predicate, place) for place in range(predicate.arity)]
    # In either order: the checks put a wrong one right, but could not undo a dead end.
    names = [each.values[0] for fillers in places for each in fillers if each.is_name]
    names += text.phrases * (not all(places))
    arguments = []
    for types, fillers in zip(predicate.types, places, strict=True):
        values = [each.values[0] for each in fillers if not each.is_name and each.values[0] not in text.bounds]
        values += [] if types and set(types) <= {NUMBER, DATE} else names
        arguments.append([*[_VARIABLE] * text.may_have_variables, *(literally(_argument(each)) for each in values)])
    listed = rf"\({', '.join(map(_one_of, arguments))}\)" if arguments else ""
    return literally(_name(predicate, text)) + listed if all(arguments) else None
