"""Portable DeepMove: recurrence and historical attention over evidence, and a pointer at the person's own places.

Shapes: B examples, C candidates, M remembered visits, Q queries, W width.
"""

from typing import ClassVar

import torch
from torch import nn

from global_model.deepmove.blocks import History, Mobility
from global_model.deepmove.evidence import (
    PLACE_EVIDENCE,
    QUERY_FEATURES,
    RECENT,
    STATE_FEATURES,
    TIMED_EVIDENCE,
    VISIT_FEATURES,
    WAIT_EVIDENCE,
    WAITS,
)
from global_model.deepmove.next_shares import SHARES
from global_model.deepmove.portable import PortableDeepMove
from global_model.deepmove.timed_shares import TIMED_SHARES
from global_model.network import NEVER, Losses, Network, PlaceVectors, Tensors, rows_of, surprise_of, with_logs
from global_model.place_types import PLACE_TYPES

_TIME, _PLACE, _TYPE = 32, 24, 8  # the widths of a visit's three embeddings
_LOOKS = 3  # at the history for each query, so that one can follow the hour and another the route


class PointerDeepMove(Network):
    varying_axes: ClassVar = {
        **{name: {0: "places"} for name in ("shares", "places", "types", "favourite", "is_candidate", "site_place")},
        **{name: {0: "queries", 1: "places"} for name in ("timed_shares", "timed")},
        "queries": {0: "queries"},
    }

    def __init__(self, preset: PortableDeepMove) -> None:
        super().__init__()
        self.preset, width = preset, preset.width
        self.evidence = nn.Linear(2 * SHARES + PLACE_EVIDENCE, width)
        self.place = nn.Linear(width, width)
        self.vectors = PlaceVectors(preset, width)
        self.state = nn.Linear(STATE_FEATURES, width)
        self.query = nn.Linear(QUERY_FEATURES, width)
        self.situation = nn.Linear(width, width)

        self.time_embedding = nn.Linear(VISIT_FEATURES, _TIME)
        self.place_embedding = nn.Linear(width, _PLACE)
        self.type_embedding = nn.Embedding(len(PLACE_TYPES), _TYPE)
        nn.init.normal_(self.type_embedding.weight, std=0.05)
        self.mobility = Mobility(preset, _TIME + _PLACE + _TYPE)
        self.looks = nn.Linear(width, _LOOKS * width)
        self.dropout = nn.Dropout(preset.dropout)

        self.timed = nn.Linear(2 * (TIMED_SHARES + _LOOKS) + TIMED_EVIDENCE, width)
        self.trust = nn.Linear(width, width)
        self.aim = nn.Linear(width, 3 * width)
        self.pointer = nn.Linear(width, width // 2)
        self.score = nn.Linear(width // 2, 1)
        self.wait = nn.Linear(width, len(WAITS) - 1 + 2 * WAIT_EVIDENCE)
        self.activity = nn.Linear(width, len(PLACE_TYPES))

    def forward(self, inputs: Tensors) -> Tensors:
        uses_types = int(self.preset.context_adaptor)
        candidates = torch.arange(inputs["places"].shape[1], device=inputs["places"].device)
        now = self.state(inputs["state"])[:, None]
        place = self.evidence(torch.cat([with_logs(inputs["shares"]), inputs["places"]], dim=-1))
        place = place * (1 + self.trust(torch.relu(now)))  # the moment decides which evidence counts
        kind = self.vectors(inputs, inputs["types"] * uses_types)
        place = self.place(torch.relu(place + kind + now)) + kind  # [B, C, W]

        where = rows_of(self.place_embedding(place), inputs["visit_place"])
        what = self.type_embedding(inputs["visit_type"] * uses_types)
        visits = torch.tanh(torch.cat([self.time_embedding(inputs["visits"]), where, what], dim=-1))  # [B, M, E]
        recent = self.mobility.recur(visits[:, -RECENT:] * inputs["in_session"][..., None])[:, -1:]
        asked = recent + self.situation(torch.relu(now + self.query(inputs["queries"])))  # [B, Q, W]
        history = History(visits, inputs["visit_real"], inputs["visit_time"], inputs["visit_place"])
        looks = asked[:, :, None] + self.looks(asked).unflatten(-1, (_LOOKS, -1))
        states, attention = self.mobility(looks.flatten(1, 2), inputs["dwell"], history)
        state = self.dropout(states.unflatten(1, (-1, _LOOKS)).mean(2))

        # The attention that fell on a place's past visits is one more share for it.
        attended = (attention @ (inputs["visit_place"][..., None] == candidates).float()).unflatten(1, (-1, _LOOKS))
        attention = attention.unflatten(1, (-1, _LOOKS)).mean(2)
        shares = with_logs(torch.cat([inputs["timed_shares"], attended.mT], dim=-1))
        shift, aim, gain = self.aim(state).chunk(3, dim=-1)
        timed = self.timed(torch.cat([shares, inputs["timed"]], dim=-1)) * (1 + gain[:, :, None])
        seen = torch.relu(place[:, None] + timed + shift[:, :, None])
        logits = self.score(torch.relu(self.pointer(seen)))[..., 0] + aim @ place.mT / place.shape[-1] ** 0.5
        logits = logits + NEVER * (1 - inputs["is_candidate"][:, None])  # [B, Q, C]

        wait, trust = self.wait(state[:, 0]).split([len(WAITS) - 1, 2 * WAIT_EVIDENCE], dim=-1)
        wait = wait + (with_logs(inputs["waits"]) @ trust[..., None])[..., 0]
        # A known place brings its own type; the activity head says what a new one would be.
        p = logits.float().softmax(-1)
        types = (inputs["types"][:, 1:, None] == torch.arange(len(PLACE_TYPES), device=p.device)).float()
        p_type = p[..., 1:] @ types + p[..., :1] * self.activity(state).float().softmax(-1)
        return {"place": logits, "wait": wait, "type": torch.log(p_type + 1e-6), "attention": attention}

    def losses(self, batch: Tensors) -> Losses:
        outputs, weight = self(batch), batch["true_weight"]
        place = (surprise_of(outputs["place"], batch["true_place"]) * weight).sum(-1)
        activity = (surprise_of(outputs["type"], batch["true_type"]) * weight).sum(-1)
        time = surprise_of(outputs["wait"], batch["true_wait"][:, 0])
        objective = place + self.preset.time_weight * time + self.preset.activity_weight * activity
        return Losses(objective, place, weight.sum(-1))

    def lora_targets(self) -> list[str]:
        heads = ("vectors.personal", "situation", "aim")
        return [*self.mobility.lora_targets(), *(f"{name}.weight" for name in heads)]
