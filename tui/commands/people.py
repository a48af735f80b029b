"""Commands for the people of a data folder: who is there, and giving them calendars and targets in bulk."""

from dataclasses import asdict
from pathlib import Path

import click

from assistant import AssistantError
from tui.commands.options import json_option, open_assistant
from tui.output import print_json, progress_bar, say, warn


@click.group(invoke_without_command=True, epilog="Example: wherenext people")
@json_option
@click.pass_context
def people(context: click.Context, as_json: bool) -> None:
    """List the people in the store, or import a roster."""
    if context.invoked_subcommand:
        return
    names = open_assistant().people()
    if as_json:
        for name in names:
            print_json({"user": name})
    else:
        say("\n".join(names) or "There is nobody yet. Start with `wherenext import FILE`, or try `wherenext demo`.")


@people.command("import", epilog="Example: wherenext people import roster.csv")
@click.argument("roster", type=click.Path(path_type=Path))
@json_option
def import_people(roster: Path, as_json: bool) -> None:
    """Give people their calendars and targets from a CSV, and create those who are missing.

    Its columns are user (a name, a login or an id) and optionally calendar, push, listings and zone. A filled cell
    replaces what an earlier roster gave, `off` takes that away, and an empty cell changes nothing.
    """
    from assistant import import_roster

    with progress_bar() as progress:
        report = import_roster(open_assistant(), roster, progress)
    for entry in report.people:
        if as_json:
            print_json(asdict(entry))
        for problem in entry.problems:
            who = f", {entry.named}" if entry.named else ""
            warn(f"Line {entry.line}{who}{'' if entry.user else ', left out'}: {problem}")
    taken = [entry for entry in report.people if entry.user]
    if not taken:
        raise AssistantError(f"Nobody in {roster} could be taken in.")
    if not as_json:
        left_out, faulty = len(report.people) - len(taken), sum(bool(entry.problems) for entry in taken)
        say(
            f"People: {len(taken):,}, of whom {sum(entry.created for entry in taken):,} new, "
            f"{sum(entry.calendars > 0 for entry in taken):,} with a calendar and "
            f"{sum(entry.targets > 0 for entry in taken):,} with a target."
            + f" With a problem: {faulty:,}." * bool(faulty)
            + f" Left out: {left_out:,}." * bool(left_out)
        )
    for note in report.notes:
        warn(note)
    if not as_json and all(entry.created for entry in taken):
        say("Next: `wherenext service install --all` sends their alerts, or `wherenext run --all` in this terminal.")
