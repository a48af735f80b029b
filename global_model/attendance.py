"""What became of a person's earlier plans, as evidence about the coming ones.

Shapes: P coming plans, E earlier plans, C candidates.
"""

import numpy as np

from global_model.evidence import one_hot, stay_at
from global_model.trajectory import DAY, Plans, Trajectory

RATES, INSTEAD = 6, 3
_LOOKED_AT = np.array([1, 2, 3])  # quarters of the way through a plan


class Attendance:
    def __init__(self, stays: Trajectory, plans: Plans, coming: Plans, at: int) -> None:
        past = plans[plans.end <= at]
        self._rows = stay_at(stays, past.start[:, None] + (past.end - past.start)[:, None] * _LOOKED_AT // 4)
        self._seen = self._rows >= 0
        self._went = (self._seen & (stays.building[self._rows] == past.building[:, None])).any(axis=1)
        age = np.maximum(stays.end[-1] - past.start, 0) / DAY
        series, building = coming.series[:, None] == past.series, coming.building[:, None] == past.building
        same_hour = building & (coming.start[:, None] % DAY == past.start % DAY)
        alike = np.array([series, same_hour, building, building, np.ones_like(series)])
        self._weights = alike * 0.5 ** (age / np.array([14, 14, 3, 14, 5])[:, None, None])  # [5, P, E]

    def rates(self) -> np.ndarray:
        """[RATES, P]: how often they really went, to this series, to this building and to anything."""
        seen = self._weights @ self._seen.any(axis=1)
        return np.concatenate([(self._weights @ self._went + 0.25) / (seen + 0.5), np.log1p(seen[3:4]) / 2])

    def instead(self, index: np.ndarray, size: int) -> np.ndarray:
        """[INSTEAD, P, C]: where they were during plans like these, whether they went or not."""
        there = one_hot(np.where(self._seen, index[self._rows], -1).T, size).sum(axis=0) / len(_LOOKED_AT)
        counts = self._weights[:INSTEAD] @ there
        return counts / (counts.sum(axis=-1, keepdims=True) + 0.3)
