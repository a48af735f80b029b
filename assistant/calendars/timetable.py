"""Looking up stored occurrences: those the person has not declined, with the copies of one event put together."""

from __future__ import annotations

import json
import os
from collections.abc import Callable, Iterable, Iterator, Mapping
from datetime import UTC, datetime, tzinfo
from functools import cached_property
from typing import NamedTuple

from sqlite_utils import Database

from assistant.calendars.event import Details, ShownAs, details_from_json
from assistant.errors import AssistantError
from assistant.history.history import History
from assistant.store.memo import Memo
from assistant.store.profile import Profile
from assistant.times import DAY_S, HOUR_S, parse_zone, seconds

# A floating time is stored as if in UTC, so it may be this far from the instant it means.
_FLOATS_BY = 14 * HOUR_S

_REPEATS, _REPEATS_WITHIN_S = 3, 70 * DAY_S
_SERIES_TO_TELL = 5
_REVISION = "calendars revision"  # in a profile
_SELECT = (
    "SELECT o.start, o.end, d.json, s.calendar FROM occurrences o JOIN event_details d ON d.id = o.details"
    " JOIN calendar_series s ON s.id = d.calendar_series"
)
_OVERLAPPING = (
    f"{_SELECT} WHERE o.start >= :start - {DAY_S} AND o.start < :end AND o.end >= :start UNION ALL"
    f" {_SELECT.replace('occurrences o', 'occurrences o INDEXED BY occurrences_long')}"
    f" WHERE o.end - o.start > {DAY_S} AND o.end >= :start AND o.start < :start - {DAY_S}"
)
EARLY_ALARMS = f"json_extract(json, '$.alarms_s[0]') < -{DAY_S}"
LABELS = "json_extract(json, '$.all_day') OR json_extract(json, '$.shown_as') = 'away'"

_Row = tuple[int, int, Details, int]


class Entry(NamedTuple):
    """One occurrence. Times are Unix seconds."""

    start: int
    end: int
    copies: list[Details]  # more than one where calendars repeat it; the order does not depend on theirs
    public: bool
    tentative: bool
    info: bool
    calendars: set[int]

    @property
    def shown_as(self) -> ShownAs:
        """Busy if any copy is: a second calendar often shows the first one's events as free."""
        shown = {copy.shown_as for copy in self.copies}
        return "away" if "away" in shown else "busy" if "busy" in shown else "free"


