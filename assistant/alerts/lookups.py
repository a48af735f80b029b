"""What the rules may ask of a person's file, each answer as known at the moment given.

Costly answers are kept for a while. A part that fails answers "unknown", because a commitment must be announced
whatever becomes of the model or the history.
"""

from __future__ import annotations

import logging
from collections.abc import Callable, Hashable
from dataclasses import dataclass, replace
from datetime import date, datetime, timedelta, tzinfo
from typing import TYPE_CHECKING, TypeVar

from assistant.alerts.alert import Alert
from assistant.calendars.calendars import Calendars
from assistant.calendars.days import Label
from assistant.calendars.event import Event
from assistant.errors import NoHistoryError, describe
from assistant.forecasts.diary import Day
from assistant.forecasts.forecast import Forecast, NextVisit
from assistant.forecasts.routines import Routine, Routines
from assistant.history.history import History
from assistant.history.stay import Habit, Position, Trip
from assistant.history.travel import Travel
from assistant.lapses import Lapse
from assistant.places.building import Building
from assistant.store.memo import Memo
from assistant.times import HOUR_S, in_zone, seconds

if TYPE_CHECKING:
    from assistant.forecasts.forecaster import Forecaster

log = logging.getLogger("assistant.alerts")
T = TypeVar("T")

KEPT = timedelta(hours=6)  # answers that rest on weeks of history
FORECAST_KEPT = timedelta(minutes=30)  # while they stay in one place; longer as the last position ages
BEHIND, AHEAD, ALARMS_AHEAD = timedelta(hours=4), timedelta(hours=38), timedelta(days=15)


