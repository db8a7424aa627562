"""One predicate's facts, indexed on demand by whichever arguments a search knows.

A relation belongs to its document, so its indexes serve every KB that holds the document.
`Relation` indexes rows that are all at hand. A source that looks its rows up subclasses `LazyRelation`.
"""

from abc import abstractmethod
from collections import defaultdict
from collections.abc import Callable, Collection, Hashable, Iterator, Mapping, Sequence
from datetime import date
from decimal import Decimal
from fractions import Fraction
from functools import cached_property
from itertools import filterfalse
from operator import itemgetter
from typing import Any, NamedTuple, Protocol, TypeAlias, TypeVar, cast

from whyso.logic.formulas import Pattern, Value
from whyso.logic.lookalikes import LookalikeIndex, TypoIndex, is_typo
from whyso.logic.names import is_identifier

Kept = TypeVar("Kept")
# One argument place of a relation.
Place: TypeAlias = tuple["Relation", int]

_MOST_REMEMBERED = 256
# A result that depends on a smaller relation is not kept, since that may be one user's rows.
_ROWS_WORTH_REMEMBERING = 256


class RowIndex(Protocol):
    """Rows by their values in some places: the bare value for one place, and a tuple for any other number."""

    def get(self, key: Any, default: Any, /) -> Collection[Any]: ...


class Relation:
    """A predicate's rows, as tuples. It needs no lock: two threads that build one index get equal results."""

    # True for a database's rows. Results derived from them must not be cached beyond the open snapshot.
    is_live = False

    def __init__(self, rows: Collection[Any] = ()) -> None:
        self.rows = rows

    def match(self, pattern: Pattern) -> Collection[Any]:
        """The rows that agree with the pattern, where None is any value."""
        if None not in pattern:
            return (pattern,) if pattern in self.rows else ()
        places = tuple([place for place, value in enumerate(pattern) if value is not None])
        return self.index(places).get(itemgetter(*places)(pattern), ()) if places else self.rows

    def index(self, places: tuple[int, ...]) -> RowIndex:
        if (index := self._indexes.get(places)) is None:
            index = self._indexes[places] = self._grouped(places) if places else {(): self.rows}
        return index

    def _grouped(self, places: tuple[int, ...]) -> dict[Any, Collection[Any]]:
        groups: dict[Any, Any] = defaultdict(list)
        for key, row in zip(map(itemgetter(*places), self.rows), self.rows, strict=True):
            groups[key].append(row)
        # The collector stops tracking tuples of plain values. Lists it would rescan for as long as the KB lives.
        return dict(zip(groups, map(tuple, groups.values()), strict=True))

    def column(self, place: int) -> Collection[Value]:
        """The distinct values in one argument place."""
        return self._kept(("column", place), lambda: dict.fromkeys(map(itemgetter(place), self.rows)))

    def lookalikes(self, place: int, value: Value) -> list[Value]:
        """The other values in this place that may be this one written another way."""
        if (index := self._lookalikes.get(place)) is None:
            index = self._lookalikes[place] = LookalikeIndex(self.column(place))
        return index.of(value)

    def typos(self, place: int, name: str) -> list[Value]:
        """The names in this place of which this one may be a typo, by `is_typo`."""

        def find() -> list[Value]:
            near = self.lookalikes(place, name)
            if not is_identifier(name):
                near = near + self._kept(("typos", place), lambda: TypoIndex(self.column(place))).near(name)
            return [each for each in dict.fromkeys(near) if is_typo(name, each)]

        return self._remembered(("typos", place, name), find)

    def types(self, place: int) -> Collection[type]:
        """The Python types of the values in this place."""
        return self._kept(("types", place), lambda: set(map(type, map(itemgetter(place), self.rows))))

    def holds_numbers(self, place: int) -> bool:
        """Whether there are facts, and each has a number in this place."""
        return bool(types := self.types(place)) and all(issubclass(each, Decimal | Fraction) for each in types)

    def holds_a_date(self, place: int) -> bool:
        return any(issubclass(each, date) for each in self.types(place))

    def fan_out(self, place: int) -> float:
        """How many rows share a value in this place, on average. It only orders joins, so an estimate will do."""
        return len(self.rows) / max(1, len(self.column(place)))

    def rows_per_key(self, places: tuple[int, ...]) -> float:
        """How many rows a lookup by these places is likely to find."""
        return max(1, len(self.rows)) / max(1, len(cast(Collection[Any], self.index(places))))

    def parts(self, place: int) -> Sequence["Relation"]:
        """Return the long-lived relations behind this one, on which `values_outside` can cache its results."""
        return (self,)

    def values_outside(self, place: int, others: Sequence[Place]) -> Collection[Value]:
        """The values in this place that none of the other places has."""
        large = [each for each in others if len(each[0].rows) >= _ROWS_WORTH_REMEMBERING and not each[0].is_live]
        small = [each for each in others if len(each[0].rows) < _ROWS_WORTH_REMEMBERING or each[0].is_live]
        key = ("outside", place, *((relation._identity, at) for relation, at in large))
        return _outside(self._remembered(key, lambda: _outside(self.column(place), large)), small)

    @cached_property
    def _identity(self) -> object:
        """A cache key for this relation that does not keep its rows alive."""
        return object()

    @cached_property
    def _indexes(self) -> dict[tuple[int, ...], RowIndex]:
        return {}

    @cached_property
    def _lookalikes(self) -> dict[int, LookalikeIndex]:
        return {}

    def _kept(self, key: Hashable, make: Callable[[], Kept]) -> Kept:
        """Cache a result for good. Use it where there are few keys, such as one for each place."""
        kept = vars(self).setdefault("_summaries", {})
        return cast(Kept, kept[key] if key in kept else kept.setdefault(key, make()))

    def _remembered(self, key: Hashable, make: Callable[[], Kept]) -> Kept:
        """Cache a result that depends on the question. This cache is bounded, since its keys are not."""
        memory = vars(self).setdefault("_memory", {})
        if (found := memory.get(key)) is None:
            if len(memory) >= _MOST_REMEMBERED:
                memory.clear()
            found = memory[key] = make()
        return cast(Kept, found)


