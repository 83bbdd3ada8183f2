"""Fits any `Distribution` by Fisher scoring: one step for each iteration of EM."""

import functools
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from mmmlang.ir.arrays import Array, Floats, Ints
from mmmlang.ir.hidden.parameters import Parameter, Range
from mmmlang.ir.hidden.plain import Emissions
from mmmlang.ir.hidden.terms import Sums
from mmmlang.runtime.emissions.diagonal_normal import least_variance, mean_and_variance
from mmmlang.runtime.emissions.distributions.distribution import Distribution, linked
from mmmlang.runtime.emissions.emission import Adapted, observed_in
from mmmlang.runtime.emissions.families import Family
from mmmlang.runtime.emissions.resolution import resolution_of
from mmmlang.runtime.emissions.restraint import UNSEEN, Restraint

_RIDGE = 1e-11  # keeps a term that repeats another from taking an endless step
_FIRST_STEPS = 2  # that give a start its slopes
_LIMITS = {"positive": (1e-200, 1e200), "unit": (1e-10, 1 - 1e-10)}
_NO_LIMITS = (-np.inf, np.inf)
_OWN, _SHARED, _FIXED = range(3)


class Gradient(NamedTuple):
    """By state, along the mean's intercept and slopes and then the other parameters.

    Terms are measured from `centre`, so that inputs far from 0 lose no digits.
    """

    scores: Floats
    information: Floats
    weight: Floats
    centre: Floats

    def about(self, centre: Floats) -> "Gradient":
        change = np.eye(self.scores.shape[1])
        change[1 : 1 + len(centre), 0] = self.centre - centre
        information = change @ self.information @ change.T
        return Gradient(self.scores @ change.T, information, self.weight, centre)

    def __add__(self, other: Any) -> "Gradient":
        if not self.weight.any():  # and so its centre means nothing
            return Gradient(*other)
        more = other.about(self.centre)
        scores, information, weight = map(np.add, self[:3], more[:3])
        return Gradient(scores, information, weight, self.centre)


def _mode_of(parameter: Parameter, restraint: Restraint) -> int:
    if parameter.is_among(restraint.fixed):
        return _FIXED
    return _SHARED if parameter.is_among(restraint.shared) else _OWN


@functools.cache
def _slots(states: int, modes: tuple[int, ...]) -> tuple[Ints, Ints, int]:
    """Which unknown each state's each parameter is, and each pair. The last is for fixed ones."""
    slots, count = np.full((states, len(modes)), -1), 0
    for column, mode in enumerate(modes):
        if mode != _FIXED:
            slots[:, column] = count + np.arange(states) * (mode == _OWN)
            count = int(slots[:, column].max()) + 1
    slots[slots < 0] = count
    return slots, (slots[:, :, None] * (count + 1) + slots[:, None, :]).ravel(), count


def _solved(gradient: Gradient, modes: tuple[int, ...]) -> Floats:
    """States x parameters: the step that would reach the top if the information held."""
    slots, pairs, count = _slots(len(gradient.weight), modes)
    if not np.isfinite(gradient.scores.sum() + gradient.information.sum()):
        # A state whose slope is too large to hold stays where it is, and the others move.
        whole = np.isfinite(gradient.scores.sum(axis=1) + gradient.information.sum(axis=(1, 2)))
        gradient = gradient._replace(
            scores=np.where(whole[:, None], gradient.scores, 0.0),
            information=np.where(whole[:, None, None], gradient.information, 0.0),
        )
    scores = np.bincount(slots.ravel(), gradient.scores.ravel(), count + 1)
    cells = np.bincount(pairs, gradient.information.ravel(), (count + 1) ** 2)
    matrix: Floats = cells.reshape(count + 1, count + 1)
    scale = np.where(matrix.diagonal() > UNSEEN, matrix.diagonal(), np.inf) ** -0.5
    scale[count] = 0.0
    matrix = matrix * (scale * scale[:, None])
    matrix.flat[:: count + 2] = 1 + _RIDGE
    return np.asarray((np.linalg.solve(matrix, scores * scale) * scale)[slots])


