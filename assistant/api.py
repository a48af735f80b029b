"""`Assistant`: one data folder, its people, and the work that spans them."""

from __future__ import annotations

from functools import cached_property
from typing import TYPE_CHECKING

from assistant.person.population import Population

if TYPE_CHECKING:
    from assistant.backups.backups import Backups
    from assistant.campus.wifi_logs.site_logs import SiteLogs
    from assistant.person.importer import Importer
    from assistant.person.person import Person
    from assistant.training.models import Models


class Assistant(Population):
    """A data folder. Each part is imported when first used, which keeps short commands short."""

    def person(self, name: str | None = None, *, create: bool = False) -> Person:
        """No file is made for someone who has opted out."""
        if create and name and self.folder.is_site() and not self.folder.person_file(name).exists():
            self.site_logs.refuse_opted_out(name)
        return super().person(name, create=create)

    def after_forgetting(self, name: str) -> None:
        super().after_forgetting(name)
        self.site_logs.clear_traces(name)

    @cached_property
    def importer(self) -> Importer:
        from assistant.person.importer import Importer

        return Importer(self, self.site_logs)

    @cached_property
    def site_logs(self) -> SiteLogs:
        from assistant.campus.wifi_logs.site_logs import SiteLogs

        return SiteLogs(self)

    @cached_property
    def models(self) -> Models:
        from assistant.training.models import Models

        return Models(self)

    @cached_property
    def backups(self) -> Backups:
        from assistant.backups.backups import Backups

        return Backups(self)
