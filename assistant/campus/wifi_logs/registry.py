"""The site's file: its key's fingerprint, who owns which device, who has opted out, and what the logs have covered."""

import json
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from itertools import groupby
from operator import itemgetter
from typing import NamedTuple

from sqlite_utils import Database

from assistant.campus.wifi_logs.key import device_of_stand_in
from assistant.places.anchors import radio_key

FINGERPRINT, REALM, ZONE, RETENTION = "key fingerprint", "realm", "zone", "retention days"
DOUBTS, FORMER_REALMS, OPTED_IN = "doubtful opt-outs", "former realms", "opted in"
CLOCK_BELIEVED, RECENT_SINCE = "clock believed", "recent since"
MISSING_LOG_S = 23 * 3600  # a day, even a short one, with no log; no session is taken across it

# An edge in `devices.edges` is a JSON array of these. Changing them takes a migration.
_STORED_EDGE = ("is_last", "time", "kind", "access_point", "lasted")

Owners = list[tuple[int, str]]  # the time and person of logins on one device, in order


class Edge(NamedTuple):
    """A device's first or last event in a stretch of logs."""

    is_last: bool
    time: int
    kind: int
    access_point: str
    lasted: int


@dataclass
class Device:
    id: int
    visited: int = 0  # a bit for each access point that it has stayed at
    first_seen: int = 0
    last_seen: int = 0
    edges: list[Edge] = field(default_factory=list)

    @property
    def mobility(self) -> int:
        return self.visited.bit_count()


