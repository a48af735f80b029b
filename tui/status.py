"""How things stand, in one short line for a status bar or a prompt."""

import re
from datetime import datetime, timedelta
from functools import partial

from assistant import Person
from tui.clock import ClockFace, ago, countdown
from tui.output import printable

NAME_CHARACTERS = 20
DEPARTURE_WITHIN = timedelta(hours=3)


class Status:
    def __init__(self, person: Person, at: datetime | None) -> None:
        self.at = now = at or person.now()
        self.position = person.history.position(now)
        self.departure = departure = person.alerts.next_departure(now, within=DEPARTURE_WITHIN)
        meeting = person.alerts.next_meeting(now)  # within a day
        self.meeting = None if meeting and departure and meeting.start >= departure.leave_at else meeting
        # It may load a network, so the line asks for it only when it has room for it.
        self.next_place = partial(person.alerts.next_place, at)


def status_line(status: Status, face: ClockFace) -> str:
    position, departure = status.position, status.departure
    if position is None:
        parts = ["no history"]
    elif position.building is None and not position.fresh:
        parts = [f"last seen {ago(position.age)}"]
    else:
        place = _short(position.building.name) if position.building else "between places"
        parts = [place if position.fresh else f"{place} ({ago(position.age)})"]
    meeting = status.meeting if status.meeting and status.meeting.start - status.at <= DEPARTURE_WITHIN else None
    if meeting:
        parts.append(f"{_short(meeting.title)} {countdown(meeting.start, status.at)}")
    if departure:
        parts.append(f"leave {countdown(departure.leave_at, status.at)} for {_short(departure.event.title)}")
    elif not meeting and (going := status.next_place()):
        when = f" ~{face.moment(going.arrives, status.at)}" if going.arrives else ""
        parts.append(f"next {_short(going.building.name)}{when}")
    return " · ".join(parts)


def _short(text: str) -> str:
    """Anyone can send an invitation, and tmux and shell prompts give meaning to these characters."""
    text = re.sub(r"#(?![\d ])|[$`%\\]", lambda match: chr(ord(match[0]) + 0xFEE0), printable(text))  # full-width
    return text if len(text) <= NAME_CHARACTERS else f"{text[: NAME_CHARACTERS - 1]}…"
