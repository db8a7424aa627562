"""Turns rules into formulas over their inputs, by running them on unknown values.

A derived condition is unfolded into the rules that conclude it. What is left are the inputs: facts that no rule
concludes, and the entries of records. Each lookup of an input yields one row, which the solver fills in.

There are two encodings. In the typical one, every lookup with the same key finds the same row, so a bag has one weight
even if `weight` is not declared `unique`. Its solutions make small cases. The general one allows any number of rows,
so if it has no solution, no data can satisfy the conditions.
"""

from collections.abc import Collection, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import islice
from typing import Any, NamedTuple, TypeAlias

import z3

from whyso.deadline import Deadline
from whyso.kb.base import KnowledgeBase
from whyso.kb.lint.usage import predicates_named
from whyso.logic.clauses import (
    COUNTED,
    MEASURED,
    Clause,
    Constraint,
    Literal,
    Witness,
    assignment,
    ways_to_satisfy,
)
from whyso.logic.formulas import (
    NO,
    YES,
    Absent,
    Aggregate,
    Arithmetic,
    Call,
    Compare,
    Expression,
    Field,
    Index,
    Misplaced,
    Node,
    Record,
    SetOf,
    Signature,
    TableName,
    Today,
    Var,
    free_variables,
    substitute,
    walk,
)
from whyso.logic.names import canonical
from whyso.logic.printer import show_predicate
from whyso.logic.statements import Declaration, Statement
from whyso.logic.times import Clock
from whyso.logic.values import ORDERINGS
from whyso.solver.kinds import Place, kind_of_constant
from whyso.solver.terms import Condition, Term, Terms

# Records are one `unique` input: a record, a key or field, and the value under it.
ENTRY = Signature("'entry", 3)
_MOST_STEPS, _MOST_DEPTH = 3_000, 25
# Below this many levels of rules, the general encoding lets a derived condition be anything.
_GENERAL_DEPTH = 2
_MONTHS = "months have no fixed length, and the solver can only add them to a date"

Values: TypeAlias = Mapping[Var, Term]
Pattern: TypeAlias = tuple[Term | None, ...]
Part: TypeAlias = Literal | Constraint


class Undecided(Exception):
    """The solver cannot settle the question. The message says why, in a few words."""


def _require_no_months(args: Pattern) -> None:
    """Refuse months as a predicate's argument, since a row has only one number for each."""
    if any(each and each.months is not None for each in args):
        raise Undecided(_MONTHS)


class Rules:
    """A KB's rules, by what they conclude. The encodings that share one must stay in one thread.

    `inputs` names the predicates whose facts arrive with a question, even if rules conclude them too.
    """

    def __init__(
        self, kb: KnowledgeBase, clock: Clock, deadline: Deadline | None = None, inputs: Collection[str] = ()
    ) -> None:
        self.kb, self.clock, self.deadline, self.context = kb, clock, deadline or Deadline(), z3.Context()
        self.clauses: dict[Statement, list[Clause]] = {}
        self.concluding: dict[Signature, list[Clause]] = {}
        self._stated = {*kb.relations, *kb.blanks.signatures}
        self._stated |= {each for signature in kb.rulebook.columns for each in (signature, signature.opposite())}
        self._inputs = predicates_named(kb, inputs)
        self._exclusions: dict[Signature, dict[frozenset[Signature], list[Clause]]] = {}
        # The literals that a rule could conclude by running backwards.
        self.contrapositives: set[Signature] = set()
        for clause in kb.rulebook.own_clauses:
            if not isinstance(clause.statement.content, Declaration):
                self.clauses.setdefault(clause.statement, []).append(clause)
                if not clause.defeasible:
                    self.contrapositives.update(each.signature for each in clause.literals if not each.concluded)
                if clause.conclusion:
                    self.concluding.setdefault(clause.conclusion.signature, []).append(clause)
                else:
                    self._stated.update(each.signature for each in clause.literals if each.concluded)

    def is_input(self, signature: Signature) -> bool:
        """Whether data may state the literal: no rule concludes it, or some facts state it as well."""
        return signature not in self.concluding or signature in self._stated or signature.predicate in self._inputs

    def name(self, signature: Signature) -> str:
        return show_predicate(self.kb.atom(signature, ()))

    def exclusions_with(self, literal: Signature) -> dict[frozenset[Signature], list[Clause]]:
        """Group the strict clauses that have this literal by all their literals, to spare each rule a scan."""
        if literal not in self._exclusions:
            groups = self._exclusions[literal] = {}
            for clause in self.kb.rulebook.clauses_with(literal):
                if not clause.defeasible and clause.statement in self.clauses:
                    groups.setdefault(frozenset(each.signature for each in clause.literals), []).append(clause)
        return self._exclusions[literal]

    def is_unique(self, signature: Signature) -> bool:
        return signature == ENTRY or signature in self.kb.rulebook.unique


