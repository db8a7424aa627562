"""Puts a rule's conditions in the order that is cheapest for the arguments that a goal knows.

A running rule's values are one flat tuple: None, the rule's constants, the goal's pattern, and then
each row that a condition has matched. A variable is a position in that tuple, fixed here once.
"""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from operator import itemgetter
from typing import Any, NamedTuple, TypeAlias, cast

from whyso.deadline import Deadline
from whyso.logic.clauses import (
    Constraint,
    Witness,
    assignment,
    constraint_variables,
    narrowing,
    rests_on_absence,
    scans_a_table,
    scopes_in,
)
from whyso.logic.formulas import (
    Compare,
    Expression,
    Pattern,
    Rival,
    Signature,
    Term,
    Value,
    Var,
    children,
    free_variables,
    is_term,
)
from whyso.prover.search.closure import rules_for
from whyso.prover.search.procedures import Goal, Procedure, Rule, Values
from whyso.prover.search.selectivity import expected_answers

Picker: TypeAlias = Callable[[Values], Any]

_MANY_RULES = 8


def _picker(positions: Sequence[int]) -> Picker:
    if len(positions) > 1:
        return itemgetter(*positions)
    return itemgetter(slice(positions[0], positions[0] + 1) if positions else slice(0))


@dataclass(slots=True)
class Lookup:
    """A condition that facts or another table answer."""

    goal: Goal
    procedure: Procedure
    signature: Signature | None
    pattern: Picker
    row: Picker
    is_ground: bool
    # The rows, or an index of them and its key, if only stored facts conclude the goal.
    stored: Any = None
    key: Picker = itemgetter(slice(0))
    # The values that later steps still need, where runs that differ in the others should merge.
    still_needed: Picker | None = None
    plans: "Plans | None" = None


class Same(NamedTuple):
    """Requires equal values at two positions, where a term occurs twice."""

    first: int
    second: int


class Test(NamedTuple):
    """A constraint, with the positions of the variables that it reads and the variables that it gives values to."""

    constraint: Constraint
    reads: dict[Var, int]
    gives: tuple[Var, ...]
    # What `=` or `in` takes its value from, and the field by which a table can be looked up.
    source: Expression | None = None
    narrowing: tuple[str, Expression] | None = None


class Unbound(NamedTuple):
    """A comparison with a variable that nothing binds. Running it gives an error doubt."""

    constraint: Constraint
    variable: Var


PlanStep: TypeAlias = Lookup | Same | Test | Unbound


@dataclass(slots=True)
class Plan:
    rule: Rule
    start: Values
    steps: list[PlanStep]
    head: Picker
    positions: dict[Any, int]
    steps_from: list[list[PlanStep]]


class Plans:
    """A procedure's plans for one shape of goal, indexed by a constant in the head if there are many."""

    def __init__(self, procedure: Procedure, bound: tuple[bool, ...], deadline: Deadline) -> None:
        self._procedure, self._bound = procedure, bound
        self.has_facts = procedure is procedure.domain or bool(procedure.facts and procedure.facts.rows)
        general: list[Rule] = []
        self.by_constant: dict[tuple[int, Term], list[Rule]] = {}
        self._compiled: dict[Rule, Plan | None] = {}
        rules = rules_for(procedure, bound)
        for rule in rules:
            fixed = [pair for pair in enumerate(rule.head) if bound[pair[0]] and not isinstance(pair[1], Var)]
            if fixed and len(rules) > _MANY_RULES:
                self.by_constant.setdefault(fixed[0], []).append(rule)
            else:
                general.append(rule)
        self.general = self._plans(general, deadline)

    def matching(self, pattern: Pattern, deadline: Deadline) -> list[Plan]:
        rules = [rule for pair in enumerate(pattern) for rule in self.by_constant.get(pair, ())]  # type: ignore[arg-type]
        return self.general + self._plans(rules, deadline)

    def _plans(self, rules: Iterable[Rule], deadline: Deadline) -> list[Plan]:
        plans = []
        for rule in rules:
            if rule not in self._compiled:
                deadline.check()
                self._compiled[rule] = _Planner(rule, self._procedure, self._bound).plan()
            if plan := self._compiled[rule]:
                plans.append(plan)
        return plans


