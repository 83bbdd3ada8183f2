"""Where each step of some data fell in the forecast of its cluster or class."""

from typing import Any

import numpy as np

from mmmlang.errors import MmmError
from mmmlang.ir.arrays import Floats, owners_of
from mmmlang.models.classifier import Classifier
from mmmlang.models.reports.folds import sequences_in
from mmmlang.models.reports.residuals import Predictions, Ranks, own_predictions
from mmmlang.runtime.process.process import draw_rows
from mmmlang.values.shapes import Several


@own_predictions.register
def _predictions(model: Classifier, data: Any, rng: np.random.Generator) -> Predictions:
    """Each sequence is checked against a class that is drawn from its posterior.

    Under a true model that pair is as if the class had come first, and the sequence from it.
    """
    models = list(model.models.values())
    data = model.as_sequences(data)
    (scores, shares), is_single = model.memberships(data), models[0].encoder.encode(data).single
    for sequence in np.flatnonzero(scores == -np.inf)[:1]:
        raise MmmError(f"sequence {sequence + 1} is impossible in every class")
    data = Several(
        [list(data) if isinstance(data, str) else data] if is_single else sequences_in(data)
    )
    offsets = models[0].encoder.encode(data).sequences.offsets
    classes, ranks, are_named = draw_rows(shares.T, rng)[0], dict[str, Floats](), False
    for code in np.unique(classes).tolist():
        members = Several(data[at] for at in np.flatnonzero(classes == code))
        found = own_predictions(models[code], members, rng)
        are_named = found.are_named
        for name, own in found.channels.items():
            whole = ranks.setdefault(name, np.empty((2, offsets[-1])))
            whole[:, classes[owners_of(offsets)] == code] = own
    return Predictions(
        {name: Ranks(*own) for name, own in ranks.items()}, offsets, is_single, are_named
    )
