"""A CSV of fixes, stays or check-ins."""

import re
from collections.abc import Collection, Iterator, Mapping
from dataclasses import replace
from datetime import UTC, datetime, timedelta
from functools import cached_property, lru_cache
from itertools import islice, starmap
from operator import itemgetter
from typing import Any

from assistant.errors import AssistantError
from assistant.records import Record, ReportedStay, as_fix
from assistant.sources import timestamps, values
from assistant.sources.columns import PLACE_COLUMNS, Coordinates, accuracy_in, present, text_in
from assistant.sources.date_order import DateOrder
from assistant.sources.format import Format, Reading
from assistant.sources.spreadsheet import unguarded
from assistant.sources.table import Header, Table, find_header, plain
from assistant.sources.values import Point, Unusable

COLUMNS = {
    "user": "user userid username person personid uid participant participantid subjectid "
    "individuallocalidentifier who benutzer nutzer utilisateur usuario",
    "start_date": "startdate datefrom fromdate arrivaldate visitdate begindate checkindate entrydate startdatum",
    "end_date": "enddate dateto todate departuredate leavedate checkoutdate exitdate enddatum",
    "start": "start starttime startedat starttimestamp startdatetime startutc starttimeutc startsat startat started "
    "begin begintime from arrival arrivaltime arrived arrivedat arrive entered entry entrytime timein checkin "
    "checkintime visittime beginn von ankunft debut inicio inizio",
    "end": "end endtime finishedat endedat endtimestamp enddatetime endutc endtimeutc endsat endat ended finish stop "
    "stoptime to until departure departuretime departed departedat depart left leftat leave leavingdatetime exit "
    "exittime timeout checkout checkouttime ende bis abfahrt fin fine",
    "local_time": "timeoffset",  # GPSLogger's second column of the time, which has the offset
    "time": "time timestamp datetime localtime trackedat recordedat fixtime devicetime timeutc utctime timestamputc "
    "utctimestamp datetimeutc utc isotime timestampms timems unixtime unixtimestamp epoch tst ts gpstime "
    "locationtimestamp dateandtime visitedat checkedinat createdat when zeit uhrzeit zeitstempel heure hora ora tijd",
    "date": "date utcdate localdate day datum fecha data",
    "duration": "duration durationmin durationmins durationminutes durations durationsec durationseconds durationh "
    "durationhours minutes hours dauer",
    "zone": "timezone tz",
    **PLACE_COLUMNS,
    "place_key": "placekey placeid venueid locationid buildingid",
    "accuracy": "accuracy acc horizontalaccuracy accuracym accuracymeters accuracymetres gpsaccuracy hacc "
    "locationaccuracy locationhorizontalaccuracy precision genauigkeit",
    "network": "network ssid wifi wifissid",
    "device": "device deviceid devicename devicetag trackerid tracker tid gerat",
    "note": "note notes comment annotation",
    "valid": "valid isvalid gpsvalid",
}
_WHEN = {"start", "start_date", "time", "local_time", "date"}
_WHERE = {"building", "place_key", "point", "access_point", "name"}

_COORDINATES = re.compile(r"\(?-?\d{1,2}\.\d{3,}°?[,; ] ?-?\d{1,3}\.\d{3,}°?\)?")
_CLOCK = r"\d\d?(?:[:.]\d\d(?: ?[ap]m)?| ?[ap]m)"
_PERIOD = re.compile(rf"({_CLOCK}) ?(?:[-–—]|to|bis) ?({_CLOCK})", re.IGNORECASE)  # 9:00-10:00 is not an offset
# A spreadsheet may show a date with a midnight after it, and a time of day with its own day zero before it.
_NO_TIME = re.compile(r"[ T](0?0:00(:00(\.0+)?)?Z?|12:00(:00)?\sAM)$")
_NO_DAY = re.compile(r"^(1899-12-3[01]|30[./]12[./]1899|12/30/1899)[ T]")
_NAMES = ("building", "place_key", "access_point", "room", "network", "device")
_DURATION_UNITS = {"h": 3600, "m": 60, "s": 1}


def has_time(roles: Collection[str]) -> bool:
    return not _WHEN.isdisjoint(roles)


