"""The one class that a new family of numbers writes, and the adapter that does the rest."""

from typing import Any, NamedTuple, Self

import numpy as np

from mmmlang import limits
from mmmlang.errors import MmmError
from mmmlang.ir.arrays import Array, Floats, Ints
from mmmlang.ir.hidden.emissions import NumberEmissions
from mmmlang.runtime.emissions.emitter import Emitter, Evidence, own_rows
from mmmlang.runtime.emissions.families import Family
from mmmlang.runtime.emissions.resolution import Lowered, resolution_of
from mmmlang.runtime.emissions.restraint import UNSEEN, Restraint
from mmmlang.runtime.execution.padding import width_for

_NEAR = 15  # points of a grid, on either side of a mean
_NEGLECTED = 1e-12  # of the chance of the counts that a forecast leaves out


class Observed(NamedTuple):
    """Some steps, each with all that it depends on. They may be from any sequences."""

    values: Floats  # steps x 1, so that it broadcasts against a parameter's states
    given: Floats  # steps x terms: the inputs and earlier steps in `reads`


def observed_in(steps: Array) -> Observed:
    steps = np.asarray(steps, np.float64).reshape(len(steps), *steps.shape[1:] or (1,))
    return Observed(steps[:, :1], steps[:, 1:])


class Emission(NumberEmissions):
    """A frozen dataclass with a `name`, a `support`, and a `parameter` for each field.

    It is shown only steps that are present and within its support. A step whose earlier steps
    are unknown, as at the start of a sequence, is history only. `weights` are steps x states.
    """

    is_numerical = False  # whether `updated` is a step uphill that may overshoot

    @classmethod
    def start(cls, data: Observed, weights: Floats) -> Self:
        """A rough fit, such as by moments."""
        raise NotImplementedError

    def log_density(self, data: Observed) -> Floats:
        """Steps x states."""
        raise NotImplementedError

    def statistics(self, data: Observed, weights: Floats) -> Floats:
        """Weighted sums over the steps, which are added up across batches and machines."""
        raise NotImplementedError

    def updated(self, statistics: Floats) -> Self:
        """Parameters that fit the steps behind `statistics` better than these do."""
        raise NotImplementedError

    def draw(self, states: Ints, given: Floats, rng: np.random.Generator) -> Floats:
        """A value for each of `states`. An earlier step in `given` is NaN if it is unknown."""
        raise NotImplementedError

    def moments(self, given: Floats) -> tuple[Floats, Floats]:
        """The mean and the variance, each by state or as steps x states."""
        raise NotImplementedError

    def cumulative(self, data: Observed) -> Floats:
        """Steps x states: the probability of at most each value, for intervals and residuals."""
        raise MmmError(f"the family {self.name!r} gives no cumulative probabilities")

    @classmethod
    def blank(cls, states: int, rows: Floats, covariance: str | None) -> Self:
        data = observed_in(rows[_scored(rows, cls.needs_history)])
        return cls.start(data, np.ones((len(data.values), states)))

    def family(self) -> Family:
        return Adapted(self)


def _scored(steps: Array, needs_history: bool) -> Ints | slice:
    """The rows to show a family."""
    columns = [steps] if steps.ndim == 1 else steps.T if needs_history else steps.T[:1]
    gaps = np.isnan(sum(columns[1:], columns[0]))
    if not (count := np.count_nonzero(gaps)) or gaps[:count].all():
        return slice(count, None)
    return np.flatnonzero(~gaps)


def _rows_of(array: Array, rows: Ints | slice) -> Array:
    return array[rows] if isinstance(rows, slice) else array.take(rows, axis=0)


