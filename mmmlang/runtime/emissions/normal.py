"""Measurements: a number or a vector."""

from dataclasses import dataclass

import numpy as np

from mmmlang import limits
from mmmlang.ir import validation as check
from mmmlang.ir.arrays import Floats
from mmmlang.ir.hmm import NumberEmissions
from mmmlang.runtime.emissions.diagonal_normal import DiagonalNormal, mean_and_variance
from mmmlang.runtime.emissions.families import Family
from mmmlang.runtime.emissions.full_normal import FullNormal


@dataclass(frozen=True, eq=False)
class NormalEmissions(NumberEmissions):
    """By state: two numbers, two vectors (a diagonal covariance), or a vector and a matrix."""

    name, arguments, has_covariance = "normal", ("mean", "variance"), True

    means: Floats
    variances: Floats

    def validate(self, states: int) -> None:
        means, variances = self.means, self.variances
        check.require(means.dtype == variances.dtype == np.float64, "an array of the wrong type")
        is_vector = means.ndim in (1, 2) and means.size
        check.require(is_vector, "a mean that is not a number or a list of numbers")
        check.require(len(means) == states, "too few or too many means")
        shapes = (means.shape, means.shape + means.shape[1:])
        check.require(variances.shape in shapes, "a variance whose size does not fit its mean")
        check.require(np.isfinite(means).all() and np.isfinite(variances).all(), "a bad number")
        if variances.ndim < 3:
            check.require((variances >= 1e-300).all(), "a variance that is not positive")
            return
        check.require(
            np.allclose(variances, variances.mT, atol=0), "a matrix that is not symmetric"
        )
        try:
            np.linalg.cholesky(variances)
        except np.linalg.LinAlgError:
            raise ValueError("it has a matrix that is not positive definite") from None

    @property
    def settings(self) -> str:
        return super().settings + ', covariance="full"' * (self.variances.ndim == 3)

    @classmethod
    def blank(cls, states: int, steps: Floats, covariance: str | None) -> NumberEmissions:
        mean, variance = mean_and_variance(steps.reshape(len(steps), -1))
        limits.DENSE.check(states * len(mean) ** (1 + (covariance == "full")))
        spread = np.diag(variance) if covariance == "full" else variance
        one = (mean[0], variance[0]) if steps.ndim == 1 else (mean, spread)
        return cls(*(np.array([each] * states) for each in one))

    def family(self) -> Family:
        return FullNormal(self) if self.variances.ndim == 3 else DiagonalNormal(self)