def _outside(values: Collection[Value], others: Sequence[Place]) -> Collection[Value]:
    for relation, place in others:
        values = values and list(filterfalse(relation.column(place).__contains__, values))
    return values


class _Lookups(NamedTuple):
    relation: "LazyRelation"
    places: tuple[int, ...]

    def get(self, key: Any, default: Any, /) -> Collection[Any]:
        return self.relation.lookup(self.places, key) if self.places else self.relation


class LazyRelation(Relation, Mapping[Any, int]):
    """Facts that are looked up when they are needed. It maps each row to its line, or to 0 if it has none.

    It can therefore stand in `Document.facts` in place of a dict. It can stand in `Document.blanks` too, if its rows
    have None in the same places. A source supplies `lookup` and the three methods of `Mapping`. The defaults of
    `column`, `lookalikes`, `typos`, `types`, `fan_out` and `values_outside` read every row once and keep the result,
    so a large or changing source overrides them. `len` may be called for each question.
    """

    # In `Document.blanks`: why these cells are in doubt, if not because they are empty.
    reason: str | None = None

    def __init__(self) -> None:
        pass

    @property
    def rows(self) -> Collection[Any]:  # type: ignore[override]
        return self

    @abstractmethod
    def lookup(self, places: tuple[int, ...], key: Any) -> Collection[Any]:
        """The rows that have the key in these places: a bare value for one place, and a tuple for several."""

    def index(self, places: tuple[int, ...]) -> RowIndex:
        return _Lookups(self, places)

    def rows_per_key(self, places: tuple[int, ...]) -> float:
        return min(map(self.fan_out, places))

    def shapes(self) -> Iterator[tuple[tuple[bool, ...], "Relation"]]:
        """For empty cells: yield them in groups, each with a mask of the places that are filled."""
        if (row := next(iter(self), None)) is not None:
            yield tuple(value is not None for value in row), self


def as_relation(rows: Mapping[Any, int]) -> Relation:
    return rows if isinstance(rows, Relation) else Relation(rows)


def by_shape(cells: Relation) -> list[tuple[tuple[bool, ...], Relation]]:
    """Split empty cells by which of their places are filled, since a lookup can use only those."""

    def split() -> list[tuple[tuple[bool, ...], Relation]]:
        shapes: dict[tuple[bool, ...], dict[Pattern, int]] = {}
        for row, line in lines_of(cells).items():
            shapes.setdefault(tuple(value is not None for value in row), {})[row] = line
        return [(shape, Relation(alike)) for shape, alike in shapes.items()]

    return list(cells.shapes()) if isinstance(cells, LazyRelation) else cells._kept("shapes", split)


def lines_of(relation: Relation) -> Mapping[Any, int]:
    """Map each row of a document's relation to its line."""
    return cast(Mapping[Any, int], relation.rows)


NO_FACTS = Relation()
