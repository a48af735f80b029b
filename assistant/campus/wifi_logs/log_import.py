"""One import of logs. They are read to the end before anything is stored, so a bad file leaves no trace.

Then each person is written in one transaction, and the site's own record last. Running it again after an
interruption therefore starts from the same state, and finds some people done.
"""

import secrets
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing
from datetime import datetime
from functools import cached_property

import numpy as np

from assistant.campus.wifi_logs import storing
from assistant.campus.wifi_logs.devices import DeviceReader, by_owner, owned_by, people_in
from assistant.campus.wifi_logs.events import Vocabulary, distinct
from assistant.campus.wifi_logs.finding import HOSTAPD, Log
from assistant.campus.wifi_logs.following import Session, follow
from assistant.campus.wifi_logs.identities import Identities, commonest_realm
from assistant.campus.wifi_logs.key import stand_in
from assistant.campus.wifi_logs.logins import choose_realm, record_logins
from assistant.campus.wifi_logs.opt_outs import OptOuts
from assistant.campus.wifi_logs.reading import Summary, read_logs
from assistant.campus.wifi_logs.recent import RecentEvents
from assistant.campus.wifi_logs.registry import FINGERPRINT, ZONE, Device, Registry
from assistant.campus.wifi_logs.retention import Retention, holds_anything
from assistant.campus.wifi_logs.spool import Spool
from assistant.campus.wifi_logs.traces import clear_traces
from assistant.errors import AssistantError
from assistant.history import intake
from assistant.history.tracker import MIN_STAY_S
from assistant.person.import_run import ImportReport
from assistant.person.newcomers import Newcomers
from assistant.person.person import Person
from assistant.person.population import Population
from assistant.places.tombstones import Tombstones
from assistant.progress import Progress
from assistant.records import ReportedStay
from assistant.sources.format import ReadOptions
from assistant.store.database import transaction
from assistant.store.profile import SITE
from assistant.times import DAY_S, HOUR_S, instant, offset_seconds, parse_zone, seconds, system_zone

DAMAGED = "a WiFi event with no readable time, device or access point"
EXPIRED = "a session older than the retention period or --since"
UNREADABLE = "a session of someone whose file cannot be read; import the log again when it is restored"


