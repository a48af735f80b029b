"""The Today tab."""

from datetime import date, timedelta
from typing import ClassVar

from textual import on, work
from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.containers import Horizontal, VerticalScroll
from textual.widgets import Static

from assistant import AssistantError, Person
from assistant.times import parse_time
from tui.app.pane import NO_HISTORY, Pane
from tui.app.text import MUTED, line
from tui.app.today.cards import Card, freshness, leave_card, next_card, now_card
from tui.app.today.day import Day, hits_of, read_day
from tui.app.today.details import Details, glance, title_of
from tui.app.today.timeline import Timeline
from tui.app.widgets.rows import Rows
from tui.clock import day_name
from tui.runs import SHADE_KEY


class Today(Pane[Day]):
    ABOUT = (
        f"What happened, the forecast and your calendar, side by side. Shade is confidence: {SHADE_KEY}. "
        "Hours that have passed show the forecast made at midnight, with ✓ or ✗ against what happened. "
        "● is now. ! marks a clash: an event over another, or over one of your routines."
    )
    EMPTY = f"Nothing to show yet.\n\n{NO_HISTORY}\n\nPress `c` to add a calendar. Alerts work with a calendar alone."
    FOLLOWS_CLOCK = True
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("left", "step(-1)", "Earlier", tooltip="Show the day before"),
        Binding("right", "step(1)", "Later", tooltip="Show the day after"),
        Binding("t", "today", "Now", tooltip="Go back to now"),
        Binding("w", "why", "Why", tooltip="Show the alternatives and the reasons (also Enter)"),
        Binding("z", "zoom", "Zoom", tooltip="Show 15, 30 or 60 minutes on each row"),
        Binding("g", "go", "Go", tooltip="Go to a date"),
        Binding("h", "here", "Here", tooltip="Say where you are now"),
        Binding("l", "last", "Last day", show=False, tooltip="Go to the last day of your history"),
    ]

    def __init__(self, id: str) -> None:
        super().__init__(id=id)
        self.timeline = Timeline()
        self._cards = [Card("Now", now_card), Card("Next", next_card), Card("Leave", leave_card)]
        self.day: Day | None = None
        self._wanted: date | None = None  # None is today, also after midnight
        self._back_to_now = False

    def compose_body(self) -> ComposeResult:
        yield Horizontal(*self._cards, id="cards")
        yield Horizontal(self.timeline, VerticalScroll(Details(), id="details", classes="box side"), classes="columns")
        yield Static(id="freshness", classes="hint")

    def read(self, person: Person) -> Day:
        return read_day(person, self._wanted, outlook=self.day is not None)

    def show(self, view: Day) -> None:
        self.day = view
        if view.outlook is None:  # The app has just opened: draw the history, and then load the rest.
            self.call_after_refresh(self._fill_in)
            self.set_timer(1, self._fill_in)  # Textual leaves that call with the top screen, which may be closing.
        self.set_notice(None)
        for card in self._cards:
            card.show(view)
        self.query_one("#freshness", Static).update(freshness(view), layout=False)
        self.timeline.border_title = line(" · ".join(self._title(view)))
        at_now = self._back_to_now and view.date == view.now.date()
        self._back_to_now &= not at_now
        self.timeline.show_day(view, at_now=at_now)

    def _fill_in(self) -> None:
        if self.day and self.day.outlook is None:
            self.reload()

    def _title(self, day: Day) -> list[str]:
        days = (day.date - day.now.date()).days
        parts = [{-1: "Yesterday, ", 0: "Today, ", 1: "Tomorrow, "}.get(days, "") + day_name(day.date)]
        right, known = hits_of(day)
        if known and days < 0:
            parts.append(f"forecast right in {right} of {known} slots")
        elif day.outlook and day.outlook.forecasts:
            parts.append("personalised" if day.outlook.forecasts[0].personalised else "global model")
        return parts + [event.title for event in day.events if event.all_day]

    def on_resize(self) -> None:
        self.call_after_refresh(self._describe)  # by then the details have been shown or hidden for the new width

    @on(Rows.Highlighted)
    def _describe(self) -> None:
        period = self.timeline.current
        if period is None:
            return
        side = self.query_one("#details")
        if side.display:
            side.border_title = line(title_of(self.timeline.day, period))
            self.query_one(Details).describe(self.timeline.day, period)
        self.timeline.border_subtitle = line((SHADE_KEY, MUTED)) if side.display else glance(period.slot)

    @on(Rows.Chosen)
    def action_why(self) -> None:
        from tui.app.dialogs import Show, Wording

        if period := self.timeline.current:
            day = self.timeline.day
            self.app.push_screen(
                Show(Wording(title_of(day, period), accept=None, leave="Close"), Details((day, period)))
            )

    def action_step(self, days: int) -> None:
        if self.day:
            self._go((self._wanted or self.day.now.date()) + timedelta(days=days))

    def action_today(self) -> None:
        self._back_to_now = True
        self._go(None)

    def action_last(self) -> None:
        if self.day and self.day.position:
            self._go(self.day.local(self.day.position.seen).date())

    def action_zoom(self) -> None:
        self.timeline.zoom()

    @work
    async def action_go(self) -> None:
        from tui.app.dialogs import AskText, Wording

        typed, problem = "", ""
        while self.day:
            wording = Wording("Go to a date", accept="Go", problem=problem)
            answer = await self.app.push_screen_wait(AskText(wording, typed, "2026-05-14, 14 May, friday"))
            if answer is None:
                return
            try:
                self._go(parse_time(answer, self.day.now, self.day.zone).date())
                return
            except AssistantError as error:
                typed, problem = answer, str(error)

    @work
    async def action_here(self) -> None:
        from tui.app.setup import check_in

        await check_in(self.shell)

    def _go(self, day: date | None) -> None:
        self._wanted = None if self.day and day == self.day.now.date() else day
        self.reload()
