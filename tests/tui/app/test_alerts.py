from datetime import timedelta

from tests.tui.app.driver import SMALL, ask, running
from tests.tui.student import NOW, calendar, event

LEAVING = NOW + timedelta(minutes=24)


def leave_item(home):
    return next(item for item in ask(home, lambda person: person.alerts.inbox()) if item.alert.kind == "leave")


async def test_an_alert_is_toasted_counted_and_can_be_snoozed_dismissed_and_muted(student, fixed_forecasts):
    async with running(student, clock=lambda: LEAVING, toasts=True) as screen:
        await screen.see("3 Alerts (")
        toasts = [toast.message for toast in screen.app._notifications]
        assert leave_item(student).alert.text in toasts
        await screen.press("3")
        await screen.click_on("leave  ")
        assert "3 Alerts (" not in screen.text

        await screen.press("s")
        await screen.see("Snooze for")
        await screen.press("down", "enter")
        await screen.see("snoozed to 09:54")
        assert leave_item(student).snoozed_until == LEAVING + timedelta(minutes=10)

        await screen.press("m")
        await screen.see(" muted")
        assert leave_item(student).muted
        await screen.press("m")
        await screen.see("snoozed to 09:54")

        await screen.press("d")
        await screen.see("dismissed")
        assert leave_item(student).dismissed


async def test_an_errand_is_added_and_ticked_off(student):
    async with running(student) as screen:
        await screen.see("Happened")
        await screen.press("3")
        await screen.see("Add errand")
        await screen.press("e")
        await screen.see("Remind me to")
        await screen.type("return the book")
        await screen.press("enter")
        await screen.see("Where?")
        await screen.type("lib")
        await screen.see("› Library")
        await screen.press("enter")
        await screen.click_on("return the book · Library")
        await screen.see("Errands (tab)", "─ Library ─")  # the errand, in full
        await screen.press("d")
        await screen.lose("Errands (tab)")  # a brief that came meanwhile may still list errands
    assert ask(student, lambda person: person.alerts.errands()) == []


async def test_a_past_time_replays_the_day_and_records_nothing(student):
    then = NOW - timedelta(days=7) + timedelta(hours=2)
    async with running(student, clock=lambda: then, looking_back=True) as screen:
        await screen.see("Tue 5 May 2026 11:20 · looking back", "global model")
        await screen.press("3")
        await screen.see("Replay", "Optics")
        await screen.press("d")
    assert ask(student, lambda person: person.alerts.inbox()) == []


async def test_alerts_that_come_together_leave_a_small_screen_readable_and_can_be_read_whole(student, fixed_forecasts):
    link = f"https://teams.microsoft.com/l/meetup-join/{'19-meeting' * 24}END"
    calls = (event(f"Call {n}", f"20260512T092{n}", "20260512T0930", link) for n in range(5, 9))
    (student / "calls.ics").write_text(calendar(*calls))
    ask(student, lambda person: (person.calendars.add(student / "calls.ics"), person.calendars.remove(1)))
    async with running(student, size=SMALL, toasts=True) as screen:
        await screen.see("more under Alerts)", "09:00●", "History: ")
        assert len(screen.app._notifications) == 1 and "19-meeting" not in screen.text
        await screen.press("3")
        await screen.see("Call 8 starts", "END")
