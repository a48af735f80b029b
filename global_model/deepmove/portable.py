"""DeepMove's `portable` preset: its examples, and how its outputs are read."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, ClassVar

import numpy as np

from global_model.deepmove.evidence import WAITS, visit_evidence, wait_bin
from global_model.deepmove.settings import DeepMoveSettings, visits_of
from global_model.deepmove.sparse import slot_odds
from global_model.deepmove.timed_shares import Asking
from global_model.evidence import impoverish, index_in, staleness
from global_model.preset import Period, Run, Schedule
from global_model.questions import Arrays, Question, SlotOdds, Subject, VisitOdds, softmax
from global_model.site_knowledge import SiteKnowledge
from global_model.trajectory import DAY, Trajectory

if TYPE_CHECKING:
    from global_model.network import Network

_ALL_THREE = np.array(list(Asking))


@dataclass(frozen=True)
class PortableDeepMove(SiteKnowledge, DeepMoveSettings):
    model: ClassVar = "deepmove"
    name: ClassVar = "portable"
    schedule: ClassVar = Schedule(steps=3200, batch=80, learning_rate=5e-3, weight_decay=0.3)
    adapter_schedule: ClassVar = Schedule(steps=12, batch=16, learning_rate=7e-3)
    adapter_passes: ClassVar = 4

    def example(self, subject: Subject, period: Period, rng: np.random.Generator, *, varied: bool) -> Arrays | None:
        return self._example(subject, period, rng.integers, rng, varied)

    def example_at(self, subject: Subject, period: Period, share: float, rng: np.random.Generator) -> Arrays | None:
        return self._example(
            subject, period, lambda first, end: min(first + share * (end - first), end - 1), rng, False
        )

    def _example(
        self, subject: Subject, period: Period, pick: Callable[[int, int], Any], rng: np.random.Generator, varied: bool
    ) -> Arrays | None:
        """`pick` chooses the visit to ask about, from a range of rows."""
        visits = visits_of(subject.trajectory)
        first = max(int(np.searchsorted(visits.start, period[0])), 1)
        if first >= len(visits):
            return None
        row = int(pick(first, len(visits)))
        previous, arrives = int(visits.start[row - 1]), int(visits.start[row])
        # People ask on arriving somewhere, and at any moment after.
        at = previous + 1 if rng.random() < 0.6 else int(rng.integers(previous, arrives + 1))
        known = subject.known_at(at - staleness(rng) * (varied and rng.random() < 0.5))
        if not len(known.trajectory) or previous == arrives:
            return None
        seen_row, seen_at = _a_sighting(visits, row, at, rng)
        question = Question(impoverish(known, at, rng) if varied else known, at)
        inputs, buildings, _ = self._inputs(question, _ALL_THREE, np.array([at, arrives, seen_at]))
        rows = [row, row, seen_row]
        return inputs | {
            "true_place": index_in(buildings, visits.building[rows]),
            "true_weight": np.array([1, 0.7, 0.3 * (seen_at >= period[0])], dtype=np.float32),
            # Hiding the types from the inputs hides them from the answer too.
            "true_type": visits.type[rows] * question.subject.trajectory.type.any(),
            "true_wait": wait_bin(np.array([arrives - at])),
        }

    def visit(self, run: Run, question: Question, arriving: int | None) -> VisitOdds:
        asking, time = (Asking.NEXT, question.at) if arriving is None else (Asking.ARRIVING, arriving)
        inputs, buildings, attended = self._inputs(question, np.array([asking]), np.array([time]))
        outputs = run(inputs)
        p, real = softmax(outputs["place"][0]), inputs["visit_real"] > 0
        waits = np.interp([0.25, 0.5, 0.75], np.pad(softmax(outputs["wait"]).cumsum(), (1, 0)), WAITS)
        early, middle, late = (time + int(wait) * (arriving is None) for wait in waits)
        p_type = softmax(outputs["type"][0])
        return VisitOdds(
            buildings, p[1:], float(p[0]), p_type, (early, middle, late), attended[real], outputs["attention"][0, real]
        )

    def slots(self, run: Run, question: Question, count: int) -> SlotOdds:
        times = np.maximum(question.slot_middles(count), question.at)
        inputs, buildings, _ = self._inputs(question, np.full(count, Asking.SEEN), times)
        return slot_odds(question, buildings, softmax(run(inputs)["place"]))

    def _inputs(
        self, question: Question, asking: np.ndarray, times: np.ndarray
    ) -> tuple[Arrays, np.ndarray, np.ndarray]:
        inputs, buildings, attended = visit_evidence(question, asking, times, self.session_gap_hours)
        return inputs | self.site_inputs(question.subject.keys, buildings), buildings, attended

    def network(self) -> Network:
        from global_model.deepmove.portable_network import PointerDeepMove

        return PointerDeepMove(self)


def _a_sighting(visits: Trajectory, row: int, at: int, rng: np.random.Generator) -> tuple[int, int]:
    """A random instant in the day after `at` when they were seen (or in the next visit, if none), and its visit."""
    rows = np.arange(row - 1, max(int(np.searchsorted(visits.start, at + DAY)), row + 1))
    starts = np.maximum(visits.start[rows], at)
    lengths = np.maximum(visits.seen_until[rows] - starts, 0).clip(max=DAY) + (rows == row)
    offset = rng.integers(lengths.sum())
    which = int(np.searchsorted(lengths.cumsum(), offset, side="right"))
    return int(rows[which]), int(starts[which] + offset - lengths[:which].sum())
