"""Turns the search's derivations into proof steps that cite the statements as written."""

from collections.abc import Generator, Iterable
from typing import Any, TypeAlias

from whyso.logic.clauses import Witness, scopes_in, written_name
from whyso.logic.formulas import (
    FALSE,
    Absent,
    And,
    Compare,
    Formula,
    Row,
    Signature,
    Var,
    disjoin,
    free_variables,
    substitute,
)
from whyso.proof.bounds import Bounds
from whyso.proof.steps import Binding, Step
from whyso.prover.search.case_splits import CaseSplit, Instance
from whyso.prover.search.planner import Lookup, Plan
from whyso.prover.search.procedures import DOMAIN, Procedure, Values
from whyso.prover.search.relevance import is_beyond_dispute
from whyso.prover.search.tabling import AnswerTable, Search

# One answer of one table. Steps ask for these by yielding them, since a proof may be thousands deep.
_Wanted: TypeAlias = tuple[Search, AnswerTable, Row]
_Recipe: TypeAlias = Generator[_Wanted, int, Any]


def _binding(values: Iterable[tuple[Any, Any]]) -> Binding:
    return tuple([(written_name(term), value) for term, value in values if type(term) is Var and term.name[0] != "'"])


class Trace:
    """Builds the list of proof steps. A step that several conclusions share appears once."""

    def __init__(self) -> None:
        self.steps: list[Step] = []
        self._numbers: dict[Any, int] = {}

    def add(self, step: Step) -> int:
        self.steps.append(step)
        return len(self.steps) - 1

    def prove(self, search: Search, table: AnswerTable, row: Row) -> int:
        """Add the steps that derive this answer, and return the number of the last one."""
        return self._run(self._answer(search, table, row), search)

    def prove_conflict(self, split: CaseSplit) -> int:
        return self._run(self._case_split(split, FALSE, supposes=False), split.lemmas)

    def _run(self, recipe: _Recipe, search: Search) -> int:
        """Drive the generators with an explicit stack, since a proof may be deeper than Python's recursion limit."""
        stack: list[tuple[_Recipe, Any]] = [(recipe, None)]
        number: Any = None
        while stack:
            try:
                wanted = stack[-1][0].send(number)
            except StopIteration as finished:
                number = self._numbers[stack.pop()[1]] = finished.value
                if not len(self.steps) % 256:
                    search.world.budget.deadline.check()
            else:
                if (number := self._numbers.get(key := wanted[1:])) is None:
                    stack.append((self._answer(*wanted), key))
        return int(number)

    def _fact(self, search: Search, procedure: Procedure, row: Row) -> int | None:
        """Return the number of the step that states this fact, adding it if it is new. None if it is not stored."""
        if procedure.signature is None:
            return None
        if (number := self._numbers.get(key := (procedure.signature, row))) is None:
            if (statement := search.world.fact(procedure.signature, row)) is None:
                return None
            if isinstance(statement.content, And):
                step = Step("rule", search.world.literal(*key), statement)
            else:
                step = Step("fact", statement.content, statement)  # type: ignore[arg-type]
            number = self._numbers[key] = self.add(step)
        return number

    def _conclusion(self, search: Search, procedure: Procedure, row: Row) -> Formula:
        if procedure.signature is not None:
            return search.world.literal(procedure.signature, row)
        assert procedure.question is not None
        formula, variables = procedure.question
        return substitute(formula, dict(zip(variables, row, strict=True)))

    def _answer(self, search: Search, table: AnswerTable, row: Row) -> _Recipe:
        _, _, reason, values = table.answers[row]
        if reason is None:
            return self._fact(search, table.procedure, row)
        conclusion = self._conclusion(search, table.procedure, row)
        if isinstance(reason, CaseSplit):
            return (yield from self._case_split(reason, conclusion, supposes=True))
        if reason.rule.role == "jump":
            return (yield from self._unfold_hops(search, table, row, reason, values))
        uses = yield from self._conditions(search, reason, values)
        if reason.rule.role == "alias":
            return uses[0]
        binding = _binding([(term, values[position]) for term, position in reason.positions.items()])
        if table.procedure.signature is None:
            return self.add(Step("combined", conclusion, None, tuple(uses), binding))
        assert reason.rule.clause is not None
        return self.add(Step("rule", conclusion, reason.rule.clause.statement, tuple(uses), binding))

    def _conditions(self, search: Search, plan: Plan, values: Values, skip: Procedure | None = None) -> _Recipe:
        """Prove each condition, exception and total of a rule instance, and return their step numbers."""
        search.world.budget.deadline.check()
        lookups = {step.goal: step for step in plan.steps if type(step) is Lookup}
        uses = []
        for goal in plan.rule.goals:
            if goal.procedure is not skip and goal.procedure.signature != DOMAIN:
                lookup = lookups[goal]
                row = lookup.row(values)
                number = self._fact(search, goal.procedure, row)
                if number is None:
                    number = yield search, search.tables[goal.procedure, lookup.pattern(values)], row
                uses.append(number)
        for constraint in plan.rule.constraints:
            for scope in () if isinstance(constraint, Witness) else scopes_in(constraint):
                known = {term: values[position] for term, position in plan.positions.items() if type(term) is Var}
                uses.append((yield from self._scope(search, scope, known)))
        return uses

    def _scope(self, search: Search, scope: Any, known: dict[Var, Any]) -> _Recipe:
        """The step for an exception or total. It uses a total's members, and the lemmas that the bounds need."""
        values = {each: known[each] for each in free_variables(scope)}
        if (ground := substitute(scope, values)) in self._numbers:
            return self._numbers[ground]
        bounds = Bounds(search.world, search) if search.needs_lemmas(scope) else Bounds.of(search.world)
        uses: dict[int, None] = {}
        if isinstance(scope, Absent):
            bounds.absence(scope, values)
            step = Step("absent", ground)
        else:
            total = bounds.totalled(scope, values)
            step = Step("total", Compare("=", ground, total.value))
            # Members that could be in conflict need their steps, for the conflict search to try.
            is_cited = total.cited and is_beyond_dispute(search.world, scope.body, scope.term)
            complete = search.finished()
            for row in () if is_cited else (table := complete.scope_table(scope, values)).certain_rows():
                if isinstance(reason := table.answers[row].reason, Plan):
                    conditions = yield from self._conditions(complete, reason, table.answers[row].values)
                    uses.update(dict.fromkeys(conditions))
        for goal, given, row in bounds.lemmas_used:
            if isinstance(goal, Signature):
                table = search.inner.solve(search.world.theory.procedure(goal), given)
            else:
                table = search.inner.scope_table(goal, given)
                row = (*table.pattern[: len(table.pattern) - len(row)], *row)
            uses[(yield search.inner, table, row)] = None
        step.uses, step.instance_of = tuple(uses), (scope, values)
        self._numbers[ground] = self.add(step)
        return self._numbers[ground]

    def _unfold_hops(self, search: Search, table: AnswerTable, row: Row, jump: Plan, values: Values) -> _Recipe:
        """Undo the factoring of `closure.py`: replay its hops from the far end, as steps of the rule as written."""
        hops = jump.rule.goals[0].procedure
        rest, *types = yield from self._conditions(search, jump, values, skip=hops)
        free = table.pattern.index(None)
        assert jump.rule.clause is not None
        plan = jump
        while lookup := next((s for s in plan.steps if type(s) is Lookup and s.goal.procedure is hops), None):
            hop = search.tables[hops, lookup.pattern(values)].answers[lookup.row(values)]
            assert isinstance(hop.reason, Plan)
            plan, values = hop.reason, hop.values
            known = {term: values[position] for term, position in plan.positions.items()}
            known[jump.rule.head[free]] = row[free]
            uses = yield from self._conditions(search, plan, values, skip=hops)
            conclusion = self._conclusion(search, table.procedure, tuple(known[term] for term in jump.rule.head))
            statement = jump.rule.clause.statement
            rest = self.add(Step("rule", conclusion, statement, (*uses, rest, *types), _binding(known.items())))
        return rest

    def _case_split(self, split: CaseSplit, conclusion: Formula, *, supposes: bool) -> _Recipe:
        """Add a `cases` step, after the steps for the lemmas and clause instances that it uses."""
        lemmas = split.lemmas
        uses, supposed = [], []
        for instance in split.instances:
            if instance.clause is None:
                signature, row = instance.literals[0]
                table = lemmas.solve(lemmas.world.theory.procedure(signature, classical=True), row)
                uses.append((yield lemmas, table, row))
            elif supposes and instance.clause in split.seeds:
                supposed.append((_disjunction(lemmas, instance), _binding(instance.values)))
            else:
                statement, clause = instance.clause.statement, _disjunction(lemmas, instance)
                is_fact = clause == statement.content and len(instance.literals) == 1
                uses.append(
                    self.add(Step("fact" if is_fact else "rule", clause, statement, (), _binding(instance.values)))
                )
        return self.add(Step("cases", conclusion, None, tuple(uses), (), tuple(supposed)))


def _disjunction(search: Search, instance: Instance) -> Formula:
    return disjoin(search.world.literal(*literal) for literal in instance.literals)
