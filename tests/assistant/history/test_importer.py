import os

import numpy as np
import psutil
import pytest

from assistant import AssistantError
from assistant.person import import_run
from assistant.records import ReportedStay, Skipped
from assistant.sources.reading import ReadOptions
from global_model.place_types import PLACE_TYPES
from tests.assistant.history.town import (
    BERLIN,
    CAFE,
    HOME,
    WORK,
    clock,
    diary,
    dwell,
    load,
    moment,
    north_of,
    stay,
    whereabouts,
    working_day,
)


def dump(person):
    return list(person.db.conn.iterdump())


@pytest.fixture
def small_batches(monkeypatch):
    monkeypatch.setattr(import_run, "BATCH", 50)
    monkeypatch.setattr(import_run, "BATCH_PER_PERSON", 1)


def test_the_report_counts_and_dates_what_came(person):
    records = [
        stay("Lab", 9, 10),
        stay("Lab", 9, 10),
        stay("Lab", 12, 11),
        Skipped("no time", "line 4"),
        stay("Gym", 5, 6, 2),
    ]
    report = load(person, records)
    assert (report.added, report.duplicates, report.skipped) == (2, 1, 2)
    assert report.reasons == {"a stay that ends before it starts": 1, "no time": 1}
    assert (report.first, report.last, report.people) == (moment(9), moment(6, day=2), ("ana",))


def test_nothing_usable_is_an_error_that_says_why_and_makes_nobody(assistant):
    with pytest.raises(AssistantError, match=r"no usable records.*no time \(line 2\)"):
        assistant.importer.import_records([Skipped("no time", "line 2")], source="empty.csv")
    assert assistant.people() == []


def test_repeating_an_import_changes_nothing(person):
    records = [*working_day(0), stay("Lab", 9, 10, day=1)]
    load(person, records)
    before = dump(person)
    assert load(person, records).duplicates == len(records)
    assert dump(person) == before


def test_a_stay_cut_short_grows_when_the_whole_of_it_comes(person):
    load(person, [stay("Lab", 9, 10)])
    load(person, [stay("Lab", 9, 12), stay("Gym", 13, 14)])
    assert diary(person) == [(9, 12, "Lab", None), (13, 14, "Gym", None)]


def test_two_exports_and_raw_fixes_of_one_day_count_each_minute_once(person):
    takeout = stay("Office", 8.2, 12, lat=WORK[0], lon=WORK[1], place_key="g1")
    phone = stay(None, 8.25, 12.05, lat=north_of(WORK, 20)[0], lon=WORK[1], place_key="g1")
    for records in (dwell(WORK, 8.3, 11.9), [phone], [takeout]):
        load(person, records)
    assert diary(person) == [(8.2, 12.05, "Office", None)]
    assert len(person.places.all(unvisited=True)) == 1


def test_a_visit_inside_another_interrupts_it(person):
    load(person, [stay("Mall", 9, 12), stay("Shop", 10, 11)])
    assert diary(person) == [(9, 10, "Mall", None), (10, 11, "Shop", None), (11, 12, "Mall", None)]


def test_check_ins_stay_apart_even_at_one_place_or_one_position(person):
    spot = {"lat": CAFE[0], "lon": CAFE[1]}
    load(person, [stay("Cafe", 9, None, **spot), stay("Cafe", 9.1, None, **spot), stay("Bar", 9.2, None, **spot)])
    assert diary(person) == [(9, None, "Cafe", None), (9.1, None, "Cafe", None), (9.2, None, "Bar", None)]
    assert person.history.position(moment(10.1)).fresh
    assert not person.history.position(moment(10.3)).fresh


def test_branches_of_a_chain_stay_apart(person):
    branches = [(WORK, "a"), (HOME, "b")]
    load(person, [stay("Bean", 9, 10, day, lat=p[0], lon=p[1], place_key=key) for day, (p, key) in enumerate(branches)])
    with pytest.raises(AssistantError, match="2 places are called"):
        person.places.find("bean")


def test_a_type_or_position_is_known_only_from_the_record_that_gave_it(person):
    load(person, [stay("Lab", 9, 10), stay("Lab", 9, 10, 1, label="Library", lat=1.0, lon=2.0)])
    load(person, [stay("Lab", 9, 10, 2, label="Gym", lat=3.0, lon=4.0)])
    before, after = person.history.trajectory(moment(9, day=1)), person.history.trajectory(moment(0, day=9))
    assert PLACE_TYPES[before.type[0]] == "unknown" and np.isnan(before.lat[0])
    assert (PLACE_TYPES[after.type[0]], after.lat[0]) == ("library", 1.0)


def test_undo_leaves_what_another_import_holds(assistant, person):
    first = load(person, working_day(0) + working_day(1), "march.json")
    second = load(person, working_day(1) + working_day(2), "april.json")
    assert assistant.importer.undo(first.key) == len(working_day(0))
    with assistant.person("bo", create=True) as other:
        load(other, working_day(1) + working_day(2))
        assert whereabouts(person) == whereabouts(other)
    assistant.importer.undo(second.key)
    assert person.history.stays() == person.places.all() == assistant.importer.imports("ana") == []
    with pytest.raises(AssistantError, match="no import"):
        assistant.importer.undo(second.key)


