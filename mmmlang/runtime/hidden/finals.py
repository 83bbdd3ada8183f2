"""States and symbols that the data never leaves."""

from collections.abc import Iterable
from dataclasses import replace

import numpy as np

from mmmlang.ir.arrays import Flags, Ints
from mmmlang.ir.hidden.plain import SymbolEmissions
from mmmlang.runtime.sequences import Sequences

_COMMON_ENDING = 0.05  # the share of sequences that a symbol must end, to deserve a state


def _never_left(data: Iterable[Sequences], size: int) -> tuple[Ints, Ints, int]:
    """How often each code is seen and ends a sequence (0 if it is ever left), and the sequences."""
    seen, endings, left = np.zeros((3, size + 1), np.int64)
    for each in data:
        codes = each.steps.astype(np.int64) + 1  # 0 is unknown, and so may be any other
        changes = (codes[1:] != codes[:-1]) & each.after_skip(1)[1:]
        seen += np.bincount(codes, minlength=size + 1)
        left += np.bincount(codes[:-1][changes], minlength=size + 1)
        endings += np.bincount(codes[each.offsets[1:][each.lengths > 0] - 1], minlength=size + 1)
    return (seen * (left == 0))[1:], (endings * (left == 0))[1:], int(endings.sum())


def final_states(paths: Iterable[Sequences], states: int) -> Flags:
    return _never_left(paths, states)[0] >= 2


def final_symbols(data: Iterable[Sequences], symbols: int) -> Flags:
    _, endings, sequences = _never_left(data, symbols)
    return endings >= max(2, _COMMON_ENDING * sequences)


def with_own_states(emissions: SymbolEmissions, final: Flags) -> SymbolEmissions:
    """The last states emit one final symbol each, and no other state emits those."""
    rules = emissions.rules
    first = len(rules) - int(final.sum())
    owner = first + np.cumsum(final) - 1
    kept = np.where(
        final[rules.targets], rules.owners == owner[rules.targets], rules.owners < first
    )
    return replace(emissions, rules=rules.reweighted(rules.weights * kept))
