"""Each candidate's share of the past visits that resemble the coming one, whose time is not known.

Shapes: N past visits, C candidates.
"""

import numpy as np

from global_model.deepmove.past_visits import PastVisits, before
from global_model.evidence import bell, hours_apart
from global_model.questions import day_of, weekday
from global_model.trajectory import DAY, HOUR, MINUTE

WEIGHTINGS = 38
SHARES = WEIGHTINGS + 6 + 6
QUICKLY = 45 * MINUTE  # a visit this soon after another is part of the same outing


def next_shares(past: PastVisits) -> tuple[np.ndarray, np.ndarray]:
    """[SHARES, C], and how much data backs each weighting."""
    lately, after_here, this_hour = past.faded(7), past.after_here, _by_the_clock(past)
    weights = [lately, after_here, *this_hour, *_by_recency(past), *_by_route(past), *_by_day(past), *_soonest(past)]
    shares, backing = past.shares(np.array(weights, dtype=np.float32))
    return np.concatenate([shares, past.lent(shares[:3]), _due(past)]), backing


def _by_recency(past: PastVisits) -> list[np.ndarray]:
    in_visits = np.exp2(-np.minimum(past.back / np.array([[2], [8], [30], [1000]]), 30))
    return [*in_visits, past.faded(1), past.faded(30)]


def _by_the_clock(past: PastVisits) -> list[np.ndarray]:
    apart, days = hours_apart(before(past.local), past.local[-1]), before(past.weekday)
    left_at_this_hour = bell(apart, 1.5) * past.fading
    after_this_hour = np.bincount(past.next_then, past.like_today, len(apart))
    return [
        left_at_this_hour,
        left_at_this_hour * past.after_here,
        left_at_this_hour * ((days >= 5) == (past.weekday[-1] >= 5)),
        bell(apart, 4) * (days == past.weekday[-1]) * past.fading,
        after_this_hour,
        after_this_hour * past.after_here,
    ]


def _by_route(past: PastVisits) -> list[np.ndarray]:
    after_here, fading, quick = past.after_here * past.fading, past.fading, past.gap < QUICKLY
    return [
        past.after_here * np.exp2(-np.minimum(np.cumsum(past.after_here[::-1])[::-1] / 3, 30)),
        past.after_both * fading,
        after_here * bell(before(past.log_gap) - past.log_gap[-1], 0.15),
        before(past.visits.type == past.visits.type[-1]) * fading,
        past.after_nearby**6 * fading,
        before(past.here, 2) * fading,
        np.append(past.here[1:], False) * fading,
        after_here * quick,
        after_here * (~quick & ~past.opens_day),
        after_here * past.opens_day,
        quick * fading,
    ]


def _by_day(past: PastVisits) -> list[np.ndarray]:
    """What came later on days like this one, and what opens a day."""
    fading, not_yet = past.fading, ~past.been_today
    as_far_into_the_day = (before(past.in_day) == past.in_day[-1]) * fading
    later_that_day = (past.earlier_that_day(past.here) > 0) * fading
    return [
        past.day_alike,
        as_far_into_the_day,
        as_far_into_the_day * past.after_here,
        later_that_day,
        later_that_day * not_yet,
        past.after_here * fading * not_yet,
        past.opens_day * fading,
        past.opens_day * past.faded(7),
        past.opens_day * fading * (past.weekday == (past.weekday[-1] + 1) % 7),
    ]


def _soonest(past: PastVisits) -> list[np.ndarray]:
    """Each past visit may recur at its own hour. It is the next one only if none that is due sooner happens."""
    until = (past.local - past.now - 10 * MINUTE) % DAY + 10 * MINUTE
    then, fading = weekday(past.now + until), past.faded(21)
    rate = fading * (0.25 + ((then >= 5) == (past.weekday >= 5)) + (then == past.weekday))
    order, none_sooner = np.argsort(until, kind="stable"), np.empty(len(until))
    none_sooner[order] = np.exp(-np.minimum(np.cumsum(rate[order]) / (1.1 * fading @ past.opens_day + 1e-3), 10))
    again = past.been_today & (day_of(past.now + until) == past.day[-1])
    first = 3 * rate * none_sooner
    return [first, first * none_sooner, first * ~again, rate * np.exp(-until / (3 * HOUR))]


def _due(past: PastVisits) -> np.ndarray:
    """[6, C]: of the absences from a place that were as long as this one, how many were about to end."""
    rows, interval = np.arange(len(past.index)), past.interval
    away, visits_away = past.at - past.visits.start[past.last][past.index], len(rows) - past.last[past.index]
    visits_between, same_day = rows - past.previous, past.day == past.day[past.previous]
    longer, as_many = interval > away, visits_between >= visits_away
    flags = [
        longer & (interval < away + DAY // 2),
        longer & (interval < away * 1.5 + DAY),
        visits_between == visits_away,
        as_many & (visits_between <= visits_away * 1.3 + 1),
        same_day,
        longer,
        as_many,
        rows >= 0,
    ]
    counts = past.counts(np.array(flags) * (past.fading * ~past.first_time))
    return counts[:6] / (counts[[5, 5, 6, 6, 7, 7]] + 1)
