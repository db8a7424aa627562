"""Evaluates expressions and comparisons.

`evaluate` and `holds` raise `Undetermined` where missing or mismatched data leaves the result open, and `BadValue`
for a type error or a division by zero. The search, the bounds and the checker all compute through them.
"""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from datetime import date, datetime
from decimal import Decimal
from fractions import Fraction
from math import ceil, floor
from typing import Any, NamedTuple, Protocol, TypeAlias

from whyso import limits
from whyso.errors import BadValue, Undetermined
from whyso.logic import records, times
from whyso.logic.formulas import (
    NO,
    YES,
    Aggregate,
    Arithmetic,
    Call,
    Compare,
    Duration,
    Expression,
    Field,
    Index,
    Misplaced,
    Record,
    Rival,
    Row,
    SetOf,
    Signature,
    TableName,
    Today,
    Value,
    ValueOf,
    Var,
    YesNo,
)
from whyso.logic.lookalikes import folded
from whyso.logic.money import currency_of
from whyso.logic.printer import show, show_path, show_value
from whyso.logic.statements import DIFFERS, IS_ONLY_VALUE
from whyso.logic.times import Clock
from whyso.logic.tokens import plain_value
from whyso.logic.values import (
    ORDERINGS,
    common_currency,
    compute,
    described,
    exact_result,
    extreme,
    is_number,
    kind_of,
    on_one_scale,
)
from whyso.logic.witnesses import is_witness

Values: TypeAlias = Mapping[Var, Any]
YES_OR_NO = {"true": YES, "yes": YES, "false": NO, "no": NO}


class Context(Protocol):
    """What evaluation needs from the question: its clock and tables, nested goals, and checks for doubtful data."""

    clock: Clock
    # If it is a list, each computed part of an expression is added to it with its value, innermost first.
    workings: list[tuple[Expression, Value]] | None

    def table(self, name: TableName) -> Record: ...

    def total(self, aggregate: Aggregate, values: Values) -> Value: ...

    def value_of(self, signature: Signature, key: Row) -> Value: ...

    def require_different(self, left: Value, right: Value) -> None:
        """Raise `Undetermined` if these unequal values may be one thing."""

    def require_complete(self, value: Value) -> None:
        """Raise `Undetermined` for a table that may have more rows, or a placeholder such as N/A."""

    def require_absent(self, table: records.Table, key: Value) -> None:
        """Raise `Undetermined` if a table that may be another part of this one has the key."""

    def has_other_spellings(self, value: Value) -> bool:
        """Whether an alias or a typo could make this value equal to one that is not its lookalike."""

    def require_refutable(self, signature: Signature, row: Row, stated: Value) -> None:
        """Raise `Undetermined` if `unique` should not refute this fact, although another value is stated."""

    def require_only_value(self, signature: Signature, row: Row) -> None:
        """Raise `Undetermined` if another value is possible beside that of this `unique` fact."""


def evaluate(expression: Expression, values: Values, context: Context) -> Value:
    """Compute the expression under these values of its variables."""
    if type(expression) is Var:
        if (known := values.get(expression)) is None:
            raise Undetermined(f"{expression.name} has no value")
        return known  # type: ignore[no-any-return]
    if (rule := _RULES.get(type(expression))) is None:
        return expression  # type: ignore[return-value]
    value = rule(expression, values, context)
    if context.workings is not None:
        context.workings.append((expression, value))
    return value


def _field(path: Field, values: Values, context: Context) -> Value:
    # A variable is by far the most common base, and this is the hottest path of an action check.
    if type(record := values.get(path.base) if type(path.base) is Var else None) is not Record:
        record = records.collection(evaluate(path.base, values, context), path.name)
    if (found := records.field(record, path.name)) is None:
        raise records.missing(record, path.name)
    return found


def _index(path: Index, values: Values, context: Context) -> Value:
    record, key = records.collection(evaluate(path.base, values, context), "keys"), evaluate(path.key, values, context)
    if (found := records.entry(record, key)) is None:
        raise records.missing(record, key)
    return found


