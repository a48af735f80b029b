"""What every kind of log comes down to, and the numbers that stand for its names."""

import re
from collections.abc import Iterable
from functools import lru_cache
from itertools import chain
from typing import NamedTuple

import numpy as np

from assistant.campus.wifi_logs.key import Login, SiteKey, parse_login
from assistant.errors import AssistantError
from assistant.sources import values

# Within one second a device leaves before it comes. The site's file stores these numbers.
DEPARTURE, ATTEMPT, ARRIVAL = 0, 1, 2
NONE = -1

MAC = r"[0-9A-Fa-f]{2}:[0-9A-Fa-f:]{14}"
MOST_NAMES = 250_000  # of logins, of access points, and of roles

_LONGEST_FIELD = 256  # characters
# Where a line was cut short and the next runs on from it, somebody's name could pass for a place or a role.
_NAME = re.compile(r"[^:=<>|]{1,64}")


class Event(NamedTuple):
    """What one line or record says. With no kind, it is only a login."""

    line: int
    time: int
    kind: int
    device: int = NONE
    access_point: int = NONE
    lasted: int = NONE  # how long its session has gone on, where the log says so
    login: int = NONE
    role: int = NONE


ROW = np.dtype([(name, np.int64) for name in Event._fields])
# What is kept of one device's events. The site's file stores them like this, so changing it takes a migration.
EVENT = np.dtype([("time", "<i8"), ("access_point", "<i4"), ("kind", "<i4"), ("lasted", "<i8")])


def as_array(events: Iterable[tuple[int, ...]]) -> np.ndarray:
    """With a column for each field of `Event`."""
    return np.fromiter(chain.from_iterable(events), np.int64).view(ROW)


def distinct(events: np.ndarray) -> np.ndarray:
    """Each `EVENT` where it first comes. Within a second, only the order of the lines says what came last."""
    return events[np.sort(np.unique(events.view(f"V{EVENT.itemsize}"), return_index=True)[1])]


class Vocabulary:
    """Numbers for devices, access points, logins and roles, or NONE. Names stay in memory; only numbers are spooled."""

    def __init__(self, key: SiteKey) -> None:
        self._key = key
        self._access_points: dict[str, int] = {}
        self.names: list[str] = []  # of the access points, by number
        self.logins: dict[Login, int] = {}
        self.roles: dict[str, int] = {}
        # A log names the same few again and again.
        remembered = lru_cache(MOST_NAMES // 2)
        self.access_point, self.device = remembered(self._access_point), remembered(self._device)
        self.login, self.role = remembered(self._login), remembered(self._role)

    def _access_point(self, text: str) -> int:
        if not (name := values.bssid(text) or _name(text)):
            return NONE
        number = _number(self._access_points, name.casefold())
        if number == len(self.names):
            self.names.append(name)
        return number

    def _login(self, text: str) -> int:
        login = parse_login(plain(text))
        return _number(self.logins, login) if login else NONE

    def _role(self, text: str) -> int:
        role = _name(plain(text))
        return _number(self.roles, role) if role else NONE

    def _device(self, text: str) -> int:
        address = values.bssid(text)
        return self._key.device(address) if address else NONE


def plain(text: str) -> str:
    """A field with single spaces and nothing unseen, since a log holds whatever bytes its programs wrote."""
    return " ".join(values.visible(text[:_LONGEST_FIELD]).split())


def _name(text: str) -> str | None:
    return text.strip() if _NAME.fullmatch(text) else None


def _number(numbers: dict, name: object) -> int:
    if len(numbers) >= MOST_NAMES:
        raise AssistantError(f"The logs name more than {MOST_NAMES:,} logins, access points or roles, the limit.")
    return numbers.setdefault(name, len(numbers))
