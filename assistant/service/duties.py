"""What the service does for a person between ticks. Each duty runs on a thread of the scheduler's."""

import time
from collections.abc import Callable
from concurrent.futures import CancelledError
from contextlib import suppress
from dataclasses import dataclass
from datetime import UTC, datetime
from functools import partial
from pathlib import Path

from assistant.errors import AssistantError
from assistant.person.person import Person
from assistant.person.population import Population
from assistant.processes import run_in_child
from assistant.progress import Progress
from assistant.service import health
from assistant.training.models import Models

CALENDARS_S = 30.0
CALENDARS_TIMEOUT_S = 600.0
SERVERS_S = 30.0
SERVERS_TIMEOUT_S = 1800.0  # a long past that is cut short goes on from where it was
GEOCODER_S = 120.0
NAMING_S = 12 * 3600.0
PERSONALISE_S = 600.0
PERSONALISE_RETRY_S = 6 * 3600.0


@dataclass(frozen=True)
class Duty:
    """`work` gets a progress that raises when the service stops. What it raises is the problem of `part`."""

    part: str
    every_s: float
    work: Callable[[Population, Person, Progress], object]
    first_after_s: float = 0
    # For whom `run --all` does it. This is asked whenever a person's file has changed, so it has to be cheap.
    concerns: Callable[[Person], bool] = lambda person: False

    def do(self, population: Population, user: str | None, progress: Progress) -> None:
        with (
            suppress(AssistantError),  # if the person cannot be opened or written to, the tick says so
            population.reopen() as own,
            own.person(user) as person,
            health.duty(person.folder, person.name, self.part) as ours,
        ):
            if ours:
                with health.Problems(person.db, person.clock).watch(self.part), suppress(CancelledError):
                    self.work(own, person, progress)


def _refresh_calendars(population: Population, person: Person, progress: Progress) -> None:
    """In a thread, parsing would take the tick's share of the interpreter, and its memory would stay with us."""
    if person.calendars.due():
        work = partial(_refresh_in_child, person.folder.path, person.name, person.clock().astimezone(UTC))
        run_in_child("Refreshing the calendars", work, progress, timeout_s=CALENDARS_TIMEOUT_S, niceness=5)
    check_calendars(person)


def _refresh_in_child(home: Path, user: str, now: datetime, progress: Progress) -> None:
    with Population(home, lambda: now) as population, population.person(user) as person:
        person.calendars.refresh()


def check_calendars(person: Person) -> None:
    if failing := [(status.name, status.error) for status in person.calendars.all() if status.error]:
        raise AssistantError(
            " ".join(error if error.startswith(name) else f"{name}: {error}" for name, error in failing)
        )


def _fetch_history(population: Population, person: Person, progress: Progress) -> None:
    if person.servers.due():
        work = partial(_fetch_in_child, person.folder.path, person.name, person.clock().astimezone(UTC))
        run_in_child("Fetching history", work, progress, timeout_s=SERVERS_TIMEOUT_S, niceness=5)
    if failing := [f"{status.kind}: {status.error}" for status in person.servers.all() if status.error]:
        raise AssistantError(" ".join(failing))


def _fetch_in_child(home: Path, user: str, now: datetime, progress: Progress) -> None:
    with Population(home, lambda: now) as population, population.person(user) as person:
        person.servers.refresh()


def _name_places(population: Population, person: Person, progress: Progress) -> None:
    """New stays can name a place after its events, even though no calendar has changed."""
    person.calendars.name_places()


def _has_unnamed_places(person: Person) -> bool:
    return any(not building.named for building, _ in person.places.directory())


def _learn_holidays(population: Population, person: Person, progress: Progress) -> None:
    person.calendars.days_off.learn_holidays(person.zone(), person.now().date(), person.routines.diary().stayed_away_on)


def _ask_geocoder(population: Population, person: Person, progress: Progress) -> None:
    if _has_a_geocoder(person):
        person.calendars.ask_geocoder(person.settings.maps, progress)


def _has_a_geocoder(person: Person) -> bool:
    with suppress(AssistantError):  # the tick says what is wrong with the settings
        return person.settings.maps.geocoder != "off"
    return False


class Personalising:
    """Refits the adapter in a child process of low priority, if enough new days have come."""

    def __init__(self) -> None:
        self._not_before = 0.0

    def do(self, population: Population, user: str | None, progress: Progress) -> None:
        if time.monotonic() >= self._not_before:
            Duty("personalise", PERSONALISE_S, self._fit).do(population, user, progress)

    def _fit(self, population: Population, person: Person, progress: Progress) -> None:
        if person.settings.service.personalise and person.adapters.due():
            self._not_before = time.monotonic() + PERSONALISE_RETRY_S
            Models(population).personalize([person.name], progress=progress, low_priority=True)


CALENDARS = Duty("calendars", CALENDARS_S, _refresh_calendars)  # `run --all` has shared_feeds.py instead
NAMING = Duty("naming", NAMING_S, _name_places, 2 * CALENDARS_S, _has_unnamed_places)
SERVERS = Duty("servers", SERVERS_S, _fetch_history, concerns=lambda person: bool(person.servers.all()))
GEOCODER = Duty("geocoder", GEOCODER_S, _ask_geocoder, CALENDARS_S / 2, _has_a_geocoder)
HOLIDAYS = Duty("holidays", NAMING_S, _learn_holidays, 3 * CALENDARS_S)
DUTIES = (SERVERS, NAMING, GEOCODER, HOLIDAYS)  # those that need nothing of the service but to be called
