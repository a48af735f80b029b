"""A backup on disk: a ZIP of `backup.json`, the site's file, and one SQLite file for each person."""

import shutil
from collections.abc import Collection, Mapping
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any
from zipfile import ZipFile

from assistant.errors import AssistantError, DiskFullError
from assistant.progress import Progress
from assistant.store import schema
from assistant.store.archive import LATEST_INSTANT, MB, Archive, BadArchiveError, open_archive, write_manifest
from assistant.store.folder import DataFolder, person_name
from assistant.store.profile import name_in

KIND, VERSION = "backup", 1
SITE = "site.db"

_LARGEST_MANIFEST, _LARGEST_FILE = 64 * MB, 64 * 1024 * MB


@dataclass(frozen=True)
class Manifest:
    made: int
    people: list[str]  # in the order of their members' numbers
    site: bool
    settings: Mapping[str, Any]  # by dotted key: those that travel and are not the default
    left_behind: list[str]  # the keys of the others that were set

    def write(self, packed: ZipFile) -> None:
        write_manifest(packed, KIND, VERSION, **asdict(self))


def person_member(number: int) -> str:
    return f"people/{number}.db"


def read_manifest(path: Path) -> Manifest:
    with open_archive(path, KIND) as archive:
        return _manifest(archive)


def unpack(path: Path, folder: DataFolder, people: Collection[str], site: bool, progress: Progress) -> None:
    """Into an empty data folder, checking every page."""
    with open_archive(path, KIND) as archive:
        wanted = {person_member(n): name for n, name in enumerate(_manifest(archive).people) if name in people}
        needed = sum(archive.member(member, _LARGEST_FILE).file_size for member in [*wanted, *[SITE] * site])
        if needed > shutil.disk_usage(folder.path).free:
            raise DiskFullError(
                f"The disk is too full to unpack {path}, which needs {needed / MB:,.0f} MB. Nothing was changed."
            )
        if site:
            archive.unpack_store(SITE, _LARGEST_FILE, folder.site_file, schema.SITE)
        for done, (member, name) in enumerate(wanted.items()):
            progress("Checking the backup", done, len(wanted))
            archive.unpack_store(member, _LARGEST_FILE, folder.person_file(name), schema.PERSON)
            if name_in(folder.person_file(name)) != name:
                raise BadArchiveError(f"its {member} is not the file of the person whom it names")


def _manifest(archive: Archive) -> Manifest:
    match archive.manifest(VERSION, _LARGEST_MANIFEST):
        case {
            "made": int(made),
            "people": list(people),
            "site": bool(site),
            "settings": dict(settings),
            "left_behind": list(keys),
        } if 0 <= made < LATEST_INSTANT and all(map(_is_name, people + keys)) and len(set(people)) == len(people):
            expected = {f"{KIND}.json", *[SITE] * site, *map(person_member, range(len(people)))}
            if stray := sorted(set(archive.names()) - expected):
                raise BadArchiveError(f"it holds {stray[0][:200]!r}, which no backup does")
            return Manifest(made, people, site, settings, keys)
    raise archive.foreign


def _is_name(name: object) -> bool:
    try:
        return isinstance(name, str) and person_name(name) == name
    except AssistantError:
        return False
