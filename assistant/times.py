"""The clock, time zones, and times as a person types and reads them."""

import locale
import os
import re
from collections.abc import Callable
from contextlib import suppress
from datetime import UTC, date, datetime, time, timedelta, timezone, tzinfo
from functools import cache, lru_cache
from time import monotonic
from zoneinfo import ZoneInfo, available_timezones

from assistant.errors import AssistantError

Clock = Callable[[], datetime]

HOUR_S, DAY_S = 3600, 86_400
CHECK_IN_LASTS_S = HOUR_S
FOREVER = 2**33 - 1
YEARS = range(1971, 2200)  # that the store takes
EARLIEST, LATEST = (int(datetime(year, 1, 1, tzinfo=UTC).timestamp()) for year in (YEARS.start, YEARS.stop))

_DAYS = {"yesterday": -1, "today": 0, "tomorrow": 1}
_SAME_YEAR_DAYS = 275
_LONGEST_TIME = 100  # characters
_ZONE_NAME = re.compile(r"[A-Z][\w+-]{1,30}(/[A-Z][\w+-]{1,30}){0,2}", re.ASCII)
_OFFSET = r"(?:utc|gmt)?([+-])(0\d|1[0-4]|\d(?!\d))(?::?([0-5]\d))?"  # -240 could be minutes
# dateutil would take these for a day of the month, or a length of time for a time of day.
_UNCLEAR = re.compile(r"\d+([.,]\d+)?|(mon|tue|wed|thu|fri|sat|sun)[a-z]*,? (at )?\d+|.*\d ?(min|hour|sec)[a-z]*\b.*")
_TIME_OF_DAY = {"noon": "12:00", "midday": "12:00", "midnight": "00:00"}
# The locales whose everyday clock has 12 hours, as POSIX and Windows name them.
_TWELVE_HOURS = re.compile(
    r"en_(US|CA|AU|NZ|PH)|[a-z]+_(IN|PK|BD|EG|SA)|English_(United States|Canada|Australia|India)"
)


def system_clock() -> datetime:
    return datetime.now(UTC)


def seconds(moment: datetime) -> int:
    """Unix time, as the store keeps it."""
    if moment.tzinfo is None:
        raise AssistantError(f"The time {moment.isoformat()} has no zone. Give it a tzinfo.")
    return int(moment.timestamp())


def instant(unix_seconds: float, offset_seconds: int = 0) -> datetime:
    return datetime.fromtimestamp(unix_seconds, timezone(timedelta(seconds=offset_seconds)))


def offset_seconds(moment: datetime) -> int:
    return int((moment.utcoffset() or timedelta()).total_seconds())


def midnight(day: date, zone: tzinfo) -> int:
    return int(datetime.combine(day, time(), zone).timestamp())


def days_in(period: tuple[int, int], zone: tzinfo) -> list[date]:
    """The local days that the period touches."""
    first, last = (datetime.fromtimestamp(moment, zone).date() for moment in (period[0], period[1] - 1))
    return [first + timedelta(days) for days in range((last - first).days + 1)]


def days_before(end: int, days: int, zone: tzinfo) -> tuple[int, int]:
    """So many local days, of which the last is cut short at `end`."""
    return midnight(datetime.fromtimestamp(end - 1, zone).date() - timedelta(days - 1), zone), end


def system_zone() -> tzinfo:
    """This computer's zone as it is now; a laptop travels while the service runs."""
    return _system_zone(os.environ.get("TZ"), int(monotonic()))


@lru_cache(maxsize=1)
def _system_zone(variable: str | None, second: int) -> tzinfo:
    """Asking takes half a millisecond, and work on everyone asks for each person."""
    import tzlocal

    try:
        tzlocal.reload_localzone()
        return tzlocal.get_localzone()
    except (KeyError, ValueError, OSError):
        # TZ can hold a rule, such as CET-1CEST, which only the C library reads.
        return timezone(datetime.now().astimezone().utcoffset() or timedelta())


def parse_zone(name: str) -> tzinfo:
    """A zone from an IANA name in any letter case, or from an offset such as +02:00."""
    name = name.strip()
    if match := re.fullmatch(_OFFSET, name, re.IGNORECASE):
        size = timedelta(hours=int(match[2]), minutes=int(match[3] or 0))
        return timezone(-size if match[1] == "-" else size)
    if _ZONE_NAME.fullmatch(name):  # the list of zones is slow to make, and seldom needed
        with suppress(KeyError, ValueError, OSError):
            return ZoneInfo(name)
    if known := _zone_names().get(name.casefold().replace(" ", "_")):
        return ZoneInfo(known)
    raise AssistantError(f"{name!r} is not a time zone. Use a name such as Europe/Berlin, or an offset such as +02:00.")


