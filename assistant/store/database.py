"""Opening a store file, and writing to it in transactions."""

import os
import sqlite3
import time
from collections.abc import Iterator, Mapping
from contextlib import AbstractContextManager, ExitStack, contextmanager
from functools import cache
from pathlib import Path

from sqlite_utils import Database, Migrations

from assistant.errors import DAMAGED, DamagedError, NewerStoreError, StoreError, store_errors

Schema = tuple[Migrations, ...]

BUSY_TIMEOUT_S = 120
TURN_S = 0.1  # a writer that waits for the lock tries this often
# While the service holds a file open, its log would otherwise keep the size of the largest import.
_KEPT_LOG_BYTES = 16 * 2**20


def open_database(path: Path, schema: Schema) -> Database:
    """The file, made owner-only if it is new, in WAL mode and at the current schema."""
    with store_errors(path), ExitStack() as on_failure:
        db = on_failure.enter_context(Database(connect(path), execute_plugins=False))
        _migrate(db, path, schema)
        db.execute("PRAGMA foreign_keys = ON")
        db.execute(f"PRAGMA journal_size_limit = {_KEPT_LOG_BYTES}")
        on_failure.pop_all()
    return db


def connect(path: Path) -> sqlite3.Connection:
    """With no look at what the file holds."""
    if not path.exists():
        make_private_folder(path.parent)
        # SQLite gives its WAL files the mode of the database.
        os.close(os.open(path, os.O_CREAT | os.O_WRONLY, 0o600))
    conn = sqlite3.connect(path, timeout=BUSY_TIMEOUT_S)
    conn.execute("PRAGMA secure_delete = ON")
    return conn


def owner_only(path: str, flags: int) -> int:
    return os.open(path, flags, 0o600)


def make_private_folder(path: Path) -> None:
    if not path.is_dir():
        make_private_folder(path.parent)
        try:
            path.mkdir(mode=0o700, exist_ok=True)
        except FileExistsError:
            raise StoreError(f"{path} should be a folder, but is a file. Check WHERENEXT_HOME.") from None


@contextmanager
def transaction(db: Database) -> Iterator[None]:
    """All or nothing. It takes the write lock at once, so what is read inside stays true. Calls may nest."""
    if db.conn.in_transaction:
        with db.atomic():
            yield
        return
    db.conn.execute("BEGIN IMMEDIATE")
    with db.conn:
        yield


@contextmanager
def snapshot(conn: sqlite3.Connection) -> Iterator[None]:
    """Several reads that see one state of the file, whatever another process commits meanwhile."""
    if conn.in_transaction:
        yield
        return
    conn.execute("BEGIN")
    with conn:
        yield


def insert(db: Database, table: str, row: Mapping[str, object], *, on_conflict: str = "ABORT") -> sqlite3.Cursor:
    """One row, by the names of its columns."""
    query = f"INSERT OR {on_conflict} INTO {table} ({', '.join(row)}) VALUES (:{', :'.join(row)})"
    return db.execute(query, dict(row))


def empty_log(conn: sqlite3.Connection) -> bool:
    """Clears the write-ahead log, which holds pages as they were. False if another program would not stop reading."""
    deadline, (usual_ms,) = time.monotonic() + BUSY_TIMEOUT_S, conn.execute("PRAGMA busy_timeout").fetchone()
    conn.execute(f"PRAGMA busy_timeout = {TURN_S * 1000:.0f}")  # it holds the write lock while it waits for readers
    try:
        while conn.execute("PRAGMA wal_checkpoint(TRUNCATE)").fetchone()[0]:
            if time.monotonic() > deadline:
                return False
            time.sleep(TURN_S)
        return True
    finally:
        conn.execute(f"PRAGMA busy_timeout = {usual_ms}")


def _migrate(db: Database, path: Path, schema: Schema) -> None:
    try:
        done = steps_done(db.conn)
    except (sqlite3.OperationalError, UnicodeDecodeError) as error:
        if getattr(error, "sqlite_errorcode", sqlite3.SQLITE_ERROR) != sqlite3.SQLITE_ERROR:
            raise
        if not str(error).startswith("no such table"):
            raise DamagedError(f"{DAMAGED} ({path})") from error
        done = set()
    known = steps_of(schema)
    if done - known:
        raise NewerStoreError(f"{path} was written by a newer wherenext. Upgrade wherenext to open it.")
    if done != known:
        # Switching to WAL does not wait for other writers, so first openers take turns.
        with turn_at_making(path.parent):
            if db.table_names() and not db.table(Migrations.migrations_table).exists():
                raise DamagedError(f"{DAMAGED} ({path})")
            # An empty file has nothing to lose; its first record syncs it.
            db.execute(f"PRAGMA synchronous = {'FULL' if done else 'OFF'}")
            db.enable_wal()
            with transaction(db):
                for part in schema:
                    part.apply(db)
            db.execute("PRAGMA synchronous = FULL")


def turn_at_making(folder: Path) -> AbstractContextManager[object]:
    from filelock import FileLock

    return FileLock(folder / ".migrate.lock", mode=0o600)


def steps_done(conn: sqlite3.Connection) -> set[tuple[str, str]]:
    return set(conn.execute(f"SELECT migration_set, name FROM {Migrations.migrations_table}"))


@cache
def steps_of(schema: Schema) -> frozenset[tuple[str, str]]:
    with Database(memory=True, execute_plugins=False) as empty:
        return frozenset((part.name, step.name) for part in schema for step in part.pending(empty))
