"""The Places tab."""

from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime
from typing import ClassVar

from textual import on, work
from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.containers import Horizontal, Vertical
from textual.content import Content
from textual.widgets import Static

from assistant import MAP_CREDIT, PLACE_TYPES, AssistantError, Building, Person, PlaceSummary
from tui.app.dialogs import AskText, Choose, Confirm, Dialog, Wording
from tui.app.pane import NO_HISTORY, Pane
from tui.app.places.map import PlaceMap
from tui.app.setup import add_map, choose_place
from tui.app.text import MUTED, advice, fit, line, lines, place_colour
from tui.app.widgets.rows import Rows
from tui.app.widgets.search import Search
from tui.clock import ClockFace, day_name
from tui.commands.history import count
from tui.visits import when_usually

Unlinked = tuple[str, int]  # a location as a calendar writes it, and how many events are there


@dataclass(frozen=True)
class PlacesView:
    places: list[PlaceSummary]
    unlinked: list[Unlinked]
    usually: dict[Building, str]
    now: datetime


class Places(Pane[PlacesView]):
    ABOUT = (
        "Your buildings, most used first. Names, types and merges survive later imports. Calendar locations that "
        "match no place are listed under them: once linked, their alerts allow for the trip."
    )
    EMPTY = f"Places are found in your history.\n\n{NO_HISTORY}"
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("slash", "search", "Search", tooltip="Search names, aliases, rooms and types"),
        Binding("n", "rename", "Name", tooltip="Rename this place (also Enter)"),
        Binding("t", "set_type", "Type", tooltip="Set this place's type"),
        Binding("m", "merge", "Merge", tooltip="Merge this place into another"),
        Binding("f", "forget", "Forget", tooltip="Erase this place and every record at it"),
        Binding("l", "link", "Link", tooltip="Link a calendar location to a place"),
        Binding("a", "alias", "Alias", show=False, tooltip="Give this place another name that calendars use"),
        Binding("o", "add_map", "Add a map", show=False, tooltip="Add an OpenStreetMap extract, which names places"),
    ]

    def __init__(self, id: str) -> None:
        super().__init__(id=id)
        self.rows: Rows[PlaceSummary] = Rows(
            _draw_place,
            heading=lambda width: _columns(width, "Name", "Type", "Visits", "Hours"),
            key=lambda place: place.building.id,
        ).add_class("main", "box")
        self.unlinked: Rows[Unlinked] = Rows(
            lambda item, width: line(fit(item[0], width - 10), fit((count(item[1], "event"), MUTED), 10, right=True)),
            title="Calendar locations with no place (l links)",
            id="unlinked",
        ).add_class("box")
        self.search = Search(self.rows, _words)
        self.view: PlacesView | None = None

    def compose_body(self) -> ComposeResult:
        yield Horizontal(
            Vertical(self.search, self.rows, self.unlinked, id="list"),
            Vertical(Static(id="about", classes="box"), PlaceMap(), id="beside"),
            classes="columns",
        )

    def read(self, person: Person) -> PlacesView:
        usually = when_usually(person, ClockFace.of(person))
        return PlacesView(person.places.all(), person.calendars.unlinked(), usually, person.now())

    def show(self, view: PlacesView) -> None:
        self.view = view
        self.set_notice(None if view.places or view.unlinked else advice(self.EMPTY))
        self.rows.border_title = (
            f"Places ({len(view.places):,})" + ", over the whole history" * self.shell.launch.looking_back
        )
        self.rows.empty = line(("No place matches.", MUTED)) if view.places else advice(NO_HISTORY)
        self.query_one("#beside").display = bool(view.places)
        self.search.offer(view.places)
        self.unlinked.show(view.unlinked)
        if self.unlinked.has_focus and not view.unlinked:
            self.take_focus()
        self.unlinked.display = bool(view.unlinked)
        self.unlinked.styles.height = min(len(view.unlinked), 4) + 2

    @on(Rows.Highlighted)
    def _show_place(self) -> None:
        if self.view:
            place, about = self.rows.current, self.query_one("#about", Static)
            about.border_title = line(f"{place.building.name} #{place.building.id}") if place else None
            about.update(_describe(place, self.view) if place else "")
            self.query_one(PlaceMap).show([other.building for other in self.view.places], self._building)

    @on(Rows.Chosen)
    def _edit(self, message: Rows.Chosen) -> None:
        (self.action_link if message.rows is self.unlinked else self.action_rename)()

    @property
    def _building(self) -> Building | None:
        return self.rows.current.building if self.rows.current else None

    def action_search(self) -> None:
        self.screen.set_focus(self.search)

    @work
    async def action_rename(self) -> None:
        if building := self._building:
            question = await self._ask_name(building)
            if (name := await self.app.push_screen_wait(question)) and name != building.name:
                self.apply(lambda person: person.places.rename(building, name), f"{building.name} is now {name}.")

    async def _ask_name(self, building: Building) -> Dialog[str]:
        nearby = []
        if building.wants_name:
            with suppress(AssistantError):  # Renaming then fails too, and says why.
                nearby = await self.shell.store.read(lambda person: person.places.nearby(building))
        if not nearby:
            return AskText(Wording(f"Rename {building.name}", accept="Rename"), building.name)
        labels = {place.name: f"{place.name} ({away_m:.0f} m)" for place, away_m in nearby}
        prompt = lines([line("Pick what is there, or type a name."), line((MAP_CREDIT, MUTED))])
        wording = Wording(f"Rename {building.name}", prompt, accept="Rename")
        return Choose(wording, list(labels), lambda name: labels.get(name, name), or_typed=str, typed_first=True)

    @work
    async def action_add_map(self) -> None:
        if added := await add_map(self.shell):
            self.shell.tell(added)

    @work
    async def action_alias(self) -> None:
        if building := self._building:
            question = AskText(Wording(f"Another name for {building.name}", accept="Add"))
            if name := await self.app.push_screen_wait(question):
                self.apply(lambda person: person.places.alias(building, name), f"{name} now means {building.name}.")

    @work
    async def action_set_type(self) -> None:
        if building := self._building:
            question = Choose(Wording(f"Type of {building.name}", accept="Set"), sorted(PLACE_TYPES))
            if kind := await self.app.push_screen_wait(question):
                self.apply(lambda person: person.places.set_type(building, kind))

    @work
    async def action_merge(self) -> None:
        building = self._building
        if building and (into := await choose_place(self.shell, f"Merge {building.name} into", without=building)):
            warning = line(f"Every stay at {building.name} becomes a stay at {into.name}. This cannot be undone.")
            if await self.app.push_screen_wait(Confirm(Wording("Merge them?", warning, accept="Merge"))):
                self.apply(lambda person: person.places.merge(building, into), f"Merged into {into.name}.")

    @work
    async def action_forget(self) -> None:
        if place := self.rows.current:
            building = place.building
            warning = line(
                f"This erases {building.name}, its {place.visits:,} visits, the alerts that name it, and your adapter, "
                "which learned from them. It cannot be undone."
            )
            if await self.app.push_screen_wait(Confirm(Wording(f"Forget {building.name}?", warning, accept="Forget"))):
                self.apply(lambda person: person.places.forget(building), f"Forgot {building.name}.")

    @work
    async def action_link(self) -> None:
        item = self.unlinked.current
        if item is None:
            self.shell.tell("Every calendar location of the weeks around now has a place.")
            return
        if not self.unlinked.has_focus and len(self.unlinked.items) > 1:
            question = Choose(Wording("Link which location?", accept="Next"), self.unlinked.items, lambda it: it[0])
            item = await self.app.push_screen_wait(question)
        if item and (building := await choose_place(self.shell, f"Where is {item[0]}?", or_typed=True)):
            location = item[0]

            def link(person: Person) -> str:
                place = building if building.id else person.place_at(building.name, location)
                events = person.calendars.link(location, place)
                return f"{location} is at {place.name}: {events:,} event{'s' * (events != 1)}."

            self.apply(link)


