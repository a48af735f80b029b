"""CalDAV, against a real Radicale."""

import logging
import re
import socket
import zipfile

import pytest

from assistant import AssistantError, open_account
from assistant.calendars import dav
from assistant.store.sign_ins import SignIns
from tests.assistant.calendars.builders import event, everything, starts
from tests.assistant.calendars.radicale_server import LOGIN, PASSWORD, radicale_in
from tests.assistant.calendars.test_sources import no_proxy, titles  # noqa: F401

WEEKLY = event("Standup", "20261102T090000", "RRULE:FREQ=WEEKLY;COUNT=3", uid="standup")


@pytest.fixture
def server(tmp_path):
    with radicale_in(tmp_path) as server:
        server.make("Work")
        server.make("Chores", "VTODO")
        server.put("work/standup.ics", WEEKLY)
        server.put("work/a b@c%23.ics", event("Review", "20261103T140000", uid="review", location="Room 1"))
        yield server


@pytest.fixture
def elsewhere(tmp_path):
    (tmp_path / "other").mkdir()
    with radicale_in(tmp_path / "other") as other:
        yield other


def connect(person, server, password=PASSWORD, **options):
    return person.calendars.connect(open_account(server.url, LOGIN, password), **options)


def refreshed(person, clock):
    clock.advance(minutes=11)
    return person.calendars.refresh()[0]


def test_a_changed_a_moved_and_a_deleted_event(person, server, clock, monkeypatch):
    monkeypatch.setattr(dav, "ITEMS_A_REQUEST", 1)
    (status,) = connect(person, server)
    assert (status.name, status.source, status.login, status.events) == ("Work", "127.0.0.1", LOGIN, 2)
    assert starts(person) == ["11-02 09:00", "11-03 14:00", "11-09 09:00", "11-16 09:00"]
    assert set(server.asked) == {"PROPFIND", "REPORT"}

    server.put("work/a b@c%23.ics", event("Révision", "20261103T140000", uid="review", location="Room 2"))
    refreshed(person, clock)
    assert [(each.title, each.room) for each in everything(person)][1] == ("Révision", "2")

    moved = event("Standup", "20261110T110000", "RECURRENCE-ID;TZID=America/New_York:20261109T090000", uid="standup")
    server.put("work/standup.ics", WEEKLY, moved)
    refreshed(person, clock)
    assert starts(person) == ["11-02 09:00", "11-03 14:00", "11-10 11:00", "11-16 09:00"]

    for item, left in (("standup.ics", ["Révision"]), ("a b@c%23.ics", [])):
        server.change("DELETE", f"work/{item}")
        assert (refreshed(person, clock).error, titles(person)) == (None, left)


def test_connecting_again_after_an_interruption_follows_every_calendar(person, server, monkeypatch):
    server.make("Family")
    first = iter([SignIns.save])
    with monkeypatch.context() as patch, pytest.raises(TypeError):
        patch.setattr(SignIns, "save", lambda *given: next(first, None)(*given))
        connect(person, server)
    assert sorted(status.name for status in connect(person, server)) == ["Family", "Work"]


def test_an_unchanged_calendar_costs_one_request(person, server, clock):
    connect(person, server)
    server.asked.clear()
    assert (refreshed(person, clock).refreshed, server.asked) == (clock(), ["PROPFIND"])


def test_a_server_with_no_change_tag_is_compared_by_its_items(person, server, clock, monkeypatch):
    monkeypatch.setattr(dav, "_CHANGE_TAG", "{DAV:}unknown")
    connect(person, server)
    server.asked.clear()
    assert (refreshed(person, clock).error, server.asked) == (None, ["PROPFIND"] * 2)
    server.change("DELETE", "work/standup.ics")
    assert refreshed(person, clock).events == 1


def test_a_wrong_password_is_tried_once_and_creates_nobody(cli, server, assistant):
    result = cli("calendar", "connect", server.url, "--login", LOGIN, input="mistyped\n", ok=False)
    assert "127.0.0.1 refused the sign-in (HTTP 401)" in result.stderr and "mistyped" not in result.output
    assert (assistant.people(), server.asked) == ([], ["PROPFIND"])


def test_a_revoked_password_keeps_the_copy_is_not_hammered_and_can_be_replaced(person, server, clock):
    server.make("Family")
    connect(person, server, only=["work"])
    server.set_password("new one")
    assert "refused the sign-in" in refreshed(person, clock).error
    clock.advance(hours=5)
    assert (person.calendars.due(), len(titles(person))) == (False, 4)
    assert [(each.name, each.error) for each in connect(person, server, "new one")] == [("Work", None)]
    assert refreshed(person, clock).error is None
    with pytest.raises(AssistantError, match=r"no calendar 'wrok'\. It has: (Family, Work|Work, Family)"):
        connect(person, server, "new one", only=["Wrok"])


