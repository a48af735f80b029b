"""Reading one VEVENT, with the repairs that real exports need."""

import re
from contextlib import suppress
from datetime import UTC, date, datetime, time, timedelta, tzinfo
from functools import cached_property

from icalendar import vDDDTypes
from icalendar.parser import Contentline, Parameters

from assistant.calendars.event import Details, ShownAs
from assistant.calendars.ics import SeriesText, digest_of, zone_key
from assistant.calendars.limits import MAX_DATES, MAX_LINES, MAX_LOCATION, MAX_TEXT
from assistant.calendars.location import without_tags
from assistant.calendars.names import key_of
from assistant.calendars.points import on_earth, point_in
from assistant.calendars.rules import on_another_day
from assistant.calendars.venue import parse_location, unwrapped
from assistant.calendars.zones import zone_of

LONGEST_TRAVEL = timedelta(hours=6)

_PROPERTY = re.compile(r"^([\w-]+)[:;].*", re.MULTILINE)
_ALARM = re.compile(r"^BEGIN:VALARM\s*$", re.IGNORECASE | re.MULTILINE)
_ALARM_END = re.compile(r"^END:VALARM\s*$", re.IGNORECASE | re.MULTILINE)
_CALLED_OFF = r"cancell?ed|declined|abgesagt|annulée?|cancelad[ao]|annullato|geannuleerd"
_CANCELLED_TITLE = re.compile(
    rf"^\W*(?:{_CALLED_OFF})(?: event)?\s*(?:[:\])*!]|[-–] )|[(\[](?:{_CALLED_OFF})[)\]]$", re.I
)
_POINT = re.compile(
    r"(?:^GEO[^:]*|geo):\s*([+-]?\d{1,3}(?:\.\d+)?)\s*\\?[;,]\s*([+-]?\d{1,3}(?:\.\d+)?)", re.IGNORECASE
)
_UNITS = ("weeks", "days", "hours", "minutes", "seconds")
_DURATION = re.compile(
    "([+-]?)P(?:0+Y0+M)?" + "".join(rf"(?:(?P<{unit}>\d{{1,9}}(?:\.\d+)?){unit[0].upper()})?" for unit in _UNITS)
)
_DATE_LISTS = ("EXDATE", "RDATE")
_MIDNIGHT = re.compile("T00:?00:?00Z?$")
_LONGEST_LINE = 20_000  # characters that are looked at
_LONGEST_TZID = 200
_CALL_PROPERTIES = ("X-GOOGLE-CONFERENCE", "X-MICROSOFT-SKYPETEAMSMEETINGURL", "URL", "DESCRIPTION")


class Properties:
    """Content lines by name. Each is parsed only when asked for, so a broken one that is not needed is harmless."""

    def __init__(self, text: str) -> None:
        self.lines: dict[str, list[str]] = {}
        for line in _PROPERTY.finditer(text):
            self.lines.setdefault(line[1].upper(), []).append(line[0])

    def each(self, name: str) -> list[tuple[Parameters, str]]:
        return [_parsed(line if name in _DATE_LISTS else line[:_LONGEST_LINE]) for line in self.lines.get(name, ())]

    def text(self, name: str) -> str:
        return _parsed(self.lines[name][0][:_LONGEST_LINE])[1] if name in self.lines else ""


def _parsed(line: str) -> tuple[Parameters, str]:
    try:
        _, parameters, value = Contentline(line).parts()
    except ValueError:
        parameters, value = Parameters(), line.partition(":")[2]
    return parameters, value.strip()


