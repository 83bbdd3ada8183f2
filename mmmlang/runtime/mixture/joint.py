"""A factorial HMM as a plain one on the product of its parts' states, and exact EM on that.

Its network has the parts' states as variables 0 to n - 1, and then the symbols of those that
have tables of them.
"""

import math
from collections.abc import Sequence
from functools import cached_property

import numpy as np

from mmmlang import limits
from mmmlang.ir.arrays import Array, Floats, Ints, log_of
from mmmlang.ir.rules import NOTHING
from mmmlang.runtime.emissions.emitter import ByStep, sums_by_symbol
from mmmlang.runtime.execution.padding import padded_states, width_for
from mmmlang.runtime.hidden.inference import Counts
from mmmlang.runtime.mixture.network import Network, distributions, table_rows
from mmmlang.runtime.transitions.dynamics import Dynamics

_AT_ANY_SIZE = 'decode(method="chainwise") and fit(method="viterbi") work at any size'


def _depths(network: Network) -> list[int]:
    """How many of each part's latest states a joint state has to hold."""
    depths = np.ones(np.count_nonzero(network.lag[network.table_starts[:-1]]), np.int64)
    np.maximum.at(depths, network.source, network.lag)
    return depths.tolist()


def joint_size(network: Network) -> int:
    pairs = zip(network.sizes.tolist(), _depths(network), strict=False)
    return math.prod(size * (size + 1) ** min(depth - 1, 64) for size, depth in pairs)


def require_exact(joint_states: int, hint: str = _AT_ANY_SIZE) -> None:
    limits.JOINT_STATES.check(joint_states, hint)


class JointSpace:
    """A joint state is a row of slots: each part's state, and older ones if lags need them."""

    def __init__(self, network: Network) -> None:
        require_exact(joint_size(network))
        depths = _depths(network)
        self.parts, self._network = len(depths), network
        older = [(part, age) for part, depth in enumerate(depths) for age in range(1, depth)]
        self._slots = [*older, *((part, 0) for part in range(self.parts))]
        radices = [int(network.sizes[part]) + (age > 0) for part, age in self._slots]
        digits = np.stack(np.unravel_index(np.arange(math.prod(radices)), radices), axis=1)
        self._values = digits - np.array([age > 0 for _, age in self._slots])
        self.states = self._values[:, len(older) :]  # joint states x parts
        self.choices = math.prod(radices[len(older) :])
        moved = np.zeros(len(digits), np.int64)
        for radix, (part, age) in zip(radices, older, strict=False):
            moved = moved * radix + self._values[:, self._slots.index((part, age - 1))] + 1
        self.targets = moved[:, None] * self.choices + np.arange(self.choices)

    def seen(self, variable: int) -> Ints:
        """Joint states x tables. For a part's states, the first row is the start."""
        tables = self._network.tables(variable)
        pairs = zip(
            self._network.source[tables].tolist(), self._network.lag[tables].tolist(), strict=True
        )
        seen = self._values[:, [self._slots.index((part, max(lag - 1, 0))) for part, lag in pairs]]
        return (
            seen if variable >= self.parts else np.vstack([np.full(seen.shape[1], NOTHING), seen])
        )

    def cases(self, variable: int) -> tuple[Ints, Ints]:
        """Every row of `seen` with every target."""
        seen, size = self.seen(variable), int(self._network.sizes[variable])
        return np.repeat(seen, size, axis=0), np.tile(np.arange(size), len(seen))

    def dynamics(self, moves: Sequence[Floats]) -> Dynamics:
        """`moves[part]` is that part's distribution after each row of `seen`."""
        chances = np.ones((len(self.states) + 1, 1))
        for own in moves:
            chances = (chances[:, :, None] * own[:, None, :]).reshape(len(chances), -1)
        start = np.append(chances[0], np.zeros(len(self.states) - self.choices))
        return Dynamics(
            start, np.arange(len(chances)) * self.choices, self.targets.ravel(), chances[1:].ravel()
        )

    def case_counts(self, counts: Counts) -> list[Floats]:
        """For each variable, the expected count of each of its `cases`."""
        return self.move_counts(counts.start, counts.flows) + self.symbol_counts(counts.emitted)

    def move_counts(self, start: Floats, flows: Floats) -> list[Floats]:
        flows = np.concatenate([start[: self.choices], flows])
        flows = flows.reshape(len(self.states) + 1, self.choices)
        return [
            (flows @ self.indicator(part)[: self.choices]).ravel() for part in range(self.parts)
        ]

    def symbol_counts(self, emitted: Floats) -> list[Floats]:
        ends = np.cumsum(self._network.sizes[self.parts :])
        return [each.T.ravel() for each in np.split(emitted[:, : len(self.states)], ends)[:-1]]

    def histories(self) -> Ints:
        """Each joint state as the history of the network that it stands for."""
        network = self._network
        histories = np.full((len(self.states), network.memory, len(network.sizes)), NOTHING)
        for slot, (part, age) in enumerate(self._slots):
            histories[:, network.memory - 1 - age, part] = self._values[:, slot]
        return histories

    def indicator(self, part: int) -> Floats:
        """Joint states x the part's states."""
        return np.asarray(np.eye(self._network.sizes[part])[self.states[:, part]])


