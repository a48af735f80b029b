"""Commands that keep the assistant running: the service, its settings, delivery and live position."""

from __future__ import annotations

import signal
import sys
import time
from dataclasses import asdict
from datetime import timedelta
from pathlib import Path
from typing import TYPE_CHECKING

import click

from assistant import AssistantError
from tui.commands.options import json_option, open_assistant, open_person, user_option
from tui.output import print_json, print_table, say, warn

if TYPE_CHECKING:
    from assistant import Alert, Person, Settings

NEXT_ALERT_WITHIN = timedelta(days=3)

_all_option = click.option("--all", "everyone", is_flag=True, help="For everyone in the store, in one process.")


def _served(everyone: bool, user: str | None) -> str | None:
    """The person's name, or None for everyone."""
    if everyone and user is not None:
        raise click.UsageError("Give --all or --user, not both.")
    if everyone:
        return None
    assistant = open_assistant()
    if user is None and assistant.folder.has_several_people():
        raise AssistantError("The store has several people. Say who with --user, or give --all for everyone.")
    with assistant.person(user) as person:
        return person.name


@click.command(epilog="Example: wherenext run --once --json")
@click.option("--once", is_flag=True, help="Refresh the calendars, tick once, deliver, and exit.")
@click.option("--quiet", is_flag=True, help="Print problems only, which keeps your events out of system logs.")
@_all_option
@user_option
@json_option
def run(once: bool, quiet: bool, everyone: bool, user: str | None, as_json: bool) -> None:
    """Watch the clock and send alerts, with no screen."""
    from assistant import Service, ServiceForAll, keep_out_of_memory
    from tui.commands.alerts import print_alert

    assistant = open_assistant()
    clock = assistant.settings.clock  # a bad file is an error here; once running, the last good one stays in force
    name = _served(everyone, user)
    if everyone and not assistant.folder.person_files():
        raise AssistantError("There is nobody here yet. Start with `wherenext people import ROSTER`.")

    def show(alerts: list[Alert]) -> None:
        for alert in () if quiet else alerts:
            print_alert(alert, as_json, clock=clock, named=everyone)

    def tell(part: str, message: str | None) -> None:
        warn(f"{part}: {message or 'no longer failing.'}")

    service = (
        ServiceForAll(assistant, show, on_problem=tell) if everyone else Service(assistant, name, show, on_problem=tell)
    )
    try:
        if once:
            if not service.run_once() and not (as_json or quiet):
                say("Nothing is due.")
            return
        signal.signal(signal.SIGTERM, signal.default_int_handler)
        if not everyone:
            keep_out_of_memory()
        service.start()
        warn(f"Watching for {name or 'everyone'}. Ctrl+C stops it.")
        while True:
            time.sleep(1)  # a signal that lands on another thread is handled only once this one wakes
    except KeyboardInterrupt:
        pass
    finally:
        service.stop()


@click.group(epilog="Example: wherenext service install")
def service() -> None:
    """Start wherenext at login, so that alerts come with the app closed."""


@service.command(epilog="Example: wherenext service install")
@click.option("--print", "only_print", is_flag=True, help="Print the unit or agent, and install nothing.")
@_all_option
@user_option
def install(only_print: bool, everyone: bool, user: str | None) -> None:
    """Write and start a systemd user unit or a launchd agent."""
    from assistant import login_service, why_unused

    assistant = open_assistant()
    unit = login_service(assistant.folder, _served(everyone, user))
    settings = assistant.settings  # with a bad file the service would not start
    if only_print:
        click.echo(unit.shown, nl=False)
        return
    unit.install()
    say(f"Started. It will start again at each login.\nFile: {unit.path}\nLog:  {unit.logs}")
    if everyone:
        say("Check it with `wherenext doctor`. On a Linux server, `loginctl enable-linger` keeps it up with no login.")
    else:
        say("`wherenext notify test` sends a trial, and `wherenext doctor` checks each part.")
        _say_the_next_alert(open_person(user))
    if unused := why_unused(settings.delivery, assistant.folder, desktop_matters=not everyone):
        warn(unused)


def _say_the_next_alert(person: Person) -> None:
    from tui.clock import ClockFace

    now = person.now()
    if alert := next((each for each in person.alerts.replay(now, now + NEXT_ALERT_WITHIN) if not each.quiet), None):
        say(f"\nYour next alert, {ClockFace.of(person).moment(alert.at, now)}: {alert.text}")


