"""The names that a KB knows, and which of them a name in a rule, premise or query refers to."""

from collections.abc import Collection, Iterable
from functools import cached_property

from whyso.errors import WhysoError
from whyso.logic.formulas import Value, constants
from whyso.logic.lookalikes import LookalikeIndex
from whyso.logic.names import is_identifier, loose
from whyso.logic.printer import quote
from whyso.logic.statements import Statement


class Names:
    """A set of values. A question's own go in a small set on top of the KB's, which stays as it is."""

    def __init__(self, values: Collection[Value], parent: "Names | None" = None) -> None:
        self.own, self._parent = values, parent

    def __contains__(self, value: object) -> bool:
        return value in self.own or (self._parent is not None and value in self._parent)

    def values(self) -> Collection[Value]:
        if self._parent is None:
            return self.own
        return {*self._parent.values(), *self.own} if self.own else self._parent.values()

    @cached_property
    def _lookalikes(self) -> LookalikeIndex:
        return LookalikeIndex(self.own)

    @cached_property
    def _by_loose_spelling(self) -> dict[str, list[str]]:
        groups: dict[str, list[str]] = {}
        for value in self.own:
            if isinstance(value, str) and not is_identifier(value):
                groups.setdefault(loose(value), []).append(value)
        return groups

    @cached_property
    def _texts(self) -> list[str]:
        return sorted(value for value in self.own if isinstance(value, str))

    def lookalikes(self, value: Value) -> list[Value]:
        """Other known values that may be this one written another way."""
        return (self._parent.lookalikes(value) if self._parent else []) + self._lookalikes.of(value)

    def closest(self, name: str) -> list[str]:
        inherited = self._parent.closest(name) if self._parent else []
        return closest(name, [*inherited, *self._texts] if inherited else self._texts)

    def _spelt_loosely_as(self, name: str) -> list[str]:
        inherited = self._parent._spelt_loosely_as(name) if self._parent else []
        return inherited + self._by_loose_spelling.get(loose(name), [])

    def resolve_name(self, name: str, place: str) -> str:
        """The known name that differs from this one only in letter case or `_` for space, or else the name itself."""
        if name in self or is_identifier(name):
            return name
        if len(matches := sorted(set(self._spelt_loosely_as(name)))) > 1:
            raise WhysoError(
                f"{place}: {quote(name)} could be {' or '.join(map(quote, matches))}. Write the one that you mean"
            )
        return matches[0] if matches else name

    def including(self, statements: Iterable[Statement]) -> "Names":
        formulas = (statement.formula for statement in statements)
        new = {value for formula in formulas if formula for value in constants(formula) if value not in self}
        return Names(new, self) if new else self


def closest(text: str, known: Collection[str], *, cutoff: int = 60) -> list[str]:
    """Up to three of the known texts, nearest first."""
    from rapidfuzz import fuzz, process  # It is slow to import, and most questions never get here.

    matches = process.extract(text, known, scorer=fuzz.ratio, processor=str.casefold, limit=3, score_cutoff=cutoff)
    return [found for found, *_ in matches]
