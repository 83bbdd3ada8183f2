"""A pattern as an automaton, by Glushkov's construction and then the subset construction.

Each step that a pattern spells out is a place, and a set of places is the bits of a whole number.
"""

from collections.abc import Callable, Iterator
from typing import NamedTuple

import numpy as np

from mmmlang.ir.arrays import Flags
from mmmlang.ir.patterns import Either, Item, OneStep, Pattern, Repeat, Row
from mmmlang.limits import Limit
from mmmlang.runtime.process.automata import DEAD, Automaton, automaton

PLACES = Limit(10_000, "steps in a pattern, with its repeats written out")
WORK = Limit(2_000_000, "partial matches in a pattern's automaton")
_SIMPLER = "a long stretch of * after ... has to remember every step; shorten it"


class _Piece(NamedTuple):
    first: int  # the places that can begin it
    last: int
    may_be_empty: bool


_EMPTY = _Piece(0, 0, True)


def _places_in(bits: int) -> Iterator[int]:
    while bits:
        place = bits.bit_length() - 1
        yield place
        bits ^= 1 << place


class _Places:
    def __init__(self) -> None:
        self.follows: list[int] = []  # by place: those that can come next
        self.of_step: dict[OneStep, int] = {}
        self._work = 0

    def spend(self, work: int) -> None:
        self._work += work
        WORK.check(self._work, _SIMPLER)

    def piece(self, pattern: Pattern) -> _Piece:
        self.spend(1)
        match pattern:
            case OneStep():
                PLACES.check(len(self.follows) + 1)
                place = 1 << len(self.follows)
                self.follows.append(0)
                self.of_step[pattern] = self.of_step.get(pattern, 0) | place
                return _Piece(place, place, False)
            case Row(parts):
                whole = _EMPTY
                for part in parts:
                    whole = self._joined(whole, self.piece(part))
                return whole
            case Either(options):
                first, last, empty = zip(*map(self.piece, options), strict=True)
                return _Piece(sum(first), sum(last), any(empty))  # no two share a place
            case Repeat():
                return self._repeated(*pattern)

    def _repeated(self, part: Pattern, least: int, most: int | None) -> _Piece:
        whole = _EMPTY
        if most is None:
            whole = self.piece(part)._replace(may_be_empty=True)
            self._link(whole, whole)
        for _ in range((most or least) - least):
            whole = self._joined(self.piece(part), whole)._replace(may_be_empty=True)
        for _ in range(least):
            whole = self._joined(self.piece(part), whole)
        return whole

    def _link(self, before: _Piece, after: _Piece) -> None:
        self.spend(before.last.bit_count())
        for place in _places_in(before.last):
            self.follows[place] |= after.first

    def _joined(self, a: _Piece, b: _Piece) -> _Piece:
        self._link(a, b)
        first = a.first | (b.first if a.may_be_empty else 0)
        last = b.last | (a.last if b.may_be_empty else 0)
        return _Piece(first, last, a.may_be_empty and b.may_be_empty)


def recogniser(
    pattern: Pattern, letters: int, flags_of: Callable[[Item], Flags], once: bool = False
) -> Automaton:
    """Accepts what fits the pattern; or with `once`, whatever begins with something that does."""
    places = _Places()
    whole = places.piece(pattern)
    kinds, fitting = np.zeros(letters, np.int64), [0]  # by kind: the places that it fits
    for step, own in places.of_step.items():
        flags = np.zeros(letters, np.bool_)
        for item in step.items:
            flags |= flags_of(item)
        split, kinds = np.unique(kinds * 2 + (flags ^ step.negated), return_inverse=True)
        fitting = [fitting[old // 2] | (own if old % 2 else 0) for old in split.tolist()]

    # A stage is the places that may come next, and whether what has come so far fits.
    stages = [(whole.first, whole.may_be_empty)]
    numbers, moves = {stages[0]: 0, (0, False): DEAD}, []
    for number, (expected, fits) in enumerate(stages):
        for own in fitting:
            if fits and once:
                moves.append(number)
                continue
            met, following = expected & own, 0
            places.spend(1 + met.bit_count())
            for place in _places_in(met):
                following |= places.follows[place]
            now_fits = bool(met & whole.last)
            stage = (0 if now_fits and once else following), now_fits
            if stage not in numbers:
                numbers[stage] = len(stages)
                stages.append(stage)
            moves.append(numbers[stage])
    accepts = np.array([fits for _, fits in stages])
    return automaton(kinds, np.reshape(moves, (len(stages), -1)), accepts)
