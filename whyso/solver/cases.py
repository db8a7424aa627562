"""Solves an encoding, and writes the solution as a small case: facts and records on which the prover can run."""

from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from copy import copy
from dataclasses import dataclass, field
from datetime import date, datetime, time, timedelta
from decimal import Decimal
from fractions import Fraction
from functools import cached_property
from typing import Any

import z3

from whyso.deadline import Budget
from whyso.kb.base import KnowledgeBase
from whyso.kb.document import Document
from whyso.kb.reader import add_statement
from whyso.kb.tables.nested import names_in
from whyso.logic.formulas import Duration, Formula, Record, Value, substitute
from whyso.logic.printer import INPUTS, show, show_path, show_value
from whyso.logic.records import MemoryTable
from whyso.logic.statements import Statement
from whyso.logic.times import SECONDS_IN_A_DAY, Clock
from whyso.logic.tokens import number
from whyso.logic.values import TEXT_TESTS
from whyso.proof.verdict import Side
from whyso.prover.search.world import World
from whyso.prover.strict import StrictProver
from whyso.solver.encoding import ENTRY, Encoding, Undecided
from whyso.solver.kinds import Place
from whyso.solver.terms import FIRST_NAME, Condition, Term, in_days

_SECONDS_FOR_A_QUESTION = 2.0
_LONGEST_LIST = 30
_MOST_STORED_ROWS = 50
_DAYS_NEARBY = (45, 800, 40_000)


