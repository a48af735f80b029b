"""The Transformer's `portable` preset: its settings, its examples, and how its outputs are read."""

from __future__ import annotations

from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, ClassVar

import numpy as np

from global_model.evidence import impoverish, index_in, staleness, stay_at
from global_model.preset import Period, Run, Schedule
from global_model.questions import Arrays, Question, SlotOdds, Subject, softmax
from global_model.site_knowledge import SiteKnowledge
from global_model.trajectory import SLOT, SLOTS_PER_DAY
from global_model.transformer.evidence import PAST_TOKENS, slot_evidence
from global_model.transformer.settings import TransformerSettings

if TYPE_CHECKING:
    from global_model.network import Network

# Alerts hang on the next few hours, which are only an eighth of the slots.
_SLOT_WEIGHT = (1 + 3 * 0.5 ** (np.arange(SLOTS_PER_DAY) / 10)).astype(np.float32)
_TRAINED_EVERY = 6  # slots
_BY_SLOT = ("shares", "planned", "room_shares", "day_places", "true_")  # the last axis of these is the slots


@dataclass(frozen=True)
class PortableTransformer(SiteKnowledge, TransformerSettings):
    model: ClassVar = "transformer"
    name: ClassVar = "portable"
    schedule: ClassVar = Schedule(steps=2400, batch=24, learning_rate=5e-3, weight_decay=0.1, muon=True)
    adapter_schedule: ClassVar = Schedule(steps=16, batch=16, learning_rate=6e-3)
    adapter_passes: ClassVar = 12
    checks_per_stay: ClassVar = 0.3

    layers: int = 2

    def example(self, subject: Subject, period: Period, rng: np.random.Generator, *, varied: bool) -> Arrays | None:
        example = self._example(subject, period, int(rng.integers(*period)) // SLOT * SLOT, rng, varied)
        return (
            _every_nth_slot(example, int(rng.integers(_TRAINED_EVERY)), _TRAINED_EVERY)
            if example and varied
            else example
        )

    def example_at(self, subject: Subject, period: Period, share: float, rng: np.random.Generator) -> Arrays | None:
        return self._example(subject, period, int(np.interp(share, (0, 1), period)) // SLOT * SLOT, rng, False)

    def part(self, example: Arrays, number: int) -> Arrays:
        return _every_nth_slot(example, number, self.adapter_passes)

    def _example(
        self, subject: Subject, period: Period, at: int, rng: np.random.Generator, varied: bool
    ) -> Arrays | None:
        known = subject.known_at(at - staleness(rng) * varied)
        question = Question(known, at)
        stays, middles = subject.trajectory, question.slot_middles(SLOTS_PER_DAY)
        rows = stay_at(stays, middles)
        asked = (middles >= period[0]) & (middles < period[1])
        if not len(known.trajectory) or not (asked & (rows >= 0)).any():
            return None
        if varied:
            question = replace(question, subject=impoverish(known, at, rng))
        if varied and not self.knows_a_site and rng.random() < 0.5:
            question = _on_another_clock(question, rng)
        inputs, buildings, rooms = self._inputs(question)
        building = index_in(buildings, stays.building[rows])
        weight = _SLOT_WEIGHT * (asked & (rows >= 0))
        return inputs | {
            "true_building": building,
            "true_weight": weight,
            "true_room": index_in(rooms, stays.room[rows]),
            "true_room_weight": weight * (stays.room[rows] > 0) * (building > 0),
            "true_present": (rows >= 0).astype(np.float32),
            "true_asked": asked.astype(np.float32),
        }

    def slots(self, run: Run, question: Question, count: int) -> SlotOdds:
        inputs, buildings, rooms = self._inputs(question)
        outputs = {name: output[:count] for name, output in run(inputs).items()}
        p = softmax(outputs["building"])
        return SlotOdds(
            buildings=buildings,
            p=p[:, 1:],
            p_new=p[:, 0],
            p_present=1 / (1 + np.exp(-outputs["present"])),
            rooms=rooms,
            room_building=inputs["room_building"][1:] - 1,
            p_room=np.exp(outputs["room"][:, 1:]),
        )

    def _inputs(self, question: Question) -> tuple[Arrays, np.ndarray, np.ndarray]:
        inputs, buildings, rooms = slot_evidence(question)
        return inputs | self.site_inputs(question.subject.keys, buildings), buildings, rooms

    def network(self) -> Network:
        from global_model.transformer.portable_network import PointerTransformer

        return PointerTransformer(self)


def _every_nth_slot(example: Arrays, first: int, step: int) -> Arrays:
    """Neighbouring slots teach nearly the same, and each costs as much."""
    slots = np.arange(first, SLOTS_PER_DAY, step)
    positions = np.concatenate([np.arange(PAST_TOKENS), PAST_TOKENS + slots])
    by_slot = {name: each[..., slots] for name, each in example.items() if name.startswith(_BY_SLOT)}
    tokens = {"slots": example["slots"][slots], "context": example["context"][positions], "positions": positions}
    return example | by_slot | tokens


def _on_another_clock(question: Question, rng: np.random.Generator) -> Question:
    """Up to two hours earlier or later, so that the network learns routines and not one college's timetable."""
    stays = question.subject.trajectory
    moved = replace(stays, offset=stays.offset + SLOT * int(rng.integers(-8, 9)))
    return replace(question, subject=replace(question.subject, trajectory=moved))
