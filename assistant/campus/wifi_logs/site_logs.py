"""What a site's operator can do: import logs, look up an id, keep an opt-out list, and set a retention period."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager
from dataclasses import dataclass, replace
from datetime import datetime
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from assistant.campus.wifi_logs.finding import find_logs
from assistant.campus.wifi_logs.identities import Identities, as_typed
from assistant.campus.wifi_logs.key import ID, SiteKey, key_file, load_key, parse_login
from assistant.campus.wifi_logs.opt_out_list import OptOutList
from assistant.campus.wifi_logs.opt_outs import OptOut, OptOuts
from assistant.campus.wifi_logs.registry import FINGERPRINT, REALM, RETENTION, ZONE, Registry
from assistant.campus.wifi_logs.storing import ROLE
from assistant.errors import AssistantError
from assistant.places.tombstones import Tombstones
from assistant.progress import Progress, no_progress
from assistant.sources.files import Files
from assistant.sources.values import bssid
from assistant.store.database import empty_log, make_private_folder, transaction
from assistant.store.folder import person_name
from assistant.times import instant

if TYPE_CHECKING:
    from assistant.campus.wifi_logs.retention import Expired, Retention
    from assistant.person.import_run import ImportReport
    from assistant.person.population import Population
    from assistant.sources.format import ReadOptions

LONGEST_RETENTION_DAYS = 36_500


@dataclass(frozen=True)
class SiteStatus:
    key_file: Path
    key_problem: str | None
    realm: str | None
    zone: str | None
    retention_days: int | None
    opt_outs: int
    access_points: int
    unmapped: int
    logged: tuple[tuple[datetime, datetime], ...]  # the stretches of time that the logs cover


class Member(NamedTuple):
    id: str
    stored: bool
    role: str | None
    opted_out: bool


class SiteLogs:
    def __init__(self, population: Population) -> None:
        self._population = population

    def import_files(
        self, paths: Sequence[Path], source: str, user: str | None, options: ReadOptions, progress: Progress
    ) -> ImportReport | None:
        """None if the files are not a site's logs."""
        with closing(Files()) as finder:
            logs, others = find_logs(paths, finder)
            if not logs:
                return None
            from assistant.campus.wifi_logs.log_import import LogImport

            with self.alone(progress):
                run = LogImport(self._population, self._opt_outs, self._identities, source, options)
                report = run.run(logs, None if user is None else partial(self.id_of, user), progress)
        if others:
            more = f" and {len(others) - 5:,} more" if len(others) > 5 else ""
            note = f"Not WiFi logs, and left out: {', '.join(others[:5])}{more}."
            report = replace(report, notes=(*report.notes, note))
        return self.after_import(report, progress)

    def after_import(self, report: ImportReport, progress: Progress) -> ImportReport:
        """Of any file. It applies the opt-outs and the retention period to everyone."""
        if not (self._is_site and (self.retention_days or self._registry.opt_outs())):
            return report
        retention = self._retention()
        with self.alone(progress):
            self._opt_outs.erase_listed()
            try:
                expired = retention.expire(progress, added=report.added)
            except AssistantError as error:
                raise type(error)(f"The import is stored. {error}") from error
        erased = f"Records erased because they are older than the retention period: {expired.records:,}."
        return replace(report, notes=(*report.notes, *filter(None, (erased * bool(expired.records), retention.doubt))))

    def after_undo(self, key: str, user: str | None) -> None:
        if self._has_logs:
            from assistant.campus.wifi_logs.recent import RecentEvents

            with self.alone(), transaction(site := self._population.site_db):
                RecentEvents(site).undo(key, None if user is None else self._registry.devices_of(user))

    def clear_traces(self, name: str) -> None:
        """Of what this person has had forgotten."""
        if self._has_logs and ID.fullmatch(name):
            from assistant.campus.wifi_logs.traces import clear_traces

            with self.alone(), self._population.person(name) as person, transaction(site := self._population.site_db):
                clear_traces(site, name, Tombstones(person.db))
            empty_log(site.conn)

    def id_of(self, name: str) -> str:
        """For a login in any spelling, a device's MAC address, or an id. It need not have been seen yet."""
        if ID.fullmatch(typed := as_typed(name).lower()):
            return typed
        if bssid(typed) or parse_login(typed) or self._population.folder.person_file(name.strip()).exists():
            return self._identities().of_name(name)[0]
        raise AssistantError("That is not one person's login, a device's MAC address or an id.")

    def person_for(self, name: str) -> str:
        """What to call someone whom a roster names. Refuses anyone who has opted out.

        It is the name itself if a file has that name or no logs have been imported, and else the id of the login.
        """
        self.refuse_opted_out(name := person_name(name))
        return self.id_of(name) if self._has_logs and not self._population.folder.person_file(name).exists() else name

    def keeps_out(self, name: str) -> bool:
        return self._is_site and self._opt_outs.covers(name)

    def refuse_opted_out(self, name: str) -> None:
        if self.keeps_out(name):
            raise AssistantError(f"{name} has opted out. `wherenext site opt-in` takes them off the list.")

    def look_up(self, name: str) -> Member:
        id, role = self.id_of(name), None
        if stored := self._population.folder.person_file(id).exists():
            with self._population.skipping_unreadable(id), self._population.person(id) as person:
                role = person.profile.get(ROLE)
        return Member(id, stored, role, self._registry.opted_out_since(id) is not None)

    def opt_out(self, names: Sequence[str]) -> list[OptOut]:
        """Erases what is stored of them, and keeps them out of later imports. Look at `matched` and `namesake`."""
        with self.alone():
            for name in names:
                self.id_of(name)  # one name that cannot be anybody's refuses them all
            with transaction(self._population.site_db):
                self._registry.set_fact(FINGERPRINT, self._key().fingerprint)
                members = self._opt_outs.add(names)
            self._opt_outs.erase_listed(also=[name.strip() for name in names])
        return members

    def opt_in(self, name: str) -> str:
        """Takes them off the list, and gives their id. Nothing comes back until a log is imported."""
        with self.alone():
            with transaction(self._population.site_db):
                id = self._identities().of_name(name)[0]
                if not self._opt_outs.remove(name):
                    raise AssistantError(f"{id} has not opted out. `wherenext site opt-outs` lists those who have.")
            self._opt_outs.keep_spare()
        return id

    def set_realm(self, realm: str | None) -> None:
        """From now on `x@realm` is the local `x`. With None, every login that has a realm is a visitor's."""
        realm = "" if realm is None else realm.strip().removeprefix("@").casefold()
        if not re.fullmatch(r"(?:[\w-]+\.)*[\w-]*", realm):
            raise AssistantError(f"{realm!r} is not a realm. Give the part of a login after the @, such as campus.edu.")
        with self.alone():
            with transaction(self._population.site_db):
                self._opt_outs.set_realm(realm)
            self._opt_outs.erase_listed()

    def opt_outs(self) -> dict[str, datetime]:
        return {id: instant(since) for id, since in self._registry.opt_outs().items()}

    @property
    def retention_days(self) -> int | None:
        days = self._registry.fact(RETENTION)
        return int(days) if days else None

    def cutoff(self) -> int:
        return self._retention().cutoff() if self._is_site and self.retention_days else 0

    def set_retention(self, days: int | None, progress: Progress = no_progress, *, force: bool = False) -> Expired:
        """What is older goes now, and at each import. None keeps everything from now on.

        A first or shorter period, or `force`, goes by the clock alone. Any other call may be a nightly job, and stops
        where an import would.
        """
        if days is not None and not 1 <= days <= LONGEST_RETENTION_DAYS:
            raise AssistantError(f"A retention period is from 1 to {LONGEST_RETENTION_DAYS:,} days.")
        retention = self._retention()
        with self.alone(progress):
            force = force or (days is not None and self._is_shorter(days))
            with transaction(self._population.site_db):
                self._registry.set_fact(RETENTION, days)
                if force:
                    retention.believe_clock()
            self._opt_outs.erase_listed()
            expired = retention.expire(progress, any_amount=force)
        if retention.doubt:
            raise AssistantError(retention.doubt)
        return expired

    def would_expire(self, days: int, *, force: bool = False) -> tuple[int, int]:
        """How many records `set_retention` would erase with no check of its own, and of how many."""
        return self._retention().count(days) if days > 0 and (force or self._is_shorter(days)) else (0, 0)

    def apply_opt_outs(self) -> None:
        self._opt_outs.erase_listed()

    def sift_backup(self, progress: Progress) -> Expired:
        """Applies the opt-outs and the retention period to a backup that has been unpacked as this folder."""
        self.apply_opt_outs()
        return self._retention().expire(progress, any_amount=True)

    def unmapped(self) -> list[str]:
        """The access points that people were at, and that the site's list of places does not have."""
        names = self._registry.access_points()
        return [name for name, building in zip(names, self._registry.buildings(names), strict=True) if not building]

    def status(self) -> SiteStatus:
        registry, problem = self._registry, None
        if registry.fact(FINGERPRINT):
            try:
                self._key()
            except AssistantError as error:
                problem = str(error)
        return SiteStatus(
            key_file(),
            problem,
            registry.fact(REALM) or None,
            registry.fact(ZONE),
            self.retention_days,
            len(registry.opt_outs()),
            len(registry.access_points()),
            len(self.unmapped()),
            tuple((instant(first), instant(last)) for first, last in registry.logged()),
        )

    @property
    def _registry(self) -> Registry:
        """A site's file that has been lost gets its opt-outs back from their spare copy."""
        registry = Registry(site := self._population.site_db)
        if registry.fact(FINGERPRINT) is None and (spare := OptOutList.spare(self._population.folder)):
            spare.write_to(site)
        return registry

    def _key(self) -> SiteKey:
        return load_key(self._population.folder.path, self._registry.fact(FINGERPRINT))

    @property
    def _is_site(self) -> bool:
        """Asked first, so that one person's import makes no site file."""
        return self._population.folder.is_site()

    @property
    def _has_logs(self) -> bool:
        return self._is_site and bool(self._registry.logged())

    @property
    def _opt_outs(self) -> OptOuts:
        return OptOuts(self._population, self._registry, self._identities)

    def _identities(self) -> Identities:
        return Identities(self._registry, self._key(), self._population.folder)

    def _retention(self) -> Retention:
        from assistant.campus.wifi_logs.retention import Retention

        return Retention(self._population)

    def _is_shorter(self, days: int) -> bool:
        return days < (self.retention_days or days + 1)

    @contextmanager
    def alone(self, progress: Progress = no_progress) -> Iterator[None]:
        """Two imports would miss each other's open sessions, and one could bring back someone who just opted out."""
        from filelock import FileLock, Timeout

        make_private_folder(self._population.folder.path)
        lock = FileLock(self._population.folder.path / ".logs.lock", mode=0o600)
        while True:
            try:
                held = lock.acquire(timeout=1)
                break
            except Timeout:
                progress("Waiting for another import", 0, None)
        with held:
            yield
