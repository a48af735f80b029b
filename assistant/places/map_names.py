"""Names and types from the map, for buildings that no file names. They are derived, and follow the folder's maps."""

from sqlite_utils import Database

from assistant.maps.found import MapPlace
from assistant.maps.maps import Maps
from assistant.places.anchors import ROLE_KEYS, name_key
from assistant.places.building import Building
from assistant.store.profile import Profile

_NAMED_FROM = "maps"  # in a profile: their revision when buildings were last named
_STAMP = "coalesce(:revision || ' ' || lat || ' ' || lon, '')"


class MapNames:
    def __init__(self, db: Database, maps: Maps) -> None:
        self._conn, self._profile, self._maps = db.conn, Profile(db), maps

    def are_stale(self) -> bool:
        return self._maps.revision() != (self._profile.get(_NAMED_FROM) or "")

    def nearby(self, building: Building) -> list[tuple[MapPlace, float]]:
        return [] if building.lat is None or building.lon is None else self._maps.near(building.lat, building.lon)

    def update(self) -> None:
        """For the buildings that are new or have moved, or all if the maps have changed. Call it in a transaction."""
        revision, before = self._maps.revision(), self._profile.get(_NAMED_FROM) or ""
        if not (revision or before):
            return
        query = f"""SELECT id, lat, lon, {_STAMP} FROM buildings
            WHERE (given_name IS NULL OR mapped IS NOT NULL) AND mapped IS NOT {_STAMP}"""
        for id, lat, lon, stamp in self._conn.execute(query, {"revision": revision}).fetchall():
            venue, address = (None, None) if lat is None else self._maps.name_of(lat, lon)
            if venue and name_key(venue.name) in ROLE_KEYS:  # a bar, say, and not theirs
                venue = None
            self._conn.execute(
                "UPDATE buildings SET map_venue = ?, map_type = ?, map_address = ?, mapped = ? WHERE id = ?",
                (venue and venue.name, venue and venue.type, address and address.name, stamp, id),
            )
        if revision != before:
            self._profile.set(_NAMED_FROM, revision or None)
