"""Commands that bring a history in, show it, and give the person control of it."""

from __future__ import annotations

from collections.abc import Sequence
from datetime import datetime
from pathlib import Path
from typing import TYPE_CHECKING

import click

from assistant import DEFAULT_NAME, AssistantError, Person, with_room
from assistant.times import parse_time, parse_zone, seconds, system_zone
from tui.clock import ClockFace, ago, day_name, duration
from tui.commands.options import json_option, open_assistant, open_person, user_option
from tui.output import print_json, print_table, printable, progress_bar, say, warn

if TYPE_CHECKING:
    from assistant import ImportReport, Position

STAYS_ON_SCREEN = 50
everyone_option = click.option("--user", metavar="NAME", help="Only this person. The default is everyone.")


@click.command("import", epilog="Example: wherenext import Timeline.json")
@click.argument("paths", nargs=-1, required=True, type=click.Path(path_type=Path))
@click.option("--user", metavar="NAME", help="Whose history it is. From a file of several people, take only theirs.")
@click.option("--tz", metavar="ZONE", help="The zone of times that give none, such as Europe/Berlin.")
@click.option("--year", type=click.IntRange(1971, 2199), metavar="YEAR", help="The year of a log's first line.")
@click.option("--entity", metavar="NAME", help="Which Home Assistant entity or OwnTracks user is you.")
@click.option("--access-point", metavar="NAME", help="Which access point wrote a hostapd log that does not say.")
@click.option("--day-first/--month-first", default=None, help="How to read a date such as 01/02/2026.")
@click.option("--since", metavar="TIME", help="Leave out what is older than this.")
@json_option
def import_(
    paths: tuple[Path, ...],
    user: str | None,
    tz: str | None,
    year: int | None,
    entity: str | None,
    access_point: str | None,
    day_first: bool | None,
    since: str | None,
    as_json: bool,
) -> None:
    """Read location history from files, folders or archives.

    The format is recognised by content. A `user` column names the people. Importing the same records again changes
    nothing, and an import that was interrupted finishes when it is run again.
    """
    from assistant import ReadOptions

    assistant = open_assistant()
    zone = parse_zone(tz) if tz else None
    oldest = seconds(parse_time(since, assistant.clock(), zone or system_zone())) if since else None
    options = ReadOptions(
        zone=zone, year=year, entity=entity, day_first=day_first, since=oldest, access_point=access_point
    )
    with progress_bar() as progress:
        report = assistant.importer.import_files(paths, user=user, options=options, progress=progress)
    if as_json:
        fields = ("added", "duplicates", "skipped", "reasons", "first", "last", "people", "notes")
        print_json({name: getattr(report, name) for name in fields} | {"import": report.key})
    else:
        _show_report(report)
        if len(report.people) == 1 and report.added:
            with assistant.person(report.people[0]) as person:
                if unnamed := sum(
                    place.building.wants_name and not place.building.from_map for place in person.places.all()
                ):
                    say(f"To name {count(unnamed, 'place')} with no name yet: wherenext places")


def _show_report(report: ImportReport) -> None:
    who = report.people[0] if len(report.people) == 1 else f"{len(report.people):,} people"
    others = f"{count(report.duplicates, 'duplicate')}, {report.skipped:,} skipped"
    say(f"Added {count(report.added, 'record')}{'' if who == DEFAULT_NAME else f' for {who}'}; {others}.")
    if report.first and report.last:
        say(f"They run from {day_name(report.first)} to {day_name(report.last)}.")
    for reason, times in report.reasons.items():
        say(
            f"Skipped {times:,}: {reason}"
            + (f" (first: {report.examples[reason]})" if reason in report.examples else "")
        )
    for note in report.notes:
        warn(note)
    if report.key:
        say(f"To take it back: wherenext imports undo {report.key}")


@click.group(invoke_without_command=True, epilog="Example: wherenext imports")
@everyone_option
@json_option
@click.pass_context
def imports(context: click.Context, user: str | None, as_json: bool) -> None:
    """List what was imported, or undo an import."""
    if context.invoked_subcommand is None:
        context.invoke(list_imports, user=user, as_json=as_json)


@imports.command("list", epilog="Example: wherenext imports list --json")
@everyone_option
@json_option
def list_imports(user: str | None, as_json: bool) -> None:
    """List imports and live sources, oldest first."""
    entries = open_assistant().importer.imports(user)
    if as_json:
        for entry in entries:
            print_json({"import": entry.key} | {name: value for name, value in vars(entry).items() if name != "key"})
    elif not entries:
        say("Nothing has been imported yet.")
    else:
        rows = [
            (
                entry.key,
                day_name(entry.started),
                entry.source + ("" if entry.finished else " (unfinished: import it again)"),
                f"{entry.records:,}",
                entry.people,
                entry.first and entry.last and f"{day_name(entry.first)} to {day_name(entry.last)}",
            )
            for entry in entries
        ]
        print_table(("Import", "On", "Source", ">Records", ">People", "Covers"), rows)


