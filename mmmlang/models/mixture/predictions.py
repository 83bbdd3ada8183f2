"""Where each step of some data fell in a mixed or factorial model's forecast of it."""

from functools import partial
from typing import Any

import numpy as np

from mmmlang.ir.arrays import Floats, Ints
from mmmlang.ir.rules import NOTHING
from mmmlang.models.mixture.coupled import Coupled
from mmmlang.models.mixture.measured.as_hmm import OnJointStates
from mmmlang.models.mixture.measured.model import Measured
from mmmlang.models.mixture.observed import Observed
from mmmlang.models.reports.residuals import (
    Predictions,
    after_gaps,
    emitted_ranks,
    own_predictions,
    refuse_impossible,
    symbol_ranks,
)
from mmmlang.runtime.hidden.inference import Inference
from mmmlang.runtime.mixture import histories
from mmmlang.runtime.mixture.network import distributions, looked_at


@own_predictions.register(Observed)
def _observed(model: Observed[Any], data: Any, rng: np.random.Generator) -> Predictions:
    sequences, is_single = model.encoder.encode(data)
    network, channels = model.network, {}
    gap_of, bridged = np.full(len(sequences.steps), NOTHING), list[list[Floats]]()
    for step, past in after_gaps(sequences, network.memory):
        gap_of[step] = len(bridged)
        bridged.append(histories.forecasts(network, histories.belief_after(network, past)))

    def chances_of(variable: int, cases: Ints) -> Floats:
        chances = distributions(network, variable, cases[:, 1:-1], cases[:, -1])
        for row in np.flatnonzero(cases[:, 0] != NOTHING):
            chances[row] = bridged[cases[row, 0]][variable]
        return chances

    end = None if network.end == NOTHING else network.end
    for v, name in enumerate(getattr(model, "parts", [""])):
        tables = network.tables(v)
        looks = np.append(network.source[tables], v), np.append(network.lag[tables], 1)
        cases = np.column_stack([gap_of, looked_at(sequences, *looks, network.end)])
        seen = sequences.steps[:, v]
        ranks = symbol_ranks(model.alphabets[v], end, cases, seen, partial(chances_of, v))
        channels[name] = refuse_impossible(ranks, sequences)
    return Predictions(channels, sequences.offsets, is_single, hasattr(model, "parts"))


@own_predictions.register
def _hidden(model: Coupled, data: Any, rng: np.random.Generator) -> Predictions:
    sequences, is_single = model.encoder.encode(data)
    ahead = Inference(*model.engine(), sequences).forecasts()
    channels = {
        part.name: emitted_ranks(part.alphabet, ahead, matrix, seen)
        for part, matrix, seen in zip(
            model.ir.parts, model.flattened[1], sequences.steps.T, strict=True
        )
    }
    return Predictions(channels, sequences.offsets, is_single, True)


@own_predictions.register
def _measured(model: Measured, data: Any, rng: np.random.Generator) -> Predictions:
    return own_predictions(OnJointStates(model), data, rng)
