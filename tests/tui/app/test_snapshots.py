"""Every screen as text, at both sizes. `UPDATE_SNAPSHOTS=1 pytest tests/tui` writes the files again."""

import asyncio
import re
from contextlib import suppress
from pathlib import Path

import pytest

from tests.tui.app.driver import LARGE, SMALL, ask, running
from tests.tui.student import TIMETABLE, add_student, stays_csv
from tui.app import scores

FOLDER = Path(__file__).parent / "snapshots"
SCORECARD = scores.Scorecard(
    "The verdict.",
    "Tue 28 Apr to Tue 12 May 2026",
    ("Day ahead", "Next 3 hours"),
    {"personalised": [0.8, 0.9], "global": [0.75, 0.85], "stay put": [0.5, 0.6]},
    {"personalised": "with the adapter", "global": "the model alone", "stay put": "the last known place"},
    ["A note."],
    (
        scores.Breakdown("Day by day", ("global", "stay put"), {"Mon 11 May": (0.7, 0.4), "Tue 12 May": (0.8, 0.6)}),
        scores.Breakdown("By type of place", ("global", "stay put"), {"library": (0.9, 0.1)}),
    ),
)

pytestmark = pytest.mark.parametrize("size", [SMALL, LARGE], ids=["80x24", "160x48"])


@pytest.fixture
def compare(size, updating, fixed_forecasts):
    async def check(screen, name, *signs):
        def text():
            # A long run of one character is written as its length, which keeps the files small.
            return re.sub(r"(.)\1{23,}", lambda run: f"{run[1] * 3}‹{len(run[0])}›{run[1] * 3}", screen.text)

        path = FOLDER / f"{name}-{size[0]}x{size[1]}.txt"
        await screen.see(*signs)
        if updating:
            await asyncio.sleep(1)
            path.write_text(text(), "utf-8", newline="\n")
        expected = path.read_text("utf-8")
        with suppress(AssertionError):
            await screen.until(lambda: text() == expected, patience_s=10)
        assert text() == expected, "If the change is meant, run: UPDATE_SNAPSHOTS=1 pytest tests/tui"

    return check


async def test_the_tabs(student, size, compare, monkeypatch):
    monkeypatch.setattr("tui.app.model.measure", lambda *_, **__: SCORECARD)
    add_student(student, "ben", days=1)
    ask(student, lambda person: (person.alerts.tick(), person.alerts.remind("return the book", "Library")))
    async with running(student, size=size) as screen:
        await compare(screen, "today", "global model")
        await screen.press(*["down"] * 10, "enter")
        await compare(screen, "why", "Close (esc)", "There on")
        await screen.press("escape", "left")
        await compare(screen, "yesterday", "forecast right")
        for key, name, sign in (
            ("2", "week", "Everywhere ·"),
            ("3", "alerts", "return the book"),
            ("4", "places", "◉Home"),
            ("5", "model", "The verdict."),
            ("6", "people", "ben"),
        ):
            await screen.press(key)
            await compare(screen, name, sign)


async def test_the_first_run(quiet_home, tmp_path, size, compare, monkeypatch):
    folder = tmp_path / "downloads"
    folder.mkdir()
    (folder / "stays.csv").write_text(stays_csv(7))
    (folder / "timetable.ics").write_text(TIMETABLE)
    monkeypatch.chdir(folder)
    async with running(quiet_home, None, size=size) as screen:
        await compare(screen, "first-run-history", "› stays.csv")
        await screen.press("enter")
        await compare(screen, "first-run-calendar", "Step 2", "timetable.ics")
        await screen.press("enter")
        await screen.see("Add another calendar")
        await screen.press("escape")
        await screen.see("Step 3")
        await screen.press("escape")
        await compare(screen, "first-run-places", "Step 4")
        await screen.press("escape")
        await compare(screen, "first-run-forecast", "Step 6")
