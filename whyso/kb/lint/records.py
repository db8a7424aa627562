"""Checks each path in a rule against the records that it could read."""

from collections import Counter
from collections.abc import Iterator, Mapping
from functools import cache
from pathlib import PurePath
from typing import Any, TypeAlias

from whyso.kb.lint.findings import Finding, problem_if
from whyso.kb.lint.kinds import REMEDY, Clash, kind_of_expression, kind_of_value, kinds_of_sides
from whyso.kb.lint.typos import typo_pairs
from whyso.kb.lint.usage import KbUsage, slots_of
from whyso.kb.names import closest
from whyso.logic import records
from whyso.logic.expressions import YES_OR_NO, search_advice
from whyso.logic.formulas import (
    Aggregate,
    Arithmetic,
    Call,
    Compare,
    Exists,
    Field,
    Forall,
    Index,
    Node,
    Record,
    SetOf,
    TableName,
    Value,
    Var,
    atoms,
    children,
    walk,
)
from whyso.logic.lookalikes import look_alike
from whyso.logic.names import canonical
from whyso.logic.printer import INPUTS, quote, show, show_value
from whyso.logic.statements import Statement
from whyso.logic.values import ORDERINGS

# A table's name, then steps: `.name` as (Field, name), `[key]` as (Index, key), and any entry as (Index, None).
_Path: TypeAlias = tuple[Any, ...]
# Where each variable takes its values from.
_Sources: TypeAlias = Mapping[Var, list[_Path]]
_ANY_ENTRY = (Index, None)
_CLOSE = 70
_COLLECTIONS = {"record", "list"}


def _paths(node: Node, sources: _Sources) -> list[_Path]:
    """Return the paths into tables that the expression may read."""
    match node:
        case TableName():
            return [(node.name,)]
        case Field():
            return [(*path, (Field, node.name)) for path in _paths(node.base, sources)]
        case Index():
            step = (Index, node.key if isinstance(node.key, Value) else None)
            return [(*path, step) for path in _paths(node.base, sources)]
    return sources.get(node, []) if isinstance(node, Var) else []


def _with_sources(binder: Forall | Exists | Aggregate, outer: _Sources) -> _Sources:
    """Add the paths that `x in c` and `x = r.f` give the binder's own variables."""
    tests = [each for each in walk(binder.body) if isinstance(each, Compare) and each.operator in ("in", "=")]
    sources = {**outer, **{variable: [] for variable in binder.variables}}
    for _ in binder.variables:
        for variable in (each for each in binder.variables if not sources[each]):
            sources[variable] = [
                (*path, _ANY_ENTRY) if test.operator == "in" else path
                for test in tests
                if test.left == variable
                for path in _paths(test.right, sources)
            ]
    return sources


def _suggestion(word: str, known: list[str]) -> str:
    return "".join(f"The closest is {show_value(each)}. " for each in closest(word, known, cutoff=_CLOSE)[:1])


