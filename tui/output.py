"""Printing for people and for programs. Users' text is always shown as text."""

import json
import re
import sys
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from datetime import date, datetime

import click

from assistant.progress import Progress, no_progress

NETWORKS = {"transformer": "Day forecast", "deepmove": "Next place"}
# Control characters, and those that reorder the text around them.
_CONTROL = re.compile(r"[\x00-\x09\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]")


def printable(text: str, *, lines: bool = False) -> str:
    """The text with escape codes spelt out, so that a title cannot drive the terminal; on one line unless `lines`."""
    text = text.replace("\r\n", "\n").replace("\t", " ")
    text = _CONTROL.sub(lambda match: repr(match[0])[1:-1], text)
    return text if lines else text.replace("\n", " ")


def say(text: str) -> None:
    click.echo(printable(text, lines=True))


def warn(text: str) -> None:
    click.echo(printable(text, lines=True), err=True)


def print_json(line: Mapping[str, object]) -> None:
    click.echo(json.dumps(line, default=_json_time))


def _json_time(value: date) -> str:
    return value.isoformat(timespec="seconds") if isinstance(value, datetime) else value.isoformat()


def print_table(columns: Sequence[str], rows: Iterable[Sequence[object]], title: str | None = None) -> None:
    """A heading that starts with ">" aligns its column right, and "=" keeps it unwrapped. None is an empty cell."""
    from rich.console import Console
    from rich.table import Table
    from rich.text import Text

    table = Table(box=None, pad_edge=False, header_style="bold")
    for column in columns:
        right, whole = column[:1] == ">", column[:1] == "="
        table.add_column(column[right or whole :], justify="right" if right else "left", overflow="fold", no_wrap=whole)
    for row in rows:
        table.add_row(*(Text("" if cell is None else printable(str(cell))) for cell in row))
    console = Console(width=None if sys.stdout.isatty() else 1000)
    with console.capture() as drawn:
        if title:
            console.print(Text(printable(title), style="bold"))
        console.print(table)
    click.echo(re.sub(" +$", "", drawn.get(), flags=re.MULTILINE), nl=False)  # Rich pads each line to the longest


@contextmanager
def progress_bar() -> Iterator[Progress]:
    """A bar on standard error, if that is a terminal."""
    if not sys.stderr.isatty():
        yield no_progress
        return
    from rich import progress
    from rich.console import Console

    columns = (
        progress.TextColumn("{task.description}", markup=False),
        progress.BarColumn(),
        progress.TaskProgressColumn(),
        progress.TimeElapsedColumn(),
    )
    with progress.Progress(*columns, console=Console(stderr=True), transient=True, redirect_stdout=False) as bar:
        row = bar.add_task("Starting", total=None)
        yield lambda task, done, total: bar.update(row, description=printable(task), completed=done, total=total)
