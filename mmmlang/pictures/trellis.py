"""The trellis as a student draws it: a node for each state at each step, and the ways back."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from mmmlang.errors import MmmError
from mmmlang.limits import Limit
from mmmlang.models.hmm.trellis import Trellis
from mmmlang.pictures.diagrams import label
from mmmlang.pictures.figure import INK, Panel, colour
from mmmlang.pictures.results import result_panels

NODES = Limit(600, "nodes in a picture of a trellis")
_MOST_WRITTEN = 14  # steps; past that the numbers would not fit


@result_panels.register
def _trellis(trellis: Trellis) -> Iterator[Panel]:
    steps, states = trellis.log_delta.shape
    if not steps:
        raise MmmError("there is no data to draw")
    NODES.check(steps * states, "take fewer steps, or use plot(model, data=data)")
    path = trellis.best_path()

    def draw(axes: Any) -> None:
        for step, state in np.argwhere(trellis.pointers() >= 0).tolist():
            is_best = bool(path) and path[step] == state
            axes.plot(
                [step, step + 1],
                [trellis.pointers()[step, state], state],
                color=colour(1) if is_best else "#bbbbbb",
                linewidth=2.5 if is_best else 1,
                zorder=2 if is_best else 1,
            )
        is_written = steps <= _MOST_WRITTEN
        for step, state in np.ndindex(steps, states):
            is_best = bool(path) and path[step] == state
            rim = colour(1) if is_best else INK
            if is_written:
                box = {"boxstyle": "round", "facecolor": "white", "edgecolor": rim}
                text = f"{trellis.delta[step, state]:.3g}"
                axes.text(step + 1, state, text, ha="center", va="center", bbox=box, zorder=3)
            else:
                axes.plot(step + 1, state, "o", color="white", markeredgecolor=rim, zorder=3)
        axes.set(xlim=(0.4, steps + 0.6), ylim=(states - 0.5, -0.5), xlabel="step")
        axes.xaxis.get_major_locator().set_params(integer=True)
        axes.set_yticks(range(states), list(map(label, trellis.states)))

    size = min(1.2 + 0.9 * steps, 13.0), min(1.0 + 0.6 * states, 10.0)
    yield Panel(draw, *size, "delta, with each node's way back and the best path")
