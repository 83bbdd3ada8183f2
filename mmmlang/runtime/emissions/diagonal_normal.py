"""Normal emissions: what all share, and those with a variance for each dimension."""

import math
from typing import Any

import numpy as np

from mmmlang.ir.arrays import Array, Floats, Ints
from mmmlang.runtime.emissions.emitter import ByStep, Emitter
from mmmlang.runtime.emissions.families import Family
from mmmlang.runtime.emissions.resolution import Lowered, resolution_of, usual_gaps
from mmmlang.runtime.emissions.restraint import Restraint
from mmmlang.runtime.execution.jit import fast
from mmmlang.runtime.execution.padding import padded_states, shape_for
from mmmlang.runtime.execution.vectors import Shape, filled, load, size_of, store, width_of

LOG_TAU = math.log(2 * math.pi)
_FLOOR = 1e-9  # of the data's own variance
_BLOCK = 32  # steps for which a few states' parameters stay in registers


def mean_and_variance(steps: Floats) -> tuple[Floats, Floats]:
    """By dimension. Data that never varies gets a variance in proportion to its size."""
    missing = np.isnan(steps)
    gaps = bool(missing.any())
    present = np.maximum((~missing).sum(axis=0) if gaps else len(steps), 1)
    # Not by BLAS, whose threads would then spin on the cores that the fit needs.
    mean = np.einsum("ij->j", np.nan_to_num(steps) if gaps else steps) / present
    apart = np.nan_to_num(steps - mean) if gaps else steps - mean
    variance = np.einsum("ij,ij->j", apart, apart) / present
    usual = np.where(mean, mean**2, 1.0)
    return mean, np.maximum(np.where(variance > 1e-26 * mean**2, variance, usual), 1e-280)


def variance_floor(steps: Floats) -> Floats:
    return _FLOOR * mean_and_variance(steps)[1]


def standardised(steps: Floats) -> Floats:
    """Each column with mean 0 and variance 1. A missing number becomes 0."""
    mean, variance = mean_and_variance(steps)
    return np.asarray(np.nan_to_num((steps - mean) / np.sqrt(variance)))


def least_variance(steps: Floats) -> Floats:
    """One outlier, or states far apart, inflate the variance but not the usual gap."""
    floor = variance_floor(steps)
    gaps = np.maximum(_FLOOR * usual_gaps(steps) ** 2, 1e-289)
    return np.asarray(np.fmin(floor, np.maximum(gaps, floor * 1e-15)))


def ready(steps: Floats) -> Floats:
    """The one type of array that the kernels are compiled for."""
    return steps if steps.flags.carray else np.array(steps, order="C")


def _diagonal_logs(
    shape: Shape,
    steps: Floats,
    means: Floats,
    scales: Floats,
    levels: Floats,
    base: Floats,
    table: Floats,
) -> None:
    """`means`, `scales` and `levels` are dimensions x states."""
    for first in range(0, len(steps), _BLOCK):
        for axis in range(steps.shape[1]):
            for j in range(0, width_of(shape, table), size_of(shape)):
                mean, scale = load(shape, means, axis, j), load(shape, scales, axis, j)
                level, padding = load(shape, levels, axis, j), load(shape, base, 0, j)
                for step in range(first, min(first + _BLOCK, len(steps))):
                    value = steps[np.uint64(step), axis]
                    logs = load(shape, table, step, j) if axis else padding
                    if value == value:
                        distance = (value - mean) * scale
                        logs = logs + (level - distance * distance)
                    store(table, step, j, logs)


def _diagonal_sums(
    shape: Shape,
    steps: Floats,
    means: Floats,
    posteriors: Floats,
    weights: Floats,
    firsts: Floats,
    seconds: Floats,
) -> None:
    """Weight, deviation and squared deviation from the old means, which keeps them small."""
    for first in range(0, len(steps), _BLOCK):
        for axis in range(steps.shape[1]):
            for j in range(0, width_of(shape, means), size_of(shape)):
                mean = load(shape, means, axis, j)
                weight = deviation = square = filled(shape, 0.0)
                for step in range(first, min(first + _BLOCK, len(steps))):
                    value = steps[np.uint64(step), axis]
                    if value == value:
                        share, apart = load(shape, posteriors, step, j), value - mean
                        weight, deviation = weight + share, deviation + share * apart
                        square = square + share * apart * apart
                store(weights, axis, j, load(shape, weights, axis, j) + weight)
                store(firsts, axis, j, load(shape, firsts, axis, j) + deviation)
                store(seconds, axis, j, load(shape, seconds, axis, j) + square)


