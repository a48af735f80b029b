"""When to leave: slow days, long ways, and arriving early."""

import json
import random
from datetime import timedelta

import pytest

from assistant.alerts import departure
from assistant.alerts.margins import FLIGHT, TRAIN, margin_for
from assistant.calendars.event import Event
from tests.assistant.alerts.scene import MINUTE, all_day, at, event, said
from tests.assistant.alerts.worker import (
    FREE,
    HOME,
    HOME_DAY,
    LABELS,
    LINK,
    aloud,
    today,
)


def test_a_flight_that_is_shown_as_free_is_no_maybe(worker):
    flight = event("Flight to Oslo", "19:00", 400, "Airport", "GEO:43.63;-72.30", FREE)
    [leave] = (alert for alert in today(worker, flight) if alert.kind == "leave")
    assert leave.text.startswith("Leave by 16:") and leave.text.endswith("That gets you there 2 h early.")


def test_a_leave_says_when_it_sends_them_off_during_a_call(worker):
    events = event("Review", "18:00", 55, LINK), event("Opening", "19:00", 60, "Gallery")
    [leave] = (
        a for a in today(worker, *events, stays=[("Home", "17:00", "18:40")]) if a.kind == "leave" and not a.follows
    )
    assert "You would be on the way during Review (18:00–18:55)." in leave.text


def test_leave_times_allow_for_a_slow_day_in_that_direction_at_that_hour(newcomer):
    chance = random.Random(1)
    slow = [chance.randint(20, 40) for _ in range(15)]
    for day, minutes in enumerate(slow, -15):
        rush = [("Home", "00:00", "08:00"), ("Gym", f"08:{minutes}", "10:00")]
        newcomer.stays(*rush, ("Home", "10:12", "19:00"), ("Gym", "19:12", "20:00"), days=[day])
    home, gym = map(newcomer.person.places.find, ("Home", "Gym"))
    morning, evening = (newcomer.person.travel.between(home, gym, arriving=at(clock)) for clock in ("08:30", "19:15"))
    assert sum(minutes * MINUTE <= morning.allow for minutes in slow) >= 13 and morning.duration < morning.allow
    assert evening.allow == newcomer.person.travel.between(gym, home).allow == 12 * MINUTE


def test_a_far_event_with_coordinates_gets_a_leave_and_a_word_the_evening_before(worker):
    worker.configure(brief=True)
    wedding = event("Wedding", at("15:00", 1), 300, "The Barn", "GEO:41.3;-72.9")
    [evening] = (alert for alert in today(worker, wedding, stays=HOME_DAY) if alert.title == "Tomorrow")
    worker.stays(("Home", "00:00", "09:50"), days=[1])
    [leave] = (alert for alert in aloud(worker, 1) if alert.kind == "leave" and not alert.follows)
    assert at("09:00", 1) < leave.at < at("10:30", 1)
    assert evening.at == at("19:30") and evening.text.startswith(
        "Tomorrow: Wedding at 15:00 (The Barn), leave by about"
    )


@pytest.mark.parametrize(
    ("title", "location", "margin"),
    [
        ("Flight to Oslo", "", FLIGHT),
        ("Vuelo a Lima", "Barajas", FLIGHT),
        ("✈️ Rome", "", FLIGHT),
        ("LH 441", "Frankfurt (FRA)", FLIGHT),
        ("KL1234", "Aéroport de Lyon", FLIGHT),
        ("Train to Leeds", "King's Cross", TRAIN),
        ("ICE 577 Hamburg", "Hbf", TRAIN),
        ("CS 101", "Kemeny 105", None),
        ("Pick up Sam", "Boston Airport", None),
        ("Train the trainer", "Room 4", None),
        ("Flight simulator demo", "Lab", None),
        ("Vol. 2 reading group", "Library", None),
        ("Lot to do", "Library", None),
        ("Let a friend in", "Gym", None),
    ],
)
def test_flights_and_trains_are_told_from_other_events(title, location, margin):
    assert margin_for(Event("", "", title, at("12:00"), at("13:00"), location=location), {}) == (margin or timedelta())


def test_a_series_or_a_place_can_have_a_margin_of_its_own(worker, cli):
    today(worker, event("Opening", "19:00", 60, "Gallery"), stays=[("Home", "17:00", "18:00")])
    on_time = worker.alerts.next_departure(at("17:30")).leave_at
    cli("early", "gallery", 20)
    assert worker.alerts.next_departure(at("17:30")).leave_at == on_time - 20 * MINUTE
    worker.alerts.arrive_early("opening", 5)
    assert worker.alerts.next_departure(at("17:30")).leave_at == on_time - 5 * MINUTE
    assert [json.loads(line)["minutes"] for line in cli("early", "--json").stdout.splitlines()] == [20, 5]


