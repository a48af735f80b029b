"""The alerts table: each alert is claimed there once, and whatever shows or delivers it reads it from there."""

from __future__ import annotations

import json
from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass, fields
from datetime import datetime, timedelta, tzinfo
from typing import Any

from sqlite_utils import Database

from assistant.alerts.alert import TOPIC_RESTS, Alert, InboxItem, Sent
from assistant.errors import AssistantError
from assistant.store.database import insert, transaction
from assistant.times import Clock, in_zone, seconds

RECENT = timedelta(days=2)  # covers every event still in view, and today in any zone

_FIELDS = [field.name for field in fields(Alert) if field.name != "user"]
_TIMES = ("at", "event_start", "expires")
_MUTED = """EXISTS (SELECT 1 FROM muted_series m WHERE m.series = alerts.series
    AND (until IS NULL OR until > coalesce(event_start, at)))"""
_NAMES_PLACE = "EXISTS (SELECT 1 FROM json_each(places) WHERE value = :building)"
_CLAIM = "id, at, kind, quiet, expires, event_key, event_start, follows"


@dataclass(frozen=True)
class Claims:
    """What an inbox has sent, without the words. An older copy of the file takes them on, so as to repeat nothing."""

    cursor: int  # the highest ever given out
    rows: list[tuple[object, ...]]  # of the alerts that could still fall due

    @classmethod
    def of(cls, db: Database, now: int) -> Claims:
        rows = db.execute(f"SELECT {_CLAIM} FROM alerts WHERE expires > ? ORDER BY cursor", [now]).fetchall()
        return cls(_highest_cursor(db), rows)

    def add_to(self, db: Database) -> None:
        with transaction(db):
            # A running service shows only the alerts that are numbered above the last it saw.
            cursor = max(self.cursor, _highest_cursor(db))
            db.execute("DELETE FROM sqlite_sequence WHERE name = 'alerts'")
            db.execute("INSERT INTO sqlite_sequence (name, seq) VALUES ('alerts', ?)", [cursor])
            db.conn.executemany(
                f"""INSERT OR IGNORE INTO alerts ({_CLAIM}, title, text, places, dismissed, erased)
                VALUES (?, ?, ?, ?, ?, ?, ?, ?, '', '', '[]', 1, 1)""",
                self.rows,
            )


