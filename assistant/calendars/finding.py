"""Where a location is by the map, or by what a geocoder has answered."""

from __future__ import annotations

import re
from collections.abc import Callable
from functools import cached_property
from typing import NamedTuple

from assistant.calendars.event import Details, LinkedBy
from assistant.calendars.location import read_spot
from assistant.maps.answers import Answers
from assistant.maps.found import MapPlace, Meaning, Point, choose

LONGEST_QUESTION = 200


class Finding(NamedTuple):
    place: MapPlace
    by: LinkedBy


class Finder:
    """Make one for each question. `own_places` is asked only when a location leaves its town open."""

    def __init__(self, answers: Answers, own_places: Callable[[], list[Point]]) -> None:
        self._answers, self._read_own_places = answers, own_places

    def find(self, details: Details) -> Finding | None:
        if not details.place or details.lat is not None or details.booked:
            return None
        meanings = self._answers.from_maps(details.place, self._maps) if self._maps else []
        if not may_be_a_venue(details):
            meanings = [meaning for meaning in meanings if meaning.place.precision == "address"]
        mapped = self._choose(meanings)
        if not (mapped and mapped.is_exact) and (
            online := self._choose(self._answers.from_geocoder(question_for(details.place)))
        ):
            return Finding(online, "geocoder")
        return Finding(mapped, "map") if mapped else None

    def grounds(self) -> object:
        return self._maps, self._answers.last_geocoded()

    def _choose(self, meanings: list[Meaning]) -> MapPlace | None:
        is_stated = all(meaning.says_where for meaning in meanings)
        return (is_stated and choose(meanings, ())) or (choose(meanings, self._own_places) if meanings else None)

    @cached_property
    def _maps(self) -> str:
        return self._answers.maps.revision()

    @cached_property
    def _own_places(self) -> list[Point]:
        return self._read_own_places()


def may_be_a_venue(details: Details) -> bool:
    """Beside a link to a call, a bare name is a meeting room, whatever else in town is called so."""
    spot = read_spot(details.place, details.booked)
    return spot.addressed or not (spot.room_only or spot.bookable or (details.online and not spot.beyond))


def is_worth_asking(details: Details) -> bool:
    """One word, such as "Dentist" or "Mum's", tells a server something and finds nothing."""
    is_long = len(re.findall(r"[\w'’]+", details.place)) > 1 or read_spot(details.place).addressed
    return is_long and may_be_a_venue(details) and not details.booked and len(details.place) <= LONGEST_QUESTION


def question_for(place: str) -> str:
    """All that a geocoder is sent: the location without its links, phone numbers and passcodes."""
    return ", ".join(" ".join(line.split()).strip(",") for line in place.splitlines() if line.strip())
