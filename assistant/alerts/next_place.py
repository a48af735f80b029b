"""Where they will go next. A status line asks every few seconds, in a new process, so the answer is stored."""

import json
import sqlite3
from collections.abc import Callable
from contextlib import suppress
from datetime import datetime
from typing import NamedTuple

from assistant.forecasts.forecast import SLOT, UNSURE_BELOW, NextVisit
from assistant.history.stay import Position
from assistant.places.building import Building
from assistant.places.places import Places
from assistant.store.database import BUSY_TIMEOUT_S
from assistant.store.profile import Profile
from assistant.times import seconds

_KEPT = "next place"  # in a profile. It holds nothing of where they were, so forgetting need not know of it.


class NextPlace(NamedTuple):
    building: Building
    arrives: datetime | None  # if it is worth saying without its range


def if_sure(visit: NextVisit | None) -> NextPlace | None:
    if not (visit and visit.places and visit.places[0].p >= UNSURE_BELOW):
        return None
    return NextPlace(visit.places[0].building, visit.arrives if visit.is_timed else None)


def kept_or_new(
    places: Places, position: Position, now: datetime, ask: Callable[[], NextVisit | None]
) -> NextPlace | None:
    """An answer lasts a slot, unless they move or its time of arrival passes."""
    profile, at = Profile(places.db), seconds(now)
    asked, until, id, arrives = json.loads(profile.get(_KEPT) or "[0, 0, null, null]")
    has_moved = position.since and seconds(position.since) > asked
    if asked <= at < until and not has_moved:
        if id is None:
            return None
        if (building := places.by_id([id]).get(id)) and building != position.building:
            return NextPlace(building, arrives and datetime.fromtimestamp(arrives, now.tzinfo))
    found = if_sure(ask())
    arrives = found and found.arrives and seconds(found.arrives)
    until = min(seconds(now + SLOT), arrives or seconds(now + SLOT))
    places.db.execute("PRAGMA busy_timeout = 0")  # a prompt must not wait for an import
    with suppress(sqlite3.OperationalError):
        profile.set(_KEPT, json.dumps([at, until, found and found.building.id, arrives]))
    places.db.execute(f"PRAGMA busy_timeout = {BUSY_TIMEOUT_S * 1000}")
    return found
