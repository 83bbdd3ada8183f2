"""How hidden states start and move, in each of the layouts that a recursion needs."""

from functools import cached_property
from typing import NamedTuple

import numpy as np

from mmmlang.ir.arrays import Flags, Floats, Ints, log_of, offsets_of, owners_of
from mmmlang.runtime.execution.padding import padded_states, shape_for, width_for
from mmmlang.runtime.execution.vectors import size_of
from mmmlang.runtime.transitions.products import panels_of

_EARLY = 32  # steps
NO_ROWS = np.zeros((0, 0))


class Edges(NamedTuple):
    """State i has the edges `starts[i]:starts[i + 1]`, each to or from `others[e]`."""

    starts: Ints
    others: Ints
    logs: Floats


class Links(NamedTuple):
    """The same edges for a vector of states at a time. Vector v has the rows `starts[v:v + 2]`.

    A row has one edge of each state, or one of chance 0. A chance is `mantissas * 2**powers`.
    """

    starts: Ints
    others: Ints
    mantissas: Floats
    powers: Floats
    places: Ints  # of each edge, in the flattened rows


class Dynamics:
    def __init__(
        self,
        start: Floats,
        starts: Ints,
        targets: Ints,
        chances: Floats,
        sources: Ints | None = None,
    ) -> None:
        """`sources` has the state that each edge leaves, if that is known already."""
        self.sources = owners_of(starts) if sources is None else sources
        self.start, self.starts, self.targets, self.chances = start, starts, targets, chances
        self.states = len(start)
        self.width = width_for(self.states)
        self.shape = shape_for(self.width)
        self.cost = len(chances)  # how many moves one pass weighs at each step
        self.is_dense = self.width <= 16 or len(chances) * 8 >= self.states**2
        self.wide_start = padded_states(start, 0.0)
        self._is_full = np.count_nonzero(chances) == self.states**2

    @cached_property
    def log_start(self) -> Floats:
        return log_of(self.wide_start)

    @cached_property
    def matrix(self) -> Floats:
        """Padding states emit nothing. Their columns are 1, so that they never look starved."""
        matrix = np.zeros((self.width, self.width))
        matrix[self.sources, self.targets] = self.chances
        matrix[:, self.states :] = 1.0
        return matrix

    def unreached(self, possible: Flags) -> Floats | None:
        """By early step, 1 for each state that a `possible` start cannot reach.

        None if some state will keep falling behind, as in a left-right model.
        """
        if self._is_full:
            return NO_ROWS
        if not self._is_entered:
            return None
        rows = [possible]
        while not (ahead := np.einsum("i,ij->j", rows[-1], self.matrix) > 0).all():
            if len(rows) == _EARLY:
                return None
            rows.append(ahead)
        return np.asarray(1.0 - np.array(rows))

    @cached_property
    def _is_entered(self) -> bool:
        """Whether every state is entered from some other."""
        moves = (self.sources != self.targets) & (self.chances > 0)
        return bool(np.bincount(self.targets, moves, self.states).all())

    @cached_property
    def forward_panels(self) -> Floats:
        return panels_of(self.matrix)

    @cached_property
    def backward_panels(self) -> Floats:
        return panels_of(self.matrix.T)

    @cached_property
    def log_matrix(self) -> Floats:
        return log_of(self.matrix)

    @cached_property
    def incoming(self) -> Edges:
        order, starts = self._by_target
        return Edges(starts, self.sources[order], log_of(self.chances[order]))

    @cached_property
    def links_in(self) -> Links:
        order, starts = self._by_target
        return self._links(starts, self.sources[order], self.chances[order])

    @cached_property
    def links_out(self) -> Links:
        starts = np.append(self.starts, np.full(self.width - self.states, len(self.chances)))
        return self._links(starts, self.targets, self.chances)

    @cached_property
    def _by_target(self) -> tuple[Ints, Ints]:
        order = self.targets.argsort(kind="stable")
        return order, offsets_of(np.bincount(self.targets, minlength=self.width))

    def _links(self, starts: Ints, others: Ints, chances: Floats) -> Links:
        size, counts = size_of(self.shape), starts[1:] - starts[:-1]
        rows, states = offsets_of(counts.reshape(-1, size).max(axis=1)), np.arange(self.width)
        firsts = (rows[states // size] - starts[:-1]) * size + states % size
        places = firsts.repeat(counts) + np.arange(0, len(others) * size, size)
        spread, which = np.zeros((rows[-1], size)), np.zeros((rows[-1], size), np.int32)
        spread.ravel()[places], which.ravel()[places] = chances, others
        mantissas, powers = np.frexp(spread)
        return Links(rows, which, mantissas, np.where(spread > 0, powers, -np.inf), places)
