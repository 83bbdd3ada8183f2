"""Some part of the sequence fits a pattern."""

from mmmlang.ir.patterns import ANY_RUN, Pattern, Row
from mmmlang.runtime.process.automata import Automaton
from mmmlang.runtime.process.constraints.constraint import Constrained, Constraint, Letters
from mmmlang.runtime.process.regular import recogniser


class Contains(Constraint):
    def __init__(self, pattern: Pattern) -> None:
        self._pattern = Row((ANY_RUN, pattern))

    def finder(self, process: Constrained, letters: Letters) -> Automaton:
        return recogniser(self._pattern, process.graph.letters, letters.flags, once=True)

    def applied(self, process: Constrained, letters: Letters) -> Constrained:
        return process.under(self.finder(process, letters))
