"""The rules of a KB in clause form, indexed by literal. It refuses rules that have no clear meaning."""

from collections import deque
from collections.abc import Iterable, Iterator, Sequence

from whyso.deadline import Deadline
from whyso.errors import WhysoError
from whyso.kb.cycles import components
from whyso.kb.heads import Heads
from whyso.logic.clauses import Clause, Literal, Witness, clauses_of, rests_on_absence, ways_to_prove
from whyso.logic.formulas import Absent, Aggregate, Compare, Node, Row, Signature, Var, children, free_variables
from whyso.logic.printer import show, show_predicate
from whyso.logic.statements import Declaration, Statement


class Rulebook:
    """A question's own rules go in a small rulebook on top of the KB's, which stays as it is."""

    def __init__(
        self, statements: Sequence[Statement], parent: "Rulebook | None" = None, deadline: Deadline | None = None
    ) -> None:
        self.parent = parent
        declared = [each.content for each in statements if isinstance(each.content, Declaration)]
        self.closed: frozenset[Signature] = parent.closed if parent else _declared(declared, "closed")
        self.unique: frozenset[Signature] = parent.unique if parent else _declared(declared, "unique")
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
        self.defeasible: list[Clause] = [
            *(parent.defeasible if parent else ()),
            *(clause for clause in self.own_clauses if clause.defeasible),
        ]
        self.witnesses: list[Witness] = [
            *(parent.witnesses if parent else ()),
            *witnesses_in(self.own_clauses),
        ]
        self.has_guards: bool = bool(parent and parent.has_guards) or any(each.guards for each in self.own_clauses)
        self.is_horn: bool = (not parent or parent.is_horn) and all(
            clause.is_horn or clause.defeasible for clause in self.own_clauses
        )

    def clauses_with(self, signature: Signature) -> Sequence[Clause]:
        own = self._by_literal.get(signature, ())
        if self.parent is None:
            return own
        return [*self.parent.clauses_with(signature), *own] if own else self.parent.clauses_with(signature)

    def heads_near(self, signature: Signature, row: Row) -> list[tuple[Clause, Literal]]:
        """The clauses that may conclude this literal, as written or backwards, each with the part that does."""
        if (heads := self._heads.get(signature)) is None and signature in self._by_literal:
            heads = self._heads[signature] = Heads(signature, self._by_literal[signature])
        return (self.parent.heads_near(signature, row) if self.parent else []) + (heads.near(row) if heads else [])

    def dependencies(self, clause: Clause) -> Iterator[tuple[Signature, bool]]:
        """What the rule's conditions ask about, and whether they need all of its answers first."""
        for signature, _ in clause.conditions(clause.conclusion):
            yield signature, False
        for guard in clause.guards:
            for scope in () if isinstance(guard, Witness) else scopes_in(guard):
                for way in ways_to_prove(scope.body, self.closed):
                    yield from ((signature, True) for signature, _ in self.dependencies(way))

    def validate(self, statements: Iterable[Statement]) -> None:
        for statement in statements:
            for atom in statement.negated_as_failure:
                if atom.signature() not in self.closed:
                    name = show_predicate(atom)
                    raise _refusal(
                        statement,
                        f"`not` after :- could mean unknown or false. Declare `closed {name}/{len(atom.args)}` "
                        f"if what cannot be derived is false, or write ~{name}(...) for what is known to be false",
                    )
        for clause in self.own_clauses:
            if clause.guards or self.closed:
                self._validate_conclusion(clause)
                require_bound_values(clause, self.closed)
        if self.own_clauses:
            heads = {clause: clause.conclusion.signature for clause in self.defeasible if clause.conclusion}
            group = components(heads.values(), lambda each: (needed for needed, _ in self._needs(each)))
            for clause, head in heads.items():
                if any(complete and group[needed] == group[head] for needed, complete in self.dependencies(clause)):
                    self._refuse_cycle(clause)

    def _needs(self, signature: Signature) -> Iterator[tuple[Signature, Clause]]:
        """What the rules that conclude this ask about."""
        for rule in self.clauses_with(signature):
            if rule.conclusion is not None and rule.conclusion.signature == signature:
                yield from ((needed, rule) for needed, _ in self.dependencies(rule))

    def _validate_conclusion(self, clause: Clause) -> None:
        concluded = [literal for literal in clause.literals if literal.concluded]
        if clause.defeasible and len(concluded) > 1:
            problem = "a rule with an exception or a total cannot conclude alternatives. Write one rule for each"
            raise _refusal(clause.statement, problem)
        unnamed = {guard.variable for guard in clause.guards if isinstance(guard, Witness)}
        for literal in concluded:
            if literal.signature in self.closed and (len(concluded) > 1 or unnamed.intersection(literal.atom.args)):
                raise _refusal(
                    clause.statement,
                    f"{show_predicate(literal.atom)} is closed, so only a fact or a rule with one conclusion "
                    "may conclude it. Say what it holds of, or drop `closed`",
                )

    def _refuse_cycle(self, clause: Clause) -> None:
        head = clause.conclusion
        assert head is not None
        route: dict[Signature, tuple[Signature | None, Clause]] = {
            signature: (None, clause) for signature, complete in self.dependencies(clause) if complete
        }
        queue = deque(route)
        while head.signature not in route:
            current = queue.popleft()
            for signature, rule in self._needs(current):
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


