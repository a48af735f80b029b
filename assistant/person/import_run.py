"""One import's records on their way to each person's file, in batches, with one file open at a time."""

from __future__ import annotations

import gc
import pickle
import secrets
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager, nullcontext
from dataclasses import dataclass, field
from datetime import datetime, tzinfo
from functools import partial
from operator import itemgetter
from pathlib import Path
from typing import TYPE_CHECKING, Protocol

from assistant.errors import AssistantError, DamagedError, StoreError, store_errors
from assistant.history import intake
from assistant.history.ledger import Batch
from assistant.history.revising import revise
from assistant.person.newcomers import Newcomers
from assistant.progress import Progress, no_progress
from assistant.records import Fix, Record, ReportedStay, Skipped
from assistant.store.database import transaction
from assistant.store.folder import person_name
from assistant.store.summaries import MANY
from assistant.times import instant

if TYPE_CHECKING:
    from assistant.person.person import Person
    from assistant.person.population import Population
    from assistant.sources.reading import ReadOptions

# Records held in memory. A batch opens the file of each person in it, so it grows with their number.
BATCH, BATCH_PER_PERSON, LARGEST_BATCH = 50_000, 400, 200_000
MOST_PACKED = 50 * 2**20  # bytes
MOST_DOUBTS = 20  # stays that a report names
OPTED_OUT, EXPIRED = "of someone who has opted out", "older than the retention period"
SOMEONE_ELSE = "another person's (leave out --user to import everyone)"

# Closing the file syncs it, and a transaction lost to a power cut before that is one more interruption.
SYNC_ON_CLOSING = "PRAGMA synchronous = NORMAL"


@dataclass(frozen=True)
class ImportReport:
    added: int
    duplicates: int
    skipped: int
    reasons: dict[str, int]  # why records were skipped, and how many for each reason
    first: datetime | None
    last: datetime | None
    people: tuple[str, ...]
    notes: tuple[str, ...]
    examples: dict[str, str] = field(default_factory=dict)  # where each reason was first met
    key: str | None = None  # for `undo`; None if nothing was added


@dataclass
class _Share:
    """One person's part of an import."""

    is_new: bool
    batch: Batch = field(default_factory=Batch)
    added: int = 0
    written: bool = False
    packed: list[bytes] = field(default_factory=list)  # earlier batches, in a tenth of the memory

    def pack(self) -> None:
        if self.batch:
            self.packed.append(pickle.dumps([list(map(tuple, part)) for part in (self.batch.fixes, self.batch.stays)]))
            self.batch = Batch()

    def batches(self) -> Iterator[Batch]:
        """At least one."""
        for fixes, stays in map(pickle.loads, self.packed):
            yield Batch(list(map(Fix._make, fixes)), list(map(ReportedStay._make, stays)))
        if self.batch or not self.packed:
            yield self.batch


class Site(Protocol):
    """What a site adds to an import: its WiFi logs, its opt-outs and its retention period."""

    def import_files(
        self, paths: Sequence[Path], source: str, user: str | None, options: ReadOptions, progress: Progress
    ) -> ImportReport | None: ...

    def keeps_out(self, name: str) -> bool: ...

    def cutoff(self) -> int: ...

    def after_import(self, report: ImportReport, progress: Progress) -> ImportReport: ...

    def after_undo(self, key: str, user: str | None) -> None: ...


