"""The calendars that a person follows, and keeping their copies fresh."""

from __future__ import annotations

import json
import re
from collections.abc import Callable, Sequence
from datetime import tzinfo
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

from sqlite_utils import Database

from assistant.calendars.attempts import Outcome, attempts
from assistant.calendars.event import CalendarStatus
from assistant.calendars.fetch import Copy, fetch, is_url, shown, source_of, version_of
from assistant.calendars.ics import SeriesText, constant_guest
from assistant.calendars.timetable import note_change
from assistant.errors import AssistantError, FetchError
from assistant.lapses import Lapse, after_failure
from assistant.store.database import transaction
from assistant.store.sign_ins import SignIns
from assistant.times import DAY_S, FOREVER, Clock, instant, parse_zone, seconds

URL_REFRESH_S = 10 * 60
RETRY_S = 90
PATIENCE_S = 4.0  # of someone who waits at the terminal; more for a feed that is known to be slow
# An endless series is stored this far ahead, and carried on when half of that is left.
HORIZON_S = 240 * DAY_S

_ADDRESS = re.compile(r"[^@\s,]+@[^@\s,]+")

Row = dict[str, Any]


class Feed(NamedTuple):
    """Enough of a subscription to tell, with the person's file closed, whether it has to be read again."""

    id: int
    source: str  # a path, or a URL that may be secret
    login: str | None
    version: str | None  # of a file, the one last tried
    checked: int
    retry_at: int | None  # None unless it is failing
    runs_out: int  # when an endless series of this person's has to be carried on

    def __repr__(self) -> str:
        return f"Feed({shown(self.source)})"


def is_address(text: str) -> bool:
    return bool(_ADDRESS.fullmatch(text))


def addresses(typed: Sequence[str]) -> list[str]:
    """Email addresses as ATTENDEE lines are compared with them."""
    words = [word for text in ([typed] if isinstance(typed, str) else typed) for word in text.split(",")]
    found = [word.strip().lower().removeprefix("mailto:") for word in words]
    for address in found:
        if not _ADDRESS.fullmatch(address):
            raise AssistantError(f"{address!r} is not an email address.")
    return found


