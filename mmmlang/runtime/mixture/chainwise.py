"""Chainwise Viterbi: the best path of one part at a time, the others fixed, until none changes."""

import math
from typing import NamedTuple

import numpy as np

from mmmlang import limits
from mmmlang.ir.arrays import Floats, Ints, offsets_of
from mmmlang.ir.rules import NOTHING
from mmmlang.runtime.execution.jit import fast, inlined
from mmmlang.runtime.execution.side_by_side import (
    Work,
    side_by_side,
)
from mmmlang.runtime.mixture.network import Network, table_rows
from mmmlang.runtime.sequences import Sequences

# Stands for log 0. Being finite, it lets a search work its way off an impossible path.
_IMPOSSIBLE = -1e4


class DenseTables(NamedTuple):
    """Table k's term for a target is `terms[firsts[k] + (1 + symbol) * size + target]`."""

    sizes: Ints
    table_starts: Ints
    source: Ints
    lag: Ints
    firsts: Ints
    terms: Floats


def dense_tables(network: Network) -> DenseTables:
    terms = [
        network.share[k]
        * table_rows(network, variable, k, np.arange(NOTHING, network.sizes[network.source[k]]))
        for variable in range(len(network.sizes))
        for k in range(network.table_starts[variable], network.table_starts[variable + 1])
    ]
    firsts = offsets_of([each.size for each in terms])
    flat = np.concatenate([each.ravel() for each in terms])
    return DenseTables(
        network.sizes, network.table_starts, network.source, network.lag, firsts, flat
    )


@inlined
def _log(chance: float) -> float:
    return math.log(chance) if chance > 0 else _IMPOSSIBLE


def _improve(
    tables: DenseTables, steps: Ints, part: int, depth: int, alone: bool, back: Ints
) -> bool:
    """Replaces one part's states in `steps` if a better path exists. `alone` ignores the others.

    A window is the part's last `depth` states, newest in the lowest digit.
    """
    sizes, table_starts, source, lag, firsts, terms = tables
    size, parts = sizes[part], len(sizes) // 2
    windows = size**depth
    now, best = np.full(windows, -math.inf), np.empty(windows)
    chances, own = np.empty(windows), np.empty((windows, size))
    # Products over the other variables, and what has been taken out of them as logs.
    product, logs = np.empty((2, windows)), np.empty((2, windows))
    digits = np.empty((depth + 1, windows), np.int64)  # by lag; lag 0 reads the new state
    for window in range(windows):
        digits[0, window] = window % size
        for age in range(depth):
            digits[age + 1, window] = window // size**age % size
    now[0], old_window, old_score = 0.0, 0, 0.0
    for t in range(len(steps)):
        product[:], logs[:], own[:] = 1.0, 0.0, 0.0
        for variable in range(len(sizes)):
            target, stride, emits = steps[t, variable], sizes[variable], int(variable >= parts)
            if variable != part and (target == NOTHING or (alone and variable != part + parts)):
                continue
            count, base, depends = size if emits else windows, 0.0, False
            for k in range(table_starts[variable], table_starts[variable + 1]):
                varies = source[k] == part and lag[k] <= t
                if alone and source[k] != part:
                    continue
                fixed = (
                    firsts[k] + (1 + steps[t - lag[k], source[k]]) * stride
                    if lag[k] <= t
                    else firsts[k]
                )
                if variable == part:
                    for window in range(windows):
                        row = firsts[k] + (1 + digits[lag[k], window]) * stride if varies else fixed
                        for j in range(size):
                            own[window, j] += terms[row + j]
                elif varies:
                    for window in range(count):
                        term = terms[firsts[k] + (1 + digits[lag[k], window]) * stride + target]
                        chances[window] = chances[window] + term if depends else term
                    depends = True
                else:
                    base += terms[fixed + target]
            for window in range(count if depends else 0):
                chance = base + chances[window]
                if product[emits, window] * chance > 1e-200:
                    product[emits, window] *= chance
                else:
                    logs[emits, window] += _log(chance)
        for window in range(windows):
            logs[0, window] += math.log(product[0, window])
        for j in range(size):
            logs[1, j] += math.log(product[1, j])
        best[:] = -math.inf
        for window in range(windows):
            shifted = window * size % windows
            for j in range(size):
                bound = now[window] + logs[0, window] + logs[1, j]
                if bound > best[shifted + j] and bound + _log(own[window, j]) > best[shifted + j]:
                    best[shifted + j] = bound + _log(own[window, j])
                    back[t, shifted + j] = window
        now, best = best, now
        state = steps[t, part]
        old_score += logs[0, old_window] + logs[1, state] + _log(own[old_window, state])
        old_window = old_window * size % windows + state
    window = int(np.argmax(now))
    if not alone and now[window] <= old_score + 1e-11 * (1 + abs(old_score)):
        return False  # a tie keeps the old path
    for t in range(len(steps) - 1, -1, -1):
        steps[t, part] = window % size
        window = back[t, window]
    return True


def chainwise_paths(network: Network, data: Sequences, start: Ints | None = None) -> Ints:
    """Steps x parts. The search begins at `start`, or at each part's own best path."""
    tables, parts = dense_tables(network), len(network.sizes) // 2
    depths = np.ones(parts, np.int64)
    np.maximum.at(depths, network.source, network.lag)
    widest = max(
        int(size) ** min(int(depth), 64) for size, depth in zip(network.sizes, depths, strict=False)
    )
    limits.TRELLIS.check(widest * max(1, int(data.lengths.max(initial=0))), "use shorter lags")
    steps = np.hstack(
        [np.zeros((len(data.steps), parts)) if start is None else start, data.steps]
    ).astype(np.int64)
    per_step = len(network.lag) + 4 * widest * (parts + int(network.sizes[:parts].max()))

    def search(sequence: int) -> None:
        own = steps[data.offsets[sequence] : data.offsets[sequence + 1]]
        back = np.empty((len(own), widest), np.int32)
        kernel = fast(_improve, len(own) * per_step * parts * 10)
        for part in range(parts if start is None else 0):
            kernel(tables, own, part, depths[part], True, back)
        part = settled = 0
        while settled < parts:
            settled = 1 if kernel(tables, own, part, depths[part], False, back) else settled + 1
            part = (part + 1) % parts

    # Compiled calls here are short, so Ctrl-C is seen without handing the work to other threads.
    side_by_side(
        Work.IN_PLACE,
        search,
        np.flatnonzero(data.lengths).tolist(),
        min(0.1, len(steps) * per_step * 1e-8),
    )
    return steps[:, :parts]
