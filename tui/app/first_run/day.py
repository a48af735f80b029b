"""The first day worth showing: its events, what the person will be told, and where they are expected."""

from contextlib import suppress
from datetime import datetime, time, timedelta
from typing import ClassVar

from textual import on
from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.containers import VerticalScroll
from textual.content import Content
from textual.widgets import Button, Static

from assistant import Alert, Event, NoHistoryError, Person, with_room
from tui.app.dialogs import Dialog, Wording
from tui.app.text import MUTED, WARNING, advice, fit, line, lines, place_colour
from tui.clock import ClockFace, ago, day_name
from tui.runs import percent, runs_of, shade

DAYS_AHEAD = 6
WIDTH = 72  # inside a dialog, beside its scroll bar
LATE = time(15)  # after this, little of a day with no events is left to show


class FirstDay(Dialog[bool]):
    """Its answer is whether to start the service at login."""

    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("enter", "leave", show=False),
        Binding("s", "install", show=False),
    ]

    def __init__(self, wording: Wording, day: Content) -> None:
        super().__init__(wording)
        self._day = day

    def compose_body(self) -> ComposeResult:
        yield VerticalScroll(Static(self._day), classes="reading")

    def compose_buttons(self) -> ComposeResult:
        yield Button(line("Start, and alert me with the app closed too (s)"), id="install", compact=True)

    @on(Button.Pressed, "#install")
    def action_install(self) -> None:
        self.close(True)


def first_day(person: Person) -> Content:
    face, now = ClockFace.of(person), person.now()
    start, events = _day_to_show(person, now)
    end = _midnight(start, 1)
    rows: list[tuple[datetime, int, str, Content, str]] = []
    note = " A forecast needs some history: `i` imports it."
    with suppress(NoHistoryError):
        forecast = person.forecaster.forecast(hours=(end.timestamp() - now.timestamp()) / 3600 + 0.25, addresses=True)
        age = forecast.at - forecast.last_seen
        note = f" Your history ends {ago(age)}." * (age > timedelta(hours=1))
        for run in runs_of(slot for slot in forecast.slots if start - timedelta(minutes=15) < slot.start < end):
            on_the_way = not run.building and len(run.slots) < 3
            if on_the_way or (run.building and not run.building.id):  # a new address has its event's row
                continue
            chance = (f" {percent(run.p)}" if run.building else "", MUTED)
            what = line((shade(run.p) * 2, place_colour(run.building)), f" {run.place}", chance)
            rows.append((run.start, 0, face.span(run.start, run.end), what, ""))
    alerts = [alert for alert in person.alerts.replay(start, end) if not alert.quiet] if events else []
    rows += [(event.start, 1, face.span(event.start, event.end), *_event(event, alerts, face)) for event in events]
    width = max((len(row[2]) for row in rows), default=0) + 2
    shown = [
        line(fit(span, width), fit(what, WIDTH - width - len(told)), (told, WARNING))
        for _, _, span, what, told in sorted(rows, key=lambda row: row[:2])
    ]
    name = {0: "The rest of today", 1: "Tomorrow"}.get((start.date() - now.date()).days) or day_name(start, year=False)
    return lines([line((f"{name}.", "bold"), advice(note)), *shown])


def _day_to_show(person: Person, now: datetime) -> tuple[datetime, list[Event]]:
    """The first with a journey to an event, or else with any event, or else a working day."""
    days: dict[datetime, list[Event]] = {max(now, _midnight(now, ahead)): [] for ahead in range(DAYS_AHEAD)}
    for event in person.calendars.events(now, _midnight(now, DAYS_AHEAD)):
        if event.start >= now and not (event.all_day or event.public):
            days[max(start for start in days if start <= event.start)].append(event)

    def worth(start: datetime) -> tuple[bool, bool, bool]:
        journey = any(event.venue == "place" and not event.room_only for event in days[start])
        return journey, bool(days[start]), journey or (start.weekday() < 5 and start.time() < LATE)

    return (best := max(days, key=worth)), days[best]


def _event(event: Event, alerts: list[Alert], face: ClockFace) -> tuple[Content, str]:
    where = with_room(event.building.name, event.room) if event.building else event.place or "online" * bool(event.link)
    own = [alert for alert in alerts if alert.event_key == event.key]
    leave = next((alert for alert in own if alert.kind == "leave"), None)
    told = f" told to leave {face.time(leave.at)}" if leave else " clash" * any(alert.kind == "clash" for alert in own)
    return line("◆ ", (event.title, "bold"), (f"  {where}", MUTED)), told


def _midnight(moment: datetime, days_on: int) -> datetime:
    return datetime.combine(moment.date() + timedelta(days=days_on), time(), moment.tzinfo)
