"""Tabled evaluation in which every answer carries its doubts. `bounds.py` says what the results mean.

Each distinct goal is evaluated once. A rule that reaches an incomplete goal is suspended, and is resumed with each
new answer. An exception or total is evaluated to completion in a stratum of its own before its rule goes on.
"""

from collections import deque
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from functools import partial
from typing import Any, Protocol, Self, TypeAlias, cast

from whyso import limits
from whyso.deadline import ITEMS_BETWEEN_CHECKS
from whyso.errors import BadValue, LimitError, TooDeepError, Undetermined
from whyso.logic.clauses import Constraint, Witness, as_written
from whyso.logic.expressions import Context, Values, evaluate, holds, members
from whyso.logic.formulas import (
    Absent,
    Aggregate,
    Compare,
    Expression,
    Pattern,
    Row,
    Signature,
    Value,
    Var,
    free_variables,
)
from whyso.logic.printer import show, show_path
from whyso.logic.selection import Selection
from whyso.proof.doubtful_facts import DoubtfulFacts
from whyso.proof.doubts import UNKNOWN, Doubt, Doubts, InDoubt, PossibleRow, doubts_from
from whyso.proof.evidence import Evidence
from whyso.proof.joins import Anything, ConstraintStep, JoinStep, KeyLookup, Match, Mode, Scan, Unvalued
from whyso.proof.plans import RulePlan, RulesByName, ScopePlan, goal_plans, scope_plan, unvalued_things
from whyso.proof.scans import Scanner

_MOST_DOUBTS, _STEPS_BETWEEN_CHECKS, _MANY_RULES = 4, 500, 30
# Deeper goals wait in a queue, since Python's stack is short.
_DEEPEST_GOAL = 20
# Marks an answer that holds in only one branch of a case split. The prover has already tried the split, so the
# mark alone blocks nothing. It lets real doubts in the other conditions of that branch come through.
BY_CASES: Doubts = (Doubt("it holds in one case"),)


def both(first: Doubts, second: Doubts) -> Doubts:
    """Merge the doubts of two conjuncts, keeping at most `_MOST_DOUBTS`."""
    if not first or first is BY_CASES:
        return second or first
    return first if not second or second is BY_CASES else tuple(dict.fromkeys(first + second))[:_MOST_DOUBTS]


class Lemmas(Protocol):
    """A source of the answers that need a case split or a Skolem constant, which this evaluator cannot derive."""

    def rows(self, signature: Signature, pattern: Pattern) -> Iterable[Row]: ...

    def solutions(self, scope: Absent | Aggregate, values: Values) -> Iterable[Row]:
        """Values of a total's own variables that satisfy it. For an exception that holds, one empty row."""


@dataclass(slots=True, eq=False)
class Subgoal:
    """The table of one goal: its answers so far, and the suspended rules that wait for more."""

    signature: Signature | None
    pattern: Pattern
    mode: Mode
    is_ground: bool
    answers: dict[tuple[Any, ...], Doubts] = field(default_factory=dict)
    waiters: list["_Waiter"] = field(default_factory=list)
    is_complete: bool = False
    has_waited: bool = False


# A rule that has stopped at a goal: its plan, steps and next step, its values and doubts, and its own goal.
_Waiter: TypeAlias = tuple[RulePlan, list[JoinStep], int, dict[Var, Any], Doubts, Subgoal]


@dataclass(slots=True)
class _Stratum:
    """The open goals of one exception or total. They are all completed before the enclosing rule goes on."""

    level: int
    goals: dict[Any, Subgoal] = field(default_factory=dict)
    unstarted: list[Subgoal] = field(default_factory=list)
    deliveries: deque[tuple[_Waiter, tuple[Any, ...], Doubts]] = field(default_factory=deque)


