"""Handing one person their history, the models and their adapters, and taking those in on their own computer."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from zipfile import ZIP_DEFLATED, ZipFile

from sqlite_utils import Database

from assistant.backups import refreshing
from assistant.backups.refreshing import BUNDLED_AS, LOADED, MADE
from assistant.calendars.days import HOLIDAY_REGION
from assistant.campus.wifi_logs.site_logs import SiteLogs
from assistant.errors import AssistantError, DiskFullError, NoHistoryError, store_fault
from assistant.forecasts.global_models import MODELS, shipped_model
from assistant.forecasts.probe import answers_of, still_answers
from assistant.person.person import Person
from assistant.person.population import Population
from assistant.places.lists import COPIED_LIST
from assistant.store import schema
from assistant.store.archive import LATEST_INSTANT, MB, Archive, BadArchiveError, open_archive, write_manifest
from assistant.store.database import make_private_folder, transaction
from assistant.store.folder import erase_store_file, person_name
from assistant.store.integrity import tables_of
from assistant.store.profile import FORGETTING, ORIGIN
from assistant.store.scratch import private_file, scratch_folder
from assistant.times import instant, seconds
from global_model.checkpoint import Checkpoint

# Calendars stay behind, as their addresses may be secret and nobody at the other end chose to fetch them. So do alerts.
_CARRIED = (schema.history.person, schema.models.person)
KIND, VERSION = "bundle", 1
_PERSON = "person.db"
_MODEL_PARTS = {"settings.json": MB, "weights.safetensors": 1024 * MB, "graph.onnx": 1024 * MB}  # and their limits
_LARGEST_PERSON = 4096 * MB


@dataclass(frozen=True)
class Bundle:
    """What was written or loaded."""

    user: str
    stays: int
    adapters: tuple[str, ...]  # the networks that have one
    notes: tuple[str, ...]
    refreshed: bool = False  # whether they were here already


def write_bundle(population: Population, user: str | None, path: Path) -> Bundle:
    models, trained_until, notes = {}, {}, []
    with population.person(user) as person:
        name = person.name
        if person.history.span() is None:
            raise NoHistoryError(f"{name} has no history to bundle.")
        refreshing.stamp(person)
    for model in MODELS:
        models[model] = population.global_models.serving(model)
        if model in population.global_models.outdated():
            models[model] = shipped_model(model)
            notes.append(
                f"This site's {model} model learned from someone who has opted out, so the bundle has the shipped one "
                "instead. `wherenext train` replaces it."
            )
        elif models[model].preset.reads_site_keys:
            models[model] = shipped_model(model)
            notes.append(
                f"This site's {model} model lists other people or their places, so the bundle has the shipped one "
                "instead. `wherenext personalize` fits an adapter to that."
            )
        elif until := population.global_models.trained_until(model):
            trained_until[model] = seconds(until)
    with private_file(path) as draft, Population(draft.parent, population.clock) as scratch:
        with scratch.person(name, create=True) as twin:
            _copy_rows(population.folder.person_file(name), twin.db)
            with transaction(twin.db):
                twin.history.timeline.lists.adopt(population.site_db)
            twin.history.imports.anonymise("bundle")
            for model, checkpoint in models.items():
                twin.adapters.discard_for(model, unless_base=checkpoint.id)
                twin.adapters.discard_if_damaged(checkpoint)
            twin.db.vacuum()
            summary = _summary(twin, notes)
        pack(draft, Contents(name, models, trained_until), scratch.folder.person_file(name))
    return summary


def load_bundle(population: Population, path: Path, name: str | None = None) -> Bundle:
    """Adds a person, or refreshes one from an older bundle. It must first give a forecast in a scratch folder."""
    with scratch_folder(population.folder.path) as folder, Population(folder, population.clock) as scratch:
        received = folder / "received.db"
        try:
            contents = unpack(path, received)
            chosen = person_name(contents.name if name is None else name)
            with scratch.person(chosen, create=True) as trial:
                _try_out(trial, received, contents)
                for known_as in filter(None, (chosen, contents.name, trial.profile.get(BUNDLED_AS))):
                    SiteLogs(population).refuse_opted_out(known_as)
                if known := _already_here(population, trial, search=name is None):
                    return _refresh(population, known, trial, contents)
                summary = _summary(trial, _adopt_models(population, trial, contents, None))
                trial.profile.set(LOADED, trial.profile.get(MADE))
        except BadArchiveError as error:
            raise AssistantError(f"{path} cannot be loaded: {error}. Nothing was changed.") from error
        if (target := population.folder.person_file(chosen)).exists():
            raise _taken(chosen)
        make_private_folder(target.parent)
        erase_store_file(target)  # a log left by a deleted file would be read as this one's
        scratch.folder.person_file(chosen).rename(target)
    with population.person(chosen) as person, transaction(person.db):
        person.history.timeline.catch_up()  # with this folder's list of places
    return summary


def _already_here(population: Population, trial: Person, *, search: bool) -> str | None:
    """Whoever has the bundle's name, or with `search` came from an earlier one under another."""
    if population.folder.person_file(trial.name).exists():
        return trial.name
    same = population.each(lambda person: person.name if refreshing.is_same_person(person, trial) else None)
    return next(filter(None, same), None) if search else None


