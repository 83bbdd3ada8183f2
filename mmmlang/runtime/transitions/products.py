"""Matrix products for the recursions. BLAS would repack the matrix and take a lock at each step.

The right-hand matrix comes as panels: its columns cut into strips one vector wide, and the strips
laid one below another. A panel is then one run of memory, which stays in the nearest cache.
"""

import numpy as np

from mmmlang.ir.arrays import Floats
from mmmlang.runtime.execution.jit import inlined, lean
from mmmlang.runtime.execution.vectors import (
    WIDE,
    WIDEST,
    Shape,
    filled,
    load,
    size_of,
    store,
    width_of,
)

TOGETHER = 4  # rows that share each read of a panel


def panels_of(matrix: Floats) -> Floats:
    if len(matrix) <= WIDEST:
        return np.ascontiguousarray(matrix)
    room = np.empty(matrix.size + WIDEST)
    first = -room.ctypes.data // room.itemsize % WIDEST  # so that no vector spans two cache lines
    panels = room[first : first + matrix.size].reshape(-1, len(matrix), WIDEST)
    panels[:] = matrix.reshape(len(matrix), -1, WIDEST).swapaxes(0, 1)
    return panels.reshape(-1, WIDEST)


@inlined
def _one_row(shape: Shape, rows: Floats, row: int, panels: Floats, out: Floats) -> None:
    width, size = width_of(shape, out), size_of(shape)
    for j in range(0, width, size):
        top = j // size * width
        # Two sums, so that each addition need not wait for the one before.
        even = rows[row, 0] * load(shape, panels, top, 0)
        odd = rows[row, 1] * load(shape, panels, top + 1, 0)
        for i in range(2, width, 2):
            even = even + rows[row, np.uint64(i)] * load(shape, panels, top + i, 0)
            odd = odd + rows[row, np.uint64(i + 1)] * load(shape, panels, top + i + 1, 0)
        store(out, row, j, even + odd)


@lean
def many_rows(
    rows: Floats, count: int, depth: int, panels: Floats, out: Floats, adding: bool
) -> None:
    """The product of `rows[:count, :depth]`, with `count` rounded up to a multiple of TOGETHER."""
    height = len(panels) * WIDEST // out.shape[1]
    for j in range(0, out.shape[1], WIDEST):
        top = j // WIDEST * height
        for row in range(0, count, TOGETHER):
            a, b, c, d = rows[row], rows[row + 1], rows[row + 2], rows[row + 3]
            to_a = to_b = to_c = to_d = filled(WIDE, 0.0)
            if adding:
                to_a, to_b = load(WIDE, out, row, j), load(WIDE, out, row + 1, j)
                to_c, to_d = load(WIDE, out, row + 2, j), load(WIDE, out, row + 3, j)
            for i in range(depth):
                strip = load(WIDE, panels, top + i, 0)
                to_a, to_b = to_a + a[i] * strip, to_b + b[i] * strip
                to_c, to_d = to_c + c[i] * strip, to_d + d[i] * strip
            store(out, row, j, to_a)
            store(out, row + 1, j, to_b)
            store(out, row + 2, j, to_c)
            store(out, row + 3, j, to_d)


@inlined
def multiply(shape: Shape, rows: Floats, count: int, panels: Floats, out: Floats) -> None:
    """The first rows times a square matrix. Up to two rows of `out` after them are overwritten."""
    if len(shape) > 1:
        _one_row(shape, rows, 0, panels, out)
        return
    if count > 1:
        many_rows(rows, count - 1, out.shape[1], panels, out, False)
    if count % TOGETHER == 1:
        _one_row(shape, rows, count - 1, panels, out)
