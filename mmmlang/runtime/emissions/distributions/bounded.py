"""Shares of a whole, and angles: beta and von Mises."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np

from mmmlang.ir.arrays import Floats
from mmmlang.ir.hidden.emissions import parameter
from mmmlang.ir.hidden.parameters import ANGLE, NOT_NEGATIVE, POSITIVE, UNIT
from mmmlang.runtime.emissions.distributions.distribution import Slopes, moments_of
from mmmlang.runtime.emissions.distributions.scoring import ByScoring
from mmmlang.runtime.emissions.distributions.special import (
    HALF_LOG_TAU,
    digamma,
    log_gamma,
    scaled_bessel,
    trigamma,
)

_MOST_CONCENTRATED = 1e10  # beyond which a density is mostly rounding


@dataclass(frozen=True, eq=False)
class Beta(ByScoring):
    name, spread, is_precision, needs_names = "beta", "concentration", True, True
    support = UNIT._replace(hint="divide a percentage by 100, and move an exact 1 a little inward")
    spellings: ClassVar = {("a", "b"): lambda a, b: {"mean": a / (a + b), "concentration": a + b}}

    mean: Any = parameter(UNIT)
    concentration: Floats = parameter(POSITIVE)

    @property
    def shapes(self) -> tuple[Floats, Floats]:
        return self.mean * self.concentration, (1 - self.mean) * self.concentration

    def logs(self, x: Floats) -> Floats:
        a, b = self.shapes
        level = log_gamma(self.concentration) - log_gamma(a) - log_gamma(b)
        return np.asarray((a - 1) * np.log(x) + (b - 1) * np.log1p(-x) + level)

    def slopes(self, x: Floats) -> Slopes:
        (a, b), whole = self.shapes, self.concentration
        of_a = np.log(x) + (digamma(whole) - digamma(a))
        of_b = np.log1p(-x) + (digamma(whole) - digamma(b))
        shift, curve_a, curve_b = a * b / whole, trigamma(a), trigamma(b)
        of_whole = a**2 * curve_a + b**2 * curve_b - whole**2 * trigamma(whole)
        return Slopes(
            [shift * (of_a - of_b), a * of_a + b * of_b],
            [shift**2 * (curve_a + curve_b), of_whole],
            shift * (a * curve_a - b * curve_b),
        )

    def rough(self, x: Floats, shares: Floats) -> Sequence[Floats]:
        mean, variance = moments_of(x, shares)
        return mean, np.maximum(mean * (1 - mean) / variance - 1, 0.1)

    def drawn(self, rng: np.random.Generator) -> Any:
        return rng.beta(*self.shapes).clip(1e-300, np.nextafter(1, 0))

    def mean_and_variance(self) -> tuple[Any, Any]:
        return self.mean, self.mean * (1 - self.mean) / (1 + self.concentration)

    def at_most(self, x: Floats) -> Any:
        from scipy.special import betainc

        return betainc(*self.shapes, x.clip(0, 1))

    def narrowest(self, variance: float) -> Any:
        return np.clip(self.mean * (1 - self.mean) / variance, 10, _MOST_CONCENTRATED)

    def straightened(self, x: Floats) -> Floats:
        return np.asarray(np.log(x) - np.log1p(-x))

    def scale_of(self, field: str) -> Floats | None:
        is_plain_mean = field == "mean" and isinstance(self.mean, np.ndarray)
        return np.sqrt(self.mean_and_variance()[1]) if is_plain_mean else None


@dataclass(frozen=True, eq=False)
class VonMises(ByScoring):
    """Its variance is an angle's: 1 less the length of the mean of many unit vectors."""

    name, support, spread, is_precision = "vonmises", ANGLE, "concentration", True
    limits: ClassVar = {"concentration": (1e-6, _MOST_CONCENTRATED)}

    mean: Any = parameter(ANGLE)
    concentration: Floats = parameter(NOT_NEGATIVE, named=True)

    @property
    def resultant(self) -> Floats:
        return scaled_bessel(1, self.concentration) / scaled_bessel(0, self.concentration)

    def logs(self, x: Floats) -> Floats:
        level = 2 * HALF_LOG_TAU + np.log(scaled_bessel(0, self.concentration))
        return np.asarray(self.concentration * (self._turned(x)[0] - 1) - level)

    def _turned(self, x: Floats) -> tuple[Floats, Floats]:
        """The cosine and sine of x less the mean, with no more of either than there are steps."""
        cosine, sine, along, across = np.cos(x), np.sin(x), np.cos(self.mean), np.sin(self.mean)
        return cosine * along + sine * across, sine * along - cosine * across

    def slopes(self, x: Floats) -> Slopes:
        kappa, length, (cosines, sines) = self.concentration, self.resultant, self._turned(x)
        curve = np.where(kappa > 1e5, 0.5, kappa**2 * (1 - length**2) - kappa * length)
        return Slopes([kappa * sines, kappa * (cosines - length)], [kappa * length, curve])

    def rough(self, x: Floats, shares: Floats) -> Sequence[Floats]:
        resultant = np.exp(1j * x[:, 0]) @ shares
        length = np.abs(resultant).clip(0.02, 1 - 1e-12)
        return np.angle(resultant), length * (2 - length**2) / (1 - length**2)

    def drawn(self, rng: np.random.Generator) -> Any:
        return rng.vonmises(self.mean, self.concentration)

    def mean_and_variance(self) -> tuple[Any, Any]:
        return self.mean, 1 - self.resultant

    def at_most(self, x: Floats) -> Any:
        from scipy.stats import vonmises

        x = np.where(np.abs(x) > np.pi, (x + np.pi) % (2 * np.pi) - np.pi, x)
        kappa = np.maximum(self.concentration, 1e-300)
        return vonmises.cdf(x - self.mean, kappa) - vonmises.cdf(-np.pi - self.mean, kappa)

    def narrowest(self, variance: float) -> Any:
        return min(1 / variance, _MOST_CONCENTRATED / 2)

    def straightened(self, x: Floats) -> Floats:
        return np.hstack([np.cos(x), np.sin(x)])

    def scale_of(self, field: str) -> Floats | None:
        return (1 + self.concentration) ** -0.5 if field == "mean" else None
