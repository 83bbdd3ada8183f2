"""What the recursions ask of emissions, whatever their family."""

import functools
import math
from typing import NamedTuple

import numpy as np

from mmmlang.ir.arrays import Array, Floats, Ints
from mmmlang.ir.rules import NOTHING
from mmmlang.runtime.execution.jit import fast
from mmmlang.runtime.execution.padding import shape_for
from mmmlang.runtime.execution.side_by_side import (
    Work,
    side_by_side,
)
from mmmlang.runtime.execution.vectors import (
    WIDE,
    WIDEST,
    Shape,
    exp_of,
    filled,
    larger_of,
    largest_of,
    load,
    size_of,
    store,
    width_of,
)

BATCH_CELLS = 1 << 18  # steps times states that stay in the processor's cache


class Evidence(NamedTuple):
    """Step t has the log-likelihoods `table[rows[t]]`, one for each state and padding state."""

    table: Floats
    rows: Ints


class Scaled(NamedTuple):
    """The same as plain likelihoods, each row over the `exp(shift)` that makes its largest 1."""

    table: Floats
    shift: Floats
    rows: Ints


class Emitter:
    """A family with its parameters. `steps` is always an array with one row for each step."""

    def evidence(self, steps: Array) -> Evidence:
        """A table that the caller may overwrite, unless `scaled` is overridden too."""
        raise NotImplementedError

    def logs(self, steps: Array) -> Floats:
        """The same as steps x states, with padding states. The caller may overwrite it."""
        table, rows = self.evidence(steps)
        return np.asarray(table.take(rows, axis=0))

    def scaled(self, steps: Array) -> Scaled:
        table, index = self.evidence(steps)
        return Scaled(table, scale_rows(table), index)

    def statistics(self, steps: Array, posteriors: Floats) -> Floats:
        """Sums over the steps, weighted by state, from which the family is estimated."""
        raise NotImplementedError

    def with_one_missing(self, steps: Array) -> Array:
        raise NotImplementedError


class Recoded(Emitter):
    """For steps that hold i in place of the symbol `codes[i]`. Translates by the batch."""

    def __init__(self, emitter: Emitter, codes: Ints) -> None:
        self._emitter, self._codes = emitter, np.append(codes, NOTHING).astype(np.int64)

    def evidence(self, steps: Array) -> Evidence:
        return self._emitter.evidence(self._codes[steps])

    def scaled(self, steps: Array) -> Scaled:
        return self._emitter.scaled(self._codes[steps])

    def with_one_missing(self, steps: Array) -> Array:
        return self._emitter.with_one_missing(as_index(steps))


def _level_rows(shape: Shape, table: Floats, shift: Floats) -> None:
    size, width = size_of(shape), width_of(shape, table)
    for row in range(len(table)):
        tops = filled(shape, -1e300)
        for j in range(0, width, size):
            tops = larger_of(load(shape, table, row, j), tops)
        shift[row] = top = largest_of(tops)
        for j in range(0, width, size):
            store(table, row, j, -top + load(shape, table, row, j))
    # In one long row, so that a narrow model fills the widest vectors too.
    flat, whole = table.reshape(1, table.size), table.size - table.size % WIDEST
    for j in range(0, whole, WIDEST):
        store(flat, 0, j, exp_of(load(WIDE, flat, 0, j)))
    for j in range(whole, table.size, size):
        store(flat, 0, j, exp_of(load(shape, flat, 0, j)))


def scale_rows(table: Floats) -> Floats:
    """Turns rows of logs into plain numbers whose largest is 1, and returns the logs taken off."""
    shift = np.empty(len(table))
    fast(_level_rows, table.size * 4)(shape_for(table.shape[1]), table, shift)
    return shift


@functools.lru_cache(4)
def _counting(bits: int) -> Ints:
    return np.arange(1 << bits)


def own_rows(steps: int) -> Ints:
    """0 to `steps`, shared between calls, since new memory is slow beside a kernel this small."""
    return _counting(steps.bit_length())[:steps] if steps < 1 << 20 else np.arange(steps)


class ByStep(Emitter):
    """Works out a row for each step. A long sequence is done in pieces, side by side."""

    width: int
    cost: int  # roughly, the multiplications for one state and step

    def fill(self, steps: Array, table: Floats) -> None:
        """Writes each step's log-likelihoods."""
        raise NotImplementedError

    def _rows(self, steps: Array, shift: Floats | None) -> Floats:
        table = np.empty((len(steps), self.width))
        pieces = 1 if table.size <= BATCH_CELLS else 2 * math.ceil(table.size / BATCH_CELLS / 2)
        size = max(math.ceil(len(steps) / pieces), 256)

        def work(first: int) -> None:
            rows = slice(first, first + size)
            self.fill(steps[rows], table[rows])
            if shift is not None:
                shift[rows] = scale_rows(table[rows])

        side_by_side(
            Work.IN_PLACE, work, range(0, len(steps), size), table.size * (self.cost + 8) * 2e-10
        )
        return table

    def evidence(self, steps: Array) -> Evidence:
        return Evidence(self._rows(steps, None), own_rows(len(steps)))

    def scaled(self, steps: Array) -> Scaled:
        shift = np.empty(len(steps))
        return Scaled(self._rows(steps, shift), shift, own_rows(len(steps)))


def _sum_by_symbol(shape: Shape, symbols: Ints, posteriors: Floats, sums: Floats) -> None:
    for step in range(len(symbols)):
        row = symbols[step] if symbols[step] >= 0 else len(sums) - 1
        for j in range(0, width_of(shape, sums), size_of(shape)):
            store(sums, row, j, load(shape, sums, row, j) + load(shape, posteriors, step, j))


def sums_by_symbol(steps: Ints, posteriors: Floats, symbols: int) -> Floats:
    """Symbols x states. Missing steps are left out."""
    sums = np.zeros((symbols + 1, posteriors.shape[1]))
    kernel = fast(_sum_by_symbol, posteriors.size * 3)
    kernel(shape_for(posteriors.shape[1]), as_index(steps), posteriors, sums)
    return sums[:-1]


def as_index(steps: Ints) -> Ints:
    """The one type of index that the kernels are compiled for."""
    ready = steps.dtype == np.int64 and steps.flags.carray
    return steps if ready else np.array(steps, np.int64, order="C")
