"""A building, as the rest of the product sees it."""

from dataclasses import dataclass, field
from datetime import datetime

from global_model.place_types import PLACE_TYPES as PLACE_TYPES


@dataclass(frozen=True)
class Building:
    """Two values with one id are the same building, whatever it was called when each was read."""

    id: int
    name: str = field(compare=False)
    type: str = field(default="unknown", compare=False)  # one of PLACE_TYPES
    label: str | None = field(default=None, compare=False)  # the source's own word for the type
    lat: float | None = field(default=None, compare=False)
    lon: float | None = field(default=None, compare=False)
    named: bool = field(default=True, compare=False)  # False while its name is one that wherenext made up or found
    from_map: bool = field(default=False, compare=False)  # its name is that of a venue or an address on the map

    @property
    def wants_name(self) -> bool:
        """Whether a name may be found for it. Home and Work keep theirs, and any other home stays nameless."""
        return not self.named and self.type != "residence" and self.name != "Work"

    @property
    def is_nameless(self) -> bool:
        """It has only a code, such as Place K7M2."""
        return not (self.named or self.from_map or self.name in ("Home", "Work"))

    @property
    def kind(self) -> str:
        """Its type as people are shown it; empty if that is not known."""
        return self.label or self.type.replace("unknown", "")

    @property
    def map_link(self) -> str | None:
        if self.lat is None or self.lon is None:
            return None
        return f"https://osm.org/?mlat={self.lat:.5f}&mlon={self.lon:.5f}&zoom=18"


@dataclass(frozen=True)
class PlaceSummary:
    building: Building
    visits: int
    hours: float
    last_seen: datetime | None
    rooms: tuple[str, ...]
    aliases: tuple[str, ...]


def room_label(room: str) -> str:
    """`room 115` or `Kitchen`."""
    return f"room {room}" if room[0].isdigit() else room


def with_room(building: str, room: str | None) -> str:
    """`Curie Hall, room 115`, as every screen and alert writes it."""
    return f"{building}, {room_label(room)}" if room else building
