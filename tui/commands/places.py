"""Commands that list and correct places."""

from collections import Counter
from datetime import timedelta
from pathlib import Path

import click

from assistant import MAP_CREDIT, Person, PlaceSummary
from tui.clock import ClockFace, day_name
from tui.commands.history import count, outer_user, print_filled
from tui.commands.options import json_option, open_assistant, open_person, user_option
from tui.output import print_json, printable, progress_bar, say

ROOMS_ON_SCREEN = 4
LOCATIONS_ON_SCREEN = 6
NEARBY = timedelta(weeks=8)
unvisited_option = click.option("--all", "unvisited", is_flag=True, help="Include listed places you have not been to.")


def _person(user: str | None) -> Person:
    return open_person(user or outer_user(click.get_current_context()))


def _place_line(place: PlaceSummary) -> dict[str, object]:
    facts = vars(place.building)
    use = vars(place) | {"building": place.building.name, "hours": round(place.hours, 2)}
    return use | {name: facts[name] for name in ("id", "type", "label", "lat", "lon", "named", "from_map")}


@click.group(invoke_without_command=True, epilog="Example: wherenext places")
@unvisited_option
@user_option
@json_option
@click.pass_context
def places(context: click.Context, unvisited: bool, user: str | None, as_json: bool) -> None:
    """List your places, or correct them. Corrections survive any import."""
    if context.invoked_subcommand is None:
        context.invoke(list_places, unvisited=unvisited, user=user, as_json=as_json)


@places.command("list", epilog="Example: wherenext places list --json")
@unvisited_option
@user_option
@json_option
def list_places(unvisited: bool, user: str | None, as_json: bool) -> None:
    """List places, most used first."""
    from tui.visits import when_usually

    person = _person(user)
    summaries = person.places.all(unvisited=unvisited)
    if as_json:
        for place in summaries:
            print_json(_place_line(place))
        return
    if not summaries:
        say("No places yet. They come from `wherenext import FILE` or `wherenext here PLACE`.")
        return
    usually = when_usually(person, ClockFace.of(person))
    rows = [
        (
            f"#{place.building.id}",
            place.building.name,
            place.building.kind,
            place.visits,
            f"{place.hours:,.0f}",
            place.last_seen and day_name(place.last_seen),
            usually.get(place.building),
            ", ".join(place.rooms[:ROOMS_ON_SCREEN]) + (", …" if len(place.rooms) > ROOMS_ON_SCREEN else ""),
            ", ".join(place.aliases),
        )
        for place in summaries
    ]
    columns = (">Id", "Building", "Type", ">Visits", ">Hours", "Last seen", "Usually", "Rooms", "Also called")
    print_filled(columns, rows)
    if any(place.building.from_map for place in summaries):
        say(f"{MAP_CREDIT}.")
    if any(not place.building.named for place in summaries):
        say("`wherenext places show PLACE` helps to recognise one. Name it with: wherenext places rename PLACE NAME")


@places.command(epilog="Example: wherenext places show Work")
@click.argument("place")
@user_option
@json_option
def show(place: str, user: str | None, as_json: bool) -> None:
    """Show where a place is, when you are usually there, and which events are linked to it."""
    from tui.visits import LOOK_BACK, usual_times, visits_by_place

    person = _person(user)
    building, now, face = person.places.find(place), person.now(), ClockFace.of(person)
    summary = next(each for each in person.places.all(unvisited=True) if each.building == building)
    seen = summary.last_seen
    stays = person.history.stays(seen - LOOK_BACK, seen + timedelta(seconds=1)) if seen else []
    visits = visits_by_place(stays).get(building, [])
    events = [event for event in person.calendars.events(now - NEARBY, now + NEARBY) if event.building == building]
    locations = [name for name, _ in Counter(event.place or event.title for event in events).most_common()]
    usually = usual_times(visits, face) if len(visits) > 1 or summary.visits > 2 else None
    nearby = [place.name for place, _ in person.places.nearby(building)]
    if as_json:
        more = {"usually": usually, "map": building.map_link, "locations": locations, "nearby": nearby}
        print_json(_place_line(summary) | more)
        return
    coming = next((event for event in events if event.start >= now), None)
    facts = {
        "Type": building.kind,
        "Also called": ", ".join(summary.aliases),
        "Visits": f"{summary.visits:,}, {count(round(summary.hours), 'hour')} in all" if seen else "none yet",
        "Usually": usually,
        "Last seen": seen and face.moment(seen, now),
        "Rooms": ", ".join(summary.rooms),
        "In calendars": "; ".join(locations[:LOCATIONS_ON_SCREEN]) + "; …" * (len(locations) > LOCATIONS_ON_SCREEN),
        "Next event": coming and f"{coming.title}, {face.moment(coming.start, now)}",
        "Map": building.map_link,
        "Nearby": nearby and f"{'; '.join(nearby)} ({MAP_CREDIT})",
    }
    say(printable(f"{building.name} (#{building.id})"))
    for label, fact in facts.items():
        if fact:
            say(f"  {label:14}{printable(str(fact))}")
    if building.wants_name:
        say(f"Name it with: wherenext places rename '#{building.id}' NAME")