def has_place(roles: Collection[str]) -> bool:
    return not _WHERE.isdisjoint(roles) or ("lat" in roles and "lon" in roles)


def _header(head: str) -> Header | None:
    header = find_header(head, COLUMNS, lambda roles: has_time(roles) and has_place(roles))
    if header is None:
        return None
    columns = dict(header.columns)
    if "lat" not in columns or "lon" not in columns:
        columns = {role: index for role, index in columns.items() if role not in ("lat", "lon")}
    # In a log of coordinates, "name" numbers the points or names the track.
    is_log = {"lat", "point"} & set(columns) and not {"end", "end_date", "duration"} & set(columns)
    if (name := columns.pop("name", None)) is not None and not is_log:
        columns.setdefault("building", name)
    return replace(header, columns=columns)


def _read(reading: Reading) -> Iterator[Record]:
    header = _header(reading.file.head)
    assert header is not None
    table, rows = Table(reading.file, header), _RowReader(reading, header)
    if (unused := header.unused()) and "accuracy" not in header.columns:
        reading.note(f"Columns that were not used: {', '.join(map(repr, unused[:20]))}.")
    if "user" in header.columns:
        ahead = islice(Table(reading.file.unwatched(), header).rows(), 1000)
        rows.has_people = any(header.cells(row)["user"] for _, row in ahead)
    return starmap(rows.record, table.rows())


