"""The forward and backward passes in numbers that cannot underflow, along the non-zero transitions.

A state that falls 1e-400 behind may still win in the end, as in a left-right model. Here it can:
each number is a mantissa and a power of two, which is -inf for 0. Logarithms have the same range,
but need an exp and a log for every sum.
"""

import math

import numpy as np

from mmmlang.ir.arrays import Floats, Ints, log_of
from mmmlang.runtime.execution.jit import inlined
from mmmlang.runtime.execution.vectors import (
    Shape,
    ceiling_of,
    exp_of,
    filled,
    larger_of,
    largest_of,
    load,
    mantissa_and_power,
    picked,
    scratch,
    size_of,
    store,
    sum_of,
    two_to,
    where_above,
    width_of,
)
from mmmlang.runtime.transitions.dynamics import Links

LOG_TWO = math.log(2)
_DRIFT = 128  # how far the largest power may get from 0; a vast one would swallow those added to it


def logs_of(mantissas: Floats, powers: Floats) -> Floats:
    return np.asarray(log_of(mantissas) + LOG_TWO * powers)


def _from_logs(shape: Shape, logs: Floats) -> tuple[Floats, Floats]:
    powers = ceiling_of(1 / LOG_TWO * logs)
    # Only rounding error is left of a vast log, and NaN of an infinite one.
    rest, zero = larger_of(logs - LOG_TWO * powers, filled(shape, -1.0)), filled(shape, 0.0)
    return exp_of(where_above(rest, zero, zero, rest)), powers


@inlined
def _summed(
    shape: Shape,
    links: Links,
    group: int,
    mantissas: Floats,
    powers: Floats,
    step: int,
    terms: Floats,
) -> tuple[Floats, Floats]:
    """For a vector of states, the sum over their links of chance * number at `step`.

    The `terms` of the sum are left in the rows of their links.
    """
    first, last = links.starts[group], links.starts[group + 1]
    top, total = filled(shape, -math.inf), filled(shape, 0.0)
    for row in range(first, last):
        own = load(shape, links.powers, row, 0) + picked(shape, powers, step, links.others, row)
        store(terms, row, 0, own)
        top = larger_of(own, top)
    for row in range(first, last):
        own = picked(shape, mantissas, step, links.others, row)
        own = own * load(shape, links.mantissas, row, 0) * two_to(load(shape, terms, row, 0) - top)
        store(terms, row, 0, own)
        total = total + own
    return total, top


@inlined
def _emitted(shape: Shape, mantissas: Floats, powers: Floats, logs: Floats, row: int) -> float:
    """Multiplies by a row of likelihoods. Returns the power taken off all, or -inf for zeros."""
    size, width, tops = size_of(shape), width_of(shape, logs), filled(shape, -math.inf)
    for j in range(0, width, size):
        factor, shift = _from_logs(shape, load(shape, logs, row if row >= 0 else len(logs) - 1, j))
        mantissa, carry = mantissa_and_power(factor * load(shape, mantissas, 0, j))
        power = load(shape, powers, 0, j) + shift + carry
        store(mantissas, 0, j, mantissa)
        store(powers, 0, j, power)
        tops = larger_of(power, tops)
    top = largest_of(tops)
    if abs(top) < _DRIFT:
        return 0.0
    for j in range(0, width if top > -math.inf else 0, size):
        store(powers, 0, j, -top + load(shape, powers, 0, j))
    return top


@inlined
def _flowing(
    shape: Shape, links: Links, group: int, weight: Floats, terms: Floats, flows: Floats
) -> None:
    for row in range(links.starts[group], links.starts[group + 1]):
        store(flows, row, 0, load(shape, flows, row, 0) + weight * load(shape, terms, row, 0))


