"""Views that combine or filter relations without copying, so that adding a few rows to a million is cheap."""

from collections.abc import Collection, Iterator, Sequence
from functools import cached_property
from itertools import chain, filterfalse
from typing import Any

from whyso.kb.relation import LazyRelation, Relation, by_shape, lines_of
from whyso.logic.formulas import Value


class Combined(Collection[Any]):
    """The members of several collections, each once. Counting them reads all but the largest."""

    def __init__(self, parts: Sequence[Collection[Any]]) -> None:
        self._parts = parts

    def __contains__(self, member: object) -> bool:
        return any(member in part for part in self._parts)

    def __iter__(self) -> Iterator[Any]:
        return chain.from_iterable(_disjoint(self._parts))

    def __bool__(self) -> bool:
        return any(self._parts)

    def __len__(self) -> int:
        return self._size

    @cached_property
    def _size(self) -> int:
        largest, *others = sorted(self._parts, key=len, reverse=True) or [()]
        return len(largest) + len(set(filterfalse(largest.__contains__, chain(*others))))


def _disjoint(parts: Sequence[Collection[Any]]) -> Iterator[Any]:
    """Yield each part without the members of earlier parts. The first is never copied, so it may be large."""
    seen: set[Any] = set()
    yield from parts[:1]
    for part in parts[1:]:
        new = filterfalse(seen.__contains__, filterfalse(parts[0].__contains__, part))
        if part is not parts[-1]:
            seen.update(new := list(new))  # type: ignore[assignment]
        yield new


class Union(LazyRelation):
    """The rows of several documents' relations."""

    def __init__(self, members: Sequence[Relation]) -> None:
        self.members, self._all = members, Combined([each.rows for each in members])
        self.is_live = any(each.is_live for each in members)

    def __getitem__(self, row: Any) -> int:
        for each in self.members:
            if row in each.rows:
                return lines_of(each)[row]
        raise KeyError(row)

    def __contains__(self, row: object) -> bool:
        return row in self._all

    def __iter__(self) -> Iterator[Any]:
        return iter(self._all)

    def __len__(self) -> int:
        return sum(len(each.rows) for each in self.members) if self.is_live else len(self._all)

    def __bool__(self) -> bool:
        return bool(self._all)

    def lookup(self, places: tuple[int, ...], key: Any) -> Collection[Any]:
        found = [rows for each in self.members if (rows := each.index(places).get(key, ()))]
        return found[0] if len(found) == 1 else dict.fromkeys(chain(*found))

    def column(self, place: int) -> Collection[Value]:
        return Combined([each.column(place) for each in self.members])

    def lookalikes(self, place: int, value: Value) -> list[Value]:
        return list(dict.fromkeys([other for each in self.members for other in each.lookalikes(place, value)]))

    def typos(self, place: int, name: str) -> list[Value]:
        return list(dict.fromkeys([other for each in self.members for other in each.typos(place, name)]))

    def types(self, place: int) -> Collection[type]:
        return {kind for each in self.members for kind in each.types(place)}

    def fan_out(self, place: int) -> float:
        return max(self.members, key=lambda each: len(each.rows)).fan_out(place)

    def parts(self, place: int) -> Sequence[Relation]:
        return [part for each in self.members for part in each.parts(place)]

    def shapes(self) -> Iterator[tuple[tuple[bool, ...], Relation]]:
        return chain.from_iterable(map(by_shape, self.members))


class Subset(LazyRelation):
    """Some of another relation's rows. Its hints are the whole's, and a value from a left-out row just finds no row."""

    _whole: Relation

    def lookalikes(self, place: int, value: Value) -> list[Value]:
        return self._whole.lookalikes(place, value)

    def typos(self, place: int, name: str) -> list[Value]:
        return self._whole.typos(place, name)

    def types(self, place: int) -> Collection[type]:
        return self._whole.types(place)

    def fan_out(self, place: int) -> float:
        return self._whole.fan_out(place)


class Without(Subset):
    """A column's facts, minus those that were withdrawn because another table disagrees."""

    def __init__(self, whole: Relation, withdrawn: Collection[Any], key_size: int) -> None:
        self._whole, self._withdrawn, self._key_size = whole, withdrawn, key_size

    def __getitem__(self, row: Any) -> int:
        if row in self._withdrawn:
            raise KeyError(row)
        return lines_of(self._whole)[row]

    def __iter__(self) -> Iterator[Any]:
        return filterfalse(self._withdrawn.__contains__, self._whole.rows)

    def __len__(self) -> int:
        return len(self._whole.rows) - len(self._withdrawn)

    def lookup(self, places: tuple[int, ...], key: Any) -> Collection[Any]:
        return list(filterfalse(self._withdrawn.__contains__, self._whole.index(places).get(key, ())))

    def column(self, place: int) -> Collection[Value]:
        return Except(self._whole.column(place), self._kept(("gone", place), lambda: self._gone(place)))

    def _gone(self, place: int) -> set[Value]:
        """Return the values in this place that only withdrawn rows have."""
        index, values = self._whole.index((place,)), {row[place] for row in self._withdrawn}
        return {value for value in values if all(map(self._withdrawn.__contains__, index.get(value, ())))}

    def parts(self, place: int) -> Sequence[Relation]:
        return self._whole.parts(place) if place < self._key_size else (self,)


class Except(Collection[Any]):
    """A collection without some of its members."""

    def __init__(self, whole: Collection[Any], gone: Collection[Any]) -> None:
        self._whole, self._gone = whole, gone

    def __contains__(self, member: object) -> bool:
        return member not in self._gone and member in self._whole

    def __iter__(self) -> Iterator[Any]:
        return filterfalse(self._gone.__contains__, self._whole)

    def __len__(self) -> int:
        return len(self._whole) - len(self._gone)


class AbsentCells(LazyRelation):
    """The empty cells of a column that one part of a table lacks: each of its keys, then any `padding` of None."""

    def __init__(self, keys: Relation, key_size: int, padding: tuple[None, ...], reason: str) -> None:
        self._keys, self._key_size, self._padding, self.reason = keys, key_size, padding, reason

    def __getitem__(self, row: Any) -> int:
        if row[self._key_size :] != self._padding:
            raise KeyError(row)
        return lines_of(self._keys)[row[: self._key_size]]

    def __iter__(self) -> Iterator[Any]:
        return (key + self._padding for key in self._keys.rows)

    def __len__(self) -> int:
        return len(self._keys.rows)

    def lookup(self, places: tuple[int, ...], key: Any) -> Collection[Any]:
        found = self._keys.index(places).get(key, ()) if places[-1] < self._key_size else ()
        return [each + self._padding for each in found]

    def column(self, place: int) -> Collection[Value]:
        return self._keys.column(place) if place < self._key_size else ()

    def lookalikes(self, place: int, value: Value) -> list[Value]:
        return self._keys.lookalikes(place, value) if place < self._key_size else []

    def parts(self, place: int) -> Sequence[Relation]:
        return self._keys.parts(place) if place < self._key_size else ()
