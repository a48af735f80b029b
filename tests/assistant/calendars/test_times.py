"""Zones, recurrences and their exceptions."""

from datetime import UTC, datetime, timedelta

import pytest
from dateutil.rrule import rrulestr
from hypothesis import given
from hypothesis import strategies as st

from assistant.calendars.ics import split_calendar
from assistant.calendars.recurrence import expand
from tests.assistant.calendars.builders import ZONE, custom_zone, event, everything, ics, local, starts, utc_starts


@pytest.mark.parametrize(
    ("tzid", "summer", "winter"),
    [
        ("Eastern Standard Time", "18:00", "19:00"),
        ("Eastern Standard Time 1", "18:00", "19:00"),
        ('"(UTC-05:00) Eastern Time (US & Canada)"', "18:00", "19:00"),
        ("(UTC-05:00) Eastern Time (US & Canada)", "18:00", "19:00"),
        ('"(UTC+01:00) Amsterdam, Berlin, Bern, Rome, Stockholm, Vienna"', "12:00", "13:00"),
        ('"(GMT) Greenwich Mean Time : Dublin, Edinburgh, Lisbon, London"', "13:00", "14:00"),
        ("/mozilla.org/20070129_1/Europe/Berlin", "12:00", "13:00"),
        ("europe/berlin", "12:00", "13:00"),
        ("GMT+0530", "08:30", "08:30"),
    ],
)
def test_zone_names_that_exporters_write(person, follow, tzid, summer, winter):
    person.set_zone("Asia/Tokyo")
    status = follow(event("A", f";TZID={tzid}:20260706T140000"), event("B", f";TZID={tzid}:20261207T140000"))
    assert utc_starts(person) == [f"07-06 {summer}", f"12-07 {winter}"]
    assert status.notes == ()


def test_an_unknown_zone_is_local_and_is_said_to_be(person, follow):
    status = follow(event("A", ";TZID=Somewhere:20261005T140000"))
    assert starts(person) == ["10-05 14:00"]
    assert status.notes == ("The zone 'Somewhere' is not known, so its times are taken as local.",)


def test_one_calendars_zone_does_not_leak_into_another(person, follow):
    start = ";TZID=Customized Time Zone:20261005T140000"
    follow(custom_zone("Customized Time Zone", "+0100"), event("A", start), name="a.ics")
    follow(event("B", start), custom_zone("Customized Time Zone", "-0500"), name="b.ics")
    follow(event("C", start), name="c.ics")
    assert {e.title: e.start.astimezone(UTC).hour for e in everything(person)} == {"A": 13, "B": 19, "C": 18}


def test_a_files_own_definition_of_an_abbreviation_wins(person, follow):
    follow(custom_zone("EST", "+1000"), event("Sydney", ";TZID=EST:20260706T140000"))
    assert utc_starts(person) == ["07-06 04:00"]


def test_stray_spaces_do_not_lose_the_zone(person, follow):
    follow(
        custom_zone("Own zone", "+1000").replace("\r\n", " \r\n"), event("A", ';TZID="Own zo  \r\n ne":20260706T140000')
    )
    assert utc_starts(person) == ["07-06 04:00"]


def test_spaces_in_a_rule_are_repaired_and_a_bad_event_is_skipped_by_name(person, follow):
    status = follow(
        event("Standup", "20261005T090000", "RRULE:FREQ=WEEKLY;BYDAY=MO, TU, WE;COUNT=3"),
        event("Bad rule", "20261005T100000", "RRULE:FREQ=OFTEN"),
        event("Bad date", "20261305T100000"),
        "BEGIN:VEVENT\r\nSUMMARY:No start\r\nEND:VEVENT",
        event("Good", "20261008T100000", "a line with no colon", "GEO:here", "SEQUENCE:first"),
    )
    assert starts(person) == ["10-05 09:00", "10-06 09:00", "10-07 09:00", "10-08 10:00"]
    assert status.events == 2
    assert status.skipped == (
        "'Bad rule' of 2026-10-05: its rule 'FREQ=OFTEN' cannot be followed",
        "'Bad date' of 2026-13-05: its DTSTART '20261305T100000' is not a date or a time",
        "'No start': it has no start",
    )


def test_a_moved_occurrence_is_only_at_its_new_time_and_room(person, follow, tmp_path):
    weekly = event("Seminar", "20261001T130000", "RRULE:FREQ=WEEKLY;COUNT=3", uid="s", location="Room 1")
    moved = event("Seminar", "20261009T150000", "RECURRENCE-ID:20261008T170000Z", uid="s", location="Room 2")
    follow(weekly)
    before = everything(person)
    (tmp_path / "work.ics").write_bytes(ics(moved, weekly))
    person.calendars.refresh()
    after = everything(person)
    assert starts(person) == ["10-01 13:00", "10-09 15:00", "10-15 13:00"]
    assert [e.room for e in after] == ["1", "2", "1"]
    assert [a.key == b.key for a, b in zip(after, before, strict=True)] == [True, False, True]
    assert {e.series for e in after} == {before[0].series}


