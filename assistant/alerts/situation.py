"""All that a rule may know at one moment."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from datetime import date, datetime, time, timedelta
from functools import cached_property
from typing import TYPE_CHECKING

from assistant.alerts.alert import Alert, Kind, Sent
from assistant.alerts.errands import Errand
from assistant.alerts.lookups import Lookups
from assistant.alerts.margins import margin_for
from assistant.alerts.mutes import Muted
from assistant.calendars.days import HOLIDAY_KEY, Label, national_holiday
from assistant.calendars.event import Event
from assistant.forecasts.forecast import Forecast, NextVisit
from assistant.forecasts.routines import Routine
from assistant.history.stay import Position
from assistant.places.building import Building
from assistant.times import HOUR_S, clock_time, in_zone, seconds

if TYPE_CHECKING:
    from assistant.store.settings import AlertSettings, Settings

MINUTE = timedelta(minutes=1)
LONGEST_SLEEP = timedelta(hours=1)  # between looks at someone for whom no rule has named a moment
HALF_DAY_S = 3 * HOUR_S
WORKPLACES = ("office", "education")

# What a rule yields: an alert that is due, or a moment at which it wants to be asked again.
Verdicts = Iterator[Alert | datetime]


@dataclass(frozen=True)
class Situation:
    """Its times, and its events', are local at a fixed offset. The position and forecast are fetched on first use."""

    now: datetime
    read_settings: Callable[[], Settings]  # loading them is slow, and the status line's questions need none
    sent: Sent
    muted: Muted
    margins: Mapping[str, int]
    errands: Sequence[Errand]
    lookups: Lookups

    @property
    def settings(self) -> AlertSettings:
        return self.read_settings().alerts

    @cached_property
    def events(self) -> tuple[Event, ...]:
        return self.lookups.events(self.now)

    @cached_property
    def commitments(self) -> list[Event]:
        return self.commitments_among(self.events)

    def commitments_among(self, events: Iterable[Event]) -> list[Event]:
        """Their own timed events that are not muted. One that they may well not go to is tentative."""
        own = (event for event in events if not (event.public or event.all_day or self.muted.covers(event)))
        return [replace(event, tentative=True) if self._is_in_doubt(event) else event for event in own]

    @cached_property
    def position(self) -> Position | None:
        return self.lookups.position(self.now)

    @property
    def fresh_position(self) -> Position | None:
        return self.position if self.position and self.position.fresh else None

    @property
    def may_move(self) -> bool:
        """Whether their position can change with nothing written to their file: it ages, or later records are there."""
        return bool(self.fresh_position) or self.lookups.has_records_after(self.now)

    @property
    def forecast(self) -> Forecast | None:
        return self.lookups.forecast(self.now, self.position)

    @property
    def next_visit(self) -> NextVisit | None:
        return self.lookups.next_visit(self.now, self.position)

    @property
    def quiet_hours(self) -> bool:
        return self.settings.is_quiet(self.now.time())

    @property
    def may_suggest(self) -> bool:
        said = self.sent.count(self.now.date(), "clash", "squeeze", "nearby")
        return not self.quiet_hours and said < self.settings.suggestions_per_day

    def days_off(self, day: date) -> list[Label]:
        """Half a day counts. A shorter time out of office is an appointment, or is kept free for a routine."""
        labels = (label for label in self.lookups.labels(day, self.now) if label.end - label.start >= HALF_DAY_S)
        return [label for label in labels if self.lookups.means_off(label, self.now)]

    def holiday(self, day: date) -> str | None:
        """A national holiday that they may be taking, as nothing says what kind of day it is."""
        kind = self.lookups.day(day, self.now)
        return None if kind and kind.labelled else national_holiday(str(self.lookups.zone), day)

    def routines(self, day: date) -> list[tuple[Routine, datetime]]:
        """Those that they can be expected to keep, each with its time of arrival."""
        kind = self.lookups.day(day, self.now)
        found = self.lookups.routines_on(kind, self.now) if kind else []
        if not found or self.holiday(day):
            return []
        off, timed = self.days_off(day), [(routine, self.on(day, routine.arrives)) for routine in found]
        return [
            (routine, arrives)
            for routine, arrives in timed
            if routine.tell != "never"
            and (routine.tell == "always" or not routine.booked)
            and not any(label.start <= seconds(arrives) < label.end for label in off)
        ]

    def day_off_for(self, event: Event) -> Label | None:
        """A day off silences only what is routine, and only in the calendar that marks it."""
        for label in self.lookups.labels(event.start.date(), self.now):
            applies = not label.calendars or label.key == HOLIDAY_KEY or label.calendars & event.calendars
            during = applies and label.start <= seconds(event.start) < label.end and event.shown_as != "away"
            if during and self.lookups.means_off(label, self.now) and self.lookups.repeats(event, self.now):
                return label
        return None

    def _is_in_doubt(self, event: Event) -> bool:
        # Mail programs add the flights that they find as free time.
        free = event.shown_as == "free" and not margin_for(event, {})
        return is_outing(event) and (free or bool(self.day_off_for(event)))

    def on(self, day: date, clock: time) -> datetime:
        return self.local(datetime.combine(day, clock, self.lookups.zone))

    def local(self, moment: datetime) -> datetime:
        return in_zone(moment.timestamp(), self.lookups.zone)

    def clock(self, moment: datetime) -> str:
        return clock_time(self.local(moment), self.read_settings().clock)

    def approaching(self, due: datetime) -> datetime:
        """When to look again at something due then, if a move of theirs could bring it forward."""
        if not self.may_move:
            return due
        return self.now + max((due - self.now) / 3, min(MINUTE, due - self.now))

    def alert(
        self,
        id: str,
        kind: Kind,
        event: Event,
        text: str,
        *,
        names: Iterable[Building | None] = (),
        quiet: bool = False,
        follows: str | None = None,
        topic: str | None = None,
    ) -> Alert:
        """An alert about an event, now. `names` are the other buildings in its text."""
        return Alert(
            id,
            self.now,
            kind,
            event.title,
            text,
            event_start=event.start,
            series=event.series,
            quiet=quiet,
            expires=useful_until(event) if kind in ("leave", "reminder") else event.start,
            event_key=event.key,
            location=event.location,
            follows=follows,
            topic=topic,
            places=ids_of(event.building, *names),
        )


def has_place(event: Event) -> bool:
    return event.venue != "online" and (event.building is not None or event.lat is not None)


def is_unplaced(event: Event) -> bool:
    """Its location is somewhere to travel to, and where that is is not known."""
    return bool(event.place) and event.venue == "unknown" and not (event.room_only or event.travel)


def is_outing(event: Event) -> bool:
    """It says that it is at a place of its own, as opposed to a call, a meeting at work or a block of time."""
    at_work = event.room_only or bool(event.building and event.building.type in WORKPLACES)
    return (
        event.venue != "online"
        and (bool(event.place) or event.lat is not None or event.linked_by == "hand")
        and not at_work
    )


def useful_until(event: Event) -> datetime:
    """Word of an event that has begun still helps during its first half, within limits."""
    return event.start + min(max((event.end - event.start) / 2, 5 * MINUTE), 30 * MINUTE)


def ids_of(*buildings: Building | None) -> tuple[int, ...]:
    return tuple(sorted({building.id for building in buildings if building}))
