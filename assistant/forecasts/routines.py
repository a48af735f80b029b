"""Journeys that a person makes at much the same time on days of one kind, and what they have said about each."""

import re
from bisect import bisect_right
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from datetime import date, datetime, time, timedelta
from itertools import islice
from math import ceil
from statistics import median
from typing import Literal, NamedTuple

from assistant.calendars.calendars import Calendars
from assistant.errors import AssistantError
from assistant.forecasts.diary import COUNTED_DAYS, ENOUGH_DAYS, Day, Diary, Visit
from assistant.history.habits import WEEKDAYS
from assistant.history.history import History
from assistant.history.stay import Habit
from assistant.places.anchors import name_key
from assistant.places.building import Building
from assistant.places.corrections import clean_name
from assistant.places.places import Places
from assistant.store.database import insert, transaction
from assistant.store.memo import Memo
from assistant.times import DAY_S, HOUR_S, Clock, midnight

Tell = Literal["late", "always", "never"]

RECENT = timedelta(weeks=16)
ARRIVALS_WITHIN_S = 75 * 60  # of one another, to be one routine
TIMED_DAYS = 20
USUALLY, NEARLY_ALWAYS = 0.7, 0.8
PUNCTUAL = timedelta(minutes=10)  # half of the departures lie this close together


@dataclass(frozen=True)
class Routine:
    name: str  # the person's own, else the building's
    building: Building
    origin: Building | None  # where they usually come from
    arrives: time
    trip: timedelta  # from the usual departure to the usual arrival
    spread: timedelta  # that holds half of the departures
    lasts: timedelta
    habit: Habit
    firm: bool  # kept so well, and so punctually, that being late for it is worth a word
    tell: Tell = "late"
    booked: bool = False  # they go for an event, so the calendar says on which days

    @property
    def series(self) -> str:
        """What its alerts carry."""
        return f"routine {self.building.id} {self.arrives:%H:%M}"

    @property
    def leaves(self) -> time:
        return (datetime.combine(date(2000, 1, 2), self.arrives) - self.trip).time()


class _Choice(NamedTuple):
    id: int
    name: str | None
    tell: Tell


