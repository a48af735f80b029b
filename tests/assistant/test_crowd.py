"""The short cuts that are taken among many people give what the long way does."""

import os
import shutil
import sqlite3
from contextlib import closing

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from assistant import Assistant
from assistant.person import import_run
from assistant.records import Fix, ReportedStay
from assistant.store import summaries
from assistant.store.database import insert, transaction
from assistant.store.integrity import is_whole

T0 = 1_760_000_000
NAMES = ["ana@example.org", "Bó", "cy"]


@pytest.fixture(autouse=True)
def three_are_many(monkeypatch):
    for module in ("store.summaries", "person.population", "person.importer", "person.import_run"):
        monkeypatch.setattr(f"assistant.{module}.MANY", 2)
    monkeypatch.setattr("assistant.store.stamps.SETTLES_S", 0)


def stays(user, count=5):
    times = range(T0, T0 + count * 7200, 7200)
    return [ReportedStay(time, time + 3600, 0, f"Place {time % 7} of {user}", user=user) for time in times]


@pytest.fixture
def crowd(home):
    with Assistant(home) as assistant:
        assistant.importer.import_records([stay for name in NAMES for stay in stays(name, 400)], source="stays")
    with Assistant(home) as assistant:
        yield assistant


def test_people_are_listed_after_an_import_without_opening_their_files(crowd, monkeypatch):
    monkeypatch.delattr(summaries.Summaries, "read")
    assert crowd.people() == [person.name for person in crowd.listing()] == sorted(NAMES)


@pytest.mark.parametrize("left_open", [False, True])
def test_the_list_shows_an_adapter_as_soon_as_it_is_written(crowd, left_open):
    assert [person.fitted for person in crowd.listing()] == [None] * 3
    base = crowd.global_models.serving_id("deepmove")
    numbers = dict.fromkeys(("fitted", "trained_from", "trained_until", "loss_before", "loss_after"), T0)
    with crowd.reopen().person("cy") as person:
        insert(person.db, "adapters", {"model": "deepmove", "base": base, "weights": b"", "digest": "", **numbers})
        if not left_open:
            person.close()
        for _ in range(2):
            assert [(each.name, each.fitted.timestamp()) for each in crowd.listing() if each.is_current] == [("cy", T0)]


def test_damage_shows_through_the_list_though_the_file_keeps_its_size_and_time(crowd):
    crowd.listing()
    before = (file := crowd.folder.person_file("cy")).stat()
    file.write_bytes(b"x" * before.st_size)
    os.utime(file, ns=(before.st_atime_ns, before.st_mtime_ns))
    assert crowd.people() == sorted(NAMES[:2])
    assert list(crowd.unreadable) == [file]


@pytest.mark.parametrize("content", [b"", b'[["alerts', b"[1, 2]", b"\0" * 99, b"null"])
def test_a_spoilt_list_is_made_again(crowd, content):
    crowd.folder.summaries_file.write_bytes(content)
    assert crowd.people() == sorted(NAMES)


def test_no_file_names_someone_who_has_opted_out(crowd, home):
    crowd.listing()
    assert b"ana@example" in crowd.folder.summaries_file.read_bytes()
    crowd.site_logs.opt_out([NAMES[0]])
    crowd.close()
    assert not [file for file in home.rglob("*") if file.is_file() and b"ana@example" in file.read_bytes()]


def test_forgetting_takes_the_list_with_it(crowd):
    crowd.person("cy").history.forget()
    assert not crowd.folder.summaries_file.exists()


def test_someone_who_is_erased_while_the_list_is_read_is_not_written_to_it(crowd):
    def erase_the_first(task, done, total):
        if done == 2:
            crowd.folder.erase_person(NAMES[0])

    crowd.folder.summaries_file.unlink()
    crowd.listing(erase_the_first)
    assert b"ana" not in crowd.folder.summaries_file.read_bytes().replace(bytes(crowd.folder.path), b"")


def test_a_new_file_is_whole_and_holds_nothing_of_whoever_was_made_before(crowd):
    for name in NAMES:
        content = crowd.folder.person_file(name).read_bytes()
        assert [other for other in NAMES if f" of {other}".encode() in content] == [name]
        with crowd.person(name) as person:
            assert is_whole(person.db.conn)
            assert (person.db.journal_mode, len(person.history.stays())) == ("wal", 400)


