"""Mutes, calendars for information, and other ways to hear less."""

import pytest

from assistant import AssistantError
from tests.assistant.alerts.scene import MINUTE, all_day, at, event
from tests.assistant.alerts.worker import LINK, aloud, titles, today


def test_mutes_by_pattern_calendar_and_date(worker):
    today(worker)
    worker.alerts.mute_matching("STAND*", until=at("00:00", 1))
    assert [titles(aloud(worker, days)) for days in (0, 1)] == [["Planning"], ["Stand-up", "Planning"]]
    worker.alerts.mute_calendar(1)
    assert aloud(worker, 1) == []
    for name in list(worker.alerts.muted().values()):
        worker.alerts.unmute(name)
    assert len(aloud(worker)) == 2
    with pytest.raises(AssistantError, match="No event's title matches"):
        worker.alerts.mute_matching("[a-z]")


def test_a_calendar_for_information_is_shown_and_does_nothing_else(worker, cli):
    worker.calendar(event("Sam's viewing", "11:00", 60, "Gallery"), all_day("Vacation", 0), name="partner")
    cli("calendar", "info", 1)
    assert titles(today(worker)) == ["Stand-up", "Planning"]
    assert "Sam's viewing (information)" in cli("agenda", "--from", "2026-10-06").stdout


def test_plain_reminders_can_be_turned_off_and_leave_stays(worker):
    worker.configure(reminders=False)
    assert [alert.kind for alert in today(worker, event("Opening", "19:00", 60, "Gallery"))] == ["leave"]


def test_join_opens_the_call_that_is_on(worker, cli, monkeypatch):
    opened = []
    today(worker, event("Review", "10:00", 30, "https://zoom.us/j/9"))
    monkeypatch.setattr("tui.commands.options.Assistant", lambda: worker.assistant.reopen())
    monkeypatch.setattr("webbrowser.open", lambda link: opened.append(link) or True)
    for clock in ("09:33", "09:57", "10:20"):
        worker.now = at(clock)
        cli("join")
    assert opened == [LINK, "https://zoom.us/j/9", "https://zoom.us/j/9"]
    worker.now = at("18:00")
    assert "No more of today" in cli("join", ok=False).stderr


def test_a_removed_calendar_leaves_no_title_and_the_others_keep_theirs(newcomer):
    newcomer.configure(brief=True)
    both = event("Lunch", "12:00")
    clinic = [both, event("Oncology", "15:00", 60, LINK), event("Scan", "17:00"), event("Biopsy", "09:00")]
    newcomer.calendar(*clinic, name="clinic")
    newcomer.calendar(event("Review", "15:30", 60, f"{LINK}8"), event("Retro", "18:00"), both)
    for title in ("Scan", "Retro", "Lunch"):
        newcomer.alerts.mute(title)
    newcomer.alerts.mute_calendar(1, until=at("01:00"))
    newcomer.alerts.arrive_early("Oncology", 10)
    assert {"brief", "clash", "reminder"} == {alert.kind for alert in newcomer.run("07:30", "15:25", 5 * MINUTE)}
    newcomer.calendar(*clinic[:-1], name="clinic")
    newcomer.person.calendars.remove(1)
    (newcomer.home / "clinic.ics").unlink()
    stored = b"".join(file.read_bytes() for file in newcomer.home.rglob("*") if file.is_file())
    assert [word for word in (b"Oncology", b"Scan", b"Biopsy", b"clinic") if word in stored] == []
    assert [(item.alert.kind, item.alert.title) for item in newcomer.alerts.inbox()] == [("reminder", "Review")]
    assert list(newcomer.alerts.muted().values()) == ["Lunch", "Retro"] and newcomer.run("15:25", "15:35") == []
