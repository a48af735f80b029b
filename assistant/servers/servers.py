"""`Servers`: those that a person follows, and how far each has been read."""

from __future__ import annotations

import json
from collections import Counter
from dataclasses import dataclass, field
from datetime import datetime
from pathlib import Path
from typing import TYPE_CHECKING, Any
from urllib.parse import urlsplit

from assistant.errors import AssistantError, FetchError, StoreError
from assistant.history.history import History
from assistant.lapses import Lapse, after_failure
from assistant.progress import Progress, no_progress
from assistant.records import Record, Skipped
from assistant.store.database import empty_log, transaction
from assistant.store.sign_ins import SignIns
from assistant.times import DAY_S, Clock, instant, seconds

if TYPE_CHECKING:
    from assistant.servers.interface import Connection, Kind
    from assistant.servers.opening import OpenedServer

REFRESH_S = 120
OVERLAP_S = 900  # before the newest record, for those that reach the server a little out of order
LOOK_BACK_S = 7 * DAY_S  # once a day, for those that reach it much later
BATCH = 20_000  # records held in memory

Row = dict[str, Any]


@dataclass(frozen=True)
class ServerStatus:
    id: int
    kind: str
    url: str
    entity: str
    refreshed: datetime | None  # when all that it had was last fetched
    error: str | None  # why the latest fetch failed
    import_key: str  # for `imports undo`
    added: int = 0  # by the call that gave this status, as are the skipped
    skipped: dict[str, int] = field(default_factory=dict)  # by reason

    @property
    def name(self) -> str:
        return f"{self.kind} at {urlsplit(self.url).hostname}"


@dataclass
class _Fetch:
    row: Row
    progress: Progress
    reached: dict[str, int]  # by stream
    held: list[Record] = field(default_factory=list)
    added: int = 0
    skipped: Counter[str] = field(default_factory=Counter)


class _Stopped(Exception):
    """Recording was paused meanwhile, or the server removed or changed."""


