"""At most `n` steps, when something else says where a sequence stops."""

import numpy as np

from mmmlang.ir.arrays import Flags
from mmmlang.runtime.process.automata import counter
from mmmlang.runtime.process.constraints.constraint import Constrained, LogChance
from mmmlang.runtime.sequences import Sequences

_BELOW_ROUNDING = -40.0  # the log of a share that changes no digit


class Ceiling:
    """Counting steps would multiply the stages by `n`, and is seldom needed."""

    def __init__(self, n: int) -> None:
        self._n = n

    def fails(self, sequences: Sequences) -> Flags:
        return np.asarray(sequences.lengths > self._n)

    def tightened(self, process: Constrained, failed: Sequences | None = None) -> Constrained:
        return process.under(counter(process.graph.letters, self._n, stops=False))

    def built_in(self, process: Constrained, log_chance: LogChance) -> Constrained:
        """Chernoff's bound may show that longer sequences have no share worth counting."""
        whole = log_chance(process, 0.0)
        for gain in (100.0, 2.0, 0.5):
            if log_chance(process, gain) - gain * (self._n + 1) <= whole + _BELOW_ROUNDING:
                return process
        return self.tightened(process)
