"""The facts of a KB that a statement could mean: its predicates, filled with the things that the statement names.

A model then only has to choose. Left to write the logic, a small one invents a predicate, and a wrong reply passes.
"""

import re
from collections import defaultdict
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from itertools import islice, product
from weakref import WeakKeyDictionary

from whyso.english import cues, phrasing
from whyso.english.catalogue import Predicate
from whyso.english.mentions import Mention
from whyso.english.text import Text
from whyso.english.vocabulary import Nearest, Vocabulary
from whyso.kb.base import KnowledgeBase
from whyso.logic.clauses import Clause
from whyso.logic.formulas import And, Compare, Exists, Formula, Signature, Value, Var, constants
from whyso.tools.guard.splitting import is_asserted
from whyso.words import fold

_MOST_PREDICATES, _MOST_FILLINGS, _MOST_MENTIONS = 100, 6, 8
_MOST_TRIED = 500
_BY_WORDS, _BY_MEANING, _MOST_OPTIONS = 4, 5, 20
_SAME_START, _MOST_OTHER_WORDS = 5, 2
_NOT_YET = re.compile(r"\b(?:will|shall|should|must|to be|(?:has|have|needs?) to)\b", re.IGNORECASE)
_ABLE = re.compile(r"\b(?:can|could|may)\b", re.IGNORECASE)
# An attribute, as in "The gate of WS101", has no tense.
_POSSIBLE = re.compile(
    r"^The .* of |\b(?:can|may|will|shall|should|must|(?:need|require|allow|permit|entitle)\w*|\w+[ai]ble)\b",
    re.IGNORECASE,
)
_IS_A = re.compile(r"\b(?:is|are|was|were) (?:an?|one of) ", re.IGNORECASE)
Column = tuple[Signature, int]
# A larger KB usually comes from tables, which give types, so its columns are not indexed.
_MOST_FACTS = 50_000
_RULE_DEPTH = 3


@dataclass(frozen=True)
class Option:
    """A fact that a statement could mean, as a formula and as a sentence."""

    formula: Formula
    sentence: str
    words: frozenset[str]
    """The word keys of its predicate."""
    values: frozenset[Value]
    """Its arguments, without the names that the KB lacks."""


@dataclass(frozen=True)
class Choice:
    """A statement, with the options that it could mean.

    `affirmed` is the statement without its negations, since models are poor at counting them.
    """

    statement: str
    affirmed: str
    is_denial: bool
    options: list[Option]
    words: frozenset[str]
    """The word keys of the statement, leaving out proper names."""

    def is_plain(self, option: Option) -> bool:
        """Tell whether the statement is the option in much the same words, and no other option has those words too."""
        twins = [each for each in self.options if (each.words, each.values) == (option.words, option.values)]
        # A denial may be of the other word: an approval that is not valid was still given.
        adds_little = self.other_words(option) <= (0 if self.is_denial else _MOST_OTHER_WORDS)
        return bool(option.words) and option.words <= self.words and adds_little and len(twins) == 1

    def other_words(self, option: Option) -> int:
        """Count the statement's words that the option's sentence lacks."""
        return len(_word_keys(self.affirmed) - _word_keys(option.sentence))

    def is_plausible_match(self, option: Option) -> bool:
        """Reject a negated statement that shares no word with the predicate and has several of its own.

        Its "not" probably applies to something else.
        """
        return not self.is_denial or bool(option.words & self.words) or self.other_words(option) <= _MOST_OTHER_WORDS

    def is_copied_from(self, sentence: str) -> bool:
        """Tell whether the sentence asserts all the statement's words, with the same negation."""
        return self.is_worded_as(sentence, _word_keys(self.affirmed))

    def is_worded_as(self, sentence: str, words: frozenset[str]) -> bool:
        """Tell whether the sentence has these words and the statement's negation, with no doubt or condition."""
        same_negation = cues.without_negation(sentence)[1] == self.is_denial
        return same_negation and is_asserted(sentence) and words <= _word_keys(sentence)

    @property
    def fully_worded(self) -> list[Option]:
        """The options whose words are all in the statement, unless another with those words fits as well or better."""
        full = [each for each in self.options if each.words and each.words <= self.words]
        return [
            each
            for each in full
            if not any(
                other is not each and each.words <= other.words and len(each.values) <= len(other.values)
                for other in full
            )
        ]

    def covering_the_rest(self, chosen: Option) -> list[Option]:
        """For each thing that the chosen option leaves out, return the option that includes it, if there is
        just one.
        """
        found = []
        for value in dict.fromkeys(value for each in self.options for value in constants(each.formula)):
            takers = [
                each for each in self.options if value in each.values - chosen.values and each.values & chosen.values
            ]
            takers = [each for each in takers if each.words & self.words] or takers
            found += takers if len(takers) == 1 else []
        return found

    @property
    def obvious(self) -> Option | None:
        """The one option that is the statement, word for word. It needs no model."""
        for key in (fold, _word_keys):
            if len(same := [each for each in self.options if key(each.sentence) == key(self.affirmed)]) == 1:
                return same[0]
        return None


