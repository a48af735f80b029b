"""A hybrid worker, whose calendar is in no language that wherenext knows words of."""

import random
from datetime import timedelta

from tests.assistant.alerts.scene import TODAY, all_day, at, event

OFFICE, HOME, LEAVE = "Ofisi", "Nyumbani", "Likizo"
FREE, DAILY = "TRANSP:TRANSPARENT", "RRULE:FREQ=WEEKLY;BYDAY=MO,TU,WE,TH,FR"
LINK = "https://zoom.us/j/77"
EARLIER_LEAVE = range(-50, -45)
WEEKDAYS = [day for day in range(-70, 0) if (TODAY + timedelta(days=day)).weekday() < 5 and day not in EARLIER_LEAVE]
IN_OFFICE = set(random.Random(4).sample(WEEKDAYS, len(WEEKDAYS) // 2))
LABELS = [all_day(OFFICE if day in IN_OFFICE else HOME, day, 1, FREE) for day in WEEKDAYS]
MEETINGS = [
    event("Stand-up", at("09:30", -70), 15, LINK, DAILY),
    event("Planning", at("11:00", -70), 45, f"Room 4.02\\; {LINK}", DAILY),
    event("Lunch", at("12:30", -70), 45, "", DAILY, FREE),
]
OFFICE_DAY = [("Home", "00:00", "08:20"), ("Library", "08:50", "17:00"), ("Home", "17:30", "23:59")]
HOME_DAY = [("Home", "00:00", "15:05"), ("School", "15:15", "15:30"), ("Home", "15:40", "23:59")]
ALL_DAY_AT_HOME = ("Home", "00:00", "23:59")


def today(scene, *events, stays=(), earlier_leave=(LEAVE,)):
    """What is said aloud today, with these in the work calendar beside the usual."""
    title, *lines = earlier_leave
    scene.calendar(*LABELS, all_day(title, EARLIER_LEAVE[0], len(EARLIER_LEAVE), *lines), *MEETINGS, *events)
    if stays:
        scene.stays(*stays)
    return aloud(scene)


def aloud(scene, days=0):
    return [alert for alert in scene.alerts.replay(at("00:00", days), at("23:59", days)) if not alert.quiet]


def titles(alerts):
    return [alert.title for alert in alerts]
