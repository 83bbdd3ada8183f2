"""Hidden states with stays or a longer memory, as a process."""

from collections.abc import Callable

import numpy as np

from mmmlang.ir.arrays import Floats, Ints
from mmmlang.runtime.chains.contexts import Successors
from mmmlang.runtime.process.kinds import HiddenProcess
from mmmlang.runtime.process.process import Allowed, Moves, Step
from mmmlang.runtime.transitions.contexts import ROOT
from mmmlang.runtime.transitions.motion import Ahead, Motion


class CellProcess(HiddenProcess):
    """A state is a cell of the motion. Its symbol is the hidden state that users see."""

    def __init__(
        self, motion: Motion, ahead: Ahead, likelihoods: Callable[[int, Allowed], Floats]
    ) -> None:
        dynamics, nodes, further = motion.flattened(ahead.reach)
        self._seen = seen = motion.graph.states[nodes]
        is_fresh = ahead.cells[ROOT, 0] > -np.inf
        filtered = None if is_fresh else np.exp(ahead.cells[nodes, further])
        super().__init__(dynamics, filtered, lambda *pin: likelihoods(*pin)[:, seen])

    def moves(self, states: Ints, step: Step, room: int) -> Moves | None:
        moves = super().moves(states, step, room)
        return moves and moves._replace(symbols=self._seen[moves.symbols].astype(np.int32))

    def listed(self) -> Successors:
        listed = super().listed()
        return listed._replace(symbol=self._seen[listed.symbol])
