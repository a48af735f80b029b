"""What works, what does not, and what to do about it. It reads only: nothing is sent, fetched or recorded."""

import os
import shutil
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime, timedelta
from functools import partial

from assistant.errors import AssistantError, describe
from assistant.person.person import Person
from assistant.person.population import Population
from assistant.person.secrets import missing_secrets
from assistant.service import health
from assistant.service.delivery.outbox import Outbox
from assistant.service.delivery.own_targets import why_unused
from assistant.service.delivery.targets import targets_of
from assistant.service.install import login_service
from assistant.service.live.consent import agreed, phone_url
from assistant.service.live.wifi import current_connection
from assistant.service.overview import State, overview
from assistant.store.folder import DataFolder, person_name
from assistant.store.integrity import damaged_files
from assistant.store.settings import Settings
from assistant.store.settings_file import load_settings
from assistant.times import clock_time, day_name

OLD_HISTORY = timedelta(days=14)
OLD_FETCH = timedelta(hours=1)
LITTLE_SPACE = 100e6

Findings = Iterator[tuple[State, str]]


@dataclass(frozen=True)
class Check:
    part: str
    state: State
    details: str


def examine(population: Population, user: str | None) -> list[Check]:
    checks = _run("data folder", lambda: _folder(population)) + _run("settings", lambda: _settings(population))
    checks += [Check("maps", "failing", f"{each.name}: {each.error}") for each in population.maps.all() if each.error]
    if user is None and not population.folder.person_files():
        start = "Nobody is here yet. Start with `wherenext import FILE` or `wherenext calendar add FILE`."
        return [*checks, Check("history", "note", start)]
    files = _run("files", lambda: _files(population, user))
    checks += files
    if user is None and population.folder.has_several_people():
        checks += _run("service", lambda: _service(population.folder, None))
        try:
            return checks + [Check(*finding) for finding in overview(population)]
        except AssistantError as error:
            return [*checks, Check("people", "failing", str(error))]
    if any(check.state == "failing" for check in files):
        return checks
    with population.person(user) as person:
        for part, look in _PARTS.items():
            checks += _run(part, partial(look, person))
        for problem in _problems_met(person):
            if any(check.state == "failing" and problem.message in check.details for check in checks):
                continue
            checks = [check for check in checks if check.part != problem.part or check.state == "failing"]
            checks.append(Check(problem.part, "failing", f"Since {_when(person, problem.since)}: {problem.message}"))
    return checks


def _problems_met(person: Person) -> list[health.Problem]:
    """The service's, without those of parts that have just been checked afresh, or have since been turned off."""
    settings = person.settings
    parts = {"alerts", "delivery", "naming", "holidays", *(target.name for target in targets_of(person))}
    parts |= {"phone", "phone messages"} if settings.live.phone else set()
    parts |= {"geocoder"} if settings.maps.geocoder != "off" else set()
    parts |= {"personalise"} if settings.service.personalise else set()
    return [problem for problem in health.Problems(person.db, person.clock).all() if problem.part in parts]


def _run(part: str, look: Callable[[], Findings]) -> list[Check]:
    try:
        return [Check(part, state, details) for state, details in look()]
    except Exception as error:
        return [Check(part, "failing", describe(error))]


def _folder(population: Population) -> Findings:
    folder = population.folder
    for path in (folder.path, folder.settings_file):
        if os.name == "posix" and path.exists() and path.stat().st_mode & 0o077:
            yield "note", f"Other users can open {path}. Remove their access with `chmod go=`."
            return
    yield "ok", str(folder.path)


def _files(population: Population, user: str | None) -> Findings:
    folder = population.folder
    files = folder.store_files() if user is None else [folder.site_file, folder.person_file(person_name(user))]
    damaged = list(damaged_files(files))
    for file in damaged:
        remedy = "`wherenext restore BACKUP --replace --user NAME` puts back that person's copy."
        if file == folder.site_file:
            remedy = "Move it out of the folder, and `wherenext restore BACKUP` puts back that file alone."
        yield "failing", f"{file} is damaged. {remedy}"
    if not damaged:
        free = shutil.disk_usage(folder.path).free
        yield "ok" if free > LITTLE_SPACE else "note", f"Whole, with {free / 1e6:,.0f} MB free on their disk."


def _settings(population: Population) -> Findings:
    population.settings = Settings()  # lets the other checks run if the file is bad
    path = population.folder.settings_file
    population.settings = load_settings(path)
    yield "ok", str(path) if path.exists() else "The defaults."


def _history(person: Person) -> Findings:
    span = person.history.span()
    if person.history.paused:
        yield "note", "Recording is paused. `wherenext resume` starts it again."
    if span is None:
        yield "note", "None yet, so there are no forecasts. `wherenext import FILE` adds some."
    elif person.clock() - span[1] > OLD_HISTORY:
        yield (
            "note",
            f"It ends on {day_name(span[1])}. Import a newer export, or see `wherenext server` and `wherenext live`.",
        )
    else:
        yield "ok", f"{day_name(span[0])} to {_when(person, span[1])}."


