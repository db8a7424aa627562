"""The part of a KB's vocabulary that a text touches. The index is built once for each version of a KB."""

import math
import threading
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from functools import cached_property
from itertools import islice
from typing import TypeAlias
from weakref import WeakKeyDictionary

from whyso.deadline import Deadline
from whyso.english.catalogue import MEASURES, UNTYPED, Catalogue, Predicate, RuleMemo, word_keys
from whyso.english.mentions import Mention, NameIndex, find_mentions
from whyso.errors import ModelError, WhysoError
from whyso.kb.base import KnowledgeBase
from whyso.kb.names import Names, NameSet
from whyso.kb.rulebook import Rulebook
from whyso.logic.clauses import clauses_of
from whyso.logic.formulas import Atom, Row, Signature, Value, atoms, constants, ground_literals
from whyso.logic.names import SLOT
from whyso.logic.parser import parse_statement
from whyso.logic.statements import Constant, Statement
from whyso.prover.entailment import Entailment

Nearest: TypeAlias = Callable[[str, Sequence[str], int], Sequence[int]]
"""Given a text, sentences and a count: the positions of that many sentences, the closest in meaning first."""

_MOST_COMPARED = 300


def nearest_by(entailment: Callable[[], Entailment], deadline: Deadline) -> Nearest:
    """Rank by an entailment model, which loads only if a vocabulary is too large to show whole."""

    def nearest(text: str, sentences: Sequence[str], most: int) -> Sequence[int]:
        try:
            return entailment().nearest(text, sentences, most, deadline)
        except ModelError:
            # Shared words still rank them, and the translation reports a model that is out of reach.
            return ()

    return nearest


class _Layer:
    """An index of the predicates and names of a KB, or of one question's premises."""

    def __init__(self, catalogue: Catalogue, names: Names) -> None:
        self.catalogue, self._names = catalogue, names
        self.by_word: dict[str, list[Signature]] = defaultdict(list)
        for signature, predicate in catalogue.predicates.items():
            for key in predicate.keys:
                self.by_word[key].append(signature)

    @cached_property
    def names(self) -> NameIndex:
        sets = [each for each in self._names.sets if each.may_hold_texts]
        for each in sets:
            if each not in _name_indexes:
                _name_indexes[each] = NameIndex(each.values)
        return NameIndex(parts=[_name_indexes[each] for each in sets])


_layers: WeakKeyDictionary[KnowledgeBase, _Layer] = WeakKeyDictionary()
# A table's names are indexed once, however many users' KBs hold the table.
_name_indexes: WeakKeyDictionary[NameSet, NameIndex] = WeakKeyDictionary()
# Likewise the rules are studied once, however many users' KBs and samples of a database have them.
_memos: WeakKeyDictionary[Rulebook, RuleMemo] = WeakKeyDictionary()
_building: WeakKeyDictionary[KnowledgeBase, threading.Lock] = WeakKeyDictionary()


def _layer_of(kb: KnowledgeBase) -> _Layer:
    """Return the KB's index, built on first use."""
    with _building.setdefault(kb, threading.Lock()):
        if kb not in _layers:
            facts = {signature: relation.rows for signature, relation in kb.relations.items()}
            spelt = (kb.atom(signature, ("",) * signature.arity) for signature in kb.signatures)
            memo = _memos.setdefault(kb.rulebook, RuleMemo(kb.names_in_rules))
            catalogue = Catalogue(spelt, facts, kb.rulebook.own_clauses, kb.rulebook.unique, memo=memo)
            _layers[kb] = _Layer(catalogue, kb.names)
        return _layers[kb]


def _premise_layer(kb: KnowledgeBase, premises: Sequence[Statement], parent: Catalogue) -> _Layer:
    """Index the predicates and names that a question's premises add to the KB's."""
    formulas = [each.formula for each in premises if each.formula]
    spelt: dict[Signature, Atom] = {}
    for atom in (each for formula in formulas for each in atoms(formula)):
        if (signature := atom.signature()) in kb.signatures:
            spelt[signature] = kb.atom(signature, atom.args)
        elif atom.is_type or signature not in spelt:
            spelt[signature] = atom
    facts: dict[Signature, list[Row]] = defaultdict(list)
    for atom, positive in (literal for formula in formulas for literal in ground_literals(formula)):
        facts[atom.signature(positive)].append(atom.args)  # type: ignore[arg-type]
    rules = [rule for each in premises if each.formula for rule in clauses_of(each, kb.rulebook.closed)]
    names = {value for formula in formulas for value in constants(formula) if value not in kb.names}
    return _Layer(Catalogue(spelt.values(), facts, rules, kb.rulebook.unique, parent=parent), Names(names))


