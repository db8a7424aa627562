"""Immutable first-order formulas with expressions, and plain functions over them.

A statement's formula is closed: the parser wraps implicit variables in a `Forall`.
Only a query has free variables, the `?x` whose bindings it asks for.
"""

from __future__ import annotations

import threading
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from datetime import date
from decimal import Decimal
from fractions import Fraction
from typing import Any, ClassVar, NamedTuple, TypeAlias, TypeVar, cast
from weakref import WeakValueDictionary


@dataclass(frozen=True, slots=True)
class Duration:
    """A length of time. Months and days follow the calendar, and seconds the clock."""

    months: int = 0
    days: int = 0
    seconds: Fraction = Fraction(0)


class Record:
    """A table, or a map or list within one. Its path identifies it, so two equal items of a list are two things.

    The path starts with the table's name and goes on with the keys. `is_item` is true in a list or a table.
    """

    __slots__ = ("data", "is_item", "path")

    def __init__(self, data: Any, path: tuple[Any, ...], is_item: bool = False) -> None:
        self.data, self.path, self.is_item = data, path, is_item

    def __eq__(self, other: object) -> bool:
        return type(other) is Record and other.path == self.path

    def __hash__(self) -> int:
        return hash(self.path)

    def __repr__(self) -> str:
        return f"Record{self.path}"


class YesNo(str):
    """The value of a yes/no field. It is the name `true` or `false`, and also equals `yes` or `no`."""

    __slots__ = ()


YES, NO = YesNo("true"), YesNo("false")

# A name is a `str`. A number is a `Fraction` only when it has no finite decimal form. A time is a `datetime`.
Value: TypeAlias = str | Decimal | date | Record | Duration | Fraction
Row: TypeAlias = tuple[Value, ...]
# A row in which None stands for any value.
Pattern: TypeAlias = tuple[Value | None, ...]


class Var:
    """A variable. There is one object for each name, so that looking up its value costs no comparison."""

    __slots__ = ("__weakref__", "name")
    name: str
    _by_name: ClassVar[WeakValueDictionary[str, Var]] = WeakValueDictionary()
    _lock = threading.Lock()

    def __new__(cls, name: str) -> Var:
        with cls._lock:
            if (variable := cls._by_name.get(name)) is None:
                variable = cls._by_name[name] = object.__new__(cls)
                variable.name = name
            return variable

    def __reduce__(self) -> tuple[type[Var], tuple[str]]:
        return Var, (self.name,)

    def __repr__(self) -> str:
        return f"Var({self.name!r})"


Term: TypeAlias = Var | Value


class Signature(NamedTuple):
    """A predicate with its arity and sign: the key of every index."""

    predicate: str
    arity: int
    positive: bool = True

    def opposite(self) -> Signature:
        return Signature(self.predicate, self.arity, not self.positive)

    def unsigned(self) -> Signature:
        return self if self.positive else Signature(self.predicate, self.arity)


@dataclass(frozen=True, slots=True)
class Atom:
    """`predicate` is the canonical form. Build one from a user's spelling with `names.atom`."""

    predicate: str
    args: tuple[Term, ...] = ()
    spelling: str = field(default="", compare=False)
    # Written after `where`. It means the same as any other condition.
    is_type: bool = field(default=False, compare=False)

    def with_args(self, args: Iterable[Term]) -> Atom:
        return Atom(self.predicate, tuple(args), self.spelling, self.is_type)

    def signature(self, positive: bool = True) -> Signature:
        return Signature(self.predicate, len(self.args), positive)


@dataclass(frozen=True, slots=True)
class Applied:
    """A predicate with an argument to compute, as in `large(o.id)`. `atom` only names the predicate."""

    atom: Atom
    args: tuple[Expression, ...]


@dataclass(frozen=True, slots=True)
class Truth:
    value: bool


@dataclass(frozen=True, slots=True)
class Not:
    body: Formula


@dataclass(frozen=True, slots=True)
class And:
    parts: tuple[Formula, ...]


@dataclass(frozen=True, slots=True)
class Or:
    parts: tuple[Formula, ...]


@dataclass(frozen=True, slots=True)
class Implies:
    left: Formula
    right: Formula


@dataclass(frozen=True, slots=True)
class Iff:
    left: Formula
    right: Formula


@dataclass(frozen=True, slots=True)
class Xor:
    left: Formula
    right: Formula


@dataclass(frozen=True, slots=True)
class Forall:
    variables: tuple[Var, ...]
    body: Formula


@dataclass(frozen=True, slots=True)
class Exists:
    variables: tuple[Var, ...]
    body: Formula


@dataclass(frozen=True, slots=True)
class Absent:
    """Negation as failure: `body` cannot be derived. `A -> B unless C` is `A & Absent(C) -> B`.

    A `default` sets `besides_defaults`, which means that no fact and no rule other than a default derives the body.
    """

    body: Formula
    besides_defaults: bool = False


