"""The likelihood of mixed and factorial models, observed or hidden."""

from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from mmmlang.ir.arrays import Floats, Ints, log_of, owners_of
from mmmlang.ir.rules import NOTHING
from mmmlang.models.mixture.coupled import Coupled
from mmmlang.models.mixture.measured.model import Measured
from mmmlang.models.mixture.measured_likelihood import MeasuredLikelihood
from mmmlang.models.mixture.observed import Observed
from mmmlang.models.mixture.table_likelihood import CoupledLikelihood, TablesLikelihood
from mmmlang.models.reports.bootstrap import (
    best_shares,
    simulated,
)
from mmmlang.models.reports.likelihood import (
    Study,
    own_likelihood,
)
from mmmlang.runtime.chains.counting import closed, distinct_rows
from mmmlang.runtime.mixture import observed
from mmmlang.runtime.sequences import Sequences


class Cases(NamedTuple):
    """A variable's distinct cases. Sequence `sequences[i]` has `which[i]`, `counts[i]` times."""

    cells: Ints
    sequences: Ints
    which: Ints
    counts: Floats

    def totals(self, weights: Floats) -> Floats:
        return np.bincount(self.which, self.counts * weights[self.sequences], len(self.cells))


class ObservedLikelihood(TablesLikelihood):
    """As in `fit`, a step counts only if nothing that its tables look at is missing."""

    _model: Observed[Any]

    def __init__(self, model: Observed[Any], study: Study) -> None:
        study.allow(model.noun, "skip")
        super().__init__(model, study)

    @cached_property
    def _cases(self) -> list[Cases]:
        return self._cases_in(self._data)

    def _cases_in(self, data: Sequences) -> list[Cases]:
        network, skip, found = self._model.network, self._study.skip, []
        if network.end != NOTHING:
            data = closed(data, network.end, self._model.final_symbols[0])
        for v, tables in enumerate(self._tables):
            looks = network.source[network.tables(v)], network.lag[network.tables(v)]
            windows = observed.windows_of(data, v, *looks, skip, network.end)
            used = observed.complete_windows(data, v, *looks) & data.after_skip(skip)
            going = ~network.final[v, windows[:, -2]]
            distinct, which, _ = distinct_rows(np.delete(windows[going], -2, axis=1))
            sequences = owners_of(data.offsets)[used][going]
            uses, _, counts = distinct_rows(np.column_stack([sequences, which]))
            cells = tables.cells(distinct[:, :-1], distinct[:, -1])
            found.append(Cases(cells, uses[:, 0], uses[:, 1], counts))
        return found

    def scores(self, values: Floats) -> Floats:
        scores = self._scored.log_likelihood.copy()
        if np.array_equal(values, self._own):
            return np.asarray(scores)
        cells = [own.cells for own in self._cases]
        before, after = (self._chances(each, self._own, cells) for each in (self._own, values))
        for cases, old, new in zip(self._cases, before, after, strict=True):
            gains = log_of(np.divide(new, old, out=np.ones(len(new)), where=old > 0))
            scores += np.bincount(cases.sequences, cases.counts * gains[cases.which], len(scores))
        return np.asarray(scores)

    def gradient(self, values: Floats, weights: Floats) -> Floats:
        counted = [(own.cells, own.totals(weights)) for own in self._cases]
        return self._slopes(values, self._own, counted)

    def information(self, weights: Floats) -> Floats:
        from scipy import linalg, sparse

        blocks = []
        for tables, cases, own in zip(
            self._tables, self._cases, self._split(self._own), strict=True
        ):
            places, slopes = tables.slopes(own, cases.cells)
            chances = np.maximum(tables.chances(own, cases.cells, own), 1e-150)
            slopes *= (np.sqrt(cases.totals(weights)) / chances)[:, None]
            starts = np.arange(len(slopes) + 1) * slopes.shape[1]
            roots = sparse.csr_array(
                (slopes.ravel(), places.ravel(), starts), (len(slopes), len(own))
            )
            blocks.append((roots.T @ roots).toarray())
        return np.asarray(linalg.block_diag(*blocks))

    def replicate(self, rng: np.random.Generator) -> Floats:
        network, like = self._model.network, self._data
        arrives = network.stops and like.sums(network.final[0, like.steps[:, 0]]).all()
        data = simulated(self._model, like, rng, network.end != NOTHING or bool(arrives))
        counted = [(own.cells, np.bincount(own.which, own.counts)) for own in self._cases_in(data)]
        return best_shares(self.blocks, lambda values: self._slopes(values, values, counted))


own_likelihood.register(Observed, ObservedLikelihood)
own_likelihood.register(Coupled, CoupledLikelihood)
own_likelihood.register(Measured, MeasuredLikelihood)
