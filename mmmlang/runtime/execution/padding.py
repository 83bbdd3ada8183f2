"""Widens arrays over states to a whole number of the processor's vectors."""

from functools import cache

import numpy as np

from mmmlang.ir.arrays import Floats
from mmmlang.runtime.execution.vectors import WIDEST, Shape

# Models are padded to a whole number of vectors. Kernels are compiled apart for just one vector.
_FIXED_WIDTHS = (2, 4, 8)


@cache
def width_for(states: int) -> int:
    return next((width for width in _FIXED_WIDTHS if width >= states), states + -states % WIDEST)


def shape_for(width: int) -> Shape:
    return (0,) * (width if width in _FIXED_WIDTHS else 1)


def padded_states(rows: Floats, fill: float) -> Floats:
    """An array whose last axis is over states, widened for the kernels."""
    states = rows.shape[-1]
    if width_for(states) == states:
        return np.ascontiguousarray(rows)
    wide = np.empty((*rows.shape[:-1], width_for(states)))
    wide[..., :states], wide[..., states:] = rows, fill
    return wide
