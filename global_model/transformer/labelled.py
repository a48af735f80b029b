"""Where a person was on earlier days that the calendar labelled as it does the coming one.

Shapes: S slots ahead, D earlier days, C candidates.
"""

import numpy as np

from global_model.day_labels import against_habit, covering, keys_during, match
from global_model.evidence import index_in
from global_model.features import Features, named
from global_model.questions import Question, weekday
from global_model.trajectory import DAY_S, SLOTS_PER_DAY, Labels
from global_model.transformer.habits import AHEAD, GAP, PastDays, Tally, rows_on_the_clock

LABEL_MEMORY_DAYS = 400  # a yearly label has been seen once
_OLDER_DAYS = 20
_SHARES = ("same_labels", "same_labels_and_weekday", "no_label")


class LabelledDays:
    """The days that the habits read, and after them some older ones with a coming label: leave is rare."""

    def __init__(self, question: Question, past: PastDays) -> None:
        labels, self._stays = question.subject.labels, question.subject.trajectory
        middles, self._past = question.slot_middles(SLOTS_PER_DAY), past
        self._in_use = len(labels) > 0
        back = np.append(past.back, _older_days(labels, middles, past.back[-1], int(self._stays.start[0])))[:, None]
        self._rows = np.full((1, 1), GAP)
        if self._in_use:
            self._rows = rows_on_the_clock(self._stays, past.local - back * DAY_S, question.at)[1]
        self._match = match(labels, middles, middles - back * DAY_S, self._rows != GAP)
        self._weights: tuple[np.ndarray, ...] = ()
        if self._in_use:
            alike = (weekday(past.local - back * DAY_S) >= 5) == (weekday(past.local) >= 5)
            fading = 0.3 + 0.7 * np.exp2((back[0] - back) / 21)
            same, usual = self._match.same * fading, alike * fading * (0.3 + (back % 7 == 0)) * (back <= past.back[-1])
            self._weights = same * (0.2 + 0.8 * alike), same * (back % 7 == 0), self._match.unlabelled * fading * alike
            self._weights += (usual,)

    def shares(self, candidates: np.ndarray, *, rooms: bool = False) -> Features:
        """[C, S] each, from 0 to 1."""
        counts = np.zeros((len(_SHARES) + 1, len(candidates) + 1, SLOTS_PER_DAY), dtype=np.float32)
        if self._in_use:
            index = np.append(index_in(candidates, self._stays.room if rooms else self._stays.building), GAP)
            counts = Tally(index.take(self._rows), len(candidates) + 1).counts(*self._weights)
        totals = counts.sum(axis=1, keepdims=True)
        (same, _, unlabelled, usual), days = counts / (totals + 1e-6), totals[0] + totals[2]
        overruled = against_habit(same + unlabelled, days / (days + 1), usual, self._past.off[0, AHEAD])
        return named(_SHARES, counts[:-1] / (totals[:-1] + 0.3)) | overruled

    def slot_features(self) -> Features:
        """[S] each."""
        past, nothing = self._past, np.zeros(SLOTS_PER_DAY)
        same, _, unlabelled, _ = [(each * (self._rows != GAP)).sum(axis=0) for each in self._weights] or [nothing] * 4
        lately = past.fading(3) / past.fading(3).sum()
        alike = self._match.same + self._match.unlabelled
        return {
            "is_off": past.off[0, AHEAD],
            "lately_off": lately @ past.off[1:, AHEAD],
            "known_label": self._match.known,
            "new_label": self._match.new,
            "backing_same_labels": np.log1p(same) / 2,
            "backing_no_label": np.log1p(unlabelled) / 2,
            "lately_other_labels": lately @ (1 - alike[: len(lately)]) * alike.any(axis=0),
        }

    def day_features(self) -> Features:
        """[D] each."""
        days = len(self._past.back)
        return {
            "same_labels": self._match.same[:days].mean(axis=1),
            "no_label": self._match.unlabelled[:days].mean(axis=1),
        }


def _older_days(labels: Labels, middles: np.ndarray, beyond: int, first_seen: int) -> np.ndarray:
    """How many days back each is, the latest first."""
    back = np.arange(beyond + 1, min((middles[0] - first_seen) // DAY_S, LABEL_MEMORY_DAYS) + 1)
    if not len(back) or not len(labels):
        return back[:0]
    keys, first, last = keys_during(labels, middles), middles[0] - back * DAY_S, middles[-1] - back * DAY_S
    chosen = np.zeros(len(back), dtype=bool)
    for key in keys:  # each has its share of the days, so that a daily label does not crowd out a rare one
        chosen[np.flatnonzero(covering(labels[labels.key == key], first, last))[: _OLDER_DAYS // len(keys)]] = True
    return back[chosen]
