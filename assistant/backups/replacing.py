"""Putting one store file in the place of another that running programs may have open."""

import sqlite3
from collections.abc import Callable
from contextlib import closing, suppress
from pathlib import Path

from assistant.errors import DamagedError, store_errors
from assistant.store.database import connect, empty_log, make_private_folder
from assistant.store.folder import erase_store_file


class _Overtaken(Exception):
    pass


def put_in_place(source: Path, target: Path, is_unchanged: Callable[[], bool]) -> bool:
    """All or nothing. `is_unchanged` is asked once no other process can write; if it says no, this does nothing."""
    if target.exists():
        try:
            with suppress(DamagedError), store_errors(target):
                _copy_over(source, target, is_unchanged)
                return True
        except _Overtaken:
            return False
    make_private_folder(target.parent)
    erase_store_file(target)  # its log would be read as the new file's
    source.replace(target)
    return True


def _copy_over(source: Path, target: Path, is_unchanged: Callable[[], bool]) -> None:
    """As one transaction of the target, so whoever has it open sees the old contents or the new."""
    with closing(connect(source)) as new, closing(connect(target)) as old:
        # In any other mode our own lock would shut out the question, and wherenext has not written the file.
        asked = old.execute("PRAGMA journal_mode").fetchone() != ("wal",)

        def after_a_page(status: int, left: int, total: int) -> None:
            nonlocal asked
            if status == sqlite3.SQLITE_OK and not asked:
                asked = True
                if not is_unchanged():
                    raise _Overtaken

        new.backup(old, pages=1, progress=after_a_page)
        empty_log(old)
