"""`Calendars`: what a person has planned, and where."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Sequence
from datetime import datetime, timedelta
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

from assistant.calendars.days import DaysOff, Label, labels_among
from assistant.calendars.event import CalendarStatus, Details, Event, Removal, Suggestion
from assistant.calendars.finding import Finder, is_worth_asking, question_for
from assistant.calendars.names import key_of
from assistant.calendars.placed import event_of, plans_of
from assistant.calendars.timetable import EARLY_ALARMS, LABELS, Timetable, is_commitment
from assistant.errors import AssistantError
from assistant.history.history import History
from assistant.maps.answers import Answers
from assistant.maps.maps import Maps
from assistant.places.building import Building
from assistant.places.places import Places
from assistant.progress import Progress, no_progress
from assistant.store.database import empty_log, snapshot, transaction
from assistant.store.memo import Memo
from assistant.times import CHECK_IN_LASTS_S, DAY_S, Clock, in_zone, instant, seconds

if TYPE_CHECKING:
    from assistant.calendars.accounts import Account
    from assistant.calendars.fetch import Copy
    from assistant.calendars.linker import Linker
    from assistant.calendars.subscriptions import Feed, Subscriptions
    from assistant.lapses import Lapse
    from assistant.store.settings import MapSettings
    from global_model.trajectory import Plans

ATTENDANCE_KEPT = 60  # occurrences
LATELY = timedelta(weeks=8)
COMING = timedelta(weeks=2)


class Calendars:
    def __init__(
        self,
        places: Places,
        history: History,
        maps: Maps,
        memo: Memo,
        clock: Clock,
        home: Path,
        secrets: Path,
        removed: Callable[[Removal], None],
    ) -> None:
        self._db, self._places, self._history, self._memo, self._clock = places.db, places, history, memo, clock
        self._folders, self._removed = (home, secrets), removed
        self._answers = Answers(self._db, maps)
        self.days_off = DaysOff(self._db)

    @cached_property
    def _subscriptions(self) -> Subscriptions:
        from assistant.calendars.subscriptions import Subscriptions

        return Subscriptions(self._db, self._clock, self._history.zone, *self._folders)

    def add(self, source: str | Path | Copy, *, public: bool = False, me: Sequence[str] = ()) -> CalendarStatus:
        """Follows a file, a folder or a URL. Adding it again reads it again, and changes its options.

        `me` is the person's own email addresses, by which the invitations they declined are known.
        """
        from assistant.calendars.fetch import Copy, open_source

        status = self._subscriptions.add(source if isinstance(source, Copy) else open_source(source), public, me)
        self._take_in()
        return status

    def connect(self, account: Account, *, only: Sequence[str] = (), me: Sequence[str] = ()) -> list[CalendarStatus]:
        """Follows the calendars of a CalDAV account, or `only` those. A second time it keeps to the same ones."""
        from assistant.calendars.fetch import fetch
        from assistant.calendars.subscriptions import is_address

        followed = [url for url, _ in self.signed_in() if url in account.calendars]
        # All are fetched before any is stored, so a failure changes nothing.
        urls = account.named(only) if only else followed or account.calendars
        copies = [copy for url in urls if (copy := fetch(url, None, account.sign_in))]
        mine = [*me, *(address for address in account.addresses if is_address(address))]
        with transaction(self._db):  # or a second try would keep to those that the first got to
            statuses = [self._subscriptions.add(copy, False, mine) for copy in copies]
        self._take_in()
        return statuses

    def signed_in(self) -> list[tuple[str, str]]:
        return self._subscriptions.signed_in()

    def lapses(self) -> list[Lapse]:
        return self._subscriptions.lapses()

    def all(self) -> list[CalendarStatus]:
        return self._subscriptions.all()

    def remove(self, id: int, *, replaced: bool = False) -> None:
        """Its events' alerts, mutes and margins go too, unless it is `replaced` by one that is yet to be read."""
        query = "SELECT series, json_extract(json, '$.title'), json_extract(json, '$.all_day') FROM event_details"
        with transaction(self._db):
            timed = {title for _, title, all_day in self._db.execute(query) if not all_day}
            self._subscriptions.remove(id)
            left = self._db.execute(query).fetchall()
            if not replaced:
                self._removed(Removal(id, timed - {title for _, title, _ in left}, {series for series, *_ in left}))
        self.look_up_locations()
        empty_log(self._db.conn)  # which would keep the URL and the events for a while

    def set_info(self, id: int, info: bool = True) -> None:
        """The events of a calendar that is for information only are shown, and bring no alert."""
        self._subscriptions.set_info(id, info)

    def due(self) -> bool:
        """Whether `refresh` has anything to fetch or to read."""
        return self._subscriptions.due()

    def refresh(self, *, force: bool = False, hurried: bool = False) -> list[CalendarStatus]:
        """Reads the files that changed and the URLs that are due. One that fails keeps its last good copy.

        With `hurried`, a server that is much slower than it was counts as failing.
        """
        if force or self.due():
            self._subscriptions.refresh(force, hurried)
            self._take_in()
        return self._subscriptions.all(just_checked=True)

    def follow(self, source: str, *, public: bool = False) -> int:
        """Like `add`, but it is read at the next refresh. Gives its number."""
        return self._subscriptions.follow(source, public)

    def feeds(self) -> list[Feed]:
        return self._subscriptions.feeds()

    def ask(self, id: int) -> Copy | None:
        """One calendar's source, with its sign-in. It stores nothing; None means unchanged."""
        return self._subscriptions.ask(id)

    def take(self, id: int, answer: Copy | AssistantError | None) -> None:
        """Refreshes one calendar from what its source answered. None means unchanged."""
        self._subscriptions.take(id, answer)
        self._take_in()

    def next_start(self, after: datetime, within: timedelta) -> datetime | None:
        """Of a commitment. It links no place, so it is quick."""
        since, timetable = seconds(after), Timetable(self._db, self._history, self._memo, None)
        coming = filter(is_commitment, timetable.between(since, seconds(after + within)))
        return next((instant(entry.start) for entry in coming if entry.start >= since), None)

    def events(self, start: datetime, end: datetime, *, at: datetime | None = None) -> list[Event]:
        """Those that overlap [start, end), in order, without cancelled or declined ones, and each once."""
        timetable, linker = self._as_known(at)
        entries = timetable.between(seconds(start), seconds(end))
        return [event_of(entry, linker.link(entry), linker, timetable.zone) for entry in entries]

    def with_early_alarms(self, start: datetime, end: datetime, *, at: datetime | None = None) -> list[Event]:
        """Those of `events` that have an alarm over a day ahead."""
        timetable, linker = self._as_known(at)
        entries = timetable.between(seconds(start), seconds(end), only=EARLY_ALARMS)
        return [event_of(entry, linker.link(entry), linker, timetable.zone) for entry in entries]

    def plans(self, start: datetime, end: datetime, *, at: datetime | None = None) -> Plans:
        """The commitments whose building is known, as the networks take them."""
        at = at or self._clock()
        # Whole days, so that a window which moves with the clock is read once.
        since, until = seconds(start), seconds(end)
        window = (since - since % DAY_S, until - until % -DAY_S)
        key = ("plans", window, self._history.zone(at))

        def read() -> tuple[Plans, int]:
            with snapshot(self._db.conn):
                timetable, linker = self._as_known(at)
                stamp = (window, linker.grounds())
                plans = self._memo.stamped("plans", stamp, lambda: plans_of(timetable.between(*window), linker))
                return plans, linker.holds_until()

        kept = self._memo.as_known(key, seconds(at), read)
        return kept[(kept.start < until) & ((kept.end > since) | (kept.start >= since))]

    def labels(self, start: datetime, end: datetime, *, at: datetime | None = None) -> list[Label]:
        """What the calendars, the time away and the public holidays say of the days in a period."""
        timetable = Timetable(self._db, self._history, self._memo, at)
        window = (seconds(start), seconds(end))
        found = self._memo.stamped(
            ("labels", (end - start).days),
            (window, timetable.stamp, timetable.zone),
            lambda: list(labels_among(timetable.between(*window, only=LABELS))),
        )
        return sorted([*found, *self.days_off.labels(start, end, timetable.zone)], key=lambda label: label.start)

    def repeats(self, event: Event, *, before: bool = False) -> bool:
        """Whether it is routine, as opposed to a one-off. With `before`, by its earlier occurrences alone."""
        return Timetable(self._db, self._history, self._memo, None).repeats(
            event.series, seconds(event.start), before=before
        )

    def has_one_off(self, start: datetime, end: datetime) -> bool:
        """Whether something out of the ordinary takes some of this time."""
        timetable = Timetable(self._db, self._history, self._memo, None)
        busy = (e for e in timetable.between(seconds(start), seconds(end)) if is_commitment(e) and e.shown_as != "free")
        return any(not timetable.repeats(entry.copies[0].series, entry.start) for entry in busy)

    def attendance(self, event: Event, *, at: datetime | None = None) -> list[bool]:
        """Whether they went to each earlier occurrence of its series, oldest first, where their history tells."""
        timetable, linker = self._as_known(at)
        before = min(seconds(event.start), seconds(at or self._clock()))
        went = []
        for entry in timetable.earlier("series", event.series, before, ATTENDANCE_KEPT):
            answer = None
            if building := linker.link(entry).building:
                answer = linker.presence.attended(building.id, entry.start, entry.end)
            elif event.lat is not None and (visit := linker.presence.visit_during(entry.start, entry.end)):
                answer = None if visit.on_purpose else False  # It is on the map, and they stayed where they were.
            # They may have joined a hybrid meeting from anywhere, and what they miss on leave they have not given up.
            if answer is False and (
                any(copy.online for copy in entry.copies)
                or any(label.off for label in self.labels(instant(entry.start), instant(entry.start + 1), at=at))
            ):
                continue
            went.append(answer)
        return [answer for answer in went if answer is not None]

    def unlinked(self) -> list[tuple[str, int]]:
        """The locations that match no building, commonest first, among commitments within eight weeks of now."""
        return [(details.place, events) for details, events in self._unlinked(*self._as_known(None), LATELY)]

    def suggestions(self) -> list[Suggestion]:
        """A likely building for the unlinked locations of the coming eight weeks that have one."""
        timetable, linker = self._as_known(None)
        coming = self._unlinked(timetable, linker, timedelta())
        guesses = ((details, events, linker.likeliest(details)) for details, events in coming)
        return [Suggestion(details.place, events, *guess) for details, events, guess in guesses if guess]

    def link(self, location: str, building: Building, room: str | None = None) -> int:
        """Events at this location, or with this title and no location, are at this building from now on.

        Gives the number of stored events that it places. With none, it is kept for those to come.
        """
        from assistant.calendars.venue import parse_location

        text = parse_location(location, "").place or location.strip()
        if not key_of(text):
            raise AssistantError("Give the location as the event has it. `wherenext calendar link` lists them.")
        row = [key_of(text), text, building.id, (room or "").strip() or None]
        self._db.execute("REPLACE INTO location_links (key, text, building, room) VALUES (?, ?, ?, ?)", row)
        timetable, linker = self._as_known(None)
        return len(timetable.matching(lambda details: linker.as_written(details).said == row[0]))

    def unlink(self, location: str) -> None:
        from assistant.calendars.venue import parse_location

        keys = [key_of(location), key_of(parse_location(location, "").place)]
        if not self._db.execute("DELETE FROM location_links WHERE key IN (?, ?)", keys).rowcount:
            raise AssistantError(f"{location!r} was not linked by hand.")

    def links(self) -> list[tuple[str, Building, str | None]]:
        """Those made by hand: location, building and room."""
        rows = self._db.execute("SELECT text, building, room FROM location_links ORDER BY key").fetchall()
        return [(text, self._places.get(building), room) for text, building, room in rows]

    def forget_place(self, building: Building) -> None:
        self._db.execute("DELETE FROM location_links WHERE building = ?", [building.id])

    def forget_period(self, start: int, end: int) -> None:
        """The time away that it covers, and that is over."""
        zone = self._history.zone()
        first, after = (in_zone(time, zone).date() for time in (start, min(end, seconds(self._clock()))))
        self.days_off.forget(first, after - timedelta(days=1))

    def merge_places(self, building: Building, into: Building) -> None:
        self._db.execute("UPDATE location_links SET building = ? WHERE building = ?", [into.id, building.id])

    def name_places(self) -> list[Building]:
        """Names each unnamed building after the location of the events that they went to it for."""
        if not self._db.execute("SELECT 1 FROM calendars WHERE NOT public").fetchone():
            return []
        span = self._history.span()
        if span is None or not any(building.wants_name for building, _ in self._places.directory()):
            return []
        from assistant.calendars.naming import name_after_events

        timetable, linker = self._as_known(span[1] + timedelta(seconds=CHECK_IN_LASTS_S))  # the last stay is over
        entries = timetable.between(seconds(span[1] - 3 * LATELY), seconds(span[1]))
        return name_after_events(self._places, linker, filter(is_commitment, entries))

    def look_up_locations(self) -> None:
        """After a change to the calendars or the maps."""
        if self._answers.maps.revision() or self._answers.any_kept():
            query = "SELECT DISTINCT json_extract(json, '$.place') FROM event_details"
            places = [place for (place,) in self._db.execute(query) if place]
            self._answers.keep(places, map(question_for, places))

    def ask_geocoder(self, settings: MapSettings, progress: Progress = no_progress) -> int:
        """About the coming commitments that nothing else places, if one is set up. Gives the number of questions."""
        if settings.geocoder == "off":
            return 0
        now, (timetable, linker) = self._clock(), self._as_known(None)
        questions = [
            question_for(copy.place)
            for entry in filter(is_commitment, timetable.between(seconds(now), seconds(now + COMING)))
            if all(copy.lat is None for copy in entry.copies) and not linker.link(entry).is_exact
            for copy in filter(is_worth_asking, entry.copies)
        ]
        if new := self._answers.unasked(questions, seconds(now)):
            from assistant.maps.geocoder import Geocoder

            geocoder = Geocoder(settings.geocoder, settings.geocoder_url, self._answers.maps.folder)
            self._answers.ask(geocoder, new, seconds(now), progress)
        return len(new)

    def _take_in(self) -> None:
        self.look_up_locations()
        self.name_places()

    def _unlinked(self, timetable: Timetable, linker: Linker, back: timedelta) -> list[tuple[Details, int]]:
        now = self._clock()
        counts: Counter[str] = Counter()
        first: dict[str, Details] = {}
        for entry in filter(is_commitment, timetable.between(seconds(now - back), seconds(now + LATELY))):
            if not (link := linker.link(entry)).building and not link.found:
                counts.update({first.setdefault(copy.clue, copy).clue for copy in entry.copies if copy.place})
        return sorted(((first[clue], n) for clue, n in counts.items()), key=lambda item: (-item[1], item[0].place))

    def _as_known(self, at: datetime | None) -> tuple[Timetable, Linker]:
        from assistant.calendars.linker import Linker

        timetable, at = Timetable(self._db, self._history, self._memo, at), at or self._clock()
        finder = Finder(self._answers, lambda: self._places.positions(at))
        return timetable, Linker(self._places, self._history, timetable, finder, at)
