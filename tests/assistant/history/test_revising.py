"""A long pass holds no write lock, and ends as one under the lock would, whatever is written meanwhile."""

import random
from concurrent.futures import CancelledError

import pytest

from assistant import Assistant
from assistant.history import derivation, imports, ledger, revising, timeline
from assistant.history.timeline import Timeline
from assistant.records import Fix
from assistant.store.shadows import read_rows
from assistant.times import instant
from tests.assistant.history.test_derivation import described, messy_life
from tests.assistant.history.town import DAY, GYM, HOME, MINUTE, MONDAY, WORK, dwell, load, north_of, working_day

TABLES = ("stays", "centres", "resume_points", "buildings", "anchors", "rooms", "aliases")


@pytest.fixture(autouse=True)
def short_histories_are_long(monkeypatch):
    monkeypatch.setattr(derivation, "RESUME_EVERY", 24)
    monkeypatch.setattr(timeline, "LONG_PASS", 160)
    monkeypatch.setattr(ledger, "STEP", 100)
    monkeypatch.setattr(ledger, "sleep", lambda seconds: None)


@pytest.fixture
def meanwhile(person, monkeypatch):
    """A list of things to do to the person, one during each draft, through a connection that will not wait."""
    waiting, rebuild, busy = [], Timeline.rebuild, []

    def interrupted(self, *arguments):
        rebuild(self, *arguments)
        if waiting and not busy and self.db.execute("SELECT 1 FROM temp.sqlite_master").fetchone():
            busy.append(True)
            with Assistant(person.folder.path, person.clock) as elsewhere, elsewhere.person(person.name) as other:
                other.db.execute("PRAGMA busy_timeout = 0")
                try:
                    waiting.pop(0)(other)
                finally:
                    busy.clear()

    monkeypatch.setattr(Timeline, "rebuild", interrupted)
    return waiting


def busiest(person, rank=0):
    return person.places.all()[rank].building


def week():
    return [fix for day in range(5) for fix in working_day(day, every=20 * MINUTE)]


