"""Records as they came. Storing one twice does nothing, since its id says what it is."""

import json
import sqlite3
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import chain, islice, repeat
from math import nan
from operator import add
from time import sleep
from typing import NamedTuple

from assistant.records import Fix, ReportedStay, as_fix
from assistant.store.database import TURN_S, snapshot
from assistant.store.record_ids import TIME_SHIFT, first_id, fix_id, stay_id
from assistant.times import FOREVER

RECORD_TABLES = ("fixes", "reported_stays")
STEP = 100_000  # fixes that are removed or handed over in one transaction
_PAGE = 1024  # fixes that are read or written at once, and fit in a processor's cache
_ROWS_AT_ONCE = 64  # in one statement, which is twice as quick as one each; older SQLite binds at most 999 values
_UNSTORED = {"time": f"id >> {TIME_SHIFT}", "start": f"id >> {TIME_SHIFT}", "user": "NULL"}


@dataclass
class Batch:
    """Checked records on their way to one person's file."""

    fixes: list[Fix] = field(default_factory=list)
    stays: list[ReportedStay] = field(default_factory=list)

    def __len__(self) -> int:
        return len(self.fixes) + len(self.stays)


class Stored(NamedTuple):
    added: int
    earliest: int | None  # of the records added


class Tally(NamedTuple):
    records: int
    older: int  # that start before a given time
    first: int
    last: int


def store(conn: sqlite3.Connection, batch: Batch, import_id: int) -> Stored:
    stays = _columns(batch.stays) | {"sensed": [stay.is_sensed for stay in batch.stays]}
    parts = [_insert(conn, "reported_stays", list(map(stay_id, batch.stays)), stays, import_id)]
    for first in range(0, len(batch.fixes), _PAGE):
        page = batch.fixes[first : first + _PAGE]
        parts.append(_insert(conn, "fixes", list(map(fix_id, page)), _columns(page), import_id))
    times = [part.earliest for part in parts if part.earliest is not None]
    return Stored(sum(part.added for part in parts), min(times, default=None))


def fixes(conn: sqlite3.Connection, since: int, before: int) -> Iterator[Fix]:
    """Those in [since, before), in order of id."""
    return map(as_fix, chain.from_iterable(_pages(conn, first_id(since), first_id(min(before, FOREVER)))))


def reported_stays(conn: sqlite3.Connection, since: int, before: int) -> Iterator[ReportedStay]:
    """Those that start in [since, before), in order of id."""
    ids = first_id(since), first_id(min(before, FOREVER))
    return map(
        ReportedStay._make, conn.execute(f"SELECT {_from('reported_stays', ReportedStay._fields)} ORDER BY id", ids)
    )


def last_time(conn: sqlite3.Connection) -> int:
    """At which a record starts."""
    ids = (conn.execute(f"SELECT max(id) FROM {table}").fetchone()[0] or 0 for table in RECORD_TABLES)
    return max(ids) >> TIME_SHIFT


def last_end(conn: sqlite3.Connection) -> int:
    return max(last_time(conn), conn.execute("SELECT max(end) FROM reported_stays").fetchone()[0] or 0)


def id_after(conn: sqlite3.Connection, table: str, first: int, count: int) -> int | None:
    """That of the record which follows `count` others, from the id `first` on."""
    row = conn.execute(f"SELECT id FROM {table} WHERE id >= ? ORDER BY id LIMIT 1 OFFSET ?", (first, count)).fetchone()
    return row[0] if row else None


def steps(conn: sqlite3.Connection, since: int = 0, before: int = FOREVER) -> Iterator[dict[str, int]]:
    """Ranges that cover the ids of [since, before), each for a transaction of its own. Others can write in between."""
    first, last = first_id(since), first_id(min(before, FOREVER))
    while (end := id_after(conn, "fixes", first, STEP)) and end < last:
        yield {"first": first, "end": end}
        first = end
        if not conn.in_transaction:
            sleep(TURN_S)
    yield {"first": first, "end": last}


def ids_of(conn: sqlite3.Connection, import_keys: Iterable[str] | None = None) -> set[int]:
    """Of every record, or of those that these imports brought."""
    chosen = "?1 IS NULL OR import_id IN (SELECT id FROM imports WHERE key IN (SELECT value FROM json_each(?1)))"
    keys = None if import_keys is None else json.dumps(list(import_keys))
    return {id for table in RECORD_TABLES for (id,) in conn.execute(f"SELECT id FROM {table} WHERE {chosen}", [keys])}


