"""The building that someone means by an address, by coordinates or by a link to a map."""

from datetime import datetime

from assistant.calendars.limits import MAX_LOCATION
from assistant.calendars.location import read_spot
from assistant.calendars.matching import building_at
from assistant.calendars.points import MAP_URL, name_in_link, point_in
from assistant.errors import AssistantError
from assistant.maps.found import MapPlace
from assistant.maps.maps import Maps
from assistant.person.editing import OwnPlaces
from assistant.places.building import Building


def place_at(places: OwnPlaces, maps: Maps, now: datetime, text: str, location: str) -> Building:
    """Their own place of that name or at that spot. Failing that a new one, which is named after `location`."""
    if max(len(text), len(location)) > MAX_LOCATION:
        raise AssistantError(f"An address or a link can have at most {MAX_LOCATION:,} characters.")
    if places.called(text):
        return places.find(text)
    point = point_in(text)
    found = MapPlace("", *point, "address") if point else maps.find(name_in_link(text) or text, places.positions(now))
    if found is None:
        raise _not_found(places, maps, text)
    if found.is_exact and (own := building_at(found, (building for building, _ in places.directory()))):
        return own
    spot = read_spot(location)
    names = [spot.venue, spot.street, found.name, f"{found.lat:.5f}, {found.lon:.5f}"]
    free = [name for name in names if name and not places.called(name)]
    added = places.add(free[0], found.lat, found.lon) if free else places.find(str(names[-1]))
    return added if found.type == "unknown" else places.set_type(added, found.type)


def _not_found(places: OwnPlaces, maps: Maps, text: str) -> AssistantError:
    if MAP_URL.search(text):
        return AssistantError("That link holds no position. Open it, and paste the long link or the coordinates.")
    if maps.meanings(text):
        return AssistantError(f"The map has several places for {text!r}. Add its town or its street.")
    other = "It is not on the map either" if maps.revision() else "An address needs a map (`wherenext map add`)"
    return AssistantError(f"{places.no_such(text)} {other}; coordinates or a link to a map will do.")
