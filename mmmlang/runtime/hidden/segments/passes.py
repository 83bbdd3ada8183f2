"""One batch through the recursions over cells: in plain numbers if safe, or else in logs."""

from typing import NamedTuple

import numpy as np

from mmmlang import limits
from mmmlang.errors import MmmError
from mmmlang.ir.arrays import Floats, Ints, log_of
from mmmlang.runtime.emissions.emitter import Emitter, Evidence
from mmmlang.runtime.execution.jit import fast
from mmmlang.runtime.hidden.batches import Batch, Recursions, on_path
from mmmlang.runtime.hidden.segments.arithmetic import LOGS, PLAIN, Form
from mmmlang.runtime.hidden.segments.backward import backward
from mmmlang.runtime.hidden.segments.forward import Seen, Trace, forward
from mmmlang.runtime.hidden.segments.paths import best_paths
from mmmlang.runtime.sequences import Sequences
from mmmlang.runtime.transitions.contexts import ROOT
from mmmlang.runtime.transitions.dynamics import NO_ROWS
from mmmlang.runtime.transitions.motion import FAR, Ahead, Chances, Motion, Tally

_NEGLIGIBLE = 1e-11  # the share of the stays that may be longer than their cells


class _Pass(NamedTuple):
    chances: Chances
    trace: Trace
    scores: Floats
    impossible: int  # the first such step, or -1
    is_rough: bool