def _refresh(population: Population, name: str, trial: Person, contents: Contents) -> Bundle:
    with population.person(name) as person:
        if not refreshing.is_same_person(person, trial):
            raise _taken(name)
        if not refreshing.is_newer(trial, person):
            raise _taken(name, ", and this bundle is no newer than what they have")
        notes = _adopt_models(population, trial, contents, name)
        return replace(_summary(person, notes + refreshing.refresh(person, trial)), refreshed=True)


def _taken(name: str, more: str = "") -> AssistantError:
    return AssistantError(f"There is already somebody called {name!r} here{more}. Choose another name with --user.")


def _try_out(trial: Person, received: Path, contents: Contents) -> None:
    try:
        _copy_rows(received, trial.db)
        for checkpoint in contents.models.values():
            trial.global_models.install(checkpoint, 0)
        span = trial.history.span()
        if span is None:
            raise BadArchiveError("it holds no history")
        trial.places.all()
        trial.adapters.status()
        asked = instant(seconds(span[1]) + 1)
        trial.forecaster.forecast(asked)
        trial.forecaster.next_visit(asked)
        if any(trial.adapters.discard_if_damaged(checkpoint) for checkpoint in contents.models.values()):
            raise BadArchiveError("an adapter in it is damaged")
    except (BadArchiveError, DiskFullError, OSError):
        raise
    except Exception as error:  # rows that someone else wrote can fail in any way
        if isinstance(store_fault(error), DiskFullError):
            raise
        raise BadArchiveError("its history or its models are damaged") from error


def _adopt_models(population: Population, trial: Person, contents: Contents, refreshed: str | None) -> list[str]:
    """A model serves a whole folder, so the bundle's is taken only where it displaces no one else's or later one."""
    notes, folder = [], population.folder
    is_alone = folder.person_files() == ([folder.person_file(refreshed)] if refreshed else [])
    for model in MODELS:
        if (checkpoint := contents.models.get(model)) is None:
            trial.adapters.discard_for(model)
            notes.append(
                f"The bundle's {model} model does not work with this version of wherenext, and was left out. "
                "`wherenext personalize` fits an adapter to the one in use."
            )
            continue
        if checkpoint.id == population.global_models.serving_id(model):
            continue
        if model not in contents.trained_until:  # it shipped with another version, and is nobody's own
            trial.adapters.discard_for(model)
            notes.append(f"The {model} model in use is not the bundle's. The service fits an adapter to it.")
            continue
        own = population.global_models.trained_until(model)
        if is_alone and (own is None or (refreshed and seconds(own) <= contents.trained_until[model])):
            population.global_models.install(checkpoint, contents.trained_until[model])
            continue
        trial.adapters.discard_for(model)
        notes.append(
            f"This data folder already uses another {model} model, and keeps it. "
            "`wherenext personalize` fits an adapter to that."
        )
    return notes


