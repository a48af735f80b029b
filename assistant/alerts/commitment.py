"""The one alert that every commitment gets: a `leave` if there is a journey to make, else a `reminder`."""

from collections.abc import Iterator
from datetime import datetime

from assistant.alerts import wording
from assistant.alerts.alert import Alert, alert_id
from assistant.alerts.departure import LONGEST_TRIP, Departure, departure_for
from assistant.alerts.situation import MINUTE, SKIPPED_AFTER, Situation, has_place, useful_until
from assistant.alerts.whereabouts import is_on_the_way, is_there, may_be_there
from assistant.calendars.event import Event
from assistant.forecasts.forecast import SLOT


def main_id(event: Event) -> str:
    """The same for both kinds, so that the inbox can hold only one of them."""
    return alert_id("commitment", event.key)


def reminder_due(s: Situation, event: Event) -> datetime:
    return event.start - s.settings.reminder_minutes * MINUTE


def unannounced(s: Situation) -> Iterator[Event]:
    """The commitments near enough to think about that have not had their alert."""
    horizon = s.now + s.settings.notice_minutes * MINUTE + SLOT
    for event in s.commitments:
        near = event.start - max(LONGEST_TRIP, event.travel or LONGEST_TRIP) <= horizon
        if near and s.now < useful_until(event) and main_id(event) not in s.sent:
            yield event


def departure_to_announce(s: Situation, event: Event) -> Departure | None:
    try:
        return None if s.skipped(event) else departure_for(s, event)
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
    return s.alert(id, "leave", event, text + wording.link(event), names=[departure.origin], follows=follows)


def reminder_alert(s: Situation, event: Event, id: str, follows: str | None = None) -> Alert:
    text, quiet = wording.starts(s, event), False
    if has_place(event):
        # Someone who never comes to the room of a hybrid event may well be joining it online.
        quiet = follows is None and event.venue != "hybrid" and s.skipped(event)
        if is_there(s, event):
            text += " You are already there."
        elif quiet:
            text += f" You missed the last {SKIPPED_AFTER}, so this is only a note."
        elif is_on_the_way(s, event):
            text += " You are on your way."
    return s.alert(id, "reminder", event, text + wording.link(event), quiet=quiet, follows=follows)


def said_again(s: Situation, event: Event, id: str, follows: str) -> Alert:
    """Whichever of the two fits now."""
    departure = departure_to_announce(s, event)
    return leave_alert(s, departure, id, follows) if departure else reminder_alert(s, event, id, follows)