class LogImport:
    def __init__(
        self,
        population: Population,
        opt_outs: OptOuts,
        identities: Callable[[], Identities],
        source: str,
        options: ReadOptions,
    ) -> None:
        self._population, self._identities, self._source, self._options = population, identities, source, options
        self._key, self._opt_outs = identities().key, opt_outs
        self._registry, self._vocabulary = Registry(population.site_db), Vocabulary(self._key)
        self._recent, self._newcomers = RecentEvents(population.site_db), Newcomers(population, SITE)
        remembered = self._registry.fact(ZONE)
        self._zone = options.zone or (parse_zone(remembered) if remembered else system_zone())
        self._zone_is_known = bool(options.zone or remembered)
        self._import_key = secrets.token_hex(3)
        self._summary = Summary()
        self._skipped: Counter[str] = Counter()
        self._counts: Counter[str] = Counter()
        self._use: Counter[str] = Counter()  # sessions at each access point
        self._people: list[str] = []
        self._ends: list[int] = []
        self._tombstones: dict[str, Tombstones] = {}  # of those who have any
        self._realm_note: str | None = None
        self._came_late = False  # after the events of the same hours were let go
        # Known once the logs are read: their first and last time, their whole days, and how many places they name.
        self._cutoff, self._span, self._days, self._places_named = 0, (0, 0), (0, 0), 0

    def run(self, logs: Sequence[Log], only: Callable[[], str] | None, progress: Progress) -> ImportReport:
        """`only` gives the id of the one person to import, which the logins in these logs may decide."""
        registry, site_db = self._registry, self._population.site_db
        with closing(Spool()) as spool:
            self._summary = read_logs(logs, self._options, self._zone, self._vocabulary, spool, progress)
            if not self._summary.spans:
                raise AssistantError(self._why_nothing(logs))
            self._take_measure()
            owned = registry.ownerships()
            with transaction(site_db):
                registry.set_fact(FINGERPRINT, self._key.fingerprint)
                self._settle_realm(spool)
                roles = record_logins(spool, self._vocabulary, self._identities(), registry, self._opt_outs)
            has_no_logins = all(log.format == HOSTAPD for log in logs) or not registry.knows_logins()
            stand_ins = has_no_logins and not self._vocabulary.logins
            people, self._counts["unowned"] = people_in(spool.devices(), registry, stand_ins=stand_ins)
            logged = registry.logged(self._summary.spans)
            reader = DeviceReader(self._vocabulary, self._key, logged, self._days)
            people = self._chosen(people, only)
            news = [id for id in spool.devices() if self._has_news(id, spool)]
            is_repeat = not news and registry.ownerships() == owned
            with self._newcomers:
                devices = self._store(people, roles, spool, reader, is_repeat, progress)
            with transaction(site_db):
                theirs = {id for name in people for id in registry.devices_of(name)} if only else news
                kept = self._to_keep({*news}.intersection(theirs), spool, reader)
                now = seconds(self._population.clock())
                self._recent.add(self._import_key, now, self._span, self._vocabulary.names, kept)
                for device in devices:
                    registry.save_device(device)
                for name, tombstones in self._tombstones.items():
                    clear_traces(site_db, name, tombstones)
                registry.save_logged(logged, self._use)
                if zone := getattr(self._options.zone, "key", None):
                    registry.set_fact(ZONE, zone)
        return self._report(stand_ins)

    def _take_measure(self) -> None:
        spans = self._summary.spans
        first, last = self._span = min(first for first, _ in spans), max(last for _, last in spans)
        offset = offset_seconds(self._moment(first))
        self._days = first - (first + offset) % DAY_S, last - (last + offset) % DAY_S + DAY_S
        self._cutoff = max(Retention(self._population).cutoff(last), self._options.since or 0)
        final = ((start, min(end, self._recent.since)) for start, end in self._registry.logged())
        self._came_late = any(min(end, last) - max(start, first) >= HOUR_S for start, end in final)
        self._places_named = len(self._vocabulary.names)

    def _settle_realm(self, spool: Spool) -> None:
        commonest, users = commonest_realm(self._vocabulary.logins)
        if not commonest or (identities := self._identities()).realm is not None:
            return
        if realm := choose_realm(spool, self._vocabulary, identities, self._registry):
            self._opt_outs.set_realm(realm)
            self._realm_note = (
                f"The site's realm is taken to be {realm}, so NAME@{realm} is the same person as NAME. "
                "`wherenext site realm` sets another."
            )
        else:
            self._realm_note = (
                f"Logins with a realm are taken for visitors'. The commonest is {commonest}, with {users:,}. "
                "`wherenext site realm REALM` names the site's own, and `site realm none` says that it has none."
            )

    def _chosen(self, people: list[str], only: Callable[[], str] | None) -> list[str]:
        """With those whose recent events of these days are read again."""
        doubted, kept_out = self._opt_outs.doubted(), self._opt_outs.kept_out()
        self._counts["doubted"] = len(doubted.intersection(people))
        self._counts["opted out"] = len(kept_out.intersection(people) - doubted)
        recent = self._recent.devices(*self._days)
        owners, _ = people_in(recent, self._registry, stand_ins=False)
        has_file = (id for id in map(stand_in, recent) if self._population.folder.person_file(id).exists())
        chosen = {*people, *owners, *has_file}
        if only is not None:
            if (id := only()) not in people:
                raise AssistantError(f"{self._source} has nobody of that name. --user takes a login, a MAC or an id.")
            chosen = {id}
        return sorted(chosen - kept_out)

    def _store(
        self,
        people: list[str],
        roles: dict[str, str],
        spool: Spool,
        reader: DeviceReader,
        is_repeat: bool,
        progress: Progress,
    ) -> list[Device]:
        """Gives the devices that the logs have changed."""
        registry, names, changed = self._registry, self._vocabulary.names, []
        buildings: list[str | None] = []
        # A library's tablet has thousands of owners, and is read once for them all.
        waiting: dict[int, tuple[Device, dict[str, list[Session]]]] = {}
        read_again = set()
        offset = offset_seconds(self._moment(self._span[0]))
        since = max(self._days[0], self._recent.since, self._cutoff)
        revised = (since, self._days[1]) if since < self._days[1] and not is_repeat else None
        for done, person in enumerate(people):
            progress("Finding stays", done, len(people))
            seen, devices = [], registry.devices_of(person)
            if person.startswith("d-") and registry.owners(devices[0]):
                self._store_one(person, [], None, revised)  # a login has since shown whose device it is
                continue
            for id in devices:
                if id not in waiting:
                    device, events, recent = registry.device(id), spool.events(id), self._recent_of(id)
                    sessions = reader.sessions(device, events, recent)
                    waiting[id] = device, by_owner(sessions, registry.owners(id), person)
                    read_again.update([id] if len(reader.in_days(recent)) else [])
                    changed += [device] if len(events) or id in read_again else []
                device, shares = waiting[id]
                seen.append((device, shares.pop(person)))
                if not shares:
                    del waiting[id]
            if len(buildings) < len(names):  # a session that is carried over may bring an access point
                buildings += registry.buildings(names[len(buildings) :])
            followed = follow(seen, buildings, offset)
            self._counts.update({"stationary": followed.stationary, "passed over": followed.passed_over})
            is_revised = not read_again.isdisjoint(devices)
            self._store_one(person, followed.sessions, roles.get(person), revised if is_revised else None)
        return changed

    def _recent_of(self, device: int) -> np.ndarray:
        return self._recent.of(device, self._vocabulary.access_point)

    def _has_news(self, device: int, spool: Spool) -> bool:
        recent = distinct(self._recent_of(device))
        return not len(recent) or len(distinct(np.concatenate([recent, spool.events(device)]))) > len(recent)

    def _to_keep(self, devices: set[int], spool: Spool, reader: DeviceReader) -> Iterator[tuple[int, np.ndarray]]:
        """The events that another log may be read with. A device that is nobody's may get its owner from that log."""
        registry, kept_out = self._registry, self._opt_outs.kept_out()
        for id in devices:
            events, owners = spool.events(id), registry.owners(id)
            if stand_in(id) not in kept_out:
                if not len(self._recent_of(id)):
                    events = np.concatenate([reader.edge_before(registry.device(id), events["time"].min()), events])
                events = events[events["time"] >= self._cutoff]
                yield id, events[~owned_by(kept_out, owners, events["time"])] if owners else events

    @cached_property
    def _named(self) -> dict[str, list[str]]:
        return self._opt_outs.named_people()

    def _store_one(self, name: str, followed: list[Session], role: str | None, revised: tuple[int, int] | None) -> None:
        population = self._population
        sessions = [(max(start, self._cutoff), end, number) for start, end, number in followed if end > self._cutoff]
        self._skipped[EXPIRED] += len(followed) - len(sessions)
        is_new = not population.folder.person_file(name).exists()
        if is_new and sum(end - start for start, end, _ in sessions) < MIN_STAY_S:
            return  # someone who only walked past gets no file
        names, offsets = self._vocabulary.names, self._stated_offsets([session[0] for session in sessions])
        stays = [
            ReportedStay(start, end, offset, access_point=names[number], device=storing.DEVICE)
            for (start, end, number), offset in zip(sessions, offsets, strict=True)
        ]
        for login in self._named.get(name, ()) if is_new else ():
            if storing.take_over(population, login, name):
                break
        logs = storing.Logs(self._import_key, self._source, self._zone, self._mentions)

        def store(person: Person) -> tuple[storing.Stored, bool]:
            stored = storing.store_sessions(person, stays, role, logs, revised)
            if tombstones := Tombstones(person.db):
                self._tombstones[name] = tombstones
            return stored, bool(revised and not stays and not holds_anything(person, self._cutoff))

        def count(outcome: tuple[storing.Stored, bool]) -> None:
            stored, is_empty = outcome
            if is_empty:
                population.folder.erase_person(name)
            if stays and ((mentioned := list(filter(self._mentions, stays))) or stored.added):
                self._counts.update(added=stored.added, duplicates=stored.duplicates)
                self._skipped[intake.HIDDEN] += stored.hidden
                self._use.update(names[number] for _, _, number in sessions)
                self._people.append(name)
                times = [*self._ends, *(time for stay in mentioned or stays for time in (stay.start, stay.end or 0))]
                self._ends = [min(times), max(times)]

        with population.skipping_unreadable(name):
            self._newcomers.work_on(name, store, count)
        if population.folder.person_file(name) in population.unreadable:
            self._skipped[UNREADABLE] += len(stays)

    def _mentions(self, session: ReportedStay) -> bool:
        is_named = self._vocabulary.access_point(session.access_point or "") < self._places_named
        return is_named and session.start <= self._span[1] and (session.end or 0) >= self._span[0]

    def _stated_offsets(self, times: list[int]) -> Sequence[int | None]:
        """With no zone given, stamps that state their offset tell the site's local time."""
        if self._zone_is_known or not self._summary.offsets:
            return [None] * len(times)
        hours, offsets = np.array(sorted(self._summary.offsets.items())).T
        return offsets[(np.searchsorted(hours * 3600, times, "right") - 1).clip(0)].tolist()

    def _moment(self, time: int) -> datetime:
        offset = self._stated_offsets([time])[0]
        return instant(time, offset_seconds(datetime.fromtimestamp(time, self._zone)) if offset is None else offset)

    def _report(self, stand_ins: bool) -> ImportReport:
        reasons = dict((self._skipped + Counter({DAMAGED: self._summary.damaged})).most_common())
        # A quiet day is no fault, but a first import that finds nobody is.
        if not (
            self._population.folder.person_files()
            or self._counts["opted out"] + self._counts["doubted"]
            or EXPIRED in reasons
        ):
            notes = " ".join(self._notes(stand_ins))
            raise AssistantError(f"{self._source} shows nobody staying for five minutes. {notes}")
        first, last = [self._moment(time) for time in self._ends] or (None, None)
        return ImportReport(
            added=self._counts["added"],
            duplicates=self._counts["duplicates"],
            skipped=sum(reasons.values()),
            reasons=reasons,
            first=first,
            last=last,
            people=tuple(sorted(self._people)),
            notes=tuple(self._notes(stand_ins)),
            examples={DAMAGED: self._summary.first_damaged} if self._summary.damaged else {},
            key=self._import_key if self._counts["added"] else None,
        )

    def _notes(self, stand_ins: bool) -> list[str]:
        notes, counts = [*self._summary.notes, *filter(None, [self._realm_note])], self._counts
        if not self._options.zone and (self._zone_is_known or not self._summary.offsets):
            which = "the zone of the last import" if self._zone_is_known else "this computer's zone"
            notes.append(f"The site's local time is taken to be {which}, {self._zone}. --tz sets another.")
        if stand_ins:
            notes.append(
                "The log has no logins, so each device stands for a person. To tie devices to people, import the "
                "log together with the RADIUS accounting of the same days."
            )
        left_out = {
            "unowned": "that nobody has signed in on",
            "stationary": "stationary",
            "passed over": "less mobile than another of the same person's",
        }
        if devices := [f"{counts[kind]:,} {words}" for kind, words in left_out.items() if counts[kind]]:
            notes.append(f"Devices left out: {'; '.join(devices)}.")
        if counts["opted out"]:
            notes.append(f"People left out because they have opted out: {counts['opted out']:,}.")
        if self._came_late:
            notes.append(
                "An import of some days ago covered the same hours, and its sessions stand. If that was another "
                "controller's log, undo both and import them in one command."
            )
        if counts["doubted"]:
            notes.append(
                f"People left out because an address with their login has opted out: {counts['doubted']:,}. "
                "`wherenext site realm` settles whether it is theirs."
            )
        used = [name for name, _ in self._use.most_common()]
        unmapped = [name for name, building in zip(used, self._registry.buildings(used), strict=True) if not building]
        if unmapped:
            notes.append(
                f"Access points in no list of places: {len(unmapped):,} ({', '.join(unmapped[:5])}"
                f"{', …' if len(unmapped) > 5 else ''}). `wherenext site unmapped` lists them, and "
                "`wherenext places import` maps them, now or later."
            )
        return notes

    def _why_nothing(self, logs: Sequence[Log]) -> str:
        summary = self._summary
        damaged = f" Skipped {summary.damaged:,}: {DAMAGED} (first: {summary.first_damaged})." * bool(summary.damaged)
        return (
            f"{self._source} looks like {logs[0].format}, but has no usable association or disassociation.{damaged} "
            "Check that those messages are forwarded to the log."
        )
