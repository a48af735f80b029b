"""The opt-in geocoder, against a server on loopback that answers as Photon and Nominatim are documented to."""

import json
import threading
import time
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qs, urlsplit

import pytest

from assistant import Assistant, AssistantError, Service
from assistant.maps import geocoder
from assistant.store.settings import MapSettings
from tests.assistant.calendars.builders import event, everything

DENTIST = "12 Allegheny Ave, Towson, MD 21204"
HOUSE = {"number": "12", "street": "Allegheny Avenue", "town": "Towson", "postcode": "21204", "at": (39.4, -76.6)}


def as_photon(places):
    def feature(place):
        address = {"housenumber": place["number"], "street": place["street"], "city": place["town"]}
        kind = {"osm_key": "amenity", "osm_value": "dentist", "name": place["name"]} if "name" in place else {}
        properties = address | kind | {"postcode": place["postcode"], "state": "Maryland", "countrycode": "US"}
        return {
            "type": "Feature",
            "geometry": {"type": "Point", "coordinates": place["at"][::-1]},
            "properties": properties,
        }

    return {"type": "FeatureCollection", "features": [feature(place) for place in places]}


def as_nominatim(places):
    return [
        {"place_id": 1, "lat": str(place["at"][0]), "lon": str(place["at"][1]), "display_name": place["street"]}
        | {"class": "amenity" if "name" in place else "place", "type": "house", "name": place.get("name", "")}
        | {
            "address": {"house_number": place["number"], "road": place["street"]}
            | {key: place[key] for key in ("town", "postcode")}
        }
        for place in places
    ]


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        url, server = urlsplit(self.path), self.server
        server.asked.append((time.monotonic(), parse_qs(url.query), dict(self.headers)))
        server.answering.wait()
        answer = {"/geo/api": as_photon, "/geo/search": as_nominatim}[url.path](server.places)
        status, headers, body = server.fault or (200, {}, json.dumps(answer).encode())
        self.send_response(status)
        for name, value in (headers | {"Content-Type": "application/json", "Content-Length": len(body)}).items():
            self.send_header(name, str(value))
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *words):
        pass


@contextmanager
def serving():
    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        server.asked, server.places, server.fault, server.answering = [], [HOUSE], None, threading.Event()
        server.url = f"http://127.0.0.1:{server.server_port}/geo"
        server.answering.set()
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        yield server
        server.answering.set()
        server.shutdown()


@pytest.fixture
def server(monkeypatch):
    monkeypatch.setattr(geocoder, "BETWEEN_REQUESTS_S", 0.05)
    monkeypatch.setenv("no_proxy", "*")
    with serving() as started:
        yield started


@pytest.fixture(params=["photon", "nominatim"])
def ask(request, server, person):
    return lambda: person.calendars.ask_geocoder(MapSettings(geocoder=request.param, geocoder_url=server.url))


def coming(location, title="Secret", day="20261105", *lines):
    return event(title, f"{day}T100000", *lines, location=location.replace(",", "\\,"), uid=location + day)


def test_only_the_location_of_a_coming_commitment_is_sent_and_only_once(person, follow, server, ask):
    person.places.add("Town Hall", 39.0, -76.0)
    follow(
        coming(f"{DENTIST}; https://zoom.us/j/123?pwd=x; Passcode: 4711", "Root canal"),
        coming("1 Past St, Towson", day="20261001"),
        coming("2 Later St, Towson", day="20261224"),
        coming("3 Pinned St", "Pinned", "20261105", "GEO:39.1;-76.1"),
        *(
            coming(text, f"Meeting {n}")
            for n, text in enumerate(["Town Hall", "Conf Room Ada", "Ada King (8)", "Mum's", "", "Zoom"])
        ),
    )
    follow(coming("4 Listed St, Towson", "Gig"), name="gigs.ics", public=True)
    assert (ask(), ask()) == (1, 0)
    ((_, query, headers),) = server.asked
    assert query["q"] == [DENTIST] and set(query) <= {"q", "limit", "format", "addressdetails"}
    assert headers["User-Agent"] == "wherenext"
    (found,) = [each for each in everything(person) if each.linked_by == "geocoder"]
    assert (found.title, found.lat, found.lon) == ("Root canal", 39.4, -76.6)
    person.calendars.remove(1)
    assert b"Allegheny" not in "".join(person.db.conn.iterdump()).encode()


