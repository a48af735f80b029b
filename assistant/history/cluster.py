"""What one fix says about where a device is, and a run of such sightings at one place."""

from dataclasses import dataclass, field

from assistant.geometry import metres, towards
from assistant.places.anchors import radio_key
from assistant.places.locator import NOWHERE, Locator
from assistant.records import Fix

BEST_ACCURACY_M, USUAL_ACCURACY_M = 15.0, 30.0
VAGUE_M = 120.0  # a fix less accurate than this cannot found a stay or move one
REGION_M = 300.0  # the reach of a zone that the source names
ROOM_SETTLES_S = 180  # a room or access point held for less than this is flapping
FLAPS_TO_SHARE_ROOM = 3
ROAM_S = 150  # a new access point of the same network, this soon after the last, is in the same building
POSITIONS_TO_BE_FIRM, FIRM_AFTER_S = 8, 900

_USUAL_VARIANCE = USUAL_ACCURACY_M**2


@dataclass(slots=True)
class Sighting:
    time: int
    offset: int | None
    lat: float | None
    lon: float | None
    accuracy_m: float
    building: int  # NOWHERE unless a name or a list settles it
    name: str | None
    room: str | None
    access_point: str | None  # only if the room is known by nothing else
    network: str | None


def sighting_of(fix: Fix, label: str | None, locator: Locator) -> Sighting:
    time, offset, lat, lon, network = fix.time, fix.offset, fix.lat, fix.lon, fix.network
    access_point, name, room, accuracy = fix.access_point, fix.building, fix.room, fix.accuracy_m or USUAL_ACCURACY_M
    if accuracy < BEST_ACCURACY_M:
        accuracy = BEST_ACCURACY_M if accuracy > 0 else USUAL_ACCURACY_M
    if not name and not access_point:
        return Sighting(time, offset, lat, lon, accuracy, NOWHERE, None, room, None, network)
    if accuracy > VAGUE_M:
        lat = lon = None
    building = NOWHERE
    if listed := locator.listed_room(access_point) if access_point else None:
        name, room = listed[0], room or listed[1]
    if name and (listed or lat is None or lon is None):
        building = locator.by_name(time, name, label, None, None)
    elif name and lat is not None and lon is not None:
        # A phone enters a region at its edge, so a new name waits for a stay to give it a position.
        building = locator.known_name(name)
        position = locator.position(building) if building else None
        if position and (distance := metres(lat, lon, *position)) > REGION_M:
            building = locator.beyond_region(time, name, lat, lon, distance)
            name = name if building else None
    if room or not access_point:
        return Sighting(time, offset, lat, lon, accuracy, building, name, room, None, network)
    room = locator.room_of_access_point(access_point)
    return Sighting(time, offset, lat, lon, accuracy, building, name, room, access_point, network)


@dataclass(slots=True)
class Cluster:
    first: int
    last: int
    start: int  # of the part that is in the current room; a little before `first` if fixes are sparse
    offset: int | None
    estimated: bool = False  # as in `Span`
    lat: float | None = None  # the mean, weighted by accuracy
    lon: float | None = None
    weight: float = 0.0  # in fixes of the usual accuracy
    positions: int = 0
    firm: bool = False  # the mean has settled
    building: int = NOWHERE
    name: str | None = None  # of the zone or region, if the source gives one
    access_point: str | None = None
    network: str | None = None
    room: str | None = None
    next_room: str | None = None
    next_access_point: str | None = None
    next_since: int = 0
    flaps: dict[str, int] = field(default_factory=dict)

    def add(self, sighting: Sighting) -> None:
        self.last, self.building = sighting.time, self.building or sighting.building
        self.network, self.name = sighting.network or self.network, sighting.name or self.name
        if sighting.lat is not None and sighting.lon is not None and not self.firm:
            weight = _USUAL_VARIANCE / (sighting.accuracy_m * sighting.accuracy_m)
            self.weight += weight
            self.positions += 1
            if self.lat is None or self.lon is None:
                self.lat, self.lon = sighting.lat, sighting.lon
            else:
                self.lat, self.lon = towards(self.lat, self.lon, sighting.lat, sighting.lon, weight / self.weight)
                self.firm = self.positions >= POSITIONS_TO_BE_FIRM and sighting.time - self.first >= FIRM_AFTER_S

    def shares_a_building_with(self, sighting: Sighting, locator: Locator) -> bool:
        """For when there are not two positions or two names to compare."""
        near = (
            NOWHERE if sighting.lat is None or sighting.lon is None else locator.known_near(sighting.lat, sighting.lon)
        )
        if near and near == self.building:
            return True
        if sighting.building or not sighting.access_point:
            return False
        if self.access_point and radio_key(sighting.access_point) == radio_key(self.access_point):
            return True
        if self.next_room and sighting.access_point == self.next_access_point:
            return True
        if known := locator.known_access_point(sighting.access_point):
            return known == (self.building or (self.access_point and locator.known_access_point(self.access_point)))
        return bool(self.access_point) and sighting.network == self.network and sighting.time - self.last <= ROAM_S

    def room_change_due(self, time: int) -> bool:
        return self.next_room is not None and time - self.next_since >= ROOM_SETTLES_S

    def change_room(self) -> None:
        self.room, self.access_point, self.start = self.next_room, self.next_access_point, self.next_since
        self.next_room, self.flaps = None, {}

    def notice_room(self, time: int, room: str, access_point: str | None, locator: Locator) -> None:
        if room == self.room:
            if self.next_room and (other := self.next_access_point) and self.building:
                self.flaps[other] = self.flaps.get(other, 0) + 1
                if self.flaps[other] == FLAPS_TO_SHARE_ROOM:
                    locator.share_room(time, other, self.building, room)
            self.next_room = None
        elif room != self.next_room:
            self.next_room, self.next_access_point, self.next_since = room, access_point, time
