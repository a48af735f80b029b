"""Deciding which building an event is in: by what it says, and failing that by where the person went.

Nothing is stored but the links a person makes by hand, so links follow later imports, renames and merges.
"""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Sequence
from datetime import datetime
from functools import cached_property

from assistant.calendars.event import Details
from assistant.calendars.finding import Finder
from assistant.calendars.learning import JUDGED_OVER, gone_to, sat_in
from assistant.calendars.matching import Link, Matcher, is_beside, is_far, spot_of
from assistant.calendars.presence import Presence, Visit
from assistant.calendars.timetable import Entry, Timetable, is_commitment
from assistant.history.history import History
from assistant.history.spans import StayRow
from assistant.places.building import Building
from assistant.places.places import Places
from assistant.times import CHECK_IN_LASTS_S, DAY_S, HOUR_S, seconds

REMEMBERED = 6 * JUDGED_OVER  # occurrences, so that a link outlasts a long absence
RECENT_STAYS = 1000  # as many as a forecast reads, so that they are read once
OTHER_ROOMS_DAYS = 56
AT_THE_DESK_S = 2 * HOUR_S  # in an office around an event, beyond which they were there anyway


class Linker:
    """Links as known at one moment. It remembers what it reads, so make one for each question."""

    def __init__(self, places: Places, history: History, timetable: Timetable, finder: Finder, at: datetime) -> None:
        self._history, self._timetable, self._at = history, timetable, at
        self._matcher = Matcher(places, finder, at)
        self.as_written, self.known = self._matcher.match, self._matcher.known
        self._learned: dict[tuple[str, frozenset[int], bool], Building | None] = {}

    def link(self, entry: Entry) -> Link:
        links = [self.as_written(details) for details in entry.copies]
        first = next((link for link in links if link.building), links[0])
        choices = frozenset(link.building.id for link in links if link.building).union(
            *(link.choices for link in links)
        )
        details = next((details for details in entry.copies if details.place), entry.copies[0])
        if found := next((link for link in links if link.found and len(choices) == bool(link.building)), None):
            return self._on_the_map(entry, entry.copies[links.index(found)], found)
        if first.building and len(choices) == 1:
            # A name and an address may mean another branch, and then their own trips show it.
            is_open = first.by == "name" and details.lat is None and spot_of(details).addressed and is_commitment(entry)
            if is_open and (building := self.learned(details)) and building != first.building:
                return Link(building, first.room, "history")
            rooms = dict.fromkeys(link.room for link in links if link.building and link.room)
            return first._replace(room=" or ".join(rooms) or None)
        # Without a place, a link to a call says where it is; and coordinates far from any building are somewhere new.
        says_where = not details.place and (details.online or details.lat is not None)
        if is_commitment(entry) and not says_where:
            building = self.learned(details, choices) or (None if choices else self._like_other_rooms(entry, details))
            if building:
                room = next((link.room for link in links if link.building == building), None if choices else first.room)
                return Link(building, room, "history")
        return Link(room=None if choices else first.room)

    def _on_the_map(self, entry: Entry, details: Details, link: Link) -> Link:
        """Where they went for it before overrules a guess from a name or a postcode, but not a street address."""
        assert link.found
        is_address = link.found.place.precision == "address"
        if not is_commitment(entry) or (link.building and is_address):
            return link
        building = self.learned(details)
        if building is None or building == link.building:
            return link
        return (
            link if is_address and not is_beside(building, link.found.place) else Link(building, link.room, "history")
        )

    def learned(self, details: Details, choices: frozenset[int] = frozenset()) -> Building | None:
        """Where they were for earlier events at this location or, if it has none, for this series."""
        key = (details.clue, choices, details.booked)
        if key not in self._learned:
            id = self._learn(details, choices, JUDGED_OVER)
            building = self.known(id) if id else None
            self._learned[key] = building if building and not is_far(building, details) else None
        return self._learned[key]

    def likeliest(self, details: Details) -> tuple[Building, int] | None:
        """A guess that is too weak to act on, and during how many earlier events they were there."""
        named = self._matcher.mentioned(details)
        away = [visit for _, visit in self._visits(details, JUDGED_OVER) if not self.is_home(visit.building)]
        # Sitting at the office says little about a street address.
        there = Counter(visit.building for visit in away if visit.on_purpose or not spot_of(details).addressed)
        ids = [id for id, times in there.most_common(1) if 2 * times > len(away)]
        for id in ids or (named if len(named) == 1 and not spot_of(details).beyond else ()):
            if (building := self.known(id)) and not self.is_home(id) and not is_far(building, details):
                return building, there[id]
        return None

    def is_home(self, id: int) -> bool:
        kind = building.type if (building := self.known(id)) else "unknown"
        return kind == "residence" or (kind == "unknown" and self._past.sleeps_in(id))

    def holds_until(self) -> int:
        """The links that it has given would be the same at any moment before this, unless more is stored."""
        at = seconds(self._at)
        over = [self._going_on.end + CHECK_IN_LASTS_S] if self._going_on else []
        return min(self._history.timeline.next_change(at), self._timetable.next_end(at), *over)

    def grounds(self) -> object:
        """All that links rest on. While it is equal they are the same, as they are through the fixes of one stay."""
        timetable = self._timetable
        calendars = (timetable.stamp, timetable.zone, timetable.next_end(seconds(self._at)))
        return calendars, self._matcher.grounds(), self._finished, self._going_on and self._going_on.start

    @cached_property
    def presence(self) -> Presence:
        return Presence(self._stays, seconds(self._at))

    @cached_property
    def _stays(self) -> Sequence[StayRow]:
        return self._history.timeline.latest(seconds(self._at), RECENT_STAYS)

    @cached_property
    def _going_on(self) -> StayRow | None:
        return next((stay for stay in self._stays[-1:] if seconds(self._at) < stay.end + CHECK_IN_LASTS_S), None)

    @property
    def _finished(self) -> Sequence[StayRow]:
        """Only these teach. Until they leave, a morning at the desk looks like a visit for the meeting just ended."""
        return self._stays[:-1] if self._going_on else self._stays

    @cached_property
    def _past(self) -> Presence:
        return Presence(self._finished, self._going_on.start if self._going_on else seconds(self._at))

    def _earlier(self, details: Details, most: int) -> list[Entry]:
        return self._timetable.earlier("clue", details.clue, seconds(self._at), most)

    def _visits(self, details: Details, most: int) -> list[tuple[Entry, Visit]]:
        earlier = self._earlier(details, most)
        return [(entry, visit) for entry in earlier if (visit := self._past.visit_during(entry.start, entry.end))]

    def _learn(self, details: Details, choices: frozenset[int], most: int) -> int | None:
        if not (seen := self._visits(details, most)) and len(self._earlier(details, most)) < most:
            return None
        named = self._matcher.mentioned(details)

        def needed(id: int) -> int:
            if choices:
                return 2
            # A place that already has another name needs more: it may be where they go instead.
            building = self.known(id)
            return 1 if id in named else 3 if not details.place or (building and building.named) else 2

        if choices:
            visits = [visit for _, visit in seen if visit.on_purpose and visit.building in choices]
        else:
            visits = [Visit(visit.building, self._went_for(entry, visit, details)) for entry, visit in seen]
        found = gone_to(visits, needed, may_move=not details.place)
        if spot_of(details).room_only and not choices:
            found = (
                sat_in([visit.building for visit in visits if not self.is_home(visit.building)], self.known) or found
            )
        if not found and details.place and most < REMEMBERED and len(self._earlier(details, most)) == most:
            return self._learn(details, choices, REMEMBERED)
        return found

    def _went_for(self, entry: Entry, visit: Visit, details: Details) -> bool:
        if not visit.on_purpose or self.is_home(visit.building):
            return False
        if details.place:
            return True
        # Someone who arrives just before the stand-up, or leaves their desk for lunch, came for the working day.
        is_office = (building := self.known(visit.building)) and building.type == "office"
        return self._past.time_around(visit.building, entry.start, entry.end) <= AT_THE_DESK_S * (1 if is_office else 2)

    def _like_other_rooms(self, entry: Entry, details: Details) -> Building | None:
        """A room that they have not been in yet is where that calendar's other rooms are, in their usual hours."""
        if not spot_of(details).room_only or details.lat is not None:
            return None
        site = _site_of(details)
        others = [id for other, calendars, id in self._rooms_used if other == site and calendars & entry.calendars]
        if not (id := sat_in(others, self.known, fewest=3)):
            return None
        weekday = datetime.fromtimestamp(entry.start, self._timetable.zone).weekday()
        skip = max(entry.start - seconds(self._at), 0) // DAY_S
        like_days = (back for back in range(skip + 1, skip + 29) if ((weekday - back) % 7 < 5) == (weekday < 5))
        usual = any(self._past.attended(id, entry.start - n * DAY_S, entry.end - n * DAY_S) for n in like_days)
        return self.known(id) if usual else None

    @cached_property
    def _rooms_used(self) -> list[tuple[str, set[int], int]]:
        """The site code, the calendars and the building of each recent meeting in a room, when not at home."""
        return [
            (_site_of(entry.copies[0]), entry.calendars, visit.building)
            for entry in self._timetable.lately(seconds(self._at), OTHER_ROOMS_DAYS)
            if spot_of(entry.copies[0]).room_only
            and (visit := self._past.visit_during(entry.start, entry.end))
            and not self.is_home(visit.building)
        ]


def _site_of(details: Details) -> str:
    """`LON` for "LON-4.02 Ada", and empty for a room with only a name."""
    code = re.match(r"[^\W\d]+(?=[-_](?:\d|[A-Z]{2}))|[A-Z]{2,5}(?=[-_ \d])", spot_of(details).room or "")
    return code[0] if code else ""