def tally(conn: sqlite3.Connection, time: int) -> Tally:
    ids = " UNION ALL ".join(f"SELECT id FROM {table}" for table in RECORD_TABLES)
    query = f"SELECT count(*), total(id < ?), min(id) >> {TIME_SHIFT}, max(id) >> {TIME_SHIFT} FROM ({ids})"
    return Tally(*(int(figure or 0) for figure in conn.execute(query, [first_id(time)]).fetchone()))


def cut_down(conn: sqlite3.Connection, id: int, parts: list[ReportedStay]) -> None:
    """Puts its parts, if any, in the place of a stored stay."""
    for (import_id,) in conn.execute("SELECT import_id FROM reported_stays WHERE id = ?", [id]).fetchall():
        conn.execute("DELETE FROM reported_stays WHERE id = ?", [id])
        store(conn, Batch(stays=parts), import_id)


def has_sensed_records(conn: sqlite3.Connection) -> bool:
    query = "SELECT EXISTS (SELECT 1 FROM fixes) OR EXISTS (SELECT 1 FROM reported_stays WHERE sensed)"
    return bool(conn.execute(query).fetchone()[0])


def named_spots(conn: sqlite3.Connection) -> Iterator[tuple[str, float, float]]:
    """Each name that a stay with no id gives, with its position."""
    yield from conn.execute(
        """SELECT DISTINCT building, lat, lon FROM reported_stays
        WHERE building NOT NULL AND lat NOT NULL AND place_key IS NULL"""
    )


def _from(table: str, fields: Sequence[str]) -> str:
    return f"{', '.join(_UNSTORED.get(name, name) for name in fields)} FROM {table} WHERE id >= ? AND id < ?"


def _pages(conn: sqlite3.Connection, first: int, end: int) -> Iterator[Iterator[tuple[object, ...]]]:
    """Each cell takes time to fetch, so the names, which as a rule are the same for a whole page, are fetched once."""
    names_at = Fix._fields.index("access_point")
    while first < end:
        with snapshot(conn):
            ids = first, min(id_after(conn, "fixes", first, _PAGE) or end, end)
            names = conn.execute(f"SELECT DISTINCT {_from('fixes', Fix._fields[names_at:])} LIMIT 2", ids).fetchall()
            fields, shared = (Fix._fields[:names_at], names[0]) if len(names) == 1 else (Fix._fields, ())
            rows = conn.execute(f"SELECT {_from('fixes', fields)} ORDER BY id", ids).fetchall()
        yield map(add, rows, repeat(shared))
        first = ids[1]


def _columns(records: Sequence[Fix] | Sequence[ReportedStay]) -> dict[str, Sequence[object]]:
    """Less those that are empty throughout. sqlite3 is slow to bind None, and SQLite stores NaN as NULL too."""
    names = records[0]._fields if records else ()
    cells = list(chain.from_iterable(records))
    columns = {name: cells[index :: len(names)] for index, name in enumerate(names) if name not in _UNSTORED}
    used = {name: values for name, values in columns.items() if values != [None] * len(values)}
    return {name: [nan if value is None else value for value in values] for name, values in used.items()}


def _insert(
    conn: sqlite3.Connection, table: str, ids: list[int], columns: dict[str, Sequence[object]], import_id: int
) -> Stored:
    earliest = min(ids, default=None)
    if ids and conn.execute(f"SELECT 1 FROM {table} WHERE id = ?", [earliest]).fetchone():
        query = f"SELECT min(value) FROM json_each(?) WHERE NOT EXISTS (SELECT 1 FROM {table} WHERE id = value)"
        earliest = conn.execute(query, [str(ids)]).fetchone()[0]
    insert = f"INSERT OR IGNORE INTO {table} (id, {', '.join(columns)}, import_id) VALUES "
    row, width = f"(?, {'?, ' * len(columns)}{import_id:d})", len(columns) + 1
    cells, added = chain.from_iterable(zip(ids, *columns.values(), strict=True)), 0
    while earliest is not None and (some := tuple(islice(cells, _ROWS_AT_ONCE * width))):
        added += conn.execute(insert + ", ".join([row] * (len(some) // width)), some).rowcount
    if added < len(ids) and added < len(set(ids)):
        # Undoing the import that first brought a record must leave it for the others that hold it too.
        conn.execute(
            f"""INSERT OR IGNORE INTO repeats (record, import_id) SELECT id, :import FROM {table}
            WHERE id IN (SELECT value FROM json_each(:ids)) AND import_id != :import""",
            {"ids": str(ids), "import": import_id},
        )
    return Stored(added, earliest and earliest >> TIME_SHIFT)
