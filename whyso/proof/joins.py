"""Orders a rule's conditions into a join plan for `evaluation.py`.

The order changes only the cost, and neither bound. A join would skip a thing that has no row for some condition,
although its value may just be missing, so an `Unvalued` step visits those things too.
"""

from collections.abc import Callable, Container, Iterable, Sequence
from dataclasses import dataclass, field
from functools import cache, partial
from typing import Any, NamedTuple, TypeAlias, cast
from typing import Literal as OneOf

from whyso.logic.clauses import (
    Clause,
    Constraint,
    Literal,
    Witness,
    assignment,
    constraint_variables,
    narrowing,
    rests_on_absence,
    scans_a_table,
)
from whyso.logic.formulas import Compare, Expression, SetOf, Signature, TableName, Term, Var, children, is_term
from whyso.logic.printer import show
from whyso.logic.records import field_key
from whyso.proof.program import ArgumentPlace, Program, compared_conditions, conditions_ending_in
from whyso.proof.scans import TableConditions, flat_conditions, record_conditions

# How a goal is answered.
# plain      by facts and rules
# classical  without negation as failure, which is unsound beneath a contrapositive
# value      as plain, and a key with no certain answer has a missing value
# members    as plain, with the conditions that give the last argument in `value` mode
# stated     as plain, without defaults or missing rows
Mode: TypeAlias = OneOf["plain", "classical", "value", "members", "stated"]

# Guesses at how many rows a step goes through, where no index can say.
_ITEMS_IN_A_LIST, _ROWS_IN_A_TABLE, _RULES_DEEP, _MOST_RULES = 3, 10_000, 4, 8


class KeyLookup(NamedTuple):
    """A row that a rule finds by its key, as in `c in classes & c.id = k` or `classes(k)`."""

    table: TableName
    key: Expression
    # The rule goes on to test the row, and does not only ask whether there is one.
    reads_row: bool


@dataclass(slots=True)
class Match:
    """A condition that facts or rules answer. `pattern` has None where the value is still to be found."""

    signature: Signature
    pattern: tuple[Any, ...]
    mode: Mode
    is_derived: bool
    holds_values: bool = False
    gives: list[tuple[int, Var]] = field(default_factory=list)
    # Places that the answer is compared with afterwards.
    checks: list[tuple[int, Term]] = field(default_factory=list)
    # Places whose variable an `exact` predicate of the same rule has.
    exact: tuple[int, ...] = ()
    # It is the negation of one alternative, which a case split could suppose.
    by_cases: bool = False
    lookup: KeyLookup | None = None


@dataclass(slots=True)
class Unvalued:
    """Runs `rest` for each thing that the other conditions select, but that has no row for the next condition.

    In `claim(c) & amount(c, n)`, starting from `amount` would miss a claim whose amount was left out.
    """

    variable: Var
    # Where the things come from: stored columns, and conditions that have to be answered to find out.
    picked_from: frozenset[ArgumentPlace]
    computed_from: list[tuple[Match, int]]
    # The columns in which a thing should have a row. None if no one column tells.
    valued_in: frozenset[ArgumentPlace] | None
    rest: Callable[[], list["JoinStep"]]


@dataclass(slots=True)
class ConstraintStep:
    """A comparison, exception or total. It gives `target` the value of `source`, or each item of it."""

    constraint: Constraint
    reads: tuple[Var, ...]
    clause: Clause
    target: Var | None = None
    source: Expression | None = None
    narrowing: tuple[str, Expression] | None = None
    # In a total, this variable takes the item's position, so that equal items are two solutions.
    position: Var | None = None
    # Whether `target` takes each item in turn.
    is_range: bool = False
    lookup: KeyLookup | None = None


class Anything(NamedTuple):
    """An unbound variable. It ranges over the domain, unless the constraint `computed_in` does arithmetic on it."""

    variable: Var
    computed_in: ConstraintStep | None = None


@dataclass(slots=True)
class Scan:
    """Lets a table answer some conditions for all its rows at once. If it declines, the following steps run instead."""

    conditions: TableConditions
    # What is left to do for a row that certainly passes, and the whole plan for one that is in doubt.
    rest: list["JoinStep"]
    one_row: Callable[[], list["JoinStep"]]
    position: Var | None
    lookup: KeyLookup | None


