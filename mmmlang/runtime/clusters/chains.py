"""Clusters of chains. A sequence is its counts, so a step of EM is two products of matrices."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import numpy as np

from mmmlang.ir.arrays import Floats, Ints
from mmmlang.ir.chain import ChainIR
from mmmlang.ir.rules import NOTHING, rules_from_entries
from mmmlang.runtime.chains.counting import closed, distinct_rows, padded_corpus
from mmmlang.runtime.chains.resolver import NO_RULE, resolve_all
from mmmlang.runtime.chains.table import ChainTable
from mmmlang.runtime.clusters.mixing import Clustering, Mixed
from mmmlang.runtime.sequences import Sequences

TRACE = 1e-6  # of a count, so that a new sequence which mixes two clusters' moves is possible
_LONGEST_LEAP = 16.0  # in steps
_LARGEST_DENSE = 500_000


def _steps(
    chain: ChainIR, table: ChainTable, data: Sequences, skip: int
) -> tuple[Ints, Ints, Ints]:
    """Each step's sequence and window, if it can be learned from; each window's rule and symbol.

    A sequence's first steps have short histories, and so are all that the shorter rules serve.
    """
    corpus = padded_corpus(data, table.order, skip, chain.end, chain.final)
    offsets = closed(data, chain.end, chain.final).offsets
    firsts, places = (
        offsets[:-1] + table.order * np.arange(1, len(offsets)),
        corpus.counted.nonzero()[0],
    )
    sequences = firsts.searchsorted(places, side="right") - 1
    windows, which, _ = distinct_rows(corpus.windows())
    contexts, targets = windows[:, :-1], windows[:, -1]
    rules = resolve_all(table.tree, contexts, chain.rules.order)
    is_served = (rules != NO_RULE) & ~np.isin(contexts[:, -1:], chain.final).any(axis=1)
    known = (
        np.minimum(places - firsts[sequences], table.order) if chain.end is None else table.order
    )
    kept = is_served[which] & ((contexts != NOTHING).sum(axis=1)[which] == known)
    return sequences[kept], which[kept], np.column_stack([rules, targets])


class ChainClustering(Clustering[Floats]):
    """The models are cluster x cell counts. `pooled`, fitted to all the data, has the keys."""

    def __init__(
        self,
        pooled: ChainIR,
        table: ChainTable,
        data: Sequences,
        skip: int,
        smooth: float,
        count: int,
        weights: Floats,
    ) -> None:
        super().__init__(count, weights)
        sequences, windows, pairs = _steps(pooled, table, data, skip)
        counts = (weights > 0)[sequences]
        sequences, windows = sequences[counts], windows[counts]
        is_seen = np.bincount(windows, minlength=len(pairs)) > 0
        pairs, windows = pairs[is_seen], (is_seen.cumsum() - 1)[windows]
        rules, self._pooled = pooled.rules, pooled
        self._is_used = np.isin(rules.owners, pairs[:, 0])  # by weight
        listed = np.column_stack([rules.owners, rules.targets])[self._is_used]
        cells, which, _ = distinct_rows(np.vstack([pairs, listed]))
        self._owners, self._targets = cells.T
        _, self._firsts, self._rows, sizes = np.unique(
            self._owners, return_index=True, return_inverse=True, return_counts=True
        )
        self._smooth = smooth
        self._added = smooth or TRACE * weights[weights > 0].min()
        self._choices = np.full(len(sizes), table.symbols) if pooled.smooth else sizes
        self._counts = count_matrix(sequences, which[windows], (len(weights), len(cells)))

    def _logs(self, models: Floats) -> tuple[Floats, Floats]:
        """The log chance of each cell, and the log total of each rule."""
        totals = np.log(np.add.reduceat(models, self._firsts, axis=1) + self._added * self._choices)
        return np.log(models + self._added) - totals[:, self._rows], totals

    def scores(self, models: Floats) -> Floats:
        return np.asarray(self._logs(models)[0] @ self._counts.T)

    def learned(self, weights: Floats, models: Floats | None) -> Floats:
        return np.asarray(weights @ self._counts)

    def log_prior(self, models: Floats) -> float:
        if not self._smooth:
            return 0.0
        logs, totals = self._logs(models)
        unlisted = self._choices - np.bincount(self._rows)
        return self._smooth * float(logs.sum() + ((np.log(self._smooth) - totals) @ unlisted).sum())

    def step(self, parameters: Mixed[Floats]) -> tuple[float, Mixed[Floats]]:
        """Two steps of EM, and a leap along their curve if that is no lower (SQUAREM)."""
        objective, once = super().step(parameters)
        reached, twice = super().step(once)
        start, middle, end = (np.sqrt(each.models) for each in (parameters, once, twice))
        pace, bend = middle - start, end - 2 * middle + start
        length = min(float(np.linalg.norm(pace) / (np.linalg.norm(bend) + 1e-300)), _LONGEST_LEAP)
        if length <= 1:
            return objective, twice
        counts = (start + 2 * length * pace + length**2 * bend) ** 2
        start, middle, end = (np.sqrt(each.shares) for each in (parameters, once, twice))
        shares = (
            start + 2 * length * (middle - start) + length**2 * (end - 2 * middle + start)
        ) ** 2
        height, landed = super().step(Mixed(shares / shares.sum(), counts))
        return objective, landed if height >= reached else twice

    def starts(self, count: int, rng: np.random.Generator) -> Iterator[Mixed[Floats]]:
        """Some grow from a few sequences each, and some from the pooled counts, shaken."""
        present, even = np.flatnonzero(self.weights), np.full(self.count, 1 / self.count)
        pooled = self.learned(self.weights[None], None) / self.count
        for attempt in range(count):
            if attempt % 2:
                yield Mixed(even, pooled * rng.exponential(size=(self.count, pooled.size)))
            else:
                few = min(rng.choice([1, 3, 10]), -(-len(present) // self.count))
                members = np.full((self.count, len(self.weights)), few / len(present))
                np.put_along_axis(members, rng.choice(present, (self.count, few)), 1.0, axis=1)
                yield Mixed(even, self.learned(members * self.weights, None))

    def chain_of(self, counts: Floats) -> ChainIR:
        """A rule that no step uses stays as it was pooled."""
        rules, idle = self._pooled.rules, ~self._is_used
        least = TRACE * self.weights[self.weights > 0].min()
        own = np.where(counts < 1000 * least, least, counts)  # those that EM was still lowering
        own += 0.0 if self._pooled.smooth else self._smooth
        counted = rules_from_entries(
            rules.keys,
            np.append(self._owners, rules.owners[idle]),
            np.append(self._targets, rules.targets[idle]),
            np.append(own, rules.weights[idle]),
            rules.patterns,
        )
        return replace(self._pooled, rules=replace(counted, emptied=rules.emptied))


def count_matrix(rows: Ints, columns: Ints, shape: tuple[int, int]) -> Any:
    if (size := shape[0] * shape[1]) <= _LARGEST_DENSE:
        return np.bincount(rows * shape[1] + columns, minlength=size).reshape(shape).astype(float)
    from scipy import sparse

    return sparse.csr_array((np.ones(len(rows)), (rows, columns)), shape=shape)
