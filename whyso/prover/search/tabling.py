"""Best-first backward search with tabled subgoals: Algorithm 1 of the LLM-TH paper, made to end.

Each distinct goal gets one table. A rule that needs the goal waits there for its answers, so recursion
never repeats work. Conditions that only stored facts can meet are resolved on the spot against the
indexes, all in one pass (hyperresolution, equation 2). Answers leave the queue in the order of
equation 15, so the first answer to a goal is its best. The same search serves strict and bridged proofs.
"""

from collections import deque
from collections.abc import Collection, Iterable, Mapping
from heapq import heappop, heappush
from itertools import count
from types import MappingProxyType
from typing import Any, NamedTuple, TypeAlias

from whyso import limits
from whyso.deadline import ITEMS_BETWEEN_CHECKS
from whyso.errors import LimitError, TooDeepError
from whyso.logic.clauses import scopes_in
from whyso.logic.formulas import Absent, Aggregate, Pattern, Row, Signature, Var, free_variables
from whyso.logic.statements import Statement
from whyso.proof.bounds import Bounds
from whyso.prover.search import case_splits, constraints
from whyso.prover.search.grades import CERTAIN, Grade, combine, has_too_many_bridges
from whyso.prover.search.planner import Lookup, Plan, Plans, Same, plans_for
from whyso.prover.search.procedures import Procedure, Values
from whyso.prover.search.relevance import can_need_cases, is_absence, scope_can_need_cases
from whyso.prover.search.world import World

_STEPS_BETWEEN_CHECKS = 500


class Derivation(NamedTuple):
    grade: Grade
    length: int  # equation 14
    # The rule that ran and its values, a case split, or None for a stored fact.
    reason: "Plan | case_splits.CaseSplit | None"
    values: Values


_STORED = Derivation(CERTAIN, 0, None, ())
_NO_ANSWERS: Any = MappingProxyType({})
# A rule that has stopped at a goal: its plan and next step, its values, grade and length so far, and its own table.
_Waiter: TypeAlias = tuple[Plan, int, Values, Grade, int, "AnswerTable"]


class AnswerTable:
    """The table of one goal. Most never get an answer, so they start out sharing an empty mapping."""

    __slots__ = ("answers", "is_settled", "offered", "pattern", "plans", "procedure", "routes", "waiting")

    def __init__(self, procedure: Procedure, pattern: Pattern, plans: Plans, waiting: list["_Waiter"]) -> None:
        self.procedure = procedure
        self.pattern = pattern
        self.plans = plans
        self.waiting = waiting
        # A ground goal with a certain answer on its way needs no more work.
        self.is_settled = False
        self.answers: dict[Any, Derivation] = _NO_ANSWERS
        self.offered: dict[Any, Derivation] = _NO_ANSWERS
        self.routes: set[Any] | None = None

    @property
    def is_ground(self) -> bool:
        return None not in self.pattern

    def certain_rows(self) -> list[Any]:
        return [row for row, derivation in self.answers.items() if derivation.grade is CERTAIN]


