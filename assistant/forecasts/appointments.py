"""An appointment that is about to begin outweighs whatever habits say of the next visit."""

from dataclasses import replace
from datetime import datetime, timedelta

from assistant.calendars.calendars import Calendars
from assistant.calendars.event import Event
from assistant.forecasts.forecast import SLOT, LikelyPlace, NextVisit, Slot
from assistant.history.stay import Position
from assistant.places.building import Building

IMMINENT = timedelta(minutes=75)  # too short for another stop on the way
LATER_ON = timedelta(hours=4)
EARLY = timedelta(minutes=10)
KEPT, PRIOR_EVENTS, LATEST_EVENTS = 0.9, 2, 8  # most appointments are kept, until their own record says otherwise


def with_appointment(visit: NextVisit, calendars: Calendars, position: Position | None) -> NextVisit:
    """One that is further off only says when they will get to the likeliest place, if that is its place."""
    here = position.building if position and position.fresh else None
    for event in filter(_is_appointment, calendars.events(visit.at, visit.at + LATER_ON, at=visit.at)):
        building = _building(event)
        if event.start <= visit.at or building == here:
            continue
        p = _chance_of_going(event, calendars, visit.at)
        # The networks know nothing of a new address, so it leads unless they expect another stop first.
        first = event.building is None and not (visit.is_timed and visit.arrives < event.start - IMMINENT / 2)
        if p >= 0.5 and (first or event.start - visit.at <= IMMINENT):
            visit = _raised(visit, LikelyPlace(building, event.room, p))
        if p >= 0.5 and visit.places and visit.places[0].building == building:
            early, middle = (max(event.start - before, visit.at) for before in (EARLY, EARLY / 2))
            return replace(visit, arrives=middle, arrives_between=(early, event.start))
    return visit


def with_new_addresses(slots: list[Slot], calendars: Calendars, at: datetime, last_seen: datetime) -> list[Slot]:
    """The networks choose among buildings, and an appointment at an address from the map is at none yet."""
    slots = slots.copy()
    for event in filter(_is_appointment, calendars.events(slots[0].start, slots[-1].start + SLOT, at=at)):
        if event.building or event.start <= last_seen:
            continue
        p = _chance_of_going(event, calendars, at)
        for index, slot in enumerate(slots):
            if p >= 0.5 and event.start <= slot.start + SLOT / 2 < event.end:
                others = tuple((each, q * (1 - p)) for each, q in ((slot.building, slot.p), *slot.alternatives[:-1]))
                there = replace(slot, building=_building(event), p=p, room=None, p_room=None, alternatives=others)
                slots[index] = replace(there, p_new=slot.p_new * (1 - p))
    return slots


def _is_appointment(event: Event) -> bool:
    firm = not (event.public or event.all_day or event.tentative or event.shown_as == "free")
    # A meeting in the office takes nobody there who is not going anyway.
    return firm and event.venue == "place" and not event.room_only


def _building(event: Event) -> Building:
    """One that is not among their places has the id 0."""
    return event.building or Building(0, event.place or event.title, lat=event.lat, lon=event.lon)


def _chance_of_going(event: Event, calendars: Calendars, at: datetime) -> float:
    went = calendars.attendance(event, at=at)[-LATEST_EVENTS:]
    return (sum(went) + KEPT * PRIOR_EVENTS) / (len(went) + PRIOR_EVENTS)


def _raised(visit: NextVisit, likeliest: LikelyPlace) -> NextVisit:
    own = sum(place.p for place in visit.places if place.building == likeliest.building)
    if own >= likeliest.p:
        return visit
    rest = (1 - likeliest.p) / (1 - own)
    others = [replace(place, p=place.p * rest) for place in visit.places if place.building != likeliest.building]
    places = (likeliest, *others)[: max(len(visit.places), 2)]
    return replace(visit, places=places, p_new=visit.p_new * rest, type=likeliest.building.type)
