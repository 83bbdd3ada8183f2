"""Learns rules by counting windows of symbols."""

import itertools
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from mmmlang.ir.arrays import Flags, Floats, Ints
from mmmlang.ir.rules import NOTHING, Rules
from mmmlang.runtime.sequences import Sequences


class Corpus(NamedTuple):
    """Sequences in one array, with enough history before each that a window never spans two."""

    symbols: Ints
    counted: Flags  # the steps that are predicted: observed, past the skip, and not padding
    gap: int  # the padding before each sequence
    weights: Floats | None = None  # how many times each step counts, if not once

    def windows(self) -> Ints:
        """Each counted step, after as much history as the padding allows for."""
        return np.asarray(
            self.symbols[np.flatnonzero(self.counted)[:, None] + np.arange(-self.gap, 1)]
        )

    def window_weights(self) -> Floats | None:
        return None if self.weights is None else self.weights[self.counted]


def closed(data: Sequences, end: int | None, final: Sequence[int]) -> Sequences:
    """The end symbol after each sequence that has not come to a final one."""
    if end is None or not final:
        return data.each_followed_by(end)
    is_open = data.sums(np.isin(data.steps.ravel(), final)) == 0
    steps = np.insert(data.steps, data.offsets[1:][is_open], end, axis=0)
    return Sequences(steps, data.offsets + np.append(0, np.cumsum(is_open)))


def padded_corpus(
    data: Sequences,
    order: int,
    skip: int,
    end: int | None,
    final: Sequence[int] = (),
    weights: Floats | None = None,
) -> Corpus:
    """`weights` is by sequence."""
    data = closed(data, end, final)
    where = np.repeat(data.offsets[:-1], order)
    counted = data.after_skip(skip) & (data.steps != NOTHING)
    symbols = np.insert(data.steps, where, NOTHING if end is None else end)
    if weights is None:
        return Corpus(symbols, np.insert(counted, where, False), order)
    by_step = np.insert(weights.repeat(data.lengths) * counted, where, 0.0)
    return Corpus(symbols, by_step > 0, order, by_step)


def cyclic_corpus(steps: Ints, order: int) -> Corpus:
    """One sequence whose end is the history of its start."""
    symbols = np.concatenate([steps[len(steps) - order :], steps])
    return Corpus(symbols, np.arange(len(symbols)) >= order, order)


def weighted_corpus(windows: Ints, counts: Floats) -> Corpus:
    """A corpus in which each window occurs that many times."""
    weights = np.zeros(windows.shape)
    weights[:, -1] = counts
    return Corpus(windows.ravel(), weights.ravel() > 0, windows.shape[1] - 1, weights.ravel())


def one_corpus(corpora: Iterator[Corpus]) -> Corpus:
    """Several are folded into their distinct windows, one after another."""
    first = list(itertools.islice(corpora, 2))
    if len(first) == 1:
        return first[0]
    windows = RowTally()
    for corpus in itertools.chain(first, corpora):
        windows.add(corpus.windows(), corpus.window_weights())
    return weighted_corpus(*windows.total())


class _Level(NamedTuple):
    keys: Ints
    sizes: Ints
    targets: Ints
    counts: Ints


def count_rules(corpus: Corpus, symbols: int, order: int) -> Rules:
    """A rule for every complete context seen, at each order up to `order`, sorted by key."""
    levels = [level for level in _levels(corpus, symbols, order) if len(level.keys)]
    width = max((level.keys.shape[1] for level in levels), default=0)
    keys = np.full((sum(len(level.keys) for level in levels), width), NOTHING, np.int32)
    row = 0
    for level in levels:
        keys[row : row + len(level.keys), width - level.keys.shape[1] :] = level.keys
        row += len(level.keys)
    nothing = np.zeros(0, np.int32)
    starts = np.concatenate([[0], *(level.sizes for level in levels)], dtype=np.int64)
    return Rules(
        keys,
        np.cumsum(starts, out=starts),
        np.concatenate([nothing, *(level.targets for level in levels)]),
        np.concatenate([nothing, *(level.counts for level in levels)], dtype=np.float64),
    )


