"""Which names are alike in a KB that gives them no types: those that stand in the same place of some predicate."""

from collections import defaultdict
from itertools import product
from weakref import WeakKeyDictionary

from whyso.kb.base import KnowledgeBase
from whyso.logic.clauses import Clause
from whyso.logic.formulas import Signature, Value, Var

Column = tuple[Signature, int]
# A larger KB is made of tables as a rule, and those give types.
_MOST_FACTS = 50_000
_RULE_DEPTH = 3


class Columns:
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
        """A conclusion takes its names from the conditions."""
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
        """Whether the value shares no place with any name in this one. False if the facts show nothing of either."""
        own, others = self._of_name.get(value), self._overlapping.get((signature, place))
        return bool(own and others and own.isdisjoint(others))


_known: WeakKeyDictionary[KnowledgeBase, Columns] = WeakKeyDictionary()


def columns_of(kb: KnowledgeBase) -> Columns:
    return _known.get(kb) or _known.setdefault(kb, Columns(kb))
