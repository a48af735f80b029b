"""Each parser with what must hold of its result. Those that can are followed into a real store and out again."""

import json
import socket
from collections.abc import Callable, Iterator
from contextlib import ExitStack, closing, contextmanager, suppress
from datetime import UTC, datetime, timedelta
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple
from unittest.mock import patch
from zoneinfo import ZoneInfo

import httpx

from assistant import Assistant, AssistantError, open_account
from assistant.calendars.fetch import fetch, shown
from assistant.campus.reports.occupancy_files import read_capacities
from assistant.campus.wifi_logs.name_list import read_names
from assistant.maps.geocoder import read_answer
from assistant.records import Fix, Record, Skipped
from assistant.servers.opening import KINDS
from assistant.service.live import wifi
from assistant.service.live.consent import allow_phone, phone_url
from assistant.service.live.endpoint import Endpoint
from assistant.sources import timestamps, values
from assistant.sources.place_list import read_places
from assistant.sources.reading import ReadOptions, read_history
from assistant.sources.roster import read_roster
from assistant.times import DAY_S, EARLIEST, LATEST, YEARS, parse_time, parse_zone
from assistant.web import Web
from benchmarks.checks import files
from benchmarks.checks import fuzz_seeds as seeds

NOW, ZONE = datetime(2026, 10, 1, tzinfo=UTC), ZoneInfo("America/New_York")


class Target(NamedTuple):
    seeds: list[bytes]
    check: Callable[[bytes], None]  # raises AssistantError for a refusal
    share: float  # of the rounds; the slow ones get fewer


@contextmanager
def targets(folder: Path) -> Iterator[dict[str, Target]]:
    with ExitStack() as stack:
        bench = _Bench(folder, stack)
        yield {
            "history files": Target(seeds.HISTORIES, bench.read, 1),
            "archives": Target(seeds.ARCHIVES, bench.read, 0.25),
            "import and export": Target(seeds.HISTORIES, bench.round_trip, 0.025),
            "workbooks": Target([seeds.WORKBOOK], bench.read, 0.25),
            "sheets": Target(seeds.SHEETS, bench.sheet, 0.05),
            "rosters": Target(seeds.ROSTERS, bench.roster, 0.25),
            "maps": Target(seeds.MAPS, bench.map, 0.05),
            "typed places": Target(seeds.LOCATIONS, bench.place, 0.025),
            **{
                kind: Target([json.dumps(answer).encode()], partial(_server, kind), 0.1)
                for kind, answer in seeds.SERVER_ANSWERS.items()
            },
            "CalDAV answers": Target([seeds.CALDAV_ANSWER], _caldav, 0.25),
            "geocoder's answers": Target(seeds.GEOCODER_ANSWERS, _geocoder, 0.1),
            "lists": Target(seeds.LISTS, bench.lists, 0.25),
            "WiFi logs": Target(seeds.LOGS, bench.logs, 0.05),
            "calendars": Target(seeds.CALENDARS, bench.calendar, 0.2),
            "calendar archives": Target(seeds.CALENDAR_ARCHIVES, bench.calendar, 0.1),
            "phone requests": Target(seeds.MESSAGES, bench.post, 0.05),
            "WiFi status": Target(seeds.WIFI_STATUS, _wifi_status, 1),
            "times in files": Target(seeds.TIMES, _written_time, 2),
            "typed times": Target(seeds.TIMES, _typed_time, 2),
            "typed zones": Target(seeds.TIMES, lambda content: parse_zone(_typed(content)).utcoffset(NOW), 0.5),
        }


def check_record(record: Record) -> None:
    "".join(field for field in record if isinstance(field, str)).encode()
    if isinstance(record, Skipped):
        return
    assert type(record[0]) is int and EARLIEST <= record[0] < LATEST
    assert record.offset is None or abs(record.offset) < DAY_S
    assert isinstance(record, Fix) or record.end is None or record.end > record.start
    assert (record.lat, record.lon) == (None, None) or (abs(record.lat) <= 90 and abs(record.lon) <= 180)
    assert record.lat is not None or record.building or record.access_point or getattr(record, "place_key", None)