JoinStep: TypeAlias = Match | Unvalued | ConstraintStep | Anything | Scan


class Condition(NamedTuple):
    signature: Signature
    args: tuple[Term, ...]
    mode: Mode
    holds_values: bool
    by_cases: bool


class Planner:
    """Plans one clause, used to conclude `head`, or to satisfy an exception or total if there is none."""

    def __init__(
        self,
        program: Program,
        clause: Clause,
        head: Literal | None,
        mode: Mode,
        *,
        totalled: Sequence[Var] | None = None,
        depth: int = 0,
    ) -> None:
        """`depth` counts the rules above this one, if it is planned only to estimate their cost."""
        self._program, self._clause, self._head, self._depth = program, clause, head, depth
        exact = (each.atom for each in clause.literals if each.atom.signature() in program.rulebook.exact)
        self._exact = {arg for atom in exact for arg in atom.args if isinstance(arg, Var)}
        tests = [each for each in clause.constraints if isinstance(each, Compare) and each.operator == "in"]
        ranges = [each for each in tests if each.left in (totalled or ()) and not isinstance(each.right, SetOf)]
        self.positions = {constraint: Var(f"'at{number}") for number, constraint in enumerate(ranges)}
        self._compared = set(compared_conditions(clause))
        self._members = set(conditions_ending_in(clause, head.atom.args[-1:])) if head and mode == "members" else set()
        self._conditions = [
            self._condition(each, mode, in_total=totalled is not None) for each in clause.literals if each is not head
        ]

    def _condition(self, literal: Literal, mode: Mode, *, in_total: bool) -> Condition:
        """Choose the mode in which a body literal is evaluated."""
        program, clause, head = self._program, self._clause, self._head
        signature, is_compared = literal.signature.opposite(), literal in self._compared
        holds_values = program.holds_values(signature, is_compared=is_compared)
        is_backwards = head is not None and head is not clause.conclusion
        own: Mode = "classical" if mode == "classical" or is_backwards else "plain"
        if mode == "stated" and head is None:
            own, holds_values = "stated", False
        elif own == "plain" and signature.positive and program.heads(signature):
            is_member = signature.arity > 1 and (
                literal in self._members or (in_total and (is_compared or program.is_measure(signature)))
            )
            is_open = signature not in program.rulebook.closed and signature not in program.rulebook.columns
            if is_open and (holds_values or literal.is_term or is_member):
                own, holds_values = "value", False
        may_split = head is not None and head.signature.positive and not clause.defeasible
        return Condition(
            signature, literal.atom.args, own, holds_values, may_split and program.can_be_split_on(signature)
        )

    def plan(self, bound: Iterable[Var], wanted: Sequence[Term]) -> list[JoinStep]:
        """The steps that satisfy the clause when these variables are known, and give `wanted` their values."""
        known, constraints = frozenset(bound), list(self._clause.constraints)
        return self._scan(constraints, known, wanted) + self._plan(self._conditions, constraints, known, wanted)

    def _scan(self, constraints: list[Constraint], known: frozenset[Var], wanted: Sequence[Term]) -> list[JoinStep]:
        """Return a `Scan` step if a large table can answer some of the conditions at once, and otherwise []."""
        conditions, position, lookup = self._conditions, None, None
        if not self._program.kb.has_large_table or any(each.mode in ("classical", "stated") for each in conditions):
            return []
        if found := record_conditions(constraints, known):
            position = self.positions.get(cast(Compare, found.constraints[0]))
            lookup = self._record_lookup(found.variable, found.table, known)
            others, for_one_row = conditions, [each for each in constraints if each is not found.constraints[0]]
        elif flat := flat_conditions(self._program, [each[:2] for each in conditions], constraints, known):
            found, others, for_one_row = (
                flat[0],
                [each for at, each in enumerate(conditions) if at not in flat[1]],
                constraints,
            )
        else:
            return []
        # Where another condition is narrowed by a known value, starting from that reads far fewer rows.
        key = found.variable
        if any(
            key in each.args and any(not isinstance(arg, Var) or arg in known for arg in each.args) for each in others
        ):
            return []
        unmet = [each for each in constraints if all(each is not taken for taken in found.constraints)]
        rest = self._plan(others, unmet, known | {key, *found.outputs}, wanted)
        one_row = cache(partial(self._plan, conditions, for_one_row, known | {key}, wanted))
        return [Scan(found, rest, one_row, position, lookup)]

    def _record_lookup(self, record: Var, source: Expression, bound: Container[Var]) -> KeyLookup | None:
        """Return the lookup, if `record in source` ranges over a table and the rule gives the record's key."""
        if type(source) is not TableName or (table := self._program.kb.records.get(source.name)) is None:
            return None
        for constraint in self._clause.constraints if table.key_field else ():
            by_field = narrowing(record, [constraint], bound)
            if by_field and field_key({table.key_field: None}, by_field[0]) == table.key_field:
                return KeyLookup(source, by_field[1], self._uses(record) > 1)
        return None

    def _flat_lookup(self, match: Match) -> KeyLookup | None:
        """Return the lookup, if the condition is `classes(k)` with `k` known, in a rule that also tests that row."""
        program, key = self._program, match.pattern[0] if match.signature in self._program.kb.lists else None
        table = program.kb.records.get(match.signature.predicate)
        if type(key) is Var and table is not None and program.reads_columns(table) and self._uses(key) > 1:
            return KeyLookup(TableName(table.name), key, True)
        return None

    def _uses(self, variable: Var) -> int:
        """Count the conditions that test the variable. One that only gives it a value, as `x = args.id`, is none."""
        tests = (
            each
            for each in self._clause.constraints
            if not (isinstance(each, Compare) and each.operator in ("=", "in") and variable in children(each))
        )
        in_tests = sum(variable in constraint_variables(each) for each in tests)
        return in_tests + sum(variable in each.args for each in self._conditions)

    def _plan(
        self, conditions: list[Condition], constraints: list[Constraint], known: frozenset[Var], wanted: Sequence[Term]
    ) -> list[JoinStep]:
        """Order the conditions and constraints greedily, cheapest first."""
        steps: list[JoinStep] = []
        conditions, constraints, bound = conditions[:], constraints[:], set(known)
        while conditions or constraints:
            tests = [test for constraint in constraints if (test := self._test(constraint, constraints, bound))]
            test = min(tests, key=lambda each: (_cost_of_test(each), _source_of(each)), default=None)
            ranks = {each: self._rank(each, constraints, bound) for each in conditions}
            chosen = self._cheapest(ranks, bound)
            if test and (chosen is None or _cost_of_test(test) <= ranks[chosen]):
                constraints.remove(test.constraint)
                steps += self._with_position(test, bound)
                bound.update([test.target] if test.target else [])
            elif chosen is not None:
                others = [each for each in conditions if each is not chosen]
                rest = partial(self._plan, conditions, constraints[:], wanted=wanted)
                steps += self._unvalued(chosen, others, frozenset(bound), rest)
                steps.append(match := self._match(chosen, bound))
                bound.update(variable for _, variable in match.gives)
                conditions = others
            else:
                steps.append(anything := self._anything(constraints, bound))
                bound.add(anything.variable)
        return steps + [
            Anything(each)
            for each in dict.fromkeys(wanted)
            if isinstance(each, Var) and each not in bound and each not in self.positions.values()
        ]

    def _test(self, constraint: Constraint, constraints: list[Constraint], bound: set[Var]) -> ConstraintStep | None:
        """Return the constraint as a step, or None if it still has unbound inputs."""
        reads = tuple(each for each in constraint_variables(constraint) if each in bound)
        if isinstance(constraint, Witness) or len(reads) == len(constraint_variables(constraint)):
            return ConstraintStep(constraint, reads, self._clause)
        if not isinstance(constraint, Compare) or (assigned := assignment(constraint, bound)) is None:
            return None
        if constraint.operator != "in":
            return ConstraintStep(constraint, reads, self._clause, *assigned)
        by_field = narrowing(assigned[0], constraints, bound)
        lookup = by_field and self._record_lookup(*assigned, bound)
        return ConstraintStep(constraint, reads, self._clause, *assigned, by_field, is_range=True, lookup=lookup)

    def _with_position(self, test: ConstraintStep, bound: set[Var]) -> list[JoinStep]:
        """In a total, also bind the item's position, so that equal items of a list are separate solutions."""
        if (
            not isinstance(constraint := test.constraint, Compare)
            or (position := self.positions.get(constraint)) is None
        ):
            return [test]
        test.position = position
        if test.target is not None:
            return [test]
        # The variable is known already. Each position that holds its value is still a solution.
        test.target, test.source, test.is_range = Var(f"{position.name} item"), constraint.right, True
        same = Compare("=", test.target, constraint.left)
        return [test, ConstraintStep(same, tuple(constraint_variables(same)), self._clause)]

    def _rank(self, condition: Condition, constraints: list[Constraint], bound: set[Var]) -> float:
        """Return a condition's cost class, on the scale of `_cost_of_test`. Lower runs first."""
        program, signature, known = self._program, condition.signature, _known(condition, bound)
        if all(known):
            return 2
        unknown = {arg for arg, has in zip(condition.args, known, strict=True) if not has}
        given_by_constraints = {
            side
            for each in constraints
            if isinstance(each, Compare) and each.operator in ("=", "in")
            for side in children(each)
            if isinstance(side, Var)
        }
        reads_values = any(
            arg in unknown & given_by_constraints and self._valued_in(condition, place) != frozenset()
            for place, arg in enumerate(condition.args)
        )
        has_no_one_column = any(not has and self._valued_in(condition, at) is None for at, has in enumerate(known))
        is_yes_no = signature.unsigned() in program.rulebook.columns
        if not program.is_well_moded(signature, known):
            return 8.5
        if reads_values or has_no_one_column or not (signature.positive or is_yes_no):
            return 8
        return 5 if any(known) else 7

    def _cheapest(self, ranks: dict[Condition, float], bound: set[Var]) -> Condition | None:
        """Pick the next condition: the best rank, then the fewest estimated rows. Ranks 5 and 7 compete on rows."""
        best = min(ranks.values(), default=0)
        rivals = [each for each, rank in ranks.items() if rank == best or (best, rank) == (5, 7)]
        if len(rivals) < 2:
            return next(iter(rivals), None)

        def cost(each: Condition) -> tuple[float, bool, str]:
            rows = 1 if best == 2 else self._rows_read(each.signature, _known(each, bound))
            return rows, bool(self._program.heads(each.signature)), each.signature.predicate

        return min(rivals, key=cost)

    def _rows_read(self, signature: Signature, known: tuple[bool, ...]) -> float:
        """Estimate how many rows it takes to answer a goal with these arguments known."""
        program, places = self._program, [place for place, has in enumerate(known) if has]
        stored, rules = 0.0, program.heads(signature)
        if relation := program.kb.relations.get(signature):
            stored = min(map(relation.fan_out, places)) if places else len(relation.rows)
        if rules and (self._depth >= _RULES_DEEP or len(rules) > _MOST_RULES):
            return stored + (_ITEMS_IN_A_LIST if places else _ROWS_IN_A_TABLE)

        def by_rule(clause: Clause, head: Literal) -> float:
            planner = Planner(program, clause, head, "plain", depth=self._depth + 1)
            bound = frozenset(arg for place in places if isinstance(arg := head.atom.args[place], Var))
            rows = 1.0
            for step in planner._plan(planner._conditions, list(clause.constraints), bound, head.atom.args):
                if type(step) is Match and step.gives:
                    rows *= max(1, planner._rows_read(step.signature, tuple(each is not None for each in step.pattern)))
                elif type(step) is Anything or (type(step) is ConstraintStep and step.is_range):
                    rows *= (
                        _ITEMS_IN_A_LIST
                        if type(step) is ConstraintStep and _cost_of_test(step) < 6
                        else _ROWS_IN_A_TABLE
                    )
            return rows

        key = "rows read", signature, known, self._depth
        by_rules: float = program.remembered(key, lambda: sum(by_rule(*each) for each in rules))
        return stored + by_rules

    def _match(self, condition: Condition, bound: Iterable[Var]) -> Match:
        signature, args, mode, holds_values, by_cases = condition
        pattern: list[Term | None] = [None if isinstance(arg, Var) and arg not in bound else arg for arg in args]
        if mode == "value":
            pattern[-1] = None
        is_derived = bool(self._program.directions(signature)) or mode == "value"
        match = Match(signature, tuple(pattern), mode, is_derived, holds_values, by_cases=by_cases)
        match.lookup = self._flat_lookup(match)
        match.exact = tuple(place for place, arg in enumerate(args) if arg in self._exact)
        for place, arg in enumerate(args):
            if pattern[place] is None and isinstance(arg, Var) and arg not in bound and args.index(arg) == place:
                match.gives.append((place, arg))
            elif pattern[place] is None:
                match.checks.append((place, arg))
        return match

    def _valued_in(self, condition: Condition, place: int) -> frozenset[ArgumentPlace] | None:
        """Return the stored columns in which this argument needs a row. None if no single column decides that."""
        program, signature = self._program, condition.signature
        if condition.mode == "value" and place < signature.arity - 1:
            return None
        columns = frozenset(
            each
            for each in program.origins(signature, place).columns
            if each.place < program.key_length(each.signature)
            if (condition.holds_values if each.signature == signature else program.holds_values(each.signature))
        )
        return None if any(program.key_length(each.signature) > 1 for each in columns) else columns

    def _unvalued(
        self, chosen: Condition, others: list[Condition], bound: frozenset[Var], rest: Callable[..., list[JoinStep]]
    ) -> list[Unvalued]:
        """Make an `Unvalued` step for each variable that `chosen` binds and another condition also restricts."""
        program, steps = self._program, []
        for place, variable in enumerate(chosen.args):
            if not isinstance(variable, Var) or variable in bound:
                continue
            pickers = [each for each in others if variable in each.args]
            if not pickers or (valued_in := self._valued_in(chosen, place)) == frozenset():
                continue
            # A complete list among the other conditions holds every thing that matters.
            pickers = [
                each for each in pickers if each.signature in program.kb.lists and not program.heads(each.signature)
            ][:1] or pickers
            origins = [
                (each, at, program.origins(each.signature, at))
                for each in pickers
                for at in [each.args.index(variable)]
            ]
            stored = frozenset(column for _, _, origin in origins for column in origin.columns)
            computed = [(self._match(each, bound), at) for each, at, origin in origins if origin.is_computed]
            steps.append(
                Unvalued(variable, stored, computed, valued_in, cache(partial(rest, known=bound | {variable})))
            )
        return steps

    def _anything(self, constraints: list[Constraint], bound: set[Var]) -> Anything:
        """Pick the variable to enumerate when only constraints with unbound inputs are left."""
        in_scopes = [each for each in constraints if rests_on_absence(each)]
        constraint = (in_scopes or constraints)[0]
        variables = [each for each in constraint_variables(constraint) if each not in bound]
        if (
            isinstance(constraint, Compare)
            and constraint.operator == "="
            and len(variables) > 1
            and constraint.left in variables
        ):
            variables.remove(constraint.left)  # type: ignore[arg-type]
        compares_names = (
            isinstance(constraint, Compare)
            and constraint.operator in ("=", "!=", "≠")
            and not any(not is_term(side) and constraint.operator != "≠" for side in children(constraint))
        )
        return Anything(
            variables[0], None if in_scopes or compares_names else ConstraintStep(constraint, (), self._clause)
        )


def _known(condition: Condition, bound: set[Var]) -> tuple[bool, ...]:
    return tuple(not isinstance(arg, Var) or arg in bound for arg in condition.args)


def _source_of(test: ConstraintStep) -> str:
    """A tie-breaker that makes the plan deterministic. If one source is missing, order decides what is possible."""
    return "" if test.source is None else show(test.source)


def _cost_of_test(test: ConstraintStep) -> int:
    """Return a constraint's cost class, from 1 for a plain test to 6 for a table scan or an exception."""
    if rests_on_absence(test.constraint):
        return 3 if test.target else 6
    if not test.is_range:
        return 1
    return 6 if scans_a_table(cast(Compare, test.constraint)) and not test.narrowing else 4
