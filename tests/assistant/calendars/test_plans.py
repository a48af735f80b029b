"""The plans that the networks read are kept through a phone's fixes, and are never out of date."""

import random
from contextlib import suppress

import pytest

from assistant import Assistant, AssistantError
from assistant.records import Fix
from tests.assistant.calendars.builders import event, local, stay, visit

HERE, THERE = {"lat": 43.7000, "lon": -72.2900}, {"lat": 43.7050, "lon": -72.2850}
PERIOD = local("2026-10-01"), local("2026-11-20")


def plans(person):
    found = person.calendars.plans(*PERIOD)
    return [column.tolist() for column in (found.start, found.building, found.type)]


def daily(location, hour):
    return event(location, f"20261025T{hour}0000", "RRULE:FREQ=DAILY;COUNT=20", location=location)


@pytest.mark.parametrize("seed", range(3))
def test_they_are_those_of_a_newly_opened_file_whatever_another_program_does(person, follow, home, clock, seed):
    chance, seen = random.Random(seed), set()
    visit(person, stay("2026-10-20T09:00", 60, "Annex", **THERE))
    follow(daily("Kepler 1", 14), daily("The Studio", 17))
    with Assistant(home, clock) as elsewhere, elsewhere.person("ana") as ana:

        def stay_on(place, minutes):
            for _ in range(minutes // 20):
                clock.advance(minutes=20)
                ana.history.record([Fix(int(clock().timestamp()) - 1, None, place["lat"], place["lon"], 10)], "phone")

        annex = ana.places.find("Annex")
        changes = [
            lambda: ana.places.rename(annex, chance.choice(["Kepler", "Annex"])),
            lambda: ana.places.set_type(annex, chance.choice(["office", "food"])),
            lambda: ana.calendars.link("The Studio", annex),
            lambda: ana.calendars.unlink("The Studio"),
            lambda: follow(daily("Kepler 1", chance.choice([14, 15])), daily("The Studio", 17)),
            lambda: clock.advance(hours=chance.choice([1, 21])),
            *[lambda: stay_on(chance.choice([HERE, THERE]), chance.choice([20, 80]))] * 4,
        ]
        for _ in range(40):
            with suppress(AssistantError):  # the name is taken, or the link is not there
                chance.choice(changes)()
            with Assistant(home, clock) as assistant, assistant.person("ana") as fresh:
                assert plans(person) == plans(fresh)
            seen.add(str(plans(person)))
    assert len(seen) > 3


def test_a_visit_teaches_where_an_event_is_only_once_it_is_over(person, follow, clock):
    visit(person, *(stay(f"2026-{day}T13:55", 70, "Physics") for day in ("10-31", "11-01", "11-02")))
    follow(daily("Kepler 1", 14))  # a place with another name needs three visits
    clock.now = local("2026-11-02T15:05")
    assert plans(person)[0] == []
    clock.advance(hours=1)
    assert len(plans(person)[0]) == 20