class Servers:
    def __init__(self, history: History, clock: Clock, secrets: Path) -> None:
        self._db, self._history, self._clock = history.timeline.db, history, clock
        self._sign_ins = SignIns(secrets, "server")

    def add(
        self, server: OpenedServer, *, since: datetime | None = None, progress: Progress = no_progress
    ) -> ServerStatus:
        """Follows it and fetches its past. Adding it again changes its secret and options, and goes on from there."""
        row = {"kind": server.kind, "url": server.url, "entity": server.entity, "since": since and seconds(since)}
        with transaction(self._db):
            self._db.execute(
                """INSERT INTO servers (kind, url, entity, login, since)
                VALUES (:kind, :url, :entity, :login, coalesce(:since, 0))
                ON CONFLICT (kind, url) DO UPDATE SET entity = :entity, login = :login, since = coalesce(:since, since),
                reached = iif(:since < since, '{}', reached),
                checked = 0, error = NULL, failing_since = NULL, lapsed = NULL""",
                {**row, "login": server.sign_in and server.sign_in.login},
            )
            if server.sign_in:
                self._sign_ins.save(server.url, server.sign_in)
            self._sign_ins.keep_only(self.signed_in())
            (stored,) = self._db.query("SELECT * FROM servers WHERE kind = :kind AND url = :url", row)
        return self._refresh(stored, progress)

    def all(self) -> list[ServerStatus]:
        return list(map(_status, self._rows()))

    def lapses(self) -> list[Lapse]:
        return [
            Lapse("server", row["id"], _status(row).name, instant(at), instant(row["refreshed"] or 0), row["error"])
            for row in self._rows()
            if (at := row["lapsed"])
        ]

    def signed_in(self) -> list[tuple[str, str]]:
        """The URL and the login of each that needs a secret."""
        return [(row["url"], row["login"]) for row in self._rows() if row["login"] is not None]

    def remove(self, id: int) -> ServerStatus:
        """Its secret is erased. The history that it gave stays."""
        with transaction(self._db):
            status = next((status for status in self.all() if status.id == id), None)
            if status is None:
                raise AssistantError(f"There is no server {id}. `wherenext server list` shows their numbers.")
            self._db.execute("DELETE FROM servers WHERE id = ?", [id])
            self._sign_ins.keep_only(self.signed_in())
        empty_log(self._db.conn)
        return status

    def due(self) -> bool:
        return any(map(self._is_due, self._rows())) and not self._history.paused

    def refresh(
        self, *, force: bool = False, everything: bool = False, progress: Progress = no_progress
    ) -> list[ServerStatus]:
        """Fetches what is new from those that are due, or with `everything` all again. Not while paused."""
        return [
            self._refresh(row | {"reached": "{}"} if everything else row, progress)
            if force or everything or self._is_due(row)
            else _status(row)
            for row in self._rows()
        ]

    def _is_due(self, row: Row) -> bool:
        return not 0 <= self._now() - row["checked"] < max(REFRESH_S, row["wait_s"] if row["error"] else 0)

    def _refresh(self, row: Row, progress: Progress) -> ServerStatus:
        if self._history.paused:
            return _status(row)
        fetch, now = _Fetch(row, progress, json.loads(row["reached"])), self._now()
        looks_back = not 0 <= now - row["looked_back"] < DAY_S
        outcome: Row = {"checked": now, "refreshed": now, "error": None, "failing_since": None, "lapsed": None}
        outcome["looked_back"] = now if looks_back else row["looked_back"]
        try:
            self._fetch(fetch, now, looks_back)
        except _Stopped:
            outcome = {"checked": row["checked"]}
        except StoreError:
            raise
        except AssistantError as error:
            failure = error.of(urlsplit(row["url"]).hostname or "") if isinstance(error, FetchError) else error
            outcome = after_failure(row, failure, now)
        columns = ", ".join(f"{name} = :{name}" for name in outcome)
        self._db.execute(f"UPDATE servers SET {columns} WHERE id = :id", {**outcome, "id": row["id"]})
        return _status(row | outcome, added=fetch.added, skipped=dict(fetch.skipped.most_common()))

    def _fetch(self, fetch: _Fetch, now: int, looks_back: bool) -> None:
        from assistant.servers.connection import connected
        from assistant.servers.opening import KINDS

        row, kind = fetch.row, KINDS[fetch.row["kind"]]
        sign_in = None if row["login"] is None else self._sign_ins.get(row["url"], row["login"])
        if row["login"] is not None and not sign_in:
            raise FetchError(f"needs {kind.secret}. Give it with `wherenext server add`")
        try:
            with connected(kind, row["url"], sign_in) as get:
                for stream in kind.streams(get, row["entity"]):
                    self._fetch_stream(fetch, kind, get, stream, now, looks_back)
        except FetchError:
            self._store(fetch)  # the next try goes on from here
            raise
        self._store(fetch)

    def _fetch_stream(
        self, fetch: _Fetch, kind: Kind, get: Connection, stream: str, now: int, looks_back: bool
    ) -> None:
        since = min(fetch.reached.get(stream, 0), now)
        if kind.fills_in:
            since = min(since - OVERLAP_S, now - LOOK_BACK_S * looks_back)
        since, first = max(since, fetch.row["since"]), None
        for page in kind.pages(get, stream, since, now) if since < now else ():
            fetch.skipped.update(record.reason for record in page.records if isinstance(record, Skipped))
            fetch.held += page.records
            fetch.reached[stream] = max(page.reached, min(fetch.reached.get(stream, 0), now))
            if first := first or page.reached:
                fetch.progress(f"Fetching from {kind.name}", fetch.reached[stream] - first, now - first)
            if len(fetch.held) >= BATCH:
                self._store(fetch)

    def _store(self, fetch: _Fetch) -> None:
        """The records and how far they reach, together."""
        with transaction(self._db):
            update = "UPDATE servers SET reached = :reached WHERE id = :id AND entity = :entity"
            values = {**fetch.row, "reached": json.dumps(fetch.reached)}
            if self._history.paused or not self._db.execute(update, values).rowcount:
                raise _Stopped
            fetch.added += self._history.record(fetch.held, _source(fetch.row))
        fetch.held = []

    def _rows(self) -> list[Row]:
        return list(self._db.query("SELECT * FROM servers ORDER BY id"))

    def _now(self) -> int:
        return seconds(self._clock())


def _source(row: Row) -> str:
    """Not its host, which would travel in a bundle."""
    return f"{row['kind']}-{row['id']}"


def _status(row: Row, **more: Any) -> ServerStatus:
    refreshed = row["refreshed"] and instant(row["refreshed"])
    entity = row["entity"].strip(",")
    return ServerStatus(row["id"], row["kind"], row["url"], entity, refreshed, row["error"], _source(row), **more)
