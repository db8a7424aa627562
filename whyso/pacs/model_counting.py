"""Exact model counts of ground formulas, by decision diagrams, one connected component at a time."""

import operator
from collections.abc import Iterable, Iterator, Set
from functools import lru_cache
from typing import NamedTuple

from oxidd.bcdd import BCDDFunction, BCDDManager
from oxidd.util import DDMemoryError

from whyso.deadline import Deadline
from whyso.pacs.grounding import ALWAYS, NEVER, Connective, Ground, opposite

# Budgets are sizes, not seconds, so that a seed gives the same answer on every machine.
MAX_DIAGRAM_NODES = 1 << 16
MAX_COMPONENT_LITERALS = 2000

_OPERATORS = {"and": operator.and_, "or": operator.or_, "xor": operator.xor}


class Count(NamedTuple):
    models: int
    exact: bool
    """If not, `models` is an upper bound: a component past the budget counts as unconstrained."""


def count_models(formulas: Iterable[Ground], atom_count: int, fixed: Set[int], deadline: Deadline) -> Count:
    """Count the assignments to atoms 1 to `atom_count` that satisfy the formulas and the `fixed` literals.

    This is #σ in equation 11.
    """
    constraints = [part for formula in formulas for part in _conjuncts(_simplify(formula, fixed))]
    models, exact, unconstrained = 1, True, atom_count - len(fixed)
    for component in _components(constraints):
        deadline.check()
        # Numbered from 1, the same component is found in the cache for another constant or another path.
        numbers = {atom: index for index, atom in enumerate(_atoms_in_order(component), 1)}
        count = _count_component(_renumber(component, numbers), len(numbers))
        models, exact = models * count.models, exact and count.exact
        unconstrained -= len(numbers)
    return Count(models << unconstrained, exact)


def _simplify(node: Ground, fixed: Set[int]) -> Ground:
    """Substitute the fixed literals into a formula, and fold the constants away."""
    if isinstance(node, int):
        return ALWAYS if node in fixed else NEVER if -node in fixed else node
    inputs = [_simplify(each, fixed) for each in node.inputs]
    if node.operator == "xor":
        for one, other in (inputs, reversed(inputs)):
            if one in (ALWAYS, NEVER):
                return opposite(other) if one == ALWAYS else other
        return Connective("xor", tuple(inputs))
    neutral, absorbing = (ALWAYS, NEVER) if node.operator == "and" else (NEVER, ALWAYS)
    if absorbing in inputs:
        return absorbing
    kept = tuple(each for each in inputs if each != neutral)
    return kept[0] if len(kept) == 1 else Connective(node.operator, kept)


def _conjuncts(node: Ground) -> Iterator[Ground]:
    if isinstance(node, Connective) and node.operator == "and":
        for each in node.inputs:
            yield from _conjuncts(each)
    else:
        yield node


def _atoms_in_order(node: Ground) -> dict[int, None]:
    """Return the formula's atoms in order of first occurrence, as the keys of a dict."""
    if isinstance(node, int):
        return {abs(node): None}
    return {atom: None for each in node.inputs for atom in _atoms_in_order(each)}


def _components(constraints: list[Ground]) -> Iterator[Connective]:
    """Group constraints that share atoms, and yield each group as a conjunction.

    The order within a group is depth first, which keeps related atoms close together and so the diagram small.
    """
    atoms = [list(_atoms_in_order(constraint)) for constraint in constraints]
    users: dict[int, list[int]] = {}
    for index, own in enumerate(atoms):
        for atom in own:
            users.setdefault(atom, []).append(index)
    seen: set[int] = set()
    for start in range(len(constraints)):
        members, stack = [], [start]
        while stack:
            if (index := stack.pop()) not in seen:
                seen.add(index)
                members.append(constraints[index])
                # The atom with the fewest users is followed first: it is the most local one.
                for atom in sorted(atoms[index], key=lambda atom: -len(users.get(atom, ()))):
                    stack += reversed(users.pop(atom, ()))
        if members:
            yield Connective("and", tuple(members))


def _renumber(node: Ground, numbers: dict[int, int]) -> Ground:
    if isinstance(node, int):
        return numbers[node] if node > 0 else -numbers[-node]
    return Connective(node.operator, tuple(_renumber(each, numbers) for each in node.inputs))


@lru_cache(maxsize=1024)
def _count_component(component: Ground, atom_count: int) -> Count:
    """Count one component's models with a decision diagram. Past the size budget, return an upper bound."""
    bound = Count(1 << atom_count, exact=False)
    if _size(component) > MAX_COMPONENT_LITERALS:
        return bound
    manager = BCDDManager(MAX_DIAGRAM_NODES, MAX_DIAGRAM_NODES, 1)
    manager.add_vars(atom_count)
    try:
        return Count(_diagram(component, manager).sat_count(atom_count), exact=True)
    except DDMemoryError:
        return bound


def _diagram(node: Ground, manager: BCDDManager) -> BCDDFunction:
    """Build the binary decision diagram of a formula."""
    if isinstance(node, int):
        return manager.var(node - 1) if node > 0 else manager.not_var(-node - 1)
    combine = _OPERATORS[node.operator]
    diagram = manager.true() if node.operator == "and" else manager.false()
    for each in node.inputs:
        # Otherwise dead nodes would use up the budget before the library's own collector woke.
        if manager.num_inner_nodes() > MAX_DIAGRAM_NODES // 2:
            manager.gc()
        diagram = combine(diagram, _diagram(each, manager))
    return diagram


def _size(node: Ground) -> int:
    """Count the literals in a formula."""
    return 1 if isinstance(node, int) else sum(map(_size, node.inputs))
