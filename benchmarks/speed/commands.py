"""Every command, each in a new process, from start to exit."""

import shlex
import shutil
import subprocess
import sys
from collections.abc import Iterator, Sequence
from contextlib import ExitStack
from dataclasses import dataclass
from functools import cache

import click

from benchmarks.speed import program
from benchmarks.speed.maps import house, write_city
from benchmarks.speed.stores import SAMPLE, USER, ZONE, Store, scratch_copy
from benchmarks.speed.timing import Clock, duration, print_table, seconds_of, typical
from tui.cli import main as wherenext

ADDRESSES = 10_000
ADDRESS = "%(addr:housenumber)s %(addr:street)s, %(addr:city)s" % house(0)[2]  # noqa: UP031
NOT_TIMED = {
    "service uninstall": "it would stop and remove your own service",
    "service": "it only lists its commands",
    "server": "it only lists its commands",
    "map": "it only lists its commands",
    "server add": "it waits on a server",
    "server refresh": "it waits on a server",
    "server remove": "it needs a server that was added",
    "calendar connect": "it waits on a server",
    "calendar": "it only lists its commands",
    "live": "it only lists its commands",
    "notify": "it only lists its commands",
    "imports list": "it is `imports`",
    "places list": "it is `places`",
}


@dataclass(frozen=True)
class Row:
    """In `words`, {files} is the folder of the generated files, and {out} one to write in."""

    words: str
    before: tuple[str, ...] = ()  # not timed, and run only if no row has run them yet
    once: bool = False  # a second run would do other work, or none
    everyone: bool = False  # no --user is added
    sampled: bool = False  # a crowd is stood in for by SAMPLE
    afresh: bool = False  # in an empty data folder
    only: str = ""  # "first" where the store makes no difference, "crowd" where it takes many people
    may_fail: bool = False


# In the order in which they run: what erases or replaces comes last.
ROWS = (
    Row("--help", everyone=True, only="first"),
    Row("completion bash", everyone=True, only="first"),
    Row("status"),
    Row("forecast"),
    Row("forecast --hours 168 --json"),
    Row("forecast --at 'yesterday 12:00'"),
    Row("next"),
    Row("explain 17:00"),
    Row("here"),
    Row("stays"),
    Row("stays --json"),
    Row("places"),
    Row("places show Home"),
    Row("people", everyone=True),
    Row("imports", everyone=True),
    Row("zone"),
    Row("agenda"),
    Row("calendar list"),
    Row("calendar link"),
    Row("calendar refresh"),
    Row("server list"),
    Row("replay --from yesterday"),
    Row("run --once", once=True),
    Row("inbox"),
    Row("snooze", before=("run --once",), once=True),
    Row("dismiss", before=("run --once",), once=True),
    Row("join --print"),
    Row("routines"),
    Row("mute Planning", once=True),
    Row("unmute Planning", before=("mute Planning",), once=True),
    Row("mute --matching review", once=True),
    Row("early 'Canal Works' 5"),
    Row("early Planning 5"),
    Row("away --from 2026-12-21 --until 2026-12-24", once=True),
    Row("away"),
    Row("remind pay --place 'Market Square'", once=True),
    Row("errands"),
    Row("doctor", may_fail=True),
    Row("settings", everyone=True, only="first"),
    Row("settings set clock 24h", everyone=True, only="first"),
    Row("settings reset clock", everyone=True, only="first"),
    Row("service install --print", only="first"),
    Row("live wifi off", only="first"),
    Row("live phone off", only="first"),
    Row("notify test", only="first", may_fail=True),
    Row("notify add json://127.0.0.1:9", only="first", once=True),
    Row("notify clear", only="first", once=True),
    Row("evaluate", once=True),
    Row("evaluate --all", everyone=True, once=True, sampled=True, only="crowd"),
    Row("occupancy", everyone=True, once=True),
    Row("site", everyone=True),
    Row("site id alex", everyone=True, only="first"),
    Row("site unmapped", everyone=True),
    Row("site realm", everyone=True, only="first"),
    Row("site opt-out alex", everyone=True, once=True),
    Row("site opt-outs", everyone=True),
    Row("site opt-in alex", before=("site opt-out alex",), everyone=True, once=True),
    Row("import {files}/phone.csv", afresh=True, once=True),
    Row("import {files}/stays.csv", afresh=True, once=True, everyone=True),
    Row("import {files}/phone.csv --json", once=True),
    Row("calendar add {files}/meetings.ics", afresh=True, once=True),
    Row("export {out}/stays.csv", once=True),
    Row("export {out}/records.csv --records", once=True),
    Row("personalize", once=True),
    Row("personalize --all", everyone=True, once=True, sampled=True, only="crowd"),
    Row("export-adapter {out}/adapters", before=("personalize",), once=True, may_fail=True),
    Row("bundle {out}/bundle", once=True),
    Row("unbundle {out}/bundle", before=("bundle {out}/bundle",), afresh=True, once=True),
    Row("backup {out}/backup.zip", everyone=True, once=True, sampled=True),
    Row("restore {out}/backup.zip", ("backup {out}/backup.zip",), everyone=True, once=True, sampled=True, afresh=True),
    Row("train --model deepmove --steps 20", everyone=True, once=True, sampled=True),
    Row("train --model transformer --preset paper --steps 20", everyone=True, once=True, sampled=True, only="crowd"),
    Row("simulate {out}/made-up.csv --people 10 --steps 20", everyone=True, once=True, sampled=True, only="crowd"),
    Row("map add {out}/town.osm.pbf", everyone=True, once=True),
    Row("map list", before=("map add {out}/town.osm.pbf",), everyone=True),
    Row(f"map find '{ADDRESS}'", before=("map add {out}/town.osm.pbf",), everyone=True),
    Row("map remove town", before=("map add {out}/town.osm.pbf",), everyone=True, once=True),
    Row("people import {out}/roster.csv", everyone=True, once=True),
    Row("here 'Alder Hall'", once=True),
    Row("pause", once=True),
    Row("resume", once=True),
    Row("places rename 'Alder Hall' Choir", once=True),
    Row("places alias 'Canal Works' Office", once=True),
    Row("places type 'Hillside Dental' service", once=True),
    Row("places add Dentist --lat 42.4 --lon -72.5", once=True),
    Row("places merge 'Lantern Cinema' 'Market Square'", once=True),
    Row("places import {out}/more-places.csv", everyone=True, once=True),
    Row("calendar info 2", once=True),
    Row("calendar remove 2", once=True),
    Row("forget --from yesterday --to today --yes", once=True),
    Row("forget 'Juniper Cafe' --yes", once=True),
    Row("imports undo {latest_import}", once=True),
    Row("site retention 90 --yes", everyone=True, once=True),  # last, since it leaves little history
    Row("demo", everyone=True, once=True, only="first"),
)


