"""Pseudo-residuals: where each step fell in its forecast, on the scale of a standard normal.

Each kind of model says where they fell, in a file named `predictions.py`.
"""

from collections.abc import Callable, Iterator
from functools import singledispatch
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np

from mmmlang.ir.alphabet import Alphabet
from mmmlang.ir.arrays import Floats, Ints
from mmmlang.ir.rules import NOTHING
from mmmlang.models.kinds import import_from_each_kind
from mmmlang.runtime.chains.counting import distinct_rows
from mmmlang.runtime.sequences import Sequences
from mmmlang.values.record import Record
from mmmlang.values.shapes import Several
from mmmlang.values.tabular.labelled import Labelled

_CELLS_AT_ONCE = 1 << 20
_RAREST = 2.0**-53  # nearer to 1 than this, a probability is 1


class Ranks(NamedTuple):
    """By step, the chance of less than what was seen, and of no more than it. NaN if missing."""

    below: Floats
    up_to: Floats


class Predictions(NamedTuple):
    channels: dict[str, Ranks]
    offsets: Ints
    is_single: bool
    are_named: bool  # whether the channels are parts or columns, which a result is keyed by


class Residuals(Labelled):
    """Of one sequence. Its class tells `plot` to draw the checks."""


class SeveralResiduals(Several):
    """Of several sequences."""


class NamedResiduals(Record):
    """Of each channel or part."""


@singledispatch
def own_predictions(model: Any, data: Any, rng: np.random.Generator) -> Predictions:
    raise model.cannot("residuals")


def residuals_of(model: Any, data: Any, labels: Any, rng: np.random.Generator) -> Any:
    """A value that has a chance of its own is put at a random place within that chance."""
    from scipy.special import ndtri

    import_from_each_kind("predictions")
    found, results = own_predictions(model, data, rng), NamedResiduals()
    for name, (below, up_to) in found.channels.items():
        ranks = below + rng.random(len(below)) * (up_to - below)
        numbers = ndtri(np.clip(ranks, _RAREST, 1 - _RAREST))
        each = [numbers[slice(*ends)].view(Residuals) for ends in pairwise(found.offsets.tolist())]
        if found.is_single and labels is not None and len(labels) == len(numbers):
            each[0].rows = labels
        results[name] = each[0] if found.is_single else SeveralResiduals(each)
    return results if found.are_named else results.popitem()[1]


def symbol_ranks(
    alphabet: Alphabet,
    end: int | None,
    cases: Ints,
    symbols: Ints,
    chances_of: Callable[[Ints], Floats],
) -> Ranks:
    """`chances_of` gives the distribution after each of some rows of `cases`, which may repeat."""
    size, order = len(alphabet), _in_order(alphabet)
    distinct, which, _ = distinct_rows(np.column_stack([cases, symbols]))
    found, count = np.empty((2, len(distinct))), max(_CELLS_AT_ONCE // size, 1)
    for first in range(0, len(distinct), count):
        own = distinct[first : first + count]
        chances = chances_of(own[:, :-1]) * (np.arange(size) != end)  # the sequence went on
        sums = np.cumsum(chances[:, order], axis=1)
        rows, totals = np.arange(len(own)), np.maximum(sums[:, -1], 1e-300)
        up_to = sums[rows, np.argsort(order)[own[:, -1]]]
        found[:, first : first + count] = [up_to - chances[rows, own[:, -1]], up_to] / totals
    return Ranks(*np.where(symbols == NOTHING, np.nan, found[:, which]))


def after_gaps(data: Sequences, memory: int) -> Iterator[tuple[int, Ints]]:
    """Each observed step that has a gap in its memory, and as much of its past as matters."""
    is_missing = np.column_stack([data.steps == NOTHING])
    for sequence in np.flatnonzero(data.sums(is_missing.sum(axis=1))).tolist():
        first, last = data.offsets[sequence : sequence + 2].tolist()
        begin, clear = first, memory
        for step in range(first, last):
            if clear >= memory:
                begin = max(first, step - memory)
            elif not is_missing[step].all():
                yield step, data.steps[begin:step]
            clear = 0 if is_missing[step].any() else clear + 1


def refuse_impossible(ranks: Ranks, data: Sequences) -> Ranks:
    for step in np.flatnonzero(ranks.below == ranks.up_to)[:1]:
        raise data.impossible(int(step))
    return ranks


def emitted_ranks(alphabet: Alphabet, ahead: Floats, emissions: Floats, symbols: Ints) -> Ranks:
    """`emissions` is states x symbols."""
    order = _in_order(alphabet)
    up_to = np.cumsum(emissions[:, order], axis=1)[:, np.argsort(order)]
    ranks = [np.einsum("ts,ts->t", ahead, own.T[symbols]) for own in (up_to - emissions, up_to)]
    return Ranks(*np.where(symbols == NOTHING, np.nan, ranks))


def _in_order(alphabet: Alphabet) -> Ints:
    """Numbers are ranked by size, and other symbols as the model lists them."""
    is_numeric = alphabet.array.dtype.kind in "if"
    return np.argsort(alphabet.array) if is_numeric else np.arange(len(alphabet))