@dataclass(frozen=True, slots=True)
class Compare:
    """A test of two values. `values.OPPOSITE` lists the operators. A yes/no field as a condition `is` YES."""

    operator: str
    left: Expression
    right: Expression


@dataclass(frozen=True, slots=True)
class Arithmetic:
    operator: str  # one of + - * /
    left: Expression
    right: Expression


@dataclass(frozen=True, slots=True)
class Misplaced:
    """A bare name where a number belongs. It has no value, so a question that depends on it gets this error."""

    name: str
    problem: str


@dataclass(frozen=True, slots=True)
class Today:
    pass


@dataclass(frozen=True, slots=True)
class Aggregate:
    """An aggregate ("total") of `term`, over the distinct solutions of `body` for the local `variables`."""

    operator: str  # sum, count, min, max or avg
    variables: tuple[Var, ...]
    body: Formula
    term: Expression


@dataclass(frozen=True, slots=True)
class TableName:
    """A collection of records, or `args`, `context` or `history`. `name` is the canonical form."""

    name: str
    spelling: str = field(default="", compare=False)


@dataclass(frozen=True, slots=True)
class Field:
    base: Expression
    name: str


@dataclass(frozen=True, slots=True)
class Index:
    base: Expression
    key: Expression


@dataclass(frozen=True, slots=True)
class SetOf:
    items: tuple[Expression, ...]


@dataclass(frozen=True, slots=True)
class Call:
    """A function, or a unit of time as in `24 hours`. The KB turns one that names its predicate into `ValueOf`.

    `mark` is `unit` for a unit, `@` if the author asked for the built-in, and `"` if for the predicate.
    """

    name: str
    args: tuple[Expression, ...]
    mark: str = field(default="", compare=False)


@dataclass(frozen=True, slots=True)
class ValueOf:
    """`fee(b)` as a term: the last argument of the `unique` predicate that `atom` names."""

    atom: Atom
    args: tuple[Expression, ...]


@dataclass(frozen=True, slots=True)
class Rival:
    """The last argument of a fact that `unique` is about to refute.

    It evaluates to that argument. It carries the whole atom so that the comparison can first check that doubtful data
    could not make the fact true.
    """

    atom: Atom


Expression: TypeAlias = (
    Arithmetic | Today | Misplaced | Aggregate | TableName | Field | Index | SetOf | Call | ValueOf | Rival | Term
)
Formula: TypeAlias = Atom | Applied | Truth | Not | And | Or | Implies | Iff | Xor | Forall | Exists | Absent | Compare
Node: TypeAlias = Formula | Expression
AnyNode = TypeVar("AnyNode", bound=Node)

TRUE, FALSE = Truth(True), Truth(False)
_BINDERS = (Forall, Exists, Aggregate)


def negate(formula: Formula) -> Formula:
    return formula.body if isinstance(formula, Not) else Not(formula)


def conjoin(parts: Iterable[Formula]) -> Formula:
    flat = tuple(inner for part in parts for inner in conjuncts(part))
    return flat[0] if len(flat) == 1 else And(flat) if flat else TRUE


def disjoin(parts: Iterable[Formula]) -> Formula:
    flat = tuple(parts)
    return flat[0] if len(flat) == 1 else Or(flat) if flat else FALSE


def conjuncts(formula: Formula) -> tuple[Formula, ...]:
    return formula.parts if isinstance(formula, And) else (formula,)


def as_literal(formula: Formula) -> tuple[Atom, bool] | None:
    """The atom and its sign, if the formula is an atom or a negated one."""
    if isinstance(formula, Atom):
        return formula, True
    if isinstance(formula, Not) and isinstance(formula.body, Atom):
        return formula.body, False
    return None


def ground_literals(statement: Formula) -> list[tuple[Atom, bool]]:
    """Return the literals of a closed formula that is a fact or a conjunction of facts, and [] for any other."""
    literals = list(filter(None, map(as_literal, conjuncts(statement))))
    return literals if len(literals) == len(conjuncts(statement)) else []


def is_term(node: Node) -> bool:
    """Whether the node is a variable or a value, with nothing to compute."""
    return type(node) not in _SHAPES


def applied(predicate: Atom, args: Iterable[Expression]) -> Atom | Applied:
    """The predicate with these arguments: an `Atom` if none needs computing."""
    given: tuple[Any, ...] = tuple(args)
    if all(map(is_term, given)):
        return predicate.with_args(given)
    return Applied(predicate.with_args(Var("_") for _ in given), given)


class _Shape(NamedTuple):
    """How to take one kind of node apart, and how to build it again with a function applied to each child."""

    children: Callable[[Any], tuple[Any, ...]]
    rebuild: Callable[[Any, Callable[[Any], Any]], Any]


