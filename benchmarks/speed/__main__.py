"""Times every command, the Python API and each screen, and prints Markdown tables.

    python -m benchmarks.speed
    python -m benchmarks.speed --only commands --sizes week decade --rows forecast stays

It ends with status 1 if a target is missed, or if a command is neither timed nor listed with a reason.
"""

import argparse
import sys
import time
from contextlib import ExitStack

from benchmarks.speed import api, commands, program, screens
from benchmarks.speed.stores import SIZES, scratch_copy
from benchmarks.speed.timing import cpu_clock

PARTS = ("targets", "screens", "api", "commands")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--only", nargs="+", choices=PARTS, default=PARTS)
    parser.add_argument("--sizes", nargs="+", choices=SIZES, default=list(SIZES))
    parser.add_argument("--rows", nargs="+", default=(), metavar="TEXT", help="only rows that hold one of these")
    parser.add_argument("--cpu", action="store_true", help="CPU time in place of the clock, for a busy machine")
    options = parser.parse_args()
    if missing := commands.unaccounted():
        sys.exit(f"Give each of these a row or a reason in benchmarks/speed/commands.py: {', '.join(sorted(missing))}")
    began, clock, met = time.monotonic(), cpu_clock if options.cpu else time.perf_counter, True
    program.compile_bytecode()
    print(
        "Times are CPU time, without the workers of `personalize --all`." if options.cpu else "Times are by the clock."
    )
    for name, part, measure in (("screens", screens, options.cpu), ("api", api, clock), ("commands", commands, clock)):
        if name in options.only:
            with ExitStack() as stack:
                stores = [stack.enter_context(scratch_copy(SIZES[size])) for size in options.sizes]
                part.run(stores, options.rows, measure)
    if "targets" in options.only:
        from benchmarks.speed import targets  # last, so that PyTorch is in no other row's process

        met = targets.run(options.rows, clock)
    print(f"\nThe run took {time.monotonic() - began:.0f} s.")
    sys.exit(not met)


if __name__ == "__main__":
    main()
