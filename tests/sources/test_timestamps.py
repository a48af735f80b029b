from datetime import datetime

import pytest
from hypothesis import given
from hypothesis import strategies as st

from assistant.sources import timestamps
from assistant.sources.values import Unusable
from tests.sources.reading import at


@pytest.mark.parametrize(
    "text",
    [
        *("2025-03-14T21:05:00", "2025/3/14 21:05", "14/03/25 21:05", "3/14/2025 9:05 PM", "14. 3. 2025, 21.05"),
        *("14-Mar-2025 21:05", "Friday, March 14th, 2025 at 9:05 p.m.", "ven. 14 mars 2025 21h05", "2025-03-14 21.05"),
        *("Fri Mar 14 21:05:00 2025", "21:05 14.03.2025", "202503142105", "20250314T210500", "45730.878472222"),
        *("2025年3月14日 21:05", "3/14/2025\u202f9:05:00\u202fPM", "2025-03-14 21:05 IST", "2025:03:14 21:05:00"),
        *("2025/3/14 下午 09:05:00", "2025. 3. 14. 오후 9:05", "2025/03/14 午後9:05", "14/3/2025 9:05 μ.μ."),
        *("14/03/2025 9:05 CH", "2025-03-14 PM 9:05"),
    ],
)
def test_spellings_with_no_zone(text):
    assert timestamps.parse(text) == datetime.fromisoformat("2025-03-14T21:05")


@pytest.mark.parametrize(
    "value",
    [
        *(1741939200, 1741939200.9, "1741939200123", 1741939200123456, "1741939200123456789", "1,741,939,200"),
        *("2025-03-14 09:00:00 +0100", "2025-03-14 08:00:00 UTC", "14/03/2025 04:00 EDT", "2025-03-14t08:00:00z"),
        *("Fri Mar 14 2025 13:30:00 GMT+0530 (India Standard Time)", "Fri Mar 14 08:00:00 +0000 2025"),
        *("2025-03-14T09:00+01:00[Europe/Berlin]", "Fri 2025-03-14 09:00:00 CET", "2025-03-13 24:00 -08"),
        *("2025-03-14 04:00 America/New_York", "2025-03-14T09:00[Europe/Berlin]"),
    ],
)
def test_spellings_of_an_instant(value):
    assert timestamps.stamp(timestamps.parse(value))[0] == at("2025-03-14T08:00")


@pytest.mark.parametrize(
    ("value", "reason"),
    [
        (None, "no time"),
        (0, "before 1980"),
        (-(10**17), "cannot be read"),
        ("1.74194E+09", "rounded"),
        ("01/02/2025 09:00", "day or the month"),
        *((text, "cannot be read") for text in ("2025-02-30 09:00", "2025-03-14 25:00", "14 March 9:00", True, [])),
        ("14/03/2025 0900", "cannot be read"),
    ],
)
def test_what_is_not_a_time(value, reason):
    with pytest.raises(Unusable) as caught:
        timestamps.parse(value)
    assert reason in caught.value.reason


@given(
    st.datetimes(datetime.fromisoformat("1981-01-01"), datetime.fromisoformat("2079-01-01")),
    st.sampled_from(["%d/%m/%Y", "%d.%m.%y", "%Y-%m-%d", "%d-%m-%Y", "%a %d %b %Y", "%B %d, %Y", "%d-%b-%y"]),
    st.sampled_from([" %H:%M:%S", ", %I:%M:%S %p", "T%H:%M:%S", " %H.%M.%S"]),
)
def test_any_time_in_any_layout(moment, day, clock):
    assert timestamps.parse(moment.strftime(day + clock), lambda example: True) == moment.replace(microsecond=0)
