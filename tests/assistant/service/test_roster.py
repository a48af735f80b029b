import json
from datetime import UTC, datetime, timedelta

import pytest

from assistant import AssistantError, OwnTargets, import_roster
from tests.assistant.campus.wifi_logs.site import LIB, Site, visit
from tests.assistant.service.surroundings import NOON, configure, publish, write_calendar

REVIEW = ("Review", NOON)


@pytest.fixture
def roster(population, tmp_path):
    def take(*lines):
        (tmp_path / "roster.csv").write_text("\n".join(lines), encoding="utf-8")
        return import_roster(population, tmp_path / "roster.csv")

    return take


def given(population, name):
    with population.person(name) as person:
        return [feed.source.rpartition("/")[2] for feed in person.calendars.feeds()], OwnTargets(person.db).urls()


def test_from_a_roster_to_each_phone(cli, tmp_path, listener):
    soon = datetime.now(UTC) + timedelta(minutes=9)
    team, hook = publish(listener, tmp_path, "team", ("Stand-up", soon)), f"json://{listener.address}"
    write_calendar(tmp_path / "ana.ics", ("Dentist", soon))
    rows = ["user,calendar,push", f"ana,ana.ics,{hook}/ana", f"ana,{team},", f"bo,{team},{hook}/bo", f"cy,{team},"]
    (tmp_path / "roster.csv").write_text("\n".join(rows))
    cli("settings", "set", "alerts.brief", "off")
    result = cli("people", "import", tmp_path / "roster.csv")
    assert "People: 3, of whom 3 new, 3 with a calendar and 2 with a target." in result.stdout
    assert listener.asked == ["/team"] and cli("people").stdout.split() == ["ana", "bo", "cy"]
    alerts = [json.loads(line) for line in cli("run", "--all", "--once", "--json").stdout.splitlines()]
    said = [("ana", "Dentist"), ("ana", "Stand-up"), ("bo", "Stand-up"), ("cy", "Stand-up")]
    assert sorted((each["user"], each["title"]) for each in alerts if each["kind"] == "reminder") == said
    assert sorted({(each["user"], each["title"]) for each in listener.received}) == said[:3]
    assert cli("run", "--all", "--once", "--json").stdout == ""
    assert "not both" in cli("run", "--all", "--user", "ana", ok=False).stderr


def test_importing_it_again_changes_nothing(population, roster, listener, tmp_path):
    lines = ("user,calendar,push,zone", f"ana,{publish(listener, tmp_path, 'a', REVIEW)},ntfy://a.example/x,Asia/Tokyo")
    roster(*lines)
    with population.person("ana") as ana:
        before = ana.revision()
        assert [entry.created for entry in roster(*lines).people] == [False]
        assert (ana.revision(), str(ana.zone()), listener.asked) == (before, "Asia/Tokyo", ["/a"])


def test_a_correction_replaces_what_a_roster_gave_and_nothing_else(population, roster, tmp_path):
    for name in ("own", "wrong", "right", "talks"):
        write_calendar(tmp_path / name, REVIEW)
    population.person("ana", create=True).calendars.add(tmp_path / "own")
    roster("user,calendar,listings,push", "ana,wrong,talks,ntfy://a.example/old")
    roster("user,calendar,push", "ana,right,ntfy://a.example/new json://b.example")
    assert given(population, "ana") == (["own", "talks", "right"], ("ntfy://a.example/new", "json://b.example"))
    assert [status.public for status in population.person("ana").calendars.all()] == [False, True, False]
    assert "`off`" in roster("user,calendar,push", "ana,,").notes[0] and len(given(population, "ana")[1]) == 2
    roster("user,calendar,listings,push", "ana,off,OFF,off")
    assert given(population, "ana") == (["own"], ())


def test_a_line_is_not_blamed_for_a_calendar_that_was_added_by_hand(population, roster, tmp_path):
    for name in ("own", "given"):
        write_calendar(tmp_path / name, REVIEW)
    with population.person("ana", create=True) as ana:
        ana.calendars.add(tmp_path / "own")
        (tmp_path / "own").write_text("not a calendar")
        assert ana.calendars.refresh()[0].error
    (entry,) = roster("user,calendar", "ana,given").people
    assert (entry.calendars, entry.problems) == (2, [])
    assert "keeps trying" in roster("user,calendar", "ana,own").people[0].problems[0]


def test_two_people_share_no_target_but_a_webhook(population, roster):
    hook = "json://hook.example"
    report = roster("user,push", "ana,ntfy://a.example/ana", "bo,ntfy://a.example/ana", f"cy,{hook}", f"di,{hook}")
    assert [entry.targets for entry in report.people] == [0, 0, 1, 1]
    assert [entry.problems[0][:6] for entry in report.people[:2]] == ["Line 3", "Line 2"]


def test_a_webhook_as_its_server_spells_it_and_a_name_in_another_case_get_their_remedies(population, roster):
    assert "jsons://" in roster("user,push", "Ana,https://hook.example/ana").people[0].problems[0]
    with pytest.raises(AssistantError, match="Did you mean 'Ana'"):
        population.person("ana")


