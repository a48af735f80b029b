"""Habits that are in no calendar, and what runs into them."""

import pytest

from tests.assistant.alerts.scene import all_day, at, event, said
from tests.assistant.alerts.worker import (
    ALL_DAY_AT_HOME,
    DAILY,
    FREE,
    HOME,
    HOME_DAY,
    LINK,
    OFFICE,
    OFFICE_DAY,
    aloud,
    today,
)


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


def test_an_ordinary_day_has_no_brief_aloud_and_an_unusual_one_puts_that_first(worker):
    worker.configure(brief=True)
    assert said(today(worker, all_day(HOME, 0, 1, FREE)), "brief") == []
    [brief] = (
        a for a in today(worker, all_day(HOME, 0, 1, FREE), event("Review", "16:00", 30, LINK)) if a.kind == "brief"
    )
    assert brief.text == "Today: Review at 16:00 online. As usual: Stand-up 09:30; Planning 11:00; School 15:15."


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
