"""What a summary asks of an HMM's moves."""

from typing import Any

import numpy as np

from mmmlang.ir.arrays import Floats
from mmmlang.models.reports import long_run
from mmmlang.runtime.hidden.fixed import Fixed


def move_slopes(moves: Any, start: Floats, flows: Any) -> Floats:
    """Along each value of its parameters, from the expected counts."""
    if not isinstance(moves, Fixed):
        return np.asarray(moves.gradient(start, flows))
    topology = moves.topology
    counts = np.bincount(topology.edge_entries, flows, len(moves.shares))
    counts[topology.start_entries] += start[topology.rules.targets[topology.start_entries]]
    return np.asarray(counts / moves.shares)


def steady(moves: Any) -> Floats:
    """Each state's mean stay, and under it its long-run share. NaN where it has none."""
    found = np.full((2, moves.states), np.nan)
    if isinstance(moves, Fixed):
        dynamics, states = moves.dynamics, np.arange(moves.states)
    elif len(moves.motion.coefficients):  # they change with the inputs
        return found
    else:  # a cell for each history of states, and each length of what is left of a stay
        dynamics, histories, _ = moves.motion.flattened(1)
        states = moves.motion.graph.states[histories]
    if len(states) > long_run.MOST_STATES or moves.states == 1:
        return found
    matrix = dynamics.matrix[: len(states), : len(states)]
    leaving = (matrix * (states[:, None] != states)).sum(axis=1)
    with np.errstate(divide="ignore", invalid="ignore"):
        if long_run.has_one_long_run(matrix):
            shares = long_run.settled(matrix)
            found[1] = np.bincount(states, shares, moves.states)
            found[0] = found[1] / np.bincount(states, shares * leaving, moves.states)
        if len(set(states.tolist())) == len(states):  # also of a state that is left for good
            found[0, states] = 1 / leaving
    return found
