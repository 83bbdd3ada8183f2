"""Scores, posteriors and paths for many sequences, in batches that fit the processor's cache."""

import itertools
import math
import threading
from collections.abc import Callable
from typing import Any, NamedTuple, TypeVar

import numpy as np

from mmmlang import limits
from mmmlang.ir.arrays import Floats, Ints
from mmmlang.runtime.em import total_of
from mmmlang.runtime.emissions.emitter import BATCH_CELLS, Emitter
from mmmlang.runtime.execution.side_by_side import (
    WORTH_SHARING,
    Work,
    side_by_side,
)
from mmmlang.runtime.hidden import scaled
from mmmlang.runtime.hidden.batches import Batch, Recursions
from mmmlang.runtime.hidden.passes import Passes
from mmmlang.runtime.hidden.segments.passes import SegmentPasses
from mmmlang.runtime.sequences import Sequences
from mmmlang.runtime.transitions.dynamics import Dynamics
from mmmlang.runtime.transitions.motion import Motion
from mmmlang.runtime.transitions.products import TOGETHER

Result = TypeVar("Result")

_SPARE_CELLS = 2 * BATCH_CELLS
_spare = threading.local()


class Counts(NamedTuple):
    """Expected counts: of first states, of moves, and the emitter's statistics."""

    log_likelihood: float
    start: Floats
    flows: Any  # see `Recursions`
    emitted: Floats


def seconds_per_step(states: int, transitions: int) -> float:
    """Roughly, for one pass on one core."""
    return 4e-9 + 1e-9 * states + 1e-10 * transitions


