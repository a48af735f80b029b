"""What a large calendar costs: `python -m benchmarks.calendars [EVENTS]`.

One generated person has a calendar of 300 events, and another the same 300 after years of earlier ones. The same
questions are put to both, turn about, and timed in CPU time.
"""

import random
import statistics
import sys
import tempfile
import time
from collections.abc import Callable
from datetime import date, timedelta
from itertools import count
from pathlib import Path
from zoneinfo import ZoneInfo

from assistant import Assistant, Person
from assistant.demo import generate_person
from assistant.demo.prepare import import_generated

TODAY, SMALL, A_DAY = date(2026, 10, 6), 300, 4
LOCATIONS = ("Curie 213", "Rm. 204\\, Noether Building", "Microsoft Teams Meeting", "", "Annex {}", "Client site {}")


def working_calendar(events: int) -> str:
    """Four events a day, going back from next week; one in twenty repeats weekly for three weeks."""
    chance, parts = random.Random(0), []
    for number in range(events):
        day = TODAY + timedelta(days=7 - number // A_DAY)
        rule = "RRULE:FREQ=WEEKLY;COUNT=3\n" if number % 20 == 0 else ""
        parts.append(
            f"BEGIN:VEVENT\nUID:{number}\nSUMMARY:Meeting {chance.randrange(500)}\n"
            f"DTSTART;TZID=Eastern Standard Time:{day:%Y%m%d}T{9 + 2 * (number % A_DAY):02}3000\nDURATION:PT45M\n{rule}"
            f"LOCATION:{chance.choice(LOCATIONS).format(chance.randrange(20))}\nDESCRIPTION:{'Agenda. ' * 50}\n"
            "ATTENDEE;PARTSTAT=ACCEPTED:mailto:ana@example.org\nBEGIN:VALARM\nTRIGGER:-PT10M\nEND:VALARM\nEND:VEVENT\n"
        )
    return f"BEGIN:VCALENDAR\n{''.join(parts)}END:VCALENDAR\n"


def cpu_ms(work: Callable[..., object], *arguments: object) -> float:
    began = time.process_time()
    work(*arguments)
    return 1000 * (time.process_time() - began)


def main(large: int) -> None:
    generated = generate_person(TODAY, ZoneInfo("America/New_York"))
    now, day = generated.now, timedelta(days=1)
    ats = (now - timedelta(seconds=back) for back in count())  # so that no answer is one that was kept
    with tempfile.TemporaryDirectory() as folder, Assistant(Path(folder) / "home", lambda: now) as assistant:
        files: dict[Person, Path] = {}
        for size in (SMALL, large):
            import_generated(assistant, generated, str(size))
            files[assistant.person(str(size))] = file = Path(folder) / f"{size}.ics"
            file.write_text(working_calendar(size))

        def edit_and_refresh(person: Person) -> None:
            files[person].write_text(files[person].read_text().replace("SUMMARY:", "SUMMARY:Re: ", 1))
            person.calendars.refresh()

        questions: dict[str, tuple[int, Callable[[Person], object]]] = {
            "add": (1, lambda person: person.calendars.add(files[person])),
            "events, one day": (100, lambda person: person.calendars.events(now, now + day)),
            "plans, eight weeks": (100, lambda person: person.calendars.plans(now - 56 * day, now + day, at=next(ats))),
            "refresh, unchanged": (100, lambda person: person.calendars.refresh()),
            "refresh, one event edited": (3, edit_and_refresh),
        }
        print(f"{'CPU ms, median':28}{SMALL:>10,}{large:>10,}{'ratio':>8}")
        for name, (times, ask) in questions.items():
            rounds = [[cpu_ms(ask, person) for person in files] for _ in range(times)]
            few, many = (statistics.median(column) for column in zip(*rounds, strict=True))
            print(f"{name:28}{few:10.2f}{many:10.2f}{many / few:8.2f}")
        for person in files:
            person.close()


if __name__ == "__main__":
    main(int(sys.argv[1]) if sys.argv[1:] else 10_000)