@service.command(epilog="Example: wherenext service uninstall")
@_all_option
@user_option
def uninstall(everyone: bool, user: str | None) -> None:
    """Stop the service and remove its unit or agent. Your data stays."""
    from assistant import login_service

    name = user if user and not everyone else _served(everyone, user)  # a name outlives its data
    unit = login_service(open_assistant().folder, name)
    say(f"Stopped, and removed {unit.path}." if unit.uninstall() else "The service is not installed.")


@click.group(epilog="Example: wherenext notify test")
def notify() -> None:
    """Choose and check how alerts reach you."""


@notify.command("add", epilog="Example: wherenext notify add ntfys://ntfy.example.org/my-topic --user ana")
@click.argument("url")
@user_option
def notify_add(url: str, user: str | None) -> None:
    """Push one person's alerts to an Apprise URL. A URL of - is read from standard input."""
    from assistant import OwnTargets, push_service

    person, url = open_person(user), (sys.stdin.read() if url == "-" else url).strip()
    push_service(url)
    own = OwnTargets(person.db)
    added = own.replace([*own.urls(), url])
    say(f"{person.name}'s alerts {'now' if added else 'already'} go there. `wherenext notify test` sends a trial.")


@notify.command("clear", epilog="Example: wherenext notify clear --user ana")
@user_option
def notify_clear(user: str | None) -> None:
    """Remove the targets that `notify add` or a roster gave one person."""
    from assistant import OwnTargets, targets_of

    person = open_person(user)
    if not OwnTargets(person.db).replace([]):
        raise AssistantError(f"{person.name} has no target of their own. `wherenext settings` lists the others.")
    left = ", ".join(target.name for target in targets_of(person))
    say(f"Removed. {person.name}'s alerts go to {f'what the settings give: {left}' if left else 'the inbox only'}.")


@notify.command("test", epilog="Example: wherenext notify test")
@user_option
@json_option
def notify_test(user: str | None, as_json: bool) -> None:
    """Send a test alert to every target. Exits with 1 if any fails."""
    from assistant import send_trial, why_unused

    assistant = open_assistant()
    results = send_trial(assistant, user)
    if user is None and (unused := why_unused(assistant.settings.delivery, assistant.folder, desktop_matters=True)):
        warn(unused)
    if not results:
        raise AssistantError("Alerts go only to the inbox. `wherenext doctor` says why, and what to do.")
    for target, failure in results.items():
        if as_json:
            print_json({"target": target, "sent": failure is None, "error": failure})
        else:
            say(f"{target}: {f'failed. {failure}' if failure else 'sent.'}")
    if any(results.values()):
        raise click.exceptions.Exit(1)


@click.command(epilog="Example: wherenext doctor")
@click.option("--all", "everyone", is_flag=True, help="For everyone in the store. The default without --user.")
@user_option
@json_option
def doctor(everyone: bool, user: str | None, as_json: bool) -> None:
    """Say what works, what does not, and what to do. Exits with 1 if anything fails."""
    from assistant import examine

    checks = examine(open_assistant(), _served(everyone, user) if everyone else user)
    if as_json:
        for check in checks:
            print_json(asdict(check))
    else:
        print_table(["Part", "State", "Details"], [(check.part, check.state, check.details) for check in checks])
    if any(check.state == "failing" for check in checks):
        raise click.exceptions.Exit(1)


@click.group(invoke_without_command=True, epilog="Example: wherenext settings set alerts.brief_at 8:00")
@json_option
@click.pass_context
def settings(context: click.Context, as_json: bool) -> None:
    """List the settings, or change one. A running service takes up changes by itself."""
    if context.invoked_subcommand:
        return
    from assistant import as_toml, entries

    assistant = open_assistant()
    listed = entries(assistant.settings)
    if as_json:
        for entry in listed:
            print_json(asdict(entry))
        return
    rows = [(e.key, as_toml(e.value) + (" *" if e.value != e.default else ""), e.description) for e in listed]
    print_table(["Setting", "Value", "Meaning"], rows)
    say(f"\n* is not the default. The file is {assistant.folder.settings_file}")