class Vocabulary:
    """The predicates and names of a KB and some premises. Premises that do not parse add nothing.

    It is cheap to make once the KB has been indexed.
    """

    def __init__(self, kb: KnowledgeBase, premises: Iterable[str | Statement] = (), text: str = "") -> None:
        """Of a database, it has each table's first rows and those whose keys are in `text`."""
        self.kb = kb = kb.sample(text)[0]
        self._layers = [_layer_of(kb)]
        statements: list[Statement] = []
        for premise in premises:
            with suppress(WhysoError):
                statements.append(parse_statement(premise) if isinstance(premise, str) else premise)
        self.predicates: dict[Signature, Predicate] = self._catalogue.predicates
        if statements:
            self._layers.append(_premise_layer(kb, statements, self._catalogue))
            self.predicates = self.predicates | self._catalogue.predicates

    @property
    def _catalogue(self) -> Catalogue:
        return self._layers[-1].catalogue

    @cached_property
    def constants(self) -> list[str]:
        return [each.content.name for each in self.kb.statements if isinstance(each.content, Constant)]

    def mentions(self, text: str) -> list[Mention]:
        """The known names in the text, whatever their letter case, accents or plural."""
        return find_mentions(text, [layer.names for layer in self._layers])

    def types_of(self, value: Value) -> tuple[str, ...]:
        """Return the value's stated types, such as `city`, or else `name`, `number`, `date` or `time`."""
        return self._catalogue.stated_types(value)

    def fits(self, value: Value, predicate: Predicate, place: int) -> bool:
        """Tell whether the value could stand in this place. False only if the place is known to take other types."""
        wanted, own = set(predicate.types[place]), self._catalogue.types_of(value)
        if not wanted or wanted & own or predicate.is_type:
            return True
        return isinstance(value, str) and (UNTYPED in wanted or (UNTYPED in own and not wanted <= MEASURES))

    def relevant(
        self,
        text: str,
        most: int = 12,
        nearest: Nearest | None = None,
        among: Callable[[Predicate], bool] | None = None,
    ) -> list[Predicate]:
        """Return up to `most` predicates that pass `among`, ranked by shared words and by whether the things mentioned
        fit.

        `nearest` adds synonyms. It is called only if there are too many predicates to return them all.
        """
        mentions = self.mentions(text)
        shared = self._shared_words(text, mentions)
        present = {each for mention in mentions for value in mention.values for each in self._catalogue.types_of(value)}

        def fit(predicate: Predicate) -> float:
            return 0 if predicate.is_type else sum(not present.isdisjoint(each) for each in predicate.types) / 2

        scores = {signature: shared[signature] + min(1, fit(each)) for signature, each in self.predicates.items()}
        in_order = (self.predicates[each] for each in sorted(scores, key=scores.__getitem__, reverse=True))
        ranked = list(islice(filter(among, in_order), max(most, _MOST_COMPARED)))
        if nearest is None or len(ranked) <= most:
            return ranked[:most]
        compared = ranked[:_MOST_COMPARED]
        closest = nearest(self._masked(text, mentions), [SLOT.sub("X", each.sentence) for each in compared], 2 * most)
        for rank, at in enumerate(closest):
            scores[compared[at].atom.signature()] += 4 / (2 + rank / 2)
        return sorted(compared, key=lambda each: scores[each.atom.signature()], reverse=True)[:most]

    def _shared_words(self, text: str, mentions: list[Mention]) -> dict[Signature, float]:
        """Score each predicate by the words that it shares with the text. A rare word counts more, and a word of a name
        less.
        """
        in_names = word_keys(" ".join(mention.text for mention in mentions))
        scores: dict[Signature, float] = defaultdict(float)
        for key in sorted(word_keys(text)):
            holders = Counter(each for layer in self._layers for each in layer.by_word.get(key, ()))
            for signature in holders:
                scores[signature] += (0.5 if key in in_names else 1) * (1 + 1 / math.sqrt(len(holders)))
        return scores

    def _masked(self, text: str, mentions: list[Mention]) -> str:
        """Replace proper names and the first mention with `X`, so that similarity depends on the relation."""
        for mention in reversed(mentions):
            if not mention.text.islower() or mention is mentions[0]:
                text = f"{text[: mention.start]}X{text[mention.end :]}"
        return text
