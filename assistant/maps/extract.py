"""Reading an OpenStreetMap extract into a region's file."""

from array import array
from contextlib import closing
from itertools import count
from pathlib import Path
from typing import Any, NamedTuple

import osmium
from osmium.filter import IdFilter, KeyFilter
from osmium.osm import WAY, Node, Way

from assistant.errors import AssistantError
from assistant.maps.found import WHERE_TO_GET_MAPS
from assistant.maps.region import POSTCODE, cell_of
from assistant.maps.spelling import postcode_key
from assistant.maps.tags import OTHER_NAMES, REACH_M, TOWN_REACH_M, TRANSLATIONS, Tag, spellings, venue_kind
from assistant.maps.writer import RegionWriter, area_keys, house_numbers
from assistant.progress import Progress
from assistant.sources.files import InputFile

KEYS = ("addr:housenumber", "name", "postal_code")
BATCH = 20_000
MUNICIPAL_LEVEL = 7  # boundaries with a lower admin_level are counties, states and countries

_FORMATS = {b"\x1f\x8b": "osm.gz", b"BZh": "osm.bz2", b"<": "osm", b"\xef\xbb\xbf<": "osm", b"\0\0": "osm.pbf"}
_COMPRESSIONS = {"osm.gz": "gzip", "osm.bz2": "bz2"}
_NOT_STREETS = ("bus_stop", "platform", "proposed", "construction", "motorway", "services", "rest_area")


class _Relation(NamedTuple):
    tags: dict[str, str]
    ways: list[int]


def read_extract(extract: Path, source: str, draft: Path, progress: Progress) -> None:
    """Writes `draft`, and keeps the positions of nodes in a file beside it. `source` is what to call the extract."""
    with extract.open("rb") as file:
        start = file.read(4)
    format = next((format for magic, format in _FORMATS.items() if start.startswith(magic)), None)
    if format is None:
        raise AssistantError(f"{source} is not an OpenStreetMap extract, such as an .osm.pbf. {WHERE_TO_GET_MAPS}")
    if compression := _COMPRESSIONS.get(format):  # osmium would unpack it without limit
        packed = InputFile(source, extract.stat().st_size, 0, lambda: extract.open("rb"), compression=compression)
        for _ in packed.chunks():
            progress("Checking the map", 0, None)
    with closing(RegionWriter(draft)) as writer:
        try:
            reader = _Reader(osmium.io.File(str(extract), format), writer, draft.with_name("nodes"))
            dated = reader.read(source, progress)
        except (RuntimeError, ValueError, osmium.InvalidLocationError) as error:
            raise AssistantError(f"{source} is damaged, cut short or not an OpenStreetMap extract: {error}") from error
        progress("Indexing the map", 0, None)
        if not writer.finish(source, dated):
            raise AssistantError(f"{source} has no addresses, streets or named places. {WHERE_TO_GET_MAPS}")


