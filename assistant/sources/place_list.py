"""A CSV that lists buildings, and perhaps their coordinates, types, rooms and access points."""

from dataclasses import replace
from pathlib import Path

from assistant.errors import AssistantError
from assistant.records import ListedPlace
from assistant.sources import values
from assistant.sources.columns import PLACE_COLUMNS, Coordinates, text_in
from assistant.sources.files import InputFile, only_file
from assistant.sources.refusals import why_not_text
from assistant.sources.table import Header, find_header, take_rows

_COLUMNS = {**PLACE_COLUMNS, "access_point": PLACE_COLUMNS["access_point"] + " mac macaddress"}


def read_places(path: Path) -> list[ListedPlace]:
    with only_file(path, "places") as file:
        places = _places(file, _header(file))
    if not places:
        raise AssistantError(f"{path} has a header but lists no places.")
    return places


def _header(file: InputFile) -> Header:
    header = find_header(file.head, _COLUMNS, lambda roles: "building" in roles or "name" in roles)
    if header is None:
        raise AssistantError(
            why_not_text(file)
            or f"{file.name} has no column called building. A list of places has a header with building, "
            "and optionally lat, lon, type, room and access_point."
        )
    if ("lat" in header.columns) != ("lon" in header.columns):
        raise AssistantError(f"{file.name} has a column for only one of lat and lon.")
    if "building" in header.columns:
        return header
    return replace(header, columns=header.columns | {"building": header.columns["name"]})


def _places(file: InputFile, header: Header) -> list[ListedPlace]:
    places, coordinates = [], Coordinates(header)

    def take(cells: dict[str, str]) -> None:
        if not (building := text_in(cells, "building")):
            raise values.Unusable("no building")
        access_point = values.access_point(text_in(cells, "access_point"))
        label, room = text_in(cells, "label"), text_in(cells, "room")
        places.append(ListedPlace(building, *coordinates.of(cells), label, room, access_point))

    take_rows(file, header, take)
    return places
