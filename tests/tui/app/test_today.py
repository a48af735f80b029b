from dataclasses import replace
from datetime import date, datetime, timedelta

from assistant.records import ReportedStay
from assistant.times import seconds
from tests.tui.app.driver import SMALL, ask, running
from tests.tui.student import NOW, ZONE, FixedForecaster
from tui.app.today.day import hits_of, periods_of, read_day
from tui.clock import ClockFace
from tui.runs import percent
from tui.status import Status, status_line


async def test_today_shows_what_the_networks_and_the_calendar_say(student):
    visit = ask(student, lambda person: person.forecaster.next_visit()).places[0]
    departure = ask(student, lambda person: person.alerts.next_departure())
    async with running(student) as screen:
        await screen.see("since yesterday 18:30", "seen just now", "Optics", "Advisor meeting clash")
        await screen.see(f"{percent(visit.p)} {visit.building.name}", f"({departure.leave_at:%H:%M})")
        slot = screen.app.pane.timeline.current.slot
        assert slot == ask(student, lambda person: person.forecaster.forecast()).slot_at(slot.start)
        assert percent(slot.p) in screen.row_with("09:00●")


async def test_a_slot_gives_its_alternatives_and_reasons_by_mouse_and_by_key(student):
    async with running(student) as screen:
        await screen.see("Advisor meeting clash")
        await screen.click_on("Advisor meeting")
        await screen.see("Tue 12 May 17:00–17:30", "Clash. You usually leave for Gym", "Forecast for 17:", "Why")
    async with running(student, size=SMALL) as screen:
        await screen.see("global model")
        await screen.press("down", "down", "enter")
        await screen.see("10:00–11:30 Optics", "Forecast for 10:", "Why")
        await screen.press("escape")
        await screen.see("Happened")


async def test_stepping_through_days_shows_forecast_against_fact(student):
    async with running(student) as screen:
        await screen.see("Today, Tue 12 May 2026")
        await screen.press("left")
        await screen.see("Yesterday, Mon 11 May 2026", "forecast right in", "✓")
        await screen.press("right", "right")
        await screen.see("Tomorrow, Wed 13 May", "Choir")
        assert "✓" not in screen.text
        await screen.press("g")
        await screen.see("Go to a date")
        await screen.type("soon")
        await screen.press("enter")
        await screen.see("'soon' is not a time")
        await screen.type("2026-01-05")
        await screen.press("enter")
        await screen.see("Mon 5 Jan 2026", "Nothing is known about this time.")
        await screen.press("t")
        await screen.see("Today, Tue 12 May", "› 09:00●")
        await screen.press("z")
        await screen.see("Today, Tue 12 May", "› 09:15●")


async def test_the_countdown_and_the_cursor_follow_the_clock(student, fixed_forecasts):
    now = NOW
    async with running(student, clock=lambda: now) as screen:
        await screen.see("in 25 min (09:45)", "› 09:00●")
        now += timedelta(minutes=12)
        await screen.see("in 13 min (09:45)", "› 09:30●")


async def test_an_old_history_says_so_and_leads_to_its_last_day(student):
    async with running(student, clock=lambda: NOW + timedelta(days=40)) as screen:
        await screen.see("Not known", "Last at Home", "History: 40 days ago (i imports, l shows its last day)")
        await screen.press("l")
        await screen.see("Tue 12 May 2026", "▌Home")


async def test_checking_in_at_a_known_place_and_at_a_new_one(student):
    now = NOW + timedelta(hours=3)
    async with running(student, clock=lambda: now) as screen:
        for typed, name in (("gy", "Gym"), ("Boathouse", "Boathouse")):
            now += timedelta(minutes=5)
            await screen.see("Happened")
            await screen.press("h")
            await screen.see("Where are you now?")
            await screen.type(typed)
            await screen.see(f"› {name}")
            await screen.press("enter")
            await screen.see(f"▌{name}")
            assert ask(student, lambda person: person.history.position(), now=now).building.name == name


