import json
import os
import random
import sqlite3
import zipfile
from contextlib import closing

import pytest

from assistant import AssistantError
from assistant.service.live.consent import allow_phone
from assistant.store import archive as archives
from assistant.store.database import transaction
from assistant.store.settings_file import change_settings, load_settings
from tests.assistant.archives import members, repack
from tests.assistant.history.town import diary, load, stay, working_day


@pytest.fixture
def ana(person):
    load(person, working_day(0))
    return person


@pytest.fixture
def made(assistant, ana, archive):
    assistant.backups.write(archive)
    return archive


def rows(folder):
    """Every row of every file, but for the mark that a restore leaves for a fit that is under way."""
    found = {}
    for file in folder.store_files():
        with closing(sqlite3.connect(file)) as conn:
            found[file.name] = [line for line in conn.iterdump() if "adapters_discarded" not in line]
    return found


def add(assistant, name, building="Lab"):
    assistant.importer.import_records([stay(building, 9, 10, day=3)], source="more", user=name)


def damage(file, page):
    with file.open("r+b") as stream:
        stream.seek(page * 4096)
        stream.write(b"\xff" * 4096)


def test_a_new_computer_gets_every_row_and_setting(assistant, ana, archive, elsewhere, tmp_path, cli, monkeypatch):
    add(assistant, "../Ben")
    (tmp_path / "places.csv").write_text("building,access_point\nLibrary,lib-1\n")
    assistant.importer.import_places(tmp_path / "places.csv")
    change_settings(assistant.folder.settings_file, {"clock": "12h", "alerts.brief_at": "8:15"})
    assert "../Ben, ana" in cli("backup", archive).stdout
    assert "--force" in cli("backup", archive, ok=False).stderr

    monkeypatch.setenv("WHERENEXT_HOME", str(elsewhere.folder.path))
    assert "is whole" in cli("restore", archive, "--check").stdout and elsewhere.people() == []
    line = json.loads(cli("restore", archive, "--json").stdout)
    assert (line["people"], line["site"], line["kept"]) == (["../Ben", "ana"], True, [])
    assert ["site opt-out" in note for note in line["notes"]] == [True]
    assert rows(elsewhere.folder) == rows(assistant.folder) and elsewhere.settings == assistant.settings
    if os.name == "posix":
        assert {path.stat().st_mode & 0o077 for path in (archive, *elsewhere.folder.path.rglob("*"))} == {0}


def test_it_holds_what_is_committed_though_only_in_the_log_and_waits_for_no_writer(assistant, ana, archive, elsewhere):
    ana.history.here("Lab")
    before = diary(ana)
    with transaction(ana.db):
        ana.db.execute("DELETE FROM stays")
        assistant.backups.write(archive)
    elsewhere.backups.restore(archive)
    assert diary(elsewhere.person()) == before


def test_one_person_can_be_backed_up_or_restored_alone(assistant, ana, archive, elsewhere, tmp_path):
    add(assistant, "zork", "Zork Den")
    assistant.backups.write(archive, user="ana")
    assert not any(b"zork" in content.lower() for content in members(archive).values())
    with pytest.raises(AssistantError, match="nobody called 'zork'"):
        elsewhere.backups.restore(archive, user="zork")
    assistant.backups.write(archive, replace=True)
    assert elsewhere.backups.restore(archive, user="zork").people == ("zork",) and elsewhere.people() == ["zork"]


def test_no_token_secret_or_command_travels_in_either_direction(assistant, ana, archive, elsewhere):
    secret = allow_phone(assistant, ana.name).secret
    private = {"delivery.push": "ntfys://example.org/TOKEN", "delivery.command": "speak PASSWORD"}
    change_settings(assistant.folder.settings_file, private)
    assistant.backups.write(archive)
    packed = b"".join(members(archive).values())
    assert not [word for word in (secret, "TOKEN", "PASSWORD") if word.encode() in packed]

    assistant.backups.restore(archive, replace=True)
    assert load_settings(assistant.folder.settings_file).live.secret == secret
    facts = json.loads(members(archive)["backup.json"]) | {"settings": private | {"live.wifi": True}}
    repack(archive, {"backup.json": json.dumps(facts)})
    (note,) = elsewhere.backups.restore(archive).notes
    assert "set them again: delivery.push, delivery.command" in note and not elsewhere.folder.settings_file.exists()


def test_what_is_here_is_kept_unless_it_is_to_be_replaced(assistant, ana, archive):
    add(assistant, "ben")
    assistant.backups.write(archive)
    earlier = diary(ana)
    add(assistant, "ana")
    add(assistant, "cy")
    change_settings(assistant.folder.settings_file, {"clock": "12h"})
    later = rows(assistant.folder)
    with pytest.raises(AssistantError, match=r"each of its 2 people.*--replace"):
        assistant.backups.restore(archive)
    assert rows(assistant.folder) == later

    assistant.folder.erase_person("ben")
    restored = assistant.backups.restore(archive)
    assert (restored.people, restored.kept) == (("ben",), ("ana",)) and rows(assistant.folder) == later
    assert load_settings(assistant.folder.settings_file).clock == "12h"

    assert diary(ana) != earlier
    assistant.backups.restore(archive, replace=True)
    assert diary(ana) == earlier, "a connection that stayed open sees the restored rows"
    assert assistant.people() == ["ana", "ben", "cy"] and assistant.settings.clock == "auto"


