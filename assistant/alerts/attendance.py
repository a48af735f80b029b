"""Whether a person can be expected at a commitment: in person, by a link, or not at all."""

from datetime import datetime

from assistant.alerts.situation import Situation, has_place, is_outing
from assistant.alerts.spots import is_far
from assistant.calendars.days import HOLIDAY_KEY
from assistant.calendars.event import Event
from assistant.forecasts.routines import USUALLY
from assistant.places.building import Building

SKIPPED_AFTER = 3  # misses running


def why_quiet(s: Situation, event: Event) -> str | None:
    """Why its alert is for the inbox only, if it is."""
    if event.shown_as != "busy" and not is_outing(event):
        return f"It is shown as {event.shown_as}"
    if (label := s.day_off_for(event)) and (not is_outing(event) or label.is_time_away or is_far(s.position, event)):
        here = s.fresh_position and s.fresh_position.building
        works_anyway = label.key == HOLIDAY_KEY and here and s.lookups.is_desk(here, s.now)
        return None if works_anyway or _is_at(s, event.building) else f"You are off ({label.title})"
    if event.venue == "place" and is_far(s.position, event) and s.lookups.repeats(event, s.now):
        return "You are far away"
    # Someone who never comes to the room of a hybrid event may well be joining it online.
    if event.venue != "hybrid" and skipped(s, event):
        return f"You missed the last {SKIPPED_AFTER}"
    return None


def skipped(s: Situation, event: Event) -> bool:
    """Unless it is in the office, and today they are."""
    if s.lookups.attendance(event, s.now)[-SKIPPED_AFTER:] != [False] * SKIPPED_AFTER:
        return False
    return not (_is_at(s, event.building) or (share_at_desk(s, event, event.start) or 0) >= USUALLY)


def share_at_desk(s: Situation, event: Event, when: datetime) -> float | None:
    """How often they are there then on days of this kind, if its building is one where they spend whole days."""
    if event.building is None or not s.lookups.is_desk(event.building, s.now):
        return None
    return s.lookups.share_at(event.building, s.local(when), s.now)


def stays_away(s: Situation, event: Event) -> bool:
    """Whether it is a meeting in the office on a day that they spend elsewhere."""
    share = None if _is_at(s, event.building) else share_at_desk(s, event, event.start)
    if share is None:
        return False
    if event.venue == "hybrid":
        # By now they would have gone in, if this were a day for it.
        stayed = s.fresh_position and (share_at_desk(s, event, s.now) or 0) >= USUALLY
        return share < 0.5 or bool(stayed and s.now.date() == event.start.date())
    return share == 0 and s.lookups.repeats(event, s.now)


def counts_on(s: Situation, event: Event) -> bool:
    """Whether they can be expected to go to its place."""
    return has_place(event) and not (event.tentative or why_quiet(s, event) or stays_away(s, event))


def _is_at(s: Situation, building: Building | None) -> bool:
    return bool(building and s.fresh_position and s.fresh_position.building == building)