def forward(
    shape: Shape,
    incoming: Links,
    log_start: Floats,
    table: Floats,
    index: Ints,
    offsets: Ints,
    alpha: Floats,
    powers: Floats,
    levels: Floats,
    scores: Floats,
) -> int:
    """Fills `scores`, and `alpha` and its `powers` less the `levels`; one row gets the last step.

    Returns the first step that is impossible, or -1.
    """
    size, width = size_of(shape), width_of(shape, table)
    now, now_powers = scratch(shape, 1, width), scratch(shape, 1, width)
    start, terms = log_start.reshape(1, width), np.empty(incoming.powers.shape)
    keep, impossible = len(alpha) > 1, -1
    for sequence in range(len(offsets) - 1):
        level, row, first = 0.0, 0, offsets[sequence]
        scores[sequence] = 0.0
        for step in range(first, offsets[sequence + 1]):
            for j in range(0, width, size):
                if step == first:
                    mantissa, power = _from_logs(shape, load(shape, start, 0, j))
                else:
                    mantissa, power = _summed(shape, incoming, j // size, alpha, powers, row, terms)
                store(now, 0, j, mantissa)
                store(now_powers, 0, j, power)
            level += _emitted(shape, now, now_powers, table, index[step])
            row = step if keep else 0
            levels[row] = level
            for j in range(0, width, size):
                store(alpha, row, j, load(shape, now, 0, j))
                store(powers, row, j, load(shape, now_powers, 0, j))
            if level == -math.inf:
                scores[sequence] = level
                impossible = step if impossible < 0 else impossible
            elif step == offsets[sequence + 1] - 1:
                sums = filled(shape, 0.0)
                for j in range(0, width, size):
                    sums = sums + load(shape, now, 0, j) * two_to(load(shape, now_powers, 0, j))
                scores[sequence] = level * LOG_TWO + math.log(sum_of(sums))
    return impossible


def backward(
    shape: Shape,
    outgoing: Links,
    table: Floats,
    index: Ints,
    offsets: Ints,
    weights: Floats,
    alpha: Floats,
    powers: Floats,
    levels: Floats,
    flows: Floats,
) -> None:
    """Turns `alpha` into posteriors, and adds to the `flows` along each link unless that is empty.

    Both are multiplied by the sequence's weight.
    Given `levels`, it fills those, `alpha` and `powers` with beta instead.
    """
    size, width = size_of(shape), width_of(shape, table)
    beta, beta_powers = scratch(shape, 1, width), scratch(shape, 1, width)
    later, later_powers = np.empty((1, width)), np.empty((1, width))
    terms = np.empty(outgoing.powers.shape)
    for sequence in range(len(offsets) - 1):
        level, last = 0.0, offsets[sequence + 1] - 1
        for step in range(last, offsets[sequence] - 1, -1):
            tops = filled(shape, -math.inf)
            for j in range(0, width, size):
                mantissa, power = filled(shape, 1.0), filled(shape, 0.0)
                if step < last:
                    mantissa, power = _summed(
                        shape, outgoing, j // size, later, later_powers, 0, terms
                    )
                store(beta, 0, j, mantissa)
                store(beta_powers, 0, j, power)
                tops = larger_of(power + load(shape, powers, step, j), tops)
            top, sums = largest_of(tops), filled(shape, 0.0)
            for j in range(0, width, size):
                mantissa, power = load(shape, beta, 0, j), load(shape, beta_powers, 0, j)
                store(later, 0, j, mantissa)
                store(later_powers, 0, j, power)
                if len(levels):
                    store(alpha, step, j, mantissa)
                    store(powers, step, j, power)
                    continue
                behind = two_to(-top + (power + load(shape, powers, step, j)))
                store(alpha, step, j, behind * load(shape, alpha, step, j))
                sums = sums + mantissa * load(shape, alpha, step, j)
            if len(levels):
                levels[step] = level
            else:
                for j in range(0, width, size):
                    weight = weights[sequence] / sum_of(sums) * load(shape, alpha, step, j)
                    store(alpha, step, j, weight * load(shape, beta, 0, j))
                    if len(flows) and step < last:
                        _flowing(shape, outgoing, j // size, weight, terms, flows)
            level += _emitted(shape, later, later_powers, table, index[step])
