"""DeepMove's two presets: their settings, their examples, and how their outputs are read.

The networks are in a file of their own because serving must not import torch.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import TYPE_CHECKING, Any, ClassVar, Literal, Self

import numpy as np

from global_model.deepmove.arrival import quartiles_of_wait
from global_model.deepmove.evidence import visit_evidence, wait_bin
from global_model.deepmove.shares import Asking
from global_model.deepmove.sparse import slots_from
from global_model.deepmove.visits import dwell_bin, session_starts, time_bin, visits_of, window
from global_model.deepmove.words import word_vectors, words_of
from global_model.evidence import degrade, index_in, likeliest, staleness
from global_model.features import SAMPLE, FeatureNames, as_inputs, names_of, without
from global_model.preset import Period, Run, Schedule, VisitPreset
from global_model.questions import Arrays, Question, SiteKeys, SlotProbabilities, Subject, VisitProbabilities, softmax
from global_model.site_tables import SiteKnowledge, row_of, rows_for, share_out, table_of
from global_model.trajectory import DAY_S, HOUR_S, Trajectory

if TYPE_CHECKING:
    from global_model.network import Network


@dataclass(frozen=True)
class DeepMoveSettings(VisitPreset):
    """`none` for the unit or the generator removes that part, to measure what it adds."""

    width: int = 64
    unit: Literal["gru", "lstm", "none"] = "gru"
    score: Literal["dot", "general", "mlp"] = "general"
    generator: Literal["embedding", "sequential", "none"] = "embedding"
    sampling: Literal["average", "maximum", "none"] = "none"  # of the embedding generator
    context_adaptor: bool = True  # place type and dwell time
    time_weight: float = 0.3
    activity_weight: float = 0.3
    session_gap_hours: float = 72.0  # a longer silence ends the current trajectory
    dropout: float = 0.1

    def __post_init__(self) -> None:
        self._require(2 <= self.width <= 1024 and 0 <= self.dropout < 1, "width is 2 to 1024, and dropout 0 up to 1")
        self._require(min(self.time_weight, self.activity_weight, self.session_gap_hours) >= 0, "a setting is negative")


_ALL_THREE = np.array(list(Asking))


@dataclass(frozen=True)
class PortableDeepMove(SiteKnowledge, DeepMoveSettings):
    model: ClassVar = "deepmove"
    name: ClassVar = "portable"
    schedule: ClassVar = Schedule(steps=3800, batch=80, learning_rate=5e-3, weight_decay=0.3)
    adapter_schedule: ClassVar = Schedule(steps=120, batch=16, learning_rate=7e-3)
    adapter_passes: ClassVar = 4
    candidate_axes: ClassVar = {"shares": (1, 0), "places": (1, 0), "timed_shares": (2, 1), "timed": (2, 1)}
    place_logits: ClassVar = "place"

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
        question = Question(degrade(known, at, rng) if varied else known, at)
        inputs, buildings, _ = self._inputs(question, _ALL_THREE, np.array([at, arrives, seen_at]))
        rows = [row, row, seen_row]
        return inputs | {
            "true_place": index_in(buildings, visits.building[rows]),
            "true_weight": np.array([1, 0.7, 0.3 * (seen_at >= period[0])], dtype=np.float32),
            # Hiding the types from the inputs hides them from the answer too.
            "true_type": visits.type[rows] * question.subject.trajectory.type.any(),
            "true_wait": wait_bin(np.array([arrives - at])),
        }

    def visit(self, run: Run, question: Question, arriving: int | None) -> VisitProbabilities:
        asking, time = (Asking.NEXT, question.at) if arriving is None else (Asking.ARRIVING, arriving)
        inputs, buildings, _ = self._inputs(question, np.array([asking]), np.array([time]))
        outputs = run(inputs)
        p = softmax(outputs["place"][0])
        # By the start of a plan elsewhere the wait is over, at least as often as they keep such plans.
        over = np.maximum(softmax(outputs["wait"]).cumsum(), inputs["waits"][:, self._ended_by_plan].cumsum())
        waits = quartiles_of_wait(question, buildings[p[1:].argmax()], over) if arriving is None else (0, 0, 0)
        early, middle, late = (time + int(wait) for wait in waits)
        p_type = softmax(outputs["type"][0])
        return VisitProbabilities(buildings, p[1:], float(p[0]), p_type, (early, middle, late))

    def attention(self, run: Run, question: Question, slot: int) -> tuple[np.ndarray, np.ndarray]:
        time = np.maximum(question.slot_middles(slot + 1)[slot:], question.at)
        inputs, _, starts = self._inputs(question, np.array([Asking.SEEN]), time)
        real = inputs["visit_real"] > 0
        return starts[real], run(inputs)["attention"][0, real]

    def slots(self, run: Run, question: Question, count: int) -> SlotProbabilities:
        times = np.maximum(question.slot_middles(count), question.at)
        inputs, buildings, _ = self._inputs(question, np.full(count, Asking.SEEN), times)
        return slots_from(question, buildings, softmax(run(inputs)["place"]))

    @cached_property
    def _ended_by_plan(self) -> int:
        return self.features()["waits"].index("ended_by_plan")

    def features(self) -> FeatureNames:
        evidence, _, _ = visit_evidence(SAMPLE, np.array([Asking.NEXT]), np.array([SAMPLE.at]), 0)
        return names_of(without(evidence, self.lacks))

    def _inputs(
        self, question: Question, asking: np.ndarray, times: np.ndarray
    ) -> tuple[Arrays, np.ndarray, np.ndarray]:
        evidence, buildings, attended = visit_evidence(question, asking, times, self.session_gap_hours)
        inputs = as_inputs(without(evidence, self.lacks))
        return inputs | self.site_inputs(question.subject.keys, buildings), buildings, attended

    def network(self) -> Network:
        from global_model.deepmove.networks import PointerDeepMove

        return PointerDeepMove(self)


def _a_sighting(visits: Trajectory, row: int, at: int, rng: np.random.Generator) -> tuple[int, int]:
    """A random instant in the day after `at` when they were seen (or in the next visit, if none), and its visit."""
    rows = np.arange(row - 1, max(int(np.searchsorted(visits.start, at + DAY_S)), row + 1))
    starts = np.maximum(visits.start[rows], at)
    lengths = np.maximum(visits.seen_until[rows] - starts, 0).clip(max=DAY_S) + (rows == row)
    offset = rng.integers(lengths.sum())
    which = int(np.searchsorted(lengths.cumsum(), offset, side="right"))
    return int(rows[which]), int(starts[which] + offset - lengths[:which].sum())


CURRENT, HISTORY, WORDS = 10, 150, 12  # visits in the current trajectory and before it, and words in a note
_AS_A_STRANGER = 0.1  # of training examples, so that person 0 means something


@dataclass(frozen=True)
class PaperDeepMove(DeepMoveSettings):
    """DeepMove as published: tables of places and people, and a softmax over the site's places."""

    model: ClassVar = "deepmove"
    name: ClassVar = "paper"
    reads_site_keys: ClassVar = True
    reads_notes: ClassVar = True
    schedule: ClassVar = Schedule(steps=1600, batch=48, learning_rate=1e-2, weight_decay=0.2)
    adapter_schedule: ClassVar = Schedule(steps=60, batch=8, learning_rate=5e-3)

    width: int = 128
    sampling: Literal["average", "maximum", "none"] = "average"
    dropout: float = 0.5
    person: bool = True  # an embedding for each person
    glove: str = ""  # a file of word vectors for notes,
    hub_model: str = ""  # or a Hugging Face model whose embedding table gives them
    places: tuple[int, ...] = field(default=(), repr=False)
    people: tuple[int, ...] = field(default=(), repr=False)
    words: tuple[str, ...] = field(default=(), repr=False)
    word_width: int = field(default=0, repr=False)

    def __post_init__(self) -> None:
        super().__post_init__()
        self._require(self.unit != "none", "its state comes from the recurrent unit alone, so it needs one")
        self._require(not (self.glove and self.hub_model), "name glove or hub_model, not both")
        self._require(self.context_adaptor or not (self.glove or self.hub_model), "notes need the context adaptor")

    def with_tables_for(self, subjects: Sequence[Subject]) -> Self:
        places = table_of(s.keys.buildings[place] for s in subjects for place in set(s.trajectory.building.tolist()))
        tables = replace(self, places=places, people=table_of(subject.keys.person for subject in subjects))
        if not (self.glove or self.hub_model):
            return tables
        notes = (s.keys.notes.get(start, "") for s in subjects for start in s.trajectory.start.tolist())
        vectors = word_vectors(self.glove, self.hub_model, frozenset(w for note in notes for w in words_of(note)))
        return replace(tables, words=tuple(sorted(vectors)), word_width=len(next(iter(vectors.values()))))

    def example(self, subject: Subject, period: Period, rng: np.random.Generator, *, varied: bool) -> Arrays | None:
        visits = visits_of(subject.trajectory)
        first = max(int(np.searchsorted(visits.start, period[0])), 1)
        if first >= len(visits):
            return None
        row = int(rng.integers(first, len(visits)))
        # An example is a session, or a piece of a long one, so that every visit is an answer equally often.
        sessions = session_starts(visits, self.session_gap_hours)
        in_piece = (row - 1 - int(sessions[np.searchsorted(sessions, row) - 1])) % CURRENT + 1
        if in_piece < CURRENT and row < len(visits) - 1 and row not in sessions:
            return None
        inputs, steps = self.inputs(visits[:row], subject.keys)
        if varied and rng.random() < _AS_A_STRANGER:
            inputs["person"] = 0 * inputs["person"]
        # Every step of the current trajectory is a question: what came next?
        following = visits[row - steps + 1 : row + 1]
        asked = (following.start >= period[0]) & (np.arange(steps) >= steps - in_piece)
        labels = {
            "true_place": rows_for(self.places, subject.keys.buildings, following.building),
            "true_time": time_bin(following.start + following.offset),
            "true_type": following.type,
            "true_weight": asked.astype(np.float32),
        }
        return inputs | {name: _from_the_left(values) for name, values in labels.items()}

    def visit(self, run: Run, question: Question, arriving: int | None) -> VisitProbabilities:
        """The published network takes no arrival time, so one that is given changes no place's chance."""
        visits, keys = visits_of(question.subject.trajectory), question.subject.keys
        inputs, steps = self.inputs(visits, keys)
        outputs = {name: output[steps - 1] for name, output in run(inputs).items()}
        buildings = likeliest(visits.building, np.ones(len(visits)), len(visits))
        p = share_out(softmax(outputs["place"]), rows_for(self.places, keys.buildings, buildings))
        early, middle, late = [arriving] * 3 if arriving else _quartiles(question, softmax(outputs["time"]))
        return VisitProbabilities(buildings, p[1:], float(p[0]), softmax(outputs["type"]), (early, middle, late))

    def attention(self, run: Run, question: Question, slot: int) -> tuple[np.ndarray, np.ndarray]:
        visits = visits_of(question.subject.trajectory)
        inputs, steps = self.inputs(visits, question.subject.keys)
        real = inputs["history_real"] > 0
        return window(visits.start[:-steps], HISTORY)[real], run(inputs)["attention"][steps - 1, real]

    def slots(self, run: Run, question: Question, count: int) -> SlotProbabilities:
        """It knows only the next place, which stands for every slot."""
        probabilities = self.visit(run, question, None)
        return slots_from(
            question,
            probabilities.buildings,
            np.tile(np.concatenate([[probabilities.p_new], probabilities.p]), (count, 1)),
        )

    def network(self) -> Network:
        from global_model.deepmove.networks import DeepMove

        return DeepMove(self)

    def untrained(self) -> Network:
        from global_model.deepmove.networks import DeepMove

        vectors = word_vectors(self.glove, self.hub_model, frozenset(self.words)) if self.words else {}
        return DeepMove(self, np.array([vectors[word] for word in self.words]) if vectors else None)

    def inputs(self, visits: Trajectory, keys: SiteKeys) -> tuple[Arrays, int]:
        """The current trajectory is what follows the last long silence; all before it is history."""
        visits = visits[-(HISTORY + CURRENT) :]
        steps = min(len(visits) - int(session_starts(visits, self.session_gap_hours)[-1]), CURRENT)
        columns = {
            "place": rows_for(self.places, keys.buildings, visits.building),
            "time": time_bin(visits.start + visits.offset),
            "type": visits.type,
            "words": self._word_rows(visits, keys),
        }
        inputs = {name: _from_the_left(values[-steps:]) for name, values in columns.items()}
        inputs |= {f"history_{name}": window(values[:-steps], HISTORY) for name, values in columns.items()}
        inputs["history_real"] = window(np.ones(len(visits) - steps, dtype=np.float32), HISTORY)
        inputs["dwell"] = _from_the_left(dwell_bin(visits)[-steps:])
        inputs["person"] = np.array([row_of(self.people, keys.person)])
        return inputs, steps

    @cached_property
    def _word_row(self) -> dict[str, int]:
        return {word: row for row, word in enumerate(self.words, 1)}

    def _word_rows(self, visits: Trajectory, keys: SiteKeys) -> np.ndarray:
        rows = np.zeros((len(visits), WORDS if self.words else 1), dtype=np.int64)
        for visit, start in enumerate(visits.start.tolist() if self.words else ()):
            known = [self._word_row[w] for w in words_of(keys.notes.get(start, "")) if w in self._word_row][:WORDS]
            rows[visit, : len(known)] = known
        return rows


def _from_the_left(values: np.ndarray) -> np.ndarray:
    return window(values[::-1], CURRENT)[::-1].copy()


def _quartiles(question: Question, p_bin: np.ndarray) -> list[int]:
    """The time head names an hour of a weekday or a weekend; take the next time that each comes round."""
    hours = question.at // HOUR_S * HOUR_S + HOUR_S * np.arange(7 * 24)
    bins, first = np.unique(time_bin(question.local(hours)), return_index=True)
    order = np.argsort(first)
    ends, reached = hours[first[order]] + HOUR_S, p_bin[bins[order]].cumsum()
    which = np.minimum(np.searchsorted(reached, [0.25, 0.5, 0.75]), len(ends) - 1)
    return np.maximum(ends[which] - HOUR_S // 2, question.at).tolist()