@pytest.mark.parametrize(
    ("start", "told"), [("15:00", at("13:00")), ("08:30", at("07:00")), ("07:15", at("19:30", -1))]
)
def test_an_address_that_is_not_known_is_said_well_ahead_and_never_at_night(newcomer, start, told):
    newcomer.calendar(
        event("Dentist", start, 30, "12 Elm Street\\, Lebanon NH 03766"), event("Sync", "16:00", 30, "Room 3")
    )
    first, *rest = newcomer.alerts.replay(at("00:00", -1), at("23:00"))
    assert first.at == told and "(12 Elm Street). I do not know where that is" in first.text
    assert [(alert.title, alert.follows) for alert in rest] == [("Dentist", first.id), ("Sync", None)]


@pytest.mark.parametrize(
    ("now", "ending"), [("18:00", "15 min early."), ("18:38", "7 min early."), ("18:50", "known.")]
)
def test_a_late_leave_promises_no_margin_that_is_gone(newcomer, now, ending):
    newcomer.calendar(event("Train to York", "19:00", 60, "Station", "GEO:43.63;-72.30"))
    [leave] = (alert for alert in newcomer.run(now, "18:55") if alert.kind == "leave")
    assert leave.text.endswith(ending)


@pytest.mark.parametrize(("on_the_way", "origin"), [([], "Library"), ([("Home", "17:15", "17:35")], "Home")])
def test_a_forecast_that_fills_the_road_with_home_does_not_move_the_start(newcomer, monkeypatch, on_the_way, origin):
    newcomer.stays(("Library", "09:00", "17:00"), *on_the_way, ("Gym", "17:50", "19:00"), days=range(-6, 0))
    newcomer.stays(("Home", "20:00", "23:59"), days=range(-6, 0))
    newcomer.calendar(event("Spin", "17:50", 60, "Gym"))
    library, home = map(newcomer.person.places.find, ("Library", "Home"))
    monkeypatch.setattr(departure, "_expected", lambda s, event, before: home if before <= 45 * MINUTE else library)
    assert newcomer.alerts.next_departure(at("12:00")).origin.name == origin


def test_a_flight_from_an_unknown_airport_is_said_once_the_evening_before_and_then_in_time(newcomer):
    newcomer.configure(brief=True)
    newcomer.calendar(event("Flight to Oslo", "07:15", 130, "Baltimore BWI"))
    alerts = newcomer.alerts.replay(at("00:00", -1), at("07:20"))
    assert said(alerts) == [("19:30", "reminder"), ("05:05", "reminder")]


def test_an_appointment_at_a_new_address_is_in_the_forecast_and_comes_next(worker, cli):
    haircut = event("Haircut", "11:00", 60, "The Barber", "GEO:43.63;-72.30")
    worker.calendar(*LABELS, all_day(HOME, 0, 1, FREE), haircut)
    worker.stays(("Home", "00:00", "09:00"))
    when = "--at", "2026-10-06 09:00"
    slots = json.loads(cli("forecast", "--json", *when).stdout)["slots"]
    assert [slot["start"][11:16] for slot in slots if slot["building"] == "The Barber"][::3] == ["11:00", "11:45"]
    assert all(slot["p"] + slot["p_new"] + sum(each["p"] for each in slot["alternatives"]) < 1.001 for slot in slots)
    assert "\nThe Barber  90%" in cli("explain", "11:30", *when).stdout
    assert "Arriving around 10:55" in cli("next", *when).stdout


def test_a_place_with_no_name_is_not_called_by_its_code(newcomer):
    for day in (-21, -14, -7, 0):
        for start, minutes, lat in (
            ("06:00", 700, 43.70),
            ("18:00", 60 * bool(day), 43.72),
            ("19:30", 240 * bool(day), 43.70),
        ):
            for minute in range(0, minutes, 10):
                newcomer.fix(at(start, day) + minute * MINUTE, lat, -72.3)
    newcomer.calendar(event("Yoga", at("18:00", -21), 60, "", "RRULE:FREQ=WEEKLY"))
    [leave] = newcomer.alerts.replay(at("17:00"), at("18:00"))
    assert "for Yoga at 18:00. It" in leave.text and "Place" not in leave.text
