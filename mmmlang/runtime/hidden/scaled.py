"""The forward and backward passes in plain probabilities, rescaled only when they run low.

They are exact while every reachable state keeps a share of each prediction, because whatever
underflowed is then negligible beside it. The forward pass checks that, and otherwise gives way to
`extended`.

Step t has the likelihoods `table[index[t]]`, which are its true ones over `exp(shift[index[t]])`.
Wide models take several sequences in step, longest first, so that a step is one matrix product.
"""

import math

import numpy as np

from mmmlang.ir.arrays import Floats, Ints
from mmmlang.runtime.execution.jit import inlined
from mmmlang.runtime.execution.vectors import (
    Shape,
    any_below,
    filled,
    load,
    scratch,
    size_of,
    store,
    sum_of,
    where_above,
    width_of,
)
from mmmlang.runtime.transitions.products import many_rows, multiply

LANES = 16
_STARVED = 1e-80
_LOW = 1e-20
_BLOCK = 128  # steps whose pair posteriors are summed by one matrix product


@inlined
def _rescale(shape: Shape, rows: Floats, lane: int, factor: float) -> None:
    for j in range(0, width_of(shape, rows), size_of(shape)):
        store(rows, lane, j, factor * load(shape, rows, lane, j))


@inlined
def _enlist(offsets: Ints, order: Ints, group: int, lanes: int, bounds: Ints) -> None:
    for lane in range(lanes):
        sequence = np.uint64(order[np.uint64(group + lane)])
        bounds[lane, 0], bounds[lane, 1] = offsets[sequence], offsets[sequence + np.uint64(1)]


@inlined
def _is_excused(
    shape: Shape, ahead: Floats, lane: int, least: float, unreached: Floats, t: int
) -> bool:
    """Whether the only states below `least` are those that cannot be reached at step `t`."""
    if t >= len(unreached):
        return False
    for j in range(0, width_of(shape, ahead), size_of(shape)):
        if any_below(load(shape, ahead, lane, j) + load(shape, unreached, t, j), least):
            return False
    return True


def forward(
    shape: Shape,
    panels: Floats,
    start: Floats,
    unreached: Floats,
    table: Floats,
    shift: Floats,
    index: Ints,
    offsets: Ints,
    order: Ints,
    alpha: Floats,
    scores: Floats,
) -> bool:
    """Fills `scores`, and `alpha` up to a factor per step. An `alpha` of one row gets the last."""
    fixed, size, width = len(shape) > 1, size_of(shape), width_of(shape, table)
    most = 1 if fixed else LANES
    now, ahead = scratch(shape, most, width), scratch(shape, most, width)
    totals, logs = scratch(shape, 1, most)[0], scratch(shape, 1, most)[0]
    bounds, first = np.empty((most, 2), np.int64), start.reshape(1, width)
    keep = len(alpha) > 1
    for group in range(0, len(order), most):
        lanes = enlisted = 1 if fixed else min(most, len(order) - group)
        _enlist(offsets, order, group, lanes, bounds)
        for lane in range(lanes):
            totals[lane], logs[lane] = 1.0, 0.0
            for j in range(0, width, size):
                store(ahead, lane, j, load(shape, first, 0, j))
        for t in range(bounds[0, 1] - bounds[0, 0]):
            while not fixed and bounds[lanes - 1, 0] + t >= bounds[lanes - 1, 1]:
                lanes -= 1
            if t > 0:
                multiply(shape, now, lanes, panels, ahead)
            for lane in range(lanes):
                step = bounds[lane, 0] + t
                row, least = index[np.uint64(step)], totals[lane] * _STARVED
                row = row if row >= 0 else len(table) - 1
                sums, starved = filled(shape, 0.0), False
                for j in range(0, width, size):
                    predicted = load(shape, ahead, lane, j)
                    starved |= any_below(predicted, least)
                    joint = predicted * load(shape, table, row, j)
                    store(now, lane, j, joint)
                    if keep:
                        store(alpha, step, j, joint)
                    sums = sums + joint
                totals[lane] = total = sum_of(sums)
                if not total >= least:
                    return False
                if starved and t > 0 and not _is_excused(shape, ahead, lane, least, unreached, t):
                    return False
                logs[lane] += shift[np.uint64(row)]
                if total < _LOW:
                    logs[lane] += math.log(total)
                    _rescale(shape, now, lane, 1 / total)
                    totals[lane] = 1.0
        for lane in range(enlisted):
            scores[order[group + lane]] = logs[lane] + math.log(totals[lane])
    if not keep:
        for j in range(0, width, size):
            store(alpha, 0, j, load(shape, now, 0, j))
    return True