@pytest.mark.parametrize("harm", ["header", "page", "cut short", "emptied", "newer"])
def test_a_file_in_any_state_can_be_replaced(assistant, ana, made, harm):
    before, file = diary(ana), assistant.folder.person_file("ana")
    if harm == "newer":
        ana.db["_sqlite_migrations"].insert({"migration_set": "history", "name": "m002"})
    ana.close()
    if harm in ("header", "page"):
        damage(file, 0 if harm == "header" else 5)
    elif harm != "newer":
        os.truncate(file, 30_000 if harm == "cut short" else 0)
    if harm != "emptied":
        harmed = file.read_bytes()
        with pytest.raises(AssistantError, match="--replace"):
            assistant.backups.restore(made)
        assert file.read_bytes() == harmed
    restored = assistant.backups.restore(made, replace=True)
    assert diary(assistant.person()) == before
    assert harm != "header" or "Repeat any `forget`" in restored.notes[0]


def test_the_log_of_a_deleted_file_is_not_applied_to_the_restored_one(assistant, ana, made):
    before = diary(ana)
    add(assistant, "ana")
    assistant.folder.person_file("ana").unlink()
    assistant.backups.restore(made)
    assert diary(assistant.person()) == before


def test_a_damaged_file_is_left_out_aloud_and_never_costs_a_good_backup(assistant, made, tmp_path, cli):
    add(assistant, "ben")
    damage(assistant.folder.person_file("ben"), 20)
    good = made.read_bytes()
    assert "was kept" in cli("backup", made, "--force", ok=False).stderr and made.read_bytes() == good
    assert "ben-" in cli("backup", tmp_path / "rest.zip", ok=False).stderr
    assert assistant.backups.check(tmp_path / "rest.zip").people == ("ana",)
    assert "No backup was made" in cli("backup", tmp_path / "ben.zip", "--user", "ben", ok=False).stderr
    assert not [*tmp_path.glob("ben.zip"), *tmp_path.glob(".wherenext-*")]


def test_a_backup_needs_something_to_hold_and_a_place_outside_the_data_folder(assistant, home, archive, cli):
    assert "nothing to back up" in cli("backup", archive, ok=False).stderr
    add(assistant, "ana")
    assert "inside the data folder" in cli("backup", home / "backup.zip", ok=False).stderr
    assert "folder that exists" in cli("backup", archive / "no" / "such.zip", ok=False).stderr


def test_a_file_that_is_mostly_free_space_is_not_taken_for_a_bomb(assistant, ana, archive, monkeypatch):
    ana.profile.set("large", "x" * 20_000_000)
    ana.profile.set("large", None)
    assistant.backups.write(archive)
    monkeypatch.setattr(archives, "_ALWAYS_FITS", 2**20)
    assert assistant.backups.check(archive).people == ("ana",)


class TestRefusals:
    @pytest.fixture
    def refused(self, assistant, made, tmp_path):
        add(assistant, "ana")
        before, files = rows(assistant.folder), {*tmp_path.rglob("*")}

        def check(message):
            for attempt in (assistant.backups.check, lambda path: assistant.backups.restore(path, replace=True)):
                with pytest.raises(AssistantError, match=message):
                    attempt(made)
            assert rows(assistant.folder) == before
            assert {path.suffix for path in {*tmp_path.rglob("*")} - files} <= {".lock"}

        return check

    @pytest.mark.parametrize("name", ["../outside.db", "people/../../outside.db", "/outside.db", "settings.toml"])
    def test_a_member_of_another_name(self, made, refused, name):
        repack(made, {name: b"x"})
        refused("which no backup does")

    @pytest.mark.parametrize(
        ("facts", "message"),
        [
            ({"version": 2}, "newer wherenext"),
            ({"format": "wherenext bundle"}, "not one that"),
            ({"people": ["ben"]}, "not the file of the person"),
            ({"people": ["ana", "ben"]}, "has no people/1.db"),
            ({"people": [["ana"]]}, "not one that"),
            ({"people": ["\ud800"]}, "not one that"),
            ({"made": 10**30}, "not one that"),
        ],
    )
    def test_an_altered_manifest(self, made, refused, facts, message):
        repack(made, {"backup.json": json.dumps(json.loads(members(made)["backup.json"]) | facts)})
        refused(message)

    @pytest.mark.parametrize(
        ("change", "message"),
        [
            ("INSERT INTO _sqlite_migrations VALUES (99, 'history', 'm002', '')", "newer wherenext"),
            ("CREATE TRIGGER t AFTER INSERT ON stays BEGIN DELETE FROM fixes; END", "is damaged"),
            ("DROP TABLE fixes", "not in the form"),
            (None, "is damaged"),
        ],
    )
    def test_an_altered_file(self, made, refused, tmp_path_factory, change, message):
        (file := tmp_path_factory.mktemp("altered") / "file.db").write_bytes(members(made)["people/0.db"])
        if change:
            with closing(sqlite3.connect(file, isolation_level=None)) as db:
                db.execute(change)
        else:
            damage(file, 20)
        repack(made, {"people/0.db": file.read_bytes()})
        refused(message)

    def test_one_that_is_cut_short_or_garbled(self, made, refused):
        whole, chance = made.read_bytes(), random.Random(0)
        with zipfile.ZipFile(made) as packed:
            end = packed.start_dir - 300
        for at in (0, *chance.sample(range(end), 6)):
            for damaged in (whole[:at], whole[:at] + chance.randbytes(100) + whole[at + 100 :]):
                made.write_bytes(damaged)
                refused("cannot be restored")

    def test_one_that_unpacks_to_too_much(self, made, refused, monkeypatch):
        monkeypatch.setattr(archives, "_ALWAYS_FITS", 2**20)
        repack(made, {"people/0.db": bytes(2**22)})
        refused("too large")
