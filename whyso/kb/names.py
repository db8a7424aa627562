"""The names that a KB knows, and which of them a name in a rule, premise or query refers to."""

import re
from bisect import bisect
from collections.abc import Callable, Collection, Iterable
from functools import cached_property
from itertools import filterfalse
from typing import Any, Self

from whyso.errors import WhysoError
from whyso.kb.relation_views import Combined
from whyso.logic.formulas import (
    Atom,
    Call,
    Compare,
    Field,
    Index,
    Node,
    SetOf,
    TableName,
    Value,
    Var,
    constants,
    is_term,
    rebuild,
    substitute,
    walk,
)
from whyso.logic.lookalikes import LookalikeIndex, texts_among
from whyso.logic.names import canonical, is_identifier, loose
from whyso.logic.printer import INPUTS, quote
from whyso.logic.statements import Statement
from whyso.logic.values import TEXT_TESTS

_DIGIT = re.compile("[0-9]")
# Among more texts than this, a hint is sought only near the name in alphabetical order, from either end.
_MOST_TEXTS_COMPARED, _NEIGHBOURS = 20_000, 200
_MOST_TEXTS_SORTED_BACKWARDS = 200_000
# Past this many sets, looking in each costs more than copying the small ones into one.
_MOST_SETS, _SMALL_SET = 16, 10_000


def _backwards(text: str) -> str:
    return text.casefold()[::-1]


class NameSet:
    """The values of one document or column, with indexes that are built on first use and shared between KBs.

    A database passes a lazy collection, and overrides `lookalikes`, `spelt_loosely_as` and `texts_near`.
    """

    # A lookup skips a set that cannot hold its kind of value.
    may_hold_texts = may_hold_others = True
    # Its values are a database's, as the open snapshot sees them.
    is_live = False

    def __init__(self, values: Collection[Value]) -> None:
        self.values = values

    def lookalikes(self, value: Value) -> list[Value]:
        """The other values that may be this one written another way."""
        return self.lookalike_index.of(value)

    def spelt_loosely_as(self, name: str) -> list[str]:
        """The names with no digit that differ from this one at most in letter case or `_` for space."""
        return self._by_loose_spelling.get(loose(name), [])

    def texts_near(self, name: str) -> list[str]:
        """A bounded number of texts among which to seek a spelling hint. No verdict depends on them."""
        if len(texts := self._texts) <= _MOST_TEXTS_COMPARED:
            return texts
        near = []
        for ordered, key in ((texts, str.casefold), (self._texts_backwards, _backwards)):
            at = bisect(ordered, key(name), key=key)
            near += ordered[max(0, at - _NEIGHBOURS) : at + _NEIGHBOURS]
        return near

    @cached_property
    def lookalike_index(self) -> LookalikeIndex:
        return LookalikeIndex(self.values)

    @cached_property
    def _by_loose_spelling(self) -> dict[str, list[str]]:
        groups: dict[str, list[str]] = {}
        for name in filterfalse(is_identifier, filterfalse(_DIGIT.search, texts_among(self.values))):
            groups.setdefault(loose(name), []).append(name)
        return groups

    @cached_property
    def _texts(self) -> list[str]:
        return sorted(texts_among(self.values), key=str.casefold)

    @cached_property
    def _texts_backwards(self) -> list[str]:
        return sorted(self._texts, key=_backwards) if len(self._texts) <= _MOST_TEXTS_SORTED_BACKWARDS else []


