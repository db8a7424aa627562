"""One predicate's facts, indexed on demand by whichever arguments a search knows."""

from collections import defaultdict
from collections.abc import Collection
from operator import itemgetter
from typing import Any

from whyso.logic.formulas import Pattern, Value
from whyso.logic.lookalikes import LookalikeIndex
from whyso.logic.values import is_number


class Relation:
    def __init__(self, rows: Collection[Any] = ()) -> None:
        self.rows = rows
        # Threads may build one index twice. Both results are equal, so that needs no lock.
        self._indexes: dict[tuple[int, ...], dict[Any, tuple[Any, ...]]] = {}
        self._fan_outs: dict[int, float] = {}
        self._lookalikes: dict[int, LookalikeIndex] = {}

    def column(self, place: int) -> Collection[Value]:
        """The distinct values in one argument place."""
        return self.index((place,))

    def lookalikes(self, place: int, value: Value) -> list[Value]:
        """The other values in this place that may be this one written another way."""
        if (index := self._lookalikes.get(place)) is None:
            index = self._lookalikes[place] = LookalikeIndex(self.column(place))
        return index.of(value)

    def holds_numbers(self, place: int) -> bool:
        """Whether there are facts, and each has a number in this place."""
        return bool(self.rows) and all(map(is_number, map(itemgetter(place), self.rows)))

    def fan_out(self, place: int) -> float:
        """How many rows share a value in this place, on average."""
        if place not in self._fan_outs:
            self._fan_outs[place] = len(self.rows) / max(1, len(set(map(itemgetter(place), self.rows))))
        return self._fan_outs[place]

    def index(self, places: tuple[int, ...]) -> dict[Any, tuple[Any, ...]]:
        """Rows by their values in these places: the bare value for one place, a tuple for several."""
        if (index := self._indexes.get(places)) is None:
            index = self._indexes[places] = self._grouped(places) if places else {(): tuple(self.rows)}
        return index

    def _grouped(self, places: tuple[int, ...]) -> dict[Any, tuple[Any, ...]]:
        groups: dict[Any, Any] = defaultdict(list)
        for key, row in zip(map(itemgetter(*places), self.rows), self.rows, strict=True):
            groups[key].append(row)
        # The collector stops tracking tuples of plain values. Lists it would rescan for as long as the KB lives.
        return dict(zip(groups, map(tuple, groups.values()), strict=True))

    def match(self, pattern: Pattern) -> Collection[Any]:
        if None not in pattern:
            return (pattern,) if pattern in self.rows else ()
        places = tuple([place for place, value in enumerate(pattern) if value is not None])
        return self.index(places).get(itemgetter(*places)(pattern), ()) if places else self.rows


NO_FACTS = Relation()
