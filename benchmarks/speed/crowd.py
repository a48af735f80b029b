"""Work on everyone in a folder of many people, each with three weeks of stays.

    python -m benchmarks.speed crowd [--people 2500] [--beside CHECKOUT]

Each command is a new process. The People tab is timed from its key until it is filled in.
"""

import argparse
import subprocess
import time
from collections.abc import Iterator
from contextlib import chdir
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks.speed import program, screens
from benchmarks.speed.stores import USER, Size, Store, write_stays
from benchmarks.speed.timing import cpu_clock, duration, print_table


def measure(store: Store) -> Iterator[list[str]]:
    def timed(*words: object) -> list[str]:
        cpu, wall = cpu_clock(), time.perf_counter()
        subprocess.check_output(program.wherenext(*words), env=program.environment(store))
        return [duration(cpu_clock() - cpu), duration(time.perf_counter() - wall)]

    def people_tab() -> Iterator[str]:
        key, sign = screens.VISITS["People"]
        for cpu in (True, False):
            with screens.terminal(store, program.wherenext("--user", USER), cpu) as app:
                app.wait_for("global model")
                app.read(3)  # its service starts meanwhile
                app.press(key)
                yield duration(app.wait_for(sign))

    import_places = partial(timed, "places", "import")
    import_places(store.files / "places.csv")
    (store.home / "settings.toml").write_text("[delivery]\ndesktop = false\n[service]\npersonalise = false\n")
    yield ["`import stays.csv`", *timed("import", store.files / "stays.csv")]
    yield ["`people`", *timed("people")]
    yield ["the People tab", *people_tab()]
    yield ["`places import`, of a building that nobody has been to", *import_places(store.files / "new.csv")]
    yield ["`places import`, of a change to everyone's home", *import_places(store.files / "changed.csv")]
    (store.home / "people.json").unlink(missing_ok=True)
    yield ["`people`, with `people.json` deleted", *timed("people")]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--people", type=int, default=2500)
    program.add_beside(parser)
    options = parser.parse_args()
    size = Size(f"{options.people:,} people", 3, options.people)
    with TemporaryDirectory() as scratch:
        write_stays(files := Path(scratch), size)
        (files / "new.csv").write_text("building,lat,lon,type\nAnnex,42.3871,-72.5377,office\n")
        (files / "changed.csv").write_text("building,lat,lon\nHome,42.3843,-72.5341\n")
        for checkout in program.checkouts(options):
            with TemporaryDirectory(dir=files) as folder, chdir(checkout):
                rows = measure(Store(size, Path(folder, "home"), files))
                print_table(str(checkout), [size.title, "CPU", "clock"], rows)
