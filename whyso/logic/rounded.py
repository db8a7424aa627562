"""A long number that a table shows with an exponent, as a spreadsheet turns a card number into 4.40012E+17."""

from decimal import Decimal
from typing import Any, Self


class Rounded(Decimal):
    """It equals the plain number, but never the same digits from another column, which may stand for another id."""

    column: str

    def __new__(cls, number: Decimal | str, column: str) -> Self:
        rounded = Decimal.__new__(cls, number)
        rounded.column = column
        return rounded

    def __eq__(self, other: object) -> bool:
        return super().__eq__(other) is True and (type(other) is not Rounded or other.column == self.column)

    def __ne__(self, other: object) -> bool:
        return not self == other

    def __hash__(self) -> int:
        return super().__hash__()

    def __reduce__(self) -> tuple[Any, ...]:
        return Rounded, (str(self), self.column)
