"""Clusters of mixed or factorial models. A sequence is how often it has each distinct case."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from mmmlang.ir.arrays import Floats, log_of, owners_of
from mmmlang.runtime.chains.counting import distinct_rows
from mmmlang.runtime.clusters.chains import TRACE, count_matrix
from mmmlang.runtime.clusters.mixing import Clustering
from mmmlang.runtime.mixture import observed
from mmmlang.runtime.mixture.network import Network
from mmmlang.runtime.mixture.update import MixtureState, MixtureUpdate, expected
from mmmlang.runtime.sequences import Sequences

States = list[list[MixtureState]]  # by cluster, and then by variable

_STEPS_EACH = 3  # of the tables' own EM, between one sharing out of the sequences and the next


class TableClustering(Clustering[States]):
    """`updates` and `network` are those of one model that was fitted to all the data."""

    def __init__(
        self,
        updates: Sequence[MixtureUpdate],
        network: Network,
        data: Sequences,
        skip: int,
        count: int,
        weights: Floats,
    ) -> None:
        super().__init__(count, weights)
        self._updates, self._cells, self._counts = updates, [], list[Any]()
        for variable, update in enumerate(updates):
            tables = network.tables(variable)
            looks = data, variable, network.source[tables], network.lag[tables]
            windows = observed.windows_of(*looks, skip, network.end)
            used = observed.complete_windows(*looks) & data.after_skip(skip)
            owners = owners_of(data.offsets)[used]
            is_final = np.isin(windows[:, -2], np.flatnonzero(network.final[variable]))
            kept = ~is_final & (weights[owners] > 0)
            cases, which, _ = distinct_rows(np.delete(windows[kept], -2, axis=1))
            self._cells.append(update.cells(cases[:, :-1], cases[:, -1]))
            self._counts.append(count_matrix(owners[kept], which, (len(weights), len(cases))))

    def scores(self, models: States) -> Floats:
        total = np.zeros((self.count, len(self.weights)))
        for variable, (cells, counts) in enumerate(zip(self._cells, self._counts, strict=True)):
            chances = [own[variable].chances[cells] @ own[variable].shares for own in models]
            total += log_of(np.maximum(chances, 1e-300)) @ counts.T
        return total

    def learned(self, weights: Floats, models: States | None) -> States:
        learned = [list(own) for own in models] if models else [self._pooled() for _ in weights]
        least = TRACE * self.weights[self.weights > 0].min()
        for variable, (update, cells) in enumerate(zip(self._updates, self._cells, strict=True)):
            for own, counts in zip(learned, weights @ self._counts[variable] + least, strict=True):
                for _ in range(_STEPS_EACH):
                    own[variable] = update.step(
                        own[variable], expected(own[variable], cells, counts)
                    )
        return learned

    def _pooled(self) -> list[MixtureState]:
        """With equal shares, since a table that is no use to all may be to some."""
        states = (update.start() for update in self._updates)
        return [s._replace(shares=np.full(len(s.shares), 1 / len(s.shares))) for s in states]

    def log_prior(self, models: States) -> float:
        return sum(state.log_prior for own in models for state in own)