class Evaluator:
    """Answers goals on one question's evidence. Its subclass is the `Context` in which expressions compute.

    With `is_wary`, as for a rule that forbids a call, `~p` possibly holds wherever `p` is not certain.
    """

    workings: list[tuple[Expression, Value]] | None = None

    def __init__(self, evidence: Evidence, lemmas: Lemmas | None = None, *, is_wary: bool = False) -> None:
        self._evidence, self._program, self._lemmas = evidence, evidence.program, lemmas
        self._deadline = evidence.budget.deadline
        self._unwary = None
        if is_wary:
            self._unwary = type(self)(evidence, lemmas) if lemmas else self.of(evidence)
        self.facts: DoubtfulFacts = self._unwary.facts if self._unwary else DoubtfulFacts(evidence)
        self.clock, self.table = evidence.clock, evidence.table
        self.require_different, self.has_other_spellings = self.facts.require_different, self.facts.has_other_spellings
        self.require_complete, self.require_absent = self.facts.require_complete, self.facts.require_absent
        # The lemmas that gave an answer which the rules alone did not.
        self.lemmas_used: list[tuple[Any, Any, Row]] = []
        self._complete: dict[Any, Subgoal] = {}
        self._totals: dict[Any, Any] = {}
        self._stratum = _Stratum(0)
        self._depth = self._entries = 0
        self._fuel = _STEPS_BETWEEN_CHECKS
        self._is_refuting = False
        self._context = cast(Context, self)
        self._scanner = Scanner(evidence, self._context, self.facts, is_wary=is_wary)

    @classmethod
    def of(cls, evidence: Evidence) -> Self:
        """The evaluator without lemmas. It is kept with the evidence, so that nothing is evaluated twice."""
        evidence.bounds = evidence.bounds or cls(evidence)
        return evidence.bounds  # type: ignore[no-any-return]

    # Strata

    def absence(self, exception: Absent, values: Values) -> Doubts | None:
        """Run negation as failure. Return () if the goal certainly fails, None if it certainly holds, else doubts."""
        answers, doubts = self._scope(scope_plan(self._program, exception), values)
        return None if answers else doubts

    def _answers(self, signature: Signature, pattern: Pattern, mode: Mode) -> dict[tuple[Any, ...], Doubts]:
        """Return all answers to a goal, each with its doubts."""
        if (key := (signature, pattern, mode)) not in self._complete:
            self._complete[key] = self._solve_in_new_stratum(
                Subgoal(signature, pattern, mode, None not in pattern), None, {}
            )
        return self._complete[key].answers

    def _scope(self, plan: ScopePlan, values: Values) -> tuple[list[Row], Doubts]:
        """The certain solutions of an exception or total, and the doubts about there being more."""
        outer = {variable: values[variable] for variable in plan.outer}
        goal = self._solve(plan, outer)
        doubts = self.facts.about_question((*outer.values(), *plan.names))
        for each in filter(None, goal.answers.values()):
            doubts = both(doubts, each) if each is not BY_CASES else doubts
        return [row for row, each in goal.answers.items() if not each], doubts

    def _solve(self, plan: ScopePlan, outer: dict[Var, Any]) -> Subgoal:
        if (goal := self._complete.get(key := (plan, *outer.values()))) is None:
            goal = self._solve_in_new_stratum(Subgoal(None, (), "plain", plan.is_ground), plan, outer)
            if self._lemmas and plan.scope and not (plan.is_ground and goal.answers.get(()) == ()):
                self._add_solutions(goal, plan, outer)
            self._complete[key] = goal
        return goal

    def _add_solutions(self, goal: Subgoal, plan: ScopePlan, outer: dict[Var, Any]) -> None:
        """Add the solutions of an exception or total that only the lemmas give."""
        scope = plan.scope
        assert self._lemmas and scope
        own = scope.variables if isinstance(scope, Aggregate) else ()
        certain = {row[1 : 1 + len(own)] for row, doubts in goal.answers.items() if not doubts}
        for row in self._lemmas.solutions(scope, outer):
            if row not in certain:
                self.lemmas_used.append((scope, outer, row))
                values = outer | dict(zip(own, row, strict=True))
                goal.answers[
                    (evaluate(scope.term, values, self._context), *row, (), ()) if isinstance(scope, Aggregate) else ()
                ] = ()

    def _solve_in_new_stratum(self, root: Subgoal, scope: ScopePlan | None, outer: dict[Var, Any]) -> Subgoal:
        """Evaluate the goal to completion."""
        around = self._stratum
        if around.level >= limits.ABSENCE_LEVELS:
            raise LimitError(f"exceptions and totals nest more than {limits.ABSENCE_LEVELS} deep. Flatten these rules")
        self._stratum = stratum = _Stratum(around.level + 1)
        try:
            if scope is None:
                stratum.goals[root.signature, root.pattern, root.mode] = root
                self._start(root)
            for plan in scope.plans if scope else ():
                if self._run(plan, plan.steps, 0, dict(outer), (), root):
                    break
            if stratum.goals:
                self._run_to_fixpoint(stratum, root)
        except RecursionError:
            raise TooDeepError from None
        finally:
            self._stratum = around
        return root

    def _run_to_fixpoint(self, stratum: _Stratum, root: Subgoal) -> None:
        """Resume suspended rules until no answer is new. Only then add lemmas and missing values, and go on."""
        tried: dict[Any, set[Subgoal]] = {self._add_lemmas: set(), self._add_missing_values: set()}
        while not root.is_complete:
            if stratum.deliveries:
                (plan, steps, at, values, doubts, goal), row, own = stratum.deliveries.popleft()
                if not goal.is_complete:
                    self._extend(plan, steps, at, values, both(doubts, own), goal, row)
            elif stratum.unstarted:
                self._start(stratum.unstarted.pop())
            else:
                for finish, done in tried.items():
                    if goals := [each for each in stratum.goals.values() if each not in done]:
                        done.update(goals)
                        for goal in goals:
                            finish(goal)
                        break
                else:
                    for goal in stratum.goals.values():
                        goal.is_complete, goal.waiters = True, []
                    self._complete.update(stratum.goals)
                    return

    # Goals

    def _goal(self, signature: Signature, pattern: Pattern, mode: Mode) -> Subgoal:
        """Return the goal's table, and start evaluating it if it is new. It may still be incomplete."""
        key = signature, pattern, mode
        if (goal := self._complete.get(key) or self._stratum.goals.get(key)) is None:
            goal = self._stratum.goals[key] = Subgoal(signature, pattern, mode, None not in pattern)
            if self._depth >= _DEEPEST_GOAL:
                self._stratum.unstarted.append(goal)
                return goal
            self._start(goal)
            if not (goal.has_waited or goal.is_complete):
                self._add_lemmas(goal)
                self._add_missing_values(goal)
            if goal.is_complete or not goal.has_waited:
                goal.is_complete = True
                self._complete[key] = self._stratum.goals.pop(key)
        return goal

    def _start(self, goal: Subgoal) -> None:
        """Add the goal's stored facts to its table, and run each of its rules."""
        signature, pattern, mode = goal.signature, goal.pattern, goal.mode
        assert signature is not None
        # Planning a goal of a large ontology can take longer than hundreds of steps.
        self._deadline.check()
        plans, holds_values = goal_plans(self._program, signature, tuple([each is not None for each in pattern]), mode)
        self._depth += 1
        try:
            for row, doubts in self._stored(signature, pattern, holds_values, (), mode) if mode != "value" else ():
                self._add(goal, tuple([r if p is None else p for p, r in zip(pattern, row, strict=True)]), doubts)
            for plan in plans if len(plans) < _MANY_RULES else self._rules_that_may_fit(plans, goal):
                if goal.is_complete:
                    break
                # Run backwards to a fact that is denied outright, a rule could only find a conflict.
                if not (plan.is_backwards and goal.is_ground and self._evidence.match(signature.opposite(), pattern)):
                    self._apply(plan, goal)
        finally:
            self._depth -= 1

    def _rules_that_may_fit(self, plans: list[RulePlan], goal: Subgoal) -> list[RulePlan]:
        """Leave out the rules whose conclusion has a name that is neither the goal's nor a lookalike of it."""
        for place, wanted in enumerate(goal.pattern):
            if (
                type(wanted) is str
                and goal.signature
                and self.facts.fits_only_lookalikes(goal.signature, place, wanted)
            ):
                key = "rules by name", goal.signature, tuple(each is None for each in goal.pattern), goal.mode, place
                index = self._program.remembered(key, partial(RulesByName, plans, place))
                if index.is_selective:
                    return index.fitting(wanted)
        return plans

    def _apply(self, plan: RulePlan, goal: Subgoal) -> None:
        """Unify a rule's head with the goal, allowing lookalikes under a doubt, and run its body."""
        values: dict[Var, Any] = {}
        doubts: Doubts | None = ()
        for place, (term, wanted) in enumerate(zip(plan.head, goal.pattern, strict=True)):
            if wanted is not None:
                stated = values.setdefault(term, wanted) if type(term) is Var else term
                if (doubts := self._agreement(goal.signature, place, wanted, stated, doubts)) is None:
                    return
        self._run(plan, plan.steps, 0, values, doubts or (), goal)

    def _agreement(self, signature: Any, place: int, wanted: Any, stated: Any, doubts: Any) -> Doubts | None:
        """The doubts if the two values are taken to be one. None if they cannot be."""
        if wanted is stated or wanted == stated or wanted is UNKNOWN or stated is UNKNOWN:
            return cast(Doubts, doubts)
        mismatch = self.facts.mismatch(signature, place, wanted, stated)
        return None if mismatch is None else both(doubts, mismatch)

    def _stored(
        self, signature: Signature, pattern: Pattern, holds_values: bool, exact: Sequence[int], mode: Mode | None = None
    ) -> list[PossibleRow]:
        """List the matching facts: first the certain ones, and then the doubtful."""
        lookup = tuple([None if each is UNKNOWN else each for each in pattern]) if UNKNOWN in pattern else pattern
        found = self._evidence.match(signature, lookup)
        rows: list[PossibleRow] = [(row, ()) for row in found]
        if not (found and None not in pattern):
            rows += self.facts.rows(signature, pattern, found, holds_values, exact)
            if self._unwary and not signature.positive:
                rows += self._unless_certain(signature.opposite(), pattern, mode == "plain")
        return rows

    def _unless_certain(self, affirmed: Signature, pattern: Pattern, is_by_rules: bool) -> list[PossibleRow]:
        """For a wary evaluator: make `~p` possible unless `p` is certain."""
        assert self._unwary is not None
        row = tuple([UNKNOWN if each is None else each for each in pattern])
        # The rule that `closed` stands for gives this answer, with the doubts that it deserves.
        is_closed = is_by_rules and affirmed in self._evidence.closed
        if UNKNOWN not in row and (is_closed or self._unwary._answers(affirmed, row, "plain").get(row) == ()):
            return []
        return [(row, (Doubt(f"nothing shows that {self.facts.shown(affirmed, row)}"),))]

    def _add(self, goal: Subgoal, row: tuple[Any, ...], doubts: Doubts) -> None:
        """Record an answer. Waiting rules get it if it is new, or has just become certain."""
        if (known := goal.answers.get(row)) is not None and not (
            known and (not doubts or (known is BY_CASES and doubts is not known))
        ):
            if known:
                goal.answers[row] = both(known, doubts)
            return
        goal.answers[row] = doubts
        goal.is_complete = goal.is_ground and not doubts
        self._entries += 1
        if not self._entries % ITEMS_BETWEEN_CHECKS:
            self._deadline.check()
        if goal.waiters:
            self._stratum.deliveries.extend((waiter, row, doubts) for waiter in goal.waiters)

    def _add_lemmas(self, goal: Subgoal) -> None:
        if (
            self._lemmas
            and goal.signature
            and goal.mode in ("plain", "members")
            and not goal.is_complete
            and UNKNOWN not in goal.pattern
        ):
            for row in self._lemmas.rows(goal.signature, goal.pattern):
                if goal.answers.get(row) != ():
                    self.lemmas_used.append((goal.signature, goal.pattern, row))
                    self._add(goal, row, ())

    def _add_missing_values(self, goal: Subgoal) -> None:
        """In `value` mode, a key with no certain answer may have any value."""
        if goal.mode != "value":
            return
        signature, key = cast(Signature, goal.signature), goal.pattern[:-1]
        valued = {row[:-1] for row, doubts in goal.answers.items() if not doubts}
        if None in key:
            for row, doubts in self._answers(signature, goal.pattern, "members").items():
                if doubts and row[:-1] not in valued:
                    self._add(goal, row, doubts)
        elif key not in valued or UNKNOWN in key:
            known = next((each for each in goal.answers.values() if each and each is not BY_CASES), None)
            self._add(goal, (*key, UNKNOWN), known or (self.facts.no_value(signature, key),))

    # Joins. Each returns True once its goal needs no more answers.

    def _run(
        self, plan: RulePlan, steps: list[JoinStep], at: int, values: dict[Var, Any], doubts: Doubts, goal: Subgoal
    ) -> bool:
        """Run a rule's body from step `at`, and add each solution to the goal."""
        self._fuel -= 1
        if self._fuel < 0:
            self._check_limits(plan)
        while at < len(steps):
            step = steps[at]
            at += 1
            if type(step) is ConstraintStep:
                if step.is_range:
                    return self._range(plan, steps, at, values, doubts, goal)
                if (outcome := self._test(step, values)) is None:
                    return False
                doubts = both(doubts, outcome) if outcome else doubts
            elif type(step) is Match:
                for row, own in self._matches(step, values, (plan, steps, at, values, doubts, goal)):
                    if self._extend(plan, steps, at, values, both(doubts, own) if own else doubts, goal, row):
                        return True
                return False
            elif type(step) is Unvalued:
                for thing in self._unvalued(step, values):
                    if self._run(plan, step.rest(), 0, values | {step.variable: thing}, doubts, goal):
                        return True
            elif type(step) is Scan:
                if (selection := self._scanner.select(step.conditions, values)) is not None:
                    return self._scan(plan, step, selection, values, doubts, goal)
            else:
                return self._anything(plan, steps, at, values, doubts, goal)
        self._add(goal, plan.answer(values, goal.pattern), doubts)
        return goal.is_complete

    def _scan(
        self, plan: RulePlan, scan: Scan, selection: Selection, values: dict[Var, Any], doubts: Doubts, goal: Subgoal
    ) -> bool:
        """Go on with each row that certainly passes the scan, and run the ordinary plan for each doubtful row."""
        outputs = scan.conditions.outputs
        for key, *cells in selection.rows(list(outputs.values())):
            values.update(self._scanner.row(scan.conditions, key, scan.position))
            values.update(zip(outputs, cells, strict=True))
            if self._run(plan, scan.rest, 0, values, doubts, goal):
                return True
        for key in selection.doubtful_keys():
            own = self._scanner.row(scan.conditions, key, scan.position)
            empty = (
                (Doubt(f"{show_path((scan.conditions.table.name, key))} is empty"),) if UNKNOWN in own.values() else ()
            )
            if self._run(plan, scan.one_row(), 0, values | own, both(doubts, empty), goal):
                return True
        if scan.lookup and (unlisted := self._unlisted(scan.lookup, values)):
            own = {scan.conditions.variable: UNKNOWN} | ({scan.position: None} if scan.position else {})
            return self._run(plan, scan.one_row(), 0, values | own, both(doubts, unlisted), goal)
        return False

    def _unlisted(self, lookup: KeyLookup, values: Values) -> Doubts:
        """Return the doubts about a key that its table lacks, but that may stand for one of its rows."""
        if UNKNOWN in values.values() and any(values[each] is UNKNOWN for each in free_variables(lookup.key)):
            return ()
        try:
            key = evaluate(lookup.key, values, self._context)
        except (Undetermined, BadValue):
            # The comparison itself reports it.
            return ()
        return self.facts.unlisted(self.table(lookup.table).data, key, reads_row=lookup.reads_row)

    def _matches(self, step: Match, values: Values, waiter: _Waiter) -> Iterable[PossibleRow]:
        """Return a condition's answers so far. If its table is incomplete, suspend the rule there for later ones."""
        pattern = tuple([values[each] if type(each) is Var else each for each in step.pattern])
        if not (step.is_derived or self._lemmas):
            rows = self._stored(step.signature, pattern, step.holds_values, step.exact)
        else:
            goal = self._goal(step.signature, pattern, step.mode)
            if not goal.is_complete:
                goal.waiters.append((*waiter[:3], dict(values), *waiter[4:]))
                waiter[-1].has_waited = True
            rows = list(goal.answers.items())
        if step.lookup and not rows and self._evidence.inputs and (unlisted := self._unlisted(step.lookup, values)):
            rows.append((pattern, unlisted))
        if step.by_cases and not (None not in pattern and self._evidence.match(step.signature.opposite(), pattern)):
            rows.append((tuple([UNKNOWN if each is None else each for each in pattern]), BY_CASES))
        return rows

    def _extend(
        self,
        plan: RulePlan,
        steps: list[JoinStep],
        at: int,
        values: dict[Var, Any],
        doubts: Any,
        goal: Subgoal,
        row: Sequence[Any],
    ) -> bool:
        """Go on with one answer to the condition before step `at`."""
        step: Match = steps[at - 1]  # type: ignore[assignment]
        for place, variable in step.gives:
            values[variable] = row[place]
        for place, term in step.checks:
            wanted = values[term] if type(term) is Var else term
            if (doubts := self._agreement(step.signature, place, wanted, row[place], doubts)) is None:
                return False
        return self._run(plan, steps, at, values, doubts, goal)

    def _test(self, step: ConstraintStep, values: dict[Var, Any]) -> Doubts | None:
        """Run a constraint. Returns its doubts, or None if it certainly fails."""
        constraint, target = step.constraint, step.target
        if type(constraint) is Witness:
            return None
        try:
            for variable in step.reads:
                if values[variable] is UNKNOWN:
                    # Whatever made the value unknown has put the rule in doubt already.
                    raise InDoubt(())
            if type(constraint) is Absent:
                return self.absence(constraint, values)
            if target is None:
                return () if holds(constraint, values, self._context) else None  # type: ignore[arg-type]
            values[target] = evaluate(step.source, values, self._context)  # type: ignore[arg-type]
        except (Undetermined, BadValue) as problem:
            if target is not None:
                values[target] = UNKNOWN
            elif isinstance(problem, InDoubt) and problem.doubts and self._is_out_of_range(constraint, values):
                return None
            return doubts_from(problem, constraint, step.clause)
        return ()

    def _is_out_of_range(self, constraint: Constraint, values: Values) -> bool:
        """Whether a comparison fails whatever its doubtful totals come to. The subclass knows about totals."""
        raise NotImplementedError

    def _range(
        self, plan: RulePlan, steps: list[JoinStep], at: int, values: dict[Var, Any], doubts: Doubts, goal: Subgoal
    ) -> bool:
        """Run `x in collection` by going on with each item. An empty or unreadable item is `UNKNOWN`, with a doubt."""
        step = cast(ConstraintStep, steps[at - 1])
        items: list[tuple[Any, Any, Doubts]] = []
        try:
            if any(values[variable] is UNKNOWN for variable in step.reads):
                raise InDoubt(())
            by_field = None if UNKNOWN in values.values() else step.narrowing
            for position, item in members(cast(Expression, step.source), values, self._context, by_field):
                empty = () if item is not None else (Doubt(f"{show_path((*position[0], position[1]))} is empty"),)  # type: ignore[index]
                items.append((position, UNKNOWN if item is None else item, empty))
                if not len(items) % ITEMS_BETWEEN_CHECKS:
                    self._deadline.check()
            if step.lookup and (unlisted := self._unlisted(step.lookup, values)):
                items.append((None, UNKNOWN, unlisted))
        except (Undetermined, BadValue) as problem:
            items.append((None, UNKNOWN, doubts_from(problem, step.constraint, step.clause)))
        for position, item, own in items:
            values[cast(Var, step.target)] = item
            if step.position:
                values[step.position] = position
            if self._run(plan, steps, at, values, both(doubts, own) if own else doubts, goal):
                return True
        return False

    def _anything(
        self, plan: RulePlan, steps: list[JoinStep], at: int, values: dict[Var, Any], doubts: Doubts, goal: Subgoal
    ) -> bool:
        """Let an unbound variable range over all names. If arithmetic needs it, give an error doubt instead."""
        variable, test = cast(Anything, steps[at - 1])
        if test is None:
            return any(
                self._run(plan, steps, at, values | {variable: each}, doubts, goal) for each in self._evidence.things
            )
        if plan.is_backwards:
            return False
        shown = show(as_written(cast(Compare, test.constraint)))
        problem = BadValue(f"nothing gives {variable.name} a value in `{shown}`. Ask about one value")
        return self._run(
            plan,
            steps,
            at,
            values | {variable: UNKNOWN},
            both(doubts, doubts_from(problem, test.constraint, test.clause)),
            goal,
        )

    def _unvalued(self, step: Unvalued, values: Values) -> Iterable[Value]:
        """List the things that the rule may be about, but that lack the value which its next condition reads."""
        things = unvalued_things(self._program, step.picked_from, step.valued_in)
        if not (step.computed_from or self._evidence.given):
            return things
        more = [row[place] for signature, place in step.picked_from for row in self._evidence.given.get(signature, ())]
        for match, place in step.computed_from:
            pattern = tuple([values[each] if type(each) is Var else each for each in match.pattern])
            more += (row[place] for row in self._answers(match.signature, pattern, "plain"))
        return dict.fromkeys([*things, *(each for each in more if each is not UNKNOWN)])

    def _check_limits(self, plan: RulePlan) -> None:
        """Check the deadline, and the size of the tables, which could fill gigabytes within the time limit."""
        self._fuel = _STEPS_BETWEEN_CHECKS
        self._evidence.budget.spend(_STEPS_BETWEEN_CHECKS)
        if self._entries > limits.SEARCH_ENTRIES:
            self._evidence.kb.require_room(self._entries, plan.clause.statement.place)
