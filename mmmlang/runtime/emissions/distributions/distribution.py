"""What the built-in families share: a mean that may be a sum of terms, and one way to be fitted."""

from collections.abc import Mapping, Sequence
from typing import Any, ClassVar, NamedTuple, Self

import numpy as np

from mmmlang.ir import validation as check
from mmmlang.ir.arrays import Floats, Ints
from mmmlang.ir.hidden.parameters import REAL, Range
from mmmlang.ir.hidden.terms import Sums
from mmmlang.runtime.emissions.emission import Emission, Observed


class Slopes(NamedTuple):
    """Of the log density, along each learned parameter's link, by state and step."""

    scores: Sequence[Any]
    information: Sequence[Any]  # the expected square of each score
    between: Any = None  # the expected product of the first two, if it is not 0


def linked(values: Floats, bounds: Range) -> Floats:
    """On the scale that has no bounds: logs of positive numbers, and log odds of chances."""
    if bounds.name == "unit":
        return np.asarray(np.log(values) - np.log1p(-values))
    return np.log(values) if bounds.name == "positive" else values


def unlinked(values: Floats, bounds: Range) -> Floats:
    if bounds.name == "unit":  # short of 0 and 1, so that neither rules anything out
        return np.asarray(1 / (1 + np.exp(-values.clip(-36, 36))))
    return np.exp(values.clip(-300, 300)) if bounds.name == "positive" else values


class Distribution(Emission):
    """Its first parameter is its mean, which may be `Sums`.

    The methods that a family writes are called on `at(given)`, where every field is an array that
    broadcasts against the steps `x`. States come first, since numpy is slow along short rows.
    """

    is_numerical = True
    spread: ClassVar[str | None] = None  # the field that would let a state shrink onto one value
    is_precision: ClassVar[bool] = False  # whether it does so by growing
    averages: ClassVar[tuple[str, ...]] = ()  # fields whose estimate is a weighted mean
    limits: ClassVar[Mapping[str, tuple[float, float]]] = {}  # by field, for a fit

    def logs(self, x: Floats) -> Floats:
        raise NotImplementedError

    def slopes(self, x: Floats) -> Slopes:
        raise NotImplementedError

    def rough(self, x: Floats, shares: Floats) -> Sequence[Floats]:
        """The learned fields, from a column and steps x states of shares that add up to 1."""
        raise NotImplementedError

    def drawn(self, rng: np.random.Generator) -> Any:
        """One value for each item of the fields."""
        raise NotImplementedError

    def mean_and_variance(self) -> tuple[Any, Any]:
        raise NotImplementedError

    def at_most(self, x: Floats) -> Any:
        raise NotImplementedError

    def narrowest(self, variance: float) -> Any:
        """The `spread` at which it has about this variance."""
        return np.sqrt(variance)

    def straightened(self, x: Floats) -> Floats:
        """Columns in which distance says how alike two values are."""
        return x

    @classmethod
    def blank(cls, states: int, rows: Floats, covariance: str | None) -> Self:
        return cls(
            *(
                np.full(states, 1.0 if own.range.is_whole else 0.5)
                for own in cls.arguments().values()
            )
        )

    @classmethod
    def with_sums(cls) -> type[Self]:
        return cls

    def validate(self, states: int) -> None:
        super().validate(states)
        looks_back = any(term.lag for term in self.terms)
        check.require(not looks_back or self.support.name != "angle", "a slope on an angle")
        for field, own in self.arrays.items():
            is_constant = not self.arguments()[field].is_learned
            may_be_sums = is_constant or field == self.mean_field()
            check.require(may_be_sums or not isinstance(own, Sums), f"terms in its {field}")

    def at(self, given: Floats) -> Any:
        """With each field as states x 1, or where it has terms, as states x steps."""
        fields, first = [], 0
        for field, argument in self.arguments().items():
            if isinstance(own := getattr(self, field), Sums):
                terms = given[:, first : first + len(own.terms)]
                sums = own.coefficients[:, 1:] @ terms.T + own.coefficients[:, :1]
                fields.append(unlinked(sums, argument.range))
                first += len(own.terms)
            else:
                fields.append(own[:, None])
        return type(self)(*fields)

    def log_density(self, data: Observed) -> Floats:
        return np.asarray(self.at(data.given).logs(data.values[:, 0]).T)

    def moments(self, given: Floats) -> tuple[Floats, Floats]:
        mean, variance = self.at(given).mean_and_variance()
        return mean.T, variance.T

    def cumulative(self, data: Observed) -> Floats:
        return np.asarray(self.at(data.given).at_most(data.values[:, 0]).T)

    def draw(self, states: Ints, given: Floats, rng: np.random.Generator) -> Floats:
        if np.isnan(given).any():
            given = self._with_a_past(states, given)
        steps, fields = np.arange(len(states)), self.at(given).arrays.values()
        own = (each[states, steps if each.shape[1] != 1 else 0] for each in fields)
        try:
            return np.asarray(type(self)(*own).drawn(rng))
        except ValueError:  # numpy refuses a mean that has run away; the caller names the step
            return np.full(len(states), np.inf)

    def _with_a_past(self, states: Ints, given: Floats) -> Floats:
        """Before the first step, a series rests where its state would settle, or else at 0."""
        level, mean = np.zeros(len(states)), getattr(self, self.mean_field())
        if self.support == REAL:
            own, is_lag = mean.coefficients[states], np.array([t.lag > 0 for t in mean.terms])
            pull = own[:, 1:] @ is_lag
            rest = own[:, 0] + (own[:, 1:] * np.where(is_lag, 0.0, given)).sum(axis=1)
            level = np.where(np.abs(pull) < 0.999, rest / (1 - pull), 0.0)
        return np.where(np.isnan(given), level[:, None], given)


def moments_of(x: Floats, shares: Floats) -> tuple[Floats, Floats]:
    """By state, the weighted mean and variance of a column."""
    mean = x[:, 0] @ shares
    return mean, np.maximum(((x - mean) ** 2 * shares).sum(axis=0), 1e-24 * mean**2 + 1e-200)
