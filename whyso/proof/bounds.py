"""The checker's own way to confirm that something cannot be derived, or that a total left nothing out.

It runs the rules forward as written, for the goals that are asked, until nothing is new. It is plain and slow
on purpose, and shares nothing with the prover's search. What only a contrapositive or a case split
derives reaches it as a lemma that the proof has already established.
"""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from itertools import product
from typing import TypeAlias

from whyso.deadline import Deadline
from whyso.logic.clauses import (
    UNUSED,
    Clause,
    Guard,
    Literal,
    Witness,
    guard_variables,
    rests_on_absence,
    ways_to_prove,
)
from whyso.logic.formulas import (
    Absent,
    Aggregate,
    Atom,
    Expression,
    Formula,
    Pattern,
    Row,
    Signature,
    Term,
    Value,
    Var,
    as_literal,
    free_variables,
    substitute,
    values_in,
)
from whyso.logic.values import BadValue, Undetermined, compare, evaluate, total_of
from whyso.proof.steps import Sources

_Goal: TypeAlias = tuple[Signature, Pattern]
_Values: TypeAlias = dict[Var, Value]
_Conditions: TypeAlias = list[tuple[Signature, Atom]]


def _unify(args: Iterable[Term], row: Pattern, values: _Values) -> _Values | None:
    values = dict(values)
    for arg, value in zip(args, row, strict=True):
        if value is not None and (values.setdefault(arg, value) if isinstance(arg, Var) else arg) != value:
            return None
    return values


def _pattern(args: Iterable[Term], values: _Values) -> Pattern:
    return tuple(values.get(arg) if isinstance(arg, Var) else arg for arg in args)


class ForwardEvaluator:
    def __init__(self, sources: Sources, lemmas: list[Formula], deadline: Deadline) -> None:
        self._sources, self._lemmas, self._deadline = sources, lemmas, deadline
        self._established: dict[Signature, list[Pattern]] = defaultdict(list)
        for atom, positive in filter(None, map(as_literal, lemmas)):
            self._established[atom.signature(positive)].append(_pattern(atom.args, {}))
        self._compound_lemmas = [lemma for lemma in lemmas if as_literal(lemma) is None]
        self._answers: dict[_Goal, set[Pattern]] = {}
        self._askers: dict[_Goal, set[_Goal | None]] = defaultdict(set)
        self._stale: dict[_Goal | None, None] = {}
        self._inner: ForwardEvaluator | None = None

    def solve(self, formula: Formula, variables: Sequence[Var]) -> list[Row]:
        ways = ways_to_prove(formula, self._sources.closed)
        unused: dict[Clause, _Values] = {
            way: dict.fromkeys(set(variables).difference(way.variables()), UNUSED) for way in ways
        }
        instances = (values_in(lemma, formula) for lemma in self._compound_lemmas)
        by_lemma = {_pattern(variables, values) for values in instances if values is not None}
        while True:
            found = by_lemma.union(row for way in ways for row in self._apply(way, None, variables, unused[way], None))
            if not self._stale:
                return [tuple(value for value in row if value is not None) for row in found]
            while self._stale:
                if (goal := self._stale.popitem()[0]) is not None:
                    self._revise(goal)

    def _revise(self, goal: _Goal) -> None:
        signature, pattern = goal
        found: set[Pattern] = set()
        for clause in self._sources.clauses_with(signature):
            head = clause.conclusion
            if head and head.signature == signature and (values := _unify(head.atom.args, pattern, {})) is not None:
                found.update(self._apply(clause, head, head.atom.args, values, goal))
        if not found <= self._answers[goal]:
            self._answers[goal] |= found
            self._stale.update(dict.fromkeys(self._askers[goal]))

    def _apply(
        self, clause: Clause, head: Literal | None, args: Sequence[Term], values: _Values, asker: _Goal | None
    ) -> Iterator[Pattern]:
        for solution in self._join(list(clause.conditions(head)), list(clause.guards), values, asker):
            yield from (_pattern(args, whole) for whole in self._completed(solution, args))

    def _completed(self, values: _Values, terms: Iterable[Term]) -> Iterator[_Values]:
        """A variable that no condition gives a value stands for everything."""
        free = list(dict.fromkeys(term for term in terms if isinstance(term, Var) and term not in values))
        for choice in product(self._sources.things() if free else (), repeat=len(free)):
            self._deadline.check()
            yield values | dict(zip(free, choice, strict=True))

    def _known(self, signature: Signature, pattern: Pattern, asker: _Goal | None) -> Iterable[Pattern]:
        if not self._sources.clauses_with(signature):
            return self._sources.match(signature, pattern)
        goal = signature, pattern
        if goal not in self._answers:
            lemmas = [row for row in self._established[signature] if _agrees(row, pattern)]
            self._answers[goal] = {*self._sources.match(signature, pattern), *lemmas}
            self._stale[goal] = None
        self._askers[goal].add(asker)
        return self._answers[goal]

    def _join(
        self, conditions: _Conditions, guards: list[Guard], values: _Values, asker: _Goal | None
    ) -> Iterator[_Values]:
        self._deadline.check()
        for guard in guards:
            if conditions and rests_on_absence(guard):
                continue
            if (outcomes := self._guard(guard, values)) is not None:
                for extended in outcomes:
                    yield from self._join(conditions, [each for each in guards if each is not guard], extended, asker)
                return
        if not conditions and not guards:
            yield values
            return
        if not conditions:
            lacking = next(each for each in guard_variables(guards[0]) if each not in values)
            for extended in self._completed(values, [lacking]):
                yield from self._join([], guards, extended, asker)
            return

        def openness(condition: tuple[Signature, Atom]) -> tuple[bool, bool, int]:
            free = _pattern(condition[1].args, values).count(None)
            return bool(free) and not condition[0].positive, free == condition[0].arity > 0, free

        signature, atom = chosen = min(conditions, key=openness)
        rest = [condition for condition in conditions if condition is not chosen]
        for row in self._known(signature, _pattern(atom.args, values), asker):
            if (unified := _unify(atom.args, row, values)) is not None:
                yield from self._join(rest, guards, unified, asker)

    def _guard(self, guard: Guard, values: _Values) -> list[_Values] | None:
        """The ways in which the guard holds, or None while it still lacks a value."""
        if isinstance(guard, Witness):
            return []
        unbound = [variable for variable in guard_variables(guard) if variable not in values]
        try:
            if isinstance(guard, Absent):
                return None if unbound else [] if self._nested().solve(substitute(guard.body, values), ()) else [values]
            if not unbound:
                holds = compare(guard.operator, self._value(guard.left, values), self._value(guard.right, values))
                return [values] if holds else []
            for target, source in ((guard.left, guard.right), (guard.right, guard.left)):
                if guard.operator == "=" and [target] == unbound and target not in free_variables(source):
                    return [values | {unbound[0]: self._value(source, values)}]
        except (BadValue, Undetermined):
            return []
        return None

    def _value(self, expression: Expression, values: _Values) -> Value:
        def total(aggregate: Aggregate) -> Value:
            ground = substitute(aggregate, values)
            return total_of(ground, self._nested().solve(ground.body, ground.variables))

        return evaluate(expression, values, self._sources.today, total)

    def _nested(self) -> "ForwardEvaluator":
        """What an exception asks about must be complete before the rule goes on."""
        self._inner = self._inner or ForwardEvaluator(self._sources, self._lemmas, self._deadline)
        return self._inner


def _agrees(row: Pattern, pattern: Pattern) -> bool:
    return all(wanted is None or wanted == value for value, wanted in zip(row, pattern, strict=True))
