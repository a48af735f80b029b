"""Which building an event's own words and coordinates point to."""

from __future__ import annotations

import re
from bisect import bisect_left
from collections.abc import Iterable
from dataclasses import replace
from datetime import datetime
from functools import cached_property, lru_cache
from math import isnan
from typing import NamedTuple

from assistant.calendars.event import Details, LinkedBy
from assistant.calendars.finding import Finder, Finding
from assistant.calendars.location import Spot, read_spot, without_tags
from assistant.calendars.names import Match, NameIndex, best_matches, key_of
from assistant.calendars.towns import towns_called
from assistant.geometry import METRES_PER_DEGREE, metres
from assistant.maps.found import ONE_PLACE_M, MapPlace
from assistant.places.building import Building
from assistant.places.places import Places
from assistant.times import seconds
from global_model.place_types import PLACE_TYPES

SAME_BUILDING_M = 80
SAME_DOOR_M, SAME_HOME_M = 35, 20  # from an address on the map
NAMESAKE_M = 1000  # coordinates this far from a building of the right name mean another of that name
BRANCH_M = 3000  # beyond the edge of the district that a branch is named after
POSTAL_TOWN_M = 12_000  # beyond the edge of the town in an address


class Link(NamedTuple):
    building: Building | None = None
    room: str | None = None
    by: LinkedBy | None = None
    choices: frozenset[int] = frozenset()  # the buildings it could be, where the text names several
    said: str | None = None  # the key of the link that was made by hand
    found: Finding | None = None  # where its location is on the map

    @property
    def is_exact(self) -> bool:
        return bool(self.building or (self.found and self.found.place.is_exact))


@lru_cache(maxsize=16)
def _index_of(names: tuple[tuple[str, int], ...]) -> NameIndex:
    return NameIndex(names)


def spot_of(details: Details) -> Spot:
    return read_spot(details.place, details.booked)


