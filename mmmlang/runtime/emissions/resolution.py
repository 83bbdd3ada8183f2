"""How finely measurements were recorded, and so how narrow a state can honestly be."""

import math
from typing import NamedTuple

import numpy as np

from mmmlang.ir.arrays import Array, Flags, Floats
from mmmlang.runtime.emissions.emitter import Emitter, Evidence
from mmmlang.runtime.execution.padding import padded_states

_GAPS = 2048  # how many gaps between neighbouring steps are enough to find the usual one
_FEW_VALUES = 20
_FEW_UNITS = 3.5


class Resolution(NamedTuple):
    """By column. A value that was rounded stands for an interval one `unit` wide."""

    unit: Floats  # 0 where the values lie on no grid
    origin: Floats  # a point of the grid
    may_be_narrow: Flags  # whether a state that fills just one interval is a fair description

    @property
    def least_variance(self) -> Floats:
        """Any narrower, and density times width would give an interval a probability above 1."""
        return np.asarray(self.unit**2 / (2 * math.pi))

    def log_excess(self, means: Floats, variances: Floats) -> Floats:
        """States x columns: the log of density times width, summed over the grid.

        It is 0 for a wide state. Taking it off leaves true probabilities of the intervals.
        """
        excess = np.zeros(means.shape)
        state, column = np.nonzero(variances < 2 * self.unit**2)
        unit = self.unit[column]
        place = (means[state, column] - self.origin[column]) / unit % 1
        spread = variances[state, column] / unit**2
        logs = -((np.arange(-12, 14)[:, None] - place) ** 2) / (2 * spread)
        excess[state, column] = np.logaddexp.reduce(logs) - np.log(2 * math.pi * spread) / 2
        return excess


class Lowered(Emitter):
    """Emissions with a row for each step, less `excess` (states x columns) for each number seen."""

    def __init__(self, emitter: Emitter, excess: Floats) -> None:
        self._emitter, self._excess = emitter, padded_states(excess.T, 0.0)

    def evidence(self, steps: Array) -> Evidence:
        table, rows = self._emitter.evidence(steps)
        return Evidence(table - ~np.isnan(steps) @ self._excess, rows)

    def with_one_missing(self, steps: Array) -> Array:
        return self._emitter.with_one_missing(steps)


def usual_gaps(steps: Floats) -> Floats:
    """By dimension, the median distance between neighbours that differ; NaN if none do."""
    stride = len(steps) // _GAPS + 1
    gaps = np.abs(steps[1::stride] - steps[:-1:stride])
    gaps = np.sort(np.where(gaps > 0, gaps, np.nan), axis=0)
    middles = np.maximum((gaps > 0).sum(axis=0) - 1, 0) // 2
    return np.asarray(gaps[middles, np.arange(steps.shape[1])] if len(gaps) else steps[0] * np.nan)


def _repeating_values(column: Floats) -> Floats:
    """The distinct values in order, or none if they do not repeat, as unrounded ones do not."""
    column = column[~np.isnan(column)]
    some = column[:: len(column) // _GAPS + 1]
    return np.unique(column) if len(np.unique(some)) < len(some) else column[:0]


def _unit_of(values: Floats) -> float:
    """The step of the grid that most values lie on. A few, such as imputed ones, may be off it."""
    if len(values) < 2:
        return 0.0
    gaps = np.sort(np.diff(values))
    unit = float(gaps[len(gaps) // 4])
    multiples = gaps / unit
    return unit if np.mean(np.abs(multiples - multiples.round()) < 0.05) >= 0.7 else 0.0


def resolution_of(steps: Floats) -> Resolution:
    values = [_repeating_values(column) for column in steps.T]
    unit, counts = np.array(list(map(_unit_of, values))), np.array(list(map(len, values)))
    origin = np.array([own[len(own) // 2] if len(own) else 0.0 for own in values])
    is_coarse = (unit > 0) & ((counts <= _FEW_VALUES) | (usual_gaps(steps) < _FEW_UNITS * unit))
    only_flags = np.isin(counts, (1, 2)).all()  # these are symbols, with nothing measured
    return Resolution(unit, origin, is_coarse & ~only_flags)
