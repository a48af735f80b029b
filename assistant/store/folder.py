"""Where the files of a data folder are."""

import hashlib
import os
import re
import shutil
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from itertools import islice
from pathlib import Path

from assistant.errors import AssistantError

LONGEST_NAME = 1000

_PERSON_FILE = re.compile(r"[a-z0-9-]+-[0-9a-f]{12}\.db")


def default_home() -> Path:
    if home := os.environ.get("WHERENEXT_HOME"):
        return Path(home).expanduser()
    from platformdirs import user_data_path

    return user_data_path("wherenext", appauthor=False)


def person_name(typed: str) -> str:
    """Without the spaces around it. Names that differ in any other way, even by Unicode form, are different people."""
    name = typed.strip()
    if not name:
        raise AssistantError("A person's name cannot be empty.")
    if len(name) > LONGEST_NAME:
        raise AssistantError(f"A person's name can have at most {LONGEST_NAME:,} characters.")
    if re.search("[\0\ud800-\udfff]", name):
        raise AssistantError(f"{name!a} cannot be a person's name: part of it is not text.")
    return name


@dataclass(frozen=True)
class DataFolder:
    path: Path

    @property
    def site_file(self) -> Path:
        return self.path / "site.db"

    @property
    def settings_file(self) -> Path:
        return self.path / "settings.toml"

    @property
    def maps(self) -> Path:
        return self.path / "maps"

    @property
    def opt_outs_file(self) -> Path:
        return self.path / "opt-outs.json"

    def is_site(self) -> bool:
        return self.site_file.exists() or self.opt_outs_file.exists()

    @property
    def summaries_file(self) -> Path:
        return self.path / "people.json"

    @property
    def people(self) -> Path:
        return self.path / "people"

    def person_file(self, name: str) -> Path:
        # The digest keeps "Ana" and "ana" apart on any file system, and no name can leave the folder.
        readable = re.sub(r"[^a-z0-9]+", "-", name.lower()).strip("-")[:32] or "person"
        digest = hashlib.sha256(name.encode(errors="surrogatepass")).hexdigest()[:12]
        return self.people / f"{readable}-{digest}.db"

    def name_of(self, file: Path) -> str | None:
        """Whose file it is, where its own name shows that: for a site's ids, and for simple names."""
        readable = file.stem.rpartition("-")[0]
        spellings = (readable.replace("-", gap) for gap in "- ._")
        return next((n for each in spellings for n in (each, each.title()) if self.person_file(n) == file), None)

    def is_in_use(self, name: str) -> bool:
        """Whether a program has their file open, or was killed while it had."""
        return Path(f"{self.person_file(name)}-wal").exists()

    def secrets_folder(self, name: str) -> Path:
        return self.path / "secrets" / self.person_file(name).stem

    def person_files(self) -> list[Path]:
        return sorted(map(Path, self.person_entries()))

    def has_several_people(self) -> bool:
        """As quick among thousands as among two."""
        return len(list(islice(self.person_entries(), 2))) > 1

    def person_entries(self) -> Iterator[os.DirEntry[str]]:
        """Not the copies that a sync tool or a file manager leaves beside them."""
        with suppress(FileNotFoundError, NotADirectoryError), os.scandir(self.people) as entries:
            yield from (entry for entry in entries if _PERSON_FILE.fullmatch(entry.name))

    def store_files(self) -> list[Path]:
        return [*filter(Path.exists, [self.site_file]), *self.person_files()]

    def erase_person(self, name: str) -> None:
        shutil.rmtree(self.secrets_folder(name), ignore_errors=True)
        self.summaries_file.unlink(missing_ok=True)  # first in case of a kill, and last in case it is being written
        erase_store_file(self.person_file(name))
        self.summaries_file.unlink(missing_ok=True)


def erase_store_file(path: Path) -> None:
    """With its log, which holds pages too."""
    for suffix in ("", "-wal", "-shm", "-journal"):
        path.with_name(path.name + suffix).unlink(missing_ok=True)