class Scored(Adapted):
    ir: Distribution

    def __init__(self, ir: Distribution, gradient: Gradient | None = None) -> None:
        super().__init__(ir)
        self._mean, self._gradient = getattr(ir, ir.mean_field()), gradient
        self._slopes = len(self._mean.terms) if isinstance(self._mean, Sums) else 0
        self.has_structure = self._slopes > 0

    def statistics(self, steps: Array, posteriors: Floats) -> Any:
        data, by_step = self.shown(steps, posteriors)
        weights, width = np.ascontiguousarray(by_step.T), 1 + self._slopes
        terms = data.given[:, data.given.shape[1] - self._slopes :]
        centre = terms[0] if len(terms) else np.zeros(self._slopes)
        design, weight = np.ones((width, len(terms))), weights.sum(axis=1)
        np.subtract(terms.T, centre[:, None], out=design[1:])

        def total(own: Any) -> Any:
            if isinstance(own, float) or own.shape[1] == 1:
                return weight * np.ravel(own)
            return np.vecdot(own, weights)

        with np.errstate(all="ignore"):
            scores, squares, between = self.ir.at(data.given).slopes(data.values[:, 0])
            size = self._slopes + len(scores)
            sums, information = np.empty((self.states, size)), np.zeros((self.states, size, size))
            sums[:, :width] = (scores[0] * weights) @ design.T
            if self._slopes:
                information[:, :width, :width] = (squares[0] * weights)[:, None] * design @ design.T
            else:
                information[:, 0, 0] = total(squares[0])
            for own, score, square in zip(range(width, size), scores[1:], squares[1:], strict=True):
                sums[:, own], information[:, own, own] = total(score), total(square)
            if between is not None:
                across = (between * weights) @ design.T
                information[:, :width, width] = information[:, width, :width] = across
        return Gradient(sums, information, weight, centre)

    def suited(self, restraint: Restraint, steps: Array) -> Restraint:
        modes = tuple(_mode_of(each, restraint) for each in self.ir.parameters())
        if self.ir.spread is None:
            return restraint._replace(modes=modes)
        values = observed_in(steps).values
        resolution = resolution_of(values)
        floor = np.maximum(least_variance(values), resolution.least_variance)
        varies = np.fmax.reduce(values, None) > np.fmin.reduce(values, None)
        resolution = resolution._replace(may_be_narrow=resolution.may_be_narrow | ~varies)
        return restraint._replace(floor=float(floor[0]), resolution=resolution, modes=modes)

    def estimated(self, statistics: Gradient, restraint: Restraint) -> "Scored":
        modes, gradient = restraint.modes, statistics
        tied = modes[0] == _FIXED or (modes[0] == _SHARED and _OWN in modes[: 1 + self._slopes])
        if self._slopes and tied:  # the intercept is held where the terms are 0
            gradient = gradient.about(gradient.centre * 0)
        with np.errstate(all="ignore"):
            step = _solved(gradient, modes) * restraint.stride
            fields = self.ir.arrays
            for at, (field, bounds) in enumerate(self.ir.learned_fields()):
                if isinstance(own := fields[field], Sums):
                    change = step[:, : 1 + self._slopes]
                    change[:, 0] -= change[:, 1:] @ gradient.centre
                    fields[field] = Sums(own.terms, own.coefficients + change)
                elif modes[self._slopes + at] != _FIXED:
                    fields[field] = self._moved(field, bounds, own, step[:, self._slopes + at])
            return self._widened(fields, statistics, restraint)

    def _moved(self, field: str, bounds: Range, old: Floats, step: Floats) -> Floats:
        """A long step is cut short, since the information changes along it."""
        if bounds.name == "real":
            return old + step
        if bounds.name == "angle":
            return np.asarray((old + np.arctan(step) + np.pi) % (2 * np.pi) - np.pi)
        factor = 1 + step if field in self.ir.averages else (1 + np.abs(step)) ** np.sign(step)
        new = old * factor if bounds.name == "positive" else old * factor / (1 + old * (factor - 1))
        limits = self.ir.limits.get(field) or _LIMITS[bounds.name]
        # A limit beyond the old value would let the likelihood fall.
        lowest, highest = np.minimum(limits[0], old), np.maximum(limits[1], old)
        return np.asarray(np.minimum(np.maximum(new, lowest), highest))

    def _widened(
        self, fields: dict[str, Any], gradient: Gradient, restraint: Restraint
    ) -> "Scored":
        """No state may be narrower than the data can show."""
        kind, field, is_low = type(self.ir), self.ir.spread, False
        if field is not None and restraint.modes[self._slopes + 1] != _FIXED:
            typical = kind(**fields).at(gradient.centre[None])
            narrowest = np.ravel(typical.narrowest(restraint.floor))
            sign = -1 if kind.is_precision else 1
            if (low := sign * fields[field] < sign * narrowest).any():
                low &= gradient.weight > UNSEEN
                floor = np.minimum(sign * narrowest, sign * getattr(self.ir, field))
                if restraint.modes[self._slopes + 1] == _SHARED:
                    floor = floor.max()
                fields[field], is_low = sign * np.maximum(sign * fields[field], floor), low.any()
        family = Scored(kind(**fields), gradient)
        may_be_narrow = restraint.resolution is None or restraint.resolution.may_be_narrow[0]
        if is_low and self.states > 1 and not may_be_narrow:
            family.collapsed, family.collapsing = 0, kind.arguments()[field or ""].name
        return family

    def started(
        self, steps: Array, shares: Floats, restraint: Restraint, rng: np.random.Generator
    ) -> Family:
        data, weights = self.shown(steps, shares)
        if not len(weights):
            return self
        weights = weights + 1e-12
        fields, model = self.ir.arrays, self.ir.at(data.given)
        with np.errstate(all="ignore"):
            rough = self._rough(model, data.values, weights, restraint)
            for (field, bounds), own in zip(self.ir.learned_fields(), rough, strict=True):
                own = own.clip(*self.ir.limits.get(field) or _LIMITS.get(bounds.name, _NO_LIMITS))
                if field == self.ir.spread:  # clear of the floor, which a fit must reach by itself
                    typical = type(self.ir)(**fields).at(data.given[:1])
                    wide = np.ravel(typical.narrowest(4 * restraint.floor))
                    own = own.clip(max=wide.min()) if self.ir.is_precision else own.clip(wide.max())
                if isinstance(fields[field], Sums):
                    flat = np.zeros((self.states, 1 + self._slopes))
                    flat[:, 0] = linked(own, bounds)
                    fields[field] = Sums(self._mean.terms, flat)
                else:
                    fields[field] = own
        family = Scored(type(self.ir)(**fields))
        for _ in range(_FIRST_STEPS if self._slopes else 0):
            family = family.improved(steps, shares, restraint)
        return family

    def _rough(self, model: Any, x: Floats, weights: Floats, restraint: Restraint) -> list[Floats]:
        """A shared mean is that of all the steps. Another shared field is the states' average."""
        totals = weights.sum(axis=0)
        mean, *others = model.rough(x, weights / totals)
        if restraint.modes[0] == _SHARED:
            mean = model.rough(x, np.full(weights.shape, 1 / len(x)))[0][:1].repeat(self.states)
        return [mean] + [
            np.full(self.states, np.average(own, weights=totals)) if mode == _SHARED else own
            for own, mode in zip(others, restraint.modes[1 + self._slopes :], strict=True)
        ]

    def improved(self, steps: Array, shares: Floats, restraint: Restraint) -> "Scored":
        """One step toward these shares, as long as it can be without falling."""
        data, weights = self.shown(steps, shares)
        gradient = self.statistics(steps, shares)
        with np.errstate(all="ignore"):
            height = np.vdot(weights, self.ir.log_density(data))
            for stride in (1.0, 0.3, 0.1):
                family = self.estimated(gradient, restraint._replace(stride=stride))
                if np.vdot(weights, family.ir.log_density(data)) >= height:
                    return family
        return self

    def landmarks(self, steps: Array) -> Array:
        """With terms, also what one line for all states leaves, and how that leans on each term."""
        data = observed_in(steps)
        with np.errstate(all="ignore"):
            points = self.ir.straightened(data.values)
        if not self._slopes:
            return points
        both = np.hstack([points[:, :1], data.given[:, -self._slopes :]])
        mean, variance = mean_and_variance(both)
        both = (both - mean) / np.sqrt(variance)
        whole = both[~np.isnan(both).any(axis=1)]
        left = both[:, :1] - both[:, 1:] @ np.linalg.lstsq(whole[:, 1:], whole[:, :1])[0]
        return np.hstack([points, left, left * both[:, 1:]])

    def finished(self) -> Emissions:
        if not self._slopes or self._gradient is None:
            return self.ir
        # A coefficient matters by how far it moves the mean, beside the spread of one step.
        information = self._gradient.about(self._gradient.centre * 0).information
        squares = information.sum(axis=0).diagonal()[: 1 + self._slopes]
        scales = np.sqrt(self._gradient.weight.sum() / np.maximum(squares, UNSEEN)) / 10
        sums = replace(self._mean, scales=scales)
        return type(self.ir)(**self.ir.arrays | {self.ir.mean_field(): sums})


class ByScoring(Distribution):
    """The base of each family, which ties it to the scoring here."""

    def family(self) -> Family:
        return Scored(self)
