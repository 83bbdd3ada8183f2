"""Clusters over their data."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from mmmlang.errors import MmmError, counted
from mmmlang.models.clusters.clusters import Clusters
from mmmlang.models.labels.labelling import winners
from mmmlang.pictures.diagrams import label, labels
from mmmlang.pictures.figure import Panel
from mmmlang.pictures.many import grid_of, grid_panels, spread
from mmmlang.pictures.models import data_panels
from mmmlang.runtime.sequences import Sequences


@data_panels.register
def _by_cluster(model: Clusters, data: Any, kind: str | None) -> Iterator[Panel]:
    """The sequences that each cluster takes, in the same colours."""
    if kind is not None:
        raise model.cannot(kind)
    data = model.as_sequences(data)
    found, sequences = winners(model.class_scores(data)[0]), model.encoder.encode(data)[0]
    if not (found >= 0).any() or sequences.steps.size != len(sequences.steps):
        hint = "predict(model, data) gives each sequence's cluster"
        raise MmmError("plot() draws clusters of single symbols or numbers", hint=hint)
    sequences = sequences._replace(steps=sequences.steps.ravel())
    alphabet = getattr(model.ir.models[0], "alphabet", None)
    for code in np.unique(found[found >= 0]).tolist():
        rows = np.flatnonzero(found == code)
        title = f"cluster {label(model.labels[code])}: {counted(len(rows), 'sequence')}"
        if alphabet is not None:
            yield from grid_panels(grid_of(sequences, labels(alphabet)), title, rows)
        else:
            steps, offsets = sequences.only((found == code).repeat(sequences.lengths))
            yield spread(Sequences(steps, np.append(offsets[rows], len(steps))), title)
