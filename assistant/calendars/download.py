"""Fetching a feed. Its URL is often its password, so no message or log line here holds more of it than the host."""

import hashlib
import json
import logging
import re
import socket
import ssl
import threading
from contextlib import suppress
from typing import Any, NamedTuple, Self

import httpx

from assistant.calendars.limits import MAX_BYTES, TOO_LARGE
from assistant.errors import AssistantError

SILENCE_S = 15.0
DEADLINE_S = 60.0
MOST_REDIRECTS = 5

# httpx unpacks each piece that arrives whole. With gzip that is at most a thousand times its size; with others, any.
_HEADERS = {"User-Agent": "wherenext", "Accept": "text/calendar, */*", "Accept-Encoding": "gzip"}


class Download(NamedTuple):
    content: bytes
    version: str


def download(url: str, known_version: str | None) -> Download | None:
    """None if the feed has not changed. The message of an AssistantError follows the feed's name."""
    # These log each URL that is asked for or redirected to.
    for library in ("httpx", "httpcore"):
        logging.getLogger(library).setLevel(logging.WARNING)
    conditions = json.loads(known_version)[0] if known_version else {}
    try:
        with _client() as client, _Deadline() as deadline:
            request = client.build_request("GET", url, headers=conditions, extensions={"trace": deadline.trace})
            response = _follow(client, request)
            if response.status_code == httpx.codes.NOT_MODIFIED and conditions:
                return None
            if response.status_code != httpx.codes.OK:
                raise AssistantError(_refusal(response.status_code))
            content = _body(response)
    except (httpx.TimeoutException, TimeoutError):
        raise AssistantError("did not answer in time") from None
    except (httpx.HTTPError, httpx.InvalidURL, ValueError) as error:
        raise AssistantError(_failure(error)) from None
    validators = {"If-None-Match": "ETag", "If-Modified-Since": "Last-Modified"}
    given = {ask: response.headers.get(header, "") for ask, header in validators.items()}
    conditions = {ask: value for ask, value in given.items() if value and value.isascii()}
    version = json.dumps([conditions, hashlib.sha256(content).hexdigest()])
    return None if version == known_version else Download(content, version)


def _client() -> httpx.Client:
    try:
        return httpx.Client(timeout=SILENCE_S, headers=_HEADERS)
    except (OSError, ValueError, ImportError):
        raise AssistantError("was not asked, because SSL_CERT_FILE or the proxy that is set cannot be used") from None


class _Deadline:
    """httpx limits only silence. This hangs up on a server that trickles, in its headers as in its content."""

    def __init__(self) -> None:
        self._sockets: list[socket.socket] = []
        self._timer, self._passed = threading.Timer(DEADLINE_S, self._hang_up), False

    def __enter__(self) -> Self:
        self._timer.start()
        return self

    def __exit__(self, *error: object) -> None:
        self._timer.cancel()
        self._timer.join()
        for connection in self._sockets:
            connection.close()
        if self._passed:
            raise TimeoutError

    def trace(self, event: str, details: dict[str, Any]) -> None:
        if event.endswith("connect_tcp.complete"):
            self._sockets.append(details["return_value"].get_extra_info("socket").dup())
            if self._passed:
                self._hang_up()

    def _hang_up(self) -> None:
        self._passed = True
        for connection in self._sockets:
            with suppress(OSError):
                connection.shutdown(socket.SHUT_RDWR)


def _follow(client: httpx.Client, request: httpx.Request) -> httpx.Response:
    """By hand, because httpx would read the whole body of each redirect and would follow one to plain HTTP."""
    for _ in range(MOST_REDIRECTS + 1):
        response = client.send(request, stream=True)
        if response.next_request is None:
            return response
        response.close()
        if request.url.scheme == "https" and response.next_request.url.scheme != "https":
            raise AssistantError("redirects to an address that is not encrypted")
        request = response.next_request
    raise AssistantError("redirects too many times")


def _body(response: httpx.Response) -> bytes:
    if int(response.headers.get("Content-Length", 0)) > MAX_BYTES:
        raise AssistantError(TOO_LARGE)
    if re.search(r",|\b(br|zstd)\b", response.headers.get("Content-Encoding", ""), re.IGNORECASE):
        raise AssistantError("is compressed in a way that was not asked for")
    content = bytearray()
    for chunk in response.iter_bytes():
        if len(content) + len(chunk) > MAX_BYTES:
            raise AssistantError(TOO_LARGE)
        content += chunk
    return bytes(content)


def _refusal(status: int) -> str:
    if status in (401, 403):
        return f"wants a sign-in (HTTP {status}). Use the calendar's secret or published iCal address"
    if status in (404, 410):
        return f"has no calendar at that address (HTTP {status})"
    return f"answered with an error (HTTP {status})"


def _failure(error: BaseException) -> str:
    cause: BaseException | None = error
    while cause:
        if isinstance(cause, ssl.SSLCertVerificationError):
            return (
                f"has a certificate that is not trusted ({cause.verify_message.rstrip('.')}). If your organisation "
                "signs its own, set SSL_CERT_FILE to the file of its authority"
            )
        if isinstance(cause, ssl.SSLError):
            return "could not be reached securely: it does not speak HTTPS, or broke off"
        cause = cause.__cause__ or cause.__context__
    if isinstance(error, httpx.ConnectError | httpx.ProxyError):
        return "could not be reached"
    return "broke off or garbled its answer" if isinstance(error, httpx.HTTPError) else "is not a valid address"