class Registry:
    """Call what writes inside a transaction."""

    def __init__(self, db: Database) -> None:
        self._conn = db.conn

    def fact(self, key: str) -> str | None:
        row = self._conn.execute("SELECT value FROM log_facts WHERE key = ?", [key]).fetchone()
        return row[0] if row else None

    def set_fact(self, key: str, value: object) -> None:
        self._conn.execute("DELETE FROM log_facts WHERE key = ?", [key])
        if value is not None:
            self._conn.execute("INSERT INTO log_facts (key, value) VALUES (?, ?)", (key, str(value)))

    def owners(self, device: int) -> Owners:
        query = "SELECT time, person FROM device_owners WHERE device = ? ORDER BY time, person"
        return self._conn.execute(query, [device]).fetchall()

    def add_logins(self, device: int, logins: Owners, timeless: set[str]) -> None:
        """Of the `timeless`, such as someone who has opted out, only whose device it is stays known."""
        merged = sorted({*self.owners(device), *logins})
        runs = [list(run) for _, run in groupby(merged, itemgetter(1))]
        ends = {login for run in runs for login in (run[0], run[-1])}
        if len(runs) == 1 and merged[0][1] in timeless:
            ends = {(0, merged[0][1])}
        self._conn.execute("DELETE FROM device_owners WHERE device = ?", [device])
        rows = [(device, time, person) for time, person in ends]
        self._conn.executemany("INSERT INTO device_owners (device, time, person) VALUES (?, ?, ?)", rows)

    def knows_logins(self) -> bool:
        return self._conn.execute("SELECT 1 FROM device_owners").fetchone() is not None

    def people(self) -> set[str]:
        return {person for (person,) in self._conn.execute("SELECT DISTINCT person FROM device_owners")}

    def ownerships(self) -> int:
        return self._conn.execute(
            "SELECT count(*) FROM (SELECT DISTINCT device, person FROM device_owners)"
        ).fetchone()[0]

    def devices_of(self, person: str) -> list[int]:
        if (device := device_of_stand_in(person)) is not None:
            return [device]
        query = "SELECT DISTINCT device FROM device_owners WHERE person = ? ORDER BY device"
        return [device for (device,) in self._conn.execute(query, [person])]

    def device(self, id: int) -> Device:
        query = "SELECT visited, first_seen, last_seen, edges FROM devices WHERE id = ?"
        if (row := self._conn.execute(query, [id]).fetchone()) is None:
            return Device(id)
        visited, first_seen, last_seen, stored = row
        edges = [Edge(**dict(zip(_STORED_EDGE, edge, strict=True))) for edge in json.loads(stored)]
        return Device(id, visited=int.from_bytes(visited), first_seen=first_seen, last_seen=last_seen, edges=edges)

    def save_device(self, device: Device) -> None:
        visited = device.visited.to_bytes(device.visited.bit_length() // 8 + 1)
        edges = json.dumps([[getattr(edge, name) for name in _STORED_EDGE] for edge in device.edges])
        self._conn.execute(
            "REPLACE INTO devices (id, visited, first_seen, last_seen, edges) VALUES (?, ?, ?, ?, ?)",
            (device.id, visited, device.first_seen, device.last_seen, edges),
        )

    def logged(self, more: Iterable[tuple[int, int]] = ()) -> list[tuple[int, int]]:
        """The stretches of time that the logs cover, with `more` of them."""
        stretches: list[tuple[int, int]] = []
        for first, last in sorted([*self._conn.execute("SELECT first, last FROM logged_times"), *more]):
            if stretches and first - stretches[-1][1] < MISSING_LOG_S:
                stretches[-1] = (stretches[-1][0], max(last, stretches[-1][1]))
            else:
                stretches.append((first, last))
        return stretches

    def save_logged(self, stretches: Sequence[tuple[int, int]], access_points: Iterable[str]) -> None:
        self._conn.execute("DELETE FROM logged_times")
        self._conn.executemany("INSERT INTO logged_times (first, last) VALUES (?, ?)", stretches)
        self._conn.executemany("INSERT OR IGNORE INTO logged_access_points (name) VALUES (?)", zip(access_points))

    def access_points(self) -> list[str]:
        return [name for (name,) in self._conn.execute("SELECT name FROM logged_access_points ORDER BY name")]

    def buildings(self, access_points: Iterable[str]) -> list[str | None]:
        """Where the site's list of places puts each."""
        listed = dict(self._conn.execute("SELECT name, building FROM listed_access_points"))
        return [listed.get(name.casefold()) or listed.get(radio_key(name)) for name in access_points]

    def opt_outs(self) -> dict[str, int]:
        return dict(self._conn.execute("SELECT person, since FROM opt_outs ORDER BY since, person"))

    def opted_out_since(self, person: str) -> int | None:
        row = self._conn.execute("SELECT since FROM opt_outs WHERE person = ?", [person]).fetchone()
        return row[0] if row else None

    def opt_out(self, person: str, since: int) -> None:
        self._conn.execute("INSERT OR IGNORE INTO opt_outs (person, since) VALUES (?, ?)", (person, since))
        for device in self.devices_of(person):
            self._conn.execute("DELETE FROM devices WHERE id = ?", [device])
            self.add_logins(device, [], {person})

    def opt_in(self, person: str) -> bool:
        return bool(self._conn.execute("DELETE FROM opt_outs WHERE person = ?", [person]).rowcount)

    def expire(self, cutoff: int) -> None:
        """Drops what is older, except whose each device is: a login may be months before the sessions that follow."""
        self._conn.execute("DELETE FROM devices WHERE last_seen < ?", [cutoff])
        for (id,) in self._conn.execute("SELECT id FROM devices WHERE first_seen < ?", [cutoff]).fetchall():
            device = self.device(id)
            device.first_seen, device.edges = cutoff, [edge for edge in device.edges if edge.time >= cutoff]
            self.save_device(device)
        self._conn.execute(
            """DELETE FROM device_owners AS old WHERE time < :cutoff AND EXISTS
            (SELECT 1 FROM device_owners WHERE device = old.device AND time > old.time AND time < :cutoff)""",
            {"cutoff": cutoff},
        )
        self._conn.execute("UPDATE OR REPLACE device_owners SET time = 0 WHERE time < ?", [cutoff])
