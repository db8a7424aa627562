"""Predicate pushdown: finds and runs the conditions of a rule that one table can test on all its rows at once.

A scan decides only the rows that it is certain of. Any other row goes through the ordinary plan, which names its
doubt.
"""

from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from decimal import Decimal
from typing import Any, NamedTuple, cast

from whyso.errors import BadValue, Undetermined
from whyso.logic.clauses import COUNTED, MEASURED, Constraint, rests_on_absence
from whyso.logic.expressions import Context, Values, evaluate, holds
from whyso.logic.formulas import (
    NO,
    YES,
    Compare,
    Expression,
    Field,
    Node,
    Signature,
    TableName,
    Term,
    Value,
    Var,
    free_variables,
    rebuild,
    walk,
)
from whyso.logic.records import Table, entry, row_name
from whyso.logic.selection import Filter, Selection
from whyso.logic.values import ORDERINGS
from whyso.proof.doubtful_facts import DoubtfulFacts
from whyso.proof.doubts import UNKNOWN
from whyso.proof.evidence import Evidence
from whyso.proof.program import Program

_CELL, _NO_POSITION = Var("'cell"), Var("'unused")
_MIRRORED = {"<": ">", "<=": ">=", ">": "<", ">=": "<=", "=": "=", "!=": "!="}


class FieldTest(NamedTuple):
    """A test of one field: a comparison with `_CELL` in the field's place, or the term that it must equal."""

    field: str
    comparison: Compare | None = None
    wanted: Term | None = None


@dataclass(slots=True)
class TableConditions:
    """What a scan answers. `variable` gets each row's key, or in `x in table` the record."""

    table: TableName
    variable: Var
    # The flat predicates that it stands in for, and the constraints: for records, the first is `x in table`.
    signatures: list[Signature] = field(default_factory=list)
    constraints: list[Constraint] = field(default_factory=list)
    tests: list[FieldTest] = field(default_factory=list)
    outputs: dict[Var, str] = field(default_factory=dict)


def flat_conditions(
    program: Program,
    conditions: Sequence[tuple[Signature, tuple[Term, ...]]],
    constraints: Sequence[Constraint],
    bound: frozenset[Var],
) -> tuple[TableConditions, list[int]] | None:
    """Find conditions such as `claim(c) & amount(c, n) & n > 5` on one table. Return them with their positions."""
    columns = [None if program.heads(each) else program.kb.table_of(each.unsigned()) for each, _ in conditions]
    for (_, args), column in zip(conditions, columns, strict=True):
        if column is None or not isinstance(key := args[0], Var) or key in bound:
            continue
        found, places = TableConditions(TableName(column[0].name), key), []
        for place, ((signature, args), other) in enumerate(zip(conditions, columns, strict=True)):
            if other and other[0] is column[0] and args[0] is key and _take(found, signature, args, other[1], bound):
                places.append(place)
        # Unless the table's own list is among them, another condition may pick out a thing that has no row here.
        rest = [arg for place, (_, args) in enumerate(conditions) if place not in places for arg in args]
        rest += (
            each
            for constraint in constraints
            if isinstance(constraint, Compare) and constraint.operator in ("=", "in") and constraint.left is not COUNTED
            for each in (constraint.left, constraint.right)
            if isinstance(each, Var)
        )
        if places and (Signature(found.table.name, 1) in found.signatures or key not in rest):
            for constraint in constraints:
                _take_comparison(found, constraint, bound)
            return found, places
    return None


def _take(
    found: TableConditions, signature: Signature, args: tuple[Term, ...], field: str | None, bound: frozenset[Var]
) -> bool:
    """Add one condition to the scan, as a test or an output. False if a scan cannot answer it."""
    if field is None:
        if not signature.positive:
            return False
    elif len(args) == 1:
        found.tests.append(FieldTest(field, wanted=YES if signature.positive else NO))
    elif not signature.positive or args[1] is found.variable or args[1] in found.outputs:
        return False
    elif isinstance(args[1], Var) and args[1] not in bound:
        found.outputs[args[1]] = field
    else:
        found.tests.append(FieldTest(field, wanted=args[1]))
    found.signatures.append(signature)
    return True


def _take_comparison(found: TableConditions, constraint: Constraint, bound: frozenset[Var]) -> None:
    """Add the constraint to the scan if its only unbound variable is one of the scan's outputs."""
    if isinstance(constraint, Compare) and not rests_on_absence(constraint):
        unknown = [each for each in free_variables(constraint) if each not in bound]
        if len(unknown) == 1 and unknown[0] in found.outputs:
            found.tests.append(FieldTest(found.outputs[unknown[0]], _on_cell(constraint, unknown[0])))
            found.constraints.append(constraint)


def record_conditions(constraints: Sequence[Constraint], bound: frozenset[Var]) -> TableConditions | None:
    """Find an `x in table` constraint, with the comparisons that each read one field of x."""
    tests = [each for each in constraints if isinstance(each, Compare) and not rests_on_absence(each)]
    for ranging in tests:
        record, table = ranging.left, ranging.right
        if (
            ranging.operator != "in"
            or not isinstance(table, TableName)
            or not isinstance(record, Var)
            or record in bound
        ):
            continue
        found = TableConditions(table, record, constraints=[ranging])
        for test in tests:
            paths = {node for node in walk(test) if isinstance(node, Field) and node.base is record}
            if len(paths) == 1:
                on_cell = _on_cell(test, path := paths.pop())
                if isinstance(test.left, Var) and test.left in (MEASURED, COUNTED) and test.right == path:
                    found.outputs[test.left] = path.name
                    found.constraints.append(test)
                elif bound.issuperset(set(free_variables(on_cell)) - {_CELL}) and not _tests_presence(test):
                    found.tests.append(FieldTest(path.name, on_cell))
                    found.constraints.append(test)
        return found
    return None


