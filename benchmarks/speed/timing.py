"""Taking times, and printing them as Markdown."""

import resource
import time
from collections.abc import Callable, Iterable, Sequence
from statistics import median

Clock = Callable[[], float]


def cpu_clock() -> float:
    """Of this process and of its children that have ended."""
    return time.process_time() + sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])


def seconds_of(work: Callable[[], object], clock: Clock = time.perf_counter) -> float:
    began = clock()
    work()
    return clock() - began


def typical(once: Callable[[], float], *, most: int, within_s: float) -> float:
    """The median of up to `most` times, and of as few as one where they are long."""
    began, times = time.perf_counter(), [once()]
    while len(times) < most and time.perf_counter() - began + times[-1] < within_s:
        times.append(once())
    return median(times)


def duration(seconds: float) -> str:
    if seconds >= 1:
        return f"{seconds:.{2 if seconds < 10 else 0}f} s"
    return f"{1000 * seconds:.{2 if seconds < 0.001 else 1 if seconds < 0.01 else 0}f} ms"


def print_table(title: str, header: Sequence[str], rows: Iterable[Sequence[str]]) -> None:
    """Row by row, as each is measured."""
    print(f"\n### {title}\n\n| {' | '.join(header)} |\n|---|{'--:|' * (len(header) - 1)}")
    for row in rows:
        print(f"| {' | '.join(row)} |", flush=True)
