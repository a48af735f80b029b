"""The opt-out list as a value, to be joined with a backup's. A spare copy of it outlasts the loss of `site.db`."""

from __future__ import annotations

import json
from typing import NamedTuple

from sqlite_utils import Database

from assistant.campus.wifi_logs.registry import DOUBTS, FINGERPRINT, FORMER_REALMS, OPTED_IN, REALM, Registry
from assistant.errors import AssistantError
from assistant.forecasts.global_models import GlobalModels
from assistant.store.database import transaction
from assistant.store.folder import DataFolder
from assistant.store.scratch import private_file

_FACTS = (FINGERPRINT, REALM, FORMER_REALMS, DOUBTS, OPTED_IN)


class OptOutList(NamedTuple):
    since: dict[str, int]  # by id
    facts: dict[str, str | None]  # what it takes to tell who is meant

    @classmethod
    def of(cls, db: Database) -> OptOutList:
        registry = Registry(db)
        return cls(registry.opt_outs(), {key: registry.fact(key) for key in _FACTS})

    @classmethod
    def spare(cls, folder: DataFolder) -> OptOutList | None:
        try:
            since, facts = json.loads(folder.opt_outs_file.read_bytes())
            return cls(dict(since), {key: facts.get(key) for key in _FACTS})
        except (FileNotFoundError, ValueError, TypeError, AttributeError):
            return None

    def keep_spare(self, folder: DataFolder) -> None:
        if (self.since or folder.opt_outs_file.exists()) and self != self.spare(folder):
            with private_file(folder.opt_outs_file) as draft:
                draft.write_text(json.dumps(self))

    def joined(self, older: OptOutList) -> OptOutList:
        """With those on a backup's list, unless they have opted in since."""
        if len({self.facts[FINGERPRINT], older.facts[FINGERPRINT]} - {None}) > 1:
            raise AssistantError(
                "The backup's ids were made with another site key than this folder's, so the two cannot be "
                "mixed. Set WHERENEXT_HOME to an empty folder and restore it there. Nothing was changed."
            )
        back = json.loads(self.facts[OPTED_IN] or "{}")
        facts = older.facts | {key: value for key, value in self.facts.items() if value is not None}
        if facts[REALM] is not None:
            facts[DOUBTS] = self.facts[DOUBTS]  # setting it settled them
        return OptOutList({id: at for id, at in older.since.items() if at > back.get(id, -1)} | self.since, facts)

    def write_to(self, db: Database) -> None:
        registry = Registry(db)
        with transaction(db):
            before = registry.opt_outs()
            for key, value in self.facts.items():
                registry.set_fact(key, value)
            for id in before.keys() - self.since.keys():
                registry.opt_in(id)
            for id, since in self.since.items():
                registry.opt_out(id, since)
            if self.since.keys() - before.keys():
                GlobalModels(lambda: db).note_departure()
