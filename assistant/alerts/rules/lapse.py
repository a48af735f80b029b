"""`calendar` and `server`: one has been failing for a day, so other alerts may be wrong. Nobody reads a log."""

from datetime import timedelta

from assistant.alerts.alert import Alert, alert_id
from assistant.alerts.situation import Situation, Verdicts
from assistant.lapses import Lapse
from assistant.times import day_name, seconds

NEWS_FOR = timedelta(weeks=2)  # less than the inbox remembers a topic, so it is said once


def lapse(s: Situation) -> Verdicts:
    for lapsed in s.lookups.lapses():
        if lapsed.at <= s.now < lapsed.at + NEWS_FOR and not s.quiet_hours:
            id, title = alert_id(lapsed.kind, lapsed.id, seconds(lapsed.at)), f"{lapsed.kind.title()} {lapsed.name}"
            quiet, expires = not lapsed.bears_on_alerts, s.now + timedelta(days=1)
            yield Alert(id, s.now, lapsed.kind, title, _text(s, lapsed), quiet=quiet, expires=expires, topic=id)


def _text(s: Situation, lapsed: Lapse) -> str:
    if lapsed.error is None:
        return f"{lapsed.name} has been empty for a day, so its events bring no more alerts. Check it at its source."
    day = day_name(s.local(lapsed.refreshed), year=False)
    effect = {
        "calendar": f" Alerts use its copy from {day}, and miss any change since.",
        "server": f" It has not told where you are since {day}.",
    }[lapsed.kind]
    return f"{lapsed.name} has been failing for a day: {lapsed.error}{effect if seconds(lapsed.refreshed) else ''}"
