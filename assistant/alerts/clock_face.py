"""Times and days as the person's own clock shows them."""

import locale
import os
import re
from datetime import date, datetime, timedelta, timezone, tzinfo

# The locales whose everyday clock has 12 hours, as POSIX and Windows name them.
_TWELVE_HOURS = re.compile(
    r"en_(US|CA|AU|NZ|PH)|[a-z]+_(IN|PK|BD|EG|SA)|English_(United States|Canada|Australia|India)"
)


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