class Timetable:
    """Reads the calendars' settings once, so make one for each question."""

    def __init__(self, db: Database, history: History, memo: Memo, at: datetime | None) -> None:
        self._db, self._history, self._memo, self._at = db, history, memo, at
        rows = self._db.execute("SELECT id, public, me, owner, info FROM calendars").fetchall()
        self._public = {calendar: bool(public) for calendar, public, *_ in rows}
        self._info = {calendar for calendar, *_, info in rows if info}
        me = {address for _, _, addresses, *_ in rows for address in json.loads(addresses)}
        self._me = {calendar: me if json.loads(given) else me | {owner} for calendar, _, given, owner, _ in rows}
        self.stamp = (rows, Profile(db).get(_REVISION))

    @cached_property
    def zone(self) -> tzinfo:
        return self._history.zone(self._at)

    @cached_property
    def _history_begins(self) -> int:
        span = self._history.span()
        return seconds(span[0]) if span else 2**40

    @cached_property
    def _always_free(self) -> set[int]:
        """Some feeds show every event as free, which then says nothing."""
        timed = """FROM calendar_series s JOIN event_details d ON d.calendar_series = s.id
            WHERE s.calendar = c.id AND NOT json_extract(d.json, '$.all_day')"""
        query = f"""SELECT id FROM calendars c
            WHERE NOT EXISTS (SELECT 1 {timed} AND json_extract(d.json, '$.shown_as') IS NOT 'free')
            AND (SELECT count(DISTINCT d.series) {timed}) >= {_SERIES_TO_TELL}"""
        return self._memo.stamped("always free", self.stamp, lambda: {id for (id,) in self._db.execute(query)})

    def between(self, start: int, end: int, *, only: str = "1") -> list[Entry]:
        """Those that overlap [start, end), in order. `only` is a condition that saves reading most of the rest."""
        if not self._public:
            return []
        first, last = start - start % DAY_S, end - end % -DAY_S

        def read() -> list[Entry]:
            window = {"start": first - _FLOATS_BY, "end": last + _FLOATS_BY}
            query = f"SELECT * FROM ({_OVERLAPPING}) WHERE {only}"
            return self._entries([*self._rows(query, window), *self._past_horizon(**window)])

        # A window moves with the clock and keeps its length, so one of each size is kept.
        size = ((last - first) // DAY_S).bit_length()
        entries = self._memo.stamped(("between", only, size), (self.stamp, self.zone, first, last), read)
        return [entry for entry in entries if entry.start < end and (entry.end > start or entry.start >= start)]

    def earlier(self, column: str, value: str, before: int, limit: int) -> list[Entry]:
        """The latest timed commitments with one `series` or `clue` that were over by `before`, oldest first.

        They are for comparing with the history, so none is from before it begins.
        """
        midnight = before - before % DAY_S
        kept: dict[tuple[str, str, int], list[Entry]]
        kept = self._memo.stamped("earlier", (self.stamp, self.zone, midnight, self._history_begins), dict)
        key = (column, value, limit)
        if key not in kept:
            kept[key] = self._latest(column, value, midnight + DAY_S, 3 * limit)
        return [entry for entry in kept[key] if entry.end <= before][-limit:]

    def lately(self, before: int, days: int) -> list[Entry]:
        """The timed commitments of some days that were over by `before`."""
        midnight = before - before % DAY_S

        def read() -> tuple[list[Entry], int]:
            return list(filter(is_commitment, self.between(midnight - days * DAY_S, midnight + DAY_S))), midnight + 1

        return [
            entry for entry in self._memo.as_known(("lately", days, self.zone), midnight, read) if entry.end <= before
        ]

    def matching(self, wanted: Callable[[Details], bool]) -> list[Entry]:
        """Every stored occurrence of some events, whenever it is."""
        ids = [
            id
            for id, text in self._db.execute("SELECT id, json FROM event_details").fetchall()
            if wanted(details_from_json(text))
        ]
        return self._entries(
            self._rows(f"{_SELECT} WHERE d.id IN (SELECT value FROM json_each(:ids))", {"ids": json.dumps(ids)})
        )

    def repeats(self, series: str, start: int, *, before: bool = False) -> bool:
        """Whether this occurrence is one of several at one place in the weeks around it, or in those before."""
        query = """SELECT count(DISTINCT o.start) FROM occurrences o JOIN event_details d ON d.id = o.details
            WHERE d.series = :series AND o.start BETWEEN :start - :around AND :start + :after
            GROUP BY d.clue HAVING min(abs(o.start - :start)) <= :floats"""
        values = {"series": series, "start": start, "around": _REPEATS_WITHIN_S, "floats": _FLOATS_BY}
        values["after"] = _FLOATS_BY if before else _REPEATS_WITHIN_S
        return any(count >= _REPEATS for (count,) in self._db.conn.execute(query, values).fetchall())

    def next_end(self, after: int) -> int:
        """`earlier` gives the same for any `before` from `after` up to this."""
        midnight = after - after % DAY_S + DAY_S
        return min([midnight, *(entry.end for entry in self.between(after, midnight) if entry.end > after)])

    def _latest(self, column: str, value: str, until: int, rows: int) -> list[Entry]:
        query = (
            f"{_SELECT} WHERE d.{column} = :value AND d.last_start > :since AND o.start > :since AND o.start < :until"
            " ORDER BY o.start DESC LIMIT :rows"
        )
        since = max(until - 400 * DAY_S, self._history_begins - DAY_S)
        found = self._rows(query, {"value": value, "since": since, "until": until + _FLOATS_BY, "rows": rows})
        return list(filter(is_commitment, self._entries(found)))

    def _rows(self, query: str, values: Mapping[str, str | int]) -> list[_Row]:
        rows = self._db.conn.execute(query, values)
        return [(start, end, details_from_json(text), calendar) for start, end, text, calendar in rows]

    def _past_horizon(self, start: int, end: int) -> Iterator[_Row]:
        """Endless series are stored for some months ahead; later dates are worked out when they are asked for."""
        query = (
            "SELECT c.id, c.zone, s.text, s.expanded_until FROM calendar_series s"
            " JOIN calendars c ON c.id = s.calendar WHERE s.expanded_until < ?"
        )
        for calendar, zone, stored, horizon in self._db.conn.execute(query, [end]).fetchall():
            from assistant.calendars.ics import SeriesText
            from assistant.calendars.recurrence import expand

            expansion = expand(SeriesText(**json.loads(stored)), parse_zone(zone), end, max(start, horizon))
            if not expansion.events:
                raise AssistantError(f"That is too far ahead to work out {expansion.skipped[-1]}.")
            yield from ((*span, details, calendar) for details, spans in expansion.spans for span in spans)

    def _entries(self, rows: Iterable[_Row]) -> list[Entry]:
        groups: dict[tuple[int, str, bool], list[Entry]] = {}
        for start, end, details, calendar in rows:
            me = self._me.get(calendar)
            if me is None or not me.isdisjoint(details.declined_by):
                continue
            if details.floating:
                start, end = self._on_the_wall(start), self._on_the_wall(end)
            if details.shown_as == "free" and not details.all_day and calendar in self._always_free:
                details = details._replace(shown_as="busy")
            tentative = details.tentative or not me.isdisjoint(details.unsure_for)
            info = calendar in self._info
            copy = Entry(start, max(start, end), [details], self._public[calendar] or info, tentative, info, {calendar})
            groups.setdefault((start, details.identity, details.all_day), []).append(copy)
        entries = (group[0] if len(group) == 1 else _together(group) for group in groups.values())
        return sorted(
            entries, key=lambda entry: (entry.start, not entry.copies[0].all_day, entry.end, entry.copies[0].title)
        )

    def _on_the_wall(self, stored: int) -> int:
        return int(datetime.fromtimestamp(stored, UTC).replace(tzinfo=self.zone).timestamp())


def _together(group: list[Entry]) -> Entry:
    """The person's own copies decide."""
    group.sort(key=lambda entry: (entry.public, -entry.end, entry.copies[0].series, entry.copies[0].to_json()))
    deciding = [entry for entry in group if entry.public == group[0].public]
    return group[0]._replace(
        copies=[entry.copies[0] for entry in group],
        tentative=all(entry.tentative for entry in deciding),
        calendars={calendar for entry in deciding for calendar in entry.calendars},
    )


def note_change(db: Database) -> None:
    """For whatever adds or removes stored series, in the same transaction."""
    Profile(db).set(_REVISION, os.urandom(8).hex())


def is_commitment(entry: Entry) -> bool:
    """Timed, and the person's own."""
    return not entry.public and not entry.copies[0].all_day
