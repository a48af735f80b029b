"""Erasing a time or a place: its records, all that was learned from them, and their bytes in the file.

No step holds the write lock for long. The first stores the tombstones and a note of the job, and from then on nothing
of the time or place is taken in. Every later step can be repeated, so whoever next opens the file finishes a job that
was cut short.
"""

import json
import sqlite3
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path
from typing import NamedTuple

from filelock import FileLock

from assistant.alerts.alerts import Alerts
from assistant.calendars.calendars import Calendars
from assistant.errors import AssistantError
from assistant.forecasts.adapters import Adapters
from assistant.history import ledger
from assistant.history.erasing import erase_empty_imports, erase_hidden, visits_to
from assistant.history.revising import revise, revising
from assistant.history.timeline import Timeline
from assistant.places import erasing
from assistant.places.building import Building
from assistant.places.places import Places
from assistant.places.tombstones import Buried, Tombstones, add_blanks, end_blank, remove_blank
from assistant.store.database import empty_log, snapshot, transaction
from assistant.store.profile import FORGETTING, Profile
from assistant.store.scratch import sweep
from assistant.times import FOREVER, Clock, instant, seconds

CLOCK_SKEW_S = 86_400


class Forgotten(NamedTuple):
    records: int
    places: int


class _Job(NamedTuple):
    first: int = 0
    last: int = FOREVER
    building: int | None = None
    everything: bool = False
    expires: bool = False  # its blank is not kept
    erased: bool = False  # only the bytes are left


