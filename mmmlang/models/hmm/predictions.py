"""Where each step of some data fell in an HMM's forecast of it."""

from typing import Any, cast

import numpy as np

from mmmlang.ir.arrays import Floats
from mmmlang.models.hmm.channels import NumberChannel, channels_of, rows_of
from mmmlang.models.hmm.hmm import Hmm
from mmmlang.models.reports.residuals import Predictions, Ranks, emitted_ranks, own_predictions
from mmmlang.runtime.hidden.inference import Inference


def _number_ranks(channel: NumberChannel, ahead: Floats, rows: Floats, values: Floats) -> Ranks:
    seen, support = ~np.isnan(values), channel.support
    ahead, rows, values = ahead[seen], rows[seen], values[seen]

    def chance_up_to(limits: Floats) -> Floats:
        return np.asarray(np.einsum("ts,ts->t", ahead, channel.up_to(rows, limits)))

    below = up_to = chance_up_to(values)
    if support.is_whole:
        below = chance_up_to(values - 1)
    elif support.name == "angle":
        below = up_to = up_to - np.floor((values + np.pi) / (2 * np.pi))
    else:  # an exact zero has a chance of its own
        below = np.where(values == support.lowest, 0.0, up_to)
    found = np.full((2, len(seen)), np.nan)
    found[:, seen] = below, up_to
    return Ranks(*found)


@own_predictions.register
def _predictions(model: Hmm, data: Any, rng: np.random.Generator) -> Predictions:
    sequences, is_single = model.encoder.encode(data)
    ahead = cast(Inference, model.inference(sequences)).forecasts()
    rows, channels = rows_of(sequences.steps), {}
    scored = model.layout.scored(rows)
    for own in channels_of(model):
        if isinstance(own, NumberChannel):
            channels[own.name] = _number_ranks(own, ahead, rows, scored[:, own.places[0]])
        else:
            channels[own.name] = emitted_ranks(own.alphabet, ahead, own.matrix, own.symbols(rows))
    are_named = model.layout.has_channels or len(channels) > 1
    return Predictions(channels, sequences.offsets, is_single, are_named)
