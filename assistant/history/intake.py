"""The one way in for records: check them, turn away what was forgotten, and store the rest."""

from __future__ import annotations

from collections.abc import Sequence
from datetime import tzinfo
from itertools import chain
from typing import NamedTuple, TypeVar

from assistant.history import ledger
from assistant.history.ledger import Batch
from assistant.history.spans import DOUBTFUL_S
from assistant.history.timeline import Timeline
from assistant.places.tombstones import Tombstones
from assistant.records import Fix, Record, ReportedStay, Skipped
from assistant.times import EARLIEST, LATEST, instant, offset_at

LONGEST_STAY_S = 366 * 86_400
AHEAD_S = 86_400  # a wrong zone can put a true record this far into the future
FUTURE = "a time in the future"
HIDDEN = "forgotten, or from a time when recording was paused"

_Usable = TypeVar("_Usable", Fix, ReportedStay)


class Admitted(NamedTuple):
    added: int
    duplicates: int
    hidden: int
    earliest: int | None
    assumed_zone: tzinfo | None  # for records with neither a local time nor coordinates


def checked(record: Record, now: int) -> Record:
    """The record, or why it cannot be used. A stay that ends in the future has only its start known."""
    if isinstance(record, Skipped):
        return record
    if not EARLIEST <= (time := record[0]) < LATEST:
        return Skipped("a time outside the years 1971 to 2199", str(time))
    if time > now + AHEAD_S:
        return Skipped(FUTURE, _when(time, record.offset))
    if isinstance(record, ReportedStay) and record.end is not None:
        if record.end < record.start:
            return Skipped("a stay that ends before it starts")
        if record.end - record.start > LONGEST_STAY_S:
            return Skipped("a stay longer than a year", f"from {_when(record.start, record.offset)}")
        if record.end > now + AHEAD_S:
            record = record._replace(end=None)
    lat, lon = record.lat, record.lon
    if lat is not None and lon is not None and -90.0 <= lat <= 90.0 and -180.0 <= lon <= 180.0 and (lat or lon):
        return record
    if lat is not None or lon is not None:
        record = record._replace(lat=None, lon=None)
    if record.building or record.access_point or (isinstance(record, ReportedStay) and record.place_key):
        return record
    # Room sensors are in people's homes, and do not say so.
    return record._replace(building="Home") if record.room else Skipped("no place and no usable coordinates")


def doubt_about(stay: ReportedStay, now: int) -> str | None:
    """For a report: an end that looks mistyped."""
    if stay.end is None or not EARLIEST <= stay.start <= now + AHEAD_S or stay.end - stay.start > LONGEST_STAY_S:
        return None
    if stay.end > now + AHEAD_S:
        outcome = "which is in the future, so it was kept as a check-in"
    elif stay.end - stay.start > DOUBTFUL_S and not stay.is_sensed:
        outcome = "over four weeks later, so it lasts only until you are next seen elsewhere"
    else:
        return None
    start, end = (_when(time, stay.offset) for time in (stay.start, stay.end))
    return f"The stay at {stay.building or 'a place'} from {start} ends on {end}, {outcome}."


def _when(time: int, offset: int | None) -> str:
    return f"{instant(time, offset or 0):%Y-%m-%d %H:%M}{' UTC' if offset is None else ''}"


def admit(timeline: Timeline, batch: Batch, import_id: int, zone: tzinfo | None = None) -> Admitted:
    """Store checked records. Call it inside a transaction."""
    hidden = 0
    if tombstones := Tombstones(timeline.db):
        fixes = [fix for fix in batch.fixes if not tombstones.hides(fix)]
        parts = [tombstones.what_is_left(stay) for stay in batch.stays]
        hidden = len(batch) - len(fixes) - sum(map(bool, parts))
        batch = Batch(fixes, list(chain.from_iterable(parts)))
    assumed = None
    if any(one.offset is None for records in (batch.fixes, batch.stays) for one in records if one.lat is None):
        if zone is None:
            zone = assumed = timeline.zone()
        batch = Batch(_with_offsets(batch.fixes, zone), _with_offsets(batch.stays, zone))
    timeline.note_zone(zone)
    added, earliest = ledger.store(timeline.db.conn, batch, import_id)
    return Admitted(added, len(batch) - added, hidden, earliest, assumed)


def _with_offsets(records: Sequence[_Usable], zone: tzinfo) -> list[_Usable]:
    """Records with coordinates are left alone: their stays take the zone of the place."""
    return [
        record._replace(offset=offset_at(record[0], zone)) if record.offset is None and record.lat is None else record
        for record in records
    ]
