"""What calendars say of whole days: labels such as "Office" or "Late shift", time away, and public holidays."""

import hashlib
import re
from collections.abc import Callable, Collection, Iterable, Iterator
from datetime import date, datetime, timedelta, tzinfo
from functools import lru_cache
from importlib.resources import files
from typing import NamedTuple

from sqlite_utils import Database

from assistant.calendars.timetable import Entry
from assistant.errors import AssistantError
from assistant.store.database import transaction
from assistant.store.profile import Profile
from assistant.times import midnight, seconds

AWAY = "Away"
LONGEST_AWAY = timedelta(days=366)
_HOLIDAY_YEARS = range(-3, 12)  # around the year in which the region is chosen
HOLIDAY_REGION = "holidays"  # in a profile
_NONE, _LEARNED = "none", "?"  # its value once they chose none, and how it ends while they have not chosen

# Only as a whole title, since "Anna on leave" is someone else's. Other titles are learned from the days that had them.
_LEAVE = re.compile(
    r"(?:(?:on|annual|paid|sick|parental|my|im|en|de) )*(?:ooo|oof|out of (?:the )?office|pto|leave|vacation|holidays?"
    r"|days? off|time off|off|off sick|sick|(?:jahres|erholungs)?urlaub|ferien|abwesend|außer haus|frei|krank"
    r"|congés?(?: payés)?|vacances|rtt|absente?|vacaciones|fuera de la oficina|día libre|férias|folga|ferie"
    r"|fuori sede|vakantie|verlof|afwezig|ledig|loma|urlop|dovolená|szabadság|concediu|izin|отпуск"
    r"|відпустка|休暇|有給|休み|不在|休假|年假|휴가|연차|إجازة|חופשה?)"
)
_HOLIDAY = re.compile(
    r"(?:public|bank|national) holiday|(?:gesetzlicher )?feiertag|(?:jour )?férié|(?:día )?festivo"
    r"|feriado|feestdag|祝日"
)
# Some people mark these as out of office, and they look like leave from where the person was.
_WORKING = re.compile(
    r"home|remote|wfh|mobile? arbeit|mobiles arbeiten|télétravail|teletrabajo|teletrabalho|thuis|smart working"
    r"|hemma|etä|zdaln|удал[её]н|在宅|재택|远程"
)


class Label(NamedTuple):
    """Times are Unix seconds."""

    start: int
    end: int
    key: int  # 48 bits; equal for equal titles, for all markers of leave, and for all public holidays
    title: str
    off: bool  # by a standard marker, which needs no history to be understood
    calendars: frozenset[int] = frozenset()  # those of the person's own that hold it
    busy: bool = False

    @property
    def is_time_away(self) -> bool:
        """Whether the person said so themselves, with `away`."""
        return self.key == LEAVE_KEY and not self.calendars

    @property
    def says_working(self) -> bool:
        return bool(_WORKING.search(self.title.casefold()))


def _key(words: str) -> int:
    return int.from_bytes(hashlib.blake2b(words.encode(errors="replace"), digest_size=6).digest())


LEAVE_KEY, HOLIDAY_KEY = _key("\0leave"), _key("\0holiday")


def labels_among(entries: Iterable[Entry]) -> Iterator[Label]:
    """All-day events, and spans of any length that are marked out of office."""
    for entry in entries:
        details, own, away = entry.copies[0], not entry.public, entry.shown_as == "away"
        if not (details.all_day or (own and away)):
            continue
        words = " ".join(re.findall(r"\w+", details.title.casefold())) or details.title
        calendars = frozenset(entry.calendars if own else ())
        label = Label(entry.start, entry.end, _key(words), details.title, False, calendars, entry.shown_as != "free")
        if _HOLIDAY.fullmatch(words):
            yield label._replace(key=HOLIDAY_KEY, off=True)
        elif own and (_LEAVE.fullmatch(words) or away) and not label.says_working:
            yield label._replace(key=LEAVE_KEY, off=True)
        else:
            yield label


