"""Infers what kind of value each of the solver's numbers stands for, so that a solution can be written as data."""

from collections.abc import Hashable
from datetime import date, datetime
from typing import Literal, TypeAlias, get_args

from whyso.logic.formulas import Duration, Record, Value

# Where two kinds meet, the later one wins. Until more is learnt, what is `sized` is a list, and a `measure` a number.
Kind: TypeAlias = Literal["unknown", "sized", "measure", "name", "number", "days", "hours", "date", "time", "record"]
_RANKS = get_args(Kind)
_DEFAULTS: dict[Kind, Kind] = {"unknown": "name", "sized": "record", "measure": "number"}
_MOMENT_OF: dict[Kind, Kind] = {"days": "date", "hours": "time"}
# A place that holds values of one kind: a predicate's argument, a field, or one computed value.
Place: TypeAlias = Hashable


def kind_of_constant(value: Value) -> Kind:
    if isinstance(value, date):
        return "time" if isinstance(value, datetime) else "date"
    if isinstance(value, Duration):
        return "hours" if value.seconds else "days"
    return "name" if isinstance(value, str) else "record" if isinstance(value, Record) else "number"


class Kinds:
    """A union-find structure over places. Places whose values are compared or joined have one kind."""

    def __init__(self) -> None:
        self._parents: dict[Place, Place] = {}
        self._kinds: dict[Place, Kind] = {}
        self._sums: list[tuple[str, Place, Place, Place]] = []

    def group(self, place: Place) -> Place:
        while place in self._parents:
            place = self._parents[place]
        return place

    def note(self, place: Place, kind: Kind) -> None:
        self._kinds[self.group(place)] = max(self._known(place), kind, key=_RANKS.index)

    def join(self, one: Place, other: Place) -> None:
        if self.group(one) != self.group(other):
            self.note(one, self._known(other))
            self._parents[self.group(other)] = self.group(one)

    def note_sum(self, symbol: str, left: Place, right: Place, result: Place) -> None:
        """Record a `+` or `-`, whose operands may be numbers, dates, times or durations."""
        self._sums.append((symbol, left, right, result))
        for place in (left, right, result):
            self.note(place, "measure")

    def settle(self) -> None:
        """Infer what the sums imply. In `today - d > 60`, `d` is a date."""
        before = None
        while before != self._kinds:
            before = dict(self._kinds)
            for symbol, left, right, result in self._sums:
                one, other, whole = map(self._known, (left, right, result))
                if symbol == "-" and other in ("date", "time"):
                    self._guess(left, other)
                elif other in _MOMENT_OF and one not in _MOMENT_OF:
                    self._guess(left, whole if whole in ("date", "time") else _MOMENT_OF[other])
                    self._guess(result, self._known(left))
                elif one in ("date", "time"):
                    is_shift = symbol == "+" or other == "number" or whole in ("date", "time")
                    self._guess(result if is_shift else right, one)
                elif whole in ("date", "time") and other not in ("date", "time"):
                    self._guess(left, whole)
                elif symbol == "-" and whole in _MOMENT_OF and one not in _MOMENT_OF:
                    self._guess(right, _MOMENT_OF[whole])

    def of(self, place: Place) -> Kind:
        return _DEFAULTS.get(kind := self._known(place), kind)

    def is_alone(self, place: Place) -> bool:
        """Whether nothing is known of the place, and it has been joined with no other."""
        return self._known(place) == "unknown" and place not in self._parents and place not in self._parents.values()

    def _known(self, place: Place) -> Kind:
        return self._kinds.get(self.group(place), "unknown")

    def _guess(self, place: Place, kind: Kind) -> None:
        if self._known(place) == "measure":
            self.note(place, kind)