@settings.command(
    "set", epilog="Example: wherenext settings set clock 24h", context_settings={"ignore_unknown_options": True}
)
@click.argument("key")
@click.argument("value")
def set_setting(key: str, value: str) -> None:
    """Change one setting. A VALUE of - is read from standard input, which keeps a token out of your shell's history."""
    from assistant import as_toml, change_delivery, find_entry, targets, typed_value, why_unused

    assistant, typed = open_assistant(), typed_value(key, sys.stdin.read().strip() if value == "-" else value)
    changed = change_delivery(assistant, key, typed) if key.startswith("delivery.") else _change({key: typed})
    say(f"{key} = {as_toml(find_entry(changed, key).value)}")
    if key.startswith("delivery.") and (unused := why_unused(changed.delivery, assistant.folder, desktop_matters=True)):
        warn(unused)
    for target in targets(changed.delivery):
        if key == f"delivery.{target.name.split()[0]}":
            try:
                target.check()
            except AssistantError as error:
                warn(f"{target.name}: {error}")


@settings.command(epilog="Example: wherenext settings reset alerts.brief_at")
@click.argument("key")
def reset(key: str) -> None:
    """Put one setting back to its default."""
    _change({key: None})
    say(f"{key} is no longer set.")


def _change(changes: dict[str, object]) -> Settings:
    from assistant import change_settings

    return change_settings(open_assistant().folder.settings_file, changes)


@click.group(epilog="Example: wherenext live wifi on")
def live() -> None:
    """Let this laptop's WiFi, or your phone, say where you are."""


_switch = click.argument("switch", type=click.Choice(["on", "off"], case_sensitive=False), metavar="on|off")


@live.command(epilog="Example: wherenext live wifi on")
@_switch
@click.option("--command", metavar="TEXT", help="Your own program, which prints the BSSID and then the network's name.")
@user_option
def wifi(switch: str, command: str | None, user: str | None) -> None:
    """Record which access point this computer is connected to, once a minute."""
    from assistant import allow_wifi, current_connection

    if switch == "off":
        _change({"live.wifi": False})
        say("WiFi is no longer recorded.")
        return
    person = open_person(user, create=True)
    allowed = allow_wifi(open_assistant(), person.name, command)
    say("This computer's access point will be recorded. It stays on this machine.")
    try:
        connection = current_connection(allowed.wifi_command)
        say(f"Now: {connection.network or 'a network'} ({connection.access_point})." if connection else "Now: no WiFi.")
    except AssistantError as error:
        warn(str(error))
    _say_what_else_it_needs(person)


_pem_file = click.Path(exists=True, dir_okay=False, path_type=Path)


@live.command(epilog="Example: wherenext live phone on --port 8477")
@_switch
@click.option("--host", metavar="ADDRESS", help="Where to listen. Beyond 127.0.0.1, give --certificate or --tunnel.")
@click.option("--port", type=int, help="The port to listen on.")
@click.option("--certificate", type=_pem_file, help="A PEM certificate chain, to serve HTTPS.")
@click.option("--private-key", type=_pem_file, help="The certificate's PEM key.")
@click.option(
    "--tunnel/--no-tunnel", default=None, help="An encrypted tunnel, such as WireGuard, protects the address."
)
@click.option("--new-secret", is_flag=True, help="Replace the secret, which shuts out any phone that has the old one.")
@user_option
@json_option
def phone(switch: str, new_secret: bool, user: str | None, as_json: bool, **options: object) -> None:
    """Accept positions from the OwnTracks or Overland app, and show what to enter there."""
    from assistant import allow_phone, phone_url

    if switch == "off":
        _change({"live.phone": False})
        if not as_json:
            say("Positions from the phone are no longer accepted.")
        return
    given = {key: value for key, value in options.items() if value is not None}
    address = {key: str(value.absolute()) if isinstance(value, Path) else value for key, value in given.items()}
    person = open_person(user, create=True)
    allowed = allow_phone(open_assistant(), person.name, new_secret=new_secret, **address)
    url = phone_url(allowed)
    if as_json:
        print_json({"owntracks": f"{url}/owntracks", "overland": f"{url}/overland", "secret": allowed.secret})
        return
    say(f"OwnTracks: HTTP mode, URL {url}/owntracks, any user name, the secret as password.")
    say(f"Overland:  endpoint {url}/overland, the secret as access token.")
    say(f"Secret:    {allowed.secret}")
    if allowed.is_loopback:
        say(f"That is for this computer only. `tailscale serve --bg {allowed.port}` gives it an address for a phone.")
    _say_what_else_it_needs(person)


def _say_what_else_it_needs(person: Person) -> None:
    from assistant import is_running

    if person.history.paused:
        say("Recording is paused until `wherenext resume`.")
    if not is_running(person.folder, person.name):
        say("This works while the app or the service runs: `wherenext service install`.")
