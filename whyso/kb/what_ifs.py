"""Premises about a table's records. A what-if changes a cell for its field and for its flat predicate alike."""

from collections.abc import Container, Iterable, Sequence
from decimal import Decimal
from typing import Any, NamedTuple

from whyso.errors import WhysoError
from whyso.kb.base import KnowledgeBase
from whyso.kb.definitions import fixed_value
from whyso.kb.names import closest
from whyso.kb.pitfalls import refusal
from whyso.logic.expressions import YES_OR_NO
from whyso.logic.formulas import (
    NO,
    YES,
    Compare,
    Field,
    Formula,
    Index,
    Not,
    Row,
    Signature,
    TableName,
    Value,
    ground_literals,
    is_term,
    walk,
)
from whyso.logic.names import canonical
from whyso.logic.printer import INPUTS, quote, show, show_path
from whyso.logic.records import MemoryTable, Table, field_key
from whyso.logic.statements import Statement
from whyso.logic.times import Clock

_ROWS_SAMPLED = 1000


class Assignment(NamedTuple):
    """A premise such as `orders["#W1"].status = cancelled`."""

    table: str
    keys: tuple[Value, ...]
    value: Value


def field_assignment(premise: Statement, clock: Clock) -> Assignment | None:
    """The field and value that the premise sets, if it is such a premise. The value may be computed: `today - 3`."""
    value: Value | None
    match premise.content:
        case Compare("=", Field() | Index() as path, other) | Compare("=", other, Field() | Index() as path):
            if (value := fixed_value(other, clock)) is None:
                return None
        case Compare("is", path):
            value = YES
        case Not(Compare("is", path)):
            value = NO
        case _:
            return None
    keys: list[Any] = []
    while isinstance(path, Field) or (isinstance(path, Index) and is_term(path.key)):
        keys.insert(0, path.name if isinstance(path, Field) else path.key)
        path = path.base
    return Assignment(path.name, tuple(keys), value) if isinstance(path, TableName) and keys[1:] else None


def _flat_predicates(kb: KnowledgeBase, assigned: Assignment) -> list[Signature]:
    """Return the flat predicates of the top-level field that is assigned."""
    if (table := kb.records.get(assigned.table)) is None or len(assigned.keys) != 2:
        return []
    field = field_key(dict.fromkeys(table.flat_fields.values()), str(assigned.keys[1]))
    return [signature for signature, each in table.flat_fields.items() if each == field]


def as_flat_fact(kb: KnowledgeBase, premise: Statement, clock: Clock) -> Formula | None:
    """Return the flat fact for a premise on a top-level field: `grade(Ann, 7)` for `staff[Ann].grade = 7`."""
    if (assigned := field_assignment(premise, clock)) and assigned.keys[0] in kb.records.get(assigned.table, ()):
        key = kb.records[assigned.table].flat_key(assigned.keys[0])
        for signature in _flat_predicates(kb, assigned):
            if signature.arity == 2:
                return kb.atom(signature, (key, assigned.value))
            if (answer := YES_OR_NO.get(str(assigned.value).lower())) is None:
                raise WhysoError(f"{premise.text} sets a yes/no field to something else. Give it yes or no")
            return kb.literal(signature._replace(positive=answer == YES), (key,))
    return None


def refuse_unread_path(kb: KnowledgeBase, premise: Statement, clock: Clock, read: Container[str]) -> None:
    """Refuse a what-if on a table or field that does not exist and that nothing reads, since it would change nothing.

    `read` has the names of the tables and fields that the rules and the question read.
    """
    if (assigned := field_assignment(premise, clock)) is None or assigned.table in INPUTS:
        return

    def require_read(kind: str, name: str, known: Iterable[Any]) -> None:
        if canonical(name, 1) not in read:
            near = closest(name, [each for each in known if isinstance(each, str)])
            remedy = f"The closest is {quote(near[0])}" if near else "Correct or remove the premise"
            raise refusal(premise, f"the data has no {kind} {quote(name)} there, and no rule reads one. {remedy}")

    if (table := kb.records.get(assigned.table)) is None:
        require_read("table", assigned.table, kb.records)
        return
    written = {node.name for node in walk(premise.formula or assigned.value) if isinstance(node, Field)}
    # A key in brackets may be a new entry of a map. Directly under a record, it is a field.
    fields = {key for key in (assigned.keys[1], *written) if isinstance(key, str) and canonical(key, 1) not in read}
    level = [table.get(assigned.keys[0]), *table.first_records(_ROWS_SAMPLED).values()] if fields else []
    for key in assigned.keys[1:] if fields else ():
        maps = [each for each in level if isinstance(each, dict)]
        if key in fields and not any(field_key(each, str(key)) in each for each in maps):
            require_read("field", str(key), {field for each in maps for field in each})
        lists = (each for each in level if isinstance(each, list))
        level = [item for items in (*(each.values() for each in maps), *lists) for item in items]


