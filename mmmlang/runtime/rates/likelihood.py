"""The likelihood of states seen at irregular times, and its slope in the log of each rate."""

from collections.abc import Iterator
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from mmmlang.ir.arrays import Flags, Floats, Ints
from mmmlang.ir.rules import NOTHING
from mmmlang.runtime.rates import exponentials

_CELLS_AT_ONCE = 12_000  # intervals times states squared, so that a batch stays in the cache
_FEWEST_AT_ONCE = 64
_MOST_EXACT_TICKS = 1e10


class Moves(NamedTuple):
    """The moves that have a rate."""

    sources: Ints
    targets: Ints
    exact: Flags  # by state: whether arriving there is seen when it happens

    def generators(self, rates: Floats, unseen: bool = False) -> Floats:
        """From x to x case, from move x case. `unseen` loses whatever would have been noticed."""
        states = len(self.exact)
        matrices = np.zeros((states, states, rates.shape[1]))
        matrices[self.sources, self.targets] = rates
        leaving = matrices.sum(axis=1)
        if unseen:
            matrices[:, self.exact] = 0.0
        matrices[np.arange(states), np.arange(states)] = -leaving
        return matrices


class Intervals(NamedTuple):
    """From each look at a subject to the next.

    Where inputs change at a look that missed the state, there is an interval on each side of it.
    The first has NOTHING as its target, and the second as its source.
    """

    sources: Ints
    targets: Ints
    times: Floats
    inputs: Floats  # term x interval
    arrivals: Flags  # whether it ends at the moment of a move

    def at(self, kept: Ints | Flags | slice) -> "Intervals":
        return Intervals(*(field[..., kept] for field in self))

    @property
    def is_whole(self) -> Flags:
        return np.asarray((self.sources != NOTHING) & (self.targets != NOTHING))


def merged(intervals: Intervals, weights: Floats) -> tuple[Intervals, Floats]:
    """Equal intervals as one with their summed weight, shortest first."""
    whole = intervals.is_whole
    keys = np.vstack([intervals.inputs, intervals.sources, intervals.targets, intervals.times])
    order = np.flatnonzero(whole)[np.lexsort(keys[:, whole])]
    is_new = np.ones(len(order), np.bool_)
    is_new[1:] = (keys[:, order[1:]] != keys[:, order[:-1]]).any(axis=0)
    summed = np.bincount(np.cumsum(is_new) - 1, weights[order])
    kept = np.concatenate([order[is_new], np.flatnonzero(~whole)])
    return intervals.at(kept), np.concatenate([summed, weights[~whole]])


def log_chances(
    moves: Moves, rates: Floats, intervals: Intervals, slopes: bool = False
) -> tuple[Floats, Floats]:
    """The log chance of each interval; and with `slopes`, its slope in each log rate.

    `rates` is move x interval, or move x 1 if nothing changes them. Where intervals are joined by
    missed looks, the last holds the log chance of them all, and each has its own slopes.
    """
    count = len(intervals.times)
    logs, by_rate = np.zeros(count), np.zeros((len(rates), count * slopes))
    joined = _across_missed_looks(moves, rates, intervals)
    for batch, is_long in _batches(moves, rates, intervals.times):
        own, own_rates = intervals.at(batch), rates[:, batch] if rates.shape[1] > 1 else rates
        own_rates = _within_precision(moves, own_rates, own.times) if is_long else own_rates
        left, right = _ends(moves, own_rates, own)
        if joined is not None:
            left = np.where(own.sources == NOTHING, joined.left[:, batch], left)
            right = np.where(own.targets == NOTHING, joined.right[:, batch], right)
        method = exponentials.by_squaring if is_long else exponentials.by_series
        found = method(moves.generators(own_rates, unseen=True), own.times, left, right, slopes)
        logs[batch] = found.log
        if slopes:
            by_rate[:, batch] = _by_rate(moves, own, found) * own_rates
    if joined is not None:
        logs = np.where(intervals.targets == NOTHING, 0.0, logs + joined.log_scale)
    return logs, by_rate


