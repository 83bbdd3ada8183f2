"""A mixture within each state. The family inside takes every component for a state of its own."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import pairwise
from typing import Any, Self, cast

import numpy as np

from mmmlang.ir import validation as check
from mmmlang.ir.arrays import Array, Floats, Ints, offsets_of, owners_of
from mmmlang.ir.hidden.emissions import Emissions, NumberEmissions
from mmmlang.ir.hidden.layout import Series
from mmmlang.ir.hidden.parameters import SHARES, Parameter
from mmmlang.ir.hidden.terms import UNNAMED
from mmmlang.ir.stored import stored
from mmmlang.runtime.emissions.diagonal_normal import standardised
from mmmlang.runtime.emissions.emitter import Emitter, Evidence, own_rows
from mmmlang.runtime.emissions.families import Family, Parts, drawn_entries
from mmmlang.runtime.emissions.restraint import LIGHT_COUNT, UNSEEN, Restraint
from mmmlang.runtime.execution.padding import padded_states

_BLUR = 0.02  # of each step goes to all its state's components, so that none starts at a point


@stored("components")
@dataclass(frozen=True, eq=False)
class Components(Emissions):
    """State i has the components `starts[i]:starts[i + 1]`."""

    each: NumberEmissions
    starts: Ints
    weights: Floats

    @property
    def shares(self) -> Floats:
        totals = np.add.reduceat(self.weights, self.starts[:-1])
        return np.asarray(self.weights / totals.repeat(np.diff(self.starts)))

    @property
    def series(self) -> tuple[Series, ...]:
        return self.each.series

    @property
    def settings(self) -> dict[str, Any]:
        return self.each.settings | {"components": int(np.diff(self.starts).max())}

    def shown_arrays(self) -> dict[str, Any]:
        """With a row for each component, and its state's position as `state`."""
        return {"state": owners_of(self.starts), "weights": self.shares} | self.each.shown_arrays()

    def parameters(self) -> list[Parameter]:
        owners = owners_of(self.starts)
        names = [f"of component {at + 1}" for at in np.arange(len(owners)) - self.starts[owners]]
        found = []
        for each in self.each.parameters():
            pairs = zip(each.details or [""] * len(each.values), each.owners, strict=True)
            details = [f"{detail} {names[owner]}".lstrip() for detail, owner in pairs]
            found.append(each._replace(owners=owners[each.owners], details=details))
        weights = Parameter("weight", self.shares, SHARES, owners, names, self.starts, ("weights",))
        return [*found, weights._replace(size=int(self.starts[1]))]

    def with_values(self, values: Iterator[Floats]) -> Self:
        each = self.each.with_values(values)
        return replace(self, each=each, weights=np.maximum(next(values), UNSEEN))

    def of_states(self, states: Ints) -> Self:
        kept = np.concatenate([np.arange(*self.starts[at : at + 2]) for at in states])
        starts = offsets_of(np.diff(self.starts)[states])
        return type(self)(self.each.of_states(kept), starts, self.weights[kept])

    def number_at(self, at: int) -> Self:
        return replace(self, each=cast(NumberEmissions, self.each.number_at(at)))

    def texts(self, series: str = UNNAMED) -> list[str]:
        each, weights = self.each.texts(series), self.weights.tolist()
        return [
            each[first]
            if weights[first:last] == [1.0]
            else f"mix({', '.join(f'{weights[at]!r}: {each[at]}' for at in range(first, last))})"
            for first, last in pairwise(self.starts.tolist())
        ]

    def validate(self, states: int) -> None:
        check.require_array(self.starts, np.int64, 1)
        check.require_array(self.weights, np.float64, 1)
        starts, count = self.starts, len(self.weights)
        check.require(len(starts) == states + 1 and starts[-1] == count, "uneven arrays")
        check.require(starts[0] == 0 and (np.diff(starts) > 0).all(), "bad rows")
        check.require(((self.weights > 0) & (self.weights < 1e300)).all(), "a bad weight")
        self.each.validate(count)

    def family(self) -> Family:
        return Mixed(self.each.family(), self.starts, self.shares)


def mixture_of(each: NumberEmissions, components: int) -> Components:
    """Equal shares, for `each` that has so many components for every state."""
    count = len(each.centres)
    return Components(each, np.arange(0, count + 1, components), np.full(count, 1 / components))


class _Summed(Emitter):
    def __init__(self, each: Any, starts: Ints, shares: Floats) -> None:
        self.each, self.starts, self.shares = each, starts, shares
        self.owners = owners_of(starts)

    @cached_property
    def _members(self) -> Floats:
        """Components x states: 1 where it belongs."""
        return np.asarray(self.owners[:, None] == np.arange(len(self.starts) - 1), np.float64)

    def terms(self, steps: Array) -> tuple[Floats, Floats, Floats]:
        """Each component's part of its state's likelihood, their sum, and the log of their unit."""
        logs = self.each.logs(steps)[:, : len(self.shares)] + np.log(self.shares)
        tops = np.maximum(np.maximum.reduceat(logs, self.starts[:-1], axis=1), -1e300)
        parts = np.exp(logs - tops[:, self.owners])
        return parts, parts @ self._members, tops

    def evidence(self, steps: Array) -> Evidence:
        _, sums, tops = self.terms(steps)
        with np.errstate(divide="ignore"):
            return Evidence(padded_states(np.log(sums) + tops, -np.inf), own_rows(len(steps)))

    def with_one_missing(self, steps: Array) -> Array:
        return np.asarray(self.each.with_one_missing(steps))


