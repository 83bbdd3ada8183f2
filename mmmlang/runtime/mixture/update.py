"""The one EM update for a mixture of tables, on weighted cases.

A case is what each table looks at, and the target that followed.
"""

import math
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from mmmlang.ir.arrays import Flags, Floats, Ints, offsets_of
from mmmlang.ir.mixture import Mixture
from mmmlang.ir.rules import Rules
from mmmlang.runtime.chains.resolver import NO_RULE, rule_by_source
from mmmlang.runtime.execution.jit import fast
from mmmlang.runtime.mixture.network import shares_of

_NEVER, _EVEN = -1, -2  # the cells, after those of the weights, that are never learned
_HUGE = 1e250  # a rule with a greater weight is scaled down, so that its sum is finite


class Smoothing(NamedTuple):
    """`everywhere` adds the count to every symbol, and otherwise only to those a rule lists."""

    amount: float = 0.0
    everywhere: bool = False


class MixtureState(NamedTuple):
    shares: Floats  # by table
    weights: Floats  # by weight of every table's rules, end to end
    chances: Floats  # the same as probabilities, and then the two fixed cells
    log_prior: float


def _expect(
    cells: Ints, counts: Floats, shares: Floats, chances: Floats, mass: Floats, used: Floats
) -> float:
    """Shares each case among the tables by their posteriors. Returns the log-likelihood."""
    score = 0.0
    for case in range(len(counts)):
        if counts[case] > 0:
            total = 0.0
            for k in range(len(shares)):
                total += shares[k] * chances[cells[case, k]]
            if total <= 0:
                return -math.inf
            score += counts[case] * math.log(total)
            for k in range(len(shares)):
                posterior = counts[case] * (shares[k] * chances[cells[case, k]] / total)
                mass[cells[case, k]] += posterior
                used[k] += posterior
    return score


class Expected(NamedTuple):
    log_likelihood: float
    mass: Floats  # by cell
    used: Floats  # by table


def expected(state: MixtureState, cells: Ints, counts: Floats) -> Expected:
    mass, used = np.zeros(len(state.chances)), np.zeros(len(state.shares))
    score = fast(_expect, cells.size * 12)(cells, counts, state.shares, state.chances, mass, used)
    return Expected(score, mass, used)


def _maximise(
    starts: Ints,
    held: Flags,
    old: Floats,
    weights: Floats,
    chances: Floats,
    added: float,
    kept_apart: float,
    symbols: int,
    prior: float,
) -> float:
    """Turns evidence in `weights` into new weights and `chances`, and returns the log prior.

    `added` goes into each listed weight; `kept_apart` counts for every symbol but is not stored.
    """
    log_prior = 0.0
    for rule in range(len(held)):
        first, last = starts[rule], starts[rule + 1]
        total = 0.0
        for entry in range(first, last):
            total += weights[entry]
        learned = total > 1e-280 and not held[rule]
        total = kept_apart * symbols
        for entry in range(first, last):
            evidence = weights[entry] if weights[entry] > 1e-300 else 0.0  # denormals are slow
            weights[entry] = evidence + added if learned else old[entry]
            total += weights[entry]
        for entry in range(first, last):
            chances[entry] = (weights[entry] + kept_apart) / total
        if prior > 0 and not held[rule]:
            for entry in range(first, last):
                log_prior += math.log(chances[entry])
            if kept_apart > 0:
                log_prior += (symbols - (last - first)) * math.log(kept_apart / total)
    return prior * log_prior


class MixtureUpdate:
    """Its structure is fixed: keys stay, and so do zeros unless the smoothing is everywhere."""

    def __init__(
        self,
        tables: Mixture,
        sizes: Ints,
        symbols: int,
        smoothing: Smoothing,
        hold_defaults: bool = False,
    ) -> None:
        """`sizes` gives each source's number of symbols, and `symbols` the number of targets."""
        self._tables, self._symbols, self._smoothing = tables, symbols, smoothing
        self._rule_of = [rule_by_source(table.rules, int(sizes[table.source])) for table in tables]
        self._firsts = offsets_of([len(table.rules.weights) for table in tables])
        self._starts = offsets_of(np.concatenate([np.diff(table.rules.starts) for table in tables]))
        self._held = np.concatenate([(table.rules.orders == 0) & hold_defaults for table in tables])

    def cells(self, seen: Ints, targets: Ints) -> Ints:
        """Cases x tables: where each table keeps its probability of the case."""
        cells = np.empty(seen.shape, np.int32)
        for k, table in enumerate(self._tables):
            rules = self._rule_of[k][seen[:, k] + 1]
            entries = table.rules.entries(rules, targets)
            cells[:, k] = np.where(
                rules == NO_RULE, _EVEN, np.where(entries < 0, _NEVER, entries + self._firsts[k])
            )
        return cells

    def start(self, old_smooth: float = 0.0) -> MixtureState:
        """The tables as they stand, under the smoothing that they were written with."""
        weights = np.concatenate([table.rules.weights for table in self._tables])
        if weights.max(initial=0) > _HUGE:
            largest = np.maximum.reduceat(weights, self._starts[:-1])
            weights /= np.repeat(np.maximum(largest / _HUGE, 1), np.diff(self._starts))
        count, everywhere = self._smoothing
        if old_smooth and not (count and everywhere):
            weights = weights + old_smooth
        return self._state(shares_of(self._tables), weights, np.zeros(len(weights) + 2))

    def step(self, state: MixtureState, evidence: Expected) -> MixtureState:
        """The state after one iteration."""
        _, mass, used = evidence
        total = math.fsum(used.tolist())
        return self._state(used / total if total > 0 else state.shares, state.weights, mass)

    def _state(self, shares: Floats, old: Floats, mass: Floats) -> MixtureState:
        count, everywhere = self._smoothing
        added, kept_apart = (0.0, count) if everywhere else (count, 0.0)
        chances = np.empty(len(mass))
        chances[_NEVER], chances[_EVEN] = 0.0, 1 / self._symbols
        kernel = fast(_maximise, len(mass) * 12)
        log_prior = kernel(
            self._starts, self._held, old, mass, chances, added, kept_apart, self._symbols, count
        )
        return MixtureState(shares, mass[:-2], chances, log_prior)

    def tables(self, state: MixtureState) -> Mixture:
        pieces = np.split(state.weights, self._firsts[1:-1])
        return tuple(
            replace(table, weight=float(share), rules=table.rules.reweighted(weights))
            for table, share, weights in zip(self._tables, state.shares, pieces, strict=True)
        )


def listing_every_case(tables: Mixture, sizes: Ints, seen: Ints, targets: Ints) -> Mixture:
    """A smoothed model has no zeros to keep, so its rules make room for whatever the data holds."""
    widened = []
    for k, table in enumerate(tables):
        rules = table.rules
        owners = rule_by_source(rules, int(sizes[table.source]))[seen[:, k] + 1]
        ruled = owners != NO_RULE
        stride = max(int(targets.max(initial=0)), int(rules.targets.max(initial=0))) + 1
        old = rules.owners * stride + rules.targets
        cells = np.union1d(old, owners[ruled] * stride + targets[ruled])
        weights = np.zeros(len(cells))
        weights[np.searchsorted(cells, old)] = rules.weights
        starts = offsets_of(np.bincount(cells // stride, minlength=len(rules)))
        wide = Rules(rules.keys, starts, (cells % stride).astype(np.int32), weights, rules.patterns)
        widened.append(replace(table, rules=wide))
    return tuple(widened)
