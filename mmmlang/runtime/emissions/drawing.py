"""Draws what states emit, where that depends on inputs and on the steps before."""

import numpy as np

from mmmlang.errors import MmmError
from mmmlang.ir.arrays import Floats, Ints
from mmmlang.ir.hidden.layout import Layout
from mmmlang.runtime.emissions.families import Family

_LARGEST = 1e150


def draw_into(
    rows: Floats,
    family: Family,
    layout: Layout,
    states: Ints,
    earlier: Floats,
    rng: np.random.Generator,
) -> None:
    """Fills in sequences x steps x columns, whose inputs are there already."""
    (count, length), emitted, memory = states.shape, layout.emitted, layout.memory
    if not memory:
        drawn = family.draw(states.ravel(), rng, rows.reshape(-1, layout.width))
        rows[..., :emitted] = drawn.reshape(count, length, emitted)
    else:
        values = np.empty((count, memory + length, emitted))
        values[:, :memory] = earlier
        for step in range(length):
            layout.recall(rows[:, step], values[:, step : step + memory])
            drawn = family.draw(states[:, step], rng, rows[:, step])
            values[:, memory + step] = drawn.reshape(count, emitted)
        rows[..., :emitted] = values[:, memory:]
    if (runaway := ~(np.abs(rows[..., :emitted]) < _LARGEST).all(axis=(0, 2))).any():
        hint = "a mean grows without bound on its earlier steps or inputs; take fewer steps"
        raise MmmError(f"the sample is too large to hold at step {runaway.argmax() + 1}", hint=hint)