def plans_for(procedure: Procedure, pattern: Pattern, deadline: Deadline) -> Plans:
    """Return the procedure's cached plans for this pattern of bound arguments."""
    shape = tuple([value is not None for value in pattern])
    if (plans := procedure.plans.get(shape)) is None:
        plans = procedure.plans[shape] = Plans(procedure, shape, deadline)
    return cast(Plans, plans)


class _Planner:
    def __init__(self, rule: Rule, procedure: Procedure, bound: tuple[bool, ...]) -> None:
        self._rule, self._procedure = rule, procedure
        terms = [*rule.head, *(arg for goal in rule.goals for arg in goal.args)]
        fixed: list[Value] = list(dict.fromkeys(term for term in terms if not isinstance(term, Var)))
        self._start = (None, *fixed)
        self._positions: dict[Any, int] = {value: position for position, value in enumerate(fixed, 1)}
        self._length = len(self._start)
        self._steps: list[PlanStep] = []
        self._goals, self._constraints = list(rule.goals), list(rule.constraints)
        self._merged: set[Any] = set()
        self._append([term if known else None for term, known in zip(rule.head, bound, strict=True)])
        self._given = set(self._positions)

    def _append(self, terms: Sequence[Term | None]) -> None:
        """Give these terms the next positions in the tuple. A term that already has one gets an equality test."""
        for position, term in enumerate(terms, self._length):
            if term is not None and self._positions.setdefault(term, position) != position:
                self._steps.append(Same(self._positions[term], position))
        self._length += len(terms)

    def plan(self) -> Plan | None:
        """Order the rule's steps. None for a contrapositive whose arithmetic could never be bound."""
        while self._goals or self._constraints or self._open(self._rule.head):
            if self._place_constraint():
                continue
            if self._goals:
                self._goals.remove(goal := self._cheapest_goal())
                self._place_goal(goal)
            elif not self._place_domain():
                return None
        head = _picker([self._positions[term] for term in self._rule.head])
        return Plan(
            self._rule,
            self._start,
            self._steps,
            head,
            self._positions,
            [self._steps[at:] for at in range(len(self._steps) + 1)],
        )

    def _open(self, terms: Iterable[Term]) -> list[Any]:
        return [term for term in terms if term not in self._positions]

    def _place_constraint(self) -> bool:
        """Run the cheapest constraint that has its values, unless a goal should come first."""
        ready = [test for constraint in self._constraints if (test := self._test(constraint))]
        if not ready:
            return False
        test = min(ready, key=_lateness)
        goals = [goal for goal in self._goals if self._is_well_moded(goal)]
        has_narrow_goal = any(len(self._open(goal.args)) < len(goal.args) for goal in goals)
        has_ground_goal = any(not self._open(goal.args) for goal in goals)
        if (False, has_ground_goal, has_narrow_goal, bool(goals))[_lateness(test)]:
            return False
        self._constraints.remove(test.constraint)
        self._steps.append(test)
        self._append(test.gives)
        return True

    def _test(self, constraint: Constraint) -> Test | None:
        if (gives := self._gives(constraint)) is None:
            return None
        reads = {each: self._positions[each] for each in constraint_variables(constraint) if each not in gives}
        if not (gives and isinstance(constraint, Compare) and (assigned := assignment(constraint, self._positions))):
            return Test(constraint, reads, gives)
        by_field = narrowing(gives[0], self._constraints, self._positions) if constraint.operator == "in" else None
        reads |= {each: self._positions[each] for each in (free_variables(by_field[1]) if by_field else ())}
        return Test(constraint, reads, gives, assigned[1], by_field)

    def _is_well_moded(self, goal: Goal) -> bool:
        return goal.procedure.is_well_moded(tuple(arg in self._positions for arg in goal.args))

    def _gives(self, constraint: Constraint) -> tuple[Var, ...] | None:
        """The variables that the constraint would bind, or None if it is too early to run it."""
        if not (unbound := self._open(constraint_variables(constraint))):
            return ()
        if isinstance(constraint, Witness):
            return tuple(unbound) if unbound == [constraint.variable] or constraint.variable not in unbound else None
        assigned = assignment(constraint, self._positions) if isinstance(constraint, Compare) else None
        return (assigned[0],) if assigned else None

    def _cheapest_goal(self) -> Goal:
        if len(self._goals) == 1:
            return self._goals[0]
        if ground := [goal for goal in self._goals if not self._open(goal.args)]:
            return min(ground, key=lambda goal: (not goal.procedure.is_stored, goal.procedure.is_negative))
        if (leading := self._rule.leading) and leading in self._goals:
            return leading
        return min(self._goals, key=self._cost)

    def _cost(self, goal: Goal) -> tuple[bool, float, bool, bool]:
        known = tuple(place for place, arg in enumerate(goal.args) if arg in self._positions)
        is_recursive, is_unrelated = goal.procedure is self._procedure, self._given.isdisjoint(goal.args)
        return not self._is_well_moded(goal), expected_answers(goal, known), is_recursive, is_unrelated

    def _place_goal(self, goal: Goal) -> None:
        known = [self._positions.get(arg, 0) for arg in goal.args]
        is_ground = all(known)
        row = _picker(known if is_ground else range(self._length, self._length + len(known)))
        lookup = Lookup(goal, goal.procedure, goal.procedure.signature, _picker(known), row, is_ground)
        if goal.procedure.is_stored and (facts := goal.procedure.facts) is not None:
            places = tuple(place for place, position in enumerate(known) if position)
            lookup.stored = facts.rows if is_ground else facts.index(places)
            if places:
                lookup.key = itemgetter(*filter(None, known))
        if not is_ground:
            lookup.still_needed = self._still_needed(goal)
        self._steps.append(lookup)
        if not is_ground:
            self._append([None if position else arg for arg, position in zip(goal.args, known, strict=True)])

    def _still_needed(self, next_goal: Goal) -> Picker | None:
        """Project onto the variables that later steps need, so that duplicate partial joins can be dropped."""
        needed = {*self._rule.head, *(arg for goal in (next_goal, *self._goals) for arg in goal.args)}
        needed.update(variable for constraint in self._constraints for variable in constraint_variables(constraint))
        finished = set(self._positions) - needed - self._given
        if finished <= self._merged:
            return None
        self._merged = finished
        return _picker([position for term, position in self._positions.items() if term in needed])

    def _place_domain(self) -> bool:
        """Let an unbound variable range over the domain, or mark it `Unbound` if arithmetic needs it."""
        for constraint in self._constraints:
            is_arithmetic = isinstance(constraint, Compare) and not (
                constraint.operator in ("=", "!=", "≠")
                and all(is_term(side) or isinstance(side, Rival) for side in children(constraint))
            )
            if is_arithmetic and not rests_on_absence(constraint) and not self._may_be_named(constraint):
                if self._rule.role == "contrapositive":
                    return False
                self._constraints.remove(constraint)
                lacking = sorted(
                    self._open(constraint_variables(constraint)), key=lambda each: each.name.startswith("'")
                )
                self._steps.append(Unbound(constraint, lacking[0]))
                self._positions.update(dict.fromkeys(self._open(constraint_variables(constraint)), 0))
                return True
        parameters = [
            each
            for constraint in self._constraints
            if isinstance(constraint, Witness)
            for each in constraint.parameters
        ]
        computed = {constraint.variable for constraint in self._constraints if isinstance(constraint, Witness)}
        in_scopes = [each for constraint in self._constraints for each in _scope_variables(constraint)]
        in_constraints = [each for constraint in self._constraints for each in constraint_variables(constraint)]
        candidates = self._open([*parameters, *in_scopes, *in_constraints, *self._rule.head])
        variable = next(each for each in candidates if each not in computed)
        self._place_goal(Goal(self._procedure.domain, (variable,)))
        return True

    def _may_be_named(self, constraint: Constraint) -> bool:
        """Whether a total or a witness that is still to come can give the constraint its values."""
        later = [each for each in self._constraints if isinstance(each, Witness) or rests_on_absence(each)]
        return any(self._open(constraint_variables(each)) for each in later if each is not constraint)


def _lateness(test: Test) -> int:
    """Rank a constraint: 0 a plain test, 1 a list or index lookup, 2 a table scan, 3 an exception or total."""
    if rests_on_absence(test.constraint):
        return 3
    if not (test.gives and isinstance(test.constraint, Compare) and test.constraint.operator == "in"):
        return 0
    return 2 if scans_a_table(test.constraint) and not test.narrowing else 1


def _scope_variables(constraint: Constraint) -> list[Var]:
    """The free variables of the constraint's exceptions and totals."""
    scopes = () if isinstance(constraint, Witness) else scopes_in(constraint)
    return [variable for scope in scopes for variable in free_variables(scope)]
