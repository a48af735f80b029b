"""`WherenextApp`: the tabs, whose data they show, and keeping them up with the store and the clock."""

from __future__ import annotations

import asyncio
import os
import sys
import traceback
from collections.abc import Callable, Iterable
from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime
from importlib import import_module
from typing import TYPE_CHECKING, Any, ClassVar

from textual import work
from textual.app import App, ComposeResult, SystemCommand
from textual.binding import Binding, BindingType
from textual.containers import Container
from textual.notifications import SeverityLevel
from textual.screen import Screen
from textual.worker import WorkerCancelled, WorkerFailed

from assistant import Assistant, AssistantError, Person
from tui.app import themes
from tui.app.background import AlertsArrived, Background, ProblemChanged
from tui.app.pane import Pane
from tui.app.store import Cancelled, Store
from tui.app.text import MUTED, WARNING, line, short_links
from tui.app.widgets.bars import KeyBar, TabBar
from tui.clock import ClockFace, day_name
from tui.output import printable

if TYPE_CHECKING:
    from rich.console import RenderableType

    from tui.demo import LiveDemo

# Each tab's module is imported when it is first opened, which keeps the first screen quick.
PANES = {
    "today": ("tui.app.today.pane", "Today"),
    "week": ("tui.app.week.pane", "Week"),
    "alerts": ("tui.app.alerts", "Alerts"),
    "places": ("tui.app.places.pane", "Places"),
    "model": ("tui.app.model", "Model"),
    "people": ("tui.app.people", "People"),
}
WIDE = 120  # columns from which side panels are shown
TALL = 40  # rows from which the Model tab needs no scrolling
FOLLOW_S = 1.0
SETTLE_S = 0.5  # the first screen has the processor to itself for this long
ALERT_TOAST_S = 12.0
PRESSING = ("leave", "routine", "reminder", "squeeze", "clash")  # the most first


@dataclass(frozen=True)
class Launch:
    user: str | None = None
    looking_back: bool = False  # the clock stands at a time that the person chose, so nothing is sent or recorded
    demo: LiveDemo | None = None


