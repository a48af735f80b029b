"""The ways in: the app, `demo`, `status`, `join` and `completion`."""

import gc
import sys
from contextlib import suppress
from datetime import timedelta

import click

from assistant import Assistant, AssistantError, NoHistoryError
from tui.clock import ClockFace
from tui.commands.options import json_option, open_assistant, open_person, user_option
from tui.output import print_json, printable, say, warn


def has_terminal() -> bool:
    return sys.stdin.isatty() and sys.stdout.isatty()


def open_app(user: str | None, at: str | None) -> None:
    """Whatever can be wrong with the options is said before the screen is taken over."""
    # Python's default has it walk every object many times during start-up, and now and then during a key press.
    gc.set_threshold(20_000, 5, 200)
    sys.setswitchinterval(0.001)  # so that a busy worker soon gives way to the screen
    from assistant.times import parse_time, system_zone
    from tui.app.application import Launch, WherenextApp
    from tui.app.store import require_browsable

    assistant = open_assistant()
    if user is not None or len(assistant.folder.person_files()) == 1:
        with assistant.person(user) as person:
            require_browsable(person)
            user, moment = person.name, person.when(at) if at else None
    else:
        moment = parse_time(at, assistant.clock(), system_zone()) if at else None
    if moment:
        assistant = Assistant(assistant.folder.path, lambda: moment)
    app = WherenextApp(assistant, Launch(user, looking_back=moment is not None))
    app.run()
    sys.exit(app.return_code)


@click.command(epilog="Example: wherenext demo")
def demo() -> None:
    """See the whole product on a generated person.

    It generates eight weeks of history and a calendar in a scratch folder, personalises, and opens the app on a fast
    clock. With no terminal it prints the day's forecast and alerts. Your own data is not touched, and the folder is
    removed afterwards.
    """
    from tui.demo import run_demo

    run_demo(interactive=has_terminal())


@click.command(epilog="Example: wherenext status")
@click.option("--at", metavar="TIME", help="Answer as known at this time, not now.")
@user_option
@json_option
def status(at: str | None, user: str | None, as_json: bool) -> None:
    """Print one short line for tmux or a prompt.

    It says where you are, then your next meeting and when to leave for a commitment, or else where you will go next.
    For tmux: `set -g status-right '#(wherenext status)'`.
    """
    from tui.status import Status, status_line

    if user is None and not as_json and not open_assistant().folder.person_files():
        say("no history")
        return
    person = open_person(user)
    found = Status(person, person.when(at) if at else person.now() if as_json else None)
    text = status_line(found, ClockFace.of(person))
    if not as_json:
        say(text)
        return
    position, departure, visit = found.position, found.departure, None
    with suppress(NoHistoryError):
        visit = None if departure else person.forecaster.next_visit(found.at)
    print_json(
        {
            "at": found.at,
            "text": text,
            "building": position.building.name if position and position.building else None,
            "room": position and position.room,
            "seen": position and position.seen,
            "fresh": bool(position and position.fresh),
            "leave_at": departure and departure.leave_at,
            "title": departure and departure.event.title,
            "next": visit.places[0].building.name if visit and visit.places else None,
            "arrives": visit and visit.arrives,
            "meeting": found.meeting and found.meeting.title,
            "meeting_start": found.meeting and found.meeting.start,
        }
    )


@click.command(epilog="Example: wherenext join")
@click.option("--print", "only_print", is_flag=True, help="Print the link, and open nothing.")
@user_option
def join(only_print: bool, user: str | None) -> None:
    """Open the link of the call that is on now, or of the next one today."""
    import webbrowser

    person = open_person(user)
    now = person.now()
    call = person.alerts.next_meeting(now, with_link=True)
    if call is None or call.link is None or call.start.date() > (now + timedelta(hours=1)).date():
        raise AssistantError("No more of today's events has a link to join.")
    # Anyone can send an invitation, so nothing but a web address is handed to the system.
    opened = not only_print and call.link.lower().startswith(("https://", "http://")) and webbrowser.open(call.link)
    warn(f"{'Opened ' * opened}{printable(call.title)}, at {ClockFace.of(person).time(call.start)}.")
    say(printable(call.link))


@click.command(
    epilog="""Examples:

\b
  wherenext completion bash >> ~/.bashrc
  wherenext completion zsh >> ~/.zshrc
  wherenext completion fish > ~/.config/fish/completions/wherenext.fish"""
)
@click.argument("shell", type=click.Choice(["bash", "zsh", "fish"]))
@click.pass_context
def completion(context: click.Context, shell: str) -> None:
    """Print a script that completes commands in your shell.

    It completes commands, options and the names for --user.
    """
    from click.shell_completion import get_completion_class

    completer = get_completion_class(shell)
    assert completer
    click.echo(completer(context.find_root().command, {}, "wherenext", "_WHERENEXT_COMPLETE").source())
