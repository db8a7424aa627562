"""Partial matches of one rule: the conditions that hold, the facts that are missing, and what blocks it."""

from collections.abc import Iterator
from contextlib import suppress
from datetime import date, timedelta
from decimal import Decimal
from fractions import Fraction
from itertools import combinations, islice
from math import floor
from typing import Any, NamedTuple, TypeAlias

from whyso.errors import BadValue, Undetermined
from whyso.logic.clauses import Clause, Guard, Literal, Witness, assignment, guard_variables, rests_on_absence
from whyso.logic.expressions import evaluate, holds, members
from whyso.logic.formulas import (
    Absent,
    Arithmetic,
    Atom,
    Compare,
    Expression,
    Row,
    Signature,
    Value,
    Var,
    free_variables,
    substitute,
    walk,
)
from whyso.logic.tokens import number
from whyso.logic.values import compute, total_of
from whyso.prover.search.tabling import Search

Gap: TypeAlias = tuple[Signature, Row]
_Values: TypeAlias = dict[Any, Any]
_Condition: TypeAlias = tuple[Signature, Atom]

_MOST_MATCHES = 4
_MOST_MATCHES_TRIED, _MOST_ANSWERS_TRIED = 300, 2_000
_MOST_NAMES_TO_ENUMERATE = 2_000


class Match(NamedTuple):
    clause: Clause
    values: _Values
    missing: tuple[Gap, ...]
    # Comparisons that are false, and exceptions that apply.
    failed: tuple[Guard, ...]


