from concurrent.futures import CancelledError
from contextlib import suppress
from itertools import count

import pytest

from assistant import AssistantError
from assistant.history import ledger, revising, timeline
from assistant.person import forgetting
from assistant.places.tombstones import Tombstones
from assistant.times import FOREVER
from tests.assistant.history.clinic import traces, week_with_a_clinic
from tests.assistant.history.town import (
    CAFE,
    GYM,
    HOME,
    clock,
    diary,
    dwell,
    jittered,
    load,
    moment,
    north_of,
    stay,
    whereabouts,
    working_day,
)


@pytest.mark.parametrize("what", ["place", "range", "everything"])
def test_what_is_forgotten_leaves_the_bytes_and_does_not_come_back(assistant, person, home, what):
    load(person, week_with_a_clinic())
    clinic = person.places.find("Clinic")
    person.places.alias(clinic, "Eye clinic")
    kept = [row for row in diary(person) if row[2] != "Clinic"]
    assert len(traces(home)) == 6
    with assistant.reopen() as service, service.person("ana") as watching:
        watching.history.stays()
        if what == "place":
            person.places.forget(clinic)
        else:
            person.history.forget(*((moment(9.25, 2), moment(11.75, 2)) if what == "range" else ()))
        assert traces(home) == []
    left = diary(person)
    assert [row[2] for row in left] == ([] if what == "everything" else [row[2] for row in kept])
    assert load(person, week_with_a_clinic()).added == 0
    assert diary(person) == left
    assert traces(home) == []


@pytest.fixture
def at_each_step(monkeypatch):
    """Makes a short history take many steps, and calls a function after each, when no lock is held."""
    monkeypatch.setattr(timeline, "LONG_PASS", 32)
    monkeypatch.setattr(ledger, "STEP", 200)
    calls, busy = [], []

    def step(*_):
        if calls and not busy:
            busy.append(True)
            try:
                calls[0]()
            finally:
                busy.clear()

    def then_step(function):
        return lambda *arguments: (function(*arguments), step())[0]

    monkeypatch.setattr(ledger, "sleep", step)
    monkeypatch.setattr(revising, "_make_draft", then_step(revising._make_draft))
    for name in ("erase_hidden", "erase_empty_imports", "sweep", "empty_log"):
        monkeypatch.setattr(forgetting, name, then_step(getattr(forgetting, name)))
    return calls


def forget_the_clinic(person, what):
    if what == "place":
        return person.places.forget(person.places.find("Clinic"))
    return person.history.forget(moment(9.25, 2), moment(11.75, 2))


@pytest.mark.parametrize("what", ["place", "range"])
def test_forgetting_that_is_cut_short_anywhere_is_finished_at_the_next_opening(assistant, home, at_each_step, what):
    def interrupt():
        if next(steps) == fatal:
            raise CancelledError

    results = []
    for fatal in count():
        steps = count()
        with assistant.person(f"person {fatal}", create=True) as person:
            load(person, week_with_a_clinic())
            at_each_step.append(interrupt)
            with suppress(CancelledError):
                forget_the_clinic(person, what)
            at_each_step.clear()
            assert person.history.record(week_with_a_clinic(), "phone") == 0
            with assistant.person(person.name):
                results.append(diary(person))
                assert traces(home) == []
        if next(steps) <= fatal:
            break
    assert len(results) > 5 and all(result == results[-1] for result in results)


@pytest.mark.parametrize("what", ["place", "range"])
def test_others_write_between_the_steps_of_forgetting(assistant, person, home, at_each_step, monkeypatch, what):
    def phone():
        with assistant.reopen() as service, service.person("ana") as same:
            added.append(same.history.record(dwell(HOME, len(added), len(added) + 0.9, day=5), "phone"))
            assert same.history.stays()

    added, stored = [], load(person, week_with_a_clinic()).added
    monkeypatch.setattr("assistant.store.database.BUSY_TIMEOUT_S", 0)
    at_each_step.append(phone)
    gone = forget_the_clinic(person, what)
    assert len(added) > 5 and all(added) and traces(home) == []
    assert gone.records and ledger.tally(person.db.conn, 0).records == stored + sum(added) - gone.records
    assert person.history.stays()[-1].start == moment(0, 5)


@pytest.mark.parametrize("device", ["", "sensor"])
def test_a_stay_keeps_what_lies_outside_the_range(person, device):
    load(person, [stay("Lab", 8, 18, device=device)])
    person.history.forget(moment(10), moment(12))
    assert load(person, [stay("Lab", 8, 18, device=device)]).added == 0
    assert diary(person) == [(8, 10, "Lab", None), (12, 18, "Lab", None)]


def test_a_forgotten_range_is_not_bridged(person):
    load(person, dwell(HOME, 8, 18))
    person.history.forget(moment(10.01), moment(12))
    assert whereabouts(person) == [(8, 10, "home"), (12, 18, "home")]


def test_later_visits_to_a_forgotten_place_are_turned_away_but_its_named_neighbour_is_not(person):
    load(person, [*dwell(CAFE, 9, 10), *dwell(GYM, 12, 13)])
    person.places.forget(person.history.stays()[0].building)
    assert person.history.record(dwell(north_of(CAFE, 20), 9, 10, day=5, device="new phone"), "phone") == 0
    assert load(person, [stay("Bakery", 9, 10, 6, lat=CAFE[0], lon=CAFE[1])]).added == 1


