"""One batch through the recursions, in the fastest form that is exact for it."""

from typing import NamedTuple

import numpy as np

from mmmlang import limits
from mmmlang.errors import MmmError
from mmmlang.ir.arrays import Floats, Ints
from mmmlang.runtime.emissions.emitter import Emitter, Evidence, Scaled, scale_rows
from mmmlang.runtime.execution.jit import fast
from mmmlang.runtime.hidden import extended, scaled, viterbi
from mmmlang.runtime.hidden.batches import Batch, Recursions
from mmmlang.runtime.sequences import Sequences, one_sequence
from mmmlang.runtime.transitions.dynamics import NO_ROWS, Dynamics, Edges

_IN_ORDER = np.zeros(0, np.int64)
_NO_EDGES = Edges(np.zeros(0, np.int64), np.zeros(0, np.int64), np.zeros(0))


class Forward(NamedTuple):
    """What a forward pass leaves beside `alpha`. Plain numbers take `Scaled` evidence."""

    evidence: Scaled | Evidence
    order: Ints  # of the sequences
    powers: Floats = np.zeros(1)  # of two, by which alpha is to be multiplied
    levels: Floats = np.zeros(0)  # the power taken off each row
    impossible: int = -1  # the first such step


class Passes(Recursions):
    """For plain first-order moves. An `ahead` is the log prediction, and `flows` are by edge."""

    def __init__(
        self,
        dynamics: Dynamics,
        emitter: Emitter,
        data: Sequences,
        known: Ints | None,
        weights: Floats | None,
    ) -> None:
        super().__init__(dynamics.states, emitter, data, known, weights)
        self._dynamics, self.takes_lanes = dynamics, dynamics.is_dense and dynamics.width > 16

    def _operations(self, batch: Batch) -> float:
        return len(batch.steps) * (3 * len(self._dynamics.chances) + 12 * self._dynamics.width + 20)

    def _scaled(self, batch: Batch) -> Scaled:
        if self._known is None:
            return self._emitter.scaled(batch.steps)
        table, index = self.evidence(batch)
        return Scaled(table, scale_rows(table), index)

    def forward(
        self, batch: Batch, alpha: Floats, scores: Floats, log_start: Floats | None = None
    ) -> Forward:
        dynamics = self._dynamics
        start = dynamics.wide_start if log_start is None else np.exp(log_start)
        possible = start > 0 if log_start is None else log_start > -np.inf
        if dynamics.is_dense and (unreached := dynamics.unreached(possible)) is not None:
            order = np.arange(len(scores))
            if len(dynamics.shape) == 1:
                order = np.argsort(batch.offsets[:-1] - batch.offsets[1:], kind="stable")
            plain, panels = self._scaled(batch), dynamics.forward_panels
            kernel = fast(scaled.forward, self._operations(batch))
            arrays = (start, unreached, *plain, batch.offsets, order, alpha, scores)
            if kernel(dynamics.shape, panels, *arrays):
                return Forward(plain, order)
        log_start = dynamics.log_start if log_start is None else log_start
        return self._extended(batch, alpha, scores, log_start)

    def _extended(self, batch: Batch, alpha: Floats, scores: Floats, log_start: Floats) -> Forward:
        shape, links = self._dynamics.shape, self._dynamics.links_in
        evidence, powers, levels = self.evidence(batch), np.empty_like(alpha), np.empty(len(alpha))
        kernel = fast(extended.forward, 3 * self._operations(batch))
        with np.errstate(all="ignore"):
            step = kernel(
                shape, links, log_start, *evidence, batch.offsets, alpha, powers, levels, scores
            )
        return Forward(evidence, _IN_ORDER, powers, levels, step + batch.rows.start * (step >= 0))

    def _extended_back(
        self, batch: Batch, alpha: Floats, done: Forward, flows: Floats, levels: Floats
    ) -> None:
        shape, links = self._dynamics.shape, self._dynamics.links_out
        kernel = fast(extended.backward, 3 * self._operations(batch))
        seen = done.evidence.table, done.evidence.rows, batch.offsets, self.weights_of(batch)
        with np.errstate(all="ignore"):
            kernel(shape, links, *seen, alpha, done.powers, levels, flows)

    def score(self, batch: Batch, scores: Floats) -> None:
        if len(scores) == 1 and len(batch.steps) > 2 * self.batch_steps:
            scores[:] = self.in_pieces(batch, self._dynamics.log_start)[0]
        else:
            self.forward(batch, np.empty((1, self.width)), scores)

    def in_pieces(self, batch: Batch, ahead: Floats) -> tuple[float, Floats, int]:
        score, alpha, part = 0.0, np.empty((1, self._dynamics.width)), np.empty(1)
        size = 2 * self.batch_steps - 1  # with the extra step, emissions for two threads
        for first in range(0, len(batch.steps), size):
            steps = batch.steps[first : first + size]
            rows = slice(batch.rows.start + first, batch.rows.start + first + len(steps))
            # The filter at an extra, missing step is the prediction that the next piece needs.
            piece = Batch(
                *one_sequence(self._emitter.with_one_missing(steps)), rows, batch.sequences
            )
            done = self.forward(piece, alpha, part, ahead)
            if done.impossible >= 0:
                return -np.inf, ahead, done.impossible
            ahead = extended.logs_of(alpha, done.powers)[0]
            ahead = ahead - np.logaddexp.reduce(ahead)
            score += part[0]
        return float(score), ahead, -1

    def smooth(
        self, batch: Batch, shares: Floats, future: bool, counting: bool
    ) -> tuple[float, Floats]:
        dynamics, scores = self._dynamics, np.zeros(len(batch.offsets) - 1)
        flows = np.zeros(len(dynamics.chances) if counting else 0)
        if not len(shares):
            return 0.0, flows
        done, weights = self.forward(batch, shares, scores), self.weights_of(batch)
        if done.impossible >= 0:
            raise self._data.impossible(done.impossible)
        if not future:
            shares *= np.exp2(done.powers)
            shares /= (shares @ np.ones(dynamics.width))[:, None]
        elif isinstance(done.evidence, Scaled):
            pairs = np.zeros(dynamics.matrix.shape) if counting else NO_ROWS
            (table, _, index), panels = done.evidence, dynamics.backward_panels
            fast(scaled.backward, self._operations(batch))(
                dynamics.shape, panels, table, index, batch.offsets, done.order,
                weights[done.order], shares, pairs,
            )  # fmt: skip
            if counting:
                flows = pairs[dynamics.sources, dynamics.targets] * dynamics.chances
        else:
            by_link = np.zeros(dynamics.links_out.powers.shape) if counting else NO_ROWS
            self._extended_back(batch, shares, done, by_link, np.zeros(0))
            if counting:
                flows = by_link.take(dynamics.links_out.places)
        return float(np.add.reduce(scores * weights)), flows

    def forecast(self, batch: Batch, shares: Floats) -> None:
        self.smooth(batch, shares, False, False)
        shares[1:] = shares[:-1] @ self._dynamics.matrix
        shares[batch.offsets[:-1][np.diff(batch.offsets) > 0]] = self._dynamics.wide_start

    def best_path(self, batch: Batch, path: Ints, scores: Floats, deltas: Floats = NO_ROWS) -> None:
        dynamics = self._dynamics
        longest = len(batch.steps)  # at most; only in a large batch is it worth finding
        if longest > 2 * self.batch_steps:
            longest = int((batch.offsets[1:] - batch.offsets[:-1]).max())
        limits.TRELLIS.check(longest * dynamics.states, "cut it into several")
        back = np.empty((longest, dynamics.width), np.uint8 if dynamics.width <= 256 else np.int32)
        matrix = dynamics.log_matrix if dynamics.is_dense else NO_ROWS
        edges = _NO_EDGES if dynamics.is_dense else dynamics.incoming
        table, rows = self.evidence(batch)
        is_possible = fast(viterbi.best_path, self._operations(batch))(
            dynamics.shape, matrix, edges, dynamics.log_start, table, rows, batch.offsets,
            back, path, scores, deltas,
        )  # fmt: skip
        if not is_possible:
            raise self._data.impossible(
                self.forward(batch, np.empty((1, dynamics.width)), scores).impossible
            )

    def best_paths(self, batch: Batch, count: int) -> tuple[Ints, Floats]:
        dynamics, (table, rows) = self._dynamics, self.evidence(batch)
        paths, scores = np.empty((count, len(rows)), np.int64), np.zeros(count)
        if len(rows):
            kernel = fast(viterbi.best_paths, paths.size * len(dynamics.chances) * 6)
            kernel(dynamics.incoming, dynamics.log_start, table, rows, paths, scores)
        return paths, scores

    def flows_along(self, batch: Batch, path: Ints) -> Floats:
        dynamics, paths = self._dynamics, Sequences(path, batch.offsets)
        cells = dynamics.sources * self.states + dynamics.targets
        inner = np.flatnonzero(paths.after_skip(1))
        edges = np.searchsorted(cells, path[inner - 1] * self.states + path[inner])
        return np.bincount(edges, self.weights_of(batch).repeat(paths.lengths)[inner], len(cells))

    def one_step(self, ahead: Floats) -> tuple[float, Floats, Floats]:
        alpha, score = np.empty((2, len(ahead))), np.empty(1)
        steps = one_sequence(self._emitter.with_one_missing(self._data.steps))
        done = self._extended(Batch(*steps, slice(0, 2), slice(0, 1)), alpha, score, ahead)
        if done.impossible >= 0:
            raise MmmError("this observation is impossible after those before it")
        logs = extended.logs_of(alpha, done.powers)
        logs -= np.logaddexp.reduce(logs, axis=1, keepdims=True)
        return float(score[0]), np.exp(logs[0, : self._dynamics.states]), logs[1]

    def trellis(self, batch: Batch) -> tuple[Floats, Floats, Floats]:
        score, real = np.empty(1), slice(self._dynamics.states)
        mantissas, delta = self.new_trellis(batch), self.new_trellis(batch)
        self.best_path(batch, np.empty(len(delta), np.int64), score, delta)
        done = self._extended(batch, mantissas, score, self._dynamics.log_start)
        alpha = extended.logs_of(mantissas, done.powers + done.levels[:, None])
        self._extended_back(batch, mantissas, done, NO_ROWS, done.levels)
        beta = extended.logs_of(mantissas, done.powers + done.levels[:, None])
        return alpha[:, real], beta[:, real], delta[:, real]
