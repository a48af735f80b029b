"""Work on many people in turn, of whom some have no file yet. Theirs are made in memory, and stored in groups."""

from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Self, TypeVar

from assistant.errors import store_errors
from assistant.person.person import Person
from assistant.person.population import Population
from assistant.store.new_files import create_files

GROUP_BYTES = 16 * 2**20

Result = TypeVar("Result")


class Newcomers:
    def __init__(self, population: Population, origin: str | None = None) -> None:
        self._population, self._origin = population, origin
        self._contents: dict[Path, bytes] = {}
        self._waiting: list[tuple[Path, Callable[[], None], Callable[[], None]]] = []

    def work_on(self, name: str, work: Callable[[Person], Result], then: Callable[[Result], None]) -> None:
        """`then` is called once the work is stored. It is done again if another process makes their file first."""
        population = self._population

        def in_their_file() -> None:
            with population.person(name) as person:
                result = work(person)
            then(result)

        if (path := population.folder.person_file(name)).exists():
            in_their_file()
            return
        with population.in_memory(name, self._origin) as person:
            self._waiting.append((path, partial(then, work(person)), in_their_file))
            self._contents[path] = person.db.conn.serialize()
        if sum(map(len, self._contents.values())) >= GROUP_BYTES:
            self._store()

    def _store(self) -> None:
        folder, waiting, contents = self._population.folder.people, self._waiting, self._contents
        self._waiting, self._contents = [], {}
        with store_errors(folder):
            made = create_files(folder, contents)
        for path, finish, do_again in waiting:
            if path in made:
                self._population.after_closing()
                finish()
            else:
                do_again()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, kind: object, *error: object) -> None:
        if self._waiting and kind is None:
            self._store()