class _Reader:
    def __init__(self, file: osmium.io.File, writer: RegionWriter, nodes: Path) -> None:
        self._file, self._writer = file, writer
        # osmium cuts the name of this file at a comma, and such a folder makes do with memory.
        self._nodes = osmium.index.create_map("flex_mem" if "," in str(nodes) else f"sparse_file_array,{nodes}")
        self._locate = osmium.NodeLocationsForWays(self._nodes)
        self._locate.ignore_errors()  # an extract may cut a way
        self._wkb = osmium.geom.WKBFactory()
        self._relations: list[_Relation] = []
        self._early_ways: set[int] = set()  # before their nodes, as Overpass writes them

    def read(self, source: str, progress: Progress) -> str | None:
        """Gives the date of the data, if the file has one."""
        objects: Any = osmium.FileProcessor(self._file).with_filter(self._locate).with_filter(KeyFilter(*KEYS))
        header = objects.header
        if header.has_multiple_object_versions:
            raise AssistantError(f"{source} holds changes or history, not a map as it stands. {WHERE_TO_GET_MAPS}")
        for done, found in zip(count(), objects):
            if not done % BATCH:
                self._writer.flush()
                progress(f"Reading the map: {done:,} addresses and names", done, None)
            tag = found.tags.get
            if type(found) is Node:
                if (location := found.location).valid():
                    self._add(found, tag, location.lat, location.lon, ())
            elif type(found) is Way:
                if line := self._line(found):
                    self._add_way(found, tag, line)
                elif found.id > 0:
                    self._early_ways.add(found.id)
            else:
                self._keep(found, tag)
        progress("Reading boundaries", 0, None)
        self._add_relations(self._read_ways_again())
        return header.get("osmosis_replication_timestamp")[:10] or None

    def _line(self, way: Way) -> array:
        """Of the nodes that the extract has."""
        try:
            return array("d", bytes.fromhex(self._wkb.create_linestring(way))[9:])  # after the header of WKB
        except (osmium.InvalidLocationError, RuntimeError):
            return array("d", [value for node in way.nodes if node.location.valid() for value in (node.lon, node.lat)])

    def _add_way(self, way: Way, tag: Tag, line: array) -> None:
        closed = len(line) > 6 and line[0] == line[-2] and line[1] == line[-1]
        lats = line[3::2] if closed else line[1::2]
        lat, lon = sum(lats) / len(lats), sum(line[2::2] if closed else line[::2]) / len(lats)
        self._add(way, tag, lat, lon, (line,) if closed else ())

    def _add(self, found: Any, tag: Tag, lat: float, lon: float, lines: tuple[array, ...]) -> None:
        """`found` is None for a relation."""
        writer, numbers, name = self._writer, tag("addr:housenumber"), tag("name")
        street, locality = 0, 0
        if numbers:
            if street_called := tag("addr:street") or tag("addr:place"):
                street = writer.street(street_called)
            elif block := tag("addr:block_number"):  # Japan numbers blocks within a neighbourhood
                street = writer.street((tag("addr:quarter") or "") + (tag("addr:neighbourhood") or ""))
                numbers = f"{block}-{numbers}"
            elif hamlet := tag("addr:hamlet"):
                street = writer.street(hamlet)
            elif found is not None:
                street = -_member(found.type_str(), found.id)
            locality, cell = self._locality(tag), cell_of(lat, lon)
            # In Czechia and Slovakia 123/4 is also just 4.
            also = tag("addr:streetnumber") if "/" in numbers else None
            for house, number in house_numbers(f"{numbers};{also}" if also else numbers):
                writer.addresses.append((street, house, number, locality, cell, lat, lon))
        if not name:
            return
        if (highway := tag("highway")) and type(found) is Way:
            if highway not in _NOT_STREETS:
                writer.add_stretch(name, map(tag, TRANSLATIONS), self._line(found))
        elif (place := tag("place")) in REACH_M:
            writer.add_area(str(place), _area_keys(tag), lat, lon)
        elif kind := venue_kind(tag):
            venue = {"name": name, "kind": kind[0], "type": kind[1], "street": street, "number": numbers or ""}
            venue |= {"locality": locality or self._locality(tag), "lat": lat, "lon": lon}
            names = spellings([name, *map(tag, OTHER_NAMES + TRANSLATIONS)])
            writer.add_venue(venue, names, tag("iata") if kind[0] == "airport" else None, lines)

    def _locality(self, tag: Tag) -> int:
        state = tag("addr:state") or tag("addr:province")
        return self._writer.locality(tag("addr:city"), tag("addr:suburb"), tag("addr:postcode"), state)

    def _keep(self, relation: Any, tag: Tag) -> None:
        if tag("type") in ("associatedStreet", "street") and (name := tag("name")):
            self._writer.add_street_members(name, (_member(member.type, member.ref) for member in relation.members))
        elif tag("type") in ("boundary", "multipolygon") and (_boundary(tag) or venue_kind(tag) or tag("place")):
            # osmium keeps no positions for the negative ids of an editor's unsaved work.
            ways = [m.ref for m in relation.members if m.type == "w" and m.ref > 0 and m.role in ("outer", "inner", "")]
            self._relations.append(_Relation(dict(relation.tags), ways))

    def _read_ways_again(self) -> dict[int, array]:
        """Relations come last in a file, so their ways take a second pass. Gives each one's line."""
        lines = {}
        if wanted := self._early_ways.union(*(relation.ways for relation in self._relations)):
            ways: Any = osmium.FileProcessor(self._file, WAY).with_filter(IdFilter(wanted)).with_filter(self._locate)
            for way in ways:
                lines[way.id] = self._line(way)
                if lines[way.id] and way.id in self._early_ways:
                    self._add_way(way, way.tags.get, lines[way.id])
        return lines

    def _add_relations(self, lines: dict[int, array]) -> None:
        for tags, members in self._relations:
            if not (present := [lines[way] for way in members if lines.get(way)]):
                continue
            points = sum(len(line) for line in present) / 2
            lat, lon = (sum(sum(line[axis::2]) for line in present) / points for axis in (1, 0))
            whole = tuple(present) if len(present) == len(members) and _is_closed(present) else ()
            kind = _boundary(tags.get)
            # Where the extract cuts a boundary, there is no telling which side is in.
            if kind and whole:
                code = POSTCODE + postcode_key(tags.get("postal_code", ""))
                self._writer.add_area(kind, [code] if kind == "postcode" else _area_keys(tags.get), lat, lon, whole)
            elif not kind:
                self._add(None, tags.get, lat, lon, whole)


def _boundary(tag: Tag) -> str | None:
    if tag("boundary") == "postal_code":
        return "postcode"
    if tag("boundary") not in ("administrative", "census", "place"):
        return None
    level = tag("admin_level") or ""
    wide = level.isdecimal() and int(level) < MUNICIPAL_LEVEL and tag("place") not in TOWN_REACH_M
    return "wider" if wide else "municipality"


def _area_keys(tag: Tag) -> list[str]:
    return area_keys(tuple(map(tag, ("name", *OTHER_NAMES, *TRANSLATIONS))))


def _is_closed(lines: list[array]) -> bool:
    """Whether every end of a line meets another."""
    loose: set[tuple[float, ...]] = set()
    for line in lines:
        loose ^= {tuple(line[:2])} ^ {tuple(line[-2:])}
    return not loose


def _member(type: str, id: int) -> int:
    return 3 * abs(id) + "nwr".index(type)
