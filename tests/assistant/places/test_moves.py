"""Home and Work follow the person, whoever gave the name."""

import pytest

from tests.assistant.history.town import HOME, WORK, dwell, load, moment, north_of, stay

NEW = north_of(HOME, 5000)
MOVED = 10  # the day


def nights(place, days):
    return [stay(None, 19, 31, day, lat=place[0], lon=place[1]) for day in days]


def homes(person):
    return sorted((place.building.name, place.building.lat) for place in person.places.all())


@pytest.fixture(params=["renamed", "checked in", "both"])
def settled(request, assistant, person):
    load(person, nights(HOME, range(MOVED)))
    assistant.clock.now = moment(8, MOVED)
    if request.param != "checked in":
        person.places.rename(person.places.find("Home"), "Home")
    if request.param != "renamed":
        person.history.here("Home")
    assistant.clock.now = moment(12, 90)
    return person


def test_a_home_that_they_named_follows_a_move(settled):
    load(settled, nights(NEW, range(MOVED, MOVED + 30)))
    assert settled.history.here("home").building == settled.places.find("Home")
    assert homes(settled) == [("Former home", HOME[0]), ("Home", pytest.approx(NEW[0]))]
    assert [building.name for building, names in settled.places.directory() if "Home" in names] == []


def test_but_not_a_holiday_of_three_weeks(settled):
    load(settled, nights(NEW, range(MOVED, MOVED + 22)))
    assert settled.places.find("Home").lat == HOME[0]


def test_it_comes_back_with_them(settled):
    load(settled, nights(NEW, range(MOVED, MOVED + 40)))
    load(settled, nights(HOME, [MOVED + 40]))
    assert settled.places.find("Home").lat == HOME[0]


def test_a_second_home_with_a_name_of_its_own_does_not_take_it(settled):
    load(settled, nights(NEW, [MOVED]))
    settled.places.rename(settled.history.stays()[-1].building, "Cabin")
    load(settled, nights(NEW, range(MOVED + 1, MOVED + 40)))
    assert [name for name, _ in homes(settled)] == ["Cabin", "Home"]


def test_work_follows_a_new_job(assistant, person):
    assistant.clock.now = moment(12, 90)
    load(person, [stay(None, 9, 17, day, lat=WORK[0], lon=WORK[1]) for day in range(5)])
    person.places.rename(person.places.find("Work"), "Work")
    load(person, [stay(None, 9, 17, day, lat=NEW[0], lon=NEW[1]) for day in range(7, 56) if day % 7 < 5])
    assert (person.places.find("Former work").lat, person.places.find("Work").lat) == pytest.approx((WORK[0], NEW[0]))


def as_home_assistant(place, day):
    """A zone's state has its name alone, and the phone's fixes there have the name too."""
    return [stay("Home", 19, 31, day, device="ana"), *dwell(place, 19, 19.2, day, building="Home", device="ana")]


@pytest.mark.parametrize("batches", [[range(45)], [range(20), range(20, 45)], [range(20, 45), range(20)]])
def test_a_zone_called_home_moves_on_the_first_night(assistant, person, batches):
    assistant.clock.now = moment(12, 90)
    for days in batches:
        load(person, [record for day in days for record in as_home_assistant(HOME if day < MOVED else NEW, day)])
    at_night = [person.history.position(moment(26, day)).building.lat for day in (MOVED - 1, MOVED, 44)]
    assert at_night == pytest.approx([HOME[0], NEW[0], NEW[0]])
    assert homes(person) == [("Former home", HOME[0]), ("Home", pytest.approx(NEW[0]))]


@pytest.mark.parametrize(
    ("computer", "day", "zone"),
    [("Europe/Berlin", 3, "Asia/Tokyo"), ("Europe/Berlin", 5, "Europe/Berlin"), ("UTC", 5, "Asia/Tokyo")],
)
def test_clocks_come_home_from_a_trip_that_ends_the_history(assistant, person, monkeypatch, computer, day, zone):
    monkeypatch.setenv("TZ", computer)
    assistant.clock.now = moment(12, day)
    load(person, [*nights(HOME, [0]), stay("Hotel", 12, 20, 2, lat=35.68, lon=139.76)._replace(offset=9 * 3600)])
    assert str(person.zone()) == str(person.zone(moment(12, day))) == zone


@pytest.mark.parametrize("device", ["ana", ""], ids=["sensed", "stated"])
def test_forgetting_a_former_home_keeps_the_nights_in_the_new_one(assistant, person, device):
    assistant.clock.now = moment(12, 90)
    records = [
        record._replace(device=device)
        for day in range(45)
        for record in as_home_assistant(HOME if day < MOVED else NEW, day)
    ]
    load(person, records)
    kept = [(each.start, each.end) for each in person.history.stays() if each.building.name == "Home"]
    person.places.forget(person.places.find("Former home"))
    for _ in ("as it is", "imported again"):
        assert [(each.start, each.end) for each in person.history.stays()] == kept and len(kept) > 30
        assert homes(person) == [("Home", pytest.approx(NEW[0]))]
        load(person, records)
    assert person.history.here("Home").building.lat == pytest.approx(NEW[0])
