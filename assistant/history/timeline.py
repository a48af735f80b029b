"""The table of stays: bringing it up to date, and reading it as it stood at an earlier time."""

import json
import secrets
from collections.abc import Iterator, Sequence
from datetime import timedelta, timezone, tzinfo
from time import localtime
from zoneinfo import ZoneInfo

from assistant.history import ledger
from assistant.history.derivation import STATED_STAY_WEIGHT, Derivation
from assistant.history.home_and_work import guess_home_and_work
from assistant.history.spans import DOUBTFUL_S, StayRow, resolve
from assistant.places.lists import PlaceLists
from assistant.places.map_names import MapNames
from assistant.places.places import Places
from assistant.progress import Progress, no_progress
from assistant.store.database import snapshot
from assistant.store.memo import Memo
from assistant.store.profile import Profile
from assistant.store.record_ids import first_id
from assistant.times import CHECK_IN_LASTS_S, DAY_S, FOREVER, Clock, offset_at, parse_zone, seconds, system_zone

LONG_PASS = 50_000  # fixes, which take about a tenth of a second

_COLUMNS = ", ".join(StayRow._fields)
_WRITE_EVERY = 2000
_ZONE_FROM_LATEST = 200  # stays
_TRIP_LASTS_S = 2 * DAY_S  # with no record since

# In a profile.
OWN_ZONE = "zone"
_IMPORT_ZONE = "import zone"  # the last that an import was read in, else this computer's at their first record
_REACHED = "stays derived until"  # after this, the table is what a replay would give
_STALE = "stays stale since"
_WATCHES = "records changed since"  # for each draft that `revising` is making