def test_each_fault_is_named_without_its_secret_and_stops_nobody_else(population, roster, listener, tmp_path):
    good, push = publish(listener, tmp_path, "good", REVIEW), "ntfy://a.example/TOKEN"
    population.person("torn", create=True).close()
    population.folder.person_file("torn").write_bytes(b"junk" * 2000)
    report = roster(
        "user,calendar,push,zone",
        f"down,http://{listener.address}/TOKEN,{push}",
        f"typo,{good},nosuchthing://TOKEN,Mars/Base",
        f"wide,{good},{push},UTC,TOKEN",
        f",{good},{push}",
        f"torn,{good},{push}3",
        "lost,absent.ics",
        f"fine,{good},{push}2",
    )
    outcome = [(entry.user, entry.calendars, entry.targets, len(entry.problems)) for entry in report.people]
    left_out = [(None, 0, 0, 1)] * 3
    assert outcome == [("down", 1, 1, 1), ("typo", 1, 0, 2), *left_out, ("lost", 0, 0, 1), ("fine", 1, 1, 0)]
    assert "TOKEN" not in str(report) and population.people() == ["down", "fine", "lost", "typo"]


def test_at_a_site_logins_become_ids_and_opt_outs_are_respected(population, roster, tmp_path):
    site = Site(population, tmp_path)
    site.read(visit("09:00", "10:00", LIB, "alex@campus.edu"))
    logs = population.site_logs
    logs.opt_out(["zork"])
    lines = ["login,push", "Alex@campus.edu,json://a.example", f"{logs.id_of('alex')},json://b.example"]
    report = roster(*lines, "newcomer,json://c.example", "zork@campus.edu,json://d.example")
    assert population.people() == sorted([logs.id_of("alex"), logs.id_of("newcomer")])
    assert given(population, logs.id_of("alex"))[1] == ("json://a.example", "json://b.example")
    assert "opted out" in report.people[-1].problems[0]
    assert not any(word in site.stored_bytes() for word in (b"alex", b"newcomer", b"zork", b"d.example"))


def test_retention_leaves_what_a_roster_gave(population, roster, tmp_path):
    Site(population, tmp_path).read(visit("09:00", "10:00", LIB))
    roster("user,push", "alex,json://a.example")
    assert population.site_logs.set_retention(1).records
    assert given(population, population.site_logs.id_of("alex")) == ([], ("json://a.example",))


def test_the_person_who_was_there_keeps_the_push_of_the_settings(population, roster):
    population.person("ana", create=True).close()
    configure(population, {"delivery.push": "ntfy://a.example/x"})
    assert [entry.targets for entry in roster("user", "bo").people] == [0]
    assert population.reopen().settings.delivery.user == "ana"


def test_a_target_copied_down_and_a_misspelt_column_are_pointed_out(roster):
    unused, shared = roster("user;Push URL;kalendr", "ana;json://a.example;", "bo;json://a.example;").notes
    assert "kalendr" in unused and shared.startswith("Lines 2 and 3")


@pytest.mark.parametrize(("lines", "cause"), [(["who,push", "ana,"], "no column called user"), (["user"], "nobody")])
def test_a_file_that_is_no_roster_is_refused(population, roster, lines, cause):
    with pytest.raises(AssistantError, match=cause):
        roster(*lines)
    assert population.people() == []


def test_a_name_in_another_case_is_the_same_person(population, roster):
    population.person("Sam", create=True).close()
    roster("user,push", "sam,json://a.example", "Kim,json://b.example", "KIM,json://c.example")
    assert population.people() == ["Kim", "Sam"]
    assert (given(population, "Sam")[1], len(given(population, "Kim")[1])) == (("json://a.example",), 2)


def test_a_roster_may_come_before_the_first_log(population, roster, tmp_path):
    write_calendar(tmp_path / "own", REVIEW)
    lines = ("user,calendar,push", "alex,own,json://a.example", "later,own,json://b.example")
    roster(*lines)
    (site := Site(population, tmp_path)).read(visit("09:00", "10:00", LIB, "alex"))
    roster(*lines)
    id = population.site_logs.id_of("alex")
    assert population.people() == ["later", id]
    assert given(population, id) == (["own"], ("json://a.example",)) and b"alex" not in site.stored_bytes()
    with population.person(id) as alex:
        assert alex.is_from_site and len(alex.history.stays()) == 1


@pytest.mark.parametrize("leaves", ["ana", "bo"])
def test_an_opt_out_takes_their_part_of_the_settings_and_no_one_elses(population, roster, leaves):
    roster("user", "ana", "bo")
    theirs = {"delivery.user": "ana", "delivery.push": "ntfy://a.example/TOKEN", "live.user": "ana", "live.phone": True}
    configure(population, theirs | {"live.secret": "TOKEN" * 5, "clock": "12h"})
    population.site_logs.opt_out([leaves])
    left = population.folder.settings_file.read_text()
    assert "12h" in left and [left.count("ana"), left.count("TOKEN")] == ([0, 0] if leaves == "ana" else [2, 6])


@pytest.mark.parametrize(("stored", "listed"), [("Bj\xf6rn", "Bjo\u0308rn"), ("Bjo\u0308rn", "Bj\xf6rn")])
def test_a_name_whose_accent_is_stored_another_way_is_the_same_person(population, roster, stored, listed):
    population.person(stored, create=True).close()
    roster("user,push", f"{listed},json://a.example")
    assert population.people() == [stored] and given(population, stored)[1] == ("json://a.example",)
