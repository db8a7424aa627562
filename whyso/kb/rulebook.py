"""The rules of a KB in clause form, indexed by literal. It refuses rules that have no clear meaning."""

from collections import deque
from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from itertools import chain
from typing import Any, TypeVar

from whyso.deadline import Deadline
from whyso.errors import WhysoError
from whyso.kb.pitfalls import refusal
from whyso.logic.clauses import (
    Clause,
    Literal,
    Witness,
    as_written,
    assignment,
    clauses_of,
    rests_on_absence,
    scopes_in,
    ways_to_prove,
    ways_to_satisfy,
)
from whyso.logic.formulas import Absent, Aggregate, Compare, Row, Signature, Term, Var, children, free_variables
from whyso.logic.printer import show, show_predicate
from whyso.logic.statements import Declaration, Statement

Node = TypeVar("Node", bound=Hashable)


class Heads:
    """The clauses that can conclude one literal, indexed by a constant in that conclusion."""

    def __init__(self, signature: Signature, clauses: Iterable[Clause]) -> None:
        heads = [
            (clause, head)
            for clause in clauses
            for head in clause.literals
            if head.signature == signature and (head is clause.conclusion or not clause.defeasible)
        ]
        self._heads = heads
        self._by_constant: dict[tuple[int, Term] | None, list[int]] = {}
        for number, (_, head) in enumerate(heads):
            fixed = next((pair for pair in enumerate(head.atom.args) if not isinstance(pair[1], Var)), None)
            self._by_constant.setdefault(fixed, []).append(number)

    def near(self, row: Row) -> list[tuple[Clause, Literal]]:
        """Return the clauses whose conclusion may match the row, in the order written."""
        groups = [self._by_constant.get(key, ()) for key in (None, *enumerate(row))]
        return [self._heads[number] for number in sorted(chain(*groups))]


