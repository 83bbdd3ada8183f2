"""Durations add up to a number of beats, and none crosses a bar line."""

import math
from collections.abc import Callable
from fractions import Fraction
from typing import Any

import numpy as np

from mmmlang.limits import Limit
from mmmlang.runtime.process.automata import DEAD, automaton
from mmmlang.runtime.process.constraints.ceiling import Ceiling
from mmmlang.runtime.process.constraints.constraint import Constrained, Constraint, Letters

TICKS = Limit(20_000_000, "ticks times distinct durations, where a tick divides every duration")


class Fills(Constraint):
    def __init__(
        self, beats: Fraction, bar: Fraction | None, beats_in: Callable[[Any], Fraction]
    ) -> None:
        self._beats, self._bar, self._beats_in = beats, min(bar or beats, beats), beats_in

    def applied(self, process: Constrained, letters: Letters) -> Constrained:
        written, kinds = letters.durations()
        # Whatever is longer than a bar never fits, and need not make the ticks finer.
        own = [min(self._beats_in(each), self._bar * 2) for each in written]
        lengths = [self._beats, self._bar, *own]
        in_a_beat = math.lcm(*(length.denominator for length in lengths))
        ticks = [int(length * in_a_beat) for length in lengths]
        common = math.gcd(*ticks)
        whole, bar, *steps = (each // common for each in ticks)
        TICKS.check(whole * len(steps), "round the durations: read(path, quantize=0.25)")

        now = np.arange(whole + 1)
        then = now[:, None] + np.array(steps)
        next_line = np.minimum((now // bar + 1) * bar, whole)
        rules = automaton(kinds, np.where(then <= next_line[:, None], then, DEAD), now == whole)
        # A model that has an end symbol must give it there. Any other is cut off.
        rules = rules._replace(stops=rules.accepts & (not process.has_end), clock=now)
        return process.under(rules).checking(Ceiling(process.n))._replace(sets_length=True)
