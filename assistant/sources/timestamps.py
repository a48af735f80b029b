"""A time as a file spells it. The result is naive when the spelling has no zone."""

import re
import unicodedata
from collections.abc import Callable
from datetime import UTC, date, datetime, timedelta, timezone, tzinfo
from functools import lru_cache
from typing import Any

from assistant.errors import AssistantError
from assistant.sources.values import Unusable, number
from assistant.times import parse_zone

# 1980, when GPS time began, and 2100. The range is narrow so that the size of a number tells its unit.
EARLIEST, LATEST = 315_532_800, 4_102_444_800
UNITS_A_SECOND = (1, 10**3, 10**6, 10**9)
# Tells "+00:00", which may be somebody's local time, from "Z", which is UTC alone.
ZERO_OFFSET = timezone(timedelta(), "+00:00")

NUMERIC_DATE = re.compile(r"(?<![\d:./-])(\d{1,2})([./-]) ?(\d{1,2})\2 ?(\d{4}|\d\d)(?![\d:])")
_BEGINS_WITH_DATE = re.compile(r"\d\d?[/-]")
_YEAR_FIRST = re.compile(r"(\d{4}) ?[./年-] ?(\d{1,2}) ?[./月-] ?(\d{1,2})[.日]?")
_CLOCK = re.compile(
    r"(?<![\d./:+])(?:(?P<hour>\d{1,2})[:h](?P<minute>\d\d)(?::(?P<second>\d\d)(?:[.,]\d+)?)?"
    r"|(?P<bare>\d{1,2})(?:\.(?P<dotted>\d\d))?(?= ?[ap]\.? ?m\b)"
    r"|(?<!-)(?P<dot_hour>\d{1,2})\.(?P<dot_minute>\d\d)(?:\.(?P<dot_second>\d\d))?$)"
    r"(?: ?(?P<half>[ap])\.? ?m\b\.?)?(?: ?(?:uhr|hrs?|h)\b)?"
    r" ?(?P<zone>(?:utc|gmt)? ?[+-]\d\d?(?::?\d\d)?(?![\d/.-])|[a-z]{1,4}t\b|utc\b|z\b)?"
)
_SHOWS_CLOCK = re.compile(r"\d[:hT]\d\d|\d ?[AaPp]\.? ?[Mm]|\d\d,? \d\d?\.\d\d|^[\d,. '\u00a0\u202f]{13,}$")
# Before or after the time, as spreadsheets write them in the languages that use a 12-hour clock.
_HALVES = dict.fromkeys(("am", "上午", "午前", "오전", "π.μ.", "πμ", "ص", "sa", "pg", "öö"), "am")
_HALVES |= dict.fromkeys(("pm", "下午", "午後", "오후", "μ.μ.", "μμ", "م", "ch", "ptg", "ös"), "pm")
_HALF, _DIGITS = "|".join(map(re.escape, _HALVES)), r"\d\d?:\d\d(?::\d\d)?"
_HALF_AFTER = re.compile(rf"(?P<clock>{_DIGITS}) ?(?P<half>{_HALF})(?!\w)")
# Not the German "am 9:00", nor "Sa" for Saturday.
_HALF_BEFORE = re.compile(rf"(?<![a-z])(?!am|sa)(?P<half>{_HALF}) ?(?P<clock>{_DIGITS})")
_ZONE_NAME = re.compile(r"\[?\b([a-z]{3,}/[a-z][a-z_/-]+)\]?$")
_ZONE_HOURS = {"est": -5, "edt": -4, "cdt": -5, "mst": -7, "mdt": -6, "pst": -8, "pdt": -7, "cet": 1, "cest": 2}
_ZONE_HOURS |= {"eet": 2, "eest": 3, "west": 1, "jst": 9, "aest": 10, "aedt": 11, "nzst": 12, "nzdt": 13}
# How months begin in English, German, French, Spanish, Italian, Portuguese, Dutch and the Nordic languages.
_MONTHS = (
    *("jan|ene|gen", "feb|fev", "mar|mrz|mrt|maa", "apr|avr|abr", "may|mai|mag|mei|maj", "jun|juin|giu"),
    *("jul|juil|lug", "aug|aou|ago", "sep|set", "oct|okt|ott|out", "nov", "dec|dez|dic|des"),
)
_UNIX_EPOCH_DAY = date(1970, 1, 1).toordinal()
_SPREADSHEET_EPOCH = date(1899, 12, 30)
_FIRST_SPREADSHEET_DAY, _LAST_SPREADSHEET_DAY = 29_221, 73_051  # the same years, counted as spreadsheets do

