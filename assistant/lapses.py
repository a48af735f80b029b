"""When a calendar or a history server has been failing for long enough to tell the person."""

from collections.abc import Mapping
from dataclasses import dataclass
from datetime import datetime
from typing import Any, Literal

from assistant.errors import AssistantError, FetchError
from assistant.times import DAY_S


@dataclass(frozen=True)
class Lapse:
    kind: Literal["calendar", "server"]
    id: int
    name: str
    at: datetime  # when the day was up
    refreshed: datetime
    error: str | None  # None for a calendar that stayed empty, and whose events are gone
    bears_on_alerts: bool = True


def after_failure(row: Mapping[str, Any], error: AssistantError, now: int) -> dict[str, Any]:
    """The new values of the columns that both tables have."""
    since = row["failing_since"] or now
    wait_s, unreachable = (error.wait_s, error.unreachable) if isinstance(error, FetchError) else (0, False)
    # The first try after a long sleep may only have come before the WiFi did.
    has_lapsed = (row["checked"] if unreachable and row["error"] else now) - since >= DAY_S
    lapsed = (row["error"] and row["lapsed"]) or (now if has_lapsed else None)
    return {"checked": now, "error": str(error), "wait_s": wait_s, "failing_since": since, "lapsed": lapsed}
