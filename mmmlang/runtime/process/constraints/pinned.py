"""Pins, when they come with other constraints."""

from collections.abc import Mapping

import numpy as np

from mmmlang.ir.arrays import Flags, Ints
from mmmlang.ir.patterns import ANY_RUN, ANY_STEP, Item, OneStep, Row
from mmmlang.runtime.chains.counting import distinct_rows
from mmmlang.runtime.process.automata import DEAD, STAGES, Automaton, automaton
from mmmlang.runtime.process.constraints.constraint import Constrained, Constraint, Letters
from mmmlang.runtime.process.graph import END
from mmmlang.runtime.process.process import Allowed
from mmmlang.runtime.process.regular import recogniser


class Pinned(Constraint):
    """It comes after any constraint that sets the length."""

    def __init__(self, pins: Mapping[int, Allowed], symbols: Ints, end: int) -> None:
        """`symbols` has each letter's symbol in the part that is pinned."""
        self._pins, self._symbols, self._end = pins, symbols, end

    def _flags(self, allowed: Allowed) -> Flags:
        return np.isin(self._symbols, allowed or ())

    def applied(self, process: Constrained, letters: Letters) -> Constrained:
        is_fixed = not (
            process.sets_length or process.any_length or (process.graph.letter == END).any()
        )
        front = {key: own for key, own in self._pins.items() if key >= 0}
        back = {key: own for key, own in self._pins.items() if key < 0}
        if front:
            process = process.under(self._from_the_front(front))
        if back and is_fixed:
            placed = {process.n + key: own for key, own in back.items()}
            return process.under(self._from_the_front(placed))
        return process.under(self._from_the_back(back)) if back else process

    def _from_the_front(self, pins: Mapping[int, Allowed]) -> Automaton:
        last, sets = max(pins), {own: i for i, own in enumerate(set(pins.values()))}
        STAGES.check(last)
        fits, kinds, _ = distinct_rows(np.column_stack(list(map(self._flags, sets))).astype(int))
        steps = np.arange(last + 2)
        moves = np.tile(np.minimum(steps + 1, last + 1)[:, None], len(fits))
        for step, own in pins.items():
            moves[step, fits[:, sets[own]] == 0] = DEAD
        rules = automaton(kinds, moves, steps > last)
        ends_there = self._end in (pins[last] or ())
        return rules._replace(may_end=steps > last - ends_there)

    def _from_the_back(self, pins: Mapping[int, Allowed]) -> Automaton:
        steps = (
            OneStep((Item(pins[key]),)) if key in pins else ANY_STEP for key in range(min(pins), 0)
        )
        pattern = Row((ANY_RUN, *steps))
        return recogniser(pattern, len(self._symbols), lambda item: self._flags(item.value))
