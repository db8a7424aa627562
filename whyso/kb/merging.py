"""Checks tables against each other, which no reader of a single file can do.

Parts of one table (`jan/claims.csv`, `feb/claims.csv`, a hook's `claims`) get the checks that one file would get.
Where tables of two kinds share a column and a key, cells that disagree become doubts, since `approved(1)` cannot
say whether it is about order 1 or vendor 1.

Only what is new since an earlier KB is checked, by looking its keys up in the rest. So a user's rows cost the same
beside a table of any size, and an edit to one table redoes only the checks that it took part in.
"""

import re
from collections import ChainMap
from collections.abc import Collection, Iterable, Iterator, Mapping
from copy import copy
from decimal import Decimal
from functools import cached_property
from itertools import combinations, groupby, product
from operator import itemgetter
from pathlib import Path
from typing import Any, NamedTuple, cast

from whyso.errors import WhysoError
from whyso.kb.document import ColumnType, Document, TableShape
from whyso.kb.record_views import JoinedTable
from whyso.kb.relation import NO_FACTS, Relation, lines_of
from whyso.kb.relation_views import AbsentCells, Union, Without
from whyso.logic.formulas import Pattern, Row, Signature, Value
from whyso.logic.lookalikes import texts_among
from whyso.logic.names import canonical
from whyso.logic.printer import show_value
from whyso.logic.records import Table

# How browsers and file managers name a second file. A year, as in `tax (2026)`, is not a copy's number.
_COPY = r"(?:copy|kopie|copie|copia|cópia)"
_COPY_MARKS = re.compile(rf"^copy of |(?: ?\([0-9]{{1,3}}\)| - {_COPY}| \((?:another )?{_COPY}\))+$", re.IGNORECASE)
# `hard copy.csv` may be a name of its own, so this form counts only beside a table with the shorter name.
_POSSIBLE_COPY_MARK = re.compile(rf"[ _-]{_COPY}(?: ?[0-9]{{1,3}})?$", re.IGNORECASE)


class Merged:
    """The documents to index, each with its inner ones. The originals, which may be cached, are never changed.

    Raises `WhysoError` if the parts of one table repeat a key, or give a column two types.
    """

    def __init__(self, documents: Iterable[Document], earlier: "Merged | None" = None) -> None:
        documents = [each for document in documents for each in (document, *document.inner)]
        settled = earlier._still_valid(documents) if earlier else {}
        names: dict[str, set[str | None]] = {}
        for shape in filter(None, (document.shape for document in documents)):
            names.setdefault(canonical(shape.name, 1), set()).add(
                shape.file_name and _without_copy_marks(shape.file_name)
            )
        self._parts: dict[int, _Part] = {}
        tables: dict[tuple[str, int], list[_Part]] = {}
        for at, document in enumerate(documents):
            if document.shape:
                shape = document.shape
                name, old = _table_name(shape, names), settled.pop(id(document), None)
                part = self._parts[at] = old.again() if old and old.name == name else _Part(document, shape, name)
                tables.setdefault((canonical(name, 1), len(shape.key)), []).append(part)
        for table in tables.values():
            if len(table) > 1 and any(part.is_new for part in table):
                _check_wrappers(table)
                _number_rows(table)
                _check_columns(table)
                repeats = _repeats(table, {part for part in table if part.is_new})
                _check_repeats(table, repeats)
                _fill_missing_columns(table, repeats)
        # The parts whose results depend on each other.
        self._groups = [*tables.values(), *_withdraw_disagreements(list(tables.values()))]
        checked = [self._parts[at].finish() if at in self._parts else each for at, each in enumerate(documents)]
        self.documents = _with_joined_records(checked)

    def _still_valid(self, documents: list[Document]) -> dict[int, "_Part"]:
        """The parts, by their document's identity, that were checked against no document that has since gone."""
        present = set(map(id, documents))
        broken = (group for group in self._groups if not all(id(part.given) in present for part in group))
        stale = {part for group in broken for part in group}
        return {id(part.given): part for part in self._parts.values() if part not in stale}


