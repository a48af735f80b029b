"""Naming the places that matter, and confirming links to them."""

from __future__ import annotations

from typing import ClassVar, NamedTuple

from textual import events, on
from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.containers import Horizontal, VerticalScroll
from textual.content import Content
from textual.style import Style
from textual.widgets import Input, Static

from assistant import MAP_CREDIT, Building, Person, Suggestion
from tui.app.dialogs import Dialog, Wording
from tui.app.text import MUTED, fit, line, lines
from tui.clock import ClockFace
from tui.output import printable
from tui.visits import places_that_matter, recent_visits, usual_times

MOST_PLACES = 8


class Offer(NamedTuple):
    building: Building
    hint: str
    nearby: list[str]  # names from the map


def places_to_name(person: Person) -> list[Offer]:
    """Where there are too many, those that have a name give way."""
    visits, face = recent_visits(person), ClockFace.of(person)
    counts = {place.building: place.visits for place in person.places.all()}
    ranked = places_that_matter(visits)
    chosen = sorted(ranked[: 2 * MOST_PLACES], key=lambda building: building.named)[:MOST_PLACES]
    return [
        Offer(
            building,
            f"{counts[building]:,} visit{'s' * (counts[building] != 1)}, {usual_times(visits[building], face)}",
            [printable(place.name) for place, _ in person.places.nearby(building)],
        )
        for building in ranked
        if building in chosen
    ]


class NamePlaces(Dialog[dict[Building, str]]):
    """Its answer has only the names that changed."""

    AUTO_FOCUS = "Input"
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("up", "app.focus_previous", show=False),
        Binding("down", "app.focus_next", show=False),
        Binding("ctrl+n", "next_nearby", show=False),
    ]

    def __init__(self, wording: Wording, offers: list[Offer]) -> None:
        super().__init__(wording)
        self._offers = {Input(printable(offer.building.name), compact=True): offer for offer in offers}
        self._about = Static(id="where")

    def compose_body(self) -> ComposeResult:
        rows = (
            Horizontal(field, Static(line((offer.hint, MUTED))), classes="naming")
            for field, offer in self._offers.items()
        )
        yield VerticalScroll(*rows, self._about, classes="reading", can_focus=False)

    def on_descendant_focus(self, event: events.DescendantFocus) -> None:
        if isinstance(event.widget, Input):
            self._about.update(_about(self._offers[event.widget]))

    def action_next_nearby(self) -> None:
        if isinstance(field := self.focused, Input) and (nearby := self._offers[field].nearby):
            names = list(dict.fromkeys([printable(self._offers[field].building.name), *nearby]))
            field.value = names[(names.index(field.value) + 1) % len(names)] if field.value in names else nearby[0]

    @on(Input.Submitted)
    def _next(self, event: Input.Submitted) -> None:
        if event.input is list(self._offers)[-1]:
            self.accept()
        else:
            self.focus_next()

    def accept(self) -> None:
        typed = {offer.building: field.value.strip() for field, offer in self._offers.items()}
        self.close({building: name for building, name in typed.items() if name not in ("", printable(building.name))})


def draw_link(suggestion: Suggestion, width: int) -> Content:
    times = suggestion.times_there
    why = f"there for {times} event{'s' * (times != 1)}" if times else "a like name"
    return line(
        fit(suggestion.location.replace("\n", ", "), width - 39),
        " → ",
        fit(suggestion.building.name, 16),
        fit((why, MUTED), 20, right=True),
    )


def _about(offer: Offer) -> Content:
    link = offer.building.map_link
    rows = [line(("On a map: ", MUTED), Content(link).stylize(Style(underline=True, link=link)))] if link else []
    if offer.nearby:
        rows += [line(("Nearby (ctrl+n): ", MUTED), "; ".join(offer.nearby)), line((MAP_CREDIT, MUTED))]
    return lines(rows)