class _Bench:
    def __init__(self, folder: Path, stack: ExitStack) -> None:
        self._folder = folder
        self._assistant = stack.enter_context(Assistant(folder / "home", lambda: NOW))
        self._person = stack.enter_context(self._assistant.person("ana", create=True))
        self._person.set_zone(ZONE.key)
        with socket.create_server(("127.0.0.1", 0)) as free:
            port = free.getsockname()[1]
        live = allow_phone(self._assistant, self._person.name, port=port)
        stack.enter_context(closing(Endpoint(self._assistant, "ana", live)))
        phone = httpx.Client(base_url=phone_url(live), auth=("ana", live.secret), timeout=60, trust_env=False)
        self._phone = stack.enter_context(phone)

    def read(self, content: bytes) -> None:
        for source in read_history([self._saved(content)]):
            for record in source.records:
                check_record(record)

    def round_trip(self, content: bytes) -> None:
        with self._new_store() as assistant:
            name = assistant.importer.import_files([self._saved(content)], options=ReadOptions(zone=ZONE)).people[0]
            with assistant.person(name) as person:
                stays, exported = person.history.stays(), self._folder / "out.csv"
                rows = person.history.export(exported, records=not stays)
        back = [record for source in read_history([exported]) for record in source.records]
        assert len(back) == rows and not any(isinstance(record, Skipped) for record in back)
        for stay, record in zip(stays, back, strict=False):
            assert (record.start, record.room) == (stay.start.timestamp(), stay.room)
            assert record.building.startswith(stay.building.name)

    def lists(self, content: bytes) -> None:
        path = self._saved(content)
        with suppress(AssistantError):
            assert all(place.building and abs(place.lat or 0) <= 90 for place in read_places(path))
            return
        with suppress(AssistantError):
            assert all(capacity >= 0 for capacity in read_capacities(path).values())
            return
        assert all(map(self._assistant.site_logs.id_of, read_names(path)))

    def sheet(self, content: bytes) -> None:
        self.read(files.with_part(seeds.WORKBOOK, files.SHEET, content))

    def roster(self, content: bytes) -> None:
        """Only read: an import would fetch whatever its cells had been changed to."""
        for row in read_roster(self._saved(content))[0]:
            assert row.fault or self._assistant.site_logs.person_for(row.user)

    def map(self, content: bytes) -> None:
        with self._new_store() as assistant:
            assistant.maps.add(self._saved(content))
            found = [assistant.maps.find(location.decode()) for location in seeds.LOCATIONS[:2]]
            found += [place for place, _ in assistant.maps.near(50.7, 6.1)]
            assert all(abs(place.lat) <= 90 and abs(place.lon) <= 180 for place in found if place)

    def place(self, content: bytes) -> None:
        if not self._assistant.maps.revision():
            self._assistant.maps.add(self._saved(seeds.MAPS[0]))
        building = self._person.place_at(content.decode(errors="replace"))
        assert building.name and abs(building.lat) <= 90 and abs(building.lon) <= 180

    def logs(self, content: bytes) -> None:
        with self._new_store() as assistant:
            for name in assistant.importer.import_files([self._saved(content)], options=ReadOptions(year=2025)).people:
                with assistant.person(name) as person:
                    assert all(stay.end is None or stay.start < stay.end for stay in person.history.stays())

    def calendar(self, content: bytes) -> None:
        calendars = self._person.calendars
        status = calendars.add(self._saved(content, "in.zip" if content.startswith(b"PK") else "in.ics"))
        try:
            for event in calendars.events(NOW, NOW + timedelta(days=14)):
                assert event.start <= event.end
                json.dumps([event.title, event.location, event.start.isoformat(), *map(str, event.alarms)])
        finally:
            calendars.remove(status.id)

    def post(self, content: bytes) -> None:
        reply = self._phone.post("/overland" if b"locations" in content else "/owntracks", content=content)
        if reply.status_code in (400, 413):
            raise AssistantError(reply.text)
        assert reply.status_code == 200, reply.text

    def _saved(self, content: bytes, name: str = "in") -> Path:
        (self._folder / name).write_bytes(content)
        return self._folder / name

    @contextmanager
    def _new_store(self) -> Iterator[Assistant]:
        with TemporaryDirectory(dir=self._folder) as home, Assistant(Path(home), lambda: NOW) as assistant:
            yield assistant


def _server(kind: str, content: bytes) -> None:
    def get(path: str, query: dict, wanted: type) -> object:
        with suppress(ValueError, RecursionError):
            if isinstance(answer := json.loads(content), wanted):
                return answer
        raise AssistantError("not that server's JSON")

    stream, now = "person.ana," if kind == "home-assistant" else "ana/phone", int(NOW.timestamp())
    for page in KINDS[kind].pages(get, stream, now - 2 * DAY_S, now):
        assert type(page.reached) is int and page.reached <= now
        for record in page.records:
            check_record(record)


def _caldav(content: bytes) -> None:
    """Nothing is sent, whatever its links have been changed to."""

    def ask(web: Web, url: str, *request: object) -> httpx.Response:
        return httpx.Response(207, content=content, request=httpx.Request("PROPFIND", "https://dav.invalid/ana/"))

    with patch.object(Web, "ask", ask):
        account = open_account("https://dav.invalid", "ana", "password")
        for url, name in account.calendars.items():
            json.dumps([name, shown(url), fetch(url, None, account.sign_in).name()], ensure_ascii=False).encode()


def _geocoder(content: bytes) -> None:
    for location in seeds.LOCATIONS[:2]:
        for place in (meaning.place for meaning in read_answer(location.decode(), content)):
            assert abs(place.lat) <= 90 and abs(place.lon) <= 180 and place.name.encode()


def _wifi_status(content: bytes) -> None:
    for parse in (wifi.parse_nmcli, wifi.parse_iw_link, wifi.parse_netsh, wifi.parse_own):
        with suppress(AssistantError):
            connection = parse(content.decode(errors="replace"))
            assert connection is None or values.bssid(connection.access_point) == connection.access_point


def _written_time(content: bytes) -> None:
    text = content.decode(errors="replace")
    try:
        timestamps.has_date(text), timestamps.has_clock(text)
        moment = timestamps.parse(text, lambda example: True)
    except values.Unusable as problem:
        raise AssistantError(problem.reason) from None
    assert timestamps.parse(moment.isoformat()) == moment


def _typed(content: bytes) -> str:
    return content.decode(errors="surrogateescape")  # as a command's arguments arrive


def _typed_time(content: bytes) -> None:
    moment = parse_time(_typed(content), NOW, ZONE)
    assert moment.year in YEARS and parse_time(moment.isoformat(), NOW, UTC).timestamp() == moment.timestamp()