class SegmentPasses(Recursions):
    def __init__(
        self,
        motion: Motion,
        emitter: Emitter,
        data: Sequences,
        known: Ints | None,
        weights: Floats | None,
    ) -> None:
        super().__init__(motion.states, emitter, data, known, weights)
        self._motion = motion

    def _seen(self, batch: Batch, evidence: Evidence | None = None) -> Seen:
        motion = self._motion
        if motion.logits.start_rule >= 0:
            firsts = batch.offsets[:-1][np.diff(batch.offsets) > 0]
            motion.require_inputs(batch.steps[firsts], is_start=True)
        return Seen(
            *(evidence or self.evidence(batch)), motion.inputs_in(batch.steps), batch.offsets
        )

    def _forward(
        self,
        form: Form,
        seen: Seen,
        reach: int,
        keep: bool = False,
        filtered: Floats = NO_ROWS,
        cells: Floats | None = None,
        is_blind: bool = False,
    ) -> _Pass:
        motion, steps = self._motion, int(seen.offsets[-1])
        chances = motion.logs(reach) if form is LOGS else motion.plain(reach)
        nodes, rows = len(motion.graph.states), steps if keep else 1
        limits.TRELLIS.check(rows * nodes * 2, "cut it into several, or use a lower order")
        trace = Trace(
            np.empty((rows, nodes)), np.empty((rows, nodes)), np.empty((rows, self.states))
        )
        is_fresh = cells is None or bool(cells[ROOT, 0] > -np.inf)
        cells = np.empty((nodes, chances.lengths.shape[2])) if cells is None else cells
        scores = np.empty(len(seen.offsets) - 1)
        with np.errstate(all="ignore"):
            impossible, is_rough = fast(forward, steps * motion.cost)(
                form, motion.graph, chances, motion.logits, motion.coefficients, seen, is_fresh,
                cells, trace, filtered, is_blind, scores,
            )  # fmt: skip
        return _Pass(chances, trace, scores, impossible, is_rough)

    def _exact_forward(self, seen: Seen, reach: int, filtered: Floats = NO_ROWS) -> _Pass:
        for form in (PLAIN, LOGS):
            filtered[:] = 0.0
            done = self._forward(form, seen, reach, filtered=filtered)
            if done.impossible < 0 and not done.is_rough:
                break
        return done

    def _both_ways(
        self, seen: Seen, reach: int, weights: Floats, shares: Floats, may_be_rough: bool
    ) -> tuple[_Pass, Tally]:
        """Rough numbers are good enough for a fit, unless the backward pass finds otherwise."""
        motion, terms = self._motion, len(self._motion.coefficients)
        for form in (PLAIN, LOGS):
            done = self._forward(form, seen, reach, keep=True)
            if form is PLAIN and (done.impossible >= 0 or (done.is_rough and not may_be_rough)):
                continue
            flows, lengths = (
                np.zeros(len(done.chances.shares)),
                np.zeros(done.chances.lengths.shape),
            )
            tally = Tally(flows, lengths, np.zeros(terms), np.zeros((terms, motion.widest)), reach)
            shares[:] = 0.0
            counted = weights if done.impossible < 0 else weights * (done.scores > -np.inf)
            with np.errstate(all="ignore"):
                is_sound = fast(backward, len(shares) * motion.cost)(
                    form, motion.graph, done.chances, motion.logits, motion.coefficients, seen,
                    done.trace, counted, shares, tally,
                )  # fmt: skip
            if is_sound:
                break
        return done, tally

    def _settled(
        self, seen: Seen, weights: Floats, shares: Floats, may_be_rough: bool = False
    ) -> tuple[_Pass, Tally]:
        """With more and more cells, until no stay in the data is likely to outlast them."""
        reach = 1
        while True:
            done, tally = self._both_ways(seen, reach, weights, shares, may_be_rough)
            sizes, lengths = done.chances.sizes, tally.lengths
            beyond = sum(
                lengths[:, state, sizes[state] - 1].sum() for state in self._motion.endless
            )
            if not beyond or beyond <= _NEGLIGIBLE * lengths.sum() or reach > limits.STAY.most:
                return done, tally
            reach *= 2

    def _unweighted(self, batch: Batch, seen: Seen) -> tuple[_Pass, Tally]:
        return self._settled(seen, np.ones(len(seen.offsets) - 1), self.new_trellis(batch))

    def _require_possible(self, batch: Batch, done: _Pass) -> None:
        if done.impossible >= 0:
            raise self._data.impossible(batch.rows.start + done.impossible)

    def score(self, batch: Batch, scores: Floats) -> None:
        seen = self._seen(batch)
        if self._motion.endless:
            scores[:] = self._unweighted(batch, seen)[0].scores
        else:
            scores[:] = self._exact_forward(seen, 1).scores

    def smooth(
        self, batch: Batch, shares: Floats, future: bool, counting: bool
    ) -> tuple[float, Tally | None]:
        seen, weights, tally = self._seen(batch), self.weights_of(batch), None
        if future:
            done, tally = self._settled(seen, weights, shares, may_be_rough=counting)
        else:
            done = self._exact_forward(seen, FAR, shares)
        self._require_possible(batch, done)
        return float(done.scores @ weights), tally

    def forecast(self, batch: Batch, shares: Floats) -> None:
        shares[:] = 0.0
        done = self._forward(LOGS, self._seen(batch), FAR, filtered=shares, is_blind=True)
        self._require_possible(batch, done)

    def flows_along(self, batch: Batch, path: Ints) -> Tally:
        seen = self._seen(batch, on_path(self.evidence(batch), path))
        return self._settled(seen, self.weights_of(batch), self.new_trellis(batch))[1]

    def in_pieces(self, batch: Batch, ahead: Ahead) -> tuple[float, Ahead, int]:
        cells = ahead.cells.copy()
        done = self._forward(LOGS, self._seen(batch), ahead.reach, cells=cells)
        return float(done.scores[0]), Ahead(cells, ahead.reach), done.impossible

    def one_step(self, ahead: Ahead) -> tuple[float, Floats, Ahead]:
        steps, offsets = self._data
        self._motion.require_inputs(steps, is_start=ahead.cells[ROOT, 0] > -np.inf)
        cells, now = ahead.cells.copy(), np.zeros((1, self.states))
        seen = Seen(*self._emitter.evidence(steps), self._motion.inputs_in(steps), offsets)
        done = self._forward(LOGS, seen, ahead.reach, filtered=now, cells=cells)
        if done.impossible >= 0:
            raise MmmError("this observation is impossible after those before it")
        return float(done.scores[0]), now[0], Ahead(cells, ahead.reach)

    def _search(self, batch: Batch, paths: Ints, scores: Floats) -> None:
        """Fills the best few paths, end to end, and their scores as sequences x paths."""
        motion, seen, wanted = self._motion, self._seen(batch), len(paths)
        logs = motion.logs(self._unweighted(batch, seen)[1].reach if motion.endless else 1)
        lasting = np.logaddexp.accumulate(logs.lengths[..., ::-1], axis=2)[..., ::-1].copy()
        cells = np.diff(batch.offsets).max(initial=0) * len(motion.graph.states) * wanted
        limits.TRELLIS.check(4 * cells, "cut it into several, or ask for fewer paths")
        fast(best_paths, paths.size * motion.cost)(
            motion.graph, logs, lasting, motion.logits, motion.coefficients, seen, paths, scores
        )
        if (scores[:, 0] == -np.inf).any():
            self._require_possible(batch, self._forward(LOGS, seen, 1))

    def best_path(self, batch: Batch, path: Ints, scores: Floats) -> None:
        self._search(batch, path.reshape(1, -1), scores.reshape(-1, 1))

    def best_paths(self, batch: Batch, count: int) -> tuple[Ints, Floats]:
        paths, scores = np.empty((count, len(batch.steps)), np.int64), np.empty((1, count))
        self._search(batch, paths, scores)
        return paths, scores[0]

    def trellis(self, batch: Batch) -> tuple[Floats, Floats, Floats]:
        table, rows = self.evidence(batch)
        self._require_possible(batch, self._forward(LOGS, self._seen(batch), 1))
        emitted, moves = table[rows, : self.states], log_of(self._motion.matrices(batch.steps))
        alpha, beta, delta = np.zeros((3, *emitted.shape))
        for row in batch.steps[:1]:
            start = self._motion.next_states(self._motion.log_start, row)
            alpha[0] = delta[0] = log_of(start) + emitted[0]
        for t in range(1, len(emitted)):
            alpha[t] = np.logaddexp.reduce(alpha[t - 1, :, None] + moves[t - 1]) + emitted[t]
            delta[t] = (delta[t - 1, :, None] + moves[t - 1]).max(axis=0) + emitted[t]
            beta[-t - 1] = np.logaddexp.reduce(moves[-t] + emitted[-t] + beta[-t], axis=1)
        return alpha, beta, delta
