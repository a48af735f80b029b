"""Folders for copies of people's data. A killed process leaves its folder behind, and the next one clears it away."""

import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from filelock import FileLock, Timeout

from assistant.store.database import make_private_folder

_PREFIX, _LOCK = ".wherenext-scratch-", "lock"


@contextmanager
def scratch_folder(parent: Path) -> Iterator[Path]:
    """An empty, owner-only folder under `parent`, so on the same disk."""
    make_private_folder(parent)
    sweep(parent)
    held = Path(tempfile.mkdtemp(prefix=_PREFIX, dir=parent))
    try:
        with FileLock(held / _LOCK, mode=0o600):
            (folder := held / "files").mkdir(0o700)
            yield folder
    finally:
        shutil.rmtree(held, ignore_errors=True)


def sweep(parent: Path) -> None:
    """Removes the scratch folders whose processes have ended. A folder gets its files only once it is locked."""
    for files in parent.glob(f"{_PREFIX}*/files"):
        with suppress(Timeout, OSError):
            with FileLock(files.with_name(_LOCK), timeout=0, mode=0o600):
                pass
            shutil.rmtree(files.parent)
