"""What the algorithms ask of emissions, and the family of symbols.

A new family subclasses `Emission`, and an adapter makes a `Family` of it. Tuned families, and
those that hold others, implement this directly.
"""

from dataclasses import replace
from functools import cached_property
from typing import Any

import numpy as np

from mmmlang import limits
from mmmlang.errors import MmmError
from mmmlang.ir.arrays import Array, Floats, Ints, log_of
from mmmlang.ir.hidden.plain import Emissions, SymbolEmissions
from mmmlang.ir.rules import NOTHING
from mmmlang.runtime.emissions.emitter import (
    Emitter,
    Evidence,
    Scaled,
    as_index,
    sums_by_symbol,
)
from mmmlang.runtime.emissions.restraint import LIGHT_COUNT as LIGHT_COUNT
from mmmlang.runtime.emissions.restraint import Restraint, reestimated
from mmmlang.runtime.execution.padding import width_for


class Family(Emitter):
    """`steps` has the family's own values and then its terms. Posteriors have padding states."""

    ir: Any
    collapsed: int | None = None  # a column in which estimating shrank some state to a point
    collapsing = "variance"  # the parameter that it would help to share then
    is_symbolic = False
    is_numerical = False  # whether `estimated` takes a step that may overshoot
    has_structure = False  # whether states may differ in more than where their values lie

    def take_flags_of(self, inner: "Family") -> None:
        self.collapsed, self.collapsing = inner.collapsed, inner.collapsing
        self.is_numerical, self.has_structure = inner.is_numerical, inner.has_structure

    def estimated(self, statistics: Any, restraint: Restraint) -> "Family":
        """The best fit to `statistics`. A state with no evidence stays as it is."""
        raise NotImplementedError

    def started(
        self, steps: Array, shares: Floats, restraint: Restraint, rng: np.random.Generator
    ) -> "Family":
        """A fit to a rough sharing of the steps among the states, however far off this one is."""
        return self.estimated(self.statistics(steps, shares), restraint)

    def landmarks(self, steps: Array) -> Array:
        """Points that are close where steps are alike, or symbols. Starts are clusters of these."""
        return steps

    def log_prior(self, restraint: Restraint) -> float:
        return 0.0

    def suited(self, restraint: Restraint, steps: Array) -> Restraint:
        """`restraint`, with what it needs to know of this training data."""
        return restraint

    def for_intervals(self, steps: Array) -> Emitter:
        """The same emissions, gaining nothing from how these steps were rounded."""
        return self

    def finished(self) -> Emissions:
        return self.ir  # type: ignore[no-any-return]

    def with_one_missing(self, steps: Array) -> Array:
        return np.concatenate([steps, np.full((1, *steps.shape[1:]), np.nan)])

    def draw(self, states: Ints, rng: np.random.Generator, steps: Floats | None = None) -> Array:
        """A value for each of `states`. A family that has terms finds them in `steps`."""
        raise NotImplementedError

    def forecast(self, states: Floats, step: Floats | None = None) -> Any:
        """The distribution of an observation whose state has the distribution `states`."""
        raise NotImplementedError

    def moments(self, steps: Array) -> tuple[Floats, Floats]:
        """The mean and the variance of a number, each as steps x states."""
        raise MmmError("only a number has a mean, and these states do not emit one")

    def cumulative(self, steps: Array) -> Floats:
        """Steps x states: the probability of at most that step's number. Angles start at -pi."""
        raise MmmError("only numbers are in order, and these states do not emit one")


class Symbols(Family):
    is_symbolic = True

    def __init__(
        self, ir: SymbolEmissions, shares: Floats | None = None, owners: Ints | None = None
    ) -> None:
        self.ir = ir
        self.shares = ir.rules.shares() if shares is None else shares
        self._owners = ir.rules.owners if owners is None else owners

    def _by_symbol(self) -> Floats:
        """The last row, which NOTHING indexes, is for a missing observation."""
        states, symbols = len(self.ir.rules), len(self.ir.alphabet)
        limits.DENSE.check(states * symbols)
        table = np.zeros((symbols + 1, width_for(states)))
        table[self.ir.rules.targets, self._owners], table[-1, :states] = self.shares, 1.0
        return table

    @cached_property
    def matrix(self) -> Floats:
        """States x symbols."""
        return self._by_symbol()[:-1, : len(self.ir.rules)].T.copy()

    @cached_property
    def _logs(self) -> Floats:
        return log_of(self._by_symbol())

    @cached_property
    def _plain(self) -> tuple[Floats, Floats]:
        table = self._by_symbol()
        tops = table.max(axis=1, initial=1e-300)
        table /= tops[:, None]
        return table, np.log(tops)

    def evidence(self, steps: Array) -> Evidence:
        return Evidence(self._logs, as_index(steps))

    def scaled(self, steps: Array) -> Scaled:
        return Scaled(*self._plain, as_index(steps))

    def with_one_missing(self, steps: Array) -> Array:
        return np.concatenate([steps, [NOTHING]])

    def statistics(self, steps: Array, posteriors: Floats) -> Floats:
        return sums_by_symbol(steps, posteriors, len(self.ir.alphabet))

    def estimated(self, statistics: Floats, restraint: Restraint) -> Family:
        if "symbols" in restraint.fixed:
            return self
        if "symbols" in restraint.shared:  # the mean, since each state then adds its own prior
            states = len(self.ir.rules)
            statistics = statistics[:, :states].mean(axis=1, keepdims=True).repeat(states, axis=1)
        counts = statistics[self.ir.rules.targets, self._owners]
        shares = reestimated(self.ir.rules, counts, self.shares, restraint.added(self.ir.rules))
        return Symbols(self.ir, shares, self._owners)

    def log_prior(self, restraint: Restraint) -> float:
        if not (restraint.smooth or restraint.light):
            return 0.0
        return float((restraint.added(self.ir.rules)[self._owners] * log_of(self.shares)).sum())

    def finished(self) -> Emissions:
        return replace(self.ir, rules=self.ir.rules.reweighted(self.shares))  # type: ignore[no-any-return]

    def draw(self, states: Ints, rng: np.random.Generator, steps: Floats | None = None) -> Array:
        rules = self.ir.rules
        return np.asarray(rules.targets[drawn_entries(self.shares, rules.starts, states, rng)])

    def forecast(self, states: Floats, step: Floats | None = None) -> Floats:
        return np.asarray(states @ self.matrix)


def family_of(emissions: Emissions) -> Family:
    return Symbols(emissions) if isinstance(emissions, SymbolEmissions) else emissions.family()


def drawn_entries(shares: Floats, starts: Ints, rows: Ints, rng: np.random.Generator) -> Ints:
    """One entry of each of `rows`. Row i has `shares[starts[i]:starts[i + 1]]`, which add to 1."""
    entries = np.cumsum(shares).searchsorted(rows + rng.random(len(rows)), side="right")
    return np.asarray(entries.clip(starts[rows], starts[rows + 1] - 1))


class Parts(tuple[Any, ...]):
    """The statistics of several families, which add up part by part."""

    def __add__(self, other: Any) -> "Parts":
        return Parts(own + more for own, more in zip(self, other, strict=True))
