"""The time, host and message of each line of a system log, in the layouts of syslog and journalctl."""

import re
import unicodedata
from collections.abc import Iterator
from datetime import UTC, datetime, timedelta
from typing import NamedTuple

from assistant.records import Skipped
from assistant.sources import json_stream, timestamps, values
from assistant.sources.files import InputFile
from assistant.sources.format import Reading
from assistant.sources.values import Unusable

_LINE = re.compile(
    r" *(?:<\d{1,3}>(?:1 )?)?(?:"
    r"(?P<month>[^\W\d]{3,9})\.? +(?P<day>\d\d?) (?P<clock>\d\d:\d\d:\d\d)(?:\.\d+)?(?: (?P<year>\d{4}))?"
    r"|(?P<full>\d{4}-\d\d-\d\d[T ]\d\d:\d\d:\d\d\S*|\d{10}\.\d+|\w+\.? \d{4}-\d\d-\d\d \d\d:\d\d:\d\d \S+)"
    r")\s+(?P<host>\S+)\s+(?P<program>[^\s:\[]+)(?:\[(?P<pid>\d+)\])?:? (?P<message>.*)"
)
_NORMALISED = 300  # characters of a line, which hold all that is read; normalising takes quadratic time
_REBOOT = re.compile(r"-- (Boot|Reboot) ")


class Entry(NamedTuple):
    time: int
    offset: int | None
    host: str
    program: str
    pid: str
    message: str
    after_reboot: bool


def entries(reading: Reading) -> Iterator[Entry | Skipped]:
    years, boot, after_reboot = _Years(reading), None, False
    for number, line in enumerate(_lines(reading.file), 1):
        try:
            if line.startswith("{") and isinstance(fields := json_stream.object_in(line), dict):
                after_reboot, boot = boot not in (None, fields.get("_BOOT_ID")), fields.get("_BOOT_ID")
                moment = timestamps.parse(fields.get("__REALTIME_TIMESTAMP"))
                words = [fields.get(key, "") for key in ("_HOSTNAME", "SYSLOG_IDENTIFIER", "_PID", "MESSAGE")]
            elif match := _LINE.match(line):
                moment = timestamps.parse(match["full"]) if match["full"] else years.complete(match)
                words = [word or "" for word in match.group("host", "program", "pid", "message")]
            elif not line or line.startswith(("--", " ", "\t")):  # journalctl's own remarks, and continued messages
                after_reboot = after_reboot or bool(_REBOOT.match(line))
                continue
            else:
                raise Unusable("a line that does not start with a date, a host and a program")
            host, program, pid, message = map(str, words)
            after_reboot = after_reboot or (program == "kernel" and "Linux version" in message)
            yield Entry(*reading.times.stamp(moment), values.name(host) or "", program, pid, message, after_reboot)
            after_reboot = False
        except Unusable as problem:
            yield problem.skipped(f"line {number}")


def _lines(file: InputFile) -> Iterator[str]:
    """A log holds whatever bytes its programs wrote, and NULs after a crash."""
    for line in file.lines(errors="replace"):
        start = unicodedata.normalize("NFKC", line[:_NORMALISED])
        yield values.visible(start + line[_NORMALISED:]).rstrip()


class _Years:
    """The usual layout has no year. A line lies in whichever year puts its month nearest the line before."""

    def __init__(self, reading: Reading) -> None:
        self._reading = reading
        self._year: int | None = reading.options.year
        self._month: int | None = None

    def complete(self, line: re.Match[str]) -> datetime:
        month = timestamps.month_named(line["month"])
        if month is None:
            raise Unusable("a month in an unknown language; use journalctl -o short-iso", line["month"])
        if line["year"]:
            self._year = int(line["year"])
        else:
            self._year = (self._first_year() if self._year is None else self._year) + _turn(self._month, month)
        self._month = month
        return timestamps.parse(f"{self._year}-{month:02}-{int(line['day']):02}T{line['clock']}")

    def _first_year(self) -> int:
        """The latest that does not put the log's end after the file was saved."""
        turns, month, day = 0, None, 1
        for text in _lines(self._reading.file.unwatched()):
            if (line := _LINE.match(text)) and (named := timestamps.month_named(line["month"] or "")):
                turns, month, day = turns + _turn(month, named), named, int(line["day"])
        saved = datetime.fromtimestamp(self._reading.file.modified, UTC) + timedelta(days=1)  # in any zone
        year = saved.year - ((month or 1, day) > (saved.month, saved.day)) - turns
        self._reading.note(f"The log has no years. From the file's date, it begins in {year}. --year sets another.")
        return year


def _turn(before: int | None, month: int) -> int:
    """Lines from several machines can be a little out of order, even at New Year."""
    if before is None:
        return 0
    return -1 if (before, month) == (1, 12) else int(month < before - 1)
