"""Input past each limit of docs/limits.md, given to a real `wherenext` process.

    python -m benchmarks.checks limits [--only WORDS]

Fails unless each is refused with the right message, within the caps on CPU time and memory.
"""

import argparse
import bz2
import gzip
import io
import lzma
import os
import random
import resource
import shutil
import socket
import subprocess
import sys
import tempfile
import threading
import time
import tomllib
import zipfile
import zlib
from collections import Counter
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from contextlib import suppress
from functools import partial
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path
from typing import NamedTuple

from benchmarks.checks import files

MOST_CPU_S, MOST_MEMORY_MB = 5, 300
MB = 1 << 20
WHERENEXT = Path(sys.executable).with_name("wherenext")
HEADER, RECORDS = b"time,lat,lon\n", b'{"timelineObjects": ['
ARUBA = b"Mar  3 09:00:00 w s[1]: <522008> <NOTI> username=%x MAC=02:1a:2b:3c:4d:01 role=a VLAN=1 AP=A SSID=e\n"
SHEET = b'<worksheet xmlns="http://schemas.openxmlformats.org/spreadsheetml/2006/main"><sheetData>%s</sheetData></worksheet>'
COMMANDS = {
    "import": "import {file}",
    "roster": "people import {file}",
    "calendar": "calendar add {file}",
    "feed": "calendar add {url}",
    "caldav": "calendar connect {url} --login ana",
    "server": "server add owntracks {url}",
    "map": "map add {file}",
    "place": "calendar link Lab {text}",
}


class Case(NamedTuple):
    content: Callable[[], bytes]
    cause: str  # in the message
    way: str = "import"  # in COMMANDS


def packed(compress: Callable[[bytes], bytes], start: bytes = HEADER) -> bytes:
    """Streams can follow each other, so this unpacks to 2 GB of rows."""
    return compress(start) + compress(b"1\n" * 10 * MB) * 100


def one_stream() -> bytes:
    """The start of a gzip stream, which unpacks to 2 GB."""
    packer = zlib.compressobj(wbits=31)
    first, more = (packer.compress(b" " * 20 * MB) + packer.flush(zlib.Z_FULL_FLUSH) for _ in range(2))
    return first + more * 99


