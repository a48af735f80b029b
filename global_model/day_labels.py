"""What the calendar says of whole days, and which earlier moments it said the same of.

A label means nothing by itself, unless it is a standard marker of time off. The rest is learned from where the person
was when they had it before.
"""

from typing import NamedTuple

import numpy as np

from global_model.features import Features
from global_model.questions import Question, weekday
from global_model.trajectory import Labels, Plans, Trajectory

OVERRULED = ("raised_by_labels", "ruled_out_by_labels", "usual_but_labelled_off")
_LATEST_VISITS = 20
_MOST_LABELS = 6  # of those that are asked about, so that a crowded calendar costs no more than a plain one
# What is left of an earlier moment's weight, by the number of such labels.
_LACKS_LABELS, _HAS_OTHERS = np.array([[0.08], [0.25]]) ** np.arange(_MOST_LABELS + 1)


def covering(labels: Labels, times: np.ndarray, until: np.ndarray | None = None) -> np.ndarray:
    """How many of the labels cover each instant, or some of the time from it `until` another."""
    begun = labels.start.searchsorted(times if until is None else until, "right")
    return begun - np.sort(labels.end).searchsorted(times, "right")


def is_off(labels: Labels, times: np.ndarray) -> np.ndarray:
    return covering(labels[labels.off > 0], times) > 0 if labels.off.any() else np.zeros(times.shape, dtype=bool)


def keys_during(labels: Labels, times: np.ndarray) -> list[int]:
    """Of the labels between the first and the last of these instants, the most used first."""
    keys = dict.fromkeys(labels.key[(labels.start <= times.max()) & (labels.end > times.min())].tolist())
    return sorted(keys, key=lambda key: -np.count_nonzero(labels.key == key))[:_MOST_LABELS]


class LabelMatch(NamedTuple):
    """T instants that are asked about, each beside N earlier ones."""

    same: np.ndarray  # [N, T] weights up to 1; zero unless the instant has a label that an earlier one had
    unlabelled: np.ndarray  # [N, T] the same for an instant with no such label, if the person uses labels at all
    known: np.ndarray  # [T] it has a label that an earlier one had
    new: np.ndarray  # [T] it has a label that no earlier one had


def match(labels: Labels, times: np.ndarray, earlier: np.ndarray, seen: np.ndarray | bool = True) -> LabelMatch:
    """`earlier` is [N, T] or [N, 1], and `seen` says at which of those the person's place is known."""
    shape = len(earlier), len(times)
    if not len(labels):
        nothing = np.zeros(shape, dtype=np.float32)
        return LabelMatch(nothing, nothing, nothing[0], nothing[0])
    shared, known, new = np.zeros(shape, int), np.zeros(len(times), int), np.zeros(len(times), dtype=bool)
    for key in keys_during(labels, times):
        its_own = labels[labels.key == key]
        now, then = covering(its_own, times) > 0, covering(its_own, earlier) > 0
        if (then & seen).any():
            shared, known = shared + (now & then), known + now
        else:
            new |= now
    had = covering(labels, earlier)
    weights = _LACKS_LABELS.take(known - shared) * _HAS_OTHERS.take(had - shared, mode="clip")
    weights /= weights.max(axis=0)
    return LabelMatch(weights * (shared > 0), weights * (known == 0) * had.any(), known > 0, new)


def against_habit(labelled: np.ndarray, sureness: np.ndarray, usual: np.ndarray, off: np.ndarray) -> Features:
    """From each place's share on days with these labels and on any day: how far the labels overrule the habit.

    `sureness`, from 0 to 1, grows with the number of such days. All four broadcast, and each result is from 0 to 1.
    """
    raised, ruled_out = np.maximum(labelled - usual, 0), np.maximum(usual - labelled, 0) / (usual + 0.1)
    return dict(zip(OVERRULED, (sureness * raised, sureness * ruled_out, off * usual), strict=True))


def plans_overruled(planned: Features, overruled: Features) -> Features:
    """A routine meeting stays in the calendar on a day at home or on leave. An appointment elsewhere is still kept."""
    routine = planned["plans_seen"]
    return {
        "plan_ruled_out_by_labels": planned["during_plan"] * overruled["ruled_out_by_labels"],
        "routine_plan_ruled_out_by_labels": routine * overruled["ruled_out_by_labels"],
        "routine_plan_labelled_off": routine * overruled["usual_but_labelled_off"],
    }


def lapsed(coming: Plans, question: Question, visits: Trajectory) -> np.ndarray:
    """Whether each is a regular meeting during time off, at a place that belongs to several of their working days."""
    plans, found = question.subject.plans, is_off(question.subject.labels, coming.start)
    for row in np.flatnonzero(found):
        days = weekday((visits.start + visits.offset)[visits.building == coming.building[row]][-_LATEST_VISITS:])
        regular = coming.series[row] in plans.series[plans.end <= question.at]
        found[row] = regular and len(set(days.tolist())) > 1 and (days >= 5).mean() < 0.1
    return found
