"""What everyone in a data folder shares: its clock, its settings, its site file, its maps and its global models."""

from __future__ import annotations

from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Self

from sqlite_utils import Database

from assistant.errors import store_fault
from assistant.progress import Progress
from assistant.store import schema
from assistant.store.database import open_database
from assistant.store.folder import DataFolder, default_home
from assistant.times import Clock, system_clock

if TYPE_CHECKING:
    from assistant.forecasts.global_models import GlobalModels
    from assistant.maps.maps import Maps
    from assistant.store.settings import Settings


class Shared:
    """It holds SQLite connections, so make one in each thread (`reopen`) and close it."""

    def __init__(self, home: Path | str | None = None, clock: Clock = system_clock) -> None:
        self.folder = DataFolder(Path(home) if home else default_home())
        self.clock = clock

    def reopen(self) -> Self:
        """The same folder and clock with connections of its own. Safe to call from any thread."""
        return type(self)(self.folder.path, self.clock)

    @cached_property
    def site_db(self) -> Database:
        return open_database(self.folder.site_file, schema.SITE)

    def existing_site_db(self) -> Database | None:
        return self.site_db if self.folder.site_file.exists() else None

    @cached_property
    def global_models(self) -> GlobalModels:
        from assistant.forecasts.global_models import GlobalModels

        return GlobalModels(lambda: self.site_db)

    @cached_property
    def maps(self) -> Maps:
        from assistant.maps.maps import Maps

        return Maps(self.folder.maps, self.after_changing_maps)

    @cached_property
    def settings(self) -> Settings:
        from assistant.store.settings_file import load_settings

        return load_settings(self.folder.settings_file)

    def after_forgetting(self, name: str) -> None:
        """For the parts above, which may hold something of a person outside their file."""
        self.folder.summaries_file.unlink(missing_ok=True)

    def after_closing(self) -> None:
        """For `Population`, which keeps a list of everyone."""

    def after_changing_maps(self, progress: Progress) -> None:
        """For `Population`, which knows whose places they name."""

    def close(self) -> None:
        if site := self.__dict__.pop("site_db", None):
            site.close()
        if maps := self.__dict__.get("maps"):
            maps.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, kind: object, error: BaseException | None, traceback: object) -> None:
        """A fault of the disk or of a file leaves the block as a `StoreError`."""
        self.close()
        if fault := store_fault(error):
            raise fault from error