def _if_present(path: Expression, values: Values, context: Context) -> Value | None:
    """Evaluate a path for `has(...)`. None if it is certainly empty; raises if a misspelt key could hold it."""
    if type(path) is not Field and type(path) is not Index:
        return evaluate(path, values, context)
    key = path.name if type(path) is Field else evaluate(path.key, values, context)  # type: ignore[union-attr]
    base = _if_present(path.base, values, context)
    # A tool may answer with a record one time and with a message the next. Anywhere else, text here is a mistake.
    is_message = type(base) is str and type(path.base) is Field and path.base.name == "result"
    if base is None or (is_message and "{" not in str(base)):
        return None
    record = base if type(base) is Record else records.collection(base, show_value(key))
    found = records.field(record, path.name) if type(path) is Field else records.entry(record, key)
    if found is None:
        own_key = key if isinstance(path, Index) or type(record.data) is list else records.field_key(record.data, key)  # type: ignore[arg-type]
        if any(each != own_key for each in records.keys_like(record, key)):
            raise records.missing(record, key)
        if type(path) is Field and type(record.data) is dict and own_key not in record.data:
            records.require_no_namesake(record, path.name)
        elif isinstance(record.data, records.Table):
            context.require_absent(record.data, key)
    elif type(found) is str:
        context.require_complete(found)
    return found


def _call(call: Call, values: Values, context: Context) -> Value:
    if call.name == "has":
        return NO if _if_present(call.args[0], values, context) is None else YES
    args = [evaluate(arg, values, context) for arg in call.args]
    if any(map(is_witness, args)):
        raise Undetermined(f"{show(call)} involves something that is only said to exist, and has no name")
    for arg in args:
        context.require_complete(arg)
    if call.name in times.UNITS:
        return times.scaled(times.UNITS[call.name], _exact(args[0]))
    return FUNCTIONS[call.name].apply(context.clock, *args)


def _set(items: SetOf, values: Values, context: Context) -> Value:
    raise BadValue(f"a set stands only after `in`, as in: x in {show(items)}")


def _misplaced(name: Misplaced, values: Values, context: Context) -> Value:
    raise BadValue(name.problem)


_RULES: dict[type, Callable[[Any, Values, Context], Value]] = {
    Field: _field,
    Index: _index,
    Call: _call,
    SetOf: _set,
    Misplaced: _misplaced,
    Today: lambda _, values, context: context.clock.today,
    TableName: lambda name, values, context: context.table(name),
    Aggregate: lambda total, values, context: context.total(total, values),
    Rival: lambda rival, values, context: evaluate(rival.atom.args[-1], values, context),
    Arithmetic: lambda sum_, values, context: compute(
        sum_.operator, evaluate(sum_.left, values, context), evaluate(sum_.right, values, context), context.clock
    ),
    ValueOf: lambda term, values, context: context.value_of(
        term.atom.signature(), tuple([evaluate(arg, values, context) for arg in term.args])
    ),
}


def _exact(value: Value) -> Fraction:
    if not is_number(value):
        raise BadValue(f"{described(value)} stands where a number should")
    return Fraction(value)


def _numeric(function: Callable[[Fraction], Fraction | int]) -> Callable[[Clock, Value], Value]:
    return lambda _, value: exact_result(Fraction(function(_exact(value))), currency_of(value))


def _round(_: Clock, value: Value, places: Value = Decimal(0)) -> Value:
    """Halves go away from zero, as on an invoice."""
    if _exact(places).denominator != 1 or abs(_exact(places)) > limits.NUMBER_DIGITS:
        raise BadValue(f"round takes a whole number of places, not {show_value(places)}")
    exact, scale = _exact(value), Fraction(10) ** int(_exact(places))
    return exact_result(
        floor(abs(exact) * scale + Fraction(1, 2)) / scale * (-1 if exact < 0 else 1), currency_of(value)
    )


def _mod(_: Clock, value: Value, divisor: Value) -> Value:
    if not _exact(divisor):
        raise BadValue(f"{show_value(value)} is divided by zero. Add a condition such as n != 0")
    return exact_result(_exact(value) % _exact(divisor), common_currency(value, divisor))


