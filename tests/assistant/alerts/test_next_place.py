"""The next place for a status line, which is stored because each run of it is a new process."""

import sqlite3
from contextlib import closing

import pytest

from assistant.forecasts.forecaster import Forecaster
from tests.assistant.alerts.scene import at


@pytest.fixture
def asked(monkeypatch):
    times, real = [], Forecaster.next_visit
    monkeypatch.setattr(Forecaster, "next_visit", lambda self, when: times.append(when) or real(self, when))
    return times


def next_place(scene, now):
    scene.now = now
    scene.restart()
    return scene.person.alerts.next_place()


def test_it_is_forecast_once_in_a_quarter_of_an_hour_and_follows_a_new_name(regular, asked):
    first = next_place(regular, at("06:00"))
    regular.person.places.rename(first.building, "Elsewhere")
    later = next_place(regular, at("06:14"))
    assert later == first and later.building.name == "Elsewhere" and first.arrives > at("06:14")
    next_place(regular, at("06:15"))
    assert asked == [at("06:00"), at("06:15")]


def test_it_is_forecast_again_once_they_have_moved(regular, asked):
    next_place(regular, at("06:00"))
    regular.now = at("06:05")
    regular.person.history.here("Gallery")
    next_place(regular, at("06:06"))
    assert len(asked) == 2


def test_a_forgotten_place_is_not_named(regular):
    first = next_place(regular, at("06:00"))
    regular.person.places.forget(first.building)
    later = next_place(regular, at("06:01"))
    assert later is None or later.building != first.building


def test_it_does_not_wait_for_a_writer_and_a_given_time_stores_nothing(regular):
    regular.now = at("06:00")
    expected = regular.person.alerts.next_place(at("06:00"))
    assert regular.person.profile.get("next place") is None
    with closing(sqlite3.connect(regular.person.folder.person_file(regular.person.name))) as writer:
        writer.execute("BEGIN IMMEDIATE")
        assert regular.person.alerts.next_place() == expected
    assert regular.person.profile.get("next place") is None