class Routines:
    def __init__(self, places: Places, history: History, calendars: Calendars, memo: Memo, clock: Clock) -> None:
        self._db, self._places, self._history, self._calendars = places.db, places, history, calendars
        self._memo, self._clock = memo, clock

    def diary(self, at: datetime | None = None) -> Diary:
        """As known at the start of that day, so that one serves all of it."""
        zone = self._history.zone(at)
        day = (at or self._clock()).astimezone(zone).date()
        start, end = midnight(day, zone), midnight(day + timedelta(days=1), zone)
        begins = datetime.fromtimestamp(start, zone)
        return self._memo.as_known(
            ("diary", zone), start, lambda: (Diary(self._history, self._calendars, begins, zone), end)
        )

    def on(self, day: Day, at: datetime | None = None) -> list[Routine]:
        """Those that a day of this kind usually has, in order."""
        diary = self.diary(at)
        found = (self._routine_on(diary, visits, day) for visits in _repeated_visits(diary))
        return sorted(filter(None, found), key=lambda routine: routine.arrives)

    def all(self, at: datetime | None = None) -> list[Routine]:
        """Each with the kind of day that explains it best, in order of the time of day."""
        diary, found = self.diary(at), []
        for visits in _repeated_visits(diary):
            kinds = [(f"“{title}” days", days) for title, days in diary.regular_labels()]
            kinds += [
                (f"“{title}” weekdays", [day for day in days if day.weekday() < 5])
                for title, days in diary.regular_labels()
            ]
            by_weekday = [[day for day in diary.ordinary_days if day.weekday() == number] for number in range(7)]
            usual = [n for n, days in enumerate(by_weekday) if self._routine(diary, visits, days, "")]
            usual = usual or [0, 1, 2, 3, 4]  # in the first weeks, no one weekday has come often enough
            kinds.append((_weekdays(usual), [day for day in diary.ordinary_days if day.weekday() in usual]))
            kinds.sort(key=lambda kind: -len(visits.keys() & kind[1]))
            if best := next(filter(None, (self._routine(diary, visits, days, kind) for kind, days in kinds)), None):
                found.append(best)
        return sorted(found, key=lambda routine: (routine.arrives, routine.building.id))

    def find(self, name: str) -> Routine:
        """By its number in `all`, its name, its place, or the `series` of one of its alerts."""
        routines, key = self.all(), name_key(name)
        found = [
            routine
            for number, routine in enumerate(routines, 1)
            if key in (str(number), name_key(routine.name), name_key(routine.building.name)) or _is_series(routine, key)
        ]
        if len(found) != 1:
            how_many = "Several routines are" if found else "No routine is"
            raise AssistantError(f"{how_many} called {name!r}. Give its number from `wherenext routines`.")
        return found[0]

    def change(self, routine: Routine, *, name: str | None = None, tell: Tell | None = None) -> Routine:
        """`tell` says when to speak of it: when they are running late, every time, or never."""
        if tell not in (None, "late", "always", "never"):
            raise AssistantError(f"{tell!r} is not one of late, always and never.")
        with transaction(self._db):
            before = self._choice(routine.building.id, routine.arrives)
            name, tell = clean_name(name) if name is not None else before and before.name, tell or routine.tell
            row = {"building": routine.building.id, "arrives": _minutes(routine.arrives), "name": name, "tell": tell}
            insert(self._db, "routines", {"id": before.id if before else None, **row}, on_conflict="REPLACE")
        return replace(routine, name=name or routine.name, tell=tell)

    def forget_place(self, building: Building) -> None:
        self._db.execute("DELETE FROM routines WHERE building = ?", [building.id])

    def merge_places(self, building: Building, into: Building) -> None:
        self._db.execute("UPDATE routines SET building = ? WHERE building = ?", [into.id, building.id])

    def _routine_on(self, diary: Diary, visits: dict[date, Visit], day: Day) -> Routine | None:
        """By that weekday where there are plenty. Else by all like days, unless that weekday is known to differ."""
        narrow = self._routine(diary, visits, *day.narrow)
        wide = None if narrow and narrow.habit.times > ENOUGH_DAYS + 1 else self._routine(diary, visits, *day.wide)
        if wide is None:
            return narrow
        went = self._record(diary, visits, day.narrow.days, wide.arrives)
        clocks = [visits[past].start % DAY_S for past in day.narrow.days if past in visits]
        shift = timedelta(seconds=min((abs(clock - 60 * _minutes(wide.arrives)) for clock in clocks), default=0))
        return (
            narrow
            if (len(went) >= 2 and 2 * sum(went) < len(went)) or (len(clocks) >= 2 and shift > PUNCTUAL)
            else wide
        )

    def _routine(self, diary: Diary, visits: dict[date, Visit], like: Sequence[date], kind: str) -> Routine | None:
        kept = [visits[day] for day in like if day in visits][:TIMED_DAYS]
        if len(kept) < ENOUGH_DAYS:
            return None
        arrives_s, _ = _tightest_half([visit.start % DAY_S for visit in kept])
        arrives = time(arrives_s // HOUR_S, arrives_s // 60 % 60)
        went = self._record(diary, visits, like, arrives)
        if sum(went) < max(ENOUGH_DAYS, USUALLY * len(went)) or not any(went[:2]):
            return None
        origin = Counter(visit.origin for visit in kept).most_common(1)[0][0]
        # From that day's midnight, so that a departure before it is negative.
        left = [v.left - v.start // DAY_S * DAY_S for v in kept if v.origin == origin and v.left is not None]
        leaves_s, spread_s = _tightest_half(left) if left else (arrives_s, ARRIVALS_WITHIN_S)
        # A few days lie closer together than the next will.
        building, spread = self._places.get(kept[0].building), timedelta(seconds=round(spread_s * (1 + 5 / len(kept))))
        choice = self._choice(building.id, arrives)
        return Routine(
            name=(choice and choice.name) or building.name,
            building=building,
            origin=self._places.get(origin) if origin else None,
            arrives=arrives,
            trip=timedelta(minutes=max(arrives_s // 60 - leaves_s // 60, 0)),
            spread=spread,
            lasts=timedelta(seconds=median(visit.end - visit.start for visit in kept)),
            habit=Habit(sum(went), len(went), kind),
            firm=len(left) > ENOUGH_DAYS and went[0] and sum(went) >= NEARLY_ALWAYS * len(went) and spread <= PUNCTUAL,
            tell=choice.tell if choice else "late",
            booked=building.id not in diary.desks and all(diary.was_for_an_event(visit) for visit in kept[:3]),
        )

    def _record(self, diary: Diary, visits: dict[date, Visit], like: Sequence[date], arrives: time) -> list[bool]:
        """Whether they went, latest first. A day says nothing if they were unseen, or an appointment was in the way."""

        def could_have_gone(day: date) -> bool:
            clock_s, moment = 60 * _minutes(arrives), datetime.combine(day, arrives, diary.zone)
            seen = diary.places_between(day, clock_s, clock_s + 1800)
            return bool(seen) and not self._calendars.has_one_off(moment - PUNCTUAL, moment + PUNCTUAL)

        recent = (day for day in like if diary.ordinary_days[0] - day <= RECENT)
        return list(islice((day in visits for day in recent if day in visits or could_have_gone(day)), COUNTED_DAYS))

    def _choice(self, building: int, arrives: time) -> _Choice | None:
        """A routine's time drifts, so what was said of it holds for the nearest."""
        query = """SELECT id, name, tell FROM routines WHERE building = :building AND abs(arrives - :arrives) <= :within
            ORDER BY abs(arrives - :arrives) LIMIT 1"""
        values = {"building": building, "arrives": _minutes(arrives), "within": ARRIVALS_WITHIN_S // 120}
        row = self._db.execute(query, values).fetchone()
        return _Choice(*row) if row else None


def _repeated_visits(diary: Diary) -> Iterator[dict[date, Visit]]:
    """Groups of recent visits to one building that begin at much the same time of day. Coming home is no routine."""
    days = {day for day in diary.ordinary_days if diary.ordinary_days[0] - day <= RECENT}
    by_building = defaultdict(list)
    for visit in diary.visits:
        if visit.building not in diary.homes and visit.day in days:
            by_building[visit.building].append(visit)
    for visits in by_building.values():
        visits.sort(key=lambda visit: visit.start % DAY_S)
        while len(visits) >= ENOUGH_DAYS:
            clocks = [visit.start % DAY_S for visit in visits]
            windows = [(first, bisect_right(clocks, clock + ARRIVALS_WITHIN_S)) for first, clock in enumerate(clocks)]
            first, last = max(windows, key=lambda window: window[1] - window[0])
            if last - first < ENOUGH_DAYS:
                break
            yield {visit.day: visit for visit in reversed(visits[first:last])}
            del visits[first:last]


def _tightest_half(values: list[int]) -> tuple[int, int]:
    """The middle and the width of the shortest range that holds over half of them. Late days do not move it."""
    ordered, count = sorted(values), ceil((len(values) + 1) / 2)
    halves = [ordered[first : first + count] for first in range(len(ordered) - count + 1)]
    half = min(halves, key=lambda half: half[-1] - half[0])
    return int(median(half)), half[-1] - half[0]


def _is_series(routine: Routine, series: str) -> bool:
    kind, _, clock = series.rpartition(" ")
    if kind != f"routine {routine.building.id}" or not re.fullmatch(r"([01]\d|2[0-3]):[0-5]\d", clock):
        return False
    return abs(_minutes(time.fromisoformat(clock)) - _minutes(routine.arrives)) <= ARRIVALS_WITHIN_S // 120


def _weekdays(numbers: list[int]) -> str:
    names = {(0, 1, 2, 3, 4): "weekdays", (5, 6): "weekend days", tuple(range(7)): "days"}
    if len(numbers) == 1:
        return WEEKDAYS[numbers[0]]
    return names.get(tuple(numbers)) or ", ".join(WEEKDAYS[number][:3] for number in numbers)


def _minutes(clock: time) -> int:
    return 60 * clock.hour + clock.minute
