"""Asking the networks about one person, and putting names to their answers."""

from __future__ import annotations

import math
from dataclasses import dataclass, replace
from datetime import datetime, timedelta

import numpy as np

from assistant.calendars.calendars import Calendars
from assistant.errors import AssistantError, NoHistoryError
from assistant.forecasts.adapters import Adapters
from assistant.forecasts.appointments import with_appointment, with_new_addresses
from assistant.forecasts.forecast import Explanation, Forecast, LikelyPlace, NextVisit, Reason, Slot
from assistant.forecasts.global_models import GlobalModels
from assistant.forecasts.reasons import Reasons, attended, worth_explaining
from assistant.forecasts.subjects import Subjects, is_sparse
from assistant.history.history import History
from assistant.places.places import Places
from assistant.times import Clock, instant, seconds
from global_model.adapter import Adapter
from global_model.deepmove.sparse import usual_rooms
from global_model.place_types import PLACE_TYPES
from global_model.predictor import Predictor, predictor
from global_model.questions import Question, SlotProbabilities, VisitProbabilities, at_work
from global_model.trajectory import HOUR_S, SLOT_S, SLOTS_PER_DAY

LATEST_STAYS = 1000  # all that the evidence reads, so ten years of history cost no more than one
MOST_HOURS = 7 * 24
LISTED = 10


@dataclass(frozen=True)
class Asked:
    """A question, and the network and adapter that will answer it."""

    question: Question
    predictor: Predictor
    adapter: Adapter | None
    notice: str | None


