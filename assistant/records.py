"""What readers hand to the importer. Plain tuples, because a file can hold millions. Times are Unix seconds."""

from collections.abc import Callable
from functools import partial
from typing import Any, NamedTuple

# A phone that reports only after moving this far repeats its last fix meanwhile. The repeat has this as its accuracy.
NOT_MOVED_M = 500.0


class Fix(NamedTuple):
    """One observation at an instant: coordinates, an access point, a named zone, or several of these."""

    time: int
    offset: int | None = None  # seconds east of UTC; None when the source does not give the local time
    lat: float | None = None
    lon: float | None = None
    accuracy_m: float | None = None
    access_point: str | None = None  # a BSSID in lower case with padded octets, or a site's name for it
    network: str | None = None  # the SSID, which only helps to name a place
    building: str | None = None  # a zone or region that the source names
    room: str | None = None
    device: str = ""
    user: str | None = None


# From all of its fields, in half the time that `Fix` takes.
as_fix: Callable[[tuple[Any, ...]], Fix] = partial(tuple.__new__, Fix)


class ReportedStay(NamedTuple):
    """A stay as its source tells it. It has a building, a place key, an access point or coordinates."""

    start: int
    end: int | None  # None for a check-in
    offset: int | None = None
    building: str | None = None
    room: str | None = None
    label: str | None = None  # the source's own word for the kind of place
    lat: float | None = None
    lon: float | None = None
    place_key: str | None = None  # the source's id for a place that it does not name
    access_point: str | None = None
    network: str | None = None
    note: str | None = None
    device: str = ""
    user: str | None = None

    @property
    def is_sensed(self) -> bool:
        """A sensor's session may flap or come from a device left behind. Any other stay is taken as stated."""
        if self.end is None or self.end == self.start or self.place_key or self.note:
            return False
        return bool(self.access_point or (self.device and self.lat is None))


class Skipped(NamedTuple):
    """A record that could not be used."""

    reason: str  # short, and the same for every record of its kind, so that a report can count them
    where: str = ""  # the line or item, and the offending value


class ListedPlace(NamedTuple):
    """One row of a file of places."""

    building: str
    lat: float | None = None
    lon: float | None = None
    label: str | None = None
    room: str | None = None
    access_point: str | None = None


Record = Fix | ReportedStay | Skipped
