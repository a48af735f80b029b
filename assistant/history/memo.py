"""What was read from a person's file, kept until any connection, in any process, writes to it."""

import sqlite3
from collections.abc import Callable, Hashable
from typing import Any, TypeVar

from assistant.history.spans import FOREVER

MOST_KEPT = 8

_Value = TypeVar("_Value")


class Memo:
    def __init__(self, conn: sqlite3.Connection) -> None:
        self._conn = conn
        self._revision: tuple[int, int] | None = None
        self._kept: dict[Hashable, tuple[int, Any, int]] = {}

    def as_known(self, key: Hashable, at: int, read: Callable[[], tuple[_Value, int]]) -> _Value:
        """`read` gives the value as known at `at`, and the later moment from which it may be another."""
        if self._conn.in_transaction:  # which may yet be rolled back, and no counter shows that
            return read()[0]
        # Taken before the read, so a write that slips in between is noticed next time.
        revision = self._conn.execute("PRAGMA data_version").fetchone()[0], self._conn.total_changes
        if revision != self._revision or len(self._kept) > MOST_KEPT:
            self._revision, self._kept = revision, {}
        kept = self._kept.get(key)
        if kept is None or not kept[0] <= at < kept[2]:
            kept = self._kept[key] = (at, *read())
        return kept[1]

    def table(self, key: Hashable) -> dict[Any, Any]:
        """For the caller to fill with what does not depend on the time. A write empties it."""
        return self.as_known(key, 0, lambda: ({}, FOREVER))
