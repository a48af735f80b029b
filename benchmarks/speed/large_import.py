"""Memory and time of `wherenext import` on Google's JSON: a generated Records.json, a tenth of it, and a Timeline.json.

    python -m benchmarks.speed large-import [--megabytes 1500] [--years 10] [--beside CHECKOUT]

Each import is timed from the start of its process to the finished stays. Fails if the large Records.json takes 300 MB
of memory, takes over twelve times as long as the small one, or loses a fix.
"""

import argparse
import json
import os
import random
import subprocess
import sys
from collections.abc import Iterator
from concurrent.futures import ProcessPoolExecutor
from datetime import UTC, datetime, timedelta, timezone
from itertools import count, pairwise
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

from benchmarks.speed import program

MOST_MEMORY_MB, MOST_RATIO = 300, 12
FIRST_DAY = int(datetime(2014, 1, 6, tzinfo=UTC).timestamp())
HOME, WORK = (48.1372, 11.5756), (48.1497, 11.5679)

LOCATION = """{{
    "latitudeE7": {lat:.0f},
    "longitudeE7": {lon:.0f},
    "accuracy": {accuracy},{activity}
    "source": "WIFI",
    "deviceTag": 1207,
    "platformType": "ANDROID",
    "serverTimestamp": "{time}.900Z",
    "deviceTimestamp": "{time}.400Z",
    "batteryCharging": false,
    "formFactor": "PHONE",
    "timestamp": "{time}.250Z"
  }}"""
GUESSES = [{"type": kind, "confidence": 20} for kind in ("STILL", "ON_FOOT", "WALKING", "IN_VEHICLE", "UNKNOWN")]
ACTIVITY = f'\n    "activity": {json.dumps([{"activity": GUESSES}], indent=4)},'


class Run(NamedTuple):
    added: int
    cpu_s: float
    memory_mb: float


def other_places(chance: random.Random) -> list[tuple[float, float]]:
    return [(HOME[0] + chance.uniform(-0.1, 0.1), HOME[1] + chance.uniform(-0.1, 0.1)) for _ in range(300)]


def locations() -> Iterator[str]:
    """A fix a minute: home, work, and each evening one of 300 other places."""
    chance = random.Random(0)
    others = other_places(chance)
    for day in count():
        evening = chance.choice(others)
        for minute in range(1440):
            lat, lon = WORK if 480 <= minute < 1020 else evening if 1020 <= minute < 1140 else HOME
            accuracy = chance.choice([10, 15, 20, 30, 60, 800])
            yield LOCATION.format(
                lat=(lat + chance.gauss(0, accuracy / 200_000)) * 1e7,
                lon=(lon + chance.gauss(0, accuracy / 150_000)) * 1e7,
                accuracy=accuracy,
                activity=ACTIVITY if minute % 4 == 0 else "",
                time=datetime.fromtimestamp(FIRST_DAY + day * 86_400 + minute * 60, UTC).isoformat()[:19],
            )


def write_records(path: Path, size: float) -> int:
    fixes = 0
    with path.open("w", encoding="utf-8") as file:
        written = file.write('{\n  "locations": [')
        for location in locations():
            written += file.write(f", {location}" if fixes else location)
            fixes += 1
            if written >= size:
                break
        file.write("]\n}\n")
    return fixes


