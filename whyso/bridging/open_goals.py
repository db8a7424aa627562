"""The goals that a failed search could not meet: where a bridge could help."""

from collections.abc import Iterator
from contextlib import suppress
from typing import NamedTuple

from whyso.bridging.links import consequences
from whyso.deadline import OutOfSteps
from whyso.logic.formulas import And, Atom, Exists, Formula, Implies, Not, Or, Pattern, Signature, Var
from whyso.logic.witnesses import is_witness
from whyso.prover.search.attempt import ProofAttempt
from whyso.prover.search.tabling import AnswerTable, Search
from whyso.prover.search.theory import Theory
from whyso.prover.search.world import World

_STEPS_TO_FIND_GOALS = 20_000
_MOST_GOALS, _MOST_GOALS_OF_A_PREDICATE = 300, 100
_VARIABLE_NAMES = "xyzuvw"


class OpenGoal(NamedTuple):
    """A literal that the search could not prove. None in the pattern stands for any value."""

    signature: Signature
    pattern: Pattern
    # A goal of the query itself is the likeliest to need a bridge, and is worth a longer search.
    is_asked: bool = False

    @property
    def variables(self) -> tuple[Var, ...]:
        """One variable for each argument, with which a rule about this goal is written."""
        return variables_for(len(self.pattern))


def variables_for(count: int) -> tuple[Var, ...]:
    """Return this many variables: x, y, z and so on."""
    names = [*_VARIABLE_NAMES, *(f"?v{place}" for place in range(count))]
    return tuple(map(Var, names[:count]))


def asked_goals(formula: Formula, positive: bool = True) -> Iterator[OpenGoal]:
    """Yield the literals that the formula itself asks for, as goals."""
    match formula:
        case Atom():
            pattern = tuple(None if isinstance(arg, Var) else arg for arg in formula.args)
            yield OpenGoal(formula.signature(positive), pattern, is_asked=True)
        case Not():
            yield from asked_goals(formula.body, not positive)
        case And() | Or():
            for part in formula.parts:
                yield from asked_goals(part, positive)
        case Implies():
            yield from asked_goals(formula.left, not positive)
            yield from asked_goals(formula.right, positive)
        case Exists() if positive:
            yield from asked_goals(formula.body)


def open_goals_below(formula: Formula, world: World, theory: Theory) -> list[OpenGoal]:
    """Return the unproved conditions of the rules that could conclude the formula, nearest first."""
    # A goal is also met if its opposite leads to something that can be denied.
    opposites = (goal.signature.opposite() for goal in asked_goals(formula))
    denials = [later.opposite() for each in opposites for later in consequences(each, theory.rulebook)]
    search = Search(world, splits_cases=False, tables_facts=True)
    with suppress(OutOfSteps), world.budget.at_most(_STEPS_TO_FIND_GOALS):
        ProofAttempt(search, formula, theory.with_idle_rules().with_facts(denials))
    by_predicate: dict[Signature, dict[OpenGoal, None]] = {}
    for (procedure, pattern), table in search.tables.items():
        signature = procedure.signature
        if signature and signature.predicate and _is_worth_a_guess(signature, table):
            by_predicate.setdefault(signature, {})[OpenGoal(signature, pattern)] = None
    return [goal for goals in by_predicate.values() for goal in list(goals)[:_MOST_GOALS_OF_A_PREDICATE]][:_MOST_GOALS]


def _is_worth_a_guess(signature: Signature, table: AnswerTable) -> bool:
    """Whether a subgoal is still open, names no witness, and is specific enough to ask a model about."""
    if table.is_settled or any(map(is_witness, table.pattern)):
        return False
    if table.is_ground or not signature.positive:
        return table.is_ground
    # A goal with no constant counts only if it has no answer at all.
    return not table.answers or any(value is not None for value in table.pattern)
