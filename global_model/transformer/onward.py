"""What followed, on earlier occasions, a moment like the present stay.

Shapes: S slots ahead, C candidates.
"""

import numpy as np

from global_model.evidence import bell, hours_apart, stay_at
from global_model.trajectory import DAY, HOUR, SLOT, SLOTS_PER_DAY, Trajectory
from global_model.transformer.past_days import GAP, Grid, Tally

ONWARD = 6
_STEPS = np.arange(SLOTS_PER_DAY)
_SOON = 32  # slots; after these, the present stay says little that the habits do not
_OCCASIONS = 60  # the latest, of earlier visits to the same place


def arrivals(index: np.ndarray) -> np.ndarray:
    """The rows of the stays that are somewhere other than the one before."""
    return np.flatnonzero(np.concatenate([[True], index[1:] != index[:-1]]))


def onward(grid: Grid, stays: Trajectory, leaving: np.ndarray, at: int) -> np.ndarray:
    """[ONWARD, C, S], each from 0 to 1."""
    here, idle = grid.index[-1], at - stays.end[-1]
    evidence = np.zeros((ONWARD, grid.size, SLOTS_PER_DAY), dtype=np.float32)
    lengths = (stays.end - stays.start)[:-1]
    longer = np.sort(lengths[(grid.index[:-1] == here) & (lengths > stays.end[-1] - stays.start[-1])])
    outlasting = len(longer) - np.searchsorted(longer, at - stays.start[-1] + SLOT // 2 + SLOT * _STEPS)
    evidence[0, here] = outlasting / (len(longer) + 1)
    evidence[1, here] = np.cumprod(1 - np.minimum(leaving[here], 0.9), dtype=float).round(6) * (idle < 2 * HOUR)
    evidence[2, here] = np.exp2(-(idle + SLOT * _STEPS) / (2 * HOUR)).round(6)
    if idle < 3 * HOUR:
        counts = _after_as_long(grid, stays, at)
        evidence[3:, :, :_SOON] = counts / (counts.sum(axis=1, keepdims=True) + 0.5)
    return evidence


def _after_as_long(grid: Grid, stays: Trajectory, at: int) -> np.ndarray:
    """Earlier visits here, lined up on their arrival: all, those begun at this hour, and those by the same route."""
    arrived = arrivals(grid.index)
    places, starts = grid.index[arrived], stays.start[arrived]
    lasted = stays.end[arrived[1:] - 1] - starts[:-1] >= 0.8 * (stays.end[-1] - starts[-1])
    visits = np.flatnonzero((places[:-1] == places[-1]) & lasted)[-_OCCASIONS:]
    times = starts[visits, None] + (at - starts[-1]) + SLOT // 2 + SLOT * _STEPS[:_SOON]
    rows = stay_at(stays, times)
    then = np.where((times < at) & (rows >= 0), grid.index.take(rows), GAP)
    local = starts + stays.offset[arrived]
    fading, apart = 0.5 ** ((at - starts[visits]) / (14 * DAY)), hours_apart(local[visits], local[-1])
    weights = (fading, fading * bell(apart, 2), fading * bell(apart, 4) * (places[visits - 1] == places[-2:][0]))
    return Tally(then, grid.size).counts(*weights)
