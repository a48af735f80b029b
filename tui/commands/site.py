"""Commands for the operator of a site whose WiFi logs are imported."""

from pathlib import Path

import click

from assistant import AssistantError
from tui.commands.history import count
from tui.commands.options import json_option, open_assistant
from tui.output import print_json, print_table, progress_bar, say, warn

NO_REALM = "none, so a login with an @ is a visitor's"


@click.group(invoke_without_command=True, epilog="Example: wherenext site")
@json_option
@click.pass_context
def site(context: click.Context, as_json: bool) -> None:
    """Look after a site's WiFi logs: ids, opt-outs and retention.

    With no command it shows the key, the settings and the time that the logs cover.
    """
    if context.invoked_subcommand:
        return
    status = open_assistant().site_logs.status()
    if as_json:
        print_json(vars(status) | {"key_file": str(status.key_file)})
        return
    covered = "; ".join(f"{first:%Y-%m-%d %H:%M} to {last:%Y-%m-%d %H:%M} UTC" for first, last in status.logged)
    say(f"Logs:          {covered or 'none yet. Start with `wherenext import LOG --tz ZONE`.'}")
    say(f"Key:           {status.key_problem or status.key_file}")
    say(f"Zone:          {status.zone or 'not set'}")
    say(f"Realm:         {status.realm or NO_REALM}")
    say(f"Access points: {status.access_points:,} in use, {status.unmapped:,} unmapped")
    say(f"Opt-outs:      {status.opt_outs:,}")
    say(f"Retention:     {_period(status.retention_days)}")


@site.command("id", epilog="Example: wherenext site id alex")
@click.argument("name")
@json_option
def look_up(name: str, as_json: bool) -> None:
    """Give the id of a login or a MAC address, for use with --user."""
    member = open_assistant().site_logs.look_up(name)
    if as_json:
        print_json({"user": member.id, "stored": member.stored, "role": member.role, "opted_out": member.opted_out})
        return
    say(member.id)
    if not member.stored:
        click.echo("They have opted out." if member.opted_out else "Nothing is stored under this id.", err=True)


@site.command("opt-out", epilog="Example: wherenext site opt-out alex sam@campus.edu")
@click.argument("names", nargs=-1)
@click.option("--file", type=click.Path(path_type=Path), help="A file of names: one on each line, or a CSV.")
@json_option
def opt_out(names: tuple[str, ...], file: Path | None, as_json: bool) -> None:
    """Erase people, and keep them out of every later import.

    Each name is a login, a MAC address, an id, or what a file of stays calls them. One that matches nobody is named,
    and goes on the list all the same.
    """
    from assistant import read_names

    everyone = [*names, *(read_names(file) if file else ())]
    if not everyone:
        raise click.UsageError("Give a name, or --file.")
    assistant = open_assistant()
    members = list(zip(everyone, assistant.site_logs.opt_out(everyone), strict=True))
    for name, member in members:
        if as_json:
            print_json({"user": member.id, "erased": member.stored, "matched": member.matched})
        elif member.matched:
            say(f"{member.id} has opted out. " + ("Their data is erased." if member.stored else "Nothing was stored."))
        if not member.matched:
            state = "was on the list already" if member.opted_out else "is on the list, in case it turns up"
            warn(f"{name} matches nobody here, so NOTHING WAS ERASED. Check the spelling. It {state}.")
    if not as_json and any(member.stored for _, member in members):
        say("Backups, bundles and exports that you made earlier still hold it.")
    if not as_json and assistant.global_models.outdated():
        say("The site's model learned from someone who has left. Run `wherenext train` to replace it.")
    if doubtful := [(name, member) for name, member in members if member.namesake]:
        name, member = doubtful[0]
        login = member.namesake
        advice = f"If they are one person, run `wherenext site opt-out {login}`."
        if member.in_doubt:
            advice += " `wherenext site realm` settles it for everyone, and until then nothing more is recorded."
        others = f" So it is with {len(doubtful) - 1:,} more." if len(doubtful) > 1 else ""
        raise click.ClickException(f"{name} is not a login here, but {login} is, and was not erased.{others} {advice}")


@site.command("opt-in", epilog="Example: wherenext site opt-in alex")
@click.argument("name")
def opt_in(name: str) -> None:
    """Take someone off the opt-out list."""
    say(f"{open_assistant().site_logs.opt_in(name)} will be in the logs and files that you import from now on.")


@site.command("opt-outs", epilog="Example: wherenext site opt-outs --json")
@json_option
def opt_outs(as_json: bool) -> None:
    """List the ids of those who have opted out."""
    listed = open_assistant().site_logs.opt_outs()
    if as_json:
        for id, since in listed.items():
            print_json({"user": id, "since": since})
    elif listed:
        print_table(("Id", "Since"), [(id, f"{since.astimezone():%Y-%m-%d}") for id, since in listed.items()])
    else:
        say("Nobody has opted out.")


@site.command(epilog="Example: wherenext site realm campus.edu")
@click.argument("name", metavar="[REALM]", required=False)
@json_option
def realm(name: str | None, as_json: bool) -> None:
    """Show or set the site's own realm. `none` says that it has none.

    NAME@REALM is the same person as NAME, and a login from any other realm is a visitor's.
    """
    logs = open_assistant().site_logs
    if name is not None:
        logs.set_realm(None if name.casefold() == "none" else name)
    if as_json:
        print_json({"realm": logs.status().realm})
    else:
        say(f"Realm: {logs.status().realm or NO_REALM}.")


@site.command(epilog="Example: wherenext site retention 90")
@click.argument("days", required=False)
@click.option("--yes", "-y", is_flag=True, help="Do not ask first.")
@click.option("--force", is_flag=True, help="Go by the clock alone, however much that erases.")
@json_option
def retention(days: str | None, yes: bool, force: bool, as_json: bool) -> None:
    """Show or set how many days of everyone's history are kept. `off` keeps everything.

    What is older is erased at once, at each import, and whenever the period is set again. Calendars and targets stay.
    """
    logs, erased = open_assistant().site_logs, {}
    if days is not None:
        period = _days(days)
        old, total = logs.would_expire(period, force=force) if period and not yes else (0, 0)
        if period and old:
            question = f"Erase {old:,} of {count(total, 'record')}, older than {count(period, 'day')}, for good?"
            click.confirm(f"{question} (--yes skips this question)", abort=True, err=True)
        with progress_bar() as progress:
            erased = logs.set_retention(period, progress, force=force)._asdict()
    if as_json:
        print_json({"days": logs.retention_days} | {f"erased_{name}": number for name, number in erased.items()})
        return
    say(f"Retention: {_period(logs.retention_days)}.")
    if erased.get("records"):
        say(f"Erased {count(erased['records'], 'record')}. People who had nothing else: {erased['people']:,}.")


@site.command(epilog="Example: wherenext site unmapped")
@json_option
def unmapped(as_json: bool) -> None:
    """List the access points in the logs that `places import` has not put in a building."""
    names = open_assistant().site_logs.unmapped()
    for name in names:
        if as_json:
            print_json({"access_point": name})
        else:
            say(name)
    if not names and not as_json:
        click.echo("No access point is unmapped.", err=True)


def _days(text: str) -> int | None:
    words = text.casefold().strip()
    if words == "off":
        return None
    number = words.removesuffix("days").removesuffix("d").strip()
    if not number.isdecimal() or len(number) > 9:
        raise AssistantError(f"{text!r} is not a number of days. Give one such as 90, or `off`.")
    return int(number)


def _period(days: int | None) -> str:
    return count(days, "day") if days else "off, so everything is kept"
