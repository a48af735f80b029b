"""The demo: the whole product on a generated person, in a folder that is removed afterwards."""

import signal
import sys
import tempfile
from collections import deque
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from datetime import datetime, time, timedelta
from pathlib import Path

from assistant import Assistant, Demo, FastClock, Person, prepare_demo
from assistant.records import Fix, Record, ReportedStay
from tui.clock import ClockFace
from tui.commands.alerts import print_alert
from tui.commands.forecasts import print_forecast
from tui.output import progress_bar, say, warn


class LiveDemo:
    """The generated person's phone: it reports each record when the clock passes it."""

    def __init__(self, demo: Demo) -> None:
        self.summary, self.speed = demo.summary, demo.speed
        self._coming = deque(demo.live)

    def is_due(self, now: datetime) -> bool:
        return bool(self._coming) and _known_from(self._coming[0]) <= now.timestamp()

    def record(self, person: Person) -> None:
        now, due = person.now(), []
        while self.is_due(now):
            due.append(self._coming.popleft())
        person.history.record(due, "demo")


def run_demo(*, interactive: bool) -> None:
    with _when_killed(lambda: sys.exit(1)), tempfile.TemporaryDirectory(prefix="wherenext-demo-") as scratch:
        warn("Generating a person and personalising. Your own data is not touched.")
        with progress_bar() as progress:
            demo = prepare_demo(Path(scratch), progress)
        (_open_app if interactive else _print_day)(Path(scratch), demo)


@contextmanager
def _when_killed(leave: Callable[[], object]) -> Iterator[None]:
    """Closing the terminal, or `kill`, must still remove the folder."""
    numbers = [getattr(signal, name) for name in ("SIGTERM", "SIGHUP") if hasattr(signal, name)]
    before = {number: signal.signal(number, lambda *_: leave()) for number in numbers}
    try:
        yield
    finally:
        for number, handler in before.items():
            signal.signal(number, handler)


def _open_app(home: Path, demo: Demo) -> None:
    from tui.app.application import Launch, WherenextApp

    with Assistant(home, FastClock(demo.start, demo.speed)) as assistant:
        app = WherenextApp(assistant, Launch(assistant.people()[0], demo=LiveDemo(demo)))
        with _when_killed(lambda: app.call_later(app.exit)):
            app.run()
    sys.exit(app.return_code)


def _print_day(home: Path, demo: Demo) -> None:
    midnight = datetime.combine(demo.start.date() + timedelta(days=1), time(), demo.start.tzinfo)
    with Assistant(home, lambda: midnight) as assistant, assistant.person() as person:
        say(f"{demo.summary}\n")
        print_forecast(person.forecaster.forecast(demo.start), ClockFace.of(assistant))
        LiveDemo(demo).record(person)
        say("\nAlerts for the rest of the day, as the person moves about:")
        for alert in person.alerts.replay(demo.start, midnight):
            print_alert(alert, False, assistant.settings.clock)


def _known_from(record: Record) -> int:
    if isinstance(record, ReportedStay):
        return record.end or record.start
    return record.time if isinstance(record, Fix) else 0
