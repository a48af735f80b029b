from tests.assistant.calendars.builders import event
from tests.assistant.calendars.radicale_server import LOGIN, PASSWORD, radicale_in
from tests.assistant.servers.days import live
from tests.assistant.servers.stand_ins import SECRET, Dawarich
from tests.tui.app.driver import SMALL, ask, running
from tests.tui.student import NOW


async def fill_in(screen, *answers):
    for answer in answers:
        await screen.type(answer)
        assert SECRET not in screen.text and PASSWORD not in screen.text
        await screen.press("enter")


async def test_a_first_run_from_a_history_server_and_a_caldav_account(quiet_home, tmp_path, monkeypatch):
    monkeypatch.setenv("no_proxy", "*")
    with Dawarich() as history, radicale_in(tmp_path) as calendars:
        today = int(NOW.timestamp()) // 86_400 * 86_400
        live(history, today - 86_400, today)
        calendars.make("Work")
        calendars.make("Partner")
        calendars.put("work/a.ics", event())
        async with running(quiet_home, None, size=SMALL) as screen:
            await screen.see("Step 1", "Dawarich")
            await screen.press("ctrl+s")
            await screen.see("› Home Assistant")
            await screen.press("down", "enter")
            await screen.see("API key")
            await fill_in(screen, history.url, "mistyped")
            await screen.see("✗ 127.0.0.1 refused the sign-in", history.url)
            assert not list(quiet_home.glob("people/*.db"))
            await screen.press("enter")
            await fill_in(screen, SECRET)

            await screen.see("Step 2", "✓ Following Dawarich: 52 records")
            await screen.click_on("Sign in (ctrl+s)")
            await screen.see("› iCloud")
            await fill_in(screen, "next")
            await screen.see("App password")
            await fill_in(screen, calendars.url, LOGIN, PASSWORD)
            await screen.click_on("[ ] Partner")
            await screen.press("space", "enter")
            await screen.see("✓ Following", "1 event")
    assert ask(quiet_home, lambda me: [each.name for each in me.calendars.all() if each.info], "me") == ["Partner"]
    assert ask(quiet_home, lambda person: [status.error for status in person.servers.all()], "me") == [None]


async def test_going_back_from_a_sign_in_leads_to_the_files(quiet_home):
    async with running(quiet_home, None, size=SMALL) as screen:
        for sight, key in (("Skip", "ctrl+s"), ("Which do", "enter"), ("Token", "escape"), ("Which do", "escape")):
            await screen.see(sight)
            await screen.press(key)
        await screen.see("Step 1", "Type a path")
