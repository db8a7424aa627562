"""The calendar and the clock: adding durations, and comparing times that may or may not have an offset."""

from calendar import monthrange
from contextlib import suppress
from dataclasses import dataclass, field, replace
from datetime import UTC, date, datetime, timedelta, tzinfo
from fractions import Fraction
from functools import lru_cache
from time import time as seconds_since_epoch
from zoneinfo import ZoneInfo

from whyso.errors import BadValue, Undetermined, WhysoError
from whyso.logic.formulas import Duration

SECONDS_IN_A_DAY = 86_400
UNITS = {
    "years": Duration(months=12),
    "months": Duration(months=1),
    "weeks": Duration(days=7),
    "days": Duration(days=1),
    "hours": Duration(seconds=Fraction(3600)),
    "minutes": Duration(seconds=Fraction(60)),
    "seconds": Duration(seconds=Fraction(1)),
}


@dataclass(frozen=True, slots=True)
class Clock:
    """When a question is asked. `now` is None if the host gave only a date. `timezone` is an IANA name."""

    today: date
    now: datetime | None = None
    timezone: str | None = None
    # Whether the rules or the question read today's date, so that the day of a time may be compared with it.
    is_today_read: bool = field(default=False, compare=False)

    @classmethod
    def read(
        cls, today: date | str | None = None, now: datetime | str | None = None, timezone: str | None = None
    ) -> "Clock":
        """The clock that the host's settings describe. What they leave out comes from the system's clock."""
        if today is None and now is None:
            return _system_clock(int(seconds_since_epoch()), None if timezone is None else str(timezone))
        with suppress(ValueError):
            today = date.fromisoformat(today) if isinstance(today, str) else today
            # A date alone is refused, since midnight is not what it means.
            now = datetime.fromisoformat(now) if isinstance(now, str) and ":" in now else now
        if not isinstance(today, date | None):
            raise WhysoError(f"today cannot be {today!r}. Give a date, or text such as 2027-01-31")
        if not isinstance(now, datetime | None):
            raise WhysoError(f"now cannot be {now!r}. Give a datetime, or text such as 2027-01-31T15:00")
        zone = None if timezone is None else _zone(timezone)
        if isinstance(today, datetime):
            today = today.date()
        if now is not None:
            # With a fixed offset, a time means the same after it has been saved and read again.
            now = datetime.fromisoformat(now.isoformat())
            today = today or (now.astimezone(zone) if zone and now.tzinfo else now).date()
        assert today is not None
        return cls(today, now, None if timezone is None else str(timezone))

    def to_json(self) -> dict[str, str | None]:
        """Return `today`, `now` and `timezone`, as saved answers and cases hold them."""
        now = self.now.isoformat() if self.now else None
        return {"today": self.today.isoformat(), "now": now, "timezone": self.timezone}

    @property
    def zone(self) -> tzinfo | None:
        return None if self.timezone is None else _zone(self.timezone)

    def day_of(self, moment: date) -> date:
        """The date of a time, in the host's zone if it has one, and otherwise as it is written.

        With no zone, today's date is that of `now` at its own offset. A time that is written on one day, and falls on
        another at that offset, cannot safely be compared with it.
        """
        if not isinstance(moment, datetime):
            return moment
        if moment.tzinfo is None:
            return moment.date()
        if self.timezone:
            return moment.astimezone(self.zone).date()
        if self.is_today_read and self.now and (own := self.now.utcoffset()) is not None:
            time_of_day = moment - moment.replace(hour=0, minute=0, second=0, microsecond=0)
            if (time_of_day + own - (moment.utcoffset() or timedelta())).days:
                raise Undetermined(
                    f"{moment.isoformat()} is on another day at the offset {self.now:%z}, which today's date goes by. "
                    "Say in which zone days begin: --timezone Europe/London, or timezone= in Python"
                )
        return moment.date()

    def instant(self, time: datetime) -> datetime:
        """The time in UTC. One with no offset is taken to be in the host's zone."""
        if time.tzinfo is None:
            if self.timezone is None:
                raise BadValue(
                    f"{time.isoformat()} has no offset, and is compared with a time that has one. "
                    "Say which zone it is in: --timezone Europe/London, or timezone= in Python"
                )
            time = time.replace(tzinfo=self.zone)
            if time.utcoffset() != time.replace(fold=1).utcoffset():
                raise Undetermined(f"the clocks changed around {time:%Y-%m-%dT%H:%M}. Give that time its offset")
        return time.astimezone(UTC)

    def between(self, start: datetime, end: datetime) -> Duration:
        """The time that passes from `start` to `end`."""
        if self.timezone or (start.tzinfo is None) != (end.tzinfo is None):
            start, end = self.instant(start), self.instant(end)
        return Duration(seconds=Fraction((end - start) // timedelta(microseconds=1), 10**6))

    def after(self, moment: date, duration: Duration) -> date:
        """The date or time plus the duration. A month's end is clamped: 31 January plus a month is 28 February."""
        try:
            if isinstance(moment, datetime):
                return self._time_after(moment, duration)
            days, rest = divmod(duration.seconds, SECONDS_IN_A_DAY)
            if rest:
                raise BadValue(f"the date {moment} has no time of day to add hours to. Use a time, or whole days")
            return _add_months(moment, duration.months) + timedelta(days=duration.days + days)
        except (OverflowError, ValueError):
            raise BadValue(f"adding to {moment.isoformat()} goes past the calendar. Use a shorter duration") from None

    def _time_after(self, time: datetime, duration: Duration) -> datetime:
        if self.timezone and time.tzinfo and (duration.months or duration.days):
            # The host's calendar decides, so that one instant gives one result however it is written.
            local = self._time_after(
                time.astimezone(self.zone).replace(tzinfo=None), replace(duration, seconds=Fraction(0))
            )
            time = datetime.fromisoformat(self.instant(local).astimezone(self.zone).isoformat())
        else:
            time = _add_months(time, duration.months) + timedelta(days=duration.days)  # type: ignore[assignment]
        elapsed = timedelta(microseconds=round(duration.seconds * 10**6))
        if time.tzinfo is not None or self.timezone is None or not elapsed:
            return time + elapsed
        later = (self.instant(time) + elapsed).astimezone(self.zone)
        is_repeated_hour = later.utcoffset() != later.replace(fold=1 - later.fold).utcoffset()
        return later.astimezone(UTC) if is_repeated_hour else later.replace(tzinfo=None)


@lru_cache(maxsize=8)
def _system_clock(second: int, timezone: str | None) -> Clock:
    """Read the system clock, cached for each second because finding the local offset is slow."""
    zone = None if timezone is None else _zone(timezone)
    return Clock.read(now=datetime.fromtimestamp(second, UTC).astimezone(zone), timezone=timezone)


def _zone(name: object) -> ZoneInfo:
    try:
        return ZoneInfo(str(name))
    except (KeyError, ValueError, OSError):
        raise WhysoError(f"there is no time zone {name!r}. Give an IANA name, such as Europe/London or UTC") from None


def _add_months(moment: date, months: int) -> date:
    year, month = divmod(moment.year * 12 + moment.month - 1 + months, 12)
    return moment.replace(year, month + 1, min(moment.day, monthrange(year, month + 1)[1])) if months else moment


def scaled(duration: Duration, factor: Fraction) -> Duration:
    """Multiply a duration by a number. A fraction of a day becomes seconds; a fraction of a month is an error."""
    months, days = duration.months * factor, duration.days * factor
    if months.denominator != 1:
        raise BadValue("part of a month has no fixed length. Use whole months, or days")
    return Duration(int(months), int(days), duration.seconds * factor + (days - int(days)) * SECONDS_IN_A_DAY)


def combined(first: Duration, second: Duration) -> Duration:
    return Duration(first.months + second.months, first.days + second.days, first.seconds + second.seconds)


def lengths(first: Duration, second: Duration) -> tuple[Fraction, Fraction]:
    """The two durations in one unit, so that they can be compared or divided."""
    one, other = (each.days * SECONDS_IN_A_DAY + each.seconds for each in (first, second))
    if not (first.months or second.months):
        return one, other
    if one or other:
        raise BadValue("months and years have no fixed length in days. Add them to a date: born + 18 years <= today")
    return Fraction(first.months), Fraction(second.months)