def _forecast(person: Person) -> Findings:
    if person.history.position() is None:
        return
    forecast = person.forecaster.forecast(hours=1)
    if forecast.notice:
        yield "note", forecast.notice
    else:
        yield "ok", "From your adapter." if forecast.personalised else "From the global model."


def _calendars(person: Person) -> Findings:
    statuses = person.calendars.all()
    if not statuses:
        yield "note", "None, so there is little to alert about. `wherenext calendar add SOURCE` follows one."
    for status in statuses:
        copy = f"{status.events:,} event{'s' * (status.events != 1)}"
        copy += f", read {_when(person, status.refreshed)}" if status.refreshed else ""
        if status.error:
            yield "failing", f"{status.name}: {status.error} The last good copy is in use ({copy})."
        else:
            yield "ok" if status.events else "note", f"{status.name}: {copy}."
    if unlinked := person.calendars.unlinked():
        yield (
            "note",
            f"Locations that match no place: {len(unlinked)}. `wherenext calendar link` lists them.",
        )


def _servers(person: Person) -> Findings:
    for status in person.servers.all():
        read = f"Last read {_when(person, status.refreshed)}." if status.refreshed else "Not read to its end yet."
        if status.error:
            yield "failing", f"{status.kind}: {status.error} {read}"
        elif status.refreshed and person.clock() - status.refreshed < OLD_FETCH:
            yield "ok", f"{status.name}. {read}"
        else:
            yield "note", f"{status.name}. {read} The service or `wherenext server refresh` fetches what is new."


def _secrets(person: Person) -> Findings:
    for command in missing_secrets(person.calendars, person.servers, person.folder.secrets_folder(person.name)):
        yield "failing", f"A password or token is missing. Give it with `{command}`."


def _service(folder: DataFolder, user: str | None) -> Findings:
    """One person's, or with None everyone's."""
    unit, whose = None, ""
    with suppress(AssistantError):  # no systemd or launchd on this system
        unit = login_service(folder, None)
        if user is not None and not unit.installed:
            unit = login_service(folder, user)
        else:
            whose = " --all"
    running, install = health.is_running(folder, user), f"`wherenext service install{whose}`"
    if unit and unit.installed:
        if running:
            yield "ok", "Running, and it starts at login."
        else:
            yield "failing", f"Installed, but not running. Read `{unit.logs}`, then {install}."
    else:
        remedy = f"{install} starts it at login." if unit else "`wherenext run` keeps it going."
        stopped = "Not running for everyone" if user is None else "Not running, so no alerts come"
        yield "note", f"{'Running, but not installed' if running else stopped}. {remedy}"


def _wifi(person: Person) -> Findings:
    live = agreed(person.settings.live, person.folder, person.name)
    if not live.wifi:
        yield "ok", "Off. `wherenext live wifi on` lets this computer's access point say where you are."
    elif person.history.paused:
        yield "note", "Paused."
    elif connection := current_connection(live.wifi_command):
        yield "ok", f"Connected to {connection.network or 'a network with no name'}."
    else:
        yield "note", "Not connected to any access point."


def _phone(person: Person) -> Findings:
    live = agreed(person.settings.live, person.folder, person.name)
    if not live.phone:
        yield "ok", "Off. `wherenext live phone on` accepts positions from OwnTracks or Overland."
    elif not health.is_running(person.folder, person.name):
        yield "note", "On, but nothing listens until the service or the app runs."
    else:
        yield "ok", f"Listening at {phone_url(live)}."


def _position(person: Person) -> Findings:
    live, position = agreed(person.settings.live, person.folder, person.name), person.history.position()
    if position and position.fresh:
        yield "ok", f"Last seen {_when(person, position.seen)}."
    elif live.wifi or live.phone:
        seen = f"Last seen {_when(person, position.seen)}" if position else "Never seen"
        yield "note", f"{seen}, so alerts are timed from the forecast."


def _delivery(person: Person) -> Findings:
    wanted = targets_of(person)
    unused = why_unused(person.settings.delivery, person.folder, desktop_matters=not wanted)
    if not wanted:
        yield "note", f"Alerts go only to the inbox. {unused or '`wherenext notify add` gives them a target.'}"
        return
    faults = [unused] if unused else []
    for target in wanted:
        try:
            target.check()
        except AssistantError as error:
            faults.append(f"{target.name}: {error}")
    for fault in faults:
        yield "failing", fault
    outbox = Outbox(person.db, person.clock, person.alerts)
    if waiting := sum(map(outbox.waiting, wanted)):
        yield "note", f"Waiting to be sent again: {waiting}."
    if not faults:
        yield "ok", f"To {', '.join(target.name for target in wanted)}. `wherenext notify test` sends a trial."


def _when(person: Person, moment: datetime) -> str:
    local = moment.astimezone(person.zone())
    return f"{day_name(local)} {clock_time(local, person.settings.clock)}"


_PARTS = {
    "history": _history,
    "servers": _servers,
    "secrets": _secrets,
    "forecast": _forecast,
    "calendars": _calendars,
    "service": lambda person: _service(person.folder, person.name),
    "delivery": _delivery,
    "wifi": _wifi,
    "phone": _phone,
    "position": _position,
}
