"""One English text, with the things that it names and the predicates that may be meant."""

import re
from collections import Counter
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

from whyso.english import cues
from whyso.english.catalogue import Predicate
from whyso.english.mentions import Mention
from whyso.english.proper_names import all_mentions
from whyso.english.vocabulary import Nearest, Vocabulary
from whyso.logic.formulas import Atom, Signature, Value
from whyso.logic.names import is_identifier
from whyso.logic.sentences import say_term
from whyso.words import FUNCTION_WORDS, Word, fold, subject_matter, words_of

_TITLE = re.compile(
    rf"(?:^(?:{cues.AUXILIARY} )?|\b(?:if|that|whether|of|for|on|about) |(?=\bthe ))"
    r"(?P<title>(?:the )?(?P<noun>[^\W\d]+) (?P<of>of )?)$",
    re.IGNORECASE,
)
_LONGEST_NEW_NAME, _MOST_PREDICATES = 3, 12

BLANK = "\0"


class Frame(NamedTuple):
    """A sentence with a `BLANK` in place of each of `values`. `spellings` is how the sentence wrote them."""

    words: str
    values: tuple[Value, ...]
    spellings: tuple[str, ...]

    def filled(self, names: Iterable[str]) -> str:
        """Return the sentence with these names in its blanks."""
        pending = iter(names)
        return re.sub(BLANK, lambda _: next(pending), self.words)


def _is_proper(mention: Mention) -> bool:
    """Tell whether a mention is an identifier, or is capitalised both in the text and in the KB."""
    return is_identifier(mention.text) or not (mention.text.islower() or str(mention.values[0]).islower())


@dataclass
class Text:
    """A text as written, with what it mentions from a vocabulary. Each property is computed once."""

    written: str
    vocabulary: Vocabulary
    nearest: Nearest | None = None

    @cached_property
    def mentions(self) -> list[Mention]:
        return all_mentions(self.written, self.vocabulary)

    @cached_property
    def essential(self) -> list[Mention]:
        """The proper names, numbers and dates, which a reading must use. A common noun may be a word of a predicate."""
        return [each for each in self.mentions if not each.is_name or _is_proper(each)]

    @cached_property
    def may_have_variables(self) -> bool:
        """Whether the text's logic could need a variable: it is open, is quantified, or compares with a value."""
        has_bound = any(not each.is_name for each in self.mentions) or "today" in self.written
        return cues.may_have_variables(self.written) or (has_bound and cues.may_compare(self.written))

    @cached_property
    def bounds(self) -> dict[Value, str]:
        """The numbers and dates that something is compared with, as in `over 75`, each with its operator."""
        before = {each.values[0]: self.written[: each.start] for each in self.mentions if not each.is_name}
        return {value: operator for value, words in before.items() if (operator := cues.comparison_ending(words))}

    @cached_property
    def shown(self) -> dict[Signature, Atom]:
        """The spelling that the model sees for each of `predicates`: as it reads in English, unless that
        would clash.
        """
        taken = Counter(each.as_read.signature() for each in self.predicates)

        def is_free(predicate: Predicate) -> bool:
            signature = predicate.as_read.signature()
            return taken[signature] == 1 and self.vocabulary.predicates.get(signature, predicate) is predicate

        return {each.atom.signature(): each.as_read if is_free(each) else each.atom for each in self.predicates}

    def fillers(self, predicate: Predicate, place: int) -> list[Mention]:
        """Return the mentions whose type suits this place of the predicate."""
        return [
            each
            for each in self.mentions
            if any(self.vocabulary.fits(value, predicate, place) for value in each.values)
        ]

    @cached_property
    def predicates(self) -> list[Predicate]:
        """The few predicates that the text could mean, best first. A small model chooses better from a short list."""
        named = self.vocabulary.sharing_words(self.written)
        has_parts = cues.may_have_condition(self.written) or bool(cues.connectives(self.written))

        def could_be_meant(predicate: Predicate) -> bool:
            if predicate.atom.signature() in named:
                return True
            places = [self.fillers(predicate, place) for place in range(predicate.arity)]
            placed = {each for fillers in places for each in fillers}
            open_places = max(sum(not each for each in places), predicate.arity - len(placed))
            is_filled = open_places <= self.may_have_variables or not self.mentions
            return is_filled and not predicate.is_type and (has_parts or placed.issuperset(self.essential))

        return self.vocabulary.relevant(self.written, _MOST_PREDICATES, self.nearest, among=could_be_meant)

    @cached_property
    def phrases(self) -> list[str]:
        """Runs of words that could be a name that the KB lacks. None cuts into a mention."""
        words = words_of(self.written)

        def is_whole(run: list[Word]) -> bool:
            edges = (run[0].start, run[-1].end)
            return not any(each.start < edge < each.end for each in self.mentions for edge in edges)

        runs = (words[at : at + size] for at in range(len(words)) for size in range(1, _LONGEST_NEW_NAME + 1))
        whole = (run for run in runs if is_whole(run) and all(word.key not in FUNCTION_WORDS for word in run))
        texts = (self.written[run[0].start : run[-1].end] for run in whole)
        return [each for each in dict.fromkeys(texts) if self.mention_of(each) is None]

    def mention_of(self, value: Value) -> Mention | None:
        """Find where the text names this value, in the KB's spelling or its own."""
        key = fold(str(value))
        tests: list[Callable[[Mention], bool]] = [
            lambda each: value == each.values[0],
            lambda each: value in each.values,
            lambda each: isinstance(value, str) and key in (fold(each.text), *map(fold, map(str, each.values))),
        ]
        return next((each for test in tests for each in self.mentions if test(each)), None)

    def frame(self, sentence: str, values: Iterable[Value]) -> Frame:
        """Blank out these values in a sentence, however it spells them."""
        sentence = sentence.replace(BLANK, " ")
        spellings: dict[str, Value] = {}
        for value in values:
            mention = self.mention_of(value)
            for spelling in (say_term(value), *([mention.text] if mention else ())):
                spellings.setdefault(spelling.lower(), value)
        if not spellings:
            return Frame(sentence, (), ())
        options = "|".join(map(re.escape, sorted(spellings, key=len, reverse=True)))
        shape = re.compile(rf"(?<![\w-])[$€£¥]?({options})(?:e?s)?(?!\w)", re.IGNORECASE)
        found = [each for each in shape.finditer(sentence) if each[1].lower() in spellings]
        edges = [0, *(edge for each in found for edge in each.span()), len(sentence)]
        *before, rest = (sentence[start:end] for start, end in zip(edges[::2], edges[1::2], strict=True))
        named = tuple(spellings[each[1].lower()] for each in found)
        words = BLANK.join([*map(self._without_title, before, named), rest])
        return Frame(words, named, tuple(each[0] for each in found))

    def _without_title(self, before: str, value: Value) -> str:
        """Drop a title from the end of the words before a name, so that `the ship Argo` is just `Argo`."""
        if not isinstance(value, str) or value.islower() or not (title := _TITLE.search(before)):
            return before
        is_type = subject_matter(title["noun"]) in map(subject_matter, self.vocabulary.types_of(value))
        is_label = is_identifier(value) and not (title["of"] or self.vocabulary.sharing_words(title["noun"]))
        return before[: title.start("title")] if is_type or (is_label and cues.content(title["noun"])) else before