class Normal(ByStep, Family):
    def least_variance(self, steps: Array) -> Floats:
        """By dimension, the floor that arithmetic needs."""
        raise NotImplementedError

    def suited(self, restraint: Restraint, steps: Array) -> Restraint:
        resolution = resolution_of(steps)
        floor = np.maximum(self.least_variance(steps), resolution.least_variance)
        if restraint.shared or restraint.fixed:
            restraint = restraint.in_own_names(self.ir.parameters())
        return restraint._replace(floor=floor, resolution=resolution)

    def for_intervals(self, steps: Array) -> Emitter:
        means, variances = self.ir.means.reshape(len(self.ir.means), -1), self.ir.variances
        if variances.ndim == 3:  # each column's variance, given the others
            variances = 1 / np.linalg.inv(variances).diagonal(0, 1, 2)
        excess = resolution_of(steps).log_excess(means, variances.reshape(means.shape))
        return Lowered(self, excess) if excess.any() else self

    def moments(self, steps: Array) -> tuple[Floats, Floats]:
        """A vector's have one more axis, for its numbers."""
        means, variances = self.ir.means, self.ir.own_variances
        shape = len(steps), *means.shape
        return np.broadcast_to(means, shape), np.broadcast_to(variances, shape)

    def cumulative(self, steps: Array) -> Floats:
        from scipy.special import ndtr

        means, variances = self.moments(steps)
        values = steps if means.ndim == 2 else steps[:, None]
        return np.asarray(ndtr((values - means) / np.sqrt(variances)))

    def forecast(self, states: Floats, step: Floats | None = None) -> dict[str, Any]:
        mean = states @ self.ir.means
        apart = self.ir.means - mean
        apart *= np.sqrt(states).reshape(-1, *[1] * mean.ndim)
        with np.errstate(over="ignore", invalid="ignore"):  # it may be too large to hold
            between = apart.T @ apart if self.ir.variances.ndim == 3 else (apart**2).sum(axis=0)
            variance = np.tensordot(states, self.ir.variances, 1) + between
        return (
            {"mean": mean, "variance": variance}
            if mean.ndim
            else {"mean": float(mean), "variance": float(variance)}
        )


class DiagonalNormal(Normal):
    """Steps are rows of numbers, any of which may be NaN."""

    def __init__(self, ir: Any) -> None:
        self.ir = ir
        self._means, self._variances = (a.reshape(len(a), -1).T for a in (ir.means, ir.variances))
        self._wide_means = padded_states(self._means, 0.0).copy()
        self._terms = (
            padded_states(np.sqrt(0.5 / self._variances), 0.0),
            padded_states(-0.5 * (LOG_TAU + np.log(self._variances)), 0.0),
            padded_states(np.zeros((1, len(ir.means))), -np.inf),
        )
        self.cost, self.width = self._wide_means.shape
        self._shape = shape_for(self.width)

    def fill(self, steps: Array, table: Floats) -> None:
        kernel = fast(_diagonal_logs, table.size * steps.shape[1] * 6)
        with np.errstate(over="ignore"):
            kernel(self._shape, ready(steps), self._wide_means, *self._terms, table)

    def statistics(self, steps: Array, posteriors: Floats) -> Floats:
        sums = np.zeros((3, *self._wide_means.shape))
        kernel = fast(_diagonal_sums, posteriors.size * steps.shape[1] * 9)
        kernel(self._shape, ready(steps), self._wide_means, posteriors, *sums)
        return sums

    def estimated(self, statistics: Floats, restraint: Restraint) -> Family:
        weight, first, second = statistics[:, :, : len(self.ir.means)]
        seen = weight > 1e-290
        divisor = np.where(seen, weight, 1.0)
        move = first / divisor
        variances = second / divisor - move**2
        if "mean" in restraint.fixed or "mean" in restraint.shared:
            precision = np.maximum((weight / self._variances).sum(axis=1, keepdims=True), 1e-290)
            common = (first / self._variances).sum(axis=1, keepdims=True) / precision
            own, move = move, np.broadcast_to(common * ("mean" not in restraint.fixed), move.shape)
            variances += (own - move) ** 2
        pooled = (weight * variances).sum(axis=1, keepdims=True) / np.maximum(
            weight.sum(axis=1, keepdims=True), 1e-290
        )
        variances += restraint.shrink * (pooled - variances)
        has_variance = seen & ("variance" not in restraint.fixed)
        if "variance" in restraint.shared:
            variances[:], has_variance = pooled, has_variance.any(axis=1, keepdims=True)
        least = np.reshape(restraint.floor, (-1, 1))
        # A floor above the old variance would let the likelihood fall.
        floor, collapsed = np.minimum(least, self._variances), None
        means = np.where(seen | ("mean" in restraint.shared), self._means + move, self._means)
        if (resolution := restraint.resolution) and (
            low := has_variance & (variances < least)
        ).any():
            floor = np.maximum(floor, resolution.least_variance[:, None])
            # A column that never varies is the same to every state, and so misleads none.
            apart = np.ptp(
                np.where(seen, means, means[:, weight.sum(axis=0).argmax(), None]), axis=1
            )
            varies = apart**2 + pooled[:, 0] > least[:, 0] / 100
            at_fault = low.any(axis=1) & varies & ~resolution.may_be_narrow
            collapsed = int(at_fault.argmax()) if at_fault.any() and seen.shape[1] > 1 else None
        variances = np.where(has_variance, np.maximum(variances, floor), self._variances)
        shape = self.ir.means.shape
        family = DiagonalNormal(
            type(self.ir)(*(a.T.reshape(shape).copy() for a in (means, variances)))
        )
        family.collapsed = collapsed
        return family

    def least_variance(self, steps: Array) -> Floats:
        return least_variance(steps)

    def draw(self, states: Ints, rng: np.random.Generator, steps: Floats | None = None) -> Array:
        means = self.ir.means[states]
        return np.asarray(
            means + rng.standard_normal(means.shape) * np.sqrt(self.ir.variances)[states]
        )