class Timeline:
    """Times are Unix seconds. Call what writes inside a transaction."""

    def __init__(self, places: Places, lists: PlaceLists, map_names: MapNames, memo: Memo, clock: Clock) -> None:
        self.db, self._conn, self._profile = places.db, places.db.conn, Profile(places.db)
        self._places, self.lists, self.map_names, self._memo, self._clock = places, lists, map_names, memo, clock

    def stale_since(self) -> int | None:
        return None if (stale := self._profile.get(_STALE)) is None else int(stale)

    def set_stale(self, since: int) -> None:
        self._profile.set(_STALE, str(since))

    def mark_stale(self, since: int) -> None:
        """Note that stored records are not in the stays yet, so that an import which is cut short can be finished."""
        self.set_stale(min(since, int(self._profile.get(_STALE) or since)))
        self._tell_watches(since)

    def copy_site_list(self) -> None:
        if self.lists.copy_is_stale():
            if self.lists.changes_bear_on_records():
                self.mark_stale(0)
            self.lists.make_buildings()

    def list_can_wait(self) -> bool:
        """Whether the stays are as they should be, and the site's new buildings will be copied at their next use."""
        if self.lists.copy_is_stale() and (self.is_long_pass(0) or self.lists.changes_bear_on_records()):
            return False
        return self.stale_since() is None

    def can_follow_site_list(self) -> bool:
        """Whether it has changed, and is quickly taken in. A long history is left to the `places import` under way."""
        return self.lists.copy_is_stale() and not self.is_long_pass(0)

    def catch_up(self, since: int | None = None, progress: Progress = no_progress) -> None:
        """Bring the stays up to date with every stored record, the site's list, and a change at `since`."""
        if since is not None:
            self.mark_stale(since)
        self.copy_site_list()
        if (stale := self.stale_since()) is not None:
            self._profile.set(_WATCHES, None)  # a draft from before this may hold what is being forgotten
            self.rebuild(stale, progress)
            self._profile.set(_STALE, None)

    def is_long_pass(self, since: int) -> bool:
        """Whether other writers would notice the wait for `rebuild(since)`."""
        (start,) = self._conn.execute("SELECT max(time) FROM resume_points WHERE time <= ?", [since]).fetchone()
        most = {"fixes": LONG_PASS, "reported_stays": LONG_PASS // STATED_STAY_WEIGHT}
        return any(ledger.id_after(self._conn, table, first_id(start or 0), most[table]) for table in most)

    def watch(self) -> str:
        """Start to note how far back the records are changed. Gives a key for `changed_since`."""
        key = secrets.token_hex(8)
        self._profile.set(_WATCHES, json.dumps(self._watches() | {key: FOREVER}))
        return key

    def changed_since(self, watch: str) -> int | None:
        """The time of the earliest record that has changed, or FOREVER. None if `catch_up` has ended the watch."""
        return self._watches().get(watch)

    def rebuild(self, since: int, progress: Progress = no_progress) -> None:
        """Derive the stays again after a change to the records from `since` on."""
        self._tell_watches(since)
        conn, derivation = self._conn, self.derivation(since, write=True)
        conn.execute("DELETE FROM resume_points WHERE time > ?", [derivation.since])
        resolved = derivation.resumed_at
        stays = self._stored(0, resolved, latest=1)
        conn.execute("DELETE FROM stays WHERE start >= ?", [resolved])
        if stays:
            conn.execute("DELETE FROM stays WHERE id = (SELECT max(id) FROM stays)")
        last_time = ledger.last_time(conn)
        for count, time in enumerate(derivation.run()):
            settled = max(derivation.settled(time), resolved)
            resolve(derivation.all_spans(), resolved, settled, stays)
            derivation.save(time, resolved := settled)
            if len(stays) > _WRITE_EVERY:
                self._write(stays[:-1])
                del stays[:-1]
            if count % 64 == 63:
                progress("Finding stays", time - since, max(last_time, time) - since)
        resolve(derivation.all_spans(), resolved, FOREVER, stays)
        self._write(stays)
        self._profile.set(_REACHED, str(derivation.reached))
        derivation.locator.finish()
        guess_home_and_work(conn, derivation.resumed_at, last.start if (last := self.last_stay()) else 0)
        self.map_names.update()

    def derivation(self, since: int, *, write: bool = False) -> Derivation:
        return Derivation(self.db, self.lists, self.zone, since, write=write)

    def resume_points(self) -> set[int]:
        return {time for (time,) in self._conn.execute("SELECT time FROM resume_points")}

    def known_at(self, at: int, *, start: int = 0, end: int = FOREVER, latest: int = -1) -> list[StayRow]:
        """The stays that overlap [start, end), or the `latest` of them, had no record after `at` been stored."""
        with snapshot(self._conn):
            if at == FOREVER or at > self._reached() or not ledger.has_sensed_records(self._conn):
                return self._stored(start, at, end, latest)
            return self.replayed_stays(at, start, end, latest)

    def latest(self, at: int, count: int) -> Sequence[StayRow]:
        """As `known_at`, and kept: links, travel times and forecasts all begin with these."""

        def read() -> tuple[Sequence[StayRow], int]:
            with snapshot(self._conn):
                return self.known_at(at, latest=count), self.next_change(at)

        return self._memo.as_known(("latest stays", count), at, read)

    def replay(self, at: int) -> Derivation:
        """Where the devices were at a time. Call it inside a snapshot."""

        def run() -> tuple[Derivation, int]:
            derivation = self.derivation(at)
            for _ in derivation.run(until=at):
                pass
            return derivation, FOREVER if at > self._reached() else at + 1

        # A question about the present also looks back, to midnight say, and neither should push the other out.
        return self._memo.as_known(("replay", min(at, self._reached() + 1)), at, run)

    def replayed_stays(self, at: int, start: int = 0, end: int = FOREVER, latest: int = -1) -> list[StayRow]:
        """The stored stays as far as they were settled by `at`, and from there on those of the replay."""
        replayed = self.replay(at)
        settled = max(replayed.settled(at), replayed.resumed_at)
        stays = self._stored(0 if start >= settled else start, settled, end, 1 if start >= settled else latest)
        resolve(replayed.all_spans(), settled, at, stays)
        stays = [stay for stay in stays if stay.start < end and (stay.end > start or stay.start >= start)]
        return stays if latest < 0 else stays[max(len(stays) - latest, 0) :]

    def next_change(self, at: int) -> int:
        """Unless more is stored, what is known of stays and places at `at` is what is known until this."""
        last = self._conn.execute("SELECT start, end FROM stays ORDER BY id DESC LIMIT 1").fetchall()
        if at <= max([self._reached(), *(end if end > start else start + CHECK_IN_LASTS_S for start, end in last)]):
            return at + 1
        return self._conn.execute("SELECT min(guessed) FROM buildings WHERE guessed > ?", [at]).fetchone()[0] or FOREVER

    def last_stay(self) -> StayRow | None:
        """Where the history ends. What lies weeks ahead of the clock, with nothing leading up to it, is misdated."""
        now = seconds(self._clock())
        next_start = self._conn.execute("SELECT min(start) FROM stays WHERE start > ?", [now]).fetchone()[0]
        leads_on = next_start is not None and next_start <= now + DOUBTFUL_S
        stays = self._stored(0, FOREVER, FOREVER if leads_on else now + 1, latest=1)
        if not stays:
            return next(iter(self._stored(0, FOREVER, latest=1)), None)
        return stays[0] if leads_on or stays[0].end <= now + DOUBTFUL_S else stays[0]._replace(end=now)

    def rooms_visited(self) -> list[int]:
        return [room for (room,) in self._conn.execute("SELECT DISTINCT room FROM stays")]

    def zone(self, at: int = FOREVER) -> tzinfo:
        """The zone they set, else the one their latest stay by `at` suggests, else this computer's."""
        if name := self._profile.get(OWN_ZONE):
            return parse_zone(name)
        key = ("zone", at == FOREVER)  # both are asked in turn, and would displace each other
        return self._memo.as_known(key, at, lambda: self._zone_of_latest_stay(at)) or system_zone()

    def note_zone(self, zone: tzinfo | None = None) -> None:
        """Records keep only an offset. A zone that agrees with it also says when the clocks change."""
        if zone is None and not self._profile.get(_IMPORT_ZONE):
            zone = system_zone()
        if isinstance(zone, ZoneInfo):
            self._profile.set(_IMPORT_ZONE, zone.key)

    def _zone_of_latest_stay(self, at: int) -> tuple[tzinfo | None, int]:
        """That of a recent place, if it agrees with the stay's local time; else the stay's offset."""
        with snapshot(self._conn):
            begun = seconds(self._clock()) + 1 if at == FOREVER else FOREVER  # a misdated stay says nothing of today
            stays, until = self.known_at(at, end=begun, latest=1), self.next_change(at)
            if not stays:
                return None, until
            last, moment = stays[0], seconds(self._clock()) if at == FOREVER else at
            if last.offset != localtime(last.start).tm_gmtoff:  # their history may end on a trip
                if moment <= last.end + _TRIP_LASTS_S:
                    until = until if at == FOREVER else min(until, last.end + _TRIP_LASTS_S + 1)
                elif self._places.any_in_zone(str(system_zone()), at):
                    return None, until
            zones = (ZoneInfo(name) for name in self._zone_names(last.building, at) if name)
            agrees = (zone for zone in zones if offset_at(last.start, zone) == last.offset)
            return next(agrees, timezone(timedelta(seconds=last.offset))), until

    def _zone_names(self, latest_building: int, at: int) -> Iterator[str | None]:
        """Likeliest first. The first nearly always settles it, so the others are read only when asked for."""
        yield self._places.zone_name(latest_building, at)
        for building in dict.fromkeys(stay.building for stay in reversed(self.known_at(at, latest=_ZONE_FROM_LATEST))):
            yield self._places.zone_name(building, at)
        yield self._profile.get(_IMPORT_ZONE)

    def _watches(self) -> dict[str, int]:
        return json.loads(self._profile.get(_WATCHES) or "{}")

    def _tell_watches(self, since: int) -> None:
        if watches := self._watches():
            self._profile.set(_WATCHES, json.dumps({key: min(time, since) for key, time in watches.items()}))

    def _reached(self) -> int:
        return int(self._profile.get(_REACHED) or FOREVER)

    def _stored(self, start: int, at: int, end: int = FOREVER, latest: int = -1) -> list[StayRow]:
        rows = self._conn.execute(
            """SELECT start, min(end, :at), building, room, offset, note, estimated FROM stays
            WHERE start >= coalesce((SELECT max(start) FROM stays WHERE start < :start), 0) AND start < min(:at, :end)
            AND (min(end, :at) > :start OR start >= :start) ORDER BY start DESC, id DESC LIMIT :latest""",
            {"start": start, "at": at, "end": end, "latest": latest},
        ).fetchall()
        return list(map(StayRow._make, reversed(rows)))

    def _write(self, stays: list[StayRow]) -> None:
        self._conn.executemany(f"INSERT INTO stays ({_COLUMNS}) VALUES (?, ?, ?, ?, ?, ?, ?)", stays)
