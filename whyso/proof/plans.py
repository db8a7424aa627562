"""The plans that `bounds.py` runs for a goal, an exception or a total. Each is made once, and kept with the program."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from whyso.kb.relation import NO_FACTS, Place
from whyso.logic.clauses import COUNTED, MEASURED, UNUSED, Clause, Literal, ways_to_prove, ways_to_satisfy
from whyso.logic.formulas import (
    FALSE,
    Absent,
    Aggregate,
    Applied,
    Atom,
    Call,
    Compare,
    Formula,
    Index,
    Pattern,
    SetOf,
    Signature,
    Term,
    Value,
    ValueOf,
    Var,
    children,
    free_variables,
    is_term,
    walk,
)
from whyso.logic.lookalikes import LookalikeIndex
from whyso.logic.statements import Statement
from whyso.proof.joins import JoinStep, Match, Mode, Planner
from whyso.proof.program import ArgumentPlace, Program

_NO_CLAUSE = Clause((), (), Statement(FALSE, "", "query", origin="premise"), False)


@dataclass(slots=True)
class RulePlan:
    """One clause with its join order, for one pattern of known arguments."""

    clause: Clause
    head: tuple[Term, ...]
    steps: list[JoinStep]
    # It runs against the written direction, as a contrapositive does.
    is_backwards: bool = False
    # In a total: the positions that tell solutions apart, and those among them that tell counted things apart.
    positions: tuple[tuple[Var, ...], ...] = ()

    def answer(self, values: Mapping[Var, Any], pattern: Pattern) -> tuple[Any, ...]:
        """Instantiate the head. A place that the goal gave keeps the goal's value, even if a lookalike matched."""
        row = [values[term] if type(term) is Var else term for term in self.head]
        for place, wanted in enumerate(pattern):
            if wanted is not None:
                row[place] = wanted
        for group in self.positions:
            row.append(tuple([values[each] for each in group]))
        return tuple(row)


@dataclass(slots=True, eq=False)
class ScopePlan:
    """The plans for an exception, a total or a query: one for each disjunct. `outer` variables come bound."""

    scope: Absent | Aggregate | None
    outer: tuple[Var, ...]
    plans: list[RulePlan]
    # Only the existence of a solution matters.
    is_ground: bool
    # The constants in it that name things.
    names: Sequence[Value] = ()


class RulesByName:
    """Indexes a predicate's many rules by the name that their conclusion has in one argument place."""

    def __init__(self, plans: list[RulePlan], place: int) -> None:
        self._by_name: dict[Value, list[RulePlan]] = {}
        self._others: list[RulePlan] = []
        for plan in plans:
            # A name such as ledger[0] stands for a row, and may be any of that row's cells.
            if type(name := plan.head[place]) is str and not name.endswith("]"):
                self._by_name.setdefault(name, []).append(plan)
            else:
                self._others.append(plan)
        self._lookalikes = LookalikeIndex(self._by_name)
        self.is_selective = len(self._others) < len(plans) // 2

    def fitting(self, name: str) -> list[RulePlan]:
        """The rules that conclude this name, a lookalike of it, or something that is no name."""
        names = name, *self._lookalikes.of(name)
        return [*(plan for each in names for plan in self._by_name.get(each, ())), *self._others]


def goal_plans(
    program: Program, signature: Signature, known: tuple[bool, ...], mode: Mode
) -> tuple[list[RulePlan], bool]:
    """Return the rule plans for a goal, and whether a key with no stored fact counts as a missing value."""

    def make() -> tuple[list[RulePlan], bool]:
        if mode == "value":
            args = tuple(Var(f"'{place}") for place in range(signature.arity))
            pattern = tuple(arg if has else None for arg, has in zip(args, known, strict=True))
            gives = [(place, arg) for place, arg in enumerate(args) if not known[place]]
            return [RulePlan(_NO_CLAUSE, args, [Match(signature, pattern, "plain", True, gives=gives)])], False
        plans = [
            _plan(program, clause, head, known, mode)
            for clause, head in program.directions(signature)
            if not (clause.defeasible and mode == "classical") and not (clause.is_default and mode == "stated")
        ]
        # Where rules may give the value too, `value` mode tells whether it is missing.
        is_for_facts = (
            mode == "classical" or not program.heads(signature) or signature.unsigned() in program.rulebook.columns
        )
        return plans, mode != "stated" and is_for_facts and program.holds_values(signature)

    return program.remembered((signature, known, mode), make)