@imports.command(epilog="Example: wherenext imports undo 3fa9c1")
@click.argument("key", metavar="IMPORT")
@everyone_option
@click.pass_context
def undo(context: click.Context, key: str, user: str | None) -> None:
    """Remove the records that an import brought, except those that another import holds too."""
    removed = open_assistant().importer.undo(key, user=user or outer_user(context))
    say(f"Removed {count(removed, 'record')}. Your names for places are kept.")


@click.command(epilog="Example: wherenext stays --from yesterday")
@click.option("--from", "start", metavar="TIME", help="Only stays that reach this time or later.")
@click.option("--to", "end", metavar="TIME", help="Only stays that start before this time.")
@click.option("--at", metavar="TIME", help="As they were known at this time.")
@user_option
@json_option
def stays(start: str | None, end: str | None, at: str | None, user: str | None, as_json: bool) -> None:
    """List stays. With no range and no --json, the latest 50."""
    person = open_person(user)
    first, last = _range(person, start, end)
    latest = None if start or end or as_json else STAYS_ON_SCREEN + 1
    found = person.history.stays(first, last, at=person.when(at) if at else None, latest=latest)
    if as_json:
        for stay in found:
            place = stay.building
            times = {"start": stay.start, "end": stay.end, "building": place.name, "room": stay.room}
            print_json(
                times
                | {"type": place.type, "label": place.label, "lat": place.lat, "lon": place.lon, "note": stay.note}
            )
        return
    if not found:
        say(
            "No stays in that range."
            if person.history.span()
            else "No stays yet. A stay takes five minutes at one place."
        )
        return
    shown = found[-STAYS_ON_SCREEN:] if latest else found
    face = ClockFace.of(person)
    rows = [
        (
            day_name(stay.start),
            face.span(stay.start, stay.end) if stay.end else face.time(stay.start),
            duration(stay.end - stay.start) if stay.end else "check-in",
            stay.building.name,
            stay.room,
            stay.building.kind,
        )
        for stay in shown
    ]
    print_filled(("Day", "Time", ">For", "Building", "Room", "Type"), rows)
    if len(shown) < len(found):
        say(f"These are the latest {len(shown)}. --from and --to show others.")


@click.command(epilog="Example: wherenext here Library --room 201")
@click.argument("place", required=False)
@click.option("--room", metavar="ROOM", help="The room in that building.")
@click.option("--at", metavar="TIME", help="When, if not now.")
@user_option
@json_option
def here(place: str | None, room: str | None, at: str | None, user: str | None, as_json: bool) -> None:
    """Say where you are. With no PLACE, show where you were last seen."""
    person = open_person(user, create=place is not None)
    moment = person.when(at) if at else None
    is_new = place is not None and not person.places.called(place)
    position = person.history.position(moment) if place is None else person.history.here(place, room, moment)
    if position is None:
        raise AssistantError("You have not been seen anywhere yet. Say where you are with `wherenext here PLACE`.")
    if as_json:
        building = position.building and position.building.name
        seen = {"seen": position.seen, "age_s": int(position.age.total_seconds()), "fresh": position.fresh}
        print_json({"building": building, "room": position.room} | seen)
    elif place is None:
        say(f"Last seen {_where(position)}, {ago(position.age)}.")
    else:
        say(f"Checked in {_where(position)}." + (" It is a new place." if is_new else ""))


def _where(position: Position) -> str:
    if position.building is None:
        return "away from every known place"
    return f"at {with_room(position.building.name, position.room)}"


