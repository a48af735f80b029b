"""Home Assistant's history.csv: the zones of a person or tracker, and the rooms of a presence sensor, in UTC."""

import re
from collections.abc import Callable, Iterator
from datetime import UTC
from itertools import groupby
from typing import NamedTuple

from assistant.errors import AssistantError
from assistant.records import Record, ReportedStay
from assistant.sources import timestamps, values
from assistant.sources.date_order import DateOrder
from assistant.sources.format import Format, Reading
from assistant.sources.table import Header, Table, find_header

_COLUMNS = {"entity": "entityid", "state": "state", "time": "lastchanged lastupdated"}
_ZONE_DOMAINS = ("person.", "device_tracker.")
_ROOM_SENSOR = re.compile(r"sensor\.\w*(area|room|room_presence)$")
_NO_DATA = {"", "unknown", "unavailable", "none"}
# Besides its own word: what Life360 and iCloud3 say between zones, and iCloud3's zones for wherever a phone rests.
_AWAY = re.compile(
    r"not[_ ]?(home|set)|(extended[_ ])?away|just[_ ]left|driving|moving|walking|running|cycling|in[_ ]transit"
    r"|stat(ionary)?[_ ]?zone?[_ ]?\d*|(\w+_)?stationary[_ ]?\d*"
)
_HOME = "Home"


class Change(NamedTuple):
    time: int
    offset: int | None
    entity: str
    state: str


def _header(head: str) -> Header | None:
    return find_header(head, _COLUMNS, lambda roles: len(roles) == len(_COLUMNS))


def _read(reading: Reading) -> Iterator[Record]:
    header = _header(reading.file.head)
    assert header is not None
    tracker, sensor = choose_entities(
        reading.file.name, _entities(reading, header), reading.options.entity, reading.note
    )
    order, changes, latest = DateOrder(reading, header), [], 0
    for line, row in Table(reading.file, header).rows():
        cells = header.cells(row)
        entity = cells["entity"].casefold()
        try:
            moment = timestamps.parse(cells["time"], order.is_day_first)
            time, offset = reading.times.stamp(moment if moment.tzinfo else moment.replace(tzinfo=UTC))
            latest = max(latest, time)
            if entity in (tracker, sensor):
                changes.append(Change(time, offset, entity, values.name(cells["state"]) or ""))
        except values.Unusable as problem:
            yield problem.skipped(f"line {line}")
    yield from stays_of(sorted(changes, key=lambda change: change.time), tracker, sensor, latest)


def _entities(reading: Reading, header: Header) -> list[str]:
    """Those that can tell a place: a sensor that counts or measures cannot."""
    entities = set()
    for _, row in Table(reading.file.unwatched(), header).rows():
        cells = header.cells(row)
        entity, state = cells["entity"].casefold(), cells["state"].casefold()
        is_name = state not in _NO_DATA and values.number(state) is None
        if entity.startswith(_ZONE_DOMAINS) or (entity.startswith("sensor.") and is_name):
            entities.add(entity)
    return sorted(entities)


def choose_entities(
    source: str, entities: list[str], wanted: str | None, note: Callable[[str], None]
) -> tuple[str | None, str | None]:
    """The entity that gives zones and the one that gives rooms."""
    trackers = [entity for entity in entities if entity.startswith(_ZONE_DOMAINS)]
    sensors = [entity for entity in entities if _ROOM_SENSOR.match(entity)]
    people = [entity for entity in trackers if entity.startswith("person.")]
    offer = f"Say which is you with --entity: {', '.join((trackers + sensors or entities)[:30])}."
    if not entities:
        raise AssistantError(f"{source} is a Home Assistant history with no person, tracker or room sensor.")
    if wanted:
        chosen = [_named(name.strip().casefold(), entities) for name in wanted.split(",")]
        if not all(chosen):
            raise AssistantError(f"{source} has no entity {wanted!r}. {offer}")
    else:
        chosen = people or trackers or sensors
    zones = [entity for entity in chosen if entity.startswith(_ZONE_DOMAINS)]
    rooms = [entity for entity in chosen if not entity.startswith(_ZONE_DOMAINS)]
    if len(zones) > 1 or len(rooms) > 1 or not chosen:
        why = "can give one person's zones and one sensor's rooms" if wanted else "has several people or devices"
        raise AssistantError(f"{source} {why}. {offer}")
    if zones and not rooms:
        owner = zones[0].partition(".")[2]
        rooms = [sensor for sensor in sensors if sensor.startswith((f"sensor.{owner}_", f"sensor.{owner}s_"))]
        if len(rooms) != 1 and sensors:
            note(f"No room sensor was used. To add yours, give --entity {zones[0]},{sensors[0]} or the like.")
            rooms = []
    note(f"Home Assistant entities used: {', '.join(zones + rooms)}.")
    return next(iter(zones), None), next(iter(rooms), None)


def _named(name: str, entities: list[str]) -> str:
    spellings = (name, *(f"{domain}{name}" for domain in (*_ZONE_DOMAINS, "sensor.")))
    return next((spelling for spelling in spellings if spelling in entities), "")


def stays_of(changes: list[Change], tracker: str | None, sensor: str | None, latest: int) -> Iterator[ReportedStay]:
    """A state lasts until the next. The last lasts at least until the newest row of any entity."""
    states: dict[str | None, str] = {tracker: "", sensor: ""}
    current: ReportedStay | None = None
    for time, at_once in groupby(changes, key=lambda change: change.time):
        for change in at_once:
            states[change.entity] = change.state
        building, room = place_of(states[tracker], states[sensor])
        if current and (current.building, current.room) == (building, room):
            continue
        if current:
            yield current._replace(end=time)
        label, device = "home" if building == _HOME else None, tracker or sensor or ""
        current = ReportedStay(time, None, change.offset, building, room, label, device=device) if building else None
    if current:
        yield current._replace(end=values.end_of(current.start, latest))


def place_of(zone: str, room: str) -> tuple[str | None, str | None]:
    """A room sensor keeps its last room for a while after its owner has left, so the zone decides."""
    in_room = _is_place(room)
    if zone.casefold() == "home" or (zone.casefold() in _NO_DATA and in_room):
        return _HOME, room if in_room else None
    return zone if _is_place(zone) else None, None


def _is_place(state: str) -> bool:
    return state.casefold() not in _NO_DATA and not _AWAY.fullmatch(state.casefold())


_ADVICE = "The entity was never in a zone or room. In Home Assistant, choose your person under History and download."
HOME_ASSISTANT = Format("Home Assistant history", _header, _read, _ADVICE)
