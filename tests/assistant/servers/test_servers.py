"""What holds for every kind of server."""

import logging
import shlex
import shutil
import zipfile

import pytest

from assistant import AssistantError, examine, write_bundle
from assistant.servers import servers
from assistant.times import instant
from tests.assistant.servers.days import OFFICE, at, follow, live, office_days, stored
from tests.assistant.servers.stand_ins import SECRET, Dawarich

PAST = [28, 29, 30, 31, 1, 2, 3, 4, 5]


@pytest.fixture(autouse=True)
def past(server):
    live(server, at(-3), at(6, 12, 1))


def test_the_past_comes_in_pages_and_a_repeat_changes_nothing(person, server, clock):
    status = follow(person, server)
    assert (status.error, status.skipped, office_days(person)) == (None, {}, PAST)
    assert len([path for path in server.asked if "start_at" in path or "from=" in path or "changes" in path]) > 1
    position = person.history.position()
    assert (position.building.name, position.fresh) == ("Office", True)
    assert position.building.lat == pytest.approx(OFFICE[0], abs=1e-4)
    before = stored(person)
    for again in (lambda: [follow(person, server)], lambda: person.servers.refresh(everything=True)):
        assert ([each.added for each in again()], stored(person)) == ([0], before)


def test_little_by_little_and_after_sleep_it_stores_what_one_fetch_would(population, person, server, clock):
    follow(person, server)
    assert not person.servers.due()
    live(server, at(6, 12, 10), at(9, 18))
    for minutes in (2, 2, 2, 7, 61, 3 * 24 * 60 + 240):
        clock.advance(minutes=minutes)
        server.asked.clear()
        assert person.servers.due() and person.servers.refresh()[0].error is None
        assert len(server.asked) <= 5
    with population.person("twin", create=True) as twin:
        follow(twin, server)
        assert stored(twin)[:2] == stored(person)[:2] and office_days(person) == office_days(twin) == [
            *PAST,
            6,
            7,
            8,
            9,
        ]


def test_an_outage_keeps_what_came_and_the_next_fetch_goes_on(population, person, server, clock):
    server.fail_after({"home-assistant": 4, "dawarich": 2, "owntracks": 8}[server.kind])  # past the first page
    status = follow(person, server)
    assert (status.error, status.refreshed) == ("127.0.0.1 answered with an error (HTTP 503).", None)
    assert status.added and len(office_days(person)) < len(PAST)
    assert [check.state for check in examine(population, "ana") if check.part == "servers"] == ["failing"]
    server.before = lambda: None
    clock.advance(minutes=2)
    assert (person.servers.refresh()[0].error, office_days(person)) == (None, PAST)
    assert [check.state for check in examine(population, "ana") if check.part == "servers"] == ["ok"]


@pytest.mark.parametrize(
    ("answer", "cause", "wait_minutes"),
    [
        ((401, {}, b""), "refused the sign-in", 360),
        ((429, {"Retry-After": "1200"}, b""), "too many requests", 20),
        ((200, {}, b"<html>Accept the terms"), "does not answer as", 2),
    ],
)
def test_a_refusal_is_named_and_not_hammered(person, server, clock, answer, cause, wait_minutes):
    follow(person, server, since=instant(at(6)))
    server.before = lambda: answer
    assert cause in person.servers.refresh(force=True)[0].error
    for minutes, due in ((wait_minutes - 1, False), (1, True)):
        clock.advance(minutes=minutes)
        assert person.servers.due() == due


def test_a_pause_and_what_was_forgotten_stay_out(person, server, clock):
    follow(person, server)
    person.history.forget(instant(at(3)), instant(at(4)))
    person.history.pause()
    live(server, at(6, 12, 10), at(8, 23))
    server.asked.clear()
    clock.now = instant(at(8))
    assert not person.servers.due() and person.servers.refresh(force=True) and server.asked == []
    person.history.resume()
    clock.now = instant(at(8, 23))
    person.servers.refresh(everything=True)
    assert office_days(person) == [28, 29, 30, 31, 1, 2, 4, 5, 8]
    assert person.history.stays(instant(at(6, 12, 4)), instant(at(7, 23, 59))) == []
    person.places.forget(person.places.find("Office"))
    assert person.servers.refresh(everything=True)[0].added == 0
    assert [place.building.name for place in person.places.all()] == ["Home"]


