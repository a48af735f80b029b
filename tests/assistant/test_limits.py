import csv
import re
from pathlib import Path

from assistant import web
from assistant.calendars import limits as calendars
from assistant.campus.wifi_logs import events
from assistant.maps import download, geocoder
from assistant.servers import connection
from assistant.service.live import endpoint
from assistant.sources import limits as files
from assistant.sources import roster

PAGE = Path(__file__).parents[2] / "docs" / "limits.md"
IN_CODE = {
    "expansion of an archive": files.EXPANSION,
    "what any archive may unpack to, however small": files.FREE_EXPANSION_BYTES,
    "archives inside each other": files.ARCHIVE_DEPTH,
    "a zip inside a zip": files.INNER_ZIP_BYTES,
    "an .xlsx workbook, unpacked": files.WORKBOOK_BYTES,
    "the text in a workbook": files.WORKBOOK_TEXT,
    "rows of a sheet": files.SHEET_ROWS,
    "nesting of JSON or XML": files.NESTING,
    "one JSON or XML record": files.ITEM_BYTES,
    "values in one record": files.ITEM_VALUES,
    "a line of CSV, JSON Lines or a log": files.LINE_CHARACTERS,
    "a CSV cell": csv.field_size_limit(),
    "rows of a roster": roster.MOST_ROWS,
    "a name": files.NAME_CHARACTERS,
    "logins, access points or roles in one import": events.MOST_NAMES,
    "a file, folder, unpacked zip or download": calendars.MAX_BYTES,
    "events": calendars.MAX_EVENTS,
    "occurrences of all events": calendars.MAX_OCCURRENCES,
    "zones that a file defines": calendars.MAX_ZONES,
    "occurrences of one rule": calendars.MAX_OCCURRENCES_OF_RULE,
    "times of day in one rule": calendars.MAX_TIMES_A_DAY,
    "`BYSETPOS` positions in one rule": calendars.MAX_POSITIONS,
    "dates that one event adds or leaves out": calendars.MAX_DATES,
    "lines of one event": calendars.MAX_LINES,
    "`THISANDFUTURE` changes to one series": calendars.MAX_ONWARD_CHANGES,
    "the definition of a zone": calendars.MAX_ZONE_TEXT,
    "clock changes that a zone's rules make": calendars.MAX_ZONE_CHANGES,
    "a title or a location": calendars.MAX_TEXT,
    "a location with its links": calendars.MAX_LOCATION,
    "tags and attributes in one CalDAV answer": calendars.MAX_TAGS,
    "a downloaded extract": download.MOST_BYTES,
    "a geocoder's answer": geocoder.MOST_BYTES,
    "a server's silence": web.SILENCE_S,
    "a whole download": web.DEADLINE_S,
    "redirects": web.MOST_REDIRECTS,
    "values in one answer": connection.MOST_VALUES,
    "a body, packed or unpacked": endpoint.LARGEST_BODY_BYTES,
    "values in a body": endpoint.MOST_VALUES,
    "the time for a body to arrive": endpoint.BODY_TIMEOUT_S,
    "requests in a minute": endpoint.MOST_IN_A_MINUTE,
    "requests at once": endpoint.MOST_AT_ONCE,
    "open connections": endpoint.MOST_CONNECTIONS,
}


def test_the_page_gives_the_limits_that_the_code_has():
    tables = PAGE.read_text(encoding="utf-8")
    rows = re.findall(r"^\| (.+?) \| ([\d,]+) ?(\w*) \|", tables, re.MULTILINE)
    shifts = {"MiB": 20, "GiB": 30}
    assert {name: int(value.replace(",", "")) << shifts.get(unit, 0) for name, value, unit in rows} == IN_CODE


def test_no_limit_is_left_off_the_page():
    named = set(re.findall(r"\b(?:files|calendars)\.[A-Z_]+", Path(__file__).read_text(encoding="utf-8")))
    for prefix, module in (("files", files), ("calendars", calendars)):
        limits = {f"{prefix}.{name}" for name, value in vars(module).items() if name.isupper() and type(value) is int}
        assert limits - named <= {"files.MEGABYTE"}