class Component(Properties):
    """A time is a date for an all-day event, and a naive datetime for a floating one. Bad times raise ValueError."""

    def __init__(self, text: str, series: SeriesText, local: tzinfo, notes: set[str]) -> None:
        self._too_long = text.count("\n") > MAX_LINES
        own, *alarms = _ALARM.split(text[:_LONGEST_LINE] if self._too_long else text)
        parts = [_ALARM_END.split(alarm, maxsplit=1) for alarm in alarms]
        super().__init__(own + "".join(part[1] for part in parts if part[1:]))
        self._alarms = [Properties(part[0]) for part in parts]
        self._series, self._local, self._notes = series, local, notes
        self.title = " ".join(self.text("SUMMARY")[:MAX_TEXT].split()) or "(no title)"
        self.sequence = int(number) if (number := self.text("SEQUENCE")[:18]).isdecimal() else 0

    @cached_property
    def cancelled(self) -> bool:
        called_off = self.text("STATUS").upper() in ("CANCELLED", "CANCELED") or _CANCELLED_TITLE.search(self.title)
        return bool(called_off) or self._series.method == "CANCEL"

    @cached_property
    def span(self) -> tuple[date, date]:
        if self._too_long:
            raise ValueError(f"it has more than {MAX_LINES:,} lines")
        # An override may leave out a start that has not changed.
        starts = self.times("DTSTART") or self.times("RECURRENCE-ID")
        if not starts:
            raise ValueError("it has no start")
        start, end = starts[0], next(iter(self.times("DTEND")), None)
        if end is None:
            end = start + (_duration(length) if (length := self.text("DURATION")) else timedelta())
        if not isinstance(start, datetime) or self.text("X-MICROSOFT-CDO-ALLDAYEVENT").upper() == "TRUE":
            first, last = day_of(start), day_of(end)
            return first, max(last, first + timedelta(days=1))
        if not isinstance(end, datetime):
            end = datetime.combine(end, time()) if end > start.date() else start
        zone = start.tzinfo or end.tzinfo or self._default_zone
        start, end = start.replace(tzinfo=zone), end.replace(tzinfo=end.tzinfo or zone)
        if end < start:
            self._notes.add(f"{self.title!r} ends before it starts, so the two times were swapped.")
            start, end = end, start
        if start.tzinfo is not UTC:
            return _whole_days(start, end, zone) or (start, end)
        for meant in (self._default_zone, self._local, UTC):
            if meant and (days := _whole_days(start, end, meant)) and self._rules_from(days[0]) is not None:
                return days
        # Google writes UTC and means the calendar's zone, which matters to a recurrence across daylight saving.
        there = start.astimezone(self._default_zone or UTC)
        return start if self._rules_from(there) is None else there, end

    def rules(self) -> list[str]:
        return self._rules_from(self.span[0]) or self._written_rules()

    def _rules_from(self, start: date) -> list[str] | None:
        """A start in UTC may fall on another day where it is meant. None if its rules cannot follow it there."""
        rules = self._written_rules()
        written = self.times("DTSTART")[0] if rules else None
        if not isinstance(written, datetime) or written.tzinfo is not UTC:
            return rules
        moved = [on_another_day(rule, written.date(), day_of(start)) for rule in rules]
        return None if None in moved else list(filter(None, moved))

    def _written_rules(self) -> list[str]:
        """Some programs write a rule twice, or leave it on an override."""
        return [] if "RECURRENCE-ID" in self.lines else sorted({text for _, text in self.each("RRULE") if text})[:4]

    def times(self, name: str) -> list[date]:
        return [start for start, _ in self.periods(name)]

    def periods(self, name: str) -> list[tuple[date, date | timedelta | None]]:
        if sum(line.count(",") + 1 for line in self.lines.get(name, ())) > MAX_DATES:
            raise ValueError(f"its {name} lists more than {MAX_DATES:,} dates")
        found: list[tuple[date, date | timedelta | None]] = []
        for parameters, values in self.each(name):
            tzid = parameters.get("TZID")
            tzid = ", ".join(part.strip() for part in tzid) if isinstance(tzid, list) else tzid
            if tzid and (late := re.fullmatch(r"(\d\d\).*):(\d{8}T.*)", values)):
                tzid, values = f"{tzid}:{late[1]}", late[2]  # the colon of an unquoted "(UTC-05:00) ..."
            tzid = tzid and tzid[:_LONGEST_TZID]
            for value in filter(None, values.replace(" ", "").upper().split(",")):
                start, _, end = value.partition("/")
                until = _duration(end) if "P" in end else self._time(name, end, tzid) if end else None
                if str(parameters.get("VALUE")).upper() == "DATE":
                    start = _MIDNIGHT.sub("", start)
                found.append((self._time(name, start, tzid), until))
        return found

    def details(self, series: str, start: date) -> Details:
        """Of an occurrence that starts in the way `start` does."""
        apple = "".join(self.lines.get("X-APPLE-STRUCTURED-LOCATION", ()))
        titled = re.search(r'X-TITLE=(?:"([^"]*)"|([^;:]*))', apple)
        location = self.text("LOCATION") or (titled and (titled[1] or titled[2])) or ""
        place, online, link = parse_location(location[:MAX_LOCATION], self._invitation(), self._conferences())
        place = place[:MAX_TEXT]
        if "\ufffd" in self.title + location:
            self._notes.add("Some text is damaged, and shows with \ufffd in place of the characters that were lost.")
        guests = [(guest, address.lower().removeprefix("mailto:")) for guest, address in self._guests()]
        lat, lon = (
            _point([apple, *self.lines.get("GEO", ())]) or point_in(unwrapped(location[:MAX_LOCATION])) or (None, None)
        )
        return Details(
            title=self.title,
            identity=digest_of(self.title.casefold()),
            series=series,
            clue=key_of(place) or series,
            all_day=not isinstance(start, datetime),
            floating=getattr(start, "tzinfo", None) is None,
            location=location[:MAX_TEXT],
            place=place,
            online=online,
            link=link,
            lat=lat,
            lon=lon,
            tentative="TENTATIVE" in (self.text("STATUS").upper(), self.text("X-MICROSOFT-CDO-BUSYSTATUS").upper()),
            declined_by=[address for answer, address in guests if answer == "declined"],
            unsure_for=[address for answer, address in guests if answer == "unsure"],
            alarms_s=self._alarm_offsets(),
            travel_s=self._travel_s(),
            shown_as=self._shown_as(),
            booked=self._books_room(place),
        )

    @cached_property
    def _default_zone(self) -> tzinfo | None:
        return self._zone(self._series.default_zone)

    def _zone(self, tzid: str | None) -> tzinfo | None:
        return zone_of(tzid.strip(), self._series.zones.get(zone_key(tzid))) if tzid else None

    def _time(self, name: str, value: str, tzid: str | None) -> date:
        try:
            moment = vDDDTypes.from_ical(value.replace("-", "").replace(":", "").removesuffix("Z"))
        except ValueError:
            moment = None
        if not isinstance(moment, date):
            raise ValueError(f"its {name} {value[:40]!r} is not a date or a time")
        if not isinstance(moment, datetime):
            return moment
        zone = self._zone(tzid)
        if zone is None and value.endswith("Z"):
            zone = UTC
        elif zone is None and tzid:
            self._notes.add(f"The zone {tzid[:80]!r} is not known, so its times are taken as local.")
        return moment.replace(tzinfo=zone)

    def _conferences(self) -> list[str]:
        """RFC 7986's ways to join, video first. A chat room or a moderator's entrance is not the call."""
        ways = [(str(given.get("FEATURE", "AUDIO")).upper(), uri) for given, uri in self.each("CONFERENCE") if uri]
        calls = [way for way in ways if re.search("AUDIO|VIDEO|PHONE|SCREEN", way[0]) and "MODERATOR" not in way[0]]
        return [uri for _, uri in sorted(calls, key=lambda way: "VIDEO" not in way[0])]

    def _invitation(self) -> str:
        texts = (line for name in _CALL_PROPERTIES for line in self.lines.get(name, ()) if "/" in line)
        return " ".join(text[:_LONGEST_LINE].replace("\\n", " ") for text in texts)

    def _books_room(self, place: str) -> bool:
        """Whether the location is the name of a room that is invited, as Outlook and Google book one."""
        rooms = (
            guest for guest, _ in self.each("ATTENDEE") if str(guest.get("CUTYPE")).upper() in ("ROOM", "RESOURCE")
        )
        names = (key_of(without_tags(str(room.get("CN", ""))[:MAX_TEXT])) for room in rooms)
        first = key_of(without_tags(re.split(r"[;,](?![^()]*\))", place)[0]))
        return bool(first) and any(name in (first, key_of(without_tags(place))) for name in names)

    def _guests(self) -> list[tuple[str, str]]:
        answers = []
        for guest, address in self.each("ATTENDEE"):
            answer, role = str(guest.get("PARTSTAT", "")).upper(), str(guest.get("ROLE", "")).upper()
            address = str(guest.get("EMAIL") or address)
            if answer in ("DECLINED", "DELEGATED"):
                answers.append(("declined", address))
            elif answer == "TENTATIVE" or (role == "OPT-PARTICIPANT" and answer != "ACCEPTED"):
                answers.append(("unsure", address))
        return answers

    def _alarm_offsets(self) -> list[int]:
        start, end = (timestamp(moment) for moment in self.span)
        offsets = set()
        for alarm in self._alarms:
            if alarm.text("ACTION").upper() in ("NONE", "EMAIL"):
                continue
            for parameters, trigger in alarm.each("TRIGGER"):
                with suppress(ValueError, OverflowError):
                    if "P" in trigger.upper():
                        from_end = str(parameters.get("RELATED", "")).upper() == "END"
                        offsets.add(int(_duration(trigger).total_seconds()) + from_end * (end - start))
                    elif "RRULE" not in self.lines and getattr(self.span[0], "tzinfo", None):
                        offsets.add(timestamp(self._time("TRIGGER", trigger, None)) - start)
        return sorted(offset for offset in offsets if abs(offset) <= 366 * 86_400)

    def _shown_as(self) -> ShownAs:
        status = self.text("X-MICROSOFT-CDO-BUSYSTATUS").upper()
        if status == "OOF":  # an invitation that is marked so is an outing, or a colleague's leave
            return "busy" if "ATTENDEE" in self.lines else "away"
        return "free" if status == "FREE" or self.text("TRANSP").upper() == "TRANSPARENT" else "busy"

    def _travel_s(self) -> int | None:
        if text := self.text("X-APPLE-TRAVEL-DURATION"):
            with suppress(ValueError, OverflowError):
                if timedelta() < (travel := _duration(text)) <= LONGEST_TRAVEL:
                    return int(travel.total_seconds())
        return None


