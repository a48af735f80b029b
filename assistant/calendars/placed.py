"""Stored occurrences with their places: as events for people and alerts, and as plans for the networks."""

from __future__ import annotations

from datetime import datetime, timedelta, tzinfo
from typing import TYPE_CHECKING

from assistant.calendars.event import Event, Venue
from assistant.calendars.location import read_spot, without_tags
from assistant.calendars.timetable import Entry, is_commitment
from assistant.times import instant, offset_seconds

if TYPE_CHECKING:
    from assistant.calendars.linker import Linker
    from assistant.calendars.matching import Link
    from global_model.trajectory import Plans


def plans_of(entries: list[Entry], linker: Linker) -> Plans:
    from global_model.place_types import TYPE_INDEX
    from global_model.trajectory import Plans

    rows = []
    for entry in filter(is_commitment, entries):
        # A meeting that has a call as well as a room does not bring anyone to the office.
        if any(copy.online and read_spot(copy.place, copy.booked).room_only for copy in entry.copies):
            continue
        if (building := linker.link(entry).building) and linker.known(building.id):
            place = (building.id, TYPE_INDEX[building.type], building.lat, building.lon)
            # 48 bits pass through a float unchanged.
            rows.append((entry.start, entry.end, *place, int(entry.copies[0].series[:12], 16)))
    return Plans.from_rows(rows)


def event_of(entry: Entry, link: Link, linker: Linker, zone: tzinfo) -> Event:
    def local(moment: int) -> datetime:
        # A fixed offset makes arithmetic on these times exact across daylight saving.
        return instant(moment, offset_seconds(datetime.fromtimestamp(moment, zone)))

    copies, first = entry.copies, entry.copies[0]
    locations = {copy.clue: copy.location for copy in reversed(copies) if copy.place}
    found = link.found and link.found.place
    located = next((copy for copy in copies if copy.lat is not None), found or first)
    elsewhere = {
        copy.clue: without_tags(copy.place)
        for copy in copies
        if copy.place and linker.as_written(copy).building != link.building
    }
    online, somewhere = any(copy.online for copy in copies), link.building or located.lat is not None
    venue: Venue = "place" if somewhere else "unknown"
    if online:
        venue = "hybrid" if somewhere or locations else "online"
    spots = [read_spot(copy.place, copy.booked) for copy in copies if copy.place]
    travel_s = next((copy.travel_s for copy in copies if copy.travel_s), None)
    return Event(
        key=f"{first.identity}-{entry.start}{'-day' * first.all_day}",
        series=first.series,
        title=first.title,
        start=local(entry.start),
        end=local(entry.end),
        all_day=first.all_day,
        location=" or ".join(reversed(locations.values())) or max(copy.location for copy in copies),
        place=" or ".join(dict.fromkeys(spot.label for spot in spots)),
        room_only=bool(spots) and all(spot.room_only and (spot.bookable or located.lat is None) for spot in spots),
        venue=venue,
        building=link.building,
        room=link.room,
        lat=located.lat,
        lon=located.lon,
        approximate=bool(found and located is found and not found.is_exact),
        link=next((copy.link for copy in copies if copy.link), None),
        tentative=entry.tentative,
        public=entry.public,
        alarms=tuple(local(entry.start + lead) for lead in sorted({lead for copy in copies for lead in copy.alarms_s})),
        travel=timedelta(seconds=travel_s) if travel_s else None,
        other_locations=tuple(elsewhere.values()) if len(locations) > 1 and link.building else (),
        linked_by=link.by,
        shown_as=entry.shown_as,
        calendars=frozenset(entry.calendars),
        info=entry.info,
    )
