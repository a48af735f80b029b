"""Puts a person's sessions in their own file, each minute once, however often the logs that hold it are imported."""

from bisect import bisect_left, bisect_right
from collections.abc import Callable, Iterator
from datetime import tzinfo
from typing import NamedTuple

from sqlite_utils import Database

from assistant.history import intake, ledger
from assistant.history.timeline import Timeline
from assistant.person.person import Person
from assistant.person.population import Population
from assistant.records import ReportedStay
from assistant.store.database import transaction
from assistant.store.new_files import create_files
from assistant.store.profile import ORIGIN, SITE, Profile
from assistant.store.record_ids import stay_id

DEVICE = "site WiFi"  # whichever was followed, so that a new phone is not weighed against the old one
ROLE = "role"
SLIVER_S = 60

_ROLE_SEEN = "role seen"


class Stored(NamedTuple):
    added: int
    duplicates: int
    hidden: int


class Logs(NamedTuple):
    """The import that brings sessions."""

    key: str
    source: str
    zone: tzinfo | None
    mentions: Callable[[ReportedStay], bool]  # a session may also come from the recent logs that it was read with


def take_over(population: Population, login: str, id: str) -> bool:
    """Someone whom a roster brought before any log did goes on under their id. Gives whether that was so."""
    folder, settings = population.folder, population.settings
    if folder.secrets_folder(login).exists() or login in (settings.delivery.user, settings.live.user):
        return False  # they use this computer under that name
    with population.skipping_unreadable(login):
        with population.person(login) as person:
            if person.history.span():
                return False
            with Database(memory=True, execute_plugins=False) as copy:
                person.db.conn.backup(copy.conn)
                Profile(copy).set("name", id)
                Profile(copy).set(ORIGIN, SITE)
                copy.vacuum()  # or the login would stay in free space
                create_files(folder.people, {folder.person_file(id): copy.conn.serialize()})
        folder.erase_person(login)
        return True
    return False


def store_sessions(
    person: Person, sessions: list[ReportedStay], role: str | None, logs: Logs, revised: tuple[int, int] | None
) -> Stored:
    """`sessions` are in order and do not overlap. From the start to the end of `revised` they are all there is."""
    timeline = person.history.timeline
    with transaction(person.db):
        if revised:
            _withdraw(timeline, sessions, *revised)
        if not sessions:
            timeline.catch_up()
            return Stored(0, 0, 0)
        first, last = sessions[0].start, _end(sessions[-1])
        if role and last >= int(person.profile.get(_ROLE_SEEN) or 0):
            person.profile.set(ROLE, role)
            person.profile.set(_ROLE_SEEN, str(last))
        stored, fresh, repeated, duplicates = _stored(timeline, first, last), [], [], 0
        for session, overlapping in _with_overlapping(sessions, stored):
            is_exact = revised and revised[0] < _end(session) and session.start < revised[1]
            parts = list(_gaps(session, overlapping, 1 if is_exact else SLIVER_S)) if overlapping else [session]
            fresh += parts
            if overlapping and logs.mentions(session):
                repeated += [
                    each for each in overlapping if session.start <= each.start and _end(each) <= _end(session)
                ]
                duplicates += not parts
        log = person.history.imports
        import_id = log.open(logs.key, logs.source)
        # Offering the stored ones again tells `undo` that this import holds them too.
        admitted = intake.admit(timeline, ledger.Batch(stays=fresh + repeated), import_id, logs.zone)
        timeline.catch_up(admitted.earliest)
        log.finish(import_id, logs.source, admitted.added)
    return Stored(admitted.added, duplicates, admitted.hidden)


def _withdraw(timeline: Timeline, sessions: list[ReportedStay], start: int, end: int) -> None:
    """Cuts out of the stored sessions what these do not bear out, from `start` to `end`."""
    for stay, overlapping in _with_overlapping(_stored(timeline, start, end), sessions):
        name = (stay.access_point or "").casefold()
        agreeing = [each for each in overlapping if (each.access_point or "").casefold() == name]
        inside = stay._replace(start=max(stay.start, start), end=min(_end(stay), end))
        agreeing = [each for each in agreeing if each.start < _end(inside) and inside.start < _end(each)]
        if wrong := list(_gaps(inside, agreeing, 1)):
            ledger.cut_down(timeline.db.conn, stay_id(stay), list(_gaps(stay, wrong, 1)))
            timeline.mark_stale(stay.start)


def _stored(timeline: Timeline, start: int, end: int) -> list[ReportedStay]:
    nearby = ledger.reported_stays(timeline.db.conn, start - intake.LONGEST_STAY_S, end)
    return [stay for stay in nearby if stay.device == DEVICE and _end(stay) > start]


def _with_overlapping(
    sessions: list[ReportedStay], others: list[ReportedStay]
) -> Iterator[tuple[ReportedStay, list[ReportedStay]]]:
    starts, ends = [stay.start for stay in others], [_end(stay) for stay in others]
    for session in sessions:
        yield session, others[bisect_right(ends, session.start) : bisect_left(starts, _end(session))]


def _gaps(session: ReportedStay, others: list[ReportedStay], shortest_s: int) -> Iterator[ReportedStay]:
    starts, ends = [session.start, *map(_end, others)], [*(stay.start for stay in others), _end(session)]
    for start, end in zip(starts, ends, strict=True):
        if end - start >= shortest_s:
            yield session._replace(start=start, end=end)


def _end(session: ReportedStay) -> int:
    return session.end or session.start
