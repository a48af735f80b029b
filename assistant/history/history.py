"""One person's history: what it tells, and what they can do to it."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable
from datetime import datetime, tzinfo
from itertools import chain
from pathlib import Path
from typing import TYPE_CHECKING

from assistant.errors import AssistantError
from assistant.history import intake, ledger
from assistant.history.habits import habit_at
from assistant.history.imports import ImportLog
from assistant.history.ledger import Batch
from assistant.history.position import position_at
from assistant.history.revising import revise
from assistant.history.stay import Habit, Position, Stay
from assistant.history.timeline import Timeline
from assistant.places import tombstones
from assistant.places.anchors import NAME, name_key
from assistant.places.building import Building, PlaceSummary
from assistant.places.corrections import clean_name, name_in_records
from assistant.places.places import Places
from assistant.places.tombstones import LIFT_ADVICE, Tombstones
from assistant.records import Fix, Record, ReportedStay
from assistant.store.database import snapshot, transaction
from assistant.store.memo import Memo
from assistant.store.record_ids import first_id
from assistant.times import FOREVER, Clock, instant, offset_at, seconds

if TYPE_CHECKING:
    from global_model.trajectory import Trajectory


class History:
    def __init__(self, timeline: Timeline, places: Places, memo: Memo, clock: Clock) -> None:
        self.timeline, self.imports = timeline, ImportLog(timeline, clock)
        self._places, self._memo, self._clock = places, memo, clock
        self._db, self._conn = timeline.db, timeline.db.conn

    def stays(
        self,
        start: datetime | None = None,
        end: datetime | None = None,
        *,
        at: datetime | None = None,
        latest: int | None = None,
    ) -> list[Stay]:
        """Those that overlap [start, end), or the `latest` of them, as known at `at` or from everything stored."""
        places, most = self._places, -1 if latest is None else latest
        with snapshot(self._conn):
            rows = self.timeline.known_at(_limit(at), start=_limit(start, 0), end=_limit(end), latest=most)
            buildings = places.by_id({row.building for row in rows})
            rooms = places.room_names({row.room for row in rows})
        return [
            Stay(
                instant(row.start, row.offset),
                instant(row.end, row.offset) if row.end > row.start else None,
                buildings[row.building],
                rooms.get(row.room),
                row.note,
            )
            for row in rows
        ]

    def trajectory(self, at: datetime | None = None, *, latest: int | None = None) -> Trajectory:
        """The stays as arrays, with each building's type and position as they were known at `at`."""
        limit = _limit(at)
        if latest is None:
            return self._read_trajectory(limit, -1)[0]
        kept = self._memo.as_known(("trajectory", latest), limit, lambda: self._read_trajectory(limit, latest))
        return type(kept)(*(column.copy() for column in vars(kept).values()))

    def position(self, at: datetime | None = None) -> Position | None:
        return position_at(self.timeline, self._places, self._now(at))

    def habit(self, building: Building, when: datetime, *, at: datetime | None = None) -> Habit | None:
        """How often they were there at `when`'s time of day on like days. None until there are several."""
        return habit_at(self.timeline, building.id, when, self._now(at))

    def span(self) -> tuple[datetime, datetime] | None:
        """From the start of the first stay to the end of the last."""
        first = self._conn.execute("SELECT start, offset FROM stays ORDER BY id LIMIT 1").fetchone()
        last = self.timeline.last_stay()
        return (instant(*first), instant(last.end, last.offset)) if first and last else None

    def zone(self, at: datetime | None = None) -> tzinfo:
        return self.timeline.zone(_limit(at))

    def place_summaries(self, *, unvisited: bool) -> list[PlaceSummary]:
        """Most used first."""
        with snapshot(self._conn):
            # A change of room is not a new visit.
            use = self._conn.execute(
                """SELECT stay.building, total(stay.end - stay.start) / 3600, max(stay.end), stay.offset,
                sum(before.id IS NULL OR before.building != stay.building OR before.end < stay.start)
                FROM stays AS stay LEFT JOIN stays AS before ON before.id = stay.id - 1 GROUP BY stay.building"""
            )
            used = {id: (visits, hours, instant(end, offset)) for id, hours, end, offset, visits in use}
            rooms = defaultdict(list)
            for id, room in self._conn.execute(
                """SELECT stays.building, name FROM stays JOIN rooms ON rooms.id = room
                GROUP BY room ORDER BY sum(end - start) DESC"""
            ):
                rooms[id].append(room)
            wanted = used.keys() | self._places.named_by_hand()
            summaries = []
            for building, aliases in self._places.aliases().items():
                if unvisited or building.id in wanted:
                    visits, hours, seen = used.get(building.id, (0, 0.0, None))
                    summaries.append(PlaceSummary(building, visits, hours, seen, tuple(rooms[building.id]), aliases))
        return sorted(summaries, key=lambda place: (-place.hours, -place.visits, place.building.id))

    def record(self, records: Iterable[Record], source: str) -> int:
        """Store live positions and update the stays. Gives the number that were new; none while paused."""
        now = self._now(None)
        usable = [intake.checked(record, now) for record in records]
        fixes = [record for record in usable if isinstance(record, Fix)]
        stays = [record for record in usable if isinstance(record, ReportedStay)]
        with transaction(self._db):
            if self.paused or not (fixes or stays):
                return 0
            key = "-".join(source.lower().split())
            admitted = intake.admit(self.timeline, Batch(fixes, stays), self.imports.open(key, source, finished=True))
            since = admitted.earliest
            if self.timeline.can_follow_site_list():
                self.timeline.catch_up(since)
                return admitted.added
            if since is None:
                return 0
            if not self.timeline.is_long_pass(since):
                self.timeline.rebuild(since)  # An import that is under way derives its own stays, once.
                return admitted.added
            import_will_derive = self.timeline.stale_since() is not None and self.imports.is_under_way()
            self.timeline.mark_stale(since)
            if import_will_derive:
                return admitted.added
        revise(self.timeline)
        return admitted.added

    def here(self, place: str, room: str | None = None, at: datetime | None = None) -> Position:
        """Check in by hand. A name that is not known becomes a place."""
        if self.paused:
            raise AssistantError("Recording is paused, so nothing was stored. `wherenext resume` turns it back on.")
        moment = at or self._clock()
        # What starts at an instant is not known until after it, and this should be known at once.
        start = seconds(moment) - 1
        with transaction(self._db):
            name = name_in_records(self._places, place)
            if Tombstones(self._db).hides_key(NAME + name_key(name)):
                raise AssistantError(f"{name!r} was forgotten, so nothing was stored. {LIFT_ADVICE}")
            by_hand = self.imports.open("by-hand", "by hand", finished=True)
            # A correction typed at once takes the place of the mistake.
            query = "DELETE FROM reported_stays WHERE id >= ? AND id < ? AND import_id = ?"
            self._conn.execute(query, (first_id(start), first_id(start + 1), by_hand))
            stay = ReportedStay(start, None, offset_at(start, self.zone()), name, clean_name(room) if room else None)
            self.timeline.note_zone()
            ledger.store(self._conn, Batch(stays=[stay]), by_hand)
            if is_long := self.timeline.is_long_pass(start):
                self.timeline.mark_stale(start)
            else:
                self.timeline.rebuild(start)
        if is_long:
            revise(self.timeline)
        position = self.position(moment)
        assert position is not None
        return position

    @property
    def paused(self) -> bool:
        return tombstones.is_paused(self._db)

    def pause(self) -> None:
        """Until `resume` nothing is recorded, and records of that time are turned away however late they come."""
        with transaction(self._db):
            if not self.paused:
                start = self._now(None) + 1
                tombstones.add_blanks(self._db, [(start, FOREVER, None)])
                self.timeline.rebuild(start)

    def resume(self) -> None:
        with transaction(self._db):
            tombstones.end_blank(self._db, FOREVER, self._now(None) - 1)

    def allow_again(self) -> None:
        """Let forgotten times and places be imported and recorded again. Nothing comes back by itself."""
        with transaction(self._db):
            tombstones.lift(self._db)

    def export(self, path: Path | str, *, records: bool = False) -> int:
        """Write a CSV that `import` reads back: the stays, or the raw records. Gives the number of rows."""
        from assistant.history.export import export

        return export(self._conn, Path(path), None if records else self.stays)

    def _read_trajectory(self, at: int, latest: int) -> tuple[Trajectory, int]:
        import numpy as np

        from global_model.trajectory import Trajectory

        with snapshot(self._conn):
            rows = self.timeline.known_at(at) if latest < 0 else self.timeline.latest(at, latest)
            numbers = np.fromiter(chain.from_iterable(row[:5] for row in rows), np.int64, 5 * len(rows))
            start, end, building, room, offset = numbers.reshape(-1, 5).T.copy()
            facts = dict(sorted(self._places.facts(set(building.tolist()), at).items()))
            until = self.timeline.next_change(at)
        which = np.searchsorted(list(facts), building)
        kind, lat, lon = np.array(list(facts.values())).reshape(-1, 3).T.take(which, axis=1)
        return Trajectory(start, end, building, kind.astype(np.int64), lat, lon, room, offset), until

    def _now(self, at: datetime | None) -> int:
        return seconds(at or self._clock())


def _limit(moment: datetime | None, default: int = FOREVER) -> int:
    return default if moment is None else min(seconds(moment), FOREVER)
