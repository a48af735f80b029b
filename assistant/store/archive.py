"""Reading a ZIP that holds store files. Members are asked for by name, and no name in it ever becomes a path."""

import json
import os
import shutil
import sqlite3
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any
from zipfile import ZIP_DEFLATED, ZIP_STORED, BadZipFile, ZipFile, ZipInfo

from assistant.errors import DamagedError, NewerStoreError, store_fault
from assistant.store.database import Schema, connect, open_database
from assistant.store.integrity import damaged_files, has_layout

MB = 2**20
LATEST_INSTANT = 2**33
NEWER = "a newer wherenext wrote it. Upgrade wherenext to use it"

_ALWAYS_FITS, _BEST_PACKING = 64 * MB, 100  # a larger member that packs better than this is no history or model


class BadArchiveError(ValueError):
    """The message finishes the sentence "It cannot be loaded: ..."."""


class Archive:
    def __init__(self, packed: ZipFile, kind: str) -> None:
        self._packed, self._kind = packed, kind

    @property
    def foreign(self) -> BadArchiveError:
        return BadArchiveError(f"it is a ZIP file, but not one that `wherenext {self._kind}` wrote")

    def names(self) -> list[str]:
        return self._packed.namelist()

    def manifest(self, version: int, most_bytes: int) -> dict[str, Any]:
        try:
            manifest = json.loads(self.read(f"{self._kind}.json", most_bytes))
        except ValueError:
            raise self.foreign from None
        match manifest:
            case {"format": str(kind), "version": int(found)} if kind == f"wherenext {self._kind}":
                if found > version:
                    raise BadArchiveError(NEWER)
                return manifest
        raise self.foreign

    def read(self, name: str, most_bytes: int) -> bytes:
        with self._packed.open(self.member(name, most_bytes)) as stream:
            return stream.read(most_bytes)

    def unpack_store(self, name: str, most_bytes: int, path: Path, schema: Schema) -> None:
        """Writes it to a new file, brings it to this version's tables, and holds it to those."""
        member = self.member(name, most_bytes)
        connect(path).close()
        with self._packed.open(member) as stream, path.open("wb") as file:
            shutil.copyfileobj(stream, file, MB)
            file.flush()
            os.fsync(file.fileno())
        try:
            if any(damaged_files([path])):
                raise DamagedError
            with open_database(path, schema) as db:
                if not has_layout(db, schema):
                    raise BadArchiveError(f"its {name} is not in the form that wherenext keeps")
                db.enable_wal()
        except NewerStoreError:
            raise BadArchiveError(NEWER) from None
        except (DamagedError, sqlite3.Error) as error:
            if not isinstance(store_fault(error), DamagedError | None):
                raise
            raise BadArchiveError(f"its {name} is damaged") from error

    def member(self, name: str, most_bytes: int) -> ZipInfo:
        try:
            member = self._packed.getinfo(name)
        except KeyError:
            raise BadArchiveError(f"it has no {name}") from None
        if member.compress_type not in (ZIP_STORED, ZIP_DEFLATED) or member.header_offset < 0:
            raise BadZipFile(name)
        # zipfile stops at the stated size, so the stated size is the one to check.
        if member.file_size > min(most_bytes, max(_ALWAYS_FITS, _BEST_PACKING * member.compress_size)):
            raise BadArchiveError(f"its {name} unpacks to {member.file_size / MB:,.0f} MB, which is too large")
        return member


@contextmanager
def open_archive(path: Path, kind: str) -> Iterator[Archive]:
    """`kind` is the command that writes it. zipfile checks each member's CRC as it is read."""
    try:
        with ZipFile(path) as packed:
            yield Archive(packed, kind)
    except (BadZipFile, zlib.error, EOFError, RuntimeError, UnicodeDecodeError) as error:
        raise BadArchiveError(f"it is not a {kind}, or it was cut short or damaged") from error


def write_manifest(packed: ZipFile, kind: str, version: int, **facts: object) -> None:
    manifest = {"format": f"wherenext {kind}", "version": version, **facts}
    packed.writestr(f"{kind}.json", json.dumps(manifest, indent=1))