def _abs(clock: Clock, value: Value) -> Value:
    if isinstance(value, Duration):
        return extreme("max", [value, times.scaled(value, Fraction(-1))], clock)
    return exact_result(abs(_exact(value)), currency_of(value))


def _day(clock: Clock, value: Value) -> date:
    if not isinstance(value, date):
        raise BadValue(f"{described(value)} stands where a date or time should. Write a date as 2027-01-31")
    return clock.day_of(value)


def _time_of_day(clock: Clock, value: Value) -> datetime:
    if not isinstance(value, datetime):
        raise BadValue(f"{described(value)} stands where a time should. Write a time as 2027-01-31T15:00")
    return value.astimezone(clock.zone) if clock.timezone and value.tzinfo else value


def _now(clock: Clock) -> Value:
    if clock.now is None:
        raise BadValue(
            "now() has no value, since only today's date was set. Set the time too: --now, or now= in Python"
        )
    return clock.now


def _text(value: Value) -> str:
    """Return the value as text. Readers turn "456" into a number, so numbers and dates are turned back."""
    if isinstance(value, Record | Duration):
        raise BadValue(f"{described(value)} stands where text should")
    return value if isinstance(value, str) else show_value(value)


def _keys(_: Clock, value: Value) -> Value:
    record = records.collection(value, "keys")
    return Record(records.keys_of(record), (record,))


class Function(NamedTuple):
    apply: Callable[..., Value]
    arities: Sequence[int]
    example: str


_SEVERAL = range(2, 100)
FUNCTIONS = {
    "min": Function(lambda clock, *values: extreme("min", values, clock), _SEVERAL, "min(a, b), or min(x : x in list)"),
    "max": Function(lambda clock, *values: extreme("max", values, clock), _SEVERAL, "max(a, b), or max(x : x in list)"),
    "abs": Function(_abs, [1], "abs(n)"),
    "floor": Function(_numeric(floor), [1], "floor(n)"),
    "ceil": Function(_numeric(ceil), [1], "ceil(n)"),
    "mod": Function(_mod, [2], "mod(n, 2)"),
    "round": Function(_round, [1, 2], "round(n, 2)"),
    "lower": Function(
        lambda _, value: plain_value(value.lower()) if isinstance(value, str) else value, [1], "lower(s)"
    ),
    "size": Function(lambda _, c: Decimal(len(c.data if isinstance(c, Record) else _text(c))), [1], "size(o.items)"),
    "keys": Function(_keys, [1], "keys(o.payments)"),
    "now": Function(_now, [0], "now()"),
    "date": Function(_day, [1], "date(t)"),
    "year": Function(lambda clock, value: Decimal(_day(clock, value).year), [1], "year(d)"),
    "month": Function(lambda clock, value: Decimal(_day(clock, value).month), [1], "month(d)"),
    "day": Function(lambda clock, value: Decimal(_day(clock, value).day), [1], "day(d)"),
    "weekday": Function(lambda clock, value: Decimal(_day(clock, value).isoweekday()), [1], "weekday(d)"),
    "hour": Function(lambda clock, value: Decimal(_time_of_day(clock, value).hour), [1], "hour(t)"),
    "minute": Function(lambda clock, value: Decimal(_time_of_day(clock, value).minute), [1], "minute(t)"),
}


def are_equal(left: Value, right: Value, context: Context) -> bool:
    """Whether two values are the same. False only if they certainly differ."""
    if left == right:
        return True
    if is_witness(left) or is_witness(right):
        raise Undetermined("a comparison involves something that is only said to exist, and has no name")
    if type(left) is not str or type(right) is not str:
        kinds = {kind_of(left), kind_of(right)}
        if kinds == {"number"}:
            common_currency(left, right)
        elif kinds in ({"time"}, {"duration"}):
            one, other = on_one_scale(left, right, context.clock)
            return bool(one == other)
        elif isinstance(left, Record) and isinstance(right, Record):
            return _have_equal_content(left, right, context)
        elif isinstance(left, YesNo) or isinstance(right, YesNo):
            return _as_yes_no(left) == _as_yes_no(right)
        elif len(kinds) == 2 and kinds != {"date", "time"} and kinds not in ({"name", k} for k in _SPELT_AS_TEXT):
            remedy = "Compare values of one kind"
            if isinstance(right, Record) and len(right.path) > 1:
                remedy += f". {search_advice(left, show_path(right.path[:-1]), right)}"
            raise BadValue(f"cannot compare {described(left)} with {described(right)}. {remedy}")
    context.require_different(left, right)
    return False


