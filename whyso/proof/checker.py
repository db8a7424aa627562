"""The proof checker. It replays each step against the statement as written, and does no search.

A `rule` step holds if the statement is false when the steps used are true and the conclusion is false.
That is judged on the formula itself, so a fault in clause form cannot lead to a wrong proof.
An `absent` or `total` step holds if the two bounds of `bounds.py` agree with it, and with each other.
"""

import operator
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from itertools import product
from typing import Any, cast

from whyso.deadline import Deadline
from whyso.errors import BadValue, ProofError, TooDeepError, Undetermined
from whyso.logic.clauses import counterexample, is_closed, only_value
from whyso.logic.expressions import Values, evaluate
from whyso.logic.formulas import (
    FALSE,
    Absent,
    Aggregate,
    And,
    Applied,
    Atom,
    Compare,
    Exists,
    Expression,
    Forall,
    Formula,
    Iff,
    Implies,
    Node,
    Not,
    Or,
    Pattern,
    Row,
    Signature,
    Truth,
    Value,
    Var,
    Xor,
    as_literal,
    free_variables,
    negate,
    substitute,
    values_in,
)
from whyso.logic.printer import show
from whyso.logic.records import Table
from whyso.logic.sat import are_contradictory
from whyso.logic.witnesses import witness_name
from whyso.proof.bounds import Bounds, cited_rows
from whyso.proof.evidence import Evidence
from whyso.proof.steps import Binding, Step
from whyso.proof.workings import Tried, computed_parts, filled_in, read_by_members, try_out, work_out

_Key = tuple[str, tuple[Any, ...], bool]


def check_proof(steps: Sequence[Step], evidence: Evidence, deadline: Deadline) -> None:
    """Raise `ProofError` unless every step follows from the evidence and the steps before it."""
    from_absence: set[int] = set()
    for number, step in enumerate(steps):
        if number % 64 == 63:
            deadline.check()
        if step.uses and not 0 <= min(step.uses) <= max(step.uses) < number:
            raise ProofError(f"step {number + 1} uses a step that does not come before it")
        if step.kind in ("absent", "total", "listing") or not from_absence.isdisjoint(step.uses):
            from_absence.add(number)
        if (step.statement is not None) != (step.kind in ("fact", "rule")):
            raise ProofError(f"step {number + 1} must cite a statement if, and only if, it is a fact or rule")
        if step.statement is not None and not evidence.has_statement(step.statement, _fact_of(step.conclusion)):
            raise ProofError(f"step {number + 1} cites a statement that is not there: {step.statement.text}")
        used = [steps[index].conclusion for index in step.uses]
        try:
            follows = _follows(step, used, number in from_absence, evidence, deadline)
        except (BadValue, Undetermined):
            follows = False
        except RecursionError:
            raise TooDeepError from None
        if not follows:
            raise ProofError(f"step {number + 1} does not follow from what it cites")


def _follows(step: Step, used: list[Formula], from_absence: bool, evidence: Evidence, deadline: Deadline) -> bool:
    """Whether one step is valid, given the conclusions `used` of the steps that it cites."""
    conclusion = step.conclusion
    match step.kind, conclusion:
        case "fact", _:
            return step.statement is not None and (
                step.statement.content is conclusion or step.statement.content == conclusion
            )
        case "rule", _ if step.statement and (rule := step.statement.formula):
            valuation = _Valuation(evidence, deadline, used, step.binding, denied=conclusion, forward_only=from_absence)
            return valuation.settles(rule, False, {}, True) and valuation.annotate(step, rule)
        case "combined", _:
            valuation = _Valuation(evidence, deadline, used, step.binding)
            return valuation.settles(conclusion, True, {}, False) and valuation.annotate(step, conclusion)
        case "conflict", Truth(False):
            return any(negate(formula) in used for formula in used)
        case "cases", _:
            instances_hold = all(
                _Valuation(evidence, deadline, [], binding, denied=clause).settles(conclusion, True, {}, False)
                for clause, binding in step.supposed
            )
            clauses = filter(
                lambda each: each is not None, map(_literals, used + [clause for clause, _ in step.supposed])
            )
            return instances_hold and not from_absence and are_contradictory(cast(Any, clauses), deadline)
        case "absent", Absent() as exception:
            return any(bounds.absence(*_instance(step, exception)) == () for bounds in _bounds(evidence, used))
        case "listing", Exists(variables, query):
            answers, step.cited = Bounds.of(evidence).solutions(query, variables), cited_rows(step.members, deadline)
            return bool(step.members) and all(answers.get(row) == () for row in step.members)
        case "total", Compare("=", Aggregate() as aggregate, claimed):
            for bounds in _bounds(evidence, used):
                with suppress(BadValue, Undetermined):
                    value, step.members, cited = bounds.totalled(*(instance := _instance(step, aggregate)))
                    step.cited = None if step.uses else cited
                    if value == evaluate(claimed, {}, bounds):
                        step.readings = read_by_members(*instance, step.members, bounds)
                        return True
    return False