class Forecaster:
    def __init__(
        self,
        places: Places,
        history: History,
        calendars: Calendars,
        subjects: Subjects,
        models: GlobalModels,
        adapters: Adapters,
        clock: Clock,
    ) -> None:
        self._places, self._history, self._calendars, self._subjects = places, history, calendars, subjects
        self._models, self._adapters, self._clock = models, adapters, clock

    def forecast(
        self, at: datetime | None = None, *, hours: float = 24, adapter: bool = True, addresses: bool = False
    ) -> Forecast:
        """Slots from `at` rounded down, as known at `at`. `addresses` adds appointments that are at no place yet."""
        if not 0 < hours <= MOST_HOURS:
            raise AssistantError(f"A forecast covers more than 0 and at most {MOST_HOURS} hours, not {hours:g}.")
        asked = self.ask(at, adapter=adapter, ahead=timedelta(days=math.ceil(hours / 24)))
        question, count, slots = asked.question, math.ceil(hours * HOUR_S / SLOT_S), list[Slot]()
        for first in range(0, count, SLOTS_PER_DAY):
            day = _days_on(question, first // SLOTS_PER_DAY)
            slots += self._named(day, asked.predictor.slots(day, min(count - first, SLOTS_PER_DAY), asked.adapter))
        return Forecast(
            at=datetime.fromtimestamp(question.at, question.zone),
            slots=tuple(self._with_new_addresses(question, slots) if addresses else slots),
            model=asked.predictor.preset.model,
            personalised=asked.adapter is not None,
            last_seen=datetime.fromtimestamp(question.subject.trajectory.end[-1], question.zone),
            notice=asked.notice,
        )

    def next_visit(
        self, at: datetime | None = None, *, arriving: datetime | None = None, adapter: bool = True
    ) -> NextVisit:
        """The first visit to begin after `at`; with `arriving`, given that it begins then."""
        asked, odds = self.visit_odds(at, arriving, adapter)
        question, places = asked.question, self._places
        rooms, within, shares = usual_rooms(question.subject.trajectory)
        mostly_in = dict(zip(within[shares >= 0.5].tolist(), rooms[shares >= 0.5].tolist(), strict=True))
        order, likeliest = np.argsort(-odds.p, kind="stable")[:LISTED], []
        for building, p in zip(odds.buildings[order].tolist(), odds.p[order].tolist(), strict=True):
            room = places.room_name(mostly_in[building]) if building in mostly_in else None
            likeliest.append(LikelyPlace(places.get(building), room, p))
        early, middle, late = (datetime.fromtimestamp(time, question.zone) for time in odds.arrives)
        visit = NextVisit(
            at=datetime.fromtimestamp(question.at, question.zone),
            places=tuple(likeliest),
            p_new=odds.p_new,
            type=PLACE_TYPES[int(odds.p_type.argmax())],
            arrives=middle,
            arrives_between=(early, late),
            personalised=asked.adapter is not None,
            notice=asked.notice,
        )
        return visit if arriving else with_appointment(visit, self._calendars, self._history.position(visit.at))

    def explain(self, target: datetime, *, at: datetime | None = None) -> Explanation:
        """Why the forecast for `target`, as known at `at`, says what it does."""
        at = at or self._clock()
        ahead_s = seconds(target) - seconds(at)
        if not 0 <= ahead_s < MOST_HOURS * HOUR_S - SLOT_S:
            raise AssistantError(
                "Only the coming week can be explained. For an earlier time, also say --at, before it."
            )
        days, index = divmod(seconds(target) // SLOT_S - seconds(at) // SLOT_S, SLOTS_PER_DAY)
        asked = self.ask(at, ahead=timedelta(days=days + 1))
        day, at = _days_on(asked.question, days), datetime.fromtimestamp(asked.question.at, asked.question.zone)
        slot = self._named(day, asked.predictor.slots(day, index + 1, asked.adapter))[index]
        target, places = target.astimezone(slot.start.tzinfo), dict(worth_explaining(slot))
        effects = asked.predictor.effects(day, index, [building.id for building in places], asked.adapter)
        reasons = Reasons(self._history, self._calendars, asked.question, target)
        visits = attended(self._history, *asked.predictor.attention(day, index, asked.adapter), list(places), at)
        found = list(map(reasons.of, places, places.values(), effects))
        if (booked := self._with_new_addresses(asked.question, [slot])[0]) is not slot:
            found = [replace(reason, p=reason.p * (1 - booked.p)) for reason in found]
            found.insert(0, Reason(booked.building, booked.p, None, ("Your calendar has an event there.",)))
        return Explanation(at, target, tuple(found), visits)

    def visit_odds(
        self, at: datetime | None, arriving: datetime | None, adapter: bool = True
    ) -> tuple[Asked, VisitProbabilities]:
        at = at or self._clock()
        wait = timedelta(seconds=seconds(arriving) - seconds(at) if arriving else 0)
        if wait < timedelta():
            raise AssistantError("The arrival cannot be before the moment that the question is asked.")
        asked = self.ask(at, "deepmove", adapter=adapter, ahead=max(wait, timedelta(days=1)))
        return asked, asked.predictor.visit(asked.question, seconds(arriving) if arriving else None, asked.adapter)

    def ask(
        self, at: datetime | None, model: str | None = None, *, adapter: bool = True, ahead: timedelta = timedelta(1)
    ) -> Asked:
        """With no `model`, the one that suits how much of the day their history covers."""
        at = at or self._clock()
        subject = self._subjects.read(at, latest=self._subjects.stays_to_read(at, LATEST_STAYS), ahead=ahead)
        if not len(subject.trajectory):
            raise self._no_history()
        base = self._models.serving(model or ("deepmove" if is_sparse(subject.trajectory) else "transformer"))
        own, notice = self._adapters.serving(base, at) if adapter else (None, None)
        question = Question(self._subjects.with_site_keys(subject, base.preset), seconds(at), self._history.zone(at))
        return Asked(question, predictor(base), own, notice)

    def _with_new_addresses(self, question: Question, slots: list[Slot]) -> list[Slot]:
        last_seen = instant(int(question.subject.trajectory.end[-1]))
        return with_new_addresses(slots, self._calendars, instant(question.at), last_seen)

    def _no_history(self) -> NoHistoryError:
        if span := self._history.span():
            return NoHistoryError(f"Nothing is known by then: the history starts at {span[0]:%Y-%m-%d %H:%M}.")
        return NoHistoryError(
            "There is no history yet. Add some with `wherenext import FILE`, or say `wherenext here PLACE`."
        )

    def _named(self, question: Question, odds: SlotProbabilities) -> list[Slot]:
        places, zone = self._places, question.zone
        order = np.argsort(-odds.p, axis=1, kind="stable")[:, :LISTED]
        named = np.fromiter(places.each(odds.buildings.tolist()), dtype=object)[order]
        chances = np.take_along_axis(odds.p, order, axis=1)
        inside = np.hstack([np.zeros((len(order), 1)), odds.p_room * (odds.room_building == order[:, :1])])
        room_names = places.room_names(odds.rooms.tolist())
        rooms = [room_names.get(room) for room in np.append(0, odds.rooms)[inside.argmax(1)].tolist()]
        p_rooms = (chances[:, 0] * inside.max(1)).tolist()
        middles = question.slot_middles(len(order))
        columns = (  # in the order of a slot's fields
            [datetime.fromtimestamp(start, zone) for start in (middles - SLOT_S // 2).tolist()],
            ["work" if working else "home" for working in at_work(question.local(middles)).tolist()],
            named[:, 0].tolist(),
            chances[:, 0].tolist(),
            rooms,
            [None if room is None else p for room, p in zip(rooms, p_rooms, strict=True)],
            odds.p_new.tolist(),
            odds.p_present.tolist(),
            map(tuple, map(zip, named[:, 1:].tolist(), chances[:, 1:].tolist())),
        )
        return list(map(Slot, *columns))


def _days_on(question: Question, days: int) -> Question:
    """A later day is the same question with a staler history."""
    return replace(question, at=max(question.at, (question.at // SLOT_S + days * SLOTS_PER_DAY) * SLOT_S))