@pytest.mark.parametrize(
    ("answer", "cause"),
    [
        (("503 Down", [], b""), "HTTP 503"),
        (("200 OK", [("Content-Type", "text/html")], b"<html>Accept the terms"), "does not answer as a CalDAV server"),
        (("207 Multi-Status", [("Content-Type", "text/xml")], b"<multistatus"), "garbled"),
        (("207 Multi-Status", [], b""), "garbled"),
        (("207 Multi-Status", [], b'<multistatus xmlns="DAV:"/>'), "garbled"),
        (("207 Multi-Status", [], b"<a/>" * 2_000_001), "limit of 2,000,000 tags"),
        (("404 Not Found", [], b""), "no calendar at that address"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_an_outage_keeps_the_copy(person, server, clock, answer, cause):
    connect(person, server)
    server.before = lambda request: answer
    assert cause in refreshed(person, clock).error and len(titles(person)) == 4
    server.before = lambda request: None
    assert refreshed(person, clock).error is None


def test_what_they_declined_is_known_from_the_account(person, server):
    server.put("work/no.ics", event("Party", "20261104T180000", f"ATTENDEE;PARTSTAT=DECLINED:mailto:{LOGIN}"))
    account = open_account(server.url, LOGIN, PASSWORD)
    account.addresses[:] = [f"mailto:{LOGIN}", "mailto:"]  # Radicale itself gives none
    assert person.calendars.connect(account)[0].events == 3 and "Party" not in titles(person)


def test_a_server_is_found_from_its_front_page_with_no_dns_record(person, server, monkeypatch):
    hosts, resolve = set(), socket.getaddrinfo
    monkeypatch.setattr(socket, "getaddrinfo", lambda host, *more: (hosts.add(host), resolve(host, *more))[1])
    pages = {"/cloud/": ("302 Found", [("Location", "/login")], b""), "/login": ("405 Not Allowed", [], b"")}
    server.before = lambda request: pages.get(request["PATH_INFO"])
    assert list(open_account(f"{server.url}cloud", LOGIN, PASSWORD).calendars.values()) == ["Work"]
    assert hosts == {"127.0.0.1"}


def home_at(url):
    """The answer of a server whose calendars are somewhere else."""
    found = "<d:current-user-principal><d:href>/me/</d:href></d:current-user-principal>"
    found += f"<c:calendar-home-set><d:href>{url}{LOGIN}/</d:href></c:calendar-home-set>"
    body = f"""<d:multistatus xmlns:d="DAV:" xmlns:c="urn:ietf:params:xml:ns:caldav"><d:response><d:href>%s</d:href>
        <d:propstat><d:prop>{found}</d:prop><d:status>HTTP/1.1 200 OK</d:status></d:propstat></d:response>
        </d:multistatus>"""
    return lambda request: ("207 Multi-Status", [("Content-Type", "text/xml")], (body % request["PATH_INFO"]).encode())


def test_the_password_goes_to_no_other_server(server, elsewhere):
    other = elsewhere.url.replace("127.0.0.1", "localhost")
    for server.before in (lambda request: ("307 Moved", [("Location", elsewhere.url)], b""), home_at(other)):
        with pytest.raises(AssistantError, match="the secret was not sent there"):
            open_account(server.url, LOGIN, PASSWORD)
    assert elsewhere.asked == []


def test_icloud_may_name_another_of_its_own_hosts(person, server, elsewhere, clock, monkeypatch):
    assert dav._ICLOUD.match("https://p42-caldav.icloud.com:443/1/calendars/")
    assert not any(map(dav._ICLOUD.match, ["https://caldav.icloud.com.example.org/", "http://caldav.icloud.com/"]))
    numbered = server.url.replace("127.0.0.1", "localhost")
    monkeypatch.setattr(dav, "_ICLOUD", re.compile(f"{elsewhere.url}|{numbered}"))
    elsewhere.before = home_at(numbered)
    assert [(each.source, each.events) for each in connect(person, elsewhere)] == [("localhost", 2)]
    assert refreshed(person, clock).error is None


def test_the_password_is_in_one_private_file_and_goes_with_the_last_calendar(cli, server, home, tmp_path, caplog):
    caplog.set_level(logging.DEBUG)
    server.make("Family")
    said = [cli("calendar", "connect", server.url, "--login", LOGIN, input=f"{PASSWORD}\n")]
    said += [cli("calendar", "list", "--json"), cli("calendar", "refresh"), cli("backup", tmp_path / "b.zip")]
    ours = "".join(record.getMessage() for record in caplog.records if not record.name.startswith("radicale"))
    assert PASSWORD not in "".join(result.output for result in said) + ours

    def holders():
        return [file for file in home.rglob("*") if file.is_file() and PASSWORD.encode() in file.read_bytes()]

    (file,) = holders()
    assert not any(path.stat().st_mode & 0o077 for path in (file, file.parent, file.parent.parent))
    with zipfile.ZipFile(tmp_path / "b.zip") as backup:
        assert not any(PASSWORD.encode() in backup.read(name) for name in backup.namelist())
    for number, left in ((1, [file]), (2, [])):
        cli("calendar", "remove", number)
        assert holders() == left


@pytest.mark.parametrize(
    ("url", "password", "cause"),
    [
        ("http://ana:hunter2@127.0.0.1/", "x", "no login, password or key"),
        ("http://127.0.0.1/?key=hunter2", "x", "no login, password or key"),
        ("ftp://127.0.0.1/", "x", "not a server's URL"),
        ("http://127.0.0.1:hunter2/", "x", "not a server's URL"),
        ("", "x", "not a server's URL"),
        ("http://127.0.0.1/", "\n", "No password"),
    ],
)
def test_bad_input_is_refused_before_anything_is_sent(url, password, cause, monkeypatch):
    monkeypatch.setattr(dav, "list_calendars", lambda *given: pytest.fail("it was sent"))
    with pytest.raises(AssistantError, match=cause) as caught:
        open_account(url, LOGIN, password)
    assert "hunter2" not in str(caught.value)
