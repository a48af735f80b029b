"""Whose a login is, and whom an opt-out reaches."""

import json

import pytest

from assistant import AssistantError
from assistant.backups.bundle import load_bundle, write_bundle
from tests.assistant.campus.wifi_logs.site import GYM, LAB, LIB, OTHER, PHONE, comes, goes, visit

HEADER = "user,start,end,building"
STAY = "2025-03-03T09:00Z,2025-03-03T10:00Z,Lab"


def logins(*names, day="Mar  3"):
    devices = (f"02:00:00:00:{len(name):02x}:{sum(name.encode()) % 256:02x}" for name in names)
    visits = (
        visit(f"{day} 09:00", f"{day} 10:00", LIB, name, device) for name, device in zip(names, devices, strict=True)
    )
    return [line for lines in visits for line in lines]


@pytest.mark.parametrize(
    ("logs", "realm", "people"),
    [
        ([["x", "y", "x@other.edu"]], None, 3),
        ([["x", "x@other.edu", "y@other.edu"]], None, 3),
        ([["x", "y", "z"], ["x@other.edu"]], None, 4),
        ([["x", "y", "z"], ["x@other.edu", "y@other.edu", "z@other.edu"]], None, 6),
        ([["x@campus.edu", "y@campus.edu"], ["x"]], "campus.edu", 2),
        ([["x@campus.edu", "y@campus.edu", "z@campus.edu", "x@other.edu"]], "campus.edu", 4),
    ],
)
def test_a_realm_is_adopted_only_on_clear_evidence_and_reported(site, logs, realm, people):
    notes = [note for day, names in enumerate(logs, 3) for note in site.read(logins(*names, day=f"Mar  {day}")).notes]
    assert (site.assistant.site_logs.status().realm, len(site.assistant.people())) == (realm, people)
    assert any((f"taken to be {realm}" if realm else "commonest is other.edu") in note for note in notes)


def test_the_operator_sets_the_realm_and_nobody_loses_their_history(site, cli):
    site.read(logins("x", "y@campus.edu"))
    assert json.loads(cli("site", "realm", "@Campus.edu", "--json").stdout) == {"realm": "campus.edu"}
    site.read(logins("x@campus.edu", "y", day="Mar  4"))
    assert len(site.assistant.people()) == 2 and len(site.day("x")) == len(site.day("y")) == 2
    assert "not a realm" in cli("site", "realm", "x@campus.edu", ok=False).stderr


def test_a_visitor_who_opted_out_under_the_wrong_realm_stays_out(site, cli):
    site.read(logins("x@other.edu", "y@other.edu"))
    cli("site", "opt-out", "x@other.edu")
    cli("site", "realm", "none")
    report = site.read(logins("x@other.edu", "y@other.edu", day="Mar  4"))
    assert len(report.people) == 1 and not [note for note in report.notes if "realm" in note]


@pytest.mark.parametrize(("realm", "days"), [("campus.edu", 0), ("none", 2)])
def test_an_address_on_a_site_of_bare_logins_stops_the_recording_until_the_realm_is_known(site, cli, realm, days):
    site.read(logins("alex", "sam"))
    result = cli("site", "opt-out", "alex@campus.edu", ok=False)
    assert "has opted out" not in result.output and "but alex is, and was not erased" in result.stderr
    assert "nothing more is recorded" in result.stderr
    assert any("an address with their login" in note for note in site.read(logins("alex", day="Mar  4")).notes)
    assert len(site.day()) == 1
    cli("site", "realm", realm)
    site.read(logins("alex", "sam", day="Mar  5"))
    assert len(site.day()) == days if days else not site.assistant.site_logs.look_up("alex").stored


def test_once_the_realm_is_settled_an_address_of_another_is_not_said_to_stop_anything(site, cli):
    site.read(logins("alex", "sam"))
    cli("site", "realm", "none")
    said = cli("site", "opt-out", "alex@campus.edu", ok=False).stderr
    assert "was not erased" in said and "nothing more is recorded" not in said


def test_a_visitors_opt_out_leaves_the_local_alone(site, cli):
    site.read(logins("x", "y", "x@other.edu"))
    assert "erased" in cli("site", "opt-out", "x@other.edu").stdout
    site.read(logins("x", "x@other.edu", day="Mar  4"))
    assert len(site.day("x")) == len(site.assistant.people()) == 2