def day_of(moment: date) -> date:
    return moment.date() if isinstance(moment, datetime) else moment


def _whole_days(start: datetime, end: datetime, zone: tzinfo | None) -> tuple[date, date] | None:
    """Many programs write a whole day as midnight to midnight, or to 23:59."""
    if zone:
        start, end = start.astimezone(zone), end.astimezone(zone)
    if start.time() != time() or end == start or time() < end.time() < time(23, 59):
        return None
    return start.date(), (end + timedelta(minutes=1)).date()


def _duration(text: str) -> timedelta:
    """Exporters misplace the T, or leave it out. A duration has no months, so M is always minutes."""
    found = _DURATION.fullmatch(text.upper().replace(" ", "").replace("T", ""))
    if not (found and (amounts := {unit: float(amount) for unit, amount in found.groupdict().items() if amount})):
        raise ValueError(f"its duration {text[:40]!r} cannot be read")
    return -timedelta(**amounts) if found[1] == "-" else timedelta(**amounts)


def timestamp(moment: date) -> int:
    """Unix time, taking a date or a floating time as if it were in UTC."""
    exact = moment if isinstance(moment, datetime) else datetime.combine(moment, time())
    return int(exact.replace(tzinfo=exact.tzinfo or UTC).timestamp())


def _point(texts: list[str]) -> tuple[float, float] | None:
    points = (on_earth(float(found[1]), float(found[2])) for text in texts if (found := _POINT.search(text)))
    return next(filter(None, points), None)
