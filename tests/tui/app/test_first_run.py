import sys

import pytest

from assistant import Assistant, is_running
from tests.assistant.service.surroundings import programs  # noqa: F401
from tests.tui.app.driver import SMALL, ask, running
from tests.tui.student import TIMETABLE, calendar, event, stays_csv
from tui.app.file_picker import as_typed, entries_for
from tui.app.today.pane import Today


@pytest.fixture
def files(tmp_path, monkeypatch):
    folder = tmp_path / "my files"
    folder.mkdir()
    (folder / "stays.csv").write_text(stays_csv(14))
    (folder / "timetable.ics").write_text(TIMETABLE)
    quiet = event("Writing", "20260501T1500", "20260501T1530", "Quiet corner", "RRULE:FREQ=WEEKLY;COUNT=3\n")
    (folder / "work.ics").write_text(
        calendar(quiet, event("Swim", "20260516T0800", "20260516T0900", "Gym by the river"))
    )
    (folder / "notes.txt").write_text("Buy milk.")
    monkeypatch.chdir(tmp_path)
    return folder


async def test_from_an_empty_store_to_a_first_forecast(quiet_home, files):
    async with running(quiet_home, None, size=SMALL) as screen:
        await screen.see("Step 1 of 6", "my files")
        await screen.type("my f")
        await screen.lose("home")
        await screen.press("tab")
        await screen.see("› stays.csv")
        await screen.press("down", "up", "enter")

        await screen.see("Step 2 of 6", "✓ Added")
        await screen.type(f"'{files / 'timetable.ics'}'")  # as a terminal types a dropped file
        await screen.press("enter")
        await screen.see("Add another calendar", "Following timetable")
        await screen.type(files / "work.ics")
        await screen.press("enter")
        await screen.see("Add another calendar", "Following work")
        await screen.press("escape")

        await screen.see("Step 3 of 6", "geofabrik", "No address leaves")
        await screen.press("escape")

        await screen.see("Step 4 of 6", "nights", "weekdays")
        await screen.type("The flat")
        await screen.press(*["enter"] * 5)

        await screen.see("Step 5 of 6", "[ ] Gym by the river", "[ ] Quiet corner")
        await screen.press("down", "space")
        await screen.see("[ ] Gym by the river", "[✓] Quiet corner")
        await screen.press("enter")

        await screen.see("Step 6 of 6", "Linked 3 events", "The rest of today", "The flat", "Optics", "told to leave")
        await screen.press("enter")
        await screen.see("Happened", "▌The flat", "Optics")
    assert ask(quiet_home, lambda person: person.places.find("The flat").type, "me") == "residence"
    assert ask(quiet_home, lambda person: [(a, b.name) for a, b, _ in person.calendars.links()], "me") == [
        ("Quiet corner", "Library")
    ]


async def test_skipping_every_step_creates_nobody_and_each_tab_says_what_to_do(quiet_home, files):
    async with running(quiet_home, None, size=SMALL) as screen:
        for step in (1, 2):
            await screen.see(f"Step {step} of 6")
            await screen.press("escape")
        for key, words in zip(
            "12345", ("Nothing to show", "Your routine", "Alerts come", "Places are", "how well"), strict=True
        ):
            await screen.lose("Step")
            await screen.press(key)
            await screen.see(words, "Press")
        assert Assistant(quiet_home).people() == []
        await screen.press("i")
        await screen.see("Import history")
        await screen.type(files / "stays.csv")
        await screen.press("enter")
        await screen.see("Happened", "▌Home")


async def test_a_wrong_file_is_explained_and_a_calendar_alone_is_enough(quiet_home, files):
    async with running(quiet_home, None, size=SMALL) as screen:
        await screen.see("Step 1 of 6")
        await screen.type(files / "notes.txt")
        await screen.press("enter")
        await screen.see("Step 1 of 6", "✗", "Skip (esc)")
        assert Assistant(quiet_home).people() == []
        await screen.click_on("Skip (esc)")
        await screen.see("Step 2 of 6")
        await screen.type(files / "timetable.ics")
        await screen.press("enter")
        await screen.see("Add another calendar")
        await screen.press("escape")
        await screen.see("Step 3 of 6")
        await screen.press("escape")
        await screen.see("Step 6 of 6", "Optics", "A forecast needs some history")
        await screen.press("escape")
        await screen.see("No history yet", "Optics")


@pytest.mark.skipif(sys.platform != "linux", reason="systemd is Linux's")
async def test_enter_alone_takes_the_downloads_and_no_alert_comes_before_the_end(quiet_home, files, programs):  # noqa: F811
    files.rename(files.with_name("Downloads"))
    programs.add("systemctl")
    async with running(quiet_home, None, size=SMALL) as screen:
        await screen.see("~/Downloads/", "› stays.csv")
        await screen.click_on("  Import  ")
        await screen.see("Step 2", "› timetable.ics")
        await screen.press("enter")
        for step in ("Add another calendar", "Step 3", "Step 4"):
            await screen.see(step)
            await screen.press("escape")
        await screen.see("Step 6", "told to leave")
        assert ask(quiet_home, lambda me: (me.alerts.inbox(), is_running(me.folder, me.name)), "me") == ([], False)
        await screen.press("s")
        await screen.see("3 Alerts (")
    assert programs.calls("systemctl")[-1][:3] == ["--user", "enable", "--now"]


async def test_today_fills_in_even_if_a_closing_dialog_drops_its_callback(student, monkeypatch):
    monkeypatch.setattr(Today, "call_after_refresh", lambda *callback: False)
    async with running(student) as screen:
        await screen.see("global model")


async def test_a_file_of_several_people_leads_to_choosing_one(quiet_home, files):
    header, *rows = stays_csv(2).splitlines()
    lines = [f"user,{header}", *(f"{name},{row}" for name in ("ana", "ben") for row in rows)]
    (files / "team.csv").write_text("\n".join(lines))
    async with running(quiet_home, None) as screen:
        await screen.see("Step 1 of 6")
        await screen.type(files / "team.csv")
        await screen.press("enter")
        await screen.see("2 people", "› ana", "ben")


def test_a_path_is_understood_however_a_terminal_writes_it(files, monkeypatch):
    monkeypatch.setenv("HOME", str(files))
    monkeypatch.setenv("USERPROFILE", str(files))
    path = str(files / "stays.csv")
    for typed in (path, f" {path} ", f'"{path}"', "~/stays.csv"):
        assert (files / as_typed(typed)).samefile(path)
    url = "https://calendar.example.org/a%20b/basic.ics?key=1&x=2"
    assert as_typed(url) == url
    assert entries_for(f"{files}/ST") == ["stays.csv"]
    assert entries_for("no/such/folder/") == entries_for("nul\0/") == []
