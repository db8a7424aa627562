"""Finds a rule's cases by changing one cell of a scenario at a time, and asking the prover which conditions hold.

The prover is the only judge, so totals, recursion, dates and records need no second encoding.
"""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from datetime import date, datetime
from decimal import Decimal
from fractions import Fraction
from functools import partial
from itertools import accumulate, chain
from typing import Literal, TypeAlias

from whyso.actions.rules import action_of, rules_for
from whyso.deadline import Deadline, OutOfTime
from whyso.errors import BadValue
from whyso.logic.formulas import (
    NO,
    YES,
    Aggregate,
    Atom,
    Call,
    Compare,
    Duration,
    Formula,
    Signature,
    Value,
    Var,
    YesNo,
    free_variables,
    substitute,
    walk,
)
from whyso.logic.statements import EVERY_TOOL
from whyso.logic.values import ORDERINGS, compute, sort_key
from whyso.review.policy import Policy
from whyso.review.rules import SUBJECT, Reach, Rule, Way, is_threshold, with_exceptions_on
from whyso.review.scenarios import UNNAMED, Cell, Scenario, is_in_a_table
from whyso.review.starts import Starts

Test: TypeAlias = Callable[[Scenario], bool]
Sides: TypeAlias = tuple[Scenario, Scenario]
Purpose: TypeAlias = Literal["example", "threshold", "condition", "other inputs", "proposed"]
# Steps of 1, 4, 16 and so on, to about a thousand million.
_STRIDES = [4**power for power in range(16)]
_MOST_MOVES, _MOST_VALUES = 8, 6
VALUE = Var("?value")


@dataclass(frozen=True)
class Group:
    """A scenario in which a rule applies, the claim or tool to ask about, and the variations worth showing."""

    example: Scenario
    question: Atom | str
    cases: dict[Scenario, Purpose]