@pytest.mark.parametrize("seed", range(20))
def test_the_result_is_that_of_a_pass_under_the_lock(assistant, person, meanwhile, monkeypatch, tmp_path, seed):
    chance, life = random.Random(seed), messy_life(seed, days=10)
    late = [life.pop(chance.randrange(len(life))) for _ in range(3)]
    old, recent, live = life[: len(life) // 3], life[len(life) // 3 : -10], life[-10:]
    (listed := tmp_path / "places.csv").write_text(f"building,lat,lon\nOffice,{WORK[0]},{WORK[1]}\n")
    disturb = chance.choice(
        [
            lambda who: who.history.record(live, "phone"),
            lambda who: who.history.record(late, "phone"),
            lambda who: who.history.record(dwell(north_of(GYM, 5000), 1, 2, day=20), "phone"),
            lambda who: who.places.alias(named[who.name][2], "The usual"),
            lambda who: who.history.pause(),
        ]
    )
    changes = [
        lambda who: load(who, old, "old"),
        lambda who: assistant.importer.undo(keys[who.name], user=who.name),
        lambda who: who.places.add("Annex", *north_of(WORK, 70)),
        lambda who: who.places.merge(*named[who.name][:2]),
        lambda who: assistant.importer.import_places(listed, user=who.name),
    ]
    change, keys, named = changes[seed % len(changes)], {}, {}
    with assistant.person("plain", create=True) as plain:
        for who in (person, plain):
            load(who, recent)
            keys[who.name] = change is not changes[0] and load(who, old, "old").key
            earliest = dict.fromkeys(stay.building for stay in who.history.stays())
            named[who.name] = list(earliest)
        meanwhile.append(disturb)
        change(person)
        monkeypatch.setattr(revising, "MOST_DRAFTS", 0)
        disturb(plain)
        change(plain)
        assert not meanwhile
        assert described(person) == described(plain)
        assert sorted(person.places.aliases().values()) == sorted(plain.places.aliases().values())
    tables = read_rows(person.db.conn, TABLES)
    revising.revise(person.history.timeline, lambda: person.history.timeline.mark_stale(0))
    assert read_rows(person.db.conn, TABLES) == tables


def test_a_live_fix_costs_no_second_draft_and_readers_see_the_old_history_whole(person, meanwhile):
    load(person, week())
    before, seen = described(person), []

    def phone(other):
        seen.append(described(other))
        other.history.record(dwell(HOME, 0, 3, day=5), "phone")

    meanwhile += [phone, phone]
    person.places.merge(busiest(person, 2), busiest(person, 1))
    assert seen == [before]
    assert len(person.places.all()) == 2
    assert person.history.span()[1] == instant(MONDAY + 5 * DAY + 180 * MINUTE)


def test_what_is_forgotten_or_corrected_meanwhile_stays_so(person, meanwhile, monkeypatch):
    # It waits for the draft's snapshot to end, which here is in the same thread.
    monkeypatch.setattr("assistant.person.forgetting.empty_log", lambda conn: True)
    load(person, week())
    meanwhile.append(lambda other: other.history.forget(instant(MONDAY + DAY), instant(MONDAY + 2 * DAY)))
    meanwhile.append(lambda other: other.places.forget(busiest(other, 2)))
    meanwhile.append(lambda other: other.places.rename(busiest(other), "Flat"))
    person.places.add("Office", *WORK)
    assert not meanwhile
    assert [place.building.name for place in person.places.all()] == ["Flat", "Office"]
    assert person.history.stays(instant(MONDAY + DAY), instant(MONDAY + 2 * DAY)) == []


def test_a_check_in_dated_far_back_holds_no_lock(person, meanwhile):
    load(person, week())
    meanwhile.append(lambda other: other.history.record(dwell(HOME, 0, 3, day=5), "phone"))
    assert person.history.here("Library", at=instant(MONDAY - DAY)).building.name == "Library"
    assert not meanwhile


def test_a_draft_gives_no_new_place_the_id_of_an_erased_one(person):
    load(person, week())
    last = max((place.building for place in person.places.all()), key=lambda building: building.id)
    person.places.forget(last)
    load(person, dwell(GYM, 1, 30, day=-9))
    assert max(place.building.id for place in person.places.all()) == last.id + 1


def test_an_interrupted_merge_changes_nothing_and_an_interrupted_undo_can_be_finished(assistant, person, meanwhile):
    def interrupt(other):
        raise CancelledError

    load(person, week())
    before = described(person)
    key = load(person, dwell(GYM, 1, 30, day=-9), "old").key
    tables = read_rows(person.db.conn, TABLES)
    meanwhile += [interrupt, interrupt]
    with pytest.raises(CancelledError):
        person.places.merge(busiest(person, 1), busiest(person))
    with pytest.raises(CancelledError):
        assistant.importer.undo(key)
    assert read_rows(person.db.conn, TABLES) == tables
    assert [entry.finished for entry in assistant.importer.imports()] == [True, False]
    assistant.importer.undo(key)
    assert described(person) == before
    assert len(assistant.importer.imports()) == 1


def test_a_phone_that_writes_while_its_records_are_undone_keeps_its_entry(assistant, person, meanwhile):
    load(person, week())
    person.history.record(dwell(GYM, 1, 2, day=-1), "phone")
    meanwhile.append(lambda other: other.history.record(dwell(HOME, 0, 0, day=5), "phone"))
    assert assistant.importer.undo("phone") == 13
    assert [(entry.finished, entry.records) for entry in assistant.importer.imports() if entry.key == "phone"] == [
        (True, 1)
    ]


def test_a_live_fix_leaves_a_long_pass_to_the_import_unless_that_was_killed(assistant, person, monkeypatch):
    def killed():
        yield from week()
        raise CancelledError

    monkeypatch.setattr("assistant.person.import_run.BATCH", 100)
    monkeypatch.setattr("assistant.person.import_run.BATCH_PER_PERSON", 100)
    with pytest.raises(CancelledError):
        load(person, killed())
    assert person.history.record([Fix(MONDAY + 6 * DAY, None, *HOME)], "phone") == 1
    assert person.history.stays() == []
    assistant.clock.now = instant(int(assistant.clock.now.timestamp()) + imports.UNDER_WAY_S)
    person.history.record([Fix(MONDAY + 6 * DAY + 10 * MINUTE, None, *HOME)], "phone")
    assert person.history.span() == (instant(MONDAY), instant(MONDAY + 6 * DAY + 10 * MINUTE))
