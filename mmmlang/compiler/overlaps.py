"""Which histories each pattern key keeps, and which it loses to narrower keys.

A box is a set of histories: for each position, a set of symbols held as the bits of a number.
"""

from collections.abc import Iterator
from itertools import groupby
from typing import NamedTuple

import numpy as np

from mmmlang.ir.rules import FIRST_PATTERN, NOTHING, Rules
from mmmlang.runtime.chains.resolver import key_tree

Box = tuple[int, ...]
History = tuple[int, ...]

_MOST_STEPS = 500_000  # whether keys cover another is NP-hard, so the search may give up


class Contest(NamedTuple):
    rule: int
    keeps_any: bool
    winner: int | None  # a rule that takes `history` from this one
    history: History


def contests(rules: Rules, symbols: int) -> Iterator[Contest]:
    """The pattern keys that lose every history, or lose some to another pattern."""
    patterned = rules.patterned
    if not patterned.any():
        return
    keys = [tuple(code for code in key if code != NOTHING) for key in rules.keys.tolist()]
    plain = {keys[rule]: rule for rule in np.flatnonzero(~patterned).tolist()}
    masks = [
        sum(1 << symbol for symbol in listed) ^ ((1 << symbols) - 1 if negated else 0)
        for listed, negated in rules.patterns
    ]
    rank, steps = key_tree(rules, False).rank, 0
    ranked = sorted(np.flatnonzero(patterned).tolist(), key=lambda r: (len(keys[r]), rank[r]))
    for _, rivals in groupby(ranked, lambda rule: len(keys[rule])):
        earlier: dict[int, Box] = {}
        for rule in rivals:
            own = tuple(1 << c if c >= 0 else masks[FIRST_PATTERN - c] for c in keys[rule])
            left, lost = [own] if all(own) else [], None
            for other, box in earlier.items():
                if (steps := steps + len(left) + 1) > _MOST_STEPS:
                    return
                shared = [both for piece in left if all(both := _meet(piece, box))]
                if shared:
                    if lost is None and (history := _first_outside(shared, plain)):
                        lost = other, history
                    left = [rest for piece in left for rest in _without(piece, box)]
            earlier[rule] = own
            keeps_any = _first_outside(left, plain) is not None
            if lost:
                yield Contest(rule, keeps_any, *lost)
            elif not keeps_any:
                history = next(_histories(own), ())
                yield Contest(rule, False, plain[history] if history else None, history)


def _meet(first: Box, second: Box) -> Box:
    return tuple(map(int.__and__, first, second))


def _without(box: Box, taken: Box) -> Iterator[Box]:
    if not all(both := _meet(box, taken)):
        yield box
        return
    for position, symbols in enumerate(box):
        if outside := symbols & ~taken[position]:
            yield (*both[:position], outside, *box[position + 1 :])


def _histories(box: Box) -> Iterator[History]:
    if not box:
        yield ()
        return
    symbols = box[0] if all(box) else 0
    while symbols:
        lowest = symbols & -symbols
        symbols ^= lowest
        yield from ((lowest.bit_length() - 1, *rest) for rest in _histories(box[1:]))


def _first_outside(boxes: list[Box], plain: dict[History, int]) -> History | None:
    """A history in one of the boxes that no plain key takes."""
    return next((h for box in boxes for h in _histories(box) if h not in plain), None)
