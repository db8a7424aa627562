"""Dates, times and durations give what Python's `datetime` and `zoneinfo` do."""

from datetime import UTC, date, datetime, timedelta, timezone
from random import Random
from zoneinfo import ZoneInfo

import pytest

from tests.logic.support import Checked, kb_with

KB = kb_with("")
CLOCK_CHANGES = {
    "Europe/London": ["2027-03-28", "2027-10-31"],
    "America/New_York": ["2027-03-14", "2027-11-07"],
    "Australia/Lord_Howe": ["2027-04-04", "2027-10-03"],
}


def months_later(day, months):
    year, month = divmod(day.year * 12 + day.month - 1 + months, 12)
    first = day.replace(year, month + 1, 1)
    return max(each for n in range(day.day) if (each := first + timedelta(n)).month == first.month)


def near_a_months_end(random):
    return date(random.choice([1900, 2000, 2023, 2024, 2100]), random.choice([1, 2, 3, 3, 8]), 1) - timedelta(
        random.randrange(4)
    )


def test_dates():
    random, asked, clamped = Random(1), Checked(KB), 0
    for _ in range(120):
        day, n = near_a_months_end(random), random.randint(-14, 14)
        later = {"months": months_later(day, n), "years": months_later(day, 12 * n), "weeks": day + timedelta(7 * n)}
        clamped += later["months"].day < day.day
        for unit, expected in later.items():
            query = random.choice([f"?d = {day} + {n} {unit}", f"?d = {day} - {-n} {unit}"])
            assert asked.values(query) == [str(expected)], query
        assert asked.values(f"?n = {later['months']} - {day}") == [(later["months"] - day).days]
        parts = f"year({day}) = {day.year} & month({day}) = {day.month} & day({day}) = {day.day}"
        assert asked.truth(f"{parts} & weekday({day}) = {day.isoweekday()}")
        today = months_later(day, 216) + timedelta(random.randint(-1, 1))
        for query in (f"{day} + 18 years <= today", f"today - {day} >= 18 years", f"18 years <= today - {day}"):
            assert Checked(KB, today=today).truth(query) == (today >= months_later(day, 216)), query
    assert clamped >= 10


def test_times_with_offsets():
    random = Random(2)

    def moment():
        offset = timezone(timedelta(minutes=random.choice([0, 60, -300, 345, -570])))
        return (datetime(2024, 2, 28, tzinfo=UTC) + timedelta(minutes=30 * random.randrange(100))).astimezone(offset)

    for _ in range(100):
        now, then, hours = moment(), moment(), random.randint(-30, 30)
        asked, written = Checked(KB, now=now), then.isoformat()
        assert asked.truth(f"now() - {written} <= {hours} hours") == (now - then <= timedelta(hours=hours))
        assert asked.truth(f"now() = {written}") == (now == then)
        assert asked.truth(f"now() = {now.astimezone(then.tzinfo).isoformat()}")
        assert asked.values(f"?n = (now() - {written}) / 1 minute") == [(now - then) / timedelta(minutes=1)]
        [later] = asked.values(f"?t = {written} + {hours} hours")
        assert datetime.fromisoformat(later) == then + timedelta(hours=hours)


@pytest.mark.parametrize("name", CLOCK_CHANGES)
def test_times_around_a_clock_change(name):
    random, zone, asked = Random(name), ZoneInfo(name), Checked(KB, timezone=name)
    crossed = unclear = 0
    for _ in range(80):
        start = datetime.fromisoformat(random.choice(CLOCK_CHANGES[name])) + timedelta(
            minutes=30 * random.randint(-8, 8)
        )
        hours, local, written = random.choice([-3, 1, 2, 5, 24]), start.replace(tzinfo=zone), start.isoformat()
        end = local.astimezone(UTC) + timedelta(hours=hours)
        if local.utcoffset() != local.replace(fold=1).utcoffset():
            assert asked.truth(f"{written} < {end.isoformat()}") is None
            unclear += 1
            continue
        crossed += local.utcoffset() != end.astimezone(zone).utcoffset()
        assert asked.truth(f"{written} + {hours} hours = {end.isoformat()}")
        assert asked.truth(f"{end.isoformat()} - {written} = {hours} hours")
        assert asked.values(f"?d = date({end.isoformat()})") == [str(end.astimezone(zone).date())]
        # A day follows the calendar, so the time of day stays.
        assert asked.truth(f"{written} + 1 day = {(start + timedelta(1)).isoformat()}")
        assert asked.truth(f"{local.isoformat()} + 1 day = {(local + timedelta(1)).isoformat()}")
    assert crossed >= 15
    assert unclear >= 1