class Row(NamedTuple):
    """A fact or an entry that a case may have. `holds` says whether it does."""

    signature: Signature
    args: tuple[Term, ...]
    holds: Condition


class Test(NamedTuple):
    """A comparison that a rule makes, with its two sides as they were computed."""

    statement: Statement
    comparison: Compare
    left: Term
    right: Term
    holds: Condition


class Total(NamedTuple):
    """A total. Its value is free, and `agrees` says that it is the total of the rows that the case has."""

    aggregate: Aggregate
    value: Term
    agrees: Condition
    members: list[tuple[Condition, Term]]


@dataclass(frozen=True)
class Way:
    """One way in which a rule can apply: the values of its variables, and each condition with its formula.

    A condition that is a `Literal` stands for its negation, as in the clause. Reading a field is a condition too,
    and is given as its path.
    """

    values: Values
    conditions: tuple[tuple[Part | Node, Condition], ...] = ()

    def extended(self, part: Part | Node, condition: Condition, values: Values | None = None) -> "Way":
        return Way({**self.values, **values} if values else self.values, (*self.conditions, (part, condition)))


class Encoding:
    """The formulas of one problem. Encode its rules with `ways`, and then pass it to `cases.find_case`.

    Its methods raise `Undecided` if the rules unfold into too many cases, and `OutOfTime` at the rules' deadline.
    """

    def __init__(self, rules: Rules, *, is_general: bool = False) -> None:
        self.rules, self.is_general, self.terms = rules, is_general, Terms(rules.context, rules.clock)
        self.rows: dict[int, Row] = {}
        self.subjects: list[Term] = []
        self.tests: list[Test] = []
        self.totals: list[Total] = []
        self.tables: dict[str, Term] = {}
        # That each value which the rules look up, stored or derived, is there.
        self.present: list[Condition] = []
        # Whether a derived predicate may also be stated, and whether a recursive one goes past its first step.
        self.states_derived, self.recurses = z3.Bools("states_derived recurses", rules.context)
        self.is_recursive = False
        # The arguments that each predicate has been looked up by.
        self._keys: dict[Signature, dict[tuple[int, ...], None]] = {}
        self._answers: dict[Any, tuple[Pattern, list[Row]]] = {}
        self._unfolding: list[tuple[Signature, bool]] = []
        self._statement: Statement | None = None
        self._steps = 0
        # Within an exception, the general encoding must miss solutions and invent none. Elsewhere it is the reverse.
        self._is_negated = False

    def ways(self, clause: Clause, head: Sequence[Term | None] = ()) -> list[Way]:
        """Encode a rule's conditions. `head` gives the arguments of its conclusion, by default `subject`."""
        conclusion = clause.conclusion
        return self._ways_to(
            clause, conclusion, tuple(head or (self.subject(conclusion.signature) if conclusion else ()))
        )

    def subject(self, signature: Signature) -> Pattern:
        """Return a free value for each argument of a conclusion, and None for the value of a `unique` one."""
        keys = signature.arity - self.rules.is_unique(signature)
        subject = tuple(self.terms.fresh() if at < keys else None for at in range(signature.arity))
        self.subjects += filter(None, subject)
        return subject

    def applies(self, way: Way) -> Condition:
        return self.terms.all(condition for _, condition in way.conditions)

    def head(self, literal: Literal, way: Way) -> tuple[Term, ...]:
        """Return the literal's arguments. One that no condition gives a value may be anything."""
        values = {arg: self.terms.fresh() for arg in literal.atom.args if isinstance(arg, Var)} | dict(way.values)
        args = tuple(values[arg] if isinstance(arg, Var) else self.terms.constant(arg) for arg in literal.atom.args)
        _require_no_months(args)
        for at, arg in enumerate(args):
            self.terms.kinds.join((literal.signature.unsigned(), at), arg.place)
        return args

    def follows(self, signature: Signature, pattern: Pattern) -> Condition:
        """Return the condition that the literal is stated or concluded, with any value where the pattern has None."""
        return self.terms.any(row.holds for row in self._lookup(signature, pattern))

    def states(self, signature: Signature, args: tuple[Term, ...]) -> Condition:
        """Return the condition that the case has this fact."""
        return self._input(signature, args).holds

    def never(self, clause: Clause, head: Literal | None = None, pattern: Pattern = ()) -> Condition:
        """Return the condition that the clause does not apply, read as a rule for the literal `head`."""
        with self._negated():
            ways = self._ways_to(clause, head or clause.conclusion, pattern)
        return z3.Not(self.terms.any(map(self.applies, ways)))

    def exclusions(self) -> list[tuple[Statement, Condition]]:
        """Return what other rules say about the inputs looked up so far, as `dog(x) -> ~cat(x)` does about two."""
        rows, found = list(self.rows.values()), []
        read, present = {row.signature.opposite() for row in rows}, list(self.present)
        for row in rows:
            groups = self.rules.exclusions_with(denied := row.signature.opposite())
            for clause in (each for signatures, clauses in groups.items() if signatures <= read for each in clauses):
                heads = (each for each in clause.literals if each.signature == denied)
                found += [(clause.statement, z3.Implies(row.holds, self.never(clause, h, row.args))) for h in heads]
        self.present = present
        return found

    def axioms(self) -> list[Condition]:
        """Return what holds in all data, for the rows that have been looked up so far."""
        axioms = list(self.terms.axioms)
        for signature, args, holds in self.rows.values():
            if not signature.positive:
                axioms.append(z3.Not(z3.And(holds, self.terms.function(signature.opposite(), args, is_test=True))))
            for key in self._keys.get(signature, ()):
                found = self._found(signature, tuple(arg if at in key else None for at, arg in enumerate(args)))
                same = (arg.number == each.number for arg, each in zip(args, found, strict=True) if arg is not each)
                axioms.append(z3.Implies(holds, self.terms.all(same)))
            if signature == ENTRY and not z3.is_rational_value(args[1].number):
                is_only = z3.Implies(holds, args[1].number == self._found(ENTRY, (args[0], None, None))[1].number)
                axioms.append(z3.Implies(self.terms.function("is ranged over", args[:1], is_test=True), is_only))
        return axioms

    @contextmanager
    def _negated(self, is_negated: bool = True) -> Iterator[None]:
        self._is_negated ^= is_negated
        yield
        self._is_negated ^= is_negated

    def _ways_to(
        self, clause: Clause, head: Literal | None, pattern: Pattern, values: Values | None = None
    ) -> list[Way]:
        way = Way(values or {})
        if head and pattern:
            way = self._matched(way, head, pattern)
        parts: list[Part] = [
            each for each in clause.literals if each is not head and (not each.concluded or head is not None)
        ]
        outer, self._statement = self._statement, clause.statement
        ways = list(self._join([*parts, *clause.constraints], way))
        self._statement = outer
        return ways

    def _matched(self, way: Way, literal: Literal, row: Pattern) -> Way:
        for arg, term in zip(literal.atom.args, row, strict=True):
            if term is None:
                continue
            if isinstance(arg, Var) and arg not in way.values:
                way = Way({**way.values, arg: term}, way.conditions)
            elif (own := way.values[arg] if isinstance(arg, Var) else self.terms.constant(arg)) is not term:
                way = way.extended(literal.atom, self.terms.equal(own, term))
        return way

    def _join(self, parts: list[Part], way: Way) -> Iterator[Way]:
        pending = [(parts, way)]
        while pending:
            parts, way = pending.pop()
            if not parts:
                yield way
                continue
            self._steps += 1
            self.rules.deadline.check()
            if self._steps > _MOST_STEPS or len(self._unfolding) > _MOST_DEPTH:
                raise Undecided("the rules unfold into too many cases")
            part = min(parts, key=lambda each: self._cost(each, way.values))
            rest = [each for each in parts if each is not part]
            pending += [(rest, each) for each in reversed(self._step(part, way))]

    def _cost(self, part: Part, values: Values) -> tuple[int, int]:
        """Order the conditions so that those which leave the fewest values open come first."""
        if isinstance(part, Witness):
            return 0, 0
        if isinstance(part, Literal):
            is_open = [isinstance(arg, Var) and arg not in values for arg in part.atom.args]
            keys = is_open[:-1] if self.rules.is_unique(part.signature.opposite()) else is_open
            return (1, 0) if not any(keys) else (4 if all(is_open) else 2, sum(is_open))
        if all(each in values for each in free_variables(part)):
            return 1, 1
        if isinstance(part, Compare) and assignment(part, values):
            return 1 if part.operator == "=" else 3, 1
        return 5, 0

    def _step(self, part: Part, way: Way) -> list[Way]:
        terms = self.terms
        if isinstance(part, Witness):
            return [] if self._is_negated else [Way({part.variable: terms.fresh(), **way.values}, way.conditions)]
        if isinstance(part, Literal):
            pattern = tuple(way.values.get(a) if isinstance(a, Var) else terms.constant(a) for a in part.atom.args)
            ways = []
            for row in self._lookup(part.signature.opposite(), pattern):
                found = tuple(None if given else arg for given, arg in zip(pattern, row.args, strict=True))
                ways.append(self._matched(way.extended(part, row.holds), part, found))
            return ways
        assigned = assignment(part, way.values) if isinstance(part, Compare) else None
        unbound = (each for each in free_variables(part) if each not in way.values)
        if not assigned:
            way = Way({**way.values, **{each: terms.fresh() for each in unbound}}, way.conditions)
        if isinstance(part, Absent):
            with self._negated():
                exceptions = self._within(part, way.values)
            return [way.extended(part, z3.Not(terms.any(map(self.applies, exceptions))))]
        reads: list[tuple[Node, Condition]] = []
        results: list[tuple[Condition, Values]]
        if not assigned:
            results = [(self._test(part, way.values, reads), {})]
        elif part.operator == "=":
            results = [(terms.all(()), {assigned[0]: self._value(assigned[1], way.values, reads)})]
        else:
            results = [(holds, {assigned[0]: item}) for holds, item in self._members(part.right, way.values, reads)]
        way = Way(way.values, (*way.conditions, *reads))
        return [way.extended(part, holds, values) for holds, values in results]

    def _within(self, scope: Absent | Aggregate, values: Values) -> list[Way]:
        outer, ways = {each: values[each] for each in free_variables(scope)}, []
        assert self._statement is not None
        for clause in ways_to_satisfy(scope, self.rules.kb.rulebook.closed, self._statement):
            if isinstance(scope, Absent) and scope.besides_defaults:
                atom = clause.literals[0].atom
                for way in self._join(list(clause.constraints), Way(outer)):
                    pattern = tuple(
                        way.values.get(a) if isinstance(a, Var) else self.terms.constant(a) for a in atom.args
                    )
                    ways += [way.extended(atom, row.holds) for row in self._derive(atom.signature(), pattern, False)]
            else:
                ways += self._ways_to(clause, None, (), outer)
        return ways

    def _lookup(self, signature: Signature, pattern: Pattern) -> list[Row]:
        """Return the rows that may match the pattern, whether stated or concluded."""
        _require_no_months(pattern)
        is_value = self.rules.is_unique(signature) and all(pattern[:-1])
        if not signature.positive and signature.unsigned() in self.rules.kb.rulebook.closed:
            args = tuple(each or self.terms.fresh() for each in pattern)
            with self._negated():
                is_derived = self.follows(signature.unsigned(), args)
            return [Row(signature, args, z3.Not(is_derived))]
        if signature not in self.rules.concluding:
            return self._derive(signature, pattern, True)
        # In the general encoding, a second lookup may find another row.
        is_repeatable = is_value or all(pattern) or self._is_negated or not self.is_general
        key = signature, self._is_negated, *(term and term.number.get_id() for term in pattern)
        if key in self._answers and is_repeatable:
            # The pattern is kept with its answer, since Z3 reuses the id of a term that is freed.
            for earlier, term in zip(self._answers[key][0], pattern, strict=True):
                if earlier and term:
                    self.terms.kinds.join(earlier.place, term.place)
            return self._answers[key][1]
        rows = self._derive(signature, pattern, True)
        terms, some_row = self.terms, self.terms.any(row.holds for row in rows)
        # One row in place of many keeps a rule with several derived conditions from multiplying out.
        if rows and all(pattern):
            rows = [Row(signature, rows[0].args, some_row)]
        elif rows and is_value and not self.is_general:
            value = rows[0].args[-1]
            for row in rows[1:]:
                value = Term(z3.If(row.holds, row.args[-1].number, value.number), value.place)
            rows = [Row(signature, (*rows[0].args[:-1], value), some_row)]
            self.present += [] if signature in self.rules.kb.rulebook.closed else [some_row]
        elif rows[1:] and self.is_general and not self._is_negated:
            args = tuple(each or terms.fresh() for each in pattern)
            free = [at for at, each in enumerate(pattern) if not each]
            matches = (terms.all([row.holds, *(args[at].number == row.args[at].number for at in free)]) for row in rows)
            rows = [Row(signature, args, terms.any(matches))]
        self._answers[key] = pattern, rows
        return rows

    def _derive(self, signature: Signature, pattern: Pattern, with_defaults: bool) -> list[Row]:
        is_input, clauses = self.rules.is_input(signature), self.rules.concluding.get(signature, ())
        is_input |= self.is_general and signature in self.rules.contrapositives
        rows = []
        if not signature.positive and self.rules.is_unique(signature.unsigned()) and all(pattern):
            denied = tuple(filter(None, pattern))
            for row in self._lookup(signature.unsigned(), (*denied[:-1], None)):
                differs = z3.Not(self.terms.equal(row.args[-1], denied[-1]))
                rows.append(Row(signature, denied, z3.And(row.holds, differs)))
            is_input = False
        if is_input or self.is_general:
            row = self._input(signature, pattern)
            rows.append(row if is_input else row._replace(holds=z3.And(self.states_derived, row.holds)))
        is_too_deep = self.is_general and bool(clauses) and len(self._unfolding) >= _GENERAL_DEPTH
        if (signature, with_defaults) in self._unfolding or is_too_deep:
            self.is_recursive = True
            if not self.is_general:
                args = self._found(signature, pattern)
                is_deeper = self.terms.function(("deeper", signature), args, is_test=True)
                rows.append(Row(signature, args, z3.And(self.recurses, is_deeper)))
            elif not self._is_negated:
                rows.append(Row(signature, tuple(each or self.terms.fresh() for each in pattern), self.recurses))
            return rows
        self._unfolding.append((signature, with_defaults))
        for clause in clauses:
            if clause.conclusion and (with_defaults or not clause.is_default):
                for way in self._ways_to(clause, clause.conclusion, pattern):
                    rows.append(Row(signature, self.head(clause.conclusion, way), self.applies(way)))
        self._unfolding.pop()
        return rows

    def _found(self, signature: Signature, pattern: Pattern) -> tuple[Term, ...]:
        """Return the one row that a lookup by these arguments finds."""
        key, given = tuple(at for at, each in enumerate(pattern) if each), [each for each in pattern if each]
        return tuple(
            each or Term(self.terms.function((signature, key, at), given), (signature.unsigned(), at))
            for at, each in enumerate(pattern)
        )

    def _input(self, signature: Signature, pattern: Pattern, places: Sequence[Place] = ()) -> Row:
        """Look an input up, and return the row that the solver may fill in."""
        terms, kb, last = self.terms, self.rules.kb, len(pattern) - 1
        is_unique, keys = self.rules.is_unique(signature), self._keys.setdefault(signature, {})
        if is_unique or (last > 0 and signature.positive and not self.is_general and not self._has_many(signature)):
            keys[tuple(range(last))] = None
        if self.is_general and not self._is_negated:
            args = tuple(each or terms.fresh() for each in pattern)
        else:
            args = self._found(signature, pattern)
            if signature == ENTRY and not pattern[1] and not self.is_general:
                terms.axioms.append(terms.function("is ranged over", args[:1], is_test=True))
            elif not all(pattern[:-1] if is_unique else pattern) and not self.is_general:
                keys[tuple(at for at, each in enumerate(pattern) if each)] = None
        value = self._found(signature, (*args[:-1], None)) if tuple(range(last)) in keys and last >= 0 else args
        if is_unique and not pattern[-1]:
            args = value
        places = places or [(signature.unsigned(), at) for at in range(len(args))]
        args = tuple(given or Term(arg.number, place) for given, arg, place in zip(pattern, args, places, strict=True))
        for arg, place in zip(args, places, strict=True):
            terms.kinds.join(place, arg.place)
        for stored in islice(kb.relations[signature].rows, 1) if signature in kb.relations else ():
            for cell, place in zip(stored, places, strict=True):
                terms.kinds.note(place, kind_of_constant(cell))
        row = self._row(signature, args)
        is_yes_or_no = not signature.positive or signature in kb.rulebook.columns
        if is_yes_or_no and all(self.rules.is_input(each) for each in (signature, signature.opposite())):
            self.present.append(z3.Or(row.holds, self._row(signature.opposite(), args).holds))
        is_value = all(pattern[:-1]) and value is not args and (is_unique or not pattern[-1])
        if is_value and signature != ENTRY and signature not in kb.rulebook.closed:
            stated = self._row(signature, (*args[:-1], Term(value[-1].number, places[-1])))
            self.present += [] if signature in self.rules.concluding else [stated.holds]
        return row

    def _has_many(self, signature: Signature) -> bool:
        """Whether the first stored facts show a key with several values."""
        rows = list(islice(relation.rows, 200)) if (relation := self.rules.kb.relations.get(signature)) else []
        return len({row[:-1] for row in rows}) < len(rows)

    def _row(self, signature: Signature, args: tuple[Term, ...]) -> Row:
        holds = self.terms.function(signature, args, is_test=True)
        return self.rows.setdefault(holds.get_id(), Row(signature, args, holds))._replace(args=args)

    def _entry(self, base: Term, key: Term | str | None, value: Term | None = None) -> Row:
        self.terms.kinds.note(base.place, "record")
        if isinstance(key, str):
            places = [base.place, object(), ("field", canonical(key, 1))]
            return self._input(ENTRY, (base, self.terms.constant(key), value), places)
        places = [base.place, object() if key else ("key", base.place), ("item", base.place)]
        return self._input(ENTRY, (base, key, value), places)

    def _members(
        self, collection: Expression, values: Values, reads: list[tuple[Node, Condition]], item: Term | None = None
    ) -> list[tuple[Condition, Term]]:
        """Return each member of the collection, or each that is `item`, with the condition that it is one."""
        if isinstance(collection, SetOf):
            listed = [self._value(each, values, reads) for each in collection.items]
            return [(self.terms.equal(item, each) if item else self.terms.all(()), each) for each in listed]
        if isinstance(collection, Call) and collection.name == "keys":
            row = self._entry(self._value(collection.args[0], values, reads), item)
            return [(row.holds, row.args[1])]
        row = self._entry(self._value(collection, values, reads), None, item)
        return [(row.holds, row.args[2])]

    def _test(self, test: Compare, values: Values, reads: list[tuple[Node, Condition]]) -> Condition:
        terms, symbol = self.terms, test.operator.removeprefix("not ")
        is_denied = symbol != test.operator
        left = self._value(test.left, values, reads)
        if symbol == "in":
            with self._negated(is_denied):
                is_member = terms.any(holds for holds, _ in self._members(test.right, values, reads, left))
            self._note(test, left, left, z3.Not(is_member) if is_denied else is_member)
        elif symbol == "is":
            yes, no = terms.constant(YES), terms.constant(NO)
            terms.kinds.join(yes.place, no.place)
            self._note(test, left, yes, terms.equal(left, no if is_denied else yes))
        else:
            left, right = self._sides(test, left, self._value(test.right, values, reads), values)
            if symbol in ORDERINGS or symbol in ("=", "!="):
                is_equal = terms.equal(left, right)
                terms.kinds.note(left.place, "measure" if symbol in ORDERINGS else "unknown")
                holds = ORDERINGS[symbol](left.number, right.number) if symbol in ORDERINGS else is_equal
            else:
                holds = terms.function(symbol, [left, right], is_test=True)
            self._note(test, left, right, z3.Not(holds) if is_denied or symbol == "!=" else holds)
        return self.tests[-1].holds

    def _note(self, test: Compare, left: Term, right: Term, holds: Condition) -> None:
        assert self._statement is not None
        self.tests.append(Test(self._statement, test, left, right, holds))

    def _sides(self, test: Compare, left: Term, right: Term, values: Values) -> tuple[Term, Term]:
        """Read `today - born >= 18 years` as `today >= born + 18 years`, as the prover does."""
        if left.months is not None and right.months is not None:
            return Term(left.months, left.place), Term(right.months, right.place)
        for span, length, order in ((test.left, right, 1), (test.right, left, -1)):
            if length.months is not None:
                if not (isinstance(span, Arithmetic) and span.operator == "-"):
                    raise Undecided(_MONTHS)
                end, start = self._value(span.left, values, []), self._value(span.right, values, [])
                left, right = (end, self.terms.compute("+", start, length))[::order]
        return left, right

    def _value(self, node: Expression, values: Values, reads: list[tuple[Node, Condition]]) -> Term:
        """Compute an expression, and add to `reads` the condition that each path in it has a value."""
        terms = self.terms
        match node:
            case Var():
                return values[node]
            case Today():
                return terms.new(terms.today.number, "date")
            case TableName():
                return self.tables.setdefault(node.name, terms.constant(Record(None, (node.name,))))
            case Field() | Index():
                row = self._path(node, values, reads)
                self.present.append(row.holds)
                return row.args[2]
            case Arithmetic(symbol, left, right):
                return terms.compute(symbol, self._value(left, values, reads), self._value(right, values, reads))
            case Call("has", (Field() | Index() as path,)):
                steps: list[tuple[Node, Condition]] = []
                self._path(path, values, steps, is_optional=True)
                answers = terms.constant(YES).number, terms.constant(NO).number
                return terms.new(z3.If(terms.all(holds for _, holds in steps), *answers), "name")
            case Call(name, args) if name not in ("has", "keys"):
                return terms.call(name, [self._value(arg, values, reads) for arg in args])
            case Aggregate():
                return self._total(node, values)
            case _ if len(list(walk(node))) > 1 or isinstance(node, Misplaced):
                raise Undecided("an expression has no value that the solver can read")
        return terms.constant(node)  # type: ignore[arg-type]

    def _path(
        self, path: Field | Index, values: Values, reads: list[tuple[Node, Condition]], *, is_optional: bool = False
    ) -> Row:
        if is_optional and isinstance(path.base, Field | Index):
            base = self._path(path.base, values, reads, is_optional=True).args[2]
        else:
            base = self._value(path.base, values, reads)
        row = self._entry(base, path.name if isinstance(path, Field) else self._value(path.key, values, reads))
        reads.append((path, row.holds))
        return row

    def _total(self, total: Aggregate, values: Values) -> Term:
        terms, outer = self.terms, free_variables(total)
        shape = substitute(total, {each: Var(f"'{at}") for at, each in enumerate(outer)})
        value = terms.new(terms.function(shape, [values[each] for each in outer]), "measure")
        if total.operator == "count":
            terms.axioms += [value.number >= 0, z3.IsInt(value.number)]
        if self.is_general:
            return value
        members = [
            (self.applies(way), way.values.get(MEASURED) or way.values[COUNTED]) for way in self._within(total, values)
        ]
        if total.operator == "count":
            agrees = (value.number > 0) == terms.any(holds for holds, _ in members)
        elif total.operator == "sum":
            agrees = value.number == z3.Sum(
                [terms.exactly(0), *(z3.If(is_in, each.number, 0) for is_in, each in members)]
            )
        else:
            agrees = terms.any(z3.And(holds, value.number == each.number) for holds, each in members)
        for _, each in members if total.operator != "count" else ():
            terms.kinds.join(value.place, each.place)
        self.totals.append(Total(total, value, agrees, members))
        return value
