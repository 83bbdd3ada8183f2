"""Normal emissions with a full covariance matrix for each state."""

import math
from collections.abc import Iterator
from typing import Any

import numpy as np

from mmmlang.ir.arrays import Array, Flags, Floats, Ints
from mmmlang.runtime.chains.counting import distinct_rows
from mmmlang.runtime.emissions.diagonal_normal import LOG_TAU, Normal, ready, variance_floor
from mmmlang.runtime.emissions.families import Family
from mmmlang.runtime.emissions.resolution import Resolution
from mmmlang.runtime.emissions.restraint import Restraint
from mmmlang.runtime.execution.jit import fast
from mmmlang.runtime.execution.padding import padded_states, shape_for, width_for
from mmmlang.runtime.execution.side_by_side import (
    Work,
    side_by_side,
)
from mmmlang.runtime.execution.vectors import Shape, load, size_of, store, width_of

# BLAS keeps a product of this many multiplications on one thread, and its result in the cache.
_SMALL_PRODUCT = 1 << 18
_FEWEST_ROWS = 256


def _less_squares(
    shape: Shape, white: Floats, centres: Floats, peaks: Floats, states: int, table: Floats
) -> None:
    """A row of `white` has a run of `states` numbers for each dimension, and then spare room."""
    width = width_of(shape, table)
    for step in range(len(white)):
        for j in range(0, width, size_of(shape)):
            logs = load(shape, peaks, 0, j)
            for first in range(j, white.shape[1] - width + j, states):
                distance = load(shape, white, step, first) - load(shape, centres, 0, first)
                logs = logs - distance * distance
            store(table, step, j, logs)


def _weighted_deviations(
    steps: Floats, posteriors: Floats, state: int, mean: Floats, extended: Floats
) -> int:
    """Writes (deviation, 1) times the root of its share, for the steps that count at all."""
    least, used = 0.0, 0
    for step in range(len(steps)):
        least = max(least, 1e-14 * posteriors[step, state])
    for step in range(len(steps)):
        if posteriors[step, state] > least:
            extended[used, len(mean)] = root = math.sqrt(posteriors[step, state])
            for axis in range(len(mean)):
                extended[used, axis] = root * (steps[step, axis] - mean[axis])
            used += 1
    return used


def _by_missing_pattern(steps: Floats) -> Iterator[tuple[Ints | slice, Flags]]:
    """The steps that have the same dimensions present, and those dimensions."""
    missing = np.isnan(steps)
    if not missing.any():
        yield slice(None), np.ones(steps.shape[1], np.bool_)
        return
    patterns, which, _ = distinct_rows(missing.astype(np.int8))
    for number, pattern in enumerate(patterns):
        if not pattern.all():
            yield np.flatnonzero(which == number), pattern == 0


def _flat_column(
    spreads: Floats, centres: Floats, weights: Floats, resolution: Resolution
) -> int | None:
    """The main column of a direction in which the data varies and some state does not.

    The states' `spreads` and `centres` are in units of the floor.
    """
    columns = np.flatnonzero(~resolution.may_be_narrow)
    spreads, centres = spreads[:, columns][:, :, columns], centres[:, columns]
    if len(weights) < 2 or not len(columns):
        return None
    whole = np.average(spreads, axis=0, weights=weights) + centres.T @ centres
    sizes, axes = np.linalg.eigh(whole)
    varying = axes[:, sizes > max(0.5, sizes[-1] * 1e-14)]
    sizes, axes = np.linalg.eigh(varying.T @ spreads @ varying)
    if sizes.min(initial=1) >= 1:
        return None
    return int(columns[np.abs(varying @ axes[sizes[:, 0].argmin(), :, 0]).argmax()])


def _common_move(moves: Floats, weights: Floats, covariances: Floats) -> Floats:
    """For a mean that all states share: their own moves, averaged by how sure each state is."""
    precisions = weights[:, None, None] * np.linalg.inv(covariances)
    return np.linalg.solve(precisions.sum(axis=0), np.einsum("sij,sj->i", precisions, moves))


