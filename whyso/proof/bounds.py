"""The two bounds of a goal: the answers that certainly follow, and those that possibly do.

Each answer carries doubts, and is certain if it has none. Doubts start at the facts of `doubtful_facts.py` and at
values that cannot be computed, and pass through every join and rule. Negation as failure holds only if the goal has
no possible answer, and a total (an aggregate) has a value only if every possible member is certain. A total
with no value may still lie in a range that rules a comparison out (`ranges.py`).

The evaluation, in `evaluation.py`, shares no code with the prover's search. It does not split cases: a fact that only
a case split derives is passed in as a lemma, which the proof must establish.
"""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from decimal import Decimal
from itertools import islice
from typing import Any, NamedTuple, cast

from whyso.deadline import Deadline
from whyso.errors import BadValue, Undetermined
from whyso.logic.clauses import COUNTED, Constraint
from whyso.logic.expressions import Values
from whyso.logic.formulas import (
    Aggregate,
    Compare,
    Formula,
    Record,
    Row,
    Signature,
    Value,
    Var,
    substitute,
)
from whyso.logic.lookalikes import LookalikeIndex, outline, texts_among
from whyso.logic.printer import show, show_value
from whyso.logic.selection import digest_of
from whyso.logic.values import compute, is_number, total_of
from whyso.logic.witnesses import is_witness
from whyso.proof.doubts import UNKNOWN, Doubts, InDoubt, doubts_from
from whyso.proof.evaluation import BY_CASES, Evaluator, Subgoal
from whyso.proof.joins import ConstraintStep, Scan
from whyso.proof.plans import ScopePlan, question_plan, scope_plan
from whyso.proof.ranges import Range, certainly_fails

MOST_ROWS_LISTED = 200
# A range needs each member, where a table could compute the total alone. Past this many rows, it is not sought.
_MOST_ROWS_RANGED = 10_000


def cited_rows(rows: Sequence[Row], deadline: Deadline) -> tuple[int, str]:
    """Return the number of rows and a digest of them, which a proof cites in place of a long list."""
    return len(rows), digest_of(" ".join(map(show_value, row)) for row in deadline.checking(rows))


class Total(NamedTuple):
    value: Value
    # Each member: the term's value, then those of the total's own variables.
    members: list[Row]
    # A total of many members cites them by their number and a digest, and may not list them.
    cited: tuple[int, str] | None = None


