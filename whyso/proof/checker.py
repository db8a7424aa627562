"""The proof checker. It replays each step against the statement as written, and does no search.

A `rule` step holds if the statement is false when the steps used are true and the conclusion is false.
That is judged on the formula itself, so a fault in clause form cannot lead to a wrong proof.
"""

from collections.abc import Iterable, Iterator, Sequence
from itertools import product
from typing import Any

from whyso.deadline import Deadline
from whyso.errors import ProofError, TooDeepError
from whyso.logic.clauses import is_closed, only_value
from whyso.logic.formulas import (
    FALSE,
    Absent,
    Aggregate,
    And,
    Atom,
    Compare,
    Exists,
    Forall,
    Formula,
    Iff,
    Implies,
    Not,
    Or,
    Truth,
    Value,
    Var,
    Xor,
    as_literal,
    constants,
    free_variables,
    negate,
    substitute,
)
from whyso.logic.sat import is_satisfiable
from whyso.logic.values import BadValue, Undetermined, compare, evaluate, total_of
from whyso.logic.witnesses import witness_name
from whyso.proof.bounds import ForwardEvaluator
from whyso.proof.steps import Binding, Sources, Step

_Key = tuple[str, tuple[Any, ...], bool]


def check_proof(steps: Sequence[Step], sources: Sources, deadline: Deadline) -> None:
    """Raise `ProofError` unless every step follows from the sources and the steps before it."""
    from_absence: set[int] = set()
    for number, step in enumerate(steps):
        if number % 64 == 63:
            deadline.check()
        if step.uses and not 0 <= min(step.uses) <= max(step.uses) < number:
            raise ProofError(f"step {number + 1} uses a step that does not come before it")
        if step.kind in ("absent", "total") or not from_absence.isdisjoint(step.uses):
            from_absence.add(number)
        if (step.statement is not None) != (step.kind in ("fact", "rule")):
            raise ProofError(f"step {number + 1} must cite a statement if, and only if, it is a fact or rule")
        if step.statement is not None and not sources.has_statement(step.statement):
            raise ProofError(f"step {number + 1} cites a statement that is not there: {step.statement.text}")
        used = [steps[index].conclusion for index in step.uses]
        try:
            follows = _follows(step, used, number in from_absence, sources, deadline)
        except BadValue:
            follows = False
        except RecursionError:
            raise TooDeepError from None
        if not follows:
            raise ProofError(f"step {number + 1} does not follow from what it cites")


def _follows(step: Step, used: list[Formula], from_absence: bool, sources: Sources, deadline: Deadline) -> bool:
    conclusion = step.conclusion
    match step.kind, conclusion:
        case "fact", _:
            return step.statement is not None and (
                step.statement.content is conclusion or step.statement.content == conclusion
            )
        case "rule", _:
            rule = step.statement.formula if step.statement else None
            scene = _Scene(sources, deadline, used, step.binding, denied=conclusion, forward_only=from_absence)
            return rule is not None and scene.settles(rule, False, {}, True)
        case "combined", _:
            return _Scene(sources, deadline, used, step.binding).settles(conclusion, True, {}, False)
        case "conflict", Truth(False):
            return any(negate(formula) in used for formula in used)
        case "cases", _:
            instances_hold = all(
                _Scene(sources, deadline, [], binding, denied=clause).settles(conclusion, True, {}, False)
                for clause, binding in step.supposed
            )
            clauses = used + [clause for clause, _ in step.supposed]
            return instances_hold and not from_absence and _cannot_all_hold(clauses, deadline)
        case "absent", Absent(body):
            return _names_are_known(body, sources) and not ForwardEvaluator(sources, used, deadline).solve(body, ())
        case "total", Compare("=", Aggregate() as aggregate, value):
            solutions = ForwardEvaluator(sources, used, deadline).solve(aggregate.body, aggregate.variables)
            return _names_are_known(aggregate.body, sources) and total_of(aggregate, solutions) == value
    return False


def _names_are_known(formula: Formula, sources: Sources) -> bool:
    return all(sources.mentions(value) for value in constants(formula) if isinstance(value, str))


def _literals(clause: Formula) -> list[_Key] | None:
    """The literals of a ground clause. None for any other formula."""
    parts = clause.parts if isinstance(clause, Or) else () if clause == FALSE else (clause,)
    keys = []
    for part in parts:
        if (literal := as_literal(part)) is None or Var in map(type, literal[0].args):
            return None
        keys.append((literal[0].predicate, literal[0].args, literal[1]))
    return keys


