"""Partial matches of one rule: the conditions that hold, the facts that are missing, and what blocks it."""

from collections.abc import Container, Iterable, Iterator, Mapping
from contextlib import contextmanager, suppress
from datetime import date, timedelta
from decimal import Decimal
from fractions import Fraction
from itertools import combinations, islice
from math import floor
from typing import Any, NamedTuple, TypeAlias

from whyso.deadline import OutOfSteps
from whyso.errors import BadValue, Undetermined, WhysoError
from whyso.logic.clauses import Clause, Constraint, Literal, Witness, assignment, constraint_variables, rests_on_absence
from whyso.logic.expressions import evaluate, holds, members
from whyso.logic.formulas import (
    Absent,
    Arithmetic,
    Atom,
    Compare,
    Expression,
    Field,
    Index,
    Row,
    Signature,
    TableName,
    Value,
    Var,
    free_variables,
    substitute,
    walk,
)
from whyso.logic.statements import Declaration
from whyso.logic.tokens import number
from whyso.logic.values import compute, total_of
from whyso.proof.evidence import Fact
from whyso.prover.search.tabling import Search

_Values: TypeAlias = dict[Any, Any]
_Condition: TypeAlias = tuple[Signature, Atom]

_MOST_MATCHES = 4
_MOST_MATCHES_TRIED, _MOST_ANSWERS_TRIED = 300, 2_000
_MOST_NAMES_TO_ENUMERATE = 2_000


class PartialMatch(NamedTuple):
    """A rule with values for its variables, and what keeps it from applying to them."""

    clause: Clause
    values: _Values
    missing: tuple[Fact, ...]
    # Comparisons that are false, and exceptions that apply.
    failed: tuple[Constraint, ...]
    # The values that were made up for variables which only a missing fact mentions.
    invented: tuple[Value, ...] = ()
    # False where the rule runs backwards, as a contrapositive.
    is_as_written: bool = True

    @property
    def size(self) -> int:
        return len(self.missing) + len(self.failed)

    def is_invented(self, row: Iterable[Value]) -> bool:
        return any(value is each for value in row for each in self.invented)


