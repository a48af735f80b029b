"""Deleting the stored records that tombstones hide. They are looked for with no write lock, and go in short steps."""

from __future__ import annotations

from functools import lru_cache
from math import floor

from sqlite_utils import Database

from assistant.history import ledger
from assistant.history.timeline import Timeline
from assistant.places.tombstones import CELLS_PER_DEGREE, Tombstones
from assistant.store.database import snapshot, transaction
from assistant.store.record_ids import first_id
from assistant.times import FOREVER

_AT_PLACES = "SELECT id FROM fixes WHERE id >= :first AND id < :end AND hides(access_point, building, lat, lon)"
_GONE = " AND ".join(f"NOT EXISTS (SELECT 1 FROM {table} WHERE id = record)" for table in ledger.RECORD_TABLES)


def erase_hidden(timeline: Timeline, first: int = 0, last: int = FOREVER) -> int:
    """Gives their number. Only the fixes in [first, last) are looked at. The caller marks those stale."""
    tombstones = Tombstones(timeline.db)
    return _erase_reported_stays(timeline, tombstones) + _erase_fixes(timeline.db, tombstones, first, last)


def visits_to(timeline: Timeline, building: int, since: int, *, stated: bool) -> set[tuple[int, int, str | None]]:
    """As blanks, for the device that showed each. The `stated` ones have none."""
    replay = timeline.derivation(since)
    for _ in replay.run():
        pass
    spans = (span for span in replay.all_spans() if span.building == building)
    return {(span.start, span.end + 1, span.device) for span in spans if stated or span.device is not None}


def erase_empty_imports(db: Database) -> None:
    used = " UNION ".join(f"SELECT DISTINCT import_id FROM {table}" for table in (*ledger.RECORD_TABLES, "repeats"))
    if db.execute(f"SELECT 1 FROM imports WHERE id NOT IN ({used})").fetchall():  # else it needs no write lock
        with transaction(db):
            db.execute(f"DELETE FROM imports WHERE id NOT IN ({used})")


def _erase_fixes(db: Database, tombstones: Tombstones, first: int, last: int) -> int:
    @lru_cache(maxsize=100_000)
    def hides_cell(access_point: str | None, building: str | None, row: int, column: int) -> bool:
        middle = ((row + 0.5) / CELLS_PER_DEGREE, (column + 0.5) / CELLS_PER_DEGREE)
        return tombstones.hides_place(access_point, building, *middle)

    def hides(access_point: str | None, building: str | None, lat: float | None, lon: float | None) -> bool:
        if lat is None or lon is None:
            return tombstones.hides_place(access_point, building, None, None)
        return hides_cell(access_point, building, floor(lat * CELLS_PER_DEGREE), floor(lon * CELLS_PER_DEGREE))

    conn, erased = db.conn, 0
    conn.create_function("hides", 4, hides)
    blanks = [(first_id(start), first_id(end), device) for device, start, end in tombstones.blanks()]
    for step in ledger.steps(conn, first, last):
        at_places = conn.execute(_AT_PLACES, step).fetchall() if tombstones.has_places else []
        ranges = [(max(start, step["first"]), min(end, step["end"]), device) for start, end, device in blanks]
        with transaction(db):
            query = "DELETE FROM fixes WHERE id >= ? AND id < ? AND device = coalesce(?, device)"
            erased += conn.executemany(query, [blank for blank in ranges if blank[0] < blank[1]]).rowcount
            erased += conn.executemany("DELETE FROM fixes WHERE id = ?", at_places).rowcount
            conn.execute(f"DELETE FROM repeats WHERE record >= :first AND record < :end AND {_GONE}", step)
    conn.create_function("hides", 4, None)
    return erased


def _erase_reported_stays(timeline: Timeline, tombstones: Tombstones) -> int:
    """A stay that reaches beyond a forgotten time keeps the part outside it."""
    conn = timeline.db.conn
    with snapshot(conn):
        ids = conn.execute("SELECT id FROM reported_stays ORDER BY id")
        changed = [
            (id, stay.start, left)
            for (id,), stay in zip(ids, ledger.reported_stays(conn, 0, FOREVER), strict=True)
            if (left := tombstones.what_is_left(stay)) != [stay]
        ]
    with transaction(timeline.db):
        if changed:
            timeline.mark_stale(changed[0][1])
        for id, _, left in changed:
            ledger.cut_down(conn, id, left)
            conn.execute("DELETE FROM repeats WHERE record = ?", [id])
    return len(changed)