def _levels(corpus: Corpus, symbols: int, order: int) -> Iterator[_Level]:
    """Packs each window into one integer, so that counting is a plain sort.

    When the next symbol would not fit, the windows so far are replaced by their ranks.
    """
    steps = corpus.symbols
    observed = steps != NOTHING
    complete = observed
    small = symbols ** (order + 1) < 2**31
    windows: Ints = np.maximum(steps, 0).astype(np.int32 if small else np.int64, copy=False)
    ranked, digits = np.zeros((1, 0), np.int32), 1  # a window is a rank and then `digits` symbols
    for k in range(order + 1):
        if k > 0:
            if len(ranked) * symbols ** (digits + 1) >= 2**63:
                distinct, windows = np.unique(windows, return_inverse=True)
                ranked, digits = _unpacked(distinct, ranked, digits, symbols), 0
            windows = windows[:-1]
            windows *= symbols
            windows += np.maximum(steps[k:], 0)
            complete = complete[:-1] & observed[k:]
            digits += 1
        used = complete & corpus.counted[k:]
        if corpus.weights is None:
            packed, counts = tally(windows[used], len(ranked) * symbols**digits)
        else:
            packed, which = np.unique(windows[used], return_inverse=True)
            counts = np.bincount(which, corpus.weights[k:][used])
        targets = (packed % symbols).astype(np.int32)
        packed //= symbols
        packed, sizes = _runs(packed)
        yield _Level(_unpacked(packed, ranked, digits - 1, symbols), sizes, targets, counts)


def tally(numbers: Ints, bound: int) -> tuple[Ints, Ints]:
    """The distinct numbers, all below `bound`, and how often each occurs. Reorders `numbers`."""
    if bound <= len(numbers):
        counts = np.bincount(numbers, minlength=bound)
        distinct = np.flatnonzero(counts)
        return distinct, counts[distinct]
    numbers.sort()
    return _runs(numbers)


def _runs(ascending: Ints) -> tuple[Ints, Ints]:
    changes = np.ones(len(ascending) + 1, np.bool_)
    np.not_equal(ascending[1:], ascending[:-1], out=changes[1:-1])
    firsts = np.flatnonzero(changes)
    lengths = np.subtract(firsts[1:], firsts[:-1], dtype=np.int32)
    return ascending[firsts[:-1]], lengths


def _unpacked(packed: Ints, ranked: Ints, digits: int, symbols: int) -> Ints:
    keys = np.empty((len(packed), ranked.shape[1] + digits), np.int32)
    for column in range(1, digits + 1):
        keys[:, -column] = packed % symbols
        packed = packed // symbols
    keys[:, : ranked.shape[1]] = ranked[packed]
    return keys


def distinct_rows(rows: Ints) -> tuple[Ints, Ints, Floats]:
    """The distinct rows in sorted order, which of them each row is, and how often each occurs."""
    packed, bound = np.zeros(len(rows), np.int64), 1
    for column in rows.T:
        lowest = int(column.min(initial=0))
        spread = int(column.max(initial=0)) - lowest + 1
        if bound * spread >= 2**63:
            ranks, packed = np.unique(packed, return_inverse=True)
            bound = len(ranks)
        packed = packed * spread + (column - lowest)
        bound *= spread
    if bound <= len(rows):
        which = (np.cumsum(np.bincount(packed, minlength=bound) > 0) - 1)[packed]
    else:
        which = np.unique(packed, return_inverse=True)[1]
    counts = np.bincount(which)
    example = np.empty(len(counts), np.int64)
    example[which] = np.arange(len(rows))
    return rows[example], which, counts.astype(np.float64)


class RowTally:
    """Counts rows that arrive in batches, in memory that follows the distinct ones."""

    def __init__(self) -> None:
        self._batches: list[tuple[Ints, Floats]] = []

    def add(self, rows: Ints, weights: Floats | None = None) -> tuple[Ints, Ints]:
        """Returns this batch's distinct rows, and which of them each row is."""
        distinct, which, counts = distinct_rows(rows)
        if weights is None:
            self._batches.append((distinct, counts))
        else:
            counts = np.bincount(which, weights).astype(np.float64)
            self._batches.append((distinct[counts > 0], counts[counts > 0]))
        # Merging only when the rows have doubled keeps the total cost linear.
        if sum(len(counts) for _, counts in self._batches) > 2 * len(self._batches[0][1]):
            self.total()
        return distinct, which

    def total(self) -> tuple[Ints, Floats]:
        """The distinct rows in sorted order, and how often each has occurred."""
        if len(self._batches) > 1:
            rows, counts = map(np.concatenate, zip(*self._batches, strict=True))
            distinct, which, _ = distinct_rows(rows)
            self._batches = [(distinct, np.bincount(which, counts))]
        return self._batches[0]
