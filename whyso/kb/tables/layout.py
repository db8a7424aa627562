"""The options for reading a table whose key, separator or formats cannot be worked out from its cells."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal, TypeAlias, get_args

from whyso.errors import WhysoError
from whyso.logic.numerals import DECIMAL_MARKS, DecimalMark

DateOrder: TypeAlias = Literal["dmy", "mdy", "ymd"]


@dataclass(frozen=True, kw_only=True)
class Layout:
    """How to read a table. Each field is an option of `whyso import`, and is inferred if it is left out.

    `key` names the columns that identify a row. It defaults to the first column, and an empty `key` gives one fact per
    row with every cell as an argument. `text` names columns to keep exactly as written. `type_name` replaces the file's
    name, and `header_row` is the header's line, from 1. Raises `WhysoError` for an invalid value.
    """

    key: Sequence[str] | None = None
    type_name: str | None = None
    separator: str | None = None
    decimal_mark: DecimalMark | None = None
    date_order: DateOrder | None = None
    header_row: int | None = None
    text: Sequence[str] = ()

    def __post_init__(self) -> None:
        if isinstance(self.key, str) or isinstance(self.text, str):
            raise WhysoError('A layout\'s key and text are lists of column names, such as key=["Name"].')
        if self.separator is not None and (len(self.separator) != 1 or self.separator in '"\r\n'):
            raise WhysoError(f"The separator must be one character, such as ';', not {self.separator!r}.")
        if self.decimal_mark not in (None, *DECIMAL_MARKS):
            raise WhysoError(f"The decimal mark must be '.' or ',', not {self.decimal_mark!r}.")
        if self.date_order not in (None, *get_args(DateOrder)):
            raise WhysoError(f"The date order must be dmy, mdy or ymd, not {self.date_order!r}.")
        if self.header_row is not None and self.header_row < 1:
            raise WhysoError(f"Lines count from 1, so the header cannot be on line {self.header_row}.")
