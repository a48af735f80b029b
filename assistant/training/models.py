"""`assistant.models`: personalising, training and exporting, in a child process so that ours never imports torch."""

from __future__ import annotations

import atexit
import gc
from collections.abc import Callable, Iterable, Mapping, Sequence
from datetime import datetime
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, TypeVar

from assistant.person.population import Population
from assistant.processes import run_in_child
from assistant.progress import Progress, no_progress
from assistant.times import instant, seconds
from assistant.training.results import Exported, Outcome, Training

if TYPE_CHECKING:
    from personalize.cluster import Cluster

Result = TypeVar("Result")
Task = Callable[[Population, Progress], Iterable[Result]]

_LOWEST_PRIORITY = 19


class Models:
    def __init__(self, population: Population) -> None:
        self._population = population

    def reset(self, model: str | None = None) -> None:
        """Goes back to the shipped model, or to both."""
        self._population.global_models.reset(model)

    def personalize(
        self,
        users: Sequence[str] | None = None,
        *,
        until: datetime | None = None,
        progress: Progress = no_progress,
        low_priority: bool = False,
        cluster: Cluster | None = None,
        processes: int | None = None,
    ) -> list[Outcome]:
        """Fits and checks these people's adapters, or everyone's, on what is known at `until`.

        Raising from `progress` cancels. What was fitted by then is saved, and is not fitted again.
        """
        from assistant.training.personalizing import personalize_people

        task = partial(
            personalize_people,
            users=None if users is None else list(users),
            until=seconds(until or self._population.clock()),
            gently=low_priority,
            cluster=cluster,
            processes=processes,
        )
        return self._run(task, progress, _LOWEST_PRIORITY if low_priority else 0)

    def export_adapters(self, user: str, folder: Path | str, *, progress: Progress = no_progress) -> list[Exported]:
        """Writes a person's adapters in peft's format, into a new folder."""
        from assistant.training.peft_export import export_adapters

        return self._run(partial(export_adapters, user=user, folder=str(Path(folder).absolute())), progress)

    def train(
        self,
        model: str | None = None,
        preset: str | None = None,
        *,
        until: datetime | None = None,
        settings: Mapping[str, str] | None = None,
        from_scratch: bool = False,
        steps: int | None = None,
        cpu_minutes: float | None = None,
        seed: int = 0,
        progress: Progress = no_progress,
    ) -> list[Training]:
        """Trains on everyone. The result serves if it wins on held-back days, or if its preset was named."""
        from assistant.training.site_training import train_site

        task = partial(
            train_site,
            model=model,
            preset=preset,
            until=seconds(until or self._population.clock()),
            settings=dict(settings or {}),
            from_scratch=from_scratch,
            steps=steps,
            cpu_minutes=cpu_minutes,
            seed=seed,
        )
        return self._run(task, progress)

    def _run(self, task: Task[Result], progress: Progress, niceness: int = 0) -> list[Result]:
        work = partial(_in_child, task, self._population.folder.path.resolve(), seconds(self._population.clock()))
        remedy = "What it had finished is saved; run it again to go on."
        results, unreadable = run_in_child("Training", work, progress, niceness=niceness, if_killed=remedy)
        self._population.unreadable.update(unreadable)
        return results


def _in_child(task: Task[Result], home: Path, now: int, progress: Progress) -> tuple[list[Result], dict[Path, str]]:
    # Python would otherwise walk the 400,000 objects of torch and peft many times as they load, and again at exit.
    gc.set_threshold(100_000)
    atexit.register(gc.freeze)
    with Population(home, partial(instant, now)) as population:
        return list(task(population, progress)), population.unreadable
