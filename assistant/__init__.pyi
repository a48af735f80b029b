# All that `tui` may use of the packages. docs/python-api.md lists the part that stays compatible.

from .alerts.alert import SHORT_ID, Alert, InboxItem
from .alerts.departure import Departure
from .alerts.errands import Errand
from .alerts.rules.clash import Clash
from .api import Assistant
from .backups.bundle import Bundle, load_bundle, write_bundle
from .calendars.accounts import account_url, open_account
from .calendars.event import CalendarStatus, Event, Suggestion
from .calendars.fetch import open_source
from .calendars.subscriptions import addresses
from .campus.reports.export import export_everyone
from .campus.reports.local_time import site_time, site_zone
from .campus.reports.occupancy import HeadCount, HotSpot, Occupancy, occupancy
from .campus.reports.occupancy_files import read_capacities, write_occupancy_csv, write_occupancy_png
from .campus.reports.spaces import GONE_AFTER_DAYS
from .campus.wifi_logs.name_list import read_names
from .demo import Demo, FastClock, prepare_demo
from .errors import AssistantError, NoHistoryError, StoreError
from .evaluation.backtest import backtest, backtest_site
from .evaluation.metrics import Gain
from .evaluation.result import LEAST_DAYS, LEAST_QUESTIONS, SURE_FROM, Backtest
from .evaluation.scoring import CONFIDENCES, DAY, HORIZONS, NEXT_3H, VISIT
from .evaluation.trial import GLOBAL, PERSONALISED, STALENESS
from .forecasts.adapters import AdapterStatus
from .forecasts.forecast import SLOT, UNSURE_BELOW, Explanation, Forecast, NextVisit, Slot
from .forecasts.routines import Routine, Tell
from .history.stay import Position, Stay
from .maps.found import MAP_CREDIT, WHERE_TO_GET_MAPS, MapPlace
from .maps.maps import MapStatus
from .person.import_run import ImportReport
from .person.person import Person
from .person.population import DEFAULT_NAME, Listed
from .places.building import PLACE_TYPES, Building, PlaceSummary, room_label, with_room
from .servers.opening import open_server, secret_wanted
from .servers.servers import ServerStatus
from .service.delivery.outbox import send_trial
from .service.delivery.own_targets import OwnTargets, change_delivery, why_unused
from .service.delivery.push import push_service
from .service.delivery.targets import targets, targets_of
from .service.doctor import examine
from .service.everyone import ServiceForAll
from .service.health import is_running
from .service.install import login_service
from .service.live.consent import allow_phone, allow_wifi, phone_url
from .service.live.wifi import current_connection
from .service.roster import import_roster
from .service.service import TICK_S, Service
from .simulation.simulation import Simulation, simulate
from .sources.reading import ReadOptions
from .store.folder import DataFolder, person_name
from .store.scratch import check_writable
from .store.settings import Settings
from .store.settings_file import as_toml, change_settings, entries, find_entry, typed_value
from .store.sign_ins import server_url
from .training.personalizing import Cluster
from .training.results import Outcome
from .zone_map import keep_out_of_memory

__all__ = [
    "CONFIDENCES",
    "DAY",
    "DEFAULT_NAME",
    "GLOBAL",
    "GONE_AFTER_DAYS",
    "HORIZONS",
    "LEAST_DAYS",
    "LEAST_QUESTIONS",
    "MAP_CREDIT",
    "NEXT_3H",
    "PERSONALISED",
    "PLACE_TYPES",
    "SHORT_ID",
    "SLOT",
    "STALENESS",
    "SURE_FROM",
    "TICK_S",
    "UNSURE_BELOW",
    "VISIT",
    "WHERE_TO_GET_MAPS",
    "AdapterStatus",
    "Alert",
    "Assistant",
    "AssistantError",
    "Backtest",
    "Building",
    "Bundle",
    "CalendarStatus",
    "Clash",
    "Cluster",
    "DataFolder",
    "Demo",
    "Departure",
    "Errand",
    "Event",
    "Explanation",
    "FastClock",
    "Forecast",
    "Gain",
    "HeadCount",
    "HotSpot",
    "ImportReport",
    "InboxItem",
    "Listed",
    "MapPlace",
    "MapStatus",
    "NextVisit",
    "NoHistoryError",
    "Occupancy",
    "Outcome",
    "OwnTargets",
    "Person",
    "PlaceSummary",
    "Position",
    "ReadOptions",
    "Routine",
    "ServerStatus",
    "Service",
    "ServiceForAll",
    "Settings",
    "Simulation",
    "Slot",
    "Stay",
    "StoreError",
    "Suggestion",
    "Tell",
    "account_url",
    "addresses",
    "allow_phone",
    "allow_wifi",
    "as_toml",
    "backtest",
    "backtest_site",
    "change_delivery",
    "change_settings",
    "check_writable",
    "current_connection",
    "entries",
    "examine",
    "export_everyone",
    "find_entry",
    "import_roster",
    "is_running",
    "keep_out_of_memory",
    "load_bundle",
    "login_service",
    "occupancy",
    "open_account",
    "open_server",
    "open_source",
    "person_name",
    "phone_url",
    "prepare_demo",
    "push_service",
    "read_capacities",
    "read_names",
    "room_label",
    "secret_wanted",
    "send_trial",
    "server_url",
    "simulate",
    "site_time",
    "site_zone",
    "targets",
    "targets_of",
    "typed_value",
    "why_unused",
    "with_room",
    "write_bundle",
    "write_occupancy_csv",
    "write_occupancy_png",
]