class PartialMatcher:
    """Finds how near each rule comes to applying. It serves one question, and keeps what it has found."""

    def __init__(self, search: Search) -> None:
        self.search, self.world = search, search.world
        self._skips_answered = False
        self._matches: dict[Fact, list[PartialMatch]] = {}
        self._hopeless: dict[Fact, bool] = {}
        self._has_rules: dict[Signature, bool] = {}
        self._selectors: list[list[Compare]] = []

    def concluding(self, fact: Fact) -> list[PartialMatch]:
        """For each rule that concludes the literal, the matches that lack the least.

        Rules run backwards only for a literal that nothing else could give, since that multiplies the matches.
        """
        if fact not in self._matches:
            signature, row = fact
            matches, is_forward_only = [], self.has_rules(signature) or self.world.has_facts(signature)
            for clause, head in self.world.theory.rulebook.heads_near(signature, row):
                self.world.budget.spend(1)
                values: _Values = {}
                agrees = (self._agree(values, arg, value) for arg, value in zip(head.atom.args, row, strict=True))
                if (head.concluded or not is_forward_only) and all(agrees):
                    matches += self.nearest(clause, head, values)
            self._matches[fact] = matches
        return self._matches[fact]

    @contextmanager
    def within(self, steps: int) -> Iterator[None]:
        """Run a block under a step budget. When that is spent, stop quietly and discard the unfinished search."""
        try:
            with self.world.budget.at_most(steps):
                yield
        # A rule that does not apply may divide by zero. An explanation must never cost the answer.
        except (OutOfSteps, WhysoError):
            self.search, self.world.bounds = Search(self.world), None

    def has_matched(self, fact: Fact) -> bool:
        return fact in self._matches

    def has_rules(self, signature: Signature) -> bool:
        """Whether some rule concludes it as written. A declaration such as `unique` is no such rule."""
        if (known := self._has_rules.get(signature)) is None:
            known = self._has_rules[signature] = any(
                clause.conclusion and clause.conclusion.signature == signature
                for clause in self.world.theory.rulebook.clauses_with(signature)
                if not isinstance(clause.statement.content, Declaration)
            )
        return known

    @staticmethod
    def _agree(values: _Values, arg: Any, value: Value) -> bool:
        """Unify one argument with a value, and add any new binding to `values`."""
        return bool((values.setdefault(arg, value) if isinstance(arg, Var) else arg) == value)

    def nearest(self, clause: Clause, head: Literal | None, values: _Values) -> list[PartialMatch]:
        """Return the rule's matches with the fewest failed conditions, those that no fact contradicts first."""
        conditions = list(clause.conditions(head))
        start = PartialMatch(clause, values, (), (), is_as_written=head is None or head.concluded)
        found: list[PartialMatch] = []
        contradicted: list[PartialMatch] = []
        has_own_variables = len(clause.variables()) > len(values)
        self._selectors = _selectors(clause, head, self.world.kb.rulebook.unique)
        constraints = sorted(
            clause.constraints, key=lambda constraint: not any(constraint in group for group in self._selectors)
        )
        for allowance in range(1, len(conditions) + len(clause.constraints) + 1):
            # Passing over a condition that has answers opens the search wide, so it comes second.
            for self._skips_answered in (False, True):
                matches = self._extend(start, conditions, constraints, [], allowance)
                for match in islice(matches, _MOST_MATCHES_TRIED):
                    hopeless = any(map(self.is_hopeless, match.missing))
                    (contradicted if hopeless else found).append(match)
                    if len(found) == _MOST_MATCHES:
                        break
                if found or (contradicted and not has_own_variables):
                    return found + contradicted[:_MOST_MATCHES]
        return contradicted[:_MOST_MATCHES]

    def is_hopeless(self, fact: Fact) -> bool:
        """Whether a stored fact denies this one, or gives its `unique` predicate another value."""
        if (known := self._hopeless.get(fact)) is None:
            is_denied = bool(self.world.match(fact[0].opposite(), fact[1]))
            known = self._hopeless[fact] = is_denied or self.has_another_value(fact)
        return known

    def has_another_value(self, fact: Fact) -> bool:
        signature, row = fact
        return signature in self.world.kb.rulebook.unique and bool(self.world.match(signature, (*row[:-1], None)))

    def _extend(
        self,
        match: PartialMatch,
        conditions: list[_Condition],
        pending: list[Constraint],
        skipped: list[_Condition],
        spare: int,
    ) -> Iterator[PartialMatch]:
        """Match the remaining conditions and constraints, of which at most `spare` may fail."""
        self.world.budget.spend(3)
        for constraint in pending:
            if (
                not (conditions and rests_on_absence(constraint))
                and (outcomes := self._run(constraint, match.values)) is not None
            ):
                rest = [each for each in pending if each is not constraint]
                for is_met, values in outcomes:
                    if is_met or (spare and not self._is_wrong_record((*match.failed, constraint))):
                        tried = match._replace(
                            values=values, failed=match.failed if is_met else (*match.failed, constraint)
                        )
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
        is_fixed = signature in self.world.kb.rulebook.unique and None not in pattern[:-1]
        if spare and (not rows or (None in pattern and self._skips_answered and not is_fixed)):
            yield from self._extend(match, others, pending, [*skipped, chosen], spare - 1)

    def _is_wrong_record(self, failed: tuple[Constraint, ...]) -> bool:
        """Whether every equation that selects some record has failed, so that the match is about another record."""
        return any(all(constraint in failed for constraint in group) for group in self._selectors)

    def _openness(self, condition: _Condition, values: _Values) -> tuple[bool, bool, bool, int]:
        """A sort key that puts the most selective condition first."""
        signature, atom = condition
        free = sum(isinstance(arg, Var) and arg not in values for arg in atom.args)
        is_stored = not self.world.theory.rulebook.clauses_with(signature)
        return (
            free == len(atom.args) > 0,
            bool(free) and not signature.positive,
            bool(free) and not is_stored,
            free,
        )

    def _answers(self, signature: Signature, pattern: tuple[Any, ...]) -> list[Row]:
        world = self.world
        if signature not in world.theory.derivable:
            return []
        is_unconstrained = pattern and all(value is None for value in pattern)
        if is_unconstrained and world.kb.names.has_more_than(_MOST_NAMES_TO_ENUMERATE):
            return list(islice(world.match(signature, pattern), _MOST_ANSWERS_TRIED))
        return self.search.solve(world.theory.procedure(signature), pattern).certain_rows()

    def _run(self, constraint: Constraint, values: _Values) -> list[tuple[bool, _Values]] | None:
        """List each outcome of the constraint: whether it holds, and the values after it. None if it cannot run yet."""
        unbound = [variable for variable in constraint_variables(constraint) if variable not in values]
        if isinstance(constraint, Witness):
            if any(parameter in unbound for parameter in constraint.parameters):
                return None
            name = self.world.witness(constraint, tuple(values[each] for each in constraint.parameters))
            return [
                (
                    name is not None and values.get(constraint.variable, name) == name,
                    {constraint.variable: name} | values,
                )
            ]
        bounds = self.search.bounds_for(constraint)
        if isinstance(constraint, Absent):
            return None if unbound else [(bounds.absence(constraint, values) is not None, values)]
        if not unbound:
            return [(self.compares(constraint, values) is not False, values)]
        if assigned := assignment(constraint, values):
            variable, source = assigned
            with suppress(BadValue, Undetermined):
                if constraint.operator == "=":
                    return [(True, values | {variable: evaluate(source, values, bounds)})]
                if (record := self._selected_by_key(variable, source, values)) is not None:
                    return [(True, values | {variable: record})]
                items = islice(members(source, values, bounds), _MOST_ANSWERS_TRIED)
                return [(True, values | {variable: item}) for _, item in items if item is not None]
        return None

    def _selected_by_key(self, variable: Var, source: Any, values: _Values) -> Value | None:
        """Look up the record that a selector names by its key, since a large table is not read to its end."""
        for test in (test for group in self._selectors for test in group if isinstance(source, TableName)):
            for path, key in ((test.left, test.right), (test.right, test.left)):
                record = self.value_of(Index(source, key), values) if _root(path) == variable else None
                if record is not None and self.compares(test, values | {variable: record}):
                    return record
        return None

    def value_of(self, expression: Expression, values: Mapping[Var, Any]) -> Value | None:
        """Compute an expression. None where its value is in doubt or cannot be computed."""
        with suppress(BadValue, Undetermined):
            if values.keys() >= set(free_variables(expression)):
                return evaluate(expression, values, self.search.bounds_for(expression))
        return None

    def compares(self, constraint: Compare, values: _Values) -> bool | None:
        """Evaluate a comparison. None if it is in doubt or cannot be computed."""
        with suppress(BadValue, Undetermined):
            return holds(constraint, values, self.search.bounds_for(constraint))
        return None

    def _finish(
        self, match: PartialMatch, pending: list[Constraint], skipped: list[_Condition], spare: int
    ) -> Iterator[PartialMatch]:
        """Give a value to each variable that only a missing fact mentions."""
        unbound = [arg for _, atom in skipped for arg in atom.args if isinstance(arg, Var) and arg not in match.values]
        if not unbound:
            facts = [(signature, tuple(match.values.get(arg, arg) for arg in atom.args)) for signature, atom in skipped]
            if not pending and not any(isinstance(constraint, Witness) for constraint in match.failed):
                yield match._replace(missing=tuple(dict.fromkeys(facts)))
            return
        variable = unbound[0]
        tests = [
            each
            for each in _with_assignments_inlined(pending, match.values, unbound)
            if variable in constraint_variables(each)
        ]
        for value in self._values_to_try(variable, tests, match.values):
            values = match.values | {variable: value}
            ready = [test for test in tests if values.keys() >= set(constraint_variables(test))]
            if all(self.compares(test, values) for test in ready):
                tried = match._replace(values=values, invented=(*match.invented, value))
                matches = list(islice(self._extend(tried, [], pending, skipped, spare), 1))
                if matches:
                    yield from matches
                    return

    def _values_to_try(self, variable: Var, tests: list[Compare], values: _Values) -> list[Value]:
        """Suggest values for a variable that only a missing fact mentions, near the thresholds that test it."""
        edges = [self.near_edge(test, variable, values) for test in tests]
        candidates = [value for near in edges for value in near]
        turns = [near[0] for near in edges if near and not isinstance(near[0], date)]
        candidates += [total_of("avg", pair, self.world.clock) for pair in combinations(turns, 2)]
        is_computed_with = any(
            test.operator not in ("=", "!=") or any(isinstance(node, Arithmetic) for node in walk(test))
            for test in tests
        )
        name = "value" if variable.name.startswith("'") else variable.name.strip("?_'")
        return candidates or ([Decimal(1), self.world.clock.today] if is_computed_with else [f"some {name}"])

    def near_edge(self, test: Compare, variable: Var, values: _Values) -> list[Value]:
        """Solve a linear comparison for the variable. Return the threshold, the value above it and the value below."""

        def distance(candidate: Value) -> Fraction | None:
            known = values | {variable: candidate}
            left, right = (self.value_of(side, known) for side in (test.left, test.right))
            with suppress(BadValue, Undetermined):
                difference = None if left is None or right is None else compute("-", left, right, self.world.clock)
                return Fraction(difference) if isinstance(difference, Decimal | Fraction) else None
            return None

        today = self.world.clock.today
        for origin, after in ((Decimal(0), Decimal(1)), (today, today + timedelta(days=1))):
            here, there = distance(origin), distance(after)
            if here is not None and there is not None and here != there:
                steps = here / (here - there)
                edge = Fraction(floor(steps)) if isinstance(origin, date) else steps
                with suppress(BadValue):
                    return [compute("+", origin, number(edge + shift), self.world.clock) for shift in (0, 1, -1)]
        return []


