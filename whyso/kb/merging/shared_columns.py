"""Treats a cell as missing where two different tables share its column and key, and disagree.

If `order.csv` and `vendor.csv` both have the column `Approved` and the key 1, `approved(1)` cannot say which it means.
"""

from itertools import combinations, groupby, product

from whyso.kb.merging.parts import Part, cells_agree, repeated_keys, show_key
from whyso.logic.formulas import Row, Value
from whyso.logic.printer import show_value


def withdraw_disagreements(tables: list[list[Part]]) -> list[list[Part]]:
    """Withdraw the cells on which two tables disagree. Return each group of parts that share a column."""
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
        for key, holders in repeated_keys(parts, new).items() if new else ():
            sides = [list(side) for _, side in groupby(holders, table_of.__getitem__)]
            for (one, other), name in product(combinations(sides, 2), names):
                column = next(part.columns[name] for part in tables[table_of[one[0]]] if name in part.columns)
                _compare_cells(name, column.spelling, key, one, other)
    return groups


def _compare_cells(name: str, spelling: str, key: Row, one: list[Part], others: list[Part]) -> None:
    """Withdraw the key's cell from the parts of both tables, unless the two agree."""
    cell, other = (
        next((found for part in side[::-1] if (found := part.cell(name, key)) is not None), None)
        for side in (one, others)
    )
    if not cells_agree(cell, other):
        reason = (
            f"the column {spelling!r} is {_show_cell(cell)} for {show_key(key)} in {one[-1].source}, but "
            f"{_show_cell(other)} in {others[-1].source}. Rename one of the two columns"
        )
        for part in (*one, *others):
            if name in part.columns:
                part.withdraw_cell(name, key, reason, cell if part in one else other)


def _show_cell(cell: Value | bool | None) -> str:
    if isinstance(cell, bool):
        return "yes" if cell else "no"
    return "empty" if cell is None else show_value(cell)
