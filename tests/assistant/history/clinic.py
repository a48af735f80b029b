"""A visit that someone would want forgotten."""

import struct

from tests.assistant.history.town import HOME, dwell, stay, working_day

CLINIC = (52.5432198, 13.3765432)
RADIO = "aa:bb:cc:dd:ee:10"


def traces(home):
    """Which of the clinic's particulars are anywhere in the bytes of the data folder."""
    stored = b"".join(path.read_bytes() for path in home.rglob("*") if path.is_file()).lower()
    marks = [b"clinic", b"ward 9", b"biopsy", b"52.5432", b"cc:dd:ee", struct.pack(">d", CLINIC[0]).lower()]
    return [mark for mark in marks if mark in stored]


def week_with_a_clinic():
    visit = stay("Clinic", 10, 11, 2, room="Ward 9", note="biopsy", lat=CLINIC[0], lon=CLINIC[1])
    fixes = dwell(HOME, 0, 9, 2) + dwell(CLINIC, 9.5, 11.5, 2, 20, access_point=RADIO) + dwell(HOME, 12, 23, 2)
    return [*working_day(0), *working_day(1), visit, *fixes, *working_day(3)]
