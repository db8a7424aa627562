"""Runs a rule's constraints for the search: comparisons, collections, exceptions, totals and Skolem terms.

A bad value raises nothing here. The rule goes on under a doubt, so a division by zero does no harm if another
condition rules it out, whichever of the two runs first.
"""

from collections.abc import Mapping, Sequence
from typing import Any, TypeAlias, cast

from whyso.errors import BadValue, Undetermined
from whyso.logic.clauses import Constraint, Witness, as_written, rests_on_absence
from whyso.logic.expressions import evaluate, holds, members
from whyso.logic.formulas import Absent, Compare, Expression, Var
from whyso.logic.printer import show
from whyso.logic.witnesses import is_witness
from whyso.proof.bounds import Bounds
from whyso.proof.doubts import Doubt, Doubts, doubts_from
from whyso.prover.search.grades import CERTAIN, Caveat, Grade, doubted, grade_of
from whyso.prover.search.planner import Test, Unbound
from whyso.prover.search.procedures import Rule, Values
from whyso.prover.search.world import World

Known: TypeAlias = Mapping[Var, Any]
# Each way in which a constraint holds: the values that it gives, and how sure it is.
Solutions: TypeAlias = Sequence[tuple[Values, Grade]]
_HOLDS: Solutions = (((), CERTAIN),)
_CUT_SHORT = Doubt("a bound ended the search for an exception or a total")


def run(world: World, bounds: Bounds, step: Test | Unbound, rule: Rule, values: Values) -> Solutions:
    """Return each way in which the constraint holds: the values that it binds, and a grade."""
    constraint = step.constraint
    if isinstance(step, Unbound):
        shown = show(as_written(cast(Compare, constraint)))
        problem = BadValue(f"nothing gives {step.variable.name} a value in `{shown}`. Ask about one value")
        (doubt,) = doubts_from(problem, constraint, rule.clause)
        return [((), grade_of(Caveat("error", doubt.text, lacks_argument=True)))]
    known = {variable: values[position] for variable, position in step.reads.items()}
    if None in known.values():
        # Whatever left this value out has put the rule in doubt already.
        return [((None,) * len(step.gives), CERTAIN)]
    try:
        solutions = _solutions(world, bounds, step, known)
    except (BadValue, Undetermined) as problem:
        return [((None,) * len(step.gives), doubted(doubts_from(problem, constraint, rule.clause)))]
    is_cut_short = (world.limits_met or world.wanted_deeper_witness) and rests_on_absence(constraint)
    if is_cut_short and (solutions or not isinstance(constraint, Absent)):
        return [((None,) * len(step.gives), doubted((_CUT_SHORT,)))]
    return solutions


def _solutions(world: World, bounds: Bounds, step: Test, known: Known) -> Solutions:
    constraint: Constraint = step.constraint
    if isinstance(constraint, Witness):
        return _witness(world, constraint, known, step.gives)
    if isinstance(constraint, Absent):
        doubts: Doubts | None = bounds.absence(constraint, known)
        return () if doubts is None else [((), doubted(doubts))] if doubts else _HOLDS
    if not step.gives:
        return _HOLDS if holds(constraint, known, bounds) else ()
    source = cast(Expression, step.source)
    if constraint.operator == "=":
        return [((evaluate(source, known, bounds),), CERTAIN)]
    items: dict[Any, None] = {}
    further: Solutions = ()
    try:
        found = world.budget.deadline.checking(members(source, known, bounds, step.narrowing))
        items.update((member.value, None) for member in found)
    except Undetermined as problem:
        if not items:
            raise
        further = [((None,), doubted(doubts_from(problem, constraint, None)))]
    return [*(((item,), CERTAIN) for item in items if item is not None), *further]


def _witness(world: World, constraint: Witness, known: Known, gives: tuple[Var, ...]) -> Solutions:
    """Run a Skolem term in either direction: build its name from the parameters, or recover them from the name."""
    if all(parameter in known for parameter in constraint.parameters):
        if constraint.variable in known and not is_witness(known[constraint.variable]):
            return ()
        name = world.witness(constraint, tuple(known[parameter] for parameter in constraint.parameters))
        return [((name,) * len(gives), CERTAIN)] if name and known.get(constraint.variable, name) == name else ()
    if (row := world.parameters_of(constraint, known[constraint.variable])) is None:
        return ()
    found = dict(zip(constraint.parameters, row, strict=True))
    agrees = all(known.get(parameter, value) == value for parameter, value in found.items())
    return [(tuple(found[variable] for variable in gives), CERTAIN)] if agrees else ()
