"""The names that a KB knows, and what a name in a rule, premise or query refers to."""

import unicodedata
from collections.abc import Collection, Iterable
from dataclasses import replace
from decimal import Decimal
from functools import cached_property

from whyso.errors import WhysoError
from whyso.logic.formulas import Formula, Value, constants, substitute
from whyso.logic.names import is_identifier, loose
from whyso.logic.printer import quote
from whyso.logic.statements import Declaration, EmptyCell, ForbiddenBridge, Statement

_SHORTEST_NAME_WITH_A_SLIP = 5


def outline(value: Value) -> str:
    """Equal for values that a person may take for one: Ann and ann, or 456 and "00456"."""
    text = f"{value.normalize():f}" if isinstance(value, Decimal) else str(value)
    return " ".join(loose(unicodedata.normalize("NFKC", text)).split()).rstrip(".").lstrip("0")


def is_slip(first: Value, second: Value, *, identifiers: bool = False) -> bool:
    """Whether two different names are a keystroke apart. Identifiers often are, and usually on purpose."""
    if not (isinstance(first, str) and isinstance(second, str)) or first == second:
        return False
    if outline(first) == outline(second):
        return True
    if max(len(first), len(second)) < _SHORTEST_NAME_WITH_A_SLIP or (is_identifier(first) and not identifiers):
        return False
    from rapidfuzz.distance import OSA

    return OSA.distance(loose(first), loose(second), score_cutoff=1) <= 1


class Names:
    def __init__(self, values: set[Value], parent: "Names | None" = None) -> None:
        self._own, self._parent = values, parent

    def __contains__(self, value: object) -> bool:
        return value in self._own or (self._parent is not None and value in self._parent)

    def values(self) -> Collection[Value]:
        if self._parent is None:
            return self._own
        return {*self._parent.values(), *self._own} if self._own else self._parent.values()

    @cached_property
    def _by_outline(self) -> dict[str, list[Value]]:
        groups: dict[str, list[Value]] = {}
        for value in self._own:
            groups.setdefault(outline(value), []).append(value)
        return groups

    @cached_property
    def _texts(self) -> list[str]:
        return sorted(value for value in self._own if isinstance(value, str))

    def lookalikes(self, value: Value) -> list[Value]:
        """Other known values that differ from this one only in how they are written."""
        inherited = self._parent.lookalikes(value) if self._parent else []
        return inherited + [other for other in self._by_outline.get(outline(value), ()) if other != value]

    def closest(self, name: str) -> list[str]:
        inherited = self._parent.closest(name) if self._parent else []
        return closest(name, [*inherited, *self._texts] if inherited else self._texts)

    def resolve_name(self, name: str, place: str) -> str:
        if name in self or is_identifier(name):
            return name
        matches = sorted(
            {each for each in self.lookalikes(name) if isinstance(each, str) and loose(each) == loose(name)}
        )
        if len(matches) > 1:
            raise WhysoError(
                f"{place}: {quote(name)} could be {' or '.join(map(quote, matches))}. Write the one that you mean"
            )
        return matches[0] if matches else name

    def resolve(self, formula: Formula, place: str) -> Formula:
        unknown = [value for value in constants(formula) if isinstance(value, str) and value not in self]
        if not unknown:
            return formula
        return substitute(formula, {name: self.resolve_name(name, place) for name in unknown})

    def resolve_statement(self, statement: Statement) -> Statement:
        content = statement.content
        if isinstance(content, Declaration | EmptyCell):
            return statement
        if isinstance(content, ForbiddenBridge):
            return replace(statement, content=ForbiddenBridge(self.resolve(content.rule, statement.place)))
        resolved = self.resolve(content, statement.place)
        return statement if resolved is content else replace(statement, content=resolved)

    def including(self, statements: Iterable[Statement]) -> "Names":
        formulas = (statement.formula for statement in statements)
        new = {value for formula in formulas if formula for value in constants(formula) if value not in self}
        return Names(new, self) if new else self


def closest(text: str, known: Collection[str], *, cutoff: int = 60) -> list[str]:
    """Up to three of the known texts, nearest first."""
    from rapidfuzz import fuzz, process

    return [
        found
        for found, *_ in process.extract(
            text, known, scorer=fuzz.ratio, processor=str.casefold, limit=3, score_cutoff=cutoff
        )
    ]