async def test_checking_in_at_one_of_two_namesakes(student):
    now, start = NOW + timedelta(hours=3), int(NOW.timestamp()) - 20 * 86_400
    branches = [ReportedStay(start + 60 * lat, None, 0, "Bean", lat=lat, lon=9) for lat in (40, 41)]
    ask(student, lambda person: person.history.record(branches, "test"))
    second = ask(student, lambda person: person.places.called("Bean")[1])
    async with running(student, clock=lambda: now) as screen:
        await screen.see("Happened")
        await screen.press("h")
        await screen.see("Where are you now?")
        await screen.type(f"bean #{second.id}")
        await screen.see(f"› Bean #{second.id}")
        await screen.press("enter")
        await screen.see("▌Bean")
    assert ask(student, lambda person: person.history.position(), now=now).building == second


def test_a_past_time_shows_nothing_that_was_recorded_after_it(student):
    then = NOW - timedelta(days=7)

    def shown(person):
        days = [read_day(person, then.date() + timedelta(days=later), outlook=True) for later in (0, 1, 3)]
        return [(day.stays, day.position, day.outlook) for day in days]

    before = ask(student, shown, now=then)
    late = seconds(then + timedelta(minutes=1))
    ask(student, lambda person: person.history.record([ReportedStay(late, late + 200_000, -14400, "Airport")], "test"))
    assert ask(student, shown, now=then) == before
    assert all(outlook.forecasts for *_, outlook in before)


def test_a_day_on_which_the_clocks_change_has_its_true_length(student):
    for day, hours in ((date(2026, 3, 8), 23), (date(2026, 11, 1), 25)):
        now = datetime(2026, 12, 1, tzinfo=ZONE)
        view = ask(student, lambda person, day=day: read_day(person, day, outlook=True), now=now)
        assert len(periods_of(view, timedelta(hours=1))) == hours


def test_a_past_day_is_scored_slot_by_slot(student, fixed_forecasts):
    monday = ask(student, lambda person: read_day(person, date(2026, 5, 11), outlook=True))
    assert hits_of(monday) == (91, 91)  # Five slots are spent on the way.


async def test_the_details_fill_in_when_the_terminal_grows(student):
    async with running(student, size=SMALL, looking_back=True) as screen:
        await screen.see("global model")
        await screen.pilot.resize_terminal(160, 48)
        await screen.see("Forecast for 09:")


async def test_an_arrival_that_could_be_any_time_is_given_no_time(student, fixed_forecasts, monkeypatch):
    def line():
        return ask(student, lambda person: status_line(Status(person, NOW - timedelta(hours=4)), ClockFace.of(person)))

    assert line().endswith(" ~10:00")
    usual, wide = FixedForecaster.next_visit, (NOW, NOW + timedelta(hours=18))
    monkeypatch.setattr(FixedForecaster, "next_visit", lambda *a, **k: replace(usual(*a, **k), arrives_between=wide))
    assert "next" in line() and "~" not in line()
    async with running(student) as screen:
        await screen.see("no telling when")


def test_a_visit_that_fills_no_row_is_still_on_the_timeline(student, fixed_forecasts):
    day = ask(student, lambda person: read_day(person, None, outlook=True))
    (home,), (forecast, *_) = day.stays, day.outlook.forecasts
    gym = ask(student, lambda person: person.places.find("Gym"))
    eight, minute = NOW.replace(hour=8, minute=0), timedelta(minutes=1)
    stays = [replace(home, building=gym, start=eight, end=eight + 8 * minute), replace(home, start=eight + 12 * minute)]
    slots = [replace(s, building=gym, p=0.5) if f"{s.start:%H:%M}" == "20:15" else s for s in forecast.slots]
    day = replace(day, stays=stays, outlook=replace(day.outlook, forecasts=(replace(forecast, slots=tuple(slots)),)))
    rows = periods_of(day, 30 * minute)
    assert rows[16].stays[0].building == rows[40].slot.building == gym


async def test_the_leave_card_owns_up_to_a_place_that_it_does_not_know(student, fixed_forecasts):
    async with running(student, size=SMALL, clock=lambda: NOW + timedelta(days=1)) as screen:
        await screen.see("Place not known", "19:00 Choir")
