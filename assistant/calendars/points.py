"""Coordinates as people paste them: plain numbers, degrees and minutes, a `geo:` address or a link to a map."""

import re
from urllib.parse import unquote_plus

Point = tuple[float, float]

MAP_URL = re.compile(
    r"(?:https?://(?=\S{0,60}?(?:\bmaps?\b|openstreetmap|osm\.org|waze\.com|g\.page|g\.co/kgs))"
    r"|(?<![\w./])(?:(?:www\.)?(?:google(?:\.\w{2,3}){1,2}/maps|openstreetmap\.org/|goo\.gl/maps)|maps\.(?:apple|google|app)\.)"
    r"|\bgeo:(?=[+-]?\d))[^\s<>]+",
    re.IGNORECASE,
)
_DEGREES = r"[+-]?\d{1,3}\.\d+"
_PAIR = rf"(?P<lat>{_DEGREES}) ?[,~] *(?P<lon>{_DEGREES})"
_CLOSE_UP = r"(?:1[5-9]|2\d)"  # a zoom level at which the middle of the view is the place
# The pin comes before the middle of the view.
_IN_LINK = [
    re.compile(pattern, re.IGNORECASE)
    for pattern in (
        rf"^.*!3d(?P<lat>{_DEGREES})!4d(?P<lon>{_DEGREES})",
        rf"[?&]mlat=(?P<lat>{_DEGREES}).*?&mlon=(?P<lon>{_DEGREES})",
        rf"[?&](?:destination|daddr|to)=(?:ll\.)?{_PAIR}",
        rf"[?&](?:q|query|coordinate)=(?:loc:)?{_PAIR}",
        rf"/(?:place|search|dir/[^/]*)/{_PAIR}",
        rf"[?&](?:ll|cp)={_PAIR}",
        r"^geo:(?P<lat>[+-]?\d{1,2}(?:\.\d+)?),(?P<lon>[+-]?\d{1,3}(?:\.\d+)?)",
        rf"/place/[^/]*/@{_PAIR}",
        rf"/maps/@{_PAIR},(?:{_CLOSE_UP}[.\d]*z|\d{{1,3}}m)",
        rf"[#&]map={_CLOSE_UP}/(?P<lat>{_DEGREES})/(?P<lon>{_DEGREES})",
    )
]
_LONGITUDE_FIRST = re.compile(r"//[^/]*(?:yandex|2gis)", re.IGNORECASE)
_NAME_IN_LINK = re.compile(r"(?:[?&](?:name|q|query|destination|daddr)=|/place/)([^&/#]+)|[?&]address=([^&#]+)")
# With fewer decimals, two numbers are more likely rooms or times.
_PLAIN = re.compile(r"(?<![\w.-])([+-]?\d{1,2}\.\d{3,})°?(?: ?[,;] ?| )([+-]?\d{1,3}\.\d{3,})°?(?![\w.])")
_ANGLE = r"(\d{1,3}(?:\.\d+)?) ?°(?: ?(\d{1,2}(?:\.\d+)?) ?['′’])?(?: ?(\d{1,2}(?:\.\d+)?) ?(?:[\"″”]|''))? ?"
_BY_COMPASS = re.compile(rf"(?<![\d.]){_ANGLE}([NS])[,; ]*{_ANGLE}([EOW])\b")


def point_in(text: str) -> Point | None:
    """A shortened link holds none, and is never followed."""
    for url in map(unquote_plus, MAP_URL.findall(text)):
        for pattern in _IN_LINK:
            if found := pattern.search(url):
                lat, lon = float(found["lat"]), float(found["lon"])
                if point := on_earth(lon, lat) if _LONGITUDE_FIRST.search(url) else on_earth(lat, lon):
                    return point
    text = MAP_URL.sub(" ", text)
    if found := _BY_COMPASS.search(text):
        return on_earth(_angle(*found.groups()[:4]), _angle(*found.groups()[4:]))
    found = _PLAIN.search(text)
    return on_earth(float(found[1]), float(found[2])) if found else None


def without_points(text: str) -> str:
    """Each leaves a semicolon."""
    return _PLAIN.sub(";", _BY_COMPASS.sub(";", MAP_URL.sub(";", text)))


def name_in_link(text: str) -> str:
    """The venue and address that a link to a map spells out, if it does."""
    found = [match for url in MAP_URL.findall(text)[:1] for match in _NAME_IN_LINK.findall(url)]
    names = [unquote_plus(name or address) for name, address in sorted(found, reverse=True)]
    names = [
        without_points(name).strip("; ()") for name in names if not name.startswith(("place_id:", "loc:", "data="))
    ]
    return ", ".join(name for name in dict.fromkeys(names) if re.search(r"[^\W\d]", name))


def on_earth(lat: float, lon: float) -> Point | None:
    """Programs write 0, 0 for none."""
    return (lat, lon) if abs(lat) <= 90 and abs(lon) <= 180 and (lat, lon) != (0, 0) else None


def _angle(degrees: str, minutes: str | None, seconds: str | None, side: str) -> float:
    return (float(degrees) + float(minutes or 0) / 60 + float(seconds or 0) / 3600) * (-1 if side in "SW" else 1)
