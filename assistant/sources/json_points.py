"""JSON objects that each hold a time and coordinates, as in Dawarich's account export and Polarsteps."""

from collections.abc import Iterator

from assistant.records import Fix, Record
from assistant.sources import json_stream, values
from assistant.sources.format import Format, Reading
from assistant.sources.json_stream import has_key
from assistant.sources.local_time import LocalTimes
from assistant.sources.values import Point, first_of, listed, located

TIME_KEYS = ("timestamp", "time", "tst", "time_long", "tracked_at", "recorded_at", "fixTime", "datetime")
_LAT_KEYS, _LON_KEYS = ("lat", "latitude"), ("lon", "lng", "longitude")


def fix_of(properties: dict, where: Point, times: LocalTimes) -> Fix:
    """Loggers agree fairly well on what to call a point's properties."""
    time, offset = times.read(first_of(properties, *TIME_KEYS), located(where))
    regions = listed(properties.get("in_regions"))
    return Fix(
        time,
        offset,
        *where,
        values.accuracy(first_of(properties, "accuracy", "horizontal_accuracy", "acc")),
        values.bssid(properties.get("bssid")),
        values.network(first_of(properties, "ssid", "wifi")),
        values.name(regions[0]) if len(regions) == 1 else None,
        device=values.name(first_of(properties, "device_id", "deviceId", "tracker_id", "device")) or "",
    )


def _read(reading: Reading) -> Iterator[Record]:
    def fixes(item: dict) -> list[Fix]:
        where = values.point(first_of(item, *_LAT_KEYS), first_of(item, *_LON_KEYS))
        if where == values.NOWHERE:
            where = values.point_in(item.get("lonlat"), lon_first=True)
        return [fix_of(item, where, reading.times)]

    return values.converted(json_stream.objects(reading.file, "locations", "points"), fixes, "point")


def _recognises(head: str) -> bool:
    # A photo's description has a time and coordinates too, but is neither a list nor a line.
    first_line = head.strip().partition("\n")[0].strip()
    is_many = json_stream.is_array(head) or has_key(head, "locations", "points") or first_line.endswith("}")
    return is_many and has_key(head, *TIME_KEYS) and has_key(head, *_LAT_KEYS, "lonlat")


JSON_POINTS = Format("JSON points", _recognises, _read)