def _refusal(statement: Statement, problem: str) -> WhysoError:
    return WhysoError(f"{statement.place}: {problem}" + (f"\n    {statement.text}" if statement.text else ""))


def witnesses_in(clauses: Iterable[Clause]) -> list[Witness]:
    return list(dict.fromkeys(each for clause in clauses for each in clause.guards if isinstance(each, Witness)))


def scopes_in(node: Node) -> Iterator[Absent | Aggregate]:
    """The outermost exceptions and totals."""
    if isinstance(node, Absent | Aggregate):
        yield node
    else:
        for child in children(node):
            yield from scopes_in(child)


def assignment(comparison: Compare, bound: set[Var]) -> tuple[Var, Node] | None:
    """The variable that `m = n + 1` gives a value to, and what it is computed from."""
    for target, source in ((comparison.left, comparison.right), (comparison.right, comparison.left)):
        is_open = isinstance(target, Var) and target not in bound
        if comparison.operator == "=" and is_open and bound.issuperset(free_variables(source)):
            assert isinstance(target, Var)
            return target, source
    return None


def require_bound_values(clause: Clause, closed: frozenset[Signature], outer: Iterable[Var] = ()) -> None:
    """Each variable that is computed with must get its value from a predicate or from `=`."""
    bound = {arg for literal in clause.literals for arg in literal.atom.args if isinstance(arg, Var)}
    bound.update(outer, (guard.variable for guard in clause.guards if isinstance(guard, Witness)))
    comparisons = [guard for guard in clause.guards if isinstance(guard, Compare)]
    for _ in comparisons:
        bound.update(assigned[0] for each in comparisons if (assigned := assignment(each, bound)))
    for comparison in comparisons:
        compares_names = comparison.operator in ("=", "!=") and all(
            isinstance(side, Var | str) for side in children(comparison)
        )
        for variable in free_variables(comparison):
            if variable not in bound and not compares_names:
                raise _refusal(
                    clause.statement,
                    f"nothing gives {variable.name} a value in `{show(comparison)}`. "
                    f"Add a condition that does, as in: amount(c, {variable.name}) & {variable.name} <= 75",
                )
    for guard in filter(rests_on_absence, clause.guards):
        assert not isinstance(guard, Witness)
        for scope in scopes_in(guard):
            for way in ways_to_prove(scope.body, closed, clause.statement):
                require_bound_values(way, closed, free_variables(scope))
                if isinstance(scope, Aggregate) and scope.variables[0] not in way.variables():
                    problem = f"an alternative in this total does not use {scope.variables[0].name}. Use it in each"
                    raise _refusal(clause.statement, problem)
