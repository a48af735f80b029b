"""What kind of day it is, judged by where the person was on earlier days with the same labels."""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterator
from datetime import date, datetime, timedelta, tzinfo
from functools import cached_property
from itertools import islice
from typing import NamedTuple

from assistant.calendars.calendars import Calendars
from assistant.calendars.days import Label
from assistant.history.habits import WEEKDAYS
from assistant.history.history import History
from assistant.times import DAY_S, HOUR_S, instant, midnight, seconds

REMEMBERS_S = 30 * 7 * DAY_S  # back from the end of the history; leave is rare, so it takes this long to learn
STALE_AFTER_S = 120 * DAY_S  # an older history says nothing of today's habits
COUNTED_DAYS, ENOUGH_DAYS = 10, 4
BY_CHANCE = 0.1
ONE_VISIT_S, LONGEST_JOURNEY_S = 900, 3 * HOUR_S
DAYTIME_S, NIGHT_S, DESK_DAY_S = (9 * HOUR_S, 16 * HOUR_S), 3 * HOUR_S, 4 * HOUR_S
_EPOCH = date(1970, 1, 1)


class Visit(NamedTuple):
    """Time at one building, whatever the rooms. Times are seconds on the local clock."""

    building: int
    start: int
    end: int
    origin: int | None = None  # where they came straight from, if the journey was seen
    left: int | None = None  # when they left there

    @property
    def day(self) -> date:
        return _EPOCH + timedelta(days=self.start // DAY_S)


class LikeDays(NamedTuple):
    days: tuple[date, ...]  # latest first
    name: str  # "Tuesdays", or "“Office” days"


class Day(NamedTuple):
    """A kind of day, as the earlier days of that kind."""

    narrow: LikeDays  # with its labels and its weekday
    wide: LikeDays  # with its labels, or else in its part of the week
    labelled: bool  # whether a label says what kind it is, rather than the weekday alone


class Diary:
    """The months before one moment. Each part is read when first needed."""

    def __init__(self, history: History, calendars: Calendars, at: datetime, zone: tzinfo) -> None:
        self._history, self._calendars, self._at, self.zone = history, calendars, at, zone
        self._today = at.astimezone(zone).date()
        self._verdicts: dict[tuple[str, bool], bool] = {}

    def labels(self, day: date) -> list[Label]:
        start, end = (instant(midnight(each, self.zone)) for each in (day, day + timedelta(days=1)))
        return self._calendars.labels(start, end, at=self._at)

    def means_off(self, label: Label) -> bool:
        """Whether they do not work as usual then. A marker is believed until their history contradicts it."""
        if label.says_working or not label.calendars:
            return label.off
        if (key := (label.title, label.off)) not in self._verdicts:
            self._verdicts[key] = self._learn_whether_off(label)
        return self._verdicts[key]

    def stayed_away_on(self, holidays: Collection[date]) -> bool:
        """From their desks, on each of these that was a weekday, and on too many for it to be chance."""
        weekdays = (day for day in self._visits_by_day if day < self._today and not _is_weekend(day))
        away = {day: not seen & self.desks for day in weekdays if (seen := self.places_between(day, *DAYTIME_S))}
        kept = [away.pop(day) for day in holidays if day in away]
        chance = ((sum(away.values()) + 1) / (len(away) + 1)) ** len(kept)
        return len(kept) >= 2 and all(kept) and chance <= BY_CHANCE

    def is_regular(self, label: Label) -> bool:
        """As "Office" is, and a birthday or one week's conference is not."""
        days = self._days_with.get(label.key, ())
        return len(days) >= 3 and (max(days) - min(days)).days >= 7

    def day(self, day: date) -> Day:
        labels = {
            each.key: each for each in self.labels(day) if self.is_regular(each) and _covers(each, day, self.zone)
        }
        part_of_week = [past for past in self.ordinary_days if _is_weekend(past) == _is_weekend(day)]

        def kind(days: list[date], prefix: str, wide_name: str) -> Day:
            narrow = tuple(past for past in days if past.weekday() == day.weekday())
            weekday = LikeDays(narrow, prefix + WEEKDAYS[day.weekday()])
            return Day(weekday, LikeDays(tuple(days), prefix + wide_name), bool(prefix))

        commonest_first = sorted(labels, key=lambda key: -len(self._days_with[key]))
        for keys in filter(None, [commonest_first, *([key] for key in commonest_first)]):
            for days in (part_of_week, self.ordinary_days):
                like = [past for past in days if all(past in self._days_with[key] for key in keys)]
                if len(like) >= ENOUGH_DAYS:
                    return kind(like, " + ".join(f"“{labels[key].title}”" for key in keys) + " ", "days")
        # A day with no label is unlike those that had one, as a rest day is unlike a shift.
        plain = [past for past in part_of_week if not any(map(self.is_regular, self._labels_by_day.get(past, ())))]
        return kind(
            plain if len(plain) >= ENOUGH_DAYS else part_of_week, "", "weekend days" if _is_weekend(day) else "weekdays"
        )

    def share_at(self, building: int, day: Day, clock_s: int) -> float | None:
        """Of the latest like days, those that they spent there at this time of day. None if too few tell."""
        for like in (day.narrow, day.wide):
            seen = (self.places_between(past, clock_s, clock_s + 1) for past in like.days)
            if len(found := list(islice(filter(None, seen), COUNTED_DAYS))) >= ENOUGH_DAYS:
                return sum(building in places for places in found) / len(found)
        return None

    def places_between(self, day: date, first_s: int, last_s: int) -> set[int]:
        start = local_midnight(day)
        visits = self._visits_by_day.get(day, ())
        return {visit.building for visit in visits if visit.start < start + last_s and visit.end > start + first_s}

    def was_for_an_event(self, visit: Visit) -> bool:
        start = instant(midnight(visit.day, self.zone) + visit.start % DAY_S)
        events = self._calendars.events(start, start + timedelta(seconds=visit.end - visit.start), at=self._at)
        own = (event for event in events if not (event.public or event.all_day) and event.shown_as == "busy")
        return any(event.building and event.building.id == visit.building for event in own)

    def regular_labels(self) -> Iterator[tuple[str, list[date]]]:
        """Each one's title, and its days, latest first."""
        found = {label.key: label for labels in self._labels_by_day.values() for label in labels}
        for key, label in found.items():
            if self.is_regular(label):
                yield label.title, [day for day in self.ordinary_days if day in self._days_with[key]]

    @cached_property
    def visits(self) -> list[Visit]:
        timeline, at = self._history.timeline, seconds(self._at)
        latest = timeline.known_at(at, latest=1)
        if not latest or at - latest[0].end > STALE_AFTER_S:
            return []
        visits: list[Visit] = []
        for stay in timeline.known_at(at, start=latest[0].end - REMEMBERS_S):
            start, end, last = stay.start + stay.offset, stay.end + stay.offset, visits[-1] if visits else None
            if last and last.building == stay.building and start - last.end <= ONE_VISIT_S:
                visits[-1] = last._replace(end=end)
            elif last and last.building != stay.building and last.start < last.end >= start - LONGEST_JOURNEY_S:
                visits.append(Visit(stay.building, start, end, last.building, last.end))
            else:
                visits.append(Visit(stay.building, start, end))
        return visits

    @cached_property
    def ordinary_days(self) -> list[date]:
        """The earlier days that have records and were not days off, latest first."""
        past = sorted((day for day in self._visits_by_day if day < self._today), reverse=True)
        return [day for day in past if not any(map(self.means_off, self._labels_by_day.get(day, ())))]

    @cached_property
    def homes(self) -> set[int]:
        """Where they have slept on over a third of the latest nights. Shift workers spend fewer at work."""
        days = sorted(self._visits_by_day)[-42:]
        nights = Counter(place for day in days for place in self.places_between(day, NIGHT_S, NIGHT_S + 1))
        time = Counter[int]()
        for visit in self.visits:
            time[visit.building] += visit.end - visit.start if days and visit.day >= days[0] else 0
        return {place for place, count in nights.items() if 3 * count > nights.total()} | {
            place for place, _ in time.most_common(1)
        }

    @cached_property
    def desks(self) -> set[int]:
        """Where they spend whole days."""
        days = Counter(visit.building for visit in self.visits if visit.end - visit.start >= DESK_DAY_S)
        return {place for place, count in days.items() if count >= ENOUGH_DAYS} - self.homes

    @cached_property
    def _workday_places(self) -> set[int]:
        """Where they go in the daytime on many weekdays and on few other days, such as an office or a school."""
        shares: list[defaultdict[int, float]] = [defaultdict(float), defaultdict(float)]
        days = Counter(map(_is_weekend, self._visits_by_day))
        for day in self._visits_by_day:
            for place in self.places_between(day, *DAYTIME_S):
                shares[_is_weekend(day)][place] += 1 / days[_is_weekend(day)]
        weekdays, weekends = shares
        return {place for place, share in weekdays.items() if share >= max(0.15, 3 * weekends[place])} | self.desks

    def _learn_whether_off(self, label: Label) -> bool:
        weekdays = [day for day in self._visits_by_day if day < self._today and not _is_weekend(day)]
        earlier = {
            day: each for day in weekdays for each in self._labels_by_day.get(day, ()) if each.title == label.title
        }
        worked = sum(bool(self.places_between(day, *DAYTIME_S) & self._workday_places) for day in earlier)
        if label.off:
            return len(earlier) < 3 or worked < 0.6 * len(earlier)
        if len(earlier) < 2 or not self._workday_places or worked > 0.15 * len(earlier):
            return False
        # Working at home looks the same from here. Leave is rarer, comes in spells, and blocks the calendar or the bed.
        rare = 3 * len({day.isocalendar()[:2] for day in earlier}) <= max(
            len({day.isocalendar()[:2] for day in weekdays}), 3
        )
        in_spells = any(each.end - each.start > DAY_S + HOUR_S for each in earlier.values())
        slept_at_home = sum(bool(self.places_between(day, NIGHT_S, NIGHT_S + 1) & self.homes) for day in earlier)
        return rare and in_spells and (label.busy or 2 * slept_at_home <= len(earlier))

    @cached_property
    def _visits_by_day(self) -> dict[date, list[Visit]]:
        found = defaultdict(list)
        for visit in self.visits:
            for number in range(visit.start // DAY_S, max(visit.end - 1, visit.start) // DAY_S + 1):
                found[_EPOCH + timedelta(days=number)].append(visit)
        return dict(found)

    @cached_property
    def _labels_by_day(self) -> dict[date, list[Label]]:
        found = defaultdict(list)
        days = sorted(day for day in self._visits_by_day if day < self._today)
        if days:
            first, last = (instant(midnight(day, self.zone)) for day in (days[0], days[-1] + timedelta(days=1)))
            for label in self._calendars.labels(first, last, at=self._at):
                day = max(datetime.fromtimestamp(label.start, self.zone).date(), days[0])
                while day <= days[-1] and midnight(day, self.zone) < label.end:
                    if _covers(label, day, self.zone):
                        found[day].append(label)
                    day += timedelta(days=1)
        return dict(found)

    @cached_property
    def _days_with(self) -> dict[int, set[date]]:
        found = defaultdict(set)
        for day, labels in self._labels_by_day.items():
            for label in labels:
                found[label.key].add(day)
        return dict(found)


def local_midnight(day: date) -> int:
    """On the clock that visits keep."""
    return (day - _EPOCH).days * DAY_S


def _covers(label: Label, day: date, zone: tzinfo) -> bool:
    """Most of its daytime. An hour out of office does not label a day."""
    first, last = (midnight(day, zone) + time for time in DAYTIME_S)
    return 2 * (min(label.end, last) - max(label.start, first)) > last - first


def _is_weekend(day: date) -> bool:
    return day.weekday() >= 5
