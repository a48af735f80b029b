"""What the networks may know of a person, read from the store."""

import hashlib
from dataclasses import replace
from datetime import datetime, timedelta

from assistant.calendars.calendars import Calendars
from assistant.history.history import History
from assistant.places.anchors import FORMER, ROLE_KEYS
from assistant.places.building import Building
from assistant.places.places import Places
from assistant.store.memo import Memo
from assistant.store.profile import Profile
from assistant.times import instant, seconds
from global_model.preset import Preset
from global_model.questions import SiteKeys, Subject
from global_model.trajectory import DAY_S, HOUR_S, Labels, Trajectory
from global_model.transformer.habits import DAYS
from global_model.transformer.labelled import LABEL_MEMORY_DAYS

SPARSE_BELOW = 0.05  # of the slots covered; under this, DeepMove supplies the forecast
_MEMORY = DAYS * DAY_S
_MOST_STAYS = 8000
_SHORTEST_LABEL_S = 4 * HOUR_S  # an hour out of the office does not make a kind of day


class Subjects:
    def __init__(self, name: str, places: Places, history: History, calendars: Calendars, memo: Memo) -> None:
        self._name, self._places, self._history, self._calendars = name, places, history, calendars
        self._memo = memo

    def stays_to_read(self, at: datetime, usually: int) -> int:
        """More for someone whose every change of room is recorded: the usual number might not reach last week."""
        stays = self._history.trajectory(at, latest=usually)
        return _MOST_STAYS if len(stays) == usually and stays.end[-1] - stays.start[0] < _MEMORY else usually

    def read(
        self,
        at: datetime,
        *,
        latest: int | None = None,
        for_training: bool = False,
        ahead: timedelta = timedelta(1),
    ) -> Subject:
        """As known at `at`, with the plans and labels to set their latest stays against, and those still ahead."""
        stays = self._history.trajectory(at, latest=latest)
        if not len(stays):
            return Subject(stays)
        since = int(stays.start[0] if for_training else max(stays.start[0], stays.end[-1] - _MEMORY))
        labelled_since = min(since, max(int(stays.start[0]), int(stays.end[-1]) - LABEL_MEMORY_DAYS * DAY_S))
        plans = self._calendars.plans(instant(since), at + ahead + timedelta(hours=2), at=at)
        return Subject(stays, plans, labels=self._labels(labelled_since, seconds(at + ahead) + DAY_S, at))

    def _labels(self, since: int, until: int, at: datetime) -> Labels:
        """From whole days, so that a window which moves with the clock is read once."""
        since, until = since - since % DAY_S, until - until % -DAY_S

        def read() -> Labels:
            found = self._calendars.labels(instant(since), instant(until), at=at)
            spans = {(each.start, each.end, each.key, each.off) for each in found}
            return Labels.from_rows(sorted(span for span in spans if span[1] - span[0] >= _SHORTEST_LABEL_S))

        return self._memo.timeless(("labels", since, until, self._history.zone(at)), read)

    def with_site_keys(self, subject: Subject, preset: Preset | type[Preset], *, always: bool = False) -> Subject:
        """Adds what a network with tables needs: keys that are equal for everyone who names the same place."""
        tables = preset.knows_a_site if isinstance(preset, Preset) else preset.reads_site_keys
        if not (always or tables) or not len(subject.trajectory):
            return subject
        stays = subject.trajectory
        buildings = map(self._places.get, {*stays.building.tolist(), *subject.plans.building.tolist()})
        owned = {each.id: each.name if is_shared(each) else f"{self._name}\0{each.name}" for each in buildings}
        rooms = {
            room: building for room, building in zip(stays.room.tolist(), stays.building.tolist(), strict=True) if room
        }
        noted = (
            self._history.stays(instant(int(stays.start[0])), instant(int(stays.start[-1]) + 1))
            if preset.reads_notes
            else []
        )
        keys = SiteKeys(
            person=_key(self._name),
            buildings={building: _key(name) for building, name in owned.items()},
            rooms={
                room: _key(f"{owned[building]}\0{self._places.room_name(room)}") for room, building in rooms.items()
            },
            notes={int(stay.start.timestamp()): stay.note for stay in noted if stay.note},
            role=_key(role) if (role := Profile(self._places.db).get("role")) else 0,
        )
        return replace(subject, keys=keys)


def is_shared(building: Building) -> bool:
    """Whether its name means one place to everyone. "Home" does not, nor does a name that wherenext made up."""
    return building.named and building.name.removeprefix(FORMER).casefold() not in ROLE_KEYS


def last_instant(subject: Subject) -> int:
    """The earliest moment at which all of their stays were known."""
    return max(int(subject.trajectory.end[-1]), int(subject.trajectory.start[-1]) + 1)


def is_sparse(stays: Trajectory) -> bool:
    return stays.coverage() < SPARSE_BELOW


def _key(name: str) -> int:
    return int.from_bytes(hashlib.blake2b(name.encode(), digest_size=6).digest()) + 1