def test_a_forgotten_place_does_not_return_with_the_sites_list(assistant, person, tmp_path):
    listing = tmp_path / "places.csv"
    listing.write_text("building\nClinic\nLab\n")
    assistant.importer.import_places(listing)
    person.places.forget(person.places.find("Clinic"))
    listing.write_text("building\nClinic\nGym\n")
    assistant.importer.import_places(listing)
    assert [building.name for building, _ in person.places.directory()] == ["Lab", "Gym"]
    with pytest.raises(AssistantError, match="forgotten"):
        person.history.here("clinic")


def test_lifting_lets_it_be_imported_again(person):
    load(person, working_day(0))
    before = whereabouts(person)
    person.history.forget()
    person.history.allow_again()
    load(person, working_day(0))
    assert whereabouts(person) == before


def test_recording_goes_on_after_everything_is_forgotten(person):
    load(person, [*working_day(0), stay("A wrong date", 9, 10, day=9000)])
    person.history.forget()
    person.history.here("Lab")
    person.history.record(dwell(HOME, 1, 2, day=61), "phone")
    assert len(person.history.stays()) == 2


@pytest.mark.parametrize("what", ["place", "range", "import"])
def test_adapters_go_with_what_they_learned_from(assistant, person, home, what):
    report = load(person, working_day(0))
    person.db.execute("INSERT INTO adapters VALUES ('transformer', 'base', 0, 0, 0, 1, 1, ?, '')", [b"learned: clinic"])
    assert traces(home) == [b"clinic"]
    if what == "import":
        assistant.importer.undo(report.key)
    elif what == "place":
        person.places.forget(person.history.stays()[1].building)
    else:
        person.history.forget(moment(9), moment(10))
    assert person.adapters.status() == []
    assert what == "import" or traces(home) == []


@pytest.mark.parametrize("what", ["place", "range"])
def test_the_centre_that_was_learned_for_a_place_goes_with_it(person, what):
    def latitudes():
        return {round(lat, 3) for (lat,) in person.db.conn.execute("SELECT lat FROM centres")}

    load(person, dwell(HOME, 7, 8) + dwell(CAFE, 9, 10) + dwell(GYM, 11, 12))
    assert latitudes() == {HOME[0], CAFE[0]}
    if what == "place":
        person.places.forget(person.history.stays()[1].building)
    else:
        person.history.forget(moment(8.5), moment(10.5))
    assert CAFE[0] not in latitudes()


@pytest.mark.parametrize("what", ["place", "range"])
@pytest.mark.parametrize("sign", [1, -1], ids=["north-east", "south-west"])
def test_exactly_the_fixes_that_an_import_would_turn_away_are_erased(assistant, person, what, sign):
    fixes = jittered([fix for day in range(2) for fix in working_day(day, every=60)], 15)
    fixes = [fix._replace(lat=sign * fix.lat, lon=sign * fix.lon) for fix in fixes]
    first, second = (load(person, fixes, source) for source in ("one", "two"))
    before = list(ledger.fixes(person.db.conn, 0, FOREVER))
    if what == "place":
        gone = person.places.forget(person.history.stays(moment(12.5), moment(12.6))[0].building)
    else:
        gone = person.history.forget(moment(9), moment(10, day=1))
    tombstones = Tombstones(person.db)
    left = [fix for fix in before if not tombstones.hides(fix)]
    assert list(ledger.fixes(person.db.conn, 0, FOREVER)) == left and gone.records == len(before) - len(left) > 90
    assert assistant.importer.undo(first.key) == 0 and second.duplicates == len(before)
    again = load(person, fixes, "three")
    assert (again.added, again.skipped) == (0, gone.records)


@pytest.mark.parametrize("day", [0, 9], ids=["late", "live"])
def test_others_can_write_while_a_place_is_looked_for_and_their_visits_go_too(assistant, person, monkeypatch, day):
    load(person, [fix for day in range(1, 8) for fix in working_day(day)])
    cafe, look = person.history.stays(moment(12.5, 1))[0].building, forgetting.visits_to
    # One of these is too far out for the forgotten cells, so only the visit's own time can take it.
    visit = dwell(CAFE, 14, 15, day)
    visit[6] = visit[6]._replace(lat=north_of(CAFE, 70)[0], accuracy_m=80)

    def look_while_a_phone_posts(timeline, building, since, stated):
        found = look(timeline, building, since, stated=stated)
        if since == 0:
            with assistant.reopen() as service, service.person("ana") as same:
                assert same.history.record(visit, "phone") == len(visit)
        return found

    monkeypatch.setattr("assistant.store.database.BUSY_TIMEOUT_S", 0)
    monkeypatch.setattr(forgetting, "visits_to", look_while_a_phone_posts)
    person.places.forget(cafe)
    assert [
        fix for fix in ledger.fixes(person.db.conn, 0, FOREVER) if clock(14, day) <= fix.time <= clock(15, day)
    ] == []
