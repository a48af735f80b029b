"""Files of places: a site's list, which reaches everyone, and a person's own, which overrules it."""

from __future__ import annotations

import json
import secrets
import sqlite3
from collections.abc import Callable, Iterable

from sqlite_utils import Database

from assistant.places.anchors import (
    ALWAYS,
    LISTED,
    NAME,
    ROLE_KEYS,
    Anchor,
    anchors_of,
    branches_of,
    describe_buildings,
    find_anchor,
    first_near,
    name_key,
    new_building,
    radio_key,
    save_anchor,
)
from assistant.places.locator import unclaimed_near
from assistant.places.tombstones import Tombstones
from assistant.records import ListedPlace
from assistant.store.profile import Profile

COPIED_LIST = "site list"  # in a profile: the revision that was last copied

_BUILDINGS = "SELECT key, name, lat, lon, label FROM listed_buildings ORDER BY rowid"
_ACCESS_POINTS = "SELECT name, building, room FROM listed_access_points"
_LIST_BUILDING = """INSERT INTO listed_buildings (key, name, lat, lon, label) VALUES (?, ?, ?, ?, ?)
    ON CONFLICT (key) DO UPDATE SET"""
_INTO_ACCESS_POINTS = "INTO listed_access_points (name, building, room) VALUES (?, ?, ?)"
_MADE = "SELECT key, name, label, lat, lon FROM anchors WHERE born = ?"
_CHANGES = """SELECT buildings, access_points FROM list_revision
    WHERE rowid > (SELECT rowid FROM list_revision WHERE token = ?)"""
_SEEN = """SELECT access_point FROM fixes WHERE access_point NOT NULL
    UNION SELECT access_point FROM reported_stays WHERE access_point NOT NULL"""
_HAS_POSITIONS = """SELECT 1 FROM fixes WHERE lat NOT NULL
    UNION ALL SELECT 1 FROM reported_stays WHERE coalesce(lat, place_key) NOT NULL LIMIT 1"""


