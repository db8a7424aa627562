from dataclasses import dataclass
from datetime import UTC, date, datetime, timedelta
from decimal import Decimal
from enum import Enum
from uuid import UUID

import pandas as pd
import pytest
from pydantic import BaseModel

from whyso import WhysoError, limits
from whyso.kb.tables.nested import to_data
from whyso.logic.formulas import NO, YES, Duration


class Cabin(Enum):
    FIRST = "first"


@dataclass
class Leg:
    price: float


class Trip(BaseModel):
    cabin: Cabin
    legs: list[Leg]


@pytest.mark.parametrize(
    ("value", "expected"),
    [
        (0.1, Decimal("0.1")),
        (10**30 + 1, Decimal("1000000000000000000000000000001")),
        ("456", Decimal(456)),
        ("00456", "00456"),
        (" Ann ", " Ann "),
        ("e\u0301", "\u00e9"),
        ("N/A", "N/A"),
        ((True, False), [YES, NO]),
        ({"b", "a"}, ["a", "b"]),
        ({"2027-01-31": "2027-01-31T15:00Z"}, {date(2027, 1, 31): datetime(2027, 1, 31, 15, tzinfo=UTC)}),
        (UUID(int=1), "00000000-0000-0000-0000-000000000001"),
        (timedelta(hours=1), Duration(seconds=3600)),
        (Trip(cabin=Cabin.FIRST, legs=[Leg(1.1)]), {"cabin": "first", "legs": [{"price": Decimal("1.1")}]}),
        (pd.Series([0.1], dtype="float32").to_numpy(), [Decimal("0.1")]),
        (pd.Series([True]).iloc[0], YES),
        (pd.Series([7]).iloc[0], Decimal(7)),
        (pd.Timestamp("2027-01-31 15:00"), datetime(2027, 1, 31, 15)),
        (pd.Timestamp("2027-01-31 15:00").to_datetime64(), datetime(2027, 1, 31, 15)),
        ([None, " ", "", float("nan"), float("inf"), Decimal("NaN"), pd.NA, pd.NaT], [None] * 8),
    ],
)
def test_python_data_becomes_exact_values(value, expected):
    assert to_data(value) == expected
    assert type(to_data(value)) is type(expected)


@pytest.mark.parametrize(
    ("value", "message"),
    [
        ({1: "a", "1": "b"}, "keys 1 and '1' are one key"),
        ({None: 1}, "cannot be a key"),
        ([b"raw"], "bytes is not data"),
        (object(), "is not data"),
        (Decimal("1e999999"), "at most 1000 digits"),
        ("\ud800", "not valid Unicode"),
        (range(10**12), "more than 20,000,000 values"),
    ],
)
def test_what_is_not_data_is_refused(value, message):
    with pytest.raises(WhysoError, match=message):
        to_data(value)


def test_a_cycle_is_refused():
    cycle = []
    cycle += [cycle, cycle]
    with pytest.raises(WhysoError, match="100 levels deep, or contains itself"):
        to_data(cycle)


def test_shared_parts_count_each_time(monkeypatch):
    monkeypatch.setattr(limits, "DATA_VALUES", 1000)
    data = [1]
    for _ in range(50):
        data = [data, data]
    with pytest.raises(WhysoError, match="more than 1,000 values"):
        to_data(data)
