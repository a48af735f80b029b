"""The CSV that `export --records` writes: every field of every record, read back whole."""

from collections.abc import Collection, Iterator, Mapping
from datetime import UTC, datetime
from typing import Any

from assistant.records import Fix, Record, ReportedStay
from assistant.sources import timestamps, values
from assistant.sources.columns import accuracy_in
from assistant.sources.format import Format, Reading
from assistant.sources.spreadsheet import Cell, unguarded
from assistant.sources.table import Header, Table, find_header, plain
from assistant.times import instant

_TEXT = ("building", "room", "type", "place_key", "access_point", "network", "note", "device", "user")
COLUMNS = ("record", "start", "end", *_TEXT[:3], "lat", "lon", "accuracy", *_TEXT[3:])
_FIELDS = {"type": "label"}


def row_of(record: Fix | ReportedStay) -> list[Cell]:
    """In the order of COLUMNS."""
    r, start = record, _written(record[0], record.offset)
    if isinstance(r, Fix):
        head: list[Cell] = ["fix", start, None, r.building, r.room, None, r.lat, r.lon, r.accuracy_m, None]
        return [*head, r.access_point, r.network, None, r.device, r.user]
    kind, end = ("check-in", None) if r.end is None else ("stay", _written(r.end, r.offset))
    head = [kind, start, end, r.building, r.room, r.label, r.lat, r.lon, None, r.place_key]
    return [*head, r.access_point, r.network, r.note, r.device, r.user]


def _written(time: int, offset: int | None) -> str:
    if offset is None:
        return datetime.fromtimestamp(time, UTC).isoformat().replace("+00:00", "Z")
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
    text: dict[str, Any] = {
        _FIELDS.get(column, column): values.visible(unguarded(cells.get(column, ""))) or None for column in _TEXT
    }
    for field, value in text.items():
        if value and field != "note":
            values.check_length(value)
    text["device"] = text["device"] or ""
    is_fix = cells["record"].casefold() == "fix"
    if lat is None and not (text["building"] or text["access_point"] or (text["place_key"] and not is_fix)):
        raise values.Unusable("no place or coordinates")
    began = timestamps.parse(cells["start"])
    start, offset = timestamps.stamp(began) if began.tzinfo else reading.times.stamp(began, where)
    if is_fix:
        known = {field: value for field, value in text.items() if field in Fix._fields}
        return Fix(start, offset, lat, lon, accuracy_in(cells), **known)
    end = values.end_of(start, reading.times.read(cells["end"], where)[0]) if cells["end"] else None
    return ReportedStay(start, end, offset, lat=lat, lon=lon, **text)


OWN_CSV = Format("wherenext export", _header, _read)
