"""Google Timeline as a phone exports it: Timeline.json on Android, location-history.json on iOS."""

from bisect import bisect_right
from collections.abc import Iterator
from functools import partial
from itertools import accumulate
from typing import Any

from assistant.geometry import metres
from assistant.records import Fix, Record, ReportedStay, Skipped, as_fix
from assistant.sources import json_stream, values
from assistant.sources.format import Format, Reading
from assistant.sources.json_stream import has_key, is_array
from assistant.sources.values import Unusable, first_of, listed, located, part

PHONE_EXPORT = (
    "Google now keeps your Timeline on your phone, so export it there. Android: Settings > Location > Location "
    "services > Timeline > Export Timeline data. iPhone: Google Maps > your picture > Settings > Location & "
    "privacy > Export Timeline data."
)
_ROUND_TRIP_M = 250
_ANDROID_PATHS = ("semanticSegments.item", "rawSignals.item", "userLocationProfile.frequentPlaces.item")
_SAME_ROOM_DBM = -65  # a weaker access point may be in another building
_SCAN_WITHIN_S = 60


class _Timeline:
    """Fixes stream. Visits, a few each day, wait for the end: the labels come last, and their order is loose."""

    def __init__(self, reading: Reading) -> None:
        self._reading, self._times = reading, reading.times
        self._visits: list[ReportedStay] = []
        self._nested: list[ReportedStay] = []
        self._labels: dict[str | None, str | None] = {}
        self._position: Fix | None = None
        self._scan: tuple[int, str] | None = None

    def records(self) -> Iterator[Record]:
        file = self._reading.file
        paths = ("item",) if is_array(file.head) else _ANDROID_PATHS
        yield from values.converted(json_stream.items(file, *paths), self._take, "item")
        yield from self._release_position()
        yield from self._stays()

    def _take(self, item: dict) -> Iterator[Record]:
        if "visit" in item:
            self._take_visit(item)
        elif "activity" in item:
            yield from self._trip_ends(item)
        elif "timelinePath" in item:
            yield from values.converted(listed(item["timelinePath"]), partial(self._step, item), "point")
        elif "position" in item:
            yield from self._take_position(part(item, "position"))
        elif "wifiScan" in item:
            self._take_scan(part(item, "wifiScan"))
        elif "placeId" in item:
            self._labels[values.name(item["placeId"])] = label_of(item.get("label"))

    def _edge(self, segment: dict, edge: str, where: values.Point) -> tuple[int, int | None]:
        time, offset = self._times.read(segment.get(f"{edge}Time"), where)
        # The offset in the text can be the phone's on the day of the export. This one is the place's.
        minutes = values.number(segment.get(f"{edge}TimeTimezoneUtcOffsetMinutes"))
        return time, int(minutes) * 60 if minutes is not None and abs(minutes) <= 14 * 60 else offset

    def _take_visit(self, segment: dict) -> None:
        place = part(segment, "visit", "topCandidate")
        lat, lon = where = _point(place.get("placeLocation"))
        key = values.name(first_of(place, "placeId", "placeID"))
        if lat is None and key is None:
            raise Unusable("no place or coordinates")
        (start, offset), (end, _) = self._edge(segment, "start", where), self._edge(segment, "end", where)
        label = label_of(place.get("semanticType"))
        stay = ReportedStay(start, values.end_of(start, end), offset, label=label, lat=lat, lon=lon, place_key=key)
        (self._nested if values.number(part(segment, "visit").get("hierarchyLevel")) else self._visits).append(stay)

    def _trip_ends(self, segment: dict) -> Iterator[Fix]:
        trip = part(segment, "activity")
        start, end = _point(trip.get("start")), _point(trip.get("end"))
        if not is_round_trip(start, end, trip.get("distanceMeters")):
            for edge, where in (("start", start), ("end", end)):
                yield Fix(*self._edge(segment, edge, where), *located(where))

    def _step(self, segment: dict, step: dict) -> list[Fix]:
        lat, lon = where = located(_point(step.get("point")))
        if "time" in step:
            time = self._times.read(step["time"], where)[0]
        else:
            minutes = values.number(step.get("durationMinutesOffsetFromStartTime"))
            if minutes is None or not 0 <= minutes <= 7 * 24 * 60:
                raise Unusable("no time")
            time = self._times.read(segment.get("startTime"), where)[0] + round(minutes * 60)
        # A path's offset is not the local one, so it is left to the coordinates.
        return [as_fix((time, None, lat, lon, None, None, None, None, None, "", None))]

    def _take_position(self, position: dict) -> Iterator[Fix]:
        where = located(_point(first_of(position, "LatLng", "latLng")))
        time, _ = self._times.read(position.get("timestamp"), where)
        yield from self._release_position()
        self._position = Fix(time, None, *where, values.accuracy(position.get("accuracyMeters")))
        self._pair()

    def _take_scan(self, scan: dict) -> None:
        seen = [
            (values.number(part(ap).get("rawRssi")), part(ap).get("mac")) for ap in listed(scan.get("devicesRecords"))
        ]
        near = [(dbm, bssid) for dbm, mac in seen if dbm and dbm >= _SAME_ROOM_DBM and (bssid := bssid_of(mac))]
        if near:
            self._scan = self._times.read(scan.get("deliveryTime"))[0], max(near)[1]
            self._pair()

    def _pair(self) -> None:
        """Gives a position the strongest access point of the scan made just before or after it."""
        if self._position and self._scan and abs(self._position.time - self._scan[0]) <= _SCAN_WITHIN_S:
            self._position = self._position._replace(access_point=self._scan[1])

    def _release_position(self) -> Iterator[Fix]:
        if self._position:
            yield self._position

    def _stays(self) -> Iterator[Record]:
        self._visits.sort(key=lambda visit: visit.start)
        starts = [visit.start for visit in self._visits]
        reach = list(accumulate((visit.end or visit.start for visit in self._visits), max))
        for visit in self._nested:
            before = bisect_right(starts, (visit.end or visit.start + 1) - 1)
            if before and reach[before - 1] > visit.start:
                yield Skipped("a visit inside another, whose time is counted already", f"place {visit.place_key}")
            else:
                self._visits.append(visit)
        for visit in self._visits:
            yield visit._replace(label=visit.label or self._labels.get(visit.place_key))


