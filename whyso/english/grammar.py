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
_DATE = r"([0-9]{4}-[0-9]{2}-[0-9]{2}|today( [-+] [0-9]{1,3} (day|week|month|year)s?)?)"
_OPERATOR = "([<>]=?|=)"
_WORDS = r'[^"\\\x00-\x1f]'
_MOST_PARTS, _MOST_CONDITIONS = 4, 3


def one_of(options: Iterable[str]) -> str:
    return f"({'|'.join(dict.fromkeys(options))})"


def _in_json(text: str) -> str:
    return literally(json.dumps(text, ensure_ascii=False)[1:-1])


class Grammar:
    """Builds the pattern of a `Translation` of one text."""

    def __init__(self, listed: Listing, vocabulary: Vocabulary, mentions: Sequence[Mention], unknown: Sequence[str]):
        """`unknown` are words of the text that may be names which the KB lacks."""
        self._listed, self._vocabulary = listed, vocabulary
        self._names = [value for each in mentions for value in each.values]
        self._unknown = [_in_json(show_value(each)) for each in unknown]

    def translation(self, length: int, *, may_suppose: bool = True, in_own_words: bool = True) -> str:
        """Return the pattern of the JSON fields, for a text of this many characters."""
        fact = f"~?{self._atom(variables=False, is_new=True)}"
        suppose = f'("{fact}"(, "{fact}"){{0,{_MOST_CONDITIONS - 1}}})?' if may_suppose else ""
        logic = one_of([self._query(is_new=may_suppose), *[self._own_words()] * in_own_words, ""])
        return rf'"statement": "{_WORDS}{{1,{length + 60}}}", "suppose": \[{suppose}\], "logic": "{logic}"'

    def _query(self, *, is_new: bool) -> str:
        literal = f"~?{self._atom(variables=True, is_new=is_new)}"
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

    def _atom(self, *, variables: bool, is_new: bool) -> str:
        extra = [*[_VARIABLE] * variables]
        patterns = []
        for predicate in self._listed.predicates:
            places = [self._arguments(predicate, at, is_new and at == 0) + extra for at in range(predicate.arity)]
            if all(places):
                arguments = rf"\({', '.join(map(one_of, places))}\)" if places else ""
                patterns.append(_in_json(show_predicate(predicate.plain)) + arguments)
        return one_of(patterns or ["true"])

    def _arguments(self, predicate: Predicate, place: int, is_new: bool) -> list[str]:
        types = set(predicate.types[place])
        values = [_NUMBER] * (NUMBER in types or not types) + [_DATE] * (DATE in types or not types)
        if types and types <= MEASURES:
            return values
        names = [each for each in self._names if self._vocabulary.fits(each, predicate, place)]
        written = [_in_json(show_value(each)) for each in (*names, *predicate.values[place], *[NEW] * is_new)]
        return [*values, *written, *self._unknown]
