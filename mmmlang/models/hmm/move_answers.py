"""What reports ask of an HMM's moves. A kind with more than one matrix answers for itself."""

from typing import Any

import numpy as np

from mmmlang.ir.arrays import Floats
from mmmlang.models.reports import long_run
from mmmlang.models.reports.residuals import states_ahead
from mmmlang.runtime.hidden.fixed import Fixed
from mmmlang.runtime.sequences import Sequences


def move_slopes(moves: Any, start: Floats, flows: Any) -> Floats:
    """Along each value of its parameters, from the expected counts."""
    if not isinstance(moves, Fixed):
        return np.asarray(moves.gradient(start, flows))
    topology = moves.topology
    counts = np.bincount(topology.edge_entries, flows, len(moves.shares))
    counts[topology.start_entries] += start[topology.rules.targets[topology.start_entries]]
    return np.asarray(counts / moves.shares)


def steady(moves: Any) -> tuple[Floats, Floats] | None:
    """Each state's mean stay and long-run share, with NaN where it has none."""
    if not isinstance(moves, Fixed):
        return moves.steady()  # type: ignore[no-any-return]
    if moves.states > long_run.MOST_STATES:
        return None
    matrix = moves.dynamics.matrix[: moves.states, : moves.states]
    settles = long_run.has_one_long_run(matrix)
    shares = long_run.settled(matrix) if settles else np.full(moves.states, np.nan)
    return long_run.stay_lengths(matrix.diagonal()), shares


def state_forecasts(moves: Any, inference: Any, data: Sequences) -> Floats:
    """Steps x states: P(state | the steps before)."""
    if not isinstance(moves, Fixed):
        return np.asarray(inference.forecasts())
    return states_ahead(moves.dynamics, inference.posteriors(future=False), data)