class Solver:
    """Z3 with an encoding's axioms and some conditions. Make it after the last rule has been encoded."""

    def __init__(self, encoding: Encoding, *conditions: Condition) -> None:
        self._deadline = encoding.rules.deadline
        self._z3 = z3.SimpleSolver(ctx=encoding.rules.context)
        self._z3.add(*encoding.axioms(), *conditions)
        self.model: Any = None

    def allows(self, *conditions: Condition) -> bool:
        """Whether these conditions can hold too. If so, `model` has the solution. Raises `Undecided` if Z3 gives up."""
        self._deadline.check()
        self._z3.set(timeout=1 + int(1000 * min(_SECONDS_FOR_A_QUESTION, self._deadline.remaining())))
        if (result := self._z3.check(*conditions)) == z3.unknown:
            self._deadline.check()
            raise Undecided("the arithmetic is too hard for the solver")
        if result == z3.sat:
            self.model = self._z3.model()
        return bool(result == z3.sat)

    def is_true(self, condition: Condition) -> bool:
        return bool(z3.is_true(self.model.eval(condition, model_completion=True)))

    def prefer(self, wishes: Sequence[Condition]) -> None:
        """Add each wish that can be met, the earlier ones first. The solver must have a model."""
        if not wishes:
            return
        try:
            is_met = self.is_true(both := z3.And(*wishes)) or self.allows(both)
        except Undecided:
            return
        if is_met:
            self._z3.add(both)
        elif len(wishes) > 1:
            self.prefer(wishes[: len(wishes) // 2])
            self.prefer(wishes[len(wishes) // 2 :])


def find_case(encoding: Encoding, *conditions: Condition, prefer: Sequence[Condition] = ()) -> "Case | None":
    """Find a small case that meets the conditions, and as many of the wishes in `prefer` as it can.

    Returns None if there is none. Raises `Undecided` if the solver gives up. The encoding knows nothing of doubtful
    data and only part of totals, text tests and recursion, so ask the prover what the case decides: `Case.decide`.
    """
    encoding.terms.kinds.settle()
    solver = Solver(encoding, *conditions, *_well_formed(encoding), *_stored_facts(encoding))
    # A fixed date makes the arithmetic far easier. Another can matter only to rules that read the calendar.
    is_today = encoding.terms.today.number == encoding.rules.clock.today.toordinal()
    if not (solver.allows(is_today) or (encoding.terms.reads_calendar and solver.allows())):
        return None
    solver.prefer([is_today])
    solver.prefer([z3.Not(encoding.states_derived), z3.Not(encoding.recurses), *(t.agrees for t in encoding.totals)])
    solver.prefer(prefer)
    solver.prefer([each.value.number <= 1 for each in encoding.totals if each.aggregate.operator == "count"])
    solver.prefer(list(_plain_values(encoding)))
    needed = {each.get_id() for each in encoding.present}
    solver.prefer([z3.Not(row.holds) for row in encoding.rows.values() if row.holds.get_id() not in needed])
    return Case(encoding, solver)


def inputs_of(encoding: Encoding, *kinds: str) -> list[Term]:
    """List the values of these kinds that a case chooses: the arguments of its facts and the entries of its records."""
    encoding.terms.kinds.settle()
    in_rows = (arg for row in encoding.rows.values() for arg in row.args)
    args = {arg.number.get_id(): arg for arg in (*encoding.subjects, *in_rows)}
    chosen = (arg for arg in args.values() if arg.number.decl().kind() == z3.Z3_OP_UNINTERPRETED)
    return [arg for arg in chosen if encoding.terms.kinds.of(arg.place) in kinds]


def _well_formed(encoding: Encoding) -> Iterator[Condition]:
    """Yield that each value is one of its kind, and that records form trees."""
    terms = encoding.terms
    for each in (terms.now, *inputs_of(encoding, "date", "time")):
        yield z3.And(each.number >= date(1000, 1, 1).toordinal(), each.number < date(9000, 1, 1).toordinal())
    yield from (z3.IsInt(each.number) for each in inputs_of(encoding, "date"))
    yield from (each.number > FIRST_NAME for each in inputs_of(encoding, "number", "days", "hours"))
    for signature, args, holds in encoding.rows.values():
        if signature == ENTRY and terms.kinds.of(args[2].place) == "record":
            depth, inner = terms.function("depth", args[:1]), terms.function("depth", args[2:])
            path = [terms.function(("path", at), args[2:]) == args[at].number for at in (0, 1)]
            yield z3.Implies(holds, z3.And(inner > depth, args[2].number > FIRST_NAME, *path))


def _stored_facts(encoding: Encoding) -> list[Condition]:
    """Return the KB's own facts about the names that the rules mention, such as `limit(gold, 500)`."""
    terms, kb, facts = encoding.terms, encoding.rules.kb, []
    names = [name for name in terms.names.values() if name in kb.names_in_rules]
    read = dict.fromkeys(each for row in encoding.rows.values() for each in (row.signature, row.signature.opposite()))
    for signature in filter(kb.relations.__contains__, read):
        for key in [(name, *[None] * (signature.arity - 1)) for name in names] if signature.arity else [()]:
            rows = kb.relations[signature].match(key)
            for row in rows if len(rows) <= _MOST_STORED_ROWS else ():
                facts.append(encoding.states(signature, tuple(map(terms.constant, row))))
    return facts


def _plain_values(encoding: Encoding) -> Iterator[Condition]:
    """Yield wishes for values that a person would choose: recent dates, and small, whole, positive numbers."""
    terms, clock = encoding.terms, encoding.rules.clock
    noon = datetime.combine(clock.today, time(12))
    yield terms.now.number == terms.exactly(in_days(noon, clock))
    yield from encoding.present
    numbers = [each.number for each in inputs_of(encoding, "number", "days", "hours")]
    yield from (each >= 0 for each in numbers)
    yield from (z3.IsInt(each * scale) for scale in (1000, 100, 10, 2, 1) for each in numbers)
    yield from (each > 0 for each in numbers)
    yield from (each <= most for most in (10_000, 500, 20) for each in numbers)
    times = [each.number for each in inputs_of(encoding, "time")]
    yield from (z3.IsInt(each * scale) for scale in (SECONDS_IN_A_DAY, 24 * 60, 24) for each in times)
    for each in inputs_of(encoding, "date", "time"):
        yield from (z3.Abs(each.number - terms.today.number) <= days for days in reversed(_DAYS_NEARBY))
        yield each.number <= terms.now.number


@dataclass
class Case:
    """Some data, with nothing else of the KB's: `facts`, the `records` of tables and of a call, and the `clock`."""

    encoding: Encoding
    _solver: Solver
    # The rules that `prover` does without.
    left_out: Collection[Statement] = ()
    _names: dict[tuple[Place, Fraction], str] = field(default_factory=dict)
    _count: int = 0
    _records: dict[Fraction, Record] = field(default_factory=dict)

    def __str__(self) -> str:
        """Word the case for a finding. It gives the date or time only if a comparison depends on it."""
        terms, lines = self.encoding.terms, self.lines()
        if any(terms.now.number.get_id() in _parts(test.holds) for test in self.encoding.tests):
            is_timed = self.encoding.rules.kb.reads_the_time and self.clock.now
            lines.append(f"now() = {show_value(is_timed)}" if is_timed else f"today = {self.clock.today}")
        return f"the case {'; '.join(lines)}" if lines else "any data"

    def is_true(self, condition: Condition) -> bool:
        return self._solver.is_true(condition)

    @cached_property
    def is_ordinary(self) -> bool:
        """Whether its numbers are whole and not negative, or else are written in a rule. Others may never arise."""
        written = {
            self._exact(side.number)
            for test in self.encoding.tests
            for side in (test.left, test.right)
            if z3.is_rational_value(side.number)
        }
        numbers = {self._exact(each.number) for each in inputs_of(self.encoding, "number")}
        return all(each >= 0 and each.denominator == 1 for each in numbers - written)

    def rows_read(self, condition: Condition) -> set[tuple[Any, ...]]:
        """Return the facts and entries of this case that the condition reads."""
        rows = (self.encoding.rows[each] for each in _parts(condition) & self.encoding.rows.keys())
        return {
            (row.signature, *(self._exact(arg.number) for arg in row.args)) for row in rows if self.is_true(row.holds)
        }

    def depends_on_data(self, term: Term) -> bool:
        """Whether the term depends on data, and not only on constants and the clock."""
        chosen = inputs_of(self.encoding, "number", "date", "time", "days", "hours")
        return not _parts(term.number).isdisjoint(each.number.get_id() for each in chosen)

    def unconfirmed(self) -> Undecided:
        """Build the error for a case on which the prover and the encoding disagree."""
        encoding = self.encoding
        causes = {
            "a total": encoding.totals,
            "a test of text": any(test.comparison.operator.endswith(TEXT_TESTS) for test in encoding.tests),
            "a recursive rule": encoding.is_recursive,
        }
        cause = " or ".join(words for words, is_met in causes.items() if is_met) or "data that it cannot make up"
        return Undecided(f"the answer depends on {cause}")

    def value(self, term: Term) -> Value:
        """Return the term's value in this case. A thing that no rule names gets a name such as `X1`."""
        exact, kind = self._exact(term.number), self.encoding.terms.kinds.of(term.place)
        if kind == "record" and self.records is not None and exact in self._records:
            return self._records[exact]
        return self._plain(term)

    @cached_property
    def clock(self) -> Clock:
        now = self._plain(self.encoding.terms.now)
        assert isinstance(now, datetime)
        return Clock(now.date(), now, self.encoding.rules.clock.timezone or "UTC")

    @cached_property
    def facts(self) -> list[Formula]:
        rows = (row for row in self.encoding.rows.values() if row.signature != ENTRY and self.is_true(row.holds))
        literal = self.encoding.rules.kb.literal
        facts = [literal(row.signature, tuple(map(self.value, row.args))) for row in rows]
        # The encoding has one member for each count. The others are copies of it.
        for total in (each for each in self.encoding.totals if each.aggregate.operator == "count"):
            for member in [term for holds, term in total.members if self.is_true(holds)][:1]:
                name, count = self.value(member), min(int(self._exact(total.value.number)), _LONGEST_LIST)
                copies = [f"{name}_{number}" for number in range(2, count + 1) if name in self._names.values()]
                facts += [substitute(fact, {name: other}) for other in copies for fact in facts]
        return list(dict.fromkeys(facts))

    @cached_property
    def records(self) -> dict[str, Any]:
        """Each table, and `args`, `context` and `history`, as dicts and lists of values."""
        return {name: self._data(table, (name,)) for name, table in self.encoding.tables.items()}

    def lines(self) -> list[str]:
        """Return the case as statements: its facts, and then each entry, as in `args.amount = 5`."""
        entries = (line for name, data in self.records.items() for line in _entries((name,), data))
        return [*map(show, self.facts), *entries]

    def decide(self, query: Formula) -> Side:
        """Ask the prover whether the KB's rules and this case support the query, oppose it, do both, or neither."""
        return self.prover.decide(self.world(query), query, with_notes=False).side

    def world(self, query: Formula | None = None) -> World:
        """Return the evidence for one question to `prover`."""
        inputs = {name: data for name, data in self.records.items() if name in INPUTS}
        return World(self.prover.theory, (), self.clock, Budget(self.encoding.rules.deadline), query, inputs=inputs)

    @cached_property
    def prover(self) -> StrictProver:
        """The prover for a KB that has the rules, drafts included, and only this case as its data."""
        kb = self.encoding.rules.kb
        document = Document("the case", statements=[each for each in kb.statements if each not in self.left_out])
        for fact in self.facts:
            add_statement(document, Statement(fact, show(fact), document.source))
        for name, data in self.records.items():
            if name not in INPUTS:
                rows = data if isinstance(data, dict) else {Decimal(at): item for at, item in enumerate(data)}
                document.records[name] = MemoryTable(name, rows, document.source, is_positional=rows is not data)
                document.record_values |= {*rows, *names_in(list(rows.values()))}
        if kb.tables:
            # Beside tables, an exception needs a source. What the KB has facts of is an empty table here.
            document.tables = {each.predicate for each in kb.relations} - {each.predicate for each in document.facts}
        return StrictProver(KnowledgeBase([document]))

    def shrunk(self, still_shows: "Callable[[Case], bool]") -> "Case":
        """Return the case without each fact that it does not need in order to pass the test."""
        smallest = self
        for fact in self.facts:
            smaller = copy(smallest)
            vars(smaller).pop("prover", None)
            smaller.facts = [each for each in smallest.facts if each != fact]
            smallest = smaller if still_shows(smaller) else smallest
        return smallest

    def _exact(self, term: Any) -> Fraction:
        found = self._solver.model.eval(term, model_completion=True)
        return Fraction((found.approx(12) if z3.is_algebraic_value(found) else found).as_fraction())

    def _plain(self, term: Term) -> Value:
        terms, exact = self.encoding.terms, self._exact(term.number)
        if exact.denominator == 1 and exact.numerator in terms.names:
            return terms.names[exact.numerator]
        match terms.kinds.of(term.place):
            case "number":
                return number(exact)
            case "date" | "time" as kind if date.min.toordinal() <= exact <= date.max.toordinal():
                moment = datetime.min + timedelta(microseconds=round((exact - 1) * SECONDS_IN_A_DAY * 10**6))
                return moment if kind == "time" else moment.date()
            case "days" | "hours":
                return Duration(days=int(exact), seconds=(exact - int(exact)) * SECONDS_IN_A_DAY)
        if (key := (terms.kinds.group(term.place), exact)) not in self._names:
            self._names[key] = self._new_name(term)
        return self._names[key]

    def _new_name(self, term: Term) -> str:
        """Make up a name that passes the text tests which this case says that it does."""
        name, parts = "", dict.fromkeys(TEXT_TESTS, "")
        while not name or name in self.encoding.rules.kb.names:
            self._count += 1
            name = f"X{self._count}"
        for _, comparison, left, right, holds in self.encoding.tests:
            test = comparison.operator.removeprefix("not ")
            is_passed = test in parts and self.is_true(holds) == (test == comparison.operator)
            if is_passed and self.is_true(z3.And(left.number == term.number, right.number != term.number)):
                parts[test] = max(parts[test], str(self._plain(right)), key=len)
        return parts["starts with"] + name + parts["contains"] + parts["ends with"]

    def _data(self, base: Term, path: tuple[Value, ...]) -> Any:
        """Build the record that the term stands for. One with no name among its keys is a list."""
        kinds, exact = self.encoding.terms.kinds, self._exact(base.number)
        rows = (row for row in self.encoding.rows.values() if row.signature == ENTRY)
        own = [row for row in rows if self._exact(row.args[0].number) == exact]
        is_table = len(path) == 1 and path[0] != "history"
        is_list = not is_table and all(_is_position(row.args[1], self.encoding) for row in own)
        entries = {self._exact(row.args[1].number): row.args[1:] for row in own if self.is_true(row.holds)}
        keys = {at: self._plain(key) for at, (key, _) in entries.items() if not (is_list and kinds.is_alone(key.place))}
        places = {at: key for at, key in keys.items() if not is_list or 0 <= at < _LONGEST_LIST}
        # An item with no position, or with one that counts from the end, comes last.
        for at in sorted(entries.keys() - places.keys()):
            places[at] = number(max(map(Fraction, places.values()), default=Fraction(-1)) + 1)  # type: ignore[arg-type]
        data = {
            places[at]: self._data(value, (*path, places[at]))
            if kinds.of(value.place) == "record"
            else self._plain(value)
            for at, (_, value) in entries.items()
        }
        found: Any = data
        if is_list:
            size = self._exact(self.encoding.terms.function("size", [base]))
            length = min(max([int(size), *(int(at) + 1 for at in data)]), _LONGEST_LIST)  # type: ignore[arg-type]
            found = [data.get(Decimal(at), next(iter(data.values()), Decimal(1))) for at in range(length)]
        self._records.setdefault(exact, Record(found, path))
        return found


def _parts(expression: Any) -> set[int]:
    """Return the ids of the expression and of all those within it."""
    seen, pending = set(), [expression]
    while pending:
        if (each := pending.pop()).get_id() not in seen:
            seen.add(each.get_id())
            pending += each.children()
    return seen


def _is_position(key: Term, encoding: Encoding) -> bool:
    kinds = encoding.terms.kinds
    return kinds.of(key.place) == "number" or (isinstance(key.place, tuple) and kinds.is_alone(key.place))


def _entries(path: tuple[Value, ...], data: Any) -> Iterable[str]:
    if not isinstance(data, dict | list):
        return [f"{show_path(path)} = {show_value(data)}"]
    pairs = data.items() if isinstance(data, dict) else ((Decimal(at), item) for at, item in enumerate(data))
    return [line for key, item in pairs for line in _entries((*path, key), item)]
