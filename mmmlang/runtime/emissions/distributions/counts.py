"""Counts: negative binomial, binomial, and a Poisson whose rate moves."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np

from mmmlang.ir import validation as check
from mmmlang.ir.arrays import Floats
from mmmlang.ir.hidden.emissions import constant, parameter
from mmmlang.ir.hidden.layout import Series
from mmmlang.ir.hidden.parameters import CHANCE, COUNT, POSITIVE, Range
from mmmlang.ir.hidden.terms import Sums, Term
from mmmlang.ir.stored import stored
from mmmlang.runtime.emissions.distributions.distribution import Slopes, moments_of
from mmmlang.runtime.emissions.distributions.scoring import ByScoring
from mmmlang.runtime.emissions.distributions.special import (
    digamma,
    log_factorials,
    log_gamma,
    of_counts,
)

_MEANS = (1e-9, 1e15)


@stored("poisson regression")
@dataclass(frozen=True, eq=False)
class PoissonRegression(ByScoring):
    name, support = "poisson", COUNT
    limits: ClassVar = {"rates": _MEANS}

    rates: Any = parameter(POSITIVE, "rate", aliases=["mean"])

    def logs(self, x: Floats) -> Floats:
        return np.asarray(x * np.log(self.rates) - self.rates - log_factorials(x))

    def slopes(self, x: Floats) -> Slopes:
        return Slopes([x - self.rates], [self.rates])

    def rough(self, x: Floats, shares: Floats) -> Sequence[Floats]:
        return [x[:, 0] @ shares]

    def drawn(self, rng: np.random.Generator) -> Any:
        return rng.poisson(self.rates)

    def mean_and_variance(self) -> tuple[Any, Any]:
        return self.rates, self.rates

    def at_most(self, x: Floats) -> Any:
        from scipy.special import pdtr

        return np.where(x < 0, 0.0, pdtr(x, self.rates))

    def straightened(self, x: Floats) -> Floats:
        return np.sqrt(x)


@dataclass(frozen=True, eq=False)
class NegativeBinomial(ByScoring):
    """Its variance is `mean + mean**2 / size`."""

    name, support, needs_names = "negbinomial", COUNT, True
    limits: ClassVar = {"mean": _MEANS, "size": (1e-6, 1e6)}

    mean: Any = parameter(POSITIVE)
    size: Floats = parameter(POSITIVE)

    def logs(self, x: Floats) -> Floats:
        mean, size = self.mean, self.size
        ways = of_counts(lambda count: log_gamma(count + size) - log_gamma(count + 1), x)
        level = log_gamma(size) + size * np.log1p(mean / size)
        return np.asarray(ways - level - x * np.log1p(size / mean))

    def slopes(self, x: Floats) -> Slopes:
        """The information about `size` has no closed form, so its score's square stands in."""
        mean, size = self.mean, self.size
        of_mean = (x - mean) * (size / (size + mean))
        rise = of_counts(lambda count: digamma(count + size) - digamma(size), x)
        of_size = size * (rise - np.log1p(mean / size)) - of_mean
        return Slopes([of_mean, of_size], [size * mean / (size + mean), of_size**2])

    def rough(self, x: Floats, shares: Floats) -> Sequence[Floats]:
        mean, variance = moments_of(x, shares)
        return mean, (mean**2 + 1e-3) / np.maximum(variance - mean, mean / 5 + 1e-3)

    def drawn(self, rng: np.random.Generator) -> Any:
        return rng.poisson(rng.gamma(self.size, self.mean / self.size))

    def mean_and_variance(self) -> tuple[Any, Any]:
        return self.mean, self.mean + self.mean**2 / self.size

    def at_most(self, x: Floats) -> Any:
        from scipy.special import betainc

        chance = self.size / (self.size + self.mean)
        return np.where(x < 0, 0.0, betainc(self.size, np.floor(x) + 1, chance))

    def straightened(self, x: Floats) -> Floats:
        return np.log1p(x)


def up_to(trials: float) -> Range:
    hint = "say how many trials there are with trials="
    return COUNT._replace(phrase=f"a count up to {trials:g}", highest=trials, hint=hint)


def trials_in(column: str, states: int) -> Sums:
    return Sums((Term(column),), np.tile([0.0, 1.0], (states, 1)))


@dataclass(frozen=True, eq=False)
class Binomial(ByScoring):
    name, support = "binomial", COUNT

    trials: Any = constant(COUNT)  # by state, or an input column's
    chance: Any = parameter(CHANCE, aliases=["mean"])

    @property
    def series(self) -> tuple[Series, ...]:
        if isinstance(self.trials, Sums):
            return (Series(COUNT, self.terms, has_ceiling=True),)
        return (Series(up_to(float(self.trials.max())), self.terms),)

    @property
    def settings(self) -> dict[str, Any]:
        is_column = isinstance(self.trials, Sums)
        trials = self.trials.terms[0].column if is_column else int(self.trials.max())
        return super().settings | {"trials": trials}

    def validate(self, states: int) -> None:
        super().validate(states)
        if isinstance(own := self.trials, Sums):
            is_column = own.terms and own == trials_in(own.terms[0].column, states)
            check.require(is_column, "trials that are not a number or one column")

    def scale_of(self, field: str) -> Floats | None:
        return 1 - self.chance if field == "chance" and not isinstance(self.chance, Sums) else None

    def logs(self, x: Floats) -> Floats:
        failures, trials = self.trials - x, self.trials
        alike = slice(1) if (trials == trials[0]).all() else slice(None)  # as states mostly are
        rest = log_gamma(np.maximum(failures[alike], 0) + 1)
        ways = log_gamma(trials[alike] + 1) - rest - log_factorials(x)
        hits = np.where(x > 0, x * np.log(self.chance), 0.0)
        misses = np.where(failures > 0, failures * np.log1p(-self.chance), 0.0)
        return np.where(failures < 0, -np.inf, ways + hits + misses)

    def slopes(self, x: Floats) -> Slopes:
        mean, variance = self.mean_and_variance()
        return Slopes([x - mean], [variance])

    def rough(self, x: Floats, shares: Floats) -> Sequence[Floats]:
        return [((x[:, 0] @ shares) + 1e-3) / ((self.trials.T * shares).sum(axis=0) + 2e-3)]

    def drawn(self, rng: np.random.Generator) -> Any:
        return rng.binomial(self.trials.astype(np.int64), self.chance)

    def mean_and_variance(self) -> tuple[Any, Any]:
        return self.trials * self.chance, self.trials * self.chance * (1 - self.chance)

    def at_most(self, x: Floats) -> Any:
        from scipy.special import betainc

        below = betainc(self.trials - np.floor(x), np.floor(x) + 1, 1 - self.chance)
        return np.where(x < 0, 0.0, np.where(x >= self.trials, 1.0, below))
