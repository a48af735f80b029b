"""The one alert that every commitment gets: a `leave` if there is a journey to make, else a `reminder`."""

from collections.abc import Iterator
from dataclasses import replace
from datetime import datetime

from assistant.alerts import wording
from assistant.alerts.alert import Alert, alert_id
from assistant.alerts.attendance import counts_on, skipped, stays_away, why_quiet
from assistant.alerts.departure import Departure, departure_for, longest_trip
from assistant.alerts.margins import margin_for
from assistant.alerts.situation import LONGEST_SLEEP, MINUTE, Situation, has_place, is_unplaced, useful_until
from assistant.alerts.whereabouts import is_on_the_way, is_there, may_be_there
from assistant.calendars.event import Event

ALARM_NEARBY = 10 * MINUTE


def main_id(event: Event) -> str:
    """The same for both kinds, so that the inbox can hold only one of them."""
    return alert_id("commitment", event.key)


def heads_up_id(event: Event) -> str:
    """Of the early word that its place is not known."""
    return alert_id("unplaced", event.key)


def keeps_alarms(event: Event) -> bool:
    """With no place to time a journey by, their own alarm is the best that is known."""
    return event.venue != "online" and not (has_place(event) or event.travel)


def reminder_due(s: Situation, event: Event) -> datetime:
    """An alarm that it keeps, if that is only a little earlier, so that the two are one alert."""
    due = event.start - s.settings.reminder_minutes * MINUTE
    if keeps_alarms(event):  # No `leave` will come, and ten minutes are of no use for a flight.
        due -= margin_for(event, s.margins)
    return min([due, *(at for at in event.alarms if keeps_alarms(event) and at >= due - ALARM_NEARBY)])


def unannounced(s: Situation) -> Iterator[Event]:
    """The commitments near enough to think about that have not had their alert."""
    horizon = s.now + s.settings.notice_minutes * MINUTE + LONGEST_SLEEP
    for event in s.commitments:
        if s.now < useful_until(event) and main_id(event) not in s.sent and earliest_departure(s, event) <= horizon:
            yield event


def earliest_departure(s: Situation, event: Event) -> datetime:
    """From wherever they may be, so it needs no forecast."""
    return event.start - max(longest_trip(s, event) * 1.2, event.travel or MINUTE) - margin_for(event, s.margins)


def departure_to_announce(s: Situation, event: Event) -> Departure | None:
    try:
        return None if why_quiet(s, event) or skipped(s, event) else departure_for(s, event)
    except Exception as error:  # the commitment then gets a plain reminder
        s.lookups.failed("departure time", error)
        return None


def leave_alert(s: Situation, departure: Departure, id: str, follows: str | None = None) -> Alert:
    event, late = departure.event, s.now - departure.leave_at
    what = f"{wording.title(event)} {wording.when(s, event)}{wording.where(event)}"
    moment = f"by {s.clock(departure.leave_at)}" if late <= -MINUTE else "now"
    if s.now >= event.start + MINUTE:
        text = wording.starts(s, event)
    elif event.tentative:
        text = f"If you are going to {what}, leave {moment}."
    elif may_be_there(s, event):
        text = f"If you are not there yet, leave {moment} for {what}."
    else:
        text = f"Leave {moment} for {what}."
    if s.now < event.start or departure.trip.basis != "default":
        text += f" {wording.journey(s, departure)}"
    if late >= 2 * MINUTE and departure.basis == "position" and departure.trip.basis != "default":
        text += f" You would arrive at {s.clock(s.now + departure.trip.duration)}."
    if call := _call_on_the_way(s, departure):
        text += f" You would be on the way during {wording.title(call)} ({s.clock(call.start)}–{s.clock(call.end)})."
    return s.alert(id, "leave", event, text + wording.link(event), names=[departure.origin], follows=follows)


def reminder_alert(s: Situation, event: Event, id: str, follows: str | None = None) -> Alert:
    quiet = follows is None and why_quiet(s, event)
    elsewhere = stays_away(s, event)
    link = replace(event, venue="online") if elsewhere and event.link else event
    text = wording.starts(s, link)
    if quiet:
        text += f" {quiet}, so this is only a note."
    elif elsewhere and event.building:
        text += "" if event.link else f" You are not expected at {wording.short(event.building.name)} today."
    elif has_place(event) and is_there(s, event):
        text += "" if event.building and s.lookups.is_desk(event.building, s.now) else " You are already there."
        link = replace(event, link=None)
    elif has_place(event) and is_on_the_way(s, event):
        text += " You are on your way."
    # For a place that they have to travel to, their own alarm has said it when it was of use.
    unneeded = (
        any(item.alert.follows for item in s.sent.of_event(event.key))
        if is_unplaced(event)
        else not s.settings.reminders
    )
    muffled = follows is None and unneeded
    follows = follows or (heads_up_id(event) if heads_up_id(event) in s.sent else None)
    return s.alert(id, "reminder", event, text + wording.link(link), quiet=bool(quiet) or muffled, follows=follows)


def said_again(s: Situation, event: Event, id: str, follows: str) -> Alert:
    """Whichever of the two fits now."""
    departure = departure_to_announce(s, event)
    return leave_alert(s, departure, id, follows) if departure else reminder_alert(s, event, id, follows)


def _call_on_the_way(s: Situation, departure: Departure) -> Event | None:
    start = max(departure.leave_at, s.now)
    during = (e for e in s.commitments if e.start < start + departure.trip.duration and e.end > start + MINUTE)
    return next((e for e in during if e.key != departure.event.key and is_call(s, e)), None)


def is_call(s: Situation, event: Event) -> bool:
    """One that they are expected to join from wherever they are."""
    online = event.venue == "online" or (event.venue == "hybrid" and not counts_on(s, event))
    return online and not (event.tentative or why_quiet(s, event))
