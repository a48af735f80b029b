"""Single facts about a person, by key."""

from pathlib import Path

from sqlite_utils import Database

from assistant.store import schema
from assistant.store.database import open_database

ORIGIN, SITE = "origin", "site"  # a key, and its value for someone whom a site's logs brought
FORGETTING = "forgetting"  # a key that is there until what was forgotten has left the file


class Profile:
    def __init__(self, db: Database) -> None:
        self._db = db

    def get(self, key: str) -> str | None:
        row = self._db.execute("SELECT value FROM profile WHERE key = ?", [key]).fetchone()
        return row[0] if row else None

    def set(self, key: str, value: str | None) -> None:
        """None removes the fact."""
        if value is None:
            self._db.execute("DELETE FROM profile WHERE key = ?", [key])
        else:
            self._db.execute("INSERT OR REPLACE INTO profile (key, value) VALUES (?, ?)", [key, value])


def name_in(file: Path) -> str | None:
    """None for a file whose making was cut short."""
    with open_database(file, schema.PERSON) as db:
        return Profile(db).get("name")
