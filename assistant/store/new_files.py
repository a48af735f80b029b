"""Making store files in memory, so that each costs one write and a share of a sync, however much goes into it."""

import os
import sqlite3
from collections.abc import Callable, Iterator, Mapping
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

from sqlite_utils import Database

from assistant.store.database import Schema, make_private_folder, owner_only, transaction, turn_at_making
from assistant.store.folder import erase_store_file
from assistant.store.scratch import scratch_folder

_IN_WAL_MODE = b"\2\2"  # in the header
_SYNCS_AT_ONCE = 16  # the disk takes about as long for these as for one


class Blank:
    """What every new file starts as. One connection makes them all, so it reads the schema and each query once."""

    def __init__(self, schema: Schema, prepare: Callable[[Database], object]) -> None:
        self._db = Database(sqlite3.connect(":memory:"), execute_plugins=False)
        self._db.execute("PRAGMA secure_delete = ON")
        self._db.execute("PRAGMA temp_store = MEMORY")
        with transaction(self._db):
            for part in schema:
                part.apply(self._db)
            prepare(self._db)
        self._db.vacuum()  # A rollback does not restore free pages, and one person's rows would reach the next file.
        self._db.execute("PRAGMA foreign_keys = ON")

    @contextmanager
    def filling(self) -> Iterator[Database]:
        """Inside a transaction, after which it is blank again."""
        self._db.conn.execute("BEGIN")
        try:
            yield self._db
        finally:
            self._db.conn.rollback()

    def close(self) -> None:
        self._db.close()


def create_files(folder: Path, contents: Mapping[Path, bytes]) -> set[Path]:
    """From serialised databases, each whole or not at all. Gives those that it made: another process may be first."""
    make_private_folder(folder)
    with scratch_folder(folder.parent) as scratch:
        drafts = [scratch / path.name for path in contents]
        if len(drafts) > 1:
            from concurrent.futures import ThreadPoolExecutor

            with ThreadPoolExecutor(_SYNCS_AT_ONCE) as pool:
                list(pool.map(_write, drafts, contents.values()))
        else:
            _write(drafts[0], *contents.values())
        with turn_at_making(folder):
            missing = [path for path in contents if not path.exists()]
            for path in missing:
                erase_store_file(path)  # a log left by a deleted file would be read as this one's
                (scratch / path.name).replace(path)
    with suppress(OSError), ExitStack() as closing:  # Windows cannot sync a folder, and need not
        closing.callback(os.close, descriptor := os.open(folder, os.O_RDONLY))
        os.fsync(descriptor)
    return set(missing)


def _write(path: Path, content: bytes) -> None:
    with open(path, "wb", opener=owner_only) as file:
        file.write(content)
        file.seek(18)
        file.write(_IN_WAL_MODE)
        file.flush()
        os.fsync(file.fileno())
