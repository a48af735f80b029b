"""The app in a 160x48 pseudo-terminal: its start, the first opening of each tab, and how long a key blocks it."""

import json
import os
import pty
import select
import subprocess
import sys
import termios
import time
from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from statistics import median

import psutil

from benchmarks.speed import program
from benchmarks.speed.stores import USER, Store
from benchmarks.speed.timing import duration, print_table

EMPTY_APP = """
from textual.app import App
from textual.widgets import Static

class Empty(App):
    def compose(self):
        yield Static("Ready")

Empty().run()
"""
# A task in the app that notes every gap in which the event loop could not have answered a key.
WATCH = """
import asyncio, atexit, json, os, time
from tui.app.application import WherenextApp

gaps = []

async def watch():
    while True:
        wall, cpu = time.monotonic(), time.thread_time()
        await asyncio.sleep(0.001)
        gaps.append((wall, time.monotonic(), time.thread_time() - cpu))

WherenextApp.on_ready = lambda app: app.run_worker(watch())
atexit.register(lambda: json.dump(gaps, open(os.environ["WHERENEXT_HOME"] + "/gaps.json", "w")))
"""
EMPTY, FIRST, FILLED = "an empty Textual app", "start, to where you are and today's history", "start, to the forecast"
# What is pressed, and the words that show that its screen is filled in.
VISITS = {
    "Today, the day before": ("left", "forecast right"),
    "Week": ("2", "weeks to"),
    "Alerts": ("3", "● "),
    "Places": ("4", "Places ("),
    "Model, with its back-test": ("5", "Accuracy on your own days"),
    "People": ("6", "with a current adapter"),
}
SPECIAL = {"left": "\x1b[D", "right": "\x1b[C", "down": "\x1b[B", "pagedown": "\x1b[6~", "esc": "\x1b", "tab": "\t"}
SPECIAL |= {"enter": "\r", "ctrl+p": "\x10", "ctrl+t": "\x14", "ctrl+q": "\x11"}
KEYS = (
    "down down pagedown left left right t z z z enter esc g esc h esc ? esc 2 down down t w tab right 3 e esc "
    "4 down down / a esc n esc t esc m esc f esc 5 1 down left i esc ctrl+p esc ctrl+t ctrl+t 2 4 1"
)
KEY_EVERY_S, STARTS, PATIENCE_S = 0.4, 5, 120


class Terminal:
    def __init__(self, screen: int, process: subprocess.Popen, cpu: bool) -> None:
        self._screen, self._process, self._cpu = screen, process, cpu
        self._shown, self._since = b"", 0.0 if cpu else time.monotonic()

    def press(self, key: str) -> None:
        self._shown, self._since = b"", self._now()
        os.write(self._screen, SPECIAL.get(key, key).encode())

    def wait_for(self, text: str) -> float:
        """Seconds from the last key, or from the start of the program."""
        deadline = time.monotonic() + PATIENCE_S
        while text.encode() not in self._shown:
            if time.monotonic() > deadline or self._process.poll() is not None:
                sys.exit(f"The screen never showed {text!r}. It ended with:\n{self._shown[-2000:]!r}")
            self.read(0.001)
        return self._now() - self._since

    def read(self, seconds: float) -> None:
        until = time.monotonic() + seconds
        while select.select([self._screen], [], [], max(until - time.monotonic(), 0))[0]:
            self._shown += os.read(self._screen, 1 << 16)

    def _now(self) -> float:
        return sum(psutil.Process(self._process.pid).cpu_times()[:2]) if self._cpu else time.monotonic()


@contextmanager
def terminal(store: Store, command: list[str], cpu: bool) -> Iterator[Terminal]:
    screen, child = pty.openpty()
    termios.tcsetwinsize(child, (48, 160))
    with subprocess.Popen(command, stdin=child, stdout=child, stderr=child, env=program.environment(store)) as process:
        opened = Terminal(screen, process, cpu)
        try:
            yield opened
            opened.press("ctrl+q")
            deadline = time.monotonic() + PATIENCE_S
            while process.poll() is None and time.monotonic() < deadline:
                opened.read(0.02)
        finally:
            process.kill()
            os.close(screen)
            os.close(child)


def measure(store: Store, cpu: bool) -> dict[str, float]:
    times = defaultdict(list)
    for start in range(STARTS):
        with terminal(store, program.python(EMPTY_APP), cpu) as empty:
            times[EMPTY].append(empty.wait_for("Ready"))
        with terminal(store, program.wherenext("--user", USER), cpu) as app:
            times[FIRST].append(app.wait_for("Happened"))
            times[FILLED].append(app.wait_for("global model"))
            for name, (key, sign) in VISITS.items():
                if start == 0 and (name != "People" or store.size.people > 1):
                    app.read(KEY_EVERY_S if name != next(iter(VISITS)) else 1.5)  # its service starts meanwhile
                    app.press(key)
                    times[name].append(app.wait_for(sign))
    return {name: median(found) for name, found in times.items()}


def longest_blocks(store: Store, cpu: bool) -> list[tuple[float, str]]:
    """For each key, the longest time after it in which the app could not have answered another; shortest first."""
    pressed = []
    with terminal(store, program.python(program.PRELUDE + WATCH + program.START, "--user", USER), cpu) as app:
        app.wait_for("global model")
        for key in KEYS.split():
            pressed.append((key, time.monotonic()))
            app.press(key)
            app.read(KEY_EVERY_S)
    gaps = json.loads((store.home / "gaps.json").read_text())
    return sorted(
        (max(busy if cpu else end - start for start, end, busy in gaps if start < at + KEY_EVERY_S and end > at), key)
        for key, at in pressed
    )


def run(stores: Sequence[Store], wanted: Sequence[str], cpu: bool) -> None:
    found = [measure(store, cpu) for store in stores]

    def cell(name: str, times: dict[str, float]) -> str:
        ratio = f" ({times[name] / times[EMPTY]:.1f}×)" if name in (FIRST, FILLED) else ""
        return duration(times[name]) + ratio if name in times else ""

    rows = [[name, *(cell(name, times) for times in found)] for name in (EMPTY, FIRST, FILLED, *VISITS)]
    print_table("The app", ["screen", *(store.size.title for store in stores)], rows)
    if not wanted or "keys" in wanted:
        longest = max(stores, key=lambda store: store.size.weeks)
        blocks = longest_blocks(longest, cpu)
        worst = ", ".join(f"{duration(took)} (`{key}`)" for took, key in blocks[:-4:-1])
        print(f"\nOf {len(blocks)} keys pressed with {longest.size.title} of history, the median blocked the app for")
        print(f"{duration(blocks[len(blocks) // 2][0])}, and the longest for {worst}.")
