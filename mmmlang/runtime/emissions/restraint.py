"""What keeps a fit's estimates away from the extremes, and which of them may move."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from mmmlang.ir.arrays import Floats
from mmmlang.ir.hidden.parameters import Parameter
from mmmlang.ir.rules import Rules
from mmmlang.runtime.emissions.resolution import Resolution

# The default prior, in observations that each rule shares among its weights. Each costs the fit at
# most that many nats. The start gets more, because a whole sequence shows it only once.
LIGHT_COUNT = 0.1
LIGHT_START_COUNT = 1.0
UNSEEN = 1e-290  # a state with less weight than this has no evidence


class Restraint(NamedTuple):
    smooth: float = 0.0
    floor: Any = 0.0  # the least variance, by dimension
    shrink: float = 0.0  # how far each state's variance is moved toward the average state's
    light: bool = False  # whether the default prior stands in for `smooth`
    resolution: Resolution | None = None
    largest: float = 1.0  # of the counts that are emitted
    shared: frozenset[str] = frozenset()  # names of parameters
    fixed: frozenset[str] = frozenset()  # the same, and "start", "transitions" and "emissions"
    stride: float = 1.0  # how much of a numerical step to take; less, if the whole one fell
    modes: tuple[int, ...] = ()  # for scoring: whether each parameter is shared or fixed
    parts: tuple["Restraint", ...] = ()  # for the emissions inside these

    def added(self, rules: Rules) -> Floats:
        """By rule, the count that each of its weights gains."""
        sizes = rules.starts[1:] - rules.starts[:-1]
        return LIGHT_COUNT / sizes if self.light else np.full(len(sizes), float(self.smooth))

    def in_own_names(self, parameters: Sequence[Parameter]) -> "Restraint":
        """With any of these that is shared or fixed listed by its own name too, not an alias."""
        shared, fixed = (
            names | {each.name for each in parameters if each.is_among(names)}
            for names in (self.shared, self.fixed)
        )
        return self._replace(shared=shared, fixed=fixed)

    def of_part(self, part: int) -> "Restraint":
        return self.parts[part]._replace(smooth=self.smooth, light=self.light, stride=self.stride)


def reestimated(rules: Rules, counts: Floats, old: Floats, smooth: Floats | float) -> Floats:
    """Counts by weight, as shares within each rule. A rule with no evidence keeps `old`."""
    sizes, totals = rules.starts[1:] - rules.starts[:-1], rules.totals(counts)
    seen, divisors = totals > UNSEEN, (totals + smooth * sizes).repeat(sizes)
    counts = counts + (smooth.repeat(sizes) if isinstance(smooth, np.ndarray) else smooth)
    if np.count_nonzero(seen) == len(seen):
        return np.asarray(counts / divisors)
    return np.asarray(np.divide(counts, divisors, out=old.copy(), where=seen.repeat(sizes)))
