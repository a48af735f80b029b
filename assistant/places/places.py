"""Looking up one person's buildings and rooms."""

from __future__ import annotations

import json
from collections import defaultdict
from collections.abc import Callable, Iterable
from datetime import datetime
from math import nan
from typing import TypeVar

from sqlite_utils import Database

from assistant.errors import AssistantError
from assistant.places.anchors import FORMER, ROLE_KEYS, name_key
from assistant.places.building import Building
from assistant.store.database import snapshot
from assistant.store.memo import Memo
from assistant.times import seconds
from global_model.place_types import TYPE_INDEX, type_of

_MAP_TYPE = "iif(given_name IS NULL OR given_name = map_venue, map_type, NULL)"
_BUILDINGS = f"""SELECT id, coalesce(own_name, given_name), role, coalesce(made_up_name, 'Place ' || id), own_type,
    label, guessed_type, lat, lon, map_venue, map_address, {_MAP_TYPE} FROM buildings"""
_AMONG = "WHERE id IN (SELECT value FROM json_each(:ids))"
_IN_USE = """WHERE listed OR coalesce(own_name, own_type) IS NOT NULL
    OR EXISTS (SELECT 1 FROM anchors WHERE building = buildings.id AND born IS NOT NULL)"""

MOST_POSITIONS = 50

_Found = TypeVar("_Found")


