"""What a family of emissions must do, and the family of symbols."""

from dataclasses import replace
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from mmmlang import limits
from mmmlang.ir.arrays import Array, Floats, Ints, log_of
from mmmlang.ir.hmm import Emissions, SymbolEmissions
from mmmlang.ir.rules import NOTHING, Rules
from mmmlang.runtime.emissions.emitter import (
    Emitter,
    Evidence,
    Scaled,
    as_index,
    sums_by_symbol,
)
from mmmlang.runtime.emissions.resolution import Resolution
from mmmlang.runtime.execution.padding import width_for

# The default prior, in observations that each rule shares among its weights. Each costs the fit at
# most that many nats. The start gets more, because a whole sequence shows it only once.
LIGHT_COUNT = 0.1
LIGHT_START_COUNT = 1.0


class Restraint(NamedTuple):
    """What keeps estimates away from the extremes."""

    smooth: float = 0.0
    floor: Any = 0.0  # the least variance, by dimension
    shrink: float = 0.0  # how far each state's variance is moved toward the average state's
    light: bool = False  # whether the default prior stands in for `smooth`
    resolution: Resolution | None = None
    largest: float = 1.0  # of the counts that are emitted

    def added(self, rules: Rules) -> Floats:
        """By rule, the count that each of its weights gains."""
        sizes = rules.starts[1:] - rules.starts[:-1]
        return LIGHT_COUNT / sizes if self.light else np.full(len(sizes), float(self.smooth))


class Family(Emitter):
    ir: Any
    collapsed: int | None = None  # a column in which estimating shrank some state to a point

    def estimated(self, statistics: Floats, restraint: Restraint) -> "Family":
        """The best fit to `statistics`. A state with no evidence stays as it is."""
        raise NotImplementedError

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

    @property
    def parameters(self) -> int:
        raise NotImplementedError

    def with_one_missing(self, steps: Array) -> Array:
        return np.concatenate([steps, np.full((1, *steps.shape[1:]), np.nan)])

    def draw(self, states: Ints, rng: np.random.Generator) -> Array:
        raise NotImplementedError

    def forecast(self, states: Floats) -> Any:
        """The distribution of an observation whose state has the distribution `states`."""
        raise NotImplementedError


class Symbols(Family):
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
        counts = statistics[self.ir.rules.targets, self._owners]
        shares = reestimated(self.ir.rules, counts, self.shares, restraint.added(self.ir.rules))
        return Symbols(self.ir, shares, self._owners)

    def log_prior(self, restraint: Restraint) -> float:
        if not (restraint.smooth or restraint.light):
            return 0.0
        return float((restraint.added(self.ir.rules)[self._owners] * log_of(self.shares)).sum())

    def finished(self) -> Emissions:
        return replace(self.ir, rules=self.ir.rules.reweighted(self.shares))  # type: ignore[no-any-return]

    @property
    def parameters(self) -> int:
        return len(self.shares) - len(self.ir.rules)

    def forecast(self, states: Floats) -> Floats:
        return np.asarray(states @ self.matrix)


def reestimated(rules: Rules, counts: Floats, old: Floats, smooth: Floats | float) -> Floats:
    """Counts by weight, as shares within each rule. A rule with no evidence keeps `old`."""
    sizes, totals = rules.starts[1:] - rules.starts[:-1], rules.totals(counts)
    seen, divisors = (totals > 1e-290).repeat(sizes), (totals + smooth * sizes).repeat(sizes)
    added = smooth.repeat(sizes) if isinstance(smooth, np.ndarray) else smooth
    return np.asarray(np.divide(counts + added, divisors, out=old.copy(), where=seen))


def family_of(emissions: Emissions) -> Family:
    return Symbols(emissions) if isinstance(emissions, SymbolEmissions) else emissions.family()
