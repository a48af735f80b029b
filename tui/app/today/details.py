"""Everything about one row of the timeline: the alternatives, and the reasons for them."""

from collections.abc import Iterator
from contextlib import suppress

from textual.content import Content

from assistant import Explanation, NoHistoryError, Person, Slot, room_label
from tui.app.pane import Reader
from tui.app.text import MUTED, WARNING, Part, fit, line, lines, place_colour, short_links
from tui.app.today.day import Day, Period
from tui.app.today.timeline import event_place
from tui.clock import day_name
from tui.runs import bar, percent, place_name

BAR_CELLS = 10
HEADING = "bold $text-primary"
WORTH_LISTING = 0.02


class Details(Reader[tuple[Period, Explanation | None]]):
    """The chances show at once. The reasons take a question of their own, and follow."""

    def __init__(self, subject: tuple[Day, Period] | None = None) -> None:
        super().__init__()
        self._subject = subject
        self._explanation: Explanation | None = None

    def on_mount(self) -> None:
        if self._subject:
            self.reload()

    def describe(self, day: Day, period: Period) -> None:
        if self._subject and self._subject[1].start != period.start:
            self._explanation = None
        self._subject = (day, period)
        self.refresh(layout=True)
        self.reload()

    def read(self, person: Person) -> tuple[Period, Explanation | None]:
        assert self._subject
        period = self._subject[1]
        if period.slot and period.asked:
            with suppress(NoHistoryError):
                return period, person.forecaster.explain(max(period.slot.start, period.asked), at=period.asked)
        return period, None

    def show(self, view: tuple[Period, Explanation | None]) -> None:
        if self._subject and view[0].start == self._subject[1].start:
            self._explanation = view[1]
            self.refresh(layout=True)

    def show_failure(self, error: Exception) -> None:
        self._explanation = None  # The pane reads the same store, and says what is wrong with it.

    def render(self) -> Content:
        if self._subject is None or self._subject[0].outlook is None:
            return Content()
        day, period = self._subject
        sections = (_events(day, period), _stays(day, period), _chances(day, period), _reasons(day, self._explanation))
        blocks = [lines(rows) for rows in map(list, sections) if rows]
        return Content("\n\n").join(blocks) if blocks else line(("Nothing is known about this time.", MUTED))


def title_of(day: Day, period: Period) -> str:
    return f"{day_name(day.date, year=False)} {day.time(period.start)}–{day.time(period.end)}"


def glance(slot: Slot | None) -> Content:
    """The runners-up on one line, for a screen with no room for more."""
    if slot is None:
        return Content()
    ranked = [(building, p) for building, p in ((slot.building, slot.p), *slot.alternatives[:2]) if p >= WORTH_LISTING]
    return line(" · ".join(f"{building.name} {percent(p)}" for building, p in ranked))


def _events(day: Day, period: Period) -> Iterator[Part]:
    events = [*period.events, *(event for event in day.events if event.all_day)]
    if events:
        yield "Calendar", HEADING
    for event in events:
        when = "All day" if event.all_day else f"{day.time(event.start)}–{day.time(event.end)}"
        kind = " (not yours)" if event.public else " (tentative)" if event.tentative else ""
        yield line(f"{when} ", (event.title, "bold"), (kind, MUTED))
        for detail in filter(None, (event_place(event), short_links(event.link or ""))):
            yield f"  {detail}", MUTED
        for clash in day.outlook.clashes if day.outlook else ():
            if clash.event.key == event.key:
                yield f"! Clash. {clash.text}", WARNING


def _stays(day: Day, period: Period) -> Iterator[Part]:
    if period.stays:
        yield "Happened", HEADING
    for stay in sorted(period.stays, key=lambda stay: stay.start):
        when = day.time(stay.start) + (f"–{day.time(stay.end)}" if stay.end else "")
        yield line(f"{when} ", (place_name(stay.building, stay.room), place_colour(stay.building)))


def _chances(day: Day, period: Period) -> Iterator[Part]:
    slot = period.slot
    if slot is None or period.asked is None:
        return
    made = "at midnight" if period.asked <= day.bounds[0] < day.now else "now"
    yield line((f"Forecast for {day.time(slot.start)}", HEADING), (f", made {made}", MUTED))
    yield _chance(slot.building.name, slot.p, place_colour(slot.building))
    if slot.room and slot.p_room:
        yield _chance(f"└ {room_label(slot.room)}", slot.p_room, place_colour(slot.building))
    for building, p in slot.alternatives[:5]:
        if p >= WORTH_LISTING:
            yield _chance(building.name, p, place_colour(building))
    if slot.p_new >= WORTH_LISTING:
        yield _chance("somewhere new", slot.p_new, MUTED)
    if slot.p_present < 0.5:
        yield "Your history is usually silent at this time, so you may be out of its reach.", MUTED


def _chance(name: str, p: float, style: str) -> Content:
    return line(fit(percent(p), 3, right=True), " ", (bar(p, BAR_CELLS), style), " ", name)


def _reasons(day: Day, explanation: Explanation | None) -> Iterator[Part]:
    if explanation is None:
        return
    reasons = [reason for reason in explanation.reasons[:3] if reason.evidence]
    if reasons:
        yield "Why", HEADING
    for reason in reasons:
        yield line((reason.building.name, f"bold {place_colour(reason.building)}"))
        yield from (f"· {sentence}" for sentence in reason.evidence)
    if explanation.attended:
        yield "Past visits that the model leaned on", MUTED
    for stay, _ in explanation.attended[:3]:
        yield f"· {day.moment(stay.start)} {stay.building.name}"
