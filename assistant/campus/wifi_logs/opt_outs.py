"""The list of people who have opted out. It holds only ids, and applies to everyone, whatever they came from."""

import json
from collections import defaultdict
from collections.abc import Callable, Collection, Sequence
from contextlib import suppress
from typing import NamedTuple

from assistant.campus.wifi_logs.identities import Identities, as_typed
from assistant.campus.wifi_logs.key import ID, Login, parse_login, stand_in
from assistant.campus.wifi_logs.opt_out_list import OptOutList
from assistant.campus.wifi_logs.registry import DOUBTS, FORMER_REALMS, OPTED_IN, REALM, Registry
from assistant.errors import AssistantError
from assistant.person.population import Population
from assistant.store.database import empty_log, transaction
from assistant.store.profile import name_in
from assistant.store.scratch import sweep
from assistant.store.settings_file import drop_settings_of
from assistant.times import seconds


class OptOut(NamedTuple):
    """What one name met."""

    id: str
    stored: bool
    opted_out: bool  # already
    matched: bool  # whether it is that of anyone whom the folder knows
    namesake: str | None  # of a name that matched nobody: whoever here has it with or without a realm
    in_doubt: bool  # whether nothing is recorded under its first part until the realm is set


class OptOuts:
    """Call what writes inside a transaction of the site's file.

    While the site has no realm, an address that matches nobody may be a local's or a visitor's. It is kept as a
    doubt: the local of that name is not erased, but nothing more is recorded of them.
    """

    def __init__(self, population: Population, registry: Registry, identities: Callable[[], Identities]) -> None:
        self._population, self._registry, self._identities = population, registry, identities

    def kept_out(self) -> set[str]:
        return {*self._registry.opt_outs(), *self.doubted()}

    def doubted(self) -> set[str]:
        return {local for local, _ in self._doubts().values()}

    def covers(self, name: str) -> bool:
        kept_out = self.kept_out()
        return bool(kept_out) and not kept_out.isdisjoint(self._identities().of_name(name))

    def add(self, names: Sequence[str]) -> list[OptOut]:
        identities, folder = self._identities(), self._population.folder
        named, before, members = self.named_people(), self._registry.opt_outs(), []

        def is_known(id: str) -> bool:
            return id in named or identities.is_known(id)

        for name in names:
            ids, namesake = identities.of_name(name), None
            if (login := parse_login(as_typed(name))) and login.realm not in ("", identities.realm):
                local = identities.of_login(Login(login.name, ""))[0]
                if set(self._registry.devices_of(local)) & set(self._registry.devices_of(ids[0])):
                    ids.append(local)
                elif not is_known(ids[0]) and local not in before:
                    namesake = login.name if is_known(local) else None
                    if identities.realm is None:
                        self._save_doubts(self._doubts() | {ids[0]: [local, login.realm]})
            elif login and not any(map(is_known, ids)) and ids[0] not in before:
                addresses = (each for same in named.values() for each in same if "@" in each)
                namesake = next((each for each in addresses if each.casefold().partition("@")[0] == login.name), None)
            files = [name.strip(), *(each for id in ids for each in named.get(id, ()))]
            files += [each for id in ids for each in self._own_files(id)]
            stored = any(folder.person_file(each).exists() for each in files)
            matched = stored or any(map(is_known, ids))
            members.append(OptOut(ids[0], stored, ids[0] in before, matched, namesake, ids[0] in self._doubts()))
            for id in {ids[0], *filter(is_known, ids)}:
                self.put_on_list(id)
            if matched and (stored or ids[0] not in before):
                self._population.global_models.note_departure()
        return members

    def put_on_list(self, id: str, since: int | None = None) -> None:
        self._registry.opt_out(id, seconds(self._population.clock()) if since is None else since)
        self._save_doubts({address: doubt for address, doubt in self._doubts().items() if doubt[0] != id})

    def remove(self, name: str) -> bool:
        """Whether they were on the list."""
        ids, doubts = set(self._identities().of_name(name)), self._doubts()
        left = {address: doubt for address, doubt in doubts.items() if ids.isdisjoint((address, doubt[0]))}
        self._save_doubts(left)
        if back := dict.fromkeys(filter(self._registry.opt_in, ids), seconds(self._population.clock())):
            self._registry.set_fact(OPTED_IN, json.dumps(json.loads(self._registry.fact(OPTED_IN) or "{}") | back))
        return bool(back) or left != doubts

    def keep_spare(self) -> None:
        OptOutList.of(self._population.site_db).keep_spare(self._population.folder)

    def set_realm(self, realm: str) -> None:
        """It settles every doubt. Empty says that the site has none."""
        registry = self._registry
        if (former := registry.fact(REALM)) and former != realm:
            now = seconds(self._population.clock())
            registry.set_fact(FORMER_REALMS, json.dumps(self._former_realms() | {former: now}))
        registry.set_fact(REALM, realm)
        for address, (local, its_realm) in self._doubts().items():
            if its_realm == realm:
                self.put_on_list(local, registry.opted_out_since(address))
        self._save_doubts({})

    def follow_logins(self, logins: Collection[Login]) -> None:
        """Someone may have opted out by a spelling that only this log ties to their id."""
        identities, listed, former = self._identities(), self._registry.opt_outs(), self._former_realms()
        doubts = self._doubts()
        for login in logins if listed else ():
            ids = identities.of_login(login)
            doubts.pop(ids[0], None)  # so the address is a login of its own
            times = [listed[id] for id in ids if id in listed]
            if login.realm in former and (since := listed.get(identities.key.person(login.name))):
                times += [since] if since <= former[login.realm] else []
            for id in {ids[0], *filter(identities.is_known, ids)} - listed.keys() if times else ():
                self.put_on_list(id, min(times))
        self._save_doubts({address: doubt for address, doubt in self._doubts().items() if address in doubts})

    def erase_listed(self, also: Sequence[str] = ()) -> None:
        """It finishes an opt-out that was interrupted. `also` are names as typed, for files too damaged to tell."""
        folder, listed, named = self._population.folder, self._registry.opt_outs(), {}
        with suppress(AssistantError):  # a full disk must not keep their history here
            self.keep_spare()
        if listed:
            from assistant.campus.wifi_logs.traces import clear_recent

            with transaction(self._population.site_db):
                clear_recent(self._population.site_db, set(listed))
            with suppress(AssistantError):  # a restore needs no key; whatever records or lists anyone does
                named = self.named_people()
        names = {*also, *(name for id in listed for name in (*self._own_files(id), *named.get(id, ())))}
        with suppress(AssistantError):  # a bad settings file must not keep their history here
            drop_settings_of(folder.settings_file, names - {""})
        for name in names:
            if folder.person_file(name).exists():
                self._population.global_models.note_departure()
            folder.erase_person(name)
            self._population.unreadable.pop(folder.person_file(name), None)
        sweep(folder.path)
        empty_log(self._population.site_db.conn)  # it holds the pages as they were

    def _own_files(self, id: str) -> set[str]:
        """With what was stored for their devices before a login showed whose those were."""
        return {id, *map(stand_in, self._registry.devices_of(id))}

    def named_people(self) -> dict[str, list[str]]:
        """The people who did not come from the logs, by each id that their name stands for."""
        population, names = self._population, []
        for file in population.folder.person_files():
            with population.skipping_unreadable(file):
                if (name := population.folder.name_of(file) or name_in(file)) and not ID.fullmatch(name):
                    names.append(name)
        named = defaultdict(list)
        if names:
            identities = self._identities()
            for name in names:
                for id in identities.of_name(name):
                    named[id].append(name)
        return dict(named)

    def _doubts(self) -> dict[str, list[str]]:
        """By the id of an address: the id of its first part, and its realm."""
        return json.loads(self._registry.fact(DOUBTS) or "{}")

    def _save_doubts(self, doubts: dict[str, list[str]]) -> None:
        self._registry.set_fact(DOUBTS, json.dumps(doubts) if doubts else None)

    def _former_realms(self) -> dict[str, int]:
        """With when each stopped being the site's. Until then its logins had the ids of the bare names."""
        return json.loads(self._registry.fact(FORMER_REALMS) or "{}")
