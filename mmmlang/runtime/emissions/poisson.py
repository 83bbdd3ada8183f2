"""Counts."""

import math
from dataclasses import dataclass

import numpy as np

from mmmlang import limits
from mmmlang.ir import validation as check
from mmmlang.ir.arrays import Array, Floats, Ints, log_of
from mmmlang.ir.hidden.emissions import NumberEmissions, parameter
from mmmlang.ir.hidden.parameters import COUNT, NOT_NEGATIVE
from mmmlang.ir.rules import NOTHING
from mmmlang.runtime.emissions.distributions.counts import PoissonRegression
from mmmlang.runtime.emissions.emitter import Evidence
from mmmlang.runtime.emissions.families import Family
from mmmlang.runtime.emissions.restraint import LIGHT_COUNT, Restraint
from mmmlang.runtime.execution.jit import fast
from mmmlang.runtime.execution.padding import padded_states


@dataclass(frozen=True, eq=False)
class PoissonEmissions(NumberEmissions):
    name, support = "poisson", COUNT

    rates: Floats = parameter(NOT_NEGATIVE, "rate", aliases=["mean"])

    def validate(self, states: int) -> None:
        check.require(self.rates.ndim == 1, "a rate that is not one number")
        check.require_array(self.rates, np.float64, 1)
        check.require(len(self.rates) == states, "too few or too many rates")
        check.require(((self.rates >= 0) & (self.rates <= 1e15)).all(), "a rate outside 0 to 1e15")

    @classmethod
    def blank(cls, states: int, rows: Floats, covariance: str | None) -> NumberEmissions:
        return cls(np.ones(states))

    @classmethod
    def with_sums(cls) -> type[NumberEmissions]:
        return PoissonRegression

    def family(self) -> Family:
        return Poisson(self)


def _log_factorials(counts: Floats, logs: Floats) -> None:
    for step in range(len(counts)):
        logs[step] = math.lgamma(counts[step] + 1) if counts[step] >= 0 else 0.0


class Poisson(Family):
    """Steps are a column of counts: integers, or floats with NaN where one is missing."""

    def __init__(self, ir: PoissonEmissions) -> None:
        self.ir = ir

    def evidence(self, steps: Array) -> Evidence:
        counts, index = np.array(steps[:, 0], np.float64), np.arange(len(steps))
        highest = np.fmax.reduce(counts, initial=0)
        if highest < len(counts):  # a row for each count is then cheaper than one for each step
            index = np.nan_to_num(counts, nan=NOTHING).astype(np.int64)
            counts = np.append(np.arange(highest + 1), np.nan)
        factorials = np.empty(len(counts))
        fast(_log_factorials, len(counts) * 4)(counts, factorials)
        with np.errstate(invalid="ignore"):
            table = np.outer(counts, log_of(self.ir.rates))
        table[counts == 0] = 0.0
        table -= self.ir.rates + factorials[:, None]
        table[np.isnan(counts)] = 0.0
        return Evidence(padded_states(table, -np.inf), index)

    def statistics(self, steps: Array, posteriors: Floats) -> Floats:
        return np.asarray(np.vstack([~np.isnan(steps.T), np.nan_to_num(steps.T)]) @ posteriors)

    def estimated(self, statistics: Floats, restraint: Restraint) -> Family:
        if "rate" in restraint.fixed:
            return self
        weight, total = statistics[:, : len(self.ir.rates)]
        if "rate" in restraint.shared:
            weight, total = (np.full(len(own), own.mean()) for own in (weight, total))
        if restraint.light:  # a gamma prior, so that a run of zeros does not rule out a 1
            seen = weight > 1e-290
            weight, total = (weight + LIGHT_COUNT / restraint.largest) * seen, total + LIGHT_COUNT
        return Poisson(
            PoissonEmissions(
                np.divide(total, weight, out=self.ir.rates.copy(), where=weight > 1e-290)
            )
        )

    def suited(self, restraint: Restraint, steps: Array) -> Restraint:
        restraint = restraint.in_own_names(self.ir.parameters())
        return restraint._replace(largest=float(np.fmax.reduce(steps, axis=None, initial=1)))

    def log_prior(self, restraint: Restraint) -> float:
        if not restraint.light:
            return 0.0
        relative = self.ir.rates / restraint.largest
        return LIGHT_COUNT * float((log_of(relative[relative > 0]) - relative[relative > 0]).sum())

    def draw(self, states: Ints, rng: np.random.Generator, steps: Floats | None = None) -> Array:
        return np.asarray(rng.poisson(self.ir.rates[states]))

    def moments(self, steps: Array) -> tuple[Floats, Floats]:
        rates = np.broadcast_to(self.ir.rates, (len(steps), len(self.ir.rates)))
        return rates, rates

    def cumulative(self, steps: Array) -> Floats:
        from scipy.special import pdtr

        return np.where(steps < 0, 0.0, pdtr(steps, self.ir.rates))

    def forecast(self, states: Floats, step: Floats | None = None) -> dict[int, float]:
        """Counts beyond 8 standard deviations of every rate are left out."""
        reach = 8 * np.sqrt(self.ir.rates) + 12
        lowest, highest = (
            max(0, int((self.ir.rates - reach).min())),
            int((self.ir.rates + reach).max()),
        )
        limits.DENSE.check((highest - lowest) * 20 * len(states))
        counts = np.arange(lowest, highest + 1)
        table, index = self.evidence(counts[:, None] + 0.0)
        return dict(
            zip(
                counts.tolist(),
                (np.exp(table[index, : len(states)]) @ states).tolist(),
                strict=True,
            )
        )