def advice_on_conflict(kb: KnowledgeBase, premise: Statement) -> str | None:
    """Say what to do about a what-if that contradicts the KB, where it was probably meant to replace a value."""
    if premise.origin == "kb" or premise.is_record or premise.sets_a_field or premise.formula is None:
        return None
    if isinstance(premise.formula, Compare):
        for name in sorted(filter(kb.definitions.is_constant, map(str, premise.bare_names))):
            return f"{name} is a constant, which a premise cannot change. Edit its `const` line."
    for atom, is_positive in ground_literals(premise.formula):
        for table in kb.records.values() if len(atom.args) == 1 else ():
            if (field := table.flat_fields.get(atom.signature())) and (key := table.key_of(atom.args[0])) in table:  # type: ignore[arg-type]
                path = show(Field(Index(TableName(table.name), key), field))
                return f"To change a yes/no cell, give its path as the premise: {'' if is_positive else '~'}{path}"
    return None


def with_stated_facts(table: Table, facts: Sequence[tuple[Signature, Row]]) -> Table:
    """The table with the rows and cells that `.kb` files add. A cell that they contradict is left without a value."""
    amended = amended_table(table, facts, ())
    if isinstance(amended, MemoryTable) and amended.base is table:
        amended.source = "a .kb file"
        for key, record in amended.rows.items():
            if isinstance(stored := table.get(key), dict):
                record.update({field: None for field, cell in stored.items() if cell not in (None, record[field])})
    return amended


def amended_table(table: Table, facts: Sequence[tuple[Signature, Row]], assignments: Iterable[Assignment]) -> Table:
    """The table with the rows that the premises add or change."""
    rows: dict[Value, Any] = {}
    # The key of each row that the facts name. A new row of a table with no key takes the next position.
    keys: dict[Value, Value] = {}
    for name in (row[0] for _, row in facts if row):
        if (key := table.key_of(name)) in table and not (table.is_positional and key is name):
            keys[name] = key
    for signature, row in facts:
        if signature == Signature(table.name, 1) and row[0] not in keys:
            if table.lists_values and row[0] in table.values():
                continue
            key = keys[row[0]] = Decimal(len(table) + len(rows)) if table.is_positional else row[0]
            rows[key] = row[0] if table.lists_values else {table.key_field: row[0]} if table.key_field else {}
    for signature, row in facts:
        field = table.flat_fields.get(signature.unsigned()) if signature.arity == 1 or signature.positive else None
        if field and row[0] in keys:
            value = row[1] if signature.arity == 2 else YES if signature.positive else NO
            key = keys[row[0]]
            rows[key] = {**((rows[key] if key in rows else table[key]) or {}), field: value}
    for assigned in (each for each in assignments if each.table == table.name):
        key = assigned.keys[0]
        rows[key] = _with_value(rows[key] if key in rows else table.get(key), assigned, 1)
    if not rows:
        return table
    amended = MemoryTable(table.name, rows, "premise", is_positional=table.is_positional, base=table)
    amended.key_field, amended.flat_fields = table.key_field, table.flat_fields
    amended.lists_values = table.lists_values
    return amended


def _with_value(data: Any, assigned: Assignment, depth: int) -> Any:
    """A copy of the data in which the rest of the path has the premise's value."""
    if depth == len(assigned.keys):
        return assigned.value
    key = assigned.keys[depth]
    if isinstance(data, list) and isinstance(key, Decimal) and key == int(key) and -len(data) <= key < len(data):
        at = int(key) % len(data)
        return [*data[:at], _with_value(data[at], assigned, depth + 1), *data[at + 1 :]]
    if not isinstance(data, dict | None):
        path = show_path((assigned.table, *assigned.keys[: depth + 1]))
        raise WhysoError(f"a premise cannot give {path} a value, since the record has no such place. Check the path")
    key = field_key(data, key) if data and isinstance(key, str) else key
    return {**(data or {}), key: _with_value((data or {}).get(key), assigned, depth + 1)}