def _batches(moves: Moves, rates: Floats, times: Floats) -> Iterator[tuple[Ints, bool]]:
    """Intervals of about the same number of ticks, and whether they have too many for a series."""
    leaving = np.eye(len(moves.exact))[:, moves.sources] @ rates
    ticks = leaving.max(axis=0) * times
    order = np.argsort(ticks, kind="stable")
    short = int(np.count_nonzero(ticks <= exponentials.MOST_TICKS))
    size = max(_CELLS_AT_ONCE // len(moves.exact) ** 2, _FEWEST_AT_ONCE)
    # The few longest would otherwise set the length of the series for many.
    tail = max(short - short // 16, int(np.count_nonzero(ticks <= 2))) if short > size else short
    for first, last in pairwise((0, tail, short, len(order))):
        for batch in np.array_split(order[first:last], -(-(last - first) // size) or 1):
            if len(batch):
                yield batch, first >= short


def _within_precision(moves: Moves, rates: Floats, times: Floats) -> Floats:
    """Slows a state that is left so quickly that rounding would lose the other states' rates."""
    ticks = (moves.sources[:, None] == moves.sources) @ rates * times
    return np.asarray(rates / np.maximum(ticks / _MOST_EXACT_TICKS, 1))


def _ends(moves: Moves, rates: Floats, intervals: Intervals) -> tuple[Floats, Floats]:
    """State x interval: where each begins, and the weight of being in each state as it ends."""
    states = np.arange(len(moves.exact))[:, None]
    right = (states == intervals.targets) + 0.0
    if intervals.arrivals.any():
        entering = rates * (moves.targets[:, None] == intervals.targets)
        right = np.where(intervals.arrivals, (states == moves.sources) @ entering, right)
    return (states == intervals.sources) + 0.0, right


def _by_rate(moves: Moves, intervals: Intervals, found: exponentials.Passages) -> Floats:
    assert found.by_generator is not None
    assert found.by_right is not None
    sources, targets = moves.sources, moves.targets
    unseen = found.by_generator[sources, targets] * ~moves.exact[targets, None]
    seen = found.by_right[sources] * (intervals.arrivals & (targets[:, None] == intervals.targets))
    return np.asarray(unseen + seen - found.by_generator[sources, sources])


class _Joined(NamedTuple):
    left: Floats  # state x interval, given the looks before
    right: Floats  # in proportion to the chance of the next state that is seen
    log_scale: Floats  # what `left` has been divided by


def _across_missed_looks(moves: Moves, rates: Floats, intervals: Intervals) -> _Joined | None:
    if not len(parts := np.flatnonzero(~intervals.is_whole)):
        return None
    own, own_rates = intervals.at(parts), rates[:, parts] if rates.shape[1] > 1 else rates
    generators = moves.generators(own_rates, unseen=True) * own.times
    chances, log_factors = exponentials.exponentials(generators.transpose(2, 0, 1))
    (left, right), log_scale = _ends(moves, own_rates, own), np.zeros(len(parts))
    now = np.flatnonzero(own.sources != NOTHING)
    while len(now := now[own.targets[now] == NOTHING]):
        reached = np.einsum("sn,nst->tn", left[:, now], chances[now])
        total = np.maximum(reached.sum(axis=0), 1e-300)
        left[:, now + 1] = reached / total
        log_scale[now + 1] = log_scale[now] + log_factors[now] + np.log(total)
        now = now + 1
    now = np.flatnonzero(own.targets != NOTHING)
    while len(now := now[own.sources[now] == NOTHING]):
        needed = np.einsum("nst,tn->sn", chances[now], right[:, now])
        right[:, now - 1] = needed / np.maximum(needed.max(axis=0), 1e-300)
        now = now - 1
    count = len(intervals.times)
    joined = _Joined(np.zeros((len(left), count)), np.zeros((len(left), count)), np.zeros(count))
    joined.left[:, parts], joined.right[:, parts], joined.log_scale[parts] = left, right, log_scale
    return joined