class PlaceLists:
    """The lists that apply to one person. `site` gives the site's file, if the folder has one."""

    def __init__(self, db: Database, site: Callable[[], Database | None]) -> None:
        self._db, self._site, self._profile = db, site, Profile(db)

    def copy_is_stale(self) -> bool:
        return self._site_revision() not in (None, self._profile.get(COPIED_LIST))

    def changes_bear_on_records(self) -> bool:
        """Whether their stays may differ under the site's list as it is now. In doubt they may."""
        conn, site = self._db.conn, self._site()
        changes = site.execute(_CHANGES, [self._profile.get(COPIED_LIST)]).fetchall() if site else []
        if not changes:  # their copy is of another list altogether
            return True
        buildings, access_points = ({key for row in changes for key in json.loads(row[column])} for column in (0, 1))
        if access_points and any({name.casefold(), radio_key(name)} & access_points for (name,) in conn.execute(_SEEN)):
            return True
        if not buildings:
            return False
        # A listed Home or Work takes that name from a building that was guessed.
        if buildings.intersection(ROLE_KEYS) or conn.execute(_HAS_POSITIONS).fetchone():
            return True
        # Without positions, a record reaches a building only by an anchor of its own.
        known = {_building_for(conn, key, anchor) for key, anchor in self._listed(buildings).items()}
        anchors = (anchor for building in filter(None, known) for anchor in anchors_of(conn, building))
        return any(not anchor.key.startswith(LISTED) for anchor in anchors)

    def make_buildings(self) -> None:
        """One in the person's file for each that is listed. Their stays must then be rebuilt."""
        conn, revision, tombstones = self._db.conn, self._site_revision(), Tombstones(self._db)
        changed, made = [], set(conn.execute(_MADE, [ALWAYS]))
        for key, anchor in self._listed().items():
            if (anchor.key, anchor.name, anchor.label, anchor.lat, anchor.lon) not in made and not tombstones.hides_key(
                NAME + key
            ):
                anchor = anchor._replace(building=_building_for(conn, key, anchor) or new_building(conn))
                save_anchor(conn, anchor)
                changed.append(anchor.building)
        describe_buildings(conn, changed)
        self._profile.set(COPIED_LIST, revision)

    def _listed(self, only: set[str] | None = None) -> dict[str, Anchor]:
        listed: dict[str, Anchor] = {}
        for source in reversed(self._sources()):
            for key, name, lat, lon, label in source.execute(_BUILDINGS):
                if only is None or key in only:
                    before = listed.get(key) or Anchor(LISTED + key, 0, ALWAYS)
                    position = (before.lat, before.lon) if lat is None else (lat, lon)
                    listed[key] = Anchor(before.key, 0, ALWAYS, name, label or before.label, *position)
        return listed

    def room_of(self, access_point: str) -> tuple[str, str | None] | None:
        """The building and room that a list gives for it."""
        for source in self._sources():
            for key in (access_point.casefold(), radio_key(access_point)):
                query = "SELECT building, room FROM listed_access_points WHERE name = ?"
                if row := source.execute(query, [key]).fetchone():
                    return row
        return None

    def adopt(self, site: Database) -> None:
        """Makes a site's list part of their own, for a file that is to leave the site."""
        merge = ", ".join(f"{column} = coalesce({column}, excluded.{column})" for column in ("lat", "lon", "label"))
        self._db.conn.executemany(f"{_LIST_BUILDING} {merge}", site.execute(_BUILDINGS))
        self._db.conn.executemany(f"INSERT OR IGNORE {_INTO_ACCESS_POINTS}", site.execute(_ACCESS_POINTS))

    def drop_forgotten(self) -> None:
        conn, tombstones = self._db.conn, Tombstones(self._db)
        for table, column in (("listed_buildings", "name"), ("listed_access_points", "building")):
            names = conn.execute(f"SELECT DISTINCT {column} FROM {table}").fetchall()
            hidden = [row for row in names if tombstones.hides_key(NAME + name_key(row[0]))]
            conn.executemany(f"DELETE FROM {table} WHERE {column} = ?", hidden)

    def clear(self) -> None:
        self._db.execute("DELETE FROM listed_buildings")
        self._db.execute("DELETE FROM listed_access_points")
        self._db.execute("DELETE FROM anchors WHERE born = ?", [ALWAYS])
        self._profile.set(COPIED_LIST, None)

    def _sources(self) -> list[Database]:
        """Their own list first."""
        return [self._db, site] if (site := self._site()) else [self._db]

    def _site_revision(self) -> str | None:
        site = self._site()
        return site.execute("SELECT token, max(rowid) FROM list_revision").fetchone()[0] if site else None


def save_list(db: Database, places: Iterable[ListedPlace]) -> None:
    """Add to a list. A row that is there already keeps whatever the new one leaves blank."""
    merge = ", ".join(f"{column} = coalesce(excluded.{column}, {column})" for column in ("lat", "lon", "label"))
    for place in places:
        row = (name_key(place.building), place.building, place.lat, place.lon, place.label)
        db.conn.execute(f"{_LIST_BUILDING} {merge}", row)
        for key in (place.access_point.casefold(), radio_key(place.access_point)) if place.access_point else ():
            db.conn.execute(f"INSERT OR REPLACE {_INTO_ACCESS_POINTS}", (key, place.building, place.room))


def save_site_list(site: Database, places: Iterable[ListedPlace]) -> None:
    def rows() -> list[set[tuple[str, ...]]]:
        return [set(site.execute(query)) for query in (_BUILDINGS, _ACCESS_POINTS)]

    before = rows()
    save_list(site, places)
    changed = [sorted(row[0] for row in new - old) for new, old in zip(rows(), before, strict=True)]
    if any(changed):
        query = "INSERT INTO list_revision (token, buildings, access_points) VALUES (?, ?, ?)"
        site.execute(query, [secrets.token_hex(8), *map(json.dumps, changed)])


def _building_for(conn: sqlite3.Connection, key: str, anchor: Anchor) -> int | None:
    branch = None
    if anchor.lat is not None and anchor.lon is not None:
        branch = first_near(branches_of(conn, key), anchor.lat, anchor.lon)
    if known := find_anchor(conn, LISTED + key) or branch or find_anchor(conn, NAME + key):
        return known.building
    if alias := conn.execute("SELECT building FROM aliases WHERE key = ?", [key]).fetchone():
        return alias[0]
    if anchor.lat is not None and anchor.lon is not None:
        for building in unclaimed_near(conn, anchor.lat, anchor.lon, NAME, anchor.name):
            return building
    return None
