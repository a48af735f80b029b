"""One occurrence in a calendar, what the store keeps of its event, and the state of a calendar."""

import json
from collections.abc import Sequence
from dataclasses import dataclass, field
from datetime import datetime, timedelta
from functools import lru_cache
from typing import Literal, NamedTuple

from assistant.places.building import Building

Venue = Literal["place", "online", "hybrid", "unknown"]
ShownAs = Literal["busy", "free", "away"]
LinkedBy = Literal["hand", "name", "coordinates", "history", "map", "geocoder"]


@dataclass(frozen=True)
class Event:
    """An all-day event runs from local midnight to local midnight."""

    key: str  # this occurrence at this start; it survives new UIDs and a second calendar, and a move changes it
    series: str  # shared by the occurrences of one recurring event, and as stable as `key`
    title: str
    start: datetime
    end: datetime
    all_day: bool = False
    location: str = ""  # as written
    place: str = ""  # the venue, street address or room in it, short and tidy
    room_only: bool = False  # it names a meeting room, desk or floor, and nowhere to travel to
    venue: Venue = "unknown"
    building: Building | None = None
    room: str | None = None
    lat: float | None = None  # its own coordinates, or those of its location on the map; perhaps at no building
    lon: float | None = None
    approximate: bool = False  # the map has only its street or its postcode
    link: str | None = None
    tentative: bool = False
    public: bool = False  # a listing from a public feed, not a commitment
    alarms: tuple[datetime, ...] = ()
    travel: timedelta | None = None  # the travel time that the calendar itself gives
    other_locations: tuple[str, ...] = ()  # where its copies in other calendars or halls say it is, if not `building`
    linked_by: LinkedBy | None = None
    shown_as: ShownAs = "busy"
    calendars: frozenset[int] = field(default=frozenset(), compare=False)  # the ids of those that hold it
    info: bool = False  # from a calendar that is for information only; `public` is then true too

    @property
    def known_building(self) -> Building | None:
        """Its building, unless the event's own words say more than that one's made-up name."""
        return None if self.building and self.building.is_nameless and self.place else self.building


class Suggestion(NamedTuple):
    """A link for the person to confirm."""

    location: str
    events: int  # in the coming eight weeks
    building: Building
    times_there: int  # during earlier events; 0 where only the name is alike


class Details(NamedTuple):
    """What the occurrences of one event have in common."""

    title: str
    identity: str  # a digest of the title: with the start, it tells copies of one event
    series: str
    clue: str  # shared by events that are taken to be in one place: the place as written, or else the series
    all_day: bool
    floating: bool  # by the clock on the wall, wherever the person is
    location: str
    place: str
    online: bool
    link: str | None
    lat: float | None
    lon: float | None
    tentative: bool
    declined_by: Sequence[str]  # addresses
    unsure_for: Sequence[str]
    alarms_s: Sequence[int]  # from the start
    travel_s: int | None
    shown_as: ShownAs = "busy"
    booked: bool = False  # the invitation lists `place` as a room

    def to_json(self) -> str:
        return json.dumps(self._asdict(), separators=(",", ":"))


@lru_cache(maxsize=4096)
def details_from_json(text: str) -> Details:
    return Details(**json.loads(text))


@dataclass(frozen=True)
class CalendarStatus:
    id: int
    name: str  # never a secret URL
    source: str  # a path, or only the host of a URL
    public: bool
    events: int  # a recurring event counts once
    refreshed: datetime  # when the copy in use was last known to be current
    error: str | None  # why the latest refresh failed
    skipped: tuple[str, ...]  # each event or file that could not be read, and why
    notes: tuple[str, ...]  # what had to be assumed
    info: bool = False  # for information only
    login: str | None = None  # at a CalDAV server


class Removal(NamedTuple):
    """Of a calendar, for the parts that keep something of its events."""

    id: int
    titles: set[str]  # of the timed events that no other calendar has
    series_left: set[str]  # in the other calendars