class Search:
    """The tables and the answer queue of one search. `solve` may be called many times, and reuses the tables."""

    def __init__(
        self,
        world: World,
        *,
        splits_cases: bool = True,
        level: int = 0,
        banned: Collection[Statement] = (),
        tables_facts: bool = False,
    ) -> None:
        """Start a search. `level` is its stratum: how deeply it is nested in exceptions and totals.

        It uses no rule from `banned`. With `tables_facts`, even a lookup of stored facts leaves a table.
        """
        self.world, self.level, self.splits_cases, self._banned = world, level, splits_cases, banned
        self.tables: dict[tuple[Procedure, Pattern], AnswerTable] = {}
        self._amended, self._deadline = world.amended, world.budget.deadline
        self._tables_facts = tables_facts
        self._unexpanded: deque[AnswerTable] = deque()
        self._queue: list[tuple[Grade, int, int, AnswerTable, Any, Derivation]] = []
        self._order = count(1)
        self._entries = 0
        self._fuel = _STEPS_BETWEEN_CHECKS
        # Goals still to be tried by a case split: the roots, and the conditions of rules that use negation as failure.
        self._to_split: dict[AnswerTable, None] = {}
        self._split: set[AnswerTable] = set()
        self._inner: Search | None = None
        self._lemmas: Search | None = None
        self._bounds_with_lemmas: Bounds | None = None

    @property
    def inner(self) -> "Search":
        """The search of the next stratum. Exceptions and totals need complete tables, which this one may lack."""
        if self._inner is None:
            if self.level >= limits.ABSENCE_LEVELS:
                raise LimitError(
                    f"exceptions and totals nest more than {limits.ABSENCE_LEVELS} deep. Flatten these rules"
                )
            self._inner = Search(self.world, level=self.level + 1)
        return self._inner

    def bounds_for(self, node: Any) -> Bounds:
        """Return the bounds in which to evaluate a constraint, with this search as a source of lemmas if needed."""
        if not self.needs_lemmas(node):
            return Bounds.of(self.world)
        self._bounds_with_lemmas = self._bounds_with_lemmas or Bounds(self.world, self)
        return self._bounds_with_lemmas

    def needs_lemmas(self, node: Any) -> bool:
        """Whether an exception or total in the node may depend on a case split or a Skolem constant."""
        world = self.world
        return world.theory.remembered(
            ("lemmas", id(node)), lambda: (any(scope_can_need_cases(world, each) for each in scopes_in(node)), node)
        )[0]

    def rows(self, signature: Signature, pattern: Pattern) -> Iterable[Row]:
        """A goal's answers, as lemmas for the bounds."""
        world = self.world
        if is_absence(world, signature) or not (world.theory.rulebook.witnesses or can_need_cases(world, signature)):
            return ()
        return self.inner.solve(self.world.theory.procedure(signature), pattern).certain_rows()

    def solutions(self, scope: Absent | Aggregate, values: Mapping[Var, Any]) -> Iterable[Row]:
        """An exception's or total's solutions, as lemmas for the bounds."""
        if isinstance(scope, Absent) and scope.besides_defaults:
            return ()
        return [row[len(free_variables(scope)) :] for row in self.inner.scope_table(scope, values).certain_rows()]

    def scope_table(self, scope: Absent | Aggregate, values: Mapping[Var, Any]) -> AnswerTable:
        """Every solution of an exception or total. Each row has the shared variables' values, then its own."""
        own = (None,) * len(scope.variables) if isinstance(scope, Aggregate) else ()
        pattern = tuple(values[each] for each in free_variables(scope)) + own
        return self.solve(self.world.theory.members(scope), pattern)

    def finished(self) -> "Search":
        """This search if it has run to its end, so that its tables can be used again. Otherwise the inner one."""
        return self.inner if self._queue or self._unexpanded or self._to_split or self._banned else self

    def without_splits(self) -> "Search":
        return Search(self.world, splits_cases=False)

    @property
    def lemmas(self) -> "Search":
        """A search without case splits. A case split may use its answers as unit clauses."""
        if self._lemmas is None:
            self._lemmas = Search(self.world, splits_cases=False)
        return self._lemmas

    def solve(self, procedure: Procedure, pattern: Pattern, *, split_cases: bool = True) -> AnswerTable:
        """The goal's table, with all its answers, or for a ground goal the best one."""
        root = self._table(procedure, pattern)
        if split_cases and root not in self._split:
            self._to_split[root] = None
        try:
            for certain_only in (True, False):
                if certain_only or self._queue:
                    self._run(root, certain_only)
                while self.splits_cases and self._to_split and not root.is_settled:
                    # Latest first: conditions before the goals that need them.
                    if self._split_cases(self._to_split.popitem()[0]):
                        self._run(root, certain_only)
        except RecursionError:
            raise TooDeepError from None
        used, self._fuel = _STEPS_BETWEEN_CHECKS - self._fuel, _STEPS_BETWEEN_CHECKS
        self.world.budget.spend(used)
        return root

    def first_answer(self, procedure: Procedure, pattern: Pattern) -> Any:
        """Return any one answer, or None. It leaves work in the queue, which slows later use of this search."""
        root = self._table(procedure, pattern)
        self._run(root, certain_only=True, one_will_do=True)
        return next(iter(root.answers), None)

    def _split_cases(self, table: AnswerTable) -> bool:
        """Offer the table the answers that only a case split finds. True if there were any."""
        self._split.add(table)
        found = [] if table.is_settled else list(case_splits.answers(self, table))
        for row, split in found:
            self._offer(table, row, Derivation(CERTAIN, 1, split, ()))
        return bool(found)

    def _table(self, procedure: Procedure, pattern: Pattern) -> AnswerTable:
        if (table := self.tables.get((procedure, pattern))) is None:
            table = self.tables[procedure, pattern] = AnswerTable(
                procedure, pattern, plans_for(procedure, pattern, self._deadline), []
            )
            self._unexpanded.append(table)
        return table

    def _run(self, root: AnswerTable, certain_only: bool, one_will_do: bool = False) -> None:
        """Expand goals and deliver queued answers, best first, until the root is answered or no work is left."""
        queue, unexpanded, join = self._queue, self._unexpanded, self._join
        one_will_do = one_will_do or root.is_ground
        while not (one_will_do and root.answers and (not root.is_settled or root.certain_rows())):
            # A guess or a doubt waits until nothing certain can still turn up.
            if not queue or queue[0][0] is not CERTAIN:
                if unexpanded:
                    self._expand(unexpanded.popleft())
                    continue
                if not queue or certain_only:
                    return
            grade, length, order, table, row, derivation = heappop(queue)
            if not order % ITEMS_BETWEEN_CHECKS:
                self._deadline.check()
            known = table.answers.get(row)
            if known is not None and not (known.grade.doubts and grade is CERTAIN):
                continue
            table.answers[row] = derivation
            for plan, at, values, so_far, longest, target in table.waiting[:]:
                if not target.is_settled:
                    join(
                        plan,
                        at,
                        values if plan.steps[at - 1].is_ground else values + row,  # type: ignore[union-attr]
                        so_far if grade is CERTAIN else combine(so_far, grade),
                        length if length > longest else longest,
                        target,
                    )

    def _expand(self, table: AnswerTable) -> None:
        """Offer a new table its stored facts, and start each of its rules."""
        procedure, pattern, plans = table.procedure, table.pattern, table.plans
        if plans.has_facts or (self._amended and procedure.signature in self._amended):
            self._offer_facts(table)
        for plan in plans.matching(pattern, self._deadline) if plans.by_constant else plans.general:
            if table.is_settled:
                break
            if not (self._banned and plan.rule.clause and plan.rule.clause.statement in self._banned):
                self._join(plan, 0, plan.start + pattern, plan.rule.grade, 0, table)

    def _offer_facts(self, table: AnswerTable) -> None:
        if table.procedure.facts is not None and (signature := table.procedure.signature) is not None:
            for row in self.world.match(signature, table.pattern):
                self._offer(table, row, _STORED)

    def _offer(self, table: AnswerTable, row: Any, derivation: Derivation) -> None:
        """Queue an answer, unless the table has been offered a derivation of it that is as good."""
        grade, length = derivation.grade, derivation.length
        if table.offered is _NO_ANSWERS:
            table.offered, table.answers = {}, {}
        best = table.offered.get(row)
        if best is not None and (best.length <= length if best.grade is grade else best.grade < grade):
            return
        if grade is CERTAIN:
            table.is_settled = None not in table.pattern
        elif has_too_many_bridges(grade) or (best is not None and best.grade == grade):
            return
        table.offered[row] = derivation
        self._entries += 1
        if not (order := next(self._order)) % ITEMS_BETWEEN_CHECKS:
            self._deadline.check()
        heappush(self._queue, (grade, length, order, table, row, derivation))

    def _join(self, plan: Plan, at: int, values: Values, grade: Grade, length: int, target: AnswerTable) -> None:
        """Run the rule from its step `at`, until it concludes, fails, or has to wait for a table."""
        self._fuel -= 1
        if self._fuel < 0:
            self._fuel = _STEPS_BETWEEN_CHECKS
            self.world.budget.spend(_STEPS_BETWEEN_CHECKS)
            if self._entries > limits.SEARCH_ENTRIES:
                self.world.kb.require_room(
                    self._entries, plan.rule.clause.statement.place if plan.rule.clause else "query"
                )
        for step in plan.steps_from[at]:
            at += 1
            if type(step) is Lookup:
                if step.still_needed is not None and self._is_repeat(target, step, values, grade):
                    return
                # After a doubt some value may be missing, and only a table can take that into account.
                if step.stored is None or (
                    (self._amended or grade is not CERTAIN or self._tables_facts)
                    and (self._tables_facts or grade.doubts or step.signature in self._amended)
                ):
                    self._wait(step, (plan, at, values, grade, length, target))
                    return
                if not step.is_ground:
                    for row in step.stored.get(step.key(values), ()):
                        self._join(plan, at, values + row, grade, length, target)
                        if target.is_settled:
                            break
                    return
                if step.pattern(values) not in step.stored:
                    return
            elif type(step) is Same:
                first, second = values[step.first], values[step.second]
                if first != second and first is not None and second is not None:
                    return
            else:
                bounds = self.bounds_for(step.constraint)  # type: ignore[union-attr]
                if not (solutions := constraints.run(self.world, bounds, step, plan.rule, values)):  # type: ignore[arg-type]
                    return
                for given, own in solutions[:-1]:
                    self._join(plan, at, values + given, combine(grade, own), length, target)
                    if target.is_settled:
                        return
                values, grade = values + solutions[-1][0], combine(grade, solutions[-1][1])
        row = plan.head(values)
        self._offer(target, row, Derivation(grade, length + 1, plan, values))

    def _wait(self, step: Lookup, waiter: _Waiter) -> None:
        """Suspend a rule on the table of its next goal, and go on at once with the answers that are already there."""
        plan, at, values, grade, length, target = waiter
        self._entries += 1
        procedure, pattern = key = step.procedure, step.pattern(values)
        if (table := self.tables.get(key)) is None:
            # Without a missing value, a step's goal always has the same shape.
            if (plans := step.plans) is None or grade is not CERTAIN:
                plans = plans_for(procedure, pattern, self._deadline)
                step.plans = plans if grade is CERTAIN else step.plans
            table = self.tables[key] = AnswerTable(procedure, pattern, plans, [waiter])
            self._unexpanded.append(table)
        elif not (table.is_settled and table.answers):
            table.waiting.append(waiter)
        if target.procedure.uses_absence and table not in self._split and not is_absence(self.world, step.signature):
            self._to_split[table] = None
        if table.answers:
            for row, answer in table.answers.items():
                extended = values if step.is_ground else values + row
                self._join(plan, at, extended, combine(grade, answer.grade), max(length, answer.length), target)
                if target.is_settled:
                    break

    def _is_repeat(self, target: AnswerTable, step: Lookup, values: Values, grade: Grade) -> bool:
        """Whether the rule has reached this step before with the same values for the variables that it still needs."""
        assert step.still_needed is not None
        if target.routes is None:
            target.routes = set()
        before = len(target.routes)
        target.routes.add((id(step), step.still_needed(values), grade))
        self._entries += len(target.routes) - before
        return len(target.routes) == before