def test_a_file_that_another_program_makes_meanwhile_is_added_to(assistant):
    def make_the_first(task, done, total):
        if done == 2:
            with assistant.reopen() as other:
                other.importer.import_records(stays(NAMES[0], 2), source="other")

    records = [stay for name in NAMES for stay in stays(name)]
    report = assistant.importer.import_records(records, source="stays", progress=make_the_first)
    assert (report.added, report.duplicates) == (13, 2)
    assert [entry.records for entry in assistant.importer.imports(NAMES[0])] == [2, 3]


@pytest.mark.parametrize("most_packed", [10**6, 3000])
def test_records_that_wait_packed_are_stored_like_any(assistant, monkeypatch, most_packed):
    monkeypatch.setattr(import_run, "BATCH", 20)
    monkeypatch.setattr(import_run, "LARGEST_BATCH", 20)
    monkeypatch.setattr(import_run, "MOST_PACKED", most_packed)
    fixes = [Fix(T0 - 9000 + 60 * minute, 0, building="Gate", user=name) for name in NAMES for minute in range(30)]
    records = sorted((*fixes, *(stay for name in NAMES for stay in stays(name, 60))), key=lambda record: record[0])
    assert assistant.importer.import_records(records, source="stays").added == 270
    assert list(assistant.each(lambda person: len(person.history.stays()))) == [61] * 3


def write_list(path, rows):
    lines = (f"{name},{spot},{kind},{access_point}\n" for name, spot, kind, access_point in rows)
    path.write_text("building,lat,lon,type,access_point\n" + "".join(lines))
    return path


def test_a_new_building_is_written_only_to_those_whom_it_touches_and_reaches_everyone(crowd, tmp_path):
    crowd.importer.import_places(write_list(tmp_path / "first.csv", [("Hall", ",", "", "")]))
    files = {name: crowd.folder.person_file(name) for name in NAMES}
    before = {name: file.read_bytes() for name, file in files.items()}
    crowd.importer.import_places(write_list(tmp_path / "more.csv", [("Place 1 of cy", "42,-72", "office", "")]))
    assert [name for name, file in files.items() if file.read_bytes() != before[name]] == ["cy"]
    assert list(crowd.each(lambda person: person.places.find("Place 1 of cy").type)) == ["office"] * 3


ROW = st.tuples(
    st.sampled_from(["Hall", "lab", "Annex", "Home", "Mine"]),
    st.sampled_from([",", "42.0,-72.0", "42.01,-72.0"]),
    st.sampled_from(["", "residence", "office"]),
    st.sampled_from(["", "", "AP-1", "ap-2", "ap-9"]),
)


@settings(max_examples=25, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(st.lists(ROW, min_size=2, max_size=4))
def test_skipping_the_untouched_gives_what_finding_all_stays_again_does(tmp_path, rows):
    def tables(person):
        with closing(sqlite3.connect(person.folder.person_file(person.name))) as conn:
            return [conn.execute(f"SELECT * FROM {table}").fetchall() for table in ("stays", "buildings", "anchors")]

    def differs(person):
        person.places.all()
        quick = tables(person)
        with transaction(person.db):
            person.history.timeline.catch_up(0)
        return quick != tables(person)

    shutil.rmtree(tmp_path / "site", ignore_errors=True)
    nights = [(T0 + day * 86_400, T0 + day * 86_400 + 80_000, 0) for day in range(5)]
    kinds = {"named": {"building": "Lab"}, "renamed": {"building": "Flat"}, "wifi": {"access_point": "ap-1"}}
    kinds["located"] = {"lat": 42.0001, "lon": -72.0}
    records = [ReportedStay(*night, **place, user=user) for user, place in kinds.items() for night in nights]
    with Assistant(tmp_path / "site") as site:
        site.importer.import_records(records, source="stays")
        with site.person("renamed") as person:
            person.places.rename(person.places.find("Flat"), "Mine")
        for row in rows:
            site.importer.import_places(write_list(tmp_path / "list.csv", [row]))
        assert not any(site.each(differs))