@places.command("import", epilog="Example: wherenext places import buildings.csv")
@click.argument("path", type=click.Path(path_type=Path))
@click.option("--user", metavar="NAME", help="For this person only. The default is everyone, now and later.")
@json_option
@click.pass_context
def import_places(context: click.Context, path: Path, user: str | None, as_json: bool) -> None:
    """Read a CSV with building, and optionally lat, lon, type, room and access_point."""
    user = user or outer_user(context)
    with progress_bar() as progress:
        report = open_assistant().importer.import_places(path, user=user, progress=progress)
    if as_json:
        print_json(vars(report))
    else:
        listed = f"{count(report.buildings, 'building')} and {count(report.access_points, 'access point')}"
        say(f"Listed {listed} for {user or 'everyone'}.")


@places.command(epilog="Example: wherenext places add Dentist --lat 43.7022 --lon -72.2896")
@click.argument("name")
@click.option("--lat", type=float, help="Latitude in degrees.")
@click.option("--lon", type=float, help="Longitude in degrees.")
@user_option
def add(name: str, lat: float | None, lon: float | None, user: str | None) -> None:
    """Add a place that you have not been to yet."""
    say(f"Added {_person(user).places.add(name, lat, lon).name}.")


@places.command(epilog='Example: wherenext places rename "Place K7M2" Library')
@click.argument("place")
@click.argument("name")
@click.option("--room", metavar="ROOM", help="Rename this room of PLACE. Two rooms with one name become one.")
@user_option
def rename(place: str, name: str, room: str | None, user: str | None) -> None:
    """Give a place, or a room in it, your own name."""
    known = _person(user).places
    building = known.find(place)
    if room:
        known.rename_room(building, room, name)
        say(f"{room} in {building.name} is now {name}.")
    else:
        say(f"{building.name} is now {known.rename(building, name).name}.")


@places.command(epilog='Example: wherenext places alias Library "Baker-Berry"')
@click.argument("place")
@click.argument("name")
@user_option
def alias(place: str, name: str, user: str | None) -> None:
    """Add another name for a place, such as the one that your calendar uses."""
    known = _person(user).places
    building = known.find(place)
    known.alias(building, name)
    say(f"{name} now means {building.name}.")


@places.command("type", epilog="Example: wherenext places type Library library")
@click.argument("place")
@click.argument("kind", metavar="TYPE")
@user_option
def set_type(place: str, kind: str, user: str | None) -> None:
    """Say what kind of place it is: residence, office, education, dining, sport and so on."""
    known = _person(user).places
    building = known.set_type(known.find(place), kind)
    say(f"{building.name} is now of type {building.type}.")


@places.command(epilog='Example: wherenext places merge "Place K7M2" Library')
@click.argument("place")
@click.argument("into")
@user_option
def merge(place: str, into: str, user: str | None) -> None:
    """Make two places one. PLACE's stays move to INTO, and its name becomes an alias."""
    known = _person(user).places
    building = known.find(place)
    say(f"Merged {building.name} into {known.merge(building, known.find(into)).name}.")