def _instance(step: Step, ground: Any) -> tuple[Any, Values]:
    """Return the rule's own exception or total with its values, whose plan is cached, if it equals `ground`."""
    return step.instance_of if step.instance_of and substitute(*step.instance_of) == ground else (ground, {})


def _bounds(evidence: Evidence, used: list[Formula]) -> Iterator[Bounds]:
    """Yield the bounds to try: by the rules alone, and then with the cited steps as lemmas."""
    yield Bounds.of(evidence)
    if used:
        yield Bounds(evidence, _Established(used))


class _Established:
    """The conclusions of earlier steps, as lemmas."""

    def __init__(self, used: list[Formula]) -> None:
        self._used = used
        self._facts: dict[Signature, list[Row]] = {}
        for signature, row in filter(None, map(_fact_of, used)):
            self._facts.setdefault(signature, []).append(row)

    def rows(self, signature: Signature, pattern: Pattern) -> Iterable[Row]:
        rows = self._facts.get(signature, ())
        return [row for row in rows if all(each in (None, value) for each, value in zip(pattern, row, strict=True))]

    def solutions(self, scope: Absent | Aggregate, values: Values) -> Iterable[Row]:
        body, own = substitute(scope.body, values), scope.variables if isinstance(scope, Aggregate) else ()
        instances = (values_in(lemma, body) for lemma in self._used)
        return [tuple(found[each] for each in own) for found in instances if found is not None]


def _fact_of(formula: Formula) -> tuple[Signature, Row] | None:
    literal = as_literal(formula)
    return literal and (literal[0].signature(literal[1]), cast(Row, literal[0].args))


def _literals(clause: Formula) -> list[_Key] | None:
    """The literals of a ground clause. None for any other formula."""
    parts = clause.parts if isinstance(clause, Or) else () if clause == FALSE else (clause,)
    keys = []
    for part in parts:
        if (literal := as_literal(part)) is None or Var in map(type, literal[0].args):
            return None
        keys.append((literal[0].predicate, literal[0].args, literal[1]))
    return keys


