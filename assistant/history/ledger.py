"""Records as they came. An id is the record's time and a digest of its content, so storing one twice does nothing."""

from __future__ import annotations

import sqlite3
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from functools import lru_cache
from itertools import chain, repeat
from typing import TYPE_CHECKING, Any, NamedTuple
from zlib import crc32

from assistant.history import tracks
from assistant.history.clue import Sighting
from assistant.history.spans import FOREVER
from assistant.records import Fix, FixColumns, ReportedStay

if TYPE_CHECKING:
    from numpy import ndarray

TIME_SHIFT = 30
RECORD_TABLES = ("fixes", "tracks", "reported_stays")
SHORTEST_TRACK = 256  # fixes

_DIGEST_MASK = (1 << TIME_SHIFT) - 1
_MIX = 663_608_941  # odd and large, so that two nearby positions do not share a digest


@dataclass
class Batch:
    """Checked records on their way to one person's file."""

    fixes: list[Fix] = field(default_factory=list)
    stays: list[ReportedStay] = field(default_factory=list)
    columns: list[FixColumns] = field(default_factory=list)

    def __len__(self) -> int:
        return len(self.fixes) + len(self.stays) + sum(len(columns.time) for columns in self.columns)


class Stored(NamedTuple):
    added: int
    earliest: int | None  # of the records added


def first_id(time: int) -> int:
    return max(time, 0) << TIME_SHIFT


def is_sensed(stay: ReportedStay) -> bool:
    """A sensor's session may flap or come from a device left behind. Any other stay is taken as stated."""
    if stay.end is None or stay.end == stay.start or stay.place_key or stay.note:
        return False
    return bool(stay.access_point or (stay.device and stay.lat is None))


def store(conn: sqlite3.Connection, batch: Batch, import_id: int) -> Stored:
    parts = [_store_fixes(conn, batch.fixes, import_id), _store_stays(conn, batch.stays, import_id)]
    parts += [part for columns in batch.columns for part in _store_columns(conn, columns, import_id)]
    times = [part.earliest for part in parts if part.earliest is not None]
    return Stored(sum(part.added for part in parts), min(times, default=None))


def last_time(conn: sqlite3.Connection) -> int:
    query = f"""SELECT max(time) FROM (SELECT max(id) >> {TIME_SHIFT} AS time FROM fixes
        UNION ALL SELECT max(id) >> {TIME_SHIFT} FROM reported_stays
        UNION ALL SELECT last FROM tracks WHERE id = (SELECT max(id) FROM tracks))"""
    return conn.execute(query).fetchone()[0] or 0


def has_sensed_records(conn: sqlite3.Connection) -> bool:
    query = """SELECT EXISTS (SELECT 1 FROM fixes) OR EXISTS (SELECT 1 FROM tracks)
        OR EXISTS (SELECT 1 FROM reported_stays WHERE sensed)"""
    return bool(conn.execute(query).fetchone()[0])


def sightings(conn: sqlite3.Connection, since: int, until: int) -> Iterator[Sighting]:
    """The fixes from `since` to `until` inclusive. They are plain tuples in the order of `Sighting`."""

    def rows(first: int, last: int) -> Iterable[Sighting]:
        return conn.execute(
            f"""SELECT id >> {TIME_SHIFT}, offset, lat, lon, accuracy_m, access_point, network, building, room, device,
            NULL, NULL FROM fixes WHERE id BETWEEN ? AND ? ORDER BY id""",
            (first_id(first), first_id(last) | _DIGEST_MASK),
        )

    def runs() -> Iterator[Iterable[Any]]:
        first = since
        for id, last in _tracks_between(conn, since, until):
            yield rows(first, (id >> TIME_SHIFT) - 1)
            yield tracks.sightings(*_read_track(conn, id), since, until)
            first = last + 1
        yield rows(first, until)

    return chain.from_iterable(runs())


def fixes(conn: sqlite3.Connection) -> Iterator[Fix]:
    for row in sightings(conn, 0, FOREVER):
        yield Fix._make((*row[:4], row[4] if row[4] and row[4] > 0 else None, *row[5:10], None))


def reported_stays(conn: sqlite3.Connection, since: int, before: int) -> Iterator[ReportedStay]:
    """Those that start in [since, before), in order of id."""
    rows = conn.execute(
        f"""SELECT id >> {TIME_SHIFT}, end, offset, building, room, label, lat, lon, place_key, access_point, network,
        note, device FROM reported_stays WHERE id >= ? AND id < ? ORDER BY id""",
        (first_id(since), first_id(before)),
    )
    return (ReportedStay(*row) for row in rows)


@lru_cache(maxsize=1024)
def _digest(fields: tuple[object, ...]) -> int:
    # 7 and 7.0 are one coordinate, and the store hands back the second.
    return crc32(ascii([float(part) if isinstance(part, int) else part for part in fields]).encode())


def _store_fixes(conn: sqlite3.Connection, fixes: list[Fix], import_id: int) -> Stored:
    ids = [
        fix.time << TIME_SHIFT
        | round((fix.lat or 0) * 1e7) * _MIX + round((fix.lon or 0) * 1e7) + _digest(fix[5:10]) & _DIGEST_MASK
        for fix in fixes
    ]
    for track, _ in _tracks_between(conn, min(ids) >> TIME_SHIFT, max(ids) >> TIME_SHIFT) if ids else []:
        _unpack_track(conn, track)
    rows = ((id, *fix[1:10], import_id) for id, fix in zip(ids, fixes, strict=True))
    return _insert(conn, "fixes", "?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?", ids, rows, import_id)


