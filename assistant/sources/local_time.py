"""Turns the times of one file into instants, supplying a zone where they have none and saying which."""

from collections.abc import Callable
from datetime import datetime, tzinfo
from functools import cache, cached_property
from typing import Any
from zoneinfo import ZoneInfo

from assistant.sources import timestamps
from assistant.sources.values import NOWHERE, Point
from assistant.times import system_zone
from assistant.zone_map import zone_name

ZONE_DIGITS = 2  # coordinates within about a kilometre share a look-up


def _zone_at(where: Point) -> tzinfo | None:
    lat, lon = where
    name = None if lat is None or lon is None else zone_name(round(lat, ZONE_DIGITS), round(lon, ZONE_DIGITS))
    return ZoneInfo(name) if name else None


class LocalTimes:
    def __init__(
        self,
        zone: tzinfo | None = None,
        note: Callable[[str], None] = lambda text: None,
        states_offsets: Callable[[], bool] = lambda: False,
    ) -> None:
        """`states_offsets` says whether any time in the file has an offset other than zero."""
        self._zone, self._note, self._states_offsets = zone, note, cache(states_offsets)
        self._previous = 0

    def read(self, value: Any, where: Point = NOWHERE) -> tuple[int, int | None]:
        return self.stamp(timestamps.parse(value), where)

    def stamp(self, moment: datetime, where: Point = NOWHERE) -> tuple[int, int | None]:
        """Unix time and offset; the offset is None when the time is only known in UTC."""
        if moment.tzinfo is None:
            moment = self._zoned(moment, self.zone_for(where))
        self._previous, offset = stamped = timestamps.stamp(moment)
        if offset == 0 and moment.tzinfo is timestamps.ZERO_OFFSET and not self._zero_is_local(where):
            return self._previous, None
        return stamped

    def _zero_is_local(self, where: Point) -> bool:
        """pandas and databases write UTC as +00:00. Among other offsets it is a local one, such as London's winter."""
        return where[0] is None and self._zone is None and self._states_offsets()

    def zone_for(self, where: Point) -> tzinfo:
        if self._zone is not None:
            return self._zone
        if zone := _zone_at(where):
            self._note("Times with no zone were read as local time at their coordinates. --tz sets a zone.")
            return zone
        return self._computer_zone

    @cached_property
    def _computer_zone(self) -> tzinfo:
        zone = system_zone()
        self._note(f"Times with no zone were read in this computer's zone, {zone}. --tz sets another.")
        return zone

    def _zoned(self, wall: datetime, zone: tzinfo) -> datetime:
        first, second = wall.replace(tzinfo=zone), wall.replace(tzinfo=zone, fold=1)
        # When clocks go back an hour happens twice. It is the second once the file has passed the first.
        early, late = first.timestamp(), second.timestamp()
        return second if early < late and early < self._previous < late + 3600 else first