def _words(place: PlaceSummary) -> str:
    building = place.building
    return " ".join([building.name, building.type, building.label or "", *place.aliases, *place.rooms])


def _columns(width: int, name: Content | str, kind: str, visits: str, hours: str) -> Content:
    return line(fit(name, width - 24), " ", fit(kind, 10), fit(visits, 7, right=True), fit(hours, 6, right=True))


def _draw_place(place: PlaceSummary, width: int) -> Content:
    building = place.building
    name = line(("▌", place_colour(building)), (building.name, "" if building.named else "italic"))
    return _columns(width, name, building.kind, f"{place.visits:,}", f"{place.hours:.0f}" if place.hours >= 1 else "<1")


def _describe(place: PlaceSummary, view: PlacesView) -> Content:
    building, seen = place.building, place.last_seen
    facts = {
        "When": view.usually.get(building),
        "Last": day_name(seen, year=seen.year != view.now.year) if seen else "never visited",
        "Type": building.kind,
        "Rooms": ", ".join(place.rooms),
        "Also": ", ".join(place.aliases),
    }
    hint = [advice("`n` gives it a name")] * building.is_nameless
    hint += [line(("© OpenStreetMap contributors", MUTED))] * building.from_map
    return lines([*hint, *(line((f"{label:6}", MUTED), fact) for label, fact in facts.items() if fact)])