def zipped(content: bytes, depth: int = 1) -> bytes:
    with zipfile.ZipFile(file := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("a.ics", content)
    return zipped(file.getvalue(), depth - 1) if depth > 1 else file.getvalue()


def sound_rows(count: int) -> bytes:
    chance = random.Random(0)
    return HEADER + "".join(f"{17 * 10**8 + n},{50 + chance.random()},6.1\n" for n in range(count)).encode()


def sheet(rows: Callable[[], bytes], cause: str = "limit for a workbook") -> Case:
    return Case(lambda: files.with_part(files.workbook([]), files.SHEET, SHEET % rows()), cause)


def calendar(*parts: bytes) -> bytes:
    return b"BEGIN:VCALENDAR\r\n" + b"".join(parts) + b"END:VCALENDAR\r\n"


def events(count: int, lines: bytes = b"", year: int = 1990) -> bytes:
    layout = b"BEGIN:VEVENT\r\nSUMMARY:%d\r\nDTSTART:%04d0101T090000Z\r\n%sEND:VEVENT\r\n"
    return b"".join(layout % (number, year, lines) for number in range(count))


def repeating(count: int, rule: bytes, year: int = 1990) -> Case:
    content = partial(events, count, b"RRULE:FREQ=%s\r\n" % rule, year)
    return Case(lambda: calendar(content()), "1,000,000 occurrences" if count > 1 else "100,000 times", "calendar")


CASES = {
    "gzip of 2 GB of rows": Case(partial(packed, gzip.compress), "250 times"),
    "the same, after 1 MB of sound rows": Case(lambda: packed(gzip.compress, sound_rows(30_000)), "250 times"),
    "bzip2 of 2 GB": Case(partial(packed, bz2.compress), "250 times"),
    "xz of 2 GB": Case(partial(packed, partial(lzma.compress, preset=0)), "250 times"),
    "zip of 200 MB": Case(lambda: zipped(HEADER + bytes(200 * MB)), "250 times"),
    "zips 20 deep": Case(lambda: zipped(HEADER, 20), "too many archives"),
    "JSON a million levels deep": Case(lambda: RECORDS + b"[" * MB, "nests deeper"),
    "XML a million levels deep": Case(lambda: b"<gpx>" + b"<a>" * MB, "nests deeper"),
    "JSON record of one 100 MB text": Case(lambda: RECORDS + b'"' + b"a" * 100 * MB, "larger than the limit"),
    "JSON record of 30 million objects": Case(lambda: RECORDS + b"[" + b"{}," * 30 * MB, "values"),
    "JSON record of 2 million keys": Case(
        lambda: RECORDS + b"{" + b"".join(b'"%x":"ab",' % n for n in range(2 * MB)), "values"
    ),
    "XML tag of 2 million attributes": Case(
        lambda: b"<gpx " + b"".join(b'a%x="" ' % n for n in range(2 * MB)) + b">", "values"
    ),
    "CSV line of 100 MB": Case(lambda: HEADER + b"1" * 100 * MB, "line longer"),
    "workbook of 300 MB": sheet(lambda: b" " * 300 * MB),
    "workbook with a row 2,000,000": sheet(lambda: b'<row r="2000000"><c><v>1</v></c></row>'),
    "workbook of 100,000 rows to column XFD": sheet(lambda: b'<row><c r="XFD1"><v>1</v></c></row>' * 100_000),
    "workbook row of 10 million cells": sheet(lambda: b"<row>%s</row>" % (b"<c><v>1</v></c>" * 10**7)),
    "workbook a million levels deep": sheet(lambda: b"<a>" * MB + b"</a>" * MB),
    "roster of a million rows": Case(lambda: b"user\n" + b"ana\n" * 10**6, "200,000 rows", "roster"),
    "WiFi log line of 100 MB": Case(lambda: ARUBA % 1 + b"x" * 100 * MB, "longer than the limit"),
    "WiFi log of a million logins": Case(lambda: b"".join(ARUBA % n for n in range(10**6)), "logins"),
    "calendar of 100 MB": Case(lambda: calendar(b"A:b\r\n" * 20 * MB), "larger than the limit", "calendar"),
    "calendar zip of 200 MB": Case(lambda: zipped(bytes(200 * MB)), "larger than the limit", "calendar"),
    "900,000 events": Case(lambda: calendar(events(900_000)), "100,000 events", "calendar"),
    "an event of 10 million lines": Case(lambda: calendar(events(1, b"A:b\r\n" * 10**7)), "20,000 lines", "calendar"),
    "a million dates in one event": Case(
        lambda: calendar(events(1, b"RDATE:" + b"20260101T090000Z," * MB + b"\r\n")), "occurrences", "calendar"
    ),
    "an event each minute for ever": repeating(1, b"MINUTELY"),
    "10,000 daily events since 1990": repeating(10_000, b"DAILY"),
    "10,000 yearly events since the year 1": repeating(10_000, b"YEARLY", 1),
    "10,000 weekday events since 1990": repeating(10_000, b"WEEKLY;BYDAY=MO,TU,WE,TH,FR"),
    "50 yearly rules, four times each day": repeating(50, b"YEARLY;BYDAY=MO,TU,WE,TH,FR,SA,SU;BYHOUR=1,2,3,4"),
    "400 half-yearly events since the year 1": repeating(400, b"YEARLY;BYMONTH=1,7", 1),
    "10,000 rules for 30 February": repeating(10_000, b"DAILY;BYMONTH=2;BYMONTHDAY=30;COUNT=1"),
    "map that unpacks to 2 GB": Case(partial(packed, gzip.compress, b"<osm>"), "250 times", "map"),
    "link to a map of 100 kB": Case(lambda: b"https://google.com/maps/" + b"a" * 10**5, "characters", "place"),
    "feed that unpacks to 2 GB": Case(one_stream, "larger than the limit", "feed"),
    "CalDAV answer that unpacks to 2 GB": Case(one_stream, "larger than the limit", "caldav"),
    "CalDAV answer of 10 million tags": Case(lambda: gzip.compress(b"<a/>" * 10**7), "tags", "caldav"),
    "server's answer that unpacks to 2 GB": Case(one_stream, "larger than the limit", "server"),
    "server's answer of 20 million objects": Case(
        lambda: gzip.compress(b"[" + b"{}," * 20 * MB + b"{}]"), "values", "server"
    ),
}
BODIES = {
    "request of 100 MB": lambda: b" " * 100 * MB,
    "request that unpacks to 2 GB": one_stream,
    "request of a million objects": lambda: b'{"locations": [' + b"{}," * MB + b"{}]}",
}


def write(name: str, path: Path) -> None:
    path.write_bytes(CASES[name].content() if name in CASES else BODIES[name]())


def made(name: str, path: Path) -> Path:
    """In another process, since a child's peak memory starts from its parent's."""
    with ProcessPoolExecutor(1) as maker:
        maker.submit(write, name, path).result()
    return path


def start(home: Path, *words: object) -> subprocess.Popen[str]:
    environment = os.environ | {"WHERENEXT_HOME": str(home), "WHERENEXT_KEY_FILE": f"{home}.key", "no_proxy": "*"}
    return subprocess.Popen(
        [WHERENEXT, *map(str, words)],
        env=environment,
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
        preexec_fn=partial(resource.setrlimit, resource.RLIMIT_CPU, (60, 60)),
    )


def finish(child: subprocess.Popen[str]) -> tuple[int, str, float, float]:
    """The exit status, the output, CPU seconds and peak megabytes."""
    with child:
        with suppress(BrokenPipeError), child.stdin:
            child.stdin.write("a password\n")
        output = child.stdout.read()
        _, status, usage = os.wait4(child.pid, 0)
    megabytes = usage.ru_maxrss * (1 if sys.platform == "darwin" else 1024) / 1e6
    return os.waitstatus_to_exitcode(status), output, usage.ru_utime + usage.ru_stime, megabytes


def report(name: str, cpu_s: float, megabytes: float, fault: str = "") -> bool:
    fault = fault or ("past the caps" if cpu_s > MOST_CPU_S or megabytes > MOST_MEMORY_MB else "")
    print(f"{name:42} {cpu_s:5.1f} CPU s {megabytes:5.0f} MB  {fault and 'MISSED: '}{fault[-300:]}", flush=True)
    return not fault


def refusal(name: str, folder: Path) -> bool:
    case = CASES[name]
    path = made(name, folder / ("input.zip" if "calendar zip" in name else "input"))

    class Feed(BaseHTTPRequestHandler):
        def do_GET(self) -> None:
            with path.open("rb") as file, suppress(OSError):
                self.rfile.read(int(self.headers.get("Content-Length", 0)))
                status = 207 if self.command == "PROPFIND" else 200
                self.wfile.write(b"HTTP/1.0 %d OK\r\nContent-Encoding: gzip\r\n\r\n" % status)
                shutil.copyfileobj(file, self.wfile)

        do_PROPFIND = do_GET

    with HTTPServer(("127.0.0.1", 0), Feed) as server:
        url = f"http://127.0.0.1:{server.server_port}/"
        text = path.read_text() if case.way == "place" else ""
        if text:
            (folder / "sound").write_bytes(sound_rows(1))
            finish(start(folder / "home", "import", folder / "sound"))
        words = [word.format(file=path, url=url, text=text) for word in COMMANDS[case.way].split()]
        if url in words:
            threading.Thread(target=server.handle_request, daemon=True).start()
        status, output, cpu_s, megabytes = finish(start(folder / "home", *words))
    is_clear = status == 1 and case.cause in output and "Traceback" not in output
    return report(name, cpu_s, megabytes, "" if is_clear else f"status {status}: {output}")


def requests(folder: Path) -> bool:
    """Against `wherenext run`. The CPU time is what it spent on the requests, and the memory its peak over them all."""
    import httpx
    import psutil

    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    (folder / "input").write_bytes(sound_rows(1))
    for words in (("import", folder / "input"), ("live", "phone", "on", "--port", port)):
        finish(start(folder / "home", *words))
    secret = tomllib.loads((folder / "home" / "settings.toml").read_text())["live"]["secret"]
    service, spent, wrong = start(folder / "home", "run"), {}, {}
    try:
        with httpx.Client(base_url=f"http://127.0.0.1:{port}", auth=("", secret), timeout=60, trust_env=False) as phone:
            for _ in range(600):
                with suppress(httpx.ConnectError):
                    phone.post("/owntracks")
                    break
                time.sleep(0.1)

            def send(name: str) -> Counter[int]:
                if name not in BODIES:
                    return Counter(phone.post("/owntracks").status_code for _ in range(1000))
                headers = {"Content-Encoding": "gzip"} if "unpacks" in name else {}
                with made(name, folder / "input").open("rb") as body:
                    return Counter([phone.post("/overland", content=body, headers=headers).status_code])

            for name in (*BODIES, "1,000 requests past the rate"):
                while name not in BODIES and phone.post("/owntracks").status_code == 200:
                    pass
                before = sum(psutil.Process(service.pid).cpu_times()[:2])
                statuses = send(name)
                phone.post("/owntracks")  # it has now dropped the rest of the body too
                spent[name] = sum(psutil.Process(service.pid).cpu_times()[:2]) - before
                wrong[name] = "" if set(statuses) == {413 if name in BODIES else 503} else str(statuses)
    finally:
        service.terminate()
    megabytes = finish(service)[3]
    return all([report(name, cpu_s, megabytes, wrong[name]) for name, cpu_s in spent.items()])  # noqa: C419 (prints)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("--only", metavar="WORDS", default="", help="the cases whose names contain these")
    only, passed = parser.parse_args().only, []
    trials = {name: partial(refusal, name) for name in CASES} | {"requests": requests}
    with tempfile.TemporaryDirectory() as scratch:
        Path(scratch, "sound").write_bytes(sound_rows(1))
        report(
            "for comparison, importing one row", *finish(start(Path(scratch, "home"), "import", f"{scratch}/sound"))[2:]
        )
    for trial in (trial for name, trial in trials.items() if only in name):
        with tempfile.TemporaryDirectory() as scratch:
            passed.append(trial(Path(scratch)))
    if not all(passed):
        sys.exit("Missed: a clear refusal within the caps.")
