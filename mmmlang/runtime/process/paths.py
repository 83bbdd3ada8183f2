"""Exact draws from a lattice: filter backward, then sample forward.

An entry's worth is the log of the chance of meeting every pin from there on, less a constant for
each step. Logs keep a path alive however much less likely it is than its neighbours.
"""

import math

import numpy as np

from mmmlang.ir.arrays import Floats, Ints, offsets_of
from mmmlang.runtime.execution.jit import fast
from mmmlang.runtime.process.lattice import Lattice

_SAFE = 1e-200  # a plain sum above this has lost nothing to underflow


def _weigh(lattice: Lattice, entry: int, ahead: Floats, weights: Floats) -> tuple[float, float]:
    """Fills `weights` for the entry's edges. Returns their total, and the log of their unit."""
    first, last = lattice.first[entry], lattice.last[entry]
    top, total = -1e308, 0.0
    for edge in range(first, last):
        weights[edge - first] = math.log(lattice.chance[edge]) + ahead[lattice.target[edge]]
        top = max(top, weights[edge - first])
    for i in range(last - first):
        weights[i] = math.exp(weights[i] - top)
        total += weights[i]
    return total, top


def _backward(lattice: Lattice, offsets: Ints, worth: Floats, weights: Floats) -> None:
    states = len(lattice.rows)
    ahead, plain = np.full(states, -math.inf), np.zeros(states)
    target, chance, state = lattice.target, lattice.chance, lattice.state
    steps, old, old_size = len(lattice.layer) - 1, 0, 0
    for step in range(steps, -1, -1):
        begin, at = lattice.starts[lattice.layer[step]], offsets[step]
        size, top = offsets[step + 1] - at, -math.inf
        for i in range(size):
            total, unit = (1.0 if step == steps else 0.0), 0.0
            for edge in range(lattice.first[begin + i], lattice.last[begin + i]):
                total += chance[edge] * plain[target[edge]]
            if total < _SAFE:
                total, unit = _weigh(lattice, begin + i, ahead, weights)
            worth[at + i] = -math.inf
            if total > 0:
                worth[at + i] = math.log(total) + unit + lattice.evidence[begin + i]
            top = max(top, worth[at + i])
        for i in range(old_size):
            ahead[state[old + i]], plain[state[old + i]] = -math.inf, 0.0
        for i in range(size):
            worth[at + i] -= top
            ahead[state[begin + i]] = worth[at + i]
            plain[state[begin + i]] = math.exp(worth[at + i])
        old, old_size = begin, size


def _forward(
    lattice: Lattice,
    offsets: Ints,
    worth: Floats,
    weights: Floats,
    entries: Ints,
    randoms: Floats,
    edges: Ints,
) -> None:
    states = len(lattice.rows)
    ahead, entry_of = np.full(states, -math.inf), np.zeros(states, np.int64)
    for step in range(edges.shape[1]):
        begin, at = lattice.starts[lattice.layer[step + 1]], offsets[step + 1]
        for i in range(offsets[step + 2] - at):
            ahead[lattice.state[begin + i]] = worth[at + i]
            entry_of[lattice.state[begin + i]] = begin + i
        for draw in range(len(entries)):
            entry = entries[draw]
            left = _weigh(lattice, entry, ahead, weights)[0] * randoms[draw, step]
            for i in range(lattice.last[entry] - lattice.first[entry]):
                if weights[i] > 0:
                    edges[draw, step] = lattice.first[entry] + i
                    left -= weights[i]
                    if left < 0:
                        break
            entries[draw] = entry_of[lattice.target[edges[draw, step]]]
        for i in range(offsets[step + 2] - at):
            ahead[lattice.state[begin + i]] = -math.inf


def draw_edges(lattice: Lattice, count: int, rng: np.random.Generator) -> Ints:
    """Draws x steps: the edge that each takes."""
    offsets = offsets_of(np.diff(lattice.starts)[lattice.layer])
    sizes = lattice.last - lattice.first
    worth, weights = np.empty(offsets[-1]), np.empty(int(sizes.max()))
    work = float(np.add.reduceat(sizes, lattice.starts[:-1], dtype=np.int64)[lattice.layer].sum())
    fast(_backward, work * 4 + len(worth) * 20)(lattice, offsets, worth, weights)
    start = np.exp(worth[: offsets[1]])
    entries = rng.choice(len(start), count, p=start / start.sum())
    edges = np.empty((count, len(lattice.layer) - 1), np.int64)
    forward = fast(_forward, len(worth) * 8 + edges.size * (20 + 15 * float(sizes.mean())))
    forward(lattice, offsets, worth, weights, entries, rng.random(edges.shape), edges)
    return edges
