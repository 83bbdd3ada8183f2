"""Measurements: a number or a vector."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any, ClassVar, Self

import numpy as np

from mmmlang import limits
from mmmlang.ir import validation as check
from mmmlang.ir.arrays import Floats
from mmmlang.ir.hidden.emissions import NumberEmissions, parameter
from mmmlang.ir.hidden.parameters import POSITIVE, REAL, Parameter, by_state
from mmmlang.runtime.emissions.diagonal_normal import DiagonalNormal, mean_and_variance
from mmmlang.runtime.emissions.distributions.measurements import NormalRegression
from mmmlang.runtime.emissions.families import Family
from mmmlang.runtime.emissions.full_normal import FullNormal


def _from_sd(sd: Floats) -> dict[str, Floats]:
    check.require(sd.ndim < 2 and (sd > 0).all(), "an sd that is not positive, or is a matrix")
    return {"variance": sd**2}


@dataclass(frozen=True, eq=False)
class NormalEmissions(NumberEmissions):
    """By state: two numbers, two vectors (a diagonal covariance), or a vector and a matrix."""

    name, has_covariance = "normal", True
    spellings: ClassVar = {("sd",): _from_sd}

    means: Floats = parameter(REAL, "mean")
    variances: Floats = parameter(POSITIVE, "variance", named=True, aliases=["sd"])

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
    def settings(self) -> dict[str, Any]:
        return super().settings | ({"covariance": "full"} if self.variances.ndim == 3 else {})

    @property
    def own_variances(self) -> Floats:
        """Of each number alone, in the shape of the means."""
        return self.variances.diagonal(0, 1, 2) if self.variances.ndim == 3 else self.variances

    def scale_of(self, field: str) -> Floats | None:
        return np.sqrt(self.own_variances) if field == "means" else None

    def number_at(self, at: int) -> Self:
        return type(self)(self.means[:, at].copy(), self.own_variances[:, at].copy())

    def parameters(self) -> list[Parameter]:
        if self.variances.ndim < 3:
            return super().parameters()
        row, column = np.triu_indices(self.means.shape[1], 1)
        mean, variance = replace(self, variances=self.own_variances).parameters()
        variance = variance._replace(aliases=(*variance.aliases, "covariance"))
        between = by_state("covariance", self.variances[:, row, column], REAL, ("variance", "sd"))
        pairs = [f"{a + 1} and {b + 1}" for a, b in zip(row, column, strict=True)]
        return [mean, variance, between._replace(details=pairs * len(self.means))][
            : 2 + bool(pairs)
        ]

    def with_values(self, values: Iterator[Floats]) -> Self:
        if self.variances.ndim < 3:
            return super().with_values(values)
        (states, size), matrices = self.means.shape, np.empty_like(self.variances)
        means = np.array(next(values)).reshape(states, size)
        matrices[:, range(size), range(size)] = next(values).reshape(states, size)
        if size > 1:
            row, column = np.triu_indices(size, 1)
            matrices[:, row, column] = matrices[:, column, row] = next(values).reshape(states, -1)
        return type(self)(means, matrices)

    @classmethod
    def blank(cls, states: int, rows: Floats, covariance: str | None) -> NumberEmissions:
        mean, variance = mean_and_variance(rows.reshape(len(rows), -1))
        limits.DENSE.check(states * len(mean) ** (1 + (covariance == "full")))
        spread = np.diag(variance) if covariance == "full" else variance
        one = (mean[0], variance[0]) if rows.ndim == 1 else (mean, spread)
        return cls(*(np.array([each] * states) for each in one))

    @classmethod
    def with_sums(cls) -> type[NumberEmissions]:
        return NormalRegression

    def family(self) -> Family:
        return FullNormal(self) if self.variances.ndim == 3 else DiagonalNormal(self)