@click.command(epilog="Example: wherenext forget --from 2026-05-01 --to 2026-05-08")
@click.argument("place", required=False)
@click.option("--place", "named", metavar="PLACE", hidden=True)
@click.option("--from", "start", metavar="TIME", help="Forget from this time.")
@click.option("--to", "end", metavar="TIME", help="Forget up to this time. A day alone is its first moment.")
@click.option("--everything", "--all", is_flag=True, help="Forget the whole history and every place.")
@click.option("--lift", is_flag=True, help="Allow what was forgotten to be imported and recorded again.")
@click.option("--yes", "-y", is_flag=True, help="Do not ask first.")
@user_option
def forget(
    place: str | None,
    named: str | None,
    start: str | None,
    end: str | None,
    everything: bool,
    lift: bool,
    yes: bool,
    user: str | None,
) -> None:
    """Erase a place, a range of time or everything, for good.

    It goes from the records, the adapters and the bytes of the file. Importing it again does not bring it back, and
    later visits to a forgotten place are not recorded.
    """
    place = place or named
    if sum(map(bool, (place, start or end, everything, lift))) != 1:
        raise click.UsageError("Give one of: a PLACE, a range (--from, --to), --everything, --lift.")
    person = open_person(user)
    if lift:
        person.history.allow_again()
        say("What was forgotten can be imported and recorded again.")
        return
    building = person.places.find(place) if place else None
    first, last = _range(person, start, end)
    if building:
        what = f"{building.name} and every visit to it"
    else:
        since, until = _dated(person, first) if first else "the start", _dated(person, last) if last else "now"
        what = f"the history of {person.name!r} from {since} to {until}"
    if not yes:
        click.confirm(
            printable(f"Forget {what}? This cannot be undone (--yes skips this question)"), abort=True, err=True
        )
    gone = person.places.forget(building) if building else person.history.forget(first, last)
    say(f"Forgot {what}: {count(gone.records, 'record')} and {count(gone.places, 'place')}.")
    say("Adapters that learned from it are discarded too. `wherenext personalize` fits new ones on what is left.")
    say("Backups that you made earlier still hold it.")


@click.command(epilog="Example: wherenext pause")
@user_option
def pause(user: str | None) -> None:
    """Stop recording where you are. What a phone later sends about this time is turned away too."""
    open_person(user, create=user is None).history.pause()
    say("Recording is paused until `wherenext resume`.")


@click.command(epilog="Example: wherenext resume")
@user_option
def resume(user: str | None) -> None:
    """Start recording again after a pause."""
    history = open_person(user).history
    was_paused = history.paused
    history.resume()
    say("Recording again." if was_paused else "Recording was not paused.")


@click.command(epilog="Example: wherenext export my-stays.csv")
@click.argument("path", type=click.Path(path_type=Path))
@click.option("--records", is_flag=True, help="The raw fixes and sessions as they came, instead of stays.")
@click.option("--force", is_flag=True, help="Replace the file if it exists.")
@click.option("--all", "everyone", is_flag=True, help="Everyone's stays, with a `user` column.")
@user_option
def export(path: Path, records: bool, force: bool, everyone: bool, user: str | None) -> None:
    """Write every stay, under your names for places, to a CSV that `import` reads back."""
    if everyone and (records or user is not None):
        raise click.UsageError("--all writes everyone's stays, so it goes with neither --user nor --records.")
    if path.exists() and not force:
        raise AssistantError(f"{path} exists already. Give another name, or --force to replace it.")
    if everyone:
        from assistant import export_everyone

        with progress_bar() as progress:
            written = export_everyone(open_assistant(), path, progress)
        whose = "1 person" if written.people == 1 else f"{written.people:,} people"
        say(f"Wrote {count(written.stays, 'stay')} of {whose} to {path}.")
        return
    rows = open_person(user).history.export(path, records=records)
    say(f"Wrote {count(rows, 'record' if records else 'stay')} to {path}.")


@click.command(epilog="Example: wherenext zone Europe/Berlin")
@click.argument("name", required=False)
@user_option
@json_option
def zone(name: str | None, user: str | None, as_json: bool) -> None:
    """Show or set the time zone of your forecasts. `auto` lets it follow your records."""
    chosen = None if name is None or name.casefold() == "auto" else name
    if chosen:
        parse_zone(chosen)
    person = open_person(user, create=name is not None and user is None)
    if name:
        person.set_zone(chosen)
    fixed = person.profile.get("zone") is not None
    if as_json:
        print_json({"zone": str(person.zone()), "fixed": fixed})
    else:
        say(f"{person.zone()}, " + ("as you set it." if fixed else "which follows your records."))


def _range(person: Person, start: str | None, end: str | None) -> tuple[datetime | None, datetime | None]:
    first, last = (person.when(text) if text else None for text in (start, end))
    if first and last and last <= first:
        raise AssistantError(f"--to ({_dated(person, last)}) must be after --from ({_dated(person, first)}).")
    return first, last


def _dated(person: Person, moment: datetime) -> str:
    return f"{day_name(moment)} {ClockFace.of(person).time(moment)}"


def count(number: int, noun: str) -> str:
    return f"{number:,} {noun}" + ("" if number == 1 else "s")


def print_filled(columns: Sequence[str], rows: Sequence[Sequence[object]]) -> None:
    """A table without the columns that are empty in every row."""
    filled = [index for index in range(len(columns)) if any(row[index] for row in rows)]
    print_table([columns[index] for index in filled], [[row[index] for index in filled] for row in rows])


def outer_user(context: click.Context) -> str | None:
    """A --user that was typed before the subcommand."""
    return context.parent.params.get("user") if context.parent else None
