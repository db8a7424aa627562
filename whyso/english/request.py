"""What the chat model is asked, and the pattern that the embedded model's reply must match."""

from collections.abc import Iterable, Sequence

from whyso.english import cues
from whyso.english.catalogue import MEASURES, UNTYPED, Predicate
from whyso.english.mentions import Mention
from whyso.english.text import Text
from whyso.logic.formulas import Value
from whyso.logic.printer import quote, show_value
from whyso.models.sampling import Request, literally
from whyso.prompts.prompt import Prompt

_VARIABLE = r"\?[xy]"
_MOST_CONDITIONS, _MOST_PARTS = 4, 4


def request_for(text: Text, prompt: Prompt, faults: Sequence[str] = ()) -> Request:
    """Build the request that translates a text. `faults` are those of an earlier reply, for the model to avoid."""
    listed = sorted(text.predicates, key=lambda each: each.is_type)
    messages = prompt.render(
        predicates="\n".join(_listed(each, text) for each in listed) or "none",
        text=" ".join(text.written.split()),
        names=", ".join(dict.fromkeys(_named(text, each) for each in text.mentions)) or "none",
        faults="".join(f"\nAvoid this fault: {each}" for each in faults),
    )
    return Request(messages, max_tokens=160 + len(text.written), temperature=0, pattern=_reply_pattern(text))


def _name(predicate: Predicate, text: Text) -> str:
    """Spell a predicate in quotes.

    All are quoted, since a small model that has opened a quote passes over any other.
    """
    return quote(text.shown[predicate.atom.signature()].spelling)


def _listed(predicate: Predicate, text: Text) -> str:
    """Show a predicate with the types of its arguments."""
    places = [UNTYPED] if predicate.is_type else predicate.places
    return _name(predicate, text) + (f"({', '.join(places)})" if places else "")


def _argument(value: Value) -> str:
    """Show a value as the model should write it, with a name always in quotes."""
    return quote(value) if isinstance(value, str) else show_value(value)


def _named(text: Text, mention: Mention) -> str:
    """Show a mention as an argument, followed by its types."""
    types = dict.fromkeys(each for value in mention.values for each in text.vocabulary.types_of(value))
    shown = [each for each in types if each != UNTYPED][:3] if mention.is_name else []
    return _argument(mention.values[0]) + (f" ({' or '.join(shown)})" if shown else "")


def _one_of(options: Iterable[str]) -> str:
    return f"(?:{'|'.join(dict.fromkeys(options))})"


def _reply_pattern(text: Text) -> str:
    """Build the pattern of a whole reply. Unknown names and `none` are allowed, so nothing forces a misreading."""
    part = rf": [^\n]{{1,{len(text.written) + 40}}}\nLogic: {_one_of(['none', *_logic_patterns(text)])}"
    fewest, most = cues.has_condition(text.written), cues.may_have_condition(text.written) * _MOST_CONDITIONS
    # With no quote or bracket in it, a condition cannot be written as logic one line too early.
    condition = part.replace(r"[^\n]", r'[^\n"(]', 1)
    return (rf"(?:Suppose{condition}\n){{{fewest:d},{most}}}" if most else "") + f"Claim{part}"


def _logic_patterns(text: Text) -> list[str]:
    """Build the pattern of a formula, with only the operators that the text gives cause for.

    A small model pads its logic with whatever it is allowed. The list is empty if no predicate can be filled.
    """
    atoms = [pattern for each in text.predicates if (pattern := _atom_pattern(each, text))]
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
    if cues.has_relative_pronoun(text.written):
        further.append(f"& {literal}")
    return [literal + (f"(?: {_one_of(further)}){{0,{_MOST_PARTS - 1}}}" if further else "")]


def _atom_pattern(predicate: Predicate, text: Text) -> str | None:
    """Build the pattern of a predicate with the text's things as arguments, or None if a place cannot be filled."""
    places = [text.fillers(predicate, place) for place in range(predicate.arity)]
    # Any name may fill any place: the checks correct a wrong order, but the model cannot back out of a dead end.
    names = [each.values[0] for fillers in places for each in fillers if each.is_name]
    names += text.phrases * (not all(places))
    arguments = []
    for types, fillers in zip(predicate.types, places, strict=True):
        values = [each.values[0] for each in fillers if not each.is_name and each.values[0] not in text.bounds]
        values += [] if types and set(types) <= MEASURES else names
        arguments.append([*[_VARIABLE] * text.may_have_variables, *(literally(_argument(each)) for each in values)])
    listed = rf"\({', '.join(map(_one_of, arguments))}\)" if arguments else ""
    return literally(_name(predicate, text)) + listed if all(arguments) else None
