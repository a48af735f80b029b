"""Giving many people their calendars and targets from a roster. What is wrong with one person stops nobody else."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from unicodedata import normalize

from assistant.calendars.fetch import is_url, source_of
from assistant.calendars.subscriptions import Feed
from assistant.campus.wifi_logs.site_logs import SiteLogs
from assistant.errors import AssistantError, DiskFullError, describe, store_fault
from assistant.history.timeline import OWN_ZONE
from assistant.person.newcomers import Newcomers
from assistant.person.person import Person
from assistant.person.population import Population
from assistant.progress import Progress, no_progress
from assistant.service import shared_feeds
from assistant.service.delivery.own_targets import OwnTargets, name_the_owner
from assistant.service.delivery.push import is_webhook, push_service
from assistant.service.delivery.targets import targets_of
from assistant.sources.roster import RosterRow, read_roster
from assistant.store.database import transaction
from assistant.store.folder import DataFolder, person_name
from assistant.store.profile import name_in

OFF = "off"  # in a cell: take away what was given. An empty cell changes nothing.


@dataclass
class Enrolled:
    """One person of a roster, as they are after it. With no `user`, they were left out."""

    line: int
    named: str  # as the roster has them
    user: str | None = None
    created: bool = False
    calendars: int = 0
    targets: int = 0
    problems: list[str] = field(default_factory=list)


@dataclass(frozen=True)
class RosterReport:
    people: list[Enrolled]
    notes: list[str]


def import_roster(population: Population, path: Path | str, progress: Progress = no_progress) -> RosterReport:
    """A filled cell replaces what an earlier roster gave. Several rows of one person add up."""
    rows, unused = read_roster(Path(path))
    logs, folder, unread = SiteLogs(population), Path(path).absolute().parent, list[tuple[str, Feed]]()
    given: dict[str, set[int]] = {}  # the ids of the calendars on their lines
    delivery = population.settings.delivery
    if delivery.push or delivery.command:
        name_the_owner(population)

    def note(name: str, feeds: list[Feed]) -> None:
        given[name] = {feed.id for feed in feeds}
        unread.extend((name, feed) for feed in feeds if not feed.checked or feed.retry_at)

    with logs.alone(progress), Newcomers(population) as newcomers:  # alone, so that nobody opts out meanwhile
        people = _by_person(logs, rows, _Spellings(population.folder))
        lines_of = _lines_by_target(people)
        for done, (entry, own) in enumerate(people):
            progress("Adding people", done, len(people))
            give = partial(_give, own, entry, folder, lines_of)
            if entry.user and not population.folder.person_file(entry.user).exists():
                entry.created = True
                newcomers.work_on(entry.user, give, partial(note, entry.user))
            elif entry.user:
                with _noting(entry), _opened(population, entry, entry.user) as person:
                    note(person.name, give(person))
    shared_feeds.refresh(population.folder.path, population.clock(), shared_feeds.sources(unread), progress)
    for entry, _ in people:
        if entry.user:
            with _noting(entry), _opened(population, entry, entry.user) as person:
                statuses = person.calendars.all()
                entry.calendars, entry.targets = len(statuses), len(targets_of(person))
                errors = (status.error for status in statuses if status.id in given[person.name])
                entry.problems += [f"{error} The service keeps trying." for error in errors if error]
    return RosterReport([entry for entry, _ in people], list(_notes(people, unused)))


_People = list[tuple[Enrolled, list[RosterRow]]]


class _Spellings:
    """A roster and a file of stays come from two systems, and `sam` in one is `Sam` in the other."""

    def __init__(self, folder: DataFolder) -> None:
        self._folder, self._new, self._files = folder, dict[str, str](), defaultdict(list)
        for file in folder.person_files():
            self._files[file.stem.rpartition("-")[0]].append(file)

    def of(self, name: str) -> str:
        # An accent may be a character of its own.
        for each in (name, normalize("NFD", name), name := normalize("NFC", name)):
            if (own := self._folder.person_file(each)).exists():
                return each
        alike = (name_in(file) for file in self._files[own.stem.rpartition("-")[0]])
        same = [each for each in alike if each and each.casefold() == name.casefold()]
        return same[0] if len(same) == 1 else self._new.setdefault(name.casefold(), name)


def _by_person(logs: SiteLogs, rows: Sequence[RosterRow], spellings: _Spellings) -> _People:
    """Two spellings of one login are one person. A row that cannot be read leaves all of theirs out."""
    grouped: dict[object, tuple[Enrolled, list[RosterRow]]] = {}
    for row in rows:
        entry = Enrolled(row.line, row.user)
        if row.user:
            with _noting(entry):
                entry.user = logs.person_for(spellings.of(person_name(row.user)))
        entry, own = grouped.setdefault(entry.user or row.user or row.line, (entry, []))
        own.append(row)
        if row.fault:
            entry.user, entry.line = None, row.line
            entry.problems.append(row.fault)
    return list(grouped.values())


@contextmanager
def _opened(population: Population, entry: Enrolled, name: str) -> Iterator[Person]:
    """Someone whose file fails has been left out."""
    file, entry.user = population.folder.person_file(name), None
    if not file.exists():
        raise AssistantError("Their file was erased meanwhile.")
    with population.skipping_unreadable(name), population.person(name) as person:
        yield person
        entry.user = name
    if file in population.unreadable:
        raise AssistantError(population.unreadable.pop(file))


def _lines_by_target(people: _People) -> dict[str, list[int]]:
    """One line for each person."""
    lines = defaultdict(list)
    for entry, rows in people:
        for url in {url for row in rows for url in row.push if entry.user and url.lower() != OFF}:
            lines[url].append(entry.line)
    return lines


def _give(
    rows: Sequence[RosterRow], entry: Enrolled, folder: Path, lines_of: dict[str, list[int]], person: Person
) -> list[Feed]:
    """A part that is wrong stays as it was. Gives the calendars that the rows name."""
    named: set[int] = set()
    with _noting(entry):
        for zone in {row.zone for row in rows if row.zone}:
            if zone != person.profile.get(OWN_ZONE):
                person.set_zone(zone)
    with _noting(entry):
        if cells := [url for row in rows for url in row.push]:
            urls = [url for url in cells if url.lower() != OFF]
            for url in urls:
                if not is_webhook(push_service(url)) and len(lines_of[url]) > 1:
                    other = next(line for line in lines_of[url] if line != entry.line)
                    raise AssistantError(
                        f"Line {other} has the same target, so it was not taken: it would show one person's alerts to "
                        "another. If that is meant, use `wherenext notify add`."
                    )
            OwnTargets(person.db).replace(urls)
    for public in (False, True):
        with _noting(entry):
            if cells := [cell for row in rows for cell in (row.listings if public else row.calendars)]:
                named |= _follow(person, [_source(cell, folder) for cell in cells if cell.lower() != OFF], public)
    return [feed for feed in person.calendars.feeds() if feed.id in named]


def _source(cell: str, folder: Path) -> str:
    """A relative path is beside the roster, or else where the command runs."""
    is_beside = "://" not in cell and len(cell) < 256 and (folder / cell).exists()
    source = source_of(str(folder / cell) if is_beside else cell)
    if not (is_url(source) or Path(source).exists()):
        raise AssistantError(f"The calendar {source} does not exist.")
    return source


def _follow(person: Person, sources: Sequence[str], public: bool) -> set[int]:
    """Calendars that they were not given by a roster stay."""
    db = person.db
    with transaction(db):
        had = {feed.id for feed in person.calendars.feeds()}
        wanted = {person.calendars.follow(source, public=public) for source in sources}
        db.conn.executemany("INSERT INTO roster_calendars (calendar) VALUES (?)", [(id,) for id in wanted - had])
    given = {id for (id,) in db.execute("SELECT calendar FROM roster_calendars")}
    for status in person.calendars.all():
        if status.id in given - wanted and status.public == public:
            person.calendars.remove(status.id, replaced=bool(wanted))
    return wanted


@contextmanager
def _noting(entry: Enrolled) -> Iterator[None]:
    try:
        yield
    except Exception as error:
        if isinstance(fault := store_fault(error) or error, DiskFullError):
            raise fault from None
        entry.problems.append(describe(error))


def _notes(people: _People, unused: Sequence[str]) -> Iterator[str]:
    if unused:
        yield f"Columns that were not used: {', '.join(unused)}."
    reached = [(entry, rows) for entry, rows in people if entry.targets and not entry.problems]
    if shared := next((each for each in _lines_by_target(reached).values() if len(each) > 1), None):
        yield f"Lines {shared[0]} and {shared[1]} have the same webhook. Its `user` field tells their alerts apart."
    counts = Counter((bool(entry.targets), any(row.push for row in rows)) for entry, rows in people if entry.user)
    if kept := counts[True, False]:
        yield f"People who keep their targets, as their push cell is empty: {kept:,}. `{OFF}` in it removes them."
    if without := counts[False, False] + counts[False, True]:
        yield f"People with no target, whose alerts go only to their inbox: {without:,}."
