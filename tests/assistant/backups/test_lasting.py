"""A restore brings back what was lost, and not what was taken away on purpose."""

import shutil
from datetime import UTC, datetime, timedelta

import pytest

from assistant import AssistantError, import_roster, load_bundle, write_bundle
from assistant.backups.lasting import PersonFacts
from assistant.service.service import Service
from assistant.store.settings_file import change_settings
from tests.assistant.campus.wifi_logs.site import GYM, LIB, OTHER, ZONE, Site, visit
from tests.assistant.history.clinic import traces, week_with_a_clinic
from tests.assistant.history.town import HOME, diary, dwell, load, moment, stay
from tests.assistant.service.surroundings import write_calendar


def forget(person, what):
    if what == "place":
        person.places.forget(person.places.find("Clinic"))
    else:
        person.history.forget(*((moment(9.25, 2), moment(11.75, 2)) if what == "range" else ()))


@pytest.mark.parametrize("what", ["place", "range", "everything"])
def test_what_was_forgotten_since_stays_out_of_the_rows_and_the_bytes(assistant, person, archive, home, what):
    load(person, week_with_a_clinic())
    person.places.alias(person.places.find("Clinic"), "Eye clinic")
    person.db.execute("INSERT INTO adapters VALUES ('transformer', 'base', 0, 0, 0, 1, 1, ?, '')", [b"biopsy"])
    assistant.backups.write(archive)
    forget(person, what)
    left = diary(person)
    assert "forgotten since" in assistant.backups.restore(archive, replace=True).notes[0]
    assert diary(person) == left and traces(home) == []
    assert load(person, week_with_a_clinic()).added == 0


def test_a_listed_place_that_was_forgotten_does_not_return(assistant, person, archive, home):
    clinic = person.places.add("Clinic", 52.5432198, 13.3765432)
    person.alerts.remind("Collect the biopsy", "Clinic")
    assistant.backups.write(archive)
    person.places.forget(clinic)
    assistant.backups.restore(archive, replace=True)
    assert traces(home) == []


def test_tombstones_of_two_files_of_one_name_both_hold(assistant, archive):
    for forgotten in ("Clinic", "Court"):
        assistant.folder.erase_person("ana")
        with assistant.person("ana", create=True) as person:
            load(person, [stay("Clinic", 9, 10), stay("Court", 11, 12), stay("Lab", 13, 14)])
            person.places.forget(person.places.find(forgotten))
        if not archive.exists():
            assistant.backups.write(archive)
    assistant.backups.restore(archive, replace=True)
    person = assistant.person()
    assert load(person, [stay("Clinic", 9, 10, day=1), stay("Court", 11, 12, day=1)]).added == 0
    assert [row[2] for row in diary(person)] == ["Lab"]


def test_lifting_first_lets_a_backup_undo_a_mistake(assistant, person, archive):
    load(person, week_with_a_clinic())
    before = diary(person)
    assistant.backups.write(archive)
    forget(person, "place")
    person.history.allow_again()
    assistant.backups.restore(archive, replace=True)
    assert diary(person) == before


def test_forgetting_in_the_middle_of_a_restore_holds(assistant, person, archive, home, monkeypatch):
    load(person, week_with_a_clinic())
    assistant.backups.write(archive)
    apply, rounds = PersonFacts.apply, []

    def apply_while_they_forget(facts, staged):
        if not rounds:
            forget(person, "place")
        rounds.append(facts)
        return apply(facts, staged)

    monkeypatch.setattr(PersonFacts, "apply", apply_while_they_forget)
    assistant.backups.restore(archive, replace=True)
    assert len(rounds) == 2 and traces(home) == []


@pytest.mark.parametrize("paused_now", [True, False])
def test_recording_stays_paused_or_on_as_it_is_now(assistant, person, archive, paused_now):
    load(person, dwell(HOME, 1, 2))
    person.db.execute("INSERT INTO adapters VALUES ('transformer', 'base', 0, 0, 0, 1, 1, x'00', '')")
    first, then = (person.history.resume, person.history.pause)[:: 1 if paused_now else -1]
    first()
    assistant.backups.write(archive)
    assistant.clock.now += timedelta(hours=1)
    then()
    assistant.backups.restore(archive, replace=True)
    assert person.history.paused == paused_now and len(person.adapters.status()) == 1


def test_a_running_service_repeats_no_alert_and_misses_none(assistant, person, archive, tmp_path):
    change_settings(assistant.folder.settings_file, {"alerts.brief": False})
    start = assistant.clock.now.astimezone(UTC)
    events = [(title, start + timedelta(hours=n)) for n, title in enumerate(["Over", "Sent", "To come"], 1)]
    person.calendars.add(write_calendar(tmp_path / "work.ics", *events))
    heard = []
    service = Service(assistant, "ana", heard.extend, deliver=False)
    try:
        for minutes in (0, 51, 111, 112, 171):
            assistant.clock.now = start + timedelta(minutes=minutes)
            if minutes == 112:
                assistant.backups.restore(archive, replace=True)
            service.tick()
            if minutes == 0:
                assistant.backups.write(archive)
    finally:
        service.stop()
    assert [alert.title for alert in heard] == ["Over", "Sent", "To come"]


