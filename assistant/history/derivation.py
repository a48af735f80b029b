"""One pass over a person's records in order of time, which can stop, save its state and go on from it.

Importing, a live fix, a late fix and a question "as known at T" all run this pass from the last resume point before
the time in question. So they cannot disagree, and none of them reads a long history.
"""

from __future__ import annotations

import heapq
import json
from collections.abc import Callable, Iterator
from datetime import tzinfo
from functools import cache
from itertools import chain, count, groupby
from operator import attrgetter, itemgetter
from typing import Any, NamedTuple
from zoneinfo import ZoneInfo

from sqlite_utils import Database

from assistant.history import ledger
from assistant.history.cluster import Cluster
from assistant.history.spans import Span, cut_short, still_needed
from assistant.history.tracker import MIN_STAY_S, Tracker
from assistant.places.lists import PlaceLists
from assistant.places.locator import NOWHERE, Locator
from assistant.places.tombstones import blanks_from
from assistant.records import Fix, ReportedStay
from assistant.times import FOREVER, offset_at

RESUME_EVERY = 512  # fixes; a stated stay weighs more, because it costs more to replay
STATED_STAY_WEIGHT = 16
SESSION_STEP_S = 1800
SESSION_GAP_S = 180  # a sensor that drops out for less than this has not lost the person
_SHARED_FIELDS = [name for name in Fix._fields if name in ReportedStay._fields]


class Blank(NamedTuple):
    """The start of a time that was forgotten or not recorded."""

    time: int
    device: str | None


class Moment(NamedTuple):
    """One instant of a sensor's session."""

    time: int
    fix: Fix
    label: str | None
    bridge_s: int


class Derivation:
    def __init__(self, db: Database, lists: PlaceLists, zone: Callable[[], tzinfo], time: int, *, write: bool) -> None:
        """Resume from the last point that holds no record from `time` on. `zone` is for records that tell none."""
        self._db, self._conn, self._zone = db, db.conn, zone
        query = "SELECT time, state FROM resume_points WHERE time <= ? ORDER BY time DESC LIMIT 1"
        since, saved = self._conn.execute(query, [time]).fetchone() or (0, "{}")
        self.since: int = since
        self.reached: int = since  # once `run` has ended, no record or moment of a session is later
        state = json.loads(saved)
        self.resumed_at: int = state.get("resolved_to", 0)
        self.trackers = {fields["device"]: _tracker(fields) for fields in state.get("trackers", ())}
        self.spans = [Span(**fields) for fields in state.get("spans", ())]
        self.locator = Locator(self._conn, self.since, cache(lists.room_of), write=write)
        self._sessions = [ReportedStay(**fields) for fields in state.get("sessions", ())]
        self._zones: dict[int, tzinfo] = {}

    def run(self, until: int = FOREVER) -> Iterator[int]:
        """Take in the records up to `until`. Now and then it yields a time that is fit to resume from."""
        work, trackers = 0, self.trackers
        for event in self._events(until):
            time = event[0]
            if work >= RESUME_EVERY and time > self.reached:
                yield time
                work = 0
            self.reached = time
            work += 1
            if isinstance(event, Fix):
                (trackers.get(event.device) or self._tracker(event.device)).see(event, self)
            elif isinstance(event, Moment):
                self._tracker(event.fix.device).see(event.fix, self, event.label, event.bridge_s)
            elif isinstance(event, Blank):
                for tracker in self.trackers.values():
                    if event.device in (None, tracker.device):
                        tracker.interrupt(self)
            else:
                self._state(event)
                work += STATED_STAY_WEIGHT

    def all_spans(self) -> list[Span]:
        return cut_short(self.spans + self._open_spans())

    def settled(self, now: int) -> int:
        """No record from `now` on can change a stay before this time."""
        return min((tracker.settled(now) for tracker in self.trackers.values()), default=now)

    def save(self, time: int, resolved_to: int) -> None:
        closed = cut_short(self.spans + self._open_spans(), resolved_to)[: len(self.spans)]
        self.spans[:] = still_needed(closed, resolved_to)
        self._sessions[:] = [session for session in self._sessions if (session.end or 0) >= time]
        state = {
            "resolved_to": resolved_to,
            "trackers": list(self.trackers.values()),
            "spans": [span._asdict() for span in self.spans],
            "sessions": [session._asdict() for session in self._sessions if session.start < time],
        }
        saved = json.dumps(state, default=lambda part: {name: getattr(part, name) for name in part.__slots__})
        self._conn.execute("REPLACE INTO resume_points (time, state) VALUES (?, ?)", (time, saved))

    def offset_of(self, time: int, building: int) -> int:
        """Local time for a record that gave only UTC."""
        if building not in self._zones and (name := self.locator.zone(building)):
            self._zones[building] = ZoneInfo(name)
        return offset_at(time, self._zones.get(building) or self._zone())

    def _open_spans(self) -> list[Span]:
        return [span for tracker in self.trackers.values() for span in tracker.open_span(self)]

    def _tracker(self, device: str) -> Tracker:
        return self.trackers.get(device) or self.trackers.setdefault(device, Tracker(device))

    def _state(self, stay: ReportedStay) -> None:
        building, room = locate(stay, self.locator)
        offset = self.offset_of(stay.start, building) if stay.offset is None else stay.offset
        end = stay.start if stay.end is None else stay.end
        self.spans.append(Span(stay.start, end, building, self.locator.room(building, room), offset, stay.note))

    def _events(self, until: int) -> Iterator[Fix | ReportedStay | Moment | Blank]:
        fixes = ledger.fixes(self._conn, self.since, until + 1)
        blanks = map(Blank._make, blanks_from(self._db, self.since, until))
        # A session that was cut at a blank has its last moment there, so that goes first.
        others: Iterator[Any] = heapq.merge(self._reports(until), blanks, key=itemgetter(0))
        first = next(others, None)
        return fixes if first is None else _merged(first, others, fixes)

    def _reports(self, until: int) -> Iterator[ReportedStay | Moment]:
        """Stated stays, and the moments of sensors' sessions, which overlap one another, in order of time."""
        order = count()
        waiting: list[tuple[int, int, Moment]] = []

        def expand(session: ReportedStay) -> None:
            for moment in _moments(session, until):
                if moment.time >= self.since:
                    heapq.heappush(waiting, (moment.time, next(order), moment))

        for session in self._sessions:
            expand(session)
        for start, together in groupby(ledger.reported_stays(self._conn, self.since, until), attrgetter("start")):
            while waiting and waiting[0][0] <= start:
                yield heapq.heappop(waiting)[2]
            # Of two that start together the shorter comes last, and so wins while it lasts.
            for stay in sorted(together, key=lambda stay: (-(stay.end or start), stay.building or "")):
                if stay.is_sensed:
                    self._sessions.append(stay)
                    expand(stay)
                else:
                    yield stay
        while waiting:
            yield heapq.heappop(waiting)[2]


