"""Any real number: Student's t, and a normal whose mean moves."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np

from mmmlang.ir.arrays import Floats
from mmmlang.ir.hidden.emissions import parameter
from mmmlang.ir.hidden.parameters import POSITIVE, REAL
from mmmlang.ir.stored import stored
from mmmlang.runtime.emissions.distributions.distribution import Slopes, moments_of
from mmmlang.runtime.emissions.distributions.scoring import ByScoring
from mmmlang.runtime.emissions.distributions.special import (
    HALF_LOG_TAU,
    digamma,
    log_gamma,
    trigamma,
)


@stored("normal regression")
@dataclass(frozen=True, eq=False)
class NormalRegression(ByScoring):
    name, spread, averages = "normal", "variances", ("variances",)

    means: Any = parameter(REAL, "mean")
    variances: Floats = parameter(POSITIVE, "variance", named=True, aliases=["sd"])

    def logs(self, x: Floats) -> Floats:
        level = HALF_LOG_TAU + np.log(self.variances) / 2
        return np.asarray((x - self.means) ** 2 * (-0.5 / self.variances) - level)

    def slopes(self, x: Floats) -> Slopes:
        apart = x - self.means
        pull = apart / self.variances
        return Slopes([pull, (pull * apart - 1) / 2], [1 / self.variances, 0.5])

    def rough(self, x: Floats, shares: Floats) -> Sequence[Floats]:
        return moments_of(x, shares)

    def drawn(self, rng: np.random.Generator) -> Any:
        return self.means + np.sqrt(self.variances) * rng.standard_normal(len(self.means))

    def mean_and_variance(self) -> tuple[Any, Any]:
        return self.means, self.variances

    def at_most(self, x: Floats) -> Any:
        from scipy.special import ndtr

        return ndtr((x - self.means) / np.sqrt(self.variances))

    def narrowest(self, variance: float) -> Any:
        return variance


@dataclass(frozen=True, eq=False)
class Student(ByScoring):
    name, spread = "student", "scale"
    limits: ClassVar = {"df": (0.5, 1000.0)}  # beyond which it is as good as normal

    mean: Any = parameter(REAL)
    scale: Floats = parameter(POSITIVE, named=True)
    df: Floats = parameter(POSITIVE)

    def logs(self, x: Floats) -> Floats:
        df, half = self.df, (self.df + 1) / 2
        level = log_gamma(half) - log_gamma(df / 2) - np.log(np.pi * df) / 2 - np.log(self.scale)
        return np.asarray(level - half * np.log1p(((x - self.mean) / self.scale) ** 2 / df))

    def slopes(self, x: Floats) -> Slopes:
        """The scale and `df` count as unrelated, which keeps a step sane where `df` is large."""
        df, half, z = self.df, (self.df + 1) / 2, (x - self.mean) / self.scale
        pull = (df + 1) * z / (df + z * z)
        of_scale = pull * z - 1
        of_df = (df * (digamma(half) - digamma(df / 2) - np.log1p(z * z / df)) + of_scale) / 2
        curve = (trigamma(df / 2) - trigamma(half)) / 4 - (df + 5) / (4 * df * half * (df + 3))
        information = [(df + 1) / (df + 3) / self.scale**2, 2 * df / (df + 3), df**2 * curve]
        return Slopes([pull / self.scale, of_scale, of_df], information)

    def rough(self, x: Floats, shares: Floats) -> Sequence[Floats]:
        """By the median and the median distance from it, since the tails may be wild."""
        middle = _medians(np.broadcast_to(x, shares.shape), shares)
        distance = _medians(np.abs(x - middle), shares)
        distance = np.where(distance > 0, distance, (np.abs(x - middle) * shares).sum(axis=0))
        return middle, 1.4 * distance, np.full(len(middle), 6.0)

    def drawn(self, rng: np.random.Generator) -> Any:
        return self.mean + self.scale * rng.standard_t(self.df)

    def mean_and_variance(self) -> tuple[Any, Any]:
        return self.mean, np.where(self.df > 2, self.scale**2 * self.df / (self.df - 2), np.inf)

    def at_most(self, x: Floats) -> Any:
        from scipy.special import stdtr

        return stdtr(self.df, (x - self.mean) / self.scale)

    def scale_of(self, field: str) -> Floats | None:
        return self.scale if field == "mean" else None


def _medians(values: Floats, shares: Floats) -> Floats:
    return np.asarray(np.quantile(values, 0.5, axis=0, weights=shares, method="inverted_cdf"))
