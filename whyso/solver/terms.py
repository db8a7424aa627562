"""Values and built-in functions as the solver's terms.

Every value is a real number. A date is its day's ordinal, a time adds a fraction of a day, and a duration is a number
of days, so the calendar's arithmetic is plain arithmetic. Each name is a number far below any that a policy uses.
"""

from collections.abc import Iterable, Sequence
from datetime import UTC, date, datetime, timedelta
from fractions import Fraction
from functools import reduce
from itertools import accumulate
from typing import Any, NamedTuple, TypeAlias

import z3

from whyso.logic.expressions import YES_OR_NO
from whyso.logic.formulas import Duration, Record, Value, YesNo
from whyso.logic.times import SECONDS_IN_A_DAY, UNITS, Clock
from whyso.solver.kinds import Kind, Kinds, Place, kind_of_constant

# Z3 has no type annotations. These say which of its expressions is meant.
Condition: TypeAlias = Any
Number: TypeAlias = Any

FIRST_NAME = -(10**30)
_DAYS_IN_MONTHS = (31, 28, 31, 30, 31, 30, 31, 31, 30, 31, 30, 31)


class Term(NamedTuple):
    """A value as the solver sees it. A duration's whole months are kept apart, since they have no fixed length."""

    number: Number
    place: Place
    months: Number | None = None


