import os
import re
import shutil
import sqlite3
import time
import unicodedata
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from datetime import UTC, datetime
from zoneinfo import ZoneInfo

import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

from assistant import Assistant, AssistantError
from assistant.errors import StoreError, store_errors
from assistant.records import ReportedStay
from assistant.store.database import connect, empty_log, transaction
from assistant.times import parse_time, parse_zone


@pytest.mark.skipif(os.name != "posix", reason="modes are a POSIX matter")
def test_files_are_owner_only_and_in_wal_mode(assistant, home):
    person = assistant.person("ana", create=True)
    assert person.db.journal_mode == assistant.site_db.journal_mode == "wal"
    assert {path.stat().st_mode & 0o077 for path in [home, *home.rglob("*")]} == {0}


AWKWARD = [
    "../",
    "..\\",
    "/",
    ".",
    "~",
    "CON",
    "C:",
    "é",
    "ß",
    "İ",
    "ﬁ",
    "Å",
    "李",
    "\u200b",
    "\n",
    " ",
    "*",
    "-wal",
    ".db",
]
SPELLINGS = [str.upper, str.lower, str.casefold, "{}.".format, "./{}".format, "{}/".format, "x/../{}".format]
SPELLINGS += [lambda name, form=form: unicodedata.normalize(form, name) for form in ("NFC", "NFD", "NFKC")]
NAMES = st.lists(st.sampled_from(AWKWARD) | st.text(st.characters(codec="utf-8", min_codepoint=1)), min_size=1).map(
    "".join
)


@settings(max_examples=12)
@given(NAMES.filter(str.strip))
@example("José")
@example("../" * 9 + "x" * 500)
def test_no_name_leaves_the_folder_or_joins_another(tmp_path_factory, name):
    names = sorted({spelt(name).strip() for spelt in (str, *SPELLINGS)} - {""})
    root = tmp_path_factory.mktemp("names")
    with Assistant(root / "a" / "b" / "home") as assistant:
        stays = [ReportedStay(10**9, 10**9 + 900, 0, f"Place {n}", user=user) for n, user in enumerate(names)]
        assistant.importer.import_records(stays, source="names")
        assert assistant.people() == names
        for number, user in enumerate(names):
            with assistant.person(user) as person:
                assert [stay.building.name for stay in person.history.stays()] == [f"Place {number}"]
        files = [path for path in root.rglob("*") if path.is_file() and path.name != ".migrate.lock"]
        assert sorted(files) == assistant.folder.person_files() and len(files) == len(names)
        # So no file system's idea of equal names can join two.
        assert all(re.fullmatch(r"[a-z0-9.-]{1,50}", path.name) for path in files)


@pytest.mark.parametrize("name", ["", " \t", "a\0b", "Jos\udce9", "x" * 1001], ids=range(5))
def test_what_cannot_be_a_name_is_refused(assistant, home, name):
    with pytest.raises(AssistantError, match="name"):
        assistant.person(name, create=True)
    assert not home.exists()


def test_a_name_that_only_looks_the_same_is_pointed_out(assistant):
    assistant.person("Jose\u0301", create=True)
    with pytest.raises(AssistantError, match="looks the same"):
        assistant.person("Jos\u00e9")


def test_a_copy_of_a_file_is_not_a_person(assistant):
    assistant.person("ana", create=True).close()
    file = assistant.folder.person_file("ana")
    shutil.copy(file, file.with_stem(f"{file.stem} (conflicted copy)"))
    file.with_name(f"._{file.name}").write_bytes(b"what macOS leaves on other file systems")
    assert assistant.person().name == "ana"
    shutil.copy(file, assistant.folder.person_file("ben"))
    with pytest.raises(AssistantError, match="should hold 'ben', but holds 'ana'"):
        assistant.person("ben")


def test_a_person_must_be_named_among_several(assistant):
    with pytest.raises(AssistantError, match="no history yet"):
        assistant.person()
    assistant.person("ana", create=True)
    assert assistant.person().name == "ana"
    assistant.person("ben", create=True)
    with pytest.raises(AssistantError, match=r"--user.*ana, ben"):
        assistant.person()
    with pytest.raises(AssistantError, match="nobody called 'cy'"):
        assistant.person("cy")


