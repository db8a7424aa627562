"""First-order formulas as propositional ones, over a problem's constants and witnesses.

Expanding quantifiers over the named constants alone would prove `forall x. p(x)` from `p(Ann)`. So a
quantifier that may be existential gets a Henkin witness: an example if there is one, anything if not.
Every first-order model then satisfies the grounding too, and whatever the grounding decides does follow.
"""

from __future__ import annotations

from collections.abc import Hashable, Iterable, Sequence
from dataclasses import dataclass
from itertools import product
from typing import Literal, NamedTuple, TypeAlias

from whyso.errors import LimitError
from whyso.logic import formulas as f
from whyso.logic.formulas import Formula

MAX_GROUND_NODES = 30_000
MAX_WITNESSES = 8
# A witness under a universal calls for another one in each round, without end.
WITNESS_ROUNDS = 2


class Connective(NamedTuple):
    operator: Literal["and", "or", "xor"]
    inputs: tuple[Ground, ...]


# An integer is a literal, as in DIMACS.
Ground: TypeAlias = int | Connective
ALWAYS, NEVER = Connective("and", ()), Connective("or", ())

Binding: TypeAlias = dict[f.Var, Hashable]


@dataclass(frozen=True)
class Grounding:
    statements: tuple[Ground, ...]
    query: Ground
    atoms: dict[tuple[Hashable, ...], int]
    """The number of each atom, from 1. A predicate's atom is a tuple of its name and arguments."""
    complete: bool
    """False when quantifiers range over only the first constants, to stay within `MAX_GROUND_NODES`."""


def ground(statements: Sequence[Formula], query: Formula) -> Grounding:
    """Expand the statements and query into propositional formulas over their constants and witnesses.

    The query is grounded so that it may be asserted or denied. The statements are only asserted.
    """
    # Thoughts come last among the statements. Theirs and the query's are the constants to keep.
    everything = [query, *reversed(statements)]
    names = list(dict.fromkeys(name for formula in everything for name in f.constants(formula)))
    room = _largest_domain(everything, len(names) + MAX_WITNESSES)
    witnesses: list[Hashable] = []
    grounder = _Grounder([])
    for _ in range(WITNESS_ROUNDS + 1):
        # The first round has an empty domain, and so finds the witnesses that depend on nothing.
        grounder.run(statements, query)
        witnesses = list(dict.fromkeys([*witnesses, *grounder.witnesses]))[:MAX_WITNESSES]
        domain = [*witnesses, *names] if len(names) > room - len(witnesses) else [*names, *witnesses]
        domain = domain[:room] or [_Witness(None, None, ())]
        if domain == grounder.domain:
            break
        grounder = _Grounder(domain)
    grounded, grounded_query = grounder.run(statements, query)
    return Grounding(grounded, grounded_query, grounder.atoms, len(names) + len(witnesses) <= room)


def opposite(node: Ground) -> Ground:
    """Negate a ground formula, pushing the negation down to its literals."""
    if isinstance(node, int):
        return -node
    if node.operator == "xor":
        return Connective("xor", (opposite(node.inputs[0]), node.inputs[1]))
    return Connective("or" if node.operator == "and" else "and", tuple(map(opposite, node.inputs)))


def _largest_domain(formulas: Sequence[Formula], wanted: int) -> int:
    """Return a domain size, at most `wanted`, at which the formulas ground within `MAX_GROUND_NODES`."""
    size = wanted
    while sum(_ground_size(formula, size) for formula in formulas) > MAX_GROUND_NODES:
        if size == 1:
            raise LimitError(
                f"These statements ground to over {MAX_GROUND_NODES:,} terms even for a single constant. "
                "Give fewer statements, or nest fewer quantifiers."
            )
        size = size * 7 // 8
    return size


