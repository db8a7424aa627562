"""What is still open on a path: the rules between two terms that the solver could use next.

From `tabby(Sam)`, `cat(x) -> mammal(x)` and the query `furry(Sam)`, the small step is `tabby(x) -> cat(x)`, which lets
a stated rule apply. The leaps `tabby(x) -> furry(x)` and `tabby(x) -> ~furry(x)` would settle the query by themselves.
"""

from collections.abc import Container, Hashable, Iterator, Sequence
from itertools import islice, product
from typing import NamedTuple

from whyso.deadline import Deadline
from whyso.errors import LimitError
from whyso.logic import formulas as f
from whyso.logic.formulas import Atom, Formula, Signature
from whyso.logic.printer import show
from whyso.pacs.scoring import GroundProblem

MAX_LINKS_TRIED = 2000
MAX_LINKS_OFFERED = 60


class Link(NamedTuple):
    """The rule `source -> target`, or `source -> ~target`. Both atoms have the same variables for arguments."""

    source: Atom
    target: Atom
    positive: bool

    @property
    def conclusion(self) -> Signature:
        return self.target.signature(self.positive)

    @property
    def logic(self) -> str:
        return show(f.Implies(self.source, self.target if self.positive else f.Not(self.target)))


def open_links(
    statements: Sequence[Formula], query: Formula, rejected: Container[str], deadline: Deadline, *, small: bool
) -> list[Link]:
    """Return the links that would make a rule apply to the query's subject, or would settle the query.

    With `small`, return only those from a known term to a condition that no rule concludes.
    """
    try:
        state = _Knowledge(statements, query, deadline)
    except LimitError:
        return []

    # A link between two terms that only facts mention can decide nothing.
    in_play = set(_terms([query, *(each for each in statements if not f.ground_literals(each))]))

    def offered(links: Iterator[Link]) -> list[Link]:
        tried = islice((each for each in links if {each.source, each.target} & in_play), MAX_LINKS_TRIED)
        useful = (each for each in tried if state.is_news(each) and state.is_useful(each))
        return list(islice((each for each in useful if each.logic not in rejected), MAX_LINKS_OFFERED))

    terms = sorted(state.held, key=lambda term: not state.held[term])
    lacking = _lacking(statements) - {atom.signature(sign) for atom in f.atoms(query) for sign in (True, False)}
    steps = (each for each in _links(terms) if state.held[each.source] and each.conclusion in lacking)
    return offered(steps if small else _links(terms))


class _Knowledge:
    """What the statements say of the query's subject, and of a stranger, to whom only the rules apply."""

    def __init__(self, statements: Sequence[Formula], query: Formula, deadline: Deadline) -> None:
        terms, subject = _terms([*statements, query]), set(f.constants(query))
        strangers = [f.Or((_of_stranger(term), f.Not(_of_stranger(term)))) for term in terms]
        self._problem = GroundProblem([*strangers, *statements], query, deadline)
        self._known, self._conditions = self._problem.backbone(), _conditions(statements)
        # For each term, the arguments about the subject of which it is known to hold.
        self.held = {
            term: [
                row for row, atom in self._rows(term).items() if atom in self._known and (not row or subject & {*row})
            ]
            for term in terms
        }

    def is_news(self, link: Link) -> bool:
        """Whether the rules leave the link open, and do not state its converse."""
        a, b = (self._rows(term)[_of_stranger(term).args] for term in (link.source, link.target))
        cases = [(a, b), (a, -b), (-a, b)] if link.positive and link.source.args else [(a, b), (a, -b)]
        return all(self._problem.allows(*case) for case in cases)

    def is_useful(self, link: Link) -> bool:
        """Whether the link is consistent, and either meets an open condition of a rule or settles the query."""
        source, target, sign = self._rows(link.source), self._rows(link.target), 1 if link.positive else -1
        is_new = any(row in target and sign * target[row] not in self._known for row in self.held[link.source])
        clauses = [[-source[row], sign * target[row]] for row in source if row in target]
        is_consistent, decision = self._problem.supposing(clauses)
        return is_consistent and (decision is not None or (is_new and link.conclusion in self._conditions))

    def _rows(self, term: Atom) -> dict[tuple[Hashable, ...], int]:
        return self._problem.instances(term)


def _links(terms: Sequence[Atom]) -> Iterator[Link]:
    """Yield each link between two of the terms. Of `a -> ~b` and `b -> ~a`, which say the same, only the first."""
    for (at, source), (to, target) in product(enumerate(terms), repeat=2):
        if at != to and source.args == target.args:
            yield Link(source, target, True)
            if at < to:
                yield Link(source, target, False)


def open_terms(statements: Sequence[Formula], query: Formula) -> list[Atom]:
    """Return the conditions that no rule concludes and no fact states, and then the query's own terms."""
    stated = {atom.signature(sign) for each in statements for atom, sign in f.ground_literals(each)}
    lacking = _lacking(statements) - stated
    terms = [term for term in _terms(statements) if {term.signature(True), term.signature(False)} & lacking]
    return list(dict.fromkeys([*terms, *_terms([query])]))


def loose_ends(statements: Sequence[Formula], query: Formula) -> list[Atom]:
    """Return the terms that no rule has as a condition, and those that the statements lack, but not the query's own."""
    used = {signature.predicate for signature in _conditions(statements)}
    unused = [term for term in _terms(statements) if term.predicate not in used]
    return [term for term in (*unused, *open_terms(statements, query)) if term not in _terms([query])]


def _terms(formulas: Sequence[Formula]) -> list[Atom]:
    """List the formulas' predicates, each with the variables x, y, z and so on for its arguments."""
    atoms = (atom for formula in formulas for atom in f.atoms(formula) if len(atom.args) <= 6)
    return list(dict.fromkeys(Atom(a.predicate, tuple(map(f.Var, "xyzuvw"[: len(a.args)])), a.spelling) for a in atoms))


def _of_stranger(term: Atom) -> Atom:
    return term.with_args(f"stranger {place}" for place in range(len(term.args)))


def _rules(statements: Sequence[Formula]) -> Iterator[f.Implies]:
    return (node for each in statements for node in f.walk(each) if isinstance(node, f.Implies))


def _literals(formula: Formula) -> set[Signature]:
    """Return the signed predicates that a conjunction or disjunction is made of."""
    if isinstance(formula, f.And | f.Or):
        return {signature for part in formula.parts for signature in _literals(part)}
    return {literal[0].signature(literal[1])} if (literal := f.as_literal(formula)) else set()


def _conditions(statements: Sequence[Formula]) -> set[Signature]:
    return {signature for rule in _rules(statements) for signature in _literals(rule.left)}


def _lacking(statements: Sequence[Formula]) -> set[Signature]:
    """Return the conditions that no rule concludes."""
    return _conditions(statements).difference(*(_literals(rule.right) for rule in _rules(statements)))
