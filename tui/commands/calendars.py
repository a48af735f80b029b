"""Commands that follow calendars, link their events to places, and list them."""

from __future__ import annotations

from dataclasses import asdict
from datetime import timedelta
from typing import TYPE_CHECKING

import click

from assistant import MAP_CREDIT, AssistantError, Person
from tui.commands.history import count, print_filled
from tui.commands.options import ask_secret, json_option, open_person, person_if_it_works, user_option
from tui.output import print_json, print_table, printable, progress_bar, say, warn

if TYPE_CHECKING:
    from assistant import CalendarStatus, Event
    from tui.clock import ClockFace


@click.group(epilog="Example: wherenext calendar add ~/Downloads/timetable.ics")
def calendar() -> None:
    """Follow calendars, and link their events to places."""


@calendar.command(epilog="Example: wherenext calendar add ~/.calendars/work --me ana@example.org")
@click.argument("sources", metavar="SOURCE...", nargs=-1, required=True)
@click.option("--public", is_flag=True, help="Its events are listings you might like, not your own commitments.")
@click.option("--me", metavar="EMAIL", multiple=True, help="Your address, to leave out what you declined. Repeatable.")
@user_option
@json_option
def add(sources: tuple[str, ...], public: bool, me: tuple[str, ...], user: str | None, as_json: bool) -> None:
    """Follow .ics files, zips or folders of them, or https or webcal URLs.

    Give - as SOURCE to be asked for it, which keeps a secret URL out of your shell's history.
    """
    from assistant import addresses, open_source

    mine, copies = addresses(me), [open_source(ask_secret("URL") if each == "-" else each) for each in sources]
    for copy in copies:
        with person_if_it_works(user) as person:
            status = person.calendars.add(copy, public=public, me=mine)
        _say_following(status, as_json)
    _say_what_is_unlinked(person, as_json)


def _say_following(status: CalendarStatus, as_json: bool) -> None:
    if as_json:
        print_json(asdict(status))
    else:
        events = count(status.events, "listing" if status.public else "event")
        say(f"Following {printable(status.name)} as calendar {status.id}: {events}.")
    _warn_of_remarks(status)


def _say_what_is_unlinked(person: Person, as_json: bool) -> None:
    if not as_json and (unlinked := person.calendars.unlinked()):
        by_map = "" if person.maps.revision() else " A map finds addresses: `wherenext map`."
        say(f"{count(len(unlinked), 'location')} matched no place yet. See `wherenext calendar link`.{by_map}")


@calendar.command(epilog="Example: wherenext calendar connect icloud --login ana@example.org")
@click.argument("server")
@click.option("--login", required=True, metavar="NAME", help="The name or email address that you sign in with.")
@click.option("--only", metavar="CALENDAR", multiple=True, help="Follow just the calendar of this name. Repeatable.")
@click.option("--me", metavar="EMAIL", multiple=True, help="An address of yours that the server lacks. Repeatable.")
@user_option
@json_option
def connect(
    server: str, login: str, only: tuple[str, ...], me: tuple[str, ...], user: str | None, as_json: bool
) -> None:
    """Follow the calendars of a CalDAV account, read-only.

    SERVER is icloud, fastmail or a URL, such as your Nextcloud's. An app password is asked for, or read from standard
    input. Run it again to give a new one.
    """
    from assistant import account_url, addresses, open_account

    mine, url = addresses(me), account_url(server)
    account = open_account(url, login, ask_secret("App password"))
    with person_if_it_works(user) as person:
        statuses = person.calendars.connect(account, only=only, me=mine)
    for status in statuses:
        _say_following(status, as_json)
    _say_what_is_unlinked(person, as_json)
    followed = dict(person.calendars.signed_in())
    if others := [name for url, name in account.calendars.items() if url not in followed]:
        warn(printable(f"Not followed: {', '.join(others)}. --only NAME adds one."))
    elif len(statuses) > 1 and not as_json:
        say("If one is not yours to attend, `wherenext calendar info NUMBER` stops its alerts.")


@calendar.command("list", epilog="Example: wherenext calendar list")
@user_option
@json_option
def list_calendars(user: str | None, as_json: bool) -> None:
    """List the calendars, the age of each copy, and what could not be read."""
    person = open_person(user)
    _print_calendars(person, person.calendars.all(), as_json)


