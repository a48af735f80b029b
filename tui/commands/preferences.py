"""Commands that say what to hear of, and when: muting, time away, routines, and arriving early."""

from __future__ import annotations

from collections import Counter
from collections.abc import Mapping
from datetime import datetime, timedelta
from typing import TYPE_CHECKING

import click

from assistant import AssistantError, Person
from tui.clock import ClockFace, day_name, duration
from tui.commands.options import json_option, open_person, user_option
from tui.output import print_json, print_table, printable, say

if TYPE_CHECKING:
    from assistant import Routine, Tell

TOLD = {"late": "when late", "always": "every time", "never": "never"}


@click.command(epilog='Example: wherenext mute "Weekly sync" --until friday')
@click.argument("name", required=False)
@click.option("--matching", metavar="WORDS", help="Every title that has these words, now or later. * is any text.")
@click.option("--calendar", metavar="NUMBER", help="A whole calendar, by its number or name.")
@click.option("--until", metavar="TIME", help="Only until then. A day alone includes that day.")
@user_option
@json_option
def mute(
    name: str | None, matching: str | None, calendar: str | None, until: str | None, user: str | None, as_json: bool
) -> None:
    """Stop all alerts for an event and its repeats.

    NAME is a title, which mutes every series that has it, or an alert's id, which mutes that alert's series.
    With nothing to mute, list what is muted.
    """
    given = [each for each in (name, matching, calendar) if each is not None]
    if len(given) > 1 or (until and not given):
        raise click.UsageError("Give one of NAME, --matching and --calendar.")
    person = open_person(user)
    alerts, end = person.alerts, _end_of(person, until) if until else None
    if name is not None:
        muted = alerts.mute(name, until=end)
    elif matching is not None:
        muted = alerts.mute_matching(matching, until=end)
    elif calendar is not None:
        muted = alerts.mute_calendar(calendar, until=end)
    elif not (muted := alerts.muted()) and not as_json:
        say("Nothing is muted.")
    _print_series(person, muted, "Muted {}. `wherenext unmute` undoes it." if given else "{}", as_json)


@click.command(epilog='Example: wherenext unmute "Weekly sync"')
@click.argument("name")
@user_option
@json_option
def unmute(name: str, user: str | None, as_json: bool) -> None:
    """Hear of a muted event again. NAME is as `wherenext mute` lists it, or the id of one of its alerts."""
    person = open_person(user)
    _print_series(person, person.alerts.unmute(name), "Unmuted {}.", as_json)


def _end_of(person: Person, text: str) -> datetime:
    moment = person.when(text)
    return moment if moment.hour or moment.minute or ":" in text else moment + timedelta(days=1)


def _print_series(person: Person, titles: Mapping[str, str], sentence: str, as_json: bool) -> None:
    ends, lines = person.alerts.muted_until(), Counter[str]()
    for series, title in titles.items():
        if as_json:
            print_json({"series": series, "title": title, "until": ends.get(series)})
            continue
        kind = {"matching": " (any title with this)", "calendar": " (the whole calendar)"}.get(series.split()[0], "")
        last = ends[series] - timedelta(seconds=1) if series in ends else None
        lines[printable(title) + kind + (f" until {day_name(last)}" if last else "")] += 1
    for text, count in lines.items():
        say(sentence.format(text + (f" ({count} series)" if count > 1 else "")))


@click.command(epilog="Example: wherenext away --until 2026-08-21")
@click.option("--until", "last", metavar="DATE", help="Your last day away.")
@click.option("--from", "first", metavar="DATE", help="Your first day away.  [default: today]")
@click.option("--cancel", is_flag=True, help="You are back, or not going after all.")
@click.option(
    "--holidays", metavar="REGION", help="Take its public holidays off, such as US, GB-SCT or DE-BY; or none."
)
@user_option
@json_option
def away(
    last: str | None, first: str | None, cancel: bool, holidays: str | None, user: str | None, as_json: bool
) -> None:
    """Say that you are off, so that routine meetings and habits go quiet.

    One-off appointments still alert. Leave that your calendar marks needs no telling. With no option, list your time
    away.
    """
    if (first and not last) or (cancel and last):
        raise click.UsageError("Give --until DATE, with --from DATE if it starts later; or --cancel alone.")
    person = open_person(user)
    days_off, today = person.calendars.days_off, person.now().date()
    if cancel and not days_off.coming(today):
        raise AssistantError("No time away is set, so there is nothing to cancel.")
    if holidays is not None:
        days_off.take_holidays(None if holidays.casefold() == "none" else holidays, today)
    if cancel:
        days_off.cancel(today)
    elif last:
        days_off.add(person.when(first).date() if first else today, person.when(last).date())
    periods = days_off.coming(today)
    if as_json:
        print_json({"away": [{"first": str(a), "last": str(b)} for a, b in periods], "holidays": days_off.region})
        return
    for start, end in periods:
        say(f"Away from {day_name(start)} through {day_name(end)}.")
    if not periods:
        say("No time away is set.")
    say(
        f"The public holidays of {days_off.region} are days off."
        if days_off.region
        else "To take public holidays off too: `wherenext away --holidays REGION`."
    )


