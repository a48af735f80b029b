"""What a restore must not undo: forgetting, pauses, opt-outs, the retention period, targets, alerts already sent."""

from __future__ import annotations

import sqlite3
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import TypeVar

from sqlite_utils import Database

from assistant.alerts.inbox import Claims
from assistant.campus.wifi_logs.opt_out_list import OptOutList
from assistant.campus.wifi_logs.registry import (
    CLOCK_BELIEVED,
    RETENTION,
    Owners,
    Registry,
)
from assistant.errors import DamagedError, store_fault
from assistant.person.person import Person
from assistant.places.tombstones import Buried
from assistant.store.database import connect, transaction

Facts = TypeVar("Facts")


def read_if_possible(file: Path, read: Callable[[Database], Facts]) -> Facts | None:
    """The file is about to be replaced, so it may be damaged or of another version. It is never written to."""
    if not file.exists():
        return None
    try:
        with Database(connect(file), execute_plugins=False) as db:
            db.execute("BEGIN")
            return read(db)
    except (sqlite3.Error, ValueError) as error:
        if isinstance(store_fault(error), DamagedError | None):
            return None
        raise


@dataclass(frozen=True)
class PersonFacts:
    buried: Buried
    claims: Claims
    targets: list[tuple[str]]

    @classmethod
    def of(cls, db: Database, now: int) -> PersonFacts:
        targets = db.execute("SELECT url FROM targets ORDER BY rowid").fetchall() if db["targets"].exists() else []
        return cls(Buried.of(db), Claims.of(db, now), targets)

    def apply(self, person: Person) -> int:
        """Gives the number of records that it erased."""
        erased = person.forgetting.again(self.buried).records
        self.claims.add_to(person.db)
        with transaction(person.db):
            person.db.conn.executemany("INSERT OR IGNORE INTO targets (url) VALUES (?)", self.targets)
        person.adapters.new_generation()  # a fit that is under way saw another history
        return erased


@dataclass(frozen=True)
class SiteFacts:
    tables: set[str]  # that hold anything; a forecast leaves an empty file behind, which is nobody's work
    retention: dict[str, str | None]
    opt_outs: OptOutList
    devices: dict[int, Owners]  # of those who opted out

    @classmethod
    def of(cls, db: Database) -> SiteFacts:
        registry, tables = Registry(db), (table for table in db.table_names() if not table.startswith("_"))
        used = {table for table in tables if db.execute(f'SELECT 1 FROM "{table}"').fetchone()}
        opt_outs = OptOutList.of(db)
        devices = {device: registry.owners(device) for id in opt_outs.since for device in registry.devices_of(id)}
        return cls(used, {key: registry.fact(key) for key in (RETENTION, CLOCK_BELIEVED)}, opt_outs, devices)

    def apply(self, db: Database) -> None:
        """All but the list itself."""
        registry = Registry(db)
        with transaction(db):
            for key, value in self.retention.items():
                registry.set_fact(key, registry.fact(key) if value is None else value)
            for device, owners in self.devices.items():
                registry.add_logins(device, owners, set(self.opt_outs.since))
