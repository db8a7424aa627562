"""Gives the parts of one table, such as `jan/claims.csv` and `feb/claims.csv`, the checks that one file would get."""

from itertools import combinations
from pathlib import Path
from typing import Any, cast

from whyso.errors import WhysoError
from whyso.kb.document import TableShape
from whyso.kb.merging.parts import Part, cells_agree, repeated_keys, show_key
from whyso.logic.formulas import Value
from whyso.logic.records import Table


def join_parts(table: list[Part]) -> None:
    """Make the parts one table. Raises `WhysoError` if they repeat a key, or give a column two types."""
    _check_wrappers(table)
    _number_rows(table)
    _check_columns(table)
    repeats = repeated_keys(table, {part for part in table if part.is_new})
    _check_repeats(table, repeats)
    _fill_missing_columns(table, repeats)


def _check_wrappers(table: list[Part]) -> None:
    """Refuse to join the `data` of `orders.json` with the `data` of `users.json`, or two files' `Sheet1`."""
    inner = [part for part in table if part.shape.is_inner]
    for part in inner[1:]:
        if Path(part.source).name != Path(inner[0].source).name and part.columns.keys() != inner[0].columns.keys():
            raise WhysoError(
                f"{inner[0].source} and {part.source} each hold a table named {part.name}, with different columns. "
                "Rename one table, or give both the same columns if they are parts of one."
            )


def _number_rows(table: list[Part]) -> None:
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


def _refuse_repeated_rows(files: list[Part]) -> None:
    """Refuse a row that a keyless table and its copy both have, since a total would count it twice."""
    seen: dict[str, tuple[Part, Value]] = {}
    for part in files:
        for key, row in cast(Table, part.records).items():
            other, other_key = seen.setdefault(repr(row), (part, key))
            if other.own_name != part.own_name:
                line, other_line = (cast(Table, p.records).place(k)[1] for p, k in ((part, key), (other, other_key)))
                raise WhysoError(
                    f"{part.source}:{line}: this row is repeated from {other.source}:{other_line}, which is part "
                    "of the same table. Keep one of the two, or rename one table."
                )


def _check_columns(table: list[Part]) -> None:
    """Refuse a column that is the key in only some parts, or whose type differs between parts."""
    first_of_kind: dict[str, dict[str, Part]] = {}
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


def _may_mix(table: list[Part], column: str) -> bool:
    """Whether one file with all these cells would be a text column: codes, or names of which a few are numbers."""
    parts = [part for part in table if column in part.columns]
    if any(column in part.shape.identifiers for part in parts):
        return True
    cells, texts, codes = map(sum, zip(*(part.cell_counts(column) for part in parts), strict=True))
    return bool(codes) or 2 * texts > cells


def _check_repeats(table: list[Part], repeats: dict[Any, list[Part]]) -> None:
    """Refuse a key that two parts have, unless they are plain lists or a host's row agrees with a stored one."""
    pairs = [(first, second, key) for key, holders in repeats.items() for first, second in combinations(holders, 2)]
    order = {part: at for at, part in enumerate(table)}
    pairs.sort(key=lambda pair: (order[pair[1]], pair[1].identities[pair[2]]))
    for first, second, key in pairs:
        place, earlier = (f"{part.source}:{part.identities[key]}" for part in (second, first))
        if first.shape.origin == second.shape.origin:
            is_one_file = first.given.file is not None and first.given.file == second.given.file
            if (first.columns or second.columns or not first.key_size) and not is_one_file:
                what = f"the key {show_key(key)}" if first.key_size else "this row"
                raise WhysoError(
                    f"{place}: {what} is repeated from {earlier}, which is part "
                    "of the same table. Keep one of the two, give each row its own key, or rename one table."
                )
            continue
        # A host may hand over a stored row again, or add cells to it, but may not contradict it.
        for column in first.columns if first.key_size else ():
            cell, other = first.cell(column, key), second.cell(column, key)
            if cell is not None and other is not None and not cells_agree(cell, other):
                raise WhysoError(
                    f"{place}: the key {show_key(key)} is repeated from {earlier} with another "
                    f"{first.columns[column].spelling!r}. Keep one row for each key, or rename one table."
                )


def _fill_missing_columns(table: list[Part], repeats: dict[Any, list[Part]]) -> None:
    """Give each part an empty cell for every column that only other parts have."""
    for name in dict.fromkeys(name for part in table if part.key_size for name in part.columns):
        holder = min((part for part in table if name in part.columns), key=lambda p: p.columns[name].kind == "empty")
        column = holder.columns[name]
        for part in table:
            if name not in part.columns and name not in part.lacks:
                shared = ((key, parts) for key, parts in repeats.items() if part in parts)
                covered = {key for key, parts in shared if any(name in each.columns for each in parts)}
                reason = f"{part.source} lacks the column {column.spelling!r} that {holder.source} has. Add it"
                part.add_absent_column(name, column, covered, reason)