@click.command(epilog='Example: wherenext routines 2 --name "the school run" --tell always')
@click.argument("routine", required=False)
@click.option("--name", help="What to call it.")
@click.option(
    "--tell", type=click.Choice(list(TOLD)), help="When to hear of it: if you are late, every time, or never."
)
@user_option
@json_option
def routines(routine: str | None, name: str | None, tell: Tell | None, user: str | None, as_json: bool) -> None:
    """List the habits found in your history; name one, mute it, or hear of it every time.

    ROUTINE is its number in the list, or its name.
    """
    if routine is None and (name is not None or tell):
        raise click.UsageError("Say which ROUTINE, by its number in `wherenext routines`.")
    person = open_person(user)
    chosen = person.routines.find(routine) if routine is not None else None
    if chosen and (name is not None or tell):
        chosen = person.routines.change(chosen, name=name, tell=tell)
    found = [(number, each) for number, each in enumerate(person.routines.all(), 1) if chosen in (None, each)]
    if as_json:
        for number, each in found:
            print_json(_routine_line(number, each))
    elif found:
        face, today = ClockFace.of(person), person.now().date()
        rows = [
            (
                number,
                each.name,
                face.time(datetime.combine(today, each.leaves)),
                duration(each.lasts),
                str(each.habit),
                _told(each),
            )
            for number, each in found
        ]
        print_table((">#", "Routine", ">Leave", ">Stay", "Kept on", "You hear"), rows)
    else:
        say("No routine has been found yet. One takes four visits to a place, at much the same time of day.")


def _told(routine: Routine) -> str:
    if routine.tell == "late" and routine.booked:
        return "of its event"
    return "of clashes" if routine.tell == "late" and not routine.firm else TOLD[routine.tell]


def _routine_line(number: int, routine: Routine) -> dict[str, object]:
    return {
        "number": number,
        "name": routine.name,
        "building": routine.building.name,
        "origin": routine.origin and routine.origin.name,
        "leaves": f"{routine.leaves:%H:%M}",
        "arrives": f"{routine.arrives:%H:%M}",
        "minutes": routine.lasts // timedelta(minutes=1),
        "habit": str(routine.habit),
        "firm": routine.firm,
        "tell": routine.tell,
    }


@click.command(epilog='Example: wherenext early "Central Station" 20')
@click.argument("name", required=False)
@click.argument("minutes", type=int, required=False)
@click.option("--remove", is_flag=True, help="Go back to the default for NAME.")
@user_option
@json_option
def early(name: str | None, minutes: int | None, remove: bool, user: str | None, as_json: bool) -> None:
    """Be sent off in time to arrive some minutes early.

    NAME is a place, or an event's title. Flights get 120 minutes and trains 15, unless you say otherwise. With no
    arguments, list what you have set.
    """
    if (name is not None) != (minutes is not None or remove) or (remove and minutes is not None):
        raise click.UsageError("Give NAME and MINUTES, or NAME and --remove.")
    alerts = open_person(user).alerts
    changed = alerts.arrive_early(name, minutes) if name is not None else None
    margins = alerts.margins()
    for title in margins if changed is None else changed:
        if as_json:
            print_json({"name": title, "minutes": margins.get(title)})
        else:
            say(f"{printable(title)}: {f'{margins[title]} min early' if title in margins else 'back to the default'}.")
    if changed is None and not margins and not as_json:
        say("Nothing is set. Flights get 120 minutes and trains 15.")
