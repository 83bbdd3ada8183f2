"""No part of the sequence fits a pattern."""

import numpy as np

from mmmlang.runtime.process.automata import DEAD, automaton
from mmmlang.runtime.process.constraints.constraint import Constrained, Letters
from mmmlang.runtime.process.constraints.contains import Contains


class Avoids(Contains):
    def applied(self, process: Constrained, letters: Letters) -> Constrained:
        finder = self.finder(process, letters)
        moves = np.where(finder.accepts[finder.moves], DEAD, finder.moves)
        return process.under(automaton(finder.kinds, moves, ~finder.accepts))
