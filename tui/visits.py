"""Which places matter to a person and when they are there, so that they can recognise one that has no name."""

from collections import Counter, defaultdict
from collections.abc import Iterable
from datetime import datetime, timedelta
from typing import NamedTuple

from assistant import Building, Person, Stay
from tui.clock import ClockFace

LOOK_BACK = timedelta(weeks=26)
LATELY = timedelta(weeks=13)
LONGER_THAN_A_HOLIDAY = timedelta(days=22)
_STEPPED_OUT = timedelta(hours=2)
_DAYS = ("Mon", "Tue", "Wed", "Thu", "Fri", "Sat", "Sun")


class Visit(NamedTuple):
    start: datetime
    end: datetime


def visits_by_place(stays: Iterable[Stay]) -> dict[Building, list[Visit]]:
    """A change of room, or going out for lunch, does not end a visit."""
    found: dict[Building, list[Visit]] = defaultdict(list)
    for stay in stays:
        visits, end = found[stay.building], stay.end or stay.start
        goes_on = visits and stay.start - visits[-1].end <= _STEPPED_OUT
        visits.append(Visit(visits.pop().start if goes_on else stay.start, end))
    return found


def recent_visits(person: Person) -> dict[Building, list[Visit]]:
    span = person.history.span()
    return visits_by_place(person.history.stays(span[1] - LOOK_BACK)) if span else {}


def when_usually(person: Person, face: ClockFace) -> dict[Building, str]:
    return {building: usual_times(visits, face) for building, visits in recent_visits(person).items() if visits[1:]}


def places_that_matter(visits: dict[Building, list[Visit]]) -> list[Building]:
    """Those that they keep going back to, however briefly: most days first. A holiday is not among them."""
    if not visits:
        return []
    first = min(own[0].start for own in visits.values())
    last = max(own[-1].end for own in visits.values())
    days = {}
    for building, own in visits.items():
        lately = [visit for visit in own if visit.end >= last - LATELY]
        # In a short history nothing has had the time to last.
        lasts = own[-1].end - own[0].start >= min(LONGER_THAN_A_HOLIDAY, (last - first - timedelta(days=7)) / 3)
        if lately and (lasts or building.name in ("Home", "Work")):
            days[building] = len({moment.date() for visit in lately for moment in visit})
    return sorted(days, key=lambda building: (-days[building], -_time_in(visits[building]), building.id))


def usual_times(visits: list[Visit], face: ClockFace) -> str:
    """As `nights`, `Wed 19:30`, `weekdays 08:40 and 15:15` or `weekends, afternoons`."""
    overnight = [visit for visit in visits if _is_overnight(visit)]
    if _time_in(overnight) * 2 > _time_in(visits):
        return "nights"
    visits = sorted(visits, key=_minute)
    groups: list[list[Visit]] = []
    for visit in visits:
        if not groups or _minute(visit) - _minute(groups[-1][-1]) > 90:
            groups.append([])
        groups[-1].append(visit)
    groups = [group for group in groups if 4 * len(group) >= len(visits)]
    is_regular = all(_minute(group[len(group) * 3 // 4]) - _minute(group[len(group) // 4]) <= 120 for group in groups)
    if is_regular and len(groups) == 2:
        return f"{_days(visits)} {' and '.join(face.time(_rounded(group[len(group) // 2].start)) for group in groups)}"
    if is_regular and len(groups) == 1:
        (group,) = groups
        start = group[len(group) // 2].start
        end = start + sorted(visit.end - visit.start for visit in group)[len(group) // 2]
        return f"{_days(group)} {'–'.join(dict.fromkeys(face.time(_rounded(moment)) for moment in (start, end)))}"
    parts = Counter(
        "mornings" if v.start.hour < 12 else "afternoons" if v.start.hour < 18 else "evenings" for v in visits
    )
    ((part, times),) = parts.most_common(1)
    return f"{_days(visits)}, {part if 2 * times > len(visits) else 'at any hour'}"


def _days(visits: list[Visit]) -> str:
    counts = Counter(visit.start.weekday() for visit in visits)
    days = sorted(day for day, times in counts.items() if 3 * times >= max(counts.values()))
    if len(days) > 3:
        return "weekdays" if days[-1] < 5 else "most days"
    return "weekends" if days == [5, 6] else ", ".join(_DAYS[day] for day in days)


def _is_overnight(visit: Visit) -> bool:
    """Through three in the morning."""
    return (visit.start - timedelta(hours=3)).date() != (visit.end - timedelta(hours=3)).date()


def _time_in(visits: list[Visit]) -> timedelta:
    return sum((visit.end - visit.start for visit in visits), timedelta())


def _minute(visit: Visit) -> int:
    return 60 * visit.start.hour + visit.start.minute


def _rounded(moment: datetime) -> datetime:
    return moment + timedelta(minutes=round(moment.minute / 5) * 5 - moment.minute)
