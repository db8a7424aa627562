"""Finds the predicates between which a rule is probably missing, so that the prompt can point the model at them."""

from collections.abc import Callable, Iterator, Sequence
from itertools import combinations, islice, product

from whyso.deadline import Deadline
from whyso.errors import LimitError
from whyso.logic import formulas as f
from whyso.logic.formulas import Atom, Formula
from whyso.pacs.grounding import Ground, ground
from whyso.pacs.scoring import GroundProblem

MAX_PAIRS_TRIED = 100
MAX_PAIRS_SHOWN = 10
# Each try grounds the whole problem again, so a large problem gets fewer.
MAX_TERMS_GROUNDED = 300_000

Pair = tuple[Atom, Atom]
# Equivalence comes first because it finds most pairs: a one-way rule adds one only where its converse would conflict.
_LINKS: tuple[Callable[[Atom, Atom], Formula], ...] = (
    f.Iff,
    f.Implies,
    lambda a, b: f.Implies(b, a),
    lambda a, b: f.Implies(a, f.Not(b)),
)


def loose_ends(statements: Sequence[Formula], query: Formula) -> list[Atom]:
    """Return atoms whose predicate occurs with one sign only: concluded and never used, or needed and never concluded.

    No resolution step can pass through such a predicate, so a missing link is likely to mention it.
    """
    signed = [pair for statement in statements for pair in _signed_atoms(statement, True)]
    signatures = {atom.signature(sign) for atom, sign in signed}
    stated = {atom.predicate for atom, _ in signed}
    asked = {atom.predicate for atom in f.atoms(query)}
    one_sided = [atom for atom, sign in signed if atom.signature(not sign) not in signatures]
    unstated = [atom for atom in f.atoms(query) if atom.predicate not in stated]
    return [atom for atom in one_sided if atom.predicate not in asked] + unstated


def settling_pairs(statements: Sequence[Formula], query: Formula, deadline: Deadline) -> list[Pair]:
    """Return pairs of predicates such that one rule between the two would decide the query, either way.

    Two that share a rule are left out, because its author has said how they are related.
    """
    terms = {atom.signature(): _general(atom) for formula in (*statements, query) for atom in f.atoms(formula)}
    rules = [{atom.predicate for atom in f.atoms(each)} for each in statements if not is_fact(each)]
    near, ends = _connected(query, rules), {atom.predicate for atom in loose_ends(statements, query)}
    pairs = [
        (a, b)
        for a, b in combinations(terms.values(), 2)
        if a.args and a.args == b.args and (a.predicate in near or b.predicate in near)
    ]
    pairs.sort(key=lambda pair: -sum(atom.predicate in ends for atom in pair))
    apart = ((a, b) for a, b in pairs if not any(a.predicate in rule and b.predicate in rule for rule in rules))
    tries = MAX_TERMS_GROUNDED // (1 + sum(map(_size, ground(statements, query).statements)))
    found: list[Pair] = []
    for link, pair in islice(product(_LINKS, islice(apart, MAX_PAIRS_TRIED)), tries):
        if len(found) < MAX_PAIRS_SHOWN and pair not in found and _settles(link(*pair), statements, query, deadline):
            found.append(pair)
    return found


def _connected(query: Formula, rules: Sequence[set[str]]) -> set[str]:
    """Return the predicates that rules join to the query. A link between two others cannot bear on it."""
    near = {atom.predicate for atom in f.atoms(query)}
    while touching := [rule for rule in rules if rule & near and rule - near]:
        near = near.union(*touching)
    return near


def _size(node: Ground) -> int:
    """Count the nodes of a ground formula."""
    return 1 if isinstance(node, int) else 1 + sum(map(_size, node.inputs))


def _general(atom: Atom) -> Atom:
    """Replace an atom's arguments with the variables x, y, z and so on."""
    return atom.with_args(map(f.Var, "xyzuvw"[: len(atom.args)]))


def is_fact(formula: Formula) -> bool:
    """Whether the formula is a literal or a conjunction of literals."""
    return all(map(f.as_literal, f.conjuncts(formula)))


def _settles(link: Formula, statements: Sequence[Formula], query: Formula, deadline: Deadline) -> bool:
    """Whether adding the link keeps the statements consistent and decides the query."""
    variables = tuple(f.free_variables(link))
    try:
        grounded = GroundProblem([*statements, f.Forall(variables, link) if variables else link], query, deadline)
    except LimitError:
        return False
    return not grounded.is_contradictory() and grounded.decision() is not None


def _signed_atoms(formula: f.Node, sign: bool) -> Iterator[tuple[Atom, bool]]:
    """Yield each atom with its polarity. One under `<->` or `xor` has both."""
    if isinstance(formula, Atom):
        yield formula, sign
        return
    for index, child in enumerate(f.children(formula)):
        if isinstance(formula, f.Iff | f.Xor):
            yield from ((atom, either) for atom in f.atoms(child) for either in (True, False))
        else:
            flips = isinstance(formula, f.Not) or (isinstance(formula, f.Implies) and index == 0)
            yield from _signed_atoms(child, sign != flips)
