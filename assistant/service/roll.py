"""Everyone in a data folder, with their files closed, and when each has to be woken."""

from collections.abc import Callable
from contextlib import closing
from dataclasses import dataclass
from datetime import timedelta
from pathlib import Path
from time import time_ns

from assistant.alerts.alert import Alert
from assistant.alerts.situation import LONGEST_SLEEP
from assistant.calendars.subscriptions import Feed
from assistant.errors import describe
from assistant.person.population import Population
from assistant.service.delivery.senders import Senders
from assistant.service.duties import DUTIES
from assistant.service.ticker import Ticker
from assistant.store.profile import name_in
from assistant.store.stamps import Stamp, is_settled, stamps_in
from assistant.times import FOREVER, seconds

AFTER_SPEAKING_S, AFTER_FAILING_S, WHILE_DAMAGED_S = 60, 15, 600
BUSY_MS = 50  # whoever is being written to by another program must not hold up the rest
JUST_BEGUN, URGENT = timedelta(minutes=5), timedelta(hours=4)

_OF_THE_FOLDER = ("settings", "targets")


@dataclass(slots=True)
class Sleeper:
    """What is kept of a person between looks. Times are Unix seconds."""

    file: Path
    name: str | None = None
    stamp: Stamp | None = None  # of their file, when it was last seen to differ
    changed: bool = True
    cursor: int | None = None
    wake_at: int = 0
    next_start: int = 0  # of a commitment: among those who are due, the soonest goes first
    feeds: tuple[Feed, ...] = ()
    duties: tuple[str, ...] = ()

    @property
    def label(self) -> str:
        return self.name or self.file.name


class Roll:
    """A person is woken when a rule or a retry asked for it, or when their file or the settings have changed.

    It belongs to the tick's thread, but any thread may read `sleepers`. `tell` gets all of one person's problems.
    """

    def __init__(self, population: Population, tell: Callable[[str, dict[str, str]], None]) -> None:
        self._population, self._tell = population, tell
        self.sleepers: dict[str, Sleeper] = {}

    def scan(self, stopping: Callable[[], bool]) -> None:
        """Notices who has come, gone or changed. It opens only the newcomers."""
        began, stamps = time_ns(), stamps_in(self._population.folder)
        for gone in self.sleepers.keys() - stamps.keys():
            self._tell(self.sleepers[gone].label, {})
        sleepers = {}
        for file, stamp in stamps.items():
            if stopping():
                return
            sleeper = sleepers[file] = self.sleepers.get(file) or Sleeper(Path(file))
            if stamp != sleeper.stamp:
                if sleeper.stamp and sleeper.stamp[0][0] != stamp[0][0]:
                    sleeper.cursor = None  # another file has taken its place
                sleeper.stamp, sleeper.changed = stamp if is_settled(stamp, began) else (*stamp, (0, 0, 0)), True
            if file not in self.sleepers:
                self._open(sleeper, self._survey)
        self.sleepers = sleepers

    def all_changed(self) -> None:
        for sleeper in self.sleepers.values():
            sleeper.changed = True

    def due(self) -> list[Sleeper]:
        """The most pressing first. A time too far ahead means that the clock has been put back."""
        now = seconds(self._population.clock())
        latest = now + LONGEST_SLEEP.total_seconds()
        due = [each for each in self.sleepers.values() if each.changed or not now < each.wake_at <= latest]
        return sorted(due, key=lambda each: (each.wake_at > now, each.next_start, each.wake_at))

    def wake(self, sleeper: Sleeper, senders: Senders | None) -> list[Alert]:
        """One tick of theirs."""
        alerts: list[Alert] = []

        def tick(sleeper: Sleeper, ticker: Ticker) -> None:
            before, began = ticker.person.alerts.latest_cursor(), ticker.person.clock()
            alerts.extend(ticker.speak(senders))
            sleeper.cursor = ticker.cursor
            problems = self._tell_of(sleeper, ticker)
            # After speaking the rules would have to run again. That is left to the scan, which sees the write.
            if ticker.cursor > before or "alerts" in problems:
                sleeper.wake_at = seconds(began) + AFTER_SPEAKING_S
            else:
                retry = ticker.next_retry() if senders else None
                asked = min(filter(None, [ticker.person.alerts.next_look(), retry]))
                sleeper.wake_at = max(seconds(asked), seconds(began) + 1)

        sleeper.changed = False
        self._open(sleeper, tick)
        return alerts

    def tell_problems(self) -> None:
        """Of those who have changed since their tick."""
        for sleeper in self.sleepers.values():
            if sleeper.changed:
                self._open(sleeper, self._tell_of)

    def _tell_of(self, sleeper: Sleeper, ticker: Ticker) -> dict[str, str]:
        """A part that they no longer have cannot end its own problem. Those of the folder are told once."""
        self._survey(sleeper, ticker)
        problems = {each.part: each.message for each in ticker.problems.all() if each.part not in _OF_THE_FOLDER}
        over = [duty.part for duty in DUTIES if duty.part not in sleeper.duties]
        over += ["calendars"] * all(feed.retry_at is None for feed in sleeper.feeds)
        for part in problems.keys() & over:
            ticker.problems.report(part, None)
            del problems[part]
        self._tell(sleeper.label, problems)
        return problems

    def _survey(self, sleeper: Sleeper, ticker: Ticker) -> None:
        person = ticker.person
        start = person.calendars.next_start(person.clock() - JUST_BEGUN, URGENT)
        sleeper.next_start, sleeper.cursor = seconds(start) if start else FOREVER, ticker.cursor
        sleeper.feeds = tuple(person.calendars.feeds())
        sleeper.duties = tuple(duty.part for duty in DUTIES if duty.concerns(person))

    def _open(self, sleeper: Sleeper, work: Callable[[Sleeper, Ticker], object]) -> None:
        """Whatever goes wrong is that person's problem alone."""
        population, wait_s = self._population, AFTER_FAILING_S
        try:
            with population.skipping_unreadable(sleeper.name or sleeper.file):
                if not sleeper.file.exists():
                    return
                if sleeper.name is None and (name := name_in(sleeper.file)):
                    self._tell(sleeper.label, {})
                    sleeper.name = name
                if sleeper.name is not None:  # else it is being made
                    with closing(Ticker(population, sleeper.name, sleeper.cursor)) as ticker:
                        ticker.person.db.execute(f"PRAGMA busy_timeout = {BUSY_MS}")
                        ticker.person.db.execute("PRAGMA synchronous = NORMAL")  # closing syncs it, moments later
                        work(sleeper, ticker)
                    return
            fault, wait_s = population.unreadable.get(sleeper.file), WHILE_DAMAGED_S
        except Exception as error:
            fault = describe(error)
        sleeper.wake_at = seconds(population.clock()) + wait_s
        self._tell(sleeper.label, {"service": fault} if fault else {})
