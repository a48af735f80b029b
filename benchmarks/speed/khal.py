"""`status` and `agenda` beside `khal list`, on the same calendars and the same period, with khal's cache warm.

The person is a hybrid worker with a year of history. Each program runs in a new process, in turns, and is timed by
its CPU time. `status` is asked at each waking hour of the latest days and a minute later, and khal lists the 24 hours
from then.
"""

import argparse
import json
import subprocess
from collections import defaultdict
from collections.abc import Sequence
from datetime import datetime, timedelta
from pathlib import Path
from statistics import median

from benchmarks.speed.program import compile_bytecode, environment, wherenext
from benchmarks.speed.stores import NOW, ZONE, Size, Store, scratch_copy
from benchmarks.speed.timing import cpu_clock, duration, print_table

WORKER = Size("a year with 10,000 events", 52, events=10_000)
CASES = {"a departure": "leave ", "a meeting": " in ", "the next place, if it is sure": ""}  # by the first to match
AWAKE = range(7, 22)
KHAL_SETTINGS = """
[calendars]
[[all]]
path = {folder}/events
[sqlite]
path = {folder}/cache.db
[locale]
local_timezone = {zone}
default_timezone = {zone}
timeformat = %H:%M
dateformat = %Y-%m-%d
longdateformat = %Y-%m-%d
datetimeformat = %Y-%m-%d %H:%M
longdatetimeformat = %Y-%m-%d %H:%M
"""


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("khal", help="the khal program, installed in an environment of its own")
    parser.add_argument("--hours", type=int, default=72, help="how far back to ask `status`")
    options = parser.parse_args()
    compile_bytecode()
    with scratch_copy(WORKER) as store:
        khal = [options.khal, "-c", str(_set_up_khal(store)), "list"]
        today = NOW.replace(hour=0, minute=0)
        agenda = wherenext("agenda", "--from", today.isoformat())
        week = [*khal, *_period(today, days=7)]
        titles = sorted(json.loads(line)["title"] for line in _timed(store, [*agenda, "--json"])[0].splitlines())
        theirs = sorted(_timed(store, [*week, "--format", "{title}", "--day-format", ""])[0].splitlines())
        if titles != theirs:
            raise SystemExit(f"They list different events:\n{titles}\n{theirs}")
        times = defaultdict(list)
        for at in (NOW - timedelta(hours=hours) for hours in range(options.hours)):
            if at.hour in AWAKE:
                for again in (False, True):
                    now = at + timedelta(minutes=again)
                    line, ours = _timed(store, wherenext("status", now=now))
                    case = next(case for case, words in CASES.items() if words in line)
                    case += ", a minute later" * (again and not CASES[case])
                    times[f"`status`, showing {case}"].append((ours, _timed(store, [*khal, *_period(now, days=1)])[1]))
        times[f"`agenda`, a week of {len(titles)} events"] = [
            (_timed(store, agenda)[1], _timed(store, week)[1]) for _ in range(9)
        ]
    header = ["", "runs", "wherenext", "its slowest", "`khal list`", "times as fast"]
    print_table(WORKER.title, header, (_row(name, pairs) for name, pairs in times.items()))


def _set_up_khal(store: Store) -> Path:
    """It reads a folder with a file for each series. They are kept with its cache, which takes a while to fill."""
    from icalendar import Calendar

    folder = store.files.parent / "khal"
    settings = folder / "config"
    if not settings.exists():
        (folder / "events").mkdir(parents=True, exist_ok=True)
        for file in store.files.glob("*.ics"):
            for event in Calendar.from_ical(file.read_bytes()).events:
                text = b"BEGIN:VCALENDAR\r\nVERSION:2.0\r\n%bEND:VCALENDAR\r\n" % event.to_ical()
                (folder / "events" / f"{event['UID']}.ics").write_bytes(text)
        settings.write_text(KHAL_SETTINGS.format(folder=folder, zone=ZONE))
    return settings


def _period(start: datetime, days: int) -> list[str]:
    return [f"{moment:%Y-%m-%d %H:%M}" for moment in (start, start + timedelta(days=days, minutes=-1))]


def _timed(store: Store, command: Sequence[str]) -> tuple[str, float]:
    began = cpu_clock()
    ended = subprocess.run(command, env=environment(store), capture_output=True, text=True, check=True)
    return ended.stdout, cpu_clock() - began


def _row(name: str, pairs: list[tuple[float, float]]) -> list[str]:
    ours, theirs = zip(*pairs, strict=True)
    times = (median(ours), max(ours), median(theirs))
    return [name, str(len(pairs)), *map(duration, times), f"{median(theirs) / median(ours):.1f}"]