def test_a_file_from_a_newer_version_is_refused(assistant):
    with assistant.person("ana", create=True) as person:
        person.db.table("_sqlite_migrations").insert({"migration_set": "profile", "name": "m999", "applied_at": ""})
    with pytest.raises(AssistantError, match="newer wherenext"):
        assistant.person("ana")


def test_many_can_open_a_new_file_at_once(assistant):
    def open_it(_):
        with assistant.reopen() as own, own.person("ana", create=True) as person:
            return person.profile.get("name")

    with ThreadPoolExecutor(6) as pool:
        assert set(pool.map(open_it, range(6))) == {"ana"}


def test_the_log_is_emptied_even_if_another_process_is_at_a_checkpoint(assistant):
    person, file = assistant.person("ana", create=True), assistant.folder.person_file("ana")

    def on_its_own(work):
        with closing(connect(file)) as conn:
            return work(conn)

    with closing(connect(file)) as reader, ThreadPoolExecutor(2) as pool:
        reader.execute("BEGIN")
        reader.execute("SELECT * FROM profile").fetchall()
        person.profile.set("later", "x")
        pool.submit(on_its_own, lambda conn: conn.execute("PRAGMA wal_checkpoint(FULL)").fetchall())
        time.sleep(0.1)
        emptied = pool.submit(on_its_own, empty_log)
        time.sleep(0.1)
        reader.rollback()
        assert emptied.result() and not file.with_name(f"{file.name}-wal").stat().st_size


def test_a_data_folder_that_is_a_file_is_named(home, cli):
    home.write_text("notes")
    assert "is a file. Check WHERENEXT_HOME" in cli("here", "Lab", ok=False).stderr


def test_a_full_disk_is_a_message_and_undoes_the_write(assistant):
    person = assistant.person("ana", create=True)
    person.db.execute("PRAGMA max_page_count = 1")
    with pytest.raises(StoreError, match="disk is full"), store_errors(), transaction(person.db):
        person.profile.set("small", "x")
        person.profile.set("large", "x" * 1_000_000)
    assert person.profile.get("small") is None
    with pytest.raises(sqlite3.OperationalError), store_errors():
        person.db.execute("SELECT nothing FROM nowhere")


@pytest.mark.parametrize(
    ("typed", "meant"),
    [
        ("14:00", "2026-03-07T14:00-05:00"),
        ("9.30pm", "2026-03-07T21:30-05:00"),
        ("2pm", "2026-03-07T14:00-05:00"),
        ("Tomorrow 9:30", "2026-03-08T09:30-04:00"),
        ("monday", "2026-03-09T00:00-04:00"),
        ("14 May 2013", "2013-05-14T00:00-04:00"),
        ("2013/05/06 8:00", "2013-05-06T08:00-04:00"),
        ("2013-05-14T10:00Z", "2013-05-14T10:00+00:00"),
    ],
)
def test_times_as_people_type_them(typed, meant):
    now = datetime(2026, 3, 7, 15, tzinfo=UTC)
    assert parse_time(typed, now, ZoneInfo("America/New_York")).isoformat(timespec="minutes") == meant


@pytest.mark.parametrize(
    ("typed", "why"),
    [
        ("05/06/2013", "day or the month"),
        ("9", "not a time"),
        ("9.30", "not a time"),
        ("12:00 +99:00", "not a time"),
        ("", "not a time"),
        ("0001-01-01", "years"),
    ],
)
def test_unclear_times_are_refused(typed, why):
    with pytest.raises(AssistantError, match=why):
        parse_time(typed, datetime(2026, 3, 7, tzinfo=UTC), UTC)


def test_zones_by_name_or_offset():
    assert parse_zone("europe/berlin") == ZoneInfo("Europe/Berlin")
    assert parse_zone("-03:30").utcoffset(None).total_seconds() == -12_600
    with pytest.raises(AssistantError, match="not a time zone"):
        parse_zone("../etc")
