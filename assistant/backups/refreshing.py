"""Bringing someone who came from a bundle up to date with a newer one. What they did meanwhile stands."""

import secrets
from collections.abc import Iterator
from itertools import islice

from assistant.campus.wifi_logs.key import ID
from assistant.campus.wifi_logs.storing import DEVICE
from assistant.history import intake, ledger
from assistant.person.person import Person
from assistant.places.anchors import anchors_of, find_anchor
from assistant.places.tombstones import Buried
from assistant.store.database import transaction
from assistant.store.record_ids import fix_id, stay_id
from assistant.times import FOREVER, seconds

# In a profile: whose bundles these are under any name, when the last was made, and when the last one loaded was made.
BUNDLED_AS, MADE, LOADED = "bundled as", "bundle made", "bundle loaded"

_BATCH = 20_000
_SAME_HISTORY = 0.9


def stamp(person: Person) -> None:
    """Before a bundle is written. Each is later than the last, whatever the clock does."""
    profile = person.profile
    with transaction(person.db):
        if not profile.get(BUNDLED_AS):
            profile.set(BUNDLED_AS, person.name if ID.fullmatch(person.name) else secrets.token_hex(8))
        profile.set(MADE, str(max(seconds(person.clock()), int(profile.get(MADE) or 0) + 1)))


def is_same_person(person: Person, bundled: Person) -> bool:
    """A file with no mark is known by its records: a bundle brought them, and nearly all are in this one too."""
    if all(marks := [each.profile.get(BUNDLED_AS) for each in (person, bundled)]):
        return marks[0] == marks[1]
    keys = {entry.key for entry in person.history.imports.entries() if entry.source.startswith("bundle, part ")}
    shared = keys & {entry.key for entry in bundled.history.imports.entries()}
    ours, theirs = (ledger.ids_of(each.db.conn, shared) for each in (person, bundled))
    return bool(ours and theirs) and len(ours & theirs) >= _SAME_HISTORY * min(len(ours), len(theirs))


def is_newer(bundled: Person, person: Person) -> bool:
    made, loaded = bundled.profile.get(MADE), person.profile.get(LOADED) or person.profile.get(MADE)
    if made or loaded:
        return int(made or 0) > int(loaded or 0)
    return ledger.last_time(bundled.db.conn) > ledger.last_time(person.db.conn)


def refresh(person: Person, bundled: Person) -> list[str]:
    """Gives notes. The new records come as an import, so their own names, merges and forgetting apply to them."""
    timeline, log, notes = person.history.timeline, person.history.imports, []
    with transaction(person.db):
        timeline.lists.adopt(bundled.db)
        timeline.lists.drop_forgotten()
        timeline.lists.make_buildings()
        _drop_revised_sessions(person, bundled)
        import_id, added = log.open(secrets.token_hex(3), "a newer bundle"), 0
        for batch in _new_records(person, bundled):
            added += intake.admit(timeline, batch, import_id).added
        log.finish(import_id, "a newer bundle", added)
        timeline.catch_up(since=0)
        ours, theirs = Buried.of(person.db), Buried.of(bundled.db)
        if ours.digests <= theirs.digests and ours.blanks <= theirs.blanks:
            person.adapters.take_from(bundled.adapters, lambda building: _here(person, bundled, building))
        elif bundled.adapters.status():
            notes.append(
                "The bundle's adapters were left out, as they may have learned what was forgotten here. "
                "`wherenext personalize` fits new ones."
            )
        person.profile.set(BUNDLED_AS, bundled.profile.get(BUNDLED_AS))
        person.profile.set(LOADED, bundled.profile.get(MADE))
    return notes


def _drop_revised_sessions(person: Person, bundled: Person) -> None:
    """The site corrects or erases sessions. Those from before the bundle's first have only expired there."""
    if sessions := [stay for stay in ledger.reported_stays(bundled.db.conn, 0, FOREVER) if stay.device == DEVICE]:
        current, first = set(sessions), sessions[0]
        for stay in list(ledger.reported_stays(person.db.conn, 0, sessions[-1].end or 0)):
            if stay.device == DEVICE and (stay.end or 0) > first.start and stay not in current:
                was_cut = stay.start < first.start and stay.access_point == first.access_point
                ledger.cut_down(person.db.conn, stay_id(stay), [stay._replace(end=first.start)] * was_cut)


def _new_records(person: Person, bundled: Person) -> Iterator[ledger.Batch]:
    here, conn = ledger.ids_of(person.db.conn), bundled.db.conn
    stays = [stay for stay in ledger.reported_stays(conn, 0, FOREVER) if stay_id(stay) not in here]
    yield ledger.Batch(stays=stays)
    fixes = (fix for fix in ledger.fixes(conn, 0, FOREVER) if fix_id(fix) not in here)
    while some := list(islice(fixes, _BATCH)):
        yield ledger.Batch(fixes=some)


def _here(person: Person, bundled: Person, building: int) -> int | None:
    """Two files number their buildings apart, but know them by the same anchors."""
    anchors = (find_anchor(person.db.conn, anchor.key) for anchor in anchors_of(bundled.db.conn, building))
    return next((anchor.building for anchor in anchors if anchor), None)
