"""Draws hidden states that have inputs, stays or a longer memory."""

import numpy as np

from mmmlang.ir.arrays import Floats, Ints
from mmmlang.runtime.chains.walk import draw_one
from mmmlang.runtime.execution.jit import fast
from mmmlang.runtime.transitions.contexts import ROOT, Graph
from mmmlang.runtime.transitions.logits import Logits, set_shares
from mmmlang.runtime.transitions.motion import FIRST, LATER, Ahead, Chances, Motion


def _walk(
    graph: Graph,
    chances: Chances,
    logits: Logits,
    coefficients: Floats,
    inputs: Floats,
    luck: Floats,
    node: int,
    further: int,
    states: Ints,
) -> tuple[int, int]:
    shares = chances.shares.copy()
    for step in range(len(states)):
        state, source, left = graph.states[node], node, luck[step, 0]
        if further == 0:
            set_shares(logits, coefficients, inputs, step, node == ROOT, False, shares)
            for edge in range(graph.starts[source], graph.starts[source + 1]):
                share = shares[graph.entries[edge]]
                if left >= 0 and share > 0:
                    left, node = left - share, graph.targets[edge]
            state, left = graph.states[node], luck[step, 1]
            lengths = chances.lengths[FIRST if source == ROOT else LATER, state]
            for more in range(chances.sizes[state]):
                if left >= 0 and lengths[more] > 0:
                    left, further = left - lengths[more], more
        elif further < chances.sizes[state] - 1 or left >= chances.tails[state, 0]:
            further -= 1
        states[step] = state
    return node, further


class CellWalk:
    def __init__(self, motion: Motion, ahead: Ahead, rng: np.random.Generator) -> None:
        self._motion, self._chances, self._rng = motion, motion.plain(ahead.reach), rng
        cell = int(draw_one(np.exp(ahead.cells.ravel()), rng))
        self._node, self._further = divmod(cell, ahead.cells.shape[1])

    def take(self, rows: Floats) -> Ints:
        motion, states = self._motion, np.empty(len(rows), np.int64)
        motion.require_inputs(rows[:1], self._node == ROOT)
        motion.require_inputs(rows[1:], False)
        luck, inputs = self._rng.random((len(rows), 2)), motion.inputs_in(rows)
        kernel = fast(_walk, len(rows) * (20 + 5 * len(motion.coefficients)))
        self._node, self._further = kernel(
            motion.graph, self._chances, motion.logits, motion.coefficients, inputs, luck,
            self._node, self._further, states,
        )  # fmt: skip
        return states