class WherenextApp(App[None]):
    TITLE = "wherenext"
    CSS_PATH = "app.tcss"
    AUTO_FOCUS = None  # A pane takes the focus itself.
    HORIZONTAL_BREAKPOINTS = [(0, "-narrow"), (WIDE, "-wide")]  # noqa: RUF012
    VERTICAL_BREAKPOINTS = [(0, "-short"), (TALL, "-tall")]  # noqa: RUF012
    BINDINGS: ClassVar[list[BindingType]] = [
        *(Binding(str(number), f"open({name!r})", show=False) for number, name in enumerate(PANES, 1)),
        Binding("i", "bring_in('history')", "Import", show=False, tooltip="Import a history file"),
        Binding("c", "bring_in('calendar')", "Calendar", show=False, tooltip="Add a calendar"),
        Binding("r", "refresh", "Refresh", show=False, tooltip="Fetch the calendars again now"),
        Binding("ctrl+t", "switch_theme", "Theme", show=False, tooltip="Switch between light and dark"),
        Binding("question_mark", "help", "Help", tooltip="Show help"),
        Binding("ctrl+p", "command_palette", show=False, priority=True, tooltip="Search every command and theme"),
        Binding("q", "quit", "Quit", tooltip="Quit"),
    ]

    def __init__(self, assistant: Assistant, launch: Launch) -> None:
        super().__init__(ansi_color=True if "NO_COLOR" in os.environ else None)  # or Textual would send greys
        self.launch, self.store = launch, Store(assistant)
        self.store.user = launch.user
        self.several_people = len(assistant.folder.person_files()) > 1
        self.problems: dict[str, str] = {}
        self._background = Background(assistant, self.post_message)
        self._panes: dict[str, Pane[Any]] = {}
        self._tab = "people" if self.several_people and launch.user is None else "today"
        self._unseen, self._own = 0, True
        self.busy = False  # with an import, whose people come and go until it ends
        self._setting_up = False  # Until the map and the names are in, an alert would be a worse one.
        self._seen: Seen | None = None
        self._crash: BaseException | None = None
        self._following = asyncio.Lock()
        self._bar, self._container = TabBar(), Container(id="panes")
        themes.start(self, assistant.folder)

    @property
    def tabs(self) -> list[str]:
        return [name for name in PANES if name != "people" or self.several_people]

    @property
    def pane(self) -> Pane[Any]:
        return self._panes[self._tab]

    def get_default_screen(self) -> Screen[Any]:
        # Its first resize would set the class, and then style everything a second time.
        width, height = self.size
        return Screen(id="_default", classes=f"{'-wide' if width >= WIDE else '-narrow'}{' -tall' * (height >= TALL)}")

    def compose(self) -> ComposeResult:
        yield from (self._bar, self._container, KeyBar())

    def get_css_variables(self) -> dict[str, str]:
        self.theme_variables = super().get_css_variables() | themes.place_variables(self.current_theme)
        return self.theme_variables

    async def on_mount(self) -> None:
        await self.action_open(self._tab)
        if self._tab == "today":
            await self.pane.loaded()  # Nothing is drawn until this returns, so there is no empty frame to draw first.
        self.theme_changed_signal.subscribe(self, lambda theme: themes.remember(self, self.store.folder))
        self._follow_for_ever()
        self.set_timer(SETTLE_S, self._settle)
        if self.store.user is None and not self.several_people:
            self._set_up()
        if self.launch.demo:
            self.tell(self.launch.demo.summary, title="Demo")

    def on_unmount(self) -> None:
        self.store.close()
        self._background.close()

    @work
    async def _set_up(self) -> None:
        self._setting_up = True
        await import_module("tui.app.first_run.steps").lead_through(self)
        self._setting_up = False
        self._serve()

    @work
    async def _settle(self) -> None:
        """What can wait: on a slow computer it would otherwise hold up the first forecast."""
        if self._tab == "today" and self._tab in self._panes:
            with suppress(WorkerCancelled):
                await self.pane.loaded()
        self._serve()
        self.run_worker(lambda: [import_module(module) for module, _ in PANES.values()], thread=True)

    async def action_open(self, name: str) -> None:
        if name not in self.tabs:
            return
        if name not in self._panes:
            module, pane_class = PANES[name]
            self._panes[name] = getattr(import_module(module), pane_class)(id=name)
            await self._container.mount(self._panes[name])
        self._tab = name
        for pane in self._panes.values():
            pane.display = pane is self.pane
        if name == "alerts":
            self._unseen = 0
            self.clear_notifications()
        self.pane.reload()
        self.pane.take_focus()
        self._draw_bar()

    def switch_to(self, user: str | None, *, own: bool) -> None:
        """`own` is the person that the app is for, as against one who is being looked at."""
        self.store.user, self._seen, self._unseen, self.problems = user, None, 0, {}
        self._own = own
        self._serve()
        self.call_next(self._start_afresh)

    async def _start_afresh(self) -> None:
        stale = [self._panes.pop(name) for name in list(self._panes) if name != "people"]
        await self._container.remove_children(stale)
        await self.action_open("people" if self.store.user is None and self.several_people else "today")

    @work(exclusive=True, group="serve")
    async def _serve(self) -> None:
        self._background.run_for(None)
        if self._setting_up or self.launch.looking_back:
            return
        with suppress(AssistantError):
            if self.store.user and not await self.store.read(lambda p: p.is_from_site):
                demo = self.launch.demo is not None
                self._background.run_for(self.store.user, outside=self._own and not demo, demo=demo)

    @work
    async def _follow_now(self) -> None:
        await self.follow_store()

    @work
    async def _follow_for_ever(self) -> None:
        while True:
            await self.follow_store()
            await asyncio.sleep(FOLLOW_S)

    async def follow_store(self, *, own: bool = False) -> None:
        """Reload what is on screen if any process has changed it, or the minute has. `own` is for a first person."""
        async with self._following:
            try:
                await self._follow_people(own)
                if self.launch.demo and self.launch.demo.is_due(self.store.clock()):
                    await self.store.change(self.launch.demo.record)
                seen = await self.store.read(self._look) if self.store.user else None
            except (AssistantError, OSError, Cancelled):
                seen = None
            before, self._seen = self._seen, seen
            changed = (before and before.revision) != (seen and seen.revision)
            ticked = before and seen and before.minute != seen.minute
            if self._tab in self._panes and (
                (changed and self.pane.FOLLOWS_STORE) or (ticked and self.pane.FOLLOWS_CLOCK)
            ):
                self.pane.reload()
            self._draw_bar()

    async def _follow_people(self, own: bool) -> None:
        count, present = await self.store.census()
        if self.busy:
            return
        self.several_people = count > 1
        if self.store.user is None and count == 1:
            for name in (await self.store.work(lambda assistant, _: assistant.people()))[:1]:
                self.switch_to(name, own=own)
        elif self.store.user is not None and not present:
            self.switch_to(None, own=False)
        elif self.store.user is None and self.several_people and "people" not in self._panes:
            self.call_next(self.action_open, "people")

    def _look(self, person: Person) -> Seen:
        minute = person.now().replace(second=0, microsecond=0)
        return Seen(self.store.revision(person), minute, ClockFace.of(person))

    def _draw_bar(self) -> None:
        seen, past, demo = self._seen, self.launch.looking_back, self.launch.demo
        user = line((self.store.user or "" if self.several_people else "", MUTED))
        time = seen.face.time(seen.minute) if seen else ""
        date = f"{day_name(seen.minute, year=past)} " if seen else ""
        mode = line((f"generated ×{demo.speed:g}" if demo else "looking back" if past else "", WARNING))
        trouble = line((f"! {', '.join(self.problems)}" if self.problems else "", WARNING))
        choices = [[user, line(date, time), mode], [user, line(time), mode], [user, mode], [mode], []]
        notes = [line((" · ", MUTED)).join(filter(None, [*parts, trouble])) for parts in choices]
        self._bar.show(self.tabs, self._tab, self._unseen, notes)

    def on_alerts_arrived(self, message: AlertsArrived) -> None:
        if message.user != self.store.user:
            return
        self._unseen += len(message.alerts) * (self._tab != "alerts")
        if loud := [alert for alert in message.alerts if not alert.quiet]:
            # One toast for all that come together, which would otherwise fill a small screen.
            first = next((alert for kind in PRESSING for alert in loud if alert.kind == kind), loud[0])
            title = first.kind.title() + f" (and {len(loud) - 1} more under Alerts)" * (len(loud) > 1)
            severity: SeverityLevel = (
                "warning" if first.kind in PRESSING and first.kind != "reminder" else "information"
            )
            self.tell(short_links(first.text), severity, title=title, seconds=ALERT_TOAST_S)
        self._follow_now()

    def on_problem_changed(self, problem: ProblemChanged) -> None:
        if problem.user != self.store.user:
            return
        if problem.message is None:
            self.problems.pop(problem.part, None)
        else:
            self.problems[problem.part] = problem.message
            self.tell(f"{problem.message}\nwherenext doctor says more.", "warning", title=f"Problem: {problem.part}")
        self._draw_bar()

    def tell(self, text: str, severity: SeverityLevel = "information", *, title: str = "", seconds: float = 6) -> None:
        self.notify(
            printable(text, lines=True), title=printable(title), severity=severity, timeout=seconds, markup=False
        )

    async def apply(self, edit: Callable[[Person], object], done: str | None = None) -> None:
        """Make a change. Say `done`, or else the sentence that the change returns if any, or why it failed."""
        try:
            result = await self.store.change(edit)
        except (AssistantError, OSError) as error:
            self.tell(str(error), "error", seconds=ALERT_TOAST_S)
            return
        if said := done or (result if isinstance(result, str) else None):
            self.tell(said)
        await self.follow_store()

    @work
    async def action_bring_in(self, what: str) -> None:
        from tui.app.setup import add_calendar, import_history

        if self.launch.demo:
            self.tell("The demo's folder is removed when you quit. Run wherenext with no command for your own data.")
        elif self.store.user is None and self.several_people:
            self.tell("Choose a person first.")
        elif said := await (import_history if what == "history" else add_calendar)(self):
            self.tell(said, seconds=ALERT_TOAST_S)

    @work(exclusive=True, group="refresh")
    async def action_refresh(self) -> None:
        if self.store.user:
            await self.apply(_refresh_calendars)
        self.pane.reload()

    def action_switch_theme(self) -> None:
        if not self.no_color:
            self.theme = (themes.LIGHT if self.current_theme.dark else themes.DARK).name

    def action_help(self) -> None:
        from tui.app.dialogs import Show, Wording
        from tui.app.help import help_text

        self.push_screen(Show(Wording(f"Help: {self._tab.title()}", accept=None, leave="Close"), help_text(self)))

    def get_system_commands(self, screen: Screen[Any]) -> Iterable[SystemCommand]:
        from tui.app.help import palette_commands

        return palette_commands(self)

    def bell(self) -> None:
        """Textual rings it while it handles a crash, which is the one public way to learn the cause."""
        self._crash = self._crash or sys.exception()
        super().bell()

    def panic(self, *renderables: RenderableType) -> None:
        self._crash = self._crash or sys.exception()
        super().panic(*renderables)

    def run(self, **options: Any) -> None:
        """A crash ends with a plain traceback."""
        # Textual's own report lists local variables, which here hold coordinates and secret addresses.
        self.error_console.quiet = True
        super().run(**options)
        if self.return_code:
            cause = self._crash.error if isinstance(self._crash, WorkerFailed) else self._crash
            traceback.print_exception(cause or RuntimeError("The app stopped unexpectedly."))

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool | None:
        return action != "command_palette" or len(self.screen_stack) == 1


@dataclass(frozen=True)
class Seen:
    revision: object
    minute: datetime
    face: ClockFace


def _refresh_calendars(person: Person) -> str:
    calendars = person.calendars.refresh(force=True)
    if failed := [f"{calendar.name}: {calendar.error}" for calendar in calendars if calendar.error]:
        raise AssistantError("\n".join(failed))
    return "The calendars are up to date." if calendars else "There is no calendar to refresh. Press c to add one."
