"""How long before its start a person wants to be at an event."""

import re
from collections.abc import Collection, Mapping
from datetime import timedelta

from sqlite_utils import Database

from assistant.calendars.event import Event
from assistant.errors import AssistantError
from assistant.places.building import Building
from assistant.store.database import insert, transaction

FLIGHT, TRAIN, LONGEST = timedelta(hours=2), timedelta(minutes=15), timedelta(hours=6)

_FLIGHT = r"flights?|fly|flying|(?:hin|rück|ab)?flug|vol|vuelo|volo|voo|vlucht|flyg|lento|uçuş|рейс|перел[её]т"
_TRAIN = r"train|zug(?:fahrt)?|bahnfahrt|tren|treno|trem|comboio|trein|tåg|tog|juna|pociąg|vlak|поезд|ferry|fähre|coach"
_TO = r"(?:to|from|nach|von|vers|pour|à|a|de|para|per|naar|till|til|do|в|:)(?!\w)"
# "Flight to Oslo" and "✈ Oslo" say so themselves. "LH 441" could be a course, so it takes an airport too.
_IS_FLIGHT = re.compile(rf"✈|🛫|フライト|航班|항공편|^\W*(?i:(?:{_FLIGHT}) ?{_TO}|flight$)")
_MAY_BE_FLIGHT = re.compile(rf"\b(?i:{_FLIGHT})\b|\b(?:[A-Z]{{2}}|[A-Z]\d) ?\d{{2,4}}\b")
_AIRPORT = re.compile(
    r"(?i:airport|flughafen|a[eé]ro\w?p(?:ort|uert)|luchthaven|flygplats|lotnisko|аэропорт|空港|机场|공항)"
)
_AIRPORT_CODE = re.compile(r"(?:^|[ (])[A-Z]{3}\)?$")
_IS_TRAIN = re.compile(
    rf"🚆|🚄|🚂|新幹線|列車|高铁|^\W*(?i:(?:{_TRAIN}) ?{_TO}|(?:{_TRAIN})$)"
    r"|\b(?:ICE|TGV|AVE|KTX) ?\d+\b|\b(?:Eurostar|Amtrak)\b"
)


def margin_for(event: Event, own: Mapping[str, int]) -> timedelta:
    """Theirs for the series, else for the place, else what a flight or a train needs."""
    for key in (event.series, event.building and _place_key(event.building)):
        if key and key in own:
            return timedelta(minutes=own[key])
    if _IS_TRAIN.search(event.title):
        return TRAIN
    at_airport = _AIRPORT.search(event.location) or _AIRPORT_CODE.search(event.location)
    return (
        FLIGHT if _IS_FLIGHT.search(event.title) or (at_airport and _MAY_BE_FLIGHT.search(event.title)) else timedelta()
    )


class Margins:
    """Those that the person has set, in minutes."""

    def __init__(self, db: Database) -> None:
        self._db = db

    def by_key(self) -> dict[str, int]:
        return dict(self._db.execute("SELECT series, minutes FROM margins").fetchall())

    def by_title(self) -> dict[str, int]:
        return dict(self._db.execute("SELECT title, minutes FROM margins ORDER BY title").fetchall())

    def set(self, what: Building | Mapping[str, str], minutes: int | None) -> list[str]:
        """For a place, or for titles by series. None takes it away. Gives their names."""
        if minutes is not None and not timedelta() <= timedelta(minutes=minutes) <= LONGEST:
            raise AssistantError("You can arrive from 0 minutes to 6 hours early.")
        titles = {_place_key(what): what.name} if isinstance(what, Building) else what
        with transaction(self._db):
            for key, title in titles.items():
                self._db.execute("DELETE FROM margins WHERE series = ?", [key])
                if minutes is not None:
                    insert(self._db, "margins", {"series": key, "title": title, "minutes": minutes})
        return sorted(set(titles.values()))

    def keep_only(self, series: Collection[str]) -> None:
        """And those for places."""
        gone = [key for key in self.by_key() if key not in series and not key.startswith("place ")]
        self._db.conn.executemany("DELETE FROM margins WHERE series = ?", zip(gone))

    def merge_places(self, building: Building, into: Building) -> None:
        query = "UPDATE OR IGNORE margins SET series = ?, title = ? WHERE series = ?"
        self._db.execute(query, [_place_key(into), into.name, _place_key(building)])
        self.set(building, None)


def _place_key(building: Building) -> str:
    return f"place {building.id}"