class _RowReader:
    def __init__(self, reading: Reading, header: Header) -> None:
        self.reading, self.header = reading, header
        roles = header.columns
        self.coordinates = Coordinates(header)
        self.utc_roles = {role for role in roles if re.search("utc|gmt", header.names[roles[role]], re.IGNORECASE)}
        self.has_people = False
        self.name_roles = [role for role in ("valid", *_NAMES, "user") if role in roles]
        self.name_cells = itemgetter(*self.name_roles) if self.name_roles else lambda cells: ()
        self.names = lru_cache(maxsize=1024)(self._names)  # they repeat from row to row
        self.start_roles = [role for role in ("start", "local_time", "time") if role in roles]
        self.is_day_first = DateOrder(reading, header).is_day_first
        self.address = next((index for index, name in enumerate(header.names) if plain(name) == "address"), None)

    def record(self, line: int, row: list[str]) -> Record:
        try:
            if len(row) > len(self.header.names):
                row = self._with_whole_address(row)
                self.header.check_width(row)
            return self._record(self.header.cells(row))
        except Unusable as problem:
            return problem.skipped(f"line {line}")

    def _with_whole_address(self, row: list[str]) -> list[str]:
        """Traccar does not quote its address. Coordinates that come whole before it show that the commas are its."""
        at, columns = self.address, self.header.columns
        if at is None or not all(columns.get(role, at) < at and "." in row[columns[role]] for role in ("lat", "lon")):
            return row
        end = at + len(row) - len(self.header.names) + 1
        return [*row[:at], ", ".join(filter(None, row[at:end])), *row[end:]]

    def _names(self, texts: Any) -> tuple[Any, ...]:
        cells = dict(zip(self.name_roles, [texts] if isinstance(texts, str) else texts, strict=True))
        values.check_valid(cells.get("valid"))
        building, key, access_point, room, network, device = (text_in(cells, role) for role in _NAMES)
        user = values.name(unguarded(cells.get("user", "")))
        return building, key, access_point and values.access_point(access_point), room, network, device or "", user

    def _record(self, cells: dict[str, str]) -> Record:
        building, key, access_point, room, network, device, user = self.names(self.name_cells(cells))
        if building and _COORDINATES.fullmatch(building) and not {"lat", "point"} & cells.keys():
            cells, building = cells | {"point": building}, None  # a column called location can hold either
        try:
            lat, lon = where = self.coordinates.of(cells)
        except Unusable:
            if not building:
                raise
            self.reading.note("Some named places had coordinates that cannot be read, and were taken without them.")
            lat, lon = where = values.NOWHERE
        start, offset, end = self._times(cells, where)
        if lat is None and not (building or key or access_point):
            raise Unusable("no place or coordinates")
        if user is None and self.has_people:
            raise Unusable("no user, where other rows have one")
        self.has_people = user is not None
        if end is None and not (building or key):
            return as_fix(
                (start, offset, lat, lon, accuracy_in(cells), access_point, network, None, room, device, user)
            )
        label, note = text_in(cells, "label"), values.visible(unguarded(present(cells, "note"))) or None
        return ReportedStay(
            start, end, offset, building, room, label, lat, lon, key, access_point, network, note, device, user
        )

    def _times(self, cells: Mapping[str, str], where: Point) -> tuple[int, int | None, int | None]:
        for role in self.start_roles:
            if cells[role]:
                break
        else:
            role = "time"
        day = cells.get("start_date") or cells.get("date", "")
        if day and (period := _PERIOD.fullmatch(cells.get(role, ""))):
            cells = {**cells, role: period[1], "end": cells.get("end") or period[2]}
        began = _joined(day, present(cells, role)) if day else present(cells, role)
        ended = _ended(day, cells) if "end" in cells or "end_date" in cells else ""
        first = self._moment(began, role, cells)
        if not (ended or first.hour or first.minute or timestamps.has_clock(began)):
            raise Unusable("a date with no time of day", began)
        start, offset = self.reading.times.stamp(first, where)
        if not ended:
            length = self._duration(present(cells, "duration")) if "duration" in cells else None
            return start, offset, start + length if length else None
        last = self._moment(ended if timestamps.has_date(ended) else f"{first.date()} {ended}", "end", cells)
        last = last if last.tzinfo else last.replace(tzinfo=first.tzinfo)
        end = self.reading.times.stamp(last, where)[0]
        if end < start and not present(cells, "end_date") and not timestamps.has_date(_NO_DAY.sub("", cells["end"])):
            self.reading.note("An end time earlier than its start, with no date of its own, was read as the next day.")
            end = self.reading.times.stamp(last + timedelta(days=1), where)[0]
        return start, offset, values.end_of(start, end)

    def _moment(self, text: str, role: str, cells: Mapping[str, str]) -> datetime:
        if text and not timestamps.has_date(text):
            raise Unusable("a time of day with no date", text)
        moment = timestamps.parse(text, self.is_day_first)
        if moment.tzinfo is None and (role in self.utc_roles or "date" in self.utc_roles):
            moment = moment.replace(tzinfo=UTC)
        if "zone" in cells and (name := present(cells, "zone")):
            zone = timestamps.zone_named(name)
            return moment.astimezone(zone) if moment.tzinfo else moment.replace(tzinfo=zone)
        return moment

    def _duration(self, cell: str) -> int | None:
        if not cell:
            return None
        if clock := re.fullmatch(r"(\d{1,4}):([0-5]\d)(?::([0-5]\d))?", cell):
            return int(clock[1]) * 3600 + int(clock[2]) * 60 + int(clock[3] or 0)
        unit, length = self._duration_unit_s, values.number(cell)
        if length is None or not 0 <= length * unit < timestamps.EARLIEST:
            raise Unusable("a duration that cannot be read", cell)
        return round(length * unit)

    @cached_property
    def _duration_unit_s(self) -> int:
        column = self.header.names[self.header.columns["duration"]]
        if unit := re.search(r"(?<![a-z])(h|hours?|min|mins|minutes?|s|secs?|seconds?)\W*$", column.casefold()):
            return _DURATION_UNITS[unit[1][0]]
        raise AssistantError(
            f"{self.reading.file.name}: the column {column!r} has no unit. "
            "Call it duration_min, duration_s or duration_h."
        )


def _ended(start_day: str, cells: Mapping[str, str]) -> str:
    day, clock = present(cells, "end_date"), present(cells, "end")
    return (clock and _joined(day or start_day, clock)) or day


def _joined(day: str, clock: str) -> str:
    clock = _NO_DAY.sub("", clock)
    if not day:
        return clock
    if re.fullmatch(r"0[.,]\d+", clock) and day.isdigit() and len(day) == 5:
        return f"{day}{clock[1:]}"  # a spreadsheet's day number, and the fraction of a day
    if timestamps.has_date(clock):
        return clock
    if day.isdigit():
        day = timestamps.parse(day).date().isoformat()
    return f"{_NO_TIME.sub('', day)} {clock}".strip()


CSV = Format("CSV", _header, _read)