class Rulebook:
    """A question's own rules go in a small rulebook on top of the KB's, which stays as it is."""

    def __init__(
        self, statements: Sequence[Statement], parent: "Rulebook | None" = None, deadline: Deadline | None = None
    ) -> None:
        self.parent = parent
        declared = [each.content for each in statements if isinstance(each.content, Declaration)]
        self.closed: frozenset[Signature] = parent.closed if parent else _declared(declared, "closed")
        self.unique: frozenset[Signature] = parent.unique if parent else _declared(declared, "unique")
        self.exact: frozenset[Signature] = parent.exact if parent else _declared(declared, "exact")
        self.columns: frozenset[Signature] = parent.columns if parent else _declared(declared, "column")
        self.own_clauses: list[Clause] = []
        for statement in statements:
            self.own_clauses += clauses_of(statement, self.closed)
            if deadline:
                deadline.check()
        self._by_literal: dict[Signature, list[Clause]] = {}
        for clause in self.own_clauses:
            for signature in dict.fromkeys(literal.signature for literal in clause.literals):
                self._by_literal.setdefault(signature, []).append(clause)
        self._heads: dict[Signature, Heads] = {}
        # program.py keeps here what follows from the rules alone, since many users' KBs share one rulebook.
        self.analyses: dict[Hashable, Any] = {}
        self.defeasible: list[Clause] = [
            *(parent.defeasible if parent else ()),
            *(clause for clause in self.own_clauses if clause.defeasible),
        ]
        self.witnesses: list[Witness] = [
            *(parent.witnesses if parent else ()),
            *witnesses_in(self.own_clauses),
        ]
        self.has_constraints: bool = bool(parent and parent.has_constraints) or any(
            each.constraints for each in self.own_clauses
        )
        self.is_horn: bool = (not parent or parent.is_horn) and all(
            clause.is_horn or clause.defeasible for clause in self.own_clauses
        )

    def clauses_with(self, signature: Signature) -> Sequence[Clause]:
        own = self._by_literal.get(signature, ())
        if self.parent is None:
            return own
        return [*self.parent.clauses_with(signature), *own] if own else self.parent.clauses_with(signature)

    def all_clauses(self) -> list[Clause]:
        return [*(self.parent.all_clauses() if self.parent else ()), *self.own_clauses]

    def heads_near(self, signature: Signature, row: Row) -> list[tuple[Clause, Literal]]:
        """Return the clauses that may conclude this literal, contrapositives included, each with its matching head."""
        if (heads := self._heads.get(signature)) is None and signature in self._by_literal:
            heads = self._heads[signature] = Heads(signature, self._by_literal[signature])
        return (self.parent.heads_near(signature, row) if self.parent else []) + (heads.near(row) if heads else [])

    def dependencies(self, clause: Clause) -> Iterator[tuple[Signature, bool]]:
        """Yield each literal that the rule depends on, and whether that is through an exception or a total."""
        for signature, _ in clause.conditions(clause.conclusion):
            yield signature, False
        for constraint in clause.constraints:
            for scope in () if isinstance(constraint, Witness) else scopes_in(constraint):
                yield from ((signature, True) for signature in self.read_by(scope))

    def read_by(self, scope: Absent | Aggregate) -> Iterator[Signature]:
        """Yield the literals that an exception or total depends on. For a default, those of the competing rules."""
        for way in ways_to_satisfy(scope, self.closed):
            for signature, _ in self.dependencies(way):
                if (
                    isinstance(scope, Absent)
                    and scope.besides_defaults
                    and signature == way.literals[0].atom.signature()
                ):
                    yield from (needed for needed, _ in self.needs(signature, with_defaults=False))
                else:
                    yield signature

    def validate(self, statements: Iterable[Statement]) -> None:
        """Refuse rules with no single meaning: an unclear `not`, an unbound variable, or unstratified negation."""
        for statement in statements:
            for atom in statement.negated_as_failure:
                if atom.signature() not in self.closed:
                    name = show_predicate(atom)
                    raise refusal(
                        statement,
                        f"`not` after :- could mean unknown or false. Declare `closed {name}/{len(atom.args)}` "
                        f"if what cannot be derived is false, or write ~{name}(...) for what is known to be false",
                    )
        for clause in self.own_clauses:
            if clause.constraints or self.closed:
                self._validate_conclusion(clause)
                require_bound_values(clause, self.closed)
        if self.own_clauses:
            heads = {clause: clause.conclusion.signature for clause in self.defeasible if clause.conclusion}
            group = strongly_connected_components(
                heads.values(), lambda each: (needed for needed, _ in self.needs(each))
            )
            for clause, head in heads.items():
                if any(complete and group[needed] == group[head] for needed, complete in self.dependencies(clause)):
                    self._refuse_cycle(clause)

    def needs(self, signature: Signature, *, with_defaults: bool = True) -> Iterator[tuple[Signature, Clause]]:
        """Yield each literal that the rules for this one depend on, with the rule."""
        for rule in self.clauses_with(signature):
            if rule.conclusion and rule.conclusion.signature == signature and (with_defaults or not rule.is_default):
                yield from ((needed, rule) for needed, _ in self.dependencies(rule))

    def _validate_conclusion(self, clause: Clause) -> None:
        concluded = [literal for literal in clause.literals if literal.concluded]
        if clause.defeasible and len(concluded) > 1:
            problem = "a rule with an exception or a total cannot conclude alternatives. Write one rule for each"
            raise refusal(clause.statement, problem)
        unnamed = {constraint.variable for constraint in clause.constraints if isinstance(constraint, Witness)}
        for literal in concluded:
            if literal.signature in self.closed and (len(concluded) > 1 or unnamed.intersection(literal.atom.args)):
                raise refusal(
                    clause.statement,
                    f"{show_predicate(literal.atom)} is closed, so only a fact or a rule with one conclusion "
                    "may conclude it. Say what it holds of, or drop `closed`",
                )

    def _refuse_cycle(self, clause: Clause) -> None:
        """Raise an error that lists the shortest cycle through the clause's exception or total."""
        head = clause.conclusion
        assert head is not None
        route: dict[Signature, tuple[Signature | None, Clause]] = {
            signature: (None, clause) for signature, complete in self.dependencies(clause) if complete
        }
        queue = deque(route)
        while head.signature not in route:
            current = queue.popleft()
            for signature, rule in self.needs(current):
                if signature not in route:
                    route[signature] = current, rule
                    queue.append(signature)
        cycle: list[str] = []
        at: Signature | None = head.signature
        while at is not None:
            at, rule = route[at]
            cycle.insert(0, f"\n    {rule.statement.place}: {rule.statement.text}")
        raise WhysoError(
            f"{clause.statement.place}: {show_predicate(head.atom)} depends on its own absence or total, "
            f"so it has no one meaning. Break this cycle:{''.join(cycle)}"
        )


