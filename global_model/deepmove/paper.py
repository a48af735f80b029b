"""DeepMove as published: tables of places and people, and a softmax over the site's places."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import TYPE_CHECKING, ClassVar, Literal, Self

import numpy as np

from global_model.deepmove.settings import DeepMoveSettings, dwell_bin, session_starts, time_bin, visits_of, window
from global_model.deepmove.sparse import slot_odds
from global_model.deepmove.words import word_vectors, words_of
from global_model.evidence import likeliest
from global_model.preset import Period, Run, Schedule
from global_model.questions import Arrays, Question, SiteKeys, SlotOdds, Subject, VisitOdds, softmax
from global_model.site_table import row_of, rows_for, share_out, table_of
from global_model.trajectory import HOUR, Trajectory

if TYPE_CHECKING:
    from global_model.network import Network

CURRENT, HISTORY, WORDS = 10, 150, 12  # visits in the current trajectory and before it, and words in a note
_AS_A_STRANGER = 0.1  # of training examples, so that person 0 means something


@dataclass(frozen=True)
class PaperDeepMove(DeepMoveSettings):
    model: ClassVar = "deepmove"
    name: ClassVar = "paper"
    reads_site_keys: ClassVar = True
    reads_notes: ClassVar = True
    schedule: ClassVar = Schedule(steps=1600, batch=48, learning_rate=1e-2, weight_decay=0.2)
    adapter_schedule: ClassVar = Schedule(steps=10, batch=8, learning_rate=5e-3)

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

    def visit(self, run: Run, question: Question, arriving: int | None) -> VisitOdds:
        """The published network takes no arrival time, so one that is given changes no place's chance."""
        visits, keys = visits_of(question.subject.trajectory), question.subject.keys
        inputs, steps = self.inputs(visits, keys)
        outputs = {name: output[steps - 1] for name, output in run(inputs).items()}
        buildings = likeliest(visits.building, np.ones(len(visits)), len(visits))
        p = share_out(softmax(outputs["place"]), rows_for(self.places, keys.buildings, buildings))
        early, middle, late = [arriving] * 3 if arriving else _quartiles(question, softmax(outputs["time"]))
        real, starts = inputs["history_real"] > 0, window(visits.start[:-steps], HISTORY)
        p_type = softmax(outputs["type"])
        return VisitOdds(
            buildings, p[1:], float(p[0]), p_type, (early, middle, late), starts[real], outputs["attention"][real]
        )

    def slots(self, run: Run, question: Question, count: int) -> SlotOdds:
        """It knows only the next place, which stands for every slot."""
        odds = self.visit(run, question, None)
        return slot_odds(question, odds.buildings, np.tile(np.concatenate([[odds.p_new], odds.p]), (count, 1)))

    def network(self) -> Network:
        from global_model.deepmove.paper_network import DeepMove

        return DeepMove(self)

    def untrained(self) -> Network:
        from global_model.deepmove.paper_network import DeepMove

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
    hours = question.at // HOUR * HOUR + HOUR * np.arange(7 * 24)
    bins, first = np.unique(time_bin(question.local(hours)), return_index=True)
    order = np.argsort(first)
    ends, reached = hours[first[order]] + HOUR, p_bin[bins[order]].cumsum()
    which = np.minimum(np.searchsorted(reached, [0.25, 0.5, 0.75]), len(ends) - 1)
    return np.maximum(ends[which] - HOUR // 2, question.at).tolist()