class Adapted(Family):
    """Leaves out missing steps, pads the states, and keeps every estimate within its range."""

    def __init__(self, ir: Emission) -> None:
        self.ir, self.states, self.is_numerical = ir, len(ir.centres), ir.is_numerical
        self.has_structure = bool(ir.reads)

    def shown(self, steps: Array, posteriors: Floats) -> tuple[Observed, Floats]:
        rows = _scored(steps, self.ir.needs_history)
        return observed_in(_rows_of(steps, rows)), _rows_of(posteriors, rows)[:, : self.states]

    def logs(self, steps: Array) -> Floats:
        rows = _scored(steps, self.ir.needs_history)
        with np.errstate(all="ignore"):
            logs = np.fmax(self.ir.log_density(observed_in(_rows_of(steps, rows))), -np.inf)
        table = np.zeros((len(steps), width_for(self.states)))
        table[:, self.states :] = -np.inf
        for column, own in zip(table.T, logs.T, strict=False):  # numpy is slow along short rows
            column[rows] = own
        return table

    def evidence(self, steps: Array) -> Evidence:
        return Evidence(self.logs(steps), own_rows(len(steps)))

    def statistics(self, steps: Array, posteriors: Floats) -> Any:
        data, weights = self.shown(steps, posteriors)
        with np.errstate(all="ignore"):
            return _Sums(weights.sum(axis=0), self.ir.statistics(data, weights))

    def suited(self, restraint: Restraint, steps: Array) -> Restraint:
        for each in self.ir.parameters():
            for option, names in (("shared", restraint.shared), ("fixed", restraint.fixed)):
                if each.is_among(names):
                    message = f"the family {self.ir.name!r} learns all its parameters by state"
                    raise MmmError(f"{option}= cannot hold {each.name!r}: {message}")
        return restraint

    def estimated(self, statistics: Any, restraint: Restraint) -> Family:
        with np.errstate(all="ignore"):
            proposed = self.ir.updated(statistics.own)
        stride = restraint.stride if self.is_numerical else 1.0
        return self._toward(proposed, statistics.weight, stride)

    def started(
        self, steps: Array, shares: Floats, restraint: Restraint, rng: np.random.Generator
    ) -> Family:
        data, weights = self.shown(steps, shares)
        with np.errstate(all="ignore"):
            return self._toward(self.ir.start(data, weights), weights.sum(axis=0), 1.0)

    def _toward(self, proposed: Emission, weight: Floats, stride: float) -> Family:
        """A state with no evidence, or with an estimate out of range, stays as it is."""
        pairs = list(zip(self.ir.parameters(), proposed.parameters(), strict=True))
        moves = np.all([weight > UNSEEN, *(new.range.holds(new.values) for _, new in pairs)], 0)
        values = (
            np.where(moves, (1 - stride) * old.values + stride * new.values, old.values)
            for old, new in pairs
        )
        with np.errstate(invalid="ignore"):
            return Adapted(self.ir.with_values(values))

    def draw(self, states: Ints, rng: np.random.Generator, steps: Floats | None = None) -> Array:
        given = np.zeros((len(states), 0)) if steps is None else steps[:, 1:]
        with np.errstate(all="ignore"):
            return np.asarray(self.ir.draw(states, given, rng))

    def moments(self, steps: Array) -> tuple[Floats, Floats]:
        with np.errstate(all="ignore"):
            mean, variance = self.ir.moments(observed_in(steps).given)
        shape = len(steps), self.states
        return np.broadcast_to(mean, shape), np.broadcast_to(variance, shape)

    def cumulative(self, steps: Array) -> Floats:
        with np.errstate(all="ignore"):
            return np.asarray(self.ir.cumulative(observed_in(steps)))

    def for_intervals(self, steps: Array) -> Emitter:
        """A narrow state's densities, summed over the grid that the data lies on, may exceed 1."""
        if self.ir.terms or self.ir.support.is_whole:
            return self
        (unit,), (origin,), _ = resolution_of(observed_in(steps).values)
        if not unit:
            return self
        excess = np.zeros(self.states)
        for state, mean in enumerate(self.moments(np.zeros((1, 1)))[0][0]):
            grid = origin + unit * (np.round((mean - origin) / unit) + np.arange(-_NEAR, _NEAR + 1))
            is_near = np.abs(grid - mean) <= (np.pi if self.ir.support.name == "angle" else np.inf)
            grid = grid[is_near & self.ir.support.holds(grid)]
            excess[state] = np.log(max(unit * np.exp(self.logs(grid[:, None])[:, state]).sum(), 1))
        return Lowered(self, excess[:, None])

    def forecast(self, states: Floats, step: Floats | None = None) -> Any:
        return forecast_of(self, states, step)


class _Sums(NamedTuple):
    weight: Floats  # by state
    own: Floats

    def __add__(self, other: Any) -> "_Sums":
        return _Sums(self.weight + other.weight, self.own + other.own)


def forecast_of(family: Family, states: Floats, step: Floats | None) -> dict[Any, float]:
    """The chance of each count that is at all likely, or else a mean and a variance."""
    step = np.full(1, np.nan) if step is None else step
    support, used = family.ir.series[0].support, states > 0
    means, variances = (own[0, used] for own in family.moments(step[None]))
    if support.is_whole:
        return _count_chances(family, states, step, means, np.sqrt(variances))
    if support.name == "angle":  # the variance of an angle is 1 less its mean resultant's length
        resultant = states[used] @ ((1 - variances) * np.exp(1j * means))
        return {"mean": float(np.angle(resultant)), "variance": float(1 - abs(resultant))}
    mean = float(states[used] @ means)
    return {"mean": mean, "variance": float(states[used] @ (variances + (means - mean) ** 2))}


def _count_chances(
    family: Family, states: Floats, step: Floats, means: Floats, spreads: Floats
) -> dict[Any, float]:
    reach, before = 8 * spreads + 12, -1.0
    while True:  # a long tail needs a wider reach
        lowest, highest = max(0.0, (means - reach).min()), min((means + reach).max(), 1e15)
        limits.DENSE.check(int(highest - lowest) * 20 * len(states))
        counts = np.arange(int(lowest), int(highest) + 1)
        rows = np.tile(step, (len(counts), 1))
        rows[:, 0] = counts
        chances = np.exp(family.logs(rows)[:, : len(states)]) @ states
        if (total := chances.sum()) > 1 - _NEGLECTED or total - before < _NEGLECTED:
            return dict(
                zip(counts[chances > 0].tolist(), chances[chances > 0].tolist(), strict=True)
            )
        reach, before = 2 * reach, total
