"""Asking a Photon or Nominatim server that the person chose. Nothing but a location's text is sent."""

import json
import time
from collections.abc import Iterator, Mapping
from contextlib import closing, contextmanager, suppress
from pathlib import Path
from typing import Any
from urllib.parse import urlencode, urlsplit

from filelock import FileLock

from assistant.errors import AssistantError, FetchError
from assistant.maps.found import Meaning
from assistant.maps.lookup import meanings
from assistant.maps.region import Region, cell_of
from assistant.maps.writer import RegionWriter, area_keys, house_numbers
from assistant.sources import values
from assistant.store.database import make_private_folder
from assistant.web import REFUSED_WAIT_S, Web, refusal

BETWEEN_REQUESTS_S = 1.0  # what Nominatim's public server allows
AFTER_FAILURE_S = 900
MOST_ANSWERS = 10
MOST_BYTES = 2**20  # ten answers take about 10 kB

_DISTRICTS = ("city", "town", "village", "municipality", "hamlet", "suburb", "city_district", "district", "locality")
_NO_VENUES = ("place", "boundary", "highway", "natural", "waterway")


class Geocoder:
    """Every process in a data folder takes turns at one file, which says when the server may be asked next."""

    def __init__(self, kind: str, url: str, folder: Path) -> None:
        self._host, self._turn = urlsplit(url).hostname, folder / "geocoder-turn"
        path, self._options = ("/api", {}) if kind == "photon" else ("/search", {"format": "json", "addressdetails": 1})
        self._url = url.rstrip("/").removesuffix(path) + path

    def ask(self, location: str) -> list[Meaning]:
        query = urlencode({"q": location, "limit": MOST_ANSWERS, **self._options})
        with self._taking_turns():
            try:
                with Web() as web:
                    response = web.ask(f"{self._url}?{query}", {"Accept": "application/json"}, most_bytes=MOST_BYTES)
                if not response.is_success:
                    raise refusal(response)
                found = read_answer(location, response.content)
            except FetchError as error:
                self._pause(error.wait_s or AFTER_FAILURE_S)
                raise AssistantError(f"{self._host} {error}. It will be asked again later.") from None
            self._pause(BETWEEN_REQUESTS_S)
        return found

    @contextmanager
    def _taking_turns(self) -> Iterator[None]:
        make_private_folder(self._turn.parent)
        with FileLock(self._turn.with_suffix(".lock"), mode=0o600):
            wait_s = 0.0
            with suppress(FileNotFoundError, ValueError):
                host, until = self._turn.read_text().split()
                wait_s = float(until) - time.time() if host == self._host else 0
            if BETWEEN_REQUESTS_S < wait_s <= REFUSED_WAIT_S:
                raise AssistantError(f"{self._host} failed or asked for a pause. It will be asked again later.")
            time.sleep(min(max(wait_s, 0), BETWEEN_REQUESTS_S))
            yield

    def _pause(self, seconds: float) -> None:
        self._turn.touch(0o600)
        self._turn.write_text(f"{self._host} {time.time() + seconds}")


def read_answer(location: str, content: bytes) -> list[Meaning]:
    try:
        given = json.loads(content)
        answers = list(map(_place, (given["features"] if isinstance(given, dict) else given)[:MOST_ANSWERS]))
    except (ValueError, LookupError, TypeError, AttributeError, OverflowError, RecursionError, values.Unusable):
        raise FetchError("did not answer as a geocoder does") from None
    # A full list may have left out the namesake that was meant.
    return [meaning for meaning in _agreeing(location, answers) if meaning.says_where or len(answers) < MOST_ANSWERS]


def _place(answer: Mapping[str, Any]) -> tuple[float, float, dict[str, str]]:
    """Its fields have Photon's names."""
    if "properties" in answer:
        (lon, lat), fields = answer["geometry"]["coordinates"], answer["properties"]
    else:
        lat, lon, fields = answer["lat"], answer["lon"], answer.get("address", {})
        fields |= {"name": answer.get("name"), "osm_key": answer.get("class"), "osm_value": answer.get("type")}
        fields |= {"street": fields.get("road"), "housenumber": fields.get("house_number")}
    if not (abs(lat := float(lat)) <= 90 and abs(lon := float(lon)) <= 180):
        raise ValueError
    return lat, lon, {key: text for key, value in fields.items() if (text := values.name(value))}


def _agreeing(location: str, answers: list[tuple[float, float, dict[str, str]]]) -> list[Meaning]:
    """A server gives its best guess, however poor. So its answers become a small map, and are judged like any other."""
    with closing(RegionWriter(":memory:")) as writer:
        for lat, lon, fields in answers:
            towns = tuple(filter(None, map(fields.get, _DISTRICTS)))
            locality = writer.locality(next(iter(towns), None), None, fields.get("postcode"), None)
            writer.add_area("neighbourhood", area_keys(towns), lat, lon)
            street = writer.street(fields["street"]) if fields.get("street") else 0
            for house, number in house_numbers(fields.get("housenumber") or ""):
                writer.addresses.append((street, house, number, locality, cell_of(lat, lon), lat, lon))
            if (name := fields.get("name")) and fields.get("osm_key") not in _NO_VENUES:
                kind = str(fields.get("osm_value")).replace("_", " ")
                venue = {"name": name, "kind": kind, "type": "unknown", "street": street, "number": ""}
                writer.add_venue(venue | {"locality": locality, "lat": lat, "lon": lon}, [name], None, ())
        writer.finish("", None)
        return [meaning for meaning in meanings(Region(writer.conn), location) if meaning.place.is_exact]
