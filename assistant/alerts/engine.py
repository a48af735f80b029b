"""Runs the rules: once for a tick, or minute by minute for a replay."""

from collections.abc import Callable, Sequence
from datetime import datetime

from assistant.alerts.alert import Alert, InboxItem
from assistant.alerts.rules.brief import brief
from assistant.alerts.rules.clash import clash, squeeze
from assistant.alerts.rules.errand import errand
from assistant.alerts.rules.follow_up import follow_up, snooze
from assistant.alerts.rules.lapse import lapse
from assistant.alerts.rules.leave import leave
from assistant.alerts.rules.nearby import nearby
from assistant.alerts.rules.reminder import alarm, new_room, reminder, unplaced
from assistant.alerts.rules.routine import routine
from assistant.alerts.situation import MINUTE, Situation, Verdicts
from assistant.forecasts.forecast import SLOT

# In order of importance: each rule sees what those before it said, and the first use up the day's suggestions.
RULES: tuple[Callable[[Situation], Verdicts], ...] = (
    unplaced,
    brief,
    leave,
    reminder,
    new_room,
    snooze,
    follow_up,
    alarm,
    routine,
    errand,
    clash,
    squeeze,
    nearby,
    lapse,
)


def next_quarter(now: datetime) -> datetime:
    return now.replace(minute=now.minute // 15 * 15, second=0, microsecond=0) + SLOT


def decide(s: Situation, latest: datetime | None = None) -> tuple[list[Alert], datetime]:
    """The alerts that are due, which it adds to `s.sent`; and the moment before which no other can be."""
    alerts: list[Alert] = []
    next_look = latest or next_quarter(s.now)
    for rule in RULES:
        try:
            for verdict in rule(s):
                if isinstance(verdict, datetime):
                    next_look = min(next_look, verdict)
                elif verdict.id not in s.sent:
                    s.sent.add(InboxItem(verdict))
                    alerts.append(verdict)
                    next_look = min(next_look, s.now + MINUTE)
        except Exception as error:
            if rule is reminder:  # the last resort for a commitment must not fail unseen
                raise
            s.lookups.failed(f"{rule.__name__} rule", error)
    return alerts, next_look


def replay(
    situation_at: Callable[[datetime], Situation], start: datetime, end: datetime, changes: Sequence[datetime]
) -> list[Alert]:
    """What a tick on every minute would say. It skips to the next of `changes`, or moment when something can be due."""
    alerts: list[Alert] = []
    now = start
    while now < end:
        due, next_look = decide(situation_at(now))
        alerts += due
        next_look = min([next_look, *(change for change in changes if change > now)])
        now += MINUTE * max(1, -((now - next_look) // MINUTE))
    return alerts
