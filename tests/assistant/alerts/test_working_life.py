"""A hybrid worker, whose calendar is in no language that wherenext knows words of."""

import json
import random
import shutil
from contextlib import closing
from datetime import timedelta

import pytest

from assistant import AssistantError
from assistant.alerts import departure
from assistant.alerts.margins import FLIGHT, TRAIN, margin_for
from assistant.calendars.event import Event
from tests.assistant.alerts.scene import MINUTE, PLACES, TODAY, ZONE, Scene, all_day, at, event, said

OFFICE, HOME, LEAVE = "Ofisi", "Nyumbani", "Likizo"
FREE, DAILY = "TRANSP:TRANSPARENT", "RRULE:FREQ=WEEKLY;BYDAY=MO,TU,WE,TH,FR"
LINK = "https://zoom.us/j/77"
EARLIER_LEAVE = range(-50, -45)
WEEKDAYS = [day for day in range(-70, 0) if (TODAY + timedelta(days=day)).weekday() < 5 and day not in EARLIER_LEAVE]
IN_OFFICE = set(random.Random(4).sample(WEEKDAYS, len(WEEKDAYS) // 2))
LABELS = [all_day(OFFICE if day in IN_OFFICE else HOME, day, 1, FREE) for day in WEEKDAYS]
MEETINGS = [
    event("Stand-up", at("09:30", -70), 15, LINK, DAILY),
    event("Planning", at("11:00", -70), 45, f"Room 4.02\\; {LINK}", DAILY),
    event("Lunch", at("12:30", -70), 45, "", DAILY, FREE),
]
OFFICE_DAY = [("Home", "00:00", "08:20"), ("Library", "08:50", "17:00"), ("Home", "17:30", "23:59")]
HOME_DAY = [("Home", "00:00", "15:05"), ("School", "15:15", "15:30"), ("Home", "15:40", "23:59")]
ALL_DAY_AT_HOME = ("Home", "00:00", "23:59")


@pytest.fixture(scope="module")
def ten_weeks(tmp_path_factory):
    with closing(Scene(tmp_path_factory.mktemp("worker") / "home")) as scene:
        scene.person.set_zone(ZONE.key)
        scene.stays(*OFFICE_DAY, days=IN_OFFICE)
        scene.stays(*HOME_DAY, days=set(WEEKDAYS) - IN_OFFICE)
        scene.stays(ALL_DAY_AT_HOME, days=set(range(-70, 0)) - set(WEEKDAYS))
        scene.person.places.set_type(scene.person.places.find("Library"), "office")
        scene.person.places.add("Gallery", *PLACES["Gallery"])
    return scene.home


@pytest.fixture
def worker(home, ten_weeks):
    shutil.copytree(ten_weeks, home)
    with closing(Scene(home)) as scene:
        yield scene


def today(scene, *events, stays=(), earlier_leave=(LEAVE,)):
    """What is said aloud today, with these in the work calendar beside the usual."""
    title, *lines = earlier_leave
    scene.calendar(*LABELS, all_day(title, EARLIER_LEAVE[0], len(EARLIER_LEAVE), *lines), *MEETINGS, *events)
    if stays:
        scene.stays(*stays)
    return aloud(scene)


def aloud(scene, days=0):
    return [alert for alert in scene.alerts.replay(at("00:00", days), at("23:59", days)) if not alert.quiet]


def titles(alerts):
    return [alert.title for alert in alerts]


@pytest.mark.parametrize("seen", [True, False])
def test_a_hybrid_meeting_gets_its_link_on_a_day_at_home(worker, seen):
    stand_up, planning = today(worker, all_day(HOME, 0, 1, FREE), stays=HOME_DAY * seen)
    assert stand_up.title == "Stand-up"
    assert (planning.kind, planning.text) == ("reminder", f"Planning starts at 11:00 online. Join: {LINK}")


@pytest.mark.parametrize("seen", [True, False])
def test_and_its_room_on_a_day_at_the_office(worker, seen):
    _, planning = today(worker, all_day(OFFICE, 0, 1, FREE), stays=OFFICE_DAY * seen)
    assert planning.kind == "reminder" and planning.text.startswith("Planning starts at 11:00 in Library, room 4.02.")


def test_someone_who_stayed_at_home_after_all_is_not_sent_in_for_it(worker):
    alerts = today(worker, all_day(OFFICE, 0, 1, FREE), stays=[ALL_DAY_AT_HOME])
    assert [alert.text for alert in alerts if alert.title == "Planning"] == [
        f"Planning starts at 11:00 online. Join: {LINK}"
    ]


@pytest.mark.parametrize(
    "marker",
    [
        all_day("Anything", -1, 3, "X-MICROSOFT-CDO-BUSYSTATUS:OOF"),
        event("Anything", at("17:00", -1), 2880, "", "X-MICROSOFT-CDO-BUSYSTATUS:OOF"),
        all_day("🌴 Congés", 0, 1, FREE),
        all_day(LEAVE, 0, 4),
    ],
    ids=["marked", "marked span", "a known word", "learned"],
)
def test_on_a_day_off_only_the_one_off_appointment_speaks(worker, marker):
    alerts = today(worker, marker, event("Viewing", "16:00", 30, "Gallery"), stays=[("Home", "00:00", "15:20")])
    assert [(alert.kind, alert.title) for alert in alerts] == [("leave", "Viewing")]
    noted = worker.alerts.replay(at("00:00"), at("23:59"))
    assert {"Stand-up", "Planning", "Lunch"} < set(titles(noted))


@pytest.mark.parametrize(
    ("label", "before"),
    [
        (all_day("Sam on holiday", 0, 5), (LEAVE,)),
        (all_day("Sam OOO", 0, 5, "X-MICROSOFT-CDO-BUSYSTATUS:OOF", "ATTENDEE:mailto:ana@example.org"), (LEAVE,)),
        (all_day("Home office", 0, 1, "X-MICROSOFT-CDO-BUSYSTATUS:OOF"), (LEAVE,)),
        (all_day(LEAVE, 0, 4), ("Something else",)),
        (all_day(LEAVE, 0, 4, FREE), (LEAVE, FREE)),
    ],
    ids=["someone else's", "an invitation", "working at home", "never seen before", "may be working at home"],
)
def test_a_label_that_may_not_mean_leave_silences_nothing(worker, label, before):
    assert titles(today(worker, label, earlier_leave=before)) == ["Stand-up", "Planning"]


def test_leave_in_another_calendar_leaves_this_ones_meetings_alone(worker):
    worker.calendar(all_day("Vacation", 0, 5), name="family")
    assert titles(today(worker)) == ["Stand-up", "Planning"]


def test_a_marker_that_they_worked_through_is_no_longer_believed(worker):
    marked = [all_day("Ferien", day) for day in sorted(IN_OFFICE)[:4]]
    assert titles(today(worker, *marked, all_day("Ferien", 0))) == ["Stand-up", "Planning"]


def test_away_holds_through_its_last_day_and_can_be_called_off(worker, cli):
    today(worker)
    cli("away", "--from", "2026-10-06", "--until", "2026-10-07")
    assert [len(aloud(worker, days)) for days in (0, 1, 2)] == [0, 0, 2]
    worker.person.calendars.days_off.cancel(TODAY + timedelta(days=1))
    assert [len(aloud(worker, days)) for days in (0, 1)] == [0, 2]
    assert "before it starts" in cli("away", "--from", "2026-10-06", "--until", "2026-10-01", ok=False).stderr


def test_public_holidays_are_off_once_a_region_is_chosen(worker, cli):
    thanksgiving = 51
    today(worker)
    assert titles(aloud(worker, thanksgiving)) == ["Stand-up", "Planning"]
    worker.person.calendars.days_off.take_holidays("us-nh", TODAY)
    assert aloud(worker, thanksgiving) == []
    assert "has no region 'XX'" in cli("away", "--holidays", "US-XX", ok=False).stderr


def test_free_time_at_a_real_place_is_a_maybe(worker):
    alerts = today(worker, event("Opening", "19:00", 60, "Gallery", FREE), stays=[("Home", "17:00", "23:59")])
    assert [alert.text[:33] for alert in alerts if alert.title == "Opening"] == ["If you are going to Opening at 19"]


@pytest.mark.parametrize(("busy", "loud"), [(0, 5), (1, 1)])
def test_a_feed_that_shows_everything_as_free_means_nothing_by_it(newcomer, busy, loud):
    newcomer.calendar(*(event(f"Class {n}", f"1{n}:00", 45, "Room 2", *[FREE] * (n >= busy)) for n in range(5)))
    assert len(aloud(newcomer)) == loud


def test_a_flight_that_is_shown_as_free_is_no_maybe(worker):
    flight = event("Flight to Oslo", "19:00", 400, "Airport", "GEO:43.63;-72.30", FREE)
    [leave] = (alert for alert in today(worker, flight) if alert.kind == "leave")
    assert leave.text.startswith("Leave by 16:") and leave.text.endswith("That gets you there 2 h early.")


def test_abroad_a_regular_meeting_in_a_room_is_quiet_and_a_call_is_not(worker):
    today(worker, event("Board", at("14:00", -21), 60, "Library", "RRULE:FREQ=WEEKLY"))
    for minutes in range(0, 60, 10):
        worker.fix(at("05:00") + minutes * MINUTE, 25.8, -80.2)
    alerts = worker.alerts.replay(at("06:00"), at("18:00"))
    assert [alert.text.split(". ")[-1] for alert in alerts if alert.title == "Board"] == [
        "You are far away, so this is only a note."
    ]
    assert "Stand-up" in titles(aloud(worker))


def test_running_late_for_the_school_run_is_said_once(worker):
    alerts = today(worker, all_day(HOME, 0, 1, FREE), stays=[ALL_DAY_AT_HOME])
    [late] = (alert for alert in alerts if alert.kind == "routine")
    assert (late.at, late.text) == (at("15:10"), "You usually leave for School by 15:05, and you are still at home.")


@pytest.mark.parametrize(
    ("events", "stays"),
    [
        ([all_day(HOME, 0, 1, FREE)], HOME_DAY),
        ([all_day(HOME, 0, 1, FREE)], [("Home", "00:00", "14:50")]),
        ([all_day(HOME, 0, 1, FREE), event("Review", "15:00", 60, LINK)], [ALL_DAY_AT_HOME]),
        ([all_day(OFFICE, 0, 1, FREE)], OFFICE_DAY),
        ([all_day("Vacation", 0)], [ALL_DAY_AT_HOME]),
    ],
    ids=["on time", "not seen lately", "on a call", "another kind of day", "a day off"],
)
def test_and_otherwise_not_at_all(worker, events, stays):
    assert said(today(worker, *events, stays=stays), "routine") == []


def test_a_routine_can_be_named_told_every_time_and_muted(worker):
    today(worker, all_day(HOME, 0, 1, FREE))
    routines = worker.person.routines
    assert [(each.name, f"{each.leaves:%H:%M}", each.habit.days) for each in routines.all()] == [
        ("Library", "08:20", f"“{OFFICE}” days"),
        ("School", "15:05", f"“{HOME}” days"),
    ]
    routines.change(routines.find("2"), name="the school run", tell="always")
    [told] = (alert for alert in worker.run("14:55", "15:30") if alert.kind == "routine")
    assert told.at == at("15:00") and told.text.startswith("You usually leave for the school run at 15:05")
    worker.alerts.mute(told.id)
    assert said(aloud(worker), "routine") == []
    worker.alerts.unmute("The school run")
    assert routines.find("school").tell == "late"
    worker.person.places.forget(worker.person.places.find("School"))
    assert "school run" not in "".join(worker.person.db.conn.iterdump())


@pytest.mark.parametrize(
    ("label", "start", "text"),
    [
        (HOME, "15:00", "You usually leave for School at 15:05, and stay until 15:30"),
        (OFFICE, "17:00", "You are usually on the way back from Library then"),
        (OFFICE, "11:30", "It overlaps Planning, 11:00–11:45."),
        (OFFICE, "15:00", None),
        (HOME, "17:00", None),
    ],
)
def test_a_call_clashes_with_a_journey_or_a_meeting_and_never_with_being_at_home(worker, label, start, text):
    alerts = today(worker, all_day(label, 0, 1, FREE), event("Review", start, 30, "https://zoom.us/j/9"))
    clashes = [(alert.at, alert.title, text in alert.text) for alert in alerts if alert.kind == "clash"]
    assert clashes == [(at("07:30"), "Review", True)] * bool(text)


def test_a_call_over_the_morning_commute_is_said_the_afternoon_before(worker):
    alerts = today(worker, all_day(OFFICE, 1, 1, FREE), event("Review", at("08:30", 1), 30, LINK))
    assert said(alerts, "clash") == [("16:00", "clash")]


def test_a_leave_says_when_it_sends_them_off_during_a_call(worker):
    events = event("Review", "18:00", 55, LINK), event("Opening", "19:00", 60, "Gallery")
    [leave] = (
        a for a in today(worker, *events, stays=[("Home", "17:00", "18:40")]) if a.kind == "leave" and not a.follows
    )
    assert "You would be on the way during Review (18:00–18:55)." in leave.text


def test_leave_times_allow_for_a_slow_day_in_that_direction_at_that_hour(newcomer):
    chance = random.Random(1)
    slow = [chance.randint(20, 40) for _ in range(15)]
    for day, minutes in enumerate(slow, -15):
        rush = [("Home", "00:00", "08:00"), ("Gym", f"08:{minutes}", "10:00")]
        newcomer.stays(*rush, ("Home", "10:12", "19:00"), ("Gym", "19:12", "20:00"), days=[day])
    home, gym = map(newcomer.person.places.find, ("Home", "Gym"))
    morning, evening = (newcomer.person.travel.between(home, gym, arriving=at(clock)) for clock in ("08:30", "19:15"))
    assert sum(minutes * MINUTE <= morning.allow for minutes in slow) >= 13 and morning.duration < morning.allow
    assert evening.allow == newcomer.person.travel.between(gym, home).allow == 12 * MINUTE


def test_a_far_event_with_coordinates_gets_a_leave_and_a_word_the_evening_before(worker):
    worker.configure(brief=True)
    wedding = event("Wedding", at("15:00", 1), 300, "The Barn", "GEO:41.3;-72.9")
    [evening] = (alert for alert in today(worker, wedding, stays=HOME_DAY) if alert.title == "Tomorrow")
    worker.stays(("Home", "00:00", "09:50"), days=[1])
    [leave] = (alert for alert in aloud(worker, 1) if alert.kind == "leave" and not alert.follows)
    assert at("09:00", 1) < leave.at < at("10:30", 1)
    assert evening.at == at("19:30") and evening.text.startswith(
        "Tomorrow: Wedding at 15:00 (The Barn), leave by about"
    )


def test_an_ordinary_day_has_no_brief_aloud_and_an_unusual_one_puts_that_first(worker):
    worker.configure(brief=True)
    assert said(today(worker, all_day(HOME, 0, 1, FREE)), "brief") == []
    [brief] = (
        a for a in today(worker, all_day(HOME, 0, 1, FREE), event("Review", "16:00", 30, LINK)) if a.kind == "brief"
    )
    assert brief.text == "Today: Review at 16:00 online. As usual: Stand-up 09:30; Planning 11:00; School 15:15."


@pytest.mark.parametrize(
    ("title", "location", "margin"),
    [
        ("Flight to Oslo", "", FLIGHT),
        ("Vuelo a Lima", "Barajas", FLIGHT),
        ("✈️ Rome", "", FLIGHT),
        ("LH 441", "Frankfurt (FRA)", FLIGHT),
        ("KL1234", "Aéroport de Lyon", FLIGHT),
        ("Train to Leeds", "King's Cross", TRAIN),
        ("ICE 577 Hamburg", "Hbf", TRAIN),
        ("CS 101", "Kemeny 105", None),
        ("Pick up Sam", "Boston Airport", None),
        ("Train the trainer", "Room 4", None),
        ("Flight simulator demo", "Lab", None),
        ("Vol. 2 reading group", "Library", None),
        ("Lot to do", "Library", None),
        ("Let a friend in", "Gym", None),
    ],
)
def test_flights_and_trains_are_told_from_other_events(title, location, margin):
    assert margin_for(Event("", "", title, at("12:00"), at("13:00"), location=location), {}) == (margin or timedelta())


def test_a_series_or_a_place_can_have_a_margin_of_its_own(worker, cli):
    today(worker, event("Opening", "19:00", 60, "Gallery"), stays=[("Home", "17:00", "18:00")])
    on_time = worker.alerts.next_departure(at("17:30")).leave_at
    cli("early", "gallery", 20)
    assert worker.alerts.next_departure(at("17:30")).leave_at == on_time - 20 * MINUTE
    worker.alerts.arrive_early("opening", 5)
    assert worker.alerts.next_departure(at("17:30")).leave_at == on_time - 5 * MINUTE
    assert [json.loads(line)["minutes"] for line in cli("early", "--json").stdout.splitlines()] == [20, 5]


@pytest.mark.parametrize(
    ("start", "told"), [("15:00", at("13:00")), ("08:30", at("07:00")), ("07:15", at("19:30", -1))]
)
def test_an_address_that_is_not_known_is_said_well_ahead_and_never_at_night(newcomer, start, told):
    newcomer.calendar(
        event("Dentist", start, 30, "12 Elm Street\\, Lebanon NH 03766"), event("Sync", "16:00", 30, "Room 3")
    )
    first, *rest = newcomer.alerts.replay(at("00:00", -1), at("23:00"))
    assert first.at == told and "(12 Elm Street). I do not know where that is" in first.text
    assert [(alert.title, alert.follows) for alert in rest] == [("Dentist", first.id), ("Sync", None)]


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


def test_next_status_and_errands_respect_an_imminent_appointment(worker, cli):
    worker.alerts.remind("sign the form", "School")
    alerts = today(
        worker, all_day(HOME, 0, 1, FREE), event("Viewing", "15:10", 60, "Gallery"), stays=[("Home", "00:00", "14:45")]
    )
    visit = worker.person.forecaster.next_visit(at("14:40"))
    assert visit.places[0].building.name == "Gallery" and visit.places[0].p >= 0.9
    assert visit.arrives_between == (at("15:00"), at("15:10"))
    assert sum(place.p for place in visit.places) + visit.p_new == pytest.approx(1, abs=0.01)
    assert not [alert for alert in alerts if alert.kind == "errand" and alert.at < at("15:10")]
    assert cli("status", "--at", "2026-10-06 10:30").stdout == "Home · Planning in 30 min\n"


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


@pytest.mark.parametrize(
    ("now", "ending"), [("18:00", "15 min early."), ("18:38", "7 min early."), ("18:50", "known.")]
)
def test_a_late_leave_promises_no_margin_that_is_gone(newcomer, now, ending):
    newcomer.calendar(event("Train to York", "19:00", 60, "Station", "GEO:43.63;-72.30"))
    [leave] = (alert for alert in newcomer.run(now, "18:55") if alert.kind == "leave")
    assert leave.text.endswith(ending)


@pytest.mark.parametrize(("on_the_way", "origin"), [([], "Library"), ([("Home", "17:15", "17:35")], "Home")])
def test_a_forecast_that_fills_the_road_with_home_does_not_move_the_start(newcomer, monkeypatch, on_the_way, origin):
    newcomer.stays(("Library", "09:00", "17:00"), *on_the_way, ("Gym", "17:50", "19:00"), days=range(-6, 0))
    newcomer.stays(("Home", "20:00", "23:59"), days=range(-6, 0))
    newcomer.calendar(event("Spin", "17:50", 60, "Gym"))
    library, home = map(newcomer.person.places.find, ("Library", "Home"))
    monkeypatch.setattr(departure, "_expected", lambda s, event, before: home if before <= 45 * MINUTE else library)
    assert newcomer.alerts.next_departure(at("12:00")).origin.name == origin


def test_a_mute_goes_with_its_calendar(newcomer):
    newcomer.calendar(event("Review", "15:00"))
    newcomer.alerts.mute_calendar(1)
    assert len(newcomer.alerts.muted()) == 1
    newcomer.person.calendars.remove(1)
    assert newcomer.alerts.muted() == {}


def test_forgetting_takes_the_time_away_that_is_over(newcomer):
    days_off, day = newcomer.person.calendars.days_off, timedelta(days=1)
    newcomer.stays(ALL_DAY_AT_HOME, days=[-30, -1])
    for first in (-20, -10, 5):
        days_off.add(TODAY + first * day, TODAY + (first + 2) * day)
    newcomer.person.history.forget(at("00:00", -10), at("00:00", -7))
    assert [(first - TODAY).days for first, _ in days_off.coming(TODAY - 99 * day)] == [-20, 5]
    newcomer.person.history.forget()
    assert [(first - TODAY).days for first, _ in days_off.coming(TODAY - 99 * day)] == [5]


def test_time_kept_free_for_the_school_run_is_no_day_off(worker):
    worker.configure(brief=True)
    block = event("Private", at("15:00", -70), 45, "", DAILY, "X-MICROSOFT-CDO-BUSYSTATUS:OOF")
    alerts = today(worker, all_day(HOME, 0, 1, FREE), block, event("Review", "15:00", 30, "https://zoom.us/j/9"))
    brief, clash = alerts[:2]
    assert brief.text.startswith("Today: Review") and "You usually leave for School" in clash.text


@pytest.mark.parametrize(("until", "late"), [("20261005T235959Z", 0), ("20260901T000000Z", 1)])
def test_a_class_that_is_off_today_is_no_routine_to_be_late_for(worker, until, late):
    lessons = event("Lesson", at("15:15", -70), 15, "School", f"{DAILY};UNTIL={until}")
    assert len(said(today(worker, all_day(HOME, 0, 1, FREE), lessons, stays=[ALL_DAY_AT_HOME]), "routine")) == late


def test_a_routine_of_the_first_two_weeks_is_listed(newcomer):
    newcomer.stays(*HOME_DAY, days=[-8, -7, -6, -5, -4, -1])
    assert [(each.name, each.habit.days) for each in newcomer.person.routines.all()] == [("School", "weekdays")]


@pytest.mark.parametrize(("location", "lines"), [("Gallery", []), ("The Barn", ["GEO:43.63;-72.30"])])
@pytest.mark.parametrize(("leave", "kinds"), [([], []), ([all_day("Vacation", -22, 20)], ["leave"])])
def test_a_series_that_they_never_go_to_falls_quiet_unless_they_were_on_leave(worker, location, lines, leave, kinds):
    poker = event("Poker", at("20:00", -21), 120, location, "RRULE:FREQ=WEEKLY", *lines)
    assert [alert.kind for alert in today(worker, poker, *leave) if alert.title == "Poker"] == kinds


def test_a_quiet_hybrid_meeting_that_is_called_online_offers_no_other_way(worker):
    today(worker, all_day(HOME, 0, 1, FREE), all_day("Vacation", 0))
    [planning] = (alert for alert in worker.alerts.replay(at("00:00"), at("12:00")) if alert.title == "Planning")
    assert "11:00 online." in planning.text and planning.text.endswith(f"note. Join: {LINK}")


def test_a_flight_from_an_unknown_airport_is_said_once_the_evening_before_and_then_in_time(newcomer):
    newcomer.configure(brief=True)
    newcomer.calendar(event("Flight to Oslo", "07:15", 130, "Baltimore BWI"))
    alerts = newcomer.alerts.replay(at("00:00", -1), at("07:20"))
    assert said(alerts) == [("19:30", "reminder"), ("05:05", "reminder")]


def test_an_appointment_at_a_new_address_is_in_the_forecast_and_comes_next(worker, cli):
    haircut = event("Haircut", "11:00", 60, "The Barber", "GEO:43.63;-72.30")
    worker.calendar(*LABELS, all_day(HOME, 0, 1, FREE), haircut)
    worker.stays(("Home", "00:00", "09:00"))
    when = "--at", "2026-10-06 09:00"
    slots = json.loads(cli("forecast", "--json", *when).stdout)["slots"]
    assert [slot["start"][11:16] for slot in slots if slot["building"] == "The Barber"][::3] == ["11:00", "11:45"]
    assert all(slot["p"] + slot["p_new"] + sum(each["p"] for each in slot["alternatives"]) < 1.001 for slot in slots)
    assert "\nThe Barber  90%" in cli("explain", "11:30", *when).stdout
    assert "Arriving around 10:55" in cli("next", *when).stdout


def test_a_place_with_no_name_is_not_called_by_its_code(newcomer):
    for day in (-21, -14, -7, 0):
        for start, minutes, lat in (
            ("06:00", 700, 43.70),
            ("18:00", 60 * bool(day), 43.72),
            ("19:30", 240 * bool(day), 43.70),
        ):
            for minute in range(0, minutes, 10):
                newcomer.fix(at(start, day) + minute * MINUTE, lat, -72.3)
    newcomer.calendar(event("Yoga", at("18:00", -21), 60, "", "RRULE:FREQ=WEEKLY"))
    [leave] = newcomer.alerts.replay(at("17:00"), at("18:00"))
    assert "for Yoga at 18:00. It" in leave.text and "Place" not in leave.text