DayFirst = Callable[[str], bool]  # given a date such as 01/02/2024, says whether its file puts the day first


def parse(value: Any, day_first: DayFirst | None = None) -> datetime:
    try:
        moment = _from_text(value.strip(), day_first) if isinstance(value, str) else _from_number(number(value))
    except (ValueError, OverflowError, OSError):
        if value is None or value == "":
            raise Unusable("no time") from None
        raise Unusable("a time that cannot be read", value) from None
    if not 1980 <= moment.year < 2100:
        raise Unusable("a time before 1980 or after 2099", value)
    return moment


def _from_text(text: str, day_first: DayFirst | None) -> datetime:
    size = len(text)
    if size > 4 and text[4] == "-" and (size < 14 or text[13] != "."):  # fromisoformat takes 9.30 for a fraction
        try:
            moment = datetime.fromisoformat(text)
        except ValueError:
            pass
        else:
            return moment.replace(tzinfo=ZERO_OFFSET) if moment.tzinfo is UTC and text[-1] != "Z" else moment
    if size in (10, 13) and text.isdecimal():  # Unix time; a date without marks has 8, 12 or 14 digits
        return _from_number(int(text))
    if size > 80:
        raise ValueError(text)
    if re.fullmatch(r"(19|20)\d{6}(T?\d{4}(\d\d)?(Z|[+-]\d{4})?)?", text) and len(text.replace("T", "  ")) != 13:
        return datetime.fromisoformat(f"{text[:8]}T{text[8:].lstrip('T') or '00'}")
    if re.fullmatch(r"\d[.,]\d{0,8}[eE]\+?\d+", text):
        raise Unusable("a time that a spreadsheet has rounded; format the column as a whole number", text)
    if re.fullmatch(r"\d{1,3}([,. '\u00a0\u202f])\d{3}(\1\d{3})+", text):
        text = re.sub(r"\D", "", text)
    if (count := number(text)) is not None:
        return _from_number(count)
    return _from_words(text, day_first)