class _Valuation:
    """A partial truth assignment for one step: the cited steps are true, and `denied` is false.

    It is also the `Context` in which the step's expressions are evaluated. With `forward_only`, a rule may not be
    used as a contrapositive, which is unsound after negation as failure.
    """

    workings: list[tuple[Expression, Value]] | None = None

    def __init__(
        self,
        evidence: Evidence,
        deadline: Deadline,
        used: list[Formula],
        binding: Binding,
        *,
        denied: Formula = FALSE,
        forward_only: bool = False,
    ) -> None:
        self.clock, self.table = evidence.clock, evidence.table
        self._evidence, self._deadline, self._binding, self._forward_only = evidence, deadline, binding, forward_only
        self._true: set[_Key] = set()
        self._tried: dict[int, Tried | None] = {}
        self._other: list[Formula] = []
        for formula in used:
            if (literal := as_literal(formula)) is None:
                self._other.append(formula)
            else:
                self._true.add((literal[0].predicate, literal[0].args, literal[1]))
        # A conclusion that is no ground clause denies nothing, and the step then fails.
        self._false = _literals(denied) or ()

    def settles(self, formula: Formula, value: bool, values: dict[Var, Value], concluded: bool) -> bool:
        """Whether the formula must have this truth value. `concluded` is true in a rule's head."""
        if type(formula) is Atom:
            args = tuple([values.get(arg) if type(arg) is Var else arg for arg in formula.args])
            as_condition = (formula.predicate, args, value) in self._true
            if as_condition and not (self._forward_only and concluded):
                return True
            return (formula.predicate, args, not value) in self._false and (concluded or not self._forward_only)
        if (
            self._other
            and (absent := self._absence_that_settles(formula, value))
            and self._is_used(Absent(absent), values)
        ):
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
                return value and self._is_used(formula, values)
            case Applied():
                outcomes = [self._try(arg, values) for arg in formula.args]
                atom = formula.atom.with_args(each[0] for each in outcomes if each)
                return None not in outcomes and self.settles(atom, value, values, concluded)
            case _:
                return (outcome := self._try(formula, values)) is not None and outcome[0] == value

    def _try(self, node: Node, values: Values) -> Tried | None:
        outcome = self._tried[id(node)] = try_out(node, values, self)
        return outcome

    def _absence_that_settles(self, formula: Formula, value: bool) -> Formula | None:
        """Return the goal whose failure gives the formula this value: itself if closed, or a counterexample."""
        closed = self._evidence.closed
        return counterexample(formula, closed) if value else formula if is_closed(formula, closed) else None

    def _is_used(self, absence: Absent, values: Values) -> bool:
        ground = substitute(absence, values)
        return ground in self._other or any(_is_same(ground, each) for each in self._other)

    def _settles_pair(self, pair: Iff | Xor, value: bool, values: dict[Var, Value], concluded: bool) -> bool:
        """As `settles`, for `<->` and `xor`."""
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

    def _instances(self, formula: Forall | Exists, value: bool, values: dict[Var, Value]) -> Iterator[dict[Var, Value]]:
        """Yield a quantifier's values: the step's binding if one example suffices, else its Skolem terms."""
        variables = formula.variables
        outer = {variable: each for variable, each in values.items() if variable not in variables}
        if isinstance(formula, Exists) == value:
            # One example settles it, so any values will do. The step's binding says which to try.
            choices = [[(each, tried) for name, tried in self._binding if name == each.name] for each in variables]
            for choice in product(*filter(None, choices)):
                self._deadline.check()
                yield outer | dict(choice)
            return
        if isinstance(formula, Exists) and (condition := only_value(formula, self._evidence.unique)):
            for name, tried in self._binding:
                if name == variables[0].name and self.settles(condition, True, outer | {variables[0]: tried}, False):
                    self.require_only_value(*cast(Any, _fact_of(substitute(condition, outer | {variables[0]: tried}))))
                    yield outer | {variables[0]: tried}
        # It must hold of everything, which only its own witness can stand for.
        parameters = free_variables(formula)
        if all(each in values for each in parameters):
            row = tuple(values[each] for each in parameters)
            outer |= {each: witness_name(formula, each, row) for each in variables}
        yield outer

    def annotate(self, step: Step, formula: Formula) -> bool:
        """Record in a valid step what it computed and read, for display. Always returns True."""
        because = step.statement.because if step.statement else ()
        if (parts := computed_parts(step.statement, formula)) or because:
            values = {Var(name): value for name, value in step.binding}
            step.workings, step.readings = work_out(
                parts, values, self, self._tried if len(values) == len(step.binding) else {}
            )
            step.because = filled_in(because, values, Bounds.of(self._evidence)) if because else None
        return True

    # What an expression may ask. A total and a predicate's value must be among the steps used.

    def total(self, aggregate: Aggregate, values: Values) -> Value:
        ground = substitute(aggregate, values)
        totals = [each for each in self._other if isinstance(each, Compare) and each.operator == "="]
        for is_same in (operator.eq, _is_same):
            for known in (each for each in totals if is_same(each.left, ground)):
                return evaluate(known.right, {}, self)
        raise Undetermined("no step gives this total")

    def value_of(self, signature: Signature, key: Row) -> Value:
        for predicate, args, positive in self._true:
            if positive and predicate == signature.predicate and args and args[:-1] == key:
                return cast(Value, args[-1])
        raise Undetermined("no step gives this value")

    def require_different(self, left: Value, right: Value) -> None:
        Bounds.of(self._evidence).require_different(left, right)

    def require_complete(self, value: Value) -> None:
        Bounds.of(self._evidence).require_complete(value)

    def require_absent(self, table: Table, key: Value) -> None:
        Bounds.of(self._evidence).require_absent(table, key)

    def has_other_spellings(self, value: Value) -> bool:
        return True

    def require_refutable(self, signature: Signature, row: Row, stated: Value) -> None:
        Bounds.of(self._evidence).require_refutable(signature, row, stated)

    def require_only_value(self, signature: Signature, row: Row) -> None:
        Bounds.of(self._evidence).require_only_value(signature, row)


def _is_same(one: Any, other: Any) -> bool:
    """Compare by printed form, since a saved proof holds a record's path where a fresh one holds the record."""
    is_alike = type(one) is type(other) and getattr(one, "besides_defaults", 0) == getattr(other, "besides_defaults", 0)
    return is_alike and show(one) == show(other)