class Search:
    """The search for one rule's cases."""

    def __init__(self, policy: Policy, rule: Rule) -> None:
        self._policy, self._rule, self._tool, permits = policy, rule, "", []
        if rule.head is None:
            tools = (
                tool for each in (rule, *policy.rules) if not each.head for tool in action_of(each.statement).tools
            )
            self._tool = next((each for each in tools if each != EVERY_TOOL), "any_tool")
            found = rules_for(policy.prover, self._tool)
            statements = [*found.permits, *(each.statement for each in found.forbids + found.confirms)]
            related = [each for each in policy.rules if each.statement in statements]
            permits = [
                each for each in related if each.statement in found.permits and rule.statement not in found.permits
            ]
            rivals = [each for each in related if each not in permits]
        else:
            related = [each for each in policy.rules if each.head and each.head.predicate == rule.head.predicate]
            rivals = [each for each in related if each.positive == rule.positive]
        # Where another of these ways holds too, or no permit does, the outcome would be the same without the rule.
        self._rivals, self._permits = ([way for each in rules for way in each.ways] for rules in (rivals, permits))
        self._own, self._reach = Reach([rule], [], policy.kb), Reach([rule, *related], policy.rules, policy.kb)
        self._starts = Starts(policy, self._reach)
        # For each condition, the pairs of cases that lie on either side of it.
        self.sides: dict[Formula, list[Sides]] = defaultdict(list)
        self._constants = list(dict.fromkeys(each for each in self._reach.nodes if isinstance(each, Value)))

    def groups(self, deadline: Deadline) -> tuple[list[Group], bool]:
        """Return the cases of each way for which an example is found, and whether the search ended in time."""
        groups: list[Group] = []
        self._policy.deadline = deadline
        try:
            for way in self._rule.ways:
                if (example := self._example(way)) is not None:
                    groups.append(Group(example, self._question(example, way), {example: "example"}))
                    for scenario, purpose in self._variations(example, way):
                        groups[-1].cases.setdefault(scenario, purpose)
        except OutOfTime:
            return groups, False
        finally:
            self._policy.deadline = Deadline()
        return groups, True

    def _variations(self, example: Scenario, way: Way) -> Iterator[tuple[Scenario, Purpose]]:
        yield from self._turned_off(example, way, way)
        for exception in with_exceptions_on(way):
            new = [each for each in exception if each not in way]
            if (new[1:] or _compares(new)) and self._policy.holds(on := self._climb(example, exception), exception):
                yield on, "condition"
                yield from self._turned_off(on, exception, new)
        yield from ((each, "condition") for each in self._other_members(example, way))
        yield from ((each, "other inputs") for each in self._other_inputs(example, way))

    def _question(self, example: Scenario, way: Way) -> Atom | str:
        """The tool, or the rule's conclusion about the example. The value of a `unique` predicate is left open."""
        if (head := self._rule.head) is None:
            return self._tool
        variables = tuple(each for each in free_variables(head) if each is not SUBJECT)
        row = next(iter(self._policy.solutions(example, way, variables)), ())
        claim = substitute(head, dict(zip(variables, row, strict=False)) | {SUBJECT: example.subject})
        has_value = self._rule.positive and head.signature() in self._policy.kb.rulebook.unique
        return claim.with_args((*claim.args[:-1], VALUE)) if has_value else claim

    def _distance(self, scenario: Scenario, way: Way) -> tuple[int, int, int]:
        """How far the scenario is from one in which this way alone decides the outcome."""
        return (unmet, 0, 0) if (unmet := self._policy.unmet(scenario, way)) else (0, *self._masks(scenario, way))

    def _masks(self, scenario: Scenario, way: Way) -> tuple[int, int]:
        """Count the conditions that a permit lacks, and the rival ways that hold."""
        unmet = min((self._policy.unmet(scenario, each) for each in self._permits), default=0)
        # A call is stopped by a rule that only may apply.
        holds = self._policy.may_hold if self._tool else self._policy.holds
        return unmet, sum(holds(scenario, each) for each in self._rivals if each != way)

    def _is_nearer(self, way: Way, distance: tuple[int, int, int], scenario: Scenario) -> bool:
        return self._distance(scenario, way) < distance

    def _example(self, way: Way) -> Scenario | None:
        """Take the row that comes nearest to meeting the way, change it until it does, and drop the rows not needed."""
        starts, nearest, distance = self._starts, [], partial(self._distance, way=way)
        for scenarios in filter(None, starts.by_table()):
            nearest.append(
                next((each for each in scenarios if not any(distance(each))), None) or min(scenarios, key=distance)
            )
            if not any(distance(nearest[-1])):
                break
        for start in chain(sorted(nearest, key=distance), starts.solved(self._rule)):
            if self._policy.holds(example := self._climb(start, way), way):
                for row in (*reversed(example.rows), *example.rows):
                    is_needed = row[1] == example.subject or example.refers_to(row) or self._members(example) == [row]
                    if not is_needed and distance(example.without(row)) <= distance(example):
                        example = example.without(row)
                return example
        return None

    def _members(self, scenario: Scenario) -> list[Cell]:
        """The rows that the rule may take a total of: those of its own tables that no cell refers to."""
        rows = (row for row in scenario.rows if row[0] in self._own.tables or self._own.reads(row[0]))
        return [row for row in rows if self._own.has_total and not scenario.refers_to(row)]

    def _climb(self, scenario: Scenario, way: Way) -> Scenario:
        """Make one change at a time, for as long as one brings the way nearer."""
        relations = self._policy.kb.relations
        listed = (next(iter(relations[each].rows))[:1] for each in sorted(self._reach.signatures & relations.keys()))
        known = (*scenario.cells.values(), *self._constants, *chain(*listed))
        names = list(dict.fromkeys(each for each in known if type(each) is str))
        for _ in range(_MOST_MOVES):
            if not any(distance := self._distance(scenario, way)):
                break
            if (better := self._change(scenario, partial(self._is_nearer, way, distance), names)) is None:
                break
            scenario = better
        return scenario

    def _change(self, scenario: Scenario, is_wanted: Test, names: Sequence[str] = ()) -> Scenario | None:
        """Find the plainest change that gives a wanted scenario. Any text may be changed to one of `names`."""

        def moves() -> Iterator[Scenario]:
            for cell in self._cells_read(scenario):
                yield from (scenario.changed({cell: value}) for value in self._values(cell, scenario))
                yield from (beyond for _, beyond in self._boundaries(scenario, cell, is_wanted))
            for cell in self._cells_read(scenario):
                if type(old := scenario.cells[cell]) is str and all(row[1] != old for row in scenario.rows):
                    yield from (scenario.changed({cell: name}) for name in names)

        def resized() -> Iterator[Scenario]:
            for row in reversed(self._members(scenario)):
                if row[1] != scenario.subject:
                    yield scenario.without(row)
                yield from accumulate([row] * _MOST_MOVES, Scenario.with_copy, initial=scenario)

        return next(filter(is_wanted, chain(resized(), moves())), None)

    def _cells_read(self, scenario: Scenario) -> list[Cell]:
        """The cells that the rules read. First come this rule's, then a call's, then those with the finest steps."""

        def is_read(cell: Cell, reach: Reach) -> bool:
            return cell[0] in reach.signatures or reach.reads(cell[-2] if type(cell[-1]) is int else cell[-1])

        read = (cell for cell in scenario.fields if is_read(cell, self._reach))
        return sorted(read, key=lambda c: (not is_read(c, self._own), is_in_a_table(c), _exponent([scenario.cells[c]])))

    def _values(self, cell: Cell, scenario: Scenario) -> list[Value]:
        """Other values to try: yes and no, a column's least and greatest, or its names that the draft mentions."""
        policy, value = self._policy, scenario.cells[cell]
        column = policy.values_in(cell[0], cell[-1]) if is_in_a_table(cell) else []
        like = value if value is not None or not column else column[0]
        values: list[Value]
        if like is None:
            values = [YES] if isinstance(cell[0], Signature) and cell[0].arity == 1 else []
        elif type(like) is YesNo:
            values = [YES, NO]
        elif tables := [row[0] for row in scenario.rows if row[1] == value and type(value) is str]:
            values = [row[1] for row in scenario.rows if row[0] == tables[0]]
        elif isinstance(like, str):
            named = [each for each in column if each in policy.mentioned or each in self._constants]
            values = named[:_MOST_VALUES] + ([each for each in column if each not in named][:1] or [UNNAMED])
        else:
            values = [extreme(column, key=sort_key) for extreme in (max, min) if column]
        return [each for each in dict.fromkeys(values) if each != value]

    def _boundaries(self, scenario: Scenario, cell: Cell, test: Test) -> Iterator[Sides]:
        """Move a number, date or time up and then down, and yield the neighbours between which `test` turns true."""
        if not isinstance(start := scenario.cells[cell], Decimal | date):
            return
        step: Value = Decimal(1)
        if isinstance(start, datetime):
            step = Duration(seconds=Fraction(1 if start.second else 60))
        lowest, clock = -_STRIDES[-1], self._policy.clock
        if isinstance(start, Decimal):
            column = self._policy.values_in(cell[0], cell[-1]) if is_in_a_table(cell) else self._constants
            step = Decimal(1).scaleb(_exponent([start, *column]))
            if all(each > 0 for each in self._own.nodes if isinstance(each, Decimal)) and start >= 0:
                lowest = -int(start / step)

        def moved(steps: int) -> Scenario:
            return scenario.changed({cell: compute("+", start, compute("*", step, Decimal(steps), clock), clock)})

        for sign in (1, -1):
            near = 0
            # A date soon runs off the calendar, which ends the search in that direction.
            with suppress(BadValue):
                for far in dict.fromkeys(max(lowest, sign * stride) for stride in _STRIDES):
                    if test(moved(far)):
                        while abs(far - near) > 1:
                            middle = (near + far) // 2
                            near, far = (near, middle) if test(moved(middle)) else (middle, far)
                        yield moved(near), moved(far)
                        break
                    near = far

    def _turned_off(
        self, example: Scenario, way: Way, conditions: Sequence[Formula]
    ) -> Iterator[tuple[Scenario, Purpose]]:
        """Yield both sides of each condition's threshold, or else a scenario in which it is the first to fail."""
        masks = self._masks(example, way)
        for condition in conditions:
            at = way.index(condition)

            def fails(scenario: Scenario, unmet: int = len(way) - at) -> bool:
                return self._policy.unmet(scenario, way) == unmet

            def shows(scenario: Scenario, fails: Test = fails) -> bool:
                return fails(scenario) and self._masks(scenario, way) <= masks

            # A long stride may break an earlier condition too, so look for the nearest point at which either fails.
            def ends(scenario: Scenario, leading: Way = way[: at + 1]) -> bool:
                return not self._policy.holds(scenario, leading)

            def at_the_threshold(start: Scenario, cells: Iterable[Cell], fails: Test = fails) -> list[Sides]:
                by_cell = ([pair for pair in self._boundaries(start, each, ends) if fails(pair[1])] for each in cells)
                return next(filter(None, by_cell), [])

            pairs = at_the_threshold(example, self._cells_read(example) if _compares([condition]) else [])
            if not pairs and is_threshold(condition) and self._reach.has_total and not _counts(condition):
                # The example may have no member of a total that another rule takes.
                for larger in self._starts.with_one_more_row(example):
                    new = [each for each in self._cells_read(larger) if each not in example.cells]
                    if self._policy.holds(larger, way) and (pairs := at_the_threshold(larger, new)):
                        break
            self.sides[condition] += pairs
            yield from ((each, "threshold") for pair in pairs for each in pair)
            counts = any(isinstance(each, Aggregate) and each.operator == "count" for each in walk(condition))
            if (counts or not pairs) and (off := self._change(example, shows) or self._change(example, fails)):
                is_larger = len(off.rows) > len(example.rows)
                on = off.without(off.rows[-1]) if is_larger else example
                self.sides[condition] += [(on, off)] * _counts(condition)
                if is_larger:
                    yield on, "threshold"
                yield off, "condition"

    def _other_members(self, example: Scenario, way: Way) -> Iterator[Scenario]:
        """Give a total one more member, and then take one out by each name or yes/no field that can."""
        for row in self._members(example)[-1:]:
            yield example.with_copy(row)
            for cell in self._cells_read(example):
                if cell[:2] == row and row[1] != example.subject and isinstance(example.cells[cell], str):
                    changed = (example.changed({cell: value}) for value in self._values(cell, example))
                    yield from [each for each in changed if not self._policy.holds(each, way)][:1]

    def _other_inputs(self, example: Scenario, way: Way) -> Iterator[Scenario]:
        """Try the values that the rule does not depend on, since a lost exception leaves no other trace.

        Each case changes as many cells as it can, so that a few cases cover them all. Of the rows, it changes the
        subject, those that the subject refers to, and the first of each other table.
        """

        distance, question = self._distance(example, way), self._question(example, way)

        def applies(scenario: Scenario) -> bool:
            return self._distance(scenario, way) <= distance and self._question(scenario, way) == question

        keys = {example.subject, *(value for cell, value in example.items if cell[1] == example.subject)}
        keys |= set(dict(reversed(example.rows)).values())
        cells = (cell for cell in example.fields if cell[1] in keys or cell[:2] not in example.rows)
        waiting = [(c, v) for c in cells for v in self._values(c, example) if applies(example.changed({c: v}))]
        tables = [self._policy.kb.records[row[0]] for row in example.rows if row[1] == example.subject]
        named = (each for each in self._policy.mentioned if type(each) is str and any(each in t for t in tables))
        subjects = sorted(named)[:_MOST_VALUES] if example.subject not in self._policy.kb.names else []
        while waiting or subjects:
            scenario, left = example, []
            for cell, value in waiting:
                if scenario.cells[cell] == example.cells[cell] and applies(changed := scenario.changed({cell: value})):
                    scenario = changed
                else:
                    left.append((cell, value))
            waiting = left
            # A row that the draft names may be an exception, and must not hide another in the same case.
            yield scenario.about(subjects.pop()) if scenario == example else scenario


def _compares(conditions: Iterable[Formula]) -> bool:
    """Whether one of the conditions compares sizes, or tests for a number."""
    tests = (node for each in conditions for node in walk(each) if isinstance(node, Compare))
    return any(each.operator in ORDERINGS or Decimal in (type(each.left), type(each.right)) for each in tests)


def _counts(condition: Formula) -> bool:
    """Whether it tests a number of rows or items, whose threshold lies between one more and one fewer."""
    return any(
        (isinstance(each, Aggregate) and each.operator == "count") or (isinstance(each, Call) and each.name == "size")
        for each in walk(condition)
    )


def _exponent(values: Iterable[Value | None]) -> int:
    """The place of the numbers' last digit: -2 for amounts such as 42.50."""
    return min([0, *(int(each.as_tuple().exponent) for each in values if isinstance(each, Decimal))])
