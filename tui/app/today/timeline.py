"""The timeline: what happened, the forecast and the calendar, side by side."""

from datetime import timedelta

from textual.content import Content

from assistant import Building, Event, room_label
from tui.app.text import BAD, GOOD, MUTED, WARNING, fit, line, place_colour
from tui.app.today.day import Day, Period, is_hit, periods_of
from tui.app.widgets.rows import Rows
from tui.runs import likely_building, likely_room, percent, place_name, shade

ZOOMS = tuple(timedelta(minutes=minutes) for minutes in (30, 15, 60))
GAP = "  "

Place = tuple[Building | None, str | None]  # a building and a room in it


class Timeline(Rows[Period]):
    """A name is written where it begins, and again on the top row and under the cursor."""

    day: Day

    def __init__(self) -> None:
        super().__init__(self._draw_period, heading=self._draw_heading, key=lambda period: period.start)
        self.add_class("main", "box")
        self.row_length = ZOOMS[0]
        self._index: dict[object, int] = {}

    def show_day(self, day: Day, *, at_now: bool = False) -> None:
        """The cursor keeps its time of day, and moves with the clock for as long as it is left on now."""
        before = self.current
        periods = periods_of(day, self.row_length)
        now = next((index for index, period in enumerate(periods) if period.start <= day.now < period.end), None)
        cursor = None
        if before is None or at_now:
            cursor = now if now is not None else len(periods) // 3
        elif self.day.date != day.date or len(periods) != len(self.items):
            cursor = min((before.start - self.day.bounds[0]) // self.row_length, len(periods) - 1)
        elif before.start <= self.day.now < before.end and now != self.cursor:
            cursor = now
        self.day = day
        self._index = {period.start: index for index, period in enumerate(periods)}
        if cursor == self.cursor and len(periods) == len(self.items) and not at_now:
            self.items, cursor = periods, None  # Another day at the same rows: nothing should scroll.
        self.show(periods, cursor=cursor)

    def zoom(self) -> None:
        self.row_length = ZOOMS[(ZOOMS.index(self.row_length) + 1) % len(ZOOMS)]
        if period := self.current:
            self.show_day(self.day, at_now=period.start <= self.day.now < period.end)

    def _widths(self, width: int) -> tuple[int, int, int, int]:
        clock = self.day.face.width + 1
        rest = width - clock - 3 * len(GAP)
        # A column that the day leaves empty gives its room to the calendar.
        happened = rest * 26 // 100 if self.day.stays else 0
        forecast = rest * 43 // 100 if any(period.slot for period in self.items) or not self.day.outlook else 0
        return clock, happened, forecast, rest - happened - forecast

    def _draw_heading(self, width: int) -> Content:
        titles = ("", "Happened", "Forecast", "Calendar")
        return line(GAP).join(
            fit(title * bool(cells), cells) for title, cells in zip(titles, self._widths(width), strict=True)
        )

    def _draw_period(self, period: Period, width: int) -> Content:
        index = self._index[period.start]
        before = None if index == self.top else self.items[index - 1]
        above = None if index == self.cursor else before
        clock, happened, forecast, calendar = self._widths(width)
        return line(GAP).join(
            [
                self._clock(period, clock),
                fit(_happened(period, above, happened), happened),
                fit(_forecast(period, above, forecast), forecast),
                fit(self._calendar(period, before, calendar), calendar),
            ]
        )

    def _clock(self, period: Period, width: int) -> Content:
        text = self.day.time(period.start).rjust(width - 1)
        if period.start <= self.day.now < period.end:
            return line((f"{text}●", "bold $text-accent"))
        return line((f"{text} ", MUTED if self.day.local(period.start).minute else ""))

    def _calendar(self, period: Period, above: Period | None, width: int) -> Content:
        if not period.events:
            return Content()
        event, *others = period.events
        clash = is_clash(self.day, event)
        style = WARNING if clash else MUTED if event.public else "$text-secondary"
        edge = ("!" if clash else "┆" if event.public or event.tentative else "┃", style)
        if above and above.events[:1] == (event,):
            second_row = above.start <= event.start
            return line(edge, " ", (_squeezed(event_place(event), width - 2) if second_row else "", MUTED))
        more = f" +{len(others)}" if others else ""
        when = "" if event.start == period.start else f"{self.day.time(event.start)} "
        marks = line((" clash" * (clash and width >= 24), WARNING), (more, MUTED))
        title = line((f"{when}{event.title}", MUTED if event.public else "bold"))
        place = f" · {event_place(event)}" if event.end <= period.end and event_place(event) else ""
        named = line(edge, " ", title.truncate(width - 2 - marks.cell_length, ellipsis=True), marks)
        return line(named, (place, MUTED)) if width - named.cell_length >= len(" · online") else named


def is_clash(day: Day, event: Event) -> bool:
    return day.outlook is not None and any(clash.event.key == event.key for clash in day.outlook.clashes)


def event_place(event: Event) -> str:
    if event.known_building:
        return place_name(event.known_building, event.room)
    return "online" if event.venue == "online" else event.place


def _happened(period: Period, above: Period | None, width: int) -> Content:
    if not period.stays:
        return Content()
    stay, before = period.stays[0], above.stays[0] if above and above.stays else None
    name = _what_is_new((stay.building, stay.room), (before.building, before.room) if before else None)
    return line(("▌", place_colour(stay.building)), _squeezed(name, width - 1))


def _forecast(period: Period, above: Period | None, width: int) -> Content:
    slot, before = period.slot, above and above.slot
    if slot is None:
        return Content()
    building = likely_building(slot)
    hit = is_hit(period) if building else None
    new = _what_is_new(
        (building, likely_room(slot)), (likely_building(before), likely_room(before)) if before else None
    )
    name, style = (new, "" if building else MUTED) if new or hit is not False else (place_name(building), MUTED)
    mark = {True: ("✓", GOOD), False: ("✗", BAD), None: (" ", "")}[hit]
    strip = (shade(slot.p) * (2 if width < 34 else 4), place_colour(building))
    start = line(mark, " ", strip, (f" {percent(slot.p) if building else '':>3} ", MUTED))
    return line(start, (_squeezed(name, width - start.cell_length), style))


def _squeezed(place: str, width: int) -> str:
    """Where it has to be cut, the word goes before the room's number does."""
    return place if len(place) <= width else place.replace(", room ", ", ")


def _what_is_new(place: Place, above: Place | None) -> str:
    if place == above:
        return ""
    building, room = place
    return f"· {room_label(room)}" if room and above and above[0] == building else place_name(building, room)
