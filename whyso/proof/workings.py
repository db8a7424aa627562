"""What a checked step computed and read, kept for people. No verdict depends on any of it."""

from collections.abc import Iterable, Mapping, Sequence
from functools import lru_cache
from types import MappingProxyType
from typing import Any, NamedTuple, cast

from whyso.errors import BadValue, Undetermined
from whyso.logic.expressions import Context, Values, evaluate, holds
from whyso.logic.formulas import (
    Aggregate,
    Applied,
    Compare,
    Expression,
    Field,
    Formula,
    Index,
    Node,
    Record,
    Row,
    SetOf,
    TableName,
    Value,
    is_term,
    walk,
)
from whyso.logic.printer import INPUTS, plain_text, show_path
from whyso.logic.records import Table, entry, field_key
from whyso.logic.statements import Declaration, Statement

MOST_MEMBERS_SHOWN = 12


class CitedValue(NamedTuple):
    """One value from a record, and where it lies. The line is 0 if its source has none."""

    path: tuple[Value, ...]
    value: Value
    file: str
    line: int


class Working(NamedTuple):
    """One comparison as written, with its two values and whether it held. A computed argument has no comparison."""

    comparison: Compare | None
    left: Value
    right: Value | SetOf
    held: bool
    # Each part that was computed on the way, innermost first, with its value.
    parts: Sequence[tuple[Expression, Value]]


def computed_parts(statement: Statement | None, formula: Formula) -> list[Node]:
    """The comparisons and computed arguments of a step's rule, or of its conclusion if it cites none."""
    if statement is None:
        return _computed_parts(formula)
    return [] if isinstance(statement.content, Declaration) else _parts_of_rule(statement)


@lru_cache(maxsize=4096)
def _parts_of_rule(statement: Statement) -> list[Node]:
    return _computed_parts(cast(Formula, statement.formula))


def _computed_parts(formula: Formula) -> list[Node]:
    parts: list[Node] = []
    for node in walk(formula):
        parts += [node] if type(node) is Compare else node.args if type(node) is Applied else ()
    return [each for each in parts if not is_term(each)]


Parts = list[tuple[Expression, Value]]
# How a comparison or a computed argument came out, with the parts that were computed on the way.
Tried = tuple[Any, Parts]


def try_out(node: Node, values: Values, context: Context) -> Tried | None:
    """Evaluate a comparison or expression, and note its parts. None if it has no value."""
    around, parts = context.workings, []  # type: ignore[var-annotated]
    context.workings = parts
    try:
        return (holds(node, values, context) if type(node) is Compare else evaluate(node, values, context)), parts  # type: ignore[arg-type]
    except (BadValue, Undetermined):
        return None
    finally:
        context.workings = around


def work_out(
    nodes: Iterable[Node], values: Values, context: Context, tried: Mapping[int, Tried | None] = MappingProxyType({})
) -> tuple[list[Working], list[CitedValue]]:
    """Describe each comparison and computed argument that has a value. `tried` has those already run, by their `id`."""
    workings, readings = [], {}
    for node in nodes:
        if (outcome := tried[id(node)] if id(node) in tried else try_out(node, values, context)) is None:
            continue
        result, parts = outcome
        known = {id(part): value for part, value in parts}
        # A comparison may compute a part twice.
        parts = parts if len(known) == len(parts) else list({id(each[0]): each for each in parts}.values())

        def value_of(part: Any, known: dict[int, Value] = known) -> Any:
            return (
                known[id(part)]
                if id(part) in known
                else part
                if type(part) is SetOf
                else evaluate(part, values, context)
            )

        if type(node) is Compare:
            workings.append(Working(node, value_of(node.left), value_of(node.right), result, parts))
        else:
            workings.append(Working(None, result, result, True, parts))
        for path, value in parts:
            if (type(path) is Field or type(path) is Index) and type(value) is not Record:
                record = value_of(path.base)
                key = field_key(record.data, path.name) if type(path) is Field else value_of(path.key)  # type: ignore[union-attr]
                readings[*record.path, key] = value
    return workings, [_reading(path, value, context) for path, value in readings.items()]


class Recorder:
    """A context that records the parts of one expression, without those that nested goals compute."""

    def __init__(self, context: Context) -> None:
        self._context, self.workings = context, None

    def __getattr__(self, name: str) -> Any:
        return getattr(self._context, name)


def read_by_members(total: Aggregate, values: Values, members: Sequence[Row], context: Context) -> list[CitedValue]:
    """List the record fields that a short total's term reads, sorted by path."""
    if len(members) > MOST_MEMBERS_SHOWN or not any(type(node) in (Field, Index) for node in walk(total.term)):
        return []
    bindings = ({**values, **dict(zip(total.variables, row[1:], strict=False))} for row in members)
    found = {
        each for binding in bindings for each in work_out([total.term], binding, cast(Context, Recorder(context)))[1]
    }
    return sorted(found, key=lambda reading: show_path(reading.path))


def _reading(path: tuple[Any, ...], value: Value, context: Context) -> CitedValue:
    """Cite a value with the file and line of its record."""
    table = context.table(TableName(path[0])).data if type(path[0]) is str and path[0] not in INPUTS else None
    while (base := getattr(table, "base", None)) is not None and _is_stored(base, path, value):
        table = base
    return CitedValue(path, value, *(table.place(path[1]) if isinstance(table, Table) else ("", 0)))


def _is_stored(table: Table, path: tuple[Any, ...], value: Value) -> bool:
    """Whether the table beneath a what-if has this value too, so that its file is the one to cite."""
    found: Any = Record(table, path[:1])
    for key in path[1:]:
        found = entry(found, key) if type(found) is Record else None
    return bool(found == value)


def filled_in(because: Sequence[Expression], values: Values, context: Context) -> str | None:
    """A rule's `because` text with its values. None if it has no text, or one of the values is missing."""
    try:
        pieces = [plain_text(evaluate(each, values, context)) for each in because]
    except (BadValue, Undetermined):
        return None
    return "".join(pieces) or None