def _without_copy_marks(name: str) -> str:
    return _COPY_MARKS.sub("", name) or name


def _table_name(shape: TableShape, names: Mapping[str, set[str | None]]) -> str:
    """Return the name of the table that a document is part of: `claims` for `claims (1).csv`.

    `names` maps each document's own name to the `file_name` of all that have it. The sheets `Claims` of `jan.xlsx`
    and `feb.xlsx` are one table, so they do not take their files' names.
    """
    if shape.origin != "file":
        return shape.name
    is_one_workbook = len(names[canonical(shape.name, 1)]) == 1
    name = _without_copy_marks(shape.file_name if shape.file_name and is_one_workbook else shape.name)
    shorter = _POSSIBLE_COPY_MARK.sub("", name)
    return shorter if canonical(shorter, 1) in names else name


def _with_joined_records(documents: list[Document]) -> list[Document]:
    """Give every part of a table the records of all its parts. A file that was named twice counts once."""
    parts: dict[str, dict[object, Table]] = {}
    for at, document in enumerate(documents):
        for name, table in document.records.items():
            parts.setdefault(name, {}).setdefault((document.file or at, table.name), table)
    joined = {}
    for name, tables in parts.items():
        first, *others = [table for table in tables.values() if table or table.headers] or tables.values()
        if any(other.is_positional != first.is_positional for other in others):
            sources = " and ".join(each.source for each in documents if name in each.records)
            raise WhysoError(f"{sources} are all named {name}, but are not keyed alike. Rename one of them.")
        joined[name] = JoinedTable(name, [first, *others]) if others else first
    shared = [
        {name: joined[name] for name, table in each.records.items() if joined[name] is not table} for each in documents
    ]
    return [
        each.amended(records=each.records | new) if new else each for each, new in zip(documents, shared, strict=True)
    ]