def _cannot_all_hold(formulas: Iterable[Formula], deadline: Deadline) -> bool:
    from pysat.formula import IDPool
    from pysat.solvers import Solver

    pool = IDPool()
    with Solver(name="glucose4") as solver:
        for formula in formulas:
            if (literals := _literals(formula)) is not None:
                solver.add_clause([pool.id(key[:2]) * (1 if key[2] else -1) for key in literals])
        return not is_satisfiable(solver, (), deadline)


class _Scene:
    """What one step takes as true and as false. Everything else is undecided."""

    def __init__(
        self,
        sources: Sources,
        deadline: Deadline,
        used: list[Formula],
        binding: Binding,
        *,
        denied: Formula = FALSE,
        forward_only: bool = False,
    ) -> None:
        self._sources, self._deadline, self._binding, self._forward_only = sources, deadline, binding, forward_only
        self._true: set[_Key] = set()
        self._other: list[Formula] = []
        for formula in used:
            if (literal := as_literal(formula)) is None:
                self._other.append(formula)
            else:
                self._true.add((literal[0].predicate, literal[0].args, literal[1]))
        # A conclusion that is no ground clause denies nothing, and the step then fails.
        self._false = _literals(denied) or ()

    def settles(self, formula: Formula, value: bool, values: dict[str, Value], concluded: bool) -> bool:
        """Whether the formula is bound to have this truth value."""
        if isinstance(formula, Atom):
            args = tuple([values.get(arg.name) if isinstance(arg, Var) else arg for arg in formula.args])
            as_condition = (formula.predicate, args, value) in self._true
            if as_condition and not (self._forward_only and concluded):
                return True
            return (formula.predicate, args, not value) in self._false and (concluded or not self._forward_only)
        may_be_absent = self._other and not value and is_closed(formula, self._sources.closed)
        if may_be_absent and Absent(_ground(formula, values)) in self._other:
            return True
        match formula:
            case And() | Or():
                every = all if isinstance(formula, And) == value else any
                return every(self.settles(part, value, values, concluded) for part in formula.parts)
            case Implies():
                condition = self.settles(formula.left, not value, values, False)
                if condition == value:
                    return condition
                return self.settles(formula.right, value, values, concluded)
            case Forall() | Exists():
                return any(
                    self.settles(formula.body, value, inner, concluded)
                    for inner in self._instances(formula, value, values)
                )
            case Not():
                return self.settles(formula.body, not value, values, concluded)
            case Iff() | Xor():
                return self._settles_pair(formula, value, values, concluded)
            case Truth():
                return formula.value == value
            case Absent():
                return value and _ground(formula, values) in self._other
            case Compare():
                return self._compares(formula, values) == value

    def _settles_pair(self, pair: Iff | Xor, value: bool, values: dict[str, Value], concluded: bool) -> bool:
        self._deadline.check()
        differ = isinstance(pair, Iff) != value
        return any(
            self.settles(first, sign, values, concluded and not differ)
            and self.settles(second, sign != differ, values, concluded)
            for first, second, sign in (
                (pair.left, pair.right, True),
                (pair.right, pair.left, True) if differ else (pair.left, pair.right, False),
            )
        )

    def _instances(self, formula: Forall | Exists, value: bool, values: dict[str, Value]) -> Iterator[dict[str, Value]]:
        names = [variable.name for variable in formula.variables]
        outer = {name: each for name, each in values.items() if name not in names}
        if isinstance(formula, Exists) == value:
            # One example settles it, so any values will do. The step's binding says which to try.
            choices = [[pair for pair in self._binding if pair[0] == name] for name in names]
            for choice in product(*filter(None, choices)):
                self._deadline.check()
                yield outer | dict(choice)
            return
        if isinstance(formula, Exists) and (condition := only_value(formula, self._sources.unique)):
            for name, value_tried in self._binding:
                if name == names[0] and self.settles(condition, True, outer | {name: value_tried}, False):
                    yield outer | {name: value_tried}
        # It must hold of everything, which only its own witness can stand for.
        parameters = [variable.name for variable in free_variables(formula)]
        if all(name in values for name in parameters):
            row = tuple(values[name] for name in parameters)
            outer |= {each.name: witness_name(formula, each, row) for each in formula.variables}
        yield outer

    def _compares(self, comparison: Compare, values: dict[str, Value]) -> bool | None:
        def total(aggregate: Aggregate) -> Value:
            for known in self._other:
                if isinstance(known, Compare) and known.operator == "=" and known.left == aggregate:
                    return evaluate(known.right, {}, self._sources.today, total)
            raise Undetermined

        ground = _ground(comparison, values)
        try:
            left, right = (evaluate(side, {}, self._sources.today, total) for side in (ground.left, ground.right))
            return compare(ground.operator, left, right)
        except (Undetermined, BadValue):
            return None


def _ground(formula: Any, values: dict[str, Value]) -> Any:
    return substitute(formula, {Var(name): value for name, value in values.items()})
