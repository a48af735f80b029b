"""Each candidate's share of the past visits that resemble one at a given time.

Shapes: N past visits, C candidates, Q queries.
"""

from enum import IntEnum

import numpy as np

from global_model.deepmove.past_visits import PastVisits
from global_model.evidence import bell, hours_apart, log_time
from global_model.questions import day_of, weekday
from global_model.trajectory import HOUR, MINUTE

TIMED_WEIGHTINGS = 18
TIMED_SHARES = TIMED_WEIGHTINGS + 4 + 3
_STEPS = 128  # the latest, that say how far they go in a given time


class Asking(IntEnum):
    NEXT = 0  # which visit comes next?
    ARRIVING = 1  # the same, given when it begins
    SEEN = 2  # where are they at this instant, whatever came between?


def timed_shares(
    past: PastVisits, asking: np.ndarray, times: np.ndarray, local: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """[Q, TIMED_SHARES, C], and how much data backs each weighting. Both are zero where no time is given."""
    shares = np.zeros((len(times), TIMED_SHARES, past.size), dtype=np.float32)
    backing, given = np.zeros((len(times), TIMED_WEIGHTINGS)), asking != Asking.NEXT
    if given.any():
        wait = times[given, None] - past.visits.start[-1]
        such_a_gap = bell(past.log_gap - log_time(wait), 0.08) * past.fading
        own, backing[given] = past.shares(_weights(past, asking[given], local[given, None], such_a_gap))
        others = np.stack([*_as_long_away(past, times[given, None]), _as_far(past, such_a_gap)], axis=1)
        shares[given] = np.concatenate([own, past.lent(own[:, :2]), others], axis=1)
    return shares, backing


def _weights(past: PastVisits, asking: np.ndarray, local: np.ndarray, such_a_gap: np.ndarray) -> np.ndarray:
    """[Q, TIMED_WEIGHTINGS, N]"""
    visits, fading, lately = past.visits, past.fading, past.faded(10)
    half = (asking == Asking.SEEN)[:, None] * ((visits.seen_until - visits.start) // 2)
    apart = np.maximum(hours_apart(past.local + half, local) - half / HOUR, 0).astype(np.float32)
    exact, narrow, medium, wide = (bell(apart, hours) for hours in (0.15, 0.4, 1.2, 3))
    day, days = weekday(local), weekday(past.local + half)
    alike, weekly = (day >= 5) == (days >= 5), day == days
    weights = [
        medium * fading,
        medium * alike * lately,
        exact * fading,
        narrow * fading,
        wide * fading,
        narrow * alike * fading,
        medium * past.faded(3),
        narrow * weekly * past.faded(21),
        medium * weekly * fading,
        weekly * fading,
        medium * (past.after_here * fading),
        wide * (past.after_here * lately),
        medium * (past.after_nearby**6 * fading),
        wide * past.day_alike,
        such_a_gap,
        such_a_gap * past.after_here,
        such_a_gap * medium,
        medium * past.opens_day * (day_of(local) != past.day[-1]),
    ]
    return np.array(weights, dtype=np.float32).swapaxes(0, 1)


def _as_long_away(past: PastVisits, times: np.ndarray) -> np.ndarray:
    """[2, Q, C]: how many of a place's absences were about as long as this one would be, and how many longer."""
    away, returns = times - past.visits.start[past.last][past.index], past.fading * ~past.first_time
    as_long = bell(np.log((past.interval + 10 * MINUTE) / (away + 10 * MINUTE)), 0.25)
    return past.counts(np.array([as_long, past.interval > away]) * returns) / (past.counts(returns) + 1)


def _as_far(past: PastVisits, such_a_gap: np.ndarray) -> np.ndarray:
    """[Q, C]: how often they went as far as each candidate is, in such a time."""
    weights, distances = such_a_gap[:, -_STEPS:], past.between[past.index[-1]]
    as_far = bell(past.step[-_STEPS:, None] - distances, 0.05) * ~past.unplaced
    return weights @ as_far / (weights.sum(axis=1, keepdims=True) + 0.5)