def _plan(program: Program, clause: Clause, head: Literal, known: tuple[bool, ...], mode: Mode) -> RulePlan:
    bound = [arg for arg, has in zip(head.atom.args, known, strict=True) if has and isinstance(arg, Var)]
    steps = Planner(program, clause, head, mode).plan(bound, head.atom.args)
    return RulePlan(clause, head.atom.args, steps, is_backwards=not head.concluded)


def scope_plan(program: Program, scope: Absent | Aggregate) -> ScopePlan:
    """Return the cached plan of an exception or total.

    Hashing a formula is slow, so the cache is tried by `id` first. The entry holds the scope, so its id is not
    reused.
    """
    return program.remembered(
        id(scope), lambda: (program.remembered(scope, lambda: _scope_plan(program, scope)), scope)
    )[0]


def _scope_plan(program: Program, scope: Absent | Aggregate) -> ScopePlan:
    outer, plans = tuple(free_variables(scope)), []
    for way in ways_to_satisfy(scope, program.rulebook.closed, program.kb.statement_with(scope)):
        if isinstance(scope, Absent):
            planner = Planner(program, way, None, "stated" if scope.besides_defaults else "plain")
            plans.append(RulePlan(way, (), planner.plan(outer, ())))
            continue
        # A variable that only another alternative has must not multiply this one's solutions.
        own = (each if each in way.variables() else UNUSED for each in scope.variables)
        head = (COUNTED if scope.operator == "count" else MEASURED, *own)
        planner = Planner(program, way, None, "plain", totalled=scope.variables)
        of_term = (
            position
            for constraint, position in planner.positions.items()
            if constraint.left in free_variables(scope.term)
        )
        plans.append(
            RulePlan(
                way, head, planner.plan(outer, head), positions=(tuple(planner.positions.values()), tuple(of_term))
            )
        )
    return ScopePlan(scope, outer, plans, isinstance(scope, Absent), _named_things(scope))


def _named_things(scope: Absent | Aggregate) -> list[Value]:
    """List the constants in a scope that name things, leaving out thresholds and the texts of tests."""
    named: list[Any] = []
    for node in walk(scope):
        if isinstance(node, Atom | Applied | ValueOf | Index):
            named += (each for each in children(node) if is_term(each))
        elif isinstance(node, Compare) and node.operator in ("=", "!=", "in", "not in"):
            sides = (item for side in children(node) for item in (side.items if isinstance(side, SetOf) else (side,)))
            if not any(isinstance(side, Call) for side in children(node)):
                named += (each for each in sides if isinstance(each, str))
    return [each for each in dict.fromkeys(named) if not isinstance(each, Var)]


def question_plan(program: Program, formula: Formula, variables: tuple[Var, ...]) -> ScopePlan:
    """Return the cached plan that finds the values of `variables` for which the formula holds."""

    def make() -> tuple[ScopePlan, Formula]:
        plans = []
        for way in ways_to_prove(formula, program.rulebook.closed, program.kb.statement_with(formula)):
            head = tuple(each if each in way.variables() else UNUSED for each in variables)
            plans.append(RulePlan(way, head, Planner(program, way, None, "plain").plan((), head)))
        return ScopePlan(None, (), plans, not variables), formula

    return program.remembered((id(formula), variables), make)[0]


def unvalued_things(
    program: Program, picked_from: frozenset[ArgumentPlace], valued_in: frozenset[ArgumentPlace] | None
) -> Collection[Value]:
    """List the values in `picked_from` that some column of `valued_in` lacks. If that is None, list all."""

    def places(signature: Signature, place: int) -> list[Place]:
        relations = [program.kb.relations.get(signature, NO_FACTS), *program.kb.blanks.relations(signature)]
        return [(part, place) for relation in relations for part in relation.parts(place)]

    def find() -> list[Value]:
        picked = [each for column in picked_from for each in places(*column)]
        lacking = {value for part, place in picked for value in part.column(place)} if valued_in is None else set()
        for signature, at in valued_in or ():
            is_yes_no = signature.unsigned() in program.rulebook.columns
            valued = places(signature, at) + (places(signature.opposite(), at) if is_yes_no else [])
            lacking.update(*(part.values_outside(place, valued) for part, place in picked))
        lacking.discard(None)
        return sorted(lacking, key=str)

    return program.remembered_of_rows(("unvalued", picked_from, valued_in), find)
