"""Samples and streams of a chain."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from mmmlang.ir.alphabet import array_of
from mmmlang.ir.arrays import Array, Ints
from mmmlang.ir.rules import NOTHING
from mmmlang.models.chain.orders import Orders
from mmmlang.runtime.chains.contexts import Belief
from mmmlang.runtime.chains.table import ChainTable
from mmmlang.runtime.chains.walk import Sampler, Walk, draw_one, is_over
from mmmlang.values.stream import Feed

_LARGEST_BATCH = 1 << 15  # small enough that its random numbers stay in the processor's cache


def sample_chain(
    sampler: Sampler,
    values: Array,
    belief: Belief,
    orders: Orders,
    n: int,
    count: int,
    rng: np.random.Generator,
) -> Any:
    """`count` sequences of values: the rows of an array, or a list if they can end early."""
    # One walk serves all the sequences, unless each needs a start or a schedule of its own.
    shares = [count] if orders.steady and len(belief.weights) == 1 else [1] * count
    table = sampler.table
    if not _can_stop(table):
        drawn, filled = np.empty(count * n, values.dtype), 0
        for share in shares:
            start = belief.contexts[draw_one(belief.weights, rng)]
            for batch in _batches(sampler, start, orders, n, share, rng):
                values.take(batch, out=drawn[filled : filled + len(batch)], mode="clip")
                filled += len(batch)
        return drawn.reshape(count, n)
    values, sequences = values_without(values, table.end), list[Array]()
    for share in shares:
        start = belief.contexts[draw_one(belief.weights, rng)]
        batches = _batches(sampler, start, orders, 0 if is_over(table, start) else n, share, rng)
        symbols = np.concatenate([np.zeros(0, np.int64), *batches])
        sequences += _cut(table, symbols, values, n, share)
    return sequences


def _can_stop(table: ChainTable) -> bool:
    return table.end != NOTHING or len(table.stay) > 0


def _stops(table: ChainTable, symbols: Ints) -> Ints:
    """Where the end symbol or a final one is."""
    stops = symbols == table.end
    return np.flatnonzero(stops | (table.stay[symbols] >= 0) if len(table.stay) else stops)


def _cut(table: ChainTable, symbols: Ints, values: Array, n: int, count: int) -> Iterator[Array]:
    """One walk as its sequences. Each keeps a final symbol, and leaves the end symbol out."""
    places = _stops(table, symbols)
    stops = zip(places.tolist(), (symbols[places] != table.end).tolist(), strict=True)
    drawn, begin, none_left = values[symbols], 0, (len(symbols), False)
    stop, is_given = next(stops, none_left)
    for _ in range(count):
        yield drawn[begin : min(stop + is_given, begin + n)]
        if stop < begin + n:
            begin, (stop, is_given) = stop + 1, next(stops, none_left)
        else:
            begin += n


def values_without(values: Array, end: int) -> Array:
    """Numbers stay a numeric array even when the end symbol, which is never given, is text."""
    if end == NOTHING or values.dtype != object:
        return values
    if len(values) < 2 or isinstance(values[end - 1], str | tuple):
        return values
    others = values.tolist()
    others[end] = others[end - 1]
    return array_of(others)


def _batches(
    sampler: Sampler, start: Ints, orders: Orders, n: int, count: int, rng: np.random.Generator
) -> Iterator[Ints]:
    walk, schedule = Walk(sampler, start, start, rng, n, count), orders.schedule(rng)
    left = n * count
    size = 16 * count if _can_stop(sampler.table) else _LARGEST_BATCH
    while left and walk.sequences:
        size = min(size, left, _LARGEST_BATCH)
        yield walk.take(size, schedule.take(size))
        left, size = left - size, size * 2


class ChainFeed(Feed):
    def __init__(
        self,
        sampler: Sampler,
        values: Array,
        belief: Belief,
        order: Any,
        highest: int,
        rng: np.random.Generator,
    ) -> None:
        table = sampler.table
        self._values, self._rng, self.table, self._highest = values, rng, table, highest
        self._restart = np.full(table.order, table.end, np.int32)
        self._walk = Walk(
            sampler, belief.contexts[draw_one(belief.weights, rng)], self._restart, rng
        )
        self._before, self._latest = self._walk.context.copy(), np.zeros(0, np.int64)
        self.reorder(order, 0)

    def take(self, count: int) -> list[Any]:
        self._before = self._walk.context.copy()
        self._latest = self._walk.take(count, self._schedule.take(count))
        return self._values[self._latest].tolist()  # type: ignore[no-any-return]

    def reorder(self, order: Any, unused: int) -> None:
        width = len(self._restart)
        self._schedule = Orders(order, self._highest).schedule(self._rng)
        if unused:
            used = self._latest[: len(self._latest) - unused]
            ended = _stops(self.table, used)
            past = (self._restart, used[ended[-1] + 1 :]) if len(ended) else (self._before, used)
            history = np.concatenate(past)
            self._walk.context[:] = history[len(history) - width :]