class Bounds(Evaluator):
    """What the checker and the prover may ask: `absence`, totals, `solutions`, and what `unique` may refute."""

    def total(self, aggregate: Aggregate, values: Values) -> Value:
        return self.totalled(aggregate, values).value

    def totalled(self, aggregate: Aggregate, values: Values) -> Total:
        """Compute a total with its members. Raises `Undetermined` if one is in doubt, or it needs one and has none."""
        plan = scope_plan(self._program, aggregate)
        if (key := (plan, *map(values.get, plan.outer))) in self._totals:
            return cast(Total, self._totals[key])
        if (scanned := self._scanned_total(plan, aggregate, values)) is not None:
            return self._keep(key, scanned)
        rows, doubts = self._scope(plan, values)
        if doubts:
            raise InDoubt(doubts)
        self._require_no_duplicate_rows(plan, rows, len(aggregate.variables))
        terms = [row[0] for row in rows]
        if aggregate.operator == "count":
            value = self._count(plan, rows)
        elif terms or aggregate.operator == "sum":
            for text in texts_among(terms):
                self.require_complete(text)
            value = total_of(aggregate.operator, terms, self.clock)
        else:
            raise Undetermined(f"{show(substitute(aggregate, values))} is of nothing, so it has no value")
        listed = [row[: 1 + len(aggregate.variables)] for row in rows]
        cited = cited_rows(listed, self._deadline) if len(rows) > MOST_ROWS_LISTED else None
        return self._keep(key, Total(value, listed, cited))

    def _is_out_of_range(self, constraint: Constraint, values: Values) -> bool:
        return isinstance(constraint, Compare) and certainly_fails(constraint, values, self, self._range_of_total)

    def _range_of_total(self, aggregate: Aggregate, values: Values) -> Range:
        """Return the least and greatest `sum` or `count`. Raises `Undetermined` if it has no such limits.

        It has them if each doubtful member is one item of a list or table, with a known value, that is either in
        or out. Any other doubt may stand for any number of members.
        """
        with suppress(InDoubt):
            return (exact := self.total(aggregate, values)), exact
        plan = scope_plan(self._program, aggregate)
        outer, no_range = {variable: values[variable] for variable in plan.outer}, Undetermined("it has no range")
        scans = (step for each in plan.plans for step in each.steps[:1] if type(step) is Scan)
        if self.facts.about_question((*outer.values(), *plan.names)) or any(
            selection.count + len(list(islice(selection.doubtful_keys(), _MOST_ROWS_RANGED))) >= _MOST_ROWS_RANGED
            for scan in scans
            if (selection := self._scanner.select(scan.conditions, outer))
        ):
            raise no_range
        answers = self._solve(plan, outer).answers
        certain = [row for row, doubts in answers.items() if not doubts]
        possible = [row for row, doubts in answers.items() if doubts and doubts is not BY_CASES]
        for row in possible:
            is_one_item = row[-2] and all(row[-2]) and not any(each is UNKNOWN for each in row)
            if not is_one_item or any(doubt.is_error for doubt in answers[row]):
                raise no_range
        self._require_no_duplicate_rows(plan, certain, len(aggregate.variables))
        if aggregate.operator == "count":
            return self._count(plan, certain), Decimal(len({(row[0], row[-1]) for row in (*certain, *possible)}))
        terms, maybe = [row[0] for row in certain], [row[0] for row in possible]
        if not all(map(is_number, maybe)):
            raise no_range
        least, most = [each for each in maybe if each < 0], [each for each in maybe if each >= 0]
        return total_of("sum", terms + least, self.clock), total_of("sum", terms + most, self.clock)

    def _scanned_total(self, plan: ScopePlan, aggregate: Aggregate, values: Values) -> Total | None:
        """Let a large table compute the total itself. None if the total needs a join or has few members."""
        if len(plan.plans) != 1 or type(scan := plan.plans[0].steps[0]) is not Scan or self._lemmas:
            return None
        found, outer = scan.conditions, {variable: values[variable] for variable in plan.outer}
        only_names_term = (
            len(scan.rest) == 1
            and type(last := scan.rest[0]) is ConstraintStep
            and last.target is plan.plans[0].head[0]
        )
        term = last.source if only_names_term else None if scan.rest else plan.plans[0].head[0]  # type: ignore[union-attr]
        counts_rows = aggregate.operator == "count" and (term is found.variable or (term is COUNTED and scan.position))
        if not (counts_rows or (aggregate.operator != "count" and isinstance(term, Var) and term in found.outputs)):
            return None
        if self.facts.about_question((*outer.values(), *plan.names)) or not (
            selection := self._scanner.select(scan.conditions, outer)
        ):
            return None
        for key in self._deadline.checking(selection.doubtful_keys()):
            goal = Subgoal(None, (), "plain", False)
            self._solve_in_new_stratum(
                goal,
                ScopePlan(None, (), [replace(plan.plans[0], steps=scan.one_row())], False),
                outer | self._scanner.row(found, key, scan.position),
            )
            if doubts := next(filter(None, goal.answers.values()), None):
                raise InDoubt(doubts)
            if goal.answers:
                return None
        if (count := selection.count) <= MOST_ROWS_LISTED or self.table(found.table).data.has_alike_keys:
            return None
        value: Value = Decimal(count)
        if not counts_rows:
            operator, field = aggregate.operator.replace("avg", "sum"), found.outputs[cast(Var, term)]
            try:
                value = selection.total(operator, field, self.clock)
            except BadValue:
                # Row by row, a placeholder such as N/A is a doubt and no error.
                return None
        if aggregate.operator == "avg":
            value = compute("/", value, Decimal(count), self.clock)
        return Total(value, [], (count, selection.digest()))

    def _count(self, plan: ScopePlan, rows: list[Row]) -> Value:
        """Count distinct things. Equal items of a list count separately, and two lookalikes raise a doubt."""
        counted = {(row[0], row[-1]) for row in rows}
        if any(map(is_witness, things := {thing for thing, position in counted if not position})):
            raise Undetermined("a total involves something that is only said to exist, and has no name")
        lookalikes = LookalikeIndex(things)
        for thing in self._deadline.checking(things):
            for other in (*lookalikes.of(thing), *(things & self._evidence.kb.aliases.get(thing, set()) - {thing})):
                self._require_distinct(plan, thing, other)
        return Decimal(len(counted))

    def _require_no_duplicate_rows(self, plan: ScopePlan, rows: list[Row], width: int) -> None:
        """Raise if two members differ only in a name's spelling, since one row may have been entered twice."""
        seen: dict[Any, list[Any]] = {}
        for row in self._deadline.checking(rows) if len(rows) > 1 else ():
            positions: Any = row[-2]
            own = [each for each in row[1 : 1 + width] if type(each) is not Record]
            names = [*own, *(part for position in positions if position for part in (*position[0], position[1]))]
            names += (part for each in row[1 : 1 + width] if type(each) is Record for part in each.path)
            for name, other in zip(names, seen.setdefault(tuple(map(outline, names)), names), strict=True):
                if name != other:
                    self._require_distinct(plan, name, other)

    def _require_distinct(self, plan: ScopePlan, thing: Value, other: Value) -> None:
        """As `require_different`, with a remedy that names the predicate in the total."""
        try:
            self.require_different(thing, other)
        except Undetermined as problem:
            clause = plan.plans[0].clause
            raise InDoubt(doubts_from(problem, clause.constraints[-1], clause)) from None

    def solutions(self, formula: Formula, variables: Sequence[Var] = ()) -> dict[tuple[Any, ...], Doubts]:
        """Every possible value of the variables for which the formula holds, with its doubts."""
        goal = self._solve(question_plan(self._program, formula, tuple(variables)), {})
        return {row: doubts for row, doubts in goal.answers.items() if doubts is not BY_CASES}

    def value_of(self, signature: Signature, key: Row) -> Value:
        """Return the value of a term such as `fee(b)`. Raises `InDoubt` if it has no certain one."""
        answers = self._answers(signature, (*key, None), "value")
        for row in (row for row, doubts in answers.items() if not doubts):
            return cast(Value, row[-1])
        raise InDoubt(next(iter(answers.values()), (self.facts.no_value(signature, key),)))

    def require_refutable(self, signature: Signature, row: Row, stated: Value) -> None:
        """Raise unless `unique` may refute `row` on the ground that the value is `stated`.

        Neither fact may be in doubt. If both are certain, nothing is raised, so that the conflict is found and
        reported.
        """
        rivals = [row, (*row[:-1], stated)]
        doubts: list[Doubts | None] = [None]
        if not self._is_refuting:
            self._is_refuting = True
            try:
                doubts = [self._answers(signature, each, "plain").get(each) for each in rivals]
            finally:
                self._is_refuting = False
        if doubts != [(), ()]:
            self.facts.require_another_value(row[-1], stated)
        for each in doubts:
            if each and each is not BY_CASES:
                raise InDoubt(each)

    def require_only_value(self, signature: Signature, row: Row) -> None:
        """Raise unless no other value is possible where this `unique` fact is certain."""
        for other, doubts in self._answers(signature, (*row[:-1], None), "plain").items():
            if other != row and doubts and doubts is not BY_CASES:
                raise InDoubt(doubts)

    def _keep(self, key: Any, total: Total) -> Total:
        self._totals[key] = total
        return total
