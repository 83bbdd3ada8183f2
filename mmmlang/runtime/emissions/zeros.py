"""A share of exact zeros among values that are otherwise above 0."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from mmmlang.ir import validation as check
from mmmlang.ir.alphabet import Alphabet
from mmmlang.ir.arrays import Array, Flags, Floats, Ints, log_of
from mmmlang.ir.hidden.emissions import Emissions
from mmmlang.ir.hidden.layout import Series
from mmmlang.ir.hidden.parameters import CHANCE, NOT_NEGATIVE, Parameter, Range, by_state
from mmmlang.ir.hidden.terms import UNNAMED
from mmmlang.ir.stored import stored
from mmmlang.runtime.emissions.emission import forecast_of
from mmmlang.runtime.emissions.emitter import Emitter, Evidence, own_rows
from mmmlang.runtime.emissions.families import Family, Parts
from mmmlang.runtime.emissions.restraint import LIGHT_COUNT, UNSEEN, Restraint
from mmmlang.runtime.execution.padding import padded_states


def may_have_zeros(support: Range | Alphabet) -> bool:
    return isinstance(support, Range) and support.lowest == 0 and not support.is_whole


def with_zero(support: Range) -> Range:
    if support.highest > 1:
        return NOT_NEGATIVE
    below_one = float(np.nextafter(1, 0))
    return support._replace(phrase="0 or more and under 1", highest=below_one, has_ends=True)


def without_zeros(steps: Array) -> Floats:
    """The same rows, with each zero missing."""
    rest = np.array(steps, np.float64)
    rest[rest[:, 0] == 0, 0] = np.nan
    return rest


@stored("zeros")
@dataclass(frozen=True, eq=False)
class WithZeros(Emissions):
    rest: Emissions
    zero: Floats  # by state

    @property
    def series(self) -> tuple[Series, ...]:
        (own,) = self.rest.series
        assert isinstance(own.support, Range)
        return (own._replace(support=with_zero(own.support), has_zeros=True),)

    @property
    def settings(self) -> dict[str, Any]:
        return self.rest.settings

    def scale_of(self, field: str) -> Floats | None:
        return 1 - self.zero if field == "zero" else None

    def shown_arrays(self) -> dict[str, Any]:
        return self.rest.shown_arrays() | {"zero": self.zero}

    def parameters(self) -> list[Parameter]:
        return [*self.rest.parameters(), by_state("zero", self.zero, CHANCE)]

    def with_values(self, values: Iterator[Floats]) -> Self:
        return type(self)(self.rest.with_values(values), np.array(next(values)))

    def of_states(self, states: Ints) -> Self:
        return type(self)(self.rest.of_states(states), self.zero[states])

    def texts(self, series: str = UNNAMED) -> list[str]:
        pairs = zip(self.rest.texts(series), self.zero.tolist(), strict=True)
        return [f"{text.removesuffix(')')}, zero={zero!r})" for text, zero in pairs]

    def validate(self, states: int) -> None:
        check.require(not (self.rest.channels or isinstance(self.rest, WithZeros)), "bad zeros")
        self.rest.validate(states)
        check.require(may_have_zeros(self.rest.series[0].support), "zero= and no positive family")
        check.require_array(self.zero, np.float64, 1)
        is_share = len(self.zero) == states and CHANCE.holds(self.zero).all()
        check.require(is_share, "a share of zeros that is not from 0 to 1")

    def family(self) -> Family:
        return Zeros(self.rest.family(), self.zero)


class Zeros(Family):
    def __init__(self, rest: Family, zero: Floats) -> None:
        self.ir, self._rest, self._zero = WithZeros(rest.ir, zero), rest, zero
        self.take_flags_of(rest)

    def _kinds(self, steps: Array) -> Flags:
        """Which steps are above 0, and which are zero. A gap, or mere history, is neither."""
        kinds = np.array([steps[:, 0] > 0, steps[:, 0] == 0])
        if steps.shape[1] > 1 and self.ir.series[0].needs_history:
            kinds &= ~np.isnan(steps).any(axis=1)
        return kinds

    def logs(self, steps: Array) -> Floats:
        return self.added_to(self._rest.logs(without_zeros(steps)), steps)

    def added_to(self, table: Floats, steps: Array) -> Floats:
        """`table` has the logs of the values above 0."""
        logs = log_of(np.array([np.ones(len(self._zero)), 1 - self._zero, self._zero]))
        is_above, is_zero = self._kinds(steps)
        table += padded_states(logs, 0.0).take(is_above + 2 * is_zero, axis=0)
        return table

    def evidence(self, steps: Array) -> Evidence:
        return Evidence(self.logs(steps), own_rows(len(steps)))

    def _counts(self, steps: Array, posteriors: Floats) -> Floats:
        return np.asarray((self._kinds(steps) @ posteriors)[:, : len(self._zero)])

    def statistics(self, steps: Array, posteriors: Floats) -> Any:
        rest = self._rest.statistics(without_zeros(steps), posteriors)
        return Parts((rest, self._counts(steps, posteriors)))

    def suited(self, restraint: Restraint, steps: Array) -> Restraint:
        return restraint._replace(parts=(self._rest.suited(restraint, without_zeros(steps)),))

    def _share(self, counts: Floats, restraint: Restraint) -> Floats:
        if "zero" in restraint.fixed:
            return self._zero
        if "zero" in restraint.shared:
            counts = counts.mean(axis=1, keepdims=True).repeat(len(self._zero), axis=1)
        added, totals = _added(restraint), counts.sum(axis=0)
        shares = (counts[1] + added) / np.maximum(totals + 2 * added, UNSEEN)
        return np.where((totals > UNSEEN) & self._is_open(), shares, self._zero)

    def _is_open(self) -> Flags:
        """A share of 0 or 1 stays so, as a weight of 0 does."""
        return np.asarray((self._zero > 0) & (self._zero < 1))

    def estimated(self, statistics: Any, restraint: Restraint) -> Family:
        rest = self._rest.estimated(statistics[0], restraint.of_part(0))
        return Zeros(rest, self._share(statistics[1], restraint))

    def started(
        self, steps: Array, shares: Floats, restraint: Restraint, rng: np.random.Generator
    ) -> Family:
        rest = self._rest.started(without_zeros(steps), shares, restraint.of_part(0), rng)
        return Zeros(rest, self._share(self._counts(steps, shares), restraint))

    def landmarks(self, steps: Array) -> Array:
        """A zero lies a little below the least of the other values."""
        points = self._rest.landmarks(without_zeros(steps))
        lowest, highest = (each.reduce(points[:, 0], initial=np.nan) for each in (np.fmin, np.fmax))
        points[steps[:, 0] == 0, 0] = lowest - (highest - lowest) / 10
        return points

    def log_prior(self, restraint: Restraint) -> float:
        own = self._zero[self._is_open()]
        logs = float(np.log(own * (1 - own)).sum())
        return _added(restraint) * logs + self._rest.log_prior(restraint.of_part(0))

    def for_intervals(self, steps: Array) -> Emitter:
        rest = self._rest.for_intervals(without_zeros(steps))
        return self if rest is self._rest else _WithRest(self, rest)

    def finished(self) -> Emissions:
        return WithZeros(self._rest.finished(), self._zero)

    def draw(self, states: Ints, rng: np.random.Generator, steps: Floats | None = None) -> Array:
        drawn = self._rest.draw(states, rng, steps)
        return np.where(rng.random(len(states)) < self._zero[states], 0.0, drawn)

    def moments(self, steps: Array) -> tuple[Floats, Floats]:
        (mean, variance), kept = self._rest.moments(steps), 1 - self._zero
        return kept * mean, kept * (variance + self._zero * mean**2)

    def cumulative(self, steps: Array) -> Floats:
        below = self._zero + (1 - self._zero) * self._rest.cumulative(steps)
        return np.where(steps[:, :1] < 0, 0.0, below)

    def forecast(self, states: Floats, step: Floats | None = None) -> Any:
        return forecast_of(self, states, step) | {"zero": float(states @ self._zero)}


class _WithRest(Emitter):
    def __init__(self, zeros: Zeros, rest: Emitter) -> None:
        self._zeros, self._rest = zeros, rest

    def evidence(self, steps: Array) -> Evidence:
        table = self._rest.logs(without_zeros(steps))
        return Evidence(self._zeros.added_to(table, steps), own_rows(len(steps)))

    def with_one_missing(self, steps: Array) -> Array:
        return self._zeros.with_one_missing(steps)


def _added(restraint: Restraint) -> float:
    return LIGHT_COUNT / 2 if restraint.light else restraint.smooth
