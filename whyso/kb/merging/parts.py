"""One document as a part of a table, and the keys that several parts repeat."""

from collections import ChainMap
from collections.abc import Collection, Iterator, Mapping
from copy import copy
from decimal import Decimal
from functools import cached_property
from operator import itemgetter
from typing import Any, NamedTuple, cast

from whyso.kb.document import ColumnType, Document, TableShape
from whyso.kb.relation import NO_FACTS, Relation, lines_of
from whyso.kb.relation_views import AbsentCells, Union, Without
from whyso.logic.formulas import Pattern, Row, Signature, Value
from whyso.logic.lookalikes import texts_among
from whyso.logic.names import canonical
from whyso.logic.printer import show_value


class Part:
    """One document of a table. The checks record their edits here, and `finish` applies them to a copy."""

    def __init__(self, document: Document, shape: TableShape, name: str) -> None:
        self.given, self.name, self.own_name, self.source = document, name, shape.name, document.source
        # The position of its first row, if the table has no key.
        self.start = 0
        self.hold(document, shape)
        if name != shape.name and self.key_size:
            self._list_under_table_name()

    def hold(self, document: Document, shape: TableShape) -> None:
        """Take this document as the part's content, and forget all earlier checks."""
        self.document = self._original = document
        self.shape, self.records = shape, document.records.get(canonical(shape.name, 1))
        self.columns, self.key_size = shape.columns, len(shape.key)
        self.listed = document.relations.get(Signature(canonical(shape.name, self.key_size), self.key_size), NO_FACTS)
        self.keys = lines_of(self.listed) or {}
        self.is_new = True
        self.lacks: frozenset[str] = frozenset()
        self._cell_counts: dict[str, _CellCounts] = {}
        self._start_edits()

    def _start_edits(self) -> None:
        self._blanks: dict[Signature, dict[Pattern, int]] = {}
        self._absent: dict[Signature, Relation] = {}
        self._reasons: dict[tuple[Signature, Pattern], str] = {}
        self._withdrawn: dict[Signature, set[Row]] = {}
        self._spellings: dict[str, str] = {}
        self.newly_lacks: set[str] = set()

    def for_next_kb(self) -> "Part":
        """Return a copy for a later KB, marked as already checked."""
        part = copy(self)
        part.is_new = False
        part._start_edits()
        return part

    def _list_under_table_name(self) -> None:
        """List the keys under the whole table's name too: `claims` as well as `claims (1)`."""
        old, signature = self.document, Signature(canonical(self.name, self.key_size), self.key_size)
        self.document = old.amended(
            facts=old.facts | {signature: self.keys},
            spellings={signature.predicate: self.name} | old.spellings,
            tables=old.tables | {signature.predicate},
            records=old.records | ({} if self.records is None else {canonical(self.name, 1): self.records}),
            types=old.types | ({signature.predicate} if self.key_size == 1 else set()),
            header_keys=old.header_keys | dict(zip([signature], old.header_keys.values(), strict=False)),
        )

    def finish(self) -> Document:
        """Return the document with the recorded edits applied."""
        if self._reasons or self._absent or self._withdrawn:
            old = self.document
            facts, blanks = dict(old.facts), dict(old.blanks)
            for signature, rows in self._withdrawn.items():
                facts[signature] = Without(old.relations[signature], rows, self.key_size)
            held = dict(old.blank_relations)
            for signature, cells in (*self._absent.items(), *((s, Relation(c)) for s, c in self._blanks.items())):
                held[signature] = Union([held[signature], cells]) if signature in held else cells
                blanks[signature] = lines_of(held[signature])
            reasons = ChainMap(self._reasons, cast(Any, old.blank_reasons)) if old.blank_reasons else self._reasons
            spellings = self._spellings | old.spellings
            self.document = old.amended(facts=facts, blanks=blanks, blank_reasons=reasons, spellings=spellings)
        return self.document

    @property
    def is_keyless(self) -> bool:
        return self.records is not None and self.records.has_row_names

    def has_a_fixed_key(self, keyless: "Part") -> bool:
        """Whether the part must stay keyed beside a keyless one. Its first column may be unique only by chance."""
        is_stored = self.shape.origin == "file" and keyless.shape.origin != "file"
        return is_stored or self.shape.key[0] not in keyless.columns

    def _facts_of(self, column: str, positive: bool = True) -> tuple[Signature, Relation]:
        spelling, kind = self.columns[column]
        arity = self.key_size + (kind != "yes/no")
        signature = Signature(canonical(spelling, arity), arity, positive)
        return signature, self._original.relations.get(signature, NO_FACTS)

    def cell(self, column: str, key: Row) -> Value | bool | None:
        """Return the key's value in the column: a bool for yes/no, and None if it is empty."""
        if column not in self.columns:
            return None
        if self.columns[column].kind == "yes/no":
            return next((sign for sign in (True, False) if key in self._facts_of(column, sign)[1].rows), None)
        return next((row[-1] for row in self._facts_of(column)[1].match((*key, None))), None)

    def cell_counts(self, column: str) -> "_CellCounts":
        if column not in self._cell_counts:
            rows = self._facts_of(column)[1].rows if self.key_size else ()
            texts = texts_among(map(itemgetter(-1), rows))
            self._cell_counts[column] = _CellCounts(len(rows), len(texts), any(map(str.isdigit, texts)))
        return self._cell_counts[column]

    @cached_property
    def rows_with_numbers(self) -> dict[Any, int]:
        """The facts that a total would count once, however many parts repeat them."""
        facts = ((key, row, line) for key, rows in self._original.facts.items() for row, line in rows.items())
        return {(signature, row): line for signature, row, line in facts if isinstance(row[-1], Decimal) and row[1:]}

    @property
    def identities(self) -> Mapping[Any, int]:
        """Map each row's key to its line. Triples have no key, so their facts with a number are used."""
        return self.keys if self.key_size else self.rows_with_numbers

    def _blank_shapes(self, column: ColumnType) -> Iterator[tuple[Signature, tuple[None, ...]]]:
        """Yield the column's predicates, each with the padding that follows the key in an empty cell.

        A wholly empty column has two predicates, since it may be meant for values or for yes/no.
        """
        paddings: dict[str, list[tuple[None, ...]]] = {"yes/no": [()], "empty": [(None,), ()]}
        for padding in paddings.get(column.kind, [(None,)]):
            arity = self.key_size + len(padding)
            self._spellings[predicate := canonical(column.spelling, arity)] = column.spelling
            yield Signature(predicate, arity), padding

    def add_absent_column(self, name: str, column: ColumnType, covered: set[Row], reason: str) -> None:
        """Give every key an empty cell in a column that only other parts have, unless one of those has the key."""
        self.lacks |= {name}
        self.newly_lacks.add(name)
        keys = Without(self.listed, covered, self.key_size) if covered else self.listed
        for signature, padding in self._blank_shapes(column) if keys.rows else ():
            self._absent[signature] = AbsentCells(keys, self.key_size, padding, reason)

    def withdraw_cell(self, name: str, key: Row, reason: str, cell: Value | bool | None) -> None:
        """Record the key's cell as missing, and withdraw the fact that it gave."""
        for signature, padding in self._blank_shapes(self.columns[name]):
            if (blank := key + padding) not in self.document.blanks.get(signature, ()):
                self._blanks.setdefault(signature, {})[blank] = self.keys[key]
            if (signature, blank) not in self.document.blank_reasons:
                self._reasons[signature, blank] = reason
        signature, row = self._facts_of(name, cell is not False)[0], key if isinstance(cell, bool) else (*key, cell)
        if row in self.document.facts.get(signature, ()):
            self._withdrawn.setdefault(signature, set()).add(cast(Row, row))


