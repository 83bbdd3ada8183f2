"""The likelihood of a factorial HMM whose parts have families."""

from functools import cached_property
from typing import cast

import numpy as np

from mmmlang.ir.arrays import Floats
from mmmlang.models.mixture.coupled import CoupledOptions
from mmmlang.models.mixture.measured.as_hmm import part_alone
from mmmlang.models.mixture.measured.model import Measured
from mmmlang.models.mixture.table_likelihood import CoupledLikelihood
from mmmlang.models.reports.bootstrap import (
    by_name,
    samples_of,
)
from mmmlang.models.reports.likelihood import (
    Block,
    Study,
    likelihood_of,
    prefixed,
)
from mmmlang.runtime.emissions.emitter import Emitter
from mmmlang.runtime.emissions.families import Family
from mmmlang.runtime.emissions.joined import family_in
from mmmlang.runtime.execution.shards import Shard, Shards
from mmmlang.runtime.hidden.inference import Counts
from mmmlang.runtime.hidden.slopes import Slopes, step_widths
from mmmlang.runtime.mixture.measured import MeasuredEmitter


class MeasuredLikelihood(CoupledLikelihood):
    """The values are those of the tables, and then those of each part's family."""

    _model: Measured

    def __init__(self, model: Measured, study: Study) -> None:
        super().__init__(model, study)
        self._table_values, self._alone = len(self._own), []
        for own in model.measuring:
            part = model.ir.parts[own.part]
            alone = likelihood_of(part_alone(part, own.emissions), Study())
            self._alone.append((f"{part.name} ", alone))
            emitted = [b for b in alone.blocks if b.group not in ("start", "transitions")]
            self.blocks = [*self.blocks, *prefixed(f"{part.name} ", emitted)]
        self._own = self.values

    def _split(self, values: Floats) -> list[Floats]:
        return super()._split(values[: self._table_values])

    def _emitted(self, values: Floats) -> list[list[Floats]]:
        """By part that has a family, the values of each of its parameters."""
        sizes = [[len(p.values) for p in m.emissions.parameters()] for m in self._model.measuring]
        ends = np.cumsum(np.concatenate(sizes))
        pieces = iter(np.split(values[self._table_values :], ends))
        return [[next(pieces) for _ in own] for own in sizes]

    def _families(self, values: Floats) -> list[Family]:
        pairs = zip(self._model.measuring, self._emitted(values), strict=True)
        return [family_in(own.emissions.with_values(iter(x)), own.layout) for own, x in pairs]

    @cached_property
    def _widths(self) -> list[list[Floats]]:
        families = (own.family for own in self._model.measuring)
        return list(map(step_widths, families, self._model.wiring.columns(self._data.steps)))

    def _emitter(self, values: Floats, matrices: list[Floats]) -> Emitter:
        slopes = list(map(Slopes, self._families(values), self._widths))
        return MeasuredEmitter(self._model.wiring, matrices, slopes)

    def _slopes_from(self, values: Floats, about: Floats, counts: Counts) -> Floats:
        symbols, *emitted = counts.emitted
        tables = super()._slopes_from(values, about, counts._replace(emitted=symbols))
        return np.concatenate([tables, *emitted])

    def derived(self, values: Floats) -> list[Block]:
        blocks = super().derived(values)
        for (prefix, alone), pieces in zip(self._alone, self._emitted(values), strict=True):
            own = np.concatenate(pieces)
            found = alone.derived(np.append(alone.values[: -len(own)], own))
            blocks += prefixed(prefix, [each for each in found if each.group.endswith("sd")])
        return blocks

    def replicate(self, rng: np.random.Generator) -> Floats:
        model, like = self._model, self._data
        data = model.encoder.encode(samples_of(model, like.lengths, rng)).sequences
        data.steps[np.isnan(like.steps)] = np.nan
        options = CoupledOptions(seed=int(rng.integers(1 << 62)))
        refitted = cast(Measured, model.fitted_to_shards(Shards([Shard(data)]), options))
        found = by_name(self.blocks, MeasuredLikelihood(refitted, self._study).blocks)
        return self._matched(found, data)