@calendar.command(epilog="Example: wherenext calendar remove 2")
@click.argument("number", type=int)
@user_option
def remove(number: int, user: str | None) -> None:
    """Stop following a calendar, and delete its copy, alerts and mutes. NUMBER is from `calendar list`."""
    open_person(user).calendars.remove(number)
    say(f"Removed calendar {number}.")


@calendar.command(epilog="Example: wherenext calendar info 2")
@click.argument("number", type=int)
@click.option("--off", is_flag=True, help="Its events are your own commitments after all.")
@user_option
def info(number: int, off: bool, user: str | None) -> None:
    """Mark a calendar as information only, such as a partner's.

    Its events stay in the agenda. They bring no alert, clash with nothing, and do not steer the forecast.
    """
    open_person(user).calendars.set_info(number, not off)
    say(f"Calendar {number} {'brings alerts again' if off else 'is now for information only'}.")


@calendar.command(epilog="Example: wherenext calendar refresh")
@user_option
@json_option
def refresh(user: str | None, as_json: bool) -> None:
    """Read every calendar again now. One that fails keeps its last good copy."""
    person = open_person(user)
    statuses = person.calendars.refresh(force=True)
    _print_calendars(person, statuses, as_json)
    with progress_bar() as progress:
        person.calendars.ask_geocoder(person.settings.maps, progress)
    if any(status.error for status in statuses):
        raise click.exceptions.Exit(1)


@calendar.command(epilog='Example: wherenext calendar link "MW 1801" "Mechanical Engineering" --room 1801')
@click.argument("location", required=False)
@click.argument("place", required=False)
@click.option("--room", help="The room, if the location does not give it.")
@click.option("--remove", "undo", is_flag=True, help="Take away the link that you made for LOCATION.")
@user_option
@json_option
def link(
    location: str | None, place: str | None, room: str | None, undo: bool, user: str | None, as_json: bool
) -> None:
    """Say once which PLACE a LOCATION in your calendars means.

    PLACE is one of yours, an address on the map, coordinates or a link to a map. For events with no location, give
    their title. With no arguments, list your links and the locations that match
    no place.
    """
    if (location is None and (room or undo)) or (location is not None and undo == (place is not None)):
        raise click.UsageError("Give a LOCATION and a PLACE, or a LOCATION and --remove.")
    person = open_person(user)
    if location is None:
        _print_links(person, as_json)
    elif place is None:
        person.calendars.unlink(location)
        (warn if as_json else say)(f"{location!r} is no longer linked by hand.")
    else:
        building = person.place_at(place, location)
        events = person.calendars.link(location, building, room)
        if as_json:
            print_json({"location": location, "building": building.name, "room": room, "events": events})
        elif events:
            say(f"Linked {count(events, 'event')} at {location!r} to {printable(building.name)}.")
        if not events:
            warn(
                f"No event matches {location!r}. The link is kept for events to come, and `--remove` takes it away. "
                "`wherenext calendar link` lists the locations that need one."
            )


@click.command(epilog="Example: wherenext agenda --from today --to 'friday 18:00'")
@click.option("--from", "start", metavar="TIME", default="today", show_default=True, help="The start of the period.")
@click.option("--to", "end", metavar="TIME", help="Its end; a day alone is its first moment.  [default: a week later]")
@click.option("--at", metavar="TIME", help="Link events to places by what was known then.")
@user_option
@json_option
def agenda(start: str, end: str | None, at: str | None, user: str | None, as_json: bool) -> None:
    """List events and where they are, without cancelled or declined ones."""
    person = open_person(user)
    first = person.when(start)
    last = person.when(end) if end else first + timedelta(weeks=1)
    if last.timestamp() <= first.timestamp():
        raise AssistantError(
            "--to must be after --from. A day alone means its midnight, so give the day after the last."
        )
    known_at = person.when(at) if at else None
    statuses = person.calendars.refresh(hurried=True)
    for status in statuses:
        _warn_if_stale(person, status)
    events = person.calendars.events(first, last, at=known_at)
    if as_json:
        for event in events:
            print_json(_event_line(event))
    elif events:
        _print_events(person, events)
    else:
        say(
            "No events in that period." if statuses else "No calendars yet. Add one with `wherenext calendar add FILE`."
        )


def _warn_of_remarks(status: CalendarStatus) -> None:
    for remark in (*(f"Skipped {skipped}." for skipped in status.skipped), *status.notes):
        warn(printable(f"{status.name}: {remark}"))