def _selectors(clause: Clause, head: Literal | None, unique: Container[Signature]) -> list[list[Compare]]:
    """For each variable that ranges over records, list the equations that say which record is meant.

    In `o in orders & o.paid -> ships(o.id)`, the goal picks the order, as `c.id = o.customer` would pick a customer.
    A record that meets none of them is irrelevant: "O2 != O1" is no reason why O2 does not ship.
    """
    tests = [constraint for constraint in clause.constraints if isinstance(constraint, Compare)]
    arguments = head.atom.args if head else ()
    keys = arguments[:-1] if head and head.signature in unique else arguments
    groups = []
    for variable in (test.left for test in tests if test.operator == "in" and isinstance(test.left, Var)):
        joins = [
            (test, other)
            for test in tests
            for path, other in ((test.left, test.right), (test.right, test.left))
            if test.operator == "="
            and path != variable
            and _root(path) == variable
            and other not in arguments[len(keys) :]
            if (others := free_variables(other)) and variable not in others
        ]
        from_goal = [test for test, other in joins if other in keys]
        groups.append(from_goal or [test for test, _ in joins])
    return [group for group in groups if group]


def _root(path: Any) -> Any:
    return _root(path.base) if isinstance(path, Field | Index) else path


def _with_assignments_inlined(pending: list[Constraint], values: _Values, open_variables: list[Var]) -> list[Compare]:
    """Add `n * 2 > 10` to the tests `m = n * 2` and `m > 10`, so that a value for n can be found."""
    tests = [constraint for constraint in pending if isinstance(constraint, Compare)]
    for test in tests[:]:
        if test.operator == "=" and (assigned := assignment(test, {*values, *open_variables})):
            replacement: Any = dict([assigned])
            tests += [substitute(each, replacement) for each in tests if each is not test]
    return tests
