"""Which building and room a record means, decided from that record and earlier ones alone."""

import sqlite3
import zlib
from collections.abc import Callable, Iterator

from assistant.geometry import metres
from assistant.places.anchors import (
    ACCESS_POINT,
    APART_M,
    BRANCH,
    DETAIL,
    LISTED,
    MOVE,
    NAME,
    ROLE_KEYS,
    ROOM,
    SOURCE_ID,
    SPOT,
    Anchor,
    anchors_near,
    anchors_of,
    branch_key,
    branches_of,
    describe_buildings,
    find_anchor,
    first_near,
    is_corrected,
    is_elsewhere,
    name_key,
    new_building,
    radio_key,
    save_anchor,
    zone_at,
)
from assistant.places.vicinity import Vicinity

BUILDING_RADIUS_M = 45.0
NAMESAKE_RADIUS_M = 300.0  # two places with one name are one building within this, and branches of a chain beyond it
NOWHERE = 0

_CODE_LETTERS = "23456789ABCDEFGHJKMNPQRSTUVWXYZ"

ListedRooms = Callable[[str], tuple[str, str | None] | None]


class Locator:
    """Follows the records from `since` on. Anchors born after that stay hidden until a record shows them again.

    That is what lets a replay, which must not write, reach the same answers as the rebuild that stored them.
    """

    def __init__(self, conn: sqlite3.Connection, since: int, listed_rooms: ListedRooms, *, write: bool) -> None:
        self._conn, self._since, self._write = conn, since, write
        self.listed_room = listed_rooms
        self._live: dict[str, Anchor] = {}
        self._branches: dict[str, list[Anchor]] = {}
        self._moves: dict[str, list[Anchor]] = {}
        self._rooms: dict[tuple[int, str], int] = {}
        self._changed: set[int] = set()
        self.vicinity = Vicinity(conn, since, self._is_live, write=write)

    def by_name(self, time: int, name: str, label: str | None, lat: float | None, lon: float | None) -> int:
        key = NAME + name_key(name)
        anchor = self._named(name) or self._bear(
            Anchor(key, NOWHERE, time, name, label, lat, lon),
            lambda: self._called(name) or self._unclaimed_near(lat, lon, NAME, name),
        )
        return self._complete(anchor, time, label, lat, lon)

    def by_name_and_position(self, time: int, name: str, label: str | None, lat: float, lon: float) -> int:
        """One name at spots far apart is several buildings. The name alone means the first, unless it moves."""
        key = name_key(name)
        if key not in self._branches:
            self._branches[key] = list(filter(self._is_live, branches_of(self._conn, name)))
        branch = first_near(self._branches[key], lat, lon)
        if branch is None:
            new = Anchor(branch_key(name, lat, lon), NOWHERE, time, name, label, lat, lon)
            branch = self._bear(new, lambda: self._building_for_branch(name, lat, lon))
            self._branches[key].append(branch)
            if not self._get(NAME + key):
                self._bear(Anchor(NAME + key, branch.building, time, name))
        if key in ROLE_KEYS and self.known_name(name) != branch.building:
            move = Anchor(f"{MOVE}{key}\n{time}", branch.building, time, lat=branch.lat, lon=branch.lon)
            self._moves[key].append(self._bear(move))
        return self._complete(branch, time, label, None, None)

    def beyond_region(self, time: int, name: str, lat: float, lon: float, distance_m: float) -> int:
        """For a fix with a region's name, this far from its building. A campus may be so large; a home has moved."""
        has_moved = name_key(name) in ROLE_KEYS and distance_m > APART_M
        return self.by_name_and_position(time, name, None, lat, lon) if has_moved else NOWHERE

    def by_source_id(
        self, time: int, source_id: str, name: str | None, label: str | None, lat: float | None, lon: float | None
    ) -> int:
        key = SOURCE_ID + source_id
        anchor = self._get(key) or self._bear(
            Anchor(key, NOWHERE, time, name, label, lat, lon),
            lambda: self._namesake(name, lat, lon) or self._unclaimed_near(lat, lon, SOURCE_ID, name),
        )
        if not anchor.name:
            kind, shown = (SOURCE_ID, name) if name else (DETAIL, None)
            if not self._get(naming := f"{kind}name:{key}"):
                self._bear(Anchor(naming, anchor.building, time, shown or self._make_up_name(key)))
        return self._complete(anchor, time, label, lat, lon)

    def by_position(
        self, time: int, lat: float, lon: float, label: str | None = None, radius_m: float = BUILDING_RADIUS_M
    ) -> int:
        """The nearest building within the radius, else a new one."""
        anchor = self.vicinity.nearest(lat, lon, radius_m) or self._anchored_near(lat, lon)
        if anchor is None:
            key = f"{SPOT}{time}:{lat:.6f},{lon:.6f}"
            spot = Anchor(key, NOWHERE, time, self._make_up_name(key), label, lat, lon)
            anchor = self._bear(spot, lambda: self._inherit(lat, lon))
        return self._complete(anchor, time, label, None, None)

    def by_access_point(self, time: int, access_point: str, network: str | None, building: int = NOWHERE) -> int:
        """The building it is known to be in. One not seen before is put in `building`, or in one of its own."""
        key = ACCESS_POINT + radio_key(access_point)
        if anchor := self._get(key):
            return anchor.building
        name = None if building else self._make_up_name(key) + (f" ({network})" if network else "")
        return self._bear(Anchor(key, building, time, name)).building

    def known_near(self, lat: float, lon: float, radius_m: float = BUILDING_RADIUS_M) -> int:
        anchor = self.vicinity.nearest(lat, lon, radius_m)
        return anchor.building if anchor else NOWHERE

    def known_name(self, name: str) -> int:
        anchor = self._named(name)
        return anchor.building if anchor else NOWHERE

    def known_access_point(self, access_point: str) -> int:
        anchor = self._get(ACCESS_POINT + radio_key(access_point))
        return anchor.building if anchor else NOWHERE

    def room_of_access_point(self, access_point: str) -> str:
        """The name of the room that it serves: its own, unless it was found to share another's."""
        key = radio_key(access_point)
        own = f"AP {key[-8:]}" if key != access_point.casefold() else access_point
        shared = self._get(ROOM + key)
        return shared.name if shared and shared.name else own

    def share_room(self, time: int, access_point: str, building: int, room: str) -> None:
        """An access point that the device keeps flapping to serves this room too, unless it has a room of its own."""
        key = radio_key(access_point)
        if not self._get(ACCESS_POINT + key):
            self._bear(Anchor(ROOM + key, building, time, room))
            self._bear(Anchor(ACCESS_POINT + key, building, time))

    def room(self, building: int, name: str | None) -> int:
        if not name or not building:
            return NOWHERE
        if (building, name) not in self._rooms:
            self._rooms[building, name] = self._room(building, name)
        return self._rooms[building, name]

    def position(self, building: int) -> tuple[float, float] | None:
        for anchor in anchors_of(self._conn, building):
            if anchor.lat is not None and anchor.lon is not None and self._is_live(anchor):
                return anchor.lat, anchor.lon
        return None

    def zone(self, building: int) -> str | None:
        """The name of its time zone. The stored answer saves a short command from loading the map of zones."""
        if (position := self.position(building)) is None:
            return None
        query = "SELECT zone FROM buildings WHERE id = ? AND lat = ? AND lon = ?"
        stored = self._conn.execute(query, (building, *position)).fetchone()
        return stored[0] if stored else zone_at(*position)

    def finish(self) -> None:
        """Retire what the records no longer show, and bring the buildings up to date."""
        later = self._conn.execute("SELECT key, building FROM anchors WHERE born >= ?", [self._since]).fetchall()
        for key, building in later:
            if key not in self._live:
                self._conn.execute("UPDATE anchors SET born = NULL WHERE key = ?", [key])
                self._changed.add(building)
        describe_buildings(self._conn, sorted(self._changed))

    def _is_live(self, anchor: Anchor) -> bool:
        return anchor.key in self._live or (anchor.born is not None and anchor.born < self._since)

    def _get(self, key: str) -> Anchor | None:
        if key not in self._live and (anchor := find_anchor(self._conn, key)) and self._is_live(anchor):
            self._live[key] = anchor
        return self._live.get(key)

    def _named(self, name: str) -> Anchor | None:
        if (key := name_key(name)) in ROLE_KEYS and key not in self._moves:
            self._moves[key] = list(filter(self._is_live, branches_of(self._conn, name, MOVE)))
        return moves[-1] if (moves := self._moves.get(key)) else self._get(NAME + key)

    def _bear(self, anchor: Anchor, choose: Callable[[], int] = lambda: NOWHERE) -> Anchor:
        stored = find_anchor(self._conn, anchor.key)
        if anchor.lat is not None and anchor.lon is not None:
            anchor = anchor._replace(lat=round(anchor.lat, 7), lon=round(anchor.lon, 7))  # a centimetre
        if not self._write:
            anchor = anchor._replace(building=stored.building if stored else anchor.building)
        else:
            building = self._kept_building(anchor, stored) or anchor.building or choose() or new_building(self._conn)
            name = anchor.name or (
                stored.name if stored and building == stored.building and anchor.key.startswith(ACCESS_POINT) else None
            )
            anchor = anchor._replace(building=building, name=name)
            if anchor != stored:
                save_anchor(self._conn, anchor)
                self._changed |= {building, stored.building if stored else building}
        self._live[anchor.key] = anchor
        if anchor.lat is not None and anchor.lon is not None:
            self.vicinity.notice_anchor(anchor.lat, anchor.lon)
        return anchor

    def _kept_building(self, anchor: Anchor, stored: Anchor | None) -> int:
        """The building that it had before this rebuild, if that still holds."""
        if stored is None:
            return NOWHERE
        if not anchor.key.startswith(ACCESS_POINT):
            return NOWHERE if anchor.building else stored.building
        # An access point has a name only if it founded its building. Otherwise it goes where the records now put it.
        kept = stored.name and (anchor.name or is_corrected(self._conn, stored.building))
        return stored.building if kept else NOWHERE

    def _complete(self, anchor: Anchor, time: int, label: str | None, lat: float | None, lon: float | None) -> int:
        """What the first record left out is taken from the first that has it, and is known only from then on."""
        if label and not anchor.label and not self._get(key := f"{DETAIL}label:{anchor.key}"):
            self._bear(Anchor(key, anchor.building, time, label=label))
        if lat is not None and anchor.lat is None and not self._get(key := f"{DETAIL}position:{anchor.key}"):
            self._bear(Anchor(key, anchor.building, time, lat=lat, lon=lon))
        return anchor.building

    def _anchored_near(self, lat: float, lon: float) -> Anchor | None:
        """Anchors stay apart wherever their centres move, or a rebuild could not tell whose building is whose."""
        return next(filter(self._is_live, anchors_near(self._conn, lat, lon, BUILDING_RADIUS_M)), None)

    def _inherit(self, lat: float, lon: float) -> int:
        """The building that stood here before this rebuild. One that the person has corrected comes first."""
        near = anchors_near(self._conn, lat, lon, BUILDING_RADIUS_M)
        for anchor in sorted(near, key=lambda anchor: not is_corrected(self._conn, anchor.building)):
            if anchor.key.startswith(SPOT):
                self._conn.execute("DELETE FROM anchors WHERE key = ?", [anchor.key])
                return anchor.building
            if not any(map(self._is_live, anchors_of(self._conn, anchor.building))):
                return anchor.building
        return NOWHERE

    def _building_for_branch(self, name: str, lat: float, lon: float) -> int:
        """The one that stood here before this rebuild, else the one of that name unless it is known to be elsewhere."""
        branches = branches_of(self._conn, name)
        if before := first_near(branches, lat, lon):
            return before.building
        named = find_anchor(self._conn, NAME + name_key(name))
        for building in (named.building if named else NOWHERE, self._called(name)):
            if building and not is_elsewhere(self._conn, building, lat, lon):
                # Its records were taken back, and should they return they must not find it here.
                retired = [(old.key,) for old in branches if old.building == building and old.born is None]
                self._conn.executemany("DELETE FROM anchors WHERE key = ?", retired)
                return building
        return self._unclaimed_near(lat, lon, NAME, name)

    def _called(self, name: str) -> int:
        """The building that a list, or the person, calls by this name."""
        if listed := self._get(LISTED + name_key(name)):
            return listed.building
        row = self._conn.execute("SELECT building FROM aliases WHERE key = ?", [name_key(name)]).fetchone()
        return row[0] if row else NOWHERE

    def _namesake(self, name: str | None, lat: float | None, lon: float | None) -> int:
        if not name:
            return NOWHERE
        named = self._get(NAME + name_key(name))
        building = named.building if named else self._called(name)
        position = self.position(building) if building else None
        far = position and lat is not None and lon is not None and metres(lat, lon, *position) > NAMESAKE_RADIUS_M
        return NOWHERE if far else building

    def _unclaimed_near(self, lat: float | None, lon: float | None, kind: str, name: str | None) -> int:
        if lat is None or lon is None:
            return NOWHERE
        return next(unclaimed_near(self._conn, lat, lon, kind, name), NOWHERE)

    def _room(self, building: int, name: str) -> int:
        key = name_key(name)
        if self._write:
            self._conn.execute(
                """INSERT INTO rooms (building, key, name) SELECT ?1, ?2, ?3
                WHERE NOT EXISTS (SELECT 1 FROM rooms WHERE building = ?1 AND key = ?2)""",
                (building, key, name),
            )
        # Rooms that the person gave one name are one room.
        row = self._conn.execute(
            """SELECT min(id) FROM rooms WHERE building = ?1
            AND name = (SELECT name FROM rooms WHERE building = ?1 AND key = ?2)""",
            (building, key),
        ).fetchone()
        return row[0] or NOWHERE

    @staticmethod
    def _make_up_name(key: str) -> str:
        """A code, not a count, so that it does not shift when another place is added or forgotten."""
        number = zlib.crc32(key.encode())
        base = len(_CODE_LETTERS)
        return "Place " + "".join(_CODE_LETTERS[number // base**digit % base] for digit in range(4))


def unclaimed_near(conn: sqlite3.Connection, lat: float, lon: float, kind: str, name: str | None) -> Iterator[int]:
    """Buildings here that nothing tells apart from this one: no other name, and no other id of the same kind."""
    names = (NAME, BRANCH, LISTED, SOURCE_ID)
    for near in anchors_near(conn, lat, lon, BUILDING_RADIUS_M):
        anchors = anchors_of(conn, near.building)
        known_as = {name_key(anchor.name) for anchor in anchors if anchor.name and anchor.key.startswith(names)}
        other_id = kind == SOURCE_ID and any(anchor.key.startswith(SOURCE_ID) for anchor in anchors)
        if not other_id and (not name or not known_as or name_key(name) in known_as):
            yield near.building
