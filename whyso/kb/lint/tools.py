"""Checks the rules on calls: for caps that a negative amount defeats, and against the tools' schemas.

Each expression is given the shapes that it may have: `args` has its tool's schema, `x in args.items` gives `x` that of
an item, and a derived predicate passes shapes from one rule to another. A path is reported only if none of its shapes
has it, so a variable that may also hold a table's record is never blamed.
"""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any

from rapidfuzz.process import extractOne

from whyso.kb.lint.findings import Finding
from whyso.kb.lint.schemas import Shape
from whyso.kb.lint.usage import KbUsage, Slot
from whyso.logic.formulas import (
    Aggregate,
    Applied,
    Arithmetic,
    Atom,
    Call,
    Compare,
    Expression,
    Field,
    Index,
    Node,
    SetOf,
    Signature,
    TableName,
    ValueOf,
    Var,
    children,
    is_term,
    walk,
)
from whyso.logic.printer import show, show_value
from whyso.logic.statements import EVERY_TOOL, ActionRule, Statement
from whyso.logic.tokens import plain_value
from whyso.logic.values import ORDERINGS
from whyso.storage import Json

_ANYTHING = Shape()
_EQUALITIES = ("=", "!=", "in", "not in")
_MOST_LISTED = 12


def against_schemas(usage: KbUsage, schemas: Mapping[str, Json]) -> Iterator[Finding]:
    """Yield each tool, argument or value that a rule names and the schemas lack, and each tool that no rule names."""
    rules = {each: each.content for each in usage.kb.statements if isinstance(each.content, ActionRule)}
    seen = set()
    for statement, rule in usage.in_time(rules.items()):
        for tool in rule.tools:
            if tool not in schemas and tool != EVERY_TOOL:
                yield Finding("unknown-tool", "problem", f"There is no tool {tool}.", _hint(tool, schemas), [statement])
        tools = list(schemas) if EVERY_TOOL in rule.tools else [tool for tool in rule.tools if tool in schemas]
        statements = _with_rules_behind(statement, usage)
        findings = list(_Flow(statements, tools, schemas).findings()) if tools else []
        # A rule that names several tools reads its own arguments from each of them, unless it tests with `has` first.
        if not findings and EVERY_TOOL not in rule.tools and len(tools) > 1 and not _tests_presence(statement):
            alone = [_Flow([statement], [tool], schemas).findings() for tool in tools]
            findings = [each for found in alone for each in found if each.kind == "unknown-argument"]
        for finding in findings:
            if (identity := (finding.message, finding.statements[0])) not in seen:
                seen.add(identity)
                yield finding
    named = {tool for rule in rules.values() for tool in rule.tools}
    is_permitted = any(rule.effect == "permit" and EVERY_TOOL in rule.tools for rule in rules.values())
    for tool in schemas:
        if tool not in named and is_permitted:
            message = f"No rule names the tool {tool}, so only the rules on * decide its calls."
            yield Finding("unnamed-tool", "note", message, "If it needs limits of its own, add a rule on it.")
        elif tool not in named:
            message = f"No rule names the tool {tool}, so every call to it is blocked."
            yield Finding("unnamed-tool", "problem", message, f"Add `permit call {tool}`, or `forbid call {tool}`.")


def negative_amounts(usage: KbUsage) -> Iterator[Finding]:
    """Report an argument that a cap adds to a `sum`, if no rule sets its least value. A negative one raises the cap."""
    rules = {each: each.content for each in usage.kb.statements if isinstance(each.content, ActionRule)}
    limited = {(tool, path) for rule in rules.values() for path in _limited_below(rule) for tool in rule.tools}
    for statement, rule in rules.items():
        additions = (each for each in walk(rule.condition) if isinstance(each, Arithmetic) and each.operator == "+")
        caps = (each for each in additions if any(isinstance(n, Aggregate) and n.operator == "sum" for n in walk(each)))
        for path in dict.fromkeys(node for cap in caps for node in walk(cap) if _is_an_argument(node)):
            is_added = any(isinstance(each, Arithmetic) and path in children(each) for each in walk(rule.condition))
            tools = [each for each in rule.tools if limited.isdisjoint([(each, path), (EVERY_TOOL, path)])]
            if is_added and tools:
                limited.update((each, path) for each in tools)
                message = f"This cap adds {show(path)}, and a call with a negative one would make room under it."
                remedy = f"Unless the tool refuses those, add: forbid call {', '.join(tools)} if {show(path)} < 0"
                yield Finding("negative-amount", "note", message, remedy, [statement])


