"""A history laid out as earlier days beside today.

Shapes: S slots ahead, A those slots and a margin either side, D earlier days.
"""

from functools import cached_property

import numpy as np

from global_model.questions import Question, weekday
from global_model.trajectory import DAY, SLOT, SLOTS_PER_DAY, Trajectory

DAYS, DAY_FEATURES = 56, 10
GAP = -1
MARGIN = 8  # slots either side of the day ahead, for smoothing
NOW = SLOTS_PER_DAY  # the column of the first slot ahead; those before it are the last day
AHEAD, AROUND = slice(NOW, NOW + SLOTS_PER_DAY), slice(NOW - MARGIN, NOW + SLOTS_PER_DAY + MARGIN)
_MATCHED = np.array([2, 12, 36, SLOTS_PER_DAY])  # lengths, in slots, over which a day is compared with today
_LATEST = (np.arange(NOW, 0, -1)[:, None] <= _MATCHED).astype(np.float32)


class PastDays:
    """The stay that covered each slot of the last and the coming day, today and on each earlier day."""

    def __init__(self, question: Question, stays: Trajectory) -> None:
        self.local = question.local(question.slot_middles(SLOTS_PER_DAY))
        before, after = self.local[0] - SLOT * np.arange(NOW, 0, -1), self.local[-1] + SLOT * np.arange(1, MARGIN + 1)
        self.columns = np.concatenate([before, self.local, after])
        # A stale history is read from its own last days.
        idle_days = int(question.at - stays.end[-1]) // DAY
        self.age = np.arange(1, min(DAYS, int(stays.end[-1] - stays.start[0]) // DAY + 2) + 1)
        self.back = idle_days + self.age
        times = self.columns - np.concatenate([[0], self.back])[:, None] * DAY
        # The clock runs backwards once a year, and on flying west.
        starts = np.maximum.accumulate(stays.start + stays.offset)
        ends = np.minimum(stays.seen_until, question.at) + stays.offset
        self.last_rows = np.searchsorted(starts, times, side="right") - 1  # [1 + D, 2S + margin]; of the latest stay
        self.rows = np.where(times < ends.take(self.last_rows), self.last_rows, GAP)
        self.rows[0, NOW:] = GAP
        days, weekend = weekday(self.columns[AROUND]), np.arange(7) >= 5
        self.alike = (weekend == weekend[(np.arange(7) - self.back[:, None]) % 7]).astype(float).take(days, 1)  # [D, A]
        self.weekly = self.back % 7 == 0
        self.two_apart = (self.back % 7 == 2) | (self.back % 7 == 5)  # timetables repeat on alternate days

    def fading(self, half_life_days: float) -> np.ndarray:
        return np.exp2(self.age / -half_life_days)

    @cached_property
    def by_slot(self) -> tuple[np.ndarray, ...]:
        """[D, A] each: the weights of alike days, of the latest of those, of alternate ones, and of all days."""
        alike = self.alike * self.fading(10)[:, None]
        lately, usual = self.alike * self.fading(4)[:, None], (0.3 + self.alike) * self.fading(7)[:, None]
        return alike, lately, alike * self.two_apart[:, None], usual


class Grid:
    """The same days at one scale, buildings or rooms: each stay is its candidate. Index 0 is "anywhere else"."""

    def __init__(self, past: PastDays, index: np.ndarray, size: int) -> None:
        self.past, self.index, self.size = past, index, size
        self._of_row = np.concatenate([index, [GAP]])
        places = self._of_row.take(past.rows)
        self.today, self.days = places[0], places[1:]

    @property
    def filled(self) -> np.ndarray:
        """[D, A]: with each gap taken to be at the place before it."""
        return self._of_row.take(self.past.last_rows[1:, AROUND])

    @cached_property
    def matches(self) -> np.ndarray:
        """[D, 4]: how much of the last half hour, 3, 9 and 24 hours each earlier day spent as today did."""
        seen = (self.today[:NOW] != GAP)[:, None] * _LATEST
        return (self.days[:, :NOW] == self.today[:NOW]).astype(np.float32) @ seen / np.maximum(seen.sum(axis=0), 1)

    def describe_days(self) -> np.ndarray:
        """[D, DAY_FEATURES]"""
        past, quarter = self.past, SLOTS_PER_DAY // 4
        alike = past.alike[:, MARGIN + quarter], past.alike[:, MARGIN + 3 * quarter]
        columns = [np.log(past.age) / 2, past.age / 28, past.weekly, *alike, past.two_apart, *self.matches.T]
        return np.array(columns, dtype=np.float32).T


class Tally:
    """Places [N, T], some of them gaps, to be counted under one weighting after another."""

    def __init__(self, places: np.ndarray, size: int) -> None:
        self._shape = size + 1, places.shape[1]  # row 0 takes the gaps
        self._cells = places * self._shape[1] + np.arange(self._shape[1], 2 * self._shape[1])

    def counts(self, *weightings: np.ndarray) -> np.ndarray:
        """[weightings, size, T], from a weight for each place [N, T] or for each row [N]."""
        rows, columns = self._shape
        counts = np.empty((len(weightings), rows * columns), dtype=np.float32)
        for count, weights in zip(counts, weightings, strict=True):
            each = weights.repeat(columns) if weights.ndim == 1 else weights.ravel()
            count[:] = np.bincount(self._cells.ravel(), each, len(count))
        return counts.reshape(-1, rows, columns)[:, 1:]
