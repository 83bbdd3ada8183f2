"""The rates that make the data likeliest, by quasi-Newton steps on their logs."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from mmmlang.ir.arrays import Flags, Floats
from mmmlang.ir.rules import NOTHING
from mmmlang.runtime.em import Stopping
from mmmlang.runtime.rates.likelihood import Intervals, Moves, log_chances, merged

_LONGEST_STEP = 3.0  # in a log rate, or in an effect for each standard deviation
_LOG_RANGE = 200.0  # either side of one move in a usual interval
_NEAR = 1.0  # nats from the top, where the curvature is worth learning


class Point(NamedTuple):
    vector: Floats
    height: float  # the log-likelihood
    slope: Floats
    spread: Floats  # the intervals' squared slopes, which approximate the curvature


class Surface:
    """The log-likelihood as a function of one vector.

    Coefficients are move x (1 + term): a log rate, and then the effects that `free` marks. In the
    vector, inputs are centred and scaled, so that their units make no difference to the search.
    """

    def __init__(self, moves: Moves, free: Flags, intervals: Intervals, weights: Floats) -> None:
        self.moves, self.free = moves, free
        self.intervals, self.weights = merged(intervals.at(weights > 0), weights[weights > 0])
        inputs, shares = self.intervals.inputs, self.weights / self.weights.sum()
        self._centres = inputs[:, 0] + (inputs - inputs[:, :1]) @ shares
        centred = inputs - self._centres[:, None]
        widest = np.abs(centred).max(axis=1)
        widest[widest == 0] = 1.0
        spreads = widest * np.sqrt((centred / widest[:, None]) ** 2 @ shares)
        self._scales = np.where(spreads > 0, spreads, 1.0)
        self._design = np.vstack([np.ones(len(shares)), centred / self._scales[:, None]])
        self._usual = -np.log(max(float(self.intervals.times @ shares), 1e-200))

    def vector_of(self, coefficients: Floats) -> Floats:
        at_centre = coefficients[:, 0] + coefficients[:, 1:] @ self._centres
        return np.asarray(
            np.column_stack([at_centre, coefficients[:, 1:] * self._scales])[self.free]
        )

    def coefficients_of(self, vector: Floats) -> Floats:
        standard = self._table(vector)
        effects = standard[:, 1:] / self._scales
        return np.column_stack([standard[:, 0] - effects @ self._centres, effects])

    def _table(self, vector: Floats) -> Floats:
        table = np.zeros(self.free.shape)
        table[self.free] = vector
        return table

    def rates(self, vector: Floats) -> Floats:
        table = self._table(vector)
        logs = table @ self._design if table.shape[1] > 1 else table
        return np.asarray(np.exp(logs.clip(self._usual - _LOG_RANGE, self._usual + _LOG_RANGE)))

    def at(self, vector: Floats) -> Point:
        logs, by_rate = log_chances(self.moves, self.rates(vector), self.intervals, slopes=True)
        moves, terms = self.free.nonzero()
        slopes = by_rate[moves] * self._design[terms]
        weighted = slopes * self.weights
        return Point(vector, float(logs @ self.weights), weighted.sum(axis=1), weighted @ slopes.T)

    def start(self, given: Floats | None, may_replace: bool) -> Point:
        """The given coefficients, unless they are worse than a guess, as in the wrong units."""
        own = [] if given is None else [self.at(self.vector_of(self._lifted(given)))]
        guesses = [self.at(self.crude())] if may_replace or not own else []
        return max([*own, *guesses], key=lambda point: point.height)

    def _lifted(self, coefficients: Floats) -> Floats:
        """A rate of 0 has no slope in its log, so it is given one move in all the data."""
        once = np.log(self.weights.min() / self.exposures()[self.moves.sources])
        logs = np.where(np.isfinite(coefficients[:, 0]), coefficients[:, 0], once)
        return np.column_stack([logs, coefficients[:, 1:]])

    def crude(self) -> Floats:
        """A start that takes each change to be one move, made as the interval ended."""
        states, (sources, targets, _) = len(self.moves.exact), self.moves
        known = self.intervals.sources != NOTHING
        begins = self.intervals.sources[known]
        ends = self.intervals.targets[self.intervals.targets != NOTHING]
        counts = np.bincount(begins * states + ends, self.weights[known], states**2)
        counts = counts.reshape(states, states)[sources, targets]
        coefficients = np.zeros(self.free.shape)
        coefficients[:, 0] = np.log((counts + self.weights.min() / 2) / self.exposures()[sources])
        return np.asarray(coefficients[self.free])

    def exposures(self) -> Floats:
        """Roughly the time that was spent in each state, and never nothing."""
        spent = self.intervals.times * self.weights
        by_state = np.bincount(self.intervals.sources + 1, spent, len(self.moves.exact) + 1)[1:]
        return np.where(by_state > 0, by_state, max(spent.mean(), 1e-200))


class Summit(NamedTuple):
    point: Point
    history: list[float]
    converged: bool


def climb(
    surface: Surface, start: Point, stopping: Stopping, tell: Callable[[float], None]
) -> Summit:
    """BFGS, whose curvature begins afresh from `spread` far from the top, and before giving up."""
    point, history = start, list[float]()
    unit = float(surface.weights.min())  # so that scaling every weight changes nothing
    curvature, is_fresh = point.spread, True
    while len(history) < stopping.iterations:
        following = _uphill(surface, point, _direction(curvature, point.slope, unit), unit)
        gain = following.height - point.height
        history.append(following.height)
        tell(following.height)
        is_slow = gain < stopping.tolerance * unit
        if is_slow and is_fresh:
            return Summit(following, history, True)
        is_fresh = is_slow or gain > _NEAR * unit
        curvature = following.spread if is_fresh else _updated(curvature, point, following)
        point = following
    return Summit(point, history, False)


def _direction(curvature: Floats, slope: Floats, unit: float) -> Floats:
    """Newton's step, damped until it is short. That holds back only the flat directions."""
    sizes, axes = np.linalg.eigh(curvature)
    sizes, along = np.abs(sizes), axes.T @ slope
    damping = 1e-10 * unit
    while np.abs(step := axes @ (along / (sizes + damping))).max() > _LONGEST_STEP:
        damping *= 3
    return np.asarray(step)


def _uphill(surface: Surface, point: Point, step: Floats, unit: float) -> Point:
    """The first point along `step` that is higher by a fair share of what the slope promises."""
    while (promised := float(point.slope @ step)) > 1e-11 * unit + 1e-15 * abs(point.height):
        tried = surface.at(point.vector + step)
        gain = tried.height - point.height
        if gain > 1e-4 * promised and np.isfinite(tried.spread).all():
            return tried
        top = promised / (2 * (promised - gain)) if -np.inf < gain < promised else 0.0
        step = step * min(max(top, 0.1), 0.5)
    return point


def _updated(curvature: Floats, old: Point, new: Point) -> Floats:
    step, change = new.vector - old.vector, old.slope - new.slope
    expected = curvature @ step
    if step @ change <= 0 or step @ expected <= 0:
        return new.spread
    learned = np.outer(change, change) / (step @ change)
    return np.asarray(curvature + learned - np.outer(expected, expected) / (step @ expected))
