"""Reads JSON fields whose texts are all dates in a local spelling, such as `31/01/2026`, as a CSV column would be."""

from collections import defaultdict
from collections.abc import Iterable, Mapping
from datetime import date
from typing import Any, NamedTuple

from whyso.errors import WhysoError
from whyso.kb.tables.dates import is_date, orders_shown_by, read_dates
from whyso.kb.tables.grid import Column, excerpt
from whyso.logic.spellings import PLACEHOLDERS


class _Field(NamedTuple):
    """The values of every field with this name, at any depth, or else the keys of the maps that it holds."""

    name: str
    is_keys: bool = False


def with_dates(data: Any, texts: Iterable[str], source: str, warnings: list[str]) -> Any:
    """Return converted JSON with such fields read as dates. `texts` are the data's distinct texts.

    A field that could be read in two ways stays text, with a warning. That is safe, because each of its texts is a
    lookalike of every date that it may mean, and it lets a file load whose rules never read the field.
    """
    if not any(map(is_date, texts)):
        return data
    fields: dict[_Field, dict[str, None]] = defaultdict(dict)
    _gather(data, "", fields)
    columns = {
        field: Column(source, field.name, cells, [0] * len(cells))
        for field, held in fields.items()
        if (cells := [text for text in held if text not in PLACEHOLDERS]) and all(map(is_date, cells))
    }
    orders = {order for column in columns.values() for order in orders_shown_by(column)}
    dates, unclear = {}, []
    for field, column in columns.items():
        try:
            dates[field] = read_dates(column, None, orders)
        except WhysoError:
            unclear.append(column)
    warnings += [
        f"{source}: texts such as {excerpt(column.cells[0])} under {excerpt(column.name)} stay text, since they are "
        "not all days of the calendar in one clear order of day, month and year. Write dates as 2027-01-31."
        for column in unclear[:1]
    ]
    return _replaced(data, "", dates, source) if dates else data


def _gather(data: Any, name: str, fields: dict[_Field, dict[str, None]]) -> None:
    """Add each text in the data to its field."""
    if type(data) is str:
        fields[_Field(name)][data] = None
    elif type(data) is list:
        for item in data:
            _gather(item, name, fields)
    elif type(data) is dict:
        fields[_Field(name, is_keys=True)].update(dict.fromkeys(key for key in data if type(key) is str))
        for key, item in data.items():
            _gather(item, str(key), fields)


def _replaced(data: Any, name: str, dates: Mapping[_Field, Mapping[str, date]], source: str) -> Any:
    """Return a copy of the data with each field's texts replaced by their dates."""
    if type(data) is str:
        return dates.get(_Field(name), {}).get(data, data)
    if type(data) is list:
        return [_replaced(item, name, dates, source) for item in data]
    if type(data) is not dict:
        return data
    keys, entries = dates.get(_Field(name, is_keys=True), {}), {}
    for key, item in data.items():
        if (day := keys.get(key, key)) in entries:
            raise WhysoError(f"{source}: two keys of one object are the date {day}. Keep one of them.")
        entries[day] = _replaced(item, str(key), dates, source)
    return entries
