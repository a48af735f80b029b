"""`forecast`, `next` and `explain`: the questions that the networks answer."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from datetime import datetime, timedelta
from functools import partial
from typing import TYPE_CHECKING, TypeVar

import click

from assistant import Person
from assistant.times import parse_time
from tui.clock import ClockFace, ago, day_name
from tui.commands.options import json_option, open_person, user_option
from tui.output import print_json, print_table, say, warn

if TYPE_CHECKING:
    from assistant import Explanation, Forecast, NextVisit, Slot

Answer = TypeVar("Answer", "Forecast", "NextVisit")

DECIMALS = 5
AXIS_CELLS, TICK_CELLS = 24, 8  # the timeline's width, and the distance between its labels
STALE_AFTER = timedelta(hours=1)

at_option = click.option(
    "--at", "ats", metavar="TIME", multiple=True, help="Answer as known at this time, not now. May be repeated."
)
adapter_option = click.option("--no-adapter", is_flag=True, help="Ask the global model, without your adapter.")


@click.command(epilog='Examples:\n\n\b\n  wherenext forecast\n  wherenext forecast --at "tomorrow 8:00" --hours 6')
@at_option
@click.option("--hours", type=click.IntRange(1, 168), default=24, show_default=True, help="How far ahead to look.")
@adapter_option
@user_option
@json_option
def forecast(ats: tuple[str, ...], hours: int, no_adapter: bool, user: str | None, as_json: bool) -> None:
    """Show where you will be in the coming hours.

    Each line is a run of 15-minute slots at one building. Darker is surer, and "unknown" means that no building
    reaches 30%.
    """
    person = open_person(user)
    ask = partial(person.forecaster.forecast, hours=hours, adapter=not no_adapter, addresses=True)
    answers = [ask(at) for at in _moments(person, ats)]
    _print_all(person, answers, _forecast_json if as_json else None, print_forecast)


@click.command("next", epilog="Examples:\n\n\b\n  wherenext next\n  wherenext next --at 12:00 --arriving 14:30")
@at_option
@click.option(
    "--arriving", "arrivals", metavar="TIME", multiple=True, help="When the visit begins, if known. One for each --at."
)
@adapter_option
@user_option
@json_option
def next_visit(
    ats: tuple[str, ...], arrivals: tuple[str, ...], no_adapter: bool, user: str | None, as_json: bool
) -> None:
    """Show where you will go next, and when."""
    if arrivals and len(arrivals) != max(len(ats), 1):
        raise click.UsageError(f"Give one --arriving for each --at, not {len(arrivals)} for {max(len(ats), 1)}.")
    person = open_person(user)
    moments = _moments(person, ats)
    arriving: Sequence[datetime | None] = _moments(person, arrivals) if arrivals else [None] * len(moments)
    answers = [
        person.forecaster.next_visit(at, arriving=arrival, adapter=not no_adapter)
        for at, arrival in zip(moments, arriving, strict=True)
    ]
    _print_all(person, answers, _visit_json if as_json else None, partial(_print_visit, time_given=bool(arrivals)))


@click.command(epilog="Examples:\n\n\b\n  wherenext explain 14:00\n  wherenext explain tomorrow 9:30")
@click.argument("time", nargs=-1, required=True)
@click.option("--at", metavar="TIME", help="Answer as known at this time, not now. TIME is then read on that day.")
@user_option
@json_option
def explain(time: tuple[str, ...], at: str | None, user: str | None, as_json: bool) -> None:
    """Give the reasons behind the forecast for one time."""
    person = open_person(user)
    asked = person.when(at) if at else person.now()
    answer = person.forecaster.explain(parse_time(" ".join(time), asked, person.zone()), at=asked)
    if as_json:
        print_json(_explanation_json(answer))
    else:
        _print_explanation(answer, ClockFace.of(person))


def print_forecast(answer: Forecast, face: ClockFace) -> None:
    from tui.runs import SHADE_KEY, percent, runs_of, shade

    count, rows, day, first = len(answer.slots), [], None, 0
    step = -(-count // AXIS_CELLS)  # slots in a cell
    for run in runs_of(answer.slots):
        cells = range(first // step, (first + len(run.slots) - 1) // step + 1)
        strip = " " * cells[0] + "".join(shade(answer.slots[max(cell * step, first)].p) for cell in cells)
        first += len(run.slots)
        rivals = ", ".join(f"{building.name} {percent(p)}" for building, p in run.rivals())
        weekday = f"{run.start:%a}" if run.start.date() != day else ""
        day = run.start.date()
        chance = percent(run.p) if run.building else None
        rows.append((f"{weekday:3} {face.span(run.start, run.end)}", strip, run.place, chance, rivals))
    model = "personalised" if answer.personalised else "global model"
    title = f"Forecast from {day_name(answer.at)} {face.time(answer.at)} ({model})"
    ticks = [slot.start for slot in answer.slots[:: step * TICK_CELLS]]
    labels = [f"{tick:%a}" if count > 2 * 96 else face.time(tick).replace(" ", "") for tick in ticks]
    axis = "".join(label.ljust(TICK_CELLS) for label in labels)
    print_table(["=When", f"={axis}", "Place", ">Chance", "Or"], rows, title)
    say(SHADE_KEY)
    if answer.at - answer.last_seen > STALE_AFTER:
        say(f"The latest record is from {ago(answer.at - answer.last_seen)}, so this leans on routine.")


def _print_visit(answer: NextVisit, face: ClockFace, *, time_given: bool) -> None:
    from tui.runs import bar, percent, place_name

    shown = [place for rank, place in enumerate(answer.places) if rank == 0 or place.p >= 0.01]
    rows = [(place_name(place.building, place.room), bar(place.p, 20), percent(place.p)) for place in shown]
    rows.append(("somewhere new", bar(answer.p_new, 20), percent(answer.p_new)))
    print_table(["Place", "", ">Chance"], rows, f"Next after {day_name(answer.at)} {face.time(answer.at)}")
    if not time_given:
        early, late = (face.moment(moment, answer.at) for moment in answer.arrives_between)
        when = f"Arriving around {face.moment(answer.arrives, answer.at)}; half the time between {early} and {late}."
        say(when if answer.is_timed else "There is no telling when. `wherenext forecast` goes hour by hour.")
    if answer.type != "unknown":
        say(f"Likeliest kind of place: {answer.type}.")


def _print_explanation(answer: Explanation, face: ClockFace) -> None:
    from tui.runs import percent, place_name

    say(f"{day_name(answer.target)} {face.time(answer.target)}, as known at {face.moment(answer.at, answer.target)}")
    for reason in answer.reasons:
        say(f"\n{reason.building.name}  {percent(reason.p)}")
        for sentence in reason.evidence:
            say(f"  - {sentence}")
    if answer.attended:
        say("")
        rows = [
            (f"{day_name(stay.start)} {face.time(stay.start)}", place_name(stay.building, stay.room), percent(weight))
            for stay, weight in answer.attended
        ]
        print_table(["Visit", "Place", ">Weight"], rows, "Past visits that the model leaned on")


def _forecast_json(answer: Forecast) -> dict[str, object]:
    return {
        "at": answer.at,
        "model": answer.model,
        "personalised": answer.personalised,
        "last_seen": answer.last_seen,
        "slots": [_slot_json(slot) for slot in answer.slots],
    }


def _slot_json(slot: Slot) -> dict[str, object]:
    return {
        "start": slot.start,
        "context": slot.context,
        "type": slot.building.type,
        "building": slot.building.name,
        "p": round(slot.p, DECIMALS),
        "room": slot.room,
        "p_room": None if slot.p_room is None else round(slot.p_room, DECIMALS),
        "p_new": round(slot.p_new, DECIMALS),
        "p_present": round(slot.p_present, DECIMALS),
        "alternatives": [{"building": building.name, "p": round(p, DECIMALS)} for building, p in slot.alternatives],
    }


def _visit_json(answer: NextVisit) -> dict[str, object]:
    return {
        "at": answer.at,
        "personalised": answer.personalised,
        "places": [
            {"building": place.building.name, "room": place.room, "p": round(place.p, DECIMALS)}
            for place in answer.places
        ],
        "p_new": round(answer.p_new, DECIMALS),
        "type": answer.type,
        "arrives": answer.arrives,
        "arrives_between": answer.arrives_between,
    }


def _explanation_json(answer: Explanation) -> dict[str, object]:
    return {
        "at": answer.at,
        "target": answer.target,
        "reasons": [
            {
                "building": reason.building.name,
                "p": round(reason.p, DECIMALS),
                "habit": str(reason.habit) if reason.habit else None,
                "evidence": reason.evidence,
            }
            for reason in answer.reasons
        ],
        "attended": [
            {"start": stay.start, "building": stay.building.name, "room": stay.room, "weight": round(weight, DECIMALS)}
            for stay, weight in answer.attended
        ],
    }


def _moments(person: Person, typed: Sequence[str]) -> list[datetime]:
    """The typed times, or now. The zone is looked up once, however many there are."""
    now, zone = person.clock(), person.zone()
    return [parse_time(text, now, zone) for text in typed] or [now.astimezone(zone)]


def _print_all(
    person: Person,
    answers: Sequence[Answer],
    as_json: Callable[[Answer], dict[str, object]] | None,
    draw: Callable[[Answer, ClockFace], None],
) -> None:
    for notice in dict.fromkeys(answer.notice for answer in answers if answer.notice):
        warn(notice)
    for index, answer in enumerate(answers):
        if as_json:
            print_json(as_json(answer))
            continue
        if index:
            say("")
        draw(answer, ClockFace.of(person))
