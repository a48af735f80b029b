from assistant.store.settings_file import change_settings
from tests.tui.app.driver import ask, running
from tests.tui.student import add_student
from tui.commands import app


def from_site(home, name):
    ask(home, lambda person: person.profile.set("origin", "site"), name)


async def test_the_tab_appears_with_a_second_person_who_can_be_opened(student):
    async with running(student) as screen:
        await screen.see("Happened")
        await screen.press("6")
        assert "People" not in screen.text
        add_student(student, "ben", days=2)
        await screen.see("6 People")
        await screen.press("6")
        await screen.see("2 people, 0 with a current adapter", "ana (open)")
        await screen.click_on("ben", times=2)
        await screen.see("ben · Tue 12 May", "Happened")
        await screen.press("4")
        await screen.see("Places (5)")
        assert screen.app.pane.rows.current.visits == 3


async def test_whose_calendar_is_failing_can_be_searched_for(student):
    add_student(student, "ben", days=2)
    ask(student, lambda person: person.db.execute("UPDATE calendars SET error = 'Gone.'"), "ben")
    async with running(student, None) as screen:
        await screen.see("› ana", "! failing")
        await screen.press("slash")
        await screen.type("failing")
        await screen.see("› ben")


async def test_people_from_a_site_are_hidden_until_the_operator_allows_it(student):
    add_student(student, "ben", days=2)
    from_site(student, "ben")
    async with running(student, None) as screen:
        await screen.see("› ana", "1 of them come from a site's logs", "site.browse_people")
        assert "ben" not in screen.text
        change_settings(student / "settings.toml", {"site.browse_people": True})
        await screen.press("r")
        await screen.click_on("ben", times=2)
        await screen.see("▌Home")
        change_settings(student / "settings.toml", {"site.browse_people": False})
        await screen.see("ben comes from a site's logs")
        assert "Home" not in screen.text
    assert ask(student, lambda person: person.alerts.inbox(), "ben") == []  # Looking at someone does not act for them.


def test_naming_a_person_from_a_site_does_not_open_them_either(student, cli, monkeypatch):
    from_site(student, "ana")
    monkeypatch.setattr(app, "has_terminal", lambda: True)
    for words in ([], ["--user", "ana"]):
        assert "site.browse_people" in cli(*words, ok=False).stderr
