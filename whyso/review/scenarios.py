"""A scenario: the few rows, facts and call arguments that one case supposes.

Its rows are copies of real ones under new keys, such as `claim A`. So no other row counts towards its totals, a
reader sees all that decides it, and a saved case outlives the rows that it was copied from.
"""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property
from string import ascii_uppercase
from typing import Any, TypeAlias

from whyso.actions.decision import json_data
from whyso.kb.base import KnowledgeBase
from whyso.logic.formulas import (
    NO,
    YES,
    Signature,
    Value,
    YesNo,
)
from whyso.logic.printer import INPUTS, show, show_path, show_value
from whyso.storage import Json

# Where a value stands: `("claims", key, "Amount")`, `("args", "amount")`, or `(signature, key)` for a predicate that
# no table gives. `("claims", key)` says that the row exists. A position in a list is an `int`, and a list in
# a call is like a table: `("args.passengers", 0, "age")`.
Cell: TypeAlias = tuple[Any, ...]
# The name for a thing that the draft says nothing of.
UNNAMED = "something else"


@dataclass(frozen=True)
class Scenario:
    """The value of each cell, or None for an empty one, and the key of the thing that the case is about."""

    subject: Value
    items: tuple[tuple[Cell, Value | None], ...]

    @cached_property
    def cells(self) -> dict[Cell, Value | None]:
        return dict(self.items)

    @property
    def fields(self) -> list[Cell]:
        """The cells that can be changed. One that picks an entry of a map cannot, since only that entry is listed."""
        keys = {key for cell in self.cells for key in cell[3:-1] if type(key) is not int}
        return [cell for cell, value in self.items if (cell[2:] or not is_in_a_table(cell)) and value not in keys]

    @property
    def rows(self) -> list[Cell]:
        """The rows of tables, and the items of a call's lists."""
        return list(dict.fromkeys(cell[:2] for cell in self.cells if is_in_a_table(cell) or type(cell[1]) is int))

    def refers_to(self, row: Cell) -> bool:
        return type(row[1]) is not int and row[1] in self.cells.values()

    def changed(self, changes: Mapping[Cell, Value | None]) -> "Scenario":
        return Scenario(self.subject, tuple({**self.cells, **changes}.items()))

    def without(self, row: Cell) -> "Scenario":
        """Drop a row. The last item of an argument's list stays, or the argument would be missing."""
        if not is_in_a_table(row) and row[0] != "history" and sum(each[0] == row[0] for each in self.rows) == 1:
            return self
        return Scenario(self.subject, tuple(item for item in self.items if item[0][:2] != row))

    def with_copy(self, row: Cell) -> "Scenario":
        """Add a second row like this one."""
        rows = self.rows
        keys = (
            range(len(rows) + 1) if type(row[1]) is int else (f"{str(row[1])[:-1]}{each}" for each in ascii_uppercase)
        )
        key = next((each for each in keys if (row[0], each) not in rows), row[1])
        return self.changed({(row[0], key, *cell[2:]): value for cell, value in self.items if cell[:2] == row})

    def about(self, subject: Value) -> "Scenario":
        """Give the subject another key."""

        def new(value: Any) -> Any:
            return subject if value == self.subject and type(value) is str else value

        return Scenario(subject, tuple(((c[0], new(c[1]), *c[2:]), new(value)) for c, value in self.items))

    def premises(self, kb: KnowledgeBase) -> list[str]:
        """State the rows and facts in logic."""
        stated = []
        for cell, value in self.items:
            if value is None or is_in_the_call(cell):
                continue
            if signature := _predicate_of(cell, kb):
                signed = signature._replace(positive=signature.arity >= 2 or value == YES)
                stated.append(show(kb.literal(signed, (*cell[1 : max(2, signature.arity)], value)[: signature.arity])))
            else:
                path = show_path(cell)
                stated.append("~" * (value == NO) + path if type(value) is YesNo else f"{path} = {show_value(value)}")
        return stated

    def inputs(self) -> Json:
        """Return a call's `args`, `context` and `history` as JSON."""
        tree: dict[Any, Any] = {"args": {}}
        for cell, value in (item for item in self.items if is_in_the_call(item[0])):
            branch = tree
            for key in (*cell[0].split("."), *cell[1:-1]):
                branch = branch.setdefault(key, {})
            branch[cell[-1]] = value

        def with_lists(data: Any) -> Any:
            if not isinstance(data, dict):
                return data
            inner = {key: with_lists(each) for key, each in data.items()}
            return list(inner.values()) if int in map(type, inner) else inner

        return dict(json_data(with_lists(tree)))


def is_in_the_call(cell: Cell) -> bool:
    return isinstance(cell[0], str) and cell[0].partition(".")[0] in INPUTS


def is_in_a_table(cell: Cell) -> bool:
    return isinstance(cell[0], str) and not is_in_the_call(cell)


def _predicate_of(cell: Cell, kb: KnowledgeBase) -> Signature | None:
    """The flat predicate that states this cell. None for a field of a real row, which only a path can replace."""
    if isinstance(cell[0], Signature):
        return cell[0]
    if len(cell) == 2:
        return Signature(cell[0], 1)
    table = kb.records[cell[0]]
    return next(
        (each for each, name in table.flat_fields.items() if (name,) == cell[2:] and cell[1] not in table), None
    )


def leaves(data: Any, path: Cell = ()) -> Iterator[tuple[Cell, Value | None]]:
    if isinstance(data, dict | list):
        for key, each in data.items() if isinstance(data, dict) else enumerate(data):
            yield from leaves(each, (*path, key))
    else:
        yield path, data
