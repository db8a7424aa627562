"""What a model is told of the KB before it translates a question or a reply."""

from functools import cached_property

from whyso.english.catalogue import UNTYPED
from whyso.english.grammar import Grammar
from whyso.english.listing import EMBEDDED_ROOM, ROOM, listing
from whyso.english.translator import Translator, language
from whyso.english.vocabulary import Nearest, Vocabulary
from whyso.logic.printer import show_value
from whyso.logic.times import Clock
from whyso.words import FUNCTION_WORDS

_MOST_NAMES, _MOST_NAMESAKES, _MOST_TYPES = 60, 4, 3
_MOST_HINTS = 4
_PUNCTUATION = ".,;:!?¿¡\"'()"


class Briefing:
    """The vocabulary, today's date and the KB's names in one text, as much of them as the translator's model takes."""

    def __init__(
        self, translator: Translator, vocabulary: Vocabulary, clock: Clock, text: str, nearest: Nearest | None = None
    ) -> None:
        self.vocabulary, self.text, self.mentions = vocabulary, text, vocabulary.mentions(text)
        self._is_embedded, self._today = translator.is_embedded, f"Today is {clock.today:%A} {clock.today}."
        self._nearest = nearest
        self._listed = listing(vocabulary, text, EMBEDDED_ROOM if self._is_embedded else ROOM, nearest)

    @property
    def vocabulary_text(self) -> str:
        """The embedded model gets no primer. Its examples teach it all that its grammar allows."""
        if self._is_embedded:
            return f"{self._listed.text}\n{self._today}"
        return f"{language()}\n\n{self._listed.text}\n\n{self._today}"

    def dated(self, text: str) -> str:
        """Add today's date, for a model that must tell whether `last week` was read rightly."""
        return " ".join(text.split()) + f" ({self._today})" * (not self._is_embedded)

    @property
    def names(self) -> str:
        """The KB's names that the text may mention, each with its types."""
        found = list(dict.fromkeys(name for each in self.mentions for name in each.values[:_MOST_NAMESAKES]))
        return ", ".join(map(self._typed, found[:_MOST_NAMES])) or "none"

    @property
    def hints(self) -> str:
        """The names and, since the embedded model overlooks much of a long list, the predicates closest to the text."""
        if not self._is_embedded or len(self._listed.predicates) <= _MOST_HINTS:
            return self.names
        closest = self.vocabulary.relevant(self.text, _MOST_HINTS, self._nearest, lambda each: not each.is_type)
        return f"{self.names}\nClosest predicates: {', '.join(each.bare_name for each in closest)}"

    @cached_property
    def grammar(self) -> Grammar:
        unmentioned = self.text
        for each in reversed(self.mentions):
            unmentioned = f"{unmentioned[: each.start]} {unmentioned[each.end :]}"
        words = [word.strip(_PUNCTUATION) for word in unmentioned.split()]
        return Grammar(self._listed, self.vocabulary, self.mentions, [each for each in words if _is_like_a_name(each)])

    def _typed(self, name: str) -> str:
        types = [each for each in self.vocabulary.types_of(name) if each != UNTYPED][:_MOST_TYPES]
        return show_value(name) + f" ({'|'.join(types)})" * bool(types)


def _is_like_a_name(word: str) -> bool:
    return len(word) > 1 and word[0].isupper() and word.lower() not in FUNCTION_WORDS
