"""The zone that a TZID means in one file.

icalendar's own lookup remembers custom zones from file to file, so it is never asked.
"""

import re
from datetime import UTC, date, datetime, tzinfo
from functools import cache, lru_cache
from typing import cast
from zoneinfo import ZoneInfo, available_timezones

from icalendar import Timezone
from icalendar.timezone.windows_to_olson import WINDOWS_TO_OLSON

from assistant.calendars.ics import zone_key
from assistant.calendars.limits import MAX_ZONE_CHANGES, MAX_ZONES
from assistant.calendars.rules import Rule
from assistant.errors import AssistantError
from assistant.times import parse_zone

# As Outlook shows them: "(UTC-05:00) Eastern Time (US & Canada)".
_LABEL = re.compile(r"\((?:UTC|GMT) ?([+-]\d\d?[:.]\d\d)?\)(.*)", re.IGNORECASE)
_RULE = re.compile(r"^RRULE[^:\n]*:(.*)", re.IGNORECASE | re.MULTILINE)
_START = re.compile(r"^DTSTART[^:\n]*:(\d{8})", re.IGNORECASE | re.MULTILINE)
_LAST_CHANGE = datetime(2200, 1, 1, tzinfo=UTC)
# The offsets are all that is needed, and exporters break the rest.
_UNUSED = re.compile(r"\n(?!BEGIN|END|TZOFFSET|DTSTART|RRULE|RDATE).*|(?<![ \t])[ \t]+(?=\n)", re.IGNORECASE)


@lru_cache(maxsize=256)
def zone_of(tzid: str, definition: str | None) -> tzinfo | None:
    """A standard name wins over the file's own definition, which is often for one year only; a guess comes last."""
    # "EST" is a standard name too, but of a zone without the daylight saving that its file may define.
    if not re.search("[/ ]", tzid):
        return _defined(definition) or _standard(tzid) or _guessed(tzid)
    return _standard(tzid) or _defined(definition) or _guessed(tzid)


def standard_name(zone: tzinfo | None) -> str | None:
    """None for an offset, and for a computer's own zone where that is a file with no name."""
    key = getattr(zone, "key", None)
    return key if key and _standard(key) else None


@cache
def _names() -> dict[str, str]:
    iana = {name: name for name in available_timezones() - {"localtime"}}
    return {zone_key(name): zone for name, zone in (iana | WINDOWS_TO_OLSON).items()}


def _standard(tzid: str) -> tzinfo | None:
    # Some programs put their own name in front: /mozilla.org/20070129_1/Europe/Berlin.
    parts = zone_key(tzid).split("/")[-4:]
    for first in range(len(parts)):
        if name := _names().get("/".join(parts[first:])):
            return ZoneInfo(name)
    return None


@lru_cache(maxsize=MAX_ZONES)
def _defined(definition: str | None) -> tzinfo | None:
    if not definition:
        return None
    # Outlook's rules begin in 1601, and dateutil goes through them from the first for each time that it is asked.
    definition = re.sub(r"(?<=\nDTSTART:)160[01]", "1968", definition)
    try:
        _check_changes(definition)
        # icalendar keeps every zone that it parses, by its id, so they all get the same one.
        text = f"BEGIN:VTIMEZONE\nTZID:defined{_UNUSED.sub('', definition)}\nEND:VTIMEZONE\n"
        return cast(Timezone, Timezone.from_ical(text)).to_tz(lookup_tzid=False)
    except (ValueError, KeyError, TypeError, AttributeError, AssertionError, OverflowError):
        return None


def _check_changes(definition: str) -> None:
    changes = 0
    for observance in re.split(r"\nBEGIN:", definition, flags=re.IGNORECASE):
        for text in _RULE.findall(observance):
            starts = [date.fromisoformat(day) for day in _START.findall(observance)]
            rule = Rule(text, min(starts), UTC, _LAST_CHANGE)
            changes += rule.extent.work + 1
            if "FREQ=YEARLY" not in rule.text or rule.extent.problem or changes > MAX_ZONE_CHANGES:
                raise ValueError("the clocks change too often")


def _guessed(tzid: str) -> tzinfo | None:
    label = _LABEL.match(tzid)
    try:
        if not label:
            return _standard(tzid.rstrip("0123456789 ")) if " " in tzid else parse_zone(tzid)
        offset = parse_zone((label[1] or "+00:00").replace(".", ":")).utcoffset(None)
    except AssistantError:
        return None
    places = [place.strip().casefold() for place in re.split(r"[,;:(/]", label[2])]
    zones = [_standard(place.removesuffix(" time") + " standard time") for place in places]
    cities = tuple(f"/{place.replace(' ', '_')}" for place in places)
    zones += map(ZoneInfo, sorted(zone for name, zone in _names().items() if name.endswith(cities)))
    for zone in filter(None, zones):
        if offset in {datetime(2024, month, 1, tzinfo=zone).utcoffset() for month in (1, 7)}:
            return zone
    return None