def _store_columns(conn: sqlite3.Connection, columns: FixColumns, import_id: int) -> Iterator[Stored]:
    """As tracks where their time is free, and otherwise as rows."""
    import numpy as np

    for piece in tracks.pack(columns, np.unique(_column_ids(columns), return_index=True)[1]):
        data, first, last = piece.tobytes(), int(piece["time"][0]), int(piece["time"][-1])
        id = first_id(first) | crc32(data, _digest((columns.device,))) & _DIGEST_MASK
        others = _tracks_between(conn, first, last)
        rows = conn.execute("SELECT 1 FROM fixes WHERE id >= ? AND id < ?", (first_id(first), first_id(last + 1)))
        if others == [(id, last)] or not (others or rows.fetchone() or len(piece) < SHORTEST_TRACK):
            row = (id, import_id, last, len(piece), columns.device, data)
            added, earliest = _insert(conn, "tracks", "?, ?, ?, ?, ?, ?", [id], [row], import_id)
            yield Stored(added * len(piece), earliest)
        else:
            for other, _ in others:
                _unpack_track(conn, other)
            yield _store_as_rows(conn, tracks.unpack(data, columns.device), import_id)


def _column_ids(columns: FixColumns) -> ndarray:
    """The ids that `_store_fixes` would give them."""
    north, east = ((degrees * 1e7).round().astype("int64") for degrees in (columns.lat, columns.lon))
    digests = north * _MIX + east + _digest((None, None, None, None, columns.device)) & _DIGEST_MASK
    return columns.time << TIME_SHIFT | digests


def _store_as_rows(conn: sqlite3.Connection, columns: FixColumns, import_id: int) -> Stored:
    ids = _column_ids(columns).tolist()
    offsets = repeat(None) if columns.offset is None else columns.offset.tolist()
    # SQLite stores NaN as NULL.
    where = (columns.lat.tolist(), columns.lon.tolist(), columns.accuracy_m.tolist())
    rows = zip(ids, offsets, *where, repeat(columns.device), repeat(import_id), strict=False)
    return _insert(conn, "fixes", "?, ?, ?, ?, ?, NULL, NULL, NULL, NULL, ?, ?", ids, rows, import_id)


def _tracks_between(conn: sqlite3.Connection, first: int, last: int) -> list[tuple[int, int]]:
    """The id and last time of each track that reaches into this range."""
    query = """SELECT id, last FROM tracks WHERE id >= coalesce((SELECT max(id) FROM tracks WHERE id < :low), 0)
        AND id <= :high AND last >= :first ORDER BY id"""
    return conn.execute(
        query, {"low": first_id(first), "high": first_id(last) | _DIGEST_MASK, "first": first}
    ).fetchall()


def _read_track(conn: sqlite3.Connection, id: int) -> tuple[bytes, str]:
    return conn.execute("SELECT data, device FROM tracks WHERE id = ?", [id]).fetchone()


def _unpack_track(conn: sqlite3.Connection, id: int) -> None:
    """Its rows belong to the import that brought it, and are repeats of each other import that held it."""
    track = tracks.unpack(*_read_track(conn, id))
    query = "SELECT import_id FROM tracks WHERE id = :id UNION ALL SELECT import_id FROM repeats WHERE record = :id"
    holders = conn.execute(query, {"id": id}).fetchall()
    conn.execute("DELETE FROM tracks WHERE id = ?", [id])
    conn.execute("DELETE FROM repeats WHERE record = ?", [id])
    for (import_id,) in holders:
        _store_as_rows(conn, track, import_id)


def _store_stays(conn: sqlite3.Connection, stays: list[ReportedStay], import_id: int) -> Stored:
    ids = [stay.start << TIME_SHIFT | _digest((stay.end, *stay[3:13])) & _DIGEST_MASK for stay in stays]
    rows = ((id, *stay[1:13], is_sensed(stay), import_id) for id, stay in zip(ids, stays, strict=True))
    return _insert(conn, "reported_stays", ", ".join("?" * 15), ids, rows, import_id)


def _insert(
    conn: sqlite3.Connection, table: str, values: str, ids: list[int], rows: Iterable[tuple], import_id: int
) -> Stored:
    earliest = min(ids, default=None)
    if ids and conn.execute(f"SELECT 1 FROM {table} WHERE id BETWEEN ? AND ?", (earliest, max(ids))).fetchone():
        listed = str(ids)
        # Undoing the import that first brought a record must leave it for the others that hold it too.
        conn.execute(
            f"""INSERT OR IGNORE INTO repeats SELECT id, :import FROM {table}
            WHERE id IN (SELECT value FROM json_each(:ids)) AND import_id != :import""",
            {"ids": listed, "import": import_id},
        )
        query = f"SELECT min(value) FROM json_each(?) WHERE NOT EXISTS (SELECT 1 FROM {table} WHERE id = value)"
        earliest = conn.execute(query, [listed]).fetchone()[0]
    if earliest is None:
        return Stored(0, None)
    added = conn.executemany(f"INSERT OR IGNORE INTO {table} VALUES ({values})", rows).rowcount
    return Stored(added, earliest >> TIME_SHIFT)
