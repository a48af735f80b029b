"""What people and their tools call the columns of a table, and the cells that tables of history and places share."""

import re
from collections.abc import Mapping
from functools import lru_cache

from assistant.sources import values
from assistant.sources.spreadsheet import MISSING, unguarded
from assistant.sources.table import Header

# Names are as `table.plain` leaves them. A column takes the first role that claims it.
PLACE_COLUMNS = {
    "building": "building buildingname place placename venue venuename locationname location site poi where "
    "gebaude ort lieu batiment edificio lugar luogo locatie",
    "room": "room roomname roomnumber roomno raum zimmer salle sala aula",
    "label": "type placetype buildingtype category venuecategory venuecategoryname kind purpose typ kategorie tipo",
    "lat": "lat latitude latitudee7 late7 latdeg latitudedeg latitudedegrees gpslat gpslatitude locationlat "
    "locationlatitude doublelatitude breitengrad breite latitud latitudine y",
    "lon": "lon lng long longitude longitudee7 lnge7 lone7 londeg longitudedeg longitudedegrees gpslon gpslng "
    "gpslongitude locationlong locationlon locationlng locationlongitude doublelongitude langengrad "
    "lange longitud longitudine x",
    "point": "coordinates coords latlon latlng latlong lonlat lnglat longlat geom geometry wkt center position gps "
    "koordinaten",
    "access_point": "accesspoint bssid ap apname apmac wifibssid",
    "name": "name title label address",
}


def present(cells: Mapping[str, str], role: str) -> str:
    """A cell, or nothing where it holds a tool's word for nothing."""
    cell = cells.get(role, "")
    return "" if cell in MISSING else cell


def text_in(cells: Mapping[str, str], role: str) -> str | None:
    cell = cells.get(role)
    return values.name(unguarded(cell)) if cell and cell not in MISSING else None


def accuracy_in(cells: Mapping[str, str]) -> float | None:
    cell = cells.get("accuracy")
    if not cell:
        return None
    return _metres(cell[:40], "," in cells.get("lat", ""))


@lru_cache(maxsize=4096)
def _metres(cell: str, decimal_comma: bool) -> float | None:
    # The latitude shows which mark is this file's decimal one; the other can only group thousands.
    grouping = r"\." if decimal_comma else ","
    return values.accuracy(re.sub(rf"{grouping}(?=\d{{3}}(?!\d))|[\s'’±]|m[a-z]*$", "", cell))


class Coordinates:
    """Reads a row's, in the unit and order that the headings give."""

    def __init__(self, header: Header) -> None:
        self.e7 = header.heading("lat").endswith("e7")
        self._lon_first = {"lat": False, "lon": True, "lng": True}.get(header.heading("point")[:3])

    def of(self, cells: Mapping[str, str]) -> values.Point:
        if "lat" in cells and "lon" in cells:
            lat, lon = cells["lat"], cells["lon"]
            return values.point("" if lat in MISSING else lat, "" if lon in MISSING else lon, e7=self.e7)
        return values.point_in(present(cells, "point"), lon_first=self._lon_first)