class Names:
    """Several sets of values as one. A question's own go in a small set on top of the KB's, which stay as they are."""

    def __init__(self, values: Collection[Value] = (), parent: "Names | None" = None) -> None:
        self.sets: list[NameSet] = [*(parent.sets if parent else ()), *([NameSet(values)] if values else ())]

    @classmethod
    def of(cls, sets: list[NameSet], parent: "Names | None" = None) -> Self:
        """Return the union of the sets and `parent`. Many small sets are copied into one, to keep lookups fast."""
        small = [each for each in sets if type(each) is NameSet and type(each.values) is set]
        small = [each for each in small if len(each.values) < _SMALL_SET]
        merged = set(small) if len(small) > _MOST_SETS else set()
        names = cls({value for each in merged for value in each.values}, parent)
        names.sets += [each for each in sets if each not in merged]
        return names

    def __contains__(self, value: object) -> bool:
        is_text = isinstance(value, str)
        for each in self.sets:
            if (each.may_hold_texts if is_text else each.may_hold_others) and value in each.values:
                return True
        return False

    @property
    def _with_texts(self) -> list[NameSet]:
        return [each for each in self.sets if each.may_hold_texts]

    def values(self) -> Collection[Value]:
        """Every value, once. Reading them all costs as much as the KB is large."""
        return Combined([each.values for each in self.sets])

    def has_more_than(self, count: int) -> bool:
        """Whether there are more than `count` values. A database is assumed to have more, and is not read."""
        if any(each.is_live or len(each.values) > count for each in self.sets):
            return True
        return len(self.values()) > count

    def lookalikes(self, value: Value) -> list[Value]:
        """Other known values that may be this one written another way."""
        return list(dict.fromkeys(other for each in self.sets for other in each.lookalikes(value)))

    def texts_near(self, name: str) -> list[str]:
        return sorted(dict.fromkeys(text for each in self._with_texts for text in each.texts_near(name)))

    def closest(self, name: str) -> list[str]:
        return closest(name, self.texts_near(name))

    def respellings(self, name: str) -> list[str]:
        """The known names that an unknown one may be meant as. A known name and an id have none."""
        if name in self or is_identifier(name):
            return []
        return sorted({match for each in self._with_texts for match in each.spelt_loosely_as(name)})

    def resolve_name(self, name: str, place: str) -> str:
        """The known name that differs from this one only in letter case or `_` for space, or else the name itself."""
        if len(matches := self.respellings(name)) > 1:
            raise WhysoError(
                f"{place}: {quote(name)} could be {' or '.join(map(quote, matches))}. Write the one that you mean"
            )
        return matches[0] if matches else name

    def including(self, statements: Iterable[Statement]) -> "Names":
        """Return these names together with those that the statements add."""
        formulas = (statement.formula for statement in statements)
        new = {value for formula in formulas if formula for value in constants(formula) if value not in self}
        return Names(new, self) if new else self


def closest(text: str, known: Collection[str], *, cutoff: int = 60) -> list[str]:
    """Up to three of the known texts, nearest first."""
    from rapidfuzz import fuzz, process  # It is slow to import, and most questions never get here.

    matches = process.extract(text, known, scorer=fuzz.ratio, processor=str.casefold, limit=3, score_cutoff=cutoff)
    return [found for found, *_ in matches]


def path_names(nodes: Iterable[Node]) -> set[str]:
    """Return the canonical names of the tables and fields that these nodes read."""
    steps = (each for each in nodes if isinstance(each, TableName | Field | Index))
    names = (each.key if isinstance(each, Index) else each.name for each in steps)
    return {canonical(name, 1) for name in names if isinstance(name, str)}


def respelt(root: Any, names: Names, place: str) -> Any:
    """Spell each name in the node as the KB does, such as `Ann` for `ann`.

    A name is kept as written in a text test, or where it is compared with a tool call's input or with `lower(...)`.
    """
    if not (unknown := [value for value in constants(root) if isinstance(value, str) and value not in names]):
        return root
    is_foreign = _foreign_values(root)

    def change(node: Any) -> Any:
        if isinstance(node, str):
            return names.resolve_name(node, place) if node in unknown else node
        is_literal = isinstance(node, Compare) and (
            node.operator in TEXT_TESTS or is_foreign(node.left) or is_foreign(node.right)
        )
        if is_literal or (isinstance(node, Index) and is_foreign(node.base)) or isinstance(node, Call):
            return rebuild(node, lambda side: side if is_term(side) or type(side) is SetOf else change(side))
        return rebuild(node, change)

    return substitute(root, {name: change(name) for name in unknown}) if type(root) is Atom else change(root)


def _foreign_values(root: Node) -> Callable[[Node], bool]:
    """Return a test for whether a node's value comes from `args`, `context`, `history` or `lower(...)`."""
    variables: set[Node] = set()

    def is_foreign(node: Node) -> bool:
        while isinstance(node, Field | Index):
            node = node.base
        if isinstance(node, TableName | Call):
            return node.name in (*INPUTS, "lower")
        return isinstance(node, Var) and node in variables

    tests = [node for node in walk(root) if isinstance(node, Compare) and isinstance(node.left, Var)]
    for _ in tests:
        variables.update([each.left for each in tests if is_foreign(each.right)])
    return is_foreign