@pytest.mark.usefixtures("small_batches")
def test_an_interrupted_import_damages_nothing_and_finishes_when_run_again(assistant, person):
    load(person, [stay("Lab", 9, 10, day=-2)], "old.csv")
    records = working_day(0) + working_day(1)

    def interrupted():
        yield from records[:300]
        raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        load(person, interrupted(), "big.json")
    assert len(person.history.stays()) == 1
    assert person.history.position(moment(12)) is not None
    assert [entry.finished for entry in assistant.importer.imports()] == [True, False]
    report = load(person, records, "big.json")
    assert len(person.history.stays()) == 10
    assert [(entry.finished, entry.records) for entry in assistant.importer.imports()] == [
        (True, 1),
        (True, len(records)),
    ]
    assistant.importer.undo(report.key)
    assert diary(person) == [(-39, -38, "Lab", None)]


@pytest.mark.usefixtures("small_batches")
def test_a_file_that_turns_out_to_be_damaged_is_taken_back(assistant, person):
    load(person, [stay("Lab", 9, 10, day=-2)])

    def damaged():
        yield from working_day(0, user="ana") + working_day(0, user="newcomer")
        raise AssistantError("cut off")

    with pytest.raises(AssistantError, match="cut off"):
        assistant.importer.import_records(damaged(), source="bad.csv")
    assert assistant.people() == ["ana"]
    assert [entry.records for entry in assistant.importer.imports()] == [1]
    assert person.db.execute("SELECT count(*) FROM fixes").fetchone() == (0,)


@pytest.mark.skipif(os.name == "nt", reason="counts file descriptors")
@pytest.mark.usefixtures("small_batches")
def test_many_people_are_imported_with_one_file_open_at_a_time(assistant):
    records = [stay("Lab", 9, 10, day, user=f"p{number}") for day in range(5) for number in range(15)]
    counts = [psutil.Process().num_fds()]
    report = assistant.importer.import_records(
        records, source="site", progress=lambda *_: counts.append(psutil.Process().num_fds())
    )
    assert (report.added, len(report.people)) == (75, 15)
    assert max(counts) - counts[0] < 6
    assert [(entry.people, entry.records) for entry in assistant.importer.imports()] == [(15, 75)]


def test_user_picks_one_person_from_a_file_or_renames_its_only_one(assistant, tmp_path):
    path = tmp_path / "stays.csv"
    row = "2026-03-02T09:00+01:00,2026-03-02T10:00+01:00"
    path.write_text(f"user,start,end,building\nana,{row},Lab\nbo,{row},Gym\n")
    assert assistant.importer.import_files([path], user="bo").people == ("bo",)
    with pytest.raises(AssistantError, match="no rows for 'cy'"):
        assistant.importer.import_files([path], user="cy")
    path.write_text(f"user,start,end,building\n0,{row},Lab\n")
    assert assistant.importer.import_files([path], user="cy").added == 1
    assert assistant.people() == ["bo", "cy"]


def test_a_zone_given_for_an_import_is_the_zone_of_the_history(assistant, tmp_path):
    path = tmp_path / "stays.csv"
    path.write_text("start,end,building\n2026-03-02T08:00Z,2026-03-02T09:00Z,Lab\n")
    assistant.importer.import_files([path], options=ReadOptions(zone=BERLIN))
    with assistant.person() as person:
        assert person.history.stays()[0].start.isoformat() == "2026-03-02T09:00:00+01:00"
        assert person.zone() == BERLIN


@pytest.mark.parametrize(
    "record",
    [
        ReportedStay(5, 10, 0, "Lab"),
        ReportedStay(clock(0), clock(0, day=400), 0, "Lab"),
        ReportedStay(clock(0), clock(1), 0, lat=float("nan"), lon=1.0),
        ReportedStay(clock(0), clock(1), 0, lat=0.0, lon=0.0),
    ],
)
def test_an_impossible_record_is_skipped(person, record):
    report = load(person, [record, stay("Gym", 5, 6)])
    assert (report.added, report.skipped) == (1, 1)


@pytest.mark.usefixtures("small_batches")
def test_a_full_disk_is_a_message_and_an_interruption(person, monkeypatch):
    admit, batches = import_run.intake.admit, []

    def fills_up(person, *rest):
        if batches:
            person.db.execute("PRAGMA max_page_count = 1")
        batches.append(rest)
        return admit(person, *rest)

    records = [fix for day in range(3) for fix in working_day(day)]
    with monkeypatch.context() as patch, pytest.raises(AssistantError, match="disk is full"):
        patch.setattr(import_run.intake, "admit", fills_up)
        load(person, records)
    again = load(person, records)
    assert again.duplicates > 0 and again.added + again.duplicates == len(records)


@pytest.mark.usefixtures("small_batches")
def test_taking_a_bad_file_back_spares_what_another_import_brought_for_the_same_newcomer(assistant):
    def damaged():
        yield from working_day(0)
        assistant.importer.import_records([stay("Lab", 9, 10, day=-2)], source="good.csv", user="newcomer")
        raise AssistantError("cut off")

    with pytest.raises(AssistantError, match="cut off"):
        assistant.importer.import_records(damaged(), source="bad.csv", user="newcomer")
    assert diary(assistant.person("newcomer")) == [(-39, -38, "Lab", None)]