def test_overrides_with_no_master_still_count(person, follow):
    follow(*(event("Seminar", f"2026100{d}T150000", f"RECURRENCE-ID:2026100{d}T170000Z", uid="s") for d in (1, 8)))
    assert starts(person) == ["10-01 15:00", "10-08 15:00"]


def test_this_and_future_moves_the_rest(person, follow):
    change = "RECURRENCE-ID;RANGE=THISANDFUTURE;TZID=America/New_York:20261006T090000"
    follow(
        event("A", "20261005T090000", "RRULE:FREQ=DAILY;COUNT=3", uid="a"),
        event("A", "20261006T110000", change, uid="a"),
    )
    assert starts(person) == ["10-05 09:00", "10-06 11:00", "10-07 11:00"]


@pytest.mark.parametrize(
    ("lines", "days"),
    [
        (["RRULE:FREQ=DAILY;UNTIL=20261007"], [5, 6, 7]),
        (["RRULE:FREQ=DAILY;UNTIL=20261007T210000"], [5, 6, 7]),
        (["RRULE:FREQ=DAILY;UNTIL=20261007T210000Z"], [5, 6]),
        (["rrule:freq=daily;count=2;"], [5, 6]),
        (["RRULE:FREQ=DAILY;COUNT=2", "RRULE:FREQ=DAILY;COUNT=2"], [5, 6]),
        (["RRULE:FREQ=DAILY;COUNT=3", "EXDATE:20261007T010000Z"], [5, 7]),
        (["RRULE:FREQ=DAILY;COUNT=3", "EXDATE:20261006T210000"], [5, 7]),
        (["RRULE:FREQ=DAILY;COUNT=3", "EXDATE;VALUE=DATE:20261005,20261006", "EXDATE:"], [7]),
        (["RDATE;TZID=America/New_York:20261009T210000", "RDATE;VALUE=DATE:20261011"], [5, 9, 11]),
        (["RDATE;VALUE=PERIOD:20261010T010000Z/PT2H,20261012T010000Z/20261012T020000Z"], [5, 9, 11]),
    ],
)
def test_ends_and_exceptions_in_each_spelling(person, follow, lines, days):
    follow(event("Evening", "20261005T210000", *lines))
    assert starts(person) == [f"10-{day:02} 21:00" for day in days]


def test_an_all_day_event_is_one_local_date_wherever_the_person_is(person, follow):
    follow(event("Birthday", ";VALUE=DATE:19601005", "DTEND;VALUE=DATE:19601006", "RRULE:FREQ=YEARLY"))
    for zone in ("Pacific/Auckland", "Pacific/Honolulu"):
        person.set_zone(zone)
        days = [person.when(f"2026-10-0{day}") for day in (4, 5, 6, 7)]
        before, on, after = (person.calendars.events(days[n], days[n + 1]) for n in range(3))
        assert before == after == []
        assert [(e.all_day, e.start, e.end) for e in on] == [(True, days[1], days[2])]


def test_outlooks_last_all_day_occurrence_is_kept(person, follow):
    follow(event("Bins", ";VALUE=DATE:20260903", "RRULE:FREQ=WEEKLY;UNTIL=20260909T230000Z", length="P1D"))
    assert starts(person) == ["09-03 00:00", "09-10 00:00"]


def test_floating_times_follow_the_person_unless_the_calendar_has_a_zone(person, follow):
    follow(
        event("Floating", ":20261005T140000"), event("Day", ";VALUE=DATE:20261005"), event("UTC", ":20261005T130000Z")
    )
    follow("X-WR-TIMEZONE:Europe/Berlin", event("Berlin", ":20261005T140000"), name="berlin.ics")
    assert starts(person) == ["10-05 00:00", "10-05 08:00", "10-05 09:00", "10-05 14:00"]
    person.set_zone("Europe/London")
    assert {e.title: e.start.hour for e in everything(person)} == {"Day": 0, "Berlin": 13, "UTC": 14, "Floating": 14}


@pytest.mark.parametrize("start", ["20260302T093000", ":20260302T093000", ":20260302T143000Z"])
def test_a_weekly_time_holds_across_daylight_saving(person, follow, start):
    follow("X-WR-TIMEZONE:America/New_York", event("Weekly", start, "RRULE:FREQ=WEEKLY;COUNT=2"))
    assert starts(person) == ["03-02 09:30", "03-09 09:30"]


def test_subtracting_from_a_start_is_exact_on_the_night_the_clocks_change(person, follow):
    follow(event("Early train", "20260308T031000"))
    assert everything(person)[0].start - timedelta(minutes=30) == datetime(2026, 3, 8, 6, 40, tzinfo=UTC)


