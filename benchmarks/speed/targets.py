"""A warm day forecast beside the `paper` Transformer in PyTorch, ten years beside one, and a cold start."""

import os
import subprocess
from collections.abc import Callable, Sequence
from contextlib import ExitStack
from datetime import timedelta
from itertools import count
from statistics import median

import torch
from transformers import DynamicCache

from assistant import Person
from assistant.records import Fix
from assistant.times import offset_seconds, seconds
from benchmarks.speed import program
from benchmarks.speed.stores import NOW, SIZES, USER, Store, scratch_copy
from benchmarks.speed.timing import Clock, duration, print_table, seconds_of
from global_model.transformer.presets import PaperTransformer

FASTER_BY, AFTER_A_FIX_BY, LONGER_HISTORY_AT_MOST, COLD_SHARE_AT_MOST = 15, 8, 1.5, 0.25
ROUNDS, FORECASTS_A_ROUND, COLD_ROUNDS = 15, 7, 3


class Asker:
    """Asks each question ten seconds after the one before, so no two are the same."""

    def __init__(self, person: Person, clock: Clock) -> None:
        self._person, self._clock = person, clock
        self._moments = (NOW + timedelta(seconds=10 * step) for step in count())
        self._home = person.history.position(NOW)

    def forecast(self, *, new_fix: bool = False) -> float:
        at = next(self._moments)
        if new_fix:
            self._person.history.record([Fix(seconds(at) - 1, None, self._home.lat, self._home.lon, 15)], "phone")
        return seconds_of(lambda: self._person.forecaster.forecast(at), self._clock)


def paper_decoder(person: Person) -> Callable[[], None]:
    """It starts from tokens and ends with tokens: reading the store and naming the places are not counted for it.

    The weights are random, which makes no difference to the time.
    """
    subject = person.subjects.with_site_keys(person.subjects.read(NOW), PaperTransformer)
    preset = PaperTransformer().with_tables_for([subject])
    network, offset = preset.network().eval(), offset_seconds(NOW)
    middles = preset.middles(seconds(NOW), offset)
    so_far = torch.from_numpy(preset.tokens(subject, middles[middles < seconds(NOW)], offset))[None]

    @torch.inference_mode()
    def decode() -> None:
        tokens, memory = so_far, DynamicCache()
        for _ in range(preset.slots_per_day):
            tokens = torch.stack([logits[:, -1:].argmax(-1) for logits in network.logits(tokens, memory)], dim=-1)

    return decode


def use_best_threads(decode: Callable[[], None], clock: Clock) -> int:
    times = {}
    for threads in sorted({1, 2, min(os.cpu_count() or 1, 8)}):
        torch.set_num_threads(threads)
        times[threads] = min(seconds_of(decode, clock) for _ in range(3))
    torch.set_num_threads(best := min(times, key=times.get))
    return best


def cold_starts(store: Store, clock: Clock) -> list[float]:
    """`wherenext forecast` in a new process, and merely importing torch and peft."""

    def timed(command: list[str]) -> float:
        options = {"env": program.environment(store), "stdout": subprocess.DEVNULL, "check": True}
        return seconds_of(lambda: subprocess.run(command, **options), clock)

    commands = (program.wherenext("forecast"), program.python("import torch, peft"))
    return [median(times) for times in zip(*([*map(timed, commands)] for _ in range(COLD_ROUNDS)), strict=True)]


def run(wanted: Sequence[str], clock: Clock) -> bool:
    """Says whether the targets were met. Everything takes turns, so other work on the machine weighs on all alike."""
    with ExitStack() as stack:
        stores = [stack.enter_context(scratch_copy(SIZES[name])) for name in ("year", "decade")]
        people = [stack.enter_context(stack.enter_context(store.open()).person(USER)) for store in stores]
        decode, askers = paper_decoder(people[0]), [Asker(person, clock) for person in people]
        threads = use_best_threads(decode, clock)
        decoded, warm, fresh = [], [[], []], [[], []]
        for _ in range(ROUNDS):
            decoded.append(seconds_of(decode, clock))
            for asker, unchanged, changed in zip(askers, warm, fresh, strict=True):
                changed.append(asker.forecast(new_fix=True))
                unchanged += [asker.forecast() for _ in range(FORECASTS_A_ROUND)]
        cold = cold_starts(stores[1], clock) if not wanted or "cold" in wanted else None
    rival, (year, decade) = median(decoded), map(median, warm)
    rows = [[f"`paper` preset in PyTorch with its cache, threads: {threads}", duration(rival), "", "", ""]]
    for title, times in (("warm forecast", warm), ("forecast just after a new fix", fresh)):
        short, long = map(median, times)
        rows.append([title, duration(short), duration(long), f"{rival / short:.1f}", f"{long / short:.2f}"])
    print_table("A day's forecast", ["", "a year", "ten years", "times as fast", "ten years over one"], rows)
    verdicts = {
        f"a warm forecast at least {FASTER_BY} times as fast": rival / year >= FASTER_BY,
        f"one after a fix at least {AFTER_A_FIX_BY} times as fast": rival / median(fresh[0]) >= AFTER_A_FIX_BY,
        f"ten years at most {LONGER_HISTORY_AT_MOST} times the cost of one": decade / year <= LONGER_HISTORY_AT_MOST,
    }
    if cold:
        times = f"{duration(cold[0])} against {duration(cold[1])}"
        text = f"a cold `forecast` at most {COLD_SHARE_AT_MOST} of the time of `import torch, peft` ({times})"
        verdicts[text] = cold[0] / cold[1] <= COLD_SHARE_AT_MOST
    print("", *(f"- {'Met' if met else 'MISSED'}: {text}." for text, met in verdicts.items()), sep="\n")
    return all(verdicts.values())