class _Reader:
    """Finds the mistakes in paths. What each path can read is worked out once, for all rules."""

    def __init__(self, usage: KbUsage) -> None:
        self._usage = usage
        self._read, self._kinds_at = cache(self._read_path), cache(self._count_kinds)

    def _read_path(self, path: _Path) -> list[Value]:
        if len(path) == 1:
            table = self._usage.kb.records.get(path[0])
            return [] if table is None else [Record(table, path)]
        (kind, key), found = path[-1], list[Value | None]()
        for record in self._usage.in_time(self._read(path[:-1])):
            if isinstance(record, Record) and key is None:
                found += (value for _, value in records.entries(record))
            elif isinstance(record, Record):
                found.append(records.field(record, key) if kind is Field else records.entry(record, key))
        return list(dict.fromkeys(each for each in found if each is not None))

    def _count_kinds(self, path: _Path) -> Counter[str]:
        return Counter(map(kind_of_value, self._read(path)))

    def _values(self, node: Node, sources: _Sources) -> list[Value]:
        return [value for path in _paths(node, sources) for value in self._read(path)]

    def _kinds(self, node: Node, sources: _Sources) -> set[str]:
        """Return the kinds of value that the expression reads, or none if they cannot be known."""
        paths = _paths(node, sources)
        # A source that the KB lacks, such as a call's arguments, may hold anything.
        return {kind for path in paths for kind in self._kinds_at(path)} if all(map(self._read, paths)) else set()

    def check(self, rule: Statement) -> Iterator[Finding]:
        assert rule.formula is not None
        outermost: dict[Var, list[_Path]] = {}
        for binder in (each for each in walk(rule.formula) if isinstance(each, Forall) and rule.because):
            outermost.update(_with_sources(binder, outermost))
        tests = (each for each in walk(rule.formula) if isinstance(each, Call) and each.name == "has")
        optional = {part for test in tests for part in walk(test)}
        pending: list[tuple[Node, _Sources]] = [*((each, outermost) for each in rule.because), (rule.formula, {})]
        while pending:
            node, sources = pending.pop()
            if isinstance(node, Forall | Exists | Aggregate):
                sources = _with_sources(node, sources)
            if isinstance(node, TableName):
                yield from self._table(node, rule)
            elif isinstance(node, Field | Index):
                yield from self._field(node, sources, rule, is_optional=node in optional)
            elif isinstance(node, Compare | Arithmetic | Aggregate):
                yield from self._clashes(node, sources, rule) or self._texts(node, sources, rule)
                yield from self._key_among_records(node, sources, rule)
            pending += ((child, sources) for child in reversed(children(node)))

    def _table(self, table: TableName, rule: Statement) -> Iterator[Finding]:
        kb = self._usage.kb
        if not (table.name in kb.records or table.name in INPUTS or table.name in self._usage.inputs):
            message = f"There is no table {show(table)}, so nothing can be read from it."
            remedy = f"Add its file. If the host supplies it, say so with --input {show(table)}."
            for file in (each for each in kb.documents if canonical(PurePath(each.source).stem, 1) == table.name):
                if names := [quote(each.shape.name) for each in file.inner if each.shape]:
                    remedy = f"{file.source} holds several tables. Name one of them: {', '.join(names)}."
            severity = problem_if(kb.records or kb.relations)
            yield Finding("no-table", severity, message, _suggestion(table.name, list(kb.records)) + remedy, [rule])

    def _field(self, path: Field | Index, sources: _Sources, rule: Statement, is_optional: bool) -> Iterator[Finding]:
        """Report a field or key that no record has, or one that is read from a plain value."""
        key = path.name if isinstance(path, Field) else path.key
        if not (kinds := self._kinds(path.base, sources)) or self._values(path, sources):
            return
        if kinds.isdisjoint({"record"} if isinstance(path, Field) else _COLLECTIONS):
            message = f"This rule reads {show(path)}, but {show(path.base)} is a {' or a '.join(sorted(kinds))}."
            remedy = "Range over a list with `i in o.items`, and look a key up with `users[o.user]`."
            yield Finding("type-clash", "problem", message, remedy, [rule])
        elif isinstance(key, str):
            maps = (each for each in self._values(path.base, sources) if isinstance(each, Record))
            keys = dict.fromkeys(each for record in maps for each in records.keys_of(record) if isinstance(each, str))
            if keys and records.field_key(keys, key) not in keys:
                near = _suggestion(key, list(keys))
                yield Finding(
                    "no-field",
                    problem_if(near or not is_optional),
                    f"No record that {show(path.base)} stands for has {show_value(key)}.",
                    f"{near}Correct the name, or add it to the data.",
                    [rule],
                )

    def _clashes(self, node: Compare | Arithmetic | Aggregate, sources: _Sources, rule: Statement) -> list[Finding]:
        """Report an operation on a field whose values are of the wrong kind for it."""

        def known(part: Node) -> str | None:
            return min(kinds) if len(kinds := self._kinds(part, sources)) == 1 else None

        try:
            for side in (node.term,) if isinstance(node, Aggregate) else children(node):
                if stray := self._stray(side, node, sources):
                    message = f"This rule has {show(node)}, but {show(side)} can be {stray}."
                    return [Finding("type-clash", "problem", message, "Correct the data or the rule.", [rule])]
            # Without a path, the check of the facts' types has covered it.
            if isinstance(node, Compare) and any(_paths(each, sources) for each in walk(node)):
                if node.operator[0].isalpha():
                    kind_of_expression(node.left, known)
                else:
                    kinds_of_sides(node, known)
        except Clash as clash:
            return [Finding("type-clash", "problem", f"This rule {clash}.", REMEDY, [rule])]
        return []

    def _stray(self, side: Node, node: Compare | Arithmetic | Aggregate, sources: _Sources) -> str | None:
        """Describe a value of `side` that the operation cannot take."""
        kinds, symbol = self._kinds(side, sources), node.operator.removeprefix("not ")
        unfit = set[str]()
        if symbol in ORDERINGS or (not isinstance(node, Compare) and symbol != "count"):
            unfit = kinds & {"name", "yes/no", *_COLLECTIONS}
        elif symbol == "is" or (symbol == "in" and side is children(node)[1]):
            unfit = kinds - ({"yes/no", "name"} if symbol == "is" else _COLLECTIONS)
            texts = (each for each in self._values(side, sources) if type(each) is str and symbol == "is")
            unfit |= {"name" for each in texts if each.lower() not in YES_OR_NO}
        elif symbol in ("=", "!=") and isinstance(other := children(node)[side is children(node)[0]], Value):
            wanted = kind_of_value(other)
            alike = {"date", "time"} if wanted in ("date", "time") else {wanted}
            alike |= {"yes/no"} if str(other).lower() in YES_OR_NO else set()
            unfit = kinds if kinds.isdisjoint(alike) else set()
        example = (
            next((each for each in self._values(side, sources) if kind_of_value(each) in unfit), None)
            if unfit
            else None
        )
        return None if example is None else f"the {kind_of_value(example)} {show_value(example)}"

    def _key_among_records(self, test: Node, sources: _Sources, rule: Statement) -> Iterator[Finding]:
        """Report `v in banned` where `v` is a plain value, and `banned` is a table of several columns."""
        if not (isinstance(test, Compare) and test.operator in ("in", "not in") and rule.formula):
            return
        if isinstance(test.left, Var):
            slots = (slot for atom in atoms(rule.formula) for slot, arg in slots_of(atom) if arg == test.left)
            is_plain = any(map(self._usage.stored, slots))
        else:
            kinds = self._kinds(test.left, sources)
            is_plain = isinstance(test.left, Value) or bool(kinds and kinds.isdisjoint(_COLLECTIONS))
        held = {kind for path in _paths(test.right, sources) for kind in self._kinds_at((*path, _ANY_ENTRY))}
        tables = (each.data for each in self._values(test.right, sources) if isinstance(each, Record))
        is_list_of_names = all(isinstance(each, records.Table) and each.is_one_column for each in tables)
        if is_plain and held == {"record"} and not is_list_of_names:
            message = (
                f"This rule has {show(test)}, but {show(test.right)} holds records, and {show(test.left)} is not one."
            )
            collections = (each for each in self._values(test.right, sources) if isinstance(each, Record))
            items = (item for each in collections for _, item in records.entries(each))
            example = next(each for each in items if isinstance(each, Record))
            remedy = f"{search_advice(test.left, show(test.right), example, test.operator)}."
            yield Finding("type-clash", "problem", message, remedy, [rule])

    def _texts(self, test: Node, sources: _Sources, rule: Statement) -> Iterator[Finding]:
        """Report a text that a field is compared with, and that it never holds."""
        if not isinstance(test, Compare) or test.operator not in ("=", "!=", "in", "not in"):
            return
        for path, other in ((test.left, test.right), (test.right, test.left)):
            wanted = [each for each in (other.items if isinstance(other, SetOf) else (other,)) if type(each) is str]
            if not wanted or not self._kinds(path, sources):
                continue
            steps = (_ANY_ENTRY,) if path is test.right and test.operator.endswith("in") else ()
            values = (value for each in _paths(path, sources) for value in self._read((*each, *steps)))
            held = dict.fromkeys(each for each in values if type(each) is str)
            for text in (each for each in wanted if held and each not in held):
                near = [each for each in held if look_alike(text, each)] or [
                    each for _, each in typo_pairs([text], held)
                ]
                yield Finding(
                    "no-value",
                    problem_if(near),
                    f"No record has {show_value(text)} as {show(path)}.",
                    f"Write {show_value(near[0])}." if near else "Check the spelling, unless no record has it yet.",
                    [rule],
                )


def mistaken_paths(usage: KbUsage) -> Iterator[Finding]:
    """Report a table, field or text that the records lack, and a field of the wrong kind for its use."""
    reader = _Reader(usage)
    for rule in usage.in_time(usage.atoms):
        yield from {finding.message: finding for finding in reader.check(rule)}.values()