def choice_for(statement: str, vocabulary: Vocabulary, nearest: Nearest | None = None) -> Choice:
    """List the KB's facts that a statement could mean. Without `nearest`, only those that share words with it."""
    affirmed, negations = cues.without_negation(statement)
    predicates = vocabulary.relevant(affirmed, _MOST_PREDICATES)
    known = vocabulary.mentions(affirmed)
    # A made-up name can be refuted too, as a manager who is not the one on record.
    new = [each for each in Text(affirmed, vocabulary).mentions if not vocabulary.mentions(each.text)]
    mentions = [*known, *new][:_MOST_MENTIONS]
    words = _word_keys(affirmed) - _word_keys(" ".join(each.text for each in mentions if not each.text.islower()))
    options = [
        option
        for predicate in predicates
        if not predicate.is_type or _IS_A.search(affirmed)
        for option in islice(_options(predicate, mentions, affirmed, words, vocabulary), _MOST_FILLINGS)
    ]
    if _NOT_YET.search(affirmed) or (negations % 2 and _ABLE.search(affirmed)):
        # What will be paid, or cannot be, is not said to be paid or unpaid. It is said to be payable or not.
        options = [each for each in options if _POSSIBLE.search(each.sentence)]
    choice = Choice(statement, affirmed, negations % 2 == 1, _by_words(options, words), words)
    if nearest is None or choice.obvious:
        return choice
    return replace(choice, options=list(dict.fromkeys([*choice.options, *_by_meaning(options, affirmed, nearest)])))


def _options(
    predicate: Predicate, mentions: list[Mention], text: str, words: frozenset[str], vocabulary: Vocabulary
) -> Iterator[Option]:
    """Yield the predicate filled with the mentioned things, in each way that suits its types.

    A number after words such as `more than` also gives a comparison.
    """
    own = _word_keys(predicate.sentence)

    def is_at_home(value: Value, place: int) -> bool:
        """Whether such a thing has been seen in this place."""
        if isinstance(value, str) and not vocabulary.mentions(value):
            return place > 0
        has_type = not predicate.types[place] or not set(predicate.types[place]).isdisjoint(vocabulary.types_of(value))
        return has_type and not _columns_of(vocabulary.kb).keep_apart(value, predicate.atom.signature(), place)

    def fillings(test: Callable[[Value, int], bool]) -> Iterator[tuple[tuple[Mention, Value], ...]]:
        places = [
            [(mention, value) for mention in mentions for value in mention.values[:2] if test(value, place)]
            for place in range(predicate.arity)
        ]
        tried = islice(product(*places), _MOST_TRIED)
        return (each for each in tried if len({mention for mention, _ in each}) == len(each))

    def may_fit(value: Value, place: int) -> bool:
        return vocabulary.fits(value, predicate, place) and (isinstance(value, str) or not predicate.is_type)

    found = list(fillings(lambda value, place: may_fit(value, place) and is_at_home(value, place)))
    for filling in found or (fillings(may_fit) if predicate.arity == 1 and own and own <= words else ()):
        if not (values := [value for _, value in filling]) and not own & words:
            continue
        known = frozenset(each for each in values if not isinstance(each, str) or vocabulary.mentions(each))
        formulas: list[Formula] = [predicate.atom.with_args(values)]
        for place, (mention, value) in enumerate(filling):
            if not mention.is_name and (operators := cues.comparisons(" ".join(text[: mention.start].split()[-3:]))):
                unknown = Var("x")
                atom = predicate.atom.with_args([*values[:place], unknown, *values[place + 1 :]])
                formulas.append(Exists((unknown,), And((atom, Compare(operators[-1], unknown, value)))))
        yield from (Option(each, phrasing.sentence(each, vocabulary), own, known) for each in formulas)