class JointEmitter(ByStep):
    """Steps are rows with a symbol for each part."""

    def __init__(self, emissions: Sequence[Floats]) -> None:
        self.emissions = emissions  # by part: joint states x symbols
        self.width, self.cost = width_for(len(emissions[0])), 4 * len(emissions)

    @cached_property
    def _logs(self) -> list[Floats]:
        return [
            padded_states(np.vstack([log_of(each.T), np.zeros(len(each))]), -np.inf)
            for each in self.emissions
        ]

    def fill(self, steps: Array, table: Floats) -> None:
        self._logs[0].take(steps[:, 0], axis=0, out=table, mode="wrap")
        for part in range(1, len(self._logs)):
            table += self._logs[part][steps[:, part]]

    def statistics(self, steps: Array, posteriors: Floats) -> Floats:
        sizes = [each.shape[1] for each in self.emissions]
        return np.vstack(
            [sums_by_symbol(steps[:, part], posteriors, size) for part, size in enumerate(sizes)]
        )

    def with_one_missing(self, steps: Array) -> Array:
        return np.vstack([steps, np.full(steps.shape[1], NOTHING)])


def flattened(network: Network, space: JointSpace) -> tuple[Dynamics, list[Floats]]:
    """The moves, and for each part that has tables of symbols, joint states x symbols."""
    rows = [
        distributions(network, variable, space.seen(variable))
        for variable in range(len(network.sizes))
    ]
    return space.dynamics(rows[: space.parts]), rows[space.parts :]


def exact_influence(
    network: Network,
    space: JointSpace,
    dynamics: Dynamics,
    steps: Ints,
    filtered: Floats,
    smoothed: Floats,
) -> list[Floats]:
    """For each variable, steps x tables: the posterior that each table was the one used."""
    size = len(space.states)
    # The start acts as one more joint state, which every sequence is in before its first step.
    matrix = np.vstack([dynamics.start, dynamics.matrix[:size, :size]])
    before = np.zeros((len(steps), size + 1))
    before[:1, 0], before[1:, 1:] = 1.0, filtered[:-1]
    predicted = before @ matrix
    surprise = np.divide(smoothed, predicted, out=np.zeros_like(smoothed), where=predicted > 1e-300)
    influence = []
    for variable in range(len(network.sizes)):
        seen, first = space.seen(variable), network.tables(variable).start
        mixed, columns = distributions(network, variable, seen), []
        for k in range(seen.shape[1]):
            term = network.share[first + k] * table_rows(network, variable, first + k, seen[:, k])
            share = np.divide(term, mixed, out=np.zeros_like(term), where=mixed > 0)
            if variable < space.parts:
                through = before @ (matrix * share[:, space.states[:, variable]])
                columns.append((through * surprise).sum(axis=1))
            else:
                symbols = steps[:, variable - space.parts]
                columns.append(
                    np.where(symbols == NOTHING, np.nan, (smoothed * share.T[symbols]).sum(axis=1))
                )
        influence.append(np.column_stack(columns))
    return influence
