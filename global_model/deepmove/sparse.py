"""Slots from DeepMove, for a history with too few stays for the Transformer."""

import numpy as np

from global_model.evidence import index_in
from global_model.questions import Question, SlotOdds, weekday
from global_model.trajectory import DAY, SLOT, SLOTS_PER_DAY
from global_model.usual_rooms import usual_rooms


def presence(question: Question, count: int) -> np.ndarray:
    """How often anything was recorded at about each slot's time, on alike days of the history's last eight weeks."""
    stays, local = question.subject.trajectory, question.local(question.slot_middles(count))
    last_day = (stays.end[-1] + stays.offset[-1]) // DAY
    days = np.arange(max(last_day - 55, (stays.start[0] + stays.offset[0]) // DAY), last_day + 1)
    times = days[:, None] * DAY + SLOT // 2 + SLOT * np.arange(SLOTS_PER_DAY)
    rows = np.searchsorted(np.maximum.accumulate(stays.start + stays.offset), times, side="right") - 1
    seen = (rows >= 0) & (times < (stays.seen_until + stays.offset)[rows])
    nearby = np.mean([np.roll(seen, shift, axis=1) for shift in range(-2, 3)], axis=0)
    weight = 0.2 + ((weekday(local) >= 5)[:, None] == (weekday(days * DAY) >= 5))
    return (weight * nearby.T[local % DAY // SLOT]).sum(axis=1) / (weight.sum(axis=1) + 0.5)


def slot_odds(question: Question, buildings: np.ndarray, p: np.ndarray) -> SlotOdds:
    """`p` is [S, 1 + K], with "somewhere new" first."""
    rooms, within, shares = usual_rooms(question.subject.trajectory)
    listed = (index := index_in(buildings, within)) > 0
    p_room = np.tile(shares[listed], (len(p), 1))
    return SlotOdds(buildings, p[:, 1:], p[:, 0], presence(question, len(p)), rooms[listed], index[listed] - 1, p_room)
