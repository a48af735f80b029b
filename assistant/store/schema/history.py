"""Tables for records, the stays and places derived from them, and a person's corrections."""

import json
import struct
from typing import Any

from sqlite_utils import Database, Migrations

from assistant.records import Fix
from assistant.store.record_ids import fix_id

person = Migrations("history")
site = Migrations("history")

# What files of places say. A person's file has its own, and a copy of the site's buildings.
_LISTS = """
CREATE TABLE listed_buildings (key TEXT PRIMARY KEY, name TEXT NOT NULL, lat REAL, lon REAL, label TEXT);
CREATE TABLE listed_access_points (name TEXT PRIMARY KEY, building TEXT NOT NULL, room TEXT) WITHOUT ROWID
"""

# A record's id is its time and a digest of its content, so the tables are in order of time and hold no duplicates.
_RECORDS = """
CREATE TABLE imports (
    id INTEGER PRIMARY KEY, key TEXT NOT NULL UNIQUE, source TEXT NOT NULL, started INTEGER NOT NULL,
    finished INTEGER NOT NULL DEFAULT 0
);
CREATE TABLE fixes (
    id INTEGER PRIMARY KEY, offset INTEGER, lat REAL, lon REAL, accuracy_m REAL, access_point TEXT, network TEXT,
    building TEXT, room TEXT, device TEXT NOT NULL, import_id INTEGER NOT NULL
);
CREATE TABLE tracks (
    id INTEGER PRIMARY KEY, import_id INTEGER NOT NULL, last INTEGER NOT NULL, size INTEGER NOT NULL,
    device TEXT NOT NULL, data BLOB NOT NULL
);
CREATE TABLE reported_stays (
    id INTEGER PRIMARY KEY, end INTEGER, offset INTEGER, building TEXT, room TEXT, label TEXT, lat REAL, lon REAL,
    place_key TEXT, access_point TEXT, network TEXT, note TEXT, device TEXT NOT NULL, sensed INTEGER NOT NULL,
    import_id INTEGER NOT NULL
);
CREATE INDEX sensed_stays ON reported_stays (id) WHERE sensed;
CREATE TABLE repeats (record INTEGER, import_id INTEGER, PRIMARY KEY (record, import_id)) WITHOUT ROWID;
CREATE TABLE blanks (start INTEGER NOT NULL, end INTEGER NOT NULL, device TEXT);
CREATE TABLE forgotten_places (digest BLOB PRIMARY KEY) WITHOUT ROWID
"""

_PLACES = """
CREATE TABLE buildings (
    id INTEGER PRIMARY KEY AUTOINCREMENT, own_name TEXT, given_name TEXT, role TEXT, made_up_name TEXT,
    own_type TEXT, label TEXT, labelled INTEGER, guessed_type TEXT, guessed INTEGER,
    lat REAL, lon REAL, located INTEGER, zone TEXT, listed INTEGER NOT NULL DEFAULT 0
);
CREATE INDEX buildings_by_role ON buildings (role) WHERE role IS NOT NULL;
CREATE INDEX buildings_by_guess ON buildings (guessed) WHERE guessed IS NOT NULL;
CREATE TABLE anchors (
    key TEXT PRIMARY KEY, building INTEGER NOT NULL, born INTEGER, name TEXT, label TEXT, lat REAL, lon REAL
) WITHOUT ROWID;
CREATE INDEX anchors_by_building ON anchors (building);
CREATE INDEX anchors_by_birth ON anchors (born);
CREATE INDEX anchors_by_position ON anchors (lat, lon) WHERE lat IS NOT NULL;
CREATE TABLE aliases (key TEXT PRIMARY KEY, name TEXT NOT NULL, building INTEGER NOT NULL) WITHOUT ROWID;
CREATE TABLE rooms (
    id INTEGER PRIMARY KEY AUTOINCREMENT, building INTEGER NOT NULL, key TEXT NOT NULL, name TEXT NOT NULL,
    UNIQUE (building, key)
)
"""

