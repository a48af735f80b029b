"""The Alerts tab: the inbox, and errands."""

from dataclasses import dataclass
from datetime import datetime, timedelta
from typing import ClassVar

from textual import on, work
from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.content import Content
from textual.events import DescendantFocus
from textual.widgets import Static

from assistant import Errand, InboxItem, Person
from tui.app.dialogs import AskText, Choose, Wording
from tui.app.pane import Pane
from tui.app.setup import choose_place
from tui.app.text import MUTED, WARNING, advice, fit, line, paragraph
from tui.app.today.day import day_bounds
from tui.app.widgets.rows import Rows
from tui.clock import ClockFace, duration

SNOOZE_MINUTES = (5, 10, 15, 30, 60)


@dataclass(frozen=True)
class AlertsView:
    items: list[InboxItem]
    errands: list[Errand]
    now: datetime
    face: ClockFace


class Alerts(Pane[AlertsView]):
    ABOUT = (
        "Everything that wherenext has said, newest first. ● is new or still open. "
        "An errand comes up when you are at its place or about to go there."
    )
    EMPTY = "Alerts come from your calendar and your routine.\n\nPress `c` to add a calendar, or `i` to import history."
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("s", "snooze", "Snooze", tooltip="Have this alert come back later"),
        Binding("d", "dismiss", "Dismiss", tooltip="Dismiss this alert, or tick off this errand"),
        Binding("D", "dismiss_all", "Dismiss all", show=False, tooltip="Dismiss every alert"),
        Binding("m", "mute", "Mute", tooltip="Mute or unmute this alert's recurring event"),
        Binding("e", "errand", "Add errand", tooltip="Be reminded of something at a place"),
    ]

    view: AlertsView

    def __init__(self, id: str) -> None:
        super().__init__(id=id)
        self.inbox: Rows[InboxItem] = Rows(
            self._draw_item,
            key=lambda item: item.alert.id,
            empty=advice("Nothing has been said yet. Alerts come from your calendars, and `c` adds one."),
            title="Inbox",
        ).add_class("main", "box")
        self.errands: Rows[Errand] = Rows(
            lambda errand, _: line(errand.text, (f" · {errand.building.name}", MUTED)),
            key=lambda errand: errand.id,
            title="Errands (tab)",
            id="errands",
        ).add_class("box")

    def compose_body(self) -> ComposeResult:
        yield from (self.inbox, Static(id="message", classes="box"), self.errands)

    def read(self, person: Person) -> AlertsView:
        now = person.now()
        if self.shell.launch.looking_back:
            start = day_bounds(now.date(), person.zone())[0]
            replayed = person.alerts.replay(start, now + timedelta(seconds=1))
            items = [InboxItem(alert) for alert in reversed(replayed)]
        else:
            items = person.alerts.inbox()
        return AlertsView(items, person.alerts.errands(), now, ClockFace.of(person))

    def show(self, view: AlertsView) -> None:
        self.view = view
        self.set_notice(None)
        if self.shell.launch.looking_back:
            self.inbox.border_title = "Replay: what this day would have brought so far"
        self.inbox.show(view.items)
        self.errands.show(view.errands)
        if self.screen.focused is self.errands and not view.errands:
            self.take_focus()
        self.errands.display, self.errands.styles.height = bool(view.errands), min(len(view.errands), 4) + 2

    @on(DescendantFocus)
    @on(Rows.Highlighted)
    def _show_message(self) -> None:
        title = text = ""
        if self.screen.focused is self.errands and (errand := self.errands.current):
            title, text = errand.building.name, errand.text
        elif item := self.inbox.current:
            title, text = item.alert.title or item.alert.kind, item.alert.text
        message = self.query_one("#message", Static)
        message.update(paragraph(text))
        message.border_title, message.display = line(title), bool(text)

    def _draw_item(self, item: InboxItem, width: int) -> Content:
        alert, face, now = item.alert, self.view.face, self.view.now
        state = "muted" if item.muted else "dismissed" if item.dismissed else ""
        if not state and item.snoozed_until and item.snoozed_until > now:
            state = f"snoozed to {face.time(item.snoozed_until)}"
        day = "" if alert.at.date() == now.date() else f"{alert.at.day} {alert.at:%b}"
        dated = self.view.items[-1].alert.at.date() != now.date()
        when = (f"{day:>6} " if dated else "") + face.time(alert.at).rjust(face.width)
        kind = (f"{alert.kind:9}", MUTED if state else WARNING if alert.kind in ("leave", "squeeze") else "bold")
        start = line(("  " if state else "● ", "$text-accent"), (f"{when}  ", MUTED), kind)
        end = line((f" {state}" if state else "", f"italic {MUTED}"))
        return line(start, fit((alert.text, MUTED if state else ""), width - start.cell_length - end.cell_length), end)

    def _chosen(self) -> InboxItem | None:
        if self.shell.launch.looking_back:
            self.shell.tell("These alerts are a replay, and were never sent.")
            return None
        return self.inbox.current

    @work
    async def action_snooze(self) -> None:
        if not (item := self._chosen()):
            return
        question = Choose(Wording("Snooze for", accept="Snooze"), SNOOZE_MINUTES, _minutes)
        if minutes := await self.app.push_screen_wait(question):
            face = self.view.face
            self.apply(lambda person: f"Snoozed until {face.time(person.alerts.snooze(item.alert.id, minutes))}.")

    def action_dismiss(self) -> None:
        if self.screen.focused is self.errands:
            if errand := self.errands.current:
                self.apply(lambda person: f"Done: {person.alerts.drop_errand(errand.id).text}")
        elif item := self._chosen():
            self.apply(lambda person: person.alerts.dismiss(item.alert.id))
            self.inbox.action_step(1)

    def action_dismiss_all(self) -> None:
        if self._chosen():
            self.apply(lambda person: f"Dismissed {person.alerts.dismiss_all()}.")

    def action_mute(self) -> None:
        if not (item := self._chosen()):
            return
        series = item.alert.series

        def toggle(person: Person) -> str:
            if not series:
                return "Only an event's alerts can be muted."
            (person.alerts.unmute if item.muted else person.alerts.mute)(series)
            return f"{'Unmuted' if item.muted else 'Muted'} {item.alert.title}."

        self.apply(toggle)

    @work
    async def action_errand(self) -> None:
        if self.shell.store.user is None:
            return
        text = await self.app.push_screen_wait(AskText(Wording("Remind me to", accept="Next"), "", "return the book"))
        if text and (place := await choose_place(self.shell, "Where?")):
            by_id = f"#{place.id}"  # Two places may share a name.
            self.apply(lambda person: f"Errand added at {person.alerts.remind(text, by_id).building.name}.")


def _minutes(minutes: int) -> str:
    return duration(timedelta(minutes=minutes))
