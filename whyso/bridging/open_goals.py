"""The goals that a failed search could not meet: where a bridge could help."""

from collections.abc import Iterator
from contextlib import suppress

from whyso.bridging.candidates import Gap
from whyso.bridging.links import consequences
from whyso.logic.formulas import And, Atom, Exists, Formula, Implies, Not, Or, Signature, Var
from whyso.logic.witnesses import is_witness
from whyso.prover.search.attempt import Attempt
from whyso.prover.search.tabling import Search, Table
from whyso.prover.search.theory import Theory
from whyso.prover.search.world import OutOfSteps, World

_STEPS_TO_FIND_GAPS = 20_000
_MOST_GAPS, _MOST_GAPS_OF_A_PREDICATE = 300, 100


def own_gaps(formula: Formula, positive: bool = True) -> Iterator[Gap]:
    """The literals that the formula itself asks for."""
    match formula:
        case Atom():
            pattern = tuple(None if isinstance(arg, Var) else arg for arg in formula.args)
            yield Gap(formula.signature(positive), pattern, is_asked=True)
        case Not():
            yield from own_gaps(formula.body, not positive)
        case And() | Or():
            for part in formula.parts:
                yield from own_gaps(part, positive)
        case Implies():
            yield from own_gaps(formula.left, not positive)
            yield from own_gaps(formula.right, positive)
        case Exists() if positive:
            yield from own_gaps(formula.body)


def gaps_below(formula: Formula, world: World, theory: Theory) -> list[Gap]:
    """The unmet conditions of the rules that could conclude it, nearest first."""
    # A goal is also met if its opposite leads to something that can be denied.
    opposites = (gap.signature.opposite() for gap in own_gaps(formula))
    denials = [later.opposite() for each in opposites for later in consequences(each, theory.rulebook)]
    search = Search(world, splits_cases=False, tables_facts=True)
    with suppress(OutOfSteps), world.budget.at_most(_STEPS_TO_FIND_GAPS):
        Attempt(search, formula, theory.with_gaps().with_facts(denials))
    by_predicate: dict[Signature, dict[Gap, None]] = {}
    for (procedure, pattern), table in search.tables.items():
        signature = procedure.signature
        if signature and signature.predicate and _is_worth_a_guess(signature, table):
            by_predicate.setdefault(signature, {})[Gap(signature, pattern)] = None
    return [gap for gaps in by_predicate.values() for gap in list(gaps)[:_MOST_GAPS_OF_A_PREDICATE]][:_MOST_GAPS]


def _is_worth_a_guess(signature: Signature, table: Table) -> bool:
    if table.is_settled or any(map(is_witness, table.pattern)):
        return False
    if table.is_ground or not signature.positive:
        return table.is_ground
    # With no constant to go by, only if it has no answer at all.
    return not table.answers or any(value is not None for value in table.pattern)
