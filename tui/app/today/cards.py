"""The three cards above the timeline, and the line under it that says how fresh everything is."""

from collections.abc import Callable
from datetime import timedelta

from textual.content import Content
from textual.widget import Widget

from tui.app.text import MUTED, WARNING, advice, line, lines, place_colour
from tui.app.today.day import Day
from tui.app.today.timeline import event_place
from tui.clock import ago, countdown, duration
from tui.runs import percent, place_name

SOON = timedelta(minutes=10)
OLD_HISTORY = timedelta(days=2)
WAITING = line(("…", MUTED))


class Card(Widget):
    def __init__(self, title: str, draw: Callable[[Day, int], Content]) -> None:
        super().__init__(classes="box")
        self.border_title, self._draw = title, draw
        self._day: Day | None = None

    def show(self, day: Day) -> None:
        self._day = day
        self.refresh()

    def render(self) -> Content:
        return self._draw(self._day, self.size.width) if self._day else WAITING


def now_card(day: Day, width: int) -> Content:
    position = day.position
    if position is None:
        return lines([("No history yet", MUTED), advice("`i` imports a file"), advice("`h` says where you are")])
    place = place_name(position.building, position.room) if position.building else "Between places"
    if not position.fresh:
        last = f"Last at {place}" if position.building else "Last between places"
        return lines([("Not known", "bold"), last, (ago(position.age), MUTED)])
    since = f"since {day.moment(position.since)}" if position.since else ""
    return lines([(place, f"bold {place_colour(position.building)}"), since, (f"seen {ago(position.age)}", MUTED)])


def next_card(day: Day, width: int) -> Content:
    if day.outlook is None:
        return WAITING
    visit = day.outlook.next_visit
    if visit is None or not visit.places:
        return lines([("Nothing to go on yet", MUTED)])
    first, *others = visit.places
    early, late = (day.local(moment) for moment in visit.arrives_between)
    when = line(f"around {day.moment(visit.arrives)}")
    spread = line((f" ({day.face.span(early, late)})", MUTED))
    if not visit.is_timed:
        when, spread = line(("no telling when", MUTED)), line()
    rivals = [f"{place.building.name} {percent(place.p)}" for place in others[:2] if place.p >= 0.05]
    either = _if_room(line(f"or {rivals[0]}"), line(", ".join(["", *rivals[1:]])), width) if rivals else line()
    name = (place_name(first.building, first.room), f"bold {place_colour(first.building)}")
    return lines([line(f"{percent(first.p)} ", name), _if_room(when, spread, width), either.stylize(MUTED)])


def leave_card(day: Day, width: int) -> Content:
    if day.outlook is None:
        return WAITING
    departure = day.outlook.departure
    if departure is None:
        if event := day.outlook.meeting:
            what = f"{day.moment(event.start)} {event.title}"
            if event.venue == "unknown" and event.place and not event.room_only:
                return lines([("Place not known", "bold"), what, advice("`4`, then `l` links it")])
            return lines([("Nothing to leave for", MUTED), what, (event_place(event), MUTED)])
        if day.calendars:
            return lines([("Nothing to leave for", MUTED)])
        return lines([("No calendar yet", MUTED), advice("`c` adds one")])
    event, wait = departure.event, departure.leave_at - day.now
    if wait <= timedelta():
        when = line(("Leave now", f"reverse {WARNING}"))
    else:
        left = (countdown(departure.leave_at, day.now), WARNING if wait <= SOON else "bold")
        when = _if_room(line(left), line((f" ({day.time(departure.leave_at)})", MUTED)), width)
    where = place_name(event.known_building, event.room) if event.known_building else event.place or event.title
    trip = f"{duration(departure.trip.duration)} to {where}"
    return lines([when, f"{day.moment(event.start)} {event.title}", (trip, MUTED)])


def _if_room(text: Content, extra: Content, width: int) -> Content:
    return text + extra if text.cell_length + extra.cell_length <= width else text


def freshness(day: Day) -> Content:
    """The most pressing first, as a narrow screen cuts the line."""
    notes = []
    if day.paused:
        notes.append(line(("Recording is paused", WARNING), advice(": `wherenext resume`")))
    notices = [forecast.notice for forecast in day.outlook.forecasts[:1]] if day.outlook else []
    if failed := [calendar for calendar in day.calendars if calendar.error]:
        notes.append(line((f"! {failed[0].name}: {failed[0].error}", WARNING), advice(" `r` retries")))
    if day.position:
        old = day.position.age > OLD_HISTORY
        keys = " (`i` imports, `l` shows its last day)" if old else " (`h` checks in)" * (not day.position.fresh)
        notes.append(line((f"History: {ago(day.position.age)}", WARNING if old else MUTED), advice(keys)))
    # A calendar read well after the time on screen is the app opened as at a past time, where its age means nothing.
    if read := [c.refreshed for c in day.calendars if c.refreshed <= day.now + SOON]:
        notes.append(line((f"Calendar: {ago(day.now - min(read))}", MUTED)))
    notes += [line((notice, MUTED)) for notice in notices if notice]
    return line((" · ", MUTED)).join(notes)
