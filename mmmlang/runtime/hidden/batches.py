"""Some whole sequences of the data, and what any set of recursions does with them."""

from typing import Any, NamedTuple

import numpy as np

from mmmlang import limits
from mmmlang.ir.arrays import Array, Floats, Ints
from mmmlang.runtime.emissions.emitter import BATCH_CELLS, Emitter, Evidence
from mmmlang.runtime.execution.padding import width_for
from mmmlang.runtime.sequences import Sequences


class Batch(NamedTuple):
    steps: Array
    offsets: Ints
    rows: slice  # of the whole data's steps
    sequences: slice


class Recursions:
    """`known` gives the state at each step of `data`, or -1. `weights` are by sequence.

    An `ahead` is what a subclass knows of the next state after some steps, and `flows` are its
    counts of moves. Only it and its kind of transitions look inside those.
    """

    takes_lanes = False  # whether it is faster on many sequences at once

    def __init__(
        self,
        states: int,
        emitter: Emitter,
        data: Sequences,
        known: Ints | None,
        weights: Floats | None,
    ) -> None:
        self.states, self.width = states, width_for(states)
        self._emitter, self._data, self._known, self._weights = emitter, data, known, weights
        self.batch_steps = max(BATCH_CELLS // self.width, 2048)

    def new_trellis(self, batch: Batch) -> Floats:
        limits.TRELLIS.check(len(batch.steps) * self.states, "cut it into several")
        return np.empty((len(batch.steps), self.width))

    def evidence(self, batch: Batch) -> Evidence:
        evidence = self._emitter.evidence(batch.steps)
        return evidence if self._known is None else on_path(evidence, self._known[batch.rows])

    def weights_of(self, batch: Batch) -> Floats:
        if self._weights is None:
            return np.ones(len(batch.offsets) - 1)
        return np.array(self._weights[batch.sequences], np.float64)

    def score(self, batch: Batch, scores: Floats) -> None:
        """Fills `scores` with each sequence's log-likelihood."""
        raise NotImplementedError

    def in_pieces(self, batch: Batch, ahead: Any) -> tuple[float, Any, int]:
        """The score, what lies ahead and the first impossible step of one sequence."""
        raise NotImplementedError

    def smooth(
        self, batch: Batch, shares: Floats, future: bool, counting: bool
    ) -> tuple[float, Any]:
        """Fills `shares` with posteriors. Returns the score and the flows. All are weighted."""
        raise NotImplementedError

    def forecast(self, batch: Batch, shares: Floats) -> None:
        """Fills `shares` with P(state | the steps before)."""
        raise NotImplementedError

    def best_path(self, batch: Batch, path: Ints, scores: Floats) -> None:
        raise NotImplementedError

    def best_paths(self, batch: Batch, count: int) -> tuple[Ints, Floats]:
        """Of one sequence, best first, with their scores. Those that do not exist score -inf."""
        raise NotImplementedError

    def flows_along(self, batch: Batch, path: Ints) -> Any:
        raise NotImplementedError

    def one_step(self, ahead: Any) -> tuple[float, Floats, Any]:
        """For data of one step: its score, the posterior, and what lies ahead of it."""
        raise NotImplementedError

    def trellis(self, batch: Batch) -> tuple[Floats, Floats, Floats]:
        """Log alpha, beta and delta of the one sequence."""
        raise NotImplementedError


def on_path(evidence: Evidence, known: Ints) -> Evidence:
    """With every state impossible but the known one, at the steps where that is not -1."""
    table, states = evidence.table[evidence.rows], known[:, None]
    table[: len(known)][(states >= 0) & (states != np.arange(table.shape[1]))] = -np.inf
    return Evidence(table, np.arange(len(table)))
