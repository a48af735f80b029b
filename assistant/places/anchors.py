"""Anchors: what ties a name, a source's id, an access point or a spot on the map to a building.

An anchor is born when a record first shows it. A rebuild retires the anchors that it did not see born again, but
keeps their rows, so that a building keeps its id and its corrections when its records come back in another form.
"""

import re
import sqlite3
import unicodedata
from collections.abc import Iterable
from functools import lru_cache
from typing import NamedTuple

from assistant.geometry import degrees_around, metres
from assistant.zone_map import zone_name

# The kinds of anchor, as the start of a key.
NAME, LISTED, SOURCE_ID, ACCESS_POINT, SPOT, DETAIL, ROOM = "name:", "list:", "id:", "ap:", "at:", "more:", "room:"
BRANCH = "branch:"  # a name at one spot; NAME is where a record goes that gives the name alone
MOVE = "move:"  # from its birth on, the name Home or Work alone means this building
ALWAYS = -1  # the birth of an anchor that was listed or added by hand: no rebuild retires it

ROLE_KEYS = ("home", "work")  # the names that move with a person
FORMER = "Former "  # starts the role of a building that such a name has left
APART_M = 1000  # between branches: more than the coordinates that files give for one building ever scatter

_BSSID = re.compile(r"([0-9a-f]{2}:){5}[0-9a-f]{2}")


class Anchor(NamedTuple):
    key: str
    building: int
    born: int | None  # None once retired
    name: str | None = None  # made up for a spot or an access point, else the source's
    label: str | None = None
    lat: float | None = None
    lon: float | None = None


_COLUMNS = ", ".join(Anchor._fields)
_SELECT = f"SELECT {_COLUMNS} FROM anchors"


@lru_cache(maxsize=4096)
def name_key(name: str) -> str:
    """Equal for the spellings of one name that differ in case, spacing or Unicode form."""
    return " ".join(unicodedata.normalize("NFC", name).casefold().split())


def radio_key(access_point: str) -> str:
    """Equal for the BSSIDs of one physical access point, which differ in their last digit."""
    key = access_point.casefold()
    return key[:-1] + "x" if _BSSID.fullmatch(key) else key


def find_anchor(conn: sqlite3.Connection, key: str) -> Anchor | None:
    row = conn.execute(f"{_SELECT} WHERE key = ?", [key]).fetchone()
    return Anchor(*row) if row else None


def anchors_of(conn: sqlite3.Connection, building: int) -> list[Anchor]:
    """Oldest first, and the retired ones last."""
    rows = conn.execute(f"{_SELECT} WHERE building = ? ORDER BY born IS NULL, born, key", [building])
    return [Anchor(*row) for row in rows]


def anchors_near(conn: sqlite3.Connection, lat: float, lon: float, radius_m: float) -> list[Anchor]:
    """Nearest first."""
    north, east = degrees_around(lat, radius_m)
    rows = conn.execute(
        f"{_SELECT} WHERE lat BETWEEN ? AND ? AND lon BETWEEN ? AND ?",
        (lat - north, lat + north, lon - east, lon + east),
    )
    found = sorted((metres(lat, lon, a.lat or 0, a.lon or 0), a.key, a) for a in map(Anchor._make, rows))
    return [anchor for distance, _, anchor in found if distance <= radius_m]


def branch_key(name: str, lat: float, lon: float) -> str:
    return f"{BRANCH}{name_key(name)}\n{lat:.5f},{lon:.5f}"


def branches_of(conn: sqlite3.Connection, name: str, kind: str = BRANCH) -> list[Anchor]:
    """Oldest first, and the retired ones last."""
    query = f"{_SELECT} WHERE key > ?1 || char(10) AND key < ?1 || char(11) ORDER BY born IS NULL, born, key"
    return [Anchor(*row) for row in conn.execute(query, [kind + name_key(name)])]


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


