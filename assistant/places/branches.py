"""Telling apart the places that records with no ids give one name, such as the branches of a chain."""

import sqlite3
from collections.abc import Iterable

from assistant.places.anchors import BRANCH, Anchor, anchors_of, name_key
from assistant.places.nearness import metres

APART_M = 1000  # more than the coordinates that files give for one building ever scatter


def branch_key(name: str, lat: float, lon: float) -> str:
    return f"{BRANCH}{name_key(name)}\n{lat:.5f},{lon:.5f}"


def branches_of(conn: sqlite3.Connection, name: str) -> list[Anchor]:
    """Oldest first, and the retired ones last."""
    query = "SELECT * FROM anchors WHERE key > ?1 || char(10) AND key < ?1 || char(11) ORDER BY born IS NULL, born, key"
    return [Anchor(*row) for row in conn.execute(query, [BRANCH + name_key(name)])]


def first_near(anchors: Iterable[Anchor], lat: float, lon: float) -> Anchor | None:
    """Not the nearest, so that a branch which is found later takes no record from an earlier one."""
    for anchor in anchors:
        if anchor.lat is not None and anchor.lon is not None and metres(lat, lon, anchor.lat, anchor.lon) <= APART_M:
            return anchor
    return None


def is_elsewhere(conn: sqlite3.Connection, building: int, lat: float, lon: float) -> bool:
    """Whether it has a position, and none near this one."""
    located = [anchor for anchor in anchors_of(conn, building) if anchor.lat is not None and anchor.born is not None]
    return bool(located) and first_near(located, lat, lon) is None


def footprint(conn: sqlite3.Connection, building: int) -> tuple[set[str], set[tuple[float, float]]]:
    """For forgetting one branch alone: the names that it shares with others, and where its own records put it."""
    names = {name_key(a.name) for a in anchors_of(conn, building) if a.name and a.key.startswith(BRANCH)}
    branches = {name: [anchor for anchor in branches_of(conn, name) if anchor.born is not None] for name in names}
    query = "SELECT DISTINCT building, lat, lon FROM reported_stays WHERE building NOT NULL AND lat NOT NULL"
    spots = {
        (lat, lon)
        for name, lat, lon in (conn.execute(query + " AND place_key IS NULL") if names else ())
        if (branch := first_near(branches.get(name_key(name), ()), lat, lon)) and branch.building == building
    }
    return {name for name in names if any(branch.building != building for branch in branches[name])}, spots