class _Part:
    """One table's document, with the doubts that other tables cast on it."""

    def __init__(self, document: Document, shape: TableShape, name: str) -> None:
        self.given, self.name, self.own_name, self.source = document, name, shape.name, document.source
        # The position of its first row, if the table has no key.
        self.start = 0
        self.hold(document, shape)
        if name != shape.name and self.key_size:
            self._join_table()

    def hold(self, document: Document, shape: TableShape) -> None:
        self.document = self._original = document
        self.shape, self.records = shape, document.records.get(canonical(shape.name, 1))
        self.columns, self.key_size = shape.columns, len(shape.key)
        self.listed = document.relations.get(Signature(canonical(shape.name, self.key_size), self.key_size), NO_FACTS)
        self.keys = lines_of(self.listed) or {}
        self.is_new = True
        self.lacks: frozenset[str] = frozenset()
        self._mixtures: dict[str, _Mixture] = {}
        self._start_edits()

    def _start_edits(self) -> None:
        self._blanks: dict[Signature, dict[Pattern, int]] = {}
        self._absent: dict[Signature, Relation] = {}
        self._reasons: dict[tuple[Signature, Pattern], str] = {}
        self._withdrawn: dict[Signature, set[Row]] = {}
        self._spellings: dict[str, str] = {}
        self.newly_lacks: set[str] = set()

    def again(self) -> "_Part":
        """This part for another KB, as it stands after its checks."""
        part = copy(self)
        part.is_new = False
        part._start_edits()
        return part

    def _join_table(self) -> None:
        """List a copy's keys under the name of the table that it is a copy of, too."""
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
        """Return the document with its doubts laid over it."""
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

    def has_a_fixed_key(self, keyless: "_Part") -> bool:
        """Whether its key is more than a first column that happens not to repeat in this part."""
        is_stored = self.shape.origin == "file" and keyless.shape.origin != "file"
        return is_stored or self.shape.key[0] not in keyless.columns

    def _facts_of(self, column: str, positive: bool = True) -> tuple[Signature, Relation]:
        spelling, kind = self.columns[column]
        arity = self.key_size + (kind != "yes/no")
        signature = Signature(canonical(spelling, arity), arity, positive)
        return signature, self._original.relations.get(signature, NO_FACTS)

    def cell(self, column: str, key: Row) -> Value | bool | None:
        if column not in self.columns:
            return None
        if self.columns[column].kind == "yes/no":
            return next((sign for sign in (True, False) if key in self._facts_of(column, sign)[1].rows), None)
        return next((row[-1] for row in self._facts_of(column)[1].match((*key, None))), None)

    def mixture(self, column: str) -> "_Mixture":
        if column not in self._mixtures:
            rows = self._facts_of(column)[1].rows if self.key_size else ()
            texts = texts_among(map(itemgetter(-1), rows))
            self._mixtures[column] = _Mixture(len(rows), len(texts), any(map(str.isdigit, texts)))
        return self._mixtures[column]

    @cached_property
    def rows_with_numbers(self) -> dict[Any, int]:
        """The facts that a total would count once, however many parts repeat them."""
        facts = ((key, row, line) for key, rows in self._original.facts.items() for row, line in rows.items())
        return {(signature, row): line for signature, row, line in facts if isinstance(row[-1], Decimal) and row[1:]}

    @property
    def identities(self) -> Mapping[Any, int]:
        """What tells its rows apart, with their lines."""
        return self.keys if self.key_size else self.rows_with_numbers

    def _blank_shapes(self, column: ColumnType) -> Iterator[tuple[Signature, tuple[None, ...]]]:
        """The column's predicates, each with what follows the key in an empty cell. An empty column has two."""
        paddings: dict[str, list[tuple[None, ...]]] = {"yes/no": [()], "empty": [(None,), ()]}
        for padding in paddings.get(column.kind, [(None,)]):
            arity = self.key_size + len(padding)
            self._spellings[predicate := canonical(column.spelling, arity)] = column.spelling
            yield Signature(predicate, arity), padding

    def lack(self, name: str, column: ColumnType, covered: set[Row], reason: str) -> None:
        """Give every key an empty cell in a column that only other parts have, unless one of those has the key."""
        self.lacks |= {name}
        self.newly_lacks.add(name)
        keys = Without(self.listed, covered, self.key_size) if covered else self.listed
        for signature, padding in self._blank_shapes(column) if keys.rows else ():
            self._absent[signature] = AbsentCells(keys, self.key_size, padding, reason)

    def doubt(self, name: str, key: Row, reason: str, cell: Value | bool | None) -> None:
        """Record the key's cell as missing, and withdraw the fact that `cell` gave."""
        for signature, padding in self._blank_shapes(self.columns[name]):
            if (blank := key + padding) not in self.document.blanks.get(signature, ()):
                self._blanks.setdefault(signature, {})[blank] = self.keys[key]
            if (signature, blank) not in self.document.blank_reasons:
                self._reasons[signature, blank] = reason
        signature, row = self._facts_of(name, cell is not False)[0], key if isinstance(cell, bool) else (*key, cell)
        if row in self.document.facts.get(signature, ()):
            self._withdrawn.setdefault(signature, set()).add(cast(Row, row))


class _Mixture(NamedTuple):
    """How many cells of a column are filled, and how many of those are text."""

    cells: int
    texts: int
    has_digits_as_text: bool


def _repeats(parts: list[_Part], new: set[_Part]) -> dict[Any, list[_Part]]:
    """Map each key that a new part shares with another part to all the parts that have it, in their order."""
    largest = max(parts, key=lambda part: len(part.identities))
    looked_up = [part for part in parts if part not in new or part is largest]
    first: dict[Any, _Part] = {}
    repeats: dict[Any, set[_Part]] = {}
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


def _check_wrappers(table: list[_Part]) -> None:
    """Refuse to join the `data` of `orders.json` with the `data` of `users.json`, or two files' `Sheet1`."""
    inner = [part for part in table if part.shape.is_inner]
    for part in inner[1:]:
        if Path(part.source).name != Path(inner[0].source).name and part.columns.keys() != inner[0].columns.keys():
            raise WhysoError(
                f"{inner[0].source} and {part.source} each hold a table named {part.name}, with different columns. "
                "Rename one table, or give both the same columns if they are parts of one."
            )


