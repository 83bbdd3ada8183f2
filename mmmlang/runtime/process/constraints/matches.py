"""The whole sequence fits a pattern."""

from mmmlang.ir.patterns import Pattern
from mmmlang.runtime.process.constraints.constraint import Constrained, Constraint, Letters
from mmmlang.runtime.process.regular import recogniser


class Matches(Constraint):
    def __init__(self, pattern: Pattern) -> None:
        self._pattern = pattern

    def applied(self, process: Constrained, letters: Letters) -> Constrained:
        return process.under(recogniser(self._pattern, process.graph.letters, letters.flags))
