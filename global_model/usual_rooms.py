"""Rooms by counting, for DeepMove's answers: it knows only buildings."""

import numpy as np

from global_model.evidence import latest_rows
from global_model.trajectory import DAY, Trajectory


def usual_rooms(stays: Trajectory) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Each room's id, its building's id, and its share of the time that they lately spent in that building."""
    rooms, index = np.unique(stays.room, return_inverse=True)
    age = np.minimum((stays.end[-1] - stays.end) / (14 * DAY), 50)
    weights = (stays.seen_until - stays.start + 1) * np.exp2(-age)
    buildings = stays.building[latest_rows(index + 1, len(rooms))]
    shares = np.bincount(index, weights) / np.bincount(stays.building, weights)[buildings]
    return rooms[rooms > 0], buildings[rooms > 0], shares[rooms > 0]
