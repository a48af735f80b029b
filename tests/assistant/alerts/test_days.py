"""Office days, days at home and days off."""

from datetime import timedelta

import pytest

from assistant.progress import no_progress
from assistant.service.duties import HOLIDAYS
from tests.assistant.alerts.scene import MINUTE, TODAY, all_day, at, event
from tests.assistant.alerts.worker import (
    ALL_DAY_AT_HOME,
    FREE,
    HOME,
    HOME_DAY,
    IN_OFFICE,
    LEAVE,
    LINK,
    OFFICE,
    OFFICE_DAY,
    aloud,
    titles,
    today,
)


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


THANKSGIVING, EARLIER_HOLIDAYS = 51, {-29, -95, -109}


def commuter(scene, in_office):
    """Gives the region whose holidays the service finds that they keep."""
    scene.stays(*OFFICE_DAY, days=in_office)
    scene.stays(ALL_DAY_AT_HOME, days=set(range(-112, 0)) - set(in_office))
    scene.calendar(event("Stand-up", at("09:30", -70), 15, LINK, "RRULE:FREQ=DAILY"))
    HOLIDAYS.do(scene.assistant, "ana", no_progress)
    return scene.person.calendars.days_off.region


def weekdays(*which):
    return {day for day in range(-112, 0) if (TODAY + timedelta(days=day)).weekday() in (which or range(5))}


def test_public_holidays_that_they_have_kept_are_quiet_and_the_brief_says_what_is(newcomer):
    newcomer.configure(brief=True)
    assert commuter(newcomer, weekdays() - EARLIER_HOLIDAYS) == "US"
    brief, note = newcomer.alerts.replay(at("00:00", THANKSGIVING), at("23:59", THANKSGIVING))
    assert (brief.quiet, brief.text) == (False, "It is Thanksgiving Day, so these are quiet: Stand-up 09:30.")
    assert (note.quiet, note.title) == (True, "Stand-up")

    newcomer.now = at("23:00", THANKSGIVING + 1)
    newcomer.stays(*OFFICE_DAY, days=[THANKSGIVING])
    assert titles(aloud(newcomer, THANKSGIVING)) == ["Today", "Stand-up"]
    HOLIDAYS.do(newcomer.assistant, "ana", no_progress)
    assert newcomer.person.calendars.days_off.region is None


@pytest.mark.parametrize(
    "in_office", [weekdays() - {-29, -95}, weekdays(1, 2), {-1}], ids=["worked on one", "often at home", "no office"]
)
def test_they_are_not_guessed_at(newcomer, in_office):
    assert commuter(newcomer, in_office) is None


@pytest.mark.parametrize("chosen", [None, "GB-SCT"])
def test_nor_learned_over_a_choice(newcomer, chosen):
    newcomer.person.calendars.days_off.take_holidays(chosen, TODAY)
    assert commuter(newcomer, weekdays() - EARLIER_HOLIDAYS) == chosen


def test_free_time_at_a_real_place_is_a_maybe(worker):
    alerts = today(worker, event("Opening", "19:00", 60, "Gallery", FREE), stays=[("Home", "17:00", "23:59")])
    assert [alert.text[:33] for alert in alerts if alert.title == "Opening"] == ["If you are going to Opening at 19"]


@pytest.mark.parametrize(("busy", "loud"), [(0, 5), (1, 1)])
def test_a_feed_that_shows_everything_as_free_means_nothing_by_it(newcomer, busy, loud):
    newcomer.calendar(*(event(f"Class {n}", f"1{n}:00", 45, "Room 2", *[FREE] * (n >= busy)) for n in range(5)))
    assert len(aloud(newcomer)) == loud


def test_abroad_a_regular_meeting_in_a_room_is_quiet_and_a_call_is_not(worker):
    today(worker, event("Board", at("14:00", -21), 60, "Library", "RRULE:FREQ=WEEKLY"))
    for minutes in range(0, 60, 10):
        worker.fix(at("05:00") + minutes * MINUTE, 25.8, -80.2)
    alerts = worker.alerts.replay(at("06:00"), at("18:00"))
    assert [alert.text.split(". ")[-1] for alert in alerts if alert.title == "Board"] == [
        "You are far away, so this is only a note."
    ]
    assert "Stand-up" in titles(aloud(worker))


def test_forgetting_takes_the_time_away_that_is_over(newcomer):
    days_off, day = newcomer.person.calendars.days_off, timedelta(days=1)
    newcomer.stays(ALL_DAY_AT_HOME, days=[-30, -1])
    for first in (-20, -10, 5):
        days_off.add(TODAY + first * day, TODAY + (first + 2) * day)
    newcomer.person.history.forget(at("00:00", -10), at("00:00", -7))
    assert [(first - TODAY).days for first, _ in days_off.coming(TODAY - 99 * day)] == [-20, 5]
    newcomer.person.history.forget()
    assert [(first - TODAY).days for first, _ in days_off.coming(TODAY - 99 * day)] == [5]


@pytest.mark.parametrize(("location", "lines"), [("Gallery", []), ("The Barn", ["GEO:43.63;-72.30"])])
@pytest.mark.parametrize(("leave", "kinds"), [([], []), ([all_day("Vacation", -22, 20)], ["leave"])])
def test_a_series_that_they_never_go_to_falls_quiet_unless_they_were_on_leave(worker, location, lines, leave, kinds):
    poker = event("Poker", at("20:00", -21), 120, location, "RRULE:FREQ=WEEKLY", *lines)
    assert [alert.kind for alert in today(worker, poker, *leave) if alert.title == "Poker"] == kinds


def test_a_quiet_hybrid_meeting_that_is_called_online_offers_no_other_way(worker):
    today(worker, all_day(HOME, 0, 1, FREE), all_day("Vacation", 0))
    [planning] = (alert for alert in worker.alerts.replay(at("00:00"), at("12:00")) if alert.title == "Planning")
    assert "11:00 online." in planning.text and planning.text.endswith(f"note. Join: {LINK}")
