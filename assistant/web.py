"""Asking another server, within limits. A URL can be a password, so no message or log line holds more than a host."""

import logging
import os
import re
import socket
import ssl
import threading
from collections.abc import Iterator, Mapping
from contextlib import closing, contextmanager, suppress
from functools import cache
from typing import Any, Self

import httpx

from assistant.errors import FetchError, TooLargeError

SILENCE_S = 15.0
DEADLINE_S = 60.0
MOST_REDIRECTS = 5
MAX_BYTES = 64 * 2**20
REFUSED_WAIT_S = 6 * 3600  # servers lock out whoever keeps trying a wrong password
BUSY_WAIT_S = 3600

# httpx unpacks each piece that arrives whole. With gzip that is at most a thousand times its size; with others, any.
_HEADERS = {"User-Agent": "wherenext", "Accept-Encoding": "gzip"}
_DEFAULT_PORTS = {"http": 80, "https": 443}

Origin = tuple[str, str, int | None]


@cache
def _trusting(*variables: str | None) -> ssl.SSLContext:
    """Reading the certificates takes ten times as long as asking for a feed, and a site asks for thousands."""
    return httpx.create_ssl_context()


class Web:
    """The message of each `FetchError` follows the server's name."""

    def __init__(self, *, secret_for: str | None = None, login: str = "", secret: str = "") -> None:
        """The secret is a login's password, or else a token. It goes to the server at `secret_for` and no other."""
        # These log each URL that is asked for or redirected to.
        for library in ("httpx", "httpcore"):
            logging.getLogger(library).setLevel(logging.WARNING)
        self._trusted = {_origin(httpx.URL(secret_for))} if secret_for and secret else set()
        self._auth = httpx.BasicAuth(login, secret) if login else None
        try:
            self._client = httpx.Client(
                timeout=SILENCE_S,
                verify=_trusting(os.environ.get("SSL_CERT_FILE"), os.environ.get("SSL_CERT_DIR")),
                headers=_HEADERS | ({"Authorization": f"Bearer {secret}"} if secret and not login else {}),
                limits=httpx.Limits(max_keepalive_connections=0),  # a deadline knows only the sockets that it saw open
                mounts={"http://": None} if secret else None,  # a proxy could read what is not encrypted
            )
        except (OSError, ValueError, ImportError):
            raise FetchError("was not asked, because SSL_CERT_FILE or the proxy that is set cannot be used") from None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        self._client.close()

    def trust(self, url: str) -> None:
        self._trusted.add(_origin(httpx.URL(url)))

    def ask(
        self, url: str, headers: Mapping[str, str], method: str = "GET", body: bytes = b"", most_bytes: int = 0
    ) -> httpx.Response:
        """The answer after any redirects, with its content if it is a success. Its `url` is where it came from."""
        with _explained(), _Deadline() as deadline:
            trace = {"trace": deadline.trace}
            request = self._client.build_request(method, url, headers=headers, content=body, extensions=trace)
            with closing(self._follow(request)) as response:
                content = _body(response, most_bytes or MAX_BYTES) if response.is_success else b""
        kept = [
            pair for pair in response.headers.raw if pair[0].lower() not in (b"content-encoding", b"content-length")
        ]
        return httpx.Response(response.status_code, headers=kept, content=content, request=response.request)

    @contextmanager
    def stream(self, url: str) -> Iterator[httpx.Response]:
        """For a large file, which has no deadline. The caller limits its size."""
        with _explained():
            request = self._client.build_request("GET", url, headers={"Accept-Encoding": "identity"})
            with closing(self._follow(request)) as response:
                yield response

    def _follow(self, request: httpx.Request) -> httpx.Response:
        """By hand, because httpx would read the whole body of each redirect and would follow one to plain HTTP."""
        for _ in range(MOST_REDIRECTS + 1):
            if self._trusted and not self._may_know_secret(request.url):
                host = request.url.netloc.decode()[:100]
                raise FetchError(f"points to {host}, and the secret was not sent there. If you trust it, give its URL")
            response = self._client.send(request, stream=True, auth=self._auth or httpx.USE_CLIENT_DEFAULT)
            if (onward := response.next_request) is None:
                return response
            response.close()
            if request.url.scheme == "https" and onward.url.scheme != "https":
                raise FetchError("redirects to an address that is not encrypted")
            if self._trusted:  # httpx would turn a PROPFIND into a GET
                headers = httpx.Headers(request.headers)
                headers["Host"] = onward.headers["Host"]
                onward = httpx.Request(
                    request.method, onward.url, headers=headers, content=request.content, extensions=request.extensions
                )
            request = onward
        raise FetchError("redirects too many times")

    def _may_know_secret(self, url: httpx.URL) -> bool:
        origin = _origin(url)
        return origin in self._trusted or (
            origin == ("https", url.host, 443) and ("http", url.host, 80) in self._trusted
        )


def refusal(response: httpx.Response, remedy: str = "") -> FetchError:
    """For an answer that is no success. `remedy` is for a wrong secret, if the server was given one."""
    status = response.status_code
    if remedy and status in (401, 403):
        return FetchError(f"refused the sign-in (HTTP {status}). {remedy}", wait_s=REFUSED_WAIT_S)
    if status == 429:
        asked = response.headers.get("Retry-After", "")
        wait_s = min(int(asked), REFUSED_WAIT_S) if re.fullmatch("[0-9]{1,9}", asked) else BUSY_WAIT_S
        return FetchError("has had too many requests, and asked for a pause (HTTP 429)", wait_s=wait_s)
    return FetchError(f"answered with an error (HTTP {status})")


def _origin(url: httpx.URL) -> Origin:
    return url.scheme, url.host, url.port or _DEFAULT_PORTS.get(url.scheme)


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


def _body(response: httpx.Response, most_bytes: int) -> bytes:
    too_large = TooLargeError(f"is larger than the limit of {most_bytes // 2**20} MiB")
    if int(response.headers.get("Content-Length", 0)) > most_bytes:
        raise too_large
    if re.search(r",|\b(br|zstd)\b", response.headers.get("Content-Encoding", ""), re.IGNORECASE):
        raise FetchError("is compressed in a way that was not asked for")
    content = bytearray()
    for chunk in response.iter_bytes():
        if len(content) + len(chunk) > most_bytes:
            raise too_large
        content += chunk
    return bytes(content)


@contextmanager
def _explained() -> Iterator[None]:
    try:
        yield
    except (httpx.TimeoutException, TimeoutError):
        raise FetchError("did not answer in time", unreachable=True) from None
    except (httpx.HTTPError, httpx.InvalidURL, ValueError) as error:
        raise FetchError(_failure(error), unreachable=True) from None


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
