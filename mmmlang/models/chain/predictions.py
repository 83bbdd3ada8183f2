"""Where each step of some data fell in a chain's forecast of it."""

from typing import Any

import numpy as np

from mmmlang.ir.arrays import Floats, Ints
from mmmlang.ir.rules import NOTHING
from mmmlang.models.chain.chain import Chain
from mmmlang.models.reports.residuals import (
    Predictions,
    after_gaps,
    own_predictions,
    refuse_impossible,
    symbol_ranks,
)
from mmmlang.runtime.chains import scoring
from mmmlang.runtime.mixture.network import looked_at


@own_predictions.register
def _predictions(model: Chain, data: Any, rng: np.random.Generator) -> Predictions:
    sequences, is_single = model.encoder.encode(data)
    table, orders, size = model.table, model.order_chances("residuals"), len(model.ir.alphabet)
    lags = np.arange(table.order, 0, -1)
    column = sequences._replace(steps=sequences.steps[:, None])
    gap_of, pasts = np.full(len(sequences.steps), NOTHING), list[Ints]()
    for step, past in after_gaps(sequences, table.order):
        gap_of[step] = len(pasts)
        pasts.append(past)

    def chances_of(cases: Ints) -> Floats:
        contexts, symbols = cases[:, 1:].repeat(size, axis=0), np.tile(np.arange(size), len(cases))
        chances = scoring.chances_after(table, contexts, symbols).reshape(-1, size)
        for row in np.flatnonzero(cases[:, 0] != NOTHING):
            belief = scoring.belief_after(table, model.forgets, orders, pasts[cases[row, 0]])
            chances[row] = scoring.forecast(table, orders, belief)
        return chances

    cases = np.column_stack([gap_of, looked_at(column, lags * 0, lags, table.end)])
    ranks = symbol_ranks(model.ir.alphabet, model.ir.end, cases, sequences.steps, chances_of)
    return Predictions(
        {"": refuse_impossible(ranks, sequences)}, sequences.offsets, is_single, False
    )
