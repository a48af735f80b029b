"""Coordinates, accuracies, names and access points, however a source spells them."""

import re
import unicodedata
from collections.abc import Callable, Iterable, Iterator
from functools import lru_cache
from math import isfinite
from typing import Any

from assistant.records import Record, Skipped
from assistant.sources import limits

Point = tuple[float | None, float | None]
NOWHERE: Point = (None, None)
INVALID = "a position that its source marks as not valid"

_DEGREES = re.compile(
    r"([NSEW])?\s*([-+]?)(\d{1,3}(?:\.\d+)?)\s*[°º]?"
    r"(?:\s*(?<!\d)(\d{1,2}(?:\.\d+)?)\s*['′’])?(?:\s*(\d{1,2}(?:\.\d+)?)\s*(?:[\"″”]|''))?\s*([NSEW])?"
)
_PLAIN_PAIR = re.compile(r"(?:geo:)?+(-?+[0-9]{1,3}+\.[0-9]{1,20}+)°?+, ?+(-?+[0-9]{1,3}+\.[0-9]{1,20}+)°?+")
_MAC = re.compile(r"[0-9a-f]{1,2}([:-][0-9a-f]{1,2}){5}")
_BARE_MAC = re.compile(r"[0-9a-f]{12}|[0-9a-f]{4}(\.[0-9a-f]{4}){2}")
# What systems report in place of a name that they hide or do not have.
_HIDDEN = {"00:00:00:00:00:00", "02:00:00:00:00:00", "ff:ff:ff:ff:ff:ff", "<redacted>", "<unknown ssid>", "None"}
_SCALARS = (int, str, float)
_NO = {"false", "0", "no", "n", "f", "falsch", "nein", "faux", "non", "falso", "onwaar"}
_CONTROL = re.compile(r"\x1b\[[\d;]*m|[\x00-\x08\x0e-\x1f\x7f-\x9f\ud800-\udfff\u200b\ufeff]")


class Unusable(Exception):
    """One record is bad, and the rest of its file may be good."""

    def __init__(self, reason: str, value: object = None) -> None:
        self.reason, self.value = reason, value

    def skipped(self, where: str) -> Skipped:
        return Skipped(self.reason, where if self.value is None else f"{where}: {str(self.value)[:60]!r}")


def converted(items: Iterable[Any], convert: Callable[[dict], Iterable[Record]], noun: str) -> Iterator[Record]:
    """The records of each JSON object, or the reason why it has none."""
    for number, item in enumerate(items, 1):
        try:
            if not isinstance(item, dict):
                raise Unusable("not a record", item)
            yield from convert(item)
        except Unusable as problem:
            yield problem.skipped(f"{noun} {number}")
        except RecursionError:  # in printing a value of a JSON line
            yield Skipped("a value nested too deeply", f"{noun} {number}")


def part(item: Any, *keys: str) -> dict:
    """The object under these keys, or an empty one."""
    for key in keys:
        item = item.get(key) if isinstance(item, dict) else None
    return item if isinstance(item, dict) else {}


def listed(value: Any) -> list:
    return value if isinstance(value, list) else []


def first_of(item: dict, *keys: str) -> Any:
    for key in keys:
        if (value := item.get(key)) is not None and value != "":
            return value
    return None


def number(value: Any) -> float | None:
    """A finite number, written with a decimal point or a decimal comma."""
    try:
        try:
            result = float(value)
        except ValueError:
            result = float(_plain_digits(str(value)))
    except (TypeError, ValueError, OverflowError):
        return None
    return result if isfinite(result) and type(value) is not bool else None


def _plain_digits(text: str) -> str:
    if not text.isascii():
        is_short = len(text) <= limits.NAME_CHARACTERS  # normalising takes quadratic time
        text = unicodedata.normalize("NFKC", text).replace("−", "-") if is_short else ""
    if text.endswith((")", "-")) and (negative := re.fullmatch(r"\(([\d.,]+)\)|([\d.,]+)-", text)):
        text = f"-{negative[1] or negative[2]}"  # as an accountant's cell format shows it
    return text.replace(",", ".")


def accuracy(value: Any) -> float | None:
    """Metres. Phones write 0 or -1 when they do not know."""
    metres = number(value)
    return metres if metres is not None and metres > 0.0 else None