class _CellCounts(NamedTuple):
    """How many cells of a column are filled, and how many of those are text."""

    cells: int
    texts: int
    has_digits_as_text: bool


def repeated_keys(parts: list[Part], new: set[Part]) -> dict[Any, list[Part]]:
    """Map each key that a new part shares with another part to all the parts that have it, in their order."""
    largest = max(parts, key=lambda part: len(part.identities))
    looked_up = [part for part in parts if part not in new or part is largest]
    first: dict[Any, Part] = {}
    repeats: dict[Any, set[Part]] = {}
    for part in (part for part in parts if part in new and part is not largest):
        own = dict.fromkeys(part.identities, part)
        for key in _common(own, first):
            repeats.setdefault(key, {first[key]}).add(part)
        first |= own
    for part in looked_up:
        for key in _common(first, part.identities):
            repeats.setdefault(key, {first[key]}).add(part)
        if largest in new and part is not largest:
            for key in _common(part.identities, largest.identities):
                repeats.setdefault(key, set()).update((part, largest))
    order = {part: at for at, part in enumerate(parts)}
    return {key: sorted(holders, key=order.__getitem__) for key, holders in repeats.items()}


def _common(one: Collection[Any], other: Collection[Any]) -> list[Any]:
    smaller, larger = sorted((one, other), key=len)
    return list(filter(larger.__contains__, smaller))


def cells_agree(cell: object, other: object) -> bool:
    """Compare two cells. Unlike `==`, this tells `yes` (True) from 1."""
    return cell == other and isinstance(cell, bool) == isinstance(other, bool)


def show_key(key: Row) -> str:
    return ", ".join(map(show_value, key))