@pytest.mark.parametrize(
    ("location", "answers", "lat"),
    [
        (DENTIST, [], None),
        (DENTIST, [HOUSE | {"town": "Erie", "postcode": "16501"}], None),
        (DENTIST, [HOUSE | {"street": "Alabama Road"}], None),
        (DENTIST, [HOUSE | {"number": "700", "at": (39.5, -76.6)}, HOUSE], 39.4),
        ("12 Allegheny Ave", [HOUSE, HOUSE | {"town": "Erie", "at": (42.1, -80.0)}], None),
        ("Smile Dental, Towson", [HOUSE | {"name": "Smile Dental"}], 39.4),
        ("Smile Dental, Towson", [HOUSE | {"name": "Mile High Rental"}], None),
    ],
)
def test_an_answer_counts_only_if_it_agrees_with_the_location(person, follow, server, ask, location, answers, lat):
    server.places = answers
    follow(coming(location))
    assert (ask(), ask()) == (1, 0) and everything(person)[0].lat == lat


def test_what_was_not_found_is_asked_again_after_a_month(follow, server, ask, clock):
    server.places = []
    follow(coming(DENTIST, "Physio", "20261105", "RRULE:FREQ=WEEKLY"))
    ask()
    clock.advance(days=31)
    assert ask() == 1


def test_requests_keep_their_distance(follow, server, ask):
    follow(*(coming(f"{number} Main St, Towson", f"Visit {number}") for number in (1, 2, 3)))
    ask()
    first, second, third = (when for when, _, _ in server.asked)
    assert min(second - first, third - second) >= geocoder.BETWEEN_REQUESTS_S


@pytest.mark.parametrize(
    ("fault", "said", "pause_s"),
    [
        ((429, {"Retry-After": 7200}, b"Too many requests"), "asked for a pause", 7200),
        ((403, {}, b"Access blocked"), "HTTP 403", 900),
        ((503, {}, b""), "HTTP 503", 900),
        ((200, {}, b"<html>Log in to this WiFi</html>"), "as a geocoder does", 900),
        ((200, {}, b'{"features": [7]}'), "as a geocoder does", 900),
        ((200, {}, b'[{"lat": "nan", "lon": "500"}]'), "as a geocoder does", 900),
        ((200, {}, b"[]" + b" " * 2**20), "larger than the limit of 1 MiB", 900),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_after_a_fault_the_server_is_left_alone_for_a_while(
    person, follow, server, ask, monkeypatch, fault, said, pause_s
):
    follow(coming(DENTIST), coming("1 Main St, Towson", "Other"))
    server.fault, now = fault, time.time()
    with pytest.raises(AssistantError, match=said) as raised:
        ask()
    assert "Allegheny" not in str(raised.value)
    server.fault = None
    monkeypatch.setattr(time, "time", lambda: now + pause_s - 60)
    with pytest.raises(AssistantError, match="asked again later"):
        ask()
    assert len(server.asked) == 1
    monkeypatch.setattr(time, "time", lambda: now + pause_s + 60)
    assert ask() == 2


def test_it_is_off_until_chosen_and_a_hanging_server_delays_no_alert(cli, home, follow, server, clock):
    follow(coming(DENTIST), event("Call", "20261101T120500", location="Zoom"))
    assert "maps.geocoder_url" in cli("settings", "set", "maps.geocoder", "photon", ok=False).stderr
    cli("settings", "set", "maps.geocoder_url", server.url)
    heard = []
    with Assistant(home, clock) as assistant:
        assert assistant.person().calendars.ask_geocoder(assistant.settings.maps) == 0 and not server.asked
        cli("settings", "set", "maps.geocoder", "photon")
        server.answering.clear()
        service = Service(assistant, None, heard.extend, deliver=False)
        (running := threading.Thread(target=service.run_once)).start()
        while running.is_alive() and not server.asked:
            time.sleep(0.01)
        assert server.asked and "Call" in [alert.title for alert in heard]
        service.tick()  # returns, though the server has yet to answer
        server.answering.set()
        running.join()
        service.stop()
        assert "geocoder" in [each.linked_by for each in everything(assistant.person())]