class PartialMatcher:
    def __init__(self, search: Search) -> None:
        self._search, self._world = search, search.world
        self._skips_answered = False

    def concluding(self, gap: Gap) -> Iterator[Match]:
        """For each rule that concludes the literal, the matches that lack the least."""
        signature, row = gap
        for clause, head in self._world.theory.rulebook.heads_near(signature, row):
            self._world.budget.spend(1)
            values: _Values = {}
            if all(self._agree(values, arg, value) for arg, value in zip(head.atom.args, row, strict=True)):
                yield from self.nearest(clause, head, values)

    @staticmethod
    def _agree(values: _Values, arg: Any, value: Value) -> bool:
        return bool((values.setdefault(arg, value) if isinstance(arg, Var) else arg) == value)

    def nearest(self, clause: Clause, head: Literal | None, values: _Values) -> list[Match]:
        conditions = list(clause.conditions(head))
        start = Match(clause, values, (), ())
        found: list[Match] = []
        contradicted: list[Match] = []
        has_own_variables = len(clause.variables()) > len(values)
        for allowance in range(1, len(conditions) + len(clause.guards) + 1):
            # Passing over a condition that has answers opens the search wide, so it comes second.
            for self._skips_answered in (False, True):
                matches = self._extend(start, conditions, list(clause.guards), [], allowance)
                for match in islice(matches, _MOST_MATCHES_TRIED):
                    hopeless = any(map(self.is_hopeless, match.missing))
                    (contradicted if hopeless else found).append(match)
                    if len(found) == _MOST_MATCHES:
                        break
                if found or (contradicted and not has_own_variables):
                    return found + contradicted[:_MOST_MATCHES]
        return contradicted[:_MOST_MATCHES]

    def is_hopeless(self, gap: Gap) -> bool:
        """A stored fact says otherwise."""
        return bool(self._world.match(gap[0].opposite(), gap[1])) or self.has_another_value(gap)

    def has_another_value(self, gap: Gap) -> bool:
        signature, row = gap
        return signature in self._world.kb.rulebook.unique and bool(self._world.match(signature, (*row[:-1], None)))

    def _extend(
        self,
        match: Match,
        conditions: list[_Condition],
        pending: list[Guard],
        skipped: list[_Condition],
        spare: int,
    ) -> Iterator[Match]:
        self._world.budget.spend(3)
        for guard in pending:
            if (
                not (conditions and rests_on_absence(guard))
                and (outcomes := self._run(guard, match.values)) is not None
            ):
                rest = [each for each in pending if each is not guard]
                for is_met, values in outcomes:
                    if is_met or spare:
                        tried = match._replace(values=values, failed=match.failed if is_met else (*match.failed, guard))
                        yield from self._extend(tried, conditions, rest, skipped, spare - (not is_met))
                return
        if not conditions:
            yield from self._finish(match, pending, skipped, spare)
            return
        signature, atom = chosen = min(conditions, key=lambda each: self._openness(each, match.values))
        others = [each for each in conditions if each is not chosen]
        pattern = tuple(match.values.get(arg) if isinstance(arg, Var) else arg for arg in atom.args)
        rows = self._answers(signature, pattern)
        for row in rows[:_MOST_ANSWERS_TRIED]:
            values = dict(match.values)
            if all(self._agree(values, arg, value) for arg, value in zip(atom.args, row, strict=True)):
                yield from self._extend(match._replace(values=values), others, pending, skipped, spare)
        # Another value for a `unique` predicate could never be added.
        is_fixed = signature in self._world.kb.rulebook.unique and None not in pattern[:-1]
        if spare and (not rows or (None in pattern and self._skips_answered and not is_fixed)):
            yield from self._extend(match, others, pending, [*skipped, chosen], spare - 1)

    def _openness(self, condition: _Condition, values: _Values) -> tuple[bool, bool, bool, int]:
        signature, atom = condition
        free = sum(isinstance(arg, Var) and arg not in values for arg in atom.args)
        is_stored = not self._world.theory.rulebook.clauses_with(signature)
        return (
            free == len(atom.args) > 0,
            bool(free) and not signature.positive,
            bool(free) and not is_stored,
            free,
        )

    def _answers(self, signature: Signature, pattern: tuple[Any, ...]) -> list[Row]:
        world = self._world
        if signature not in world.theory.derivable:
            return []
        is_unconstrained = pattern and all(value is None for value in pattern)
        if is_unconstrained and len(world.kb.names.values()) > _MOST_NAMES_TO_ENUMERATE:
            return list(islice(world.match(signature, pattern), _MOST_ANSWERS_TRIED))
        return self._search.solve(world.theory.procedure(signature), pattern).certain_rows()

    def _run(self, guard: Guard, values: _Values) -> list[tuple[bool, _Values]] | None:
        """Each way to run the guard: whether it holds, and the values after it. None while it lacks a value."""
        unbound = [variable for variable in guard_variables(guard) if variable not in values]
        if isinstance(guard, Witness):
            if any(parameter in unbound for parameter in guard.parameters):
                return None
            name = self._world.witness(guard, tuple(values[each] for each in guard.parameters))
            return [(name is not None and values.get(guard.variable, name) == name, {guard.variable: name} | values)]
        bounds = self._search.bounds_for(guard)
        if isinstance(guard, Absent):
            return None if unbound else [(bounds.absence(guard, values) is not None, values)]
        if not unbound:
            return [(self._compares(guard, values) is not False, values)]
        if assigned := assignment(guard, values):
            variable, source = assigned
            with suppress(BadValue, Undetermined):
                if guard.operator == "=":
                    return [(True, values | {variable: evaluate(source, values, bounds)})]
                items = islice(members(source, values, bounds), _MOST_ANSWERS_TRIED)
                return [(True, values | {variable: item}) for _, item in items if item is not None]
        return None

    def value_of(self, expression: Expression, values: _Values) -> Value | None:
        """None where the value is in doubt or cannot be computed."""
        with suppress(BadValue, Undetermined):
            if values.keys() >= set(free_variables(expression)):
                return evaluate(expression, values, self._search.bounds_for(expression))
        return None

    def _compares(self, guard: Compare, values: _Values) -> bool | None:
        with suppress(BadValue, Undetermined):
            return holds(guard, values, self._search.bounds_for(guard))
        return None

    def _finish(self, match: Match, pending: list[Guard], skipped: list[_Condition], spare: int) -> Iterator[Match]:
        """Give a value to each variable that only a missing fact mentions."""
        unbound = [arg for _, atom in skipped for arg in atom.args if isinstance(arg, Var) and arg not in match.values]
        if not unbound:
            gaps = [(signature, tuple(match.values.get(arg, arg) for arg in atom.args)) for signature, atom in skipped]
            if not pending and not any(isinstance(guard, Witness) for guard in match.failed):
                yield match._replace(missing=tuple(dict.fromkeys(gaps)))
            return
        variable = unbound[0]
        tests = [
            each
            for each in _with_assignments_inlined(pending, match.values, unbound)
            if variable in guard_variables(each)
        ]
        for value in self._values_to_try(variable, tests, match.values):
            values = match.values | {variable: value}
            ready = [test for test in tests if values.keys() >= set(guard_variables(test))]
            if all(self._compares(test, values) for test in ready):
                matches = list(islice(self._extend(match._replace(values=values), [], pending, skipped, spare), 1))
                if matches:
                    yield from matches
                    return

    def _values_to_try(self, variable: Var, tests: list[Compare], values: _Values) -> list[Value]:
        edges = [self._near_edge(test, variable, values) for test in tests]
        candidates = [value for near in edges for value in near]
        turns = [near[0] for near in edges if near and not isinstance(near[0], date)]
        candidates += [total_of("avg", pair, self._world.clock) for pair in combinations(turns, 2)]
        is_computed_with = any(
            test.operator not in ("=", "!=") or any(isinstance(node, Arithmetic) for node in walk(test))
            for test in tests
        )
        name = variable.name.strip("?_'")
        return candidates or ([Decimal(1), self._world.clock.today] if is_computed_with else [f"some {name}"])

    def _near_edge(self, test: Compare, variable: Var, values: _Values) -> list[Value]:
        """The number or date at which a linear comparison turns, and its two neighbours."""

        def distance(candidate: Value) -> Fraction | None:
            known = values | {variable: candidate}
            left, right = (self.value_of(side, known) for side in (test.left, test.right))
            with suppress(BadValue, Undetermined):
                gap = None if left is None or right is None else compute("-", left, right, self._world.clock)
                return Fraction(gap) if isinstance(gap, Decimal | Fraction) else None
            return None

        today = self._world.clock.today
        for origin, after in ((Decimal(0), Decimal(1)), (today, today + timedelta(days=1))):
            here, there = distance(origin), distance(after)
            if here is not None and there is not None and here != there:
                steps = here / (here - there)
                edge = Fraction(floor(steps)) if isinstance(origin, date) else steps
                with suppress(BadValue):
                    return [compute("+", origin, number(edge + shift), self._world.clock) for shift in (0, 1, -1)]
        return []


def _with_assignments_inlined(pending: list[Guard], values: _Values, open_variables: list[Var]) -> list[Compare]:
    """`m = n * 2 & m > 10` says of n what `n * 2 > 10` does."""
    tests = [guard for guard in pending if isinstance(guard, Compare)]
    for test in tests[:]:
        if test.operator == "=" and (assigned := assignment(test, {*values, *open_variables})):
            replacement: Any = dict([assigned])
            tests += [substitute(each, replacement) for each in tests if each is not test]
    return tests
