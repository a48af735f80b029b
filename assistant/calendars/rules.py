"""Recurrence rules, repaired and measured before anything is asked to expand them."""

import re
from calendar import isleap
from contextlib import suppress
from datetime import MAXYEAR, UTC, date, datetime, time, timedelta, tzinfo
from functools import cached_property
from itertools import islice
from typing import NamedTuple

from dateutil.rrule import rrulestr

from assistant.calendars.limits import MAX_OCCURRENCES_OF_RULE, MAX_POSITIONS, MAX_TIMES_A_DAY

_PARTS = re.compile(r"FREQ|UNTIL|COUNT|INTERVAL|WKST|BY(SECOND|MINUTE|HOUR|DAY|MONTHDAY|YEARDAY|WEEKNO|MONTH|SETPOS)")
_PERIOD_MINUTES = {"MINUTELY": 1, "HOURLY": 60, "DAILY": 1440, "WEEKLY": 10_080, "MONTHLY": 44_640, "YEARLY": 527_040}
_WEEKDAYS = ("MO", "TU", "WE", "TH", "FR", "SA", "SU")
_FRUITLESS_SEARCH = 50_000  # occurrences that can be counted in the time it takes
_SAMPLED_YEARS, _SAMPLED_MOST = 28, 2000  # weekdays and leap years repeat after so many years
_TOO_OFTEN = f"it repeats more than {MAX_OCCURRENCES_OF_RULE:,} times"


class Extent(NamedTuple):
    work: int  # occurrences up to the horizon, or the periods searched for them if those are more
    endless: bool = False  # it goes on past the horizon
    problem: str | None = None  # why it cannot be followed


