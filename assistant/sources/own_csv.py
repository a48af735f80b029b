"""The CSV that `export --records` writes: every field of every record, read back whole."""

from collections.abc import Collection, Iterator, Mapping
from datetime import UTC, datetime
from typing import Any

from assistant.records import Fix, Record, ReportedStay
from assistant.sources import timestamps, values
from assistant.sources.format import Format, Reading
from assistant.sources.spreadsheet import Cell, unguarded
from assistant.sources.table import Header, Table, find_header, plain
from assistant.times import instant

_TEXT = ("building", "room", "type", "place_key", "access_point", "network", "note", "device", "user")
COLUMNS = ("record", "start", "end", *_TEXT[:3], "lat", "lon", "accuracy", *_TEXT[3:])
_FIELDS = {"type": "label", "accuracy": "accuracy_m"}


def row_of(record: Fix | ReportedStay) -> list[Cell]:
    if isinstance(record, Fix):
        when = ["fix", _written(record.time, record.offset), None]
    elif record.end is None:
        when = ["check-in", _written(record.start, record.offset), None]
    else:
        when = ["stay", _written(record.start, record.offset), _written(record.end, record.offset)]
    return [*when, *(getattr(record, _FIELDS.get(column, column), None) for column in COLUMNS[3:])]


def _written(time: int, offset: int | None) -> str:
    if offset is None:
        return datetime.fromtimestamp(time, UTC).strftime("%Y-%m-%dT%H:%M:%SZ")
    return instant(time, offset).isoformat()


def _header(head: str) -> Header | None:
    def enough(roles: Collection[str]) -> bool:
        return {"record", "start", "end", "place_key"} <= set(roles)

    return find_header(head, {column: plain(column) for column in COLUMNS}, enough)


def _read(reading: Reading) -> Iterator[Record]:
    header = _header(reading.file.head)
    assert header is not None
    for line, row in Table(reading.file, header).rows():
        try:
            yield _record(header.cells(row), reading)
        except values.Unusable as problem:
            yield problem.skipped(f"line {line}")


def _record(cells: Mapping[str, str], reading: Reading) -> Record:
    lat, lon = where = values.point(cells.get("lat"), cells.get("lon"))
    text: dict[str, Any] = {_FIELDS.get(column, column): unguarded(cells.get(column, "")) or None for column in _TEXT}
    for field, value in text.items():
        if value and field != "note":
            values.check_length(value)
    text["device"] = text["device"] or ""
    if lat is None and not (text["building"] or text["place_key"] or text["access_point"]):
        raise values.Unusable("no place or coordinates")
    began = timestamps.parse(cells["start"])
    start, offset = timestamps.stamp(began) if began.tzinfo else reading.times.stamp(began, where)
    if cells["record"].casefold() == "fix":
        known = {field: value for field, value in text.items() if field in Fix._fields}
        return Fix(start, offset, lat, lon, values.accuracy(cells.get("accuracy")), **known)
    end = values.end_of(start, reading.times.read(cells["end"], where)[0]) if cells["end"] else None
    return ReportedStay(start, end, offset, lat=lat, lon=lon, **text)


OWN_CSV = Format("wherenext export", _header, _read)
