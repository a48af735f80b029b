"""The files and the data folder that the examples in the docs take for granted."""

import json
import shutil
from datetime import timedelta
from pathlib import Path
from zipfile import ZipFile

from assistant import Assistant
from tests.assistant.campus.wifi_logs import site
from tests.assistant.maps.extracts import Extract
from tests.tui import student

NOW = student.NOW + timedelta(days=2)  # Thursday 14 May 2026, 09:20
FIXTURES = Path(__file__).parent / "sources" / "fixtures"
WORK = student.calendar(
    student.event("Weekly sync", "20260511T0930", "20260511T1000", "Gym", "RRULE:FREQ=DAILY\n"),
    student.event("Lecture", "20260515T1400", "20260515T1500", "MW 1801"),
)


def timeline():
    """A few days: enough for a back-test, and too few for `personalize` to load torch."""
    segments = []
    for start, end, name, _ in student.visits(4):
        place = {"placeId": name, "placeLocation": {"latLng": "{}°, {}°".format(*student.PLACES[name][1:])}}
        segments.append({"startTime": start.isoformat(), "endTime": end.isoformat(), "visit": {"topCandidate": place}})
    return json.dumps({"semanticSegments": segments})


def lay_out_files(folder):
    texts = {
        "stays.csv": student.stays_csv(),
        "Timeline.json": timeline(),
        "work.ics": WORK,
        "family.ics": student.TIMETABLE,
        "Downloads/timetable.ics": student.TIMETABLE,
        "rooms.csv": "building,room,capacity\nLibrary,,400\n",
        "roster.csv": "user,calendar\nalex,work.ics\n",
        "access-points.csv": site.PLACES,
        "var/log/wifi/wifi.log.1": "\n".join([*site.visit("09:00", "12:00", site.LIB), ""]),
    }
    for name, text in texts.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text, "utf-8")
    town = Extract()
    town.house(0, 0, "High Street", "12", "Leeds")
    town.write(folder / "region.osm.pbf")  # a map is known by its content
    shutil.copy(FIXTURES / "diary.csv", folder)
    with ZipFile(folder / "takeout.zip", "w") as archive:
        archive.write(FIXTURES / "records.json", "Takeout/Records.json")


def make_store(home):
    """One person, with an alert in the inbox. Gives what stands for each made-up id in the examples."""
    student.add_student(home)
    (home / "work.ics").write_text(WORK)
    with Assistant(home, lambda: NOW) as assistant, assistant.person() as person:
        person.places.add("Engineering")
        person.calendars.add(home / "work.ics")
        alert = person.alerts.tick()[-1]
    return {"3f9a1c": alert.id, "p-001a057e0a81": "ana", "Place K7M2": "#1"}


def add_crowd(home):
    """Enough people for their counts to be shown."""
    for name in ("ben", "cy", "di", "ed", "flo", "gus", "hal"):
        student.add_student(home, name, days=14)