def _age(person: Person, status: CalendarStatus) -> str:
    from tui.clock import ago

    return ago(person.clock() - status.refreshed)


def _warn_if_stale(person: Person, status: CalendarStatus) -> None:
    if status.error:
        warn(printable(f"{status.name}: {status.error} Using the copy from {_age(person, status)}."))


def _print_calendars(person: Person, statuses: list[CalendarStatus], as_json: bool) -> None:
    if as_json:
        for status in statuses:
            print_json(asdict(status))
        return
    if not statuses:
        say("No calendars yet. Add one with `wherenext calendar add FILE`.")
        return
    rows = [(s.id, s.name, _kind(s), f"{s.events:,}", _age(person, s), s.source) for s in statuses]
    print_table((">#", "Name", "Kind", ">Events", "Copy from", "Source"), rows)
    for status in statuses:
        _warn_if_stale(person, status)
        _warn_of_remarks(status)


def _kind(status: CalendarStatus) -> str:
    return "information" if status.info else "public" if status.public else "yours"


def _print_links(person: Person, as_json: bool) -> None:
    likely = {suggestion.location: suggestion.building.name for suggestion in person.calendars.suggestions()}
    rows: list[tuple[str, str | None, str | None, int | None, str | None]] = []
    rows += [(text, building.name, room, None, None) for text, building, room in person.calendars.links()]
    rows += [(text, None, None, events, likely.get(text)) for text, events in person.calendars.unlinked()]
    if as_json:
        for row in rows:
            print_json(dict(zip(("location", "building", "room", "events", "suggested"), row, strict=True)))
    elif rows:
        shown = [
            (text.replace("\n", ", "), place or "not linked" + f" (perhaps {guess})" * bool(guess), room, events)
            for text, place, room, events, guess in rows
        ]
        print_table(("Location", "Place", "Room", ">Events waiting"), shown)
        say('Link one with `wherenext calendar link "LOCATION" "PLACE"`. PLACE may be an address or a map link.')
    else:
        say("No location in the eight weeks either side of today needs a link.")


def _event_line(event: Event) -> dict[str, object]:
    fields = ("title", "start", "end", "all_day", "room", "location", "venue", "link", "lat", "lon", "tentative")
    line = {field: getattr(event, field) for field in (*fields, "public", "linked_by", "series", "shown_as", "info")}
    if event.lat is None and event.building:
        line |= {"lat": event.building.lat, "lon": event.building.lon}
    return {**line, "building": event.building and event.building.name, "approximate": event.approximate}


def _print_events(person: Person, events: list[Event]) -> None:
    from tui.clock import ClockFace, day_name

    face, rows, previous = ClockFace.of(person), [], None
    for event in events:
        day = event.start.date()
        marks = " (tentative)" * event.tentative + (" (information)" if event.info else " (listing)" * event.public)
        heading = day_name(day) if day != previous else ""
        rows.append((heading, _when(event, face), event.title + marks, _where(event), _how_found(event)))
        previous = day
    print_filled(("Day", "Time", "Event", "Where", "Found by"), rows)
    if any(event.linked_by in ("map", "geocoder") or (event.building and event.building.from_map) for event in events):
        say(f"{MAP_CREDIT}.")


def _how_found(event: Event) -> str:
    by = event.linked_by or ("" if event.lat is None else "coordinates")
    return "" if event.venue == "online" else by + ", roughly" * event.approximate


def _when(event: Event, face: ClockFace) -> str:
    from tui.clock import day_name

    last_day = max(event.start, event.end - timedelta(seconds=1)).date()
    until = f" {day_name(last_day, year=False)}" if last_day != event.start.date() else ""
    if event.all_day:
        return f"until{until}" if until else "all day"
    return face.time(event.start) + ("" if event.end == event.start else f"–{face.ending(event.end)}{until}")


def _where(event: Event) -> str:
    from assistant import with_room

    if event.venue == "online":
        return "online"
    building = event.known_building
    if building is None:
        where = event.place or ("" if event.lat is None else f"{event.lat:.4f}, {event.lon:.4f}")
        return (
            where
            + " (not linked)" * (event.lat is None and event.building is None)
            + " or online" * (event.venue == "hybrid")
            if where
            else ""
        )
    here = with_room(building.name, event.room)
    return " or ".join([here, *event.other_locations, *["online"] * (event.venue == "hybrid")])
