"""GPX 1.0 and 1.1, streamed: timed track points and waypoints. A route is a plan, not history."""

import re
from collections.abc import Iterator
from datetime import UTC
from xml.parsers import expat

from assistant.errors import AssistantError
from assistant.records import Fix, Record, ReportedStay
from assistant.sources import limits, timestamps, values
from assistant.sources.format import Format, Reading
from assistant.sources.values import Unusable

_POINTS = ("trkpt", "wpt", "rtept")
_FIELDS = ("time", "name", "accuracy", "hacc")  # the last two are extensions


class _Points:
    """Collects records as expat calls."""

    def __init__(self, reading: Reading) -> None:
        self.reading = reading
        self.found: list[Record] = []
        self.parser = expat.ParserCreate(intern=None)
        self.parser.buffer_text = True
        self.parser.StartElementHandler, self.parser.EndElementHandler = self._open, self._close
        self.parser.CharacterDataHandler, self.parser.StartDoctypeDeclHandler = self._text, self._doctype
        self._path: list[str] = []
        self._point: dict[str, str] | None = None
        self._waypoints_are_visits = False

    def _doctype(self, name: str, system: str | None, public: str | None, has_subset: int) -> None:
        if has_subset:
            raise AssistantError(f"{self.reading.file.name} defines XML entities, which GPX never needs.")

    def _open(self, tag: str, attributes: dict[str, str]) -> None:
        self._path.append(tag := tag.rpartition(":")[2].lower())
        limits.check_nesting(self.reading.file.name, len(self._path))
        if tag in _POINTS:
            self._point = attributes
        elif tag == "gpx":
            self._waypoints_are_visits = bool(re.match(r"Arc\b", attributes.get("creator", "")))

    def _text(self, text: str) -> None:
        field = self._path[-1]
        if self._point is not None and field in _FIELDS and (self._path[-2] in _POINTS or field in _FIELDS[2:]):
            self._point[field] = (self._point.get(field, "") + text).lstrip()[: 2 * limits.NAME_CHARACTERS]

    def _close(self, _: str) -> None:
        tag = self._path.pop()
        if tag in _POINTS and self._point is not None:
            try:
                self.found.append(self._record(tag, self._point))
            except Unusable as problem:
                self.found.append(problem.skipped(f"line {self.parser.CurrentLineNumber}"))
            self._point = None

    def _record(self, tag: str, point: dict[str, str]) -> Record:
        if tag == "rtept":
            raise Unusable("a point of a planned route")
        lat, lon = where = values.located(values.point(point.get("lat"), point.get("lon")))
        moment = timestamps.parse(point.get("time", "").strip())
        if moment.tzinfo is None:
            self.reading.note("Times with no zone were read as UTC, as GPX prescribes. --tz sets another zone.")
            moment = moment.replace(tzinfo=self.reading.options.zone or UTC)
        time, offset = self.reading.times.stamp(moment, where)
        if tag == "wpt" and self._waypoints_are_visits:
            return ReportedStay(time, None, offset, values.name(point.get("name")), lat=lat, lon=lon)
        return Fix(time, offset, lat, lon, values.accuracy(values.first_of(point, "accuracy", "hacc")))


def _read(reading: Reading) -> Iterator[Record]:
    name = reading.file.name
    points, item = _Points(reading), limits.OpenItem(name)
    try:
        for number, chunk in enumerate(reading.file.chunks()):
            points.parser.Parse(chunk if number else chunk.lstrip())
            item.add(chunk, finished=bool(points.found))
            yield from points.found
            points.found.clear()
        points.parser.Parse(b"", True)
    except (expat.ExpatError, LookupError, ValueError) as error:  # the last two: an encoding that expat lacks
        raise AssistantError(f"{name} is not valid XML, or is cut short ({error}). Export it again.") from None
    yield from points.found


def _recognises(head: str) -> bool:
    return head.lstrip().startswith("<") and bool(re.search(r"<(\w+:)?gpx[\s>]", head))


GPX = Format("GPX", _recognises, _read, "GPX is history only when its points have times. Export a recorded track.")