def _is_an_argument(node: Node) -> bool:
    return isinstance(node, Field) and node.base == TableName("args")


def _limited_below(rule: ActionRule) -> Iterator[Node]:
    """Yield each expression for which the rule may set a least value, as `forbid ... if args.n < 0` does."""
    for test in (each for each in walk(rule.condition) if isinstance(each, Compare)):
        if test.operator in ORDERINGS:
            lesser, greater = (test.left, test.right) if "<" in test.operator else (test.right, test.left)
            yield greater if rule.effect == "permit" else lesser
        elif isinstance(test.right, SetOf):
            yield test.left


def _nodes(statement: Statement) -> list[Node]:
    content = statement.content
    formula = content.condition if isinstance(content, ActionRule) else statement.formula
    return [node for root in (formula, *statement.because) if root is not None for node in walk(root)]


def _tests_presence(statement: Statement) -> bool:
    tested = (node.args[0] for node in _nodes(statement) if isinstance(node, Call) and node.name == "has")
    return any(show(path).startswith("args") for path in tested)


def _uses(nodes: Iterable[Node]) -> Iterator[tuple[Signature, Sequence[Expression]]]:
    for node in nodes:
        if isinstance(node, Atom | Applied | ValueOf):
            yield (node if isinstance(node, Atom) else node.atom).signature(), node.args


def _with_rules_behind(statement: Statement, usage: KbUsage) -> list[Statement]:
    """Return the statement, and every rule that concludes a predicate on which it depends."""
    found = [statement]
    for each in found:
        for signature, _ in _uses(_nodes(each)):
            for rule in usage.mentions.get(signature, ()):
                concluded = (own.atom for clause in usage.clauses[rule] for own in clause.literals if own.concluded)
                if rule not in found and any(atom.signature() == signature for atom in concluded):
                    found.append(rule)
    return found