class Places:
    def __init__(self, db: Database, memo: Memo) -> None:
        self.db, self._conn, self._memo = db, db.conn, memo

    def get(self, id: int) -> Building:
        return self.each([int(id)])[0]

    def each(self, ids: list[int]) -> list[Building]:
        if len(found := self.by_id(ids)) < len(set(ids)):
            raise AssistantError("That place has been merged or forgotten.")
        return [found[id] for id in ids]

    def by_id(self, ids: Iterable[int]) -> dict[int, Building]:
        """Those that still exist."""
        return self._look_up(_BUILDINGS, ids, _building)

    def facts(self, ids: Iterable[int], at: int) -> dict[int, tuple[int, float, float]]:
        """The index of each building's type, and its position or NaN, from no record after `at`."""
        rows = self._conn.execute(
            f"""SELECT id, coalesce(own_name, given_name), own_type, iif(labelled < :at, label, NULL),
            coalesce(iif(guessed <= :at, guessed_type, NULL), iif(located < :at, {_MAP_TYPE}, NULL)),
            located < :at, lat, lon FROM buildings {_AMONG}""",
            {"ids": json.dumps(list(ids)), "at": at},
        )
        return {
            id: (TYPE_INDEX[_type(name or "", own, label, guess)], lat if located else nan, lon if located else nan)
            for id, name, own, label, guess, located, lat, lon in rows
        }

    def room_name(self, id: int) -> str:
        if name := self.room_names([id]).get(int(id)):
            return name
        raise AssistantError("That room has been merged or forgotten.")

    def room_names(self, ids: Iterable[int]) -> dict[int, str]:
        """Of those that still exist."""
        return self._look_up("SELECT id, name FROM rooms", ids, lambda _, name: name)

    def directory(self) -> list[tuple[Building, tuple[str, ...]]]:
        """Every building that a calendar could name, with its other names."""
        return list(self._memo.timeless("directory", self._read_directory))

    def called(self, name: str) -> list[Building]:
        """The buildings with this name, or else with this alias, in any case. `#12` is the building with that id."""
        key, directory = name_key(name), self.directory()
        return (
            [building for building, _ in directory if name_key(building.name) == key and not building.from_map]
            or [building for building, aliases in directory if key in map(name_key, aliases)]
            or [building for building, _ in directory if name_key(building.name) == key]
            or [building for building, _ in directory if key == f"#{building.id}"]
        )

    def find(self, name: str) -> Building:
        found = self.called(name)
        if len(found) > 1:
            ids = ", ".join(f"'#{building.id}'" for building in found)
            raise AssistantError(f"{len(found)} places are called {name!r}. Give one of {ids}; see `wherenext places`.")
        if not found:
            raise AssistantError(self.no_such(name))
        return found[0]

    def no_such(self, name: str) -> str:
        return f"There is no place called {name!r}. {self._suggestion(name)}"

    def positions(self, at: datetime) -> list[tuple[float, float]]:
        """Of the buildings that they had been to most by `at`."""
        query = """SELECT lat, lon FROM buildings WHERE located < :at
            ORDER BY (SELECT count(*) FROM stays WHERE building = buildings.id AND start < :at) DESC, id LIMIT :most"""
        return self._conn.execute(query, {"at": seconds(at), "most": MOST_POSITIONS}).fetchall()

    def known_by(self, building: Building, at: datetime) -> bool:
        """Whether it was listed, added by hand, or seen in a record before `at`."""
        query = "SELECT 1 FROM anchors WHERE building = ? AND born < ? LIMIT 1"
        return self._conn.execute(query, (building.id, seconds(at))).fetchone() is not None

    def state(self, at: datetime) -> object:
        """Equal for as long as the buildings, their names and what was known of them at `at` are the same."""
        queries = (
            "SELECT *, labelled < :at, guessed <= :at, located < :at FROM buildings",
            "SELECT building, min(born) < :at FROM anchors GROUP BY building",
            "SELECT * FROM aliases",
        )
        return [self._conn.execute(query, {"at": seconds(at)}).fetchall() for query in queries]

    def zone_name(self, building: int, at: int) -> str | None:
        query = "SELECT max(zone) FROM buildings WHERE id = ? AND located < ?"
        return self._conn.execute(query, (building, at)).fetchone()[0]

    def any_in_zone(self, zone: str, at: int) -> bool:
        return bool(self._conn.execute("SELECT 1 FROM buildings WHERE zone = ? AND located < ?", (zone, at)).fetchone())

    def aliases(self) -> dict[Building, tuple[str, ...]]:
        """Every building in use, with the other names that the person gave it."""
        names = self._by_building("SELECT building, name FROM aliases")
        return {building: _others(building, names[building.id]) for building in self._in_use()}

    def named_by_hand(self) -> set[int]:
        return {id for (id,) in self._conn.execute("SELECT id FROM buildings WHERE own_name IS NOT NULL")}

    def _look_up(self, select: str, ids: Iterable[int], make: Callable[..., _Found]) -> dict[int, _Found]:
        known: dict[int, _Found] = self._memo.timeless(select, dict)
        wanted = [int(id) for id in ids if id]
        if missing := [id for id in wanted if id not in known]:
            rows = self._conn.execute(f"{select} {_AMONG}", {"ids": json.dumps(missing)})
            known.update({row[0]: make(*row) for row in rows})
        return {id: known[id] for id in wanted if id in known}

    def _read_directory(self) -> list[tuple[Building, tuple[str, ...]]]:
        with snapshot(self._conn):
            names = self._by_building(
                """SELECT building, name FROM aliases UNION SELECT id, given_name FROM buildings WHERE given_name > ''
                UNION SELECT id, coalesce(made_up_name, 'Place ' || id) FROM buildings
                WHERE coalesce(own_name, given_name, role) IS NULL AND coalesce(map_venue, map_address) IS NOT NULL"""
            )
            for building, role in self._conn.execute("SELECT id, role FROM buildings WHERE role IS NOT NULL"):
                names[building] = [name for name in names[building] if FORMER + name_key(name) != role]
            return [(each, _others(each, names[each.id]) if each.id in names else ()) for each in self._in_use()]

    def _in_use(self) -> list[Building]:
        return [_building(*row) for row in self._conn.execute(f"{_BUILDINGS} {_IN_USE} ORDER BY id")]

    def _by_building(self, query: str) -> defaultdict[int, list[str]]:
        names = defaultdict(list)
        for building, name in self._conn.execute(query):
            names[building].append(name)
        return names

    def _suggestion(self, name: str) -> str:
        from rapidfuzz import process, utils

        names = [known for building, aliases in self.directory() for known in (building.name, *aliases)]
        near = process.extract(name, names, processor=utils.default_process, score_cutoff=70, limit=3)
        choices = " or ".join(repr(known) for known, *_ in near)
        return f"Did you mean {choices}?" if near else "`wherenext places` lists them."


def _building(
    id: int,
    given: str | None,
    role: str | None,
    made_up: str,
    own_type: str | None,
    label: str | None,
    guess: str | None,
    lat: float | None,
    lon: float | None,
    map_venue: str | None,
    map_address: str | None,
    map_type: str | None,
) -> Building:
    kind = _type(given or "", own_type, label, guess or map_type)
    # Someone who sleeps over a shop does not live in it.
    venue = None if _type("", own_type, label, guess) == "residence" else map_venue
    mapped = None if given or role else venue or map_address
    name = role if role and role == FORMER + name_key(given or "") else given or role or mapped or made_up
    return Building(id, name, kind, None if own_type else label, lat, lon, bool(given), bool(mapped))


def _type(name: str, own_type: str | None, label: str | None, guess: str | None) -> str:
    if own_type:
        return own_type
    if (kind := type_of(label)) != "unknown":
        return kind
    return type_of(name) if name.casefold() in ROLE_KEYS else guess or "unknown"


def _others(building: Building, names: list[str]) -> tuple[str, ...]:
    return tuple({name_key(name): name for name in names if name_key(name) != name_key(building.name)}.values())
