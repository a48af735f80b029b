"""Short conversations that bring data in. The first run strings them together, and keys start them later."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, TypeVar

from assistant import MAP_CREDIT, Assistant, AssistantError, Building
from assistant.progress import Progress
from tui.app.dialogs import AskText, Choose, Tick, Wording, Working
from tui.app.file_picker import SIGN_IN, FilePicker
from tui.app.sign_in import ACCOUNTS, SERVERS, Answers, Offer
from tui.app.store import Cancelled
from tui.app.text import advice, line
from tui.clock import day_name
from tui.commands.history import count

if TYPE_CHECKING:
    from assistant import CalendarStatus, ImportReport
    from tui.app.application import WherenextApp

Answer = TypeVar("Answer")

IMPORT = Wording(
    "Import history",
    advice(
        "Pick, type or drop a Google Timeline export, a GPX track, an OwnTracks file, a CSV, or a folder of them. "
        "For Home Assistant, Dawarich or an OwnTracks Recorder, `ctrl+s` signs in."
    ),
    accept="Import",
)
CALENDAR = Wording(
    "Add a calendar",
    advice(
        "Pick an .ics file or a folder of them, or paste your calendar's secret iCal address. wherenext follows it, "
        "and tells you when to leave. For iCloud, Nextcloud or Fastmail, `ctrl+s` signs in."
    ),
    accept="Add",
)


MAP = Wording(
    "Add a map",
    advice(
        "A map finds new addresses and names your places, offline. Get your region's .osm.pbf from "
        "download.geofabrik.de, and pick it or paste its URL. No address leaves this computer, unless you set "
        "`maps.geocoder`: that sends coming events' locations to a server."
    ),
    accept="Add",
)

HISTORY_FILES = ("timeline.json", "location-history.json", ".gpx", ".rec", ".json", ".csv")
CALENDAR_FILES = (".ics", ".ical.zip")
MAP_FILES = (".osm.pbf", ".osm", ".osm.gz", ".osm.bz2")


async def with_progress(app: WherenextApp, title: str, job: Callable[[Assistant, Progress], Answer]) -> Answer | None:
    """None if the person cancels it."""
    dialog = Working(title)
    await app.push_screen(dialog)
    try:
        return await app.store.work(job, dialog.report)
    except Cancelled:
        return None
    finally:
        if app.is_running:
            await dialog.finish()


async def import_history(app: WherenextApp, wording: Wording = IMPORT) -> str | None:
    """What was imported, in words, or None if the person gave up."""
    user = app.store.user

    def job(path: str, assistant: Assistant, progress: Progress) -> str:
        return _summary(assistant.importer.import_files([Path(path)], user=user, progress=progress))

    return await _until_it_works(app, wording, "Importing", job, HISTORY_FILES, SERVERS)


async def add_calendar(app: WherenextApp, wording: Wording = CALENDAR) -> str | None:
    user = app.store.user

    def job(source: str, assistant: Assistant, progress: Progress) -> str:
        from assistant import open_source

        progress("Reading the calendar", 0, None)
        copy = open_source(source)  # First, so that a calendar that cannot be had creates nobody.
        progress("Reading its events", 0, None)
        with assistant.person(user, create=True) as person:
            status = person.calendars.add(copy)
        skipped = f" {len(status.skipped):,} could not be read: `wherenext calendar list` says why." * bool(
            status.skipped
        )
        return " ".join([f"Following {status.name}: {count(status.events, 'event')}.{skipped}", *status.notes])

    before = {calendar.id for calendar in await _calendars(app)}
    said = await _until_it_works(app, wording, "Adding the calendar", job, CALENDAR_FILES, ACCOUNTS)
    if len(added := [calendar for calendar in await _calendars(app) if calendar.id not in before]) > 1:
        prompt = advice("Is one of these someone else's? `space` ticks it: it is then shown, and brings no alerts.")
        asking = replace(wording, prompt=prompt, accept="Next", leave=None)
        for calendar in await app.push_screen_wait(Tick(asking, added, lambda each, _: line(each.name))) or ():
            await app.apply(lambda person: person.calendars.set_info(calendar.id, True))  # noqa: B023 - awaited at once
    return said


async def _calendars(app: WherenextApp) -> list[CalendarStatus]:
    with suppress(AssistantError):  # there may be nobody yet
        return await app.store.read(lambda person: person.calendars.all()) if app.store.user else []
    return []


async def add_map(app: WherenextApp, wording: Wording = MAP) -> str | None:
    def job(source: str, assistant: Assistant, progress: Progress) -> str:
        added = assistant.maps.add(source, progress=progress)
        return f"Added {added.name}: {added.addresses:,} addresses and {added.venues:,} venues. {MAP_CREDIT}."

    return await _until_it_works(app, wording, "Adding the map", job, MAP_FILES)


async def choose_place(
    app: WherenextApp, title: str, *, without: Building | None = None, or_typed: bool = False
) -> Building | None:
    """Their own places, most used first, and then those that the site lists. What is typed has the id 0."""
    try:
        own, listed = await app.store.read(lambda person: (person.places.all(), person.places.directory()))
    except AssistantError as error:
        app.tell(str(error), "error")
        return None
    buildings = dict.fromkeys([place.building for place in own] + [building for building, _ in listed])
    choices = [building for building in buildings if building != without]
    if or_typed:
        wording = Wording(title, line("Pick a place, or type an address, coordinates or a link to a map."))
        return await app.push_screen_wait(Choose(wording, choices, _labeller(choices), or_typed=partial(Building, 0)))
    if not choices:
        app.tell("There is no place to choose yet. Press i to import a history file.")
        return None
    return await app.push_screen_wait(Choose(Wording(title), choices, _labeller(choices)))


async def check_in(app: WherenextApp) -> None:
    if app.store.user is None or app.launch.looking_back:
        app.tell("This is a past time." if app.launch.looking_back else "Import some history or add a calendar first.")
        return
    places = []
    with suppress(AssistantError):  # Checking in then fails too, and says why.
        places = await app.store.read(lambda person: person.places.all())
    wording = Wording("Where are you now?", accept="Check in")
    if buildings := [place.building for place in places]:
        question = Choose(wording, buildings, _labeller(buildings), or_typed=lambda name: Building(0, name))
        chosen = await app.push_screen_wait(question)
    else:
        typed = await app.push_screen_wait(AskText(wording, placeholder="Home"))
        chosen = Building(0, typed) if typed else None
    if chosen:
        place = f"#{chosen.id}" if chosen.id else chosen.name
        await app.apply(lambda person: person.history.here(place), f"Checked in at {chosen.name}.")


def _labeller(buildings: list[Building]) -> Callable[[Building], str]:
    """Namesakes are told apart by their ids, which the Places tab and `wherenext places` show too."""
    names = Counter(building.name for building in buildings)
    return lambda building: f"{building.name} #{building.id}" if names[building.name] > 1 else building.name


async def _until_it_works(
    app: WherenextApp,
    wording: Wording,
    doing: str,
    job: Callable[[str, Assistant, Progress], str],
    endings: Sequence[str],
    offers: Sequence[Offer] = (),
) -> str | None:
    typed = ""
    while source := await app.push_screen_wait(FilePicker(wording, typed, endings, or_sign_in=bool(offers))):
        if source == SIGN_IN:
            done, problem = await _sign_in(app, replace(wording, problem=""), offers), ""
        else:
            typed = source
            done, problem = await _attempt(app, doing, partial(job, source))
        if done:
            return done
        wording = replace(wording, problem=problem)
    return None


async def _sign_in(app: WherenextApp, wording: Wording, offers: Sequence[Offer]) -> str | None:
    asking = replace(
        wording, prompt=line("Which do you have? It will be kept up to date."), accept="Next", leave="Back"
    )
    while offer := await app.push_screen_wait(Choose(asking, offers)):
        answers: Answers | None = {}
        problem = ""
        while answers := await app.push_screen_wait(offer.form(wording, answers or {}, problem)):
            done, problem = await _attempt(app, offer.name, partial(offer.job, app.store.user, answers))
            if done:
                return done
    return None


async def _attempt(app: WherenextApp, doing: str, job: Callable[[Assistant, Progress], str]) -> tuple[str | None, str]:
    """What it did, or else why not."""
    app.busy = True
    try:
        done, problem = await with_progress(app, doing, job), "Cancelled. Starting again finishes the job."
    except (AssistantError, OSError) as error:
        done, problem = None, str(error)
    app.busy = False
    await app.follow_store(own=True)
    return done, problem


def _summary(report: ImportReport) -> str:
    counts = [f"Added {report.added:,} records"]
    counts += [f"{report.duplicates:,} were there already"] * bool(report.duplicates)
    counts += [f"skipped {count:,} ({reason})" for reason, count in list(report.reasons.items())[:3]]
    period = (
        f" They run from {day_name(report.first)} to {day_name(report.last)}." if report.first and report.last else ""
    )
    return " ".join([f"{'; '.join(counts)}.{period}", *report.notes])