class DaysOff:
    """Those that the person has told of, which no calendar needs to hold."""

    def __init__(self, db: Database) -> None:
        self._db = db

    def add(self, first: date, last: date) -> None:
        """Away on both days and those between."""
        if last < first:
            raise AssistantError(f"Time away cannot end ({last}) before it starts ({first}).")
        if last - first > LONGEST_AWAY:
            raise AssistantError("Time away can last a year at most.")
        with transaction(self._db):
            self.forget(first, last)
            period = [first.isoformat(), last.isoformat()]
            self._db.execute("INSERT INTO days_off (first, last) VALUES (?, ?)", period)

    def coming(self, today: date) -> list[tuple[date, date]]:
        """The periods away that are not over."""
        query = "SELECT first, last FROM days_off WHERE holiday IS NULL AND last >= ? ORDER BY first"
        rows = self._db.execute(query, [today.isoformat()])
        return [(date.fromisoformat(first), date.fromisoformat(last)) for first, last in rows]

    def cancel(self, today: date) -> None:
        """From today on. The days that are over stay, since they explain the history."""
        with transaction(self._db):
            self._db.execute("DELETE FROM days_off WHERE holiday IS NULL AND first >= ?", [today.isoformat()])
            query = "UPDATE days_off SET last = date(:today, '-1 day') WHERE holiday IS NULL AND last >= :today"
            self._db.execute(query, {"today": today.isoformat()})

    def forget(self, first: date, last: date) -> None:
        """The periods away that lie within these days."""
        query = "DELETE FROM days_off WHERE holiday IS NULL AND first >= ? AND last <= ?"
        self._db.execute(query, [first.isoformat(), last.isoformat()])

    @property
    def region(self) -> str | None:
        """Whose public holidays they take off."""
        region = Profile(self._db).get(HOLIDAY_REGION)
        return None if region in (None, _NONE) else str(region).removesuffix(_LEARNED)

    def take_holidays(self, region: str | None, today: date) -> None:
        """Such as GB-SCT or DE-BY, or None for none."""
        region = region and region.strip().upper().replace("_", "-")
        self._store_holidays(region, today, region or _NONE)

    def learn_holidays(self, zone: tzinfo, today: date, are_kept: Callable[[Collection[date]], bool]) -> None:
        """Until they choose, those of their zone's country are off for as long as their history shows them kept."""
        country = _country_of(str(zone))
        keeps = country and are_kept(public_holidays(country, [today.year - 1, today.year]))
        with transaction(self._db):
            known, learned = Profile(self._db).get(HOLIDAY_REGION), f"{country}{_LEARNED}" if keeps else None
            if known != learned and (known or _LEARNED).endswith(_LEARNED):
                self._store_holidays(country if keeps else None, today, learned)

    def _store_holidays(self, region: str | None, today: date, noted: str | None) -> None:
        """The dates are stored, because the library that knows them is slow to load."""
        days = public_holidays(region, [today.year + ahead for ahead in _HOLIDAY_YEARS]) if region else {}
        with transaction(self._db):
            self._db.execute("DELETE FROM days_off WHERE holiday IS NOT NULL")
            rows = [(day.isoformat(), day.isoformat(), name) for day, name in days.items()]
            self._db.conn.executemany("INSERT INTO days_off (first, last, holiday) VALUES (?, ?, ?)", rows)
            Profile(self._db).set(HOLIDAY_REGION, noted)

    def labels(self, start: datetime, end: datetime, zone: tzinfo) -> Iterator[Label]:
        query = "SELECT first, last, holiday FROM days_off WHERE last >= ? AND first <= ?"
        period = [moment.astimezone(zone).date().isoformat() for moment in (start, end)]
        for first, last, holiday in self._db.execute(query, period).fetchall():
            begins = midnight(date.fromisoformat(first), zone)
            ends = midnight(date.fromisoformat(last) + timedelta(days=1), zone)
            if begins < seconds(end):
                yield Label(begins, ends, HOLIDAY_KEY if holiday else LEAVE_KEY, holiday or AWAY, True)


def public_holidays(region: str, years: Iterable[int]) -> dict[date, str]:
    import holidays

    country, _, part = region.partition("-")
    regions = holidays.list_supported_countries()
    if country not in regions:
        raise AssistantError(f"{region!r} is not a known country. Give its code, such as US, GB-SCT or DE-BY.")
    parts = {known.upper(): known for known in regions[country]}
    if part and part not in parts:
        raise AssistantError(f"{country} has no region {part!r}. It has {', '.join(parts) or 'none'}.")
    return dict(holidays.country_holidays(country, parts.get(part), years))


@lru_cache(maxsize=64)
def national_holiday(zone: str, day: date) -> str | None:
    """Its name, in the country that a time zone belongs to. Not everyone takes it off."""
    return public_holidays(country, [day.year]).get(day) if (country := _country_of(zone)) else None


def _country_of(zone: str) -> str | None:
    """If its holidays are known."""
    import holidays

    rows = (line.split("\t") for line in (files("tzdata.zoneinfo") / "zone.tab").read_text("utf-8").splitlines())
    return next((row[0] for row in rows if row[2:3] == [zone] and row[0] in holidays.list_supported_countries()), None)