class Rule:
    """A rule in a form that suits `start`. Raises ValueError, with the reason, if that is plainly impossible."""

    def __init__(self, text: str, start: date, local: tzinfo, horizon: datetime) -> None:
        parts = _parts(text)
        if parts.pop("RSCALE", "GREGORIAN") != "GREGORIAN":
            raise ValueError("it repeats by a calendar other than the Gregorian")
        self._name = f"its rule {text[:80]!r}"
        self._first = start if isinstance(start, datetime) else datetime.combine(start, time())
        self._last = last = horizon if self._first.tzinfo else horizon.replace(tzinfo=None)
        until, count = parts.pop("UNTIL", None), parts.pop("COUNT", "0")
        self._pattern = _written(parts)
        try:
            _check_parts(parts)
            self._period = timedelta(minutes=_PERIOD_MINUTES[parts["FREQ"]] * int(parts.get("INTERVAL", 1)))
            if until:
                parts["UNTIL"] = _until(until, start, local)
                last = min(last, datetime.fromisoformat(parts["UNTIL"]))
            elif int(count) > 0:
                parts["COUNT"] = count
        except (ValueError, KeyError, OverflowError):
            raise ValueError(f"{self._name} cannot be followed") from None
        self.text = _written(parts)
        self._periods = max(0, (last - self._first) // self._period)
        if "COUNT" in parts:
            self._periods = min(self._periods, int(count))
        if self._periods > MAX_OCCURRENCES_OF_RULE:
            raise ValueError(_TOO_OFTEN)

    def least_work(self) -> int:
        """A little under `extent.work`. dateutil takes long over each year, so centuries are judged by a few."""
        if "FREQ=YEARLY" not in self._pattern or "COUNT" in self.text or self._periods < 10 * _SAMPLED_YEARS:
            return self._periods
        with suppress(ValueError, TypeError, IndexError, OverflowError):
            sample = rrulestr(self._pattern, dtstart=datetime.combine(date(MAXYEAR + 1 - _SAMPLED_YEARS, 1, 1), time()))
            work = sum(1 for _ in islice(sample, _SAMPLED_MOST)) * self._periods // (_SAMPLED_YEARS + 1)
            return max(self._periods, min(work, MAX_OCCURRENCES_OF_RULE))
        return self._periods

    @cached_property
    def extent(self) -> Extent:
        try:
            search = self._periods_to_a_fit()
            return (
                Extent(_FRUITLESS_SEARCH, problem=f"{self._name} fits no day")
                if search is None
                else self._count(search)
            )
        except (ValueError, TypeError, IndexError, OverflowError):
            return Extent(0, problem=f"{self._name} cannot be followed")

    def _count(self, search: int) -> Extent:
        work = self._periods
        for count, moment in enumerate(rrulestr(self.text, dtstart=self._first)):
            if moment > self._last:
                return Extent(max(work, count) + search, endless=True)
            work = max(work, count + 1, (moment - self._first) // self._period)
            if work > MAX_OCCURRENCES_OF_RULE:
                return Extent(work, problem=_TOO_OFTEN)
        return Extent(work + search)

    def _periods_to_a_fit(self) -> int | None:
        """dateutil looks for 30 February until the year 9999, so the rule is tried in a like year shortly before."""
        if "BY" not in self._pattern:
            return 0
        kind = _kind_of_year(self._first.year)
        alike = next(year for year in range(9970, 9900, -1) if _kind_of_year(year) == kind)
        first = self._first.replace(year=alike, tzinfo=None)
        return next(((moment - first) // self._period for moment in rrulestr(self._pattern, dtstart=first)), None)


def on_another_day(rule: str, written: date, meant: date) -> str | None:
    """The rule for a start that is a day earlier or later in another zone. None if no rule would give the same."""
    parts = _parts(rule)
    filters = {name for name in parts if name.startswith("BY")}
    if "BYHOUR" in filters:
        return None
    if written == meant or not filters:
        return rule
    days = parts.get("BYDAY", "").split(",")
    if days[0] and _WEEKDAYS[written.weekday()] not in (day[-2:] for day in days):
        return rule  # it does not fit the start as written, so it names the days that are meant already
    if filters != {"BYDAY"} or not {*days, parts.setdefault("WKST", "MO")} <= set(_WEEKDAYS):
        return rule if parts.get("BYMONTHDAY") == str(meant.day) else None
    for name in ("BYDAY", "WKST"):
        moved = (_WEEKDAYS[(_WEEKDAYS.index(day) + (meant - written).days) % 7] for day in parts[name].split(","))
        parts[name] = ",".join(moved)
    return _written(parts)


def _parts(rule: str) -> dict[str, str]:
    pairs = (part.partition("=") for part in rule.upper().replace(" ", "").split(";"))
    return {name: value for name, _, value in pairs if value and not name.startswith("X-")}


def _kind_of_year(year: int) -> tuple[bool, int]:
    return isleap(year), date(year, 1, 1).weekday()


def _written(parts: dict[str, str]) -> str:
    return ";".join(f"{name}={value}" for name, value in parts.items())


def _check_parts(parts: dict[str, str]) -> None:
    filters = {name for name in parts if name.startswith("BY")}
    times_a_day = 1
    for name in filters & {"BYHOUR", "BYMINUTE", "BYSECOND"}:
        times_a_day *= parts[name].count(",") + 1
    # These would have dateutil search second by second, or for ever.
    too_fine = parts["FREQ"] in ("MINUTELY", "HOURLY") and filters - {"BYDAY", "BYHOUR", "BYMINUTE"}
    too_many = times_a_day > MAX_TIMES_A_DAY or parts.get("BYSETPOS", "").count(",") >= MAX_POSITIONS
    if too_fine or too_many or int(parts.get("INTERVAL", 1)) < 1 or not all(map(_PARTS.fullmatch, parts)):
        raise ValueError


def _until(text: str, start: date, local: tzinfo) -> str:
    """UNTIL in the same kind of time as `start`, which exporters often get wrong."""
    until = datetime.fromisoformat(text)
    until = until.replace(year=2400) if until.year > 2400 else until
    if not isinstance(start, datetime):
        if until.tzinfo:
            # The local midnight that starts or ends the last day, written in UTC.
            until += timedelta(hours=13, seconds=1) - timedelta(days=until.second == 59)
        return f"{until:%Y%m%d}"
    if "T" not in text:
        until = datetime.combine(until, time(23, 59, 59))
    if start.tzinfo is None:
        return f"{until.astimezone(local) if until.tzinfo else until:%Y%m%dT%H%M%S}"
    return f"{until.replace(tzinfo=until.tzinfo or start.tzinfo).astimezone(UTC):%Y%m%dT%H%M%SZ}"
