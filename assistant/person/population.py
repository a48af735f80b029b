"""The people of a data folder. Work on many of them is built from this, and `Assistant` adds that work to it."""

import os
import unicodedata
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from datetime import datetime
from functools import cache, cached_property
from pathlib import Path
from typing import NamedTuple, TypeVar

from assistant.errors import AssistantError, DamagedError, NewerStoreError, store_errors
from assistant.person.person import Person
from assistant.person.shared import Shared
from assistant.progress import Progress, no_progress
from assistant.store import schema
from assistant.store.database import open_database
from assistant.store.folder import person_name
from assistant.store.integrity import is_whole
from assistant.store.new_files import Blank, create_files
from assistant.store.profile import ORIGIN, SITE, Profile
from assistant.store.summaries import MANY, Summaries, Summary
from assistant.times import instant

DEFAULT_NAME = "me"

Result = TypeVar("Result")


class Listed(NamedTuple):
    name: str
    is_from_site: bool
    fitted: datetime | None  # their latest adapter
    is_current: bool  # whether one fits the global model in use
    calendars: int
    failing: int  # of those
    targets: int  # of their own


class Population(Shared):
    _closed = 0  # people

    @cached_property
    def unreadable(self) -> dict[Path, str]:
        """The files that work on everyone has skipped, each with a message that names it and the remedy."""
        return {}

    def people(self) -> list[str]:
        """Without those whose files cannot be opened, which go in `unreadable`."""
        return sorted(summary.name for summary in self._summaries(details=False))

    def listing(self, progress: Progress = no_progress) -> list[Listed]:
        """Everyone, by name."""
        listed, serving_id = [], cache(self.global_models.serving_id)
        for _, name, details in self._summaries(details=True, progress=progress):
            assert details
            is_current = any(base == serving_id(model) for model, base, _ in details.adapters)
            fitted = max((instant(fitted) for *_, fitted in details.adapters), default=None)
            counts = details.calendars, details.failing, details.targets
            listed.append(Listed(name, details.origin == SITE, fitted, is_current, *counts))
        return sorted(listed)

    def _summaries(self, *, details: bool, progress: Progress = no_progress) -> Iterator[Summary]:
        summaries, anyone = Summaries(self.folder), False
        for done, file in enumerate(summaries.stamps):
            progress("Reading the list", done, len(summaries.stamps))
            if not (summary := summaries.kept(file, details=details)):
                with self.skipping_unreadable(Path(file)):
                    summary = summaries.read(file)
            if summary:
                anyone = True
                yield summary
        summaries.save()
        if not anyone:
            self._refuse_if_all_unreadable(list(map(Path, summaries.stamps)))

    def after_closing(self) -> None:
        self._closed += 1

    def close(self) -> None:
        """Work on many people leaves the list of them up to date, so that nobody waits for it later."""
        if self._closed >= MANY:
            Summaries(self.folder).refresh()
        self._closed = 0
        if blank := self.__dict__.pop("_blank", None):
            blank.close()
        super().close()

    def each(
        self, work: Callable[[Person], Result], task: str = "", progress: Progress = no_progress
    ) -> Iterator[Result]:
        """Everyone's result, in the order of their files. A file that cannot be read goes in `unreadable`."""
        files = self.folder.person_files()
        for done, file in enumerate(files):
            progress(task, done, len(files))
            results = []
            with self.skipping_unreadable(file):
                if file.exists():  # they may have opted out meanwhile
                    with open_database(file, schema.PERSON) as db:
                        if name := Profile(db).get("name"):
                            (person := Person(self, name, db)).finish_forgetting()
                            results.append(work(person))
            yield from results
        self._refuse_if_all_unreadable(files)

    def after_changing_maps(self, progress: Progress) -> None:
        """Anyone who is missed here catches up when they are next opened."""
        with suppress(DamagedError):
            list(self.each(_take_in_maps, "Naming places", progress))

    @contextmanager
    def skipping_unreadable(self, who: str | Path) -> Iterator[None]:
        """Around work on one person, given by name or file. An error that is not their file's fault is raised."""
        file = who if isinstance(who, Path) else self.folder.person_file(who)
        self.unreadable.pop(file, None)
        try:
            yield
        except Exception:  # damaged rows can fail in any way, so the file itself is asked
            if not (fault := self._fault_of(file, who if isinstance(who, str) else self.folder.name_of(file))):
                raise
            self.unreadable[file] = fault

    def _refuse_if_all_unreadable(self, files: list[Path]) -> None:
        if files and all(file in self.unreadable for file in files):
            raise DamagedError(self.unreadable.pop(files[0]))

    def _fault_of(self, file: Path, name: str | None) -> str | None:
        whose = f"{file}, the file of {name}," if name else str(file)
        if not file.exists():
            return None
        if not os.access(file, os.R_OK | os.W_OK):
            return f"{whose} cannot be written to. Check its owner and permissions, and that the disk is not read-only."
        try:
            with open_database(file, schema.PERSON) as db:
                if is_whole(db.conn) and self.folder.person_file(Profile(db).get("name") or name or "") == file:
                    return None
        except NewerStoreError as error:
            return str(error)
        except DamagedError:
            pass
        remedy = f"`wherenext restore BACKUP --replace --user {name or 'NAME'}` puts back that person alone."
        return f"{whose} is damaged, and was left as it is. {remedy}"

    def person(self, name: str | None = None, *, create: bool = False) -> Person:
        """The named person, or the only one. With `create`, a new name (or an empty store) makes a person."""
        name = self.only_name(create) if name is None else person_name(name)
        path = self.folder.person_file(name)
        if not path.exists():
            if not create:
                raise AssistantError(f"There is nobody called {name!r}. {self._lookalike(name) or self._who_is_here()}")
            with store_errors(path), self.in_memory(name) as new:
                create_files(path.parent, {path: new.db.conn.serialize()})
        person = Person(self, name, open_database(path, schema.PERSON))
        with store_errors(path), ExitStack() as on_failure:
            on_failure.callback(person.db.close)
            if person.profile.get("name") is None:
                person.profile.set("name", name)
            if (stored := person.profile.get("name")) != name:
                raise AssistantError(f"{path} should hold {name!r}, but holds {stored!r}. Was it renamed by hand?")
            person.finish_forgetting()
            on_failure.pop_all()
        return person

    @contextmanager
    def in_memory(self, name: str, origin: str | None = None) -> Iterator[Person]:
        """Someone new, of whom nothing is kept. Do not close them."""
        with self._blank.filling() as db:
            person = Person(self, name, db)
            person.profile.set("name", name)
            person.profile.set(ORIGIN, origin)
            yield person

    @cached_property
    def _blank(self) -> Blank:
        """With the site's listed places, which take as long to make as a month's stays."""
        return Blank(schema.PERSON, lambda db: Person(self, "", db).history.timeline.catch_up())

    def only_name(self, create: bool) -> str:
        """Who is meant when nobody is named."""
        names = self.people()
        if len(names) == 1 and not any(map(Path.exists, self.unreadable)):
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
        alike = [each for each in self.people() if each.casefold() == name.casefold()]
        return f"Did you mean {alike[0]!r}?" if alike else None

    def _who_is_here(self) -> str:
        names = self.people()
        if not names:
            return "There is no history yet. Start with `wherenext import FILE`, or try `wherenext demo`."
        more = f" and {len(names) - 5} more (`wherenext people`)" if len(names) > 5 else ""
        return f"The store has {', '.join(names[:5])}{more}."


def _take_in_maps(person: Person) -> None:
    person.follow_maps()
    person.calendars.look_up_locations()