_SPELT_AS_TEXT = ("number", "date", "time")


def search_advice(wanted: Expression, collection: str, example: Record, operator: str = "in") -> str:
    """Say how to look for a plain value among records such as `example`. A list has no keys but its positions."""
    if not (example.is_item and len(example.path) > 2 and type(example.data) is dict):
        return f"To look for a key, write {show(wanted)} {operator} keys({collection})"
    fields = [key for key, cell in example.data.items() if cell == wanted] or [*example.data, "field"]
    test = f"r in {collection} & {show(Field(Var('r'), str(fields[0])))} = {show(wanted)}"
    return f"To look in a field of its records, write {test if operator == 'in' else f'count(r : {test}) = 0'}"


def _have_equal_content(left: Record, right: Record, context: Context) -> bool:
    """Two items of one list or table are two things. Any other records are compared by what they hold."""
    if left.is_item and right.is_item and left.path[:-1] == right.path[:-1]:
        return False
    if kind_of(left) != kind_of(right) or (kind_of(left) == "list" and len(left.data) != len(right.data)):
        return False
    keys = dict.fromkeys([*records.keys_of(left), *records.keys_of(right)])
    return not _any_of(lambda key: not are_equal(_entry(left, key), _entry(right, key), context), keys)


def _entry(record: Record, key: Value) -> Value:
    if (found := records.entry(record, key)) is None:
        raise records.missing(record, key)
    return found


def _any_of(test: Callable[[Any], bool], items: Iterable[Any]) -> bool:
    """A three-valued `any`: True if some item passes. Otherwise raise the first item's error, if there was one."""
    problem: Exception | None = None
    for item in items:
        try:
            if test(item):
                return True
        except (Undetermined, BadValue) as open_question:
            problem = problem or open_question
    if problem:
        raise problem
    return False


def _as_yes_no(value: Value) -> YesNo:
    if isinstance(value, str) and (meant := YES_OR_NO.get(value.lower())):
        return meant
    raise Undetermined(f"{described(value)} stands where yes or no should. Correct the data, or compare it with =")


class Member(NamedTuple):
    """One item of a collection. `value` is None for an empty one, and `position` None in a set written out."""

    position: tuple[Any, ...] | None
    value: Value | None


def members(
    collection: Expression, values: Values, context: Context, narrowing: tuple[str, Expression] | None = None
) -> Iterator[Member]:
    """What `x in collection` ranges over. With `narrowing`, a table may leave out records whose field differs."""
    if type(collection) is SetOf:
        return (Member(None, evaluate(item, values, context)) for item in collection.items)
    record, keys = records.collection(evaluate(collection, values, context), "items for `in`"), None
    if narrowing and isinstance(record.data, records.Table):
        try:
            wanted = evaluate(narrowing[1], values, context)
            if type(wanted) in (str, Decimal) and not context.has_other_spellings(wanted):
                keys = record.data.keys_where(narrowing[0], wanted)
        except (Undetermined, BadValue):
            pass  # The comparison itself will report it, for each record.
    return _members(record, keys, context)


def _members(record: Record, keys: Iterable[Value] | None, context: Context) -> Iterator[Member]:
    """Yield the certain members, and only then raise if there may be more."""
    for key, value in records.entries(record, keys):
        yield Member((record.path, key), value)
    context.require_complete(record)


def _is_key(value: Value, table: Record, context: Context) -> bool:
    """Whether the table has this key. Raises `Undetermined` if it has only a lookalike."""
    if value in table.data or _any_of(lambda key: are_equal(value, key, context), records.keys_like(table, value)):
        return True
    context.require_absent(table.data, value)
    return False