class TestSomeoneWithAName:
    @pytest.fixture(autouse=True)
    def ana_leaves(self, assistant, person, archive, tmp_path):
        load(person, week_with_a_clinic())
        assistant.backups.write(archive)
        write_bundle(assistant, "ana", tmp_path / "bundle")
        assistant.site_logs.opt_out(["Ana"])
        assistant.close()

    def test_nothing_is_restored_without_the_key_that_tells_who_opted_out(self, assistant, archive, tmp_path):
        (tmp_path / "keys" / "site.key").unlink()
        with pytest.raises(AssistantError, match="Restore that key"):
            assistant.backups.restore(archive)
        assert assistant.people() == []

    @pytest.mark.parametrize("way", ["roster", "bundle", "import"])
    def test_nothing_brings_them_back_after_the_sites_file_is_lost(self, assistant, tmp_path, way):
        assistant.folder.site_file.unlink()
        (file := tmp_path / "ana.csv").write_text("user,time,place\nana,2025-01-01T10:00+01:00,Hall\n")
        if way == "roster":
            assert "opted out" in import_roster(assistant, file).people[0].problems[0]
        else:
            with pytest.raises(AssistantError, match="opted out"):
                load_bundle(assistant, tmp_path / "bundle") if way == "bundle" else assistant.importer.import_files(
                    [file]
                )
        assert assistant.people() == []


class TestASite:
    @pytest.fixture
    def site(self, assistant, tmp_path, archive):
        site = Site(assistant, tmp_path)
        assistant.clock.now = datetime(2025, 3, 12, tzinfo=ZONE)
        lines = visit("09:00", "10:00", LIB) + visit("11:00", "12:00", GYM, "bo", OTHER)
        site.read([*lines, *visit("Mar 10 09:00", "Mar 10 10:00", GYM)])
        (note,) = assistant.backups.write(archive).notes
        assert "key is not in the backup" in note
        return site

    @pytest.mark.parametrize("how", [{}, {"replace": True}, {"user": "bo"}], ids=str)
    def test_whoever_has_opted_out_since_stays_out(self, assistant, site, archive, how):
        (bo,) = assistant.site_logs.opt_out(["bo"])
        restored = assistant.backups.restore(archive, **(how | {"user": bo.id} if "user" in how else how))
        assert any("opted out" in note for note in restored.notes)
        site.read(visit("Mar 11 11:00", "Mar 11 12:00", GYM, "bo", OTHER) + visit("Mar 11 13:00", "Mar 11 14:00", LIB))
        assert assistant.people() == [assistant.site_logs.id_of("alex")]

    @pytest.mark.parametrize("how", [{}, {"replace": True}, {"user": "bo"}], ids=str)
    def test_an_opt_out_outlasts_the_sites_file(self, assistant, site, archive, how):
        (bo,) = assistant.site_logs.opt_out(["bo"])
        assistant.close()
        assistant.folder.site_file.unlink()
        if "replace" in how:
            assistant.folder.site_file.write_bytes(b"junk" * 2000)
        assistant.backups.restore(archive, **(how | {"user": bo.id} if "user" in how else how))
        assert assistant.people() == [assistant.site_logs.id_of("alex")]
        assert list(assistant.site_logs.opt_outs()) == [bo.id]

    def test_the_backups_own_opt_outs_hold_where_the_sites_file_is_kept(self, assistant, site, archive, elsewhere):
        (bo,) = assistant.site_logs.opt_out(["bo"])
        assistant.backups.write(archive, replace=True)
        Site(elsewhere, site.folder).read(visit("Mar 11 11:00", "Mar 11 12:00", GYM, "bo", OTHER))
        assert not elsewhere.backups.restore(archive).site
        assert (elsewhere.people(), list(elsewhere.site_logs.opt_outs())) == (assistant.people(), [bo.id])

    def test_whoever_has_opted_in_since_stays_in(self, assistant, site, archive):
        assistant.site_logs.opt_out(["bo"])
        assistant.backups.write(archive, replace=True)
        assistant.site_logs.opt_in("bo")
        site.read(visit("Mar 11 11:00", "Mar 11 12:00", GYM, "bo", OTHER))
        assistant.backups.restore(archive, replace=True)
        assert (len(assistant.people()), assistant.site_logs.opt_outs()) == (2, {})

    def test_an_empty_folder_says_what_to_do_and_that_works(self, assistant, site, archive, elsewhere):
        assistant.site_logs.opt_out(["bo"])
        (note,) = elsewhere.backups.restore(archive).notes
        assert "opted out since 2025-03-12" in note and len(elsewhere.people()) == 2
        shutil.copy(assistant.folder.opt_outs_file, elsewhere.folder.path)
        elsewhere.backups.restore(archive, replace=True)
        assert elsewhere.people() == assistant.people()

    def test_opt_outs_can_be_repeated_before_the_restore(self, assistant, site, archive, elsewhere):
        elsewhere.site_logs.opt_out(["bo"])
        restored = elsewhere.backups.restore(archive)
        assert (restored.site, restored.people) == (True, (assistant.site_logs.id_of("alex"),))

    def test_what_has_expired_since_stays_out(self, assistant, site, archive):
        assistant.site_logs.set_retention(5)
        left = site.everyone()
        assistant.backups.restore(archive, replace=True)
        assert site.everyone() == left and site.day() == ["09:00-10:00 Gym"]
        assert assistant.site_logs.retention_days == 5

    def test_its_own_file_can_be_restored_alone(self, assistant, site, archive):
        site.read(visit("Mar 11 13:00", "Mar 11 14:00", LIB))
        later = site.everyone()
        assistant.close()
        assistant.folder.site_file.unlink()
        restored = assistant.backups.restore(archive)
        assert (restored.site, restored.people) == (True, ()) and site.everyone() == later
        assert assistant.site_logs.unmapped() == [] and assistant.site_logs.status().access_points == 2

    def test_ids_under_two_keys_are_not_mixed(self, site, archive, elsewhere, tmp_path, monkeypatch):
        monkeypatch.setenv("WHERENEXT_KEY_FILE", str(tmp_path / "other.key"))
        elsewhere.site_logs.opt_out(["bo"])
        with pytest.raises(AssistantError, match="another site key"):
            elsewhere.backups.restore(archive, replace=True)
        assert elsewhere.people() == []