def save_anchor(conn: sqlite3.Connection, anchor: Anchor) -> None:
    conn.execute(f"INSERT OR REPLACE INTO anchors ({_COLUMNS}) VALUES (?, ?, ?, ?, ?, ?, ?)", anchor)


def new_building(conn: sqlite3.Connection) -> int:
    return conn.execute("INSERT INTO buildings DEFAULT VALUES").lastrowid or 0


def is_corrected(conn: sqlite3.Connection, building: int) -> bool:
    query = """SELECT coalesce(own_name, own_type) IS NOT NULL OR id IN (SELECT building FROM aliases)
        FROM buildings WHERE id = ?"""
    return bool(conn.execute(query, [building]).fetchone()[0])


def describe_buildings(conn: sqlite3.Connection, buildings: Iterable[int]) -> None:
    """Give each building the name, label and position of its earliest anchors, and note since when they are known."""
    for building in buildings:
        live = [anchor for anchor in anchors_of(conn, building) if anchor.born is not None]
        if not live:
            continue
        live.sort(key=lambda anchor: not anchor.key.startswith(LISTED))
        label, labelled = next(((a.label, a.born) for a in live if a.label), (None, None))
        lat, lon, located = _position(conn, building, live)
        given = _name(live, NAME, BRANCH, SOURCE_ID) or _name(live, LISTED)
        made_up = _name(live, SPOT, ACCESS_POINT, DETAIL)
        listed = live[0].key.startswith(LISTED)
        conn.execute(
            """UPDATE buildings SET given_name = ?, made_up_name = ?, label = ?, labelled = ?, lat = ?, lon = ?,
            located = ?, zone = ?, listed = ? WHERE id = ?""",
            (given, made_up, label, labelled, lat, lon, located, zone_at(lat, lon), listed, building),
        )


def save_guess(conn: sqlite3.Connection, building: int, type: str | None, known_from: int | None) -> None:
    conn.execute("UPDATE buildings SET guessed_type = ?, guessed = ? WHERE id = ?", (type, known_from, building))


def claimants(conn: sqlite3.Connection, role: str) -> set[int]:
    """The buildings that the person, a list or a file gives this name to."""
    query = """SELECT building FROM aliases WHERE key = :key
        UNION SELECT id FROM buildings WHERE lower(own_name) = :key
        UNION SELECT building FROM anchors WHERE key IN (:name || :key, :listed || :key) AND born IS NOT NULL"""
    named = conn.execute(query, {"key": name_key(role), "name": NAME, "listed": LISTED})
    return {id for (id,) in named} | {branch.building for branch in branches_of(conn, role) if branch.born is not None}


def save_roles(conn: sqlite3.Connection, roles: dict[int, str]) -> None:
    conn.execute("UPDATE buildings SET role = NULL WHERE role IS NOT NULL")
    conn.executemany("UPDATE buildings SET role = ?2 WHERE id = ?1", roles.items())


def zone_at(lat: float | None, lon: float | None) -> str | None:
    return None if lat is None or lon is None else zone_name(lat, lon)


def _position(
    conn: sqlite3.Connection, building: int, anchors: list[Anchor]
) -> tuple[float | None, float | None, int | None]:
    """A list's comes first. A building that the person named stays where it was, though another is merged into it."""
    query = "SELECT lat, lon FROM buildings WHERE id = ? AND own_name IS NOT NULL AND lat IS NOT NULL"
    was = conn.execute(query, [building]).fetchone()
    ranked = [
        (not a.key.startswith(LISTED), metres(a.lat, a.lon, *was) if was else 0.0, order, a.lat, a.lon, a.born)
        for order, a in enumerate(anchors)
        if a.lat is not None and a.lon is not None
    ]
    return min(ranked)[3:] if ranked else (None, None, None)


def _name(anchors: list[Anchor], *kinds: str) -> str | None:
    return next((anchor.name for anchor in anchors if anchor.name and anchor.key.startswith(kinds)), None)
