"""`run --all`: each person is woken when they have to be and no oftener, and nobody's trouble is another's."""

import sqlite3
import threading
from collections import Counter
from contextlib import closing
from datetime import timedelta

import pytest

from assistant import OwnTargets, ServiceForAll, allow_wifi, examine, is_running, login_service
from assistant.service import shared_feeds
from assistant.service.delivery import senders
from assistant.service.ticker import Ticker
from tests.assistant.service.surroundings import NOON, Listener, configure, eventually, publish, write_calendar

TWO = NOON.replace(hour=14)
REVIEW = ("Review", TWO)


@pytest.fixture(autouse=True)
def quick(population, monkeypatch):
    """A write counts as settled at once, and calendars are read in this process."""
    configure(population, {"alerts.brief": False})
    monkeypatch.setattr("assistant.store.stamps.SETTLES_S", 0)
    monkeypatch.setattr(shared_feeds, "run_in_child", lambda job, work, progress, **options: work(progress=progress))


@pytest.fixture
def join(population, listener, tmp_path):
    def add(name, *events, feed=None, push=None):
        with population.person(name, create=True) as person:
            person.set_zone("UTC")
            person.calendars.add(feed or write_calendar(tmp_path / f"{name}.ics", *events))
            OwnTargets(person.db).replace([push or f"json://{listener.address}/{name}"])

    return add


@pytest.fixture
def service(population):
    heard, problems = [], {}
    made = ServiceForAll(population, heard.extend, tick_s=0.02, scan_s=0.02, on_problem=problems.__setitem__)
    made.heard, made.problems = heard, problems
    yield made
    made.stop()


@pytest.fixture
def woken(monkeypatch):
    names, speak = [], Ticker.speak
    monkeypatch.setattr(Ticker, "speak", lambda self, senders: names.append(self.person.name) or speak(self, senders))
    return names


def delivered(listener):
    return sorted((message["user"], message["title"]) for message in listener.received)


def test_a_day_gives_each_alert_once_on_time_to_its_owner_with_few_looks(join, service, clock, listener, woken):
    starts = {name: NOON + timedelta(minutes=37 * number + 20) for number, name in enumerate(["ana", "bo", "cy"])}
    for name, start in starts.items():
        join(name, (f"{name}'s", start))
    for _ in range(180):
        service.run_once()
        clock.advance(minutes=1)
    assert {alert.user: alert.at for alert in service.heard} == {
        name: start - timedelta(minutes=10) for name, start in starts.items()
    }
    assert delivered(listener) == [(name, f"{name}'s") for name in starts]
    assert listener.paths == [f"/{message['user']}" for message in listener.received]
    assert max(Counter(woken).values()) <= 12


@pytest.mark.parametrize("held_open", [False, True])
def test_a_write_by_another_program_wakes_that_person_alone(population, join, service, tmp_path, woken, held_open):
    join("ana", REVIEW), join("bo", REVIEW)
    service.tick()
    woken.clear()
    with population.person("ana") as ana:
        ana.calendars.add(write_calendar(tmp_path / "more.ics", ("Soon", NOON + timedelta(minutes=5))))
        alerts = service.tick() if held_open else []
    assert [alert.title for alert in alerts + service.tick()] == ["Soon"] and set(woken) == {"ana"}


def test_new_settings_a_clock_put_back_and_a_newcomer_are_noticed(population, join, service, clock):
    join("ana", REVIEW), join("bo", ("Early", NOON.replace(hour=9, minute=5)))
    assert service.tick() == []
    configure(population, {"alerts.reminder_minutes": 120})
    assert [alert.user for alert in service.tick()] == ["ana"]
    clock.set(9)
    assert [alert.user for alert in service.tick()] == ["bo"]
    join("cy", ("Late", NOON.replace(hour=10)))
    assert [alert.user for alert in service.tick()] == ["cy"]


def test_among_those_due_the_soonest_event_goes_first(join, service):
    for name, minutes in {"ana": 9, "bo": 2, "cy": 5}.items():
        join(name, ("Call", NOON + timedelta(minutes=minutes)))
    assert [alert.user for alert in service.tick()] == ["bo", "cy", "ana"]


def test_a_shared_feed_is_asked_once_and_wakes_nobody_until_it_changes(join, service, clock, listener, tmp_path, woken):
    for name in ("ana", "bo", "cy"):
        join(name, feed=publish(listener, tmp_path, "team", REVIEW))
    service.run_once()
    listener.asked.clear(), woken.clear()
    clock.advance(minutes=11)
    service.run_once()
    assert (listener.asked, woken) == (["/team"], [])
    publish(listener, tmp_path, "team", ("Review", clock() + timedelta(minutes=5)))
    assert len(service.run_once()) == 3 and listener.asked == ["/team"] * 2


def test_one_url_with_two_sign_ins_is_never_shared(population, join, listener, tmp_path):
    join("ana", feed=publish(listener, tmp_path, "team", REVIEW))
    [feed] = population.person("ana").calendars.feeds()
    assert len(shared_feeds.sources([("ana", feed), ("bo", feed)])) == 1
    assert len(shared_feeds.sources([(name, feed._replace(login="me")) for name in ("ana", "bo")])) == 2