def test_a_pause_during_a_fetch_loses_nothing_from_before_it(person, server, clock, monkeypatch):
    monkeypatch.setattr(servers, "BATCH", 1)
    follow(person, server, progress=lambda *state: person.history.span() and person.history.pause())
    assert len(office_days(person)) < len(PAST)
    person.history.resume()
    person.servers.refresh()
    assert office_days(person) == PAST


def test_since_leaves_out_what_is_older_until_an_earlier_one_is_given(person, server):
    follow(person, server, since=instant(at(4)))
    person.servers.refresh(everything=True)
    assert office_days(person) == [4, 5]
    follow(person, server, since=instant(at(2)))
    assert office_days(person) == [2, 3, 4, 5]


def test_the_secret_follows_no_redirect_to_another_server(person, server):
    with Dawarich() as other:
        server.before = lambda: (302, {"Location": other.url}, b"")
        with pytest.raises(AssistantError, match="the secret was not sent there"):
            follow(person, server)
        assert other.asked == [] and person.servers.all() == []


def test_the_secret_is_never_shown_or_packed_and_a_restore_asks_for_it(
    cli, population, server, home, tmp_path, caplog, monkeypatch
):
    caplog.set_level(logging.DEBUG)
    monkeypatch.setattr("tui.commands.options.Assistant", population.reopen)
    add = ["server", "add", server.kind, server.url, *(["--login", server.login] if server.login else [])]
    assert "refused the sign-in" in cli(*add, input="wrong\n", ok=False).stderr and population.people() == []
    said = [cli(*add, "--since", "2026-11-05", input=f"{SECRET}\n"), cli("server", "list", "--json")]
    said += [cli("server", "list"), cli("server", "refresh"), cli("backup", tmp_path / "backup")]
    assert SECRET not in "".join(result.output for result in said) + caplog.text + "".join(server.asked)
    write_bundle(population, None, tmp_path / "bundle")
    for name, private in (("backup", [SECRET]), ("bundle", [SECRET, "127.0.0.1"])):
        with zipfile.ZipFile(tmp_path / name) as packed:
            assert not [
                text for text in private for member in packed.namelist() if text.encode() in packed.read(member)
            ]

    assert "give it again" not in cli("restore", tmp_path / "backup", "--replace").output
    population.close()
    shutil.rmtree(home)
    command = cli("restore", tmp_path / "backup").output.partition("give it again: wherenext ")[2].splitlines()[0]
    assert command in cli("doctor", ok=False).output and "needs" in cli("server", "refresh", ok=False).stderr
    assert "Added 0 records" in cli(*shlex.split(command), input=SECRET).stdout

    undo = cli("server", "remove", 1).stdout.split("`")[1].split()[1:]
    assert not [file for file in home.rglob("*") if file.is_file() and SECRET.encode() in file.read_bytes()]
    cli(*undo)
    with population.person() as person:
        assert person.history.span() is None


def test_failing_for_a_day_brings_one_alert(person, server, clock):
    follow(person, server)
    server.fail_after(0)
    said = []
    for hours in (1, 12, 14, 1, 24, 24):
        clock.advance(hours=hours)
        person.servers.refresh()
        said.append([alert.text for alert in person.alerts.tick() if alert.kind == "server"])
    text = f"{server.kind} at 127.0.0.1 has been failing for a day: 127.0.0.1 answered with an error (HTTP 503). "
    assert said == [[], [], [text + "It has not told where you are since Fri 6 Nov."], [], [], []]
    server.fail_after(10**6)
    clock.advance(hours=1)
    assert (person.servers.refresh()[0].error, person.servers.lapses()) == (None, [])