def _declared(declarations: list[Declaration], kind: str) -> frozenset[Signature]:
    return frozenset(each.atom.signature() for each in declarations if each.kind == kind)


def witnesses_in(clauses: Iterable[Clause]) -> list[Witness]:
    return list(dict.fromkeys(each for clause in clauses for each in clause.constraints if isinstance(each, Witness)))


def require_bound_values(clause: Clause, closed: frozenset[Signature], outer: Iterable[Var] = ()) -> None:
    """Refuse a clause that computes with a variable that no predicate or `=` binds."""
    bound = {arg for literal in clause.literals for arg in literal.atom.args if isinstance(arg, Var)}
    bound.update(outer, (constraint.variable for constraint in clause.constraints if isinstance(constraint, Witness)))
    comparisons = [constraint for constraint in clause.constraints if isinstance(constraint, Compare)]
    for _ in comparisons:
        bound.update(assigned[0] for each in comparisons if (assigned := assignment(each, bound)))
    for comparison in comparisons:
        compares_names = comparison.operator in ("=", "!=") and all(
            isinstance(side, Var | str) for side in children(comparison)
        )
        for variable in sorted(free_variables(comparison), key=lambda each: each.name.startswith("'")):
            if variable not in bound and not compares_names:
                raise refusal(
                    clause.statement,
                    f"nothing gives {variable.name} a value in `{show(as_written(comparison))}`. "
                    f"Add a condition that does, as in: amount(c, {variable.name}) & {variable.name} <= 75",
                )
    for constraint in filter(rests_on_absence, clause.constraints):
        assert not isinstance(constraint, Witness)
        for scope in scopes_in(constraint):
            own = (
                [each for each in free_variables(scope.term) if each in scope.variables]
                if isinstance(scope, Aggregate)
                else []
            )
            for way in ways_to_prove(scope.body, closed, clause.statement) if own else ():
                for variable in (each for each in own if each not in way.variables()):
                    problem = f"an alternative in this total does not use {variable.name}. Use it in each"
                    raise refusal(clause.statement, problem)
            for way in ways_to_satisfy(scope, closed, clause.statement):
                require_bound_values(way, closed, free_variables(scope))


def strongly_connected_components(
    starts: Iterable[Node], successors: Callable[[Node], Iterable[Node]]
) -> dict[Node, Node]:
    """Map each reachable node to a representative of its component (Gabow's algorithm, without recursion)."""
    leaders: dict[Node, Node] = {}
    order: dict[Node, int] = {}
    unplaced: list[Node] = []
    candidates: list[Node] = []
    path: list[Node] = []
    unvisited: list[Iterator[Node]] = [iter(starts)]
    while unvisited:
        for node in unvisited[-1]:
            if node not in order:
                order[node] = len(order)
                for stack in (unplaced, candidates, path):
                    stack.append(node)
                unvisited.append(iter(successors(node)))
                break
            while node not in leaders and order[candidates[-1]] > order[node]:
                candidates.pop()
        else:
            unvisited.pop()
            if path and path.pop() == candidates[-1]:
                leader = candidates.pop()
                while leader not in leaders:
                    leaders[unplaced.pop()] = leader
    return leaders