def _ground_size(node: f.Node, domain_size: int) -> int:
    """Estimate the number of nodes in a formula's grounding over a domain of this size."""
    if isinstance(node, f.Atom):
        return 1
    copies: int = 1 + domain_size ** len(node.variables) if isinstance(node, f.Forall | f.Exists) else 1
    return 1 + copies * sum(_ground_size(child, domain_size) for child in f.children(node))


class _Witness(NamedTuple):
    """A new constant for one variable of a quantifier, given the values of the quantifier's free variables."""

    quantifier: Formula | None
    variable: f.Var | None
    depends_on: tuple[Hashable, ...]


class _Grounder:
    """Grounds formulas over one fixed domain, numbering the atoms and collecting the witnesses that they call for."""

    def __init__(self, domain: list[Hashable]) -> None:
        self.domain = domain
        self.atoms: dict[tuple[Hashable, ...], int] = {}
        self.witnesses: dict[Hashable, None] = {}
        self._result: tuple[tuple[Ground, ...], Ground] | None = None

    def run(self, statements: Iterable[Formula], query: Formula) -> tuple[tuple[Ground, ...], Ground]:
        """Return the ground statements and query. They are computed once."""
        if self._result is None:
            # The query goes first, so that its witnesses are among those kept, and its atoms are numbered
            # alike on every path. Equal numbers let the counter reuse a parent's components.
            grounded_query = self._ground(query, {}, None)
            self._result = tuple(self._ground(each, {}, True) for each in statements), grounded_query
        return self._result

    def _ground(self, node: Formula, binding: Binding, asserted: bool | None) -> Ground:
        """Ground one node. `asserted` is its polarity, which is None where it may be taken as true or as false."""
        denied = None if asserted is None else not asserted
        match node:
            case f.Atom():
                args = (binding[arg] if isinstance(arg, f.Var) else arg for arg in node.args)
                return self._number((node.predicate, *args))
            case f.Truth():
                return ALWAYS if node.value else NEVER
            case f.Not():
                return opposite(self._ground(node.body, binding, denied))
            case f.And() | f.Or():
                parts = tuple(self._ground(part, binding, asserted) for part in node.parts)
                return Connective("and" if isinstance(node, f.And) else "or", parts)
            case f.Implies():
                condition = self._ground(node.left, binding, denied)
                return Connective("or", (opposite(condition), self._ground(node.right, binding, asserted)))
            case f.Iff() | f.Xor():
                left, right = self._ground(node.left, binding, None), self._ground(node.right, binding, None)
                return Connective("xor", (opposite(left) if isinstance(node, f.Iff) else left, right))
            case f.Forall() | f.Exists():
                return self._quantifier(node, binding, asserted)
        # A comparison or an `unless` is an atom of unknown truth, which can hide a conclusion but add none.
        return self._number((node, _values(node, binding)))

    def _quantifier(self, node: f.Forall | f.Exists, binding: Binding, asserted: bool | None) -> Ground:
        """Expand a quantifier: over the domain if it acts as a universal, with a witness if as an existential."""
        universal = isinstance(node, f.Forall)
        rows: list[tuple[Hashable, ...]] = []
        if asserted in (universal, None):
            rows += product(self.domain, repeat=len(node.variables))
        if asserted != universal:
            witnesses = tuple(_Witness(node, each, _values(node, binding)) for each in node.variables)
            self.witnesses.update(dict.fromkeys(witnesses))
            rows.append(witnesses)
        bindings = (binding | dict(zip(node.variables, row, strict=True)) for row in dict.fromkeys(rows))
        instances = tuple(self._ground(node.body, inner, asserted) for inner in bindings)
        return Connective("and" if universal else "or", instances)

    def _number(self, atom: tuple[Hashable, ...]) -> int:
        """Return the atom's number, giving it the next one if it is new."""
        return self.atoms.setdefault(atom, len(self.atoms) + 1)


def _values(node: Formula, binding: Binding) -> tuple[Hashable, ...]:
    """Return the values that the binding gives to the node's free variables."""
    return tuple(binding[variable] for variable in f.free_variables(node))