def commands_of(group: click.Group) -> Iterator[str]:
    for name, command in group.commands.items():
        yield name
        if isinstance(command, click.Group):
            yield from (f"{name} {inner}" for inner in commands_of(command))


def command_in(words: str) -> str:
    return max((name for name in commands_of(wherenext) if f"{words} ".startswith(f"{name} ")), key=len, default="")


def unaccounted() -> set[str]:
    """The commands that are neither timed nor listed with a reason."""
    return set(commands_of(wherenext)) - {command_in(row.words) for row in ROWS} - NOT_TIMED.keys()


class Shell:
    """Runs commands on one store."""

    def __init__(self, store: Store, clock: Clock) -> None:
        self._store, self._clock = store, clock
        self._done: set[str] = set()
        (store.beside / "more-places.csv").write_text("building,lat,lon,type\nAnnex,42.3871,-72.5377,office\n")
        (store.beside / "roster.csv").write_text(f"user,zone\n{USER},{ZONE}\n")
        write_city(store.beside / "town.osm.pbf", ADDRESSES)

    def cell(self, row: Row) -> str:
        for words in row.before:
            if words not in self._done:
                self._time(next(earlier for earlier in ROWS if earlier.words == words))
        took = typical(lambda: self._time(row), most=1 if row.once else 3, within_s=1)
        return duration(took) + " ‡" * bool(self._status)

    def _time(self, row: Row) -> float:
        store, empty = self._store, self._store.beside / "empty"
        values = {"files": store.files, "out": store.beside}
        if "{latest_import}" in row.words:
            with store.open() as assistant:
                values["latest_import"] = max(assistant.importer.imports(USER), key=lambda each: each.records).key
        words = [word.format(**values) for word in shlex.split(row.words)] + ["--user", USER] * (not row.everyone)
        environment = program.environment(store, empty if row.afresh else None)

        def run() -> None:
            streams = {"stdin": subprocess.DEVNULL, "stdout": subprocess.DEVNULL, "stderr": subprocess.PIPE}
            ended = subprocess.run(program.wherenext(*words), env=environment, text=True, **streams)
            if ended.returncode and (not row.may_fail or "Traceback" in ended.stderr):
                sys.exit(f"`{row.words}` failed on {store.size.title}:\n{ended.stderr}")
            self._status = ended.returncode

        took = seconds_of(run, self._clock)
        shutil.rmtree(empty, ignore_errors=True)
        self._done.add(row.words)
        return took


def run(stores: Sequence[Store], wanted: Sequence[str], clock: Clock) -> None:
    with ExitStack() as stack:
        shells = [Shell(store, clock) for store in stores]
        sample = cache(lambda: Shell(stack.enter_context(scratch_copy(SAMPLE)), clock))

        def cell(row: Row, store: Store, shell: Shell) -> str:
            crowd = store.size.people > 1
            if (row.only == "first" and store is not stores[0]) or (row.only == "crowd" and not crowd):
                return ""
            return f"{sample().cell(row)} †" if row.sampled and crowd else shell.cell(row)

        rows = (
            [_title(row), *(cell(row, *pair) for pair in zip(stores, shells, strict=True))]
            for row in ROWS
            if not wanted or any(part in row.words for part in wanted)
        )
        print_table("Commands", ["`wherenext`", *(store.size.title for store in stores)], rows)
    print(f"\n† On {SAMPLE.title}. ‡ It ended with status 1: no adapter was kept, or no alert target is set.")
    print("Not timed: " + "; ".join(f"`{name}`, as {why}" for name, why in NOT_TIMED.items()) + ".")


def _title(row: Row) -> str:
    words = row.words.replace("{files}/", "").replace("{out}/", "").replace("{latest_import}", "PHONE")
    return f"`{words}`" + ", into an empty folder" * row.afresh