def _number_rows(table: list[_Part]) -> None:
    """If any part has no key, key them all by position, running on from part to part."""
    keyless = next((part for part in table if part.is_keyless), None)
    if keyless is None:
        return
    # Imported here, so that a question whose tables are all in the cache starts sooner.
    from whyso.kb.tables.records import by_position

    starts: dict[object, int] = {}
    end = 0
    for part in table:
        if (records := part.records) is None or (not part.is_keyless and part.has_a_fixed_key(keyless)):
            raise WhysoError(
                f"{keyless.source} and {part.source} are one table, but only the second has a key for each row. "
                "Give every row its own key, or rename one table."
            )
        if (start := starts.setdefault(part.given.file or part, end)) == end:
            end += len(records)
        if not (part.is_keyless and part.start == start and part.shape.name == part.name):
            lines = [records.place(key)[1] for key in records]
            numbered = by_position(part.name, list(records.values()), part.source, lines, part.shape.origin, start)
            numbered.record_values = part.given.record_values
            part.hold(numbered, cast(TableShape, numbered.shape))
            part.start = start
    files = list({part.given.file: part for part in table if part.given.file}.values())
    if any(part.is_new for part in files) and len({part.own_name for part in files}) > 1:
        _refuse_repeated_rows(files)


def _refuse_repeated_rows(files: list[_Part]) -> None:
    """A second download of a ledger repeats the rows of the first."""
    seen: dict[str, tuple[_Part, Value]] = {}
    for part in files:
        for key, row in cast(Table, part.records).items():
            other, other_key = seen.setdefault(repr(row), (part, key))
            if other.own_name != part.own_name:
                line, other_line = (cast(Table, p.records).place(k)[1] for p, k in ((part, key), (other, other_key)))
                raise WhysoError(
                    f"{part.source}:{line}: this row is repeated from {other.source}:{other_line}, which is part "
                    "of the same table. Keep one of the two, or rename one table."
                )


def _check_columns(table: list[_Part]) -> None:
    first_of_kind: dict[str, dict[str, _Part]] = {}
    key_holders = {name: part for part in table for name in part.shape.key}
    for part in table:
        for name, column in part.columns.items():
            if holder := key_holders.get(name):
                raise WhysoError(
                    f"{part.source} and {holder.source} are one table, but the column {column.spelling!r} is the key "
                    "only in the second. Put the same column first in both, or rename one table."
                )
            if column.kind != "empty":
                # Renumbered rows no longer say whether a number was written as a percentage.
                kind: str = "number" if column.kind == "percentage" and part.is_keyless else column.kind
                first_of_kind.setdefault(name, {}).setdefault(kind, part)
    for name, holders in first_of_kind.items():
        if len(holders) > 1 and not (holders.keys() == {"number", "text"} and _may_mix(table, name)):
            (kind, part), (other_kind, other), *_ = holders.items()
            raise WhysoError(
                f"{part.source} and {other.source} are one table, but the column {part.columns[name].spelling!r} "
                f"holds {kind} cells in the first and {other_kind} cells in the second. "
                "Write it the same way in both, or rename one table."
            )


def _may_mix(table: list[_Part], column: str) -> bool:
    """Whether one file with all these cells would be a text column: codes, or names of which a few are numbers."""
    parts = [part for part in table if column in part.columns]
    if any(column in part.shape.identifiers for part in parts):
        return True
    cells, texts, codes = map(sum, zip(*(part.mixture(column) for part in parts), strict=True))
    return bool(codes) or 2 * texts > cells