def locate(stay: ReportedStay, locator: Locator) -> tuple[int, str | None]:
    """The building of a stated stay, and the name of its room."""
    time, name, room = stay.start, stay.building, stay.room
    if stay.access_point and (listed := locator.listed_room(stay.access_point)):
        name, room = name or listed[0], room or listed[1]
    if stay.place_key:
        return locator.by_source_id(time, stay.place_key, name, stay.label, stay.lat, stay.lon), room
    if name and stay.lat is not None and stay.lon is not None:
        return locator.by_name_and_position(time, name, stay.label, stay.lat, stay.lon), room
    if name:
        return locator.by_name(time, name, stay.label, None, None), room
    if stay.lat is not None and stay.lon is not None:
        return locator.by_position(time, stay.lat, stay.lon, stay.label), room
    if stay.access_point:
        building = locator.by_access_point(time, stay.access_point, stay.network)
        return building, room or locator.room_of_access_point(stay.access_point)
    return NOWHERE, None


def _merged(other: Any, others: Iterator[Any], fixes: Iterator[Fix]) -> Iterator[Any]:
    """As `heapq.merge`, in a third of its time."""
    for fix in fixes:
        while other and other[0] <= fix.time:
            yield other
            other = next(others, None)
        yield fix
    yield from chain([other], others) if other else ()


def _moments(session: ReportedStay, until: int) -> Iterator[Moment]:
    start, end = session.start, min(session.end or 0, until)
    place = {name: getattr(session, name) for name in _SHARED_FIELDS}
    for time in (start, *range(start + MIN_STAY_S, end, SESSION_STEP_S), end):
        yield Moment(time, Fix(time, **place), session.label, SESSION_GAP_S if time == start else SESSION_STEP_S)


def _tracker(fields: dict[str, Any]) -> Tracker:
    fields |= {part: Cluster(**fields[part]) for part in ("stay", "pending") if fields[part]}
    return Tracker(**fields)