def _is_member(value: Value, collection: Expression, values: Values, context: Context) -> bool:
    """Evaluate `value in collection`. False only if the collection is complete and has no lookalike of it."""
    if type(collection) is SetOf:
        return (type(value) is str and value in collection.items) or _any_of(
            lambda item: are_equal(value, evaluate(item, values, context), context), collection.items
        )
    if type(collection) is Call and collection.name == "keys":
        keyed = records.collection(evaluate(collection.args[0], values, context), "keys")
        if isinstance(keyed.data, records.Table):
            if context.workings is not None:
                # Only the path is ever shown, and a table may have millions of keys.
                context.workings.append((collection, Record([], (keyed,))))
            return _is_key(value, keyed, context)
    record = records.collection(evaluate(collection, values, context), "items for `in`")
    if isinstance(record.data, records.Table) and record.data.is_one_column and not isinstance(value, Record):
        return _is_key(value, record, context)
    if isinstance(value, Record) and value.path[:-1] == record.path:
        return True
    if _any_of(lambda key: are_equal(value, _entry(record, key), context), records.keys_of(record)):
        return True
    context.require_complete(record)
    return False


_TEXT_TESTS: dict[str, Callable[[str, str], bool]] = {
    "starts with": str.startswith,
    "ends with": str.endswith,
    "contains": str.__contains__,
}


def _passes_text_test(test: str, left: Value, right: Value) -> bool:
    """Run a test such as `starts with`. Raises `Undetermined` if only case, accents or spacing make it fail."""
    if is_witness(left) or is_witness(right):
        raise Undetermined("a comparison involves something that is only said to exist, and has no name")
    text, part = _text(left), _text(right)
    if _TEXT_TESTS[test](text, part):
        return True
    if _TEXT_TESTS[test](folded(text), folded(part) or part):
        raise Undetermined(
            f"{show_value(left)} {test} {show_value(right)} but for letter case, accents or spacing. "
            "Correct the data, or test lower(s)"
        )
    return False


def _sides(comparison: Compare, values: Values, context: Context) -> tuple[Value, Value]:
    """The two values to compare. `today - born >= 18 years` is read as `today >= born + 18 years`."""
    left, right = evaluate(comparison.left, values, context), evaluate(comparison.right, values, context)
    if type(left) is Duration or type(right) is Duration:
        for span, length, turned in ((comparison.left, right, False), (comparison.right, left, True)):
            if type(span) is Arithmetic and span.operator == "-" and type(length) is Duration:
                end, start = evaluate(span.left, values, context), evaluate(span.right, values, context)
                if isinstance(start, date) and isinstance(end, date) and (length.months or type(start) is date):
                    limit = context.clock.after(start, length)
                    return (limit, end) if turned else (end, limit)
    return left, right


def _rival_fact(rival: Any, values: Values, context: Context) -> tuple[Signature, Row]:
    return rival.atom.signature(), tuple([evaluate(arg, values, context) for arg in rival.atom.args])


def holds(comparison: Compare, values: Values, context: Context) -> bool:
    """Whether the comparison is true under these values. False means that it is certainly false."""
    symbol = comparison.operator
    if symbol in ORDERINGS:
        return bool(ORDERINGS[symbol](*on_one_scale(*_sides(comparison, values, context), context.clock)))
    if symbol == "=" or symbol == "!=":
        return are_equal(*_sides(comparison, values, context), context) == (symbol == "=")
    test = symbol.removeprefix("not ")
    left = evaluate(comparison.left, values, context)
    if test == "in":
        return _is_member(left, comparison.right, values, context) == (test == symbol)
    if test == "is":
        return (_as_yes_no(left) == YES) == (test == symbol)
    right = evaluate(comparison.right, values, context)
    if test == DIFFERS:
        if left != right:
            context.require_refutable(*_rival_fact(comparison.right, values, context), left)
        return left != right
    if test == IS_ONLY_VALUE:
        context.require_only_value(*_rival_fact(comparison.left, values, context))
        return True
    if test == "contains" and isinstance(left, Record):
        return _is_member(right, left, values, context) == (test == symbol)
    for side in (left, right):
        context.require_complete(side)
    return _passes_text_test(test, left, right) == (test == symbol)
