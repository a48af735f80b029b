"""`Alerts`: what the assistant says to one person, and what they can do about it."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import replace
from datetime import UTC, datetime, timedelta
from functools import partial
from typing import TYPE_CHECKING

from assistant.alerts import engine
from assistant.alerts.alert import Alert, InboxItem, Sent
from assistant.alerts.attendance import why_quiet
from assistant.alerts.commitment import departure_to_announce, earliest_departure
from assistant.alerts.departure import Departure
from assistant.alerts.errands import Errand, Errands
from assistant.alerts.inbox import Inbox
from assistant.alerts.lookups import Lookups
from assistant.alerts.margins import Margins
from assistant.alerts.mutes import Mutes
from assistant.alerts.next_place import NextPlace, if_sure, kept_or_new
from assistant.alerts.rules.clash import Clash, clash_of
from assistant.alerts.situation import LONGEST_SLEEP, MINUTE, Situation, useful_until
from assistant.alerts.wording import short
from assistant.calendars.calendars import Calendars
from assistant.calendars.event import Event, Removal
from assistant.errors import AssistantError
from assistant.forecasts.routines import Routines
from assistant.history.history import History
from assistant.history.travel import Travel
from assistant.lapses import Lapse
from assistant.places.building import Building
from assistant.places.places import Places
from assistant.store.memo import Memo
from assistant.times import FOREVER, Clock, in_zone, seconds

if TYPE_CHECKING:
    from assistant.forecasts.forecaster import Forecaster
    from assistant.store.settings import Settings

LONGEST_REPLAY = timedelta(days=732)
LONGEST_SNOOZE = DAY = timedelta(days=1)


class Alerts:
    def __init__(
        self,
        user: str,
        places: Places,
        history: History,
        travel: Travel,
        calendars: Calendars,
        routines: Routines,
        forecaster: Callable[[], Forecaster],
        lapses: Callable[[], list[Lapse]],
        settings: Callable[[], Settings],
        memo: Memo,
        clock: Clock,
    ) -> None:
        self._db, self._settings, self._memo, self._clock, self._zone = places.db, settings, memo, clock, history.zone
        self._lookups = partial(Lookups, history, travel, calendars, routines, forecaster, lapses)
        self._places, self._routines, self._margins = places, routines, Margins(self._db)
        self._user, self._errands = user, Errands(places, clock)
        self._inbox = Inbox(self._db, clock, history.zone, user)
        self._mutes = Mutes(self._db, self._inbox, history, calendars, clock)

    def tick(self, now: datetime | None = None) -> list[Alert]:
        """Put what is due in the inbox, and return what this call put there. Any number of processes may tick."""
        now = self._moment(now)
        while True:
            due, cursor, _ = self._decide(now)
            # If another process spoke meanwhile, decide again: the daily caps must count what it said.
            if (claimed := self._inbox.claim(due, cursor) if due else []) is not None:
                return self._signed(claimed)

    def next_look(self, now: datetime | None = None) -> datetime:
        """The moment until which ticks can be left out, unless their file or the settings change. Free after a tick
        that found nothing."""
        now = self._moment(now)
        due, _, next_look = self._decide(now)
        return now if due else next_look

    def replay(self, start: datetime, end: datetime) -> list[Alert]:
        """What a service started at `start` would have said until `end`. It neither reads nor writes the inbox."""
        start, end = self._moment(start), self._moment(end)
        if end <= start:
            raise AssistantError("A replay must end after it starts.")
        if end - start > LONGEST_REPLAY:
            raise AssistantError("A replay can cover two years at most.")
        self._settings()  # a bad file is an error, and not a rule that failed
        # A memo of its own, so that what was asked before has no bearing on it.
        lookups, sent, errands = self._lookups(Memo(self._db.conn), self._zone()), Sent(), self.errands()

        def situation_at(now: datetime) -> Situation:
            return self._situation(now, lookups, sent, [errand for errand in errands if errand.added <= now])

        return self._signed(engine.replay(situation_at, start, end, [errand.added for errand in errands]))

    def next_departure(self, now: datetime | None = None, *, within: timedelta = DAY) -> Departure | None:
        """For the next commitment within a day that they must travel to, if they must leave `within` so long."""
        s = self._outlook(now)
        coming = (event for event in s.commitments if s.now < event.start <= s.now + timedelta(days=1))
        departures = (departure_to_announce(s, e) for e in coming if earliest_departure(s, e) - s.now <= within)
        return next((each for each in departures if each and each.leave_at - s.now <= within), None)

    def next_meeting(self, now: datetime | None = None, *, with_link: bool = False) -> Event | None:
        """The commitment that is about to start or has just started, else the next within a day."""
        s = self._outlook(now)
        coming = (
            e for e in s.commitments if s.now < (e.end if with_link else useful_until(e)) and e.start - s.now <= DAY
        )
        nearest = sorted(coming, key=lambda event: max(event.start - s.now, (s.now - event.start) / 6))
        return next((event for event in nearest if (event.link or not with_link) and not why_quiet(s, event)), None)

    def next_place(self, at: datetime | None = None) -> NextPlace | None:
        """Where they will go next, if the model is sure enough. Without `at`, it may be a quarter of an hour old."""
        s = self._outlook(at)
        if at or s.position is None:
            return if_sure(s.next_visit)
        return kept_or_new(self._places, s.position, s.now, lambda: s.next_visit)

    def clashes(self, start: datetime, end: datetime, at: datetime | None = None) -> list[Clash]:
        """Of the commitments in a period, as far as tomorrow and as known at `at`, whether said or not."""
        s = self._outlook(at)
        coming = (event for event in s.commitments if max(start, s.now) <= event.start < end)
        return [found for event in coming if (found := clash_of(s, event))]

    def inbox(self, limit: int = 200) -> list[InboxItem]:
        """Newest first."""
        return self._inbox.newest(limit)

    def item(self, id: str) -> InboxItem:
        """By its alert's id, or the start of it."""
        return self._inbox.find(id)

    def after(self, cursor: int) -> list[tuple[int, Alert]]:
        """The alerts added since a cursor, each with its own. Cursors only grow."""
        return self._inbox.after(cursor)

    def latest_cursor(self) -> int:
        return self._inbox.latest_cursor()

    def deliverable(self, cursor: int, now: datetime | None = None) -> Alert | None:
        """The alert at a cursor, unless it has expired or been dealt with, or its event has moved or gone."""
        item, now = self._inbox.at_cursor(cursor), self._moment(now)
        if item is None or item.dismissed or item.snoozed_until or item.muted:
            return None
        alert = item.alert
        if alert.expires and alert.expires <= now:
            return None
        gone = alert.event_key and not self._lookups(self._memo, self._zone()).event_of(alert, now)
        return None if gone else alert

    def snooze(self, id: str, minutes: float = 5) -> datetime:
        """Have an alert come back. Returns when."""
        if not 0 < minutes <= LONGEST_SNOOZE / MINUTE:
            raise AssistantError("An alert can be snoozed for up to a day (1,440 minutes).")
        until = in_zone(seconds(self._moment(None) + minutes * MINUTE), self._zone())
        self._inbox.snooze(self.item(id).alert.id, until)
        return until

    def dismiss(self, id: str) -> None:
        """Mark an alert as dealt with: it is not followed up, and a snooze of it is called off."""
        self._inbox.dismiss(self.item(id).alert.id)

    def dismiss_all(self) -> int:
        return self._inbox.dismiss_all()

    def mute(self, series: str, *, until: datetime | None = None) -> dict[str, str]:
        """Silence a series, given its key, an alert's id or a title. Returns the titles of what it muted, by series."""
        found = self._mutes.series(series)
        routines = [key for key in found if key.startswith("routine ")]
        if routines and until:
            raise AssistantError("A routine is muted until you say otherwise. For time off, use `wherenext away`.")
        for key in routines:
            self._routines.change(self._routines.find(key), tell="never")
        return found | self._mutes.add({key: found[key] for key in found if key not in routines}, until)

    def mute_matching(self, pattern: str, *, until: datetime | None = None) -> dict[str, str]:
        """Silence every event, also those yet to come, that has these words in its title. A * stands for any text."""
        return self._mutes.add(self._mutes.matching(pattern), until)

    def mute_calendar(self, calendar: int | str, *, until: datetime | None = None) -> dict[str, str]:
        return self._mutes.add(self._mutes.calendar(str(calendar)), until)

    def unmute(self, series: str) -> dict[str, str]:
        for routine in self._routines.all():
            if routine.tell == "never" and series.casefold() in (routine.name.casefold(), routine.series):
                return {routine.series: self._routines.change(routine, tell="late").name}
        return self._mutes.remove(series)

    def muted_until(self) -> dict[str, datetime]:
        """By series, for those that run out."""
        zone, until = self._zone(), self._mutes.current().until
        return {key: in_zone(until[key], zone) for key in self.muted() if until[key] != FOREVER}

    def arrive_early(self, name: str, minutes: int | None) -> list[str]:
        """At a place, or for a series as `mute` takes it. None undoes it. Gives the names of what it was set for."""
        return self._margins.set(
            self._places.find(name) if self._places.called(name) else self._mutes.series(name), minutes
        )

    def margins(self) -> dict[str, int]:
        """How many minutes early they want to be, by the name of the place or series."""
        return self._margins.by_title()

    def muted(self) -> dict[str, str]:
        """Titles by series."""
        return self._mutes.all()

    def remind(self, text: str, place: str) -> Errand:
        return self._errands.add(text, place)

    def errands(self) -> list[Errand]:
        return self._errands.all()

    def drop_errand(self, id: int) -> Errand:
        return self._errands.drop(id)

    def forget(
        self, building: Building | None = None, start: datetime | None = None, end: datetime | None = None
    ) -> None:
        """Erase the alerts that name a building, or were sent in a period. A building's errands go with it."""
        self._inbox.forget(building.id if building else None, start, end)
        if building and start is None and end is None:
            self._errands.forget(building)
            self._margins.set(building, None)
            self._routines.forget_place(building)

    def forget_calendar(self, gone: Removal) -> None:
        """Erase what was said of its events, and their mutes and margins."""
        self._inbox.forget_events(gone.series_left, {*map(short, gone.titles)})
        self._mutes.forget_calendar(gone.id, gone.series_left)
        self._margins.keep_only(gone.series_left)

    def merge_places(self, building: Building, into: Building) -> None:
        self._inbox.merge_places(building.id, into.id)
        for part in (self._errands, self._margins, self._routines):
            part.merge_places(building, into)

    def _decide(self, now: datetime) -> tuple[list[Alert], int, datetime]:
        """What is due, the inbox's cursor when that was decided, and when to look again."""
        settings, zone = self._settings(), self._zone()

        def decide() -> tuple[tuple[list[Alert], int, datetime], int]:
            cursor, errands = self._inbox.latest_cursor(), self.errands()
            sent = self._inbox.sent(now, [errand.topic for errand in errands])
            s, quarter = self._situation(now, self._lookups(self._memo, zone), sent, errands), engine.next_quarter(now)
            # A fresh position ages and a forecast moves on, at no moment that a rule could name.
            due, next_look = engine.decide(s, quarter if errands or s.may_move else now + LONGEST_SLEEP)
            return (due, cursor, next_look), seconds(now if due else min(next_look, quarter))

        return self._memo.as_known(("due", settings, zone), seconds(now), decide)

    def _signed(self, alerts: list[Alert]) -> list[Alert]:
        return [replace(alert, user=self._user) for alert in alerts]

    def _moment(self, given: datetime | None) -> datetime:
        return datetime.fromtimestamp(seconds(given or self._clock()), UTC)

    def _outlook(self, at: datetime | None) -> Situation:
        """For a question about commitments, which depends neither on what was sent nor on errands."""
        return self._situation(self._moment(at), self._lookups(self._memo, self._zone()), Sent(), ())

    def _situation(self, now: datetime, lookups: Lookups, sent: Sent, errands: Sequence[Errand]) -> Situation:
        local, muted = in_zone(now.timestamp(), lookups.zone), self._mutes.current()
        return Situation(local, self._settings, sent, muted, self._margins.by_key(), errands, lookups)
