"""When the next visit begins, given its place. The time head speaks of any place, and knows little beyond a day."""

import numpy as np

from global_model.day_labels import is_off
from global_model.deepmove.evidence import WAITS_S
from global_model.deepmove.visits import visits_of
from global_model.evidence import bell, hours_apart
from global_model.questions import Question, weekday
from global_model.trajectory import DAY_S, HOUR_S, MINUTE_S

_STEP_S = 5 * MINUTE_S
_EDGES_S = np.append(np.arange(0, WAITS_S[-2] + 1, _STEP_S), WAITS_S[-1])  # the last wait is anything over a week
_CLOCKS_S = np.arange(_STEP_S // 2, DAY_S, _STEP_S)
_LATEST_VISITS, _HALF_LIFE_DAYS, _WIDTH_HOURS = 100, 30, 0.75
_ANOTHER_WEEKDAY, _ANY_TIME = 0.2, 0.05  # of the weight of a recent visit at that time on that weekday
_SUNDAY = 6


def quartiles_of_wait(question: Question, building: int, over: np.ndarray) -> np.ndarray:
    """In seconds. `over` is the chance that the wait is over by each of `WAITS_S[1:]`, wherever they go."""
    chances = np.diff(np.interp(_EDGES_S, WAITS_S, [0, *over]))
    times = question.at + (_EDGES_S[:-1] + _EDGES_S[1:]) // 2
    by_then = (chances * (_arrivals_like(question, building, times) + _ANY_TIME)).cumsum()
    return np.interp(np.array([0.25, 0.5, 0.75]) * by_then[-1], np.append(0, by_then), _EDGES_S)


def _arrivals_like(question: Question, building: int, times: np.ndarray) -> np.ndarray:
    """How often they have come there at such a time on such a day. A plan counts as much as their most usual time."""
    subject, visits = question.subject, visits_of(question.subject.trajectory)
    visits, local = visits[visits.building == building][-_LATEST_VISITS:], question.local(times)

    def day(local: np.ndarray, times: np.ndarray) -> np.ndarray:
        return np.where(is_off(subject.labels, times), _SUNDAY, weekday(local))

    came = visits.start + visits.offset
    then, days = day(came, visits.start), np.arange(7)[:, None]
    alike = np.where(then == days, 1, _ANOTHER_WEEKDAY * ((then >= 5) == (days >= 5)))
    fading = np.exp2((visits.start - visits.start[-1:]) / (_HALF_LIFE_DAYS * DAY_S))
    week = alike * fading @ bell(hours_apart(came[:, None], _CLOCKS_S), _WIDTH_HOURS)  # [weekdays, clocks]
    usual = np.append(week[day(local, times), local % DAY_S // _STEP_S][:-1], week.mean())
    planned = subject.plans.start[(subject.plans.building == building) & (subject.plans.end > question.at)]
    return np.maximum(usual, week.max() * bell((times - planned[:, None]) / HOUR_S, _WIDTH_HOURS).max(0, initial=0))
