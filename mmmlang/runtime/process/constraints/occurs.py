"""Some values are there a number of times."""

from collections.abc import Sequence

import numpy as np

from mmmlang.ir.patterns import Item
from mmmlang.runtime.process.automata import DEAD, STAGES, automaton
from mmmlang.runtime.process.constraints.constraint import Constrained, Constraint, Letters


class Occurs(Constraint):
    def __init__(self, items: Sequence[Item], least: int, most: int | None) -> None:
        self._items, self._least, self._most = items, least, most

    def applied(self, process: Constrained, letters: Letters) -> Constrained:
        is_counted = np.logical_or.reduce([letters.flags(item) for item in self._items])
        has_most = self._most is not None and self._most < process.n
        highest = self._most if self._most is not None and has_most else self._least
        STAGES.check(highest := min(highest, process.n))
        counts = np.arange(highest + 1)
        one_more = np.append(counts[1:], DEAD if has_most else highest)
        moves = np.column_stack([counts, one_more])
        return process.under(automaton(is_counted, moves, counts >= min(self._least, highest + 1)))