def label_of(semantic_type: Any) -> str | None:
    """Of INFERRED_HOME, TYPE_WORK, Searched Address and the rest, only home and work tell a kind of place."""
    return next((label for label in ("home", "work") if label in str(semantic_type).casefold()), None)


def bssid_of(mac: Any) -> str | None:
    """Google writes the address as one decimal number."""
    address = values.number(mac)
    return values.bssid(f"{int(address):012x}") if address else None


def is_round_trip(start: values.Point, end: values.Point, length_m: Any) -> bool:
    """The two ends of a walk around the block, taken alone, would look like a stay."""
    known = [degrees for degrees in (*start, *end) if degrees is not None]
    is_long = (values.number(length_m) or 0) > 2 * _ROUND_TRIP_M
    return is_long and len(known) == 4 and metres(*known) < _ROUND_TRIP_M


def _point(value: Any) -> values.Point:
    """Android wraps the text in an object; iOS does not."""
    return values.point_in(value.get("latLng") if isinstance(value, dict) else value)


def _read(reading: Reading) -> Iterator[Record]:
    return _Timeline(reading).records()


def _is_android(head: str) -> bool:
    return has_key(head, "semanticSegments", "rawSignals", "userLocationProfile")


def _is_ios(head: str) -> bool:
    segment = has_key(head, "visit", "activity", "timelinePath", "timelineMemory")
    return "".join(head[:100].split()) == "[]" or (is_array(head) and segment and has_key(head, "startTime"))


_ADVICE = f"Timeline may be switched off, or may be on another phone. {PHONE_EXPORT}"
ANDROID = Format("Google Timeline (Android)", _is_android, _read, _ADVICE)
IOS = Format("Google Timeline (iOS)", _is_ios, _read, _ADVICE)
