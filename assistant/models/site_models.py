"""The global models that serve a data folder: its own where it has trained one, else those shipped."""

from __future__ import annotations

import json
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import asdict, dataclass
from datetime import datetime
from pathlib import Path
from typing import TYPE_CHECKING

from assistant.errors import AssistantError
from assistant.progress import Progress, no_progress
from assistant.times import instant, seconds
from global_model.checkpoint import Checkpoint, shipped

if TYPE_CHECKING:
    from assistant.api import Assistant
    from personalize.cluster import Cluster

MODELS = ("transformer", "deepmove")


class UnusableModelError(AssistantError):
    """A global model is damaged, or does not fit this version."""


@dataclass(frozen=True)
class Outcome:
    """Of fitting one adapter. Losses are log-loss on the person's latest days."""

    user: str
    model: str
    kept: bool
    loss_before: float | None
    loss_after: float | None
    reason: str
    failed: bool = False
    current: bool = False  # nothing was fitted, because nothing is new since the last try


@dataclass(frozen=True)
class Training:
    """Of training one global model. Losses are log-loss on the held-back days."""

    model: str
    preset: str
    people: int
    steps: int
    kept: bool
    loss_before: float | None
    loss_after: float | None
    reason: str


@dataclass(frozen=True)
class Exported:
    """One adapter, written in peft's format."""

    model: str
    folder: str
    with_base: bool  # whether the global model is there too


class SiteModels:
    def __init__(self, assistant: Assistant) -> None:
        self._assistant = assistant
        self._loaded: dict[str, Checkpoint] = {}

    def serving(self, model: str) -> Checkpoint:
        own = self._own_id(model)
        if own is None:
            return shipped_model(model)
        if own not in self._loaded:
            self._loaded[own] = self._read_own(model)
        return self._loaded[own]

    def serving_id(self, model: str) -> str:
        return self._own_id(model) or shipped_model(model).id

    def trained_until(self, model: str) -> datetime | None:
        """The last instant that this folder's own model learned from or was checked on; None for the shipped one."""
        row = self._assistant.site_db.execute("SELECT trained_until FROM models WHERE model = ?", [model]).fetchone()
        return instant(row[0]) if row else None

    def install(self, checkpoint: Checkpoint, trained_until: int) -> None:
        from assistant.models.probe import answers_of

        row = [checkpoint.preset.model, checkpoint.id, trained_until]
        parts = [checkpoint.settings, checkpoint.weights, checkpoint.graph, json.dumps(answers_of(checkpoint))]
        self._assistant.site_db.execute("REPLACE INTO models VALUES (?, ?, ?, ?, ?, ?, ?)", row + parts)

    def reset(self, model: str | None = None) -> None:
        """Goes back to the shipped model, or to both."""
        self._assistant.site_db.execute("DELETE FROM models WHERE model = coalesce(?, model)", [model])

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
        from assistant.models.child import run_in_child

        arguments = {
            "users": None if users is None else list(users),
            "until": seconds(until or self._assistant.clock()),
            "gently": low_priority,
            "cluster": cluster and asdict(cluster),
            "processes": processes,
        }
        results = run_in_child(self._assistant, "personalize", arguments, progress, low_priority=low_priority)
        return [Outcome(**result) for result in results]

    def export_adapters(self, user: str, folder: Path | str, *, progress: Progress = no_progress) -> list[Exported]:
        """Writes a person's adapters in peft's format, into a new folder."""
        from assistant.models.child import run_in_child

        arguments = {"user": user, "folder": str(Path(folder).absolute())}
        return [Exported(**result) for result in run_in_child(self._assistant, "export", arguments, progress)]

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
        from assistant.models.child import run_in_child

        arguments = {
            "model": model,
            "preset": preset,
            "until": seconds(until or self._assistant.clock()),
            "settings": dict(settings or {}),
            "from_scratch": from_scratch,
            "steps": steps,
            "cpu_minutes": cpu_minutes,
            "seed": seed,
        }
        return [Training(**result) for result in run_in_child(self._assistant, "train", arguments, progress)]

    def _read_own(self, model: str) -> Checkpoint:
        from assistant.models.probe import still_answers

        query = "SELECT answers, settings, weights, graph FROM models WHERE model = ?"
        answers, *parts = self._assistant.site_db.execute(query, [model]).fetchone()
        with suppress(ValueError, AttributeError, TypeError):
            if still_answers(checkpoint := Checkpoint.parse(*parts), json.loads(answers)):
                return checkpoint
        raise UnusableModelError(
            f"This folder's {model} model is damaged, or was trained by a version of wherenext that read histories "
            "differently. Run `wherenext train` again, or `wherenext train --reset` for the shipped one."
        )

    def _own_id(self, model: str) -> str | None:
        row = self._assistant.site_db.execute("SELECT id FROM models WHERE model = ?", [model]).fetchone()
        return row[0] if row else None


def shipped_model(model: str) -> Checkpoint:
    try:
        return shipped(model)
    except (ValueError, OSError) as error:
        raise UnusableModelError(
            f"The {model} model that came with wherenext is damaged or missing. Install wherenext again; your data "
            "is not affected."
        ) from error
