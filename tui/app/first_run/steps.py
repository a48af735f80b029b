"""From an empty store to a first useful day, in steps that can each be skipped."""

from __future__ import annotations

from dataclasses import replace
from typing import TYPE_CHECKING

from textual.content import Content
from textual.screen import ModalScreen

from assistant import AssistantError, Person
from tui.app.dialogs import Tick, Wording
from tui.app.first_run.day import FirstDay, first_day
from tui.app.first_run.places import NamePlaces, draw_link, places_to_name
from tui.app.setup import CALENDAR, IMPORT, MAP, add_calendar, add_map, import_history
from tui.app.text import GOOD, MUTED, advice, line, paragraph

if TYPE_CHECKING:
    from tui.app.application import WherenextApp

STEPS = ("History", "Calendars", "Map", "Places", "Links", "Your day")
WELCOME = (
    "wherenext learns your routine and speaks up in time. Your data stays on this computer. "
    "To look around first: `ctrl+q`, then `wherenext demo`."
)
ANOTHER = replace(CALENDAR, title="Add another calendar", prompt=advice("Work, family, a club? `esc` if that is all."))


async def lead_through(app: WherenextApp) -> None:
    backdrop: ModalScreen[None] = ModalScreen(classes="-alone")  # so that the tabs do not flash up between steps
    await app.push_screen(backdrop)
    try:
        await _take_steps(app)
    except AssistantError as error:
        app.tell(str(error), "error")
    await backdrop.dismiss()


async def _take_steps(app: WherenextApp) -> None:
    """Each step is given what the one before did, to show it, and gives what it did itself."""
    said = await import_history(app, _step("History", IMPORT, advice(WELCOME)))
    if app.store.user is None and app.several_people:
        app.tell(f"{said} The file names several people, so choose one.")
        return
    for step in (_add_calendars, _add_map, _name_places, _confirm_links, _show_day):
        said = await step(app, said)
        if app.store.user is None:
            return


async def _add_calendars(app: WherenextApp, said: str | None) -> str | None:
    wording, last = _step("Calendars", CALENDAR, _done(said)), None
    while added := await add_calendar(app, wording):
        wording, last = replace(_step("Calendars", ANOTHER, _done(added)), leave="Done"), added
    return last


async def _add_map(app: WherenextApp, said: str | None) -> str | None:
    if await app.store.read(lambda person: person.maps.revision()):
        return said
    return await add_map(app, _step("Map", MAP, _done(said)))


async def _name_places(app: WherenextApp, said: str | None) -> str | None:
    if not (offers := await app.store.read(places_to_name)):
        return said
    prompt = line("Alerts use these names. Type over one; Enter moves on.")
    wording = _step("Places", Wording("Name the places that matter", prompt, accept="Save"), _done(said))
    for building, name in (await app.push_screen_wait(NamePlaces(wording, offers)) or {}).items():
        await app.apply(lambda person: person.places.rename(building, name))  # noqa: B023 - awaited at once
    return None


async def _confirm_links(app: WherenextApp, said: str | None) -> str | None:
    if not (suggestions := await app.store.read(lambda person: person.calendars.suggestions())):
        return said
    prompt = advice("Are these calendar locations at these places? `space` ticks those that are, and `enter` saves.")
    wording = _step("Links", Wording("Confirm links", prompt, accept="Save"), _done(said))
    if not (confirmed := await app.push_screen_wait(Tick(wording, suggestions, draw_link))):
        return None

    def link(person: Person) -> int:
        return sum(person.calendars.link(each.location, each.building) for each in confirmed)

    events = await app.store.change(link)
    await app.follow_store()
    return f"Linked {events:,} event{'s' * (events != 1)}."


async def _show_day(app: WherenextApp, said: str | None) -> None:
    wording = replace(_step("Your day", Wording("A day with wherenext"), _done(said)), accept="Start", leave=None)
    if await app.push_screen_wait(FirstDay(wording, await app.store.read(first_day))):
        await app.apply(_start_at_login)


def _start_at_login(person: Person) -> str:
    from assistant import login_service

    login_service(person.folder, person.name).install()
    return "Alerts now come with the app closed too. `wherenext service uninstall` stops that."


def _step(step: str, wording: Wording, note: Content | None) -> Wording:
    steps = [
        line((f" {number} {name} ", "bold reverse $text-primary" if name == step else MUTED))
        for number, name in enumerate(STEPS, 1)
    ]
    banner = Content("\n\n").join(filter(None, [line(("›", MUTED)).join(steps), note]))
    title = f"Step {STEPS.index(step) + 1} of {len(STEPS)}: {wording.title}"
    return replace(wording, title=title, banner=banner, leave="Skip")


def _done(said: str | None) -> Content | None:
    return paragraph(f"✓ {said.replace('`', '')}", GOOD) if said else None
