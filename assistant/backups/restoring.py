"""Restoring. The backup is unpacked, checked and brought up to date in a scratch folder before anything changes."""

import sqlite3
from collections.abc import Callable
from contextlib import closing, suppress
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path

from assistant.backups.backup_file import OWN_TARGETS, Manifest, unpack
from assistant.backups.lasting import PersonFacts, SiteFacts, read_if_possible
from assistant.campus.wifi_logs.key import ID, load_key
from assistant.campus.wifi_logs.opt_out_list import OptOutList
from assistant.campus.wifi_logs.registry import FINGERPRINT
from assistant.campus.wifi_logs.site_logs import SiteLogs
from assistant.campus.wifi_logs.traces import clear_traces
from assistant.errors import AssistantError, DamagedError, store_errors
from assistant.person.population import Population
from assistant.person.secrets import drop_unused_secrets, missing_secrets
from assistant.places.tombstones import Tombstones
from assistant.progress import Progress
from assistant.store.database import connect, empty_log, make_private_folder, transaction
from assistant.store.folder import erase_store_file
from assistant.store.profile import Profile
from assistant.store.scratch import scratch_folder
from assistant.store.settings_file import change_settings, entries, load_settings, stays_here
from assistant.times import instant, seconds


@dataclass
class Restoring:
    population: Population
    manifest: Manifest
    replace: bool
    progress: Progress
    people: list[str] = field(default_factory=list)
    kept: list[str] = field(default_factory=list)
    site: bool = False
    notes: list[str] = field(default_factory=list)
    _came_back: bool = False  # someone of whom no readable file was here

    def run(self, path: Path, user: str | None) -> None:
        folder, names = self.population.folder, sorted(self.manifest.people) if user is None else [user]
        self.kept = [] if self.replace else [name for name in names if self._is_here(name)]
        wanted = set(names) - set(self.kept)
        with (
            scratch_folder(folder.path) as scratch,
            Population(scratch, self.population.clock) as staged,
            SiteLogs(self.population).alone(self.progress),  # so nobody opts out meanwhile
        ):
            present, offered = read_if_possible(folder.site_file, SiteFacts.of), user is None and self.manifest.site
            was_empty, spare = not folder.person_files(), OptOutList.spare(folder)
            known = present.opt_outs if present else None
            if spare:  # it may have been copied here from another folder
                known = known.joined(spare) if known else spare
            self._choose_site(present, offered=offered, was_empty=was_empty)
            unpack(path, staged.folder, wanted, offered, self.progress)
            if not (wanted or (self.site and (self.replace or SiteFacts.of(staged.site_db).tables))):
                raise AssistantError(self._why_nothing(path))
            opt_outs = self._stage_site(staged, present, known)
            if user is None:
                self._restore_settings()
            staying = [name for name in names if name in wanted and staged.folder.person_file(name).exists()]
            if gone := len(wanted) - len(staying):
                self.notes.append(f"People left out because they opted out, or all their records expired: {gone:,}.")
            if self.site:
                self._restore_site(staged)
            if opt_outs.since:
                opt_outs.write_to(self.population.site_db)
                SiteLogs(self.population).apply_opt_outs()
            for done, name in enumerate(staying):
                self.progress("Restoring", done, len(staying))
                self._restore_person(staged, name)
        is_of_a_site = len(self.manifest.people) > 1 or any(map(ID.fullmatch, names))
        if is_of_a_site and (was_empty or (self.manifest.site and not present)) and not (known and known.since):
            self.notes.append(
                f"This folder does not know who has opted out since {instant(self.manifest.made):%Y-%m-%d}, "
                "so their data may be back. Run `wherenext site opt-out` for each of them before you start the service "
                "or import anything. Or copy opt-outs.json here from the old folder, and restore again with --replace."
            )
        if self._came_back and OWN_TARGETS in self.manifest.left_behind:
            self.notes.append("A backup never holds people's own targets. Import the roster, or `notify add`, again.")

    def _is_here(self, name: str) -> bool:
        """A damaged file counts, as something may yet be saved from it. One that was never named does not."""
        file = self.population.folder.person_file(name)
        unnamed = read_if_possible(file, lambda db: not db.table_names() or Profile(db).get("name") is None)
        return file.exists() and not unnamed

    def _choose_site(self, present: SiteFacts | None, *, offered: bool, was_empty: bool) -> None:
        joined = {"opt_outs", "log_facts"} if was_empty else set()  # in a new folder, opt-outs may be repeated first
        is_here = bool(present.tables - joined) if present else self.population.folder.site_file.exists()
        self.site = offered and (self.replace or not is_here)
        if offered and not self.site:
            self.notes.append("The shared places, models and log records that are here were kept.")

    def _why_nothing(self, path: Path) -> str:
        if not self.kept:
            return f"{path} holds nothing that is missing here. Nothing was changed; --replace would change that."
        who = repr(self.kept[0]) if len(self.kept) == 1 else f"each of its {len(self.kept):,} people"
        return (
            f"There is already a file for {who}, so nothing was changed. "
            "With --replace the backup takes its place, and what was stored since is lost."
        )

    def _stage_site(self, staged: Population, present: SiteFacts | None, known: OptOutList | None) -> OptOutList:
        """The site's file as it will be. Under it the opt-outs and the retention period erase what they should."""
        saved = OptOutList.of(staged.site_db)
        if self.site and present:
            present.apply(staged.site_db)
        elif not self.site and self.population.folder.site_file.exists():
            self.population.site_db.conn.backup(staged.site_db.conn)
        opt_outs = (known or OptOutList.of(staged.site_db)).joined(saved)
        opt_outs.write_to(staged.site_db)
        if opt_outs.since.keys() - saved.since.keys() and not all(map(ID.fullmatch, self.manifest.people)):
            load_key(self.population.folder.path, opt_outs.facts[FINGERPRINT])  # only it tells who they are by name
        logs = SiteLogs(staged)
        days = logs.retention_days
        if expired := logs.sift_backup(self.progress).records:
            self.notes.append(f"Records left out because they are over {days:,} days old: {expired:,}.")
        return opt_outs

    def _restore_settings(self) -> None:
        file, saved = self.population.folder.settings_file, self.manifest.settings
        try:
            now = entries(load_settings(file))
            changes = {
                entry.key: saved.get(entry.key)
                for entry in now
                if not stays_here(entry.key)
                and (self.replace or entry.value == entry.default)
                and entry.value != saved.get(entry.key, entry.default)
            }
            if changes:
                self.population.settings = change_settings(file, changes)
        except AssistantError as error:
            self.notes.append(f"The settings were not restored. {error}")
            return
        lost = set(self.manifest.left_behind) - {"delivery.user"}  # the service sets that again by itself
        if unset := [e.key for e in now if e.key in lost and e.value == e.default]:
            self.notes.append(f"A backup never holds these settings, so set them again: {', '.join(unset)}.")

    def _restore_site(self, staged: Population) -> None:
        for each in (staged, self.population):
            each.close()
        _put_in_place(staged.folder.site_file, self.population.folder.site_file, lambda: True)
        # People's stays are rebuilt with its list of access points.
        with closing(connect(staged.folder.site_file)) as copy:
            self.population.site_db.conn.backup(copy)

    def _restore_person(self, staged: Population, name: str) -> None:
        file, now = self.population.folder.person_file(name), seconds(self.population.clock())
        read, erased = partial(read_if_possible, file, partial(PersonFacts.of, now=now)), 0

        def still(facts: PersonFacts | None) -> bool:
            return read() == facts

        while True:
            is_here, present = self._is_here(name), read()
            if is_here and not self.replace:
                self.kept.append(name)
                return
            with staged.person(name) as person:
                person.db.execute("DELETE FROM targets")  # wherenext never packs any
                erased += present.apply(person) if present else 0
                has_sign_ins = person.calendars.signed_in() or person.servers.signed_in()
                paused, tombstones = person.history.paused, Tombstones(person.db)
            if _put_in_place(staged.folder.person_file(name), file, partial(still, present)):
                break
        self.people.append(name)
        if self.site and tombstones:
            with transaction(site := self.population.site_db):
                clear_traces(site, name, tombstones)
            empty_log(site.conn)
        self._came_back |= not present
        if is_here and not present:
            self.notes.append(f"The old file of {name} could not be read. Repeat any `forget` since the backup.")
        if erased:
            self.notes.append(f"Records of {name} left out because they have been forgotten since: {erased:,}.")
        if has_sign_ins or self.population.folder.secrets_folder(name).exists():
            self._settle_secrets(name)
        if paused:
            self.notes.append(f"Recording is paused for {name}.")

    def _settle_secrets(self, name: str) -> None:
        with self.population.person(name) as person:
            parts = (person.calendars, person.servers, person.folder.secrets_folder(name))
            drop_unused_secrets(*parts)
            for command in missing_secrets(*parts):
                self.notes.append(f"A backup holds no password or token. For {name}, give it again: {command}")


class _Overtaken(Exception):
    pass


def _put_in_place(source: Path, target: Path, is_unchanged: Callable[[], bool]) -> bool:
    """Replaces a store file that running programs may have open, all at once or not at all.

    `is_unchanged` is asked once no other process can write; if it says no, this does nothing.
    """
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
