"""The log of one person's imports, and undoing one."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from datetime import datetime
from functools import partial

from assistant.history.ledger import RECORD_TABLES, steps
from assistant.history.revising import revising
from assistant.history.timeline import Timeline
from assistant.store.database import transaction
from assistant.store.record_ids import TIME_SHIFT
from assistant.times import Clock, instant, seconds

UNDER_WAY_S = 600

_ITS_OWN = "id >= :first AND id < :end AND import_id = :import"
_DROP_REPEATS = "DELETE FROM repeats WHERE record >= :first AND record < :end AND import_id = :import"


@dataclass(frozen=True)
class ImportEntry:
    key: str  # the same in the file of everyone whom the import reached
    source: str
    started: datetime
    finished: bool
    records: int  # those that it was the first to bring
    first: datetime | None
    last: datetime | None
    people: int = 1


class ImportLog:
    def __init__(self, timeline: Timeline, clock: Clock) -> None:
        self._timeline, self._conn, self._clock = timeline, timeline.db.conn, clock

    def open(self, key: str, source: str, *, finished: bool = False) -> int:
        """The id of the import with this key, which is made if need be."""
        if row := self._conn.execute("SELECT id, finished FROM imports WHERE key = ?", [key]).fetchone():
            if finished and not row[1]:
                self._conn.execute("UPDATE imports SET finished = 1 WHERE key = ?", [key])
            return row[0]
        values = (key, source, seconds(self._clock()), finished)
        query = "INSERT INTO imports (key, source, started, finished) VALUES (?, ?, ?, ?)"
        return self._conn.execute(query, values).lastrowid or 0

    def is_under_way(self) -> bool:
        """Whether an import is running, as far as the file shows: one that was killed counts too, for a while."""
        query = "SELECT 1 FROM imports WHERE NOT finished AND started > ?"
        return self._conn.execute(query, [seconds(self._clock()) - UNDER_WAY_S]).fetchone() is not None

    def finish(self, import_id: int, source: str, added: int) -> None:
        """It takes over an earlier try that was cut short. A repeat that added nothing leaves no trace."""
        query = "SELECT id, finished FROM imports WHERE source = ? AND id != ?"
        earlier = self._conn.execute(query, (source, import_id)).fetchall()
        cut_short = [other for other, finished in earlier if not finished]
        for other in cut_short:
            self._hand_over(other, import_id)
        if earlier and not added and not cut_short:
            self._hand_over(import_id, earlier[0][0])
        with transaction(self._timeline.db):
            self._conn.execute("UPDATE imports SET finished = 1 WHERE id = ?", [import_id])

    def entries(self) -> list[ImportEntry]:
        records = " UNION ALL ".join(_summary(table) for table in RECORD_TABLES)
        rows = self._conn.execute(
            f"""SELECT key, source, started, finished, total(n), min(first), max(last)
            FROM imports LEFT JOIN ({records}) ON id = import_id GROUP BY id"""
        )
        local, here = self.local, partial(datetime.fromtimestamp, tz=self._timeline.zone())
        return [
            ImportEntry(key, source, here(started), bool(done), int(n), first and local(first), last and local(last))
            for key, source, started, done, n, first, last in rows
        ]

    def local(self, time: int) -> datetime:
        """On the clock of where they were then."""
        query = "SELECT offset FROM stays WHERE start >= coalesce((SELECT max(start) FROM stays WHERE start <= ?), 0)"
        row = self._conn.execute(f"{query} ORDER BY start LIMIT 1", [time]).fetchone()
        return instant(time, row[0]) if row else datetime.fromtimestamp(time, self._timeline.zone())

    def undo(self, key: str, unlearn: Callable[[], object] = lambda: None) -> int | None:
        """Remove the records that no other import holds, and say how many. None if there is no such import.

        If it is cut short, it is listed as unfinished and can be undone again. `unlearn` is called as the stays change.
        """
        with transaction(self._timeline.db):
            row = self._conn.execute("SELECT id, finished FROM imports WHERE key = ?", [key]).fetchone()
            if row is None:
                return None
            self._conn.execute("UPDATE imports SET finished = 0 WHERE key = ?", [key])
        removed, was_finished = 0, row[1]
        for step in steps(self._conn):
            with transaction(self._timeline.db):
                if not self._conn.execute("SELECT 1 FROM imports WHERE id = ? AND key = ?", (row[0], key)).fetchone():
                    break  # another process has undone it, and a new import may have its id
                values = step | {"import": row[0]}
                self._conn.execute(_DROP_REPEATS, values)
                removed += sum(self._remove_records(table, values) for table in RECORD_TABLES)
        with revising(self._timeline):
            # A live source that has written meanwhile keeps its entry.
            self._conn.execute("DELETE FROM imports WHERE key = ? AND NOT finished", [key])
            if removed or not was_finished:
                unlearn()
        return removed

    def anonymise(self, source: str) -> None:
        """An import is named after its files, and those may be named after other people."""
        self._timeline.db.execute("UPDATE imports SET source = ? || ', part ' || id", [source])

    def _remove_records(self, table: str, step: dict[str, int]) -> int:
        conn = self._conn
        conn.execute(
            f"""UPDATE {table} SET import_id = (SELECT min(import_id) FROM repeats WHERE record = id)
            WHERE {_ITS_OWN} AND EXISTS (SELECT 1 FROM repeats WHERE record = id)""",
            step,
        )
        (first,) = conn.execute(f"SELECT min(id) FROM {table} WHERE {_ITS_OWN}", step).fetchone()
        if first is None:
            return 0
        self._timeline.mark_stale(first >> TIME_SHIFT)
        return conn.execute(f"DELETE FROM {table} WHERE {_ITS_OWN}", step).rowcount

    def _hand_over(self, import_id: int, heir: int) -> None:
        """Drop an import from the log, and give its records to another."""
        for step in steps(self._conn):
            with transaction(self._timeline.db):
                values = step | {"import": import_id, "heir": heir}
                for table in RECORD_TABLES:
                    self._conn.execute(f"UPDATE {table} SET import_id = :heir WHERE {_ITS_OWN}", values)
                self._conn.execute(_DROP_REPEATS, values)
        with transaction(self._timeline.db):
            self._conn.execute("DELETE FROM imports WHERE id = ?", [import_id])


def _summary(table: str) -> str:
    """A query for the number of records of each import, and their first and last time."""
    time = f"id >> {TIME_SHIFT}"
    last = f"coalesce(end, {time})" if table == "reported_stays" else time
    return f"SELECT import_id, count(*) AS n, min({time}) AS first, max({last}) AS last FROM {table} GROUP BY import_id"
