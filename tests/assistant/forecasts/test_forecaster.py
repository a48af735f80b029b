from datetime import timedelta
from itertools import pairwise

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from assistant import Assistant, AssistantError, NoHistoryError
from assistant.records import ReportedStay
from assistant.times import DAY_S, instant, seconds
from tests.assistant.training.lives import commuting, imported, moment
from tests.global_model.people import MONDAY


@pytest.fixture
def ana(assistant):
    return imported(assistant, commuting())


def test_a_forecast_names_the_building_and_a_room_in_it(ana):
    forecast = ana.forecaster.forecast(moment(22, 7.1))
    assert (forecast.model, len(forecast.slots), forecast.slots[0].start) == ("transformer", 96, moment(22, 7))
    morning, night = forecast.slot_at(moment(22, 10)), forecast.slot_at(moment(23, 3))
    assert (morning.building.name, morning.room, morning.context) == ("Mill Lane", "Room 1", "work")
    assert 0.5 < morning.p_room <= morning.p
    assert (night.building.name, night.room, night.p_room, night.context) == ("Home", None, None, "home")
    assert morning.p + morning.p_new + sum(p for _, p in morning.alternatives) == pytest.approx(1, abs=1e-3)


def test_a_short_forecast_is_the_start_of_a_long_one(ana):
    short, long = (ana.forecaster.forecast(moment(22, 7.1), hours=hours) for hours in (3, 60))
    assert len(long.slots) == 240 and short.slots == long.slots[:12]
    assert [slot.start for slot in long.slots] == [moment(22, 7 + step / 4) for step in range(240)]
    assert long.slot_at(moment(24, 10)).building.name == "Mill Lane"


def test_a_history_that_ended_long_ago_still_gives_the_routine(ana):
    forecast = ana.forecaster.forecast(moment(7 * 40 + 2))
    assert forecast.last_seen == moment(28)
    assert forecast.slot_at(moment(7 * 40 + 2, 10)).building.name == "Mill Lane"


def test_check_ins_are_forecast_by_deepmove(assistant):
    forecast = imported(assistant, commuting(check_ins=True)).forecaster.forecast(moment(22))
    lunch, night = forecast.slot_at(moment(22, 12.75)), forecast.slot_at(moment(22, 3))
    assert (forecast.model, lunch.building.name) == ("deepmove", "Corner Cafe")
    assert night.p_present < 0.1 < lunch.p_present


def test_the_next_visit_has_a_type_and_follows_a_given_arrival(ana):
    lunch = ana.forecaster.next_visit(moment(22, 10))
    assert (lunch.places[0].building.name, lunch.type) == ("Corner Cafe", "cafe")
    assert ana.forecaster.next_visit(moment(22, 10), arriving=moment(22, 12.5)).arrives == moment(22, 12.5)
    with pytest.raises(AssistantError, match="cannot be before"):
        ana.forecaster.next_visit(moment(22, 10), arriving=moment(22, 9))


def test_an_explanation_gives_only_what_moved_the_forecast(ana):
    explanation = ana.forecaster.explain(moment(22, 18.5), at=moment(22, 8))
    gym = next(reason for reason in explanation.reasons if reason.building.name == "Gym")
    assert "You were there at this time on 3 of the last 3 Tuesdays." in gym.evidence
    assert gym.p == pytest.approx(ana.forecaster.forecast(moment(22, 8)).slot_at(moment(22, 18.5)).p_of(gym.building))
    assert explanation.attended == (), "the Transformer made this forecast"


def test_being_there_now_is_a_reason_for_the_next_minutes_and_not_for_tomorrow(ana):
    def evidence(target):
        return ana.forecaster.explain(target, at=moment(26, 12)).reasons[0].evidence

    assert "You are there now." in evidence(moment(26, 12.1)) and "You are there now." not in evidence(moment(29, 3))


def test_an_explanation_by_deepmove_names_past_visits_to_its_places(assistant):
    explanation = imported(assistant, commuting(check_ins=True)).forecaster.explain(moment(22, 12.7), at=moment(22, 8))
    places = [reason.building for reason in explanation.reasons]
    assert explanation.reasons[0].evidence and explanation.attended
    assert all(stay.start < moment(22, 8) and stay.building in places for stay, _ in explanation.attended)