class FullNormal(Normal):
    def __init__(self, ir: Any) -> None:
        self.ir = ir
        self.width, self.cost = width_for(len(ir.means)), ir.means.shape[1] ** 2 // 4
        self._whiteners: dict[bytes, tuple[Floats, Floats, Floats]] = {}

    def _whitener(self, present: Flags) -> tuple[Floats, Floats, Floats]:
        """One matrix that whitens a step for every state; what it makes of the means; the peaks."""
        if (key := present.tobytes()) not in self._whiteners:
            roots = np.linalg.cholesky(self.ir.variances[:, present][:, :, present])
            peaks = -np.log(roots.diagonal(0, 1, 2)).sum(axis=1) - 0.5 * LOG_TAU * present.sum()
            inverses = np.linalg.inv(roots) * math.sqrt(0.5)
            centres = inverses @ self.ir.means[:, present, None]
            both = np.concatenate([inverses, centres], axis=2).T.reshape(roots.shape[1] + 1, -1)
            both = np.hstack([both, np.zeros((len(both), self.width))])
            self._whiteners[key] = both[:-1], both[-1:], padded_states(peaks[None], -np.inf)
        return self._whiteners[key]

    def fill(self, steps: Array, table: Floats) -> None:
        states, shape = len(self.ir.means), shape_for(self.width)
        table[:] = padded_states(np.zeros(states), -np.inf)
        for rows, present in _by_missing_pattern(steps):
            values = steps[rows] if present.all() else steps[rows][:, present]
            (matrix, centres, peaks), own = self._whitener(present), table[rows]
            size = max(_SMALL_PRODUCT // matrix.size, _FEWEST_ROWS)
            kernel = fast(_less_squares, own.size * len(matrix) * 4)
            with np.errstate(over="ignore"):
                for at in range(0, len(values), size):
                    white = values[at : at + size] @ matrix
                    kernel(shape, white, centres, peaks, states, own[at:])
            table[rows] = own

    def statistics(self, steps: Array, posteriors: Floats) -> Floats:
        """By state, the weighted products of (deviation from the old mean, 1) with itself."""
        size = max(_SMALL_PRODUCT // (steps.shape[1] + 1) ** 2, 8 * _FEWEST_ROWS)

        def work(first: int) -> Floats:
            return self._products(steps[first : first + size], posteriors[first : first + size])

        pieces = list(
            side_by_side(
                Work.IN_PLACE, work, range(0, max(len(steps), 1), size), posteriors.size * 1e-8
            )
        )
        return sum(pieces[1:], pieces[0])

    def _products(self, steps: Array, posteriors: Floats) -> Floats:
        states, size = self.ir.means.shape
        sums, room = np.zeros((states, size + 1, size + 1)), np.empty((len(steps), size + 1))
        for rows, present in _by_missing_pattern(steps):
            values, shares, is_whole = ready(steps[rows]), posteriors[rows], present.all()
            kernel = fast(_weighted_deviations, values.size * states * 4)
            for state, covariance in enumerate(self.ir.variances):
                extended = room[: kernel(values, shares, state, ready(self.ir.means[state]), room)]
                if not is_whole:  # a missing number counts as its conditional distribution
                    known, unknown = np.flatnonzero(present), np.flatnonzero(~present)
                    between = covariance[np.ix_(known, unknown)]
                    slope = np.linalg.solve(covariance[np.ix_(known, known)], between)
                    extended[:, unknown] = extended[:, known] @ slope
                    block, weight = np.ix_(unknown, unknown), extended[:, -1] @ extended[:, -1]
                    sums[state][block] += weight * (covariance[block] - between.T @ slope)
                sums[state] += extended.T @ extended
        return sums

    def estimated(self, statistics: Floats, restraint: Restraint) -> Family:
        means, variances = self.ir.means.copy(), self.ir.variances.copy()
        seen, collapsed = statistics[:, -1, -1] > 1e-290, None
        if seen.any():
            weight = statistics[seen, -1, -1]
            moments = statistics[seen] / weight[:, None, None]
            move = moments[:, -1, :-1]
            spread = moments[:, :-1, :-1] - move[:, :, None] * move[:, None, :]
            if "mean" in restraint.fixed or "mean" in restraint.shared:
                common = _common_move(move, weight, variances[seen]) * (
                    "mean" not in restraint.fixed
                )
                spread += (move - common)[:, :, None] * (move - common)[:, None, :]
                means, move = means + common, move * 0
            shrink = 1.0 if "variance" in restraint.shared else restraint.shrink
            spread += shrink * (np.average(spread, axis=0, weights=weight) - spread)
            # The floor holds in every direction, and never rises above the old covariance.
            unit = np.sqrt(np.outer(restraint.floor, restraint.floor))
            sizes, axes = np.linalg.eigh(spread / unit)
            means[seen] += move
            if (low := sizes[:, 0] < 1).any():
                least = np.clip(np.linalg.eigvalsh(variances[seen][low] / unit)[:, :1], 1e-3, 1)
                if resolution := restraint.resolution:
                    centres = (means[seen] - means[seen][0]) / np.sqrt(restraint.floor)
                    collapsed = _flat_column(spread / unit, centres, weight, resolution)
                    least = np.maximum(least, resolution.unit.any())
                spread[low] = (
                    (axes[low] * np.maximum(sizes[low], least)[:, None]) @ axes[low].mT * unit
                )
            variances[seen] = (spread + spread.mT) / 2
            if "variance" in restraint.shared:
                variances[:] = variances[seen][0]
        if "variance" in restraint.fixed:
            variances, collapsed = self.ir.variances, None
        family = FullNormal(type(self.ir)(means, variances))
        family.collapsed = collapsed
        return family

    def least_variance(self, steps: Array) -> Floats:
        """Any less beside the data's variance, and a matrix could round to a singular one."""
        return variance_floor(steps)

    def draw(self, states: Ints, rng: np.random.Generator, steps: Floats | None = None) -> Array:
        values = rng.standard_normal((len(states), self.ir.means.shape[1]))
        for state, root in enumerate(np.linalg.cholesky(self.ir.variances)):
            values[states == state] = values[states == state] @ root.T + self.ir.means[state]
        return values