def write_timeline(path: Path, days: int) -> None:
    """As Android exports the same life, with half an hour for each trip.

    Paths have a point each minute of a trip and each ten otherwise. The last 30 days have raw signals too.
    """
    chance, segments, signals = random.Random(0), [], []
    others = other_places(chance)

    def when(minute: int) -> str:
        moment = datetime.fromtimestamp(FIRST_DAY + minute * 60, timezone(timedelta(hours=1)))
        return moment.isoformat(timespec="milliseconds")

    def spot(place: tuple[float, ...], noise: float = 0) -> str:
        return ", ".join(f"{degrees + chance.gauss(0, noise):.7f}°" for degrees in place)

    def segment(start: int, end: int, **content: object) -> None:
        segments.append({"startTime": when(start), "endTime": when(end), **content})

    for day in range(days):
        plan = [(-240, HOME), (480, WORK), (1020, chance.choice(others)), (1200, HOME)]
        track: dict[int, tuple[float, ...]] = {}
        for (came, here), (due, there) in pairwise((day * 1440 + minute, place) for minute, place in plan):
            left = due - 30
            place = {"placeId": f"ChIJ{here}", "semanticType": "UNKNOWN", "placeLocation": {"latLng": spot(here)}}
            segment(came, left, visit={"hierarchyLevel": 0, "probability": 0.9, "topCandidate": place})
            ends = {"start": {"latLng": spot(here)}, "end": {"latLng": spot(there)}}
            segment(left, due, activity=ends | {"distanceMeters": 4000.0, "topCandidate": {"type": "CYCLING"}})
            track |= dict.fromkeys(range(came, left, 10), here)
            for step in range(30):
                track[left + step] = tuple(a + (b - a) * step / 30 for a, b in zip(here, there, strict=True))
        for start in range(min(track), max(track), 120):
            steps = (minute for minute in range(start, start + 120) if minute in track)
            segment(start, start + 120, timelinePath=[{"point": spot(track[m], 1e-4), "time": when(m)} for m in steps])
        for minute in track if day >= days - 30 else ():
            first_mac = hash(track[minute]) % 2**40 * 16
            seen = [{"mac": first_mac + rank, "rawRssi": chance.randint(-9, 0) - 55 - 5 * rank} for rank in range(8)]
            position = {"LatLng": spot(track[minute], 1e-4), "accuracyMeters": 20, "timestamp": when(minute)}
            signals += [{"position": position}, {"wifiScan": {"deliveryTime": when(minute), "devicesRecords": seen}}]
    with path.open("w", encoding="utf-8") as file:
        json.dump({"semanticSegments": segments, "rawSignals": signals}, file, indent=2, ensure_ascii=False)


def measure(path: Path, checkout: Path) -> Run:
    with TemporaryDirectory(dir=path.parent) as home:
        where = {"cwd": checkout, "env": os.environ | {"WHERENEXT_HOME": home}, "stdout": subprocess.PIPE}
        with subprocess.Popen(program.python(program.START, "import", path, "--json"), **where) as child:
            output = child.stdout.read()
            _, status, usage = os.wait4(child.pid, 0)
    if status:
        sys.exit("The import failed.")
    memory_mb = usage.ru_maxrss * (1 if sys.platform == "darwin" else 1024) / 1e6
    return Run(json.loads(output)["added"], usage.ru_utime + usage.ru_stime, memory_mb)


def compare(path: Path, checkouts: list[Path]) -> Run:
    """Prints each checkout's run, and gives this one's."""
    print(f"{path.name}, {path.stat().st_size / 1e6:,.0f} MB")
    runs = [measure(path, checkout) for checkout in checkouts]
    for checkout, (added, cpu_s, memory_mb) in zip(checkouts, runs, strict=True):
        ratio = f"  {cpu_s / runs[0].cpu_s:.1f} times as long" if checkout != checkouts[0] else ""
        rate = f"{added / cpu_s:,.0f} a CPU second"
        print(f"  {checkout}: {added:,} records  {cpu_s:.1f} s of CPU  {rate}  {memory_mb:.0f} MB{ratio}", flush=True)
    return runs[0]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--megabytes", type=float, default=1500, help="size of the large Records.json")
    parser.add_argument("--years", type=float, default=10, help="that the Timeline.json covers")
    program.add_beside(parser)
    options = parser.parse_args()
    program.compile_bytecode()
    checkouts, runs, lost = program.checkouts(options), [], 0
    with TemporaryDirectory() as scratch:
        for size in (options.megabytes * 1e5, options.megabytes * 1e6):
            fixes = write_records(path := Path(scratch, "Records.json"), size)
            runs.append(compare(path, checkouts))
            lost += fixes - runs[-1].added
        # In a child, since a process starts with the peak memory of its parent.
        with ProcessPoolExecutor(1) as child:
            child.submit(write_timeline, path := Path(scratch, "Timeline.json"), round(options.years * 365)).result()
        compare(path, checkouts)
    small, large = runs
    print(f"Ten times the Records.json took {(ratio := large.cpu_s / small.cpu_s):.1f} times the CPU time.")
    if large.memory_mb >= MOST_MEMORY_MB or ratio > MOST_RATIO or lost:
        sys.exit(f"Missed: every fix, under {MOST_MEMORY_MB} MB, and at most {MOST_RATIO} times the CPU time.")