class _Flow:
    """The shapes of the variables in some rules, when `args` are those of one of `tools`."""

    def __init__(self, statements: list[Statement], tools: list[str], schemas: Mapping[str, Json]) -> None:
        self._nodes = {statement: _nodes(statement) for statement in statements}
        self._tools, self._first = tools, statements[0]
        self._args = {tool: Shape(schema, schema) for tool, schema in schemas.items()}
        fields = {"name": {"enum": list(schemas)}, "args": {}, "result": {}, "ok": {"type": "boolean"}}
        self._call = Shape({"type": "object", "properties": fields})
        self._history = Shape({"type": "array", "items": self._call.schema})
        self._shapes: dict[tuple[Statement, Var] | Slot, list[Shape]] = defaultdict(list)
        while any([self._spread(statement) for statement in statements]):  # noqa: C419 (every rule must run)
            pass

    def findings(self) -> Iterator[Finding]:
        for statement, nodes in self._nodes.items():
            cited = list(dict.fromkeys([statement, self._first]))
            for node in nodes:
                if isinstance(node, Field | Index):
                    if (bases := self._of(node.base, statement)) and not self._of(node, statement):
                        yield self._unknown_path(node, bases, statement, cited)
                elif isinstance(node, Compare) and node.operator in _EQUALITIES:
                    for path, values in _compared_with_values(node):
                        yield from self._unknown_values(path, values, statement, cited)

    def _unknown_path(
        self, path: Field | Index, bases: list[Shape], statement: Statement, cited: list[Statement]
    ) -> Finding:
        fields = [name for shape in bases for name in shape.fields()]
        remedy = _hint(_name_in(path) or "", fields) if fields else f"{show(path.base)} has no such field. Correct it."
        reads_history = any(
            self._call in self._of(each, statement) for each in walk(path.base) if isinstance(each, Var | Index)
        )
        calls = "the earlier calls that this rule reads" if reads_history else f"a call to {' or '.join(self._tools)}"
        return Finding("unknown-argument", "problem", f"There is no {show(path)} in {calls}.", remedy, cited)

    def _unknown_values(
        self, path: Expression, values: list[Any], statement: Statement, cited: list[Statement]
    ) -> Iterator[Finding]:
        listed = [shape.choices() for shape in self._of(path, statement)]
        if not listed or None in listed:
            return
        choices = [each for some in listed for each in some or () if isinstance(each, str | int | float)]
        allowed = [str(each).lower() if isinstance(each, bool) else str(each) for each in choices]
        for value in values:
            if value in map(plain_value, allowed) or show_value(value) in allowed:
                continue
            if isinstance(path, Field) and self._call in self._of(path.base, statement):
                yield Finding(
                    "unknown-tool", "problem", f"There is no tool {value}.", _hint(str(value), allowed), cited
                )
            else:
                message = f"{show(path)} is never {show_value(value)}."
                yield Finding("unknown-value", "problem", message, _hint(str(value), allowed), cited)

    def _spread(self, statement: Statement) -> bool:
        """Pass shapes to the statement's variables and predicates, and return whether any was new."""
        grew, bound = False, set()

        def add(holder: tuple[Statement, Var] | Slot, shapes: list[Shape]) -> None:
            nonlocal grew
            for shape in shapes:
                if shape not in self._shapes[holder]:
                    self._shapes[holder].append(shape)
                    grew = True

        for node in self._nodes[statement]:
            if isinstance(node, Compare) and node.operator in ("=", "in"):
                sides = [(node.left, node.right), (node.right, node.left)][: 2 if node.operator == "=" else 1]
                for variable, source in sides:
                    if isinstance(variable, Var) and _may_be_a_record(source):
                        shapes = self._of(source, statement)
                        add((statement, variable), shapes if node.operator == "=" else _entries(shapes, None))
                        if node.operator == "in" or not isinstance(source, Var):
                            bound.add(variable)
        for signature, arguments in _uses(self._nodes[statement]):
            for place, argument in enumerate(arguments):
                slot = Slot(signature, place)
                if isinstance(argument, Var) and argument not in bound:
                    add((statement, argument), self._shapes[slot])
                if _may_be_a_record(argument):
                    add(slot, self._of(argument, statement))
        return grew

    def _of(self, node: Expression, statement: Statement) -> list[Shape]:
        if isinstance(node, Var):
            return list(self._shapes[statement, node])
        if isinstance(node, TableName) and node.name in ("args", "history"):
            return [self._history] if node.name == "history" else [self._args[tool] for tool in self._tools]
        if not isinstance(node, Field | Index):
            return [_ANYTHING]
        bases = self._of(node.base, statement)
        if _name_in(node) == "args" and bases == [self._call]:
            return [self._args.get(tool, _ANYTHING) for tool in self._names_of(node.base, statement) or self._args]
        return _entries(bases, _name_in(node))

    def _names_of(self, call: Expression, statement: Statement) -> list[Any]:
        """Return the tools that the statement says an earlier call may be of, as in `c.name = refund`."""
        tests = [node for node in self._nodes[statement] if isinstance(node, Compare) and node.operator in ("=", "in")]
        compared = [pair for test in tests for pair in _compared_with_values(test)]
        return [name for path, names in compared if path == Field(call, "name") for name in names]


def _may_be_a_record(node: Expression) -> bool:
    return isinstance(node, Var | TableName | Field | Index | Call | ValueOf)


def _entries(shapes: list[Shape], name: str | None) -> list[Shape]:
    return [entry for shape in shapes for entry in shape.entries(name)]


def _name_in(path: Field | Index) -> str | None:
    """Return the field that a path's last step names. A position or a computed key names none."""
    if isinstance(path, Field):
        return path.name
    return path.key if isinstance(path.key, str) else None


def _compared_with_values(test: Compare) -> Iterator[tuple[Expression, list[Any]]]:
    for path, other in ((test.left, test.right), (test.right, test.left)):
        items = other.items if isinstance(other, SetOf) else (other,)
        if values := [item for item in items if is_term(item) and not isinstance(item, Var)]:
            yield path, values


def _hint(wrong: str, known: Iterable[str]) -> str:
    names = list(dict.fromkeys(known))
    if nearest := extractOne(wrong, names, processor=str.casefold, score_cutoff=75):
        return f"Did you mean {nearest[0]}?"
    return f"Choose from: {', '.join(names[:_MOST_LISTED])}{', ...' * (len(names) > _MOST_LISTED)}."
