"""The parameters of a chain in continuous time, for `summary`."""

from dataclasses import replace
from functools import cached_property

import numpy as np

from mmmlang.ir.arrays import Floats, log_of
from mmmlang.ir.rules import NOTHING
from mmmlang.models.rates.present import start_of
from mmmlang.models.rates.rates import Rates
from mmmlang.models.rates.training import RatesOptions, likeliest, moves_of, rates_at
from mmmlang.models.rates.visits import Visits
from mmmlang.models.reports.likelihood import Block, Likelihood, Study, own_likelihood
from mmmlang.runtime.rates.ahead import long_run
from mmmlang.runtime.rates.exponentials import leads_to
from mmmlang.runtime.rates.likelihood import Intervals, log_chances, merged
from mmmlang.values.display import show

_STEP = 1e-6  # in the log of a rate
_FEWEST_MOVES = 1e-2  # expected in all the data; the slope of a rarer one is lost in rounding


class RatesLikelihood(Likelihood):
    """Its values are each move's rate at the usual inputs, and then the inputs' effects."""

    is_information_exact = False

    def __init__(self, model: Rates, study: Study) -> None:
        self._model, self._study, ir = model, study, model.ir
        self._names = ir.alphabet.names
        pairs = zip(ir.sources.tolist(), ir.targets.tolist(), strict=True)
        moves = [f"{self._names[source]} -> {self._names[target]}" for source, target in pairs]
        terms = [
            term.column if term.value is None else f"{term.column} = {show(term.value)}"
            for term in ir.exponents.terms
        ]
        effects = [f"{moves[move]}: {terms[term]}" for move, term in np.argwhere(ir.effects)]
        values = self._values_of(ir.coefficients)
        self.blocks = [Block(moves, values[: len(moves)], "positive")]
        self.blocks += [Block(effects, values[len(moves) :], "real")] if effects else []
        self._merged: tuple[Floats, Intervals, Floats] | None = None

    @cached_property
    def _visits(self) -> Visits:
        visits = self._model.visits(self._study.data, self._study.skip)
        from_usual = visits.intervals.inputs - self._model.ir.usual[:, None]
        return visits._replace(intervals=visits.intervals._replace(inputs=from_usual))

    def _values_of(self, coefficients: Floats) -> Floats:
        ir = self._model.ir
        rates = rates_at(coefficients, ir.usual[:, None])[:, 0]
        return np.append(rates, coefficients[:, 1:][ir.effects])

    def _rates(self, values: Floats, intervals: Intervals) -> Floats:
        free = self._model.ir.effects
        effects = np.zeros(free.shape)
        effects[free] = values[len(free) :]
        return rates_at(np.column_stack([log_of(values[: len(free)]), effects]), intervals.inputs)

    def scores(self, values: Floats) -> Floats:
        intervals = self._visits.intervals
        rates = self._rates(values, intervals)
        return self._visits.sums(log_chances(moves_of(self._model.ir), rates, intervals)[0])

    def steps(self) -> Floats:
        return self._visits.steps()

    def _distinct(self, weights: Floats) -> tuple[Intervals, Floats]:
        if self._merged is None or not np.array_equal(self._merged[0], weights):
            visits = self._visits
            self._merged = weights.copy(), *merged(visits.intervals, weights[visits.subjects])
        return self._merged[1:]

    def information(self, weights: Floats) -> Floats | None:
        """One difference for each move serves all its effects, since each interval stands alone."""
        (intervals, counts), ir = self._distinct(weights), self._model.ir
        moves, count = moves_of(ir), len(ir.factors)
        rates = self._rates(np.concatenate([block.values for block in self.blocks]), intervals)
        expected = (rates * counts * intervals.times).sum(axis=1)
        if not (ir.effects.any() and intervals.is_whole.all() and expected.min() > _FEWEST_MOVES):
            return None
        slopes = log_chances(moves, rates, intervals, slopes=True)[1]
        # By value: its move, and the slope in it of that move's log rate at each interval.
        with_effect, terms = np.nonzero(ir.effects)
        owners, usual = np.append(np.arange(count), with_effect), self.blocks[0].values
        inner = np.vstack([np.outer(1 / usual, np.ones(len(counts))), intervals.inputs[terms]])
        second = np.empty((len(owners), len(owners)))
        for move, faster in enumerate(np.exp(np.eye(count) * _STEP)):
            moved = log_chances(moves, rates * faster[:, None], intervals, slopes=True)[1]
            bends = (moved - slopes) * counts / _STEP
            second[owners == move] = inner[owners == move] @ (bends[owners] * inner).T
        second[np.diag_indices(count)] -= slopes @ counts / usual**2
        return np.asarray(-(second + second.T) / 2)

    def gradient(self, values: Floats, weights: Floats) -> Floats:
        (intervals, counts), ir = self._distinct(weights), self._model.ir
        moves, values = len(ir.factors), values.copy()
        values[:moves] = np.maximum(values[:moves], 1e-30 * values[:moves].max())  # 0 has no log
        rates = self._rates(values, intervals)
        by_log = log_chances(moves_of(ir), rates, intervals, slopes=True)[1] * counts
        by_effect = by_log @ intervals.inputs.T
        return np.append(by_log.sum(axis=1) / values[:moves], by_effect[ir.effects])

    def derived(self, values: Floats) -> list[Block]:
        """Long-run shares only where they do not depend on the start."""
        ir = self._model.ir
        generator = moves_of(ir).generators(values[: len(ir.factors), None])[:, :, 0]
        left = np.unique(ir.sources[ir.factors > 0])
        stays = -1 / np.minimum(generator.diagonal()[left], -1e-300)
        blocks = [Block([f"stay in {self._names[state]}" for state in left], stays, "positive")]
        if leads_to(np.asarray(self._model.rates) > 0).all():
            names = [f"long run {name}" for name in self._names]
            blocks.append(Block(names, long_run(generator, start_of(ir)), "shares"))
        return blocks

    def replicate(self, rng: np.random.Generator) -> Floats:
        """Draws the intervals again with replacement: given its first state, each stands alone."""
        ir, intervals = self._model.ir, self._visits.intervals
        spans = np.cumsum(intervals.sources != NOTHING) - 1
        count = int(spans[-1]) + 1
        weights = np.bincount(rng.integers(count, size=count), minlength=count)[spans] + 0.0
        intervals = intervals._replace(inputs=intervals.inputs + ir.usual[:, None])
        opened = replace(ir, factors=np.where(ir.factors > 0, ir.factors, 1e-3 * ir.factors.max()))
        return self._values_of(likeliest(opened, intervals, weights, RatesOptions(seed=0))[0])


own_likelihood.register(Rates, RatesLikelihood)
