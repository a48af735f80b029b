"""What a list of everyone shows of each person, kept in one file so that thousands need not be opened.

It is only a cache. An entry counts while the person's file has the stamp that it had when it was read.
"""

import json
import sqlite3
from collections.abc import Mapping
from contextlib import closing, suppress
from pathlib import Path
from time import time_ns
from typing import NamedTuple

from assistant.errors import AssistantError
from assistant.store import schema
from assistant.store.database import open_database, owner_only, steps_done, steps_of
from assistant.store.folder import DataFolder
from assistant.store.profile import ORIGIN
from assistant.store.stamps import Stamp, is_settled, stamp_of, stamps_in

MANY = 20  # fewer people are quickly opened


class Details(NamedTuple):
    origin: str | None
    adapters: list[tuple[str, str, int]]  # the network, the id of the checkpoint that it fits, and when it was fitted
    calendars: int
    failing: int  # of those
    targets: int


class Summary(NamedTuple):
    stamp: Stamp
    name: str
    details: Details | None = None  # unlike the name they can change, so they are kept only under a settled stamp


class Summaries:
    def __init__(self, folder: DataFolder) -> None:
        self._folder, self.stamps = folder, stamps_in(folder)
        self._is_used = len(self.stamps) >= MANY
        self._loaded = self._load() if self._is_used else {}
        self._kept = _holding(self._loaded, self.stamps)

    def kept(self, file: str, *, details: bool) -> Summary | None:
        summary = self._kept.get(file)
        return summary if summary and (summary.details or not details) else None

    def read(self, file: str) -> Summary | None:
        """None for a file that has gone, or whose making was cut short."""
        taken, stamp = time_ns(), stamp_of(file)
        summary = _peek(file, stamp) if self._is_used and len(stamp) == 1 else None
        if stamp and not summary:
            with open_database(Path(file), schema.PERSON) as db:
                summary = _read(db.conn, stamp)
        if summary:
            self._kept[file] = summary if is_settled(stamp, taken) else summary._replace(details=None)
        return summary

    def refresh(self) -> None:
        """A file that cannot be read is left for whoever lists them to name."""
        for file in self.stamps.keys() - self._kept.keys():
            with suppress(AssistantError, sqlite3.Error, OSError, UnicodeDecodeError):
                self.read(file)
        self.save()

    def save(self) -> None:
        if self._is_used and self._kept == self._loaded:
            return
        path = self._folder.summaries_file
        with suppress(OSError):
            # In place, as a draft left by a kill would outlive an opt-out. Half a file does not parse.
            path.unlink(missing_ok=True)
            if self._is_used:
                held = _holding(self._kept, stamps_in(self._folder))
                with open(path, "x", opener=owner_only) as file:
                    file.write(json.dumps([self._key(), held]))
                if len(_holding(held, stamps_in(self._folder))) < len(held):  # someone may just have been erased
                    path.unlink(missing_ok=True)

    def _load(self) -> dict[str, Summary]:
        with suppress(OSError, ValueError, TypeError, AttributeError):
            key, entries = json.loads(self._folder.summaries_file.read_bytes())
            if key == self._key():
                return {
                    file: Summary(tuple(map(tuple, stamp)), name, details and Details(*details))
                    for file, (stamp, name, details) in entries.items()
                }
        return {}

    @staticmethod
    def _key() -> list[str]:
        """What another version could open, this one may not."""
        return sorted(map(" ".join, steps_of(schema.PERSON)))


def _holding(summaries: Mapping[str, Summary], stamps: Mapping[str, Stamp]) -> dict[str, Summary]:
    return {file: each for file, each in summaries.items() if each.stamp == stamps.get(file)}


def _peek(file: str, stamp: Stamp) -> Summary | None:
    """With no lock and no log, which is three times as quick. None if anything is amiss, or was written meanwhile."""
    as_it_lies = f"{Path(file).absolute().as_uri()}?immutable=1"
    with suppress(sqlite3.Error, UnicodeDecodeError), closing(sqlite3.connect(as_it_lies, uri=True)) as conn:
        summary = _read(conn, stamp) if steps_done(conn) == steps_of(schema.PERSON) else None
        return summary if stamp_of(file) == stamp else None
    return None


def _read(conn: sqlite3.Connection, stamp: Stamp) -> Summary | None:
    facts = dict(conn.execute("SELECT key, value FROM profile WHERE key IN ('name', ?)", [ORIGIN]))
    adapters = conn.execute("SELECT model, base, fitted FROM adapters").fetchall()
    counts = conn.execute("SELECT count(*), count(error), (SELECT count(*) FROM targets) FROM calendars").fetchone()
    return Summary(stamp, facts["name"], Details(facts.get(ORIGIN), adapters, *counts)) if facts.get("name") else None