_LEAF = _Shape(lambda _: (), lambda node, _: node)
_PARTS = _Shape(lambda node: node.parts, lambda node, f: type(node)(tuple(map(f, node.parts))))
_QUANTIFIED = _Shape(lambda node: (node.body,), lambda node, f: type(node)(node.variables, f(node.body)))
_PAIR = _Shape(lambda node: (node.left, node.right), lambda node, f: type(node)(f(node.left), f(node.right)))
_OPERATION = _Shape(_PAIR.children, lambda node, f: type(node)(node.operator, f(node.left), f(node.right)))
_SHAPES: dict[type, _Shape] = {
    **dict.fromkeys((Truth, Today, Misplaced, TableName), _LEAF),
    **dict.fromkeys((And, Or), _PARTS),
    **dict.fromkeys((Forall, Exists), _QUANTIFIED),
    **dict.fromkeys((Implies, Iff, Xor), _PAIR),
    **dict.fromkeys((Compare, Arithmetic), _OPERATION),
    Atom: _Shape(lambda node: node.args, lambda node, f: node.with_args(map(f, node.args))),
    Applied: _Shape(lambda node: node.args, lambda node, f: applied(node.atom, map(f, node.args))),
    Not: _Shape(lambda node: (node.body,), lambda node, f: Not(f(node.body))),
    Absent: _Shape(lambda node: (node.body,), lambda node, f: Absent(f(node.body), node.besides_defaults)),
    Aggregate: _Shape(
        lambda node: (node.term, node.body),
        lambda node, f: Aggregate(node.operator, node.variables, f(node.body), f(node.term)),
    ),
    Field: _Shape(lambda node: (node.base,), lambda node, f: Field(f(node.base), node.name)),
    Index: _Shape(lambda node: (node.base, node.key), lambda node, f: Index(f(node.base), f(node.key))),
    SetOf: _Shape(lambda node: node.items, lambda node, f: SetOf(tuple(map(f, node.items)))),
    Call: _Shape(lambda node: node.args, lambda node, f: Call(node.name, tuple(map(f, node.args)), node.mark)),
    ValueOf: _Shape(lambda node: node.args, lambda node, f: ValueOf(node.atom, tuple(map(f, node.args)))),
    Rival: _Shape(lambda node: (node.atom,), lambda node, f: Rival(f(node.atom))),
}


def shaped_like(kind: type, model: type) -> None:
    """Register a parser-only node type, so that `children` and `rebuild` treat it like `model`."""
    _SHAPES[kind] = _SHAPES[model]


def children(node: Node) -> tuple[Node, ...]:
    shape = _SHAPES.get(type(node))
    return shape.children(node) if shape else ()


def rebuild(node: Node, change: Callable[[Any], Any]) -> Any:
    """The same node with `change` applied to each child."""
    shape = _SHAPES.get(type(node))
    return shape.rebuild(node, change) if shape else node


def walk(node: Node) -> Iterator[Node]:
    """Every node, terms included, in reading order."""
    stack = [node]
    while stack:
        current = stack.pop()
        yield current
        if shape := _SHAPES.get(type(current)):
            stack.extend(reversed(shape.children(current)))


def atoms(node: Node) -> Iterator[Atom]:
    """Each use of a predicate. Where its arguments are computed, the atom has a variable in their place."""
    for inner in (node,) if type(node) is Atom else walk(node):
        if type(inner) is Atom:
            yield inner
        elif type(inner) is Applied or type(inner) is ValueOf:
            written = (cast(Term, arg) if is_term(arg) else Var("_") for arg in inner.args)
            yield inner.atom.with_args((*written, *inner.atom.args[len(inner.args) :]))


def constants(node: Node) -> list[Value]:
    """List the distinct values that occur in the node."""
    nodes: Iterable[Any] = node.args if type(node) is Atom else walk(node)
    return list(dict.fromkeys([each for each in nodes if type(each) not in _SHAPES and type(each) is not Var]))


def free_variables(node: Node) -> list[Var]:
    """List the variables that no quantifier or aggregate binds, in order of first use."""
    if type(node) is Var:
        return [node]
    if type(node) is Atom:
        return list(dict.fromkeys([arg for arg in node.args if type(arg) is Var]))
    found = dict.fromkeys([variable for child in children(node) for variable in free_variables(child)])
    if isinstance(node, _BINDERS):
        return [variable for variable in found if variable not in node.variables]
    return list(found)


def substitute(node: AnyNode, replacements: Mapping[Any, Any]) -> AnyNode:
    """Replace free variables, or constants, by the terms that they map to."""

    def change(inner: Any) -> Any:
        if (shape := _SHAPES.get(type(inner))) is None:
            return replacements.get(inner, inner)
        if type(inner) in _BINDERS and not replacements.keys().isdisjoint(inner.variables):
            return substitute(inner, {old: new for old, new in replacements.items() if old not in inner.variables})
        return shape.rebuild(inner, change)

    return cast(AnyNode, change(node))


def values_in(instance: Formula, formula: Formula) -> dict[Var, Value] | None:
    """Match the formula against a ground instance. Return the substitution, or None if it is no instance."""
    variables = free_variables(formula)
    pairs = zip(walk(formula), walk(instance), strict=False)
    values = {own: found for own, found in pairs if isinstance(own, Var) and isinstance(found, Value)}
    return values if len(values) == len(variables) and substitute(formula, values) == instance else None
