"""Immutable first-order formulas, and plain functions over them.

A statement's formula is closed: the parser wraps implicit variables in a `Forall`.
Only a query has free variables, the `?x` whose bindings it asks for.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from datetime import date
from decimal import Decimal
from fractions import Fraction
from typing import Any, NamedTuple, TypeAlias, TypeVar, cast

# A name is a `str`. A number is a `Fraction` only when it has no finite decimal form. A time is a `datetime`.
Value: TypeAlias = str | Decimal | Fraction | date
Row: TypeAlias = tuple[Value, ...]
# A row in which None stands for any value.
Pattern: TypeAlias = tuple[Value | None, ...]


@dataclass(frozen=True, slots=True)
class Var:
    name: str


Term: TypeAlias = Value | Var


class Signature(NamedTuple):
    """A predicate with its arity and sign: the key of every index."""

    predicate: str
    arity: int
    positive: bool = True

    def opposite(self) -> Signature:
        return Signature(self.predicate, self.arity, not self.positive)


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
    """`body` cannot be derived. `A -> B unless C` is `A & Absent(C) -> B`."""

    body: Formula


@dataclass(frozen=True, slots=True)
class Compare:
    operator: str  # one of < <= = != >= >
    left: Expression
    right: Expression


@dataclass(frozen=True, slots=True)
class Arithmetic:
    operator: str  # one of + - * /
    left: Expression
    right: Expression


@dataclass(frozen=True, slots=True)
class Today:
    pass


@dataclass(frozen=True, slots=True)
class Aggregate:
    """`sum` or `count` of the first variable, over the distinct solutions for all of `variables`."""

    operator: str
    variables: tuple[Var, ...]
    body: Formula


Expression: TypeAlias = Term | Arithmetic | Today | Aggregate
Formula: TypeAlias = Atom | Truth | Not | And | Or | Implies | Iff | Xor | Forall | Exists | Absent | Compare
Node: TypeAlias = Formula | Expression
AnyNode = TypeVar("AnyNode", bound=Node)

TRUE, FALSE = Truth(True), Truth(False)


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
    """The facts that a closed formula states, if it is one or several joined by `&`. Else none."""
    literals = list(filter(None, map(as_literal, conjuncts(statement))))
    return literals if len(literals) == len(conjuncts(statement)) else []


def children(node: Node) -> tuple[Node, ...]:
    match node:
        case Atom():
            return node.args
        case And() | Or():
            return node.parts
        case Not() | Forall() | Exists() | Absent() | Aggregate():
            return (node.body,)
        case Implies() | Iff() | Xor() | Compare() | Arithmetic():
            return (node.left, node.right)
    return ()


def walk(node: Node) -> Iterator[Node]:
    """Every node, terms included, in reading order."""
    stack = [node]
    while stack:
        current = stack.pop()
        yield current
        stack.extend(reversed(children(current)))


def atoms(node: Node) -> Iterator[Atom]:
    return iter((node,)) if type(node) is Atom else (inner for inner in walk(node) if isinstance(inner, Atom))


def constants(node: Node) -> list[Value]:
    nodes = node.args if type(node) is Atom else walk(node)
    return list(dict.fromkeys([inner for inner in nodes if isinstance(inner, Value)]))


def free_variables(node: Node) -> list[Var]:
    """In order of first use."""
    if isinstance(node, Var):
        return [node]
    if type(node) is Atom:
        return list(dict.fromkeys([arg for arg in node.args if type(arg) is Var]))
    found = dict.fromkeys(variable for child in children(node) for variable in free_variables(child))
    if isinstance(node, Forall | Exists | Aggregate):
        return [variable for variable in found if variable not in node.variables]
    return list(found)


def rebuild(node: Node, change: Callable[[Any], Any]) -> Any:
    """The same node with `change` applied to each child."""
    match node:
        case Atom():
            return node.with_args(map(change, node.args))
        case And() | Or():
            return type(node)(tuple(map(change, node.parts)))
        case Not() | Absent():
            return type(node)(change(node.body))
        case Forall() | Exists():
            return type(node)(node.variables, change(node.body))
        case Aggregate():
            return Aggregate(node.operator, node.variables, change(node.body))
        case Implies() | Iff() | Xor():
            return type(node)(change(node.left), change(node.right))
        case Compare() | Arithmetic():
            return type(node)(node.operator, change(node.left), change(node.right))
    return node


def substitute(node: AnyNode, replacements: Mapping[Any, Term]) -> AnyNode:
    """Replace free variables, or constants, by the terms that they map to."""
    if isinstance(node, Var | Value):
        return cast(AnyNode, replacements.get(node, node))
    if isinstance(node, Forall | Exists | Aggregate):
        replacements = {old: new for old, new in replacements.items() if old not in node.variables}
    return cast(AnyNode, rebuild(node, lambda child: substitute(child, replacements)))


def values_in(instance: Formula, formula: Formula) -> dict[Var, Value] | None:
    """The values of the formula's free variables that make it this instance, if there are any."""
    variables = free_variables(formula)
    pairs = zip(walk(formula), walk(instance), strict=False)
    values = {own: found for own, found in pairs if isinstance(own, Var) and isinstance(found, Value)}
    return values if len(values) == len(variables) and substitute(formula, values) == instance else None
