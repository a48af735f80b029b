"""What `doctor` says of a folder with several people: who would get no alerts, and why."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import Literal

from assistant.errors import AssistantError
from assistant.person.person import Person
from assistant.person.population import Population
from assistant.service.delivery.own_targets import why_unused
from assistant.service.delivery.targets import targets_of
from assistant.service.health import Problems

MOST_NAMED = 5

State = Literal["ok", "note", "failing"]


def overview(population: Population) -> Iterator[tuple[str, State, str]]:
    """Each is a part, its state and the details."""
    faults: defaultdict[str, list[str]] = defaultdict(list)

    def look(person: Person) -> tuple[bool, bool]:
        statuses, wanted = person.calendars.all(), targets_of(person)
        problems = {problem.part: problem.message for problem in Problems(person.db, person.clock).all()}
        faults["calendars"] += [f"{person.name}: {status.error}" for status in statuses if status.error]
        faults["alerts"] += [f"{person.name}: {problems[part]}" for part in ("alerts", "delivery") if part in problems]
        for target in wanted:
            try:
                target.check()
            except AssistantError as error:
                problems[target.name] = str(error)
            if target.name in problems:
                faults["delivery"].append(f"{person.name}, {target.name}: {problems[target.name]}")
        faults["unreached"] += [person.name] * bool(statuses and not wanted)
        return bool(statuses), bool(wanted)

    people = list(population.each(look))
    with_calendar, with_target = (sum(each[column] for each in people) for column in (0, 1))
    counts = f"{len(people):,}, of whom {with_calendar:,} have a calendar and {with_target:,} a target."
    yield "people", "note", f"{counts} --user NAME checks the rest for one of them."
    if unreached := faults["unreached"]:
        who = f"{len(unreached):,} ({', '.join(unreached[:MOST_NAMED])}{', …' * (len(unreached) > MOST_NAMED)})"
        remedy = "`wherenext people import ROSTER` gives them one."
        yield "delivery", "note", f"People with a calendar and no target, who are sent nothing: {who}. {remedy}"
    if unused := why_unused(population.settings.delivery, population.folder, desktop_matters=False):
        yield "delivery", "failing", unused
    for part in ("calendars", "alerts", "delivery"):
        for details in _first_few(faults[part]):
            yield part, "failing", details
        if not (faults[part] or part == "alerts" or (part == "delivery" and unused)):
            yield part, "ok", "None is failing."


def _first_few(lines: Sequence[str]) -> list[str]:
    more = len(lines) - MOST_NAMED
    return [*lines[:MOST_NAMED], *[f"And {more:,} more, which `wherenext run --all` names."] * (more > 0)]
