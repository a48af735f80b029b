"""`Assistant`: one data folder, its people, and the work that spans them."""

from __future__ import annotations

import unicodedata
from contextlib import ExitStack
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Self

from sqlite_utils import Database

from assistant.errors import AssistantError, store_errors, store_fault
from assistant.person import Person
from assistant.store import schema
from assistant.store.database import open_database
from assistant.store.folder import DataFolder, default_home, person_name
from assistant.store.profile import name_in
from assistant.times import Clock, system_clock

if TYPE_CHECKING:
    from assistant.backups.backups import Backups
    from assistant.history.importer import Importer
    from assistant.models.site_models import SiteModels
    from assistant.settings import Settings
    from assistant.wifi_logs.site_logs import SiteLogs

DEFAULT_NAME = "me"


class Assistant:
    """A data folder. It holds SQLite connections, so make one in each thread (`reopen`) and close it.

    Each part is imported when first used, which keeps short commands short.
    """

    def __init__(self, home: Path | str | None = None, clock: Clock = system_clock) -> None:
        self.folder = DataFolder(Path(home) if home else default_home())
        self.clock = clock

    def reopen(self) -> Assistant:
        """The same folder and clock with connections of its own. Safe to call from any thread."""
        return Assistant(self.folder.path, self.clock)

    def people(self) -> list[str]:
        return sorted(filter(None, map(name_in, self.folder.person_files())))

    def person(self, name: str | None = None, *, create: bool = False) -> Person:
        """The named person, or the only one. With `create`, a new name (or an empty store) makes a person."""
        name = self.only_name(create) if name is None else person_name(name)
        path = self.folder.person_file(name)
        if not create and not path.exists():
            raise AssistantError(f"There is nobody called {name!r}. {self._lookalike(name) or self._who_is_here()}")
        person = Person(self, name, open_database(path, schema.PERSON))
        with store_errors(path), ExitStack() as on_failure:
            on_failure.callback(person.close)
            if person.profile.get("name") is None:
                person.profile.set("name", name)
            if (stored := person.profile.get("name")) != name:
                raise AssistantError(f"{path} should hold {name!r}, but holds {stored!r}. Was it renamed by hand?")
            on_failure.pop_all()
        return person

    @cached_property
    def site_db(self) -> Database:
        return open_database(self.folder.site_file, schema.SITE)

    @cached_property
    def importer(self) -> Importer:
        from assistant.history.importer import Importer

        return Importer(self)

    @cached_property
    def site_logs(self) -> SiteLogs:
        from assistant.wifi_logs.site_logs import SiteLogs

        return SiteLogs(self)

    @cached_property
    def models(self) -> SiteModels:
        from assistant.models.site_models import SiteModels

        return SiteModels(self)

    @cached_property
    def backups(self) -> Backups:
        from assistant.backups.backups import Backups

        return Backups(self)

    @cached_property
    def settings(self) -> Settings:
        from assistant.settings import load_settings

        return load_settings(self.folder.settings_file)

    def close(self) -> None:
        if site := self.__dict__.pop("site_db", None):
            site.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, kind: object, error: BaseException | None, traceback: object) -> None:
        """A fault of the disk or of a file leaves the block as a `StoreError`."""
        self.close()
        if fault := store_fault(error):
            raise fault from error

    def only_name(self, create: bool) -> str:
        """Who is meant when nobody is named."""
        names = self.people()
        if len(names) == 1:
            return names[0]
        if names:
            raise AssistantError(f"Say who with --user. {self._who_is_here()}")
        if create:
            return DEFAULT_NAME
        raise AssistantError(self._who_is_here())

    def _lookalike(self, name: str) -> str | None:
        for twin in (unicodedata.normalize(form, name) for form in ("NFC", "NFD")):
            if self.folder.person_file(twin).exists():
                return f"There is a name that looks the same, with its accents stored another way: {twin}"
        return None

    def _who_is_here(self) -> str:
        names = self.people()
        if not names:
            return "There is no history yet. Start with `wherenext import FILE`, or try `wherenext demo`."
        more = f" and {len(names) - 5} more (`wherenext people`)" if len(names) > 5 else ""
        return f"The store has {', '.join(names[:5])}{more}."
