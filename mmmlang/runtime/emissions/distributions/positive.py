"""Amounts above 0: gamma, lognormal and exponential."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np

from mmmlang.ir.arrays import Floats
from mmmlang.ir.hidden.emissions import parameter
from mmmlang.ir.hidden.parameters import NOT_NEGATIVE, POSITIVE, REAL
from mmmlang.runtime.emissions.distributions.distribution import Slopes, moments_of
from mmmlang.runtime.emissions.distributions.scoring import ByScoring
from mmmlang.runtime.emissions.distributions.special import (
    HALF_LOG_TAU,
    digamma,
    log_gamma,
    trigamma,
)

_AMOUNTS = POSITIVE._replace(hint="exact zeros need a share of their own, such as zero=0.01")
_TINY = 1e-300  # a draw that rounds to 0 would be outside the family


def _from_shape(shape: Floats, scale: Floats) -> dict[str, Floats]:
    return {"mean": shape * scale, "sd": np.sqrt(shape) * scale}


@dataclass(frozen=True, eq=False)
class Gamma(ByScoring):
    name, support, spread, needs_names = "gamma", _AMOUNTS, "sd", True
    spellings: ClassVar = {
        ("shape", "scale"): _from_shape,
        ("shape", "rate"): lambda shape, rate: _from_shape(shape, 1 / rate),
        ("variance",): lambda variance: {"sd": np.sqrt(variance)},
    }

    mean: Any = parameter(POSITIVE)
    sd: Floats = parameter(POSITIVE, aliases=["variance"])

    @property
    def shape(self) -> Floats:
        return np.asarray((self.mean / self.sd) ** 2)

    def logs(self, x: Floats) -> Floats:
        shape = self.shape
        rate = shape / self.mean
        level = shape * np.log(rate) - log_gamma(shape)
        return np.asarray((shape - 1) * np.log(x) - rate * x + level)

    def slopes(self, x: Floats) -> Slopes:
        shape = self.shape
        excess = x / self.mean - 1
        of_shape = shape * (np.log(x) - excess + (np.log(shape / self.mean) - digamma(shape)))
        curve = 4 * shape * (shape * trigamma(shape) - 1)
        return Slopes(
            [shape * excess + 2 * of_shape, -2 * of_shape], [shape + curve, curve], -curve
        )

    def rough(self, x: Floats, shares: Floats) -> Sequence[Floats]:
        mean, variance = moments_of(x, shares)
        return mean, np.sqrt(variance)

    def drawn(self, rng: np.random.Generator) -> Any:
        return np.maximum(rng.gamma(self.shape, self.mean / self.shape), _TINY)

    def mean_and_variance(self) -> tuple[Any, Any]:
        return self.mean, self.sd**2

    def at_most(self, x: Floats) -> Any:
        from scipy.special import gammainc

        return gammainc(self.shape, np.maximum(x, 0) * self.shape / self.mean)

    def narrowest(self, variance: float) -> Any:
        """Any narrower beside its mean, and its density would be mostly rounding."""
        return np.maximum(np.sqrt(variance), 1e-5 * self.mean)

    def straightened(self, x: Floats) -> Floats:
        return np.log(x)

    def scale_of(self, field: str) -> Floats | None:
        return self.sd if field == "mean" else None


@dataclass(frozen=True, eq=False)
class Lognormal(ByScoring):
    name, support, spread = "lognormal", _AMOUNTS, "sdlog"

    meanlog: Any = parameter(REAL, named=True, aliases=["mean"])
    sdlog: Floats = parameter(POSITIVE, aliases=["sd", "variance"])

    def logs(self, x: Floats) -> Floats:
        logs = np.log(x)
        z = (logs - self.meanlog) / self.sdlog
        return np.asarray(-z * z / 2 - logs - (np.log(self.sdlog) + HALF_LOG_TAU))

    def slopes(self, x: Floats) -> Slopes:
        z = (np.log(x) - self.meanlog) / self.sdlog
        return Slopes([z / self.sdlog, z * z - 1], [self.sdlog**-2, 2.0])

    def rough(self, x: Floats, shares: Floats) -> Sequence[Floats]:
        mean, variance = moments_of(np.log(x), shares)
        return mean, np.sqrt(variance)

    def drawn(self, rng: np.random.Generator) -> Any:
        return np.maximum(rng.lognormal(self.meanlog, self.sdlog), _TINY)

    def mean_and_variance(self) -> tuple[Any, Any]:
        mean = np.exp(self.meanlog + self.sdlog**2 / 2)
        return mean, mean**2 * np.expm1(self.sdlog**2)

    def at_most(self, x: Floats) -> Any:
        from scipy.special import ndtr

        return ndtr((np.log(np.maximum(x, 0)) - self.meanlog) / self.sdlog)

    def narrowest(self, variance: float) -> Any:
        """At most 0.4, as for a value of 1 among whole numbers."""
        return np.clip(np.sqrt(variance) / np.exp(self.meanlog), 1e-8, 0.4)

    def straightened(self, x: Floats) -> Floats:
        return np.log(x)

    def scale_of(self, field: str) -> Floats | None:
        return self.sdlog if field == "meanlog" else None


@dataclass(frozen=True, eq=False)
class Exponential(ByScoring):
    name, support, averages = "exponential", NOT_NEGATIVE, ("mean",)
    spellings: ClassVar = {("rate",): lambda rate: {"mean": 1 / rate}}

    mean: Any = parameter(POSITIVE, named=True)

    def logs(self, x: Floats) -> Floats:
        return np.asarray(-x / self.mean - np.log(self.mean))

    def slopes(self, x: Floats) -> Slopes:
        return Slopes([x / self.mean - 1], [1.0])

    def rough(self, x: Floats, shares: Floats) -> Sequence[Floats]:
        return [x[:, 0] @ shares]

    def drawn(self, rng: np.random.Generator) -> Any:
        return rng.exponential(self.mean)

    def mean_and_variance(self) -> tuple[Any, Any]:
        return self.mean, self.mean**2

    def at_most(self, x: Floats) -> Any:
        return -np.expm1(-np.maximum(x, 0) / self.mean)

    def straightened(self, x: Floats) -> Floats:
        return np.cbrt(x)
