"""The pattern that holds the embedded model to the listed predicates, and to arguments of the right type."""

import json
from collections.abc import Iterable, Sequence

from whyso.english.catalogue import DATE, MEASURES, NUMBER, Predicate
from whyso.english.listing import Listing
from whyso.english.mentions import Mention
from whyso.english.vocabulary import Vocabulary
from whyso.logic.printer import show_predicate, show_value
from whyso.models.sampling import literally

# The name of a thing that a text only describes, such as "a taxi ride of 70".
NEW = "NEW"

_VARIABLE = r"\?[xyz]"
_NUMBER = r"-?[0-9]{1,12}(\.[0-9]{1,4})?"
_DATE = r"([12][0-9]{3}-[01][0-9]-[0-3][0-9]|today( [-+] [0-9]{1,3} (day|week|month|year)s?)?)"
_OPERATOR = "([<>]=?|=)"
_WORDS = r'[^"\\\x00-\x1f]'
_MOST_PARTS, _MOST_CONDITIONS = 4, 3


def one_of(options: Iterable[str]) -> str:
    return f"({'|'.join(dict.fromkeys(options))})"


def _in_json(text: str) -> str:
    return literally(json.dumps(text, ensure_ascii=False)[1:-1])


def _fields(statement: str, suppose: str, logic: str) -> str:
    return rf'"statement": "{statement}", "suppose": \[{suppose}\], "logic": "{logic}"'


class Grammar:
    """Builds the pattern of a `Translation` of one text."""

    def __init__(self, listed: Listing, vocabulary: Vocabulary, mentions: Sequence[Mention], unknown: Sequence[str]):
        """`unknown` are words of the text that may be names which the KB lacks."""
        self._listed, self._vocabulary = listed, vocabulary
        self._names = [value for each in mentions for value in each.values]
        self._unknown = [_in_json(show_value(each)) for each in unknown]

    def translation(self, length: int, *, may_suppose: bool = True, in_own_words: bool = True) -> str:
        """Return the pattern of the JSON fields, for a text of this many characters.

        A small model pads its reply with whatever it is allowed. So it may suppose something only if its own
        statement has an `if`, and must then ask what the rules decide, since no other answer could change.
        """
        words = f"{_WORDS}{{1,{length + 60}}}"
        plain = one_of([self._query(self._listed.predicates), *[self._own_words()] * in_own_words, ""])
        if not (may_suppose and (derived := [each for each in self._listed.predicates if each.is_derived])):
            return _fields(words, "", plain)
        fact = f'"~?{self._atom(self._listed.predicates, [], [NEW])}"'
        facts = f"{fact}(, {fact}){{0,{_MOST_CONDITIONS - 1}}}"
        outcome = f"~?{self._atom(derived, [_VARIABLE], [NEW])}"
        return one_of([_fields(words, "", plain), _fields(f"(If|{words} if) {words}", facts, f"({outcome})?")])

    def in_own_words(self, length: int) -> str:
        """Return the pattern for a second try, since a small model would only repeat its first."""
        return _fields(f"{_WORDS}{{1,{length + 60}}}", "", f"({self._own_words()})?")

    def _query(self, predicates: Sequence[Predicate]) -> str:
        literal = f"~?{self._atom(predicates, [_VARIABLE])}"
        constants = list(map(_in_json, self._listed.constants))
        bound = one_of([_NUMBER, _DATE, _VARIABLE, *constants])
        conjunction = f"{literal}( & ({literal}|{_VARIABLE} {_OPERATOR} {bound})){{0,{_MOST_PARTS - 1}}}"
        total = rf"(sum|count)\({_VARIABLE} : {conjunction}\)"
        named = one_of([total, *constants])
        return one_of([conjunction, rf"\?x = {named}", f"{named} {_OPERATOR} {_NUMBER}"])

    def _own_words(self) -> str:
        """A predicate that the KB lacks, of the text's own things. A bridge may link it to one that it has."""
        thing = one_of([*map(_in_json, map(show_value, self._names)), *self._unknown, r"\?x"])
        return rf'~?\\"[a-z]{{1,20}}( [a-z-]{{1,20}}){{1,7}}\\"\({thing}(, {thing})?\)'

    def _atom(self, predicates: Sequence[Predicate], variables: list[str], subjects: Sequence[str] = ()) -> str:
        """`subjects` may stand first where the text names nothing that fits."""
        patterns = []
        for predicate in predicates:
            places = [self._arguments(predicate, at, () if at else subjects) for at in range(predicate.arity)]
            if all(places := [each + variables for each in places]):
                arguments = rf"\({', '.join(map(one_of, places))}\)" if places else ""
                patterns.append(_in_json(show_predicate(predicate.plain)) + arguments)
        return one_of(patterns or ["true"])

    def _arguments(self, predicate: Predicate, place: int, otherwise: Sequence[str]) -> list[str]:
        types = set(predicate.types[place])
        values = [_NUMBER] * (NUMBER in types or not types) + [_DATE] * (DATE in types or not types)
        if types and types <= MEASURES:
            return values
        names = [each for each in self._names if self._vocabulary.fits(each, predicate, place)] or otherwise
        return [*values, *(_in_json(show_value(each)) for each in (*names, *predicate.values[place])), *self._unknown]
