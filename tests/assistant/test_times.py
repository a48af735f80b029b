import os
import subprocess
import sys
from datetime import UTC, datetime
from zoneinfo import ZoneInfo

import pytest

from assistant import AssistantError
from assistant.times import parse_time, parse_zone

NOW, ZONE = datetime(2026, 3, 7, 15, tzinfo=UTC), ZoneInfo("America/New_York")


@pytest.mark.parametrize(
    ("typed", "meant"),
    [
        ("tomorrow at noon", "2026-03-08T12:00-04:00"),
        ("14:00 UTC", "2026-03-07T14:00+00:00"),
        ("14:00 UTC+2", "2026-03-07T14:00+02:00"),
        ("14 May 2013 9:00 -04:00", "2013-05-14T09:00-04:00"),
        ("friday 9am", "2026-03-13T09:00-04:00"),
    ],
)
def test_words_and_zones_in_a_typed_time(typed, meant):
    assert parse_time(typed, NOW, ZONE).isoformat(timespec="minutes") == meant


@pytest.mark.parametrize(
    ("today", "typed", "meant"),
    [
        ("2027-01-02", "dec 14", "2026-12-14"),
        ("2026-12-20", "5 January 9:00", "2027-01-05"),
        ("2027-01-02", "14 Dec 2027", "2027-12-14"),
        ("2027-01-02", "21 Aug", "2027-08-21"),
    ],
)
def test_a_date_with_no_year_reaches_across_new_year(today, typed, meant):
    assert f"{parse_time(typed, datetime.fromisoformat(today).replace(tzinfo=ZONE), ZONE):%F}" == meant


@pytest.mark.parametrize("typed", ["friday 9", "9:00-10:00", "2 hours", "30 min", "1:" * 5000])
def test_what_could_mean_another_time_is_refused(typed):
    with pytest.raises(AssistantError, match="not a time"):
        parse_time(typed, NOW, ZONE)


@pytest.mark.parametrize("name", ["-240", "America", "zone.tab", "__init__/x", "a/" * 5000, "UTC\0"], ids=range(6))
def test_what_is_not_a_zone(name):
    with pytest.raises(AssistantError, match="not a time zone"):
        parse_zone(name)


@pytest.mark.skipif(os.name == "nt", reason="Windows does not take its zone from TZ")
def test_a_computer_whose_zone_is_a_rule_has_its_offset():
    script = "from assistant.times import system_zone; print(system_zone())"
    printed = subprocess.check_output([sys.executable, "-c", script], env=os.environ | {"TZ": "IST-5:30"}, text=True)
    assert printed.strip() == "UTC+05:30"