class Mixed(_Summed, Family):
    each: Family

    def __init__(self, each: Family, starts: Ints, shares: Floats) -> None:
        super().__init__(each, starts, shares)
        self.ir = Components(each.ir, starts, shares)
        self.take_flags_of(each)
        self.has_structure = True

    def _counts(self, steps: Array, by_component: Floats) -> Floats:
        """A step that is missing or only history says nothing of the weights."""
        (series,), gaps = self.ir.series, np.isnan(steps)
        unseen = gaps[:, : series.width].all(axis=1)
        if series.needs_history:
            unseen |= gaps[:, series.width :].any(axis=1)
        return np.asarray(~unseen @ by_component)

    def statistics(self, steps: Array, posteriors: Floats) -> Any:
        parts, sums, _ = self.terms(steps)
        parts *= (posteriors[:, : sums.shape[1]] / np.maximum(sums, UNSEEN))[:, self.owners]
        return Parts(
            (self.each.statistics(steps, padded_states(parts, 0.0)), self._counts(steps, parts))
        )

    def suited(self, restraint: Restraint, steps: Array) -> Restraint:
        own = restraint.in_own_names(self.ir.parameters()[-1:])
        return own._replace(parts=(self.each.suited(restraint, steps),))

    def _added(self, restraint: Restraint) -> Floats:
        sizes = np.diff(self.starts)[self.owners]
        return LIGHT_COUNT / sizes if restraint.light else np.full(len(sizes), restraint.smooth)

    def _with(self, each: Family, counts: Floats, restraint: Restraint) -> Family:
        if "weight" in restraint.fixed:
            return Mixed(each, self.starts, self.shares)
        if "weight" in restraint.shared:
            counts = np.resize(counts.reshape(len(self.starts) - 1, -1).mean(axis=0), len(counts))
        counts = np.maximum(counts + self._added(restraint), UNSEEN * self.shares + 1e-300)
        return Mixed(each, self.starts, counts / (counts @ self._members)[self.owners])

    def estimated(self, statistics: Any, restraint: Restraint) -> Family:
        each = self.each.estimated(statistics[0], restraint.of_part(0))
        return self._with(each, statistics[1], restraint)

    def started(
        self, steps: Array, shares: Floats, restraint: Restraint, rng: np.random.Generator
    ) -> Family:
        """Each state's steps are cut into slices, by their values or by how far out they lie."""
        points, split = (
            standardised(self.each.landmarks(steps)),
            np.zeros((len(steps), len(self.shares))),
        )
        for state, (first, last) in enumerate(pairwise(self.starts.tolist())):
            weights, size = shares[:, state] + 1e-12, last - first
            along = points @ np.append(1.0, rng.normal(size=points.shape[1] - 1))
            if rng.random() < 0.25:
                along = np.abs(along - np.average(along, weights=weights))
            order = along.argsort()
            cuts = rng.dirichlet(np.full(size, 8.0)).cumsum()[:-1] * weights.sum()
            split[order, first + cuts.searchsorted(weights[order].cumsum())] = 1.0
            split[:, first:last] = (split[:, first:last] + _BLUR) * weights[:, None]
        each = self.each.started(steps, padded_states(split, 0.0), restraint.of_part(0), rng)
        return self._with(each, self._counts(steps, split), restraint)

    def landmarks(self, steps: Array) -> Array:
        """Also waves over the ranks of the values, since two states' components may interleave."""
        points = self.each.landmarks(steps)
        ranks = standardised(points[:, :1])[:, 0].argsort().argsort() / len(points)
        waves = np.arange(2, min(len(self.shares), 8) + 1)
        return np.hstack([points, np.cos(np.pi * ranks[:, None] * waves)])

    def log_prior(self, restraint: Restraint) -> float:
        own = float(self._added(restraint) @ np.log(self.shares))
        return own + self.each.log_prior(restraint.of_part(0))

    def for_intervals(self, steps: Array) -> Emitter:
        return _Summed(self.each.for_intervals(steps), self.starts, self.shares)

    def finished(self) -> Emissions:
        return Components(cast(NumberEmissions, self.each.finished()), self.starts, self.shares)

    def draw(self, states: Ints, rng: np.random.Generator, steps: Floats | None = None) -> Array:
        return self.each.draw(drawn_entries(self.shares, self.starts, states, rng), rng, steps)

    def forecast(self, states: Floats, step: Floats | None = None) -> Any:
        return self.each.forecast(states[self.owners] * self.shares, step)

    def _averaged(self, by_component: Array) -> Array:
        """Over the second axis."""
        shares = self.shares.reshape(-1, *[1] * (by_component.ndim - 2))
        return np.add.reduceat(by_component * shares, self.starts[:-1], axis=1)

    def moments(self, steps: Array) -> tuple[Floats, Floats]:
        means, variances = self.each.moments(steps)
        if self.each.ir.support.name == "angle":
            resultant = self._averaged((1 - variances) * np.exp(1j * means))
            return np.angle(resultant), 1 - np.abs(resultant)
        mean = self._averaged(means)
        return mean, self._averaged(variances + (means - mean[:, self.owners]) ** 2)

    def cumulative(self, steps: Array) -> Floats:
        return self._averaged(self.each.cumulative(steps))
