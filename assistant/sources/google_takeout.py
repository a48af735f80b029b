"""An old Google Takeout: every raw fix in Records.json, and named visits and trips in Semantic Location History."""

from collections.abc import Iterator

from assistant.records import Fix, Record, ReportedStay, as_fix
from assistant.sources import json_stream, values
from assistant.sources.format import Format, Reading
from assistant.sources.google_timeline import PHONE_EXPORT, bssid_of, is_round_trip, label_of
from assistant.sources.json_stream import has_key
from assistant.sources.values import NOWHERE, Point, Unusable, first_of, listed, located, part

_KEYS = ("latitudeE7", "longitudeE7", "timestamp", "timestampMs", "accuracy", "deviceTag", "activeWifiScan")


def _read_records(reading: Reading) -> Iterator[Record]:
    read_time = reading.times.read

    def fixes(item: dict) -> list[Fix]:
        lat, lon = where = located(values.point(item.get("latitudeE7"), item.get("longitudeE7"), e7=True))
        time, offset = read_time(item.get("timestamp") or first_of(item, "timestamp", "timestampMs"), where)
        accuracy, device = values.accuracy(item.get("accuracy")), values.name(item.get("deviceTag")) or ""
        access_point = _connected(item) if "activeWifiScan" in item else None
        return [as_fix((time, offset, lat, lon, accuracy, access_point, None, None, None, device, None))]

    return values.converted(json_stream.items(reading.file, "locations.item", keys=_KEYS), fixes, "location")


def _connected(item: dict) -> str | None:
    seen = map(part, listed(part(item, "activeWifiScan").get("accessPoints")))
    return next((bssid_of(point.get("mac")) for point in seen if point.get("isConnected") is True), None)


def _is_records(head: str) -> bool:
    is_empty = "".join(head[:100].split()) == '{"locations":[]}'
    return is_empty or (has_key(head, "locations") and has_key(head, "latitudeE7"))


def _read_semantic(reading: Reading) -> Iterator[Record]:
    def records(item: dict) -> Iterator[Record]:
        if "placeVisit" in item:
            yield _visit(part(item, "placeVisit"), reading)
        else:
            yield from _trip(part(item, "activitySegment"), reading)

    return values.converted(json_stream.items(reading.file, "timelineObjects.item"), records, "item")


def _visit(visit: dict, reading: Reading) -> ReportedStay:
    """Its `childVisits` lie inside it, and are not counted again."""
    place = part(visit, "location")
    centre = {"latE7": visit.get("centerLatE7"), "lngE7": visit.get("centerLngE7")}
    candidates = (_point(part(other)) for other in (place, centre, *listed(visit.get("otherCandidateLocations"))))
    lat, lon = where = next((point for point in candidates if point != NOWHERE), NOWHERE)
    name, key = values.name(place.get("name")), values.name(place.get("placeId"))
    if lat is None and not (name or key):
        raise Unusable("no place or coordinates")
    start, offset = reading.times.read(_time(visit, "start"), where)
    end = values.end_of(start, reading.times.read(ended, where)[0]) if (ended := _time(visit, "end")) else None
    label = label_of(place.get("semanticType"))
    return ReportedStay(start, end, offset, name, label=label, lat=lat, lon=lon, place_key=key)


def _trip(trip: dict, reading: Reading) -> Iterator[Record]:
    start, end = _point(part(trip, "startLocation")), _point(part(trip, "endLocation"))
    if start == NOWHERE and (waypoints := listed(part(trip, "waypointPath").get("waypoints"))):
        start = _point(part(waypoints[0]))  # the only waypoint whose time is known

    def fixes(step: dict) -> list[Fix]:
        where = located(_point(step))
        when = reading.times.read(first_of(step, "timestamp", "timestampMs"), where)
        return [Fix(*when, *where, values.accuracy(step.get("accuracyMeters")))]

    path = listed(part(trip, "simplifiedRawPath").get("points"))
    if not path and start == end == NOWHERE:
        raise Unusable("no coordinates")
    yield from values.converted(path, fixes, "point")
    if not is_round_trip(start, end, trip.get("distance")):
        for edge, where in (("start", start), ("end", end)):
            if where != NOWHERE:
                yield Fix(*reading.times.read(_time(trip, edge), where), *where)


def _time(item: dict, edge: str) -> object:
    return first_of(part(item, "duration"), f"{edge}Timestamp", f"{edge}TimestampMs")


def _point(place: dict) -> Point:
    return values.point(first_of(place, "latitudeE7", "latE7"), first_of(place, "longitudeE7", "lngE7"), e7=True)


RECORDS = Format("Google Takeout (Records)", _is_records, _read_records, PHONE_EXPORT)
SEMANTIC = Format("Google Takeout (Semantic History)", lambda head: has_key(head, "timelineObjects"), _read_semantic)