def test_a_name_that_matches_nobody_is_named_and_does_not_pass_for_an_erasure(site, cli):
    site.read(logins("alex", "sam"))
    result = cli("site", "opt-out", "alxe", "sam")
    assert result.stdout.count("has opted out") == 1 and "alxe matches nobody" in result.stderr
    assert json.loads(cli("site", "opt-out", "alxe", "--json").stdout)["matched"] is False


def test_a_bare_name_does_not_pass_for_the_address_that_someone_is_stored_under(assistant, cli):
    assistant.person("Sam@campus.edu", create=True).close()
    assert "site opt-out Sam@campus.edu" in cli("site", "opt-out", "sam", ok=False).stderr
    assert assistant.people() == ["Sam@campus.edu"]


@pytest.mark.parametrize(
    ("stored", "typed"),
    [("alex", "alex"), ("Alex Ødegård", "alex ødegård"), ("guest", "guest"), (PHONE, PHONE.upper())],
)
def test_an_opt_out_reaches_someone_from_a_csv_whichever_way_they_come_back(site, cli, tmp_path, stored, typed):
    assistant, stays = site.assistant, site.write([HEADER, f"{stored},{STAY}", f"sam,{STAY}"])
    site.load(stays)
    write_bundle(assistant, stored, tmp_path / "bundle")
    assert "Their data is erased" in cli("site", "opt-out", typed).stdout
    assert site.load(stays).reasons == {"of someone who has opted out": 1}
    for way_back in (
        lambda: load_bundle(assistant, tmp_path / "bundle"),
        lambda: load_bundle(assistant, tmp_path / "bundle", "another"),
        lambda: assistant.person(stored, create=True),
        lambda: assistant.site_logs.person_for(stored),
        lambda: site.load(stays, user=stored),
    ):
        with pytest.raises(AssistantError, match="has opted out"):
            way_back()
    assert assistant.people() == ["sam"]
    cli("site", "opt-in", typed)
    assert site.load(stays).added == 1


def site_file_knows(site, name):
    """The places and times that the site's file holds of a person's devices."""
    db, id = site.assistant.site_db, site.assistant.site_logs.id_of(name)
    theirs = "IN (SELECT device FROM device_owners WHERE person = ?)"
    edges = [
        edge
        for (each,) in db.execute(f"SELECT edges FROM devices WHERE id {theirs}", [id])
        for edge in json.loads(each)
    ]
    (size,) = db.execute(f"SELECT total(length(events)) FROM recent_events WHERE device {theirs}", [id]).fetchone()
    return [edge[3] for edge in edges], size // 24


@pytest.mark.parametrize(
    ("words", "left"),
    [
        (["--everything"], ([], 0)),
        (["Gym"], ([LAB], 2)),
        (["--from", "2025-03-03T10:30", "--to", "2025-03-03T13:00"], ([LAB], 2)),
    ],
)
def test_forgetting_clears_what_the_sites_file_keeps_of_their_devices(site, cli, tmp_path, words, left):
    log = [
        *visit("09:00", "10:00", LAB),
        comes("11:00", GYM),
        goes("12:00", GYM),
        *visit("09:00", "12:00", GYM, "sam", OTHER),
    ]
    site.read(log)
    assert site_file_knows(site, "alex") == ([LAB, GYM], 4)
    site.assistant.backups.write(tmp_path / "backup")
    cli("forget", *words, "--user", site.assistant.site_logs.id_of("alex"), "--yes")
    assert site_file_knows(site, "alex") == left and site_file_knows(site, "sam") == ([GYM, GYM], 2)
    site.read(log)
    assert site_file_knows(site, "alex")[0] == left[0]
    site.assistant.backups.restore(tmp_path / "backup", replace=True)
    assert site_file_knows(site, "alex")[0] == left[0]


def test_an_opt_out_clears_their_recent_events_and_keeps_no_new_ones(site):
    site.read(logins("alex", "sam"))
    site.assistant.site_logs.opt_out(["alex"])
    site.read(logins("alex", "sam", day="Mar  4"))
    assert site_file_knows(site, "alex") == ([], 0)
