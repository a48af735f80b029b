"""What a person says about their places. It is kept on the building, which every rebuild finds again."""

from __future__ import annotations

import sqlite3

from assistant.errors import AssistantError
from assistant.places.anchors import LISTED, NAME, ROLE_KEYS, describe_buildings, find_anchor, name_key
from assistant.places.building import Building
from assistant.places.lists import PlaceLists, save_list
from assistant.places.places import Places
from assistant.places.tombstones import LIFT_ADVICE, Tombstones
from assistant.records import ListedPlace
from global_model.place_types import PLACE_TYPES, type_of

LONGEST_NAME = 200


def clean_name(name: str) -> str:
    name = " ".join(name.split())
    if not name:
        raise AssistantError("A name cannot be empty.")
    if len(name) > LONGEST_NAME:
        raise AssistantError(f"A name can have at most {LONGEST_NAME} characters.")
    return name.encode(errors="replace").decode()


def save_alias(conn: sqlite3.Connection, building: int, name: str) -> None:
    conn.execute(
        "INSERT OR REPLACE INTO aliases (key, name, building) VALUES (?, ?, ?)", (name_key(name), name, building)
    )


def add(places: Places, lists: PlaceLists, name: str, lat: float | None, lon: float | None) -> int:
    name = clean_name(name)
    if places.called(name):
        raise AssistantError(f"There is already a place called {name!r}.")
    if (lat is None) != (lon is None) or not (-90 <= (lat or 0) <= 90 and -180 <= (lon or 0) <= 180):
        raise AssistantError("Give both a latitude from -90 to 90 and a longitude from -180 to 180, or neither.")
    if Tombstones(places.db).hides_key(NAME + name_key(name)):
        raise AssistantError(f"{name!r} was forgotten. {LIFT_ADVICE}")
    conn = places.db.conn
    save_list(places.db, [ListedPlace(name, lat, lon)])
    lists.make_buildings()
    anchor = find_anchor(conn, LISTED + name_key(name))
    assert anchor is not None
    conn.execute("UPDATE buildings SET own_name = ? WHERE id = ?", (name, anchor.building))
    return anchor.building


def rename(places: Places, building: Building, name: str) -> None:
    """The name that files use for it goes on working."""
    name = _free_name(places, building, name)
    conn = places.db.conn
    conn.execute("DELETE FROM aliases WHERE key = ? AND building = ?", (name_key(building.name), building.id))
    save_alias(conn, building.id, name)
    conn.execute("UPDATE buildings SET own_name = ?, role = NULL WHERE id = ?", (name, building.id))


def alias(places: Places, building: Building, name: str) -> None:
    save_alias(places.db.conn, building.id, _free_name(places, building, name))


def set_type(places: Places, building: Building, type: str) -> None:
    word = type.strip().casefold()
    if word not in PLACE_TYPES and (word := type_of(word)) in ("other", "unknown"):
        raise AssistantError(f"{type!r} is not a type of place. The types are {', '.join(PLACE_TYPES)}.")
    places.db.execute("UPDATE buildings SET own_type = ? WHERE id = ?", (word, building.id))


def rename_room(places: Places, building: Building, room: str, name: str) -> bool:
    """Says whether two rooms have become one, so that the stays there must be found again."""
    conn, name = places.db.conn, clean_name(name)
    rooms = [known for (known,) in conn.execute("SELECT DISTINCT name FROM rooms WHERE building = ?", [building.id])]
    old = next((known for known in rooms if name_key(known) == name_key(room)), None)
    if old is None:
        there = f"Its rooms are {', '.join(rooms[:20])}." if rooms else "No rooms are known there."
        raise AssistantError(f"{building.name} has no room called {room!r}. {there}")
    other = next((known for known in rooms if known != old and name_key(known) == name_key(name)), None)
    conn.execute("UPDATE rooms SET name = ? WHERE building = ? AND name = ?", (other or name, building.id, old))
    query = "INSERT OR IGNORE INTO rooms (building, key, name) VALUES (?, ?, ?)"
    conn.execute(query, (building.id, name_key(name), other or name))
    return other is not None


def merge(places: Places, building: Building, into: Building) -> None:
    """`into` keeps its name, type and position, or takes the other's if it has none. Other names become aliases."""
    if building == into:
        raise AssistantError(f"Both names mean {into.name!r} already.")
    conn, ids = places.db.conn, {"old": building.id, "new": into.id}
    for table in ("anchors", "aliases", "rooms"):
        conn.execute(f"UPDATE OR IGNORE {table} SET building = :new WHERE building = :old", ids)
    conn.execute("DELETE FROM rooms WHERE building = :old", ids)
    takes_name = not into.named and (building.named or (building.from_map and into.wants_name and not into.from_map))
    name = building.name if takes_name else into.name
    kind = into.type if into.type != "unknown" else building.type
    conn.execute("DELETE FROM buildings WHERE id = :old", ids)
    conn.execute("UPDATE buildings SET own_name = ? WHERE id = ?", (name, into.id))
    for known in (building, into):
        save_alias(conn, into.id, known.name)
    describe_buildings(conn, [into.id])
    if places.get(into.id).type != kind:
        conn.execute("UPDATE buildings SET own_type = ? WHERE id = ?", (kind, into.id))


def name_in_records(places: Places, name: str) -> str:
    """A name by which a new record will reach the building that the person calls this, if there is one."""
    name = clean_name(name)
    if not places.called(name):
        return name
    building = places.find(name)
    for candidate in (building.name, f"{building.name} #{building.id}"):
        anchor = find_anchor(places.db.conn, NAME + name_key(candidate))
        forgotten = Tombstones(places.db).hides_key(NAME + name_key(candidate))  # with a namesake
        if not forgotten and (anchor is None or anchor.building == building.id):
            break
    if not find_anchor(places.db.conn, LISTED + name_key(candidate)) and anchor is None:
        save_alias(places.db.conn, building.id, candidate)
    if candidate != building.name and not building.named:  # or it would be called by that record's name
        places.db.execute("UPDATE buildings SET own_name = ? WHERE id = ?", (building.name, building.id))
    return candidate


def _free_name(places: Places, building: Building, name: str) -> str:
    name = clean_name(name)
    for other in places.called(name):
        # Home and Work move, so a building that has been renamed since has no claim to them.
        if other == building or other.from_map or name_key(other.name) != name_key(name) in ROLE_KEYS:
            continue
        if other.named or not _give_up_role(places.db.conn, other):
            raise AssistantError(
                f"{name!r} is the name of another place. If they are one, use `wherenext places merge`."
            )
    return name


def _give_up_role(conn: sqlite3.Connection, building: Building) -> bool:
    """A guess at Home or Work gives way to the person's word."""
    query = "UPDATE buildings SET role = NULL WHERE id = ? AND role = ?"
    return conn.execute(query, (building.id, building.name)).rowcount > 0


def first_seen(places: Places, building: Building) -> int:
    born = places.db.execute("SELECT min(born) FROM anchors WHERE building = ?", [building.id]).fetchone()[0]
    return max(born or 0, 0)
