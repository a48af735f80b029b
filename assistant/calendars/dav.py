"""Reading CalDAV (RFC 4791). It takes two kinds of request, PROPFIND and one REPORT, and neither writes."""

import re
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from typing import Any, NamedTuple
from urllib.parse import unquote, urljoin, urlsplit

from lxml import etree
from lxml.builder import E

from assistant.calendars.ics import CalendarText, digest_of, split_calendar
from assistant.calendars.limits import MAX_BYTES, MAX_EVENTS, MAX_TAGS, TOO_LARGE, TOO_MANY_EVENTS
from assistant.errors import AssistantError, FetchError
from assistant.store.sign_ins import SignIn
from assistant.web import Web, refusal

ITEMS_A_REQUEST = 200

_DAV, _CALDAV = "{DAV:}", "{urn:ietf:params:xml:ns:caldav}"
_HREF, _NAME, _TYPE, _ETAG = (_DAV + name for name in ("href", "displayname", "resourcetype", "getetag"))
_PRINCIPAL, _HOME = _DAV + "current-user-principal", _CALDAV + "calendar-home-set"
_ADDRESSES, _HOLDS = _CALDAV + "calendar-user-address-set", _CALDAV + "supported-calendar-component-set"
_DATA, _CHANGE_TAG = _CALDAV + "calendar-data", "{http://calendarserver.org/ns/}getctag"
# iCloud keeps each account's calendars on a numbered host. No other server may pass a password on.
_ICLOUD = re.compile(r"https://(?:p\d+-)?caldav\.icloud\.com(?:\.cn)?(?::443)?/")
_NOT_CALDAV = "does not answer as a CalDAV server at that address"


class Collection(NamedTuple):
    version: str
    texts: list[CalendarText]  # the first holds only its name
    unreadable: dict[str, str]


class _NotThere(FetchError):
    pass


class _Resource(NamedTuple):
    url: str
    xml: Any

    def all(self, *path: str) -> list[Any]:
        """A property that the server lacks is absent or empty."""
        return self.xml.findall("/".join([f"{_DAV}propstat", f"{_DAV}prop", *path]))

    def texts(self, *path: str) -> list[str]:
        return [text for found in self.all(*path) if (text := (found.text or "").strip())]

    def text(self, *path: str) -> str:
        return next(iter(self.texts(*path)), "")

    @property
    def name(self) -> str:
        return " ".join(self.text(_NAME).split())[:80]


_Ask = Callable[..., list[_Resource]]


@contextmanager
def _connected(account: str, sign_in: SignIn) -> Iterator[_Ask]:
    def ask(url: str, *properties: str, members: bool = False, items: Iterable[str] = ()) -> list[_Resource]:
        """About the resource at `url`, or with it its `members`, or else about the `items` at those paths in it."""
        if _ICLOUD.match(account) and _ICLOUD.match(url):
            web.trust(url)
        wanted, hrefs = E(_DAV + "prop", *map(E, properties)), [E(_HREF, path) for path in items]
        method, query = ("REPORT", _CALDAV + "calendar-multiget") if hrefs else ("PROPFIND", _DAV + "propfind")
        headers = {"Content-Type": "application/xml; charset=utf-8", **({} if hrefs else {"Depth": f"{members:d}"})}
        answer = web.ask(url, headers, method, etree.tostring(E(query, wanted, *hrefs), encoding="utf-8"))
        if answer.status_code in (404, 410):
            raise _NotThere(f"has no calendar at that address (HTTP {answer.status_code})")
        if answer.status_code in (200, 400, 405, 501):
            raise _NotThere(_NOT_CALDAV)
        if answer.status_code != 207:
            raise refusal(answer, "Check the login, and give an app password (`wherenext calendar connect`)")
        return _resources(str(answer.url), answer.content)

    with Web(secret_for=account, login=sign_in.login, secret=sign_in.secret) as web:
        try:
            yield ask
        except (etree.LxmlError, ValueError):  # their text can quote the answer
            raise FetchError("broke off or garbled its answer") from None


def _resources(base: str, content: bytes) -> list[_Resource]:
    if content.count(b"<") + content.count(b"=") > MAX_TAGS:
        raise FetchError(f"gave an answer with more than the limit of {MAX_TAGS:,} tags")
    responses = etree.fromstring(content, etree.XMLParser(resolve_entities=False)).findall(_DAV + "response")
    if not responses:  # or a fault would be taken for an empty calendar
        raise ValueError
    return [_Resource(urljoin(base, each.findtext(_HREF, "").strip()), each) for each in responses]


def list_calendars(url: str, sign_in: SignIn) -> tuple[dict[str, str], list[str]]:
    """The names by URL of those that can hold events, and the account's email addresses. `url` may be a front page."""
    for start in (url, urljoin(url, "/.well-known/caldav"), urljoin(url, "remote.php/dav/")):  # the last is Nextcloud's
        with suppress(_NotThere), _connected(start, sign_in) as ask:
            # A link that the server leaves out is taken to lead to the resource itself.
            root = ask(start, _PRINCIPAL)[0]
            me = ask(urljoin(root.url, root.text(_PRINCIPAL, _HREF)), _HOME, _ADDRESSES)[0]
            calendars = {
                each.url: each.name or unquote(each.url).rstrip("/").rpartition("/")[2][:80]
                for each in ask(urljoin(me.url, me.text(_HOME, _HREF)), _NAME, _TYPE, _HOLDS, members=True)
                if each.all(_TYPE, _CALDAV + "calendar")
                and "VEVENT" in ([kind.get("name") for kind in each.all(_HOLDS, "*")] or ["VEVENT"])
            }
            return calendars, [each for each in me.texts(_ADDRESSES, _HREF) if each.lower().startswith("mailto:")]
    raise FetchError(_NOT_CALDAV)


def read_collection(url: str, sign_in: SignIn, known_version: str | None) -> Collection | None:
    """None if it has not changed."""
    with _connected(url, sign_in) as ask:
        own = ask(url, _NAME, _CHANGE_TAG)[0]
        if (tag := own.text(_CHANGE_TAG)) and digest_of(own.name, tag) == known_version:
            return None
        items = {
            urlsplit(each.url).path: each.text(_ETAG)
            for each in ask(url, _ETAG, _TYPE, members=True)
            if not (each.url.endswith("/") or each.all(_TYPE, "*"))
        }
        if (version := digest_of(own.name, tag or str(sorted(items.items())))) == known_version:
            return None
        if len(items) > MAX_EVENTS:
            raise FetchError(TOO_MANY_EVENTS)
        texts, unreadable = [CalendarText(own.name or None, [])], {}
        for file, content in _contents(ask, url, sorted(items)):
            try:
                texts.append(split_calendar(content, file))
            except AssistantError as error:
                unreadable[file] = str(error)
    if sum(text.events for text in texts) > MAX_EVENTS:
        raise FetchError(TOO_MANY_EVENTS)
    return Collection(version, texts, unreadable)


def _contents(ask: _Ask, url: str, paths: list[str]) -> Iterator[tuple[str, bytes]]:
    """An item that the server lists and then does not give is empty, so its last copy stays."""
    left = MAX_BYTES
    for first in range(0, len(paths), ITEMS_A_REQUEST):
        some = paths[first : first + ITEMS_A_REQUEST]
        given = {unquote(urlsplit(each.url).path): each.text(_DATA) for each in ask(url, _ETAG, _DATA, items=some)}
        for path in map(unquote, some):
            content = given.get(path, "").encode()
            if (left := left - len(content)) < 0:
                raise FetchError(TOO_LARGE)
            yield path.rpartition("/")[2], content
