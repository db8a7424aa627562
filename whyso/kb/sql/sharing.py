"""A column that a database's table shares with another table. For a key that both have, the cells must agree.

`merging/shared_columns.py` finds such keys once, when files are loaded. Here they are found at each lookup.
"""

from collections.abc import Collection, Iterable, Iterator, Sequence
from typing import Any, NamedTuple

from whyso.errors import WhysoError
from whyso.kb.document import ColumnType, Document
from whyso.kb.relation import NO_FACTS, Place, Relation
from whyso.kb.relation_views import Subset, Union
from whyso.kb.sql.relations import LiveRelation
from whyso.logic.formulas import Row, Signature, Value
from whyso.logic.names import canonical


class _Holder(NamedTuple):
    """One table with the column."""

    document: Document
    keys: Relation
    key_size: int
    column: ColumnType

    def signature(self, arity: int, positive: bool = True) -> Signature:
        return Signature(canonical(self.column.spelling, arity), arity, positive)

    @property
    def signatures(self) -> list[Signature]:
        size, is_yes_no = self.key_size, self.column.kind == "yes/no"
        return [self.signature(size), self.signature(size, False)] if is_yes_no else [self.signature(size + 1)]

    def cell(self, key: Row) -> list[Any]:
        """What the table says of the key, in a form that another table's can be compared with."""
        facts = ((each, self.document.relations.get(each, NO_FACTS)) for each in self.signatures)
        return [(each, row) for each, relation in facts for row in relation.match((*key, None)[: each.arity])]


class _Sifted(Subset, LiveRelation):
    """Those of a holder's facts that no other table disputes, or those of its keys that one does, as empty cells."""

    def __init__(self, whole: Relation, own: _Holder, others: Sequence[_Holder], padding: Any = None) -> None:
        self._whole, self._own, self._others, self._padding = whole, own, others, padding
        sources = " and ".join(each.document.source for each in (own, *others))
        self.reason = (
            f"the column {own.column.spelling!r} differs for this key among {sources}. "
            "Name the table, as in orders[o].status, or rename one of the columns"
        )

    def _kept_of(self, rows: Iterable[Any]) -> Iterator[Any]:
        for row in rows:
            key = row[: self._own.key_size]
            is_disputed = any(key in each.keys.rows and each.cell(key) != self._own.cell(key) for each in self._others)
            if is_disputed == (self._padding is not None):
                yield row + (self._padding or ())

    def lookup(self, places: tuple[int, ...], key: Any) -> Collection[Any]:
        return list(self._kept_of(self._whole.index(places).get(key, ()))) if self._has(places[-1]) else ()

    def _has(self, place: int) -> bool:
        return self._padding is None or place < self._own.key_size

    def __iter__(self) -> Iterator[Any]:
        return self._kept_of(self._whole.rows)

    def shapes(self) -> Iterator[tuple[tuple[bool, ...], Relation]]:
        yield (True,) * self._own.key_size + (False,) * len(self._padding), self

    # These may give too much, since each value that they give is looked up afterwards.

    def column(self, place: int) -> Collection[Value]:
        return self._whole.column(place) if self._has(place) else ()

    def lookalikes(self, place: int, value: Value) -> list[Value]:
        return super().lookalikes(place, value) if self._has(place) else []

    def parts(self, place: int) -> Sequence[Relation]:
        return self._whole.parts(place) if self._has(place) else ()

    def values_outside(self, place: int, others: Sequence[Place]) -> Collection[Value]:
        return self._whole.values_outside(place, others)


def refuse_shared_names(documents: Iterable[Document]) -> None:
    """Raise `WhysoError` if a database's table has the name of any other table."""
    holders: dict[str, Document] = {}
    for document in (each for outer in documents for each in (outer, *outer.inner)):
        for name in document.records:
            if (first := holders.setdefault(name, document)) is not document and (first.live or document.live):
                raise WhysoError(
                    f"{first.source} and {document.source} are both the table {name}. Rename one, or leave it out"
                )


def with_shared_columns(documents: Sequence[Document]) -> list[Document]:
    """Turn the cells on which a database's table and another disagree into doubts."""
    sharing: dict[tuple[str, int], dict[int, _Holder]] = {}
    for at, document in enumerate(documents):
        if (shape := document.live.shape if document.live else document.shape) and (size := len(shape.key)):
            keys = document.relations.get(Signature(canonical(shape.name, size), size), NO_FACTS)
            for name, column in shape.columns.items():
                sharing.setdefault((name, size), {})[at] = _Holder(document, keys, size, column)
    amended = list(documents)
    for holders in sharing.values():
        for at, own in holders.items():
            rivals = (each for each in holders.values() if each is not own)
            if others := [each for each in rivals if own.document.live or each.document.live]:
                amended[at] = _with_disputes(amended[at], own, others)
    return amended


def _with_disputes(document: Document, own: _Holder, others: Sequence[_Holder]) -> Document:
    facts, blanks, held = dict(document.facts), dict(document.blanks), document.relations
    facts.update({each: _Sifted(held[each], own, others) for each in own.signatures if each in held})
    predicate = own.signatures[0]
    disputed = _Sifted(own.keys, own, others, (None,) * (predicate.arity - own.key_size))
    empty = document.blank_relations.get(predicate)
    blanks[predicate] = disputed if empty is None else Union([empty, disputed])
    return document.amended(facts=facts, blanks=blanks)
