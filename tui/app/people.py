"""The People tab, for a store with several."""

from __future__ import annotations

from dataclasses import dataclass
from typing import ClassVar

from textual import on
from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.content import Content
from textual.widgets import Static

from assistant import Assistant, Listed
from assistant.progress import Progress
from tui.app.pane import Pane
from tui.app.store import HOW_TO_BROWSE
from tui.app.text import GOOD, MUTED, WARNING, Part, advice, fit, line
from tui.app.widgets.rows import Rows
from tui.app.widgets.search import Search
from tui.clock import day_name


@dataclass(frozen=True)
class PeopleView:
    members: list[Listed]
    hidden: int  # from a site's logs, while browsing them is off
    adapted: int  # of everyone, hidden or not


class People(Pane[PeopleView]):
    ABOUT = (
        "Everyone in this store: their calendars, their own push targets, and who has an adapter that fits the model "
        "in use. "
        "`wherenext personalize --all` fits the rest."
    )
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("o", "switch", "Open", tooltip="Switch to this person (also Enter)"),
        Binding("slash", "search", "Search", tooltip="Search by name, or for `failing`"),
    ]
    FOLLOWS_STORE = False  # Reading it looks at every person's file.

    def __init__(self, id: str) -> None:
        super().__init__(id=id)
        self.rows: Rows[Listed] = Rows(
            self._draw_member,
            heading=lambda width: _columns(width, "Name", "Calendars", "Push", "Adapter", "Fitted"),
            key=lambda member: member.name,
            empty=line(("Reading the list…", MUTED)),
            title="People",
        ).add_class("main", "box")
        self.search = Search(self.rows, _words)

    def compose_body(self) -> ComposeResult:
        yield from (self.search, self.rows, Static(id="hidden", classes="hint"))

    @property
    def can_read(self) -> bool:
        return True

    async def fetch(self) -> PeopleView:
        def watch(task: str, done: float, total: float | None) -> None:
            if done and done % 200 == 0:
                self.call_later(setattr, self.rows, "border_title", f"{task}: {done:,} of {total:,}")

        return await self.shell.store.work(_read_people, watch)

    def show(self, view: PeopleView) -> None:
        everyone = len(view.members) + view.hidden
        summary = f"{everyone:,} people, {view.adapted:,} with a current adapter"
        hidden = f"{view.hidden:,} of them come from a site's logs and are not shown."
        self.set_notice(None if view.members else advice(f"{summary}.\n\n{HOW_TO_BROWSE}"))
        self.rows.border_title, self.rows.empty = summary, line(("Nobody matches.", MUTED))
        self.query_one("#hidden", Static).update(advice(f"{hidden} {HOW_TO_BROWSE}" if view.hidden else ""))
        self.search.offer(view.members)

    def action_search(self) -> None:
        self.screen.set_focus(self.search)

    @on(Rows.Chosen)
    def action_switch(self) -> None:
        if member := self.rows.current:
            self.shell.switch_to(member.name, own=False)

    def _draw_member(self, member: Listed, width: int) -> Content:
        name = line(member.name, (" (open)" if member.name == self.shell.store.user else "", MUTED))
        fitted = day_name(member.fitted.astimezone()) if member.fitted else ""
        return _columns(width, name, *_states(member), fitted)


def _states(member: Listed) -> list[tuple[str, str]]:
    """Of their calendars, their own targets and their adapter, each with its style."""
    calendars = ("! failing", WARNING) if member.failing else (str(member.calendars), "")
    adapter = ("✓ current", GOOD) if member.is_current else ("! out of date", WARNING)
    columns = (member.calendars, calendars), (member.targets, (str(member.targets), "")), (member.fitted, adapter)
    return [state if has_any else ("none", MUTED) for has_any, state in columns]


def _words(member: Listed) -> str:
    return " ".join([member.name, *(text for text, _ in _states(member) if text.startswith("!"))])


def _columns(width: int, name: Part, *rest: Part) -> Content:
    calendars, targets, adapter, fitted = rest
    return line(fit(name, min(width - 51, 40)), "  ", fit(calendars, 11), fit(targets, 8), fit(adapter, 15), fitted)


def _read_people(assistant: Assistant, progress: Progress) -> PeopleView:
    everyone, browsing = assistant.listing(progress), assistant.settings.site.browse_people
    members = [person for person in everyone if browsing or not person.is_from_site]
    return PeopleView(members, len(everyone) - len(members), sum(person.is_current for person in everyone))