def in_days(value: date | Duration, clock: Clock) -> Fraction:
    if isinstance(value, Duration):
        return value.days + value.seconds / SECONDS_IN_A_DAY
    if not isinstance(value, datetime):
        return Fraction(value.toordinal())
    local = value.astimezone(clock.zone or UTC).replace(tzinfo=None) if value.tzinfo else value
    return 1 + Fraction((local - datetime.min) // timedelta(microseconds=1), SECONDS_IN_A_DAY * 10**6)


class Terms:
    """Builds the terms of one problem, and keeps their kinds and the axioms that define them."""

    def __init__(self, context: z3.Context, clock: Clock) -> None:
        self.context, self.clock, self.kinds = context, clock, Kinds()
        self.axioms: list[Condition] = []
        # The names that the problem mentions, by their numbers, and the places at which each stands.
        self.names: dict[int, str] = {}
        self.named: list[Term] = []
        # Whether a rule names a date, or takes one apart.
        self.reads_calendar = False
        self._codes: dict[str, int] = {}
        self._dates: dict[int, list[Number]] = {}
        self._applied: dict[tuple[object, ...], Any] = {}
        self._real = z3.RealSort(context)
        self.now = self.new(z3.Real("now", context), "time")
        self.today = self.new(_floor(self.now.number), "date")

    def all(self, conditions: Iterable[Condition]) -> Condition:
        return self._connected(z3.Z3_mk_and, list(conditions), True)

    def any(self, conditions: Iterable[Condition]) -> Condition:
        return self._connected(z3.Z3_mk_or, list(conditions), False)

    def _connected(self, connect: Any, parts: list[Condition], if_empty: bool) -> Condition:
        """As `z3.And` or `z3.Or`, which spend most of an encoding's time on checking their arguments' sorts."""
        if len(parts) < 2:
            return parts[0] if parts else z3.BoolVal(if_empty, self.context)
        array = (z3.Ast * len(parts))(*(each.as_ast() for each in parts))
        return z3.BoolRef(connect(self.context.ref(), len(parts), array), self.context)

    def new(self, number: Number, kind: Kind = "unknown", months: Number | None = None) -> Term:
        self.kinds.note(place := object(), kind)
        return Term(number, place, months)

    def fresh(self) -> Term:
        """Return a value that the solver may choose freely."""
        return self.new(z3.FreshReal("v", self.context))

    def function(self, name: object, args: Sequence[Term], *, is_test: bool = False) -> Any:
        """Apply a function of which nothing is known but that equal arguments give equal results."""
        if (key := (name, *(each.number.get_id() for each in args))) not in self._applied:
            result = z3.BoolSort(self.context) if is_test else self._real
            function = z3.Function(ascii(name), *[self._real] * len(args), result)
            self._applied[key] = function(*(each.number for each in args))
        return self._applied[key]

    def exactly(self, number: Fraction | int) -> Number:
        return z3.RatNumRef(z3.Z3_mk_numeral(self.context.ref(), str(number), self._real.ast), self.context)

    def constant(self, value: Value) -> Term:
        kind = kind_of_constant(value)
        if isinstance(value, str | Record):
            name = value if isinstance(value, str) else repr(value)
            code = self._codes.setdefault(YES_OR_NO.get(name.lower(), name), FIRST_NAME - len(self._codes))
            if not (isinstance(name, YesNo) and code in self.names):
                self.names[code] = name
            self.named.append(self.new(self.exactly(code), kind))
            return self.named[-1]
        if isinstance(value, date | Duration):
            self.reads_calendar |= isinstance(value, date)
            months = self.exactly(value.months) if isinstance(value, Duration) and value.months else None
            return self.new(self.exactly(in_days(value, self.clock)), kind, months)
        return self.new(self.exactly(Fraction(value)), kind)

    def equal(self, one: Term, other: Term) -> Condition:
        self.kinds.join(one.place, other.place)
        return one.number == other.number

    def compute(self, symbol: str, left: Term, right: Term) -> Term:
        if symbol in "*/":
            for side in (left, right):
                self.kinds.note(side.place, "measure")
            if left.months is not None or right.months is not None:
                return self.new(self.function(symbol, [left, right]), "measure")
            return self.new(left.number * right.number if symbol == "*" else left.number / right.number, "measure")
        if symbol == "+" and left.months is not None and right.months is None:
            left, right = right, left
        sign, start, months = 1 if symbol == "+" else -1, left.number, left.months
        if right.months is not None:
            if months is None:
                start = self._months_after(start, sign * right.months)
            else:
                months = months + sign * right.months
        result = self.new(start + sign * right.number, "measure", months)
        self.kinds.note_sum(symbol, left.place, right.place, result.place)
        return result

    def call(self, name: str, args: Sequence[Term]) -> Term:
        """Apply a built-in function or a unit of time."""
        if name == "now":
            return self.new(self.now.number, "time")
        if name == "lower":
            self.kinds.join(args[0].place, (result := self.new(self.function(name, args), "name")).place)
            return result
        first, value = args[0], args[0].number
        if name == "size":
            self.kinds.note(first.place, "sized")
            size = self.function(name, args)
            self.axioms += [size >= 0, z3.IsInt(size)]
            return self.new(size, "number")
        for arg in args:
            self.kinds.note(arg.place, "measure")
        if name in UNITS:
            unit = UNITS[name]
            days = value * self.exactly(in_days(unit, self.clock))
            return self.new(days, kind_of_constant(unit), value * unit.months if unit.months else None)
        if name in ("min", "max"):
            for arg in args:
                self.kinds.join(first.place, arg.place)
            numbers = [arg.number for arg in args]
            return Term(reduce(lambda a, b: z3.If(a <= b if name == "min" else a >= b, a, b), numbers), first.place)
        if name == "abs":
            return Term(z3.Abs(value), first.place)
        if name in ("hour", "minute"):
            self.kinds.note(first.place, "time")
            whole = value if name == "hour" else value * 24
            return self.new(_floor((whole - _floor(whole)) * (24 if name == "hour" else 60)), "number")
        if name in ("date", "weekday", "year", "month", "day"):
            self.kinds.note(first.place, "time" if name == "date" else "date")
            if name == "date":
                return self.new(_floor(value), "date")
            self.reads_calendar = True
            if name == "weekday":
                return self.new(z3.ToReal((z3.ToInt(value) - 1) % 7 + 1), "number")
            return self.new(z3.ToReal(self._date(value)[("year", "month", "day").index(name)]), "number")
        return self.new(self._rounded(name, args), "number")

    def _rounded(self, name: str, args: Sequence[Term]) -> Number:
        value = args[0].number
        if name in ("floor", "ceil"):
            return _floor(value) if name == "floor" else -_floor(-value)
        if name == "mod":
            return value - args[1].number * _floor(value / args[1].number)
        places = z3.simplify(args[1].number) if args[1:] else self.exactly(0)
        if not z3.is_rational_value(places) or abs(places.as_fraction()) not in range(30):
            return self.function(name, args)
        scale = self.exactly(Fraction(10) ** int(places.as_fraction()))
        size = _floor(z3.Abs(value) * scale + self.exactly(Fraction(1, 2))) / scale
        return z3.If(value < 0, -size, size)

    def _date(self, moment: Number) -> list[Number]:
        """Return the year, month and day of a date or time."""
        if moment.get_id() not in self._dates:
            year, month, day = self._dates[moment.get_id()] = [z3.FreshInt("d", self.context) for _ in "ymd"]
            is_real = z3.And(month >= 1, month <= 12, day >= 1, day <= _days_in(year, month))
            self.axioms += [is_real, _ordinal(year, month, day) == z3.ToInt(moment)]
        return self._dates[moment.get_id()]

    def _months_after(self, moment: Number, months: Number) -> Number:
        year, month, day = self._date(moment)
        passed = month - 1 + z3.ToInt(months)
        year, month = year + passed / 12, passed % 12 + 1
        last = _days_in(year, month)
        return z3.ToReal(_ordinal(year, month, z3.If(day > last, last, day))) + moment - _floor(moment)


def _floor(value: Number) -> Number:
    return z3.ToReal(z3.ToInt(value))


def _leap_day(year: Number) -> Number:
    return z3.If(z3.And(year % 4 == 0, z3.Or(year % 100 != 0, year % 400 == 0)), 1, 0)


def _by_month(month: Number, numbers: Iterable[int]) -> Number:
    return z3.Sum([z3.If(month == at, number, 0) for at, number in enumerate(numbers, 1)])


def _days_in(year: Number, month: Number) -> Number:
    return _by_month(month, _DAYS_IN_MONTHS) + z3.If(month == 2, _leap_day(year), 0)


def _ordinal(year: Number, month: Number, day: Number) -> Number:
    """As `date.toordinal`. Division of the solver's integers rounds down."""
    past = year - 1
    before = _by_month(month, accumulate(_DAYS_IN_MONTHS[:-1], initial=0)) + z3.If(month > 2, _leap_day(year), 0)
    return past * 365 + past / 4 - past / 100 + past / 400 + before + day
