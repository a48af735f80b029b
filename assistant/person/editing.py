"""`person.places` and `person.history`: each part, with the changes to it that reach other parts too."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from datetime import datetime
from typing import TYPE_CHECKING, Protocol

from assistant.history.history import History
from assistant.history.revising import revise, revising
from assistant.history.timeline import Timeline
from assistant.places import corrections
from assistant.places.building import Building, PlaceSummary
from assistant.places.places import Places
from assistant.store.database import transaction
from assistant.store.memo import Memo
from assistant.times import Clock

if TYPE_CHECKING:
    from assistant.maps.found import MapPlace
    from assistant.person.forgetting import Forgetting, Forgotten


MOST_NEARBY = 6


class RefersToPlaces(Protocol):
    def merge_places(self, building: Building, into: Building) -> None: ...


class OwnHistory(History):
    def __init__(
        self, timeline: Timeline, places: Places, memo: Memo, clock: Clock, forgetting: Callable[[], Forgetting]
    ) -> None:
        super().__init__(timeline, places, memo, clock)
        self._forgetting = forgetting

    def forget(self, start: datetime | None = None, end: datetime | None = None) -> Forgotten:
        """Erase [start, end) for good; with neither, everything up to now."""
        return self._forgetting().period(start, end)

    def allow_again(self) -> None:
        with self._forgetting().alone():  # a job that is under way goes by the tombstones
            super().allow_again()


class OwnPlaces(Places):
    """The parts above are given as functions, so that listing places does not load them."""

    def __init__(
        self,
        history: History,
        memo: Memo,
        referring: Callable[[], Iterable[RefersToPlaces]],
        forgetting: Callable[[], Forgetting],
    ) -> None:
        super().__init__(history.timeline.db, memo)
        self._history, self._timeline = history, history.timeline
        self._referring, self._forgetting = referring, forgetting

    def all(self, *, unvisited: bool = False) -> list[PlaceSummary]:
        """Most used first. Listed places that they never went to are left out, unless `unvisited`."""
        return self._history.place_summaries(unvisited=unvisited)

    def nearby(self, building: Building) -> list[tuple[MapPlace, float]]:
        """The venues and addresses on the map that it could be, the likeliest first, with their distances in metres."""
        return self._timeline.map_names.nearby(building)[:MOST_NEARBY]

    def add(self, name: str, lat: float | None = None, lon: float | None = None) -> Building:
        """A place that they have not been to yet."""
        added = []

        def change() -> None:
            added.append(corrections.add(self, self._timeline.lists, name, lat, lon))
            if lat is not None:
                self._timeline.mark_stale(0)

        with revising(self._timeline, change):
            return self.get(added[-1])

    def rename(self, building: Building, name: str) -> Building:
        """With the name of a venue that is there on the map, it takes that venue's type too."""
        with transaction(self.db):
            corrections.rename(self, building := self.get(building.id), name)
            venues = [place for place, _ in self.nearby(building) if place.name == name and place.type != "unknown"]
            if venues and (building.type == "unknown" or (building.from_map and building.name != name)):
                corrections.set_type(self, building, venues[0].type)
            return self.get(building.id)

    def rename_room(self, building: Building, room: str, name: str) -> None:
        """Two rooms that are given one name become one room."""

        def change() -> None:
            if corrections.rename_room(self, self.get(building.id), room, name):
                self._timeline.mark_stale(corrections.first_seen(self, building))

        revise(self._timeline, change)

    def alias(self, building: Building, name: str) -> None:
        with transaction(self.db):
            corrections.alias(self, self.get(building.id), name)

    def set_type(self, building: Building, type: str) -> Building:
        """One of PLACE_TYPES, or a word such as "gym" that stands for one."""
        with transaction(self.db):
            corrections.set_type(self, building, type)
            return self.get(building.id)

    def merge(self, building: Building, into: Building) -> Building:
        referring = self._referring()  # loaded before the lock is taken

        def change() -> None:
            nonlocal building, into
            building, into = self.get(building.id), self.get(into.id)
            self._timeline.mark_stale(corrections.first_seen(self, building))
            corrections.merge(self, building, into)

        with revising(self._timeline, change):
            for part in referring:
                part.merge_places(building, into)
            return self.get(into.id)

    def forget(self, building: Building) -> Forgotten:
        """Erase it and every visit to it for good."""
        return self._forgetting().place(self.get(building.id))