def test_a_label_in_a_calendar_moves_the_forecast_and_is_the_first_reason(assistant, tmp_path):
    at_home = (3, 8, 11, 16, 23)
    stays = [s for s in commuting() if s.building == "Home" or (s.start - MONDAY) // DAY_S not in at_home]
    stays += [ReportedStay(seconds(moment(day, 8.5)), seconds(moment(day, 17.4)), 0, "Home") for day in at_home]
    event = "BEGIN:VEVENT\nUID:{0}\nSUMMARY:Kotona\nDTSTART;VALUE=DATE:{0:%Y%m%d}\nEND:VEVENT\n"
    events = "".join(event.format(moment(day)) for day in at_home)
    (calendar := tmp_path / "work.ics").write_text(f"BEGIN:VCALENDAR\nVERSION:2.0\n{events}END:VCALENDAR\n")
    ana = imported(assistant, stays)
    assert ana.forecaster.explain(moment(23, 11), at=moment(23, 6)).reasons[0].building.name == "Mill Lane"
    ana.calendars.add(calendar)
    first = ana.forecaster.explain(moment(23, 11), at=moment(23, 6)).reasons[0]
    assert first.building.name == "Home"
    assert (
        first.evidence[0] == "That day is marked Kotona, and you were there at this time on 4 of the last 4 such days."
    )


def test_questions_with_no_answer_say_why(assistant, ana):
    with pytest.raises(NoHistoryError, match="the history starts at 2026-01-05"):
        ana.forecaster.forecast(moment(-1))
    with pytest.raises(NoHistoryError, match="wherenext import"):
        assistant.person("new", create=True).forecaster.next_visit()
    with pytest.raises(AssistantError, match="at most 168 hours"):
        ana.forecaster.forecast(moment(22), hours=float("nan"))


@settings(max_examples=8, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(st.integers(seconds(moment(0, 1)), seconds(moment(27))))
def test_no_later_record_changes_an_answer(ana, tmp_path_factory, at):
    known = [stay._replace(end=min(stay.end, at)) for stay in commuting() if stay.start < at]
    with Assistant(tmp_path_factory.mktemp("blind")) as other:
        blind = imported(other, known).forecaster
        assert blind.forecast(instant(at)) == ana.forecaster.forecast(instant(at))
        assert blind.next_visit(instant(at)) == ana.forecaster.next_visit(instant(at))


@pytest.mark.parametrize(("hours", "model"), [(3, "transformer"), (0.5, "deepmove")])
def test_someone_seen_only_at_the_office_still_gets_rooms(assistant, hours, model):
    starts = [seconds(moment(day, 9)) for day in range(21)]
    records = [ReportedStay(start, start + int(hours * 3600), 0, "Mill Lane", "Studio") for start in starts]
    forecast = imported(assistant, records).forecaster.forecast(moment(21))
    slot = forecast.slot_at(moment(21, 9.3))
    assert (forecast.model, slot.building.name, slot.room) == (model, "Mill Lane", "Studio")
    assert slot.p_room > 0.6


def test_a_weekly_habit_shows_through_hundreds_of_changes_of_room_a_day(assistant):
    records = []
    for day in range(36):
        for turn in range(24 * 12):
            room = "Studio" if day % 7 == 0 and 14 <= turn / 12 < 17 else ("Hall", "Kitchen")[turn % 2]
            start = seconds(moment(day)) + 300 * turn
            records.append(ReportedStay(start, start + 300, 0, "Home", room))
    forecast = imported(assistant, records).forecaster.forecast(moment(35))
    assert forecast.slot_at(moment(35, 15.5)).room == "Studio"


@pytest.mark.parametrize(
    ("day", "hour", "expected"), [(54, 13, (56, 8.1)), (54, 20, (56, 8.1)), (50, 14.9, (50, 15.25))]
)
def test_the_time_of_the_next_visit_is_one_at_which_they_go_there(assistant, day, hour, expected):
    """Day 54 is a Saturday, and day 50 a Tuesday."""
    trips = [(d, 8.1) for d in range(56) if d % 7 < 5] + [(d, 15.25) for d in range(56) if d % 7 in (1, 4)]
    left = [seconds(moment(*trip)) for trip in sorted(trips)]
    stays = [ReportedStay(start, start + 900, 0, "School") for start in left]
    stays += [ReportedStay(a + 1500, b - 600, 0, "Home") for a, b in pairwise([*left, seconds(moment(56, 8.1))])]
    visit = imported(assistant, stays).forecaster.next_visit(moment(day, hour))
    assert visit.places[0].building.name == "School"
    assert abs(visit.arrives - moment(*expected)) < timedelta(hours=1)
