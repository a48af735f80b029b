"""Telling that a person's file has changed, without opening it."""

import os
from collections.abc import Iterator

from assistant.store.folder import DataFolder

SETTLES_S = 2  # a write that is younger may not be committed yet, or may share its time with the next

Stamp = tuple[tuple[int, int, int], ...]  # the inode, time and size of a file, and of its log if that holds anything


def stamps_in(folder: DataFolder) -> dict[str, Stamp]:
    """By path, in order. A write shows in a file or, while any program holds it open, in its log."""
    people = sorted(entry.path for entry in folder.person_entries())
    logs = {str(log) for log in folder.people.glob("*-wal")}
    stamps = {file: tuple(_stats(file, *({f"{file}-wal"} & logs))) for file in people}
    return {file: stamp for file, stamp in stamps.items() if stamp}


def stamp_of(file: str) -> Stamp:
    return tuple(_stats(file, f"{file}-wal"))


def is_settled(stamp: Stamp, taken_ns: int) -> bool:
    """Whether any later write is sure to give another."""
    return all(abs(taken_ns - written) >= SETTLES_S * 10**9 for _, written, _ in stamp)


def _stats(*paths: str) -> Iterator[tuple[int, int, int]]:
    for index, path in enumerate(paths):
        try:
            found = os.stat(path)  # noqa: PTH116 (a Path for each of thousands of files is slow)
        except FileNotFoundError:
            return
        if found.st_size or not index:  # a reader makes an empty log
            # A copy that is put over a file may keep its old mtime. Opening a log can change its ctime.
            yield found.st_ino, found.st_mtime_ns if index else max(found.st_mtime_ns, found.st_ctime_ns), found.st_size
