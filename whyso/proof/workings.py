"""What a checked step computed and read, kept for people. No verdict depends on any of it."""

from collections.abc import Iterable, Sequence
from contextlib import suppress
from functools import lru_cache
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
from whyso.logic.printer import plain_text, show_path
from whyso.logic.records import Table, field_key
from whyso.logic.statements import Declaration, Statement

MOST_MEMBERS_SHOWN = 12


class Reading(NamedTuple):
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


def work_out(nodes: Iterable[Node], values: Values, context: Context) -> tuple[list[Working], list[Reading]]:
    """Evaluate each comparison and computed argument that can be, and note what it reads from records."""
    workings, parts = [], []
    for node in nodes:
        own: list[tuple[Expression, Value]] = []
        with suppress(BadValue, Undetermined):
            held = isinstance(node, Compare) and holds(node, values, context)
            context.workings = own
            if isinstance(node, Compare):
                left = evaluate(node.left, values, context)
                right = node.right if isinstance(node.right, SetOf) else evaluate(node.right, values, context)
                workings.append(Working(node, left, right, held, own))
            else:
                value = evaluate(node, values, context)  # type: ignore[arg-type]
                workings.append(Working(None, value, value, True, own))
            parts += own
        context.workings = None
    paths = (each for each in parts if type(each[0]) in (Field, Index) and type(each[1]) is not Record)
    return workings, list(dict.fromkeys(_reading(path, value, values, context) for path, value in paths))  # type: ignore[arg-type]


class Recorder:
    """A context that notes the parts of one expression, but not what the rules behind its terms compute."""

    def __init__(self, context: Context) -> None:
        self._context, self.workings = context, None

    def __getattr__(self, name: str) -> Any:
        return getattr(self._context, name)


def read_by_members(total: Aggregate, values: Values, members: Sequence[Row], context: Context) -> list[Reading]:
    """What the term of a short total reads from records, in the order of the paths."""
    if len(members) > MOST_MEMBERS_SHOWN or not any(type(node) in (Field, Index) for node in walk(total.term)):
        return []
    scenes = ({**values, **dict(zip(total.variables, row[1:], strict=False))} for row in members)
    found = {each for scene in scenes for each in work_out([total.term], scene, cast(Context, Recorder(context)))[1]}
    return sorted(found, key=lambda reading: show_path(reading.path))


def _reading(path: Field | Index, value: Value, values: Values, context: Context) -> Reading:
    record = evaluate(path.base, values, context)
    assert isinstance(record, Record)
    key = field_key(record.data, path.name) if isinstance(path, Field) else evaluate(path.key, values, context)
    root, first, *_ = whole = (*record.path, key)
    table = context.table(TableName(root)).data if isinstance(root, str) else None
    return Reading(whole, value, *(table.place(first) if isinstance(table, Table) else ("", 0)))


def filled_in(because: Sequence[Expression], values: Values, context: Context) -> str | None:
    """A rule's `because` text with its values. None if it has no text, or one of the values is missing."""
    try:
        pieces = [plain_text(evaluate(each, values, context)) for each in because]
    except (BadValue, Undetermined):
        return None
    return "".join(pieces) or None