def _by_words(options: list[Option], words: frozenset[str]) -> list[Option]:
    """Return the few options whose predicates are best covered by these words."""
    sharing = [each for each in options if each.words & words]
    return sorted(sharing, key=lambda each: (-len(each.words & words) / len(each.words), -len(each.values)))[:_BY_WORDS]


def _by_meaning(options: list[Option], text: str, nearest: Nearest) -> list[Option]:
    """Among the options that use the most of what the text names, return those that a model finds closest."""
    most = max((len(each.values) for each in options), default=0)
    fullest = [each for each in options if len(each.values) == most]
    if len(fullest) <= _BY_MEANING:
        return fullest
    # A model that cannot tell gives them all.
    return [fullest[at] for at in nearest(text, [each.sentence for each in fullest], _BY_MEANING)[:_MOST_OPTIONS]]


def _word_keys(text: str) -> frozenset[str]:
    """Return the beginnings of the text's stems, so that `reimbursed` matches `reimbursable`, and `owns` matches
    `owner`.
    """
    text = re.sub(r"(?<=\d),(?=\d{3})", "", text)
    return frozenset(
        re.sub(r"(?<=...)er$", "", each)[:_SAME_START] if each.isalpha() else each for each in cues.content(text)
    )


class _Columns:
    """Which names are alike in a KB that gives them no types: those that stand in the same place of some predicate."""

    def __init__(self, kb: KnowledgeBase) -> None:
        self._of_name: dict[Value, set[Column]] = defaultdict(set)
        is_small = sum(len(relation.rows) for relation in kb.relations.values()) <= _MOST_FACTS
        for signature, relation in kb.relations.items() if is_small else ():
            for place, value in (pair for row in relation.rows for pair in enumerate(row)):
                if isinstance(value, str):
                    self._of_name[value].add((signature._replace(positive=True), place))
        self._overlapping: dict[Column, set[Column]] = defaultdict(set)
        for columns in set(map(frozenset, self._of_name.values())):
            for column in columns:
                self._overlapping[column] |= columns
        for _ in range(_RULE_DEPTH):
            for rule in kb.rulebook.own_clauses:
                self._follow(rule)

    def _follow(self, rule: Clause) -> None:
        """Let each place of a rule's conclusion take the names of the conditions that share its variable."""
        places = [
            (literal.concluded, arg, (literal.atom.signature(), place))
            for literal in rule.literals
            for place, arg in enumerate(literal.atom.args)
            if isinstance(arg, Var)
        ]
        for (is_concluded, variable, target), (is_also, other, source) in product(places, places):
            if is_concluded and not is_also and variable == other:
                self._overlapping[target] |= self._overlapping[source]

    def keep_apart(self, value: Value, signature: Signature, place: int) -> bool:
        """Tell whether the value shares no place with any name in this one.

        False if the facts show nothing of either.
        """
        own, others = self._of_name.get(value), self._overlapping.get((signature, place))
        return bool(own and others and own.isdisjoint(others))


_columns_by_kb: WeakKeyDictionary[KnowledgeBase, _Columns] = WeakKeyDictionary()


def _columns_of(kb: KnowledgeBase) -> _Columns:
    """Return the KB's `_Columns`, built on first use."""
    return _columns_by_kb.get(kb) or _columns_by_kb.setdefault(kb, _Columns(kb))
