"""Each candidate's share of each coming slot on earlier days, under many views of which days matter.

Shapes: S slots ahead, A those slots and a margin either side, D earlier days, C candidates.
"""

import numpy as np

from global_model.trajectory import SLOTS_PER_DAY
from global_model.transformer.past_days import AHEAD, AROUND, GAP, MARGIN, Grid, Tally

HABITS, BACKING, REPEATS = 20, 10, 3
_SAMPLED_EVERY = 3  # slots
_INNER = slice(MARGIN, MARGIN + SLOTS_PER_DAY)


def _blur(width: float) -> np.ndarray:
    """[A, S]: a bell of weights around each slot."""
    slots = np.arange(SLOTS_PER_DAY + 2 * MARGIN)
    bell = np.exp(-0.5 * ((slots[:, None] - slots[_INNER]) / width) ** 2)
    # Weights too small to matter would become subnormal numbers, which are slow.
    return (bell / bell.sum(axis=0) * (bell > 1e-4)).astype(np.float32)


_NARROW, _WIDE = _blur(1.5), _blur(5)
_HALF_LIVES = np.array([1, 2.5, 7, 30])[:, None]  # days
# Rows of the shares: first those of `_day_weights`, and then those whose weights differ from slot to slot.
_PAST_DAY, _PAST_DAYS, _PAST_WEEK, _PAST_MONTH, _WEEKLY, _YESTERDAY, _LAST_WEEK, _BEGAN_ALIKE = range(8)
_ALIKE, _LATELY_ALIKE = 9, 10


def _day_weights(grid: Grid) -> np.ndarray:
    """[9, D]"""
    past, matches = grid.past, grid.matches[:, 1::2].T
    began_like_today = np.exp(4 * (matches - matches.max(axis=1, keepdims=True))) * past.fading(14)
    weights = [
        *np.exp2(past.age / -_HALF_LIVES),
        past.weekly * past.fading(21),
        past.age == 1,
        past.weekly & (past.age <= 7),
        *began_like_today,
    ]
    return np.array(weights, dtype=np.float32)


def repeats(grid: Grid) -> np.ndarray:
    """[REPEATS, C]: how often being at a place meant being there a day later, and a week later; and out of how much.

    It tells someone whose habits hold from someone whose habits are chance.
    """
    days, rates = grid.days[:, AHEAD][:, ::_SAMPLED_EVERY] - GAP, []
    weights = grid.past.fading(21)[:, None] * (days > 0)
    for apart in (1, 7):
        then, later, seen = days[apart:].ravel(), days[:-apart].ravel(), weights[:-apart].ravel()
        total = np.bincount(then, seen, grid.size + 1)[1:]
        rates.append(np.bincount(then, seen * (then == later), grid.size + 1)[1:] / (total + 1))
    return np.array([*rates, np.log1p(total) / 4])


def habits(grid: Grid) -> tuple[list[np.ndarray], np.ndarray, np.ndarray]:
    """Shares from 0 to 1, in parts of [HABITS, C, S]; the data behind them [BACKING, S]; the rate of leaving [C, S]."""
    size, days, before = grid.size, grid.days[:, AROUND], grid.days[:, AROUND.start - 1 : -1]
    there = days.astype(np.int8)[:, None] == np.arange(size, dtype=np.int8)[:, None]  # [D, C, A]
    weights = _day_weights(grid)
    by_day = (weights @ there.reshape(len(days), -1).astype(np.float32)).reshape(len(weights), size, -1)
    alike, lately_alike, alternate, usual = grid.past.by_slot
    moved = usual * (before != days)
    by_slot = Tally(days, size).counts(alike, lately_alike, alternate, usual, moved)
    occupied, came = by_slot[-2:]
    shares = np.concatenate([by_day, by_slot[:-2], Tally(grid.filled, size).counts(usual)])
    totals = shares.sum(axis=1)
    shares /= totals[:, None] + 0.2

    leaving = np.minimum(Tally(before, size).counts(moved) @ _NARROW / (occupied @ _WIDE + 0.3), 1)
    evidence = [
        shares[_PAST_DAYS:_LATELY_ALIKE, :, _INNER],  # the two that rest on the fewest days are only used smoothed
        shares[_LATELY_ALIKE + 1 :, :, _INNER],
        shares[[_ALIKE, _WEEKLY, _LATELY_ALIKE]] @ _NARROW,
        shares[[_ALIKE, _WEEKLY, _PAST_DAY, _PAST_MONTH]] @ _WIDE,
        leaving,
        came[None] @ _NARROW / usual[:, _INNER].sum(axis=0),
    ]
    totals, asked = totals[:, _INNER], [_PAST_DAYS, _PAST_WEEK, _WEEKLY, _YESTERDAY, _BEGAN_ALIKE]
    present = totals[asked] / (weights[asked].sum(axis=1, keepdims=True) + 0.2)
    present_alike = totals[_ALIKE, None] / (alike[:, _INNER].sum(axis=0) + 0.2)
    amounts = np.log1p(totals[[_PAST_WEEK, _PAST_MONTH, _WEEKLY, _ALIKE]]) / 2
    return evidence, np.concatenate([present, present_alike, amounts]), leaving[0]