class Subscriptions:
    def __init__(self, db: Database, clock: Clock, zone: Callable[[], tzinfo], home: Path, secrets: Path) -> None:
        self._db, self._clock, self._zone, self._home = db, clock, zone, home.absolute()
        self._sign_ins = SignIns(secrets, "calendar")

    def add(self, copy: Copy, public: bool, me: Sequence[str]) -> CalendarStatus:
        from assistant.calendars.snapshot import Snapshot

        source, mine = self._portable(copy.source), addresses(me)
        known = next(self._db.query("SELECT * FROM calendars WHERE source = ?", [source]), None)
        if known and copy.sign_in:  # a new password must not lose the addresses that were given with the first
            mine = list(dict.fromkeys(json.loads(known["me"]) + mine))
        zone = known["zone"] if known else self._zone_name()
        snapshot = Snapshot(self._db, known["id"] if known else None, copy, parse_zone(zone), self._now() + HORIZON_S)
        with transaction(self._db):
            self._db.execute(
                "INSERT INTO calendars (source, name, public, me, zone) VALUES (?, '', ?, ?, ?)"
                " ON CONFLICT (source) DO UPDATE SET public = excluded.public, me = iif(?, excluded.me, me)",
                [source, public, json.dumps(mine), zone, bool(mine)],
            )
            (calendar,) = self._db.execute("SELECT id FROM calendars WHERE source = ?", [source]).fetchone()
            snapshot.save(calendar)
            self._mark_read(calendar, copy)
            if copy.sign_in:
                self._sign_ins.save(source, copy.sign_in)
        return next(status for status in self.all() if status.id == calendar)

    def follow(self, typed: str, public: bool) -> int:
        source = self._portable(source_of(typed))
        if not self._db.execute("SELECT 1 FROM calendars WHERE source = ?", [source]).fetchone():
            self._db.execute(
                "INSERT INTO calendars (source, name, public, me, zone, tried, checked, refreshed)"
                " VALUES (?, ?, ?, '[]', ?, '', 0, ?)",
                [source, shown(source), public, self._zone_name(), self._now()],
            )
        self._db.execute("UPDATE calendars SET public = ?1 WHERE source = ?2 AND public != ?1", [public, source])
        return self._db.execute("SELECT id FROM calendars WHERE source = ?", [source]).fetchone()[0]

    def feeds(self) -> list[Feed]:
        query = "SELECT min(expanded_until) FROM calendar_series WHERE expanded_until IS NOT NULL"
        runs_out, feeds = (self._db.execute(query).fetchone()[0] or FOREVER) - HORIZON_S // 2, []
        for row in self._rows():
            checked, version = row["checked"], row["version" if is_url(row["source"]) else "tried"]
            wait_s = max(row["wait_s"], min(checked - (row["failing_since"] or checked), URL_REFRESH_S))
            retry_at = checked + wait_s if row["error"] else None
            feeds.append(Feed(row["id"], self._source(row), row["login"], version, checked, retry_at, runs_out))
        return feeds

    def all(self, *, just_checked: bool = False) -> list[CalendarStatus]:
        return [
            CalendarStatus(
                id=row["id"],
                name=row["name"],
                source=shown(self._source(row)),
                public=bool(row["public"]),
                events=row["events"],
                refreshed=instant(self._now() if self._is_current(row, just_checked) else row["refreshed"]),
                error=row["error"],
                skipped=tuple(json.loads(row["skipped"])),
                notes=tuple(json.loads(row["notes"])),
                info=bool(row["info"]),
                login=row["login"],
            )
            for row in self._rows()
        ]

    def lapses(self) -> list[Lapse]:
        query = "SELECT id, name, lapsed, refreshed, error, public OR info FROM calendars WHERE lapsed NOT NULL"
        return [
            Lapse("calendar", id, name, instant(at), instant(refreshed), error, not only_shown)
            for id, name, at, refreshed, error, only_shown in self._db.execute(query).fetchall()
        ]

    def signed_in(self) -> list[tuple[str, str]]:
        """The URL and the login of each CalDAV calendar."""
        return self._db.execute("SELECT source, login FROM calendars WHERE login NOT NULL ORDER BY id").fetchall()

    def set_info(self, calendar: int, info: bool) -> None:
        self._require(calendar)
        self._db.execute("UPDATE calendars SET info = ? WHERE id = ?", [info, calendar])

    def remove(self, calendar: int) -> None:
        """Inside a transaction."""
        self._require(calendar)
        self._db.execute("DELETE FROM calendars WHERE id = ?", [calendar])
        self._sign_ins.keep_only(self.signed_in())

    def due(self) -> bool:
        return any(map(self._is_due, self._rows())) or bool(self._running_out())

    def refresh(self, force: bool, hurried: bool = False) -> None:
        due = [row for row in self._rows() if force or self._is_due(row)]
        remote = {row["id"]: row for row in due if is_url(row["source"])}
        for row in due:
            if row["id"] not in remote:
                self._take(row, partial(self._fetch, row))
        patience_s = max([PATIENCE_S, *(2 * row["took_s"] for row in remote.values())]) if hurried else None
        for calendar, outcome in attempts({id: partial(self._fetch, row) for id, row in remote.items()}, patience_s):
            self._take(remote.pop(calendar), partial(_copy_in, outcome))
        for row in remote.values():
            slow = "did not answer in time. `wherenext calendar refresh` waits longer"
            self._mark_failed(row, FetchError(slow, unreachable=True).of(shown(row["source"])), None)
        for series in self._running_out():
            self._carry_on(series)

    def ask(self, calendar: int) -> Copy | None:
        return next((self._fetch(row) for row in self._rows() if row["id"] == calendar), None)

    def take(self, calendar: int, answer: Copy | AssistantError | None) -> None:
        for row in self._rows():
            if row["id"] == calendar:
                is_known = isinstance(answer, Copy) and answer.version == row["version"]
                self._take(row, partial(_copy_in, None if is_known else answer))
        for series in self._running_out():
            self._carry_on(series)

    def _require(self, calendar: int) -> None:
        if calendar not in [row["id"] for row in self._rows()]:
            raise AssistantError(f"There is no calendar {calendar}. `wherenext calendar list` shows their numbers.")

    def _is_due(self, row: Row) -> bool:
        age = self._now() - row["checked"]
        if is_url(row["source"]):
            return not 0 <= age < (max(RETRY_S, row["wait_s"]) if row["error"] else URL_REFRESH_S)
        version = self._file_version(row)
        # A file on a network drive can fail and recover without changing.
        retry = row["error"] and (version or (self._is_a_day(row["failing_since"]) and not row["lapsed"]))
        return version != row["tried"] or bool(retry and not 0 <= age < URL_REFRESH_S)

    def _is_a_day(self, since: int | None) -> bool:
        return since is not None and self._now() - since >= DAY_S

    def _is_current(self, row: Row, just_checked: bool) -> bool:
        """The copy of a file that has not changed is as good as new."""
        if is_url(row["source"]) or row["error"]:
            return False
        return just_checked or self._file_version(row) == row["version"]

    def _file_version(self, row: Row) -> str | None:
        try:
            return None if is_url(row["source"]) else version_of(Path(self._source(row)))
        except OSError:
            return None

    def _fetch(self, row: Row) -> Copy | None:
        """It does not touch the store, so any thread may run it."""
        source, login = self._source(row), row["login"]
        sign_in = self._sign_ins.get(source, login) if login else None
        if login and not sign_in:
            raise AssistantError(f"{shown(source)} needs its password. Give it with `wherenext calendar connect`.")
        return fetch(source, row["version"], sign_in)

    def _take(self, row: Row, get: Callable[[], Copy | None]) -> None:
        tried = self._file_version(row)
        try:
            if copy := get():
                self._replace_copy(row, copy)
            else:
                self._mark_sound(row["id"])
        except AssistantError as error:
            self._mark_failed(row, error, tried)

    def _replace_copy(self, row: Row, copy: Copy) -> None:
        from assistant.calendars.snapshot import Snapshot

        # Deleting a calendar's one event is ordinary. A feed's server also sends nothing when it is at fault.
        is_feed = is_url(row["source"]) and not row["login"]
        emptied = row["events"] > (0 if is_feed else 1) and not (copy.unreadable or any(t.events for t in copy.texts))
        if emptied and not self._is_a_day(row["empty_since"]):
            update = "UPDATE calendars SET empty_since = coalesce(empty_since, ?) WHERE id = ?"
            self._db.execute(update, [self._now(), row["id"]])
            raise AssistantError(f"{shown(copy.source)} suddenly has no events. If that lasts a day, it is believed.")
        snapshot = Snapshot(self._db, row["id"], copy, parse_zone(row["zone"]), self._now() + HORIZON_S)
        with transaction(self._db):
            if row["id"] not in [each["id"] for each in self._rows()]:
                return  # it has been removed meanwhile
            is_loss = emptied and self._has_events_ahead(row["id"])
            snapshot.save(row["id"])
            self._mark_read(row["id"], copy)
            if is_loss:
                self._db.execute(
                    "UPDATE calendars SET lapsed = ? WHERE id = ?", [row["lapsed"] or self._now(), row["id"]]
                )

    def _has_events_ahead(self, calendar: int) -> bool:
        query = """SELECT 1 FROM event_details JOIN calendar_series AS s ON s.id = calendar_series
            WHERE s.calendar = ? AND last_start > ?"""
        return bool(self._db.execute(query, [calendar, self._now()]).fetchone())

    def _mark_read(self, calendar: int, copy: Copy) -> None:
        # Google names a person's main calendar after their address.
        owners = [text.name.lower() for text in copy.texts if text.name and is_address(text.name)]
        owner = owners[0] if len(set(owners)) == 1 else constant_guest(copy.texts)
        login = copy.sign_in and copy.sign_in.login
        update = "UPDATE calendars SET name = ?, owner = ?, version = ?, login = ?, took_s = ? WHERE id = ?"
        self._db.execute(update, [copy.name(), owner, copy.version, login, copy.took_s, calendar])
        self._mark_sound(calendar)

    def _mark_sound(self, calendar: int) -> None:
        """The lapse of one that was emptied lasts until it has events again."""
        update = """UPDATE calendars SET checked = :now, refreshed = :now, tried = version, error = NULL,
            failing_since = NULL, empty_since = NULL, lapsed = iif(error IS NULL AND events = 0, lapsed, NULL)
            WHERE id = :id"""
        self._db.execute(update, {"now": self._now(), "id": calendar})

    def _mark_failed(self, row: Row, error: AssistantError, tried: str | None) -> None:
        self._db.execute(
            """UPDATE calendars SET checked = :checked, error = :error, tried = :tried, wait_s = :wait_s,
            failing_since = :failing_since, lapsed = :lapsed WHERE id = :id""",
            after_failure(row, error, self._now()) | {"tried": tried, "id": row["id"]},
        )

    def _running_out(self) -> list[int]:
        query = "SELECT id FROM calendar_series WHERE expanded_until < ?"
        return [row[0] for row in self._db.execute(query, [self._now() + HORIZON_S // 2])]

    def _carry_on(self, series: int) -> None:
        from assistant.calendars.recurrence import expand
        from assistant.calendars.snapshot import insert_series

        query = (
            "SELECT c.id, c.zone, s.text FROM calendar_series s JOIN calendars c ON c.id = s.calendar WHERE s.id = ?"
        )
        horizon = self._now() + HORIZON_S
        with transaction(self._db):
            for calendar, zone, stored in self._db.execute(query + " AND s.text IS NOT NULL", [series]).fetchall():
                text = SeriesText(**json.loads(stored))
                self._db.execute("DELETE FROM calendar_series WHERE id = ?", [series])
                note_change(self._db)
                insert_series(self._db, calendar, text, expand(text, parse_zone(zone), horizon), horizon)

    def _rows(self) -> list[Row]:
        return list(self._db.query("SELECT * FROM calendars ORDER BY id"))

    def _now(self) -> int:
        return seconds(self._clock())

    def _zone_name(self) -> str:
        from assistant.calendars.zones import standard_name

        now = self._clock().astimezone(self._zone())
        return standard_name(now.tzinfo) or f"{now:%z}"

    def _portable(self, source: str) -> str:
        """A file inside the data folder moves with it."""
        home = self._home
        return (
            source if is_url(source) or not Path(source).is_relative_to(home) else str(Path(source).relative_to(home))
        )

    def _source(self, row: Row) -> str:
        source = row["source"]
        return source if is_url(source) else str(self._home / source)


def _copy_in(outcome: Outcome) -> Copy | None:
    if isinstance(outcome, Exception):
        raise outcome
    return outcome