@dataclass(frozen=True)
class Forgetting:
    places: Places
    timeline: Timeline
    calendars: Calendars
    adapters: Adapters
    alerts: Alerts
    clock: Clock
    home: Path
    clear_elsewhere: Callable[[], None]  # what the site's file holds of the same times and places

    def period(self, start: datetime | None, end: datetime | None) -> Forgotten:
        forgotten = self._period(start, end, expires=False)
        self.clear_elsewhere()
        return forgotten

    def expire(self, cutoff: int) -> Forgotten:
        """Erases what is older, and leaves no tombstone: under a longer period it can be imported again."""
        return self._period(None, instant(cutoff), expires=True)

    def _period(self, start: datetime | None, end: datetime | None, *, expires: bool) -> Forgotten:
        db, misdated = self.timeline.db, 0
        with self.alone():
            with revising(self.timeline):
                now = seconds(self.clock()) + 1
                first = max(seconds(start), 0) if start else 0
                last = seconds(end) if end else max(now, ledger.last_end(db.conn) + 1)
                if last <= first:
                    raise AssistantError("There is nothing to forget: the end of that range is not after its start.")
                self.calendars.forget_period(first, last)
                self.alerts.forget(building=None, start=start and instant(first), end=end and instant(last))
                blank_end = min(last, FOREVER - 1)
                add_blanks(db, [(first, blank_end, None)])
                if end is None and last > now + CLOCK_SKEW_S:
                    # One record with a date far ahead must not stop all recording until then.
                    misdated = erase_hidden(self.timeline, now, last)
                    end_blank(db, blank_end, now)
                self._note(job := _Job(first, last, everything=start is None and end is None, expires=expires))
            records, places = self._finish(job)
        return Forgotten(records + misdated, places)

    def place(self, building: Building) -> Forgotten:
        """Later visits are turned away too."""
        db, timeline = self.timeline.db, self.timeline
        with self.alone():
            revise(timeline)
            # The name Home cannot be turned away for a former home, so the times of its records are.
            stated = bool(erasing.names_passed_on(self.places, building))
            # The long pass needs no write lock. Under the lock it is repeated only from where records have come since.
            with snapshot(db.conn):
                points, visits = timeline.resume_points(), visits_to(timeline, building.id, 0, stated=stated)
            with revising(timeline):
                building = self.places.get(building.id)
                changed = min(points ^ timeline.resume_points(), default=FOREVER)
                add_blanks(db, visits | visits_to(timeline, building.id, changed - 1, stated=stated))
                erasing.bury(self.places, building, ledger.named_spots(db.conn))
                self._note(job := _Job(building=building.id))
            forgotten = self._finish(job)
        self.clear_elsewhere()
        return forgotten

    def again(self, buried: Buried) -> Forgotten:
        """Erases from an older copy of a person's file what the tombstones of a later one hide."""
        db = self.timeline.db
        with transaction(db):
            before, new = Tombstones(db), buried.add_to(db)
            if not (new.digests or new.blanks):
                return Forgotten(0, 0)
            first = 0 if new.digests else min(start for start, _, _ in new.blanks)
            records = erase_hidden(self.timeline, first)
            for start, end, device in new.blanks:
                if device is None:
                    self.calendars.forget_period(start, end)
                    self.alerts.forget(building=None, start=instant(start), end=instant(end))
            everything = not ledger.last_time(db.conn) and any(start == 0 for start, _, _ in new.blanks)
            places = self._erase_what_was_derived(first, erasing.newly_buried(db, before), everything=everything)
            if records or places:
                self.adapters.discard()
        self._scrub()
        return Forgotten(records, places)

    def resume(self) -> None:
        """Finishes a job that was cut short. One that is running is left alone, and one that fails is left noted."""
        with suppress(OSError, AssistantError, sqlite3.OperationalError), self.alone(wait=False):
            pass

    @contextmanager
    def alone(self, *, wait: bool = True) -> Iterator[None]:
        """With no other job running, and none of theirs left unfinished."""
        with FileLock(self.home / ".forgetting.lock", mode=0o600, blocking=wait):
            if noted := Profile(self.timeline.db).get(FORGETTING):
                self._finish(_Job(**json.loads(noted)))
            yield

    def _note(self, job: _Job | None) -> None:
        with transaction(self.timeline.db):
            Profile(self.timeline.db).set(FORGETTING, json.dumps(job._asdict()) if job else None)

    def _finish(self, job: _Job) -> Forgotten:
        db, records, places = self.timeline.db, 0, 0
        if not job.erased:
            records = erase_hidden(self.timeline, job.first, job.last)
            buildings = [job.building] if job.building else []
            places = self._erase_what_was_derived(job.first, buildings, everything=job.everything)
            with transaction(db):
                self.adapters.discard(unless_since=job.last)
                if job.expires:
                    remove_blank(db, 0, job.last)
                self._note(job._replace(erased=True))
        self._scrub(then=lambda: self._note(None))
        return Forgotten(records, places)

    def _erase_what_was_derived(self, since: int, ids: list[int], *, everything: bool) -> int:
        """Finds the stays again without these buildings, and removes each that nothing shows any more. Counts both."""
        db, timeline, gone = self.timeline.db, self.timeline, {}

        def change() -> None:
            gone.update(self.places.by_id(ids))
            for building in gone.values():
                erasing.erase_building(db, building)
            timeline.lists.drop_forgotten()
            timeline.mark_stale(since)

        with revising(timeline, change):
            if everything:
                timeline.lists.clear()
            gone.update(self.places.by_id(erasing.erase_retired_anchors(db)))
            for building in gone.values():
                self.calendars.forget_place(building)
                self.alerts.forget(building=building, start=None, end=None)
                erasing.erase_building(db, building)
            if erasing.erase_rooms_but(db, timeline.rooms_visited()):
                timeline.mark_stale(0)  # a resume point may hold one, from a device that was overruled
        revise(timeline)
        erase_empty_imports(db)
        return len(gone)

    def _scrub(self, then: Callable[[], None] = lambda: None) -> None:
        """Old pages may be in the file's free space, in its write-ahead log, or in a copy left by a killed process."""
        conn = self.timeline.db.conn
        sweep(self.home)
        conn.execute("VACUUM")
        is_clean = empty_log(conn)
        then()
        if not is_clean:
            raise AssistantError(
                "It is forgotten, but another program is reading the store, so old bytes remain in its log file. "
                "They go when every program has closed it."
            )
