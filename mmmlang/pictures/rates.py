"""Pictures of a chain in continuous time."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from mmmlang.errors import MmmError
from mmmlang.ir.arrays import owners_of
from mmmlang.ir.diagram import Diagram
from mmmlang.ir.rules import NOTHING
from mmmlang.models.rates.rates import Rates
from mmmlang.models.rates.visits import subjects_in, times_in
from mmmlang.pictures.diagrams import diagrams_of, label, labels
from mmmlang.pictures.figure import Panel
from mmmlang.pictures.many import Grid, grid_panels
from mmmlang.pictures.models import data_panels

_MOMENTS = 300


@diagrams_of.register
def _diagram(model: Rates, verb: str) -> Iterator[Diagram]:
    """An arrow's width is its rate beside the largest, and no arrow is too faint to draw."""
    matrix, names = np.asarray(model.rates), labels(model.ir.alphabet)
    if model.ir.alphabet.given_names and model.ir.name != "learned":
        names = list(model.ir.alphabet.names)
    row, column = np.nonzero(matrix > 0)
    rates = matrix[row, column]
    widths = np.maximum(rates / rates.max(initial=0), 0.1)
    title = f"{model.title()}\nmoves per unit of time ({label(model.ir.time)})"
    title += ", at the usual inputs" if model.inputs else ""
    axes = ("from", "to")
    yield Diagram(title, names, names, axes, row, column, widths, column, model.start, rates=rates)


@data_panels.register
def _over_subjects(model: Rates, data: Any, kind: str | None) -> Iterator[Panel]:
    """Each subject's last seen state, until its last look, or for good if it is never left."""
    if kind is not None:
        raise model.cannot(kind)
    ir, states = model.ir, model.visits(data, 0).states
    times = times_in(subjects_in(data, ir.state, ir.time), ir.time)
    seen = states.steps != NOTHING
    owners, codes, times = owners_of(states.offsets)[seen], states.steps[seen], times[seen]
    if not len(times):
        raise MmmError("there is no data to draw")
    _, firsts, owners = np.unique(owners, return_index=True, return_inverse=True)
    times, lasts = times - times[firsts][owners], np.append(firsts[1:], len(times)) - 1
    span = float(times.max()) or 1.0
    columns = np.minimum(times / span * _MOMENTS, _MOMENTS - 1).astype(int)
    latest = np.zeros((len(firsts), _MOMENTS), np.int64)
    np.maximum.at(latest, (owners, columns), np.arange(len(codes)))
    cells = codes[np.maximum.accumulate(latest, axis=1)]
    is_followed = np.arange(_MOMENTS) <= columns[lasts, None]
    cells[~is_followed & np.isin(cells, ir.sources)] = NOTHING
    unit = f"{label(ir.time)} since first seen"
    yield from grid_panels(
        Grid(cells, labels(ir.alphabet), (0, span), unit, follows=True), "state last seen"
    )
