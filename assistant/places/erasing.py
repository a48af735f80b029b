"""Erasing a building, and keeping the records that show it from bringing it back."""

from collections.abc import Iterable

from sqlite_utils import Database

from assistant.places.anchors import (
    ACCESS_POINT,
    BRANCH,
    LISTED,
    NAME,
    ROLE_KEYS,
    SOURCE_ID,
    Anchor,
    anchors_of,
    branches_of,
    claimants,
    describe_buildings,
    first_near,
    name_key,
)
from assistant.places.building import Building
from assistant.places.locator import BUILDING_RADIUS_M
from assistant.places.places import Places
from assistant.places.tombstones import Tombstones, name_at_spot
from assistant.places.vicinity import centres_of


def bury(places: Places, building: Building, named_spots: Iterable[tuple[str, float, float]]) -> None:
    """`named_spots` are the names and positions that records give. Of a chain, only this branch is buried."""
    db, conn = places.db, places.db.conn
    anchors = anchors_of(conn, building.id)
    keys = _keys_of(anchors)
    keys += [NAME + key for (key,) in conn.execute("SELECT key FROM aliases WHERE building = ?", [building.id])]
    keys += [NAME + name_key(building.name)] if len(places.called(building.name)) == 1 and not building.from_map else []
    keys += {name_at_spot(name) for name in (building.name, *(anchor.name for anchor in anchors)) if name}
    keys = [*set(keys) - names_passed_on(places, building)]
    positions = {(a.lat, a.lon) for a in anchors if a.lat is not None and a.lon is not None}
    chains = {
        name_key(a.name): [branch for branch in branches_of(conn, a.name) if branch.born is not None]
        for a in anchors
        if a.name and a.key.startswith((BRANCH, NAME))
    }
    spots = {
        (lat, lon)
        for name, lat, lon in (named_spots if chains else ())
        if (branch := first_near(chains.get(name_key(name), ()), lat, lon)) and branch.building == building.id
    }
    shared = [name for name, branches in chains.items() if any(b.building != building.id for b in branches)]
    Tombstones(db).bury([BRANCH + name for name in shared], spots, 0)
    Tombstones(db).bury(keys, {*positions, *centres_of(conn, building.id)}, BUILDING_RADIUS_M)


def names_passed_on(places: Places, building: Building) -> set[str]:
    """The keys of Home and Work, if they have meant this building and now mean another."""
    conn = places.db.conn
    return {
        NAME + role
        for role in ROLE_KEYS
        if building.id in claimants(conn, role) and any(each != building for each in places.called(role))
    }


def newly_buried(db: Database, before: Tombstones) -> list[int]:
    now = Tombstones(db)
    return [
        id
        for id in _all(db)
        if any(now.hides_key(key) and not before.hides_key(key) for key in _keys_of(anchors_of(db.conn, id)))
    ]


def erase_building(db: Database, building: Building) -> None:
    for table in ("anchors", "aliases", "rooms"):
        db.execute(f"DELETE FROM {table} WHERE building = ?", [building.id])
    db.execute("DELETE FROM buildings WHERE id = ?", [building.id])


def erase_retired_anchors(db: Database) -> list[int]:
    """Gives the buildings that are left with none."""
    db.execute("DELETE FROM anchors WHERE born IS NULL")
    describe_buildings(db.conn, _all(db))
    return [id for (id,) in db.execute("SELECT id FROM buildings WHERE id NOT IN (SELECT building FROM anchors)")]


def erase_rooms_but(db: Database, visited: Iterable[int]) -> int:
    """Gives their number. A room that shares a visited room's name is that room."""
    query = """DELETE FROM rooms WHERE (building, name) NOT IN
        (SELECT building, name FROM rooms WHERE id IN (SELECT value FROM json_each(?)))"""
    return db.conn.execute(query, [str(list(visited))]).rowcount


def _all(db: Database) -> list[int]:
    return [id for (id,) in db.execute("SELECT id FROM buildings")]


def _keys_of(anchors: list[Anchor]) -> list[str]:
    """What records call a building."""
    keys = [anchor.key for anchor in anchors if anchor.key.startswith((NAME, SOURCE_ID, ACCESS_POINT))]
    return keys + [NAME + name_key(a.name) for a in anchors if a.name and a.key.startswith(LISTED)]
