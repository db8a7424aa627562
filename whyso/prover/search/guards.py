"""The conditions that no fact answers: comparisons, exceptions, totals and witnesses.

None of them raises for a bad value. The rule goes on under a doubt instead, so that a division by zero
which another condition rules out does no harm, whichever of the two runs first.
"""

from __future__ import annotations

from collections.abc import Mapping
from typing import TYPE_CHECKING, Any, TypeAlias, cast

from whyso.kb.rulebook import assignment
from whyso.logic.clauses import Witness
from whyso.logic.formulas import (
    Absent,
    Aggregate,
    Compare,
    Expression,
    Value,
    Var,
    free_variables,
)
from whyso.logic.printer import show
from whyso.logic.statements import DIFFERS
from whyso.logic.values import BadValue, Undetermined, compare, evaluate, total_of
from whyso.logic.witnesses import is_witness
from whyso.prover.search.doubts import reason_to_doubt_difference, reasons_to_doubt
from whyso.prover.search.grades import CERTAIN, Caveat, Grade, combine, doubted, grade_of
from whyso.prover.search.planner import Test, Unbound, Values
from whyso.prover.search.procedures import Rule
from whyso.prover.search.world import World

if TYPE_CHECKING:
    from whyso.prover.search.tabling import Search, Table

Known: TypeAlias = Mapping[Var, Any]
# The values that the guard gives, and how sure it is. None if it fails.
Outcome: TypeAlias = tuple[Values, Grade] | None


class _Doubtful(Exception):
    def __init__(self, grade: Grade) -> None:
        self.grade = grade


def run(search: Search, step: Test | Unbound, rule: Rule, values: Values) -> Outcome:
    if isinstance(step, Unbound):
        assert not isinstance(step.guard, Witness)
        problem = f"nothing gives {step.variable.name} a value in `{show(step.guard)}`. Ask about one value"
        return (), _error(rule, problem)
    known = {variable: values[position] for variable, position in step.reads.items()}
    missing = (None,) * len(step.gives)
    if None in known.values():
        # The empty cell that left this value out has put the rule in doubt already.
        return missing, CERTAIN
    try:
        match step.guard:
            case Witness():
                return _witness(search.world, step.guard, known, step.gives)
            case Absent():
                return _absent(search, step.guard, known)
            case Compare():
                return _compare(search, step.guard, known, step.gives)
    except BadValue as problem:
        return missing, _error(rule, str(problem))
    except _Doubtful as doubtful:
        return missing, doubtful.grade
    except Undetermined:
        return missing, doubted("a comparison involves something that is only said to exist, and has no name")


def _error(rule: Rule, problem: str) -> Grade:
    assert rule.clause is not None
    statement = rule.clause.statement
    text = f"{statement.place}: {problem}\n    {statement.text}" if statement.text else problem
    return grade_of(Caveat("error", text))


def _witness(world: World, guard: Witness, known: Known, gives: tuple[Var, ...]) -> Outcome:
    if all(parameter in known for parameter in guard.parameters):
        if guard.variable in known and not is_witness(known[guard.variable]):
            return None
        name = world.witness(guard, tuple(known[parameter] for parameter in guard.parameters))
        return ((name,) * len(gives), CERTAIN) if name and known.get(guard.variable, name) == name else None
    if (row := world.parameters_of(guard, known[guard.variable])) is None:
        return None
    found = dict(zip(guard.parameters, row, strict=True))
    agrees = all(known.get(parameter, value) == value for parameter, value in found.items())
    return (tuple(found[variable] for variable in gives), CERTAIN) if agrees else None


def scope_table(search: Search, scope: Absent | Aggregate, known: Known) -> Table:
    """Every solution of an exception or total. Each row has the outer variables' values, then its own."""
    outer = tuple(free_variables(scope))
    own = scope.variables if isinstance(scope, Aggregate) else ()
    procedure = search.world.theory.exception(scope.body, outer, own)
    return search.inner.solve(procedure, tuple(known[variable] for variable in outer) + (None,) * len(own))


def _doubt(search: Search, scope: Absent | Aggregate, known: Known, table: Table) -> Grade:
    grade = CERTAIN
    for derivation in table.answers.values():
        grade = combine(grade, derivation.grade)
    for reason in reasons_to_doubt(search, scope, known, table):
        grade = combine(grade, doubted(reason))
    return grade


def _absent(search: Search, guard: Absent, known: Known) -> Outcome:
    table = scope_table(search, guard, known)
    return None if table.is_settled else ((), _doubt(search, guard, known, table))


def total(search: Search, aggregate: Aggregate, known: Known) -> Value:
    table = scope_table(search, aggregate, known)
    if (grade := _doubt(search, aggregate, known, table)) is not CERTAIN:
        raise _Doubtful(grade)
    solutions = [row[-len(aggregate.variables) :] for row in table.answers]
    if any(is_witness(value) for solution in solutions for value in solution):
        raise Undetermined
    return total_of(aggregate, solutions)


def value_of(search: Search, expression: Expression, known: Known) -> Value | None:
    """None where the value is in doubt or cannot be computed."""
    try:
        return _value(search, expression, known) if known.keys() >= set(free_variables(expression)) else None
    except (BadValue, Undetermined, _Doubtful):
        return None


def _value(search: Search, expression: Expression, known: Known) -> Value:
    return evaluate(expression, known, search.world.today, lambda aggregate: total(search, aggregate, known))


def _compare(search: Search, guard: Compare, known: Known, gives: tuple[Var, ...]) -> Outcome:
    if gives and (assigned := assignment(guard, set(known))):
        return (_value(search, cast(Expression, assigned[1]), known),), CERTAIN
    left, right = _value(search, guard.left, known), _value(search, guard.right, known)
    holds = compare(guard.operator, left, right)
    differ = guard.operator in ("=", "!=", DIFFERS) and left != right
    if differ and (why := reason_to_doubt_difference(search.world, left, right, of_unique=guard.operator == DIFFERS)):
        return (), doubted(why)
    return ((), CERTAIN) if holds else None