def _from_number(count: float | None) -> datetime:
    if count is None:
        raise ValueError(count)
    if _FIRST_SPREADSHEET_DAY <= count < _LAST_SPREADSHEET_DAY:
        return datetime.combine(_SPREADSHEET_EPOCH, datetime.min.time()) + timedelta(seconds=round(count * 86_400))
    for unit in UNITS_A_SECOND:
        if count < LATEST * unit:
            return datetime.fromtimestamp(count // unit, UTC)
    raise ValueError(count)


def _from_words(text: str, day_first: DayFirst | None) -> datetime:
    words = re.sub(r"(?<=\d)[t_](?=\d)", " ", " ".join(text.casefold().replace("−", "-").split()))
    words = re.sub(r"^(\d{4}):(\d\d):", r"\1-\2-", words)  # as cameras write a date
    named_zone = _ZONE_NAME.search(words)
    words = re.sub(r"\(.*\)|\[.*\]", "", _ZONE_NAME.sub("", words)).strip("' ")
    words = _in_english(words)
    clock = None if NUMERIC_DATE.fullmatch(words) else _CLOCK.search(words)
    day = _date(f"{words[: clock.start()]} {words[clock.end() :]}" if clock else words, day_first)
    if not clock:
        return datetime.combine(day, datetime.min.time())
    hour = int(clock["hour"] or clock["bare"] or clock["dot_hour"])
    minute = int(clock["minute"] or clock["dotted"] or clock["dot_minute"] or 0)
    second = int(clock["second"] or clock["dot_second"] or 0)
    if clock["half"] and hour <= 12:
        hour = hour % 12 + (12 if clock["half"] == "p" else 0)
    if minute > 59 or second > 60 or (hour, minute, second) > (24, 0, 0):
        raise ValueError(text)
    zone = _zone(clock["zone"]) or (zone_named(named_zone[1]) if named_zone else None)
    midnight = datetime.combine(day, datetime.min.time(), zone)
    return midnight + timedelta(hours=hour, minutes=minute, seconds=second)


def _in_english(words: str) -> str:
    for layout in (_HALF_AFTER, _HALF_BEFORE):
        words = layout.sub(lambda found: f"{found['clock']} {_HALVES[found['half']]}", words)
    return words


@lru_cache(maxsize=256)
def zone_named(name: str) -> tzinfo:
    try:
        return parse_zone(name)
    except AssistantError:
        if zone := _abbreviated_zone(name.casefold()):
            return zone
        raise Unusable("an unknown time zone", name) from None


def _zone(text: str | None) -> tzinfo | None:
    if text is None:
        return None
    if text in ("z", "utc", "gmt", "ut"):
        return UTC
    if offset := re.search(r"([+-])(\d\d??):?(\d\d)?$", text):
        size = timedelta(hours=int(offset[2]), minutes=int(offset[3] or 0))
        return timezone(-size if offset[1] == "-" else size) if size else ZERO_OFFSET
    return _abbreviated_zone(text)


def _abbreviated_zone(text: str) -> tzinfo | None:
    """None for CST, IST and BST too, which each name several zones."""
    return timezone(timedelta(hours=_ZONE_HOURS[text])) if text in _ZONE_HOURS else None


def _date(text: str, day_first: DayFirst | None) -> date:
    if match := _YEAR_FIRST.search(text):
        year, month, day = match[1], int(match[2]), int(match[3])
    elif match := NUMERIC_DATE.search(text):
        day, month, year = int(match[1]), int(match[3]), match[4]
        if day_first is None and day != month and max(day, month) <= 12:
            raise Unusable("a date that could have the day or the month first", match[0])
        if not (day_first(match[0]) if day_first else month <= 12):
            day, month = month, day
    else:
        return _named_date(text)
    if re.search(r"\d", text.replace(match[0], "", 1)):
        raise ValueError(text)
    return date(_full_year(year), month, day)


def _named_date(text: str) -> date:
    # A weekday comes before the month, and can look like one: "mar 14 mai" is a Tuesday in May.
    months = [month for word in re.findall(r"[^\W\d]+", text) if (month := month_named(word))]
    numbers = re.findall(r"\d+", text)
    if not months or len(numbers) != 2:
        raise ValueError(text)
    day, year = numbers[::-1] if int(numbers[0]) > 31 else numbers
    return date(_full_year(year), months[-1], int(day))


def _full_year(digits: str) -> int:
    year = int(digits)
    return max(year, 1) if len(digits) > 2 else year + (1900 if year >= 80 else 2000)


@lru_cache(maxsize=256)
def month_named(word: str) -> int | None:
    plain = unicodedata.normalize("NFKD", word.casefold()).encode("ascii", "ignore").decode()
    return next((month for month, starts in enumerate(_MONTHS, 1) if re.match(starts, plain)), None)


def has_date(text: str) -> bool:
    """Whether a cell is more than a time of day."""
    return bool(text) and (
        len(text) >= 40 or text[:4].isdecimal() or bool(_BEGINS_WITH_DATE.match(text)) or not _is_clock(text)
    )


@lru_cache(maxsize=4096)
def _is_clock(text: str) -> bool:
    return bool(_CLOCK.fullmatch(_in_english(" ".join(text.casefold().split()))))


def has_clock(text: str) -> bool:
    """Whether a cell is more than a day."""
    if ":" not in text and (count := number(text)) is not None:
        return not count.is_integer() or count >= EARLIEST
    return bool(_SHOWS_CLOCK.search(text))


def stamp(moment: datetime) -> tuple[int, int | None]:
    """Unix time and offset of an aware time. The offset is None when only UTC is known."""
    if (zone := moment.tzinfo) is UTC:
        return int(moment.timestamp()), None
    if zone is None or (ahead := zone.utcoffset(moment)) is None:
        raise Unusable("a time with no zone", moment.isoformat())
    # `timestamp` would ask the zone again, slowly.
    offset, days = ahead.days * 86_400 + ahead.seconds, moment.toordinal() - _UNIX_EPOCH_DAY
    return days * 86_400 + (moment.hour * 3600 + moment.minute * 60 + moment.second - offset), offset