def _tests_presence(test: Compare) -> bool:
    return any(getattr(node, "name", None) == "has" and not isinstance(node, Field) for node in walk(test))


def _on_cell(node: Any, cell: Node) -> Any:
    return _CELL if node == cell else rebuild(node, lambda child: _on_cell(child, cell))


class Scanner:
    """Runs one question's scans, and keeps what each selected."""

    def __init__(self, evidence: Evidence, context: Context, facts: DoubtfulFacts, *, is_wary: bool) -> None:
        self._evidence, self._context, self._facts, self._is_wary = evidence, context, facts, is_wary
        # Each entry holds its conditions, so that their id is not reused.
        self._selections: dict[Any, tuple[Selection | None, TableConditions]] = {}

    def select(self, found: TableConditions, values: Values) -> Selection | None:
        """Push a scan down to its table. None if the table declines, or premises or lookalikes could add matches."""
        if UNKNOWN in values.values() or (self._is_wary and not all(each.positive for each in found.signatures)):
            return None
        if (key := (id(found), *values.items())) not in self._selections:
            self._selections[key] = None, found
            with suppress(Undetermined, BadValue):
                self._selections[key] = self._select(found, values), found
        return self._selections[key][0]

    def _select(self, found: TableConditions, values: Values) -> Selection | None:
        table = (record := self._evidence.table(found.table)).data
        if not isinstance(table, Table) or (selection := table.select(self._filters(found, values))) is None:
            return None
        if not found.signatures:
            self._facts.require_complete(record)
        elif table.has_alike_keys or self._evidence.kb.aliases or any(map(self._has_other_facts, found.signatures)):
            return None
        return selection

    def _has_other_facts(self, signature: Signature) -> bool:
        """Whether a flat predicate has, or may have, facts that are not rows of its table."""
        evidence = self._evidence
        return bool(
            signature in evidence.amended
            or signature.opposite() in evidence.amended
            or evidence.program.unread_namesakes(signature.unsigned())
            or (signature in evidence.kb.header_keys and any(self._facts.headers(signature, None)))
        )

    def _filters(self, found: TableConditions, values: Values) -> list[Filter]:
        """The scan's tests, under the values that the rule has so far."""
        filters = [_filter(each, values, self._context, self._facts) for each in found.tests]
        tested = {each.field for each in filters}
        untested: Iterable[str] = dict.fromkeys(each for each in found.outputs.values() if each not in tested)
        return filters + [Filter(each, lambda cell: None if cell is None else True, "has") for each in untested]

    def row(self, found: TableConditions, key: Value, position: Var | None) -> dict[Var, Any]:
        """The values that one row gives: its record and position, or what flat facts call it."""
        table = self._evidence.table(found.table)
        if found.signatures:
            is_positional = table.data.is_positional
            return {found.variable: row_name(found.table.name, int(cast(Decimal, key))) if is_positional else key}
        record = entry(table, key)
        return {found.variable: UNKNOWN if record is None else record, position or _NO_POSITION: (table.path, key)}


def _filter(test: FieldTest, values: Values, context: Context, facts: DoubtfulFacts) -> Filter:
    """Turn a field test into a `Filter`, with its operator and value where a database could run it."""
    if (comparison := test.comparison) is None:
        wanted: Any = values[test.wanted] if isinstance(test.wanted, Var) else test.wanted

        def is_wanted(cell: Value | None) -> bool | None:
            facts.deadline.check()
            return None if cell is None else True if cell == wanted else None if facts.may_be(cell, wanted) else False

        is_yes_no = wanted is YES or wanted is NO
        symbol = "is" if is_yes_no else _unless_respelt("=", wanted, context)
        return Filter(test.field, is_wanted, symbol, wanted, is_lookup=not is_yes_no)

    def passes(cell: Value | None) -> bool | None:
        facts.deadline.check()
        try:
            return None if cell is None else holds(comparison, {**values, _CELL: cell}, context)
        except (BadValue, Undetermined):
            return None

    if comparison.operator in ("is", "not is") and comparison.left is _CELL:
        return Filter(test.field, passes, "is", YES if comparison.operator == "is" else NO)
    sides: list[tuple[str | None, Expression, Expression]] = [
        (comparison.operator, comparison.left, comparison.right),
        (_MIRRORED.get(comparison.operator), comparison.right, comparison.left),
    ]
    for operator, cell, other in sides:
        if operator in _MIRRORED and cell is _CELL and _CELL not in free_variables(other):
            try:
                value = evaluate(other, values, context)
            except (BadValue, Undetermined):
                break
            return Filter(test.field, passes, _unless_respelt(operator, value, context), value)
    return Filter(test.field, passes)


def _unless_respelt(operator: str, value: Value, context: Context) -> str | None:
    """Return the operator, or None if the value may have an alias or a typo, which a table cannot match."""
    return None if operator not in ORDERINGS and context.has_other_spellings(value) else operator
