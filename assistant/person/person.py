"""`Person`: one person's file, and each part of the product that works on it."""

from __future__ import annotations

from datetime import datetime, tzinfo
from functools import cached_property
from typing import TYPE_CHECKING, Self

from sqlite_utils import Database

from assistant.history.timeline import OWN_ZONE, Timeline
from assistant.person.editing import OwnHistory, OwnPlaces
from assistant.places.lists import PlaceLists
from assistant.places.map_names import MapNames
from assistant.places.places import Places
from assistant.store.database import transaction
from assistant.store.memo import Memo
from assistant.store.profile import FORGETTING, ORIGIN, SITE, Profile
from assistant.times import parse_time, parse_zone

if TYPE_CHECKING:
    from assistant.alerts.alerts import Alerts
    from assistant.calendars.calendars import Calendars
    from assistant.forecasts.adapters import Adapters
    from assistant.forecasts.forecaster import Forecaster
    from assistant.forecasts.global_models import GlobalModels
    from assistant.forecasts.routines import Routines
    from assistant.forecasts.subjects import Subjects
    from assistant.history.travel import Travel
    from assistant.maps.maps import Maps
    from assistant.person.forgetting import Forgetting
    from assistant.person.shared import Shared
    from assistant.places.building import Building
    from assistant.servers.servers import Servers
    from assistant.store.settings import Settings


class Person:
    """From `Assistant.person`. It belongs to the thread that opened it; close it when you open many."""

    def __init__(self, shared: Shared, name: str, db: Database) -> None:
        self._shared, self.name, self.db = shared, name, db
        self.clock, self.folder = shared.clock, shared.folder
        self.profile, self._memo = Profile(db), Memo(db.conn)
        self._places = Places(db, self._memo)

    @property
    def settings(self) -> Settings:
        return self._shared.settings

    @property
    def maps(self) -> Maps:
        return self._shared.maps

    @property
    def global_models(self) -> GlobalModels:
        return self._shared.global_models

    @property
    def is_from_site(self) -> bool:
        """Whether a site's logs brought them, and not a file of their own."""
        return self.profile.get(ORIGIN) == SITE

    @property
    def may_be_browsed(self) -> bool:
        return not self.is_from_site or self.settings.site.browse_people

    def zone(self, at: datetime | None = None) -> tzinfo:
        """The zone they set, else the one their latest record by `at` suggests, else this computer's."""
        return self.history.zone(at)

    def set_zone(self, name: str | None) -> None:
        """Fix their zone, or with None let it follow their records."""
        if name is not None:
            parse_zone(name)
        self.profile.set(OWN_ZONE, name)

    def now(self) -> datetime:
        return self.clock().astimezone(self.zone())

    def when(self, text: str) -> datetime:
        """A typed time, read in their zone."""
        return parse_time(text, self.clock(), self.zone())

    def revision(self) -> int:
        """A number that changes when another connection writes to their file."""
        return self.db.execute("PRAGMA data_version").fetchone()[0]

    @cached_property
    def history(self) -> OwnHistory:
        lists = PlaceLists(self.db, self._shared.existing_site_db)
        timeline = Timeline(self._places, lists, MapNames(self.db, self.maps), self._memo, self.clock)
        return OwnHistory(timeline, self._places, self._memo, self.clock, lambda: self.forgetting)

    @cached_property
    def places(self) -> OwnPlaces:
        self._copy_site_list()
        self.follow_maps()
        return OwnPlaces(self.history, self._memo, lambda: (self.calendars, self.alerts), lambda: self.forgetting)

    @cached_property
    def travel(self) -> Travel:
        from assistant.history.travel import Travel

        return Travel(self.history.timeline, self._places, self.clock)

    @cached_property
    def calendars(self) -> Calendars:
        from assistant.calendars.calendars import Calendars

        folders = (self.folder.path, self.folder.secrets_folder(self.name))
        parts = (self.places, self.history, self.maps, self._memo)
        return Calendars(*parts, self.clock, *folders, lambda gone: self.alerts.forget_calendar(gone))

    @cached_property
    def servers(self) -> Servers:
        from assistant.servers.servers import Servers

        return Servers(self.history, self.clock, self.folder.secrets_folder(self.name))

    @cached_property
    def routines(self) -> Routines:
        from assistant.forecasts.routines import Routines

        return Routines(self._places, self.history, self.calendars, self._memo, self.clock)

    @cached_property
    def subjects(self) -> Subjects:
        from assistant.forecasts.subjects import Subjects

        return Subjects(self.name, self._places, self.history, self.calendars, self._memo)

    @cached_property
    def adapters(self) -> Adapters:
        from assistant.forecasts.adapters import Adapters

        return Adapters(self.db, self.history, self._shared.global_models, self.clock)

    @cached_property
    def forecaster(self) -> Forecaster:
        from assistant.forecasts.forecaster import Forecaster

        models = self._shared.global_models
        return Forecaster(self._places, self.history, self.calendars, self.subjects, models, self.adapters, self.clock)

    @cached_property
    def alerts(self) -> Alerts:
        from assistant.alerts.alerts import Alerts

        parts = (self._places, self.history, self.travel, self.calendars, self.routines)
        lazy = (lambda: self.forecaster, lambda: self.calendars.lapses() + self.servers.lapses(), lambda: self.settings)
        return Alerts(self.name, *parts, *lazy, self._memo, self.clock)

    @cached_property
    def forgetting(self) -> Forgetting:
        from assistant.person.forgetting import Forgetting

        parts = (self._places, self.history.timeline, self.calendars, self.adapters, self.alerts)
        return Forgetting(*parts, self.clock, self.folder.path, lambda: self._shared.after_forgetting(self.name))

    def place_at(self, text: str, location: str = "") -> Building:
        """By name, address, coordinates or a link to a map. One that they lack is added, and named after `location`."""
        from assistant.person.pinning import place_at

        return place_at(self.places, self.maps, self.clock(), text, location)

    def finish_forgetting(self) -> None:
        """If that was cut short."""
        if self.profile.get(FORGETTING):
            self.forgetting.resume()

    def follow_maps(self) -> None:
        """Names their places again, if a map has been added or removed."""
        if (names := self.history.timeline.map_names).are_stale():
            with transaction(self.db):
                names.update()

    def is_untouched_by_site_list(self) -> bool:
        """Whether its changes can wait until `places` is next used. Any event might name a new building."""
        return not self.db.execute("SELECT 1 FROM calendars").fetchone() and self.history.timeline.list_can_wait()

    def _copy_site_list(self) -> None:
        """For someone whom its changes did not touch, or who joined the folder with a calendar alone."""
        if self.history.timeline.can_follow_site_list():
            with transaction(self.db):
                self.history.timeline.catch_up()

    def close(self) -> None:
        self.db.close()
        self._shared.after_closing()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        self.close()
