"""The most probable state paths. Of equally good states, the first wins."""

import math

import numpy as np

from mmmlang.ir.arrays import Floats, Ints
from mmmlang.runtime.execution.jit import inlined
from mmmlang.runtime.execution.vectors import (
    Shape,
    filled,
    larger_of,
    load,
    scratch,
    size_of,
    store,
    where_above,
    width_of,
)
from mmmlang.runtime.transitions.dynamics import Edges


@inlined
def _best_dense(
    shape: Shape, now: Floats, log_matrix: Floats, best: Floats, whence: Floats
) -> None:
    """Goes through the matrix a few rows at a time, which suits the processor's cache."""
    size, width = size_of(shape), width_of(shape, now)
    for block in range(0, width, size):
        for j in range(0, width, size):
            top = load(shape, best, 0, j) if block else now[0, 0] + load(shape, log_matrix, 0, j)
            source = load(shape, whence, 0, j) if block else filled(shape, 0.0)
            for k in range(size):
                offer = now[0, np.uint64(block + k)] + load(shape, log_matrix, block + k, j)
                source = where_above(offer, top, filled(shape, block + k), source)
                top = larger_of(offer, top)
            store(best, 0, j, top)
            store(whence, 0, j, source)


@inlined
def _best_sparse(now: Floats, incoming: Edges, best: Floats, whence: Floats) -> None:
    for j in range(len(now)):
        best[j] = -math.inf
        for edge in range(incoming.starts[j], incoming.starts[j + 1]):
            offer = now[incoming.others[edge]] + incoming.logs[edge]
            if offer > best[j]:
                best[j], whence[j] = offer, incoming.others[edge]


def best_path(
    shape: Shape,
    log_matrix: Floats,
    incoming: Edges,
    log_start: Floats,
    table: Floats,
    index: Ints,
    offsets: Ints,
    back: Ints,
    path: Ints,
    scores: Floats,
    deltas: Floats,
) -> bool:
    """Whether every sequence is possible.

    Uses `incoming` if `log_matrix` is empty. Fills `deltas` unless it is empty.
    """
    size, width = size_of(shape), width_of(shape, table)
    now, best, whence = scratch(shape, 1, width), scratch(shape, 1, width), scratch(shape, 1, width)
    for j in range(0, width, size):
        store(whence, 0, j, filled(shape, 0.0))
    dense, start = len(shape) > 1 or len(log_matrix) > 0, log_start.reshape(1, width)
    for sequence in range(len(offsets) - 1):
        first, length = offsets[sequence], offsets[sequence + 1] - offsets[sequence]
        scores[sequence] = 0.0
        if length == 0:
            continue
        for t in range(length):
            if t > 0 and dense:
                _best_dense(shape, now, log_matrix, best, whence)
            elif t > 0:
                _best_sparse(now[0], incoming, best[0], whence[0])
            row = index[np.uint64(first + t)]
            row = row if row >= 0 else len(table) - 1
            for j in range(0, width, size):
                so_far = load(shape, best, 0, j) if t > 0 else load(shape, start, 0, j)
                store(back, t, j, load(shape, whence, 0, j))
                store(now, 0, j, so_far + load(shape, table, row, j))
                if len(deltas):
                    store(deltas, first + t, j, load(shape, now, 0, j))
        state, top = 0, now[0, 0]
        for j in range(1, width):
            state += (j - state) * int(now[0, j] > top)
            top = now[0, j] if now[0, j] > top else top
        if top == -math.inf:
            return False
        scores[sequence] = top
        for t in range(length - 1, 0, -1):
            path[np.uint64(first + t)] = state
            state = int(back[np.uint64(t), np.uint64(state)])
        path[first] = state
    return True


def best_paths(
    incoming: Edges, log_start: Floats, table: Floats, index: Ints, paths: Ints, scores: Floats
) -> None:
    """The best few paths of one sequence, in order. Where there are fewer, the scores are -inf.

    Each state keeps its best partial paths in order, and merges those of its predecessors.
    """
    wanted, width, length = len(scores), len(log_start), len(index)
    back = np.zeros((length, width, wanted), np.int32)  # predecessor * wanted + rank
    now, before = np.full((width, wanted), -math.inf), np.empty((width, wanted))
    taken = np.zeros(width, np.int64)
    for j in range(width):
        now[j, 0] = log_start[j] + table[index[0], j]
    for t in range(1, length):
        now, before = before, now
        for j in range(width):
            edges = range(incoming.starts[j], incoming.starts[j + 1])
            for edge in edges:
                taken[incoming.others[edge]] = 0
            for rank in range(wanted):
                top, source = -math.inf, -1
                for edge in edges:
                    i = incoming.others[edge]
                    if before[i, taken[i]] + incoming.logs[edge] > top:
                        top, source = before[i, taken[i]] + incoming.logs[edge], i
                now[j, rank] = top + table[index[t], j]
                if source >= 0:
                    back[t, j, rank] = source * wanted + taken[source]
                    taken[source] += 1
    ends = np.argsort(-now.ravel(), kind="mergesort")
    for rank in range(wanted):
        code = ends[rank]
        scores[rank] = now[code // wanted, code % wanted]
        for t in range(length - 1, -1, -1):
            paths[rank, t] = code // wanted
            code = back[t, code // wanted, code % wanted]