class ImportRun:
    """One import. Bad input takes it back; an interruption leaves it to be finished by running it again."""

    def __init__(
        self,
        population: Population,
        site: Site,
        source: str,
        user: str | None,
        zone: tzinfo | None,
        progress: Progress,
        also: str | None = None,
    ) -> None:
        self._population, self._source, self._zone, self._progress = population, source, zone, progress
        self._user, self._also = None if user is None else person_name(user), also
        self._key = secrets.token_hex(3)
        self._site, self._cutoff = site, site.cutoff()
        self._routes: dict[str | None, _Share | str] = {}  # or why they are skipped
        self._reasons: Counter[str] = Counter()
        self._examples: dict[str, str] = {}
        self._duplicates = 0
        self._ends: list[tuple[int, int | None]] = []
        self.shares: dict[str, _Share] = {}
        self.others: set[str] = set()
        self.notes: dict[str, None] = {}

    def take(self, records: Iterable[Record], now: int) -> None:
        try:
            with store_errors(), _collecting_rarely():
                self._gather(records, now)
        except AssistantError as error:
            if not isinstance(error, StoreError):
                self._take_back()
            raise

    def report(self) -> ImportReport:
        unreadable, file_of = self._population.unreadable, self._population.folder.person_file
        people = sorted(name for name in self.shares if file_of(name) not in unreadable)
        if self.shares and not people:
            raise DamagedError(unreadable[file_of(min(self.shares))])
        if not self.shares:
            raise AssistantError(f"{self._source} has no usable records. {self._why_none()}".strip())
        added = sum(share.added for share in self.shares.values())
        with self._population.person(people[0]) as person:
            local = person.history.imports.local
            first, last = (local(time) if offset is None else instant(time, offset) for time, offset in self._ends)
        return ImportReport(
            added=added,
            duplicates=self._duplicates,
            skipped=self._reasons.total(),
            reasons=dict(self._reasons.most_common()),
            first=first,
            last=last,
            people=tuple(people),
            notes=tuple(self.notes),
            examples=self._examples,
            key=self._key if added else None,
        )

    def _gather(self, records: Iterable[Record], now: int) -> None:
        held, limit, routes, doubts = 0, BATCH, self._routes, 0
        for record in records:
            if type(record) is ReportedStay and doubts < MOST_DOUBTS and (doubt := intake.doubt_about(record, now)):
                self.notes[doubt], doubts = None, doubts + 1
            record = intake.checked(record, now)
            if isinstance(record, Skipped):
                self._skip(record.reason, record.where)
                continue
            if record[0] < self._cutoff and (isinstance(record, Fix) or (record.end or 0) <= self._cutoff):
                self._skip(EXPIRED, "")
                continue
            share = routes.get(record.user) or self._route(record.user)
            if isinstance(share, str):
                self._skip(share, "")
                continue
            if isinstance(record, Fix):
                share.batch.fixes.append(record)
            else:
                share.batch.stays.append(record)
            held += 1
            if held >= limit:
                limit = min(max(BATCH, BATCH_PER_PERSON * len(self.shares)), LARGEST_BATCH)
                if held >= limit:
                    self._put_by()
                    held = 0
        self._flush(last=True)

    def _skip(self, reason: str, where: str, count: int = 1) -> None:
        self._reasons[reason] += count
        if where:
            self._examples.setdefault(reason, where)

    def _route(self, named: str | None) -> _Share | str:
        name = (named or "").strip()
        share: _Share | str = SOMEONE_ELSE
        if self._user is not None and name not in ("", self._user, self._also):
            self.others.add(name)
        elif any(map(self._site.keeps_out, filter(None, (name, self._user)))):
            share = OPTED_OUT
        else:
            name = person_name(self._user or name or self._population.only_name(create=True))
            is_new = not self._population.folder.person_file(name).exists()
            share = self.shares.setdefault(name, _Share(is_new))
        self._routes[named] = share
        return share

    def _put_by(self) -> None:
        """Among many people, records wait packed, so that each file is opened seldom."""
        if len(self.shares) >= MANY and sum(len(part) for s in self.shares.values() for part in s.packed) < MOST_PACKED:
            for share in self.shares.values():
                share.pack()
        else:
            self._flush(last=False)

    def _flush(self, *, last: bool) -> None:
        population, is_alone = self._population, len(self.shares) == 1
        with Newcomers(population) as newcomers:
            for done, (name, share) in enumerate(self.shares.items()):
                if last and not is_alone:
                    self._progress("Finding stays", done, len(self.shares))
                if not (last or share.batch or share.packed):
                    continue
                share.written, store = True, partial(self._store, share, last)
                with skipping_damaged(population, name, alone=is_alone and last):
                    if share.is_new and not is_alone and not self._site.keeps_out(name):
                        newcomers.work_on(name, store, partial(self._count, share))
                    else:
                        with population.person(name, create=True) as person:
                            self._count(share, store(person))
        for share in self.shares.values():
            share.batch, share.packed = Batch(), []

    def _count(self, share: _Share, parts: list[intake.Admitted]) -> None:
        for admitted in parts:
            share.added += admitted.added
            self._duplicates += admitted.duplicates
            if admitted.hidden:
                self._skip(intake.HIDDEN, "", admitted.hidden)
            if zone := admitted.assumed_zone:
                note = f"Records with no local time and no coordinates were placed in {zone}. --tz changes that."
                self.notes[note] = None

    def _store(self, share: _Share, last: bool, person: Person) -> list[intake.Admitted]:
        log, timeline, parts = person.history.imports, person.history.timeline, []
        if not person.db.conn.in_transaction and (not last or len(self.shares) > 1):
            person.db.execute(SYNC_ON_CLOSING)
        for batch in share.batches():
            self._note_ends(batch)
            with transaction(person.db):
                import_id = log.open(self._key, self._source)
                parts.append(admitted := intake.admit(timeline, batch, import_id, self._zone))
                if admitted.earliest is not None:
                    timeline.mark_stale(admitted.earliest)
        if last:
            revise(timeline, progress=self._progress if len(self.shares) == 1 else no_progress)
            log.finish(import_id, self._source, share.added + sum(admitted.added for admitted in parts))
            person.calendars.name_places()
        return parts

    def _note_ends(self, batch: Batch) -> None:
        """Keep the first and the last time, each with its offset."""
        ends = [*self._ends, *(pick(batch.fixes, key=itemgetter(0))[:2] for pick in (min, max) if batch.fixes)]
        ends += [(time or stay.start, stay.offset) for stay in batch.stays for time in (stay.start, stay.end)]
        if ends:
            self._ends = [min(ends, key=itemgetter(0)), max(ends, key=itemgetter(0))]

    def _take_back(self) -> None:
        for name, share in self.shares.items():
            file = self._population.folder.person_file(name)
            if not (share.written and file.exists()) or file in self._population.unreadable:
                continue
            with self._population.person(name) as person:
                log = person.history.imports
                log.undo(self._key)
                # Another process may have brought something for the same new person.
                is_ours = share.is_new and not log.entries() and not person.calendars.all()
            if is_ours:
                self._population.folder.erase_person(name)

    def _why_none(self) -> str:
        if self.others:
            return f"It has no rows for {self._user!r}. Its people include {', '.join(sorted(self.others)[:5])}."
        reasons = [
            f"Skipped {count:,}: {reason}" + (f" ({self._examples[reason]})." if reason in self._examples else ".")
            for reason, count in self._reasons.most_common(5)
        ]
        return " ".join([*reasons, *self.notes])


@contextmanager
def _collecting_rarely() -> Iterator[None]:
    """Records form no cycles, and looking through each batch for some takes a tenth of an import's time."""
    usual = gc.get_threshold()
    gc.set_threshold(2 * LARGEST_BATCH)
    try:
        yield
    finally:
        gc.set_threshold(*usual)


def skipping_damaged(population: Population, name: str, *, alone: bool) -> AbstractContextManager[None]:
    """One damaged file among several is skipped."""
    return nullcontext() if alone else population.skipping_unreadable(name)
