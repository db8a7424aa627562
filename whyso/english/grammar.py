"""The pattern that holds the embedded model to the listed predicates, and to arguments of the right type."""

import json
from collections.abc import Iterable, Sequence

from whyso.english.catalogue import DATE, MEASURES, NUMBER, UNTYPED, Predicate
from whyso.english.listing import Listing
from whyso.english.mentions import Mention
from whyso.english.vocabulary import Vocabulary
from whyso.logic.printer import quote, show_value
from whyso.models.sampling import literally

# The name of a thing that a text only describes, such as "a taxi ride of 70".
NEW = "NEW"

_VARIABLE = r"\?[xyz]"
_NUMBER = r"-?[0-9]{1,12}(\.[0-9]{1,4})?"
_DATE = r"([12][0-9]{3}-[01][0-9]-[0-3][0-9]|today( [-+] [0-9]{1,3} (day|week|month|year)s?)?)"
_OPERATOR = "([<>]=?|=)"
_WORDS = r'[^"\\\x00-\x1f]'
_QUOTED_NAME = r'\\"[a-z]{1,20}( [a-z-]{1,20}){1,7}\\"'
_ANY_NAME = f"({_QUOTED_NAME}|[a-z]{{2,20}}(_[a-z]{{1,20}}){{0,7}})"
_MOST_PARTS, _MOST_CONDITIONS = 4, 3


def one_of(options: Iterable[str]) -> str:
    return f"({'|'.join(dict.fromkeys(options))})"


def _in_json(text: str) -> str:
    return literally(json.dumps(text, ensure_ascii=False)[1:-1])


def _spellings(name: str) -> list[str]:
    """A name with and without quotes. A model that is denied the form it began would fall back on a variable."""
    return [_in_json(show_value(name)), _in_json(quote(name))]


def _fields(statement: str, suppose: str, logic: str) -> str:
    return rf'"statement": "{statement}", "suppose": \[{suppose}\], "logic": "{logic}"'


def _joined(part: str, separator: str, most: int) -> str:
    return f"{part}({separator}{part}){{0,{most - 1}}}"


class Grammar:
    """Builds the pattern of a `Translation` of one text."""

    def __init__(self, listed: Listing, vocabulary: Vocabulary, mentions: Sequence[Mention], unknown: Sequence[str]):
        """`unknown` are words of the text that may be names which the KB lacks."""
        self._listed, self._vocabulary = listed, vocabulary
        self._names = [value for each in mentions for value in each.values]
        self._categories = {name for each in listed.predicates for names in each.values for name in names}
        self._unknown = [spelt for each in unknown for spelt in _spellings(each)]

    def translation(self, length: int, *, may_suppose: bool = True, is_question: bool = True) -> str:
        """Return the pattern of the JSON fields, for a text of this many characters.

        A small model pads its reply with whatever it is allowed, so its own statement must give cause. It may join
        facts only after an `and`. It may suppose something only after an `if`, and must then ask what the rules decide,
        since no other answer could change.
        """
        words, predicates = f"{_WORDS}{{1,{length + 60}}}", self._listed.predicates
        fact = self._literal(predicates)
        simple = one_of([fact, self._with_variables(is_question), *[self._own_words()] * is_question, ""])
        forms = [_fields(words, "", simple), _fields(f"{words} and {words}", "", _joined(fact, " & ", _MOST_PARTS))]
        if may_suppose and (derived := [each for each in predicates if each.is_derived]):
            conditions = _joined(f'"{self._literal(predicates, subject=NEW)}"', ", ", _MOST_CONDITIONS)
            outcome = one_of(
                [self._literal(derived, subject=NEW), self._literal(derived, subject=NEW, is_open=True), ""]
            )
            forms.append(_fields(f"(If|{words} if) {words}", conditions, outcome))
        return one_of(forms)

    def in_own_words(self, length: int) -> str:
        """Return the pattern for a second try, in which the predicate's name is free.

        A model that starts a name which the KB lacks is otherwise forced into the nearest spelling, whatever it means.
        """
        return _fields(f"{_WORDS}{{1,{length + 60}}}", "", f"({self._own_words(_ANY_NAME)})?")

    def _with_variables(self, is_question: bool) -> str:
        """A comparison of a value, total or constant. A question may also ask for one, or for all that fit."""
        literal = self._literal(self._listed.predicates, is_open=True)
        constants = list(map(_in_json, self._listed.constants))
        comparison = f"{_VARIABLE} {_OPERATOR} {one_of([_NUMBER, _DATE, *constants])}"
        conjunction = f"{literal}( & ({literal}|{comparison})){{0,{_MOST_PARTS - 1}}}"
        named = one_of([rf"(sum|count)\({_VARIABLE} : {conjunction}\)", *constants])
        forms = [f"{named} {_OPERATOR} {_NUMBER}"]
        if is_question:
            return one_of([*forms, conjunction, rf"\?x = {named}"])
        for each in self._listed.predicates:
            if each.arity == 2 and MEASURES & set(each.types[1]) and (things := self._arguments(each, 0, "")):
                forms.append(rf"{literally(each.bare_name)}\({one_of(things)}, {_VARIABLE}\) & {comparison}")
        return one_of(forms)

    def _own_words(self, name: str = _QUOTED_NAME) -> str:
        """A predicate that the KB lacks, of the text's own things. A bridge may link it to one that it has."""
        thing = one_of([*(spelt for each in self._names for spelt in _spellings(each)), *self._unknown, r"\?x"])
        return rf"~?{name}\({thing}(, {thing})?\)"

    def _literal(self, predicates: Sequence[Predicate], *, subject: str = "", is_open: bool = False) -> str:
        """`subject` may stand first where the text names nothing that fits. An open literal has some variable."""
        patterns = []
        for predicate in predicates:
            places = [self._arguments(predicate, at, "" if at else subject) for at in range(predicate.arity)]
            free = [[*each, _VARIABLE] for each in places]
            open_forms = [[*places[:at], [_VARIABLE], *free[at + 1 :]] for at in range(len(places))]
            for form in open_forms if is_open else [places]:
                if all(form):
                    arguments = rf"\({', '.join(map(one_of, form))}\)" if form else ""
                    patterns.append(literally(predicate.bare_name) + arguments)
        return f"~?{one_of(patterns)}" if patterns else ""

    def _arguments(self, predicate: Predicate, place: int, otherwise: str) -> list[str]:
        types = set(predicate.types[place])
        values = [_NUMBER] * (NUMBER in types or not types) + [_DATE] * (DATE in types or not types)
        if types and types <= MEASURES:
            return values
        names = [each for each in self._names if self._vocabulary.fits(each, predicate, place)]
        if types and UNTYPED not in types:
            # A category such as `taxi` has no type, and yet it is no claim.
            names = [each for each in names if each not in self._categories]
        names = [*(names or filter(None, [otherwise])), *predicate.values[place]]
        return [*values, *(spelt for each in names for spelt in _spellings(each)), *self._unknown]