@dataclass(frozen=True)
class Lookups:
    history: History
    travel: Travel
    calendars: Calendars
    routines: Routines
    forecaster: Callable[[], Forecaster]  # loading the networks is slow, and many questions need none
    lapses: Callable[[], list[Lapse]]
    memo: Memo
    zone: tzinfo

    def events(self, now: datetime) -> tuple[Event, ...]:
        """From a few hours back to the end of tomorrow. An error here is not hidden: nothing can go on without."""
        return self._keep("events", now, KEPT, lambda: self._between(now - BEHIND, now + KEPT + AHEAD, now))

    def with_early_alarms(self, now: datetime) -> list[Event]:
        def read() -> list[Event]:
            return list(map(self._localised, self.calendars.with_early_alarms(now, now + ALARMS_AHEAD, at=now)))

        return self._recall("alarms", None, now, read) or []

    def event_of(self, alert: Alert, now: datetime) -> Event | None:
        """None if it has since been moved or cancelled."""
        start, margin = alert.event_start, timedelta(minutes=1)
        events = self._between(start - margin, start + margin, now) if start else ()
        return next((event for event in events if event.key == alert.event_key), None)

    def position(self, at: datetime) -> Position | None:
        return self._ask("position", lambda: self.history.position(at))

    def has_records_after(self, now: datetime) -> bool:
        span = self.memo.timeless("span for alerts", lambda: self._ask("history", self.history.span))
        return span is not None and span[1] > now

    def visited(self, building: Building, since: datetime, now: datetime) -> bool:
        stays = self._ask("history", lambda: self.history.stays(since, now, at=now)) or []
        return any(stay.building == building for stay in stays)

    def forecast(self, now: datetime, position: Position | None) -> Forecast | None:
        return self._predict("forecast", now, position, lambda: self.forecaster().forecast(now))

    def next_visit(self, now: datetime, position: Position | None) -> NextVisit | None:
        return self._predict("next visit", now, position, lambda: self.forecaster().next_visit(now))

    def habit(self, building: Building, when: datetime, now: datetime) -> Habit | None:
        return self._recall("habit", (building, when), now, lambda: self.history.habit(building, when, at=now))

    def repeats(self, event: Event, now: datetime) -> bool:
        return bool(self._recall("calendar", event.key, now, lambda: self.calendars.repeats(event)))

    def has_been(self, event: Event, now: datetime) -> bool:
        """Whether its series was routine already before it."""
        return bool(
            self._recall("calendar", ("begun", event.key), now, lambda: self.calendars.repeats(event, before=True))
        )

    def labels(self, day: date, now: datetime) -> list[Label]:
        return self._recall("labels", day, now, lambda: self.routines.diary(now).labels(day)) or []

    def means_off(self, label: Label, now: datetime) -> bool:
        return bool(self._recall("days off", label, now, lambda: self.routines.diary(now).means_off(label)))

    def is_regular(self, label: Label, now: datetime) -> bool:
        return bool(self._ask("kind of day", lambda: self.routines.diary(now).is_regular(label)))

    def day(self, day: date, now: datetime) -> Day | None:
        return self._recall("kind of day", day, now, lambda: self.routines.diary(now).day(day))

    def routines_on(self, day: Day, now: datetime) -> list[Routine]:
        return self._recall("routines", day, now, lambda: self.routines.on(day, now)) or []

    def is_desk(self, building: Building, now: datetime) -> bool:
        return bool(self._ask("history", lambda: building.id in self.routines.diary(now).desks))

    def share_at(self, building: Building, when: datetime, now: datetime) -> float | None:
        """Of earlier days of that kind, those on which they were there at that time."""
        day, clock_s = self.day(when.date(), now), when.hour * HOUR_S + when.minute * 60
        if day is None:
            return None
        return self._ask("history", lambda: self.routines.diary(now).share_at(building.id, day, clock_s))

    def attendance(self, event: Event, now: datetime) -> list[bool]:
        return self._recall("attendance", event.key, now, lambda: self.calendars.attendance(event, at=now)) or []

    def trip(
        self, origin: Building | Position | None, to: Building | Event, now: datetime, arriving: datetime | None
    ) -> Trip | None:
        key = (origin.lat, origin.lon) if isinstance(origin, Position) else origin
        return self._recall(
            "travel time", (key, to, arriving), now, lambda: self.travel.between(origin, to, at=now, arriving=arriving)
        )

    def goes_straight(self, origin: Building, to: Building, now: datetime, arriving: datetime) -> bool | None:
        key = (origin, to, arriving)
        return self._recall("route", key, now, lambda: self.travel.goes_straight(origin, to, at=now, arriving=arriving))

    def _predict(self, what: str, now: datetime, position: Position | None, ask: Callable[[], T]) -> T | None:
        if position is None:
            return None
        lasts = min(max(FORECAST_KEPT, position.age / 2), KEPT)
        return self._keep((what, position.building, position.since), now, lasts, lambda: self._ask(what, ask))

    def _recall(self, what: str, key: Hashable, now: datetime, ask: Callable[[], T]) -> T | None:
        return self._keep((what, key), now, KEPT, lambda: self._ask(what, ask))

    def _keep(self, key: Hashable, now: datetime, lasts: timedelta, ask: Callable[[], T]) -> T:
        at = seconds(now)
        return self.memo.as_known((key, self.zone), at, lambda: (ask(), at + int(lasts.total_seconds())))

    def _ask(self, what: str, ask: Callable[[], T]) -> T | None:
        try:
            return ask()
        except NoHistoryError:
            return None
        except Exception as error:
            self.failed(what, error)
            return None

    def failed(self, what: str, error: Exception) -> None:
        reported: set[str] = self.memo.timeless("failed", set)
        if what not in reported:
            reported.add(what)
            log.warning("Alerts go on without the %s, which failed: %s", what, describe(error))

    def _between(self, start: datetime, end: datetime, now: datetime) -> tuple[Event, ...]:
        return tuple(map(self._localised, self.calendars.events(start, end, at=now)))

    def _localised(self, event: Event) -> Event:
        start, end, *alarms = (in_zone(at.timestamp(), self.zone) for at in (event.start, event.end, *event.alarms))
        return replace(event, start=start, end=end, alarms=tuple(alarms))
