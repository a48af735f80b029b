"""Something the assistant decided to say, and what it has said already."""

import hashlib
from collections import Counter, defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from datetime import date, datetime, timedelta
from typing import Literal

Kind = Literal["leave", "reminder", "clash", "squeeze", "nearby", "errand", "brief", "routine", "calendar", "server"]

SHORT_ID = 6  # characters of an id that a screen shows and a person types
TOPIC_RESTS = timedelta(weeks=4)  # the longest that any rule keeps off a topic


@dataclass(frozen=True)
class Alert:
    id: str  # stable: the same thing said again has the same id
    at: datetime
    kind: Kind
    title: str  # the event's, or the errand's
    text: str
    event_start: datetime | None = None
    series: str | None = None
    quiet: bool = False  # for the inbox only
    expires: datetime | None = None  # not worth delivering after this
    event_key: str | None = None
    location: str | None = None  # the event's as it was written then, so that a change of room is noticed
    follows: str | None = None  # the id of the alert that this one adds to: a follow-up, a snooze, an event's alarm
    topic: str | None = None  # shared by the alerts that make one point, which should not be made too often
    places: tuple[int, ...] = ()  # the buildings that it names, so that forgetting one can erase it
    user: str = ""  # whose it is; `Alerts` fills it in, so no rule has to


@dataclass(frozen=True)
class InboxItem:
    alert: Alert
    dismissed: bool = False
    snoozed_until: datetime | None = None
    muted: bool = False  # whether its series is muted now


def alert_id(*about: object) -> str:
    return hashlib.sha256("\n".join(map(str, about)).encode()).hexdigest()[:16]


class Sent:
    """What has been said, as the rules ask about it. A tick fills it from the inbox; a replay starts empty."""

    def __init__(self, items: Iterable[InboxItem] = ()) -> None:
        self.snoozed: list[InboxItem] = []
        self._ids: set[str] = set()
        self._by_topic: defaultdict[str, list[InboxItem]] = defaultdict(list)
        self._by_event: defaultdict[str, list[InboxItem]] = defaultdict(list)
        self._daily: Counter[tuple[date, Kind]] = Counter()
        for item in items:
            self.add(item)

    def add(self, item: InboxItem) -> None:
        alert = item.alert
        self._ids.add(alert.id)
        if item.snoozed_until and not item.dismissed:
            self.snoozed.append(item)
        if alert.topic:
            self._by_topic[alert.topic].append(item)
        if alert.event_key and alert.kind in ("leave", "reminder"):
            self._by_event[alert.event_key].append(item)
        if not alert.follows:
            self._daily[alert.at.date(), alert.kind] += 1

    def __contains__(self, id: str) -> bool:
        return id in self._ids

    def on_topic(self, topic: str) -> list[InboxItem]:
        """Oldest first."""
        return self._by_topic.get(topic, [])

    def said_since(self, topic: str, moment: datetime) -> bool:
        return any(item.alert.at > moment for item in self.on_topic(topic))

    def of_event(self, key: str) -> list[InboxItem]:
        """Its `leave` and `reminder` alerts, oldest first."""
        return self._by_event.get(key, [])

    def count(self, day: date, *kinds: Kind) -> int:
        return sum(self._daily[day, kind] for kind in kinds)
