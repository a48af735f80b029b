"""A small person with a fixed week, and a forecaster that reads that week off, for tests of what is on screen."""

from datetime import datetime, time, timedelta
from zoneinfo import ZoneInfo

from assistant import Assistant, NoHistoryError
from assistant.forecasts.forecast import SLOT, Explanation, Forecast, LikelyPlace, NextVisit, Reason, Slot
from assistant.records import ReportedStay
from assistant.times import offset_seconds, seconds

ZONE = ZoneInfo("America/New_York")
NOW = datetime(2026, 5, 12, 9, 20, tzinfo=ZONE)  # a Tuesday
PLACES = {
    "Home": ("residence", 43.7000, -72.2950),
    "Physics Hall": ("education", 43.7050, -72.2860),
    "Library": ("library", 43.7055, -72.2895),
    "Dining Hall": ("dining", 43.7030, -72.2910),
    "Gym": ("sport", 43.7025, -72.2840),
}
WEEKDAY = [
    (0, 9.75, "Home", None),
    (10, 12, "Physics Hall", "Lab 2"),
    (12.25, 13, "Dining Hall", None),
    (13.25, 17, "Library", "Reading room"),
    (17.25, 18.25, "Gym", None),
    (18.5, 24, "Home", None),
]
WEEKEND = [(0, 11, "Home", None), (11.25, 13, "Gym", None), (15, 24, "Home", None)]


def event(title, start, end, location, rule=""):
    return (
        f"BEGIN:VEVENT\nUID:{start}\nSUMMARY:{title}\nLOCATION:{location}\nDTSTART;TZID=America/New_York:{start}00\n"
        f"DTEND;TZID=America/New_York:{end}00\n{rule}END:VEVENT\n"
    )


def calendar(*events):
    return f"BEGIN:VCALENDAR\nVERSION:2.0\n{''.join(events)}END:VCALENDAR\n"


TIMETABLE = calendar(
    event("Optics", "20260407T1000", "20260407T1130", "Physics Hall", "RRULE:FREQ=WEEKLY;BYDAY=TU,TH\n"),
    event("Advisor meeting", "20260512T1700", "20260512T1745", "Physics Hall"),
    event("Choir", "20260513T1900", "20260513T2000", "The old chapel"),
)


def plan_of(day):
    midnight = datetime.combine(day, time(), ZONE)
    for start, end, name, room in WEEKDAY if day.weekday() < 5 else WEEKEND:
        yield midnight + timedelta(hours=start), midnight + timedelta(hours=end), name, room


def visits(days=35, until=NOW):
    for back in range(days, -1, -1):
        for start, end, name, room in plan_of(until.date() - timedelta(days=back)):
            if start < until:
                yield start, min(end, until), name, room


def stays_csv(days=35):
    rows = (f"{a.isoformat()},{b.isoformat()},{name},{PLACES[name][0]}" for a, b, name, _ in visits(days))
    return "\n".join(["start,end,building,type", *rows])


def add_student(home, name="ana", days=35):
    with Assistant(home, lambda: NOW) as assistant:
        stays = [
            ReportedStay(seconds(start), seconds(end), offset_seconds(start), place, room, *PLACES[place])
            for start, end, place, room in visits(days)
        ]
        assistant.importer.import_records(stays, source="test", user=name)
        (home / "timetable.ics").write_text(TIMETABLE)
        with assistant.person(name) as person:
            person.calendars.add(home / "timetable.ics")


class FixedForecaster:
    """Snapshots use it so that they hold whatever weights ship. Tests of behaviour use the networks."""

    def __init__(self, person):
        self.person = person

    def forecast(self, at=None, *, hours=24, adapter=True, addresses=False):
        at = (at or self.person.now()).astimezone(ZONE)
        if not (position := self.person.history.position(at)):
            raise NoHistoryError("No history.")
        first = at.replace(minute=at.minute // 15 * 15, second=0, microsecond=0)
        slots = tuple(self._slot(first + step * SLOT) for step in range(int(hours * 4)))
        return Forecast(at, slots, "transformer", False, position.seen)

    def next_visit(self, at=None, *, arriving=None, adapter=True):
        at = self.forecast(at, hours=1).at
        start, _, name, room = next(visit for visit in plan_of(at.date()) if visit[0] > at)
        places = (LikelyPlace(self._find(name), room, 0.72), LikelyPlace(self._find("Library"), None, 0.16))
        return NextVisit(at, places, 0.03, "education", start, (start - SLOT, start + SLOT), False)

    def explain(self, target, *, at=None):
        slot = self._slot(target.astimezone(ZONE))
        habit = self.person.history.habit(slot.building, target, at=at)
        return Explanation(at, target, (Reason(slot.building, slot.p, habit, (f"There on {habit}.",)),), ())

    def _slot(self, start):
        name, room, p = "Home", None, 0.25
        for first, last, place, place_room in plan_of(start.date()):
            if first <= start < last:
                name, room, p = (
                    place,
                    place_room,
                    {"Home": 0.93, "Physics Hall": 0.74, "Library": 0.55}.get(place, 0.35),
                )
        others = [self._find(other) for other in PLACES if other != name][:2]
        alternatives = tuple(zip(others, ((1 - p) * 0.3, (1 - p) * 0.2), strict=True))
        return Slot(start, "work", self._find(name), p, room, room and p * 0.9, 0.03, 0.9, alternatives)

    def _find(self, name):
        if not hasattr(self, "_buildings"):
            self._buildings = {place.building.name: place.building for place in self.person.places.all()}
        return self._buildings[name]