class Matcher:
    """As known at one moment. It remembers what it reads, so make one for each question."""

    def __init__(self, places: Places, finder: Finder, at: datetime) -> None:
        self._places, self._finder, self._at = places, finder, at
        self._written: dict[tuple[object, ...], Link] = {}
        self._known: dict[int, Building | None] = {}

    def match(self, details: Details) -> Link:
        """The first way that gives an answer decides."""
        key = (
            details.location or details.title,
            details.place or details.title,
            details.lat,
            details.lon,
            details.booked,
            details.online,
        )
        if key not in self._written:
            self._written[key] = self._by_hand(details) or self._by_words(details) or self._by_coordinates(details)
        return self._written[key]

    def known(self, id: int) -> Building | None:
        """The building, with no type or position from a later record; None if it was not known yet."""
        if id not in self._known:
            self._known[id], places = None, self._places
            if (building := self._buildings.get(id)) and places.known_by(building, self._at):
                kind, *point = places.facts([id], seconds(self._at))[id]
                lat, lon = (None if value is None or isnan(value) else value for value in point)
                self._known[id] = replace(building, type=PLACE_TYPES[kind], lat=lat, lon=lon)
        return self._known[id]

    def grounds(self) -> object:
        """All that matches rest on."""
        hand_links = self._places.db.execute("SELECT * FROM location_links").fetchall()
        return self._places.state(self._at), hand_links, self._finder.grounds()

    def mentioned(self, details: Details) -> set[int]:
        """The buildings whose names are in its location, which may well be chance."""
        return {match.building for match in self._names.mentions(details.place)}

    @cached_property
    def _directory(self) -> list[tuple[Building, tuple[str, ...]]]:
        return self._places.directory()

    @cached_property
    def _buildings(self) -> dict[int, Building]:
        return {building.id: building for building, _ in self._directory}

    @cached_property
    def _hand_links(self) -> dict[str, tuple[str, int, str | None]]:
        rows = self._places.db.execute("SELECT key, text, building, room FROM location_links ORDER BY key")
        return {key: (text, building, room) for key, text, building, room in rows if building in self._buildings}

    @cached_property
    def _names(self) -> NameIndex:
        """Without names from the map, which knows their namesakes too."""
        names = ((each.id, aliases if each.from_map else (each.name, *aliases)) for each, aliases in self._directory)
        return _index_of(tuple((name, id) for id, called in names for name in called))

    @cached_property
    def _located(self) -> list[tuple[float, float, int]]:
        """From south to north."""
        buildings = self._buildings.values()
        return sorted(
            (each.lat, each.lon, each.id) for each in buildings if each.lat is not None and each.lon is not None
        )

    def _by_hand(self, details: Details) -> Link | None:
        if not self._hand_links:
            return None
        spot, keys = spot_of(details), list(self._hand_links)
        whole = (details.location, details.place or details.title, without_tags(details.place))
        key, room = next((key for key in map(key_of, whole) if key in self._hand_links), None), spot.short_room
        if key is None:
            # Linking "MW" also places "MW 1801". This index holds the links' positions in place of buildings.
            index = _index_of(tuple((text, number) for number, (text, _, _) in enumerate(self._hand_links.values())))
            found = [
                match
                for match in self._names_in(details, index) or (index.mentions(details.place) if spot.room_only else ())
                if not _is_elsewhere(self._buildings[self._hand_links[keys[match.building]][1]], details)
            ]
            if len({self._hand_links[keys[match.building]][1] for match in found}) != 1:
                return None
            key = keys[found[0].building]
            if not (spot.room_only and found[0].span[0]):  # else what was linked is part of the room's own name
                room = " or ".join(dict.fromkeys(match.room for match in found if match.room)) or room
        _, building, own_room = self._hand_links[key]
        return Link(self.known(building) or self._buildings[building], own_room or room, "hand", said=key)

    def _by_words(self, details: Details) -> Link | None:
        """One of their own names comes first, unless the address beside it is that of another branch."""
        named = self._by_name(details)
        if named and not spot_of(details).addressed:
            return named
        found = self._finder.find(details)
        if found is None or (named and found.place.precision != "address"):
            return named
        if named and (own := named.building) and is_beside(own, found.place):
            return named._replace(found=found)
        near = (id for _, _, id in self._located if is_beside(self._buildings[id], found.place))
        building = building_at(found.place, filter(None, map(self.known, near))) if found.place.is_exact else None
        return Link(building, spot_of(details).short_room, found.by, found=found)

    def _by_name(self, details: Details) -> Link | None:
        matches = best_matches(
            match
            for match in self._names_in(details, self._names) or self._branches(details)
            if (building := self.known(match.building)) and not _is_elsewhere(building, details)
        )
        choices = frozenset(match.building for match in matches)
        if len(choices) == 1:
            rooms = dict.fromkeys(match.room for match in matches if match.room)
            return Link(self.known(matches[0].building), " or ".join(rooms) or spot_of(details).short_room, "name")
        if choices and (near := self._by_coordinates(details)).building:
            return near
        return Link(choices=choices) if choices else None

    def _names_in(self, details: Details, index: NameIndex) -> list[Match]:
        spot = spot_of(details)
        text = without_tags(details.place) if spot.bookable else details.place
        # A meeting room called "Library (6)" is not the library.
        return [
            m for m in best_matches(index.matches(text)) if not (spot.bookable and text[slice(*m.span)] == spot.room)
        ]

    def _branches(self, details: Details) -> list[Match]:
        """A name with the district that the building is in, as in "PureGym Walthamstow"."""
        venue, found = spot_of(details).venue or "", []
        for match in self._names.mentions(venue):
            before, after = venue[: match.span[0]].strip(), venue[match.span[1] :].strip()
            building = self.known(match.building)
            if building and match.whole and building.type != "residence" and not (before and after):
                towns = towns_called(re.sub(r"^(?:in|at|de) ", "", before or after))
                lat, lon = building.lat, building.lon
                if any(lat is None or lon is None or town.reaches(lat, lon, BRANCH_M) for town in towns):
                    found.append(match)
        return found

    def _by_coordinates(self, details: Details) -> Link:
        room = spot_of(details).short_room
        if details.lat is None or details.lon is None:
            return Link(room=room)
        reach = 2 * SAME_BUILDING_M / METRES_PER_DEGREE
        first, last = (bisect_left(self._located, (details.lat + north,)) for north in (-reach, reach))
        apart = sorted((metres(details.lat, details.lon, lat, lon), id) for lat, lon, id in self._located[first:last])
        close = [
            (distance, id) for distance, id in apart if distance < 2 * SAME_BUILDING_M and _is_located(self.known(id))
        ]
        if close and close[0][0] <= SAME_BUILDING_M and (len(close) == 1 or close[1][0] > 1.5 * close[0][0]):
            return Link(self.known(close[0][1]), room, "coordinates")
        return Link(room=room)


def building_at(place: MapPlace, buildings: Iterable[Building]) -> Building | None:
    """Doors are close together, so it has to be very near, or else have the venue's name."""

    def reach_m(building: Building) -> float:
        if place.name and key_of(building.name) == key_of(place.name):
            return ONE_PLACE_M
        return SAME_HOME_M if building.type == "residence" else SAME_DOOR_M

    close = [each for each in buildings if each.lat is not None and _metres_to(place, each) <= reach_m(each)]
    return min(close, key=lambda each: _metres_to(place, each) / reach_m(each), default=None)


def _metres_to(place: MapPlace, building: Building) -> float:
    """0 for a building with no position, which could be anywhere."""
    return (
        0 if building.lat is None or building.lon is None else metres(place.lat, place.lon, building.lat, building.lon)
    )


def is_beside(building: Building, place: MapPlace) -> bool:
    return _metres_to(place, building) <= ONE_PLACE_M


def is_far(building: Building, details: Details) -> bool:
    """By the event's coordinates."""
    if details.lat is None or details.lon is None or building.lat is None or building.lon is None:
        return False
    return metres(building.lat, building.lon, details.lat, details.lon) > NAMESAKE_M


def _is_elsewhere(building: Building, details: Details) -> bool:
    """By the event's coordinates or, if it has none, by the town in its address."""
    if details.lat is not None or building.lat is None or building.lon is None:
        return is_far(building, details)
    # What follows the town is a county or a country, and some of those share a name with a town far away.
    towns = [
        town
        for part in spot_of(details).beyond[:2]
        if not re.fullmatch("[A-Z]{,3}", part)
        for town in towns_called(part)
    ]
    return bool(towns) and not any(town.reaches(building.lat, building.lon, POSTAL_TOWN_M) for town in towns)


def _is_located(building: Building | None) -> bool:
    return building is not None and building.lat is not None
