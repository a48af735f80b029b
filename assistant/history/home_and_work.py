"""Home and work, guessed for buildings that no source names or labels."""

import sqlite3

from assistant.places.anchors import FORMER, claimants, save_guess, save_roles
from assistant.times import DAY_S, HOUR_S
from global_model.place_types import type_of

LONG_STAY_S = 3 * HOUR_S
DAYS_TO_GUESS = 3
FIRST_STAYS = 100  # a place that has not shown its kind by then is not looked at again
RECENT_S = 90 * DAY_S
LATEST_S = 46 * DAY_S  # a move shows after half of this, which is longer than a three-week holiday
# Until a stay is this far in the past a later fix can still lengthen it, so a guess would draw on the future.
SETTLES_S = DAY_S
LEFT_AFTER_S = {"Home": 28 * DAY_S, "Work": LATEST_S}  # with no long stay; some go to the office once a month
ROLES = {"residence": "Home", "office": "Work"}


def guess_home_and_work(conn: sqlite3.Connection, since: int, last: int) -> None:
    """Look again at what the stays from `since` on can have changed. The latest stay begins at `last`."""
    buildings = conn.execute(
        """SELECT id FROM buildings WHERE guessed > :since UNION
        SELECT building FROM stays INDEXED BY stays_by_start CROSS JOIN buildings ON buildings.id = building
        WHERE start >= coalesce((SELECT max(start) FROM stays WHERE start < :since), 0) AND end - start >= :long
        AND given_name IS NULL AND guessed IS NULL""",
        {"since": since, "long": LONG_STAY_S},
    ).fetchall()
    for (building,) in buildings:
        save_guess(conn, building, *_guess_type(conn, building))
    _name_roles(conn, last)


def _guess_type(conn: sqlite3.Connection, building: int) -> tuple[str | None, int | None]:
    """Whichever it shows first, three nights or three working days, and the time from which that is known."""
    nights, working_days = 0, set()
    query = "SELECT start, end, offset FROM stays WHERE building = ? ORDER BY start LIMIT ?"
    for start, end, offset in conn.execute(query, (building, FIRST_STAYS)).fetchall():
        if end - start < LONG_STAY_S:
            continue
        start, local_end = start + offset, end + offset
        nights += (local_end - 3 * HOUR_S) // DAY_S - (start - 3 * HOUR_S) // DAY_S
        midnight, weekday = start // DAY_S * DAY_S, (start // DAY_S + 3) % 7
        worked = min(local_end, midnight + 18 * HOUR_S) - max(start, midnight + 8 * HOUR_S)
        if weekday < 5 and worked >= LONG_STAY_S:
            working_days.add(midnight)
        if nights >= DAYS_TO_GUESS or (len(working_days) >= DAYS_TO_GUESS and not nights):
            return "residence" if nights else "office", end + SETTLES_S
    return None, None


def _name_roles(conn: sqlite3.Connection, last: int) -> None:
    """Of the places of each kind, the one with the most time in the latest weeks is called Home or Work."""
    rows = conn.execute(
        """SELECT buildings.id, coalesce(own_name, given_name), coalesce(own_type, label), guessed_type FROM buildings
        JOIN (SELECT building, sum(end - start) AS total, sum(max(end - max(start, :last - :latest), 0)) AS latest
            FROM stays INDEXED BY stays_by_start WHERE start >= :last - :recent GROUP BY building
        ) ON buildings.id = building
        WHERE coalesce(own_type, label, guessed_type) IS NOT NULL ORDER BY latest DESC, total DESC, buildings.id""",
        {"last": last, "recent": RECENT_S, "latest": LATEST_S},
    )
    holders: dict[str, tuple[int, str | None]] = {}
    for building, name, label, guess in rows.fetchall():
        kind = type_of(label)
        if role := ROLES.get(guess if kind == "unknown" else kind):
            holders.setdefault(role, (building, name))
    roles = {}
    for role in ROLES.values():
        named, (holder, name) = claimants(conn, role), holders.get(role, (None, None))
        left = {building for building in named - {holder} if _has_left(conn, building, last - LEFT_AFTER_S[role])}
        # A name that was given leaves a building only for another that has it too, or that has none.
        if holder and not name and named == left:
            roles[holder] = role
        if holder in roles or named - left:
            roles |= dict.fromkeys(left, FORMER + role.lower())
    save_roles(conn, roles)


def _has_left(conn: sqlite3.Connection, building: int, since: int) -> bool:
    query = "SELECT end FROM stays WHERE building = ? AND end - start >= ? ORDER BY start DESC LIMIT 1"
    return any(end < since for (end,) in conn.execute(query, (building, LONG_STAY_S)))