def _copy_rows(source: Path, target: Database) -> None:
    """Row by row into a new file, so that neither another table nor a deleted row comes along."""
    tables = {table: ", ".join(f'"{name}"' for name in columns) for table, columns in tables_of(_CARRIED).items()}
    conn = target.conn
    conn.execute("ATTACH ? AS source", [str(source)])
    with conn:
        conn.execute("BEGIN")
        for table, columns in tables.items():
            conn.execute(f"INSERT INTO main.{table} ({columns}) SELECT {columns} FROM source.{table}")
        conn.execute(
            """INSERT INTO main.profile (key, value) SELECT key, value FROM source.profile
            WHERE key NOT IN ('name', ?, ?, ?, ?, ?) AND key NOT GLOB 'outbox_*'""",
            [ORIGIN, COPIED_LIST, LOADED, HOLIDAY_REGION, FORGETTING],
        )
    conn.execute("DETACH source")


def _summary(person: Person, notes: list[str]) -> Bundle:
    adapters = tuple(sorted((each.model for each in person.adapters.status()), reverse=True))
    return Bundle(person.name, len(person.history.trajectory()), adapters, tuple(notes))


@dataclass(frozen=True)
class Contents:
    """All but the person's file."""

    name: str
    models: Mapping[str, Checkpoint]  # when read, without any that this version cannot use
    trained_until: Mapping[str, int]  # of the models that a site trained


def pack(path: Path, contents: Contents, person_file: Path) -> None:
    answers = {model: answers_of(checkpoint) for model, checkpoint in contents.models.items()}
    with ZipFile(path, "w", ZIP_DEFLATED) as packed:
        write_manifest(packed, KIND, VERSION, name=contents.name, trained_until=contents.trained_until, answers=answers)
        packed.write(person_file, _PERSON)
        for model, checkpoint in contents.models.items():
            parts = (checkpoint.settings.encode(), checkpoint.weights, checkpoint.graph)
            for name, part in zip(_MODEL_PARTS, parts, strict=True):
                packed.writestr(f"{model}/{name}", part)


def unpack(path: Path, person_file: Path) -> Contents:
    """Only `person_file` is written."""
    with open_archive(path, KIND) as archive:
        name, trained_until, answers = _manifest(archive)
        models = {model: _model(archive, model) for model in MODELS}
        archive.unpack_store(_PERSON, _LARGEST_PERSON, person_file, schema.PERSON)
    usable = {model: each for model, each in models.items() if each and still_answers(each, answers.get(model, ()))}
    return Contents(name, usable, trained_until)


def _manifest(archive: Archive) -> tuple[str, dict[str, int], dict[str, list[float]]]:
    match archive.manifest(VERSION, MB):
        case {"name": str(name), "trained_until": dict(until), "answers": dict(answers)} if name.strip():
            if all(isinstance(each, int) and 0 <= each < LATEST_INSTANT for each in until.values()):
                return name, until, answers
    raise archive.foreign


def _model(archive: Archive, model: str) -> Checkpoint | None:
    """None if its settings are not this version's. The history is still worth having."""
    settings, weights, graph = (archive.read(f"{model}/{name}", most) for name, most in _MODEL_PARTS.items())
    try:
        checkpoint = Checkpoint.parse(settings.decode(), weights, graph)
    except (ValueError, AttributeError):
        return None
    if checkpoint.preset.model != model or checkpoint.preset.reads_site_keys:
        raise BadArchiveError(f"its {model} model is not a portable one")
    return checkpoint
