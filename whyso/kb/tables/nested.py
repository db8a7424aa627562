"""Turns JSON and Python data into what records hold: dicts, lists, values, and None for a missing value."""

from collections.abc import Collection, Iterable, Iterator, Mapping, Set
from dataclasses import fields, is_dataclass
from datetime import date, time, timedelta
from decimal import Decimal
from enum import Enum
from fractions import Fraction
from ipaddress import IPv4Address, IPv4Network, IPv6Address, IPv6Network
from numbers import Integral, Real
from pathlib import PurePath
from typing import Any
from uuid import UUID

from whyso import limits
from whyso.errors import LimitError, WhysoError
from whyso.logic.formulas import NO, YES, Duration, Value, YesNo
from whyso.logic.names import normalise
from whyso.logic.tokens import SURROGATE, number, plain_value

_READ_AS_TEXT = (UUID, PurePath, time, IPv4Address, IPv6Address, IPv4Network, IPv6Network)


def to_data(value: Any, source: str = "the data") -> Any:
    """Convert nested data. A boolean is `YES` or `NO`, and null, NaN, infinity and blank text are None.

    Text is never stripped or respelt, though `"456"` is 456 as everywhere. A float means the digits that it prints as.
    Raises `WhysoError`, naming `source`, for an object that is not data, two keys that become one, or a cycle, and
    `LimitError` for data that is too deep or too large.
    """
    return Converter(source).convert(value)


def fields_of(value: Any) -> Any:
    """A dataclass, Pydantic model or named tuple as a dict of its fields. Anything else is returned as it is."""
    if is_dataclass(value) and not isinstance(value, type):
        return {each.name: getattr(value, each.name) for each in fields(value)}
    if hasattr(type(value), "model_dump"):
        return value.root if getattr(value, "__pydantic_root_model__", False) else dict(value)
    return value._asdict() if hasattr(type(value), "_asdict") else value


class Converter:
    """Converts the pieces of one source, which share one size limit. Equal texts become one object."""

    def __init__(self, source: str) -> None:
        self.source = source
        self._texts: dict[str, Value] = {}
        self._room = limits.DATA_VALUES

    def convert(self, value: Any, depth: int = 0) -> Any:
        kind = type(value)
        if kind is str:
            return self._text(value) if value and not value.isspace() else None
        if kind is dict:
            return self._map(value, self._enter(value, depth))
        if kind is list:
            depth = self._enter(value, depth)
            return [self.convert(item, depth) for item in value]
        if kind is bool:
            return YES if value else NO
        if kind is int or isinstance(value, Decimal):
            return self._number(value)
        if value is None or kind is YesNo or kind is Duration:
            return value
        if kind is Fraction:
            return number(value)
        if isinstance(value, date):
            # pandas' NaT is a date that does not equal itself.
            return plain_value(value.isoformat()) if value == value else None
        if isinstance(value, timedelta):
            return Duration(seconds=Fraction(value // timedelta(microseconds=1), 10**6))
        return self.convert(self._plainer(value), depth)

    def texts(self) -> Iterator[str]:
        """Yield each distinct text so far that has stayed text."""
        return (value for value in self._texts.values() if type(value) is str)

    def key(self, key: Any) -> Value:
        converted = self._text(key) if type(key) is str else self.convert(key)
        if converted is None or isinstance(converted, dict | list):
            raise WhysoError(f"{self.source}: {key!r:.60} cannot be a key. Use a text, a number or a date.")
        return converted

    def _enter(self, collection: Collection[Any], depth: int) -> int:
        self._room -= len(collection)
        if depth >= limits.DATA_NESTING:
            raise too_deep(self.source)
        if self._room < 0:
            raise LimitError(f"{self.source} has more than {limits.DATA_VALUES:,} values. Supply only what rules read.")
        return depth + 1

    def _map(self, entries: dict[Any, Any], depth: int) -> dict[Value, Any]:
        converted = {self.key(key): self.convert(item, depth) for key, item in entries.items()}
        if len(converted) < len(entries):
            seen: dict[Value, Any] = {}
            twin = next(key for key in entries if seen.setdefault(self.key(key), key) is not key)
            raise WhysoError(
                f"{self.source}: the keys {seen[self.key(twin)]!r:.60} and {twin!r:.60} are one key. Keep one of them."
            )
        return converted

    def _text(self, text: str) -> Value:
        if (value := self._texts.get(text)) is None:
            if not text.isascii() and SURROGATE.search(text):
                raise WhysoError(f"{self.source}: {text!r:.60} is not valid Unicode. Supply it as UTF-8.")
            value = self._texts[text] = plain_value(normalise(text))
        return value

    def _number(self, value: int | Decimal) -> Decimal | None:
        if isinstance(value, int):
            if value.bit_length() <= 3 * limits.NUMBER_DIGITS:
                return Decimal(value)
        elif not value.is_finite():
            return None
        elif abs(value.adjusted()) < limits.NUMBER_DIGITS >= len(value.as_tuple().digits):
            return value
        raise LimitError(f"{self.source}: a number has at most {limits.NUMBER_DIGITS} digits. Quote it if it is an id.")

    def _plainer(self, value: Any) -> Any:
        """The same data in a built-in type. Duck typing spares us importing NumPy, pandas and Pydantic."""
        kind = type(value).__name__
        if isinstance(value, Enum):
            return value.value
        if isinstance(value, str):
            return str.__str__(value)
        if kind in ("NAType", "datetime64"):
            return None if str(value) in ("<NA>", "NaT") else str(value)
        if kind == "timedelta64":
            return value.astype("timedelta64[us]").item()
        if isinstance(value, Real):
            return int(value) if isinstance(value, Integral) else Decimal(str(value))
        if isinstance(value, _READ_AS_TEXT) or hasattr(value, "unicode_string"):
            return str(value)
        if (record := fields_of(value)) is not value:
            return record
        if isinstance(value, Mapping):
            return dict(value)
        if isinstance(value, Set):
            return sorted(value, key=repr)
        if kind == "DataFrame":
            return value.to_dict("records")
        if type(value).__module__ == "numpy" and not value.shape:
            return value.item()
        if isinstance(value, Collection) and not isinstance(value, bytes | bytearray | memoryview):
            Converter(self.source)._enter(value, 0)
            return list(value)
        raise WhysoError(f"{self.source}: a {kind} is not data. Convert it to a dict, list, text, number or date.")


def too_deep(source: str) -> LimitError:
    return LimitError(f"{source} is nested over {limits.DATA_NESTING} levels deep, or contains itself. Flatten it.")


def names_in(items: Iterable[Any]) -> set[Value]:
    """The texts and keys in converted data, at any depth."""
    names: set[Value] = set()
    waiting = list(items)
    while waiting:
        item = waiting.pop()
        if type(item) is dict:
            names.update(item)
            waiting += item.values()
        elif type(item) is list:
            waiting += item
        elif type(item) is str:
            names.add(item)
    return names