def test_a_period_holds_what_overlaps_it(person, follow):
    follow(
        event("Term", "20260901T090000", length="P100D"),
        event("Over", "20261005T110000"),
        event("Instant", "20261005T120000", length=None),
        event("Next", "20261005T130000"),
    )
    found = person.calendars.events(local("2026-10-05T12:00"), local("2026-10-05T13:00"))
    assert [e.title for e in found] == ["Term", "Instant"]


def test_an_endless_series_has_each_day_once_however_far_ahead(person, follow, clock):
    follow(event("Daily", "20130101T090000", "RRULE:FREQ=DAILY"))

    def days(year):
        return [e.start.date() for e in person.calendars.events(local(f"{year}-01-01"), local(f"{year + 1}-01-01"))]

    for year in (2013, 2027, 2031):
        assert len(days(year)) == len(set(days(year))) == 365
    assert not person.calendars.due()
    clock.advance(days=300)
    assert person.calendars.due()
    person.calendars.refresh()
    assert not person.calendars.due()
    assert len(days(2028)) == 366


@pytest.mark.parametrize(
    ("rule", "reason"),
    [
        ("FREQ=SECONDLY", "cannot be followed"),
        ("FREQ=DAILY;INTERVAL=0", "cannot be followed"),
        ("FREQ=MINUTELY", "more than 100,000 times"),
        ("FREQ=MINUTELY;BYHOUR=3;BYMINUTE=0;COUNT=200", "more than 100,000 times"),
        ("FREQ=DAILY;BYMONTH=2;BYMONTHDAY=30", "fits no day"),
        ("FREQ=MONTHLY;BYDAY=MO;BYSETPOS=" + "1," * 20 + "1", "cannot be followed"),
    ],
)
def test_a_runaway_rule_is_skipped(person, follow, rule, reason):
    status = follow(event("Runaway", "20261005T090000", f"RRULE:{rule}"), event("Good"))
    assert [e.title for e in everything(person)] == ["Good"]
    assert reason in status.skipped[0]


def test_a_change_that_would_have_a_rule_followed_for_centuries_skips_its_series(person, follow):
    moved = event("Runaway", "20261006T090000", "RECURRENCE-ID;RANGE=THISANDFUTURE:90000101T090000Z", uid="a")
    status = follow(event("Runaway", "20261005T090000", "RRULE:FREQ=HOURLY", uid="a"), moved, event("Good"))
    assert [e.title for e in everything(person)] == ["Good"]
    assert "moved back by more than a year" in status.skipped[0]


def seasonal_zone(rule="BYDAY=-1SU"):
    seasons = [("STANDARD", "+0200", "+0100", 10), ("DAYLIGHT", "+0100", "+0200", 3)]
    parts = (
        f"BEGIN:{kind}\nDTSTART:16010101T020000\nTZOFFSETFROM:{old}\nTZOFFSETTO:{new}\n"
        f"RRULE:FREQ=YEARLY;{rule};BYMONTH={month}\nEND:{kind}\n"
        for kind, old, new, month in seasons
    )
    return f"BEGIN:VTIMEZONE\nTZID:Own\nTZID:Own\n{''.join(parts)}END:VTIMEZONE"


def test_a_zone_of_the_files_own_changes_its_clocks_by_its_rules(person, follow):
    follow(seasonal_zone(), event("A", ";TZID=Own:20261019T140000", "RRULE:FREQ=WEEKLY;COUNT=2"))
    assert utc_starts(person) == ["10-19 12:00", "10-26 13:00"]


def test_a_zone_whose_clocks_change_each_day_is_not_used(person, follow):
    status = follow(seasonal_zone("BYDAY=MO,TU,WE,TH,FR,SA,SU"), event("A", ";TZID=Own:20261019T140000"))
    assert "is not known" in status.notes[0]


@given(
    st.datetimes(datetime(2020, 1, 1), datetime(2026, 1, 1)).map(lambda t: t.replace(microsecond=0, fold=0)),  # noqa: DTZ001
    st.sampled_from(["DAILY", "WEEKLY;BYDAY=MO,TH", "MONTHLY;BYDAY=-1FR", "MONTHLY;BYDAY=TU,WE;BYSETPOS=2", "YEARLY"]),
    st.integers(1, 3),
)
def test_repairs_leave_a_sound_rule_as_it_is(start, pattern, interval):
    rule, first = f"FREQ={pattern};INTERVAL={interval};COUNT=12", start.replace(tzinfo=ZONE)
    (series,) = split_calendar(ics(event("A", f"{start:%Y%m%dT%H%M%S}", f"RRULE:{rule}")), "").series
    ((_, spans),) = expand(series, ZONE, 2**32 + 2**31).spans
    assert {begins for begins, _ in spans} == {moment.timestamp() for moment in [first, *rrulestr(rule, dtstart=first)]}
