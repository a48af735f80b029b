"""`brief`: what is unusual about today, in the morning; and in the evening, what tomorrow needs preparing for."""

from collections.abc import Iterator
from datetime import date, datetime, time, timedelta

from assistant.alerts import wording
from assistant.alerts.alert import Alert, alert_id
from assistant.alerts.attendance import why_quiet
from assistant.alerts.commitment import departure_to_announce, heads_up_id
from assistant.alerts.situation import MINUTE, Situation, Verdicts, ids_of, is_outing, is_unplaced, useful_until
from assistant.alerts.spots import is_far
from assistant.calendars.days import HOLIDAY_KEY
from assistant.calendars.event import Event
from assistant.forecasts.routines import Routine
from assistant.times import seconds

MORNING_LASTS, EVENING_LASTS = timedelta(hours=4), timedelta(hours=3)
EARLY, MIDDAY, LONG_TRIP = time(8), time(13), 75 * MINUTE
DAY = timedelta(days=1)


def brief(s: Situation) -> Verdicts:
    today = s.now.date()
    for name, clock, lasts, write in (
        ("brief", s.settings.brief_at, MORNING_LASTS, _morning),
        ("evening", s.settings.evening_at, EVENING_LASTS, _evening),
    ):
        due, id = s.on(today, clock), alert_id(name, today)
        if s.settings.brief and s.now < due:
            yield due
        elif s.settings.brief and s.now < due + lasts and id not in s.sent:
            yield from write(s, id, due + lasts)


def _morning(s: Situation, id: str, expires: datetime) -> Iterator[Alert]:
    """A day like any other is no news, so its brief is for the inbox only."""
    today = s.now.date()
    events = [event for event in s.commitments if event.start.date() == today and s.now < useful_until(event)]
    timed = [event for event in events if not why_quiet(s, event)]
    one_offs = [event for event in timed if not s.lookups.has_been(event, s.now)]
    regular = [event for event in timed if event not in one_offs]
    routines = [
        (kept, arrives)
        for kept, arrives in s.routines(today)
        if arrives > s.now
        and not is_far(s.position, kept.building)
        and not any(_displaces(e, kept, arrives) for e in timed)
    ]
    named = [*(event.building for event in timed), *(kept.building for kept, _ in routines)]
    errands = [f"{wording.short(e.text)} ({wording.short(e.building.name)})" for e in s.errands if e.building in named]
    news = list(
        _news_of_the_day(s, today, silenced=[event for event in events if event not in timed], meetings=bool(regular))
    )
    if one_offs:
        news.append(f"Today: {wording.listed([_entry(s, event) for event in one_offs])}.")
    if errands:
        news.append(f"Errands: {wording.listed(errands)}.")
    usual = [(event.start, wording.title(event)) for event in regular]
    usual += [(_roughly(arrives), wording.short(kept.name)) for kept, arrives in routines]
    rest = [f"As usual: {wording.listed([f'{name} {s.clock(start)}' for start, name in sorted(usual)])}."] * bool(usual)
    if news or rest:
        text = " ".join(news + rest)
        yield Alert(id, s.now, "brief", "Today", text, quiet=not news, expires=expires, places=ids_of(*named))


def _evening(s: Situation, id: str, expires: datetime) -> Iterator[Alert]:
    tomorrow = [
        event for event in s.commitments if event.start.date() == s.now.date() + DAY and not why_quiet(s, event)
    ]
    if demanding := [event for event in tomorrow if not s.lookups.has_been(event, s.now) and _is_demanding(s, event)]:
        text = f"Tomorrow: {wording.listed([_entry(s, event) for event in demanding])}."
        places = ids_of(*(event.building for event in demanding))
        yield Alert(id, s.now, "brief", "Tomorrow", text, expires=expires, places=places)


def _is_demanding(s: Situation, event: Event) -> bool:
    """An address to find, a long trip, or an earlier start than they would have made anyway."""
    if is_unplaced(event):
        return heads_up_id(event) not in s.sent and event.start.time() < MIDDAY  # for later, the morning will do
    departure, day = departure_to_announce(s, event), event.start.date()
    if departure and departure.trip.allow + departure.margin >= LONG_TRIP:
        return True
    usual = min([s.on(day, EARLY), *(arrives - kept.trip - 30 * MINUTE for kept, arrives in s.routines(day))])
    return (departure.leave_at if departure else event.start) < usual


def _news_of_the_day(s: Situation, today: date, *, silenced: list[Event], meetings: bool) -> Iterator[str]:
    """A label is news on its first day, unless it is one that they often have."""
    off, start = s.days_off(today), seconds(s.on(today, time()))
    if off and silenced and off[0].key == HOLIDAY_KEY:  # they may be working after all
        quiet = wording.listed([f"{wording.title(event)} {s.clock(event.start)}" for event in silenced])
        yield f"It is {wording.short(off[0].title)}, so these are quiet: {quiet}."
    elif off and silenced and not s.days_off(today - DAY):
        yield f"{wording.short(off[0].title)}: your routine meetings are quiet."
    elif meetings and not off and (holiday := s.holiday(today)):
        yield f"It is {holiday}. If you are off, `wherenext away` quiets your routine meetings."
    new = {
        label.title
        for label in s.lookups.labels(today, s.now)
        if label.start == start and label not in off and not s.lookups.is_regular(label, s.now)
    }
    shown = [
        e
        for e in s.events
        if e.all_day and e.title in new and seconds(e.start) == start and not (e.public or s.muted.covers(e))
    ]
    if shown:
        yield f"All day: {wording.listed([wording.title(event) for event in shown])}."


def _entry(s: Situation, event: Event) -> str:
    text = f"{wording.marked_title(event)} at {s.clock(event.start)}{wording.where(event)}"
    if is_unplaced(event) and event.start > s.now:
        return f"{text}, a place I do not know"
    departure = departure_to_announce(s, event) if event.start > s.now else None
    return f"{text}, leave by about {s.clock(departure.leave_at)}" if departure and departure.leave_at > s.now else text


def _displaces(event: Event, kept: Routine, arrives: datetime) -> bool:
    """It is that very visit, or takes them elsewhere then."""
    somewhere = is_outing(event) or (event.venue == "place" and not event.room_only)
    return somewhere and event.start < arrives + min(kept.lasts, 45 * MINUTE) and event.end > arrives


def _roughly(moment: datetime) -> datetime:
    return moment + (5 * round(moment.minute / 5) - moment.minute) * MINUTE