def test_a_changed_file_is_read_and_a_feed_that_failed_recovers(join, service, clock, listener, tmp_path):
    join("ana", REVIEW), join("bo", feed=publish(listener, tmp_path, "bo", REVIEW))
    listener.feeds.clear()
    service.run_once()
    assert "404" in service.problems["bo: calendars"]
    soon = ("Moved", NOON + timedelta(minutes=5))
    write_calendar(tmp_path / "ana.ics", soon), publish(listener, tmp_path, "bo", soon)
    assert [alert.title for alert in service.run_once()] == ["Moved"] * 2
    assert service.problems == {"bo: calendars": None}


def test_the_problem_of_a_feed_ends_when_it_is_removed(population, join, service, listener, tmp_path):
    join("ana", feed=publish(listener, tmp_path, "ana", REVIEW))
    listener.feeds.clear()
    service.run_once()
    assert service.problems["ana: calendars"]
    population.person("ana").calendars.remove(1)
    service.tick()
    assert service.problems["ana: calendars"] is None


def test_a_damaged_a_locked_and_an_erased_file_hold_up_nobody(population, join, service, clock, listener):
    for name in ("ana", "bo", "cy", "di"):
        join(name, REVIEW)
    service.tick()
    population.folder.person_file("ana").write_bytes(b"junk" * 2000)
    population.folder.erase_person("bo")
    clock.set(13, 51)
    with closing(sqlite3.connect(population.folder.person_file("cy"))) as other:
        other.execute("BEGIN IMMEDIATE")
        assert [alert.user for alert in service.tick()] == ["di"]
    assert "--user ana" in service.problems["ana: service"] and "Another program" in service.problems["cy: service"]
    clock.advance(seconds=20)
    service.run_once()
    assert delivered(listener) == [("cy", "Review"), ("di", "Review")] and service.problems["cy: service"] is None
    assert not population.folder.person_file("bo").exists()


def test_a_failed_send_is_tried_again_while_they_sleep(join, service, clock, listener):
    join("ana", REVIEW), join("bo")
    listener.status = 500
    clock.set(13, 51)
    service.run_once(), service.tick()
    assert "status 500" in service.problems["ana: push to json"]
    listener.status = 200
    clock.advance(seconds=11)
    service.run_once()
    assert len(listener.received) == 2 and service.problems["ana: push to json"] is None


def test_targets_that_are_known_to_fail_cannot_take_every_sender(population, join, clock, listener, monkeypatch):
    monkeypatch.setattr(senders, "MOST_AT_ONCE", 1), monkeypatch.setattr(senders, "MOST_RETRIES_AT_ONCE", 1)
    with Listener() as down:
        threading.Thread(target=down.serve_forever, args=[0.01], daemon=True).start()
        join("ana", REVIEW, push=f"json://{down.address}?rto=80"), join("bo", ("Next", TWO + timedelta(minutes=1)))
        service, down.status = ServiceForAll(population, len), 500
        clock.set(13, 50)
        service.run_once()
        down.gate.clear()
        clock.set(13, 51)
        service.tick()
        eventually(lambda: len(down.received) == 2 and listener.received, patience_s=60)
        down.gate.set(), service.stop(), down.shutdown()


def test_started_it_serves_everyone_and_the_one_whose_laptop_this_is(population, join, service, clock, programs):
    join("ana", REVIEW), join("bo", REVIEW)
    allow_wifi(population, "bo", programs.add("mine", "0a:00:00:00:00:10"))
    service.start()
    eventually(lambda: is_running(population.folder, "ana"))
    clock.set(13, 51)
    eventually(lambda: len(service.heard) == 2)
    later = clock() + timedelta(minutes=1)  # a fix is known only after its own second
    eventually(lambda: population.person("bo").history.position(later))
    assert population.person("ana").history.position(later) is None
    service.stop()
    assert not any(is_running(population.folder, name) for name in (None, "ana", "bo"))


def test_doctor_names_each_person_s_trouble(population, join, service, clock, listener, tmp_path):
    join("ana", REVIEW), join("bo", feed=publish(listener, tmp_path, "TOKEN", REVIEW)), join("cy", REVIEW)
    assert [check for check in examine(population, None) if check.state == "failing"] == []
    listener.feeds.clear()
    listener.status = 403
    population.folder.person_file("cy").write_bytes(b"junk" * 2000)
    clock.set(13, 51)
    service.run_once()
    failing = [(check.part, check.details) for check in examine(population, None) if check.state == "failing"]
    assert [part for part, _ in failing] == ["files", "calendars", "delivery", "delivery"]
    assert failing[1][1].startswith("bo: ") and "TOKEN" not in str(failing)


def test_the_unit_runs_for_everyone(population):
    assert '"run" "--all" "--quiet"' in login_service(population.folder, None, "linux").text