def backward(
    shape: Shape,
    panels: Floats,
    table: Floats,
    index: Ints,
    offsets: Ints,
    order: Ints,
    weights: Floats,
    alpha: Floats,
    pairs: Floats,
) -> None:
    """Turns `alpha` into posteriors. A non-empty `pairs` gains pair posteriors / transitions.

    Both are multiplied by the sequence's weight. The `weights` are in the given `order`.
    """
    fixed, size, width = len(shape) > 1, size_of(shape), width_of(shape, table)
    most = 1 if fixed else LANES
    beta, later = scratch(shape, most, width), scratch(shape, most, width)
    zeros = filled(shape, 0.0)
    bounds, counting = np.empty((most, 2), np.int64), len(pairs) > 0
    block = _BLOCK if counting and not fixed else 0
    # With a spare vector in each row, a column does not keep to a few sets of the cache.
    lefts, waiting = np.empty((block, width + size)), 0
    rights = np.empty((block * width // size, size))
    for group in range(0, len(order), most):
        lanes = 1 if fixed else min(most, len(order) - group)
        _enlist(offsets, order, group, lanes, bounds)
        for lane in range(lanes):
            for j in range(0, width, size):
                store(beta, lane, j, filled(shape, 1.0))
        for t in range(bounds[0, 1] - bounds[0, 0]):
            while not fixed and bounds[lanes - 1, 0] + t >= bounds[lanes - 1, 1]:
                lanes -= 1
            if t > 0:
                multiply(shape, later, lanes, panels, beta)
            for lane in range(lanes):
                step, sums = bounds[lane, 1] - 1 - t, filled(shape, 0.0)
                for j in range(0, width, size):
                    sums = sums + load(shape, alpha, step, j) * load(shape, beta, lane, j)
                scale = weights[np.uint64(group + lane)] / sum_of(sums)
                if counting and t > 0 and fixed:
                    right = scale * load(shape, later, 0, 0)
                    for i in range(width):
                        store(
                            pairs,
                            i,
                            0,
                            load(shape, pairs, i, 0) + alpha[np.uint64(step), i] * right,
                        )
                elif counting and t > 0:
                    for j in range(0, width, size):
                        store(lefts, waiting, j, load(shape, alpha, step, j))
                        right = scale * load(shape, later, lane, j)
                        store(rights, j // size * block + waiting, 0, right)
                    waiting += 1
                    if waiting == block:
                        many_rows(lefts.T, width, waiting, rights, pairs, True)
                        waiting = 0
                row, sums = index[np.uint64(step)], filled(shape, 0.0)
                row = row if row >= 0 else len(table) - 1
                for j in range(0, width, size):
                    own, joint = load(shape, beta, lane, j), load(shape, alpha, step, j)
                    store(alpha, step, j, scale * (own * joint))
                    # A state that cannot be reached must not set the scale for the others.
                    own = own * where_above(joint, zeros, load(shape, table, row, j), zeros)
                    store(later, lane, j, own)
                    sums = sums + own
                if sum_of(sums) < _LOW:
                    _rescale(shape, later, lane, 1 / sum_of(sums))
    if not fixed and waiting:
        many_rows(lefts.T, width, waiting, rights, pairs, True)
