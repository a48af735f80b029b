"""What the Today tab shows, read from the store: one day, and how things stand now."""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from datetime import UTC, date, datetime, time, timedelta, tzinfo
from typing import TYPE_CHECKING

from assistant import SLOT, UNSURE_BELOW, Event, Forecast, NextVisit, NoHistoryError, Person, Position, Slot, Stay
from tui.clock import ClockFace

if TYPE_CHECKING:
    from assistant import CalendarStatus, Clash, Departure

FARTHEST = timedelta(days=5)  # a later day shows its calendar alone


@dataclass(frozen=True)
class Outlook:
    """The part that needs the networks."""

    forecasts: tuple[Forecast, ...] = ()  # where two cover a slot, the first holds
    clashes: Sequence[Clash] = ()
    next_visit: NextVisit | None = None
    departure: Departure | None = None
    meeting: Event | None = None  # the next commitment, where there is no departure


@dataclass(frozen=True)
class Day:
    date: date
    now: datetime
    zone: tzinfo
    face: ClockFace
    stays: Sequence[Stay]
    position: Position | None
    paused: bool
    events: Sequence[Event] = ()
    calendars: Sequence[CalendarStatus] = ()
    outlook: Outlook | None = None

    @property
    def bounds(self) -> tuple[datetime, datetime]:
        return day_bounds(self.date, self.zone)

    def local(self, moment: datetime) -> datetime:
        return moment.astimezone(self.zone)

    def time(self, moment: datetime) -> str:
        return self.face.time(self.local(moment))

    def moment(self, moment: datetime) -> str:
        return self.face.moment(self.local(moment), self.now)


@dataclass(frozen=True)
class Period:
    """One row of the timeline. Its times are in UTC, so that a day on which the clocks change adds up."""

    start: datetime
    end: datetime
    stays: tuple[Stay, ...]  # the one to show first
    events: tuple[Event, ...]  # the latest to start first; commitments before blocks of time and listings
    slot: Slot | None  # the one to show
    asked: datetime | None  # when that slot was forecast


def day_bounds(day: date, zone: tzinfo) -> tuple[datetime, datetime]:
    start, end = (datetime.combine(day + timedelta(days=later), time(), zone).astimezone(UTC) for later in (0, 1))
    return start, end


def read_day(person: Person, wanted: date | None, *, outlook: bool) -> Day:
    """None is today. Without `outlook` it is the history alone, which needs neither NumPy nor the networks loaded."""
    zone = person.zone()
    now = person.clock().astimezone(zone)
    shown = wanted or now.date()
    start, end = day_bounds(shown, zone)
    day = Day(
        shown,
        now,
        zone,
        ClockFace.of(person),
        person.history.stays(start, end, at=now),
        person.history.position(now),
        person.history.paused,
    )
    if not outlook:
        return day
    events = person.calendars.events(start, end, at=now)
    return replace(day, events=events, calendars=person.calendars.all(), outlook=_read_outlook(person, day))


def _read_outlook(person: Person, day: Day) -> Outlook:
    (start, end), now = day.bounds, day.now
    questions = []
    if now < end and start < now + FARTHEST:
        questions.append((now, end - now + SLOT))
    if start <= now:
        questions.append((day.local(start), end - start))
    forecasts, next_visit = [], None
    for origin, ahead in questions:
        with suppress(NoHistoryError):
            forecasts.append(person.forecaster.forecast(origin, hours=ahead / timedelta(hours=1), addresses=True))
    with suppress(NoHistoryError):
        next_visit = person.forecaster.next_visit(now)
    clashes = person.alerts.clashes(start, end, at=start if end <= now else now)
    departure = person.alerts.next_departure(now)
    meeting = None if departure else person.alerts.next_meeting(now)
    return Outlook(tuple(forecasts), clashes, next_visit, departure, meeting)


def periods_of(day: Day, length: timedelta) -> list[Period]:
    first, last = day.bounds
    starts = [first + step * length for step in range(-((first - last) // length))]
    return [_period(day, start, min(start + length, last)) for start in starts]


def hits_of(day: Day) -> tuple[int, int]:
    """In how many slots the forecast named the right building, and in how many both it and the fact are known."""
    marks = [is_hit(period) for period in periods_of(day, SLOT)]
    return marks.count(True), len(marks) - marks.count(None)


def is_hit(period: Period) -> bool | None:
    """None unless the period has a stay, and a forecast that was made before it and names one of their places."""
    if period.slot and period.asked and period.stays and period.asked <= period.start:
        return period.slot.building == period.stays[0].building if period.slot.building.id else None
    return None


def _period(day: Day, start: datetime, end: datetime) -> Period:
    def overlap(stay: Stay) -> timedelta:
        return min(stay.end or stay.start + timedelta(seconds=1), end) - max(stay.start, start)

    stays = sorted((stay for stay in reversed(day.stays) if overlap(stay) > timedelta()), key=overlap, reverse=True)
    # A visit that fills no row, such as the school run, would otherwise be in none.
    brief = [
        s for s in stays if s.end and s.end - s.start < end - start and start <= s.start + (s.end - s.start) / 2 < end
    ]
    stays = list(dict.fromkeys([*(stay for stay in brief if stay.building != stays[0].building), *stays]))
    events = [e for e in day.events if not e.all_day and e.start < end and (e.end > start or e.start >= start)]
    events.sort(key=lambda event: (event.public, event.shown_as != "busy", -event.start.timestamp()))
    middles = [start + (step + 0.5) * SLOT for step in range((end - start) // SLOT)]
    for forecast in day.outlook.forecasts if day.outlook else ():
        if slots := [slot for middle in middles if (slot := forecast.slot_at(middle))]:
            return Period(start, end, tuple(stays), tuple(events), _most_telling(slots, forecast), forecast.at)
    return Period(start, end, tuple(stays), tuple(events), None, None)


def _most_telling(slots: list[Slot], forecast: Forecast) -> Slot:
    """The surest, unless one names a place that the forecast names more seldom, as it does a short visit."""
    likely = [slot for slot in slots if slot.p >= UNSURE_BELOW] or slots
    if len({slot.building for slot in likely}) > 1:
        counts = Counter(slot.building for slot in forecast.slots)
        return min(likely, key=lambda slot: (counts[slot.building], -slot.p))
    return max(likely, key=lambda slot: slot.p)