def _check_repeats(table: list[_Part], repeats: dict[Any, list[_Part]]) -> None:
    pairs = [(first, second, key) for key, holders in repeats.items() for first, second in combinations(holders, 2)]
    order = {part: at for at, part in enumerate(table)}
    pairs.sort(key=lambda pair: (order[pair[1]], pair[1].identities[pair[2]]))
    for first, second, key in pairs:
        place, earlier = (f"{part.source}:{part.identities[key]}" for part in (second, first))
        if first.shape.origin == second.shape.origin:
            is_one_file = first.given.file is not None and first.given.file == second.given.file
            if (first.columns or second.columns or not first.key_size) and not is_one_file:
                what = f"the key {_show(key)}" if first.key_size else "this row"
                raise WhysoError(
                    f"{place}: {what} is repeated from {earlier}, which is part "
                    "of the same table. Keep one of the two, give each row its own key, or rename one table."
                )
            continue
        # A host may hand over a stored row again, or add cells to it, but may not contradict it.
        for column in first.columns if first.key_size else ():
            cell, other = first.cell(column, key), second.cell(column, key)
            if cell is not None and other is not None and not _agree(cell, other):
                raise WhysoError(
                    f"{place}: the key {_show(key)} is repeated from {earlier} with another "
                    f"{first.columns[column].spelling!r}. Keep one row for each key, or rename one table."
                )


def _fill_missing_columns(table: list[_Part], repeats: dict[Any, list[_Part]]) -> None:
    """Give each part an empty cell for every column that only other parts have."""
    for name in dict.fromkeys(name for part in table if part.key_size for name in part.columns):
        holder = min((part for part in table if name in part.columns), key=lambda p: p.columns[name].kind == "empty")
        column = holder.columns[name]
        for part in table:
            if name not in part.columns and name not in part.lacks:
                shared = ((key, parts) for key, parts in repeats.items() if part in parts)
                covered = {key for key, parts in shared if any(name in each.columns for each in parts)}
                reason = f"{part.source} lacks the column {column.spelling!r} that {holder.source} has. Add it"
                part.lack(name, column, covered, reason)


def _withdraw_disagreements(tables: list[list[_Part]]) -> list[list[_Part]]:
    """Doubt the cells that two kinds of table disagree on. Return each group of parts that share a column."""
    sharing: dict[tuple[str, int], list[int]] = {}
    for number, table in enumerate(tables):
        for name in dict.fromkeys(name for part in table if part.key_size for name in part.columns):
            sharing.setdefault((name, table[0].key_size), []).append(number)
    columns: dict[tuple[int, ...], list[str]] = {}
    for (name, _), numbers in sharing.items():
        if len(numbers) > 1:
            columns.setdefault(tuple(numbers), []).append(name)
    groups = []
    for group, names in columns.items():
        table_of = {part: number for number in group for part in tables[number]}
        groups.append(parts := list(table_of))
        # A part that has only now been given the column, as empty cells, has not been compared in it either.
        new = {part for part in parts if part.is_new or part.newly_lacks.intersection(names)}
        for key, holders in _repeats(parts, new).items() if new else ():
            sides = [list(side) for _, side in groupby(holders, table_of.__getitem__)]
            for (one, other), name in product(combinations(sides, 2), names):
                column = next(part.columns[name] for part in tables[table_of[one[0]]] if name in part.columns)
                _compare_cells(name, column.spelling, key, one, other)
    return groups


def _compare_cells(name: str, spelling: str, key: Row, one: list[_Part], others: list[_Part]) -> None:
    cell, other = (
        next((found for part in side[::-1] if (found := part.cell(name, key)) is not None), None)
        for side in (one, others)
    )
    if not _agree(cell, other):
        reason = (
            f"the column {spelling!r} is {_show_cell(cell)} for {_show(key)} in {one[-1].source}, but "
            f"{_show_cell(other)} in {others[-1].source}. Rename one of the two columns"
        )
        for part in (*one, *others):
            if name in part.columns:
                part.doubt(name, key, reason, cell if part in one else other)


def _agree(cell: object, other: object) -> bool:
    """Python takes True for 1, but `yes` and 1 are different facts."""
    return cell == other and isinstance(cell, bool) == isinstance(other, bool)


def _show(key: Row) -> str:
    return ", ".join(map(show_value, key))


def _show_cell(cell: Value | bool | None) -> str:
    if isinstance(cell, bool):
        return "yes" if cell else "no"
    return "empty" if cell is None else show_value(cell)
