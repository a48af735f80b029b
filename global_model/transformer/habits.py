"""Each candidate's share of each coming slot on earlier days, under many views of which days matter.

Shapes: S slots ahead, A those slots and a margin either side, D earlier days, C candidates.
"""

import numpy as np

from global_model.trajectory import SLOTS_PER_DAY
from global_model.transformer.past_days import AHEAD, AROUND, GAP, MARGIN, Grid, tally

HABITS, BACKING = 22, 11
_INNER = slice(MARGIN, MARGIN + SLOTS_PER_DAY)


def _blur(width: float) -> np.ndarray:
    """[A, A]: a bell of weights around each slot."""
    slots = np.arange(SLOTS_PER_DAY + 2 * MARGIN)
    bell = np.exp(-0.5 * ((slots[:, None] - slots) / width) ** 2)
    # Weights too small to matter would become subnormal numbers, which are slow.
    return (bell / bell.sum(axis=0) * (bell > 1e-4)).astype(np.float32)


_AROUND = _blur(5)
_NARROW, _WIDE = _blur(1.5)[:, _INNER].copy(), _AROUND[:, _INNER].copy()
_DAILY, _MONTHLY, _WEEKLY, _ALIKE, _LATELY_ALIKE = 0, 3, 4, 10, 11  # rows of the shares


def _day_weights(grid: Grid) -> np.ndarray:
    """[10, D]"""
    past = grid.past
    fortnight, weeks = past.fading(14), past.weekly * past.fading(21)
    matches = grid.matches[:, [1, 3]].T
    began_like_today = np.exp(4 * (matches - matches.max(axis=1, keepdims=True))) * fortnight
    # Mondays may be like Wednesdays: weigh each day by how well it agrees with this weekday on other weeks.
    ahead = grid.days[:, AHEAD].astype(np.int8)
    agree = ((ahead[:, None] == ahead[past.weekly]) & (ahead != GAP)[:, None]).sum(axis=2, dtype=np.int8)
    agree[past.weekly, np.arange(agree.shape[1])] = 0
    kinship = agree @ weeks[past.weekly] / SLOTS_PER_DAY / (weeks.sum() - weeks + 1e-3)
    weights = [
        *(past.fading(half_life) for half_life in (1, 2.5, 7, 30)),
        weeks,
        past.age == 1,
        past.weekly & (past.age <= 7),
        *began_like_today,
        np.exp(8 * (kinship - kinship.max())) * fortnight,
    ]
    return np.array(weights, dtype=np.float32)


def _as_shares(counts: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    totals = counts.sum(axis=-2, keepdims=True)
    return counts / (totals + 0.2), totals


def habits(grid: Grid) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Shares from 0 to 1 [HABITS, C, S], how much data backs them [BACKING, S], and the rate of leaving [C, S]."""
    past, size, days = grid.past, grid.size, grid.days[:, AROUND]
    there = (days.astype(np.int8)[:, None] == np.arange(size, dtype=np.int8)[:, None]).astype(np.float32)  # [D, C, A]
    weights = _day_weights(grid)
    by_day = (weights @ there.reshape(len(days), -1)).reshape(len(weights), size, -1)

    # Which other weekdays are like this one can differ between morning and evening.
    weekly = np.vstack([_as_shares(by_day[_WEEKLY])[0], np.zeros(days.shape[1], np.float32)])
    agree = weekly[days, np.arange(days.shape[1])] @ _AROUND
    kin = np.exp(5 * (agree - agree.max(axis=0))) * (past.fading(14) * ~past.weekly)[:, None]
    alike, usual = past.alike * past.fading(10)[:, None], (0.3 + past.alike) * past.fading(7)[:, None]
    by_slot = [
        tally(days, alike, size),
        tally(days, past.alike * past.fading(4)[:, None], size),
        tally(days, alike * past.two_apart[:, None], size),
        tally(days, kin, size),
        tally(grid.filled, usual, size),
    ]
    shares, totals = _as_shares(np.concatenate([by_day, by_slot]))

    before = grid.days[:, AROUND.start - 1 : -1]
    moved = usual * (before != days)
    leaving = np.minimum(tally(before, moved, size) @ _NARROW / (tally(days, usual, size) @ _WIDE + 0.3), 1)
    arriving = tally(days, moved, size) @ _NARROW / usual[:, _INNER].sum(axis=0)
    evidence = [
        shares[1:_LATELY_ALIKE, :, _INNER],
        shares[_LATELY_ALIKE + 1 :, :, _INNER],
        shares[[_ALIKE, _WEEKLY, _LATELY_ALIKE]] @ _NARROW,
        shares[[_ALIKE, _WEEKLY, _DAILY, _MONTHLY]] @ _WIDE,
        [leaving, arriving],
    ]
    totals, asked = totals[:, 0, _INNER], [1, 2, 4, 5, 7]
    present = totals[asked] / (weights[asked].sum(axis=1, keepdims=True) + 0.2)
    present_alike = totals[_ALIKE] / (alike[:, _INNER].sum(axis=0) + 0.2)
    backing = np.vstack([present, present_alike, np.log1p(totals[[2, 3, 4, 9, _ALIKE]]) / 2])
    return np.concatenate(evidence), backing, leaving
