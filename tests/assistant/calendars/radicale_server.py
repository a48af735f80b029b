"""A real Radicale on loopback, with one account."""

import threading
from contextlib import contextmanager
from socketserver import ThreadingMixIn
from wsgiref.simple_server import WSGIRequestHandler, WSGIServer

import httpx
from radicale import Application, config

from tests.assistant.calendars.builders import ics

LOGIN, PASSWORD = "ana@example.org", "wxyz-pässwörd-1234"

_MAKE = """<C:mkcalendar xmlns:D="DAV:" xmlns:C="urn:ietf:params:xml:ns:caldav"><D:set><D:prop>
<D:displayname>{}</D:displayname>
<C:supported-calendar-component-set><C:comp name="{}"/></C:supported-calendar-component-set>
</D:prop></D:set></C:mkcalendar>"""


class _Quiet(WSGIRequestHandler):
    def log_message(self, *words):
        pass


class Radicale(ThreadingMixIn, WSGIServer):
    """`asked` has the method of each request. `before` may answer one in Radicale's place."""

    def __init__(self, folder):
        super().__init__(("127.0.0.1", 0), _Quiet)
        self.url, self.asked, self.before = f"http://127.0.0.1:{self.server_port}/", [], lambda request: None
        self._users = folder / "users"
        self.set_password(PASSWORD)
        auth = {"type": "htpasswd", "htpasswd_filename": str(self._users), "htpasswd_encryption": "plain", "delay": "0"}
        settings = config.load()
        storage = {"filesystem_folder": str(folder / "collections")}
        settings.update({"auth": auth, "storage": storage}, "test", privileged=True)
        self._radicale = Application(settings)
        self.set_app(self._answer)

    def _answer(self, request, start):
        self.asked.append(request["REQUEST_METHOD"])
        if instead := self.before(request):
            request["wsgi.input"].read(int(request["CONTENT_LENGTH"] or 0))  # or closing resets the connection
            status, headers, body = instead
            start(status, headers)
            return [body]
        return self._radicale(request, start)

    def set_password(self, password):
        self._password = password
        self._users.write_text(f"{LOGIN}:{password}\n", "utf-8")

    def change(self, method, path, content=b"", **headers):
        """As the person's calendar app does."""
        url = f"{self.url}{LOGIN}/{path}"
        auth = (LOGIN, self._password)
        httpx.request(method, url, content=content, headers=headers, auth=auth, verify=False).raise_for_status()
        self.asked.clear()

    def make(self, name, holds="VEVENT"):
        self.change("MKCALENDAR", f"{name.lower()}/", _MAKE.format(name, holds).encode())

    def put(self, path, *events):
        self.change("PUT", path, ics("PRODID:test", *events))


@contextmanager
def radicale_in(folder):
    with Radicale(folder) as server:
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        try:
            yield server
        finally:
            server.shutdown()
