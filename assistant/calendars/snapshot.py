"""Replacing what the store holds of one calendar. Only the series that changed are expanded and written."""

import json
from collections import Counter
from datetime import tzinfo

from sqlite_utils import Database

from assistant.calendars.fetch import Copy, shown
from assistant.calendars.ics import SeriesText
from assistant.calendars.limits import MAX_OCCURRENCES
from assistant.calendars.recurrence import Expansion, expand, listed_dates, rules_in
from assistant.calendars.timetable import note_change
from assistant.errors import AssistantError

LISTED_REMARKS = 100


class Snapshot:
    """Make it before taking the write lock, since expanding is the slow part; then `save` it."""

    def __init__(self, db: Database, calendar: int | None, copy: Copy, local: tzinfo, horizon: int) -> None:
        self._db, self._copy, self._local, self._horizon = db, copy, local, horizon
        every = [series for text in copy.texts for series in text.series]
        digests = [series.digest() for series in every]
        self._texts, self._copies = dict(zip(digests, every, strict=True)), Counter(digests)
        self._expansions: dict[str, Expansion] = {}
        self._expand_new(calendar)

    def save(self, calendar: int) -> None:
        """Inside a transaction."""
        # Another process may have written since, so look again.
        for series in self._expand_new(calendar):
            self._db.conn.execute("DELETE FROM calendar_series WHERE id = ?", [series])
        stored = {
            row[0] for row in self._db.execute("SELECT digest FROM calendar_series WHERE calendar = ?", [calendar])
        }
        for digest, expansion in self._expansions.items():
            if digest not in stored:
                insert_series(self._db, calendar, self._texts[digest], expansion, self._horizon)
        self._summarise(calendar)
        note_change(self._db)

    def _expand_new(self, calendar: int | None) -> list[int]:
        """Returns the stored series that the copy no longer has."""
        gone, current, work = [], set(), 0
        query = "SELECT id, digest, file, occurrences FROM calendar_series WHERE calendar = ?"
        for series, digest, file, occurrences in self._db.execute(query, [calendar]):
            if digest in self._texts or file in self._copy.unreadable:
                current.add(digest)
                work += occurrences
            else:
                gone.append(series)
        new = {digest: text for digest, text in self._texts.items() if digest not in current}
        self._check_ahead([text for digest, text in new.items() if digest not in self._expansions], work)
        for digest, text in new.items():
            if digest not in self._expansions:
                self._expansions[digest] = expand(text, self._local, self._horizon)
            work += self._expansions[digest].work
            self._check(work)
        return gone

    def _check_ahead(self, texts: list[SeriesText], stored: int) -> None:
        """Refuses a calendar that is too large by an estimate, else by counting. Both are quicker than expanding."""
        least = counted = stored + sum(map(listed_dates, texts))
        self._check(least)
        rules = []
        for text in texts:
            for rule in rules_in(text, self._local, self._horizon):
                rules.append(rule)
                least += rule.least_work()
                self._check(least)
        for rule in rules:
            counted += rule.extent.work
            self._check(counted)

    def _check(self, occurrences: int) -> None:
        if occurrences > MAX_OCCURRENCES:
            limit = f"the limit of {MAX_OCCURRENCES:,} occurrences"
            raise AssistantError(f"{shown(self._copy.source)} has more than {limit}.")

    def _summarise(self, calendar: int) -> None:
        events, notes = 0, set()
        skipped = [f"{file} {why}" for file, why in self._copy.unreadable.items()]
        query = "SELECT digest, events, remarks FROM calendar_series WHERE calendar = ? ORDER BY id"
        for digest, count, remarks in self._db.execute(query, [calendar]):
            events += count * self._copies.get(digest, 1)
            if remarks:
                its_skipped, its_notes = json.loads(remarks)
                skipped += its_skipped
                notes.update(its_notes)
        if skipped and not events:
            raise AssistantError(f"No event in {shown(self._copy.source)} can be read. The first is {skipped[0]}.")
        self._db.execute(
            "UPDATE calendars SET events = ?, skipped = ?, notes = ? WHERE id = ?",
            [events, _listed(skipped), _listed(sorted(notes)), calendar],
        )


def _listed(remarks: list[str]) -> str:
    more = len(remarks) - LISTED_REMARKS
    return json.dumps(remarks[:LISTED_REMARKS] + [f"{more:,} more like these"] * (more > 0))


def insert_series(db: Database, calendar: int, text: SeriesText, expansion: Expansion, horizon: int) -> None:
    remarks = json.dumps([expansion.skipped, sorted(expansion.notes)]) if expansion.skipped or expansion.notes else None
    rest = (horizon, json.dumps(text._asdict())) if expansion.endless else (None, None)
    series = db.conn.execute(
        """INSERT INTO calendar_series (calendar, digest, file, events, occurrences, remarks, expanded_until, text)
        VALUES (?, ?, ?, ?, ?, ?, ?, ?)""",
        [calendar, text.digest(), text.file, expansion.events, expansion.work, remarks, *rest],
    ).lastrowid
    for details, spans in expansion.spans:
        row = db.conn.execute(
            "INSERT INTO event_details (calendar_series, series, clue, last_start, json) VALUES (?, ?, ?, ?, ?)",
            [series, details.series, details.clue, max(spans)[0], details.to_json()],
        ).lastrowid
        db.conn.executemany(
            "INSERT OR IGNORE INTO occurrences (details, start, end) VALUES (?, ?, ?)", ((row, *span) for span in spans)
        )