class Inbox:
    def __init__(self, db: Database, clock: Clock, zone: Callable[[], tzinfo], user: str) -> None:
        self._db, self._clock, self._zone, self._user = db, clock, zone, user

    def newest(self, limit: int) -> list[InboxItem]:
        return list(self._select("NOT erased ORDER BY cursor DESC LIMIT ?", [limit]).values())

    def after(self, cursor: int) -> list[tuple[int, Alert]]:
        rows = self._select("cursor > ? AND NOT erased ORDER BY cursor", [cursor])
        return [(row, item.alert) for row, item in rows.items()]

    def at_cursor(self, cursor: int) -> InboxItem | None:
        return self._select("cursor = ?", [cursor]).get(cursor)

    def latest_cursor(self) -> int:
        return self._db.execute("SELECT coalesce(max(cursor), 0) FROM alerts").fetchone()[0]

    def find(self, id: str) -> InboxItem:
        """By its id, or the start of it."""
        found = self.matching(id)
        if len(found) > 1:
            raise AssistantError(f"Several alerts' ids start with {id!r}. `wherenext inbox --json` gives them in full.")
        if not found:
            raise AssistantError(f"No alert has the id {id!r}. `wherenext inbox` lists them.")
        return found[0]

    def matching(self, id: str) -> list[InboxItem]:
        start = id.strip().lower()
        found = self._select("id >= ?1 AND id < ?1 || '~' AND ?1 != '' AND NOT erased LIMIT 2", [start])
        return list(found.values())

    def sent(self, now: datetime, topics: Sequence[str]) -> Sent:
        """What the rules need at `now`, and all on `topics`. Later alerts count too: the clock may have gone back."""
        where = """cursor IN (
            SELECT cursor FROM alerts WHERE at >= ?1
            UNION SELECT cursor FROM alerts WHERE at >= ?2 AND topic IS NOT NULL
            UNION SELECT cursor FROM alerts WHERE snoozed_until >= ?1
            UNION SELECT cursor FROM alerts WHERE topic IN (SELECT value FROM json_each(?3))
        ) ORDER BY cursor"""
        return Sent(
            self._select(where, [seconds(now - RECENT), seconds(now - TOPIC_RESTS), json.dumps(topics)]).values()
        )

    def claim(self, alerts: Sequence[Alert], cursor: int) -> list[Alert] | None:
        """Add the alerts and return those that were new; or add none and return None if any came after `cursor`."""
        with transaction(self._db):
            if self.latest_cursor() != cursor:
                return None
            return [alert for alert in alerts if insert(self._db, "alerts", _row(alert), on_conflict="IGNORE").rowcount]

    def snooze(self, id: str, until: datetime) -> None:
        with transaction(self._db):
            self._db.execute("UPDATE alerts SET snoozed_until = ?, dismissed = 0 WHERE id = ?", [seconds(until), id])

    def dismiss(self, id: str) -> None:
        with transaction(self._db):
            self._db.execute("UPDATE alerts SET dismissed = 1, snoozed_until = NULL WHERE id = ?", [id])

    def dismiss_all(self) -> int:
        with transaction(self._db):
            return self._db.execute(
                "UPDATE alerts SET dismissed = 1, snoozed_until = NULL WHERE NOT dismissed"
            ).rowcount

    def forget(self, building: int | None, start: datetime | None, end: datetime | None) -> None:
        """Erase the alerts of a period that name a building. None leaves that condition out."""
        where = f"(:building IS NULL OR {_NAMES_PLACE}) AND at >= coalesce(:start, at) AND at < coalesce(:end, at + 1)"
        self._erase(where, {"building": building, "start": start and seconds(start), "end": end and seconds(end)})

    def forget_events(self, series_left: Collection[str], titles: Collection[str]) -> None:
        """Erase the alerts about any other series, those with one of these titles in them, and briefs and lapses."""
        rows = self._db.execute("SELECT cursor, kind, series, text FROM alerts WHERE kind != 'routine'").fetchall()
        gone = [
            cursor
            for cursor, kind, series, text in rows
            if kind in ("brief", "calendar")
            or (series and series not in series_left)
            or (kind != "reminder" and any(title in text for title in titles))
        ]
        self._erase("cursor IN (SELECT value FROM json_each(:gone))", {"gone": json.dumps(gone)})

    def merge_places(self, building: int, into: int) -> None:
        with transaction(self._db):
            self._db.execute(
                f"""UPDATE alerts SET places = (
                        SELECT json_group_array(CASE value WHEN :building THEN :into ELSE value END)
                        FROM json_each(places)
                    ) WHERE {_NAMES_PLACE}""",
                {"building": building, "into": into},
            )

    def _erase(self, where: str, values: dict[str, Any]) -> None:
        values = values | {"now": seconds(self._clock())}
        with transaction(self._db):
            self._db.execute(f"DELETE FROM alerts WHERE (({where}) OR erased) AND expires <= :now", values)
            # One that could still fall due keeps its id, so that it is not sent a second time.
            self._db.execute(
                f"""UPDATE alerts SET erased = 1, dismissed = 1, title = '', text = '', location = NULL, series = NULL,
                    topic = NULL, places = '[]', snoozed_until = NULL, event_key = NULL, event_start = NULL
                    WHERE {where}""",
                values,
            )

    def _select(self, where: str, values: Sequence[object]) -> dict[int, InboxItem]:
        """By cursor."""
        query = f"SELECT cursor, dismissed, snoozed_until, {_MUTED}, {', '.join(_FIELDS)} FROM alerts WHERE {where}"
        rows = self._db.execute(query, values).fetchall()
        if not rows:
            return {}
        zone, items = self._zone(), {}
        for cursor, dismissed, snoozed_until, muted, *columns in rows:
            alert = dict(zip(_FIELDS, columns, strict=True))
            alert.update({name: alert[name] and in_zone(alert[name], zone) for name in _TIMES})
            alert.update(quiet=bool(alert["quiet"]), places=tuple(json.loads(alert["places"])))
            until = snoozed_until and in_zone(snoozed_until, zone)
            items[cursor] = InboxItem(Alert(**alert, user=self._user), bool(dismissed), until, bool(muted))
        return items


def _highest_cursor(db: Database) -> int:
    return int(db.execute("SELECT total(seq) FROM sqlite_sequence WHERE name = 'alerts'").fetchone()[0])


def _row(alert: Alert) -> dict[str, Any]:
    row = {name: getattr(alert, name) for name in _FIELDS}
    return row | {name: row[name] and seconds(row[name]) for name in _TIMES} | {"places": json.dumps(alert.places)}