class Inference:
    """`known` gives the state at each step of `data`, or -1. `weights` are by sequence."""

    def __init__(
        self,
        dynamics: Dynamics | Motion,
        emitter: Emitter,
        data: Sequences,
        known: Ints | None = None,
        weights: Floats | None = None,
    ) -> None:
        self._dynamics, self._emitter, self._data = dynamics, emitter, data
        self._passes: Recursions = (
            Passes(dynamics, emitter, data, known, weights)
            if isinstance(dynamics, Dynamics)
            else SegmentPasses(dynamics, emitter, data, known, weights)
        )

    def scores(self) -> Floats:
        """The log-likelihood of each sequence."""
        scores = np.empty(len(self._data.offsets) - 1)
        self._each_batch(lambda batch: self._passes.score(batch, scores[batch.sequences]))
        return scores

    def predicted(self) -> tuple[float, Any]:
        """The score of the one sequence, and what lies ahead of it: see `Recursions`."""
        score, ahead, impossible = self._passes.in_pieces(self._whole(), self._dynamics.log_start)
        if impossible >= 0:
            raise self._data.impossible(impossible)
        return score, ahead

    def posteriors(self, future: bool = True) -> Floats:
        """Steps x states."""
        return self._by_step(
            lambda batch, shares: self._passes.smooth(batch, shares, future, False)
        )

    def forecasts(self) -> Floats:
        """Steps x states: P(state | the steps before)."""
        return self._by_step(self._passes.forecast)

    def _by_step(self, fill: Callable[[Batch, Floats], object]) -> Floats:
        limits.TRELLIS.check(len(self._data.steps) * self._dynamics.states)
        shares = np.empty((len(self._data.steps), self._dynamics.width))
        self._each_batch(lambda batch: fill(batch, shares[batch.rows]))
        return np.ascontiguousarray(shares[:, : self._dynamics.states])

    def expected_counts(self) -> Counts:
        def work(batch: Batch) -> Counts:
            shares = self._spare_trellis(batch)
            score, flows = self._passes.smooth(batch, shares, True, True)
            return self._counts(batch, score, flows, shares)

        return self._summed(work)

    def best_paths(self) -> tuple[Ints, Floats]:
        """The best path through every sequence, end to end, and each one's log P(path, data)."""
        path, scores = (
            np.empty(len(self._data.steps), np.int64),
            np.empty(len(self._data.offsets) - 1),
        )
        self._each_batch(
            lambda batch: self._passes.best_path(batch, path[batch.rows], scores[batch.sequences])
        )
        return path, scores

    def path_counts(self) -> Counts:
        """Counts along the best paths, with their log P(path, data) as the score."""

        def work(batch: Batch) -> Counts:
            path, scores = np.empty(len(batch.steps), np.int64), np.empty(len(batch.offsets) - 1)
            self._passes.best_path(batch, path, scores)
            shares, weights = self._passes.new_trellis(batch), self._passes.weights_of(batch)
            shares[:] = 0.0
            shares[np.arange(len(path)), path] = weights.repeat(np.diff(batch.offsets))
            flows = self._passes.flows_along(batch, path)
            return self._counts(batch, (scores * weights).sum(), flows, shares)

        return self._summed(work)

    def several_paths(self, count: int) -> tuple[list[Ints], list[Floats]]:
        """For each sequence, up to `count` paths, best first, and their log P(path, data)."""
        self.best_paths()  # names the step where the data is impossible
        dynamics, (steps, offsets) = self._dynamics, self._data

        def work(number: int) -> tuple[Ints, Floats]:
            batch = self._batch(number, number + 1)
            most = min(count, dynamics.states ** min(len(batch.steps), 64))
            limits.TRELLIS.check(len(batch.steps) * dynamics.width * most, "ask for fewer paths")
            paths, scores = self._passes.best_paths(batch, most)
            return paths[scores > -np.inf], scores[scores > -np.inf]

        seconds = 2e-9 * len(steps) * min(count, limits.TRELLIS.most) * dynamics.cost
        found = list(side_by_side(Work.IN_PLACE, work, range(len(offsets) - 1), seconds))
        return [paths for paths, _ in found], [joints for _, joints in found]

    def one_step(self, ahead: Any) -> tuple[float, Floats, Any]:
        return self._passes.one_step(ahead)

    def trellis(self) -> tuple[Floats, Floats, Floats]:
        return self._passes.trellis(self._whole())

    def _whole(self) -> Batch:
        return Batch(
            *self._data, slice(0, len(self._data.steps)), slice(0, len(self._data.offsets) - 1)
        )

    def _batch(self, first: int, last: int) -> Batch:
        steps, offsets = self._data
        rows = slice(int(offsets[first]), int(offsets[last]))
        return Batch(steps[rows], offsets[first : last + 1] - rows.start, rows, slice(first, last))

    def _each_batch(self, work: Callable[[Batch], Result]) -> list[Result]:
        steps, offsets = self._data
        seconds = len(steps) * seconds_per_step(self._dynamics.width, self._dynamics.cost)
        if seconds < WORTH_SHARING and len(steps) <= self._passes.batch_steps:
            return [work(self._whole())]
        if len(offsets) == 2:
            return list(side_by_side(Work.IN_PLACE, work, [self._whole()], seconds))
        size, sequences = self._passes.batch_steps, len(offsets) - 1
        if in_step := self._passes.takes_lanes:
            size = max(size, min(scaled.LANES * len(steps) // sequences, 8 * size))
        count = 2 * math.ceil(len(steps) / size / 2)  # even, to end together
        marks = offsets.searchsorted([at * len(steps) // count for at in range(1, count)]).tolist()
        # A long sequence gets a batch of its own, so that it can be scored in pieces.
        long = [mark for mark in marks if offsets[mark] - offsets[mark - 1] > size]
        if in_step and sequences >= TOGETHER * count:
            marks = [min(mark + TOGETHER // 2, sequences) // TOGETHER * TOGETHER for mark in marks]
        cuts = sorted({0, sequences, *marks, *long, *(mark - 1 for mark in long)})
        batches = list(itertools.starmap(self._batch, itertools.pairwise(cuts)))
        return list(side_by_side(Work.IN_PLACE, work, batches, seconds))

    def _summed(self, work: Callable[[Batch], Counts]) -> Counts:
        return total_of(self._each_batch(work))

    def _counts(self, batch: Batch, score: float, flows: Any, shares: Floats) -> Counts:
        if len(batch.offsets) == 2 and len(shares):
            start = shares[0, : self._dynamics.states].copy()
        else:
            firsts = batch.offsets[:-1][batch.offsets[1:] > batch.offsets[:-1]]
            start = np.einsum("ij->j", shares.take(firsts, axis=0))[: self._dynamics.states]
        return Counts(float(score), start, flows, self._emitter.statistics(batch.steps, shares))

    def _spare_trellis(self, batch: Batch) -> Floats:
        """Each thread reuses one. Dask's workers return freed memory, and new pages are slow."""
        if (cells := len(batch.steps) * self._dynamics.width) > _SPARE_CELLS:
            return self._passes.new_trellis(batch)
        if not hasattr(_spare, "cells"):
            _spare.cells = np.empty(_SPARE_CELLS)
        return np.asarray(_spare.cells[:cells].reshape(-1, self._dynamics.width))