def point(lat: Any, lon: Any, *, e7: bool = False) -> Point:
    """Checked coordinates. A receiver with no fix writes nothing, or 0, 0."""
    north, east = number(lat), number(lon)
    if north is None or east is None:
        if lat in (None, "") and lon in (None, ""):
            return NOWHERE
        north, east = _degrees(lat, "NS"), _degrees(lon, "EW")
        if north is None or east is None:
            raise Unusable("coordinates that cannot be read", f"{lat}, {lon}")
    if e7:  # some Takeouts wrote negative values as unsigned 32-bit numbers
        north, east = (north - 2**32 if north > 1.8e9 else north) / 1e7, (east - 2**32 if east > 1.8e9 else east) / 1e7
    if -90.0 <= north <= 90.0 and -180.0 <= east <= 180.0:
        return (north, east) if north or east else NOWHERE
    # Smaller whole numbers could as well be E6, metres, or degrees that lost their decimal mark.
    if not e7 and (abs(north) > 90e6 or abs(east) > 180e6) and north.is_integer() and east.is_integer():
        return point(lat, lon, e7=True)
    raise Unusable("coordinates out of range", f"{lat}, {lon}")


def located(where: Point) -> Point:
    if where[0] is None:
        raise Unusable("no coordinates")
    return where


def check_valid(flag: Any) -> None:
    """A tracker with no fix goes on reporting, with its last position or with nonsense."""
    if flag is not None and str(flag).casefold() in _NO:
        raise Unusable(INVALID)


def end_of(start: int, end: int) -> int | None:
    """A stay of no length is a check-in."""
    if end < start:
        raise Unusable("an end before its start", f"{start - end} s earlier")
    return end if end > start else None


def point_in(text: Any, *, lon_first: bool | None = None) -> Point:
    """Both coordinates in one text: `48.85°, 2.35°`, `geo:48.85,2.35` or `POINT (2.35 48.85)`."""
    if plain := isinstance(text, str) and _PLAIN_PAIR.fullmatch(text):  # as Google writes each of its millions
        first, second = plain.groups()
        return point(second, first) if lon_first else point(first, second)
    if text in (None, ""):
        return NOWHERE
    pair = " ".join(str(text)[: limits.NAME_CHARACTERS].split())
    if well_known := re.fullmatch(r"(?:SRID=4326;)?POINT ?Z? ?\(([^ ]+) ([^ ]+)( [^ ]+)?\)", pair, re.IGNORECASE):
        return point(well_known[2], well_known[1])
    if lon_first is None and pair.startswith("["):  # GeoJSON has one order, and web maps the other
        raise Unusable(
            "coordinates in brackets, which could be in either order; call the column latlon or lonlat", text
        )
    pair = pair.removeprefix("geo:").strip("()[] ")
    for separator in (";", ", ", ",", None):
        if len(halves := pair.split(separator)) == 2:
            return point(*reversed(halves)) if lon_first else point(*halves)
    raise Unusable("coordinates that cannot be read", text)


def _degrees(value: Any, hemispheres: str) -> float | None:
    degrees = number(value)
    return _spelled_degrees(value, hemispheres) if degrees is None and isinstance(value, str) else degrees


def _spelled_degrees(text: str, hemispheres: str) -> float | None:
    match = _DEGREES.fullmatch(text.strip()[:60].lstrip("'").replace(",", ".").replace("−", "-").upper())
    if not match or (side := match[1] or match[6] or hemispheres[0]) not in hemispheres:
        return None
    size = float(match[3]) + float(match[4] or 0) / 60 + float(match[5] or 0) / 3600
    return -size if match[2] == "-" or side == hemispheres[1] else size


def name(value: Any) -> str | None:
    """A name as written, on one line."""
    return _name(value) if isinstance(value, _SCALARS) else None


@lru_cache(maxsize=256, typed=True)
def _name(value: str | float) -> str | None:
    if isinstance(value, bool):
        return None
    text = str(value).removesuffix(".0") if isinstance(value, float) else str(value)
    check_length(text)
    return (text if text.isprintable() else " ".join(visible(text).split())).strip() or None


def check_length(name: str) -> None:
    if len(name) > limits.NAME_CHARACTERS:
        raise Unusable(f"a name longer than {limits.NAME_CHARACTERS} characters", name)


def visible(text: str) -> str:
    """Without the characters that cannot be seen or would steer a terminal."""
    return _CONTROL.sub("", text)


def network(value: Any) -> str | None:
    ssid = name(value)
    return None if ssid in _HIDDEN else ssid


def bssid(value: Any) -> str | None:
    """A BSSID in lower case with padded octets, or None if the value is not one."""
    text = value.strip().lower() if isinstance(value, str) else ""
    if _MAC.fullmatch(text):
        address = ":".join(octet.zfill(2) for octet in re.split("[:-]", text))
    elif _BARE_MAC.fullmatch(text):
        address = bytes.fromhex(text.replace(".", "")).hex(":")
    else:
        return None
    return None if address in _HIDDEN else address


def access_point(value: Any) -> str | None:
    """A BSSID, or a site's own name for an access point."""
    return bssid(value) or network(value)