_DERIVED = """
CREATE TABLE stays (
    id INTEGER PRIMARY KEY, start INTEGER NOT NULL, end INTEGER NOT NULL, building INTEGER NOT NULL,
    room INTEGER NOT NULL, offset INTEGER NOT NULL, note TEXT, estimated INTEGER NOT NULL
);
CREATE INDEX stays_by_start ON stays (start);
CREATE INDEX stays_by_building ON stays (building, start);
CREATE TABLE centres (
    anchor TEXT NOT NULL, learned INTEGER NOT NULL, lat REAL NOT NULL, lon REAL NOT NULL, weight REAL NOT NULL,
    PRIMARY KEY (anchor, learned)
) WITHOUT ROWID;
CREATE INDEX centres_by_time ON centres (learned);
CREATE TABLE checkpoints (time INTEGER PRIMARY KEY, state TEXT NOT NULL)
"""


def _create(db: Database, *scripts: str) -> None:
    for statement in ";".join(scripts).split(";"):
        db.execute(statement)


@person()
def m001_history(db: Database) -> None:
    _create(db, _LISTS, _RECORDS, _PLACES, _DERIVED)


@person()
def m002_tracks_become_rows(db: Database) -> None:
    """A track held up to a thousand fixes in one blob, and shared its time with no other fix."""
    conn, no_offset = db.conn, 1 << 20
    for (track,) in conn.execute("SELECT id FROM tracks").fetchall():
        query = "SELECT import_id, device, data FROM tracks WHERE id = ?"
        import_id, device, data = conn.execute(query, [track]).fetchone()
        rows = [
            (fix_id(Fix(time, lat=lat, lon=lon, device=device)), offset, lat, lon, accuracy_m, device, import_id)
            for time, offset, lat, lon, accuracy_m in struct.iter_unpack("<qiddd", data)
        ]
        conn.executemany(
            f"""INSERT OR IGNORE INTO fixes (id, offset, lat, lon, accuracy_m, device, import_id)
            VALUES (?, nullif(?, {no_offset}), ?, ?, ?, ?, ?)""",
            rows,
        )
        holders = conn.execute("SELECT import_id FROM repeats WHERE record = ?", [track]).fetchall()
        conn.execute("DELETE FROM repeats WHERE record = ?", [track])
        repeats = [(row[0], holder) for (holder,) in holders for row in rows]
        conn.executemany("INSERT OR IGNORE INTO repeats (record, import_id) VALUES (?, ?)", repeats)
    conn.execute("DROP TABLE tracks")


@person()
def m003_resume_points_name_their_fields(db: Database) -> None:
    def named(fields: str, values: list[Any]) -> dict[str, Any]:
        return dict(zip(fields.split(), values, strict=True))

    tracker = "device stay pending away_since away_m left base moved scatter_m interval_s"
    cluster = """first last start offset estimated lat lon weight positions firm building name access_point network
        room next_room next_access_point next_since flaps"""
    span = "start end building room offset note estimated device moved"
    session = "start end offset building room label lat lon place_key access_point network note device user"
    db.execute("CREATE TABLE resume_points (time INTEGER PRIMARY KEY, state TEXT NOT NULL)")
    for time, saved in db.execute("SELECT time, state FROM checkpoints"):
        state = named("resolved_to trackers spans sessions", json.loads(saved))
        for part, fields in (("trackers", tracker), ("spans", span), ("sessions", session)):
            state[part] = [named(fields, values) for values in state[part]]
        for each in state["trackers"]:
            for part in ("stay", "pending"):
                if each[part]:
                    each[part] = named(cluster, each[part])
                    each[part]["firm"] = bool(each[part]["firm"])
        db.conn.execute("INSERT INTO resume_points (time, state) VALUES (?, ?)", (time, json.dumps(state)))
    db.execute("DROP TABLE checkpoints")


@site()
def m001_listed_places(db: Database) -> None:
    _create(db, _LISTS, "CREATE TABLE list_revision (token TEXT NOT NULL)")


@site()
def m002_revisions_name_their_changes(db: Database) -> None:
    """Earlier revisions are now kept. Each has two JSON arrays, of the keys of the rows that it changed."""
    db.execute("ALTER TABLE list_revision ADD COLUMN buildings TEXT")
    db.execute("ALTER TABLE list_revision ADD COLUMN access_points TEXT")
