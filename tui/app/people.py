"""The People tab, for a store with several."""

from __future__ import annotations

from dataclasses import dataclass
from datetime import datetime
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

ADAPTER_STYLES = {"✓ current": GOOD, "! out of date": WARNING, "none": MUTED}


@dataclass(frozen=True)
class Member:
    name: str
    adapter: str  # a key of ADAPTER_STYLES
    fitted: datetime | None


@dataclass(frozen=True)
class PeopleView:
    members: list[Member]
    hidden: int  # from a site's logs, while browsing them is off
    adapted: int  # of everyone, hidden or not


class People(Pane[PeopleView]):
    ABOUT = (
        "Everyone in this store, and who has an adapter that fits the model in use. "
        "`wherenext personalize --all` fits the rest."
    )
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("o", "switch", "Open", tooltip="Switch to this person (also Enter)"),
        Binding("slash", "search", "Search", tooltip="Search by name"),
    ]
    FOLLOWS_STORE = False  # Reading it looks at every person's file.

    def __init__(self, id: str) -> None:
        super().__init__(id=id)
        self.rows: Rows[Member] = Rows(
            self._draw_member,
            heading=lambda width: _columns(width, "Name", "Adapter", "Fitted"),
            key=lambda member: member.name,
            empty=line(("Reading the list…", MUTED)),
            title="People",
        ).add_class("main", "box")
        self.search = Search(self.rows, lambda member: member.name)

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

    def _draw_member(self, member: Member, width: int) -> Content:
        name = line(member.name, (" (open)" if member.name == self.shell.store.user else "", MUTED))
        fitted = day_name(member.fitted) if member.fitted else ""
        return _columns(width, name, (member.adapter, ADAPTER_STYLES[member.adapter]), fitted)


def _columns(width: int, name: Part, adapter: Part, fitted: Part) -> Content:
    return line(fit(name, min(width - 34, 40)), "  ", fit(adapter, 16), fitted)


def _read_people(assistant: Assistant, progress: Progress) -> PeopleView:
    def member(person: Listed) -> Member:
        state = "✓ current" if person.is_current else "! out of date" if person.fitted else "none"
        return Member(person.name, state, person.fitted and person.fitted.astimezone())

    everyone, browsing = assistant.listing(progress), assistant.settings.site.browse_people
    members = [member(person) for person in everyone if browsing or not person.is_from_site]
    return PeopleView(members, len(everyone) - len(members), sum(person.is_current for person in everyone))
