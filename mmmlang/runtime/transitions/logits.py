"""Rules whose weights depend on inputs. Each is a multinomial logistic regression."""

import math
from typing import NamedTuple

from mmmlang.ir.arrays import Floats, Ints
from mmmlang.runtime.execution.jit import inlined

_LONGEST_STEP = 4.0  # for a coefficient in one iteration, on inputs of unit spread


class Logits(NamedTuple):
    """Varying rule r has the weights `bounds[r, 0]:bounds[r, 1]` and the terms `starts[r:r + 2]`.

    The log of a weight is the sum over its terms of coefficient x input.
    """

    bounds: Ints
    starts: Ints
    entries: Ints  # by term, its weight
    columns: Ints  # by term, its input, counted from the end of a row; or 0 for a constant
    centres: Floats  # by term: what a fit takes off its input, and then multiplies it by
    scales: Floats
    start_rule: int  # the one of these rules that starts a sequence, or -1


class Prior(NamedTuple):
    centre: Floats  # one row of average inputs
    counts: Floats  # by weight, moves that are taken to have been seen there
    ridge: float  # the precision of a slope


@inlined
def _input(logits: Logits, inputs: Floats, step: int, term: int) -> float:
    column = logits.columns[term]
    if column == 0:
        return 1.0
    return float((inputs[step, column] - logits.centres[term]) * logits.scales[term])


@inlined
def set_shares(
    logits: Logits,
    coefficients: Floats,
    inputs: Floats,
    step: int,
    is_start: bool,
    in_logs: bool,
    shares: Floats,
) -> None:
    """Overwrites the varying `shares` with those of the move into `step`."""
    for rule in range(len(logits.bounds)):
        if is_start and rule != logits.start_rule:
            continue
        first, last = logits.bounds[rule, 0], logits.bounds[rule, 1]
        for entry in range(first, last):
            shares[entry] = 0.0
        for term in range(logits.starts[rule], logits.starts[rule + 1]):
            shares[logits.entries[term]] += coefficients[term] * _input(logits, inputs, step, term)
        top, total = shares[first], 0.0
        for entry in range(first + 1, last):
            top = max(top, shares[entry])
        for entry in range(first, last):
            log = shares[entry] - top
            weight = 1.0 if log == 0 else max(math.exp(log), 1e-300)
            shares[entry] = log if in_logs else weight
            total += weight
        scale = math.log(total) if in_logs else 1 / total
        for entry in range(first, last):
            shares[entry] = shares[entry] - scale if in_logs else shares[entry] * scale


@inlined
def add_slopes(
    logits: Logits,
    inputs: Floats,
    step: int,
    shares: Floats,
    flows: Floats,
    slopes: Floats,
    curvature: Floats,
) -> None:
    """Adds what one step's `flows` by weight give to the derivatives of their log-likelihood.

    Row i of `curvature` is over the terms of term i's own rule, up to i.
    """
    for rule in range(len(logits.bounds)):
        total, first = 0.0, logits.starts[rule]
        for entry in range(logits.bounds[rule, 0], logits.bounds[rule, 1]):
            total += flows[entry]
        if total == 0:
            continue
        for i in range(first, logits.starts[rule + 1]):
            entry, value = logits.entries[i], _input(logits, inputs, step, i)
            expected = total * shares[entry] * value
            slopes[i] += flows[entry] * value - expected
            for j in range(first, i + 1):
                other = logits.entries[j]
                change = (1.0 if other == entry else 0.0) - shares[other]
                curvature[i, j - first] += expected * change * _input(logits, inputs, step, j)


def _solve(lower: Floats, values: Floats) -> None:
    """In place, for a positive definite matrix of which `lower` is the lower triangle."""
    size = len(values)
    for i in range(size):
        for j in range(i + 1):
            rest = lower[i, j]
            for k in range(j):
                rest -= lower[i, k] * lower[j, k]
            lower[i, j] = math.sqrt(max(rest, 1e-100)) if i == j else rest / lower[j, j]
        for j in range(i):
            values[i] -= lower[i, j] * values[j]
        values[i] /= lower[i, i]
    for i in range(size - 1, -1, -1):
        for j in range(i + 1, size):
            values[i] -= lower[j, i] * values[j]
        values[i] /= lower[i, i]


def newton_step(
    logits: Logits,
    coefficients: Floats,
    slopes: Floats,
    curvature: Floats,
    prior: Prior,
    strides: Floats,
    shares: Floats,
) -> Floats:
    """Better coefficients, each rule by its stride. `shares` become those at the centre.

    A coefficient that the data says nothing about does not move.
    """
    slopes, curvature, moved = slopes.copy(), curvature.copy(), coefficients.copy()
    add_slopes(logits, prior.centre, 0, shares, prior.counts, slopes, curvature)
    for rule in range(len(logits.bounds)):
        first, last = logits.starts[rule], logits.starts[rule + 1]
        highest = 1e-3
        for i in range(first, last):
            highest = max(highest, curvature[i, i - first])
        for i in range(first, last):
            ridge = prior.ridge if logits.columns[i] else 0.0
            slopes[i] -= ridge * coefficients[i]
            curvature[i, i - first] += ridge + 1e-10 * highest
        _solve(curvature[first:last], slopes[first:last])
        longest = _LONGEST_STEP
        for i in range(first, last):
            longest = max(longest, abs(slopes[i]))
        for i in range(first, last):
            moved[i] += strides[rule] * slopes[i] * _LONGEST_STEP / longest
    set_shares(logits, moved, prior.centre, 0, False, False, shares)
    return moved
