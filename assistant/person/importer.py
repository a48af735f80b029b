"""`Importer`: histories and lists of places for one person or thousands, and undoing an import."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from itertools import chain
from pathlib import Path
from typing import TYPE_CHECKING

from assistant.errors import AssistantError
from assistant.history.imports import ImportEntry
from assistant.history.revising import revise
from assistant.history.timeline import Timeline
from assistant.person.import_run import SYNC_ON_CLOSING, ImportReport, ImportRun, Site, skipping_damaged
from assistant.places.anchors import name_key
from assistant.places.lists import save_list, save_site_list
from assistant.progress import Progress, no_progress
from assistant.records import ListedPlace, Record
from assistant.store.database import transaction
from assistant.store.summaries import MANY
from assistant.times import LATEST, seconds

if TYPE_CHECKING:
    from assistant.person.population import Population
    from assistant.sources.reading import ReadOptions


@dataclass(frozen=True)
class PlacesReport:
    buildings: int
    access_points: int
    people: int


class Importer:
    def __init__(self, population: Population, site: Site) -> None:
        self._population, self._site = population, site

    def import_files(
        self,
        paths: Sequence[Path | str],
        *,
        user: str | None = None,
        options: ReadOptions | None = None,
        progress: Progress = no_progress,
    ) -> ImportReport:
        """With `user`, a file that names several people gives only that person's rows."""
        from assistant.sources.reading import ReadOptions, read_history

        files, options = [Path(path) for path in paths], options or ReadOptions()
        names = ", ".join(path.absolute().name for path in files[:3]).encode(errors="replace").decode()
        source = names + (f" and {len(files) - 3} more" if len(files) > 3 else "")
        if report := self._site.import_files(files, source, user, options, progress):
            return report

        def read(run: ImportRun) -> ImportRun:
            def parts() -> Iterator[Iterator[Record]]:
                for part in read_history(files, options, progress):
                    yield part.records
                    run.notes.update(dict.fromkeys(part.notes))

            run.take(chain.from_iterable(parts()), seconds(self._population.clock()))
            return run

        new_run = partial(ImportRun, self._population, self._site, source, user, options.zone, progress)
        run = read(new_run())
        if not run.shares and len(run.others) == 1:
            # The file is about one person, and calls them something else.
            run = read(new_run(also=run.others.pop()))
        return self._site.after_import(run.report(), progress)

    def import_records(
        self, records: Iterable[Record], *, source: str, user: str | None = None, progress: Progress = no_progress
    ) -> ImportReport:
        """They may lie ahead of the clock, so that a program can load a history and then replay it."""
        run = ImportRun(self._population, self._site, source, user, None, progress)
        run.take(records, LATEST)
        return self._site.after_import(run.report(), progress)

    def import_places(
        self, path: Path | str, *, user: str | None = None, progress: Progress = no_progress
    ) -> PlacesReport:
        """A list of places for one person, or for everyone, including those who are imported later."""
        from assistant.sources.place_list import read_places

        places = read_places(Path(path))
        if user is None:
            with transaction(self._population.site_db):
                save_site_list(self._population.site_db, places)
        names = self._names(user)
        for done, name in enumerate(names):
            progress("Updating people", done, len(names))
            apart = skipping_damaged(self._population, name, alone=len(names) == 1)
            can_wait = len(names) >= MANY and not self._population.folder.is_in_use(name)
            with apart, self._population.person(name, create=True) as person:
                if can_wait and person.is_untouched_by_site_list():
                    continue
                if len(names) > 1:
                    person.db.execute(SYNC_ON_CLOSING)
                own = partial(_take_list, person.history.timeline, places) if user is not None else lambda: None
                revise(person.history.timeline, own, progress if len(names) == 1 else no_progress)
        access_points = {place.access_point for place in places if place.access_point}
        return PlacesReport(len({name_key(place.building) for place in places}), len(access_points), len(names))

    def imports(self, user: str | None = None) -> list[ImportEntry]:
        """Everyone's imports, or one person's, oldest first."""
        found: dict[str, ImportEntry] = {}
        for name in (names := self._names(user)):
            with (
                skipping_damaged(self._population, name, alone=len(names) == 1),
                self._population.person(name) as person,
            ):
                for entry in person.history.imports.entries():
                    found[entry.key] = _together(found[entry.key], entry) if entry.key in found else entry
        return sorted(found.values(), key=lambda entry: entry.started)

    def undo(self, key: str, *, user: str | None = None) -> int:
        """Remove what an import brought, unless another import holds it too. Gives the number of records removed."""
        removed = []
        for name in (names := self._names(user)):
            apart = skipping_damaged(self._population, name, alone=len(names) == 1)
            with apart, self._population.person(name) as person:
                if (count := person.history.imports.undo(key.strip().lower(), person.adapters.discard)) is not None:
                    removed.append(count)
        if not removed:
            raise AssistantError(f"There is no import {key!r}. `wherenext imports` lists them.")
        self._site.after_undo(key.strip().lower(), user)
        return sum(removed)

    def _names(self, user: str | None) -> list[str]:
        return self._population.people() if user is None else [user]


def _take_list(timeline: Timeline, places: list[ListedPlace]) -> None:
    save_list(timeline.db, places)
    timeline.lists.make_buildings()
    timeline.mark_stale(0)


def _together(one: ImportEntry, other: ImportEntry) -> ImportEntry:
    return replace(
        one,
        finished=one.finished and other.finished,
        records=one.records + other.records,
        first=min(filter(None, (one.first, other.first)), default=None),
        last=max(filter(None, (one.last, other.last)), default=None),
        people=one.people + other.people,
    )
