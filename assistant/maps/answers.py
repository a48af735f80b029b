"""What the maps and a geocoder have said of one person's locations. Alerts read this, and never wait for a server."""

from __future__ import annotations

import json
from collections.abc import Collection, Iterable
from dataclasses import astuple
from typing import TYPE_CHECKING

from sqlite_utils import Database

from assistant.maps.found import MapPlace, Meaning
from assistant.maps.maps import Maps
from assistant.progress import Progress
from assistant.store.database import transaction
from assistant.times import DAY_S

if TYPE_CHECKING:
    from assistant.maps.geocoder import Geocoder

ASK_AGAIN_S = 30 * DAY_S  # for a location that a geocoder did not find
MOST_KEPT_POINTS = 500  # a street that every village has is looked up afresh

_NOT_AMONG = "location NOT IN (SELECT value FROM json_each(?))"


class Answers:
    def __init__(self, db: Database, maps: Maps) -> None:
        self._db, self.maps = db, maps

    def from_maps(self, location: str, revision: str) -> list[Meaning]:
        query = "SELECT meanings FROM looked_up WHERE location = ? AND maps = ?"
        row = self._db.execute(query, [location, revision]).fetchone()
        return _read(row[0]) if row else self.maps.meanings(location)

    def from_geocoder(self, location: str) -> list[Meaning]:
        row = self._db.execute("SELECT meanings FROM geocoded WHERE location = ?", [location]).fetchone()
        return _read(row[0]) if row else []

    def last_geocoded(self) -> object:
        """Changes with a geocoder's answers."""
        return self._db.execute("SELECT count(*), total(asked) FROM geocoded").fetchone()

    def any_kept(self) -> bool:
        return bool(self._db.execute("SELECT 1 FROM looked_up UNION ALL SELECT 1 FROM geocoded LIMIT 1").fetchone())

    def keep(self, locations: Collection[str], questions: Iterable[str]) -> None:
        """Looks the new locations up on the maps, so that no forecast has to, and erases what is kept of any other."""
        revision, conn = self.maps.revision(), self._db.conn
        known = {location for (location,) in conn.execute("SELECT location FROM looked_up WHERE maps = ?", [revision])}
        new = ((location, self.maps.meanings(location)) for location in locations if revision and location not in known)
        rows = [
            (location, revision, _written(found))
            for location, found in new
            if sum(1 + len(meaning.namesakes) for meaning in found) <= MOST_KEPT_POINTS
        ]
        with transaction(self._db):
            conn.execute(f"DELETE FROM looked_up WHERE maps != ? OR {_NOT_AMONG}", [revision, json.dumps([*locations])])
            conn.execute(f"DELETE FROM geocoded WHERE {_NOT_AMONG}", [json.dumps([*questions])])
            conn.executemany("REPLACE INTO looked_up (location, maps, meanings) VALUES (?, ?, ?)", rows)

    def unasked(self, questions: Iterable[str], now: int) -> list[str]:
        query = "SELECT location FROM geocoded WHERE meanings != '[]' OR asked > ?"
        answered = {location for (location,) in self._db.execute(query, [now - ASK_AGAIN_S])}
        return [question for question in dict.fromkeys(questions) if question not in answered]

    def ask(self, geocoder: Geocoder, questions: list[str], now: int, progress: Progress) -> None:
        """Each answer is kept as it comes."""
        for done, question in enumerate(questions):
            progress("Looking up addresses online", done, len(questions))
            row = [question, now, _written(geocoder.ask(question))]
            self._db.execute("REPLACE INTO geocoded (location, asked, meanings) VALUES (?, ?, ?)", row)


def _written(meanings: list[Meaning]) -> str:
    return json.dumps([(astuple(each.place), each.rank, each.says_where, each.namesakes) for each in meanings])


def _read(text: str) -> list[Meaning]:
    return [Meaning(MapPlace(*place), tuple(rank), *rest) for place, rank, *rest in json.loads(text)]
