"""What a person no longer wants to hear of: a series, titles that match a pattern, or a whole calendar."""

from __future__ import annotations

import re
from collections.abc import Collection, Mapping
from dataclasses import dataclass
from datetime import datetime, timedelta
from fnmatch import fnmatchcase

from sqlite_utils import Database

from assistant.alerts.alert import SHORT_ID
from assistant.alerts.inbox import Inbox
from assistant.calendars.calendars import Calendars
from assistant.calendars.event import Event
from assistant.errors import AssistantError
from assistant.history.history import History
from assistant.store.database import insert, transaction
from assistant.times import FOREVER, Clock, seconds

BEHIND, AHEAD = timedelta(days=60), timedelta(days=370)  # where a title is looked for
_MATCHING, _CALENDAR = "matching ", "calendar "  # what a key starts with, if it is not a series


@dataclass(frozen=True)
class Muted:
    """Until when each key is muted, in Unix seconds."""

    until: Mapping[str, int]

    def covers(self, event: Event) -> bool:
        """An event that two calendars hold is muted only with both."""
        if not self.until:
            return False
        keys = {key for key, until in self.until.items() if seconds(event.start) < until}
        patterns = (key.removeprefix(_MATCHING) for key in keys if key.startswith(_MATCHING))
        in_calendars = bool(event.calendars) and all(f"{_CALENDAR}{id}" in keys for id in event.calendars)
        return event.series in keys or in_calendars or any(_matches(event.title, pattern) for pattern in patterns)

    def covers_series(self, series: str | None, now: datetime) -> bool:
        return seconds(now) < self.until.get(series or "", 0)


class Mutes:
    def __init__(self, db: Database, inbox: Inbox, history: History, calendars: Calendars, clock: Clock) -> None:
        self._db, self._inbox, self._history, self._calendars, self._clock = db, inbox, history, calendars, clock

    def current(self) -> Muted:
        return Muted(
            dict(self._db.execute("SELECT series, coalesce(until, ?) FROM muted_series", [FOREVER]).fetchall())
        )

    def all(self) -> dict[str, str]:
        """Titles by series, of those that have not run out or gone with their calendar."""
        query = "SELECT series, title FROM muted_series WHERE until IS NULL OR until > ? ORDER BY title"
        rows = self._db.execute(query, [seconds(self._clock())]).fetchall()
        followed = {f"{_CALENDAR}{calendar.id}" for calendar in self._calendars.all()} if rows else set()
        return {key: title for key, title in rows if key in followed or not key.startswith(_CALENDAR)}

    def series(self, name: str) -> dict[str, str]:
        """Titles by series, for a title, a series or an alert's id."""
        return self._named(name, self._known(), "No event is called {name}.", "`wherenext agenda` lists them.")

    def matching(self, pattern: str) -> dict[str, str]:
        if not pattern.strip(" *"):
            raise AssistantError("Give some words of the titles to mute, such as 'focus' or 'Lunch*'.")
        if not any(_matches(title, _plain(pattern)) for title in self._known().values()):
            raise AssistantError(f"No event's title matches {pattern!r}. `wherenext agenda` lists them.")
        return {_MATCHING + _plain(pattern): _plain(pattern)}

    def calendar(self, name: str) -> dict[str, str]:
        """By its number or its name."""
        found = [each for each in self._calendars.all() if _plain(name) in (str(each.id), _plain(each.name))]
        if len(found) != 1:
            raise AssistantError(f"{name!r} is not one calendar. Give its number from `wherenext calendar list`.")
        return {f"{_CALENDAR}{found[0].id}": found[0].name}

    def add(self, titles: dict[str, str], until: datetime | None) -> dict[str, str]:
        if until and until <= self._clock():
            raise AssistantError("That time has passed, so nothing would be muted.")
        with transaction(self._db):
            for series, title in titles.items():
                row = {"series": series, "title": title, "until": until and seconds(until)}
                insert(self._db, "muted_series", row, on_conflict="REPLACE")
        return titles

    def remove(self, name: str) -> dict[str, str]:
        found = self._named(name, self.all(), "Nothing called {name} is muted.", "`wherenext mute` lists what is.")
        with transaction(self._db):
            self._db.conn.executemany("DELETE FROM muted_series WHERE series = ?", [[series] for series in found])
        return found

    def forget_calendar(self, calendar: int, series_left: Collection[str]) -> None:
        series = {key for key in self.current().until if not key.startswith((_MATCHING, _CALENDAR))}
        gone = [f"{_CALENDAR}{calendar}", *series.difference(series_left)]
        self._db.conn.executemany("DELETE FROM muted_series WHERE series = ?", zip(gone))

    def _known(self) -> dict[str, str]:
        """The series of recent alerts, of the coming year, and of the last weeks of their history."""
        known = {item.alert.series: item.alert.title for item in self._inbox.newest(1000) if item.alert.series}
        now, span = self._clock(), self._history.span()
        periods = [(now - BEHIND, now + AHEAD)]
        if span and span[1] < now - BEHIND:
            periods.append((span[1] - BEHIND, span[1] + BEHIND))
        for start, end in periods:
            known |= {event.series: event.title for event in self._calendars.events(start, end)}
        return known

    def _named(self, name: str, titles: Mapping[str, str], missing: str, remedy: str) -> dict[str, str]:
        """One series by its key or an alert's id, or all that have a title."""
        if name in titles:
            return {name: titles[name]}
        if found := {series: title for series, title in titles.items() if _plain(title) == _plain(name)}:
            return found
        alerts = [item.alert for item in self._inbox.matching(name)] if len(name.strip()) >= SHORT_ID else []
        if len(alerts) == 1:
            if (series := alerts[0].series) is None:
                raise AssistantError(f"That {alerts[0].kind} alert is about no event, so it has no series.")
            if series in titles:
                return {series: titles[series]}
        from rapidfuzz import process

        near = process.extract(name, sorted(set(titles.values())), processor=_plain, score_cutoff=75, limit=3)
        hint = f"Did you mean {' or '.join(repr(title) for title, *_ in near)}?" if near else remedy
        raise AssistantError(f"{missing.format(name=repr(name))} {hint}")


def _matches(title: str, pattern: str) -> bool:
    """Anywhere in the title, unless a * says where the rest goes. No other character is special."""
    pattern = re.sub(r"[?[]", r"[\g<0>]", pattern)
    return fnmatchcase(_plain(title), pattern if "*" in pattern else f"*{pattern}*")


def _plain(title: str) -> str:
    return " ".join(title.casefold().split())
