"""Which of the KB's names a text means, where it could mean several."""

from collections.abc import Sequence
from itertools import islice, product
from typing import Any, NamedTuple

from whyso.english.mentions import Mention, starts_sentence, unqualified
from whyso.english.text import Text
from whyso.logic.formulas import Atom, Formula, Node, Value, atoms, constants, rebuild, substitute
from whyso.words import fold

_MOST_MEANINGS = 8


class Meanings(NamedTuple):
    """The ways to read the names of a text that match more than one of the KB's."""

    choices: list[dict[Value, Value]]
    """Each gives a meaning to every name, the likeliest first."""
    unsettled: list[tuple[Mention, list[Value]]]
    """The names for which the text prefers no one meaning."""


def with_kb_spellings(formula: Formula, text: Text) -> Formula:
    """Rewrite a model's formula with the KB's spelling of each predicate, and one spelling for each name.

    A name with several meanings gets the first, and `meanings` chooses among them later.
    """
    own = {shown.signature(): text.vocabulary.predicates[signature].atom for signature, shown in text.shown.items()}

    def respelt(node: Node) -> Any:
        if isinstance(node, Atom):
            return own.get(node.signature(), node).with_args(node.args)
        return rebuild(node, respelt)

    mentions = {value: text.mention_of(value) for value in constants(formula)}
    return substitute(respelt(formula), {value: each.values[0] for value, each in mentions.items() if each})  # type: ignore[no-any-return]


def fitting_meanings(value: Value, formulas: Sequence[Formula], text: Text) -> list[Value]:
    """Return the KB's values that a name could mean and that have the right type wherever it stands."""
    vocabulary, mention = text.vocabulary, text.mention_of(value)
    places = [
        (predicate, place)
        for formula in formulas
        for atom in atoms(formula)
        if (predicate := vocabulary.predicates.get(atom.signature()))
        for place, arg in enumerate(atom.args)
        if arg == value
    ]
    meanings = mention.values if mention else (value,)
    return [each for each in meanings if all(vocabulary.fits(each, *place) for place in places)]


def meanings(formulas: Sequence[Formula], text: Text) -> Meanings:
    """List the combinations of meanings for the formulas' ambiguous names, and the names that have no best one."""
    options: dict[Value, list[Value]] = {}
    unsettled = []
    for value in dict.fromkeys(each for formula in formulas for each in constants(formula)):
        if (mention := text.mention_of(value)) and len(mention.values) > 1:
            fit = fitting_meanings(value, formulas, text) or list(mention.values)
            ranks = {each: _spelling_distance(each, mention, text.written) for each in fit}
            options[value] = sorted(fit, key=ranks.__getitem__)
            if len(tied := [each for each in fit if ranks[each] == min(ranks.values())]) > 1:
                unsettled.append((mention, tied))
    combinations = islice(product(*options.values()), _MOST_MEANINGS)
    return Meanings([dict(zip(options, each, strict=True)) for each in combinations], unsettled)


def _spelling_distance(value: Value, mention: Mention, text: str) -> tuple[bool, ...]:
    """Return a sort key for how far a KB's name is from what the text wrote. Lower is closer."""
    if not isinstance(value, str):
        return ()
    written = mention.text
    # People skip capitals, and every sentence starts with one.
    if written.islower():
        shows_case = text[: mention.start].lower().split()[-1:] in (["a"], ["an"])
    else:
        shows_case = not starts_sentence(text, mention.start)
    is_whole = fold(value) == fold(written)
    is_exact = value == written if shows_case else value.lower() == written.lower()
    return not is_exact, not is_whole, unqualified(value) != value