@cache
def _zone_names() -> dict[str, str]:
    return {name.casefold(): name for name in available_timezones()}


def parse_time(text: str, now: datetime, zone: tzinfo) -> datetime:
    """ISO 8601, or `now`, `14:00`, `2pm`, `tomorrow 9:30`, `friday`, `14 May 2013`. A day alone is its midnight."""
    try:
        moment = datetime.fromisoformat(text.strip())
    except ValueError:
        moment = _parse_words(text, now.astimezone(zone))
    if moment.year not in YEARS:
        raise AssistantError(f"{text!r} is not between the years {YEARS[0]} and {YEARS[-1]}.")
    return moment if moment.tzinfo else moment.replace(tzinfo=zone)


def _parse_words(text: str, now: datetime) -> datetime:
    from dateutil import parser
    from dateutil.relativedelta import relativedelta

    words = " ".join(text.casefold().split())
    if words == "now":
        return now
    words = " ".join(_TIME_OF_DAY.get(word, word) for word in words.split())
    # dateutil reads UTC+2 as two hours west, and knows no zone in lower case.
    words = re.sub(r"\b(?:utc|gmt)$", "+00:00", re.sub(r"\b(?:utc|gmt) ?(?=[+-]\d)", "", words))
    day = datetime.combine(now.date(), time())
    first, _, rest = words.partition(" ")
    if first in _DAYS:
        day, words = day + timedelta(days=_DAYS[first]), rest.removeprefix("at ") or "00:00"
    try:
        if len(words) > _LONGEST_TIME or _UNCLEAR.fullmatch(words):
            raise ValueError(words)
        words = re.sub(r"(?<![\d.:])(\d\d?)\.(\d\d)(?![\d.])", r"\1:\2", words)  # dateutil drops the .30 of 9.30pm
        moment = parser.parse(words, default=day)
        # With no year, 9:00-10:00 is a period and not an offset.
        if offset_seconds(moment) < 0 and not re.search(r"\d{4}\D.*\d:", words):
            raise ValueError(words)
        year_first = re.match(r"\d{4}\D", words)
        if not year_first and moment != parser.parse(words, default=day, dayfirst=True):
            raise AssistantError(f"{text!r} could have the day or the month first. Write it as YYYY-MM-DD.")
        # Around New Year, a date with no year is the one just gone or just coming.
        days_off = (moment.date() - day.date()).days
        if abs(days_off) > _SAME_YEAR_DAYS:
            moment = parser.parse(words, default=day + relativedelta(years=1 if days_off < 0 else -1))
    except (ValueError, ArithmeticError):
        raise AssistantError(f"{text!r} is not a time. Try 14:00, tomorrow 9:30 or 2026-05-14T14:00.") from None
    return moment


def clock_time(moment: datetime, clock: str) -> str:
    """`14:05` or `2:05 pm`, in the moment's own zone."""
    if has_twelve_hours(clock):
        return f"{moment.hour % 12 or 12}:{moment.minute:02} {'am' if moment.hour < 12 else 'pm'}"
    return f"{moment.hour:02}:{moment.minute:02}"


def has_twelve_hours(clock: str) -> bool:
    """`clock` is the setting: "12h", "24h", or "auto" for the locale's."""
    return clock == "12h" or (clock == "auto" and bool(_TWELVE_HOURS.match(_time_locale())))


def _time_locale() -> str:
    named = (os.environ.get(variable) for variable in ("LC_ALL", "LC_TIME", "LANG"))
    return next(filter(None, named), None) or locale.setlocale(locale.LC_CTYPE)


def day_name(day: date, *, year: bool = True) -> str:
    """`Tue 14 May 2013`."""
    return f"{day:%a} {day.day} {day:%b}" + (f" {day.year}" if year else "")


def in_zone(unix_seconds: float, zone: tzinfo) -> datetime:
    """The local time at a fixed offset, so that sums and comparisons with it hold across a daylight-saving change."""
    moment = datetime.fromtimestamp(unix_seconds, zone)
    return moment.replace(tzinfo=timezone(moment.utcoffset() or timedelta()), fold=0)


def offset_at(unix_seconds: int, zone: tzinfo) -> int:
    return offset_seconds(datetime.fromtimestamp(unix_seconds, zone))
