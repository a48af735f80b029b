"""The phrases that several rules share."""

import math
from collections.abc import Sequence
from datetime import timedelta

from assistant.alerts.departure import Departure
from assistant.alerts.situation import MINUTE, Situation
from assistant.calendars.event import Event
from assistant.history.stay import Trip
from assistant.places.building import with_room

LONGEST_NAME = 80  # a notification shows two or three lines
MOST_HALLS, MOST_LISTED = 3, 4


def short(text: str) -> str:
    text = " ".join(text.split())
    return text if len(text) <= LONGEST_NAME else text[: LONGEST_NAME - 1].rstrip() + "…"


def title(event: Event) -> str:
    return short(event.title) or "An untitled event"


def marked_title(event: Event) -> str:
    return title(event) + (" (tentative)" if event.tentative else "")


def length(duration: timedelta) -> str:
    hours, minutes = divmod(math.ceil(duration / MINUTE), 60)
    return f"{minutes} min" if not hours else f"{hours} h {minutes} min" if minutes else f"{hours} h"


def away(trip: Trip) -> str:
    return "" if trip.basis == "default" else f", {length(trip.duration)} away"


def place(event: Event) -> str:
    """Its building and room where they are known by name, else the venue, street or room that it names."""
    building = event.building
    if building is None or not building.named:
        return short(event.place or (building.name if building and not building.is_nameless else ""))
    name = with_room(building.name, event.room)
    return " or ".join(map(short, (name, *event.other_locations[:MOST_HALLS])))


def where(event: Event) -> str:
    """To follow a time: " in Kemeny, room 105", " online", " (12 Main St)" or nothing."""
    if event.venue == "online":
        return " online"
    if not (name := place(event)):
        return ""
    if event.room_only or (event.building and event.building.named):
        return f" in {name}"
    return f" at {name}" if "(" in name else f" ({name})"


def when(s: Situation, event: Event) -> str:
    days = (event.start.date() - s.now.date()).days
    day = (
        "" if days <= 0 or event.start - s.now < 60 * MINUTE else " tomorrow" if days == 1 else f" on {event.start:%A}"
    )
    return f"at {s.clock(event.start)}{day}"


def starts(s: Situation, event: Event) -> str:
    """As in: Algorithms starts at 14:00 in Kemeny."""
    verb = "started" if s.now >= event.start + MINUTE else "starts"
    return f"{marked_title(event)} {verb} {when(s, event)}{where(event)}."


def link(event: Event) -> str:
    """Last in a text, where no full stop can be taken for part of it."""
    if not event.link:
        return ""
    return f" Or join online: {event.link}" if event.venue == "hybrid" else f" Join: {event.link}"


def journey(s: Situation, departure: Departure) -> str:
    # A late start eats into the margin.
    left = min(departure.margin, (departure.event.start - s.now - departure.trip.duration) // MINUTE * MINUTE)
    early = f" That gets you there {length(left)} early." if left >= MINUTE else ""
    return _trip(s, departure) + early


def _trip(s: Situation, departure: Departure) -> str:
    """How long it takes, from where, and how that is known."""
    takes = length(departure.trip.duration)
    if departure.basis == "calendar":
        return f"Your calendar allows {takes} to get there."
    if departure.trip.basis == "default" or departure.basis == "unknown":
        return f"That allows {takes}, as the travel time is not known."
    # A made-up name means nothing to someone who is standing there.
    known = departure.origin and not (departure.origin.is_nameless and departure.basis == "position")
    origin = short(departure.origin.name) if departure.origin and known else "here"
    if departure.previous:
        origin = f"{title(departure.previous)}, which ends at {s.clock(departure.previous.end)}"
    elif departure.basis == "forecast":
        origin += ", where you probably are"
    if departure.trip.basis == "own trips":
        slow = f", and up to {length(departure.trip.allow)}" if departure.trip.spare >= 3 * MINUTE else ""
        return f"It usually takes you {takes} from {origin}{slow}."
    return f"It is about {takes} from {origin}."


def listed(items: Sequence[str]) -> str:
    more = len(items) - MOST_LISTED
    return "; ".join(items) if more <= 1 else f"{'; '.join(items[:MOST_LISTED])}; and {more} more"
