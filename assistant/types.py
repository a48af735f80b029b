"""The values that the API takes and gives. Import them from here: the modules that define them may move."""

from assistant.alerts.alert import Alert, InboxItem
from assistant.alerts.departure import Departure
from assistant.alerts.errands import Errand
from assistant.alerts.next_place import NextPlace
from assistant.backups.backups import Backup, Restored
from assistant.calendars.event import CalendarStatus, Event
from assistant.forecasts.adapters import AdapterStatus
from assistant.forecasts.forecast import Explanation, Forecast, LikelyPlace, NextVisit, Reason, Slot
from assistant.forecasts.routines import Routine
from assistant.history.imports import ImportEntry
from assistant.history.stay import Habit, Position, Stay, Trip
from assistant.maps.found import MapPlace
from assistant.maps.maps import MapStatus
from assistant.person.import_run import ImportReport
from assistant.places.building import Building, PlaceSummary
from assistant.records import Fix, ReportedStay
from assistant.servers.servers import ServerStatus
from assistant.sources.format import ReadOptions
from assistant.training.results import Outcome, Training

__all__ = [
    "AdapterStatus",
    "Alert",
    "Backup",
    "Building",
    "CalendarStatus",
    "Departure",
    "Errand",
    "Event",
    "Explanation",
    "Fix",
    "Forecast",
    "Habit",
    "ImportEntry",
    "ImportReport",
    "InboxItem",
    "LikelyPlace",
    "MapPlace",
    "MapStatus",
    "NextPlace",
    "NextVisit",
    "Outcome",
    "PlaceSummary",
    "Position",
    "ReadOptions",
    "Reason",
    "ReportedStay",
    "Restored",
    "Routine",
    "ServerStatus",
    "Slot",
    "Stay",
    "Training",
    "Trip",
]
